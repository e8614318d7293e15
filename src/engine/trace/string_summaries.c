/* The summaries of libc's functions that compare and search strings and memory. */
#include "engine/expr/expr_build.h"
#include "engine/trace/call_convention.h"
#include "engine/trace/compared_words.h"
#include "engine/trace/event_recording.h"
#include "engine/trace/function_summaries.h"
#include "engine/trace/symbolic_loads.h"
#include "engine/trace/words/keyword_tables.h"

enum { MAX_NEEDLE = 64 };

static Value text_character(Machine *machine, Value pointer, uint64_t index, unsigned unit)
{
    Value character;
    if (!memory_load(machine->memory, pointer.bits + index * unit, unit, true, &character))
        return (Value){0};
    return pointer.node ? symbolic_load(machine, pointer, character, false) : character;
}

Value text_byte(Machine *machine, Value pointer, uint64_t index)
{
    return text_character(machine, pointer, index, 1);
}

Value byte_is_between(Graph *g, Value byte, uint8_t first, uint8_t last)
{
    return expr_with_constant(g, OP_ULT, expr_with_constant(g, OP_SUB, byte, first), last - first + 1u);
}

static Value lower_case(Graph *g, Value byte)
{
    return expr_ite(g, byte_is_between(g, byte, 'A', 'Z'), expr_with_constant(g, OP_OR, byte, 0x20), byte);
}

static bool is_fixed_end(Value byte)
{
    return !byte.node && byte.bits == 0;
}

Value unless_resized(Graph *g, Value condition)
{
    return expr_binary(g, OP_AND, condition, graph_add(g, OP_OPAQUE, 1, constant(0, 1), (Value){0}, (Value){0}));
}

/* One of the two texts of a comparison. */
typedef struct {
    Value pointer;
    uint64_t size; /* in characters, or UINT64_MAX */
} Text;

/* The user's function may take a size as an int, and leave the rest of its register undefined. */
static uint64_t size_argument(Machine *machine, const Value *arguments, unsigned number, Value pointer)
{
    if (!number)
        return UINT64_MAX;
    Value size = arguments[number - 1];
    size = size.bits > UINT32_MAX && (int32_t)size.bits >= 0 ? expr_extract(machine->graph, size, 0, 32) : size;
    record_concretisation(machine, size);
    note_extent(machine, pointer, size);
    return size.bits;
}

/* As UTF-8, up to its NUL; NULL if it is no constant text. */
static char *keyword_of(Machine *machine, const Text *text, unsigned unit)
{
    if (unit == 1 && text->size == UINT64_MAX)
        return constant_text_at(machine->memory, text->pointer.bits);
    g_autoptr(GString) keyword = g_string_new(NULL);
    for (uint64_t i = 0; i < text->size; i++) {
        Value character;
        if (i == KEYWORD_MAX_BYTES ||
            !memory_load(machine->memory, text->pointer.bits + i * unit, unit, true, &character) || character.node ||
            (character.bits && !g_unichar_isprint((gunichar)character.bits)) ||
            (unit == 1 && character.bits > G_MAXINT8))
            return NULL;
        if (!character.bits)
            break;
        g_string_append_unichar(keyword, (gunichar)character.bits);
    }
    return g_string_free(g_steal_pointer(&keyword), false);
}

/* With a limit that is not the keyword's length, the program has measured the field, and the whole keyword may fit. */
static void note_keyword(Machine *machine, const Comparison *how, const Text texts[2], uint64_t limit)
{
    for (unsigned side = 0; side < 2; side++) {
        const Text *other = &texts[!side];
        ComparedWord field;
        if (memory_may_be_symbolic(machine->memory, other->pointer.bits, 1) ||
            !find_field(machine, texts[side].pointer.bits, how->unit, MIN(limit, texts[side].size), &field))
            continue;
        char *keyword = keyword_of(machine, other, how->unit);
        keyword =
            keyword || limit == UINT64_MAX ? keyword : keyword_of(machine, &(Text){other->pointer, limit}, how->unit);
        if (!keyword)
            continue;
        field.is_prefix = how->prefix == 2 - side || limit == (uint64_t)g_utf8_strlen(keyword, -1);
        field.length = field.is_prefix ? MIN(field.length, (uint32_t)strlen(keyword) * field.stride) : field.length;
        note_compared_word(machine, field, keyword, other->pointer);
    }
}

static Value result_for(Graph *g, const Comparison *how, Value equal, Value below, Value result)
{
    int64_t actual = as_signed(result.bits & UINT32_MAX, 32);
    if (how->result == GIVES_EQUALITY)
        return expr_zext(g, equal, (uint32_t)actual <= 1 ? 32 : 8);
    Value negative = constant(actual < 0 ? result.bits : UINT64_MAX, 32),
          positive = constant(actual > 0 ? result.bits : 1, 32);
    below = how->result == GIVES_ORDER ? below : constant(actual < 0, 1);
    return expr_ite(g, equal, constant(0, 32), expr_ite(g, below, negative, positive));
}

Value summarise_comparison(Machine *machine, const Comparison *how, const Value *arguments, Value result)
{
    Graph *g = machine->graph;
    Text texts[2] = {{.pointer = arguments[0]}, {.pointer = arguments[how->second]}};
    for (unsigned side = 0; side < 2; side++)
        texts[side].size = size_argument(machine, arguments, how->sizes[side], texts[side].pointer);
    bool first_is_input = memory_may_be_symbolic(machine->memory, texts[0].pointer.bits, 1);
    uint64_t limit = size_argument(machine, arguments, how->limit, texts[!first_is_input].pointer);
    Value equal = constant(1, 1), below = constant(0, 1);
    for (uint64_t i = 0; i < MIN(limit, SUMMARY_MAX_COMPARED); i++) {
        Value both[2];
        for (unsigned side = 0; side < 2; side++)
            both[side] = i < texts[side].size ? text_character(machine, texts[side].pointer, i, how->unit)
                                              : constant(0, 8 * how->unit);
        Value a = both[0], b = both[1];
        if (!a.width || !b.width || (how->prefix && !both[how->prefix - 1].bits))
            break;
        bool ended = how->ends_at_nul && (is_fixed_end(a) || is_fixed_end(b) || (a.bits == 0 && b.bits == 0));
        if (how->ignores_case) {
            a = lower_case(g, a);
            b = lower_case(g, b);
        }
        Value same = expr_binary(g, OP_EQ, a, b);
        if (how->result == GIVES_ORDER)
            below = expr_binary(g, OP_OR, below, expr_binary(g, OP_AND, equal, expr_binary(g, OP_ULT, a, b)));
        bool cannot_match = !same.node && !same.bits;
        equal = cannot_match && equal.node ? unless_resized(g, equal) : expr_binary(g, OP_AND, equal, same);
        if (ended || cannot_match)
            break;
    }
    /* A field that matches one keyword shows where the others belong. */
    note_keyword(machine, how, texts, limit);
    return result_for(g, how, equal, below, result);
}

/* The first place where the needle stands in the haystack. */
typedef struct {
    Value haystack;
    uint64_t limit;
    bool ends_at_nul, ignores_case;
    Value needle[MAX_NEEDLE];
    unsigned needle_length;
    enum { WHOLE_NEEDLE, ANY_OF_NEEDLE, NONE_OF_NEEDLE } matching;
    uint64_t origin;  /* a match at index i gives origin + i */
    uint64_t missing; /* the result without a match */
} Search;

static Value matches_at(Machine *machine, const Search *search, uint64_t index)
{
    Graph *g = machine->graph;
    if (search->matching != WHOLE_NEEDLE) {
        Value byte = text_byte(machine, search->haystack, index), any = constant(0, 1);
        for (unsigned i = 0; i < search->needle_length; i++)
            any = expr_binary(g, OP_OR, any, expr_binary(g, OP_EQ, byte, search->needle[i]));
        return search->matching == ANY_OF_NEEDLE ? expr_binary(g, OP_OR, any, expr_with_constant(g, OP_EQ, byte, 0))
                                                 : expr_not(g, any);
    }
    Value all = constant(1, 1);
    for (unsigned i = 0; i < search->needle_length && !is_fixed_end(all); i++) {
        Value byte = text_byte(machine, search->haystack, index + i);
        byte = byte.width && search->ignores_case ? lower_case(g, byte) : byte;
        all = byte.width ? expr_binary(g, OP_AND, all, expr_binary(g, OP_EQ, byte, search->needle[i])) : constant(0, 1);
    }
    return all;
}

/* Past SUMMARY_MAX_SEARCHED positions, the search is taken to end as it did in this run. */
static Value search_from(Machine *machine, const Search *search, uint64_t index, Value result)
{
    Graph *g = machine->graph;
    if (index >= SUMMARY_MAX_SEARCHED)
        return result;
    Value byte = text_byte(machine, search->haystack, index);
    if (!byte.width || index + search->needle_length > search->limit)
        return constant(search->missing, 64);
    Value found = matches_at(machine, search, index), place = constant(search->origin + index, 64);
    if (!found.node && found.bits)
        return place;
    Value later = constant(search->missing, 64);
    if (!search->ends_at_nul || !is_fixed_end(byte))
        later = search_from(machine, search, index + 1, result);
    if (search->ends_at_nul)
        later = expr_ite(g, expr_with_constant(g, OP_EQ, byte, 0), constant(search->missing, 64), later);
    return expr_ite(g, found, place, later);
}

static Value search_byte(Machine *machine, Search search, Value byte, Value result)
{
    search.needle[search.needle_length++] = expr_extract(machine->graph, byte, 0, 8);
    return search_from(machine, &search, 0, result);
}

Value summarise_strlen(Machine *machine, const Value *arguments, Value result)
{
    Search search = {.haystack = arguments[0], .limit = UINT64_MAX, .missing = result.bits};
    return search_byte(machine, search, constant(0, 8), result);
}

Value summarise_strnlen(Machine *machine, const Value *arguments, Value result)
{
    Search search = {.haystack = arguments[0], .limit = arguments[1].bits, .missing = arguments[1].bits};
    return search_byte(machine, search, constant(0, 8), result);
}

Value summarise_memchr(Machine *machine, const Value *arguments, Value result)
{
    Search search = {.haystack = arguments[0], .limit = arguments[2].bits, .origin = arguments[0].bits};
    return search_byte(machine, search, arguments[1], result);
}

Value summarise_strchr(Machine *machine, const Value *arguments, Value result)
{
    Search search = {.haystack = arguments[0], .limit = UINT64_MAX, .ends_at_nul = true, .origin = arguments[0].bits};
    return search_byte(machine, search, arguments[1], result);
}

/* With a length of UINT64_MAX, the needle is a string. */
static Value search_text(Machine *machine, Search *search, Value needle, uint64_t length, Value result)
{
    for (; search->needle_length < length; search->needle_length++) {
        Value byte = text_byte(machine, needle, search->needle_length);
        if (length == UINT64_MAX && byte.width && byte.bits == 0)
            break;
        if (!byte.width || search->needle_length == MAX_NEEDLE)
            return result;
        search->needle[search->needle_length] = search->ignores_case ? lower_case(machine->graph, byte) : byte;
    }
    ComparedWord field;
    if (search->matching == WHOLE_NEEDLE && !result.bits &&
        find_field(machine, search->haystack.bits, 1, search->needle_length, &field)) {
        char *keyword = keyword_of(machine, &(Text){needle, length}, 1);
        field.is_prefix = true;
        if (keyword)
            note_compared_word(machine, field, keyword, needle);
    }
    return search_from(machine, search, 0, result);
}

Value summarise_strstr(Machine *machine, const Value *arguments, Value result)
{
    Search search = {.haystack = arguments[0], .limit = UINT64_MAX, .ends_at_nul = true, .origin = arguments[0].bits};
    return search_text(machine, &search, arguments[1], UINT64_MAX, result);
}

Value summarise_strcasestr(Machine *machine, const Value *arguments, Value result)
{
    Search search = {.haystack = arguments[0],
                     .limit = UINT64_MAX,
                     .ends_at_nul = true,
                     .ignores_case = true,
                     .origin = arguments[0].bits};
    return search_text(machine, &search, arguments[1], UINT64_MAX, result);
}

Value summarise_memmem(Machine *machine, const Value *arguments, Value result)
{
    Search search = {.haystack = arguments[0], .limit = arguments[1].bits, .origin = arguments[0].bits};
    return search_text(machine, &search, arguments[2], arguments[3].bits, result);
}

Value summarise_strspn(Machine *machine, const Value *arguments, Value result)
{
    Search search = {.haystack = arguments[0], .limit = UINT64_MAX, .matching = NONE_OF_NEEDLE, .missing = result.bits};
    return search_text(machine, &search, arguments[1], UINT64_MAX, result);
}

Value summarise_strcspn(Machine *machine, const Value *arguments, Value result)
{
    Search search = {.haystack = arguments[0], .limit = UINT64_MAX, .matching = ANY_OF_NEEDLE, .missing = result.bits};
    return search_text(machine, &search, arguments[1], UINT64_MAX, result);
}

/* The call that first reads the input began before the trace did, so its word gets no such expression. */
void label_word_length(Machine *machine, const HookedCall *call)
{
    Graph *g = machine->graph;
    /* The string starts with a pointer to its text, and then its size. */
    uint64_t string = call->arguments[1].bits;
    unsigned word = machine_word_bytes(machine);
    Value text, size;
    if (!memory_load(machine->memory, string, word, false, &text) ||
        !memory_load(machine->memory, string + word, word, false, &size))
        return;
    Value bytes = constant(0, 8);
    for (uint64_t i = 0; i < MIN(size.bits, SUMMARY_MAX_SEARCHED); i++) {
        Value byte = text_byte(machine, text, i);
        if (!byte.width)
            return;
        bytes = expr_binary(g, OP_OR, bytes, byte);
    }
    if (!bytes.node)
        return;
    /* The size reads the word's bytes, yet no values of them change it: the solver must add or remove bytes. */
    Value fixed = graph_add(g, OP_ITE, size.width, expr_with_constant(g, OP_EQ, bytes, 0), size, size);
    memory_store(machine->memory, string + word, graph_add(g, OP_OPAQUE, size.width, fixed, (Value){0}, (Value){0}));
}

/* The summaries of libc's functions that compare and search strings and memory. */
#include "engine/expr/expr_build.h"
#include "engine/trace/call_convention.h"
#include "engine/trace/function_summaries.h"
#include "engine/trace/symbolic_loads.h"

enum { AS_STRINGS = 1, IGNORING_CASE = 2, MAX_NEEDLE = 64 };

Value text_byte(Machine *machine, Value pointer, uint64_t index)
{
    Value byte;
    if (!memory_load(machine->memory, pointer.bits + index, 1, true, &byte))
        return (Value){0};
    return pointer.node ? symbolic_load(machine, pointer, byte, false) : byte;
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

static Value compare(Machine *machine, const Value *arguments, uint64_t limit, unsigned how, Value result)
{
    Graph *g = machine->graph;
    Value equal = constant(1, 1), below = constant(0, 1);
    for (uint64_t i = 0; i < MIN(limit, SUMMARY_MAX_COMPARED); i++) {
        Value a = text_byte(machine, arguments[0], i), b = text_byte(machine, arguments[1], i);
        if (!a.width || !b.width)
            break;
        bool ended = how & AS_STRINGS && (is_fixed_end(a) || is_fixed_end(b) || (a.bits == 0 && b.bits == 0));
        if (how & IGNORING_CASE) {
            a = lower_case(g, a);
            b = lower_case(g, b);
        }
        Value same = expr_binary(g, OP_EQ, a, b);
        below = expr_binary(g, OP_OR, below, expr_binary(g, OP_AND, equal, expr_binary(g, OP_ULT, a, b)));
        /* Text that is too short to match is still a blocker, which a longer input can pass. */
        if (!same.node && !same.bits && equal.node) {
            same = graph_add(g, OP_OPAQUE, 1, same, (Value){0}, (Value){0});
            ended = true;
        }
        equal = expr_binary(g, OP_AND, equal, same);
        if (ended || is_fixed_end(equal))
            break;
    }
    int64_t actual = as_signed(result.bits & UINT32_MAX, 32);
    Value negative = constant(actual < 0 ? result.bits : UINT64_MAX, 32),
          positive = constant(actual > 0 ? result.bits : 1, 32);
    return expr_ite(g, equal, constant(0, 32), expr_ite(g, below, negative, positive));
}

Value summarise_memcmp(Machine *machine, const Value *arguments, Value result)
{
    return compare(machine, arguments, arguments[2].bits, 0, result);
}

Value summarise_strcmp(Machine *machine, const Value *arguments, Value result)
{
    return compare(machine, arguments, UINT64_MAX, AS_STRINGS, result);
}

Value summarise_strncmp(Machine *machine, const Value *arguments, Value result)
{
    return compare(machine, arguments, arguments[2].bits, AS_STRINGS, result);
}

Value summarise_strcasecmp(Machine *machine, const Value *arguments, Value result)
{
    return compare(machine, arguments, UINT64_MAX, AS_STRINGS | IGNORING_CASE, result);
}

Value summarise_strncasecmp(Machine *machine, const Value *arguments, Value result)
{
    return compare(machine, arguments, arguments[2].bits, AS_STRINGS | IGNORING_CASE, result);
}

/* The first place where the needle stands in the haystack. */
typedef struct {
    Value haystack;
    uint64_t limit;
    bool ends_at_nul;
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
        search->needle[search->needle_length] = byte;
    }
    return search_from(machine, search, 0, result);
}

Value summarise_strstr(Machine *machine, const Value *arguments, Value result)
{
    Search search = {.haystack = arguments[0], .limit = UINT64_MAX, .ends_at_nul = true, .origin = arguments[0].bits};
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

void label_word_length(Machine *machine, const Value *arguments)
{
    Graph *g = machine->graph;
    /* The string starts with a pointer to its text, and then its size. */
    uint64_t string = arguments[1].bits;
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

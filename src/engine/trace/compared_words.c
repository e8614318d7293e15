#include "engine/trace/compared_words.h"

#include "common/base/hash.h"
#include "engine/trace/words/keyword_tables.h"

enum {
    MAX_STEPS_TO_INPUT = 24,
    MAX_CHARACTER_BYTES = 4,
    MAX_FIELD_CHARACTERS = 256,
    CALLERS_IN_CONTEXT = 3,
    MAX_FIELDS_OF_A_CONTEXT = 8,
    MAX_HASHED_BYTES = 64,
    LEAST_HASH_DEPTH = 4,
    MAX_LOOK_UPS = 16, /* of one instruction */
    MAX_TABLES = 4096,
};

int64_t source_offset(const Graph *graph, Value character)
{
    const Node *node = graph_node(graph, character.node);
    /* A copy may have moved it within a wider value. */
    for (uint64_t steps = 0, lowest = 0; steps < MAX_STEPS_TO_INPUT && node_reads_bytes(node); steps++) {
        if (node->op == OP_INPUT)
            return node->first;
        const Node *first = graph_node(graph, node->arg[0]), *second = graph_node(graph, node->arg[1]);
        bool takes_second = node->op == OP_CONCAT ? lowest < second->width : !node_reads_bytes(first);
        lowest += node->op == OP_EXTRACT ? second->bits : 0;
        lowest -= node->op == OP_CONCAT && !takes_second ? second->width : 0;
        node = takes_second ? second : first;
    }
    return -1;
}

static int64_t offset_at(Machine *machine, uint64_t address, unsigned unit, Value *character)
{
    return memory_load(machine->memory, address, unit, true, character) ? source_offset(machine->graph, *character)
                                                                        : -1;
}

bool find_field(Machine *machine, uint64_t address, unsigned unit, uint64_t limit, ComparedWord *word)
{
    size_t size;
    const uint8_t *input = g_bytes_get_data(machine->trace->input, &size);
    Value character;
    int64_t start = offset_at(machine, address, unit, &character), last = start - 1, stride = 1;
    if (start < 0)
        return false;
    for (uint64_t i = 0; i < MIN(limit, MAX_FIELD_CHARACTERS); i++) {
        int64_t offset = offset_at(machine, address + i * unit, unit, &character);
        if (offset <= last || offset - last > MAX_CHARACTER_BYTES || !character.bits)
            break;
        /* UTF-16 and UTF-32 show in the zeros between two letters. */
        if (i == 1 && offset - last > 1 && !input[last + 1])
            stride = offset - last;
        last = offset;
    }
    size_t end = last < start ? (size_t)start : MIN((size_t)(last + stride), size);
    while (unit > 1 && stride == 1 && end < size && (input[end] & 0xC0) == 0x80)
        end++;
    *word = (ComparedWord){(uint32_t)start, (uint32_t)(end - (size_t)start), .stride = (uint8_t)stride};
    return true;
}

static uint64_t context_at(const Machine *machine, Place place)
{
    uint64_t context = hash_mix(1, place);
    for (unsigned i = machine->frames->len, callers = 0; i-- > 0 && callers < CALLERS_IN_CONTEXT;) {
        const Instruction *call = g_array_index(machine->frames, Frame, i).call;
        context = call->in_runtime ? context : hash_mix(context, call->place);
        callers += !call->in_runtime;
    }
    return context;
}

static unsigned count_of(const Trace *trace, uint64_t key)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(trace->word_counts, GSIZE_TO_POINTER(key)));
}

static unsigned count_up(Trace *trace, uint64_t key)
{
    unsigned count = count_of(trace, key) + 1;
    g_hash_table_insert(trace->word_counts, GSIZE_TO_POINTER(key), GUINT_TO_POINTER(count));
    return count;
}

/* Fills in the word's place in the run. False for a later field of a long loop, which is like the earlier ones. */
static bool place_word(Machine *machine, ComparedWord *word, Place place)
{
    Trace *trace = machine->trace;
    if (machine->speculating || trace->words->len >= TRACE_MAX_TEXTS)
        return false;
    word->context = context_at(machine, place);
    word->event = trace->events->len;
    uint64_t field = hash_mix(word->context, word->start);
    if (!count_of(trace, field) && count_of(trace, word->context) < MAX_FIELDS_OF_A_CONTEXT)
        g_hash_table_insert(trace->word_counts, GSIZE_TO_POINTER(field),
                            GUINT_TO_POINTER(count_up(trace, word->context)));
    word->ordinal = (uint8_t)count_of(trace, field);
    return word->ordinal > 0;
}

static uint64_t key_of_table(const ComparedWord *word)
{
    return hash_mix(hash_mix(word->context, UINT64_MAX), word->start);
}

static uint64_t key_of_comparisons(const ComparedWord *word)
{
    return hash_mix(hash_mix(word->context, UINT64_MAX - 1), word->start);
}

static void add_texts(Trace *trace, ComparedWord word, GPtrArray *texts)
{
    if (texts->len == 0)
        return;
    word.texts = g_ptr_array_ref(texts);
    g_array_append_val(trace->words, word);
}

/* A table is kept for later traces. With an address of 0, there is none. */
static void add_table(Machine *machine, ComparedWord word, uint64_t address)
{
    GHashTable *tables = machine->tracer->keyword_tables;
    GPtrArray *texts = g_hash_table_lookup(tables, GSIZE_TO_POINTER(word.context));
    if (!texts && address && g_hash_table_size(tables) < MAX_TABLES)
        keyword_cache_add(tables, word.context, texts = keywords_around(machine->memory, address, machine_sp(machine)));
    word.is_guess = true;
    if (texts && !count_of(machine->trace, key_of_table(&word))) {
        count_up(machine->trace, key_of_table(&word));
        add_texts(machine->trace, word, texts);
    }
}

/* Where the keyword's table lies; 0 if nothing shows that it has one. */
static uint64_t table_of(Machine *machine, const ComparedWord *word, Value keyword, unsigned comparisons)
{
    const Mapping *mapping = maps_find(machine->memory->maps, keyword.bits);
    GHashTable *tables = machine->tracer->keyword_tables;
    if (!mapping || comparisons > 2 || g_hash_table_contains(tables, GSIZE_TO_POINTER(word->context)))
        return 0;
    /* The search for a pointer is long, so a keyword that has none gets an empty table as a mark. */
    gpointer mark = GSIZE_TO_POINTER(hash_mix(0, keyword.bits));
    if (!mapping->writable && g_hash_table_size(tables) < MAX_TABLES && !g_hash_table_contains(tables, mark)) {
        uint64_t entry = find_static_pointer(machine->memory, keyword.bits);
        if (entry)
            return entry;
        g_hash_table_insert(tables, mark, g_ptr_array_new());
    }
    return comparisons > 1 || keyword.node ? keyword.bits : 0;
}

static void add_keyword(Machine *machine, ComparedWord word, char *text, Value keyword, Place place)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(texts, text);
    if (!*text || !place_word(machine, &word, place) ||
        count_up(machine->trace, hash_mix(key_of_comparisons(&word), g_str_hash(text))) > 1)
        return;
    add_texts(machine->trace, word, texts);
    add_table(machine, word, table_of(machine, &word, keyword, count_up(machine->trace, key_of_comparisons(&word))));
}

void note_compared_word(Machine *machine, ComparedWord field, char *text, Value keyword)
{
    add_keyword(machine, field, text, keyword, 0);
}

void note_possible_words(Machine *machine, ComparedWord field, GPtrArray *texts)
{
    if (place_word(machine, &field, 0) && count_up(machine->trace, key_of_table(&field)) == 1)
        add_texts(machine->trace, field, texts);
}

/* The field, with the rest of the word in which it ends. */
static ComparedWord whole_word(const Trace *trace, size_t start, size_t end)
{
    size_t size;
    const uint8_t *input = g_bytes_get_data(trace->input, &size);
    while (end < size && end - start < MAX_FIELD_CHARACTERS && is_word_byte(input[end]))
        end++;
    return (ComparedWord){(uint32_t)start, (uint32_t)(end - start), .stride = 1};
}

void note_compared_letter(Machine *machine, Value character, uint64_t letter)
{
    const uint8_t *input = g_bytes_get_data(machine->trace->input, NULL);
    int64_t offset = source_offset(machine->graph, character), start = offset;
    if (offset < 0 || machine->trace->words->len >= TRACE_MAX_TEXTS)
        return;
    for (uint8_t before;
         start > 0 && offset - start < KEYWORD_MAX_BYTES && memory_read(machine->memory, letter - 1, &before, 1) &&
         g_ascii_isprint(before) && g_ascii_tolower((char)before) == g_ascii_tolower((char)input[start - 1]);
         letter--)
        start--;
    char *text = constant_text_at(machine->memory, letter);
    if (text)
        add_keyword(machine, whole_word(machine->trace, (size_t)start, (size_t)offset), text, constant(letter, 64),
                    machine->previous->place);
}

void note_word_look_up(Machine *machine, Value address)
{
    const Node *node = graph_node(machine->graph, address.node);
    if (node->first >= node->last || node->last - node->first >= MAX_HASHED_BYTES || node->depth < LEAST_HASH_DEPTH ||
        !machine->previous || machine->previous->executions > MAX_LOOK_UPS)
        return;
    const uint8_t *input = g_bytes_get_data(machine->trace->input, NULL);
    size_t start = node->last + 1;
    while (start > 0 && node->last - start + 1 < MAX_HASHED_BYTES && is_word_byte(input[start - 1]))
        start--;
    /* A fuzzer's names may have any bytes. */
    if (start >= node->last && machine->previous->executions == 1)
        start = node->first;
    /* A checksum looks up a table for each byte of a word, so only the word's last one counts. */
    ComparedWord word = whole_word(machine->trace, start, node->last + 1);
    bool is_whole = word.start + word.length == node->last + 1 || machine->previous->executions == 1;
    if (start < node->last && is_whole && place_word(machine, &word, machine->previous->place))
        add_table(machine, word, address.bits);
}

void note_position(Machine *machine, Value value, uint64_t position)
{
    Trace *trace = machine->trace;
    if (value_reads_bytes(machine->graph, value) && position <= g_bytes_get_size(trace->input) &&
        !machine->speculating && trace->positions->len < TRACE_MAX_POSITIONS)
        g_array_append_vals(trace->positions, &(Position){value.node, (uint32_t)position}, 1);
}

void note_extent(Machine *machine, Value pointer, Value size)
{
    Value byte;
    int64_t first = pointer.node || size.node ? offset_at(machine, pointer.bits, 1, &byte) : -1;
    if (first < 0)
        return;
    note_position(machine, pointer, (uint64_t)first);
    if (size.node &&
        (!size.bits || offset_at(machine, pointer.bits + size.bits - 1, 1, &byte) + 1 == first + (int64_t)size.bits))
        note_position(machine, size, (uint64_t)first + size.bits);
}

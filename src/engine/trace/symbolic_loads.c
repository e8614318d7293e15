#include "engine/trace/symbolic_loads.h"

#include "engine/arch/byte_order.h"
#include "engine/expr/expr_build.h"
#include "engine/trace/call_convention.h"
#include "engine/trace/compared_words.h"

enum {
    MAX_CONSTANT_BYTES = 1 << 18,
    MAX_WRITABLE_BYTES = 1 << 14, /* compared at every look-up */
    MAX_FOLLOWED_POINTERS = 2 * 128 + 1,
    GUESSED_REACH = 128, /* entries each way, in constant memory, when the index has no known bounds */
};

typedef struct {
    uint64_t start, first;
    uint32_t count;
    uint16_t stride, entry_bytes;
} TableKey;

static guint hash_key(gconstpointer data)
{
    const TableKey *key = data;
    return (guint)(key->start * 31 + key->count);
}

static gboolean keys_equal(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(TableKey)) == 0;
}

GHashTable *table_cache_new(void)
{
    return g_hash_table_new_full(hash_key, keys_equal, g_free, NULL);
}

static bool is_concrete(Machine *machine, uint64_t address, unsigned size)
{
    Value entry;
    return memory_load(machine->memory, address, size, true, &entry) && !entry.node;
}

/* The entries around the loaded one that the index can reach and that hold no input themselves. */
static bool find_table(Machine *machine, const Indexing *indexing, Range range, uint64_t address,
                       const Mapping *mapping, TableKey *key)
{
    uint64_t stride = indexing->stride, size = key->entry_bytes;
    uint64_t below = index_position(indexing->index, range), above = range.span - below;
    if (below > range.span || range.span >= (mapping->writable ? MAX_WRITABLE_BYTES : MAX_CONSTANT_BYTES) / stride) {
        if (mapping->writable)
            return false;
        below = above = GUESSED_REACH;
    }
    below = MIN(below, (address - mapping->start) / stride);
    above = MIN(above, (mapping->end - size - address) / stride);
    if (memory_may_be_symbolic(machine->memory, address - below * stride, (below + above) * stride + size)) {
        uint64_t down = 0, up = 0;
        while (down < below && is_concrete(machine, address - (down + 1) * stride, key->entry_bytes))
            down++;
        while (up < above && is_concrete(machine, address + (up + 1) * stride, key->entry_bytes))
            up++;
        below = down;
        above = up;
    }
    key->start = address - below * stride;
    key->first = indexing->index.bits - below;
    key->count = (uint32_t)(below + above + 1);
    key->stride = (uint16_t)stride;
    return key->count > 1;
}

/* The number of a table with the memory's present content; -1 if there can be none. */
static int snapshot(Machine *machine, const TableKey *key, bool writable)
{
    int number = GPOINTER_TO_INT(g_hash_table_lookup(machine->tables, key)) - 1;
    if (number >= 0 && !writable)
        return number;
    g_autofree Table *table = table_new(key->first, key->count, key->stride, key->entry_bytes);
    if (!memory_read(machine->memory, key->start, table->bytes, table_size(table)))
        return -1;
    if (machine->memory->big_endian && key->stride < key->entry_bytes)
        return -1;
    for (size_t at = 0; machine->memory->big_endian && at < table_size(table); at += key->stride)
        bytes_set(table->bytes + at, key->entry_bytes, false, bytes_get(table->bytes + at, key->entry_bytes, true));
    if (number >= 0 &&
        memcmp(graph_table(machine->graph, (unsigned)number)->bytes, table->bytes, table_size(table)) == 0)
        return number;
    number = graph_add_table(machine->graph, g_steal_pointer(&table));
    g_hash_table_insert(machine->tables, g_memdup2(key, sizeof *key), GINT_TO_POINTER(number + 1));
    return number;
}

static Value load_choices(Machine *machine, Value address, Value fallback)
{
    Graph *graph = machine->graph;
    Value loaded;
    if (!address.node)
        return memory_load(machine->memory, address.bits, fallback.width / 8u, false, &loaded) ? loaded : fallback;
    return expr_ite(graph, value_arg(graph, address, 0), load_choices(machine, value_arg(graph, address, 1), fallback),
                    load_choices(machine, value_arg(graph, address, 2), fallback));
}

/* Whether a table of pointers led to a pointer into constant memory, such as an object's methods or one of them. */
static bool loads_method(const Machine *machine, const Indexing *indexing, Value loaded)
{
    unsigned word_bits = 8 * machine_word_bytes(machine);
    if (value_op(machine->graph, indexing->index) != OP_TABLE || indexing->stride != 1 ||
        indexing->index.width != word_bits || loaded.width != word_bits)
        return false;
    const Mapping *mapping = maps_find(machine->memory->maps, loaded.bits);
    return mapping && !mapping->writable;
}

/* A look-up in a new table, of what lies at the same offset from each pointer. */
static Value load_through_pointers(Machine *machine, const Indexing *indexing, Value loaded)
{
    Graph *graph = machine->graph;
    const Table *pointers = graph_table(graph, value_arg(graph, indexing->index, 1).bits);
    if (pointers->count > MAX_FOLLOWED_POINTERS)
        return loaded;
    unsigned size = loaded.width / 8u;
    Table *table = table_new(pointers->first, pointers->count, size, size);
    for (uint32_t i = 0; i < table->count; i++) {
        uint64_t address = (table_entry(pointers, pointers->first + i) + indexing->base) & width_mask(loaded.width);
        Value entry = {0};
        if (maps_find(machine->memory->maps, address))
            memory_load(machine->memory, address, size, false, &entry);
        bytes_set(table->bytes + (size_t)i * size, size, false, entry.bits);
    }
    int number = graph_add_table(graph, table);
    return number < 0 ? loaded
                      : graph_add(graph, OP_TABLE, loaded.width, value_arg(graph, indexing->index, 0),
                                  constant((unsigned)number, 32), (Value){0});
}

Value symbolic_load(Machine *machine, Value address, Value loaded, bool may_be_table)
{
    Graph *graph = machine->graph;
    if (!value_reads_bytes(graph, address) || value_is_tentative(graph, address))
        return loaded;
    if (loaded.node)
        return graph_add(graph, OP_PINNED, loaded.width, loaded, address, (Value){0});
    if (!may_be_table)
        return loaded;
    note_word_look_up(machine, address);
    if (graph_node(graph, address.node)->choices)
        return load_choices(machine, address, loaded);

    Instruction *instruction = machine->previous;
    Indexing indexing = indexing_of(graph, address);
    if (instruction->executions <= HOT_EXECUTIONS && loads_method(machine, &indexing, loaded))
        return load_through_pointers(machine, &indexing, loaded);
    const Mapping *mapping = maps_find(machine->memory->maps, address.bits);
    TableKey key = {.entry_bytes = loaded.width / 8u};
    if (indexing.base == machine->arch->sanitizer_shadow_base || !mapping ||
        address.bits + key.entry_bytes > mapping->end)
        return loaded;
    Range range = index_range(graph, indexing.index, &instruction->index_range);
    if (!find_table(machine, &indexing, range, address.bits, mapping, &key))
        return loaded;
    int number = snapshot(machine, &key, mapping->writable);
    if (number < 0)
        return loaded;
    Value entry = graph_add(graph, OP_TABLE, loaded.width, indexing.index, constant((unsigned)number, 32), (Value){0});
    return entry.bits == loaded.bits ? entry : loaded;
}

#include "engine/trace/words/keyword_tables.h"

#include <string.h>

enum {
    MAX_KEYWORDS = 1024,
    MAX_TABLE_BYTES = 1 << 16, /* each way */
    MAX_GAP_WORDS = 32,        /* a table has ended after this many that are not zero and lead to no keyword */
    NODE_WORDS = 8,
    MAX_CHAIN = 8,
    MAX_NODES = 4096,
    LEAST_INLINE_BYTES = 2,
    MAX_WORD_BYTES = 40,
    DATA_MAPPINGS = 4, /* the constants, what is constant after relocation, and the variables */
    MAX_DATA_BYTES = 1 << 18,
    MAX_CONSTANT_BYTES = 4 << 20,
};

static unsigned word_bytes(const Memory *memory)
{
    return memory->process->launcher->arch->architecture->word_bytes;
}

/* An emulator reserves all of a guest's addresses, so being mapped is not enough. */
static const Mapping *readable_at(const Memory *memory, uint64_t address)
{
    const Mapping *mapping = maps_find(memory->maps, address);
    return mapping && mapping->readable ? mapping : NULL;
}

/* The maps are asked first, since a miss would make the tracer read them again. */
static bool load(Memory *memory, uint64_t address, unsigned size, Value *value)
{
    const Mapping *mapping = readable_at(memory, address);
    return mapping && address + size <= mapping->end && memory_load(memory, address, size, false, value);
}

static bool is_text_byte(uint8_t byte)
{
    return g_ascii_isprint(byte) || g_ascii_isspace(byte) || byte > G_MAXINT8;
}

char *constant_text_at(Memory *memory, uint64_t address)
{
    char text[KEYWORD_MAX_BYTES + 1];
    Value byte;
    for (size_t i = 0; i < sizeof text && load(memory, address + i, 1, &byte); i++) {
        text[i] = (char)byte.bits;
        if (!byte.bits)
            return g_utf8_validate(text, -1, NULL) && !memory_may_be_symbolic(memory, address, i) ? g_strdup(text)
                                                                                                  : NULL;
        if (!is_text_byte((uint8_t)byte.bits))
            break;
    }
    return NULL;
}

typedef struct {
    Memory *memory;
    const Mapping *stack;
    GPtrArray *keywords;
    GHashTable *known; /* borrows the keywords */
    GHashTable *nodes; /* the addresses that were looked into */
} Scan;

/* Messages have blanks and formats have conversions. The environment, which lies on the stack, must not get into
 * inputs. */
static bool add_keyword(Scan *scan, uint64_t address, size_t least_bytes)
{
    g_autofree char *text =
        maps_find(scan->memory->maps, address) == scan->stack ? NULL : constant_text_at(scan->memory, address);
    if (!text || strlen(text) < least_bytes || strlen(text) > MAX_WORD_BYTES || strpbrk(text, " \t\n%=") ||
        !g_str_is_ascii(text))
        return false;
    if (!g_hash_table_contains(scan->known, text)) {
        g_hash_table_add(scan->known, text);
        g_ptr_array_add(scan->keywords, g_steal_pointer(&text));
    }
    return true;
}

/* Whether the aligned word holds the start of a keyword, or leads to one. The low bytes of a pointer may spell one too.
 */
static bool scan_word(Scan *scan, uint64_t address, unsigned chain)
{
    Memory *memory = scan->memory;
    unsigned size = word_bytes(memory);
    Value word, before, byte;
    if (!load(memory, address, size, &word) || !word.bits)
        return false;
    bool found = false;
    const Mapping *target = readable_at(memory, word.bits);
    for (uint64_t at = address; !target && at < address + size; at++) {
        if (load(memory, at - 1, 1, &before) && !g_ascii_isprint(before.bits) && load(memory, at, 1, &byte) &&
            g_ascii_isalpha(byte.bits))
            found |= add_keyword(scan, at, LEAST_INLINE_BYTES);
    }
    if (!target)
        return found;
    /* The pointer at the start of a node is no text. */
    bool is_node = load(memory, word.bits, size, &byte) && readable_at(memory, byte.bits);
    found = !is_node && add_keyword(scan, word.bits, 1);
    if (!found && word.bits % size == 0 && !target->executable && chain < MAX_CHAIN &&
        g_hash_table_size(scan->nodes) < MAX_NODES && g_hash_table_add(scan->nodes, GSIZE_TO_POINTER(word.bits))) {
        for (unsigned i = 0; i < NODE_WORDS; i++)
            found |= scan_word(scan, word.bits + (uint64_t)i * size, target->writable ? chain + 1 : MAX_CHAIN);
    }
    return found;
}

GPtrArray *keywords_around(Memory *memory, uint64_t address, uint64_t stack)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal), nodes = g_hash_table_new(NULL, NULL);
    Scan scan = {memory, maps_find(memory->maps, stack), g_ptr_array_new_with_free_func(g_free), known, nodes};
    unsigned size = word_bytes(memory), gaps[2] = {0};
    address -= address % size;
    for (uint64_t distance = 0; distance < MAX_TABLE_BYTES && scan.keywords->len < MAX_KEYWORDS; distance += size) {
        for (unsigned back = 0; back < 2; back++) {
            uint64_t at = back ? address - distance - size : address + distance;
            Value word = {0};
            if (gaps[back] < MAX_GAP_WORDS && !load(memory, at, size, &word))
                gaps[back] = MAX_GAP_WORDS;
            if (word.bits)
                gaps[back] = scan_word(&scan, at, 0) ? 0 : gaps[back] + 1;
        }
    }
    g_ptr_array_set_size(scan.keywords, (int)MIN(scan.keywords->len, MAX_KEYWORDS));
    return scan.keywords;
}

void keyword_cache_add(GHashTable *cache, uint64_t key, GPtrArray *keywords)
{
    size_t words = keywords->len;
    GHashTableIter tables;
    g_hash_table_iter_init(&tables, cache);
    for (gpointer table; g_hash_table_iter_next(&tables, NULL, &table);)
        words += ((const GPtrArray *)table)->len;
    if (words > KEYWORD_CACHE_MAX_WORDS)
        g_hash_table_remove_all(cache);
    g_hash_table_insert(cache, GSIZE_TO_POINTER(key), keywords);
}

static const Mapping *next_mapping(const Memory *memory, const Mapping *mapping)
{
    return mapping == &g_array_index(memory->maps, Mapping, memory->maps->len - 1) ? NULL : mapping + 1;
}

uint64_t find_static_pointer(Memory *memory, uint64_t constant)
{
    unsigned size = word_bytes(memory);
    const Mapping *mapping = maps_find(memory->maps, constant);
    for (unsigned i = 0; i < DATA_MAPPINGS && mapping && (i == 0 || !mapping->executable); i++) {
        Value word;
        for (uint64_t at = mapping->start; mapping->readable && at < MIN(mapping->end, mapping->start + MAX_DATA_BYTES);
             at += size) {
            if (memory_load(memory, at, size, false, &word) && word.bits == constant)
                return at;
        }
        mapping = mapping->writable ? NULL : next_mapping(memory, mapping);
    }
    return 0;
}

GPtrArray *strings_of_module(Memory *memory, uint64_t code, bool (*accepts)(const char *text))
{
    GPtrArray *strings = g_ptr_array_new_with_free_func(g_free);
    const Mapping *own = maps_find(memory->maps, code), *next = own ? next_mapping(memory, own) : NULL;
    /* Linkers put the constants after the code, in its mapping or in the next. */
    const Mapping *mapping = next && next->start == own->end && next->readable && !next->executable ? next : own;
    size_t size = mapping ? MIN(mapping->end - mapping->start, MAX_CONSTANT_BYTES) : 0;
    g_autofree char *bytes = g_malloc(size + 1);
    if (!mapping || !memory_read(memory, mapping == own ? mapping->end - size : mapping->start, bytes, size))
        return strings;
    for (size_t at = 0, start = 0; at < size && strings->len < MAX_KEYWORDS; at++) {
        if (!bytes[at] && at - start <= 2 * KEYWORD_MAX_BYTES && accepts(bytes + start))
            g_ptr_array_add(strings, g_strdup(bytes + start));
        if (!g_ascii_isprint(bytes[at]) && bytes[at] != '\t')
            start = at + 1;
    }
    return strings;
}

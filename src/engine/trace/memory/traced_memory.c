#include "engine/trace/memory/traced_memory.h"

#include <string.h>

#include "engine/arch/byte_order.h"
#include "engine/expr/expr_build.h"

struct Page {
    uint64_t base;
    uint32_t epoch;
    bool writable, dirty;
    uint8_t *before; /* the page before our stores, if other tasks share it */
    Shadow *shadow;
    uint8_t bytes[MEMORY_PAGE_BYTES];
};

static void page_free(gpointer data)
{
    Page *page = data;
    g_free(page->before);
    g_free(page->shadow);
    g_free(page);
}

Memory *memory_new(Process *process, Graph *graph)
{
    Memory *memory = g_new0(Memory, 1);
    memory->process = process;
    memory->graph = graph;
    memory->big_endian = process->launcher->arch->architecture->big_endian;
    memory->pages = g_hash_table_new_full(NULL, NULL, NULL, page_free);
    memory->dirty = g_ptr_array_new();
    memory_reload_maps(memory);
    return memory;
}

Memory *memory_fork(const Memory *memory)
{
    Memory *child = memory_new(memory->process, memory->graph);
    GHashTableIter pages;
    g_hash_table_iter_init(&pages, memory->pages);
    for (gpointer number, data; g_hash_table_iter_next(&pages, &number, &data);) {
        const Page *page = data;
        if (!page->shadow)
            continue;
        Page *copy = g_new0(Page, 1);
        copy->base = page->base;
        copy->shadow = g_memdup2(page->shadow, MEMORY_PAGE_BYTES * sizeof(Shadow));
        memcpy(copy->bytes, page->bytes, sizeof copy->bytes);
        child->bytes += sizeof *copy + MEMORY_PAGE_BYTES * sizeof(Shadow);
        g_hash_table_insert(child->pages, number, copy);
    }
    return child;
}

void memory_free(Memory *memory)
{
    g_array_unref(memory->maps);
    g_hash_table_unref(memory->pages);
    g_ptr_array_unref(memory->dirty);
    g_free(memory);
}

static Page *known_page(const Memory *memory, uint64_t address)
{
    return g_hash_table_lookup(memory->pages, GSIZE_TO_POINTER(address / MEMORY_PAGE_BYTES));
}

static Page *fetch_page(Memory *memory, uint64_t address)
{
    uint64_t base = address - address % MEMORY_PAGE_BYTES;
    Page *page = known_page(memory, base);
    if (page && page->epoch >= (page->writable ? memory->epoch : memory->layout_epoch)) {
        page->epoch = memory->epoch;
        return page;
    }
    uint8_t bytes[MEMORY_PAGE_BYTES];
    const Mapping *mapping = maps_find(memory->maps, base);
    memory->missed |= !mapping || (!mapping->readable && memory->process->has_other_tasks);
    if (!mapping || !mapping->readable || !process_read(memory->process, base, bytes, sizeof bytes))
        return NULL;
    if (!page) {
        page = g_new0(Page, 1);
        page->base = base;
        memory->bytes += sizeof *page;
        g_hash_table_insert(memory->pages, GSIZE_TO_POINTER(base / MEMORY_PAGE_BYTES), page);
    } else if (page->shadow && memcmp(page->bytes, bytes, sizeof bytes) != 0) {
        for (size_t i = 0; i < sizeof bytes; i++)
            page->shadow[i] = page->bytes[i] == bytes[i] ? page->shadow[i] : 0;
    }
    memcpy(page->bytes, bytes, sizeof bytes);
    page->writable = mapping->writable;
    page->epoch = memory->epoch;
    return page;
}

static inline Page *page_at(Memory *memory, uint64_t address)
{
    Page **recent = &memory->recent[address / MEMORY_PAGE_BYTES % G_N_ELEMENTS(memory->recent)];
    if (G_UNLIKELY(!*recent || address - (*recent)->base >= MEMORY_PAGE_BYTES || (*recent)->epoch != memory->epoch))
        *recent = fetch_page(memory, address);
    return *recent;
}

static void reverse(Shadow *to, const Shadow *from, unsigned size)
{
    for (unsigned i = 0; i < size; i++)
        to[i] = from[size - 1 - i];
}

static Value read_big_endian(const Memory *memory, const Shadow *shadow, Value value)
{
    Shadow reversed[sizeof value.bits];
    reverse(reversed, shadow, value.width / 8u);
    return shadow_read(memory->graph, reversed, value.bits, value.width / 8u);
}

bool memory_load(Memory *memory, uint64_t address, unsigned size, bool with_shadow, Value *value)
{
    unsigned offset = address % MEMORY_PAGE_BYTES, room = MEMORY_PAGE_BYTES - offset;
    if (G_UNLIKELY(size > room)) {
        Value low, high;
        if (!memory_load(memory, address, room, with_shadow, &low) ||
            !memory_load(memory, address + room, size - room, with_shadow, &high))
            return false;
        *value = memory->big_endian ? expr_concat(memory->graph, low, high) : expr_concat(memory->graph, high, low);
        return true;
    }
    const Page *page = page_at(memory, address);
    if (!page)
        return false;
    uint64_t bits = 0;
    if (G_LIKELY(room >= sizeof bits))
        memcpy(&bits, page->bytes + offset, sizeof bits);
    else
        memcpy(&bits, page->bytes + offset, size);
    *value = constant(G_UNLIKELY(memory->big_endian) ? swap_bytes(bits, size) : bits, 8 * size);
    Shadow any = 0;
    for (unsigned i = 0; page->shadow && with_shadow && i < size; i++)
        any |= page->shadow[offset + i];
    if (any)
        *value = memory->big_endian ? read_big_endian(memory, page->shadow + offset, *value)
                                    : shadow_read(memory->graph, page->shadow + offset, value->bits, size);
    return true;
}

static inline void add_shadow(Memory *memory, Page *page)
{
    if (page->shadow)
        return;
    page->shadow = g_new0(Shadow, MEMORY_PAGE_BYTES);
    memory->bytes += MEMORY_PAGE_BYTES * sizeof(Shadow);
}

static void label(Memory *memory, Page *page, unsigned offset, Value value)
{
    if (value.node)
        add_shadow(memory, page);
    if (page->shadow && G_UNLIKELY(memory->big_endian)) {
        Shadow reversed[sizeof value.bits];
        shadow_write_sparsely(memory->graph, reversed, value);
        reverse(page->shadow + offset, reversed, value.width / 8u);
    } else if (page->shadow) {
        shadow_write_sparsely(memory->graph, page->shadow + offset, value);
    }
}

static void make_dirty(Memory *memory, Page *page)
{
    page->dirty = true;
    if (memory->process->has_other_tasks)
        page->before = g_memdup2(page->bytes, sizeof page->bytes);
    g_ptr_array_add(memory->dirty, page);
}

bool memory_store(Memory *memory, uint64_t address, Value value)
{
    unsigned offset = address % MEMORY_PAGE_BYTES, room = MEMORY_PAGE_BYTES - offset, size = value.width / 8u;
    Page *page = page_at(memory, address);
    if (!page || !page->writable)
        return false;
    if (G_UNLIKELY(size > room)) {
        unsigned rest = 8 * (size - room);
        return memory_store(memory, address + room,
                            expr_extract(memory->graph, value, memory->big_endian ? 0 : 8 * room, rest)) &&
               memory_store(memory, address,
                            expr_extract(memory->graph, value, memory->big_endian ? rest : 0, 8 * room));
    }
    StoredValue overwrite = {.address = address};
    if (G_UNLIKELY(memory->journal) && memory_load(memory, address, size, true, &overwrite.value))
        g_array_append_val(memory->journal, overwrite);
    if (G_UNLIKELY(!page->dirty))
        make_dirty(memory, page);
    uint64_t bits = G_UNLIKELY(memory->big_endian) ? swap_bytes(value.bits, size) : value.bits;
    if (size == sizeof bits)
        memcpy(page->bytes + offset, &bits, sizeof bits);
    else
        memcpy(page->bytes + offset, &bits, size);
    label(memory, page, offset, value);
    return true;
}

bool memory_read(Memory *memory, uint64_t address, void *bytes, size_t size)
{
    for (size_t done = 0, count; done < size; done += count) {
        const Page *page = page_at(memory, address + done);
        if (!page)
            return false;
        size_t offset = address + done - page->base;
        count = MIN(size - done, MEMORY_PAGE_BYTES - offset);
        memcpy((uint8_t *)bytes + done, page->bytes + offset, count);
    }
    return true;
}

bool memory_may_be_symbolic(Memory *memory, uint64_t address, size_t size)
{
    static const Shadow concrete[MEMORY_PAGE_BYTES];
    for (size_t count; size > 0; address += count, size -= count) {
        const Page *page = known_page(memory, address);
        size_t offset = address % MEMORY_PAGE_BYTES;
        count = MIN(size, MEMORY_PAGE_BYTES - offset);
        if (page && page->shadow && memcmp(page->shadow + offset, concrete, count * sizeof(Shadow)) != 0)
            return true;
    }
    return false;
}

void memory_label(Memory *memory, uint64_t address, Value value)
{
    Page *page = page_at(memory, address);
    if (page && address - page->base + value.width / 8u <= MEMORY_PAGE_BYTES)
        label(memory, page, address % MEMORY_PAGE_BYTES, value);
}

void memory_label_if_held(Memory *memory, uint64_t address, Value value)
{
    Value held;
    if (memory_load(memory, address, value.width / 8u, false, &held) && held.bits == value.bits)
        memory_label(memory, address, value);
}

void memory_get_labels(Memory *memory, uint64_t address, Shadow *labels, size_t size)
{
    for (size_t done = 0, count; done < size; done += count) {
        size_t offset = (address + done) % MEMORY_PAGE_BYTES;
        const Page *page = page_at(memory, address + done);
        count = MIN(size - done, MEMORY_PAGE_BYTES - offset);
        if (page && page->shadow)
            memcpy(labels + done, page->shadow + offset, count * sizeof(Shadow));
        else
            memset(labels + done, 0, count * sizeof(Shadow));
    }
}

void memory_put_labels(Memory *memory, uint64_t address, const Shadow *labels, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        Page *page = labels[i] ? page_at(memory, address + i) : NULL;
        if (page) {
            add_shadow(memory, page);
            page->shadow[address + i - page->base] = labels[i];
        }
    }
}

static void forget_in_page(Page *page, uint64_t address, uint64_t size)
{
    uint64_t start = MAX(address, page->base), end = MIN(address + size, page->base + MEMORY_PAGE_BYTES);
    if (page->shadow && start < end)
        memset(page->shadow + (start - page->base), 0, (end - start) * sizeof(Shadow));
}

void memory_forget_labels(Memory *memory, uint64_t address, uint64_t size)
{
    if (size / MEMORY_PAGE_BYTES > g_hash_table_size(memory->pages)) {
        GHashTableIter pages;
        gpointer page;
        g_hash_table_iter_init(&pages, memory->pages);
        while (g_hash_table_iter_next(&pages, NULL, &page))
            forget_in_page(page, address, size);
        return;
    }
    for (uint64_t base = address - address % MEMORY_PAGE_BYTES; base < address + size; base += MEMORY_PAGE_BYTES) {
        Page *page = known_page(memory, base);
        if (page)
            forget_in_page(page, address, size);
    }
}

void memory_move_labels(Memory *memory, uint64_t from, uint64_t to, uint64_t size)
{
    for (uint64_t done = 0; done < size; done += MEMORY_PAGE_BYTES) {
        Page *source = known_page(memory, from + done);
        Page *destination = source && source->shadow ? page_at(memory, to + done) : NULL;
        if (destination) {
            g_free(destination->shadow);
            destination->shadow = g_steal_pointer(&source->shadow);
        }
    }
}

GArray *memory_begin_journal(Memory *memory)
{
    GArray *outer = memory->journal;
    memory->journal = g_array_new(false, false, sizeof(StoredValue));
    return outer;
}

void memory_end_journal(Memory *memory, GArray *outer)
{
    memory_roll_back(memory, 0);
    g_array_unref(memory->journal);
    memory->journal = outer;
}

GArray *memory_journalled_stores(Memory *memory)
{
    GArray *stores = g_array_new(false, false, sizeof(StoredValue));
    for (unsigned i = 0; i < memory->journal->len; i++) {
        StoredValue store = g_array_index(memory->journal, StoredValue, i);
        if (memory_load(memory, store.address, store.value.width / 8u, true, &store.value))
            g_array_append_val(stores, store);
    }
    return stores;
}

void memory_roll_back(Memory *memory, unsigned entries)
{
    GArray *journal = g_steal_pointer(&memory->journal);
    for (unsigned i = journal->len; i-- > entries;)
        memory_store(memory, g_array_index(journal, StoredValue, i).address,
                     g_array_index(journal, StoredValue, i).value);
    memory->journal = g_array_set_size(journal, entries);
}

/* Writes only the bytes that the interpreter changed, since another thread may have changed their neighbours. */
static void write_changes(const Memory *memory, const Page *page)
{
    for (size_t start = 0, end; start < sizeof page->bytes; start = end + 1) {
        for (end = start; end < sizeof page->bytes && page->bytes[end] != page->before[end];)
            end++;
        if (end > start)
            process_write(memory->process, page->base + start, page->bytes + start, end - start);
    }
}

void memory_write_back(Memory *memory)
{
    for (unsigned i = 0; i < memory->dirty->len; i++) {
        Page *page = g_ptr_array_index(memory->dirty, i);
        if (page->before)
            write_changes(memory, page);
        else
            process_write(memory->process, page->base, page->bytes, sizeof page->bytes);
        g_clear_pointer(&page->before, g_free);
        page->dirty = false;
    }
    g_ptr_array_set_size(memory->dirty, 0);
}

void memory_invalidate(Memory *memory)
{
    memory->epoch++;
}

void memory_reload_maps(Memory *memory)
{
    GArray *maps = maps_read(memory->process->thread, memory->process->launcher);
    memory->layout_epoch = ++memory->epoch;
    memory->missed = false;
    /* The maps of a process that has just ended still give its places. */
    if (memory->maps && maps->len == 0) {
        g_array_unref(maps);
        return;
    }
    if (memory->maps)
        g_array_unref(memory->maps);
    memory->maps = maps;
}

#include "engine/search/variants.h"

#include "engine/expr/offsets.h"
#include "engine/search/resize.h"
#include "engine/trace/divergence.h"

enum { MAX_WALKED_NODES = 1 << 16, OTHER_SOLUTIONS = 3, BOUNDARY_PLACES = 2, BOUNDARY_WIDTH = 4 };

static void add_with_bytes(GPtrArray *variants, GBytes *input, const uint32_t *offsets, unsigned count, uint8_t byte)
{
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(input, &size);
    uint8_t *changed = g_memdup2(bytes, size);
    for (unsigned i = 0; i < count; i++)
        changed[offsets[i]] = byte;
    g_autoptr(GBytes) variant = g_bytes_new_take(changed, size);
    if (!g_bytes_equal(variant, input))
        g_ptr_array_add(variants, g_steal_pointer(&variant));
}

/* With one of its bytes held at another value, the check has to be solved anew. */
static void add_other_solutions(GPtrArray *variants, const Trace *trace, const GArray *checked)
{
    const uint8_t *bytes = g_bytes_get_data(trace->input, NULL);
    for (unsigned i = 0; i < MIN(checked->len, OTHER_SOLUTIONS); i++) {
        uint32_t offset = offsets_at(checked, i * checked->len / MIN(checked->len, OTHER_SOLUTIONS));
        add_with_bytes(variants, trace->input, &offset, 1, bytes[offset] ^ (uint8_t)(1u << 3 * i));
    }
}

/*
 * In the bytes that the code behind the check looks at, all at once and then the first few alone. That code may use
 * bytes in ways that no branch shows, so also at each end of what the check reads.
 */
static void add_boundary_values(GPtrArray *variants, const Trace *trace, unsigned index, const GArray *checked)
{
    static const uint8_t boundaries[] = {0x00, 0xFF, 0x7F, 0x80};
    g_autoptr(GArray) behind = offsets_checked_by(trace, index + 1, trace->events->len);
    g_autoptr(GArray) before = offsets_checked_by(trace, 0, index);
    offsets_remove(behind, before);
    const uint32_t *later = (const uint32_t *)(void *)behind->data, *own = (const uint32_t *)(void *)checked->data;
    unsigned end = MIN(checked->len / 3, BOUNDARY_WIDTH);
    for (size_t b = 0; b < G_N_ELEMENTS(boundaries); b++) {
        add_with_bytes(variants, trace->input, later, behind->len, boundaries[b]);
        for (unsigned i = 0; end > 0 && i < 2; i++)
            add_with_bytes(variants, trace->input, own + (i ? checked->len - end : 0), end, boundaries[b]);
        for (unsigned i = 0; behind->len > 1 && i < MIN(behind->len, BOUNDARY_PLACES); i++)
            add_with_bytes(variants, trace->input, later + i, 1, boundaries[b]);
    }
}

/* A word that matches so far may end too soon. The comparison of its rest then reads no input, and shows no blocker. */
static void add_longer_word(GPtrArray *variants, GBytes *input, const GArray *checked)
{
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(input, &size);
    uint32_t last = checked->len > 1 ? offsets_at(checked, checked->len - 1) : 0;
    if (!last || !g_ascii_isalnum(bytes[last]) || (last + 1 < size && g_ascii_isalnum(bytes[last + 1])))
        return;
    GBytes *longer = resize_runs(input, &(Run){last, 1}, 1, BOUNDARY_WIDTH, false);
    if (longer)
        g_ptr_array_add(variants, longer);
}

static void add_other_lengths(GPtrArray *variants, GBytes *input)
{
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(input, &size);
    const size_t lengths[] = {size + 1, size - 1, 2 * size, size / 2, size + 256};
    for (size_t i = 0; i < G_N_ELEMENTS(lengths) && size > 0; i++) {
        if (lengths[i] == 0 || lengths[i] > TARGET_MAX_INPUT_BYTES)
            continue;
        uint8_t *resized = g_malloc(lengths[i]);
        for (size_t at = 0; at < lengths[i]; at++)
            resized[at] = bytes[at % size];
        g_ptr_array_add(variants, g_bytes_new_take(resized, lengths[i]));
    }
}

GPtrArray *variants_of(const Trace *trace, unsigned index)
{
    GPtrArray *variants = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(GArray) checked =
        offsets_read_by(trace->graph, &trace_event(trace, index)->condition, 1, MAX_WALKED_NODES);
    add_longer_word(variants, trace->input, checked);
    add_other_lengths(variants, trace->input);
    add_boundary_values(variants, trace, index, checked);
    add_other_solutions(variants, trace, checked);
    return variants;
}

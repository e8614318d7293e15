#include "engine/search/loop/input_resizing.h"

#include "engine/expr/expr_slice.h"

enum { MAX_RUNS = 8, WORK_SHARE = 4 };

size_t resize_find_length(const Problem *problem, Budget budget)
{
    if (!graph_node(problem->graph, problem->goal.node)->uses_length)
        return 0;
    size_t present = g_bytes_get_size(problem->trace->input);
    g_autoptr(GArray) free = g_array_append_vals(offsets_new(), &(uint32_t){SLICE_LENGTH}, 1);
    g_autoptr(Slice) slice = slice_new(problem->graph, free);
    StepId goal = slice_add(slice, problem->goal);
    uint64_t *values = slice_values(slice);
    size_t reach =
        MIN(TARGET_MAX_INPUT_BYTES, (size_t)budget_limits(budget)->work * WORK_SHARE / (slice->computed->len + 1));
    for (size_t distance = 1; distance <= reach && slice_step(slice, goal)->op != OP_CONST; distance++) {
        const size_t lengths[] = {present + distance, present - distance};
        for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
            values[0] = lengths[i];
            if (lengths[i] == 0 || lengths[i] > TARGET_MAX_INPUT_BYTES)
                continue;
            slice_evaluate(slice, slice->computed);
            if (values[goal])
                return lengths[i];
        }
    }
    return 0;
}

GBytes *resize_at(GBytes *input, size_t length, size_t at, bool repeating)
{
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(input, &size);
    size_t tail = MIN(size - at, length), head = length - tail, period = MIN(at, head - at);
    uint8_t *result = g_malloc0(length);
    for (size_t i = 0; i < head; i++)
        result[i] = i < at ? bytes[i] : repeating && period > 0 ? result[i - period] : 0;
    for (size_t i = 0; i < tail; i++)
        result[head + i] = bytes[size - tail + i];
    return g_bytes_new_take(result, length);
}

GBytes *resize_replacing(GBytes *input, size_t at, size_t count, const void *others, size_t other_count)
{
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(input, &size);
    if (size - count + other_count > TARGET_MAX_INPUT_BYTES)
        return NULL;
    GByteArray *result = g_byte_array_sized_new((unsigned)(size - count + other_count));
    g_byte_array_append(result, bytes, (unsigned)at);
    g_byte_array_append(result, others, (unsigned)other_count);
    return g_byte_array_free_to_bytes(g_byte_array_append(result, bytes + at + count, (unsigned)(size - at - count)));
}

GArray *resize_find_runs(const GArray *offsets)
{
    GArray *runs = g_array_new(false, false, sizeof(Run));
    for (unsigned i = offsets->len; i-- > 0;) {
        uint32_t offset = offsets_at(offsets, i);
        Run *first = runs->len ? &g_array_index(runs, Run, 0) : NULL;
        if (first && first->start == offset + 1)
            *first = (Run){offset, first->length + 1};
        else if (runs->len < MAX_RUNS)
            g_array_prepend_vals(runs, &(Run){offset, 1}, 1);
    }
    return runs;
}

static bool is_number(const uint8_t *bytes, const Run *run)
{
    for (uint32_t i = 0; i < run->length; i++) {
        if (!g_ascii_isxdigit(bytes[run->start + i]))
            return false;
    }
    return true;
}

GBytes *resize_runs(GBytes *input, const Run *runs, unsigned count, int change, enum filler filler)
{
    size_t size, copied = 0;
    const uint8_t *bytes = g_bytes_get_data(input, &size);
    g_autoptr(GByteArray) result = g_byte_array_new();
    for (const Run *run = runs; run < runs + count; run++) {
        if ((int64_t)run->length + change < 1)
            return NULL;
        uint8_t byte =
            filler == FILL_WITH_ZEROS || (filler == FILL_TO_SUIT && is_number(bytes, run)) ? '0' : bytes[run->start];
        g_byte_array_append(result, bytes + copied, (unsigned)(run->start - copied));
        for (int i = 0; i < change; i++)
            g_byte_array_append(result, &byte, 1);
        copied = run->start + (size_t)MAX(-change, 0);
    }
    g_byte_array_append(result, bytes + copied, (unsigned)(size - copied));
    return result->len <= TARGET_MAX_INPUT_BYTES ? g_byte_array_free_to_bytes(g_steal_pointer(&result)) : NULL;
}

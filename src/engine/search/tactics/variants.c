/* Inputs like a solution. Each may have to be repaired before it takes the solution's branch again. */
#include "engine/search/loop/input_resizing.h"
#include "engine/search/tactics/tactics.h"
#include "engine/trace/divergence.h"

enum { MAX_WALKED_NODES = 1 << 16, OTHER_SOLUTIONS = 3, BOUNDARY_PLACES = 2, BOUNDARY_WIDTH = 4, MAX_CONTAINERS = 4 };
#define METHOD "variant"

static GArray *checked_offsets(const Negation *negation)
{
    const Trace *trace = negation->trace;
    return offsets_read_by(trace->graph, &trace_event(trace, negation->index)->condition, 1, MAX_WALKED_NODES);
}

static bool offer_with_bytes(TacticInput *input, const uint32_t *offsets, unsigned count, uint8_t byte)
{
    GBytes *solution = input->attempt.negation.trace->input;
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(solution, &size);
    uint8_t *changed = g_memdup2(bytes, size);
    for (unsigned i = 0; i < count; i++)
        changed[offsets[i]] = byte;
    g_autoptr(GBytes) variant = g_bytes_new_take(changed, size);
    return !g_bytes_equal(variant, solution) && tactic_offer(input, variant, METHOD);
}

/* With one of its bytes held at another value, the check has to be solved anew. */
bool tactic_other_solutions(TacticInput *input)
{
    g_autoptr(GArray) checked = checked_offsets(&input->attempt.negation);
    const uint8_t *bytes = g_bytes_get_data(input->attempt.negation.trace->input, NULL);
    bool stopped = false;
    for (unsigned i = 0; i < MIN(checked->len, OTHER_SOLUTIONS) && !stopped; i++) {
        uint32_t offset = offsets_at(checked, i * checked->len / MIN(checked->len, OTHER_SOLUTIONS));
        stopped = offer_with_bytes(input, &offset, 1, bytes[offset] ^ (uint8_t)(1u << 3 * i));
    }
    return stopped;
}

/*
 * The values go into the bytes that the code behind the check reads, all at once and then into the first few alone.
 * That code may use bytes in ways that no branch shows, so they also go into each end of what the check itself reads.
 */
bool tactic_boundary_values(TacticInput *input)
{
    static const uint8_t boundaries[] = {0x00, 0xFF, 0x7F, 0x80};
    const Trace *trace = input->attempt.negation.trace;
    unsigned index = input->attempt.negation.index;
    g_autoptr(GArray) checked = checked_offsets(&input->attempt.negation);
    g_autoptr(GArray) behind = offsets_checked_by(trace, index + 1, trace->events->len);
    g_autoptr(GArray) before = offsets_checked_by(trace, 0, index);
    offsets_remove(behind, before);
    const uint32_t *later = (const uint32_t *)(void *)behind->data, *own = (const uint32_t *)(void *)checked->data;
    unsigned end = MIN(checked->len / 3, BOUNDARY_WIDTH);
    bool stopped = false;
    for (size_t b = 0; b < G_N_ELEMENTS(boundaries) && !stopped; b++) {
        stopped = offer_with_bytes(input, later, behind->len, boundaries[b]);
        for (unsigned i = 0; end > 0 && i < 2 && !stopped; i++)
            stopped = offer_with_bytes(input, own + (i ? checked->len - end : 0), end, boundaries[b]);
        for (unsigned i = 0; behind->len > 1 && i < MIN(behind->len, BOUNDARY_PLACES) && !stopped; i++)
            stopped = offer_with_bytes(input, later + i, 1, boundaries[b]);
    }
    return stopped;
}

/* A word that matches so far may end too soon. The comparison of its rest then reads no input, and shows no blocker. */
bool tactic_longer_word(TacticInput *input)
{
    GBytes *solution = input->attempt.negation.trace->input;
    g_autoptr(GArray) checked = checked_offsets(&input->attempt.negation);
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(solution, &size);
    uint32_t last = checked->len > 1 ? offsets_at(checked, checked->len - 1) : 0;
    if (!last || !g_ascii_isalnum(bytes[last]) || (last + 1 < size && g_ascii_isalnum(bytes[last + 1])))
        return false;
    g_autoptr(GBytes) longer = resize_runs(solution, &(Run){last, 1}, 1, BOUNDARY_WIDTH, FILL_BY_REPEATING);
    return longer && tactic_offer(input, longer, METHOD);
}

bool tactic_other_lengths(TacticInput *input)
{
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(input->attempt.negation.trace->input, &size);
    const size_t lengths[] = {size + 1, size - 1, 2 * size, size / 2, size + 256};
    bool stopped = false;
    for (size_t i = 0; i < G_N_ELEMENTS(lengths) && size > 0 && !stopped; i++) {
        if (lengths[i] == 0 || lengths[i] > TARGET_MAX_INPUT_BYTES)
            continue;
        uint8_t *resized = g_malloc(lengths[i]);
        for (size_t at = 0; at < lengths[i]; at++)
            resized[at] = bytes[at % size];
        g_autoptr(GBytes) variant = g_bytes_new_take(resized, lengths[i]);
        stopped = tactic_offer(input, variant, METHOD);
    }
    return stopped;
}

/* A program that counts its records, or keeps state between them, shows no blocker for having more. */
bool tactic_more_records(TacticInput *input)
{
    g_auto(Layout) layout = {input->attempt.negation.trace, NULL};
    const GArray *fields = layout_fields(&layout);
    bool stopped = false;
    for (unsigned i = 0, containers = 0; i < fields->len && containers < MAX_CONTAINERS && !stopped; i++) {
        g_autoptr(GBytes) variant = layout_repeat_records(&layout, &g_array_index(fields, LengthField, i));
        containers += variant != NULL;
        stopped = variant && tactic_offer(input, variant, METHOD);
    }
    return stopped;
}

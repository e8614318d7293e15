#include "engine/trace/divergence.h"

#include "engine/expr/checksum_shape.h"
#include "engine/expr/offsets.h"

enum { MAX_COMPARED = 1 << 18, MAX_DIFFERENCES = 4096, NARROW_SPAN = 16 };
enum { LEAST_SUMMED_BYTES = 3, LAST_EVENTS = 4, LOWEST_ADDRESS = 1 << 16, NEAR_BYTES = 1 << 12 };

/* A key for one execution of one instruction; 0 for an assumption. */
static uint64_t occurrence(const Trace *trace, unsigned index)
{
    const Event *event = trace_event(trace, index);
    if (event->kind == EVENT_ASSUMPTION)
        return 0;
    return trace_site(trace, event)->place * UINT64_C(0x9E3779B97F4A7C15) + event->execution;
}

static Place destination_at(const Trace *trace, unsigned index)
{
    const Event *event = trace_event(trace, index);
    return event->kind == EVENT_ASSUMPTION ? 0 : trace_destination(trace, event);
}

int find_counterpart(const Trace *trace, unsigned index, const Trace *other)
{
    uint64_t wanted = occurrence(trace, index);
    for (unsigned i = 0; i < other->events->len; i++) {
        if (occurrence(other, i) == wanted)
            return (int)i;
    }
    return -1;
}

bool find_divergence(const Trace *original, unsigned end, const Trace *changed, Divergence *divergence)
{
    unsigned same = 0;
    while (same < MIN(end, changed->events->len) && occurrence(original, same) == occurrence(changed, same) &&
           destination_at(original, same) == destination_at(changed, same))
        same++;
    g_autoptr(GHashTable) indexes = g_hash_table_new(NULL, NULL);
    for (unsigned i = MAX(same, end - MIN(end, MAX_COMPARED)); i < end; i++)
        g_hash_table_insert(indexes, GSIZE_TO_POINTER(occurrence(original, i)), GUINT_TO_POINTER(i + 1));
    for (unsigned i = same; i < MIN(end, same + MAX_COMPARED); i++)
        g_hash_table_insert(indexes, GSIZE_TO_POINTER(occurrence(original, i)), GUINT_TO_POINTER(i + 1));
    g_hash_table_remove(indexes, NULL);

    bool resized = g_bytes_get_size(original->input) != g_bytes_get_size(changed->input);
    unsigned best = 0, steering_end = changed->events->len;
    while (steering_end > 0 && trace_event(changed, steering_end - 1)->sampled)
        steering_end--;
    for (unsigned i = same, differences = 0; i < changed->events->len && differences < MAX_DIFFERENCES; i++) {
        unsigned found = GPOINTER_TO_UINT(g_hash_table_lookup(indexes, GSIZE_TO_POINTER(occurrence(changed, i))));
        Place wanted = found ? destination_at(original, found - 1) : 0;
        const Event *event = trace_event(changed, i);
        bool is_off_path = event->kind == EVENT_NARROW_BRANCH || (event->sampled && event->merged);
        if (!found || is_off_path || wanted == destination_at(changed, i))
            continue;
        differences++;
        Value condition = trace_condition_for(changed, event, wanted);
        bool is_wide = condition_checksum_shape(changed->graph, condition) != SHAPE_NO_CHECKSUM;
        /* A checksum that the trace shows as a constant gives itself away by ending the run. */
        bool ends_run = i + 1 >= steering_end && literals_equated_bits(changed->graph, condition) > 0;
        unsigned rank = is_wide ? 3 : ends_run ? 2 : 1;
        if (rank > best || (resized && rank == best && found > divergence->original_index))
            *divergence = (Divergence){i, found - 1, wanted, is_wide};
        best = MAX(best, rank);
        if (is_wide)
            break;
    }
    return best > 0;
}

static const Site *site_like(const Trace *trace, const Site *like)
{
    for (unsigned i = 0; i < trace->sites->len; i++) {
        const Site *site = &g_array_index(trace->sites, Site, i);
        if (site->place == like->place && site->caller == like->caller)
            return site;
    }
    return NULL;
}

/* Two pointers that lengths have moved are also computed from several bytes each, but they are large and alike. */
static enum checksum_shape failed_shape(const Trace *trace, const Event *event)
{
    Value wanted = trace_condition_for(trace, event, 0);
    uint64_t a = value_arg(trace->graph, wanted, 0).bits, b = value_arg(trace->graph, wanted, 1).bits;
    bool are_pointers =
        value_op(trace->graph, wanted) == OP_EQ && MIN(a, b) >= LOWEST_ADDRESS && MAX(a, b) - MIN(a, b) < NEAR_BYTES;
    return are_pointers ? SHAPE_NO_CHECKSUM : condition_checksum_shape(trace->graph, wanted);
}

int find_broken_checksum(const Trace *original, const Trace *changed)
{
    bool resized = g_bytes_get_size(original->input) != g_bytes_get_size(changed->input);
    g_autofree bool *seen = g_new0(bool, 2 * (size_t)changed->sites->len + 1);
    for (unsigned i = 0; i < changed->events->len; i++) {
        const Event *event = trace_event(changed, i);
        const Node *node = graph_node(changed->graph, event->condition);
        if (event->kind != EVENT_BRANCH || event->sampled || !node_reads_bytes(node) ||
            node->last - node->first + 1 < LEAST_SUMMED_BYTES || seen[2 * event->site + event->side] ||
            trace_site(changed, event)->in_runtime)
            continue;
        seen[2 * event->site + event->side] = true;
        enum checksum_shape shape = failed_shape(changed, event);
        const Site *site = shape >= SHAPE_RESIDUE ? site_like(original, trace_site(changed, event)) : NULL;
        /* An unrolled loop may have a copy of the comparison for each remainder of the length. */
        if (site ? site->passes_taken == (event->side ? 0 : site->passes)
                 : resized && shape == SHAPE_STORED_CHECKSUM && changed->events->len - i <= LAST_EVENTS)
            return (int)i;
    }
    return -1;
}

GArray *offsets_checked_by(const Trace *trace, unsigned start, unsigned end)
{
    GArray *offsets = offsets_new();
    for (unsigned i = MAX(start, end - MIN(end, MAX_COMPARED)); i < end; i++) {
        const Node *node = graph_node(trace->graph, trace_event(trace, i)->condition);
        for (uint32_t at = node->first; at <= node->last && node->last - node->first < NARROW_SPAN; at++)
            g_array_append_val(offsets, at);
    }
    offsets_normalise(offsets);
    return offsets;
}

GArray *offsets_changed(GBytes *a, GBytes *b)
{
    size_t a_size, b_size;
    const uint8_t *x = g_bytes_get_data(a, &a_size), *y = g_bytes_get_data(b, &b_size);
    GArray *offsets = offsets_new();
    for (uint32_t at = 0; at < MIN(a_size, b_size); at++) {
        if (x[at] != y[at])
            g_array_append_val(offsets, at);
    }
    return offsets;
}

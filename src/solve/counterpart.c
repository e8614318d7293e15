#include "solve/counterpart.h"

#include "expr/literal.h"
#include "solve/checksum.h"

enum { COMPARED_PASSES = 64 };

/* Builds differ in their instructions, but an equation that holds has the same bytes and width in each. 0 for others.
 */
static uint64_t signature(const Trace *trace, const Event *event)
{
    if (event->pass > COMPARED_PASSES || !event_has_two_sides(event) ||
        matching_destination(trace, event) != trace_destination(trace, event))
        return 0;
    const Node *node = graph_node(trace->graph, event->condition);
    Value condition = graph_value(trace->graph, event->condition);
    return (uint64_t)literals_equated_bits(trace->graph, condition) << 48 | (uint64_t)node->first << 24 | node->last;
}

unsigned counterparts_add(const Trace *trace, Place guard, const Trace *other, GHashTable *forced)
{
    g_autoptr(GHashTable) wanted = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < trace->events->len; i++) {
        const Event *event = trace_event(trace, i);
        if (event_has_two_sides(event) && trace_site(trace, event)->place == guard)
            g_hash_table_add(wanted, GSIZE_TO_POINTER(signature(trace, event)));
    }
    g_hash_table_remove(wanted, NULL);
    unsigned found = 0;
    for (unsigned i = 0; i < other->events->len; i++) {
        const Event *event = trace_event(other, i);
        if (g_hash_table_contains(wanted, GSIZE_TO_POINTER(signature(other, event)))) {
            g_hash_table_insert(forced, GSIZE_TO_POINTER(trace_site(other, event)->place),
                                GSIZE_TO_POINTER(trace_destination(other, event)));
            found++;
        }
    }
    return found;
}

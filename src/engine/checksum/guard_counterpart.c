#include "engine/checksum/guard_counterpart.h"

#include "engine/checksum/checksum.h"
#include "engine/expr/literal.h"

enum { COMPARED_PASSES = 64, LARGEST_COMMON_VALUE = 255 };

/* What stays the same of an equation that holds, however a build computes it. */
typedef struct {
    unsigned bits;        /* 0 for any other event */
    uint32_t first, last; /* of the offsets that it reads */
    uint64_t value;       /* of its first literal's sides */
} Equation;

static Equation equation_at(const Trace *trace, const Event *event)
{
    if (event->pass > COMPARED_PASSES || !event_has_two_sides(event) ||
        matching_destination(trace, event) != trace_destination(trace, event))
        return (Equation){0};
    const Node *node = graph_node(trace->graph, event->condition);
    Value condition = graph_value(trace->graph, event->condition);
    g_autoptr(GArray) literals = literals_of(trace->graph, condition);
    return (Equation){literals_equated_bits(trace->graph, condition), node->first, node->last,
                      literals->len ? g_array_index(literals, Literal, 0).left.bits : 0};
}

/* A build that computes a checksum with branches hides most of the bytes that it covers, but not its value. */
static bool are_alike(const Equation *a, const Equation *b)
{
    bool same_value = a->value == b->value && a->value > LARGEST_COMMON_VALUE;
    return a->bits > 0 && a->bits == b->bits && (a->first == b->first) + (a->last == b->last) + same_value >= 2;
}

unsigned counterparts_add(const Trace *trace, Place guard, const Trace *other, GHashTable *bypassed)
{
    g_autoptr(GArray) wanted = g_array_new(false, false, sizeof(Equation));
    for (unsigned i = 0; i < trace->events->len && wanted->len < COMPARED_PASSES; i++) {
        const Event *event = trace_event(trace, i);
        Equation equation = {0};
        if (event_has_two_sides(event) && trace_site(trace, event)->place == guard)
            equation = equation_at(trace, event);
        g_array_append_vals(wanted, &equation, equation.bits > 0);
    }
    unsigned found = 0;
    for (unsigned i = 0; i < other->events->len; i++) {
        const Event *event = trace_event(other, i);
        Equation equation = equation_at(other, event);
        bool alike = false;
        for (unsigned w = 0; w < wanted->len && !alike; w++)
            alike = are_alike(&equation, &g_array_index(wanted, Equation, w));
        if (alike)
            g_hash_table_insert(bypassed, GSIZE_TO_POINTER(trace_site(other, event)->place),
                                GSIZE_TO_POINTER(trace_destination(other, event)));
        found += alike;
    }
    return found;
}

/*
 * The path constraint holds a length in place, since all that follows lies where it does by its value. This solves for
 * it without those conditions, and then moves the bytes to suit. A checksum is left to the repair.
 */
#include "engine/expr/checksum_shape.h"
#include "engine/search/tactics/tactics.h"

#define METHOD "frame"
enum { MAX_GOAL_BYTES = 16, MAX_RELATED_BYTES = 4, MAX_DISTANCE = 8, FREE_DIGITS = 2, MAX_LEVELS = 3 };

typedef struct {
    TacticInput *input;
    const Trace *trace;
    const GArray *fields;
} Framing;

static GArray *offsets_of(const Framing *framing, NodeId condition)
{
    return offsets_read_soon(framing->trace->graph, &condition, 1, PATH_INDEX_MAX_NODES);
}

/* The field of the widest span among those that have these bytes, and that lie within the container if there is one. */
static const LengthField *outermost_of(const Framing *framing, const GArray *offsets, const LengthField *container)
{
    const LengthField *outermost = NULL;
    for (unsigned i = 0; i < offsets->len; i++) {
        const LengthField *field = length_field_at(framing->fields, offsets_at(offsets, i));
        if (field && (!outermost || field > outermost) && (!container || length_field_holds(container, field)))
            outermost = field;
    }
    return outermost;
}

static bool is_near_a_field(const Framing *framing, const GArray *offsets)
{
    for (unsigned i = 0; i < framing->fields->len; i++) {
        uint32_t offset = g_array_index(framing->fields, LengthField, i).offsets[0];
        if (offsets_touch(offsets, &(Node){.first = offset - MIN(offset, MAX_DISTANCE), .last = offset + MAX_DISTANCE}))
            return true;
    }
    return false;
}

/* Whether it concretised a size, or decided whether a loop or a library call went on. */
static bool is_positional(const Framing *framing, NodeId condition)
{
    const Trace *trace = framing->trace;
    for (unsigned i = framing->input->attempt.negation.index; i-- > 0;) {
        const Event *event = trace_event(trace, i);
        if (event->condition != condition)
            continue;
        if (event->kind == EVENT_ASSUMPTION)
            return graph_node(trace->graph, condition)->op == OP_EQ;
        const Site *site = trace_site(trace, event);
        if (site->in_runtime || site->side_changes > 0 ||
            MIN(site->destinations[0], site->destinations[1]) < site->place)
            return true;
    }
    return false;
}

static bool must_be_kept(const Framing *framing, NodeId condition)
{
    const Graph *graph = framing->trace->graph;
    g_autoptr(GArray) offsets = offsets_of(framing, condition);
    if (!offsets || graph_node(graph, condition)->uses_length)
        return false;
    const LengthField *outermost = outermost_of(framing, offsets, NULL);
    bool only_fields = true, is_nested = false;
    for (unsigned i = 0; i < offsets->len; i++) {
        const LengthField *field = length_field_at(framing->fields, offsets_at(offsets, i));
        only_fields &= field != NULL;
        is_nested |= field && length_field_holds(outermost, field);
    }
    if (is_nested)
        return false;
    if (offsets->len > MAX_RELATED_BYTES &&
        condition_checksum_shape(graph, graph_value(graph, condition)) >= SHAPE_RESIDUE)
        return false;
    /* Bytes that are no field's stay as they are, unless an equation ties them to one. */
    return !only_fields ||
           (offsets->len > (outermost ? outermost->count : 0) && graph_node(graph, condition)->op == OP_EQ) ||
           !is_positional(framing, condition);
}

/* The conditions to keep on the offsets, which get the bytes that those tie to them. */
static GArray *kept_conditions(const Framing *framing, PathIndex *path, GArray *offsets)
{
    GArray *conditions = path_index_conditions(path, framing->input->attempt.negation.index, offsets);
    for (unsigned i = conditions->len; i-- > 0;) {
        NodeId condition = g_array_index(conditions, NodeId, i);
        g_autoptr(GArray) tied = must_be_kept(framing, condition) ? offsets_of(framing, condition) : NULL;
        if (!tied)
            g_array_remove_index(conditions, i);
        else if (tied->len <= MAX_RELATED_BYTES)
            offsets_add(offsets, tied);
    }
    return conditions;
}

static bool offer_followed(GBytes *changed, const char *method G_GNUC_UNUSED, void *data)
{
    TacticInput *input = data;
    g_autoptr(GBytes) candidate = layout_follow(input->layout, changed);
    return candidate && tactic_offer(input, candidate, METHOD);
}

/* A record that grows takes its container along, so only one of two nested lengths is free. */
static GArray *locked_bytes(const Framing *framing, const GArray *offsets, const LengthField *level,
                            unsigned free_digits)
{
    GArray *locked = offsets_new();
    for (unsigned i = 0; i < offsets->len; i++) {
        uint32_t offset = offsets_at(offsets, i);
        const LengthField *field = length_field_at(framing->fields, offset);
        bool is_free = !field;
        for (unsigned digit = 0; field && digit < MIN(field->count, free_digits); digit++)
            is_free |= field->offsets[digit] == offset && !length_field_holds(level, field) &&
                       !length_field_holds(field, level);
        if (!is_free)
            g_array_append_val(locked, offset);
    }
    return locked;
}

/* The low byte alone is tried first, so that the input stays small. */
static bool solve_at_level(const Framing *framing, const LengthField *level, const GArray *offsets,
                           const GArray *conditions)
{
    for (unsigned digits = 1; digits <= MIN(level->count, FREE_DIGITS); digits++) {
        g_autoptr(GArray) locked = locked_bytes(framing, offsets, level, digits);
        Negation moving = framing->input->attempt.negation;
        moving.restrictions.locked = locked;
        moving.func = offer_followed;
        moving.data = framing->input;
        moving.is_brief = true;
        if (negation_solve_moving(&moving, conditions))
            return true;
    }
    return false;
}

bool tactic_resize_frame(TacticInput *input)
{
    const Negation *negation = &input->attempt.negation;
    const Trace *trace = negation->trace;
    NodeId goal = trace_event(trace, negation->index)->condition;
    Framing framing = {input, trace, NULL};
    g_autoptr(GArray) needed = graph_node(trace->graph, goal)->uses_length ? NULL : offsets_of(&framing, goal);
    if (!needed || needed->len == 0 || needed->len > MAX_GOAL_BYTES)
        return false;
    framing.fields = layout_fields(input->layout);
    if (!is_near_a_field(&framing, needed))
        return false;
    g_autoptr(PathIndex) own_path = negation->path ? NULL : path_index_new(trace);
    PathIndex *path = own_path ? own_path : negation->path;
    g_autoptr(GArray) offsets = g_array_copy(needed);
    g_array_unref(kept_conditions(&framing, path, offsets));
    const LengthField *own = outermost_of(&framing, needed, NULL),
                      *level = own ? own : outermost_of(&framing, offsets, NULL);
    g_autoptr(GArray) conditions = level ? kept_conditions(&framing, path, offsets) : NULL, none = offsets_new();
    /* An address has the lengths of all containers in it, though the outer ones mostly cancel out. */
    for (unsigned depth = 0; level && depth < MAX_LEVELS; depth++, level = outermost_of(&framing, needed, level)) {
        g_autoptr(GBytes) repeated = own ? layout_repeat_records(input->layout, level) : NULL;
        /* An unrolled loop tests its count in ways that look like checks, so at last the path is dropped. */
        if ((repeated && tactic_offer(input, repeated, METHOD)) ||
            solve_at_level(&framing, level, offsets, conditions) ||
            (own && conditions->len > 0 && solve_at_level(&framing, level, offsets, none)))
            return true;
    }
    return false;
}

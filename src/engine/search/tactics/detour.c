/*
 * In a code of varying length, such as a varint or UTF-8, branches decide how many bytes make the value. So this
 * negates the branches on the blocker's bytes, one at a time, and tries the blocker again wherever its condition has a
 * new form.
 */
#include "engine/search/tactics/tactics.h"
#include "engine/trace/divergence.h"

enum {
    MAX_NEGATIONS = 64,
    MAX_NEGATIONS_OF_A_ROUTE = 6,
    MAX_LOOKED_AT = 4096,
    NARROW_SPAN = 8,
    MAX_BLOCKER_BYTES = 16
};

/* An input on which to negate branches. */
typedef struct {
    GBytes *input;
    unsigned first_event; /* the branches before it were tried on its parent */
    GArray *focus;        /* the offsets of the code */
} Route;

typedef struct {
    Attempt *attempt;
    Attempt quick; /* the same with the detour's time, and the least effort */
    GQueue routes;
    GHashTable *forms;
    unsigned negations;
} Detour;

static void route_free(gpointer data)
{
    Route *route = data;
    g_bytes_unref(route->input);
    g_array_unref(route->focus);
    g_free(route);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Route, route_free)

static Route *route_new(GBytes *input, unsigned first_event, GArray *focus)
{
    return g_memdup2(&(Route){g_bytes_ref(input), first_event, focus}, sizeof(Route));
}

/* The bytes that the event reads, and the one before them, which may hold their length. */
static GArray *focus_of(const Trace *trace, unsigned index)
{
    GArray *focus = trace_offsets_at(trace, index);
    if (focus->len > 0 && offsets_at(focus, 0) > 0)
        g_array_prepend_vals(focus, &(uint32_t){offsets_at(focus, 0) - 1}, 1);
    return focus;
}

static bool is_new_form(Detour *detour, const Trace *trace, unsigned index)
{
    unsigned depth = graph_node(trace->graph, trace_event(trace, index)->condition)->depth;
    return g_hash_table_add(detour->forms, GUINT_TO_POINTER(trace_count_bytes_at(trace, index) << 8 | depth));
}

static int find_blocker(const Detour *detour, const Trace *trace)
{
    return find_counterpart(detour->attempt->negation.trace, detour->attempt->negation.index, trace);
}

static Trace *negate_branch(Detour *detour, const Route *route, const Trace *trace, unsigned index)
{
    const Event *event = trace_event(trace, index);
    Attempt other = attempt_within(&detour->quick, trace, index, trace_other_side(trace, event));
    other.negation.is_repair = true;
    detour->negations++;
    g_autoptr(Trace) negated = attempt_negate(&other);
    if (!negated || attempt_is_taken_by(detour->attempt, negated))
        return g_steal_pointer(&negated);
    unsigned next = (unsigned)(find_counterpart(trace, index, negated) + 1);
    int blocker = find_blocker(detour, negated);
    if (blocker < 0 || !is_new_form(detour, negated, (unsigned)blocker)) {
        GArray *focus = offsets_changed(trace->input, negated->input);
        offsets_add(focus, route->focus);
        g_queue_push_tail(&detour->routes, route_new(negated->input, next, focus));
        return NULL;
    }
    g_queue_push_head(&detour->routes, route_new(negated->input, next, focus_of(negated, (unsigned)blocker)));
    if (trace_event(negated, (unsigned)blocker)->kind == EVENT_NARROW_BRANCH)
        return NULL;
    Attempt again = attempt_again(&detour->quick, negated, (unsigned)blocker);
    return attempt_negate(&again);
}

static bool may_go_on(const Detour *detour)
{
    return detour->negations < MAX_NEGATIONS && !budget_is_spent(detour->quick.negation.budget);
}

/* A run that never gets to the blocker has mostly failed its last check, such as that of a continuation byte. */
static Trace *follow(Detour *detour, const Route *route, const Trace *trace)
{
    int blocker = find_blocker(detour, trace);
    unsigned end = blocker < 0 ? trace->events->len : (unsigned)blocker, negations = detour->negations;
    bool is_last = blocker < 0;
    Trace *solved = NULL;
    for (unsigned i = end; i-- > route->first_event && end - i < MAX_LOOKED_AT && !solved;) {
        const Event *event = trace_event(trace, i);
        const Node *node = graph_node(trace->graph, event->condition);
        if (event->kind != EVENT_BRANCH || trace_site(trace, event)->in_runtime)
            continue;
        if (!may_go_on(detour) || detour->negations - negations == MAX_NEGATIONS_OF_A_ROUTE)
            break;
        if (is_last || (node->last - node->first < NARROW_SPAN && offsets_touch(route->focus, node)))
            solved = negate_branch(detour, route, trace, i);
        is_last = false;
    }
    return solved;
}

bool tactic_detour(TacticInput *input)
{
    Attempt *attempt = &input->attempt;
    const Negation *negation = &attempt->negation;
    if (trace_event(negation->trace, negation->index)->kind == EVENT_JUMP ||
        trace_count_bytes_at(negation->trace, negation->index) > MAX_BLOCKER_BYTES)
        return false;
    g_autoptr(GHashTable) forms = g_hash_table_new(NULL, NULL);
    Detour detour = {.attempt = attempt, .quick = *attempt, .forms = forms};
    detour.quick.negation.budget = engine_budget(negation->engine, EFFORT_QUICK, negation->trace);
    detour.quick.negation.is_brief = true;
    is_new_form(&detour, negation->trace, negation->index);
    g_autoptr(Route) first = route_new(negation->trace->input, 0, focus_of(negation->trace, negation->index));
    Trace *solved = follow(&detour, first, negation->trace);
    while (!solved && detour.routes.length > 0 && may_go_on(&detour)) {
        g_autoptr(Route) route = g_queue_pop_head(&detour.routes);
        g_autoptr(Trace) trace = engine_trace_like(negation->engine, route->input, negation->trace);
        solved = trace ? follow(&detour, route, trace) : NULL;
    }
    g_queue_clear_full(&detour.routes, route_free);
    attempt->method = "detour";
    attempt->solved = solved;
    return solved;
}

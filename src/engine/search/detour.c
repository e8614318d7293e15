/*
 * In a code of varying length, such as a varint or UTF-8, branches decide how many bytes make the value. So this turns
 * the branches on the goal's bytes, one at a time, and tries the goal again wherever it has another form.
 */
#include "common/base/duration.h"
#include "engine/search/candidate_loop.h"
#include "engine/trace/divergence.h"

enum { MAX_TURNS = 64, MAX_TURNS_OF_A_ROUTE = 6, MAX_LOOKED_AT = 4096, NARROW_SPAN = 8, MAX_GOAL_BYTES = 16 };

/* An input on which to turn branches. */
typedef struct {
    GBytes *input;
    unsigned first_event; /* those before it were the choice of its parent */
    GArray *focus;        /* the offsets of the code */
} Route;

typedef struct {
    Aim *aim;
    Aim quick; /* the same with the detour's time, and the least effort */
    GQueue routes;
    GHashTable *forms;
    unsigned turns;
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
    GArray *focus = offsets_read_by(trace->graph, &trace_event(trace, index)->condition, 1, 0);
    if (focus->len > 0 && offsets_at(focus, 0) > 0)
        g_array_prepend_vals(focus, &(uint32_t){offsets_at(focus, 0) - 1}, 1);
    return focus;
}

static bool is_new_form(Detour *detour, const Trace *trace, unsigned index)
{
    unsigned depth = graph_node(trace->graph, trace_event(trace, index)->condition)->depth;
    return g_hash_table_add(detour->forms, GUINT_TO_POINTER(bytes_read_at(trace, index) << 8 | depth));
}

static int find_goal(const Detour *detour, const Trace *trace)
{
    return find_counterpart(detour->aim->search.trace, detour->aim->search.index, trace);
}

static Trace *turn(Detour *detour, const Route *route, const Trace *trace, unsigned index)
{
    const Event *event = trace_event(trace, index);
    Aim other = aim_within(&detour->quick, trace, index, trace_site(trace, event)->destinations[!event->side]);
    other.search.is_repair = true;
    detour->turns++;
    g_autoptr(Trace) turned = aim_pursue(&other);
    if (!turned || aim_is_reached(detour->aim, turned))
        return g_steal_pointer(&turned);
    unsigned next = (unsigned)(find_counterpart(trace, index, turned) + 1);
    int goal = find_goal(detour, turned);
    if (goal < 0 || !is_new_form(detour, turned, (unsigned)goal)) {
        GArray *focus = offsets_changed(trace->input, turned->input);
        offsets_add(focus, route->focus);
        g_queue_push_tail(&detour->routes, route_new(turned->input, next, focus));
        return NULL;
    }
    g_queue_push_head(&detour->routes, route_new(turned->input, next, focus_of(turned, (unsigned)goal)));
    if (trace_event(turned, (unsigned)goal)->too_narrow)
        return NULL;
    Aim again = aim_within(&detour->quick, turned, (unsigned)goal, detour->aim->search.destination);
    again.side = detour->aim->side;
    return aim_pursue(&again);
}

static bool may_go_on(const Detour *detour)
{
    return detour->turns < MAX_TURNS && seconds_now() < detour->quick.search.deadline;
}

/* A run that never gets to the goal has mostly failed its last check, such as that of a continuation byte. */
static Trace *follow(Detour *detour, const Route *route, const Trace *trace)
{
    int goal = find_goal(detour, trace);
    unsigned end = goal < 0 ? trace->events->len : (unsigned)goal, turns = detour->turns;
    bool is_last = goal < 0;
    Trace *solved = NULL;
    for (unsigned i = end; i-- > route->first_event && end - i < MAX_LOOKED_AT && !solved;) {
        const Event *event = trace_event(trace, i);
        const Node *node = graph_node(trace->graph, event->condition);
        if (event->kind != EVENT_BRANCH || event->too_narrow || trace_site(trace, event)->in_runtime)
            continue;
        if (!may_go_on(detour) || detour->turns - turns == MAX_TURNS_OF_A_ROUTE)
            break;
        if (is_last || (node->last - node->first < NARROW_SPAN && offsets_touch(route->focus, node)))
            solved = turn(detour, route, trace, i);
        is_last = false;
    }
    return solved;
}

Trace *aim_detour(Aim *aim)
{
    const Search *search = &aim->search;
    if (trace_event(search->trace, search->index)->kind != EVENT_BRANCH ||
        bytes_read_at(search->trace, search->index) > MAX_GOAL_BYTES)
        return NULL;
    g_autoptr(GHashTable) forms = g_hash_table_new(NULL, NULL);
    Detour detour = {.aim = aim, .quick = *aim, .forms = forms};
    search_allot_time(&detour.quick.search, EFFORT_QUICK);
    detour.quick.search.effort = EFFORT_QUICK;
    detour.quick.search.is_brief = true;
    is_new_form(&detour, search->trace, search->index);
    g_autoptr(Route) first = route_new(search->trace->input, 0, focus_of(search->trace, search->index));
    Trace *solved = follow(&detour, first, search->trace);
    while (!solved && detour.routes.length > 0 && may_go_on(&detour)) {
        g_autoptr(Route) route = g_queue_pop_head(&detour.routes);
        g_autoptr(Trace) trace = engine_trace(search->engine, route->input, replay_seconds(search->trace), 0, NULL);
        solved = trace ? follow(&detour, route, trace) : NULL;
    }
    g_queue_clear_full(&detour.routes, route_free);
    aim->method = "detour";
    return solved;
}

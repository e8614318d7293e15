#include "engine/search/candidate_loop.h"

#include "common/base/duration.h"
#include "common/base/log.h"
#include "engine/trace/divergence.h"

enum { MAX_DEPTH = 4, MAX_REPAIRS = 80, MAX_CANDIDATES_OF_A_REPAIR = 3, MAX_CHOICES_BEFORE = 8 };

Trace *engine_trace(Engine *engine, GBytes *input, double seconds, Place merge_towards, GError **error)
{
    TraceOptions options = {.deadline = MIN(seconds_now() + MIN(seconds, TRACE_MAX_SECONDS), engine->deadline),
                            .merge_towards = merge_towards};
    engine->traced++;
    return tracer_run(engine->tracer, input, &options, error);
}

double replay_seconds(const Trace *original)
{
    return 1 + 4 * original->seconds;
}

/* The branch may have become independent of the input's values, and then shows only as a visit. */
static bool took_unseen(const Trace *trace, const Side *side)
{
    for (unsigned i = 0; i < trace->sites->len; i++) {
        if (g_array_index(trace->sites, Site, i).place == side->place)
            return false;
    }
    for (unsigned i = 0; i < trace->visits->len; i++) {
        const Visit *visit = &g_array_index(trace->visits, Visit, i);
        if (visit->place == side->place)
            return side->bucket == 0 &&
                   (visit->destinations[0] == side->destination || visit->destinations[1] == side->destination);
    }
    return false;
}

bool aim_is_reached(const Aim *aim, const Trace *trace)
{
    const Search *search = &aim->search;
    int counterpart = find_counterpart(search->trace, search->index, trace);
    for (unsigned i = 0; i < trace->events->len; i++) {
        const Event *event = trace_event(trace, i);
        if (((int)i == counterpart || (aim->side && side_is_decided_by(aim->side, trace, event))) &&
            trace_destination(trace, event) == search->destination)
            return true;
    }
    return aim->side && took_unseen(trace, aim->side);
}

Aim aim_within(const Aim *outer, const Trace *trace, unsigned index, Place destination)
{
    Aim aim = {.search = outer->search, .depth = outer->depth + 1};
    aim.search.trace = trace;
    aim.search.index = index;
    aim.search.destination = destination;
    aim.search.offered = 0;
    return aim;
}

Trace *aim_pursue(Aim *aim)
{
    aim->search.func = aim_try;
    aim->search.data = aim;
    candidates_offer(&aim->search);
    return g_steal_pointer(&aim->solved);
}

static Trace *repair(const Aim *aim, const Trace *trace, const GArray *locked)
{
    const Search *search = &aim->search;
    Divergence divergence = {0};
    if (!find_divergence(search->trace, search->index, trace, &divergence))
        return NULL;
    /* A stretched field may upset a checksum, or the choices just before its own; anything else was the wrong field. */
    if (aim->old_size && !divergence.is_guard && search->index - divergence.original_index > MAX_CHOICES_BEFORE)
        return NULL;
    log_debug("repairing event %u at depth %u", divergence.index, aim->depth);
    g_autoptr(GArray) avoided = offsets_checked_by(search->trace, divergence.original_index + 1, search->index + 1);
    if (search->restrictions.avoided)
        offsets_add(avoided, search->restrictions.avoided);
    Aim inner = aim_within(aim, trace, divergence.index, divergence.destination);
    inner.search.restrictions = (ByteRestrictions){locked, avoided};
    inner.search.is_repair = true;
    return aim_pursue(&inner);
}

unsigned bytes_read_at(const Trace *trace, unsigned index)
{
    g_autoptr(GArray) offsets = offsets_read_by(trace->graph, &trace_event(trace, index)->condition, 1, 0);
    return offsets->len;
}

/* The candidate's own trace may tell more than the original's did: a moved field, a longer word, a new "constant". */
static Trace *solve_again(Aim *aim, const Trace *trace, unsigned index)
{
    aim->arrived = true;
    aim->same_size = aim->old_size && bytes_read_at(trace, index) == aim->old_size;
    if (!aim->may_solve_again || aim->same_size)
        return NULL;
    aim->may_solve_again = aim->old_size > 0;
    Aim again = aim_within(aim, trace, index, aim->search.destination);
    again.side = aim->side;
    Trace *solved = aim_pursue(&again);
    aim->search.undecided |= again.search.undecided;
    return solved;
}

static Trace *improve(Aim *aim, const Trace *trace, const GArray *locked)
{
    int arrived = find_counterpart(aim->search.trace, aim->search.index, trace);
    Trace *better = arrived >= 0 ? solve_again(aim, trace, (unsigned)arrived) : NULL;
    /* In a loop over records, a broken one may be dropped and the branch then reached for the next. */
    return better || aim->same_size ? better : repair(aim, trace, locked);
}

bool aim_try(GBytes *input, const char *method, void *data)
{
    Aim *aim = data;
    const Search *search = &aim->search;
    Engine *engine = search->engine;
    /* After a change of length, offsets no longer tell which bytes were set. */
    bool resized = g_bytes_get_size(input) != g_bytes_get_size(search->trace->input);
    g_autoptr(GArray) locked = resized ? offsets_new() : offsets_changed(search->trace->input, input);
    if (aim->meant) {
        g_autoptr(GArray) incidental = g_array_copy(locked);
        offsets_remove(incidental, aim->meant);
        offsets_remove(locked, incidental);
    }
    if (search->restrictions.locked)
        offsets_add(locked, search->restrictions.locked);

    Trace *trace = engine_trace(engine, input, replay_seconds(search->trace), 0, NULL);
    for (unsigned repairs = 0; trace && !aim_is_reached(aim, trace); repairs++) {
        Trace *next = aim->depth < MAX_DEPTH && repairs < MAX_REPAIRS ? improve(aim, trace, locked) : NULL;
        if (!next && engine->on_miss)
            engine->on_miss(trace, engine->on_miss_data);
        trace_free(trace);
        trace = next;
    }
    aim->solved = trace;
    aim->method = method;
    return trace || (!aim->side && search->offered >= MAX_CANDIDATES_OF_A_REPAIR);
}

/* Replays take a share of the time that grows with the target; the last effort has whatever is left. */
void search_allot_time(Search *search, enum effort effort)
{
    static const double seconds[EFFORTS] = {0.8, 3, G_MAXUINT}, replays[EFFORTS] = {40, 200, 0};
    double allotted = seconds[effort] + replays[effort] * search->trace->seconds;
    search->deadline = MIN(seconds_now() + allotted, search->engine->deadline);
}

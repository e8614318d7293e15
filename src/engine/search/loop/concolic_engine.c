#include "engine/search/loop/concolic_engine.h"

#include "common/base/duration.h"
#include "engine/describe/blind_spots.h"
#include "engine/solver/counters.h"

/* Whatever outlasts this is left to the triage, which waits as long as afl-fuzz does. */
#define SUSPECT_SECONDS 0.25

static bool met_a_limit(Replay how)
{
    return how.ending == ENDING_TIMED_OUT || how.ending == ENDING_TOO_LARGE;
}

void engine_note_ending(const Engine *engine, GBytes *input, Replay how)
{
    if (!engine->on_failed_run || (met_a_limit(how) && seconds_now() >= engine->deadline))
        return;
    if (met_a_limit(how))
        how = replay_input(engine->launcher, input, seconds_now() + SUSPECT_SECONDS);
    if (how.ending == ENDING_CRASHED || met_a_limit(how))
        engine->on_failed_run(input, how, false, engine->on_failed_run_data);
}

Replay engine_replay(const Engine *engine, GBytes *input, double deadline)
{
    Replay how = replay_input(engine->launcher, input, deadline);
    engine_note_ending(engine, input, how);
    return how;
}

static void note_trace(const Engine *engine, const Trace *trace)
{
    if (!engine->on_failed_run || trace->ending == ENDING_EXITED)
        return;
    bool is_bypassed = false;
    for (unsigned i = 0; i < trace->events->len && !is_bypassed; i++)
        is_bypassed = trace_event(trace, i)->bypassed;
    /* A target that fails before it reads its input does so whatever the input. */
    if (!is_bypassed && trace->read_input)
        engine_note_ending(engine, trace->input, (Replay){trace->ending, 0});
    else if (is_bypassed && trace->ending == ENDING_CRASHED)
        engine->on_failed_run(trace->input, (Replay){ENDING_CRASHED, 0}, true, engine->on_failed_run_data);
}

Trace *engine_trace(Engine *engine, GBytes *input, double seconds, Place merge_towards, GError **error)
{
    TraceOptions options = {.deadline = MIN(seconds_now() + MIN(seconds, TRACE_MAX_SECONDS), engine->deadline),
                            .merge_towards = merge_towards,
                            .patience = engine->patience};
    engine->traced++;
    Trace *trace = tracer_run(engine->tracer, input, &options, error);
    if (trace && engine->blind_spots)
        blind_spots_add(engine->blind_spots, trace);
    if (trace)
        note_trace(engine, trace);
    return trace;
}

double replay_seconds(const Trace *original)
{
    return 1 + 4 * original->seconds;
}

Trace *engine_trace_like(Engine *engine, GBytes *input, const Trace *original)
{
    return engine_trace(engine, input, replay_seconds(original), 0, NULL);
}

void engine_credit(Engine *engine, const char *method, unsigned edges)
{
    Counter *counters[] = {g_hash_table_lookup(engine->methods, method),
                           engine->tactic ? counter_of(engine->tactics, engine->tactic) : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(counters); i++) {
        if (counters[i])
            counters[i]->edges += edges;
    }
}

Budget engine_budget(const Engine *engine, enum effort effort, const Trace *trace)
{
    return budget_new(effort, trace->seconds, engine->deadline);
}

#include "engine/search/loop/concolic_engine.h"

#include "common/base/duration.h"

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

Trace *engine_trace_like(Engine *engine, GBytes *input, const Trace *original)
{
    return engine_trace(engine, input, replay_seconds(original), 0, NULL);
}

Budget engine_budget(const Engine *engine, enum effort effort, const Trace *trace)
{
    return budget_new(effort, trace->seconds, engine->deadline);
}

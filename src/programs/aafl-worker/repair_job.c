/*
 * The `repair` job: makes inputs from the patched binaries pass the real guards.
 *
 * It takes `guards`, `output` and `crashes`, the number of leading inputs that crashed a patched binary. For each input
 * in turn, until the time is up, it prints `{"repair": {...}}`. The object is empty for an input that took more than 4
 * s.
 *
 * - `input`: the path that it was given
 * - `path`: the result, which the unmodified target ran to its end; absent if nothing could be repaired
 * - `mended`: keys of the guards that it failed and now passes
 * - `guard`: the last of those; without any, the last guard that it passes; else null
 * - `refused`: a guard that it still fails, or null
 * - `crashed`, `signal`: how the unmodified target ended
 * - `crashed_when_forced`: for one of `crashes` that its repair cured: whether it crashes again with the guards
 *   bypassed
 */
#include "common/base/duration.h"
#include "engine/checksum/checksum_repair.h"
#include "programs/aafl-worker/worker_job.h"

#define SECONDS_FOR_ONE_INPUT 4.0

static char *key_of(const WorkerJob *job, GHashTable *guards, Place place)
{
    Side side = {.place = place, .destination = GPOINTER_TO_SIZE(g_hash_table_lookup(guards, GSIZE_TO_POINTER(place)))};
    return place ? side_key(&side, job->engine.launcher->modules) : NULL;
}

static void describe(json_object *result, const WorkerJob *job, GHashTable *guards, const Repair *repair)
{
    json_object *repaired = json_object_new_array();
    GHashTableIter places;
    gpointer place;
    g_hash_table_iter_init(&places, repair->repaired);
    while (g_hash_table_iter_next(&places, &place, NULL)) {
        g_autofree char *key = key_of(job, guards, GPOINTER_TO_SIZE(place));
        json_object_array_add(repaired, json_object_new_string(key));
    }
    g_autofree char *last = key_of(job, guards, repair->last), *refused = key_of(job, guards, repair->refused);
    json_object_object_add(result, "mended", repaired);
    json_set_text(result, "guard", last);
    json_set_text(result, "refused", refused);
    json_set_flag(result, "crashed", repair->replay.ending == ENDING_CRASHED);
    json_set_integer(result, "signal", repair->replay.signal);
}

/* Tells a crash that bypassing caused from one that comes and goes. */
static bool crashes_when_bypassed(WorkerJob *job, GHashTable *guards, GBytes *input)
{
    tracer_bypass(job->engine.tracer, guards);
    g_autoptr(Trace) trace = engine_trace(&job->engine, input, SECONDS_FOR_ONE_INPUT, 0, NULL);
    tracer_bypass(job->engine.tracer, NULL);
    return trace && trace->ending == ENDING_CRASHED;
}

static json_object *repair_one(WorkerJob *job, GHashTable *guards, int64_t number, GError **error)
{
    g_autoptr(GBytes) input = job_read_input(job->inputs[number]);
    g_autoptr(Repair) repair = input ? repair_input(&job->engine, guards, input, NULL, SECONDS_FOR_ONE_INPUT) : NULL;
    g_autoptr(json_object) result = json_object_new_object();
    if (!repair)
        return g_steal_pointer(&result);
    json_set_text(result, "input", job->inputs[number]);
    describe(result, job, guards, repair);
    bool repaired = g_hash_table_size(repair->repaired) > 0, crashed = repair->replay.ending == ENDING_CRASHED;
    if (repaired && !crashed && number < json_integer(job->request, "crashes"))
        json_set_flag(result, "crashed_when_forced", crashes_when_bypassed(job, guards, input));
    if (repair->refused && !repaired && !crashed)
        return g_steal_pointer(&result);
    g_autofree char *path = job_save_input(job, "repaired", repair->input, error);
    json_set_text(result, "path", path);
    return path ? g_steal_pointer(&result) : NULL;
}

json_object *run_repair(WorkerJob *job, GError **error)
{
    g_autoptr(GHashTable) guards = job_bypassed_guards(job, error);
    if (!guards)
        return NULL;
    double enough = job->engine.deadline;
    job->engine.deadline = G_MAXDOUBLE;
    int64_t count = 0;
    for (; job->inputs[count] && (count == 0 || seconds_now() < enough); count++) {
        json_object *result = repair_one(job, guards, count, error);
        if (!result)
            return NULL;
        job_report("repair", result);
    }
    json_object *done = json_object_new_object();
    json_set_integer(done, "inputs", count);
    json_set_integer(done, "traced", job->engine.traced);
    return done;
}

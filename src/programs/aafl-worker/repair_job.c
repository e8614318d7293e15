/* The `repair` job. */
#include "common/base/duration.h"
#include "engine/checksum/checksum_repair.h"
#include "programs/aafl-worker/worker_job.h"

#define SECONDS_FOR_ONE_INPUT 4.0

static char *key_of(const Work *work, GHashTable *guards, Place place)
{
    Side side = {.place = place, .destination = GPOINTER_TO_SIZE(g_hash_table_lookup(guards, GSIZE_TO_POINTER(place)))};
    return place ? side_key(&side, work->solver.launcher->modules) : NULL;
}

static void describe(json_object *result, const Work *work, GHashTable *guards, const Repair *repair)
{
    json_object *mended = json_object_new_array();
    GHashTableIter places;
    gpointer place;
    g_hash_table_iter_init(&places, repair->mended);
    while (g_hash_table_iter_next(&places, &place, NULL)) {
        g_autofree char *key = key_of(work, guards, GPOINTER_TO_SIZE(place));
        json_object_array_add(mended, json_object_new_string(key));
    }
    g_autofree char *last = key_of(work, guards, repair->last), *refused = key_of(work, guards, repair->refused);
    json_object_object_add(result, "mended", mended);
    json_set_text(result, "guard", last);
    json_set_text(result, "refused", refused);
    json_set_flag(result, "crashed", repair->replay.ending == ENDING_CRASHED);
    json_set_integer(result, "signal", repair->replay.signal);
}

/* Tells a crash that forcing caused from one that comes and goes. */
static bool crashes_when_forced(Work *work, GHashTable *guards, GBytes *input)
{
    tracer_force(work->solver.tracer, guards);
    g_autoptr(Trace) trace = solver_trace(&work->solver, input, SECONDS_FOR_ONE_INPUT, 0, NULL);
    tracer_force(work->solver.tracer, NULL);
    return trace && trace->ending == ENDING_CRASHED;
}

static json_object *repair_one(Work *work, GHashTable *guards, int64_t number, GError **error)
{
    g_autoptr(GBytes) input = work_read_input(work->inputs[number]);
    g_autoptr(Repair) repair = input ? repair_input(&work->solver, guards, input, NULL, SECONDS_FOR_ONE_INPUT) : NULL;
    g_autoptr(json_object) result = json_object_new_object();
    if (!repair)
        return g_steal_pointer(&result);
    json_set_text(result, "input", work->inputs[number]);
    describe(result, work, guards, repair);
    bool mended = g_hash_table_size(repair->mended) > 0, crashed = repair->replay.ending == ENDING_CRASHED;
    if (mended && !crashed && number < json_integer(work->request, "crashes"))
        json_set_flag(result, "crashed_when_forced", crashes_when_forced(work, guards, input));
    if (repair->refused && !mended && !crashed)
        return g_steal_pointer(&result);
    g_autofree char *path = work_save_input(work, "repaired", repair->input, error);
    json_set_text(result, "path", path);
    return path ? g_steal_pointer(&result) : NULL;
}

json_object *run_repair(Work *work, GError **error)
{
    g_autoptr(GHashTable) guards = work_forced_guards(work, error);
    if (!guards)
        return NULL;
    double enough = work->solver.deadline;
    work->solver.deadline = G_MAXDOUBLE;
    int64_t count = 0;
    for (; work->inputs[count] && (count == 0 || seconds_now() < enough); count++) {
        json_object *result = repair_one(work, guards, count, error);
        if (!result)
            return NULL;
        job_report("repair", result);
    }
    json_object *done = json_object_new_object();
    json_set_integer(done, "inputs", count);
    json_set_integer(done, "traced", work->solver.traced);
    return done;
}

/* The `repair` job. */
#include "base/duration.h"
#include "base/error.h"
#include "solve/repair.h"
#include "target/confirm.h"
#include "target/replay.h"
#include "worker/work.h"

#define SECONDS_FOR_ONE_INPUT 6.0
#define REPLAY_SECONDS 1.0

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
    json_set_flag(result, "crashed_when_forced", repair->crashed_when_forced);
}

/* The unmodified target has the last word: on whether the guard is passed, and on how the run ends. */
static bool replay_and_keep(json_object *result, Work *work, GHashTable *guards, Repair *repair, GError **error)
{
    Launcher *launcher = work->solver.launcher;
    GBytes *input = repair->trace->input;
    double seconds = REPLAY_SECONDS + repair->trace->seconds;
    bool mended = g_hash_table_size(repair->mended) > 0;
    Place passing = GPOINTER_TO_SIZE(g_hash_table_lookup(guards, GSIZE_TO_POINTER(repair->last)));
    if (mended && !confirm_branch(launcher, input, repair->last, passing, seconds_now() + seconds)) {
        repair->refused = repair->last;
        g_hash_table_remove_all(repair->mended);
        mended = false;
    }
    if (repair->refused && !mended)
        return true;
    Replay replay = replay_input(launcher, input, seconds_now() + seconds, error);
    if (replay.ending != ENDING_EXITED && replay.ending != ENDING_CRASHED)
        return replay.ending != ENDING_NONE;
    g_autofree char *path = work_save_input(work, "repaired", input, error);
    json_set_text(result, "path", path);
    json_set_flag(result, "crashed", replay.ending == ENDING_CRASHED);
    json_set_integer(result, "signal", replay.signal);
    return path != NULL;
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
        g_autoptr(GBytes) input = work_read_input(work->inputs[count]);
        g_autoptr(Repair) repair =
            input ? repair_input(&work->solver, guards, input, NULL, SECONDS_FOR_ONE_INPUT) : NULL;
        g_autoptr(json_object) result = json_object_new_object();
        if (repair && !replay_and_keep(result, work, guards, repair, error))
            return NULL;
        if (repair)
            describe(result, work, guards, repair);
        work_report("repair", g_steal_pointer(&result));
    }
    json_object *done = json_object_new_object();
    json_set_integer(done, "inputs", count);
    json_set_integer(done, "traced", work->solver.traced);
    return done;
}

/*
 * The `screen` job: tells which inputs do something new, and which solutions are safe to give to libFuzzer.
 *
 * It is resident, as the `quick` job is. For each of a turn's `inputs` (`path`, and whether it is a `solution`) it
 * prints `{"verdict": {"edges", "content"}}`, with the content only if the input is worth keeping. `{"turn": {"edges",
 * "total_edges"}}` ends the turn.
 */
#include <fcntl.h>

#include "common/base/duration.h"
#include "common/base/files.h"
#include "common/spawn/child.h"
#include "engine/search/quick/edge_coverage.h"
#include "engine/search/quick/fork_server.h"
#include "findings/pending_runs.h"
#include "programs/aafl-worker/worker_job.h"

#define RUN_SECONDS 1.0
#define REPLAY_SECONDS 5.0 /* with the program's start */
enum { UNKNOWN_EDGES = -1, NOT_WORTH_KEEPING = -2 };

typedef struct {
    WorkerJob *job;
    ForkServer *server; /* NULL if the target can have none */
    const uint8_t *map;
    size_t map_size;
    uint8_t *seen, *trial; /* as coverage_merge() takes them; a copy to try an input on */
    GHashTable *digests;
    int64_t edges;
} Screen;

/* libFuzzer also ends, with a status of its own, when a harness exits, writes to its input or takes too much memory. */
static bool is_harmless(WorkerJob *job, GBytes *input)
{
    const Launcher *launcher = job->engine.launcher;
    if (!launcher->has_driver)
        return engine_replay(&job->engine, input, seconds_now() + REPLAY_SECONDS).ending == ENDING_EXITED;
    g_auto(GStrv) argv = g_strdupv(launcher->argv);
    g_free(argv[0]);
    argv[0] = g_strdup(job->target->program);
    ChildOptions options = {
        .argv = argv, .env = launcher->env, .directory = job->target->directory, .file_bytes = PROCESS_MAX_FILE_BYTES};
    if (!make_directory(launcher->input_directory, 0700, &job->unsaved) ||
        !g_file_set_contents_full(launcher->input_path, g_bytes_get_data(input, NULL), (gssize)g_bytes_get_size(input),
                                  G_FILE_SET_CONTENTS_NONE, 0600, &job->unsaved))
        return false;
    if (child_run(&options, REPLAY_SECONDS, NULL, NULL))
        return true;
    engine_note_ending(&job->engine, input, (Replay){ENDING_CRASHED, 0});
    return false;
}

/* Returns its new edges, or one of the two constants above. */
static int64_t judge(Screen *screen, GBytes *input, bool is_solution)
{
    if (!g_hash_table_add(screen->digests, input_digest(input)))
        return NOT_WORTH_KEEPING;
    Replay replay = screen->server ? fork_server_run(screen->server, input, RUN_SECONDS) : (Replay){ENDING_NONE, 0};
    if (replay.ending == ENDING_NONE)
        return !is_solution || is_harmless(screen->job, input) ? UNKNOWN_EDGES : NOT_WORTH_KEEPING;
    engine_note_ending(&screen->job->engine, input, replay);
    if (replay.ending == ENDING_CRASHED)
        return NOT_WORTH_KEEPING;
    memcpy(screen->trial, screen->seen, screen->map_size);
    Novelty novelty = coverage_merge(screen->trial, screen->map, screen->map_size, NULL);
    if (novelty.edges + novelty.counts == 0 ||
        (is_solution && (replay.ending != ENDING_EXITED || !is_harmless(screen->job, input))))
        return NOT_WORTH_KEEPING;
    memcpy(screen->seen, screen->trial, screen->map_size);
    screen->edges += novelty.edges;
    return novelty.edges;
}

/* libFuzzer removes an input once it has a shorter one, so one that is gone is no news. */
static void screen_input(Screen *screen, const json_object *entry)
{
    const char *path = json_text(entry, "path");
    bool is_solution = json_flag(entry, "solution");
    g_autoptr(GBytes) input = g_file_test(path, G_FILE_TEST_EXISTS) ? job_read_input(path) : NULL;
    screen->job->input_path = is_solution ? NULL : path;
    int64_t edges = input && g_bytes_get_size(input) > 0 ? judge(screen, input, is_solution) : NOT_WORTH_KEEPING;
    screen->job->input_path = NULL;
    if (screen->job->unsaved)
        return;
    json_object *verdict = json_object_new_object();
    json_set_integer(verdict, "edges", edges);
    if (edges != NOT_WORTH_KEEPING)
        json_object_object_add(verdict, "content", json_from_bytes(input));
    job_report("verdict", verdict);
}

json_object *run_screen(WorkerJob *job, G_GNUC_UNUSED GError **error)
{
    fcntl(JOB_TURN_DESCRIPTOR, F_SETFD, FD_CLOEXEC);
    g_autoptr(GHashTable) digests = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Screen screen = {job, fork_server_new(job->engine.launcher, NULL), .digests = digests};
    if (screen.server)
        screen.map = fork_server_map(screen.server, &screen.map_size);
    g_autofree uint8_t *seen = screen.seen = g_malloc0(screen.map_size);
    g_autofree uint8_t *trial = screen.trial = g_malloc0(screen.map_size);
    while (!job->unsaved) {
        g_autoptr(json_object) turn = job_await_turn(job->request);
        if (!turn)
            break;
        double deadline = seconds_now() + json_number(turn, "seconds");
        json_each (entry, json_member(turn, "inputs"))
            if (!job->unsaved && (entry_index == 0 || seconds_now() < deadline))
                screen_input(&screen, entry);
        json_object *result = json_object_new_object();
        json_set_integer(result, "edges", screen.edges);
        json_set_integer(result, "total_edges", (int64_t)screen.map_size);
        job_report("turn", result);
    }
    fork_server_free(screen.server);
    return json_object_new_object();
}

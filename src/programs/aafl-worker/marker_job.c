/*
 * The `marker` job: looks for a text in the target's output.
 *
 * It takes `marker`, and runs the inputs natively. `done` has `inputs` (how many ran) and `input`, the first to print
 * it.
 */
#include "common/base/duration.h"
#include "common/base/error.h"
#include "engine/process/replay.h"
#include "programs/aafl-worker/worker_job.h"

#define REPLAY_SECONDS 5.0

static bool has_text(const char *path, const char *text)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    return file && g_mapped_file_get_length(file) > 0 &&
           memmem(g_mapped_file_get_contents(file), g_mapped_file_get_length(file), text, strlen(text));
}

json_object *run_marker(WorkerJob *job, GError **error)
{
    const char *marker = json_text(job->request, "marker");
    if (!marker) {
        fail(error, "the job has no marker");
        return NULL;
    }
    Launcher *launcher = job->engine.launcher;
    launcher->output_path = g_build_filename(launcher->input_directory, "output of the target", NULL);
    g_autoptr(json_object) done = json_object_new_object();
    int64_t count = 0;
    for (; job->inputs[count] && !json_text(done, "input") && (count == 0 || seconds_now() < job->engine.deadline);
         count++) {
        /* afl-fuzz renames its files when it resumes. */
        g_autoptr(GBytes) input =
            g_file_test(job->inputs[count], G_FILE_TEST_EXISTS) ? job_read_input(job->inputs[count]) : NULL;
        if (!input)
            continue;
        if (engine_replay(&job->engine, input, seconds_now() + REPLAY_SECONDS).ending == ENDING_NONE) {
            fail(error, "cannot start %s", job->target->program);
            return NULL;
        }
        if (has_text(launcher->output_path, marker))
            json_set_text(done, "input", job->inputs[count]);
    }
    json_set_integer(done, "inputs", count);
    return g_steal_pointer(&done);
}

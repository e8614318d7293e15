#include "harness/vet/stall_breaker.h"

#include "common/base/duration.h"
#include "common/base/files.h"
#include "common/base/installed_paths.h"
#include "common/base/log.h"
#include "common/job/job.h"
#include "common/spawn/sandbox.h"
#include "engine/process/target.h"
#include "harness/library/library_seeds.h"
#include "harness/vet/harness_compile.h"
#include "harness/vet/harness_fuzzing.h"

#define MOST_INPUTS 48
#define GRACE_SECONDS 10
#define AFTERWARDS_SECONDS 1

static bool solve(const HarnessJob *job, double seconds, const char *output, GError **error)
{
    g_autofree char *worker = path_of_part(PART_WORKER, error);
    g_autoptr(Target) target =
        worker ? target_new(WORDS(job->program, "@@"), WORDS("PATH=/usr/bin:/bin", HARNESS_UBSAN_IS_BRIEF),
                            job->scratch, NULL, error)
               : NULL;
    g_autofree char *pending = path_join(job->directory, "pending");
    if (!target || !seeds_make_folder(output, error) || !make_directory(pending, 0700, error))
        return false;
    g_autoptr(GPtrArray) inputs = files_below(job->corpus);
    g_ptr_array_sort(inputs, files_newest_first);
    g_ptr_array_set_size(inputs, (int)MIN(inputs->len, MOST_INPUTS));
    g_ptr_array_add(inputs, NULL);
    g_autoptr(json_object) request =
        job_request_new("explore", target_to_json(target), (char **)inputs->pdata, seconds);
    json_share(request, job->request, "z3_seconds", NULL);
    json_set_text(request, "scratch", job->scratch);
    json_set_text(request, "output", output);
    json_set_text(request, "findings", job->directory);
    Sandbox sandbox = {.writable = WORDS(job->scratch, pending),
                       .readable = WORDS(json_text(job->build, "work"), job->program, job->corpus, worker)};
    g_autoptr(GError) failure = NULL;
    if (!sandbox_run(&sandbox, &(ChildOptions){.argv = WORDS(worker), .input = json_line(request)},
                     seconds + GRACE_SECONDS, NULL, &failure))
        log_warning("the stall breaker gave up on %s: %s", job->harness->name, failure->message);
    return true;
}

bool break_stall(HarnessJob *job, double seconds, GError **error)
{
    g_autofree char *output = path_join(job->scratch, "solved");
    seconds = MAX(MIN(seconds, job->deadline - seconds_now() - AFTERWARDS_SECONDS), 1);
    if (!compile_harness(job, error) || !solve(job, seconds, output, error))
        return false;
    g_autoptr(GPtrArray) solutions = files_below(output);
    each_of (const char, path, solutions) {
        g_autoptr(GBytes) solution = read_bytes(path, TARGET_MAX_INPUT_BYTES);
        if (solution && !seeds_add(job->corpus, solution, error))
            return false;
    }
    job->harness->solutions += solutions->len;
    job->harness->breaks++;
    return fuzz_harness(job, AFTERWARDS_SECONDS, error);
}

/* The stall breaker of `aafl solve`, run on a harness and its corpus inside the sandbox. */
#include <glib/gstdio.h>

#include "common/base/duration.h"
#include "common/base/files.h"
#include "common/base/installed_paths.h"
#include "common/base/log.h"
#include "common/job/job.h"
#include "common/spawn/sandbox.h"
#include "engine/process/target.h"
#include "harness/library/library_seeds.h"
#include "harness/vet/harness_steps.h"

#define MOST_INPUTS 48
#define GRACE_SECONDS 10
#define AFTERWARDS_SECONDS 1

static int newest_first(const void *first, const void *second)
{
    GStatBuf a = {0}, b = {0};
    g_stat(*(char *const *)first, &a);
    g_stat(*(char *const *)second, &b);
    return a.st_mtim.tv_sec != b.st_mtim.tv_sec ? (int)(b.st_mtim.tv_sec - a.st_mtim.tv_sec)
                                                : (int)(b.st_mtim.tv_nsec - a.st_mtim.tv_nsec);
}

static bool solve(const Bench *bench, double seconds, const char *output, GError **error)
{
    g_autofree char *worker = path_of_part(PART_WORKER, error);
    g_autoptr(Target) target =
        worker ? target_new(WORDS(bench->program, "@@"), WORDS("PATH=/usr/bin:/bin"), bench->scratch, NULL, error)
               : NULL;
    if (!target || !make_directory(output, 0755, error))
        return false;
    g_autoptr(GPtrArray) inputs = files_below(bench->corpus);
    g_ptr_array_sort(inputs, newest_first);
    g_ptr_array_set_size(inputs, (int)MIN(inputs->len, MOST_INPUTS));
    g_ptr_array_add(inputs, NULL);
    g_autoptr(json_object) request =
        job_request_new("explore", target_to_json(target), (char **)inputs->pdata, seconds);
    json_share(request, bench->request, "z3_seconds", NULL);
    json_set_text(request, "scratch", bench->scratch);
    json_set_text(request, "output", output);
    Sandbox sandbox = {.writable = WORDS(bench->scratch),
                       .readable = WORDS(json_text(bench->build, "work"), bench->program, bench->corpus, worker)};
    g_autoptr(GError) failure = NULL;
    if (!sandbox_run(&sandbox, &(ChildOptions){.argv = WORDS(worker), .input = json_line(request)},
                     seconds + GRACE_SECONDS, NULL, &failure))
        log_warning("the stall breaker gave up on %s: %s", json_text(bench->record, "name"), failure->message);
    return true;
}

bool break_stall(Bench *bench, double seconds, GError **error)
{
    g_autofree char *output = path_join(bench->scratch, "solved");
    seconds = MAX(MIN(seconds, bench->deadline - seconds_now() - AFTERWARDS_SECONDS), 1);
    if (!bench_build(bench, error) || !solve(bench, seconds, output, error))
        return false;
    g_autoptr(GPtrArray) solutions = files_below(output);
    each_of (const char, path, solutions) {
        g_autoptr(GBytes) solution = read_bytes(path, TARGET_MAX_INPUT_BYTES);
        if (solution && !seeds_add(bench->corpus, solution, error))
            return false;
    }
    json_set_integer(bench->record, "solutions", json_integer(bench->record, "solutions") + solutions->len);
    json_set_integer(bench->record, "breaks", json_integer(bench->record, "breaks") + 1);
    return fuzz_harness(bench, AFTERWARDS_SECONDS, error);
}

#include "harness/bundle/bundle_corpora.h"

#include <stdio.h>
#include <string.h>

#include "common/base/duration.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/job/job.h"
#include "harness/arena/earlier_corpora.h"
#include "harness/arena/run_findings.h"
#include "harness/library/library_seeds.h"
#include "harness/vet/arena_spec.h"

#define CHECK_SECONDS 20.0 /* for all harnesses together */
#define LEAST_CHECK_SECONDS 3.0
#define COMPILE_SECONDS 30.0
#define MOST_SECONDS 180.0 /* with compiling; a daemon that is told to stop is killed after five minutes */

bool bundle_has_harness(const Run *run, const Harness *harness)
{
    return harness_is(harness, HARNESS_ADMITTED) && !harness_is_own(harness) &&
           run_config(run, harness->configuration)->build;
}

bool bundle_halts(const Run *run)
{
    each_of (ArenaFinding, finding, run->findings)
        if (arena_finding_is_open(finding) && arena_finding_needs_halting(finding->unknown))
            return true;
    return false;
}

typedef struct {
    Run *run;
    sd_event *loop;
    GError *error;
} Checking;

static void on_result(const char *kind, json_object *value, void *data)
{
    run_findings_take(((Checking *)data)->run, kind, value);
}

static void on_end(G_GNUC_UNUSED json_object *done, const GError *error, void *data)
{
    Checking *checking = data;
    checking->error = error ? g_error_copy(error) : NULL;
    sd_event_exit(checking->loop, 0);
}

static void leave_unchecked(const Run *run, const Harness *harness, const char *reason)
{
    log_warning("the inputs of %s are held back from its corpus in the bundle: %s", harness->name, reason);
    g_autofree char *directory = harness_directory(harness, json_text(run->spec, "run_directory"));
    g_autofree char *outdated = path_join(directory, HARNESS_INPUTS_CHECKED);
    remove(outdated);
}

/* The run is ending already, so a further signal does not stop this job. */
static void check_corpus(Run *run, const Harness *harness, double seconds)
{
    const BuildConfig *config = run_config(run, harness->configuration);
    g_autofree char *bundled = path_join(json_text(run->spec, "out"), "bundle", BUNDLE_CORPORA, harness->name);
    g_autoptr(json_object) request = arena_spec_request(run->spec, arena_job_names[ARENA_JOB_CHECK]);
    json_set_text(request, "build_directory", json_text(config->build, "directory"));
    json_object_object_add(request, "record", harness_to_json(harness));
    json_object_object_add(request, "lessons", json_object_get(config->learnt));
    json_set_text(request, "bundled_corpus", bundled);
    json_set_flag(request, "halts", bundle_halts(run));
    json_set_number(request, "slice_seconds", seconds);
    json_set_number(request, "seconds", seconds + COMPILE_SECONDS);
    Checking checking = {.run = run};
    g_autoptr(sd_event) loop = checking.loop = loop_new(&checking.error);
    g_autoptr(Job) job = loop ? job_start(loop, request, on_result, on_end, &checking, &checking.error) : NULL;
    if (job && loop_run(loop, &checking.error) && !checking.error)
        return;
    leave_unchecked(run, harness, checking.error->message);
    g_error_free(checking.error);
}

void bundle_check_corpora(Run *run)
{
    int count = 0;
    each_of (Harness, harness, run->harnesses)
        count += bundle_has_harness(run, harness);
    double deadline = seconds_now() + MOST_SECONDS;
    each_of (Harness, harness, run->harnesses) {
        if (!bundle_has_harness(run, harness))
            continue;
        if (seconds_now() < deadline)
            check_corpus(run, harness, MAX(CHECK_SECONDS / MAX(count, 1), LEAST_CHECK_SECONDS));
        else
            leave_unchecked(run, harness, "there was no time to check them");
    }
}

/* Inputs of earlier runs, and the user's, stay unless they are known to fail. */
static bool hold_back_failing(const char *corpus, const char *held, const json_object *passes, GError **error)
{
    g_autoptr(GPtrArray) files = files_below(corpus);
    each_of (const char, path, files) {
        g_autoptr(GBytes) input = read_bytes(path, G_MAXINT);
        g_autofree char *name = input ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, input) : NULL;
        if (!name || !json_member(passes, name) || json_flag(passes, name))
            continue;
        if (!make_directory(held, 0777, error) || !seeds_add(held, input, error))
            return false;
        remove(path);
    }
    return true;
}

/* An input is named by its content, so one that is there stays as it is. */
static bool copy_input(const char *path, const char *directory, GError **error)
{
    g_autofree char *to = path_join(directory, strrchr(path, '/') + 1);
    g_autoptr(GBytes) input = g_file_test(to, G_FILE_TEST_EXISTS) ? NULL : read_bytes(path, G_MAXINT);
    return !input || (make_directory(directory, 0777, error) && write_bytes(to, input, error));
}

bool bundle_add_corpus(const Run *run, const Harness *harness, const ResultFolder *results, GError **error)
{
    g_autofree char *directory = harness_directory(harness, json_text(run->spec, "run_directory"));
    g_autofree char *own = path_join(directory, "corpus"), *bundle = result_folder_path(results, "bundle");
    g_autofree char *corpus = path_join(bundle, BUNDLE_CORPORA, harness->name),
                    *held = path_join(bundle, BUNDLE_HELD_BACK, harness->name);
    g_autoptr(json_object) passes = harness_inputs_checked(harness, json_text(run->spec, "run_directory"));
    if (!make_directory(corpus, 0777, error) || !hold_back_failing(corpus, held, passes, error))
        return false;
    g_autoptr(GPtrArray) files = files_below(own);
    each_of (const char, path, files) {
        const char *name = strrchr(path, '/') + 1;
        if (!copy_input(path, json_flag(passes, name) ? corpus : held, error))
            return false;
        g_autofree char *released = json_flag(passes, name) ? path_join(held, name) : NULL;
        if (released)
            remove(released);
    }
    return true;
}

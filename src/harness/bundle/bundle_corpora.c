#include "harness/bundle/bundle_corpora.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/duration.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/job/job.h"
#include "harness/arena/earlier_corpora.h"
#include "harness/arena/run_findings.h"
#include "harness/library/library_seeds.h"
#include "harness/records/arena_spec.h"

#define CHECK_SECONDS 20.0 /* for all harnesses together */
#define LEAST_CHECK_SECONDS 3.0
#define COMPILE_SECONDS 30.0
#define CUT_SHORT "their check was cut short"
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

static void on_result(const char *kind, json_object *value, void *run)
{
    run_findings_take(run, kind, value);
}

static void leave_unchecked(const Run *run, const Harness *harness, const char *reason)
{
    log_warning("the inputs of %s are held back from its corpus in the bundle: %s", harness->name, reason);
    g_autofree char *directory = harness_directory(harness, json_text(run->spec, "run_directory"));
    g_autofree char *outdated = path_join(directory, HARNESS_INPUTS_CHECKED);
    remove(outdated);
}

/* Inputs of earlier runs, and the user's, stay unless they are known to fail. */
static bool hold_back(json_object *failing, const char *held, GError **error)
{
    json_object_object_foreach (failing, path, name) {
        g_autoptr(GBytes) input = read_bytes(path, G_MAXINT);
        g_autofree char *to = path_join(held, json_object_get_string(name));
        if (!input)
            continue;
        if (!make_directory(held, 0777, error) || !write_bytes(to, input, error))
            return false;
        remove(path);
    }
    return true;
}

/* False if a signal has cut it short. */
static bool check_corpus(Run *run, const Harness *harness, double seconds)
{
    const BuildConfig *config = run_config(run, harness->configuration);
    g_autofree char *bundled = path_join(json_text(run->spec, "out"), "bundle", BUNDLE_CORPORA, harness->name),
                    *held = path_join(json_text(run->spec, "out"), "bundle", BUNDLE_HELD_BACK, harness->name);
    g_autoptr(json_object) request = arena_spec_request(run->spec, arena_job_names[ARENA_JOB_CHECK]);
    json_set_text(request, "build_directory", json_text(config->build, "directory"));
    json_object_object_add(request, "record", harness_to_json(harness));
    json_object_object_add(request, "lessons", json_object_get(config->learnt));
    json_set_text(request, "bundled_corpus", bundled);
    json_set_flag(request, "halts", bundle_halts(run));
    json_set_number(request, "slice_seconds", seconds);
    json_set_number(request, "seconds", seconds + COMPILE_SECONDS);
    g_autoptr(json_object) done = NULL;
    g_autoptr(GError) error = NULL;
    if (!job_run(request, on_result, run, &done, &error) || !done)
        leave_unchecked(run, harness, error ? error->message : CUT_SHORT);
    else if (!hold_back(json_map(done, "failing"), held, &error))
        log_warning("inputs that fail stay in %s: %s", bundled, error->message);
    return done || error;
}

void bundle_check_corpora(Run *run)
{
    int count = 0;
    each_of (Harness, harness, run->harnesses)
        count += bundle_has_harness(run, harness);
    if (count > 0)
        log_info("checking the corpora for the bundle");
    double deadline = seconds_now() + MOST_SECONDS;
    bool goes_on = true;
    each_of (Harness, harness, run->harnesses) {
        if (!bundle_has_harness(run, harness))
            continue;
        if (goes_on && seconds_now() < deadline)
            goes_on = check_corpus(run, harness, MAX(CHECK_SECONDS / MAX(count, 1), LEAST_CHECK_SECONDS));
        else
            leave_unchecked(run, harness, goes_on ? "there was no time to check them" : CUT_SHORT);
    }
}

/* An input is named by its content, so one that is there stays as it is, unless a power cut has left it empty. */
static bool copy_input(const char *path, const char *directory, GError **error)
{
    g_autofree char *to = path_join(directory, strrchr(path, '/') + 1);
    struct stat copy;
    g_autoptr(GBytes) input = stat(to, &copy) == 0 && copy.st_size > 0 ? NULL : read_bytes(path, G_MAXINT);
    return !input || (make_directory(directory, 0777, error) && seeds_write(to, input, error));
}

bool bundle_add_corpus(const Run *run, const Harness *harness, const ResultFolder *results, GError **error)
{
    g_autofree char *directory = harness_directory(harness, json_text(run->spec, "run_directory"));
    g_autofree char *own = path_join(directory, "corpus"), *bundle = result_folder_path(results, "bundle");
    g_autofree char *corpus = path_join(bundle, BUNDLE_CORPORA, harness->name),
                    *held = path_join(bundle, BUNDLE_HELD_BACK, harness->name);
    g_autoptr(json_object) passes = harness_inputs_checked(harness, json_text(run->spec, "run_directory"));
    if (!make_directory(corpus, 0777, error))
        return false;
    g_autoptr(GPtrArray) files = files_below(own);
    each_of (const char, path, files) {
        const char *name = strrchr(path, '/') + 1;
        bool has_passed = json_flag(passes, name);
        g_autofree char *was_held = path_join(held, name), *released = path_join(corpus, name);
        if ((!has_passed || rename(was_held, released) < 0) && !copy_input(path, has_passed ? corpus : held, error))
            return false;
    }
    return true;
}

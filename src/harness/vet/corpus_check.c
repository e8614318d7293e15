#include "harness/vet/corpus_check.h"

#include <string.h>

#include "common/base/duration.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "harness/api/restrictions.h"
#include "harness/library/library_seeds.h"
#include "harness/vet/harness_compile.h"
#include "harness/vet/harness_finding.h"
#include "harness/vet/live_calls.h"
#include "harness/vet/trial_build.h"

#define CHECK_SECONDS 3
#define OVERTIME_SECONDS 0.5
#define INPUTS_AT_ONCE 1000
#define CHECK_LOG "check.log"

typedef struct {
    HarnessJob *job;
    json_object *for_bundle; /* the bundle's rules; NULL unless they differ from the running harness's */
    char *source;            /* of the bundle's harness */
    json_object *record, *passes;
    GPtrArray *unchecked; /* paths */
} Check;

static void check_clear(Check *check)
{
    json_object_put(check->for_bundle);
    json_object_put(check->record);
    g_free(check->source);
    g_ptr_array_unref(check->unchecked);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Check, check_clear)

static const char *name_of(const char *path)
{
    return strrchr(path, '/') + 1;
}

/* What was noted holds for one source and build. Halting makes no difference where nothing undefined was met. */
static Check check_open(HarnessJob *job)
{
    Check check = {.job = job, .unchecked = g_ptr_array_new_with_free_func(g_free)};
    check.for_bundle = job->design ? rules_for_bundle(job->api, job->learnt) : NULL;
    check.source = check.for_bundle ? source_write(job->design, check.for_bundle, NULL) : failure_harness_text(job);
    bool may_halt = job->halts && (check.for_bundle || json_count(job->harness->undefined) > 0);
    g_autofree char *whole =
        g_strconcat(may_halt ? "halts " : "", json_text(job->build, "fingerprint"), check.source, NULL);
    g_autofree char *version = g_compute_checksum_for_string(G_CHECKSUM_SHA1, whole, -1);
    g_autofree char *path = path_join(job->directory, HARNESS_INPUTS_CHECKED);
    check.record = json_load(path, NULL);
    if (g_strcmp0(json_text(check.record, "version"), version) != 0) {
        json_object_put(check.record);
        json_set_text(check.record = json_object_new_object(), "version", version);
    }
    check.passes = json_map(check.record, "passes");
    g_autoptr(GPtrArray) files = files_below(job->corpus);
    each_of (const char, file, files)
        if (!json_member(check.passes, name_of(file)))
            g_ptr_array_add(check.unchecked, g_strdup(file));
    return check;
}

static bool check_save(const Check *check, GError **error)
{
    g_autofree char *path = path_join(check->job->directory, HARNESS_INPUTS_CHECKED);
    return json_save(check->record, path, error);
}

static void keep_avoided_crash(const Check *check, GBytes *input)
{
    FailedRun run = {.input = input, .origin = ORIGIN_FUZZER};
    g_autoptr(Crash) crash = trial_report(check->job, &(Experiment){.input = input});
    if (crash && !failure_is_known(check->job, &run, crash))
        failure_doubt(check->job, &run, crash, check->source,
                      "it shows only in calls that are avoided until another finding is fixed");
}

static bool run_in_trial(const Check *check, double seconds, GError **error)
{
    HarnessJob *job = check->job;
    if (!trial_prepare(job, error))
        return false;
    trial_use_rules(job, check->for_bundle ? check->for_bundle : job->learnt);
    double deadline = seconds_now() + seconds;
    each_of (const char, path, check->unchecked) {
        g_autoptr(GBytes) input = seconds_now() < deadline ? read_bytes(path, TRIAL_MOST_BYTES) : NULL;
        TrialReply reply;
        if (!input)
            continue;
        bool fails = !trial_run(job, &(Experiment){.input = input}, &reply) && check->for_bundle;
        json_set_flag(check->passes, name_of(path), !fails);
        note_live_calls(job, &reply);
        if (fails)
            keep_avoided_crash(check, input);
    }
    trial_use_rules(job, job->learnt);
    return true;
}

/* Runs inputs from *next on until one fails, and moves *next past them. libFuzzer tells of each that has passed. */
static bool run_some(const Check *check, guint *next, double seconds, GError **error)
{
    HarnessJob *job = check->job;
    char **paths = (char **)check->unchecked->pdata;
    guint end = MIN(*next + INPUTS_AT_ONCE, check->unchecked->len);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    add_words(words, "-timeout=5", "-close_fd_mask=3");
    for (guint i = *next; i < end; i++)
        add_words(words, paths[i]);
    g_auto(GStrv) arguments = g_strv_builder_end(words);
    char **env = WORDS("LLVM_PROFILE_FILE=/dev/null", "ASAN_OPTIONS=symbolize=0",
                       job->halts ? "UBSAN_OPTIONS=halt_on_error=1:symbolize=0" : HARNESS_UBSAN_IS_BRIEF);
    g_autofree char *log = path_join(job->directory, CHECK_LOG);
    g_autoptr(Child) child = harness_job_spawn(job, arguments, env, 0, log, error);
    if (!child)
        return false;
    bool has_ended = child_wait(child, seconds);
    g_autofree char *output = harness_job_read_log(job, CHECK_LOG);
    text_each_match (match, output, "^Executed /")
        if (*next < end)
            json_set_flag(check->passes, name_of(paths[(*next)++]), true);
    if (!has_ended || *next == end)
        return true;
    const char *failing = paths[(*next)++];
    json_set_flag(check->passes, name_of(failing), false);
    /* Undefined behaviour is looked into once for each place, when the corpus is measured. */
    bool is_undefined = job->halts && text_matches(output, ": runtime error: ");
    g_autoptr(GBytes) input = is_undefined ? NULL : read_bytes(failing, G_MAXINT);
    if (input)
        failure_save(job, &(FailedRun){.input = input, .origin = ORIGIN_FUZZER});
    return true;
}

static bool run_in_program(const Check *check, double seconds, GError **error)
{
    double deadline = seconds_now() + seconds;
    for (guint next = 0; next < check->unchecked->len && seconds_now() < deadline;)
        if (!run_some(check, &next, deadline - seconds_now(), error))
            return false;
    return true;
}

bool check_new_inputs(HarnessJob *job, GError **error)
{
    g_auto(Check) check = check_open(job);
    double seconds = MIN(CHECK_SECONDS, job->deadline + OVERTIME_SECONDS - seconds_now());
    if (check.for_bundle || json_count(job->harness->unreached) > 0)
        return run_in_trial(&check, seconds, error) && check_save(&check, error);
    each_of (const char, path, check.unchecked)
        json_set_flag(check.passes, name_of(path), true);
    return check_save(&check, error);
}

/* An input that passed with an earlier harness or source need not pass now. The sandbox sees only a copy of it. */
static bool add_bundled(const Check *check, json_object *names, GError **error)
{
    const HarnessJob *job = check->job;
    g_autoptr(GPtrArray) files = files_below(json_text(job->request, "bundled_corpus"));
    each_of (const char, path, files) {
        g_autoptr(GBytes) input = read_bytes(path, G_MAXINT);
        g_autofree char *name = input ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, input) : NULL;
        g_autofree char *own = name ? path_join(job->corpus, name) : NULL;
        if (name)
            json_set_text(names, path, name);
        if (!name || json_member(check->passes, name) || g_file_test(own, G_FILE_TEST_EXISTS))
            continue;
        if (!seeds_add(job->scratch, input, error))
            return false;
        g_ptr_array_add(check->unchecked, path_join(job->scratch, name));
    }
    return true;
}

bool check_for_bundle(HarnessJob *job, double seconds, json_object *failing, GError **error)
{
    /* A job that was cut off may have left no program, or one with rules that the run never got. */
    if (!compile_harness(job, error))
        return false;
    harness_job_set_halting(job, json_flag(job->request, "halts"));
    g_auto(Check) check = check_open(job);
    g_autoptr(json_object) names = json_object_new_object();
    if (!add_bundled(&check, names, error) ||
        !(check.for_bundle ? run_in_trial : run_in_program)(&check, seconds, error))
        return false;
    json_object_object_foreach (names, path, item) {
        const char *name = json_object_get_string(item);
        if (json_member(check.passes, name) && !json_flag(check.passes, name))
            json_set_text(failing, path, name);
    }
    return check_save(&check, error);
}

#include "harness/vet/harness_job.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "common/spawn/sandbox.h"
#include "harness/api/api_analysis.h"
#include "harness/library/branch_coverage.h"
#include "harness/library/library_build.h"
#include "harness/plain/job_steps.h"

#define REPLAY_SECONDS 30
#define MEASURE_SECONDS 1800
#define MOST_REPORT_BYTES (16 << 20)
#define MOST_DETAILS_BYTES 8000

static void open_plan(HarnessJob *job)
{
    const Function *reader = api_function(job->api, job->harness->target_id);
    job->plan = reader ? job_plan(job->api, json_member(job->build, "includes"), reader, false) : NULL;
    if (job->plan)
        plan_restore_choices(job->plan, job->harness->steps);
    else
        harness_job_reject(job, "its target is no longer in the library, or takes no input any more");
}

HarnessJob *harness_job_open(json_object *request, GError **error)
{
    g_autoptr(HarnessJob) job = g_new0(HarnessJob, 1);
    job->request = request;
    job->harness = harness_from_json(json_member(request, "record"));
    job->learnt = json_map(request, "lessons");
    learnt_rules_merge(job->learnt, job->harness->learnt, true);
    job->deadline = seconds_now() + json_number(request, "work_seconds");
    job->samples = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    job->fixed_inputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    job->passing = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    job->judged = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *findings = path_join(json_text(request, "run_directory"), FINDINGS_FOLDER);
    job->findings = finding_folder_open(findings);
    if (!(job->build = library_build_load(json_text(request, "build_directory"), error)))
        return NULL;
    json_share(job->build, request, "contract", NULL);
    if (!(job->api = api_load(job->build, error)))
        return NULL;
    const char *own = job->harness->own ? job->harness->own->path : NULL;
    job->design = harness_is_explorer(job->harness) ? design_of_harness(job->api, job->harness) : NULL;
    job->directory = json_text(request, "harness_directory")
                         ? g_strdup(json_text(request, "harness_directory"))
                         : harness_directory(job->harness, json_text(request, "run_directory"));
    job->source = own ? g_strdup(own) : path_join(job->directory, job->api->cxx ? "harness.cc" : "harness.c");
    job->program = path_join(job->directory, "harness");
    job->corpus = path_join(job->directory, "corpus");
    job->scratch = path_join(job->directory, "scratch");
    record_set_text(&job->harness->source, job->source);
    remove_tree(job->scratch);
    if (job->harness->is_plain)
        open_plan(job);
    if (job->design && (!job->design->target || job->design->opening->len == 0))
        harness_job_reject(job, "its target is no longer in the library");
    return make_directory(job->corpus, 0755, error) && make_directory(job->scratch, 0755, error) ? g_steal_pointer(&job)
                                                                                                 : NULL;
}

void trial_free(Trial *trial)
{
    if (!trial)
        return;
    child_free(trial->server);
    child_free(trial->reporter);
    g_array_unref(trial->rules);
    g_free(trial->values);
    json_object_put(trial->learnt);
    g_free(trial->program);
    g_free(trial);
}

void harness_job_free(HarnessJob *job)
{
    if (!job)
        return;
    trial_free(job->trial);
    if (job->scratch)
        remove_tree(job->scratch);
    finding_folder_free(job->findings);
    g_clear_error(&job->unsaved);
    g_hash_table_unref(job->judged);
    g_hash_table_unref(job->passing);
    g_ptr_array_unref(job->fixed_inputs);
    g_ptr_array_unref(job->samples);
    for (char **path = WORDS(job->directory, job->source, job->program, job->corpus, job->scratch); *path; path++)
        g_free(*path);
    plain_plan_free(job->plan);
    design_free(job->design);
    api_free(job->api);
    harness_free(job->harness);
    json_object_put(job->build);
    g_free(job);
}

bool harness_job_reject(HarnessJob *job, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *words = g_strdup_vprintf(format, args), *reason = g_utf8_make_valid(words, -1);
    va_end(args);
    harness_set_state(job->harness, HARNESS_REJECTED, reason);
    return false;
}

void harness_job_keep_details(HarnessJob *job, const char *output)
{
    if (!harness_is_by_llm(job->harness) || !output)
        return;
    g_autofree char *details = g_utf8_make_valid(output, (gssize)strnlen(output, MOST_DETAILS_BYTES));
    record_set_text(&job->harness->details, details);
}

bool harness_job_is_rejected(const HarnessJob *job)
{
    return harness_is(job->harness, HARNESS_REJECTED);
}

void harness_job_set_halting(HarnessJob *job, bool halts)
{
    if (job->trial && job->halts != halts) {
        g_clear_pointer(&job->trial->server, child_free);
        g_clear_pointer(&job->trial->reporter, child_free);
    }
    job->halts = halts;
}

Child *harness_job_spawn(const HarnessJob *job, char *const *arguments, char *const *env, double seconds,
                         const char *log, GError **error)
{
    g_autofree char *dictionary = path_join(json_text(job->build, "directory"), "dictionary");
    g_autoptr(GStrvBuilder) words = g_strv_builder_new(), variables = g_strv_builder_new();
    char duration[G_ASCII_DTOSTR_BUF_SIZE];
    /* The sandbox passes on no signal, so the one that stops libFuzzer comes from within. */
    if (seconds > 0)
        add_words(words, "timeout", "--foreground", "--preserve-status", "--signal=USR1",
                  g_ascii_formatd(duration, sizeof duration, "%.3f", seconds));
    add_words(words, job->program, "-rss_limit_mb=2048", "-reload=0");
    g_strv_builder_addv(words, (const char **)arguments);
    if (!g_environ_getenv((char **)env, "UBSAN_OPTIONS"))
        add_words(variables, job->halts ? HARNESS_UBSAN_HALTS : HARNESS_UBSAN_GOES_ON);
    g_strv_builder_addv(variables, (const char **)env);
    g_auto(GStrv) argv = g_strv_builder_end(words), whole_env = g_strv_builder_end(variables);
    Sandbox sandbox = {.writable = WORDS(job->scratch, job->corpus),
                       .readable = WORDS(json_text(job->build, "work"), dictionary, job->program),
                       .env = whole_env};
    if (log)
        remove(log);
    return sandbox_spawn(&sandbox, &(ChildOptions){.argv = argv, .log_file = log}, error);
}

/* The signal may come before libFuzzer has set its handler. */
bool harness_job_was_stopped(const Child *child)
{
    return child_succeeded(child) || (WIFEXITED(child->status) && WEXITSTATUS(child->status) == 128 + SIGUSR1);
}

/* A library may print without end before it fails. */
static char *read_end(const char *path)
{
    g_autoptr(GMappedFile) file =
        g_file_test(path, G_FILE_TEST_IS_SYMLINK) || !g_file_test(path, G_FILE_TEST_IS_REGULAR)
            ? NULL
            : g_mapped_file_new(path, false, NULL);
    size_t size = file ? g_mapped_file_get_length(file) : 0, kept = MIN(size, MOST_REPORT_BYTES);
    return kept ? g_utf8_make_valid(g_mapped_file_get_contents(file) + size - kept, (gssize)kept) : NULL;
}

char *harness_job_read_log(const HarnessJob *job, const char *name)
{
    g_autofree char *path = path_join(job->directory, name);
    return read_end(path);
}

Crash *harness_job_read_crash(const HarnessJob *job, const char *log)
{
    g_autoptr(GStrvBuilder) files = g_strv_builder_new();
    g_autofree char *trial = path_join(job->directory, job->api->cxx ? "trial.cc" : "trial.c");
    g_autofree char *list = path_join(job->directory, HARNESS_INCLUDES), *included = read_text(list, G_MAXINT);
    add_words(files, job->source, trial);
    text_each_match (match, included, ".+") {
        g_autofree char *path = g_match_info_fetch(match, 0);
        add_words(files, path);
    }
    g_auto(GStrv) own = g_strv_builder_end(files);
    g_autofree char *text = read_end(log);
    return crash_parse(text, job->build, own);
}

bool harness_job_try(const HarnessJob *job, GBytes *input, bool symbolise, Crash **crash, GError **error)
{
    g_autofree char *path = path_join(job->scratch, "input"), *log = path_join(job->directory, HARNESS_REPLAY_LOG);
    char **env =
        WORDS("LLVM_PROFILE_FILE=/dev/null", symbolise ? "ASAN_OPTIONS=symbolize=1" : "ASAN_OPTIONS=symbolize=0");
    g_autoptr(Child) child =
        write_bytes(path, input, error)
            ? harness_job_spawn(job, WORDS("-timeout=10", "-close_fd_mask=1", path), env, 0, log, error)
            : NULL;
    if (!child)
        return false;
    if (child_wait(child, REPLAY_SECONDS) && child_succeeded(child))
        return true;
    *crash = harness_job_read_crash(job, log);
    return *crash || fail(error, "%s fails without a report; its output is in %s", job->harness->name, log);
}

Crash *harness_job_replay(const HarnessJob *job, GBytes *input, bool symbolise)
{
    Crash *crash = NULL;
    harness_job_try(job, input, symbolise, &crash, NULL);
    return crash;
}

json_object *harness_job_measure(const HarnessJob *job, const char *inputs, GError **error)
{
    g_autofree char *profile = path_join(job->scratch, COVERAGE_PROFILE_FILE),
                    *log = path_join(job->directory, HARNESS_MEASURING_LOG);
    remove(profile);
    char **arguments = WORDS("-runs=0", "-timeout=25", "-close_fd_mask=3", "-detect_leaks=0", inputs);
    char **env = WORDS("LLVM_PROFILE_FILE=" COVERAGE_PROFILE_FILE, "ASAN_OPTIONS=detect_leaks=0:symbolize=0",
                       HARNESS_UBSAN_IS_BRIEF);
    g_autoptr(Child) child = harness_job_spawn(job, arguments, env, 0, log, error);
    if (!child)
        return NULL;
    if (!child_wait(child, MEASURE_SECONDS) || !child_succeeded(child)) {
        fail(error, "%s cannot replay its corpus", job->harness->name);
        return NULL;
    }
    if (g_file_test(profile, G_FILE_TEST_IS_SYMLINK)) {
        fail(error, "%s has left a link in place of its coverage", job->harness->name);
        return NULL;
    }
    return coverage_read(job->build, job->program, profile, error);
}

#include "harness/vet/undefined_behaviour.h"

#include <glib/gstdio.h>
#include <string.h>

#include "common/base/files.h"
#include "common/base/text.h"
#include "harness/vet/harness_finding.h"
#include "harness/vet/trial_build.h"

#define REPORT_START "^(.+?:\\d+(?::\\d+)?): runtime error: "
#define INPUTS_AT_ONCE 2000
#define SEARCH_SECONDS 60
#define SEARCH_LOG "undefined.log"

static bool has_new_place(const HarnessJob *job, const char *output)
{
    text_each_match (match, output, REPORT_START) {
        g_autofree char *place = g_match_info_fetch(match, 1);
        if (!json_has_text(job->harness->undefined, place))
            return true;
    }
    return false;
}

static int smaller_first(const void *first, const void *second)
{
    GStatBuf a = {0}, b = {0};
    g_stat(*(char *const *)first, &a);
    g_stat(*(char *const *)second, &b);
    return (a.st_size > b.st_size) - (a.st_size < b.st_size);
}

/* A run that is judged ends at its first report, which may be another, so this one is kept beforehand. */
static void keep(HarnessJob *job, const char *path, const char *report)
{
    g_autoptr(GBytes) input = read_bytes(path, TRIAL_MOST_BYTES);
    g_autofree char *file = path_join(job->scratch, "undefined"),
                    *seed = path_join(json_text(job->build, "directory"), "seeds", strrchr(path, '/'));
    g_autoptr(Crash) crash = input && write_text(file, report, NULL) ? harness_job_read_crash(job, file) : NULL;
    FailedRun run = {.input = input, .origin = g_file_test(seed, G_FILE_TEST_EXISTS) ? "seed" : ORIGIN_FUZZER};
    if (!crash)
        return;
    harness_job_set_halting(job, true);
    if (!failure_is_known(job, &run, crash)) {
        failure_doubt_for_now(job, &run, crash, "its input meets other undefined behaviour first, or the run ended");
        failure_save(job, &run);
    }
    harness_job_set_halting(job, false);
}

/* Given files, libFuzzer names each before it runs it. The library may print any other name there. */
static bool search(HarnessJob *job, char *const *arguments)
{
    g_autofree char *log = path_join(job->directory, SEARCH_LOG), *running = NULL;
    char **env = WORDS("LLVM_PROFILE_FILE=/dev/null", "ASAN_OPTIONS=detect_leaks=0");
    g_autoptr(Child) child = harness_job_spawn(job, arguments, env, 0, log, NULL);
    if (child)
        child_wait(child, SEARCH_SECONDS);
    g_autofree char *output = harness_job_read_log(job, SEARCH_LOG);
    bool is_found = false;
    text_each_match (match, output, "^Running: (/.*)|" REPORT_START "(?s:.*?)^SUMMARY: .*") {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        if (*parts[1]) {
            g_free(running);
            running = g_strdup(parts[1]);
        } else if (running && !json_has_text(job->harness->undefined, parts[2]) &&
                   g_strv_contains((const char *const *)arguments, running)) {
            json_append_text(record_list(&job->harness->undefined), parts[2]);
            keep(job, running, parts[0]);
            is_found = true;
        }
    }
    return is_found;
}

bool save_undefined_behaviour(HarnessJob *job)
{
    g_autofree char *output = harness_job_read_log(job, HARNESS_MEASURING_LOG);
    if (!has_new_place(job, output))
        return false;
    g_autoptr(GPtrArray) inputs = files_below(job->corpus);
    g_ptr_array_sort(inputs, smaller_first);
    bool is_found = false;
    for (guint first = 0; first < inputs->len && has_new_place(job, output); first += INPUTS_AT_ONCE) {
        g_autoptr(GStrvBuilder) words = g_strv_builder_new();
        add_words(words, "-timeout=25", "-close_fd_mask=3", "-detect_leaks=0");
        for (guint i = first; i < MIN(first + INPUTS_AT_ONCE, inputs->len); i++)
            add_words(words, inputs->pdata[i]);
        g_auto(GStrv) arguments = g_strv_builder_end(words);
        is_found |= search(job, arguments);
    }
    return is_found;
}

bool meets_only_undefined_behaviour(const HarnessJob *job, GBytes *input)
{
    g_autoptr(Crash) crash = NULL;
    bool passes = harness_job_try(job, input, false, &crash, NULL) && !crash;
    g_autofree char *output = passes ? harness_job_read_log(job, HARNESS_REPLAY_LOG) : NULL;
    return text_matches(output, REPORT_START);
}

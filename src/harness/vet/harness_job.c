#include "harness/vet/harness_job.h"

#include <stdio.h>
#include <string.h>

#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/spawn/sandbox.h"
#include "harness/library/branch_coverage.h"
#include "harness/library/library_build.h"
#include "harness/vet/trial_build.h"

#define REPLAY_SECONDS 30
#define MEASURE_SECONDS 1800
#define MOST_REPORT_BYTES (16 << 20)
#define MOST_DETAILS_BYTES 8000

Bench *bench_open(json_object *request, GError **error)
{
    g_autoptr(Bench) bench = g_new0(Bench, 1);
    bench->request = request;
    bench->record = json_map(request, "record");
    bench->lessons = json_map(request, "lessons");
    lessons_merge(bench->lessons, json_member(bench->record, "lessons"), true);
    bench->deadline = seconds_now() + json_number(request, "work_seconds");
    bench->samples = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    bench->mended = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    bench->passing = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    bench->public_names = g_hash_table_new(g_str_hash, g_str_equal);
    if (!(bench->build = prepare_load(json_text(request, "build_directory"), error)) ||
        !(bench->api = api_load(bench->build, error)))
        return NULL;
    each_of (Function, function, bench->api->functions)
        g_hash_table_add(bench->public_names, (char *)function->name);
    const char *own = json_text(json_member(bench->record, "own"), "path");
    bench->is_by_llm = g_strcmp0(json_text(bench->record, "tier"), "model") == 0;
    bench->design = own || bench->is_by_llm ? NULL : design_from_record(bench->api, bench->record);
    bench->directory = path_join(json_text(request, "run_directory"), "harnesses", json_text(bench->record, "name"));
    bench->source = own ? g_strdup(own) : path_join(bench->directory, bench->api->cxx ? "harness.cc" : "harness.c");
    bench->program = path_join(bench->directory, "harness");
    bench->corpus = path_join(bench->directory, "corpus");
    bench->scratch = path_join(bench->directory, "scratch");
    json_set_text(bench->record, "source", bench->source);
    remove_tree(bench->scratch);
    if (bench->design && (!bench->design->target || bench->design->opening->len == 0))
        bench_reject(bench, "its target is no longer in the library");
    return make_directory(bench->corpus, 0755, error) && make_directory(bench->scratch, 0755, error)
               ? g_steal_pointer(&bench)
               : NULL;
}

void bench_free(Bench *bench)
{
    if (!bench)
        return;
    trial_free(bench->trial);
    if (bench->scratch)
        remove_tree(bench->scratch);
    g_hash_table_unref(bench->public_names);
    g_hash_table_unref(bench->passing);
    g_ptr_array_unref(bench->mended);
    g_ptr_array_unref(bench->samples);
    for (char **path = WORDS(bench->directory, bench->source, bench->program, bench->corpus, bench->scratch); *path;
         path++)
        g_free(*path);
    design_free(bench->design);
    api_free(bench->api);
    json_object_put(bench->build);
    g_free(bench);
}

bool bench_reject(Bench *bench, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *words = g_strdup_vprintf(format, args), *reason = g_utf8_make_valid(words, -1);
    va_end(args);
    json_set_text(bench->record, "state", "rejected");
    json_set_text(bench->record, "reason", reason);
    return false;
}

void bench_keep_details(Bench *bench, const char *output)
{
    if (!bench->is_by_llm || !output)
        return;
    g_autofree char *details = g_utf8_make_valid(output, (gssize)strnlen(output, MOST_DETAILS_BYTES));
    json_set_text(bench->record, "details", details);
}

bool bench_is_rejected(const Bench *bench)
{
    return g_strcmp0(json_text(bench->record, "state"), "rejected") == 0;
}

Child *bench_start(const Bench *bench, const char *program, char *const *arguments, char *const *env, const char *log,
                   GError **error)
{
    g_autofree char *dictionary = path_join(json_text(bench->build, "directory"), "dictionary");
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    add_words(words, program, "-rss_limit_mb=2048", "-reload=0");
    g_strv_builder_addv(words, (const char **)arguments);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    Sandbox sandbox = {.writable = WORDS(bench->scratch, bench->corpus),
                       .readable = WORDS(json_text(bench->build, "work"), dictionary, program),
                       .env = env};
    if (log)
        remove(log);
    return sandbox_spawn(&sandbox, &(ChildOptions){.argv = argv, .log_file = log}, error);
}

Crash *bench_parse_crash(const Bench *bench, const char *report)
{
    g_autoptr(GStrvBuilder) files = g_strv_builder_new();
    g_autofree char *trial = path_join(bench->directory, bench->api->cxx ? "trial.cc" : "trial.c");
    add_words(files, bench->source, trial);
    json_each (helper, json_member(json_member(bench->record, "own"), "helpers"))
        add_words(files, json_object_get_string(helper));
    g_auto(GStrv) own = g_strv_builder_end(files);
    return report ? crash_parse(report, bench->build, own) : NULL;
}

Crash *bench_replay(const Bench *bench, const char *program, GBytes *input, bool symbolise)
{
    g_autofree char *path = path_join(bench->scratch, "input"), *log = path_join(bench->directory, "replay.log");
    char **env =
        WORDS("LLVM_PROFILE_FILE=/dev/null", symbolise ? "ASAN_OPTIONS=symbolize=1" : "ASAN_OPTIONS=symbolize=0");
    g_autoptr(Child) child =
        write_bytes(path, input, NULL)
            ? bench_start(bench, program, WORDS("-timeout=10", "-close_fd_mask=1", path), env, log, NULL)
            : NULL;
    if (!child || !child_wait(child, REPLAY_SECONDS) || child_succeeded(child))
        return NULL;
    g_autofree char *report = read_text(log, MOST_REPORT_BYTES);
    return bench_parse_crash(bench, report);
}

json_object *bench_measure(const Bench *bench, const char *inputs, GError **error)
{
    g_autofree char *profile = path_join(bench->scratch, "coverage.profraw");
    remove(profile);
    char **arguments = WORDS("-runs=0", "-timeout=25", "-close_fd_mask=3", "-detect_leaks=0", inputs);
    g_autoptr(Child) child = bench_start(
        bench, bench->program, arguments,
        WORDS("LLVM_PROFILE_FILE=coverage.profraw", "ASAN_OPTIONS=detect_leaks=0:symbolize=0"), NULL, error);
    if (!child)
        return NULL;
    if (!child_wait(child, MEASURE_SECONDS) || !child_succeeded(child)) {
        fail(error, "%s cannot replay its corpus", json_text(bench->record, "name"));
        return NULL;
    }
    return coverage_read(bench->build, bench->program, profile, error);
}

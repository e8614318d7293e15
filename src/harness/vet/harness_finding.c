#include "harness/vet/harness_finding.h"

#include <stdio.h>
#include <unistd.h>

#include "common/base/duration.h"
#include "common/base/files.h"
#include "common/job/job_answer.h"
#include "harness/library/source_tree.h"
#include "harness/records/arena_finding.h"
#include "harness/vet/harness_compile.h"
#include "harness/vet/script_shrinking.h"
#include "harness/vet/trial_build.h"

#define MINIMISE_SECONDS 4
#define ID_LENGTH 10
#define FRAMES_SHOWN 12

static GBytes *minimise(HarnessJob *job, GBytes *original, const Crash *crash)
{
    GBytes *input = g_bytes_ref(original);
    double deadline = crash->fault == FAULT_TIMEOUT ? 0 : MIN(seconds_now() + MINIMISE_SECONDS, job->deadline + 1);
    for (size_t chunk = (g_bytes_get_size(input) + 1) / 2; chunk > 0 && seconds_now() < deadline; chunk /= 2) {
        for (size_t end = g_bytes_get_size(input); end > 0 && seconds_now() < deadline; end -= MIN(chunk, end)) {
            g_autoptr(GBytes) shorter = bytes_without(input, end - MIN(chunk, end), end);
            /* The trial rules out most cuts without starting a process. */
            if (job->trial && trial_run(job, &(Experiment){.input = shorter}, &(TrialReply){0}))
                continue;
            g_autoptr(Crash) again = harness_job_replay(job, job->program, shorter, false);
            if (again && g_str_equal(again->kind, crash->kind)) {
                g_bytes_unref(input);
                input = g_steal_pointer(&shorter);
            }
        }
    }
    return input;
}

static ArenaFinding *describe(const HarnessJob *job, const Crash *crash, const char *key, const char *id, GBytes *input)
{
    ArenaFinding *finding = arena_finding_from_json(NULL);
    const Frame *top = stack_innermost(crash->stack, PARTY_LIBRARY);
    record_set_text(&finding->id, id);
    record_set_text(&finding->key, key);
    record_set_text(&finding->kind, crash->kind);
    record_set_text(&finding->function, top->function);
    record_set_text(&finding->file, tree_short_path(job->build, top->file));
    finding->line = top->line;
    record_set_text(&finding->harness, job->harness->name);
    record_set_text(&finding->configuration, job->harness->configuration);
    finding->origin = harness_is_by_llm(job->harness) ? BY_LLM : BY_GENERATOR;
    finding->input_bytes = (int64_t)g_bytes_get_size(input);
    for (guint i = 0; i < MIN(crash->stack->len, FRAMES_SHOWN); i++) {
        const Frame *frame = &g_array_index(crash->stack, Frame, i);
        g_autofree char *text =
            g_strdup_printf("%s %s:%d", frame->function, tree_short_path(job->build, frame->file), frame->line);
        if (frame->party == PARTY_LIBRARY)
            json_append_text(record_list(&finding->stack), text);
    }
    return finding;
}

static bool save(const HarnessJob *job, ArenaFinding *finding, const Crash *crash, GBytes *input, const char *directory)
{
    g_autofree char *fresh = path_join(job->directory, "finding"), *parent = g_path_get_dirname(directory);
    g_autofree char *input_path = path_join(fresh, "input"), *report = path_join(fresh, "report.txt"),
                    *json_path = path_join(fresh, "finding.json");
    g_autofree char *program = path_join(fresh, "harness"),
                    *source = path_join(fresh, tree_is_cxx(job->source) ? "harness.cc" : "harness.c");
    g_autoptr(GBytes) text = read_bytes(job->source, G_MAXINT);
    g_autoptr(json_object) json = arena_finding_to_json(finding);
    remove_tree(fresh);
    return make_directory(fresh, 0755, NULL) && make_directory(parent, 0755, NULL) &&
           write_bytes(input_path, input, NULL) && write_text(report, crash->report, NULL) && text &&
           write_bytes(source, text, NULL) && link(job->program, program) == 0 && json_save(json, json_path, NULL) &&
           rename(fresh, directory) == 0;
}

bool finding_report(HarnessJob *job, GBytes *input)
{
    g_autoptr(Crash) crash = compile_harness(job, NULL) ? harness_job_replay(job, job->program, input, true) : NULL;
    if (!crash || !stack_innermost(crash->stack, PARTY_LIBRARY))
        return false;
    g_autofree char *key = crash_key(crash, job->public_names),
                    *id = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
    id[ID_LENGTH] = '\0';
    g_autofree char *directory = path_join(json_text(job->request, "run_directory"), "findings", id);
    g_autofree char *json_path = path_join(directory, "finding.json");
    if (!g_file_test(json_path, G_FILE_TEST_EXISTS)) {
        g_autoptr(GBytes) small = minimise(job, input, crash);
        g_autoptr(Crash) again = harness_job_replay(job, job->program, small, true);
        g_autofree char *other_key = again ? crash_key(again, job->public_names) : NULL;
        bool is_same = again && g_strcmp0(key, other_key) == 0;
        g_autoptr(ArenaFinding) finding = describe(job, is_same ? again : crash, key, id, is_same ? small : input);
        save(job, finding, is_same ? again : crash, is_same ? small : input, directory);
    }
    g_autoptr(json_object) json = json_load(json_path, NULL);
    if (!json)
        return true;
    g_autoptr(ArenaFinding) saved = arena_finding_from_json(json);
    if (saved->origin == BY_LLM && !harness_is_by_llm(job->harness))
        record_set_text(&saved->confirmed_by, job->harness->name);
    job_report("finding", arena_finding_to_json(saved));
    return true;
}

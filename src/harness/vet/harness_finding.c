#include "harness/vet/harness_finding.h"

#include "common/base/duration.h"
#include "common/base/files.h"
#include "common/job/job_answer.h"
#include "findings/input_minimiser.h"
#include "harness/library/source_tree.h"
#include "harness/records/arena_finding.h"
#include "harness/vet/trial_build.h"

#define MINIMISE_SECONDS 4
#define LEAST_TRIES 100 /* on a busy machine these get more time */
#define MOST_EXTENSIONS 3
#define LONGEST_INLINE_BYTES 64

/* Only the first failure is told, since the others have its cause. */
static void note_unsaved(HarnessJob *job, GError *error)
{
    if (!error)
        return;
    job->deadline = 0;
    if (job->unsaved) {
        g_error_free(error);
        return;
    }
    job->unsaved = error;
    job_report("unsaved", json_object_new_string(error->message));
}

void failure_save(HarnessJob *job, const FailedRun *run)
{
    g_autofree char *digest = input_digest(run->input);
    GError *error = NULL;
    if (!g_hash_table_contains(job->judged, digest))
        pending_save(job->directory, run, &error);
    note_unsaved(job, error);
}

void failure_close(HarnessJob *job, const FailedRun *run)
{
    char *digest = input_digest(run->input);
    if (!job->unsaved)
        pending_remove(job->directory, digest);
    g_hash_table_add(job->judged, digest);
}

char *failure_harness_text(const HarnessJob *job)
{
    return job->design ? source_write(job->design, job->learnt, NULL) : read_text(job->source, G_MAXINT);
}

/* A Judgement, with what it borrows. */
typedef struct {
    Judgement judgement;
    char *source;
    char *attachments[5];
} Evidence;

static void evidence_clear(Evidence *evidence)
{
    json_object_put(evidence->judgement.details);
    g_free(evidence->source);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Evidence, evidence_clear)

/* A trial fails on rules that the harness was never compiled with; there is then no program to keep. */
static bool gather(Evidence *evidence, const HarnessJob *job, const Crash *crash, const char *harness_text,
                   GError **error)
{
    g_autofree char *now = harness_text ? NULL : failure_harness_text(job),
                    *compiled = read_text(job->source, G_MAXINT);
    const char *text = harness_text ? harness_text : now;
    bool has_program = g_strcmp0(text, compiled) == 0 && g_file_test(job->program, G_FILE_TEST_IS_EXECUTABLE);
    *evidence = (Evidence){.judgement = {.report = crash ? crash->report : NULL,
                                         .build = json_text(job->build, "fingerprint"),
                                         .root = json_text(job->build, "tree"),
                                         .details = arena_finding_details(job->harness, job->build),
                                         .attachments = evidence->attachments},
                           .source = path_join(job->directory, "failed-harness")};
    json_set_flag(evidence->judgement.details, "has_program", has_program);
    json_set_flag(evidence->judgement.details, "halts", job->halts);
    evidence->attachments[0] = tree_is_cxx(job->source) ? "harness.cc" : "harness.c";
    evidence->attachments[1] = evidence->source;
    evidence->attachments[2] = has_program ? "harness" : NULL;
    evidence->attachments[3] = job->program;
    return write_text(evidence->source, text ? text : "", error);
}

static void keep_unconfirmed(HarnessJob *job, const FailedRun *run, const Crash *crash, const char *harness_text,
                             const char *reason, bool is_unreproduced)
{
    GError *error = NULL;
    g_auto(Evidence) evidence = {0};
    /* With no report, runs are grouped by their reason, and a group has one harness. */
    g_autofree char *whole = crash ? g_strdup(reason) : g_strdup_printf("%s: %s", job->harness->name, reason);
    if (gather(&evidence, job, crash, harness_text, &error)) {
        evidence.judgement.reason = whole;
        evidence.judgement.is_unreproduced = is_unreproduced;
        finding_free(finding_folder_add(job->findings, run, &evidence.judgement, NULL, &error));
    }
    note_unsaved(job, error);
}

void failure_doubt(HarnessJob *job, const FailedRun *run, const Crash *crash, const char *harness_text,
                   const char *reason)
{
    keep_unconfirmed(job, run, crash, harness_text, reason, false);
}

void failure_doubt_for_now(HarnessJob *job, const FailedRun *run, const Crash *crash, const char *reason)
{
    keep_unconfirmed(job, run, crash, NULL, reason, true);
}

static Finding *finding_of(const HarnessJob *job, const Crash *crash)
{
    return crash ? finding_folder_match(job->findings, crash->report, json_text(job->build, "fingerprint")) : NULL;
}

typedef struct {
    HarnessJob *job;
    const Finding *finding;
    bool symbolises; /* each candidate's report, so that another bug of the same kind cannot pass for this one */
    int tries;
} Minimising;

static bool is_of_finding(const Minimising *minimising, const Crash *crash)
{
    g_autoptr(Finding) match = finding_of(minimising->job, crash);
    return match && g_str_equal(match->id, minimising->finding->id);
}

static GBytes *still_fails(GBytes *candidate, void *data)
{
    Minimising *minimising = data;
    HarnessJob *job = minimising->job;
    minimising->tries++;
    TrialReply reply;
    /* The trial answers without starting a process. */
    if (job->trial && (trial_run(job, &(Experiment){.input = candidate}, &reply) || reply.ending == TRIAL_EXCESSIVE))
        return NULL;
    g_autoptr(Crash) crash = job->trial ? trial_report(job, &(Experiment){.input = candidate})
                                        : harness_job_replay(job, candidate, minimising->symbolises);
    if (!crash)
        return NULL;
    bool is_alike = job->trial || minimising->symbolises ? is_of_finding(minimising, crash)
                                                         : g_str_equal(crash->report->kind, minimising->finding->kind);
    if (is_alike)
        return g_bytes_ref(candidate);
    g_autoptr(Finding) other = finding_of(job, crash);
    if (!other)
        failure_save(job, &(FailedRun){.input = candidate, .origin = "minimiser"});
    return NULL;
}

/* A script may hold the failing bytes itself, and no single cut then moves them to the payload. */
static GBytes *shortest_input(Minimising *minimising, GBytes *input, double deadline)
{
    g_autoptr(GBytes) small = input_minimise(input, deadline, still_fails, minimising);
    size_t size = g_bytes_get_size(small), script = minimising->job->trial ? trial_script_start(small) : size;
    for (size_t start = script; start < size && size - script <= LONGEST_INLINE_BYTES && seconds_now() < deadline;
         start++) {
        g_autoptr(GBytes) end = g_bytes_new_from_bytes(small, start, size - start),
                          failing = still_fails(end, minimising);
        if (failing)
            return input_minimise(failing, deadline, still_fails, minimising);
    }
    return g_steal_pointer(&small);
}

/* *had_time is false if the end of the run cut it short. */
static GBytes *shortest_in_time(Minimising *minimising, GBytes *input, bool *had_time)
{
    GBytes *small = g_bytes_ref(input);
    for (int extensions = 0;; extensions++) {
        double wanted = seconds_now() + MINIMISE_SECONDS, deadline = MIN(wanted, minimising->job->deadline + 0.5);
        g_autoptr(GBytes) before = small;
        small = shortest_input(minimising, before, deadline);
        *had_time = deadline == wanted || seconds_now() < deadline;
        if (seconds_now() < wanted || !*had_time || minimising->tries >= LEAST_TRIES || extensions == MOST_EXTENSIONS)
            return small;
    }
}

static bool minimise(HarnessJob *job, const Finding *finding, GBytes *input, GError **error)
{
    for (int round = 0; round < (job->trial ? 1 : 2); round++) {
        Minimising minimising = {.job = job, .finding = finding, .symbolises = round > 0};
        bool had_time;
        g_autoptr(GBytes) small = shortest_in_time(&minimising, input, &had_time);
        g_autoptr(Crash) crash = harness_job_replay(job, small, true);
        g_auto(Evidence) evidence = {0};
        if (!is_of_finding(&minimising, crash)) {
            failure_save(job, &(FailedRun){.input = small, .origin = "minimiser"});
            continue;
        }
        return (int64_t)g_bytes_get_size(small) > finding->input_bytes ||
               (gather(&evidence, job, crash, NULL, error) &&
                finding_folder_set_input(job->findings, finding->id, small, &evidence.judgement, had_time, error));
    }
    return true;
}

/* What the judge holds against an LLM's harness says nothing about another that crashes alike. */
static bool is_second_witness(const HarnessJob *job, const Finding *finding)
{
    return g_strcmp0(json_text(finding->details, "tier"), harness_origin_names[BY_LLM]) == 0 &&
           !harness_is_by_llm(job->harness) && !json_text(finding->details, "confirmed_by");
}

static void note_witness(Finding *finding, void *name)
{
    json_set_text(finding->details, "confirmed_by", name);
    json_set_flag(finding->details, "dismissed", false);
    g_clear_pointer(&finding->reason, g_free);
}

static bool needs_minimising(const HarnessJob *job, const Finding *finding)
{
    return !finding->reason && !finding->is_minimised && !finding->is_hang &&
           g_strcmp0(json_text(finding->details, "harness"), job->harness->name) == 0;
}

static bool keep_confirmed(HarnessJob *job, const FailedRun *run, const Crash *crash, GError **error)
{
    g_autoptr(Finding) known = finding_of(job, crash);
    bool is_witness =
        known && (!known->reason || json_flag(known->details, "dismissed")) && is_second_witness(job, known);
    if (is_witness && !finding_folder_change(job->findings, known->id, note_witness, job->harness->name, error))
        return false;
    g_auto(Evidence) evidence = {0};
    if (!gather(&evidence, job, crash, NULL, error))
        return false;
    if (known && json_flag(known->details, "dismissed") && !is_witness)
        evidence.judgement.reason = known->reason;
    g_autoptr(Finding) finding = finding_folder_add(job->findings, run, &evidence.judgement, NULL, error);
    if (!finding || (needs_minimising(job, finding) && !minimise(job, finding, run->input, error)))
        return false;
    job_report("finding", finding_to_json(finding));
    return true;
}

void failure_confirm(HarnessJob *job, const FailedRun *run, const Crash *crash)
{
    GError *error = NULL;
    keep_confirmed(job, run, crash, &error);
    note_unsaved(job, error);
}

bool failure_is_known(HarnessJob *job, const FailedRun *run, const Crash *crash)
{
    g_autoptr(Finding) known = finding_of(job, crash);
    if (!known || !finding_is_open(known) || needs_minimising(job, known) || is_second_witness(job, known))
        return false;
    /* With a reason, the run takes the place of none. */
    keep_unconfirmed(job, run, crash, NULL, "it crashes as an earlier input did", true);
    return true;
}

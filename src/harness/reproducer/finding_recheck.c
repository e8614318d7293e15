#include "harness/reproducer/finding_recheck.h"

#include <unistd.h>

#include "common/base/files.h"
#include "common/base/log.h"
#include "findings/finding_replay.h"
#include "harness/library/library_build.h"
#include "harness/library/source_tree.h"
#include "harness/records/arena_finding.h"
#include "harness/vet/harness_compile.h"
#include "harness/vet/harness_finding.h"

#define JOB_SECONDS 3600

static bool has_same_content(const char *first, const char *second)
{
    g_autoptr(GBytes) a = read_bytes(first, G_MAXINT), b = read_bytes(second, G_MAXINT);
    return a && b && g_bytes_equal(a, b);
}

/* A harness that came with the library needs the files around it, and may itself have been mended. */
static json_object *source_for(const Finding *finding, json_object *build)
{
    g_autofree char *in_c = finding_path(finding, "harness.c"), *in_cxx = finding_path(finding, "harness.cc");
    const char *kept = g_file_test(in_c, G_FILE_TEST_EXISTS) ? in_c : in_cxx;
    json_each (own, json_member(build, "own_harnesses")) {
        const char *path = json_text(own, "path");
        if (g_strcmp0(tree_short_path(build, path), json_text(finding->details, "own_source")) == 0 ||
            has_same_content(path, kept))
            return json_object_get(own);
    }
    json_object *source = json_object_new_object();
    json_set_text(source, "path", kept);
    return source;
}

typedef struct {
    HarnessJob *job;
    bool is_first; /* of the finding's inputs; the others may be from other harnesses */
} Recheck;

/* What ran the finding's input is now built as one of the library's own, but the records must name it as it was. */
static void keep_other_fault(const Recheck *recheck, const Finding *finding, GBytes *input, const Crash *crash)
{
    HarnessJob *job = recheck->job;
    FailedRun run = {.input = input, .origin = "replay"};
    if (recheck->is_first && !finding->reason && crash->stack->len > 0 && !frame_at(crash->stack, 0)->is_harness) {
        failure_confirm(job, &run, crash);
        return;
    }
    g_autofree char *reason =
        g_strdup_printf("an input of the finding %s now fails in this way, perhaps through its harness", finding->id);
    failure_doubt_for_now(job, &run, crash, reason);
}

static bool run_input(const Finding *finding, GBytes *input, FaultReport **report, void *data, GError **error)
{
    Recheck *recheck = data;
    HarnessJob *job = recheck->job;
    g_autoptr(Crash) crash = NULL;
    if (!harness_job_try(job, input, true, &crash, error))
        return false;
    if (crash && finding_is_same_bug(job->findings, finding, crash->report, json_text(job->build, "fingerprint")))
        *report = g_steal_pointer(&crash->report);
    else if (crash)
        keep_other_fault(recheck, finding, input, crash);
    recheck->is_first = false;
    if (job->unsaved)
        g_propagate_error(error, g_steal_pointer(&job->unsaved));
    return !*error;
}

/* Nothing shows any more whether the library still has the fault. */
static bool doubt_unbuilt(const HarnessJob *job, const Finding *finding, GError **error)
{
    g_autofree char *reason = g_strconcat("its harness does not suit the current source: ", job->harness->reason, NULL);
    log_warning("cannot replay the finding %s, since %s", finding->id, reason);
    return finding->reason || finding->state == FINDING_FIXED ||
           finding_folder_set_reason(job->findings, finding->id, reason, error);
}

static bool recheck(json_object *request, json_object *build, const Finding *finding, const char *directory,
                    GError **error)
{
    g_autoptr(json_object) own_request = json_object_new_object();
    json_share(own_request, request, "run_directory", "build_directory", NULL);
    json_set_text(own_request, "harness_directory", directory);
    json_set_number(own_request, "work_seconds", JOB_SECONDS);
    json_object *record = json_map(own_request, "record");
    json_object_object_add(record, "own", source_for(finding, build));
    json_set_text(record, "name", json_text(finding->details, "harness"));
    json_share(record, finding->details, "configuration", NULL);
    g_autoptr(HarnessJob) job = harness_job_open(own_request, error);
    if (!job)
        return false;
    if (!compile_harness(job, error))
        return !*error && doubt_unbuilt(job, finding, error);
    if (g_strcmp0(json_text(finding->details, "tier"), harness_origin_names[BY_LLM]) == 0)
        job->harness->origin = BY_LLM;
    harness_job_set_halting(job, arena_finding_needs_halting(finding->details));
    Replayer replayer = {run_input, &(Recheck){job, true}, json_text(build, "fingerprint"), json_text(build, "tree")};
    /* Replaying shows that it fails, and not whose fault that is. */
    return finding_replay(job->findings, finding, &replayer, error) &&
           (!finding->reason || finding_folder_set_reason(job->findings, finding->id, finding->reason, error));
}

json_object *recheck_findings(json_object *request, GError **error)
{
    g_autofree char *lock = path_join(json_text(request, "run_directory"), "replaying.lock");
    g_autoptr(json_object) build = library_build_load(json_text(request, "build_directory"), error);
    int held = build ? lock_file(lock, JOB_SECONDS, error) : -1;
    if (held < 0)
        return NULL;
    g_autofree char *scratch = path_join(json_text(request, "run_directory"), "replaying");
    remove_tree(scratch);
    json_each (id, json_member(request, "ids")) {
        g_autofree char *directory =
            path_join(json_text(request, "run_directory"), FINDINGS_FOLDER, json_object_get_string(id));
        g_autoptr(Finding) finding = *error ? NULL : finding_load(directory, error);
        if (finding)
            recheck(request, build, finding, scratch, error);
        remove_tree(scratch);
    }
    close(held);
    return *error ? NULL : json_object_new_object();
}

/*
 * The `triage` job: replays, groups and minimises crashes and hangs.
 *
 * It replays the findings whose ids are in `replay`, judges the pending runs of `findings` and then `files`, and
 * minimises the inputs that wait for it. It prints `{"finding": {...}}` for each finding that is new, newly confirmed
 * or back. `done` has `replayed` and `files`, the numbers that it got through.
 *
 * - `files`: saved inputs, each with its path as `source`, and `origin`, `hang`, `signal` and `bypassed`
 * - `slice_seconds`, `last`: it begins nothing new after that time; with `last`, it also stops minimising then
 * - `hang_seconds`, `memory_bytes`: the limits of a run
 * - `sample`: optional: the path of an input that passes; a hang must take five times as long
 * - `guards`: those that patched binaries have bypassed
 */
#include "campaign/afl/afl_file.h"
#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "engine/checksum/guard_detection.h"
#include "engine/search/quick/fork_server.h"
#include "engine/triage/crash_minimising.h"
#include "programs/aafl-worker/worker_job.h"

#define MOST_INPUT_BYTES (100 << 20) /* the most that AFL++ can be built for */
#define LONGEST_SAMPLE_SECONDS 5.0
#define HANGS_OVER_SAMPLE 5
#define LEAST_SCREENED_SEEDS 50

typedef struct {
    WorkerJob *job;
    Triage triage;
    double enough; /* nothing more is begun after this */
    bool has_worked, knows_sample;
} TriageJob;

/* Every job gets something done, however short its time. */
static bool may_go_on(TriageJob *work)
{
    bool may = !work->has_worked || seconds_now() < work->enough;
    work->has_worked = true;
    return may;
}

static void tell_of_news(const Finding *finding)
{
    g_autofree char *title = finding_title(finding);
    json_object *news = finding_to_json(finding);
    json_set_text(news, "title", title);
    job_report("finding", news);
}

/* Without a fuzzer's limit, a run hangs only if it takes much longer than the user's sample. */
static bool allow_for_sample(TriageJob *work, GError **error)
{
    const char *path = json_text(work->job->request, "sample");
    g_autoptr(GBytes) sample = path && !work->knows_sample ? job_read_input(path) : NULL;
    g_autoptr(FaultReport) report = NULL;
    work->knows_sample = true;
    if (!sample)
        return true;
    if (!crash_replay(&work->triage.replayer, sample, LONGEST_SAMPLE_SECONDS, NULL, &report, error))
        return false;
    double seconds = report ? 0 : HANGS_OVER_SAMPLE * work->triage.replayer.seconds;
    work->triage.hang_seconds = MAX(work->triage.hang_seconds, seconds);
    return true;
}

static bool is_seed(const FailedRun *run)
{
    return g_strcmp0(run->origin, "seed") == 0;
}

static bool judge(TriageJob *work, const FailedRun *run, double written, GError **error)
{
    g_autoptr(Finding) finding = NULL;
    if ((run->is_hang && !allow_for_sample(work, error)) || !triage_run(&work->triage, run, written, &finding, error))
        return false;
    if (!finding || finding->reason || !is_seed(run))
        return true;
    g_autofree char *title = finding_title(finding);
    job_warn("the seed %s %s the target: %s (finding %s)", run->source, finding->is_hang ? "hangs" : "crashes", title,
             finding->id);
    return true;
}

static bool replay_findings(TriageJob *work, json_object *done, GError **error)
{
    int64_t count = 0;
    json_each (id, json_member(work->job->request, "replay")) {
        if (!may_go_on(work))
            break;
        g_autofree char *directory = path_join(finding_folder_path(work->triage.folder), json_object_get_string(id));
        g_autoptr(Finding) finding = finding_load(directory, NULL);
        if (finding && ((finding->is_hang && !allow_for_sample(work, error)) ||
                        !triage_replay_finding(&work->triage, finding, error)))
            return false;
        count++;
    }
    json_set_integer(done, "replayed", count);
    return true;
}

static bool judge_pending(TriageJob *work, GError **error)
{
    const char *folder = finding_folder_path(work->triage.folder);
    g_autoptr(GPtrArray) digests = pending_list(folder);
    /* An input that kills the worker must not keep all the others waiting. */
    unsigned first = g_random_int();
    for (unsigned i = 0; i < digests->len && may_go_on(work); i++) {
        const char *digest = digests->pdata[(first % digests->len + i) % digests->len];
        g_autoptr(FailedRun) run = pending_load(folder, digest);
        if (!run && pending_has(folder, digest))
            return fail(error, "cannot read the crash %s in %s/pending", digest, folder);
        if (run && !judge(work, run, 0, error))
            return false;
    }
    return true;
}

/*
 * Few seeds fail, and the fork server shows which far sooner than a replay of each would. It knows no limit on memory.
 * NULL if it is of no use.
 */
static ForkServer *screen_for_seeds(const TriageJob *work, json_object *notes)
{
    unsigned seeds = 0;
    json_each (note, notes)
        seeds += g_strcmp0(json_text(note, "origin"), "seed") == 0;
    bool is_of_use = seeds >= LEAST_SCREENED_SEEDS && work->triage.replayer.memory_bytes == 0;
    return is_of_use ? fork_server_new(work->job->engine.launcher, NULL) : NULL;
}

static bool passes_screen(const TriageJob *work, ForkServer *screen, GBytes *seed)
{
    return screen && g_bytes_get_size(seed) <= TARGET_MAX_INPUT_BYTES &&
           fork_server_run(screen, seed, work->triage.hang_seconds).ending == ENDING_EXITED;
}

/* A file that has gone was moved by a fuzzer that resumes, and is offered again under its new name. */
static bool judge_files(TriageJob *work, json_object *done, GError **error)
{
    json_object *notes = json_member(work->job->request, "files");
    g_autoptr(GHashTable) counted = json_count(notes) ? finding_folder_digests(work->triage.folder) : NULL;
    g_autoptr(ForkServer) screen = screen_for_seeds(work, notes);
    int64_t count = 0;
    json_each (note, notes) {
        if (!may_go_on(work))
            break;
        count++;
        g_autofree char *path = real_path(json_text(note, "source"));
        GBytes *input = read_bytes(path, MOST_INPUT_BYTES);
        g_autoptr(FailedRun) run = input ? failed_run_new(input, note) : NULL;
        bool is_new = run && g_hash_table_add(counted, input_digest(input));
        if (run && (is_seed(run) ? !passes_screen(work, screen, input) : is_new) &&
            !judge(work, run, afl_file_modified(path, ""), error))
            return false;
    }
    json_set_integer(done, "files", count);
    return true;
}

static bool minimise_findings(TriageJob *work, GError **error)
{
    g_autoptr(GPtrArray) findings = finding_folder_list(work->triage.folder);
    double deadline = json_flag(work->job->request, "last") ? work->enough : G_MAXDOUBLE;
    /* Crashes matter more than hangs, and are much quicker. */
    for (int hangs = 0; hangs < 2; hangs++)
        each_of (const Finding, finding, findings)
            if (finding->is_hang == hangs && finding_awaits_minimising(finding) && may_go_on(work) &&
                !triage_minimise(&work->triage, finding, deadline, error))
                return false;
    return true;
}

/* A guard of an earlier build is passed over. */
static GHashTable *current_guards(const WorkerJob *job)
{
    GHashTable *guards = g_hash_table_new(NULL, NULL);
    json_each (record, json_member(job->request, "guards")) {
        g_autoptr(Guard) guard = guard_from_json(record);
        if (guard)
            guard_add_to_bypassed(guard, job->engine.launcher->modules, guards);
    }
    return guards;
}

json_object *run_triage(WorkerJob *job, GError **error)
{
    const json_object *request = job->request;
    if (!json_text(request, "findings")) {
        fail(error, "the job has no folder of findings");
        return NULL;
    }
    g_autoptr(FindingFolder) folder = finding_folder_open(json_text(request, "findings"));
    g_autoptr(GHashTable) guards = current_guards(job);
    job->engine.deadline = G_MAXDOUBLE;
    TriageJob work = {job,
                      {&job->engine,
                       folder,
                       {.launcher = job->engine.launcher, .memory_bytes = json_integer(request, "memory_bytes")},
                       json_number(request, "hang_seconds"),
                       guards,
                       tell_of_news},
                      .enough = seconds_now() + json_number(request, "slice_seconds")};
    g_autoptr(json_object) done = json_object_new_object();
    bool has_worked = replay_findings(&work, done, error) && judge_pending(&work, error) &&
                      judge_files(&work, done, error) && minimise_findings(&work, error);
    crash_replayer_clear(&work.triage.replayer);
    return has_worked ? g_steal_pointer(&done) : NULL;
}

#include "campaign/triage/triage_backlog.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "campaign/afl/afl_findings.h"
#include "campaign/bypass/patched_campaign.h"
#include "campaign/triage/triage_target.h"
#include "common/base/duration.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "findings/finding_folder.h"

#define BATCH_FILES 2000
#define Z3_SECONDS 2.0 /* for a repair */
#define FINISHING_SLICE_SECONDS 10.0

/* In the order in which they are judged. */
enum file_kind { FILE_CRASH, FILE_PATCHED_CRASH, FILE_HANG, FILE_PATCHED_HANG, FILE_SEED, FILE_KINDS };

static const struct {
    const char *origin;
    bool is_hang, is_bypassed;
} kinds[FILE_KINDS] = {
    [FILE_CRASH] = {"fuzzer", false, false}, [FILE_PATCHED_CRASH] = {"patched", false, true},
    [FILE_HANG] = {"fuzzer", true, false},   [FILE_PATCHED_HANG] = {"patched", true, true},
    [FILE_SEED] = {"seed", false, false},
};

struct TriageBacklog {
    FindingFolder *folder;
    char *output;
    const Target *target;
    json_object *record;
    bool has_saved_record;
    AflFindings *saved[FILE_SEED]; /* NULL without an output directory */
    GQueue paths[FILE_KINDS];
    GQueue replays;    /* ids */
    char *seed_list;   /* a hash of the seeds' paths, until all have been run */
    bool has_own_work; /* the folder has pending runs, or inputs to minimise */
};

static char *state_path(const TriageBacklog *backlog, const char *name)
{
    g_autofree char *state = store_state_directory_of(backlog->output);
    return path_join(state, name);
}

/* Release 0.1.0 kept there what crashed only a patched binary. */
static void add_old_unconfirmed(TriageBacklog *backlog)
{
    g_autofree char *directory = state_path(backlog, "unconfirmed");
    g_autoptr(GPtrArray) paths = files_below(directory);
    each_of (const char, path, paths)
        g_queue_push_tail(&backlog->paths[FILE_PATCHED_CRASH], g_strdup(path));
}

TriageBacklog *triage_backlog_new(const char *folder, const char *output, const Target *target, json_object *record)
{
    TriageBacklog *backlog = g_new(TriageBacklog, 1);
    *backlog = (TriageBacklog){finding_folder_open(folder), g_strdup(output), target, .record = record};
    if (!output)
        return backlog;
    g_autofree char *patched = patched_campaign_output(backlog->output);
    for (int kind = 0; kind < FILE_SEED; kind++)
        backlog->saved[kind] = afl_findings_of_all_runs(kinds[kind].is_bypassed ? patched : output,
                                                        kinds[kind].is_hang ? AFL_HANGS : AFL_CRASHES);
    add_old_unconfirmed(backlog);
    return backlog;
}

void triage_backlog_free(TriageBacklog *backlog)
{
    if (!backlog)
        return;
    for (int kind = 0; kind < FILE_KINDS; kind++) {
        if (kind < FILE_SEED)
            afl_findings_free(backlog->saved[kind]);
        g_queue_clear_full(&backlog->paths[kind], g_free);
    }
    g_queue_clear_full(&backlog->replays, g_free);
    finding_folder_free(backlog->folder);
    json_object_put(backlog->record);
    g_free(backlog->seed_list);
    g_free(backlog->output);
    g_free(backlog);
}

void triage_backlog_add_seeds(TriageBacklog *backlog, char *const *paths)
{
    g_autoptr(GString) list = g_string_new(NULL);
    struct stat file;
    for (char *const *path = paths; *path; path++)
        if (stat(*path, &file) == 0)
            g_string_append_printf(list, "%s %jd\n", *path, (intmax_t)file.st_mtime);
    g_autofree char *hash = sha256_of_bytes(list->str, list->len), *mark = state_path(backlog, "seeds.run");
    g_autofree char *earlier = read_text(mark, strlen(hash));
    if (g_strcmp0(earlier, hash) == 0)
        return;
    for (; *paths; paths++)
        g_queue_push_tail(&backlog->paths[FILE_SEED], g_strdup(*paths));
    backlog->seed_list = g_steal_pointer(&hash);
}

void triage_backlog_add_replay(TriageBacklog *backlog, const char *id)
{
    g_autoptr(GPtrArray) findings = finding_folder_list(backlog->folder);
    each_of (const Finding, finding, findings)
        if (!id || g_str_equal(id, finding->id))
            g_queue_push_tail(&backlog->replays, g_strdup(finding->id));
}

/* A copy of a finding's input, which aafl has put among the fuzzer's crashes, has been judged already. */
static bool add_file(const AflFinding *saved, void *paths)
{
    struct stat file;
    if (stat(saved->path, &file) < 0 || file.st_size == 0) /* afl-fuzz has yet to write it */
        return false;
    if (!strstr(saved->name, AFL_FINDING_FIELD))
        g_queue_push_tail(paths, g_strdup(saved->path));
    return true;
}

static bool awaits_minimising(const FindingFolder *folder)
{
    g_autoptr(GPtrArray) findings = finding_folder_list(folder);
    each_of (const Finding, finding, findings)
        if (finding_awaits_minimising(finding))
            return true;
    return false;
}

bool triage_backlog_refresh(TriageBacklog *backlog, bool takes_patched)
{
    const char *folder = finding_folder_path(backlog->folder);
    if (!backlog->has_saved_record && g_file_test(folder, G_FILE_TEST_IS_DIR)) {
        backlog->has_saved_record = triage_target_save(backlog->record, folder, NULL);
        backlog->has_own_work = awaits_minimising(backlog->folder);
    }
    g_autoptr(GPtrArray) pending = backlog->has_own_work ? NULL : pending_list(folder);
    backlog->has_own_work |= pending && pending->len > 0;
    bool has_work = backlog->has_own_work || backlog->replays.length > 0;
    for (int kind = 0; kind < FILE_KINDS; kind++) {
        if (backlog->output && kind < FILE_SEED && (kind != FILE_PATCHED_CRASH || takes_patched))
            afl_findings_refresh(backlog->saved[kind], add_file, &backlog->paths[kind]);
        has_work |= backlog->paths[kind].length > 0;
    }
    return has_work;
}

unsigned triage_backlog_count_crashes(const TriageBacklog *backlog)
{
    return backlog->paths[FILE_CRASH].length;
}

/* A job has files of one kind, the first that has any. */
static enum file_kind next_kind(const TriageBacklog *backlog)
{
    enum file_kind kind = 0;
    while (kind < FILE_SEED && backlog->paths[kind].length == 0)
        kind++;
    return kind;
}

static json_object *note_for(const char *path, enum file_kind kind)
{
    g_autofree char *name = g_path_get_basename(path);
    return failed_run_note(&(FailedRun){.origin = strstr(name, AFL_REPAIRED_FIELD) ? "repair" : kinds[kind].origin,
                                        .source = path,
                                        .is_hang = kinds[kind].is_hang,
                                        .signal = afl_signal_in_name(name),
                                        .is_bypassed = kinds[kind].is_bypassed});
}

json_object *triage_backlog_request(const TriageBacklog *backlog, double seconds)
{
    json_object *request = job_request_new("triage", target_to_json(backlog->target), (char *[]){NULL}, 0);
    json_set_text(request, "findings", finding_folder_path(backlog->folder));
    json_set_number(request, "z3_seconds", Z3_SECONDS);
    json_set_number(request, "slice_seconds", seconds);
    json_share(request, backlog->record, "hang_seconds", "memory_bytes", "sample", NULL);
    json_object_object_add(request, "guards",
                           backlog->output ? patched_guards_load(backlog->output) : json_object_new_array());
    for (const GList *link = backlog->replays.head; link; link = link->next)
        json_append_text(json_list(request, "replay"), link->data);
    enum file_kind kind = next_kind(backlog);
    json_object *files = json_list(request, "files");
    for (const GList *link = backlog->paths[kind].head; link && json_count(files) < BATCH_FILES; link = link->next)
        json_object_array_add(files, note_for(link->data, kind));
    json_set_integer(request, "file_kind", kind);
    return request;
}

void triage_backlog_take(TriageBacklog *backlog, const json_object *request, const json_object *done)
{
    GQueue *paths = &backlog->paths[json_integer(request, "file_kind")];
    for (int64_t i = 0; i < json_integer(done, "replayed"); i++)
        g_free(g_queue_pop_head(&backlog->replays));
    for (int64_t i = 0; i < json_integer(done, "files"); i++)
        g_free(g_queue_pop_head(paths));
    /* The first input may be what killed the worker. */
    if (!done && paths->length > 0)
        g_queue_push_tail(paths, g_queue_pop_head(paths));
    backlog->has_own_work = awaits_minimising(backlog->folder);
    if (!backlog->seed_list || backlog->paths[FILE_SEED].length > 0)
        return;
    g_autofree char *mark = state_path(backlog, "seeds.run"), *hash = g_steal_pointer(&backlog->seed_list);
    write_text(mark, hash, NULL); /* else they are run again at the next start */
}

bool triage_backlog_finish(TriageBacklog *backlog, double seconds, JobResultFunc on_result, void *data, GError **error)
{
    for (double deadline = seconds_now() + seconds;
         triage_backlog_refresh(backlog, true) && seconds_now() < deadline;) {
        double left = deadline - seconds_now();
        g_autoptr(json_object) request = triage_backlog_request(backlog, MIN(left, FINISHING_SLICE_SECONDS)),
                               done = NULL;
        json_set_flag(request, "last", isfinite(left));
        json_set_number(request, "seconds", isfinite(left) ? left : 0);
        if (!job_run(request, on_result, data, &done, error))
            return false;
        if (!done)
            break;
        triage_backlog_take(backlog, request, done);
    }
    return true;
}

typedef struct {
    GHashTable *counted; /* digests */
    unsigned unjudged;
} Tally;

static bool tally_file(const AflFinding *saved, void *data)
{
    Tally *tally = data;
    g_autoptr(GBytes) input = strstr(saved->name, AFL_FINDING_FIELD) ? NULL : read_bytes(saved->path, G_MAXINT);
    tally->unjudged += input && g_bytes_get_size(input) > 0 && g_hash_table_add(tally->counted, input_digest(input));
    return true;
}

unsigned triage_count_unjudged(const char *folder, const char *output)
{
    g_autoptr(FindingFolder) findings = finding_folder_open(folder);
    g_autoptr(GHashTable) counted = finding_folder_digests(findings);
    Tally tally = {.counted = counted};
    g_autoptr(GPtrArray) pending = pending_list(folder);
    each_of (const char, digest, pending) {
        g_autoptr(FailedRun) run = pending_load(folder, digest);
        tally.unjudged += run && !run->is_hang && !run->is_bypassed && g_hash_table_add(counted, g_strdup(digest));
    }
    g_autoptr(AflFindings) crashes = output ? afl_findings_of_all_runs(output, AFL_CRASHES) : NULL;
    if (crashes)
        afl_findings_refresh(crashes, tally_file, &tally);
    return tally.unjudged;
}

#include "findings/finding_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/log.h"
#include "findings/fault_signature.h"

#define ID_LENGTH 10
#define LOCK_SECONDS 60
#define INPUTS_KEPT 8
/* Without a stack, one group may hold many bugs. */
#define INPUTS_KEPT_WITHOUT_STACK 1000

struct FindingFolder {
    char *path;
    GHashTable *ids; /* by signature; other processes may have added more */
};

typedef int FolderLock;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(FolderLock, close, -1)

FindingFolder *finding_folder_open(const char *path)
{
    FindingFolder *folder = g_new(FindingFolder, 1);
    *folder = (FindingFolder){g_canonicalize_filename(path, NULL),
                              g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    return folder;
}

void finding_folder_free(FindingFolder *folder)
{
    if (!folder)
        return;
    g_hash_table_unref(folder->ids);
    g_free(folder->path);
    g_free(folder);
}

const char *finding_folder_path(const FindingFolder *folder)
{
    return folder->path;
}

static FolderLock lock_folder(const FindingFolder *folder, GError **error)
{
    g_autofree char *path = path_join(folder->path, ".lock");
    return make_directory(folder->path, 0700, error) ? lock_file(path, LOCK_SECONDS, error) : -1;
}

static int oldest_first(const void *first, const void *second)
{
    const Finding *a = *(Finding *const *)first, *b = *(Finding *const *)second;
    int order = g_strcmp0(a->found_at, b->found_at);
    return order ? order : strcmp(a->id, b->id);
}

GPtrArray *finding_folder_list(const FindingFolder *folder)
{
    GPtrArray *findings = g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
    g_autoptr(GDir) entries = g_dir_open(folder->path, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *directory = path_join(folder->path, name), *record = path_join(directory, FINDING_RECORD);
        if (*name == '.' || !g_file_test(record, G_FILE_TEST_EXISTS))
            continue;
        g_autoptr(GError) error = NULL;
        Finding *finding = finding_load(directory, &error);
        if (finding)
            g_ptr_array_add(findings, finding);
        else if (!g_quark_try_string(record) && g_quark_from_string(record)) /* once for each */
            log_warning("%s; the finding's inputs are still in that folder", error->message);
    }
    g_ptr_array_sort(findings, oldest_first);
    return findings;
}

static Finding *load(const FindingFolder *folder, const char *id, GError **error)
{
    g_autofree char *directory = path_join(folder->path, id);
    return finding_load(directory, error);
}

static Finding *look_up(const FindingFolder *folder, const GPtrArray *signatures)
{
    each_of (char, signature, signatures)
        if (g_hash_table_contains(folder->ids, signature))
            return load(folder, g_hash_table_lookup(folder->ids, signature), NULL);
    return NULL;
}

static Finding *find(FindingFolder *folder, const GPtrArray *signatures)
{
    Finding *known = look_up(folder, signatures);
    if (known)
        return known;
    g_autoptr(GPtrArray) findings = finding_folder_list(folder);
    g_hash_table_remove_all(folder->ids);
    each_of (Finding, finding, findings)
        each_of (char, signature, finding->signatures)
            if (!g_hash_table_contains(folder->ids, signature))
                g_hash_table_insert(folder->ids, g_strdup(signature), g_strdup(finding->id));
    return look_up(folder, signatures);
}

Finding *finding_folder_match(FindingFolder *folder, const FaultReport *report, const char *build)
{
    g_autoptr(GPtrArray) signatures = fault_signatures(report, build);
    return find(folder, signatures);
}

static char *read_digests(const Finding *finding)
{
    g_autofree char *path = finding_path(finding, FINDING_DIGESTS);
    char *text = read_text(path, G_MAXINT);
    return text ? text : g_strdup("");
}

GHashTable *finding_folder_digests(const FindingFolder *folder)
{
    GHashTable *digests = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) findings = finding_folder_list(folder);
    each_of (Finding, finding, findings) {
        g_autofree char *text = read_digests(finding);
        char *rest = NULL;
        for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
            g_hash_table_add(digests, g_strdup(line));
    }
    return digests;
}

static bool write_file(const Finding *finding, const char *name, const char *text, GError **error)
{
    g_autofree char *path = finding_path(finding, name);
    g_autoptr(GBytes) bytes = g_bytes_new_static(text, strlen(text));
    return write_private_bytes(path, bytes, error);
}

static bool store_record(const Finding *finding, GError **error)
{
    g_autoptr(json_object) record = finding_to_record(finding);
    return write_file(finding, FINDING_RECORD, json_line(record), error);
}

static bool keep_input(const Finding *finding, GBytes *input, GError **error)
{
    g_autofree char *inputs = finding_path(finding, FINDING_INPUTS), *digest = input_digest(input);
    g_autofree char *path = path_join(inputs, digest);
    return g_file_test(path, G_FILE_TEST_EXISTS) ||
           (make_directory(inputs, 0700, error) && write_private_bytes(path, input, error));
}

/* A link saves the room of a harness's program, which may be large. */
static bool attach(const Finding *finding, const char *name, const char *file, GError **error)
{
    g_autofree char *path = finding_path(finding, name), *fresh = g_strconcat(path, ".new", NULL);
    struct stat status;
    if (stat(file, &status) < 0)
        return fail_errno(error, "cannot read %s", file);
    unlink(fresh);
    if (!(status.st_mode & S_IXUSR) || link(file, fresh) < 0) {
        g_autofree char *content = NULL;
        size_t size;
        if (!g_file_get_contents(file, &content, &size, error) ||
            !g_file_set_contents_full(fresh, content, (gssize)size, G_FILE_SET_CONTENTS_NONE,
                                      (int)(status.st_mode & 0700), error))
            return false;
    }
    bool is_moved = rename(fresh, path) == 0 || fail_errno(error, "cannot write %s", path);
    unlink(fresh); /* rename() leaves both names of one file. */
    return is_moved;
}

/* Writes all that belongs to the input to replay, but not the record. */
static bool replace_input(Finding *finding, GBytes *input, const Judgement *judgement, GError **error)
{
    g_autofree char *path = finding_path(finding, FINDING_INPUT);
    g_autoptr(GBytes) earlier = read_bytes(path, G_MAXINT);
    if (earlier && !g_bytes_equal(earlier, input) && !keep_input(finding, earlier, error))
        return false;
    if (judgement->report)
        finding_describe(finding, judgement->report, judgement->build, judgement->root);
    if (judgement->details) {
        json_object_object_foreach (judgement->details, key, value)
            json_object_object_add(finding->details, key, json_object_get(value));
    }
    for (char *const *pair = judgement->attachments; pair && *pair; pair += 2)
        if (!attach(finding, pair[0], pair[1], error))
            return false;
    finding->input_bytes = (int64_t)g_bytes_get_size(input);
    return write_private_bytes(path, input, error) &&
           write_file(finding, FINDING_REPORT, judgement->report ? judgement->report->text : "", error);
}

static bool count_input(Finding *finding, GBytes *input, GError **error)
{
    g_autofree char *digest = input_digest(input), *digests = read_digests(finding);
    if (strstr(digests, digest))
        return true;
    int64_t earlier = (int64_t)strlen(digests) / (FINDING_DIGEST_LENGTH + 1);
    if (earlier < (finding->stack->len ? INPUTS_KEPT : INPUTS_KEPT_WITHOUT_STACK) && !keep_input(finding, input, error))
        return false;
    g_autofree char *path = finding_path(finding, FINDING_DIGESTS), *line = g_strconcat(digest, "\n", NULL);
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    /* This overwrites the part of a line that a full disk may have left. */
    bool is_written = fd >= 0 && pwrite(fd, line, strlen(line), earlier * (off_t)strlen(line)) == (ssize_t)strlen(line);
    if (!is_written)
        fail_errno(error, "cannot write %s", path);
    if (fd >= 0)
        close(fd);
    finding->count = earlier + 1;
    return is_written;
}

static char *kind_without_report(const FailedRun *run)
{
    const char *signal = run->is_hang ? NULL : sigabbrev_np(run->signal);
    return signal && run->signal ? g_strconcat("SIG", signal, NULL) : g_strdup(run->is_hang ? "hang" : "crash");
}

static GPtrArray *signatures_of(const FailedRun *run, const Judgement *judgement)
{
    if (judgement->report)
        return fault_signatures(judgement->report, judgement->build);
    GPtrArray *signatures = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *kind = kind_without_report(run);
    g_ptr_array_add(signatures, g_strjoin(": ", kind, judgement->reason, NULL));
    return signatures;
}

/* The id follows from the signature, so that two runs which find one bug give it one id. */
static char *unused_id(const FindingFolder *folder, const char *signature)
{
    for (char *id = sha256_of_bytes(signature, strlen(signature));;) {
        id[ID_LENGTH] = '\0';
        g_autofree char *directory = path_join(folder->path, id);
        if (!g_file_test(directory, G_FILE_TEST_EXISTS))
            return id;
        g_autofree char *taken = id;
        id = sha256_of_bytes(taken, ID_LENGTH);
    }
}

/* It is put together in a hidden folder, which publish() renames. */
static Finding *start_finding(const FindingFolder *folder, const FailedRun *run, const char *signature, GError **error)
{
    g_autofree char *id = unused_id(folder, signature), *directory = path_join(folder->path, ".new");
    remove_tree(directory);
    if (!make_directory(directory, 0700, error))
        return NULL;
    Finding *finding = finding_new(id, directory);
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    finding->found_at = g_date_time_format(now, "%Y-%m-%dT%H:%M:%S.%fZ");
    finding->kind = kind_without_report(run);
    finding->key = g_strdup(signature);
    finding->is_hang = run->is_hang;
    g_ptr_array_add(finding->signatures, g_strdup(signature));
    return finding;
}

static bool publish(const FindingFolder *folder, Finding *finding, GError **error)
{
    g_autofree char *hidden = finding->directory;
    finding->directory = path_join(folder->path, finding->id);
    return rename(hidden, finding->directory) == 0 || fail_errno(error, "cannot write %s", finding->directory);
}

static bool adopt_run(Finding *finding, const FailedRun *run, const Judgement *judgement, GError **error)
{
    g_free(finding->reason);
    g_free(finding->source);
    finding->reason = g_strdup(judgement->reason);
    finding->source = g_strdup(run->source);
    finding->is_unreproduced = judgement->is_unreproduced;
    finding->is_flaky = finding->is_minimised = false;
    json_object_object_del(finding->details, FINDING_UNSTABLE);
    finding->state = finding->state == FINDING_FIXED ? FINDING_STILL_CRASHING : finding->state;
    return replace_input(finding, run->input, judgement, error) && keep_input(finding, run->input, error);
}

/* Whether the list has grown. */
static bool include(GPtrArray *texts, const char *text)
{
    if (!text || g_ptr_array_find_with_equal_func(texts, text, g_str_equal, NULL))
        return false;
    g_ptr_array_add(texts, g_strdup(text));
    return true;
}

static bool is_better_evidence(const Finding *finding, const Judgement *judgement)
{
    if (judgement->is_unreproduced)
        return false;
    return finding->state == FINDING_FIXED || finding->is_unreproduced || (finding->reason && !judgement->reason);
}

/* Whether that changes the record. */
static bool note_flaky(Finding *finding, const Judgement *judgement)
{
    if (!judgement->is_flaky || !finding->is_unreproduced || finding->is_flaky)
        return false;
    g_free(finding->build);
    finding->build = g_strdup(judgement->build);
    return finding->is_flaky = true;
}

static Finding *add_run(FindingFolder *folder, const FailedRun *run, const Judgement *judgement, bool *is_news,
                        GError **error)
{
    g_auto(FolderLock) lock = lock_folder(folder, error);
    if (lock < 0)
        return NULL;
    g_autoptr(GPtrArray) signatures = signatures_of(run, judgement);
    g_autoptr(Finding) finding = find(folder, signatures);
    bool is_new = !finding;
    if (is_new && !(finding = start_finding(folder, run, signatures->pdata[0], error)))
        return NULL;
    *is_news = is_new || is_better_evidence(finding, judgement);
    bool has_changed = include(finding->origins, run->origin) || *is_news;
    each_of (char, signature, signatures)
        has_changed |= include(finding->signatures, signature);
    if (*is_news && !adopt_run(finding, run, judgement, error))
        return NULL;
    has_changed |= note_flaky(finding, judgement);
    /* The input is counted last, since one that was counted is not judged again. */
    if ((has_changed && !store_record(finding, error)) || !count_input(finding, run->input, error) ||
        (is_new && !publish(folder, finding, error)))
        return NULL;
    return g_steal_pointer(&finding);
}

Finding *finding_folder_add(FindingFolder *folder, const FailedRun *run, const Judgement *judgement, bool *is_news,
                            GError **error)
{
    Finding *finding = add_run(folder, run, judgement, is_news ? is_news : &(bool){false}, error);
    if (!finding) {
        g_prefix_error(error, "cannot save a finding: ");
        return NULL;
    }
    g_autofree char *digest = input_digest(run->input);
    pending_remove(folder->path, digest);
    return finding;
}

bool finding_folder_change(FindingFolder *folder, const char *id, void (*change)(Finding *finding, void *data),
                           void *data, GError **error)
{
    g_auto(FolderLock) lock = lock_folder(folder, error);
    g_autoptr(Finding) finding = lock < 0 ? NULL : load(folder, id, error);
    if (!finding)
        return false;
    change(finding, data);
    return store_record(finding, error);
}

static void set_reason(Finding *finding, void *reason)
{
    g_free(finding->reason);
    finding->reason = g_strdup(reason);
}

bool finding_folder_set_reason(FindingFolder *folder, const char *id, const char *reason, GError **error)
{
    return finding_folder_change(folder, id, set_reason, (char *)reason, error);
}

bool finding_folder_set_input(FindingFolder *folder, const char *id, GBytes *input, const Judgement *judgement,
                              bool is_minimised, GError **error)
{
    g_auto(FolderLock) lock = lock_folder(folder, error);
    g_autoptr(Finding) finding = lock < 0 ? NULL : load(folder, id, error);
    if (!finding)
        return false;
    finding->is_minimised = is_minimised;
    return replace_input(finding, input, judgement, error) && store_record(finding, error);
}

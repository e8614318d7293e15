#include "findings/pending_runs.h"

#include <string.h>
#include <unistd.h>

#include "common/base/files.h"
#include "common/base/text.h"
#include "findings/finding.h"

#define PENDING "pending"

char *input_digest(GBytes *input)
{
    char *digest = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, input);
    digest[FINDING_DIGEST_LENGTH] = '\0';
    return digest;
}

static bool write_in_one_step(const char *path, GBytes *bytes, GFileSetContentsFlags flags, GError **error)
{
    size_t size;
    const char *data = g_bytes_get_data(bytes, &size);
    return g_file_set_contents_full(path, data ? data : "", (gssize)size, G_FILE_SET_CONTENTS_CONSISTENT | flags, 0600,
                                    error);
}

bool write_private_bytes(const char *path, GBytes *bytes, GError **error)
{
    return write_in_one_step(path, bytes, G_FILE_SET_CONTENTS_DURABLE, error);
}

/* Crashes may come by the thousand, so like afl-fuzz this does not wait for the disk. */
static bool write_quickly(const char *path, GBytes *bytes, GError **error)
{
    return write_in_one_step(path, bytes, G_FILE_SET_CONTENTS_ONLY_EXISTING, error);
}

static char *pending_path(const char *folder, const char *digest, const char *ending)
{
    return g_strconcat(folder, "/" PENDING "/", digest, ending, NULL);
}

bool pending_save(const char *folder, const FailedRun *run, GError **error)
{
    g_autofree char *digest = input_digest(run->input), *directory = path_join(folder, PENDING);
    g_autofree char *path = pending_path(folder, digest, ""), *note_path = pending_path(folder, digest, ".json");
    if (pending_has(folder, digest))
        return true;
    g_autoptr(json_object) note = failed_run_note(run);
    g_autoptr(GBytes) line = g_bytes_new(json_line(note), strlen(json_line(note)));
    /* A reader goes by the input, so that comes last. */
    if (make_directory(directory, 0700, error) && write_quickly(note_path, line, error) &&
        write_quickly(path, run->input, error))
        return true;
    g_prefix_error(error, "cannot save a %s: ", run->is_hang ? "hang" : "crash");
    return false;
}

GPtrArray *pending_list(const char *folder)
{
    GPtrArray *digests = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *directory = path_join(folder, PENDING);
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (strlen(name) == FINDING_DIGEST_LENGTH && !strchr(name, '.'))
            g_ptr_array_add(digests, g_strdup(name));
    g_ptr_array_sort(digests, text_compare_pointed);
    return digests;
}

bool pending_has(const char *folder, const char *digest)
{
    g_autofree char *path = pending_path(folder, digest, "");
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

FailedRun *pending_load(const char *folder, const char *digest)
{
    g_autofree char *path = pending_path(folder, digest, ""), *note_path = pending_path(folder, digest, ".json");
    g_autoptr(json_object) note = json_load(note_path, NULL);
    GBytes *input = read_bytes(path, G_MAXINT);
    return input ? failed_run_new(input, note) : NULL;
}

void pending_remove(const char *folder, const char *digest)
{
    g_autofree char *path = pending_path(folder, digest, ""), *note_path = pending_path(folder, digest, ".json");
    if (unlink(path) == 0)
        unlink(note_path);
}

json_object *failed_run_note(const FailedRun *run)
{
    json_object *note = json_object_new_object();
    json_set_text(note, "origin", run->origin);
    json_set_text(note, "source", run->source);
    json_set_flag(note, "hang", run->is_hang);
    json_set_integer(note, "signal", run->signal);
    json_set_flag(note, "bypassed", run->is_bypassed);
    json_set_text(note, "reason", run->reason);
    return note;
}

FailedRun *failed_run_new(GBytes *input, const json_object *note)
{
    FailedRun *run = g_new(FailedRun, 1);
    *run = (FailedRun){.input = input,
                       .origin = g_strdup(json_text(note, "origin")),
                       .source = g_strdup(json_text(note, "source")),
                       .is_hang = json_flag(note, "hang"),
                       .signal = (int)json_integer(note, "signal"),
                       .is_bypassed = json_flag(note, "bypassed"),
                       .reason = g_strdup(json_text(note, "reason"))};
    return run;
}

json_object *failed_run_to_json(const FailedRun *run)
{
    json_object *json = failed_run_note(run);
    json_object_object_add(json, "content", json_from_bytes(run->input));
    return json;
}

FailedRun *failed_run_from_json(const json_object *json)
{
    return failed_run_new(json_to_bytes(json_member(json, "content")), json);
}

void failed_run_free(FailedRun *run)
{
    if (!run)
        return;
    g_bytes_unref(run->input);
    g_free((char *)run->origin);
    g_free((char *)run->source);
    g_free((char *)run->reason);
    g_free(run);
}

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

bool write_private_bytes(const char *path, GBytes *bytes, GError **error)
{
    size_t size;
    const char *data = g_bytes_get_data(bytes, &size);
    return g_file_set_contents_full(path, data ? data : "", (gssize)size, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error);
}

static char *pending_path(const char *folder, const char *digest, const char *ending)
{
    return g_strconcat(folder, "/" PENDING "/", digest, ending, NULL);
}

bool pending_save(const char *folder, const FailedRun *run, GError **error)
{
    g_autofree char *digest = input_digest(run->input), *directory = path_join(folder, PENDING);
    g_autofree char *path = pending_path(folder, digest, ""), *note_path = pending_path(folder, digest, ".json");
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(json_object) note = json_object_new_object();
    json_set_text(note, "origin", run->origin);
    json_set_text(note, "source", run->source);
    json_set_flag(note, "hang", run->is_hang);
    json_set_integer(note, "signal", run->signal);
    json_set_text(note, "program", run->program);
    json_set_text(note, "reason", run->reason);
    /* A reader goes by the input, so that comes last. */
    if (make_directory(directory, 0700, error) && json_save(note, note_path, error) &&
        write_private_bytes(path, run->input, error))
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

FailedRun *pending_load(const char *folder, const char *digest)
{
    g_autofree char *path = pending_path(folder, digest, ""), *note_path = pending_path(folder, digest, ".json");
    g_autoptr(json_object) note = json_load(note_path, NULL);
    GBytes *input = read_bytes(path, G_MAXINT);
    if (!input)
        return NULL;
    FailedRun *run = g_new(FailedRun, 1);
    *run = (FailedRun){.input = input,
                       .origin = g_strdup(json_text(note, "origin")),
                       .source = g_strdup(json_text(note, "source")),
                       .is_hang = json_flag(note, "hang"),
                       .signal = (int)json_integer(note, "signal"),
                       .program = g_strdup(json_text(note, "program")),
                       .reason = g_strdup(json_text(note, "reason"))};
    return run;
}

void pending_remove(const char *folder, const char *digest)
{
    g_autofree char *path = pending_path(folder, digest, ""), *note_path = pending_path(folder, digest, ".json");
    if (unlink(path) == 0)
        unlink(note_path);
}

void failed_run_free(FailedRun *run)
{
    if (!run)
        return;
    g_bytes_unref(run->input);
    g_free((char *)run->origin);
    g_free((char *)run->source);
    g_free((char *)run->program);
    g_free((char *)run->reason);
    g_free(run);
}

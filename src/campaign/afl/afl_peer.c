/*
 * Secondary instances import only from a main one, so `OUT/aafl` is marked as main while that is harmless: beside a
 * real `-M`, or a lone instance older than AFL++ 5.
 */
#include "campaign/afl/afl_peer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "campaign/afl/afl_file.h"
#include "campaign/afl/afl_instance.h"
#include "campaign/afl/afl_queue.h"
#include "campaign/mutator/mutator_protocol.h"
#include "common/base/error.h"
#include "common/base/files.h"

/* These are afl-fuzz's own. */
#define DIRECTORY_MODE 0700
#define FILE_MODE 0600

#define LARGEST_NUMBER 999999 /* afl-fuzz compares six digits */

/* afl-fuzz passes over this name in a -F directory, so a file can be prepared beside its destination. */
#define FOREIGN_STAGING_NAME "README.txt.aafl"

char *afl_peer_queue(const char *output)
{
    return g_build_filename(output, AFL_PEER_NAME, "queue", NULL);
}

char *afl_peer_file(const char *output, int64_t number)
{
    return g_strdup_printf("%s/" AFL_PEER_NAME "/queue/" PEER_FILE_FORMAT, output, (long long)number);
}

static uid_t owner_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_uid : geteuid();
}

static uid_t fuzzers_user(const char *output)
{
    g_auto(GStrv) instances = afl_instances(output);
    return owner_of(instances[0] ? instances[0] : output);
}

/* The fuzzer may be another user's. Only root can give it a file; for anyone else, the directory above must guard it.
 */
static bool make_readable_by(uid_t reader, const char *path, mode_t mode)
{
    return chmod(path, mode) == 0 && (reader == geteuid() || lchown(path, reader, (gid_t)-1) == 0 ||
                                      chmod(path, mode | (mode & S_IXUSR ? 0055 : 0044)) == 0);
}

static bool make_readable_directory(const char *path, uid_t reader, GError **error)
{
    if (mkdir(path, DIRECTORY_MODE) < 0 ? errno != EEXIST : !make_readable_by(reader, path, DIRECTORY_MODE))
        return fail_errno(error, "cannot create %s", path);
    return true;
}

static bool has_file(const char *output, int64_t number)
{
    g_autofree char *path = afl_peer_file(output, number);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static bool evict(const char *peer, const char *path, const char *name, GError **error)
{
    g_autofree char *strays = g_build_filename(peer, "strays", NULL);
    g_autofree char *destination = g_build_filename(strays, name, NULL);
    if (!make_readable_directory(strays, owner_of(peer), error))
        return false;
    return rename(path, destination) == 0 || fail_errno(error, "cannot move %s out of the way", path);
}

bool afl_peer_prepare(const char *output, AflPeerNumbers *numbers, GError **error)
{
    g_autofree char *peer = g_build_filename(output, AFL_PEER_NAME, NULL), *queue = afl_peer_queue(output);
    if (!make_readable_directory(peer, fuzzers_user(output), error) ||
        !make_readable_directory(queue, fuzzers_user(output), error))
        return false;
    g_autoptr(GDir) folder = g_dir_open(queue, 0, error);
    if (!folder)
        return false;
    *numbers = (AflPeerNumbers){0};
    for (const char *name; (name = g_dir_read_name(folder));) {
        g_autoptr(AflEntry) entry = afl_entry_parse(name);
        g_autofree char *path = g_build_filename(queue, name, NULL), *ours = afl_peer_file(output, entry->id);
        if (entry->id <= LARGEST_NUMBER && strcmp(path, ours) == 0)
            numbers->first_unused = MAX(numbers->first_unused, entry->id + 1);
        else if (!evict(peer, path, name, error))
            return false;
    }
    g_auto(GStrv) instances = afl_instances(output);
    for (char **instance = instances; *instance; instance++) {
        int64_t consumed = afl_peer_consumed_by(*instance);
        numbers->first_unused = MAX(numbers->first_unused, consumed);
    }
    while (has_file(output, numbers->first_missing))
        numbers->first_missing++;
    return true;
}

/* A reader sees the whole file or none. `modified` is in seconds since the epoch, or 0 for now. */
static bool publish(const char *staging, const char *path, GBytes *content, uid_t reader, time_t modified,
                    GError **error)
{
    size_t size;
    const char *bytes = g_bytes_get_data(content, &size);
    if (size == 0 || size > MUTATOR_MAX_INPUT_BYTES)
        return fail(error, "afl-fuzz takes inputs of 1 byte to 1 MiB, and %s has %zu", path, size);
    unlink(staging);
    if (!g_file_set_contents_full(staging, bytes, (gssize)size, G_FILE_SET_CONTENTS_DURABLE, FILE_MODE, error))
        return false;
    struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = modified, .tv_nsec = modified ? 0 : UTIME_OMIT}};
    if (utimensat(AT_FDCWD, staging, times, 0) < 0 || !make_readable_by(reader, staging, FILE_MODE) ||
        rename(staging, path) < 0)
        return fail_errno(error, "cannot write %s", path);
    return true;
}

bool afl_peer_write(const char *output, int64_t number, GBytes *content, GError **error)
{
    if (number > LARGEST_NUMBER)
        return fail(error, "the peer directory is full at a million inputs; start a campaign in a new directory");
    if (!directory_has_room(output, error)) /* afl-fuzz must have room for its copy too */
        return false;
    g_autofree char *staging = g_build_filename(output, AFL_PEER_NAME, "staging", NULL);
    g_autoptr(GBytes) filler = g_bytes_new_static("\n", 1);
    uid_t reader = fuzzers_user(output);
    int64_t next = number;
    while (next > 0 && !has_file(output, next - 1))
        next--;
    for (; next <= number; next++) {
        g_autofree char *path = afl_peer_file(output, next);
        if (!publish(staging, path, next == number ? content : filler, reader, 0, error))
            return false;
    }
    return true;
}

bool afl_peer_refill_import(const char *output, int64_t number, const char *entry, GError **error)
{
    struct stat status;
    if (lstat(entry, &status) < 0 || !S_ISREG(status.st_mode) || status.st_size > 0)
        return true;
    g_autofree char *path = afl_peer_file(output, number);
    g_autoptr(GBytes) content = read_bytes(path, MUTATOR_MAX_INPUT_BYTES);
    if (!content || access(entry, W_OK) < 0)
        return true;
    size_t size;
    const char *bytes = g_bytes_get_data(content, &size);
    return directory_has_room(output, error) &&
           g_file_set_contents_full(entry, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, error);
}

void afl_peer_claim_main(const char *output, bool claim)
{
    g_autofree char *marker = g_build_filename(output, AFL_PEER_NAME, AFL_MAIN_MARKER, NULL);
    if (!claim)
        unlink(marker);
    else if (!g_file_test(marker, G_FILE_TEST_EXISTS))
        g_file_set_contents(marker, "", 0, NULL);
}

int64_t afl_peer_consumed_by(const char *instance)
{
    uint32_t next = 0;
    size_t size;
    g_autofree char *bytes = afl_file_read(instance, ".synced/" AFL_PEER_NAME, sizeof next, &size);
    if (bytes && size == sizeof next)
        memcpy(&next, bytes, sizeof next);
    return next <= LARGEST_NUMBER + 1 ? next : 0;
}

bool afl_foreign_write(const char *directory, const char *name, GBytes *content, GError **error)
{
    if (afl_file_exists(directory, name))
        return true;
    g_autoptr(GDir) folder = g_dir_open(directory, 0, error);
    if (!folder)
        return false;
    time_t modified = time(NULL);
    for (const char *other; (other = g_dir_read_name(folder));) {
        time_t after_other = (time_t)afl_file_modified(directory, other) + 1;
        modified = MAX(modified, after_other);
    }
    g_autofree char *staging = g_build_filename(directory, FOREIGN_STAGING_NAME, NULL);
    g_autofree char *path = g_build_filename(directory, name, NULL);
    return publish(staging, path, content, owner_of(directory), modified, error);
}

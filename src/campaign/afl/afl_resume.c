#include "campaign/afl/afl_resume.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "campaign/afl/afl_file.h"
#include "campaign/afl/afl_findings.h"
#include "campaign/afl/afl_queue.h"
#include "campaign/afl/afl_stats.h"
#include "common/base/error.h"
#include "common/base/files.h"

#define LOCK_PATIENCE_SECONDS 4 /* the afl-fuzz of a killed aafl may still be ending */
#define LOCK_TRIES_PER_SECOND 20

bool afl_can_resume(const char *instance)
{
    if (afl_file_count_inputs(instance, "_resume") > 0)
        return true;
    g_autoptr(AflQueue) queue = afl_queue_new(instance);
    afl_queue_refresh(queue, NULL, NULL);
    /*
     * A start that failed leaves seeds without statistics. They are not resumed, since the user may have corrected
     * them.
     */
    bool fuzzed = afl_file_exists(instance, "fuzzer_stats");
    for (unsigned i = 0; i < queue->entries->len && !fuzzed; i++) {
        const AflEntry *entry = queue->entries->pdata[i];
        fuzzed = !entry->seed || strstr(entry->name, ",orig:id:");
    }
    return fuzzed && queue->entries->len > 0;
}

/* Merges one folder of the instance into another. A name that both have gets a suffix. */
static bool move_files(const char *instance, const char *from, const char *to, GError **error)
{
    g_autofree char *source = g_build_filename(instance, from, NULL);
    g_autofree char *destination = g_build_filename(instance, to, NULL);
    g_autoptr(GDir) folder = g_dir_open(source, 0, NULL);
    if (!folder || rename(source, destination) == 0)
        return true;
    for (const char *name; (name = g_dir_read_name(folder));) {
        g_autofree char *old = g_build_filename(source, name, NULL);
        g_autofree char *new = g_build_filename(destination, name, NULL);
        for (int copy = 2; strcmp(name, "README.txt") != 0 && g_file_test(new, G_FILE_TEST_EXISTS); copy++) {
            g_free(new);
            new = g_strdup_printf("%s/%s,%d", destination, name, copy);
        }
        if (rename(old, new) < 0)
            return fail_errno(error, "cannot move %s to safety", old);
    }
    rmdir(source);
    return true;
}

/* Where findings wait while afl-fuzz starts. */
static char *aside_folder(enum afl_finding_kind kind)
{
    return g_strconcat(afl_findings_folder(kind), ".earlier", NULL);
}

bool afl_refuse_busy(const char *instance, GError **error)
{
    return fail_usage(error, "another afl-fuzz is at work in %s; join it with aafl attach", instance);
}

bool afl_wait_until_free(const char *instance, GError **error)
{
    int fd = open(instance, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return true;
    int tries = LOCK_PATIENCE_SECONDS * LOCK_TRIES_PER_SECOND;
    while (flock(fd, LOCK_EX | LOCK_NB) < 0 && --tries > 0)
        g_usleep(G_USEC_PER_SEC / LOCK_TRIES_PER_SECOND);
    close(fd);
    return tries > 0 || afl_refuse_busy(instance, error);
}

static void remove_file(const char *instance, const char *name)
{
    g_autofree char *path = g_build_filename(instance, name, NULL);
    remove_tree(path);
}

bool afl_resume_prepare(const char *instance, GError **error)
{
    if (!afl_wait_until_free(instance, error))
        return false;
    for (int kind = 0; kind < AFL_FINDING_KINDS; kind++) {
        g_autofree char *aside = aside_folder(kind);
        if (!move_files(instance, afl_findings_folder(kind), aside, error))
            return false;
    }

    /* afl-fuzz prefers _resume/ to queue/, even when it was interrupted while deleting it. */
    unsigned left_over = afl_file_count_inputs(instance, "_resume");
    if (afl_file_count_inputs(instance, "queue") > left_over)
        remove_file(instance, "_resume");

    /* A fastresume.bin from plain afl-fuzz would describe an older queue when plain afl-fuzz is next run here. */
    remove_file(instance, "fastresume.bin");

    g_autofree char *stats = afl_file_read(instance, "fuzzer_stats", AFL_MAX_TEXT_BYTES, NULL);
    if (stats && !afl_stats_parse(stats, &(AflStats){0}))
        remove_file(instance, "fuzzer_stats");
    return true;
}

void afl_resume_finish(const char *instance)
{
    for (int kind = 0; kind < AFL_FINDING_KINDS; kind++) {
        g_autofree char *aside = aside_folder(kind);
        move_files(instance, aside, afl_findings_folder(kind), NULL); /* else the files wait for the next start */
    }
}

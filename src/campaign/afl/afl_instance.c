#include "campaign/afl/afl_instance.h"

#include <sys/stat.h>

#include "campaign/afl/afl_file.h"

bool afl_is_instance(const char *path)
{
    return afl_file_exists(path, "cmdline") || afl_file_exists(path, "fuzzer_stats");
}

static int compare_paths(const void *left, const void *right)
{
    return g_strcmp0(*(char *const *)left, *(char *const *)right);
}

char **afl_instances(const char *output)
{
    GPtrArray *paths = g_ptr_array_new();
    g_autoptr(GDir) folder = g_dir_open(output, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(output, name, NULL);
        if (name[0] != '.' && afl_is_instance(path))
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    g_ptr_array_sort(paths, compare_paths);
    g_ptr_array_add(paths, NULL);
    return (char **)g_ptr_array_free(paths, false);
}

static bool has_open(pid_t pid, const struct stat *wanted)
{
    g_autofree char *descriptors = g_strdup_printf("/proc/%d/fd", (int)pid);
    g_autoptr(GDir) folder = g_dir_open(descriptors, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(descriptors, name, NULL);
        struct stat status;
        if (stat(path, &status) == 0 && status.st_dev == wanted->st_dev && status.st_ino == wanted->st_ino)
            return true;
    }
    return !folder; /* in another user's process, the inode number alone must do */
}

pid_t afl_instance_process(const char *instance)
{
    struct stat status;
    g_autofree char *locks = NULL;
    if (stat(instance, &status) < 0 || !g_file_get_contents("/proc/locks", &locks, NULL, NULL))
        return 0;
    /* The device in /proc/locks is not the one that stat() gives on btrfs or overlayfs. */
    g_autofree char *pattern =
        g_strdup_printf("^\\d+: FLOCK +\\w+ +WRITE (\\d+) \\w+:\\w+:%" G_GUINT64_FORMAT " ", (guint64)status.st_ino);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, locks, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *digits = g_match_info_fetch(match, 1);
        pid_t pid = (pid_t)g_ascii_strtoll(digits, NULL, 10);
        if (pid > 0 && has_open(pid, &status))
            return pid;
    }
    return 0;
}

#include "harness/arena/run_directory.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/text.h"

/* NAME, then NAME-2 and so on. */
static char *numbered_run(const json_object *spec, int number)
{
    g_autofree char *name =
        number == 1 ? g_strdup(json_text(spec, "run")) : g_strdup_printf("%s-%d", json_text(spec, "run"), number);
    return path_join(json_text(spec, "project_directory"), "runs", name);
}

/*
 * Tells apart libraries whose folders have one name. Its lines are hashes, since a URL may hold a password: of the
 * source, and of the way to a local one from the workspace, which stays when the two move together.
 */
static char *origin_of(const json_object *spec)
{
    const char *source = json_text(spec, "source") ? json_text(spec, "source") : "";
    g_autofree char *real = g_path_is_absolute(source) ? real_path(source) : NULL;
    g_autofree char *way = real ? relative_path(json_text(spec, "workspace"), real) : g_strdup(source);
    g_autofree char *first = sha256_of_bytes(source, strlen(source)), *second = sha256_of_bytes(way, strlen(way));
    return g_strjoin("\n", first, second, NULL);
}

static bool shares_a_line(const char *text, const char *other)
{
    text_each_match (match, text, "\\w{64}") {
        g_autofree char *line = g_match_info_fetch(match, 0);
        if (strstr(other, line))
            return true;
    }
    return false;
}

/* The highest number of a run of that name, with this origin unless it is NULL; or 0. Some may have been removed. */
static int latest_run(const json_object *spec, const char *origin)
{
    g_autofree char *runs = path_join(json_text(spec, "project_directory"), "runs");
    g_autoptr(GDir) entries = g_dir_open(runs, 0, NULL);
    int latest = 0;
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *digits = text_capture(name, "-([1-9]\\d{0,7})$");
        int number = digits && !g_str_equal(name, json_text(spec, "run")) ? (int)g_ascii_strtoll(digits, NULL, 10) : 1;
        g_autofree char *directory = numbered_run(spec, number), *path = path_join(directory, "origin");
        g_autofree char *own = read_text(path, 200);
        if (origin ? shares_a_line(own, origin) : g_file_test(directory, G_FILE_TEST_EXISTS))
            latest = MAX(latest, number);
    }
    return latest;
}

GPtrArray *earlier_runs(const json_object *spec)
{
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *runs = path_join(json_text(spec, "project_directory"), "runs"), *origin = origin_of(spec);
    g_autoptr(GDir) entries = g_dir_open(runs, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = path_join(runs, name, "origin"), *own = read_text(path, 200);
        if (!g_str_equal(name, json_text(spec, "run")) && shares_a_line(own, origin))
            g_ptr_array_add(found, path_join(runs, name));
    }
    g_ptr_array_sort(found, files_newest_first);
    return found;
}

static char *create_run(const json_object *spec, GError **error)
{
    g_autofree char *runs = path_join(json_text(spec, "project_directory"), "runs");
    if (!make_directory(runs, 0700, error))
        return NULL;
    for (int number = latest_run(spec, NULL) + 1;; number++) {
        g_autofree char *directory = numbered_run(spec, number);
        if (mkdir(directory, 0700) == 0)
            return g_steal_pointer(&directory);
        if (errno != EEXIST && !fail_errno(error, "cannot make %s", directory))
            return NULL;
    }
}

bool place_run(json_object *spec, bool resumes, bool only_fuzzes, GError **error)
{
    g_autofree char *origin = origin_of(spec);
    int latest = latest_run(spec, origin);
    if (only_fuzzes && latest == 0)
        return fail_usage(error, "%s has no run named %s to resume; check -w, source: and run:",
                          json_text(spec, "project_directory"), json_text(spec, "run"));
    if (resumes && latest == 0)
        log_info("there is no run on this source to resume; starting one");
    g_autofree char *directory = resumes && latest > 0 ? numbered_run(spec, latest) : create_run(spec, error);
    if (!directory)
        return false;
    g_autofree char *lock = path_join(directory, "command.lock"), *id_path = path_join(directory, "id");
    g_autofree char *uuid = read_text(id_path, 100), *name = g_path_get_basename(directory);
    g_autofree char *origin_path = path_join(directory, "origin");
    if (lock_file(lock, 0, error) < 0 || (!uuid && !write_text(id_path, uuid = g_uuid_string_random(), error)) ||
        !write_text(origin_path, origin, error))
        return false;
    log_info("the run is in %s", directory);
    json_set_text(spec, "uuid", uuid);
    json_set_text(spec, "run", name);
    json_set_text(spec, "run_directory", directory);
    return true;
}

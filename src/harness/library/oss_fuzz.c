#include "harness/library/oss_fuzz.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/json_stream.h"
#include "common/base/lists.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/spawn/child.h"
#include "harness/library/downloads.h"
#include "harness/library/git_history.h"

#define DOWNLOAD_SECONDS 120
#define SNAPSHOT_DAYS 7
#define MOST_CORPORA 32
#define MOST_SETTINGS_BYTES (1 << 20)
#define CHECKOUT "^git\\s+(-C\\s+\\S+\\s+)?(checkout|reset\\s+--hard)(\\s+-[\\w-]+)*\\s+[^-.\\s]\\S*$"

/* The image that the Dockerfile would make. */
typedef struct {
    const char *folder; /* of the project in the checkout */
    char *src, *workdir;
    GString *steps; /* what must run in the sandbox before build.sh */
    json_object *fetched;
    json_object *clones; /* the URL for each directory */
} Image;

/* NULL if the path would lie outside $SRC. */
static char *place_of(const Image *image, const char *written)
{
    g_autofree char *rooted =
        g_regex_replace_literal(text_regex("^(\\$SRC|\\$\\{SRC\\}|/src)(?=/|$)"), written, -1, 0, image->src, 0, NULL);
    g_autofree char *path = g_canonicalize_filename(rooted, image->workdir);
    for (g_autofree char *part = g_strdup(path); path_within(part, image->src); *strrchr(part, '/') = '\0')
        if (g_file_test(part, G_FILE_TEST_IS_SYMLINK))
            return NULL;
    return g_str_equal(path, image->src) || path_within(path, image->src) ? g_steal_pointer(&path) : NULL;
}

static void note_packages(const Image *image, char **words)
{
    for (; *words; words++) {
        g_autofree char *name = text_capture(*words, "^([a-z0-9][a-z0-9.+-]+)(=.*)?$"), *state = NULL;
        if (name)
            child_run(&(ChildOptions){.argv = WORDS("dpkg-query", "-W", "-f=${db:Status-Status} ", name)}, 10, &state,
                      NULL);
        if (name && !text_matches(state, "^installed"))
            json_include_text(json_list(image->fetched, "missing_packages"), name);
    }
}

static bool follow_clone(const Image *image, char **words, GError **error)
{
    const char *ref = NULL, *operands[2] = {NULL};
    for (size_t count = 0; *words; words++) {
        if (text_matches(*words, "^(-b|--branch)$") && words[1])
            ref = *++words;
        else if (g_str_has_prefix(*words, "--branch="))
            ref = *words + strlen("--branch=");
        else if (text_matches(*words, "^(--depth|-j|--jobs|-c|-o)$") && words[1])
            words++;
        else if (**words != '-' && count < 2)
            operands[count++] = *words;
    }
    g_autofree char *name = text_capture(operands[0], "([^/:]+?)(\\.git)?/*$");
    g_autofree char *destination = name ? place_of(image, operands[1] ? operands[1] : name) : NULL;
    if (!destination)
        return fail_usage(error, "the Dockerfile clones to a place outside $SRC; give source: and build: instead");
    json_set_text(image->clones, destination, operands[0]);
    return fetch_repository(operands[0], ref, destination, error);
}

/* The sandbox has no .git, and the Dockerfile may have put hooks in this one, so it is cloned again. */
static bool follow_checkout(const Image *image, const char *directory, const char *ref, GError **error)
{
    g_autofree char *place = place_of(image, directory);
    const char *url = place ? json_text(image->clones, place) : NULL;
    if (!url || strchr(ref, '$')) {
        log_warning("ignoring the Dockerfile's checkout of %s; give source: and ref: to fuzz that revision", ref);
        return true;
    }
    remove_tree(place);
    return fetch_repository(url, ref, place, error);
}

static bool download(const Image *image, char **words, const char *destination, GError **error)
{
    const char *url = NULL;
    for (; *words; words++) {
        if (text_matches(*words, "^(https?|ftp)://"))
            url = *words;
        else if (text_matches(*words, "^-\\w*[oO]$") && words[1] && !text_matches(words[1], "^-|://"))
            destination = *++words;
    }
    g_autofree char *name = url ? g_path_get_basename(url) : NULL;
    g_autofree char *place = url ? place_of(image, destination) : NULL;
    g_autofree char *path = place && g_file_test(place, G_FILE_TEST_IS_DIR) ? path_join(place, name) : g_strdup(place);
    return !path || fetch_file(url, path, DOWNLOAD_SECONDS, error);
}

static void change_directory(Image *image, const char *written)
{
    char *place = place_of(image, written);
    if (place) {
        g_mkdir_with_parents(place, 0755);
        g_free(image->workdir);
        image->workdir = place;
    }
}

static void defer(const Image *image, const char *command)
{
    const char *inside = path_within(image->workdir, image->src);
    g_autofree char *quoted = g_shell_quote(inside ? inside : ".");
    g_string_append_printf(image->steps, "(cd \"$SRC\"/%s && %s) || true\n", quoted, command);
}

static bool run_command(Image *image, const char *command, GError **error)
{
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(command, NULL, &words, NULL))
        return true;
    char **operands = words + 1;
    if (text_matches(command, "^(\\w+=\\S+\\s+)*apt(-get)?\\s")) {
        while (*operands && !g_str_equal(*operands++, "install"))
            continue;
        note_packages(image, operands);
    } else if (text_matches(command, "^git\\s+clone\\s")) {
        return follow_clone(image, words + 2, error);
    } else if (text_matches(command, CHECKOUT)) {
        return follow_checkout(image, g_str_equal(words[1], "-C") ? words[2] : ".", words[g_strv_length(words) - 1],
                               error);
    } else if (text_matches(command, "^(wget|curl)\\s[^|]*$")) {
        return download(image, operands, ".", error);
    } else if (text_matches(command, "^cd\\s") && *operands) {
        change_directory(image, *operands);
    } else {
        defer(image, command);
    }
    return true;
}

static bool run_line(Image *image, const char *line, GError **error)
{
    g_autofree char *workdir = g_strdup(image->workdir);
    g_auto(GStrv) commands = g_strsplit(line, "&&", -1);
    for (char **command = commands; *command; command++)
        if (!run_command(image, g_strstrip(*command), error))
            return false;
    change_directory(image, workdir);
    return true;
}

static bool copy_in(const Image *image, char **words, GError **error)
{
    guint count = g_strv_length(words);
    g_autofree char *destination = count >= 2 ? place_of(image, words[count - 1]) : NULL;
    if (destination && g_str_has_suffix(words[count - 1], "/"))
        g_mkdir_with_parents(destination, 0755);
    for (guint i = 0; destination && i + 1 < count; i++) {
        if (strstr(words[i], "://") && !download(image, WORDS(words[i]), destination, error))
            return false;
        g_autofree char *pattern = g_canonicalize_filename(words[i], image->folder);
        glob_t found = {0};
        bool copied = true;
        if (g_str_equal(pattern, image->folder) || path_within(pattern, image->folder))
            glob(pattern, 0, NULL, &found);
        for (size_t f = 0; copied && f < found.gl_pathc; f++) {
            g_autofree char *from =
                path_join(found.gl_pathv[f], g_file_test(found.gl_pathv[f], G_FILE_TEST_IS_DIR) ? "." : NULL);
            copied =
                child_run(&(ChildOptions){.argv = WORDS("cp", "-RP", "--remove-destination", "--", from, destination)},
                          60, NULL, error);
        }
        globfree(&found);
        if (!copied)
            return false;
    }
    return true;
}

static bool follow_dockerfile(Image *image, const char *written, GError **error)
{
    g_autofree char *text =
        g_regex_replace_literal(text_regex("^\\s*#.*\n|\\\\[ \t\r]*\n|\r"), written, -1, 0, " ", 0, NULL);
    text_each_match (match, text, "^\\s*(\\w+)[ \t]+(.*\\S)") {
        g_auto(GStrv) parts = g_match_info_fetch_all(match), words = NULL;
        if (!g_shell_parse_argv(parts[2], NULL, &words, NULL))
            continue;
        if (text_matches(parts[1], "(?i)^RUN$") && !run_line(image, parts[2], error))
            return false;
        if (text_matches(parts[1], "(?i)^(COPY|ADD)$") && !copy_in(image, words, error))
            return false;
        if (text_matches(parts[1], "(?i)^WORKDIR$"))
            change_directory(image, words[0]);
        if (text_matches(parts[1], "(?i)^ENV$") && strchr(words[0], '='))
            g_string_append_printf(image->steps, "export %s\n", parts[2]);
        else if (text_matches(parts[1], "(?i)^ENV$") && words[1])
            g_string_append_printf(image->steps, "export %s=\"%s\"\n", words[0], words[1]);
    }
    return true;
}

static char *find_folder(json_object *spec, const char *directory, GError **error)
{
    const char *project = json_text(spec, "oss_fuzz_project"), *given = json_text(spec, "oss_fuzz_dir");
    g_autofree char *checkout = given ? g_strdup(given) : path_join(directory, "oss-fuzz");
    char **argv = WORDS("git", "clone", "-q", "--depth=1", "--", json_text(spec, "oss_fuzz_repo_url"), checkout);
    if (!given && !child_run(&(ChildOptions){.argv = argv}, 1800, NULL, error)) {
        g_prefix_error(error, "cannot clone OSS-Fuzz; set OSS_FUZZ_DIR to a checkout: ");
        return NULL;
    }
    g_autofree char *folder = path_join(checkout, "projects", project);
    if (g_file_test(folder, G_FILE_TEST_IS_DIR))
        return g_steal_pointer(&folder);
    fail_usage(error, "OSS-Fuzz has no project %s in %s; check oss_fuzz_project and OSS_FUZZ_DIR", project, checkout);
    return NULL;
}

static char *repository_name(const char *url)
{
    g_autofree char *name = text_capture(url, "([^/:]+?)(\\.git)?/*$");
    return g_ascii_strdown(name ? name : "", -1);
}

/*
 * The clone of project.yaml's main_repo, which may be a mirror, so only the last part of a URL is compared. Else a
 * folder that is named for it or for the project, as an unpacked release is; else where the script runs.
 */
static char *find_main_repository(const Image *image, const char *project)
{
    g_autofree char *path = path_join(image->folder, "project.yaml"), *text = read_text(path, MOST_SETTINGS_BYTES);
    g_autofree char *url = text_capture(text, "^(?:\\xEF\\xBB\\xBF)?main_repo:\\s*[\"']?([^\\s\"']+)"),
                    *wanted = repository_name(url);
    json_object_object_foreach (image->clones, place, origin) {
        g_autofree char *name = repository_name(json_object_get_string(origin));
        if (g_str_equal(name, wanted))
            return g_strdup(place);
    }
    for (char **name = WORDS(wanted, project); *name; name++) {
        g_autofree char *folder = **name ? place_of(&(Image){.src = image->src, .workdir = image->src}, *name) : NULL;
        if (folder && g_file_test(folder, G_FILE_TEST_IS_DIR))
            return g_steal_pointer(&folder);
    }
    return g_strdup(image->workdir);
}

char *oss_fuzz_assemble(json_object *spec, const char *directory, json_object *fetched, GError **error)
{
    g_autofree char *folder = find_folder(spec, directory, error), *src = path_join(directory, "src");
    g_autofree char *dockerfile = folder ? path_join(folder, "Dockerfile") : NULL, *text = NULL;
    if (!folder || !g_file_get_contents(dockerfile, &text, NULL, error) || !make_directory(src, 0755, error))
        return NULL;
    g_autoptr(GString) steps = g_string_new(NULL);
    g_autoptr(json_object) clones = json_object_new_object();
    Image image = {folder, src, g_strdup(src), steps, fetched, clones};
    bool followed = follow_dockerfile(&image, text, error);
    g_autofree char *workdir = image.workdir;
    if (!followed)
        return NULL;
    g_autofree char *top = find_main_repository(&image, json_text(spec, "oss_fuzz_project"));
    g_autofree char *start = g_shell_quote(path_within(workdir, src) ? path_within(workdir, src) : ".");
    json_set_text(fetched, "workdir", path_within(top, src) ? path_within(top, src) : ".");
    json_object_object_add(fetched, "changes", history_changes(top, directory));
    g_string_append_printf(steps, "cd \"$SRC\"/%s\n", start);
    /* Some scripts name the image's directories outright. Only the sandbox has those, and a bundle runs outside it. */
    g_string_append(
        steps,
        "sed -Ei --follow-symlinks 's,(^|[[:space:]=\"]|-[IL])/(src|out|work)\\b,\\1$\\U\\2,g' \"$SRC/build.sh\"\n"
        "bash -eux \"$SRC/build.sh\"");
    json_set_text(fetched, "command", steps->str);
    return g_steal_pointer(&src);
}

void oss_fuzz_fetch_corpora(json_object *spec, char *const *targets, const char *directory)
{
    const char *project = json_text(spec, "oss_fuzz_project");
    g_autofree char *prefix = g_strconcat(project, "_", NULL), *zip = g_strconcat(directory, ".zip", NULL);
    for (size_t i = 0; targets[i] && i < MOST_CORPORA; i++) {
        g_autofree char *url =
            g_strdup_printf("%s/%s-backup.clusterfuzz-external.appspot.com/corpus/libFuzzer/%s%s/public.zip",
                            json_text(spec, "oss_fuzz_storage_url"), project,
                            g_str_has_prefix(targets[i], prefix) ? "" : prefix, targets[i]);
        g_autoptr(GError) error = NULL;
        if (!fetch_file(url, zip, DOWNLOAD_SECONDS, &error) || !make_directory(directory, 0755, &error) ||
            !fetch_unpack(zip, directory, &error))
            log_info("going on without the public corpus of %s: %s", targets[i], error->message);
        remove(zip);
        if (error && !strstr(error->message, "returned error"))
            return;
    }
}

static bool add_percent(json_object *function, void *percents, G_GNUC_UNUSED GError **error)
{
    g_autofree char *name = text_capture(json_text(function, "Func name"), "^([^(]+)");
    if (name && json_text(function, "Func lines hit %"))
        json_set_number(percents, name, g_ascii_strtod(json_text(function, "Func lines hit %"), NULL));
    return true;
}

/* The report of a large project has hundreds of megabytes. */
static json_object *read_percents(const char *path, GError **error)
{
    g_autoptr(json_object) percents = json_object_new_object();
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool ok = fd < 0 ? fail_errno(error, "cannot read %s", path) : json_stream_each(fd, add_percent, percents, error);
    if (fd >= 0)
        close(fd);
    return ok ? g_steal_pointer(&percents) : NULL;
}

json_object *oss_fuzz_fetch_snapshot(json_object *spec, const char *scratch)
{
    g_autofree char *path = path_join(scratch, "introspector.json");
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autoptr(GError) error = NULL;
    for (int age = 0; age < SNAPSHOT_DAYS && (!error || strstr(error->message, "returned error")); age++) {
        g_autoptr(GDateTime) day = g_date_time_add_days(now, -age);
        g_autofree char *date = g_date_time_format(day, "%Y%m%d");
        g_autofree char *url =
            g_strdup_printf("%s/oss-fuzz-introspector/%s/inspector-report/%s/all-fuzz-introspector-functions.json",
                            json_text(spec, "oss_fuzz_storage_url"), json_text(spec, "oss_fuzz_project"), date);
        g_clear_error(&error);
        json_object *percents = fetch_file(url, path, DOWNLOAD_SECONDS, &error) ? read_percents(path, &error) : NULL;
        if (percents)
            return percents;
    }
    log_info("going on without Fuzz Introspector's report: %s", error->message);
    return NULL;
}

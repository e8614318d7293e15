#include "harness/library/tracked_files.h"

#include <string.h>

#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/log.h"
#include "common/spawn/child.h"
#include "harness/library/source_tree.h"

#define LISTING_SECONDS 600
/* A repository's own settings may name a monitor for git to run. Warnings must not mix with the names. */
#define LIST_FILES "git -c core.fsmonitor= ls-files -z \"$@\" >\"$0\""

static bool add_listed(json_object *names, const char *tree, const char *folder, const char *scratch, bool tracked,
                       GError **error)
{
    g_autofree char *path = path_join(scratch, "listed");
    char **argv = WORDS("sh", "-c", LIST_FILES, path, tracked ? "--recurse-submodules" : "--others",
                        tracked ? NULL : "--exclude-standard");
    if (!child_run(&(ChildOptions){.argv = argv, .directory = tree}, LISTING_SECONDS, NULL, error))
        return false;
    g_autoptr(GBytes) bytes = read_bytes(path, G_MAXINT);
    size_t size = 0;
    const char *data = bytes ? g_bytes_get_data(bytes, &size) : NULL;
    for (size_t at = 0; at < size; at += strlen(data + at) + 1) {
        g_autofree char *name = path_join(folder, data + at);
        /* Only for code does it matter whether git ignores it. */
        if (tracked || tree_is_code(name))
            json_set_flag(names, name, tracked);
    }
    return true;
}

json_object *tracked_list_of(const char *tree, const char *folder, const char *scratch)
{
    json_object *list = json_object_new_object();
    g_autoptr(json_object) names = json_object_new_object();
    g_autoptr(GError) error = NULL;
    g_autofree char *repository = path_join(tree, ".git");
    /* A source of which git tracks nothing merely lies inside some other repository. */
    if (add_listed(names, tree, folder, scratch, true, &error) && json_object_object_length(names) > 0 &&
        add_listed(names, tree, folder, scratch, false, &error))
        json_object_object_add(list, "names", g_steal_pointer(&names));
    if (error && g_file_test(repository, G_FILE_TEST_EXISTS))
        log_warning("git cannot list the files of %s, so none counts as tracked: %s", tree, error->message);
    return list;
}

json_object *tracked_list_of_all(void)
{
    json_object *list = json_object_new_object();
    json_set_flag(list, "all", true);
    return list;
}

char *tracked_list_hash(json_object *list, const char *start)
{
    g_autoptr(GString) text = g_string_new(start);
    g_string_append(text, json_flag(list, "all") ? "all" : "");
    if (json_member(list, "names")) {
        json_object_object_foreach (json_member(list, "names"), name, tracked)
            if (json_object_get_boolean(tracked))
                g_string_append_len(text, name, (gssize)strlen(name) + 1);
    }
    return sha256_of_bytes(text->str, text->len);
}

enum tracking tracking_of(const json_object *list, const char *name)
{
    const json_object *names = json_member(list, "names");
    if (json_flag(list, "all") || json_flag(names, name))
        return TRACKING_YES;
    return !names ? TRACKING_UNKNOWN : json_member(names, name) ? TRACKING_NOT_YET : TRACKING_IGNORED;
}

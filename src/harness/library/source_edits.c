#include "harness/library/source_edits.h"

#include <stdio.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/log.h"
#include "common/base/result_folder.h"
#include "harness/library/source_fetch.h"
#include "harness/library/source_tree.h"

static char *aside_of(const json_object *build)
{
    return path_join(json_text(build, "directory"), "previous");
}

bool edits_set_aside(const json_object *build, GError **error)
{
    g_autofree char *src = path_join(json_text(build, "work"), "src"), *aside = aside_of(build);
    /* If some are aside already, then the work directory is that of a build that did not succeed. */
    if (g_file_test(src, G_FILE_TEST_IS_DIR) && !g_file_test(aside, G_FILE_TEST_EXISTS) && rename(src, aside) < 0)
        return fail_errno(error, "cannot move %s to %s", src, aside);
    remove_tree(json_text(build, "work"));
    return true;
}

bool edits_keep(const json_object *build, GError **error)
{
    g_autofree char *aside = aside_of(build), *kept = path_join(json_text(build, "directory"), "edited");
    g_autoptr(GPtrArray) files = files_below(aside);
    each_of (const char, old, files) {
        const char *name = path_within(old, aside);
        g_autofree char *new = path_join(json_text(build, "work"), "src", name);
        /* What else the build writes, such as an object file, differs each time. */
        if (!tree_is_source(old) && !tree_is_header(old) && !fetch_is_as_packed(new))
            continue;
        g_autoptr(GBytes) before = read_bytes(old, G_MAXINT), after = read_bytes(new, G_MAXINT);
        if (!before || (after && g_bytes_equal(before, after)))
            continue;
        /* With an owner of its own, it replaces no edit from before. */
        g_autofree char *owner = g_uuid_string_random();
        g_autoptr(ResultFolder) folder = result_folder_open(kept, owner);
        if (!result_folder_put(folder, name, before, error))
            return false;
        log_warning("%s was different in the old build; that version is now in %s", name, kept);
    }
    remove_tree(aside);
    return true;
}

#include "harness/library/git_history.h"

#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/text.h"
#include "common/spawn/child.h"

#define MOST_LOG_BYTES (64 << 20)
#define MOST_HUNKS 20000

json_object *history_changes(const char *tree, const char *scratch)
{
    json_object *changes = json_object_new_array(), *change = NULL;
    g_autofree char *path = path_join(scratch, "history");
    /* The first commit of a history, or of a shallow clone, changes every line and so tells nothing. */
    char **argv =
        WORDS("git", "-c", "core.quotePath=false", "log", "-p", "-U0", "--relative", "--no-prefix", "--no-merges",
              "--min-parents=1", "--no-ext-diff", "--no-textconv", "--no-color", "--no-show-signature",
              "--format=tformat:commit", "-" G_STRINGIFY(HISTORY_COMMITS), "--", "*.[ch]", "*.cc", "*.[ch]pp", "*.cxx");
    g_autoptr(Child) git = child_spawn(
        &(ChildOptions){.argv = argv, .directory = tree, .log_file = path, .file_bytes = MOST_LOG_BYTES}, NULL);
    g_autofree char *log = git && child_wait(git, 60) ? read_text(path, MOST_LOG_BYTES) : NULL;
    int age = -1, hunks = 0;
    text_each_match (match, log,
                     "^(?:commit$|\\+\\+\\+ ([^\t\n]+)|@@ \\S+ \\+(\\d+)(?:,(\\d+))? @@(?:.*?(\\w+)\\s*\\()?)") {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        guint count = g_strv_length(parts);
        if (count == 1) {
            age++;
        } else if (count == 2) {
            change = json_append_map(changes);
            json_set_text(change, "file", parts[1]);
            json_set_integer(change, "age", age);
        } else if (change && hunks++ < MOST_HUNKS) {
            json_object *hunk = json_append_map(json_list(change, "hunks"));
            gint64 first = g_ascii_strtoll(parts[2], NULL, 10),
                   length = count > 3 ? g_ascii_strtoll(parts[3], NULL, 10) : 1;
            json_set_integer(hunk, "first", first);
            json_set_integer(hunk, "last", first + MAX(length, 1) - 1);
            json_set_text(hunk, "function", count > 4 ? parts[4] : NULL);
        }
    }
    return changes;
}

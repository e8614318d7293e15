#include "harness/library/counted_files.h"

#include "common/base/files.h"
#include "common/base/lists.h"
#include "harness/library/source_tree.h"
#include "harness/library/toolchain.h"

static bool defines_one(json_object *symbols, json_object *wanted)
{
    json_each (symbol, json_member(symbols, "strong"))
        if (json_flag(wanted, json_object_get_string(symbol)))
            return true;
    return false;
}

/* Those that define a public function, and those that they need in turn. */
static json_object *needed_archives(json_object *build, json_object *api)
{
    json_object *needed = json_object_new_array();
    g_autoptr(json_object) wanted = json_object_new_object(), listings = json_object_new_object();
    json_each (function, json_member(api, "functions"))
        if (json_text(function, "symbol"))
            json_set_flag(wanted, json_text(function, "symbol"), true);
    json_each (path, json_count(json_member(build, "archives")) > 1 ? json_member(build, "archives") : NULL)
        json_object_object_add(listings, json_object_get_string(path),
                               toolchain_symbols(build, json_object_get_string(path)));
    for (size_t before = SIZE_MAX; before != json_count(needed);) {
        before = json_count(needed);
        json_object_object_foreach (listings, archive, symbols) {
            if (json_has_text(needed, archive) || !defines_one(symbols, wanted))
                continue;
            json_append_text(needed, archive);
            json_each (symbol, json_member(symbols, "undefined"))
                json_set_flag(wanted, json_object_get_string(symbol), true);
        }
    }
    return needed;
}

void counted_files_choose(json_object *build, json_object *api)
{
    json_object *public_files = json_map(build, "public_files"), *nodes = json_member(api, "nodes");
    json_each (function, json_member(api, "functions")) {
        int64_t node = json_integer(function, "node");
        const char *file = node < 0 ? NULL : json_text(json_object_array_get_idx(nodes, node), "file");
        if (file)
            json_set_flag(public_files, file, true);
    }
    g_autoptr(json_object) needed = needed_archives(build, api);
    json_object_object_foreach (json_map(build, "archived"), source, archives) {
        bool is_needed = json_count(needed) == 0 || json_flag(public_files, source);
        json_each (archive, archives)
            is_needed |= json_has_text(needed, json_object_get_string(archive));
        if (!is_needed)
            json_set_flag(json_map(build, "tool_files"), source, true);
    }
}

bool file_is_counted(const json_object *build, const char *path)
{
    const json_object *public_files = json_member(build, "public_files");
    return path_within(path, json_text(build, "work")) && !tree_matches(build, json_member(build, "exclude"), path) &&
           !json_flag(json_member(build, "tool_files"), path) &&
           (!public_files || json_flag(public_files, path) || !tree_is_dependency(build, path));
}

/* aafl clean: frees the disk of a workspace. */
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/text.h"
#include "harness/arena/compiled_files.h"
#include "harness/records/arena_spec.h"
#include "programs/aafl/command_options.h"
#include "programs/aafl/commands.h"

static GPtrArray *list_projects(const char *directory, const char *wanted)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *builds = path_join(directory, name, "builds");
        if ((!wanted || g_str_equal(name, wanted)) && g_file_test(builds, G_FILE_TEST_IS_DIR))
            g_ptr_array_add(names, g_strdup(name));
    }
    g_ptr_array_sort(names, text_compare_pointed);
    return names;
}

static bool clean_project(const char *projects, const char *name, bool pretends, GError **error)
{
    g_autofree char *directory = path_join(projects, name);
    Cleaning result = {0};
    if (!compiled_files_remove(directory, pretends, &result, error))
        return false;
    g_autofree char *size = g_format_size_full(result.bytes, G_FORMAT_SIZE_IEC_UNITS);
    if (result.is_in_use)
        print_line("%s: in use, and left as it is", name);
    else
        print_line("%s: %s %s in %u file%s", name, pretends ? "would free" : "freed", size, result.files,
                   plural(result.files));
    return true;
}

bool command_clean(char **argv, GError **error)
{
    g_auto(Options) options = {0};
    gboolean pretends = false;
    const GOptionEntry entries[] = {
        OPTION_TEXT("workspace", 'w', &options.flags[SETTING_AAFL_WORKSPACE], "DIR", "where arenas are kept (~/.aafl)"),
        OPTION_SWITCH("dry-run", 'n', &pretends, "only say how much that would free"),
        G_OPTION_ENTRY_NULL,
    };
    const Usage usage = {.synopsis = "[PROJECT]",
                         .summary =
                             "Removes what was compiled in a workspace. Findings, corpora, sources and results stay.",
                         .entries = entries,
                         .takes_operand = true,
                         .section = "library"};
    if (!options_parse(&options, &usage, argv, error))
        return false;
    const char *wanted =
        options.operand || !options.arena ? options.operand : json_text(options.arena->library, "project");
    g_autofree char *workspace = arena_workspace(options.settings), *projects = path_join(workspace, "projects");
    g_autoptr(GPtrArray) names = list_projects(projects, wanted);
    if (names->len == 0)
        return fail_usage(error, "the workspace %s has no project%s%s; name another workspace with -w", workspace,
                          wanted ? " named " : "", wanted ? wanted : "");
    each_of (const char, name, names)
        if (!clean_project(projects, name, pretends, error))
            return false;
    return true;
}

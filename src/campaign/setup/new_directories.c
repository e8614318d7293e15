#include "campaign/setup/new_directories.h"

#include <unistd.h>

#include "campaign/afl/afl_findings.h"
#include "campaign/afl/afl_instance.h"
#include "campaign/afl/afl_peer.h"
#include "common/base/files.h"
#include "db/store.h"

struct NewDirectories {
    GPtrArray *trees;   /* removed with what is in them */
    GPtrArray *parents; /* removed if empty; innermost first */
};

/* Takes `path`. */
static bool add_if_missing(GPtrArray *paths, char *path)
{
    bool missing = !g_file_test(path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK);
    if (missing)
        g_ptr_array_add(paths, path);
    else
        g_free(path);
    return missing;
}

static void add_missing_parents(GPtrArray *paths, const char *path)
{
    for (char *next = g_strdup(path); next && add_if_missing(paths, next);)
        next = g_path_get_dirname(next);
}

NewDirectories *new_directories_note(const Plan *plan)
{
    NewDirectories *new_directories = g_new(NewDirectories, 1);
    *new_directories = (NewDirectories){g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free)};
    add_if_missing(new_directories->trees, store_state_directory_of(plan->output));
    add_if_missing(new_directories->trees, g_build_filename(plan->output, AFL_PEER_NAME, NULL));
    for (int i = 0; i < plan->fuzzers; i++)
        add_if_missing(new_directories->trees, plan_instance(plan, i));
    add_missing_parents(new_directories->parents, plan->sync_directory);
    add_missing_parents(new_directories->parents, plan->output);
    return new_directories;
}

void new_directories_remove(const NewDirectories *new_directories)
{
    for (unsigned i = 0; i < new_directories->trees->len; i++) {
        const char *tree = new_directories->trees->pdata[i];
        g_autoptr(AflFindings) crashes = afl_findings_in_instance(tree, AFL_CRASHES);
        if (afl_findings_refresh(crashes, NULL, NULL) == 0 && !afl_instance_process(tree))
            remove_tree(tree);
    }
    for (unsigned i = 0; i < new_directories->parents->len; i++)
        rmdir(new_directories->parents->pdata[i]);
}

void new_directories_free(NewDirectories *new_directories)
{
    if (!new_directories)
        return;
    g_ptr_array_unref(new_directories->trees);
    g_ptr_array_unref(new_directories->parents);
    g_free(new_directories);
}

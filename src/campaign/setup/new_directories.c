#include "campaign/setup/new_directories.h"

#include <unistd.h>

#include "campaign/afl/afl_file.h"
#include "campaign/afl/afl_instance.h"
#include "campaign/afl/afl_peer.h"
#include "common/base/files.h"
#include "db/store.h"

struct Footprint {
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

Footprint *footprint_note(const Plan *plan)
{
    Footprint *footprint = g_new(Footprint, 1);
    *footprint = (Footprint){g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free)};
    add_if_missing(footprint->trees, store_state_directory_of(plan->output));
    add_if_missing(footprint->trees, g_build_filename(plan->output, AFL_PEER_NAME, NULL));
    for (int i = 0; i < plan->fuzzers; i++)
        add_if_missing(footprint->trees, plan_instance(plan, i));
    add_missing_parents(footprint->parents, plan->sync_directory);
    add_missing_parents(footprint->parents, plan->output);
    return footprint;
}

void footprint_remove(const Footprint *footprint)
{
    for (unsigned i = 0; i < footprint->trees->len; i++) {
        const char *tree = footprint->trees->pdata[i];
        if (afl_file_count_inputs(tree, "crashes") == 0 && !afl_instance_process(tree))
            remove_tree(tree);
    }
    for (unsigned i = 0; i < footprint->parents->len; i++)
        rmdir(footprint->parents->pdata[i]);
}

void footprint_free(Footprint *footprint)
{
    if (!footprint)
        return;
    g_ptr_array_unref(footprint->trees);
    g_ptr_array_unref(footprint->parents);
    g_free(footprint);
}

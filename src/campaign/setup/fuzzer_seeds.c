#include "campaign/setup/fuzzer_seeds.h"

#include "campaign/afl/afl_resume.h"
#include "common/base/corpus.h"
#include "common/base/error.h"
#include "common/base/files.h"

static bool can_use_in_place(const Plan *plan, char *const *files)
{
    g_autofree char *inside = g_strconcat(plan->seeds, "/", NULL);
    if (!g_file_test(plan->seeds, G_FILE_TEST_IS_DIR) || g_str_has_prefix(plan->output, inside))
        return false;
    for (; *files; files++)
        if (g_file_test(*files, G_FILE_TEST_IS_SYMLINK))
            return false;
    return true;
}

bool seeds_copy_one(const char *from, const char *directory, unsigned number, GError **error)
{
    g_autofree char *name = g_path_get_basename(from);
    g_autofree char *to = g_strdup_printf("%s/%u-%.100s", directory, number, name);
    g_autoptr(GMappedFile) file = g_mapped_file_new(from, false, error);
    if (!file)
        return false;
    size_t size = MIN(g_mapped_file_get_length(file), TARGET_MAX_INPUT_BYTES);
    return g_file_set_contents_full(to, g_mapped_file_get_contents(file), (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600,
                                    error);
}

static char *copy_seeds(const Plan *plan, const char *instance, char *const *files, GError **error)
{
    g_autofree char *name = g_path_get_basename(instance), *folder = g_strconcat(name, ".seeds", NULL);
    g_autofree char *directory = plan_state_path(plan, folder), *ours = g_strconcat(plan->output, "/", NULL);
    remove_tree(directory);
    if (!make_directory(directory, 0700, error))
        return NULL;
    bool output_among_seeds = plan->seeds && g_str_has_prefix(plan->output, plan->seeds);
    for (unsigned i = 0; files[i]; i++)
        if (!(output_among_seeds && g_str_has_prefix(files[i], ours)) && !seeds_copy_one(files[i], directory, i, error))
            return NULL;
    return g_steal_pointer(&directory);
}

char *seeds_for_instance(const Plan *plan, const char *instance, GError **error)
{
    if (afl_can_resume(instance))
        return g_strdup("-");
    g_autofree char *first = plan_instance(plan, 0), *first_queue = g_build_filename(first, "queue", NULL);
    g_auto(GStrv) files = corpus_list(plan->seeds ? plan->seeds : first_queue, error);
    if (!files)
        return NULL;
    return plan->seeds && can_use_in_place(plan, files) ? g_strdup(plan->seeds)
                                                        : copy_seeds(plan, instance, files, error);
}

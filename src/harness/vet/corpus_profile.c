#include "harness/vet/corpus_profile.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "harness/library/branch_coverage.h"
#include "harness/library/library_seeds.h"

#define MEASURED_INPUTS "measured-inputs.json"

/* A program that is linked again is a new file. */
static char *version_of(const char *program)
{
    struct stat status = {0};
    stat(program, &status);
    return g_strdup_printf("%ju %jd.%ld", (uintmax_t)status.st_ino, (intmax_t)status.st_mtim.tv_sec,
                           status.st_mtim.tv_nsec);
}

/* False if it is as cheap to run them all, or if they cannot be linked. */
static bool link_unmeasured(const GPtrArray *inputs, const json_object *measured, const char *folder)
{
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    /* In an empty folder libFuzzer would make up an input, so the first is always taken. */
    each_of (char, path, inputs)
        if (path_index == 0 || !json_member(measured, strrchr(path, '/') + 1))
            g_ptr_array_add(chosen, path);
    if (2 * chosen->len >= inputs->len || !seeds_make_folder(folder, NULL))
        return false;
    each_of (const char, path, chosen) {
        g_autofree char *to = g_strdup_printf("%s/%u", folder, path_index);
        if (link(path, to) < 0)
            return false;
    }
    return true;
}

json_object *corpus_profile_update(const HarnessJob *job, GError **error)
{
    g_autofree char *fresh = path_join(job->scratch, COVERAGE_PROFILE_FILE),
                    *kept = path_join(job->directory, COVERAGE_PROFILE_FILE);
    g_autofree char *list = path_join(job->directory, MEASURED_INPUTS), *folder = path_join(job->scratch, "unmeasured");
    g_autofree char *version = version_of(job->program);
    g_autoptr(json_object) earlier = job->harness->hits ? json_load(list, NULL) : NULL;
    g_autoptr(GPtrArray) inputs = files_below(job->corpus);
    bool adds = g_strcmp0(json_text(earlier, "version"), version) == 0 && g_file_test(kept, G_FILE_TEST_EXISTS) &&
                link_unmeasured(inputs, json_member(earlier, "inputs"), folder);
    /* After a failure or a kill, the next job runs them all. */
    remove(list);
    g_autoptr(json_object) coverage = harness_job_measure(job, adds ? folder : job->corpus, error);
    if (!coverage || !(adds ? coverage_add_profile(job->build, kept, fresh, error)
                            : rename(fresh, kept) == 0 || fail_errno(error, "cannot write %s", kept)))
        return NULL;
    g_autoptr(json_object) record = json_object_new_object();
    json_set_text(record, "version", version);
    each_of (const char, path, inputs)
        json_set_flag(json_map(record, "inputs"), strrchr(path, '/') + 1, true);
    if (!json_save(record, list, error))
        return NULL;
    return adds ? coverage_read(job->build, job->program, kept, error) : g_steal_pointer(&coverage);
}

#include "harness/arena/run_totals.h"

#include "common/base/files.h"
#include "common/base/log.h"
#include "harness/library/branch_coverage.h"
#include "harness/records/arena_spec.h"

static json_object *totals_of(const Run *run, const BuildConfig *config, GError **error)
{
    const char *run_directory = json_text(run->spec, "run_directory");
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    g_autofree char *program = NULL;
    each_of (Harness, harness, run->harnesses) {
        if (!harness_is_in(harness, config) || !harness_is(harness, HARNESS_ADMITTED) || harness_is_own(harness) ||
            !harness->hits)
            continue;
        g_autofree char *directory = harness_directory(harness, run_directory);
        g_autofree char *profile = path_join(directory, COVERAGE_PROFILE_FILE), *own = path_join(directory, "harness");
        if (!g_file_test(profile, G_FILE_TEST_EXISTS))
            return NULL;
        add_words(paths, profile);
        if (!program && g_file_test(own, G_FILE_TEST_EXISTS))
            program = g_steal_pointer(&own);
    }
    g_auto(GStrv) profiles = g_strv_builder_end(paths);
    return program ? coverage_totals(config->build, run_directory, program, profiles, error) : NULL;
}

void run_measure_totals(Run *run)
{
    arena_spec_configure_sandbox(run->spec);
    each_of (BuildConfig, config, run->configs) {
        g_autoptr(GError) error = NULL;
        json_object_put(config->totals);
        config->totals = config->build ? totals_of(run, config, &error) : NULL;
        if (error)
            log_warning("the report lacks line and region coverage: %s", error->message);
    }
}

#include "harness/arena/source_change.h"

#include <stdio.h>
#include <string.h>

#include "common/base/files.h"
#include "common/base/log.h"
#include "harness/api/restrictions.h"
#include "harness/library/branch_coverage.h"

static bool is_measured_on(const Harness *harness, const BuildConfig *config)
{
    return !harness->hits || (strlen(harness->hits) == json_count(json_member(config->build, "branch_nodes")) &&
                              harness->entered && strlen(harness->entered) == json_count(config->api->nodes));
}

static void forget_coverage(const Run *run, Harness *harness)
{
    g_autofree char *directory = harness_directory(harness, json_text(run->spec, "run_directory"));
    g_autofree char *lcov = path_join(directory, COVERAGE_LCOV_FILE);
    remove(lcov);
    record_set_text(&harness->hits, NULL);
    record_set_text(&harness->entered, NULL);
    if (harness->rejection)
        record_set_text(&harness->rejection->hits, NULL);
    harness->slices_without_gain = harness->breaks_without_gain = harness->unexplained = 0;
    harness->break_after = 0;
    if (harness_is(harness, HARNESS_PRUNED))
        harness_set_state(harness, HARNESS_ADMITTED, NULL);
}

/* False if the new source does not have that harness. */
static bool follow_own_source(Harness *harness, const BuildConfig *config, const char *earlier)
{
    const char *inside = path_within(harness->own->path, earlier);
    g_autofree char *path = inside ? path_join(config->directory, inside) : g_strdup(harness->own->path);
    json_each (own, json_member(config->build, "own_harnesses")) {
        if (g_str_equal(json_text(own, "path"), path)) {
            harness_set_own(harness, own);
            return true;
        }
    }
    return false;
}

/* The bug that made the harness leave a call out may have been fixed. If not, it is left out again. */
static void restore_calls(Harness *harness, BuildConfig *config)
{
    g_autoptr(json_object) restored = json_object_new_array();
    json_object_object_foreach (record_map(&harness->left_out), id, entry)
        if (g_strcmp0(json_text(entry, "reason"), LEFT_OUT_FOR_A_FINDING) == 0)
            json_append_text(restored, id);
    json_each (item, restored) {
        const Function *function = api_function(config->api, json_object_get_string(item));
        if (function)
            restriction_lift(record_map(&config->learnt), (Rule){function, NULL, RULE_DROPPED});
        json_object_object_del(harness->left_out, json_object_get_string(item));
    }
}

void run_adopt_build(Run *run, BuildConfig *config, const char *earlier)
{
    bool has_changed = earlier && !g_str_equal(earlier, config->directory);
    if (has_changed)
        log_info("the source or the options of the build (%s) have changed since the run last stopped", config->name);
    each_of (Harness, harness, run->harnesses) {
        if (!harness_is_in(harness, config) || (!has_changed && is_measured_on(harness, config)))
            continue;
        forget_coverage(run, harness);
        if (has_changed && harness_is_own(harness) && !follow_own_source(harness, config, earlier)) {
            harness_set_state(harness, HARNESS_REJECTED, "it is no longer in the source");
        } else if (has_changed) {
            restore_calls(harness, config);
            record_new_list(&harness->unavoidable);
            record_new_list(&harness->undefined);
            /* An LLM is not paid twice for one target. */
            if (harness_is(harness, HARNESS_REJECTED) && !harness_is_by_llm(harness) && !harness->review)
                harness_set_state(harness, HARNESS_QUEUED, NULL);
        }
        run_save_harness(run, harness);
    }
}

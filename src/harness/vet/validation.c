#include "harness/vet/validation.h"

#include <string.h>

#include "common/base/files.h"
#include "harness/library/branch_coverage.h"
#include "harness/library/library_seeds.h"
#include "harness/vet/failure_analysis.h"
#include "harness/vet/harness_finding.h"
#include "harness/vet/harness_fuzzing.h"
#include "harness/vet/live_calls.h"
#include "harness/vet/plain_harness.h"
#include "harness/vet/random_scripts.h"
#include "harness/vet/stall_breaker.h"
#include "harness/vet/trial_build.h"

#define RANDOM_SCRIPT_SECONDS 12
#define FIRST_SECONDS 1.5
#define SECOND_CHANCE_SECONDS 3
#define BREAKER_SECONDS 6
#define MOST_BORROWED 1000 /* inputs from the corpora of harnesses with other names */

enum copy_mode {
    COPY_WHOLE,
    COPY_AS_PAYLOAD,   /* no part of it may pass for a script */
    COPY_ONLY_PAYLOAD, /* its script was meant for another table of calls */
};

static bool copy_inputs(const HarnessJob *job, const char *directory, enum copy_mode mode, size_t most, GError **error)
{
    g_autoptr(GPtrArray) files = files_below(directory);
    each_of (const char, path, files) {
        g_autoptr(GBytes) whole = path_index < most ? read_bytes(path, TRIAL_MOST_BYTES) : NULL;
        if (!whole)
            continue;
        g_autoptr(GBytes) input = mode == COPY_ONLY_PAYLOAD ? trial_payload(whole) : g_steal_pointer(&whole);
        if (mode != COPY_WHOLE && job->design && trial_script_start(input) < g_bytes_get_size(input))
            input = g_byte_array_free_to_bytes(g_byte_array_append(
                g_bytes_unref_to_array(input), (const guint8 *)SOURCE_SEPARATOR, SOURCE_SEPARATOR_BYTES));
        if (!seeds_add(job->corpus, input, error))
            return false;
    }
    return true;
}

static bool fill_corpus(const HarnessJob *job, GError **error)
{
    json_object *own = json_member(job->request, "earlier_corpora"),
                *others = json_count(own) ? NULL : json_member(job->request, "other_corpora");
    json_each (path, own)
        if (!copy_inputs(job, json_object_get_string(path), COPY_WHOLE, SIZE_MAX, error))
            return false;
    json_each (path, others)
        if (!copy_inputs(job, json_object_get_string(path), COPY_ONLY_PAYLOAD, MOST_BORROWED / json_count(others) + 1,
                         error))
            return false;
    json_each (path, json_member(job->request, "earlier_findings")) {
        g_autoptr(GBytes) input = read_bytes(json_object_get_string(path), TRIAL_MOST_BYTES);
        if (input && !seeds_add(job->corpus, input, error))
            return false;
    }
    g_autofree char *seeds = path_join(json_text(job->build, "directory"), "seeds");
    return json_flag(job->request, "no_seeds") || copy_inputs(job, seeds, COPY_AS_PAYLOAD, SIZE_MAX, error);
}

/* What all of a few meaningless inputs cover, among those that get into the library at all, needs no input. */
static size_t count_fixed(HarnessJob *job, size_t enough)
{
    static const struct {
        size_t size;
        char fill;
    } inputs[] = {{0, 0}, {3, 'A'}, {64, '\xFF'}, {512, '0'}};
    g_autofree char *path = path_join(job->scratch, "fixed"), *common = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(inputs) && (!common || coverage_count(common) > enough); i++) {
        g_autoptr(GBytes) input = g_bytes_new_take(g_strnfill(inputs[i].size, inputs[i].fill), inputs[i].size);
        g_autoptr(json_object) coverage = write_bytes(path, input, NULL) ? harness_job_measure(job, path, NULL) : NULL;
        if (!coverage)
            failure_save(job, &(FailedRun){.input = input, .origin = "validation"});
        const char *hits = json_text(coverage, "hits");
        if (common && coverage_count(hits) > 0)
            coverage_intersect(common, hits);
        else if (coverage_count(hits) > 0)
            common = g_strdup(hits);
    }
    return coverage_count(common);
}

static size_t covered(const HarnessJob *job)
{
    return coverage_count(job->harness->hits);
}

static bool reaches_target(const HarnessJob *job)
{
    const Function *target = api_function(job->api, job->harness->target_id);
    const char *entered = job->harness->entered;
    bool is_counted = false; /* a harness has its own copy of an inline function, without counters */
    json_each (node, target && !json_flag(target->facts, "inline") ? json_member(job->build, "function_nodes") : NULL)
        is_counted |= json_object_get_int(node) == target->node && target->node >= 0;
    return is_counted ? coverage_has(entered, strlen(entered), target->node) : covered(job) > 0;
}

/* With `covered`, the request asks for a harness that gets beyond that set. */
static bool adds_nothing(const HarnessJob *job)
{
    const char *known = json_text(job->request, "covered");
    return known && coverage_beyond(job->harness->hits, known) == 0;
}

bool validate_harness(HarnessJob *job, GError **error)
{
    if (!fill_corpus(job, error) || (job->design && !run_random_scripts(job, RANDOM_SCRIPT_SECONDS, error)) ||
        (job->plan && !plain_select(job, error)))
        return false;
    if ((job->design && !seed_live_calls(job, error)) || !fuzz_harness(job, FIRST_SECONDS, error))
        return false;
    size_t fixed = count_fixed(job, covered(job) / 2);
    /* A magic number or checksum near the start makes a good harness look like a bad one. */
    for (int chance = 0; chance < 2 && (!reaches_target(job) || 2 * fixed > covered(job) || adds_nothing(job));
         chance++)
        if (!(chance == 0 ? fuzz_harness(job, SECOND_CHANCE_SECONDS, error) : break_stall(job, BREAKER_SECONDS, error)))
            return false;
    const char *target = job->harness->target;
    if (!reaches_target(job))
        return harness_job_reject(job, "it never reaches %s", target ? target : "the library");
    if (2 * fixed > covered(job))
        return harness_job_reject(
            job,
            "it gets most of its coverage from fixed inputs: %zu of its %zu branches are covered whatever the input",
            fixed, covered(job));
    if (adds_nothing(job))
        return harness_job_reject(job, "it covers no branch that the other harnesses do not");
    return harness_set_state(job->harness, HARNESS_ADMITTED, NULL);
}

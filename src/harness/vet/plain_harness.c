/*
 * A crash in the library is confirmed, and the harness stays as it is, unless one of these holds:
 * - The harness guessed an argument, the size of a buffer, or who owns the memory.
 * - It needs a call or setting that changes the object, and that none of the library's own code makes in this job.
 * - It is an assertion on the function's arguments, or it happens with almost any data.
 * - A round trip gave other bytes, or the library ran out of memory.
 *
 * Then it is kept as unconfirmed, and the call is taken out and listed in `left_out`. If the job needs that call, the
 * harness is rejected.
 */
#include "harness/vet/plain_harness.h"

#include <string.h>

#include "common/base/duration.h"
#include "common/base/files.h"
#include "harness/library/library_seeds.h"
#include "harness/library/toolchain.h"
#include "harness/plain/plain_source.h"
#include "harness/plain/step_selection.h"
#include "harness/vet/harness_finding.h"

#define MOST_SEED_BYTES (64 << 10)
#define MOST_SEEDED 16 /* samples that go into the corpus for each alternative */
#define MISUSE "it fails on many inputs that pass without it"

typedef struct {
    HarnessJob *job;
    PlainTrial *trial;
    GArray *rare; /* SampleFailures, which own their samples */
} Selecting;

static void save_choices(HarnessJob *job)
{
    json_object_put(job->harness->steps);
    job->harness->steps = plan_save_choices(job->plan);
}

static void note_left_out(HarnessJob *job, const Step *step, const char *reason)
{
    if (!step->function)
        return;
    json_object *entry = json_map(record_map(&job->harness->left_out), step->function->id);
    g_autofree char *calls = g_strdup_printf("%s and then %s", job->plan->reader->name, step->function->name);
    json_set_text(entry, "function", step->function->name);
    json_set_text(entry, "calls", calls);
    json_set_text(entry, "reason", reason);
}

/* A rare failure waits for the real harness. Any other is kept with the harness that the step would have made. */
static void on_failure(const SampleFailure *failure, bool is_rare, void *data)
{
    Selecting *selecting = data;
    HarnessJob *job = selecting->job;
    g_autoptr(PlainSource) source = plain_source_new(job->plan, false);
    g_autoptr(GBytes) input =
        plain_input_new(job->plan, source->layout, failure->sample, failure->round, failure->step);
    if (is_rare) {
        g_array_append_val(selecting->rare, *failure);
        g_bytes_ref(failure->sample);
    } else {
        note_left_out(job, failure->step, failure->ending == PLAIN_EXCESSIVE ? "it takes too long" : MISUSE);
    }
    if (failure->ending == PLAIN_EXCESSIVE || (is_rare && failure->step->role == STEP_CORE))
        return;
    g_autofree char *log = path_join(job->directory, HARNESS_REPLAY_LOG);
    plain_trial_report(selecting->trial, failure->step, failure->sample, failure->round, log);
    g_autoptr(Crash) crash = harness_job_read_crash(job, log);
    g_autofree char *reason = g_strdup_printf("a plain harness was trying out a call of %s",
                                              failure->step->function ? failure->step->function->name : "the library");
    if (crash)
        failure_doubt(job, &(FailedRun){.input = input, .origin = "validation"}, crash, source->text, reason);
}

static GPtrArray *read_seeds(const HarnessJob *job)
{
    GPtrArray *seeds = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autofree char *found = path_join(json_text(job->build, "directory"), "seeds");
    /* The corpus has the seeds too, but among many more where it comes from an earlier run. */
    for (char **directory = json_flag(job->request, "no_seeds") ? WORDS(job->corpus) : WORDS(found, job->corpus);
         *directory; directory++) {
        g_autoptr(GPtrArray) files = files_below(*directory);
        each_of (const char, path, files) {
            g_autoptr(GBytes) input = read_bytes(path, MOST_SEED_BYTES);
            g_autoptr(GBytes) data = input ? plain_input_data(job->plan->layout, input) : NULL;
            if (data && !g_ptr_array_find_with_equal_func(seeds, data, g_bytes_equal, NULL))
                g_ptr_array_add(seeds, g_steal_pointer(&data));
        }
    }
    return seeds;
}

/* A fuzzer would take long to put options before a sample by itself. */
static bool seed_corpus(const HarnessJob *job, const PlainTrial *trial, GError **error)
{
    const PlainPlan *plan = job->plan;
    g_autoptr(GPtrArray) alternatives = plan_alternatives(plan);
    list_include(alternatives, alternatives->len ? NULL : plan->root);
    guint count = 0;
    each_of (GBytes, sample, trial->samples) {
        count += trial->uses[sample_index] > 0;
        each_of (Step, step, trial->uses[sample_index] ? alternatives : NULL) {
            for (guint round = 0; round < (step_index == 0 || count <= MOST_SEEDED ? PLAIN_ROUNDS : 1); round++) {
                g_autoptr(GBytes) input = plain_input_new(plan, plan->layout, sample, round, step);
                if (!seeds_add(job->corpus, input, error))
                    return false;
            }
        }
    }
    return true;
}

static void clear_failure(void *failure)
{
    g_bytes_unref(((SampleFailure *)failure)->sample);
}

bool plain_select(HarnessJob *job, GError **error)
{
    PlainPlan *plan = job->plan;
    g_autofree char *output = NULL;
    g_autoptr(PlainTrial) trial = plain_trial_new(plan, job->build, job->directory, job->scratch, &output, error);
    if (!trial) {
        g_autofree char *errors = toolchain_errors(job->build, output);
        return !*error && harness_job_reject(job, "it does not compile: %s", errors);
    }
    g_autoptr(GArray) rare = g_array_new(false, false, sizeof(SampleFailure));
    g_array_set_clear_func(rare, clear_failure);
    Selection selection = {trial, job->deadline, on_failure, &(Selecting){job, trial, rare}};
    const char *refusal = steps_select(&selection, read_seeds(job), error);
    g_autoptr(PlainSource) source = plain_source_new(plan, false);
    each_of (Option, option, source->layout)
        list_include(plan->layout, option);
    for (guint i = 0; i < rare->len; i++) {
        const SampleFailure *failure = &g_array_index(rare, SampleFailure, i);
        g_autoptr(GBytes) input = plain_input_new(plan, plan->layout, failure->sample, failure->round, failure->step);
        FailedRun run = {.input = input, .origin = "validation", .is_hang = failure->ending == PLAIN_EXCESSIVE};
        if (refusal && failure->step->role == STEP_CORE)
            failure_doubt(job, &run, NULL, source->text, refusal);
        else if (failure->step->rank)
            failure_save(job, &run);
    }
    if (*error || refusal)
        return !*error && harness_job_reject(job, "%s", refusal);
    each_of (Step, step, plan->steps)
        if (step->rank && step->function)
            json_object_object_del(record_map(&job->harness->left_out), step->function->id);
    save_choices(job);
    return seed_corpus(job, trial, error);
}

void plain_leave_out(HarnessJob *job, Step *step, const char *reason)
{
    note_left_out(job, step, reason);
    step_turn_off(step);
    for (Step *above = step->parent; above->role == STEP_SUPPORT; above = above->parent) {
        bool is_needed = false;
        each_of (Step, child, above->children)
            is_needed |= child->rank > 0;
        if (!is_needed)
            step_turn_off(above);
    }
    save_choices(job);
    job->is_built = false;
}

static Step *step_of(const PlainSource *source, const GArray *stack)
{
    for (guint i = stack->len; i > 0; i--)
        if (frame_at(stack, i - 1)->is_harness)
            return plain_source_step_at(source, frame_at(stack, i - 1)->line);
    return NULL;
}

/* A setter that the library's own code does not combine with the job, or a call with a number that it does not show,
 * without which the input passes. */
static Step *doubtful_setting(HarnessJob *job, GBytes *input)
{
    each_of (Step, step, job->plan->steps) {
        bool is_doubtful =
            step->rank && (step->role == STEP_SETTER ? !step->is_shown || step->guesses_value
                                                     : list_has(step->free_calls, step_text(step, VARIANT_CALL)));
        g_autoptr(GBytes) without = is_doubtful ? plain_input_without(job->plan->layout, input, step) : NULL;
        g_autoptr(Crash) crash = without ? harness_job_replay(job, without, false) : NULL;
        if (without && !crash)
            return step;
    }
    return NULL;
}

static const char *blame_for_memory(const Crash *crash, const Step *step, const Step *releaser)
{
    bool has_release = *step_text(step, VARIANT_RELEASE);
    switch (crash->report->fault) {
    case FAULT_LEAK:
        return step->gives_memory || (!has_release && step->function && step->function->result.depth > 0) ||
                       (has_release && step->children->len > 0 && !step->reads_input)
                   ? "the caller may be meant to free what leaked"
                   : NULL;
    case FAULT_LIFETIME:
        return crash->owner != PARTY_LIBRARY || (releaser && releaser != step)
                   ? "who owns the freed memory is not known"
                   : NULL;
    case FAULT_UNINITIALISED:
        return crash->owner == PARTY_HARNESS ? "the harness may have had to fill that memory" : NULL;
    case FAULT_BOUNDS:
        return crash->owner != PARTY_LIBRARY && step->guesses_size && (!crash->report->is_read || !step->reads_input)
                   ? "a buffer of the harness may be too small"
                   : NULL;
    default:
        return NULL;
    }
}

const char *plain_blame(HarnessJob *job, GBytes *input, const Crash *crash, Step **culprit)
{
    g_autoptr(PlainSource) source = plain_source_new(job->plan, false);
    Step *step = step_of(source, crash->stack), *releaser = step_of(source, crash->freed);
    *culprit = NULL;
    if (crash->report->fault == FAULT_MEMORY)
        return "the input may ask for that much memory, and the harness sets the library no limit";
    /* The report of a hang or of endless recursion need not reach down to the harness. */
    if (!step && crash->stack->len > 0 && !frame_at(crash->stack, 0)->is_harness && crash->report->fault != FAULT_LEAK)
        return NULL;
    *culprit = step = step ? step : job->plan->root;
    if (!step->function && step->role == STEP_ROUND_TRIP)
        return "the round trip gives other bytes than went in, which a lossy format may";
    if (crash->stack->len == 0 || frame_at(crash->stack, 0)->is_harness)
        return "the fault is in the harness's own code";
    const char *reason = blame_for_memory(crash, step, releaser);
    if (reason) {
        *culprit = releaser && releaser->role != STEP_CORE ? releaser : step;
        return reason;
    }
    bool is_at_entry = stack_entry(crash->stack) == stack_innermost(crash->stack, PARTY_LIBRARY);
    if (crash->report->is_assertion && is_at_entry)
        return "the function asserts something of its arguments";
    for (Step *above = step; above && above->role != STEP_CORE; above = above->parent) {
        if (above->guesses_value || (above->function && !above->is_shown))
            return above->guesses_value ? "an argument may be out of its range"
                                        : "none of the library's tests or examples combines these calls";
    }
    Step *setting = doubtful_setting(job, input);
    *culprit = setting && setting->role != STEP_CORE ? setting : NULL;
    if (setting)
        return "it needs a setting that none of the library's tests or examples makes for this job";
    return step->guesses_value && crash->owner != PARTY_LIBRARY && is_at_entry ? "an argument may be out of its range"
                                                                               : NULL;
}

#include "harness/vet/random_scripts.h"

#include "common/base/duration.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "harness/vet/failure_analysis.h"
#include "harness/vet/harness_finding.h"
#include "harness/vet/trial_build.h"

#define MOST_SAMPLES 200
#define MOST_SAMPLE_BYTES 2048
#define PASSING_KEPT 12
#define SHORT_STEPS 4
#define LONGEST_ARGUMENTS 24
#define FAILING_ODDS 6
#define RUNS_FOR_EACH_CALL 12
#define RUNS_AFTER_A_FAILURE 50
#define MOST_UNAVOIDABLE 3

static void keep_if_short(HarnessJob *job, GBytes *input, const TrialReply *reply)
{
    guint chosen = 0;
    for (guint i = 0; i < reply->count; i++)
        chosen += reply->steps[i].offset >= 0;
    for (guint i = 0; i < reply->count && chosen <= SHORT_STEPS; i++) {
        const Function *function = trial_function(job, &reply->steps[i]);
        if (!g_hash_table_contains(job->passing, function))
            g_hash_table_insert(job->passing, (void *)function,
                                g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref));
        GPtrArray *inputs = g_hash_table_lookup(job->passing, function);
        /* A call that gave nothing tells little about who owns its result. */
        guint room = reply->steps[i].kept || !function_product(function) ? PASSING_KEPT : PASSING_KEPT / 4;
        if (reply->steps[i].entered && inputs->len < room && !list_has(inputs, input))
            g_ptr_array_add(inputs, g_bytes_ref(input));
    }
}

/* libFuzzer will run it again, but by then the rules may have changed so that it passes. */
static void keep_failing_sample(HarnessJob *job, GBytes *input)
{
    g_autoptr(Crash) crash = trial_report(job, &(Experiment){.input = input});
    failure_doubt_for_now(job, &(FailedRun){.input = input, .origin = "seed"}, crash,
                          "it failed before the harness's rules were inferred");
}

void sample_corpus(HarnessJob *job)
{
    g_autoptr(GPtrArray) files = job->samples->len ? NULL : files_below(job->corpus);
    each_of (const char, path, files) {
        g_autoptr(GBytes) input = path_index < MOST_SAMPLES ? read_bytes(path, MOST_SAMPLE_BYTES) : NULL;
        TrialReply reply;
        if (!input)
            continue;
        g_ptr_array_add(job->samples, trial_payload(input));
        if (trial_run(job, &(Experiment){.input = input}, &reply))
            keep_if_short(job, input, &reply);
        else if (reply.ending != TRIAL_EXCESSIVE)
            keep_failing_sample(job, input);
    }
}

void sample_new_payloads(HarnessJob *job)
{
    g_autoptr(GPtrArray) files = job->samples->len < MOST_SAMPLES ? files_below(job->corpus) : NULL;
    each_of (const char, path, files) {
        g_autoptr(GBytes) input = path_index < MOST_SAMPLES ? read_bytes(path, MOST_SAMPLE_BYTES) : NULL;
        g_autoptr(GBytes) payload = input ? trial_payload(input) : NULL;
        if (payload && !g_ptr_array_find_with_equal_func(job->samples, payload, g_bytes_equal, NULL))
            g_ptr_array_add(job->samples, g_steal_pointer(&payload));
    }
}

static void add_random_step(GByteArray *input, GRand *random, int choice)
{
    guint8 length = (guint8)g_rand_int_range(random, 0, LONGEST_ARGUMENTS);
    g_byte_array_append(input, (const guint8[]){(guint8)choice, length}, SOURCE_STEP_BYTES);
    for (int odds = g_rand_int_range(random, 1, 4); length > 0; length--)
        g_byte_array_append(input, &(guint8){g_rand_int_range(random, 0, odds) ? 0 : g_rand_int(random)}, 1);
}

/* Allocations fail only once who owns what has been learnt from short scripts. */
static void add_random_script(const HarnessJob *job, GByteArray *input, GRand *random, int most_calls)
{
    int manner = MAX(g_rand_int_range(random, -2, SOURCE_MANNERS - 1), 0), calls = (int)job->design->table->len;
    if (most_calls > SHORT_STEPS && g_rand_int_range(random, 0, FAILING_ODDS) == 0)
        manner += SOURCE_FAILING + SOURCE_MANNERS * g_rand_int_range(random, 0, 1 << g_rand_int_range(random, 0, 5));
    add_random_step(input, random, manner);
    for (int left = g_rand_int_range(random, (most_calls + 1) / 2, most_calls + 1); left > 0; left--)
        add_random_step(input, random, g_rand_int_range(random, 0, calls + 1));
}

static GBytes *random_input(const HarnessJob *job, GRand *random, int most_calls)
{
    GByteArray *input = g_byte_array_new();
    if (job->samples->len > 0 && g_rand_int_range(random, 0, 4) > 0) {
        GBytes *sample = job->samples->pdata[g_rand_int_range(random, 0, (gint32)job->samples->len)];
        g_byte_array_append(input, g_bytes_get_data(sample, NULL), g_bytes_get_size(sample));
    } else {
        for (int left = g_rand_int_range(random, 0, 12); left > 0; left--)
            g_byte_array_append(input, &(guint8){g_rand_int_range(random, ' ', 127)}, 1);
    }
    g_byte_array_append(input, (const guint8 *)SOURCE_SEPARATOR, SOURCE_SEPARATOR_BYTES);
    if (most_calls > 0)
        add_random_script(job, input, random, most_calls);
    return g_byte_array_free_to_bytes(input);
}

bool run_random_scripts(HarnessJob *job, double seconds, GError **error)
{
    static const int lengths[] = {0, 1, 2, 4, 8, 16};
    if (!trial_prepare(job, error))
        return false;
    sample_corpus(job);
    double deadline = MIN(seconds_now() + seconds, job->deadline);
    g_autoptr(GRand) random =
        g_rand_new_with_seed(g_str_hash(job->harness->name) + json_object_object_length(job->learnt));
    int unavoidable = 0, runs = 0, thoroughness = RUNS_FOR_EACH_CALL;
    for (size_t stage = 0; stage < G_N_ELEMENTS(lengths); stage++) {
        int calls = stage == 0 ? 4 : (int)job->design->table->len;
        for (int clean = 0; clean < thoroughness * calls && unavoidable < MOST_UNAVOIDABLE && seconds_now() < deadline;
             clean++, runs++) {
            g_autoptr(GBytes) input = random_input(job, random, lengths[stage]);
            TrialReply reply;
            if (trial_run(job, &(Experiment){.input = input}, &reply)) {
                keep_if_short(job, input, &reply);
                continue;
            }
            FailedRun run = {.input = input, .origin = "trial", .is_hang = reply.ending == TRIAL_EXCESSIVE};
            failure_save(job, &run);
            enum outcome outcome = analyse_failure(job, &run);
            if (outcome == OUTCOME_PASSED && !run.is_hang)
                failure_doubt_for_now(job, &run, NULL, "the input alone does not make it fail again");
            failure_close(job, &run);
            if (harness_job_is_rejected(job) || job->unsaved)
                return false;
            if (outcome == OUTCOME_SLOW)
                continue;
            unavoidable += outcome != OUTCOME_FIXED;
            thoroughness = RUNS_AFTER_A_FAILURE;
            clean /= 2;
        }
    }
    log_debug("rehearsed %d scripts, with %.1f s to spare", runs, deadline - seconds_now());
    return true;
}

#include "harness/vet/live_calls.h"

#include "common/base/duration.h"
#include "common/base/files.h"
#include "harness/library/library_seeds.h"
#include "harness/vet/harness_finding.h"

#define SEARCH_SECONDS 2
#define MOST_CALLS_IN_A_SCRIPT 24
#define MOST_INPUTS_OF_A_SCRIPT 64

static bool is_live(const HarnessJob *job, const TrialReply *reply, const Function *function)
{
    for (guint i = 0; i < reply->count; i++)
        if (reply->steps[i].entered && !reply->steps[i].got_null && trial_function(job, &reply->steps[i]) == function)
            return true;
    return false;
}

void note_live_calls(HarnessJob *job, const TrialReply *reply)
{
    json_object *unreached = job->harness->unreached;
    for (size_t i = json_count(unreached); i > 0; i--)
        if (is_live(job, reply,
                    api_function(job->api, json_object_get_string(json_object_array_get_idx(unreached, i - 1)))))
            json_object_array_del_idx(unreached, i - 1, 1);
}

/* With the usual arguments. */
static GByteArray *add_step(GByteArray *script, guint choice)
{
    return g_byte_array_append(script, (const guint8[SOURCE_STEP_BYTES]){(guint8)choice}, SOURCE_STEP_BYTES);
}

static GBytes *input_of(GBytes *payload, const GByteArray *script)
{
    GByteArray *input = g_byte_array_new();
    if (payload)
        g_byte_array_append(input, g_bytes_get_data(payload, NULL), g_bytes_get_size(payload));
    g_byte_array_append(input, (const guint8 *)SOURCE_SEPARATOR, SOURCE_SEPARATOR_BYTES);
    return g_byte_array_free_to_bytes(g_byte_array_append(input, script->data, script->len));
}

/* An input that fails is left to be judged. */
static bool is_made_by(HarnessJob *job, GBytes *input, const Function *function)
{
    TrialReply reply;
    if (!trial_run(job, &(Experiment){.input = input}, &reply))
        failure_save(job, &(FailedRun){.input = input, .origin = "trial", .is_hang = reply.ending == TRIAL_EXCESSIVE});
    return is_live(job, &reply, function);
}

static bool try_payloads(HarnessJob *job, const GPtrArray *files, const GByteArray *script, const GPtrArray *calls,
                         double deadline, GError **error)
{
    int added = 0;
    each_of (const char, path, calls->len ? files : NULL) {
        g_autoptr(GBytes) whole =
            added < MOST_INPUTS_OF_A_SCRIPT && seconds_now() < deadline ? read_bytes(path, SEEDS_MOST_BYTES) : NULL;
        g_autoptr(GBytes) payload = whole ? trial_payload(whole) : NULL,
                          input = whole ? input_of(payload, script) : NULL;
        TrialReply reply;
        if (!input)
            continue;
        /* libFuzzer runs the corpus first, so an input that fails is judged then. */
        trial_run(job, &(Experiment){.input = input}, &reply);
        note_live_calls(job, &reply);
        bool is_useful = false;
        each_of (Function, function, calls)
            is_useful |= is_live(job, &reply, function);
        added += is_useful;
        if (is_useful && !seeds_add(job->corpus, input, error))
            return false;
    }
    return true;
}

bool seed_live_calls(HarnessJob *job, GError **error)
{
    double deadline = MIN(seconds_now() + SEARCH_SECONDS, job->deadline);
    g_autoptr(GPtrArray) files = files_below(job->corpus), calls = g_ptr_array_new();
    g_autoptr(GByteArray) script = add_step(g_byte_array_new(), 0);
    record_new_list(&job->harness->unreached);
    guint opening = script->len;
    each_of (Function, function, job->design->table) {
        if (!function->subject || rule_value(job->api, job->learnt, (Rule){function, NULL, RULE_DROPPED}))
            continue;
        g_autoptr(GByteArray) alone = g_byte_array_append(g_byte_array_new(), script->data, opening);
        g_autoptr(GBytes) input = input_of(NULL, add_step(alone, function_index));
        if (is_made_by(job, input, function))
            continue;
        json_append_text(job->harness->unreached, function->id);
        g_ptr_array_add(calls, function);
        add_step(script, function_index);
        if (calls->len < MOST_CALLS_IN_A_SCRIPT)
            continue;
        if (!try_payloads(job, files, script, calls, deadline, error))
            return false;
        g_byte_array_set_size(script, opening);
        g_ptr_array_set_size(calls, 0);
    }
    return try_payloads(job, files, script, calls, deadline, error);
}

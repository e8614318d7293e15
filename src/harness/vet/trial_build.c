#include "harness/vet/trial_build.h"

#include <stddef.h>
#include <string.h>

#include "common/base/files.h"
#include "common/base/log.h"
#include "common/spawn/sandbox.h"
#include "harness/vet/harness_compile.h"

#define SILENCE_SECONDS 30
#define OPTIONS                                                                                                        \
    "ASAN_OPTIONS=handle_abort=1:handle_sigill=1:max_allocation_size_mb=256:quarantine_size_mb=4:leak_check_at_exit=0"
#define MSAN_OPTIONS "MSAN_OPTIONS=handle_abort=1:handle_sigill=1:max_allocation_size_mb=256"

bool trial_prepare(HarnessJob *job, GError **error)
{
    if (job->trial)
        return true;
    Trial *trial = g_new0(Trial, 1);
    trial->rules = g_array_new(false, false, sizeof(Rule));
    trial->milliseconds = TRIAL_USUAL_MILLISECONDS;
    trial->program = path_join(job->directory, "trial");
    g_autofree char *source = path_join(job->directory, job->api->cxx ? "trial.cc" : "trial.c");
    if (!compile_generated(job, trial->rules, source, trial->program, error) ||
        (trial->rules->len > TRIAL_MOST_RULES && !harness_job_reject(job, "its calls have too many arguments"))) {
        trial_free(trial);
        return false;
    }
    trial->values = g_malloc(trial->rules->len + 1);
    job->trial = trial;
    trial_use_rules(job, job->learnt);
    return true;
}

void trial_use_rules(HarnessJob *job, json_object *learnt)
{
    Trial *trial = job->trial;
    for (guint i = 0; i < trial->rules->len; i++)
        trial->values[i] = (guint8)rule_value(job->api, learnt, g_array_index(trial->rules, Rule, i));
    json_object_get(learnt);
    json_object_put(trial->learnt);
    trial->learnt = learnt;
}

void trial_set_rule(HarnessJob *job, Rule rule, int value)
{
    rule_set(job->learnt, rule, value);
    for (guint i = 0; i < job->trial->rules->len; i++) {
        const Rule *other = &g_array_index(job->trial->rules, Rule, i);
        if (other->function == rule.function && other->arg == rule.arg && other->type == rule.type)
            job->trial->values[i] = (guint8)value;
    }
    g_autofree char *entry = rule_describe(rule, value);
    log_debug("learnt that %s", entry);
}

static Child *start_server(const HarnessJob *job, bool reports)
{
    char **reporting = WORDS("LLVM_PROFILE_FILE=/dev/null", OPTIONS, MSAN_OPTIONS,
                             job->halts ? HARNESS_UBSAN_HALTS : HARNESS_UBSAN_GOES_ON, "TRIAL_REPORTS=1");
    char **quiet =
        WORDS("LLVM_PROFILE_FILE=/dev/null", OPTIONS ":symbolize=0:malloc_context_size=0", MSAN_OPTIONS ":symbolize=0",
              job->halts ? "UBSAN_OPTIONS=halt_on_error=1:symbolize=0" : HARNESS_UBSAN_IS_BRIEF);
    Sandbox sandbox = {.writable = WORDS(job->scratch),
                       .readable = WORDS(json_text(job->build, "work"), job->trial->program),
                       .env = reports ? reporting : quiet};
    return sandbox_spawn(
        &sandbox, &(ChildOptions){.argv = WORDS(job->trial->program), .in = CHILD_PIPE, .out = CHILD_PIPE}, NULL);
}

static void append_bytes(GByteArray *message, GBytes *bytes)
{
    if (bytes)
        g_byte_array_append(message, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

/* The library may have written over anything in its process. */
static bool is_sane(const HarnessJob *job, const Experiment *experiment, const TrialReply *reply)
{
    for (guint i = 0; i < reply->count; i++)
        if (reply->steps[i].function >= job->design->functions->len ||
            reply->steps[i].offset >= (gssize)g_bytes_get_size(experiment->input))
            return false;
    return reply->ending <= TRIAL_EXCESSIVE && reply->latest >= -1 && reply->latest < (int)reply->count;
}

static bool ask(const HarnessJob *job, const Child *server, const Experiment *experiment, guint32 milliseconds,
                TrialReply *reply)
{
    guint only = G_MAXUINT;
    g_ptr_array_find(job->design->functions, experiment->only, &only);
    TrialRequest request = {job->trial->rules->len,
                            g_bytes_get_size(experiment->input),
                            experiment->replacement ? (int32_t)g_bytes_get_size(experiment->replacement) : -1,
                            experiment->skip_opening,
                            (int32_t)only,
                            milliseconds};
    g_autoptr(GByteArray) message = g_byte_array_new();
    g_byte_array_append(message, (guint8 *)&request, sizeof request);
    g_byte_array_append(message, job->trial->values, request.rules);
    append_bytes(message, experiment->input);
    append_bytes(message, experiment->replacement);
    return server && request.input_size <= TRIAL_MOST_BYTES &&
           child_send(server, message->data, message->len, SILENCE_SECONDS) &&
           child_receive(server, reply, offsetof(TrialReply, steps), SILENCE_SECONDS) &&
           reply->count <= TRIAL_MOST_STEPS &&
           child_receive(server, reply->steps, reply->count * sizeof(TrialStep), SILENCE_SECONDS) &&
           is_sane(job, experiment, reply);
}

bool trial_run(HarnessJob *job, const Experiment *experiment, TrialReply *reply)
{
    Trial *trial = job->trial;
    if (!trial->server)
        trial->server = start_server(job, false);
    if (!ask(job, trial->server, experiment, trial->milliseconds, reply)) {
        g_clear_pointer(&trial->server, child_free);
        reply->ending = TRIAL_CRASHED;
        reply->latest = -1;
        reply->count = reply->releasing = 0;
    }
    for (guint i = 0; reply->ending == TRIAL_LEAKED && i < reply->count; i++)
        if (reply->steps[i].entered &&
            rule_value(job->api, trial->learnt, (Rule){trial_function(job, &reply->steps[i]), NULL, RULE_LEAKS}))
            reply->ending = TRIAL_PASSED;
    return reply->ending == TRIAL_PASSED;
}

Crash *trial_report(HarnessJob *job, const Experiment *experiment)
{
    Trial *trial = job->trial;
    g_autofree char *path = path_join(job->scratch, "report");
    if (!trial->reporter)
        trial->reporter = start_server(job, true);
    TrialReply reply;
    if (!ask(job, trial->reporter, experiment, TRIAL_USUAL_MILLISECONDS, &reply)) {
        g_clear_pointer(&trial->reporter, child_free);
        return NULL;
    }
    return reply.ending == TRIAL_PASSED ? NULL : harness_job_read_crash(job, path);
}

const Function *trial_function(const HarnessJob *job, const TrialStep *step)
{
    return job->design->functions->pdata[step->function];
}

bool trial_entered(const HarnessJob *job, const TrialReply *reply, const Function *function)
{
    for (guint i = 0; i < reply->count; i++)
        if (reply->steps[i].entered && trial_function(job, &reply->steps[i]) == function)
            return true;
    return false;
}

bool trial_kept(const HarnessJob *job, const TrialReply *reply, const Function *function)
{
    for (guint i = 0; i < reply->count; i++)
        if (reply->steps[i].kept && trial_function(job, &reply->steps[i]) == function)
            return true;
    return false;
}

static size_t payload_size(GBytes *input)
{
    size_t size;
    const char *data = g_bytes_get_data(input, &size);
    for (size_t end = size; end >= SOURCE_SEPARATOR_BYTES; end--)
        if (memcmp(data + end - SOURCE_SEPARATOR_BYTES, SOURCE_SEPARATOR, SOURCE_SEPARATOR_BYTES) == 0)
            return end - SOURCE_SEPARATOR_BYTES;
    return size;
}

size_t trial_script_start(GBytes *input)
{
    return MIN(payload_size(input) + SOURCE_SEPARATOR_BYTES, g_bytes_get_size(input));
}

GBytes *trial_payload(GBytes *input)
{
    return g_bytes_new_from_bytes(input, 0, payload_size(input));
}

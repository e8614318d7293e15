#include "harness/vet/trial_build.h"

#include <errno.h>
#include <poll.h>
#include <stddef.h>
#include <string.h>
#include <unistd.h>

#include "common/base/files.h"
#include "common/base/log.h"
#include "common/spawn/sandbox.h"

#define REPORT_MILLISECONDS 5000
#define SILENCE_MILLISECONDS 30000
#define OPTIONS                                                                                                        \
    "ASAN_OPTIONS=handle_abort=1:handle_sigill=1:max_allocation_size_mb=256:quarantine_size_mb=4:leak_check_at_exit=0"

bool trial_prepare(Bench *bench, GError **error)
{
    if (bench->trial)
        return true;
    Trial *trial = g_new0(Trial, 1);
    trial->knobs = g_array_new(false, false, sizeof(Knob));
    trial->milliseconds = TRIAL_USUAL_MILLISECONDS;
    trial->program = path_join(bench->directory, "trial");
    g_autofree char *source = path_join(bench->directory, bench->api->cxx ? "trial.cc" : "trial.c");
    if (!bench_compile_generated(bench, trial->knobs, source, trial->program, error) ||
        (trial->knobs->len > TRIAL_MOST_KNOBS && !bench_reject(bench, "its calls have too many arguments"))) {
        trial_free(trial);
        return false;
    }
    trial->values = g_malloc(trial->knobs->len + 1);
    for (guint i = 0; i < trial->knobs->len; i++)
        trial->values[i] = (guint8)knob_value(bench->api, bench->lessons, g_array_index(trial->knobs, Knob, i));
    bench->trial = trial;
    return true;
}

void trial_free(Trial *trial)
{
    if (!trial)
        return;
    child_free(trial->server);
    g_array_unref(trial->knobs);
    g_free(trial->values);
    g_free(trial->program);
    g_free(trial);
}

void trial_turn(Bench *bench, Knob knob, int value)
{
    knob_turn(bench->lessons, knob, value);
    for (guint i = 0; i < bench->trial->knobs->len; i++) {
        const Knob *other = &g_array_index(bench->trial->knobs, Knob, i);
        if (other->function == knob.function && other->arg == knob.arg && other->type == knob.type)
            bench->trial->values[i] = (guint8)value;
    }
    g_autofree char *lesson = knob_describe(knob, value);
    log_debug("learnt that %s", lesson);
}

static Child *start_server(const Bench *bench, bool reports)
{
    Sandbox sandbox = {.writable = WORDS(bench->scratch),
                       .readable = WORDS(json_text(bench->build, "work"), bench->trial->program),
                       .env = reports
                                  ? WORDS("LLVM_PROFILE_FILE=/dev/null", OPTIONS, "TRIAL_REPORTS=1")
                                  : WORDS("LLVM_PROFILE_FILE=/dev/null", OPTIONS ":symbolize=0:malloc_context_size=0")};
    return sandbox_spawn(
        &sandbox, &(ChildOptions){.argv = WORDS(bench->trial->program), .in = CHILD_PIPE, .out = CHILD_PIPE}, NULL);
}

static bool transfer(int fd, short direction, void *buffer, size_t size)
{
    while (size > 0) {
        ssize_t done = direction == POLLIN ? read(fd, buffer, size) : write(fd, buffer, size);
        if (done == 0 || (done < 0 && (errno != EAGAIN || poll(&(struct pollfd){.fd = fd, .events = direction}, 1,
                                                               SILENCE_MILLISECONDS) <= 0)))
            return false;
        size -= MAX(done, 0);
        buffer = (char *)buffer + MAX(done, 0);
    }
    return true;
}

static void append_bytes(GByteArray *message, GBytes *bytes)
{
    if (bytes)
        g_byte_array_append(message, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

/* The library may have written over anything in its process. */
static bool is_sane(const Bench *bench, const Experiment *experiment, const TrialReply *reply)
{
    for (guint i = 0; i < reply->count; i++)
        if (reply->steps[i].function >= bench->design->functions->len ||
            reply->steps[i].offset >= (gssize)g_bytes_get_size(experiment->input))
            return false;
    return reply->ending <= TRIAL_EXCESSIVE && reply->latest >= -1 && reply->latest < (int)reply->count;
}

static bool ask(const Bench *bench, const Child *server, const Experiment *experiment, guint32 milliseconds,
                TrialReply *reply)
{
    guint only = G_MAXUINT;
    g_ptr_array_find(bench->design->functions, experiment->only, &only);
    TrialRequest request = {bench->trial->knobs->len,
                            g_bytes_get_size(experiment->input),
                            experiment->stand_in ? (int32_t)g_bytes_get_size(experiment->stand_in) : -1,
                            experiment->skip_opening,
                            (int32_t)only,
                            milliseconds};
    g_autoptr(GByteArray) message = g_byte_array_new();
    g_byte_array_append(message, (guint8 *)&request, sizeof request);
    g_byte_array_append(message, bench->trial->values, request.knobs);
    append_bytes(message, experiment->input);
    append_bytes(message, experiment->stand_in);
    return server && request.input_size <= TRIAL_MOST_BYTES &&
           transfer(server->in, POLLOUT, message->data, message->len) &&
           transfer(server->out, POLLIN, reply, offsetof(TrialReply, steps)) && reply->count <= TRIAL_MOST_STEPS &&
           transfer(server->out, POLLIN, reply->steps, reply->count * sizeof(TrialStep)) &&
           is_sane(bench, experiment, reply);
}

bool trial_run(Bench *bench, const Experiment *experiment, TrialReply *reply)
{
    Trial *trial = bench->trial;
    if (!trial->server)
        trial->server = start_server(bench, false);
    if (!ask(bench, trial->server, experiment, trial->milliseconds, reply)) {
        g_clear_pointer(&trial->server, child_free);
        reply->ending = TRIAL_CRASHED;
        reply->latest = -1;
        reply->count = reply->releasing = 0;
    }
    return reply->ending == TRIAL_PASSED;
}

Crash *trial_report(Bench *bench, const Experiment *experiment)
{
    g_autoptr(Child) server = start_server(bench, true);
    g_autofree char *path = path_join(bench->scratch, "report");
    TrialReply reply;
    g_autofree char *report =
        ask(bench, server, experiment, REPORT_MILLISECONDS, &reply) ? read_text(path, 16 << 20) : NULL;
    return bench_parse_crash(bench, report);
}

const Function *trial_function(const Bench *bench, const TrialStep *step)
{
    return bench->design->functions->pdata[step->function];
}

bool trial_entered(const Bench *bench, const TrialReply *reply, const Function *function)
{
    for (guint i = 0; i < reply->count; i++)
        if (reply->steps[i].entered && trial_function(bench, &reply->steps[i]) == function)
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

#include "harness/vet/script_shrinking.h"

#include "common/base/duration.h"
#include "harness/vet/trial_build.h"

#define LONGEST_ARGUMENTS 48
#define SHRINK_SECONDS 3

GBytes *bytes_without(GBytes *bytes, size_t start, size_t end)
{
    size_t size;
    const guint8 *data = g_bytes_get_data(bytes, &size);
    GByteArray *rest = g_byte_array_append(g_byte_array_new(), data, start);
    return g_byte_array_free_to_bytes(end < size ? g_byte_array_append(rest, data + end, size - end) : rest);
}

/* Takes the input, which replaces the failing one if it fails alike, with no more steps. */
static bool try_instead(Failure *failure, GBytes *input, bool skip_opening)
{
    TrialReply reply;
    Experiment experiment = {.input = input, .skip_opening = skip_opening};
    bool fails = !trial_run(failure->job, &experiment, &reply) && reply.ending == failure->reply.ending &&
                 reply.count <= failure->reply.count + 2;
    g_bytes_unref(fails ? failure->experiment.input : input);
    if (fails) {
        failure->experiment = experiment;
        failure->reply = reply;
    }
    return fails;
}

static bool try_without(Failure *failure, size_t start, size_t end)
{
    return try_instead(failure, bytes_without(failure->experiment.input, start, end), failure->experiment.skip_opening);
}

/* Where each call that the script chose starts, and then the input's size. */
static GArray *boundaries_of(const Failure *failure)
{
    GArray *offsets = g_array_new(false, false, sizeof(size_t));
    for (guint i = 0; i < failure->reply.count; i++) {
        size_t offset = failure->reply.steps[i].offset;
        if (failure->reply.steps[i].offset >= 0 &&
            (offsets->len == 0 || offset > g_array_index(offsets, size_t, offsets->len - 1)))
            g_array_append_val(offsets, offset);
    }
    return g_array_append_vals(offsets, &(size_t){g_bytes_get_size(failure->experiment.input)}, 1);
}

/* What follows a crash is never run, but would be once the crash is fixed. */
static void cut_tail(Failure *failure)
{
    g_autoptr(GArray) offsets = boundaries_of(failure);
    size_t size = g_bytes_get_size(failure->experiment.input);
    size_t start = offsets->len > 1 ? g_array_index(offsets, size_t, offsets->len - 2) + 1
                                    : trial_script_start(failure->experiment.input);
    for (size_t end = start; end < MIN(size, start + LONGEST_ARGUMENTS) && !try_without(failure, end, size); end++)
        continue;
}

void shrink_calls(Failure *failure)
{
    double deadline = seconds_now() + SHRINK_SECONDS;
    cut_tail(failure);
    for (guint chunk = G_MAXUINT, cuts = 1; (chunk > 1 || cuts > 0) && seconds_now() < deadline;) {
        g_autoptr(GArray) offsets = boundaries_of(failure);
        chunk = MAX(MIN(chunk, offsets->len) / 2, 1);
        cuts = 0;
        /* From the end, so that the offsets before a cut still hold. */
        for (guint end = offsets->len - 1; end > 0 && seconds_now() < deadline; end -= MIN(chunk, end))
            cuts += try_without(failure, g_array_index(offsets, size_t, end - MIN(chunk, end)),
                                g_array_index(offsets, size_t, end));
    }
    try_instead(failure, g_bytes_ref(failure->experiment.input), true);
    cut_tail(failure);
}

void shrink_arguments(Failure *failure)
{
    double deadline = seconds_now() + SHRINK_SECONDS;
    for (size_t at = trial_script_start(failure->experiment.input);
         at < g_bytes_get_size(failure->experiment.input) && seconds_now() < deadline; at++) {
        size_t size;
        const guint8 *data = g_bytes_get_data(failure->experiment.input, &size);
        bool chooses_call = false;
        for (guint i = 0; i < failure->reply.count; i++)
            chooses_call |= failure->reply.steps[i].offset == (gssize)at;
        if (data[at] == 0 || chooses_call)
            continue;
        guint8 *plainer = g_memdup2(data, size);
        plainer[at] = 0;
        try_instead(failure, g_bytes_new_take(plainer, size), failure->experiment.skip_opening);
    }
    shrink_calls(failure);
}

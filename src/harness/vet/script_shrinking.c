#include "harness/vet/script_shrinking.h"

#include "common/base/duration.h"
#include "harness/vet/trial_build.h"

#define SHRINK_SECONDS 3

static GBytes *bytes_without(GBytes *bytes, size_t start, size_t end)
{
    size_t size;
    const guint8 *data = g_bytes_get_data(bytes, &size);
    GByteArray *rest = g_byte_array_append(g_byte_array_new(), data, start);
    return g_byte_array_free_to_bytes(end < size ? g_byte_array_append(rest, data + end, size - end) : rest);
}

static GBytes *bytes_with(GBytes *bytes, size_t at, guint8 value)
{
    guint8 *data = g_memdup2(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    data[at] = value;
    return g_bytes_new_take(data, g_bytes_get_size(bytes));
}

static guint count_entered(const TrialReply *reply)
{
    guint count = 0;
    for (guint i = 0; i < reply->count; i++)
        count += reply->steps[i].entered;
    return count;
}

/* Takes the input, which replaces the failing one if it fails alike, with hardly more calls. */
static bool try_instead(Failure *failure, GBytes *input, bool skip_opening)
{
    TrialReply reply;
    Experiment experiment = {.input = input, .skip_opening = skip_opening};
    bool fails = !trial_run(failure->job, &experiment, &reply) && reply.ending == failure->reply.ending &&
                 count_entered(&reply) <= count_entered(&failure->reply) + 2;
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

static size_t step_end(GBytes *input, size_t start)
{
    size_t size;
    const guint8 *data = g_bytes_get_data(input, &size);
    return start + 1 < size ? MIN(start + SOURCE_STEP_BYTES + data[start + 1], size) : size;
}

/* What follows a crash is never run, but would be once the crash is fixed. */
static void cut_tail(Failure *failure)
{
    g_autoptr(GArray) offsets = boundaries_of(failure);
    GBytes *input = failure->experiment.input;
    size_t last = offsets->len > 1 ? g_array_index(offsets, size_t, offsets->len - 2) : trial_script_start(input);
    size_t size = g_bytes_get_size(input);
    if ((offsets->len > 1 || last == size || !try_without(failure, last, size)) && step_end(input, last) < size)
        try_without(failure, step_end(input, last), size);
}

bool script_starves(GBytes *input)
{
    size_t size, at = trial_script_start(input);
    const guint8 *data = g_bytes_get_data(input, &size);
    return at < size && data[at] >= SOURCE_FAILING;
}

/* If it also fails with all the memory that it asks for, that failure is the one to look into. */
static void spare_allocations(Failure *failure)
{
    failure->is_starved = false;
    if (!script_starves(failure->experiment.input))
        return;
    size_t at = trial_script_start(failure->experiment.input);
    const guint8 *data = g_bytes_get_data(failure->experiment.input, NULL);
    Experiment experiment = failure->experiment;
    experiment.input = bytes_with(failure->experiment.input, at, data[at] % SOURCE_MANNERS);
    TrialReply reply;
    failure->is_starved = trial_run(failure->job, &experiment, &reply);
    g_bytes_unref(failure->is_starved ? experiment.input : failure->experiment.input);
    if (!failure->is_starved) {
        failure->experiment = experiment;
        failure->reply = reply;
    }
}

void shrink_calls(Failure *failure)
{
    double deadline = seconds_now() + SHRINK_SECONDS;
    spare_allocations(failure);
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
    spare_allocations(failure);
}

void shrink_arguments(Failure *failure)
{
    double deadline = seconds_now() + SHRINK_SECONDS;
    size_t step = trial_script_start(failure->experiment.input), size = g_bytes_get_size(failure->experiment.input);
    for (size_t at = step, first = step; at < size && seconds_now() < deadline; at++) {
        GBytes *input = failure->experiment.input;
        step = at == step_end(input, step) ? at : step;
        if (((const guint8 *)g_bytes_get_data(input, NULL))[at] && (at == first || at >= step + SOURCE_STEP_BYTES))
            try_instead(failure, bytes_with(input, at, 0), failure->experiment.skip_opening);
    }
    shrink_calls(failure);
}

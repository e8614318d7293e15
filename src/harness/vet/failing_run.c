#include "harness/vet/failing_run.h"

#include <string.h>

typedef struct {
    GBytes *input;
    bool skip_opening;
    Crash *crash;
} Report;

static void report_free(void *data)
{
    Report *report = data;
    g_bytes_unref(report->input);
    crash_free(report->crash);
    g_free(report);
}

const Crash *failure_report(Failure *failure, GBytes *input, bool skip_opening)
{
    each_of (Report, known, failure->reports)
        if (known->crash && known->skip_opening == skip_opening && g_bytes_equal(known->input, input))
            return known->crash;
    Report report = {g_bytes_ref(input), skip_opening,
                     trial_report(failure->job, &(Experiment){.input = input, .skip_opening = skip_opening})};
    failure->reports = failure->reports ? failure->reports : g_ptr_array_new_with_free_func(report_free);
    g_ptr_array_add(failure->reports, g_memdup2(&report, sizeof report));
    return report.crash;
}

const Crash *failure_own_report(Failure *failure)
{
    return failure->reply.ending == TRIAL_EXCESSIVE
               ? NULL
               : failure_report(failure, failure->experiment.input, failure->experiment.skip_opening);
}

const Function *failure_latest(const Failure *failure)
{
    const TrialReply *reply = &failure->reply;
    return reply->latest >= 0 ? trial_function(failure->job, &reply->steps[reply->latest]) : NULL;
}

GPtrArray *failure_functions(const Failure *failure)
{
    GPtrArray *functions = g_ptr_array_new();
    const TrialReply *reply = &failure->reply;
    list_include(functions, failure_latest(failure));
    for (guint i = reply->count; i > 0; i--)
        if (reply->steps[i - 1].entered)
            list_include(functions, trial_function(failure->job, &reply->steps[i - 1]));
    return functions;
}

char *failure_describe(const Failure *failure)
{
    g_autoptr(GPtrArray) functions = failure_functions(failure);
    GString *text = g_string_new(NULL);
    each_of (Function, function, functions)
        g_string_prepend(g_string_prepend(text, function_index == 0   ? ""
                                                : function_index == 1 ? " and then "
                                                                      : ", "),
                         function->name);
    return g_string_free(text, FALSE);
}

bool failure_passes_within(const Failure *failure, int range)
{
    Trial *trial = failure->job->trial;
    g_autofree guint8 *values = g_memdup2(trial->values, trial->rules->len + 1);
    for (guint i = 0; i < trial->rules->len; i++)
        if (g_array_index(trial->rules, Rule, i).type == RULE_RANGE)
            trial->values[i] = MAX(values[i], range);
    bool passes = trial_run(failure->job, &failure->experiment, &(TrialReply){0});
    memcpy(trial->values, values, trial->rules->len);
    return passes;
}

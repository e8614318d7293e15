#include "harness/vet/failing_run.h"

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

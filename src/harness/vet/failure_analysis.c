#include "harness/vet/failure_analysis.h"

#include "common/base/log.h"
#include "harness/api/name_words.h"

#define DROPPED_FOR_A_FINDING "it has a finding, which would end most runs"

const Function *case_latest(const Case *failure)
{
    const TrialReply *reply = &failure->reply;
    return reply->latest >= 0 ? trial_function(failure->bench, &reply->steps[reply->latest]) : NULL;
}

GPtrArray *case_functions(const Case *failure)
{
    GPtrArray *functions = g_ptr_array_new();
    const TrialReply *reply = &failure->reply;
    list_include(functions, case_latest(failure));
    for (guint i = reply->count; i > 0; i--)
        if (reply->steps[i - 1].entered)
            list_include(functions, trial_function(failure->bench, &reply->steps[i - 1]));
    return functions;
}

char *case_describe(const Case *failure)
{
    g_autoptr(GPtrArray) functions = case_functions(failure);
    GString *text = g_string_new(NULL);
    each_of (Function, function, functions)
        g_string_prepend(g_string_prepend(text, function_index == 0   ? ""
                                                : function_index == 1 ? " and then "
                                                                      : ", "),
                         function->name);
    return g_string_free(text, FALSE);
}

static int times_entered(const Case *failure, const Function *function)
{
    int times = 0;
    for (guint i = 0; i < failure->reply.count; i++)
        times +=
            failure->reply.steps[i].entered && trial_function(failure->bench, &failure->reply.steps[i]) == function;
    return times;
}

/* A wrong guess may cure one input, but it breaks others. One of them may have an unrelated fault. */
static bool others_still_pass(Bench *bench, const Function *function)
{
    TrialReply reply;
    const GPtrArray *passing = g_hash_table_lookup(bench->passing, function);
    int allowed = passing && passing->len >= 8;
    each_of (GBytes, input, passing)
        if (!trial_run(bench,
                       &(Experiment){.input = input, .skip_opening = !list_has(bench->design->opening, function)},
                       &reply) &&
            allowed-- == 0)
            return false;
    each_of (GBytes, input, bench->mended)
        if (!trial_run(bench, &(Experiment){.input = input}, &reply) && trial_entered(bench, &reply, function))
            return false;
    return true;
}

static bool cures(Case *failure, Knob knob, int value, enum remedy remedy, const Function *latest)
{
    Bench *bench = failure->bench;
    TrialReply reply;
    if (knob.type == KNOB_RETIRE && value == RETIRE_ALWAYS &&
        (function_iterates(knob.function) || times_entered(failure, knob.function) < 2))
        return false;
    if (!trial_run(bench, &failure->experiment, &reply))
        return false;
    /* Taking success for failure ends a loop early, which would cure anything. */
    if (knob.type == KNOB_SUCCESS && failure->reply.ending != TRIAL_LEAKED && reply.count < failure->reply.count)
        return false;
    if (knob.type == KNOB_PREPARED)
        return trial_entered(bench, &reply, knob.function);
    return remedy != REMEDY_GUESS ||
           (trial_entered(bench, &reply, knob.function) &&
            (knob.type == KNOB_FORGET || knob.type == KNOB_PASSING || trial_entered(bench, &reply, latest)) &&
            others_still_pass(bench, knob.function));
}

static bool try_remedy(Case *failure, enum remedy remedy)
{
    Bench *bench = failure->bench;
    Trial *trial = bench->trial;
    g_autoptr(GPtrArray) suspects = case_functions(failure);
    each_of (Function, suspect, suspects) {
        for (guint i = 0; i < trial->knobs->len; i++) {
            Knob knob = g_array_index(trial->knobs, Knob, i);
            for (int value = 0; knob.function == suspect && value < knob_value_count(knob.type); value++) {
                if (knob_remedy(bench->api, bench->lessons, knob, value) != remedy)
                    continue;
                guint8 before = trial->values[i];
                trial->values[i] = (guint8)value;
                bool is_cured = cures(failure, knob, value, remedy, suspects->pdata[0]);
                trial->values[i] = before;
                if (is_cured) {
                    trial_turn(bench, knob, value);
                    return true;
                }
            }
        }
    }
    return false;
}

static json_object *set_aside(const Bench *bench)
{
    return json_map(bench->record, "set_aside");
}

/* The smallest call is the cheapest to lose. But the likelier cause is one that keeps turning up beside others, that no
 * test uses, or that changed an object for a later call to fail on. */
static double expendability(const Case *failure, const Function *function)
{
    const Bench *bench = failure->bench;
    bool is_last = failure->reply.latest >= 0 && case_latest(failure) == function;
    bool changes = !is_last && function->subject && !function->subject->type.constant && !function->made;
    int strikes = 0;
    json_object_object_foreach (set_aside(bench), id, entry)
        strikes += id && json_has_text(json_member(entry, "beside"), function->id);
    return strikes * 1e6 + 2e4 * changes + 1e4 * !json_integer(function->facts, "uses") - function->reach -
           1e7 * list_has(bench->design->opening, function);
}

/* It may leave one object pointing into another, which then fails in ways that seem the fault of later calls. */
static bool may_alias(const Bench *bench, const Function *function)
{
    if (words_have(function->words, "dup* *dup *copy *clone"))
        return false;
    each_of (Arg, arg, function->args) {
        int passing = knob_value(bench->api, bench->lessons, (Knob){function, arg, KNOB_PASSING});
        if (arg->role == ROLE_OBJECT && arg != function->subject && !function->subject->type.constant &&
            passing == PASSING_USE)
            return true;
    }
    return function->subject && function->subject->type.constant && function->made &&
           knob_value(bench->api, bench->lessons, (Knob){function, NULL, KNOB_KEEP}) == KEEP_OWNED;
}

/* The different functions that the opening or the script called. */
static guint case_count_chosen(const Case *failure)
{
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    for (guint i = 0; i < failure->reply.count; i++)
        if (failure->reply.steps[i].entered && !failure->reply.steps[i].is_asked)
            list_include(functions, trial_function(failure->bench, &failure->reply.steps[i]));
    return functions->len;
}

static void drop(Case *failure, const Function *culprit, const char *reason)
{
    Bench *bench = failure->bench;
    g_autoptr(GPtrArray) functions = case_functions(failure), acquitted = g_ptr_array_new();
    json_object_object_foreach (set_aside(bench), id, earlier) {
        Knob knob = {api_function(bench->api, id), NULL, KNOB_DROPPED};
        if (json_has_text(json_member(earlier, "beside"), culprit->id) && knob.function &&
            knob_turns(bench->lessons, knob) == 1)
            g_ptr_array_add(acquitted, (void *)knob.function);
    }
    each_of (Function, function, acquitted) {
        trial_turn(bench, (Knob){function, NULL, KNOB_DROPPED}, 0);
        json_object_object_del(set_aside(bench), function->id);
    }
    trial_turn(bench, (Knob){culprit, NULL, KNOB_DROPPED}, 1);
    /* Two ways to read from one object may exclude each other, and each deserves a harness. */
    if (reason && function_iterates(culprit) && case_count_chosen(failure) > 1)
        knob_keep_local(bench->lessons, (Knob){culprit, NULL, KNOB_DROPPED});
    json_object *entry = json_map(set_aside(bench), culprit->id);
    g_autofree char *calls = case_describe(failure);
    json_set_text(entry, "function", culprit->name);
    json_set_text(entry, "calls", calls);
    json_set_text(entry, "reason", reason ? reason : DROPPED_FOR_A_FINDING);
    each_of (Function, function, reason ? functions : NULL)
        json_include_text(json_list(entry, "beside"), function->id);
}

/* The maker that the failing call asked for an object, if that call itself never ran. */
static const Function *failed_maker(const Case *failure)
{
    const TrialStep *step = failure->reply.latest >= 0 ? &failure->reply.steps[failure->reply.latest] : NULL;
    return step && step->is_asked && !failure->reply.releasing ? trial_function(failure->bench, step) : NULL;
}

/* Whether the case fails even when no other function is really called. */
static bool fails_alone(const Case *failure, const Function *maker)
{
    Experiment experiment = failure->experiment;
    experiment.only = maker;
    return !trial_run(failure->bench, &experiment, &(TrialReply){0});
}

static bool drop_a_call(Case *failure, const char *reason)
{
    const Function *culprit = failed_maker(failure);
    for (guint i = culprit ? failure->reply.count : 0; i < failure->reply.count; i++) {
        const TrialStep *step = &failure->reply.steps[i];
        const Function *function = trial_function(failure->bench, step);
        if (step->offset >= 0 &&
            (!culprit || !reason || expendability(failure, function) >= expendability(failure, culprit)))
            culprit = function;
    }
    for (guint i = 0; reason && i < failure->reply.count; i++) {
        const Function *maker = trial_function(failure->bench, &failure->reply.steps[i]);
        if (failure->reply.steps[i].is_asked && failure->reply.steps[i].entered && fails_alone(failure, maker))
            culprit = maker;
    }
    if (culprit)
        drop(failure, culprit, reason);
    return culprit != NULL;
}

static bool drop_an_alias(Case *failure)
{
    const TrialReply *reply = &failure->reply;
    for (guint i = 0; i < reply->count; i++) {
        const Function *function = trial_function(failure->bench, &reply->steps[i]);
        bool is_followed = (int)i < reply->latest && function != case_latest(failure);
        if (reply->steps[i].entered && reply->steps[i].offset >= 0 && is_followed &&
            may_alias(failure->bench, function)) {
            drop(failure, function, "it may leave one object pointing into another");
            return true;
        }
    }
    return false;
}

static bool shrinks_to_a_hang(Case *failure)
{
    Trial *trial = failure->bench->trial;
    trial->milliseconds = TRIAL_HASTY_MILLISECONDS;
    shrink_calls(failure);
    trial->milliseconds = TRIAL_PATIENT_MILLISECONDS;
    bool hangs = !trial_run(failure->bench, &failure->experiment, &(TrialReply){0});
    trial->milliseconds = TRIAL_HASTY_MILLISECONDS;
    return hangs;
}

static enum outcome settle(Case *failure)
{
    Bench *bench = failure->bench;
    if (failure->reply.ending != TRIAL_EXCESSIVE)
        shrink_calls(failure);
    else if (!shrinks_to_a_hang(failure))
        return OUTCOME_SLOW;
    if (try_remedy(failure, REMEDY_NO_NULL))
        return OUTCOME_MENDED;
    if (failure->reply.ending != TRIAL_EXCESSIVE && try_remedy(failure, REMEDY_GUESS)) {
        if (trial_run(bench, &(Experiment){.input = failure->experiment.input}, &(TrialReply){0}))
            g_ptr_array_add(bench->mended, g_bytes_ref(failure->experiment.input));
        return OUTCOME_MENDED;
    }
    if (drop_an_alias(failure) || try_remedy(failure, REMEDY_RESTRAINT))
        return OUTCOME_MENDED;
    if (failure->reply.ending != TRIAL_EXCESSIVE)
        shrink_arguments(failure);
    if (try_remedy(failure, REMEDY_NO_NULL) || try_remedy(failure, REMEDY_RESTRAINT))
        return OUTCOME_MENDED;
    const char *reason = verdict_on_case(failure);
    g_autofree char *calls = case_describe(failure);
    log_debug("%s fails (%u): %s", calls, failure->reply.ending, reason ? reason : "the library is at fault");
    bool is_merely_slow = !reason && !finding_report(bench, failure->experiment.input);
    if (is_merely_slow && failure->reply.ending == TRIAL_EXCESSIVE)
        return OUTCOME_LIBRARY;
    if (try_remedy(failure, REMEDY_WORKAROUND) || drop_a_call(failure, reason))
        return OUTCOME_MENDED;
    if (!reason)
        return OUTCOME_LIBRARY;
    bench_reject(bench, "it %s through its own use of the API, in %s: %s",
                 failure->reply.ending == TRIAL_LEAKED ? "leaks" : "crashes", calls, reason);
    return OUTCOME_MISUSE;
}

enum outcome inquire(Bench *bench, GBytes *input)
{
    g_autofree Case *failure = g_new(Case, 1);
    *failure = (Case){.bench = bench, .experiment.input = g_bytes_ref(input)};
    bool passes = trial_run(bench, &failure->experiment, &failure->reply);

    enum outcome outcome = passes ? OUTCOME_PASSED : settle(failure);
    bench->trial->milliseconds = TRIAL_USUAL_MILLISECONDS;
    g_bytes_unref(failure->experiment.input);
    return outcome;
}

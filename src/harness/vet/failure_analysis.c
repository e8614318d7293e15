/*
 * A prototype does not say who owns a result, which function releases it, or whether a call takes its argument over or
 * adds a reference. Unless the arena's `contract` states it, each such question is an inferred rule, which starts at a
 * guess from bodies, comments and names. Before a harness is built, a trial build of it runs random scripts with its
 * rules set at run time, so that an experiment needs no compiler. A failing script is cut to its fewest calls by delta
 * debugging, and then:
 * 1. A guess is corrected if the same calls then pass, and others that passed still do. So an object's destructor is
 *    the function, whatever its name, after which nothing that was allocated for it is live.
 * 2. Else the harness restricts itself: it passes no NULL, narrows a number's range, or uses only objects that were set
 *    up.
 * 3. Else aafl decides whose fault the crash is, and the harness avoids it from then on: by padding a buffer, by
 *    retiring an object, or by leaving a call out. If a constructor leaks whatever releases it, inputs that call it are
 *    no longer checked for leaks.
 *
 * A failure that needs an allocation to fail stays unconfirmed, and that call gets all its memory from then on.
 *
 * Later crashes under libFuzzer take the same route. What was learnt holds for all harnesses of the build, except that
 * of two calls that exclude each other, each harness keeps its own.
 */
#include "harness/vet/failure_analysis.h"

#include "common/base/log.h"
#include "findings/fault_signature.h"
#include "harness/api/name_words.h"
#include "harness/api/object_kinds.h"
#include "harness/api/restrictions.h"
#include "harness/vet/crash_blame.h"
#include "harness/vet/failing_run.h"
#include "harness/vet/harness_compile.h"
#include "harness/vet/harness_finding.h"
#include "harness/vet/restriction_review.h"
#include "harness/vet/script_shrinking.h"
#include "harness/vet/trial_build.h"

#define MOST_STARVED 16
#define STARVED "it follows an allocation that the harness made fail"
#define MAY_ALIAS "it may leave one object pointing into another"

static int times_entered(const Failure *failure, const Function *function)
{
    int times = 0;
    for (guint i = 0; i < failure->reply.count; i++)
        times += failure->reply.steps[i].entered && trial_function(failure->job, &failure->reply.steps[i]) == function;
    return times;
}

/* A wrong guess may cure one input, but it breaks others. One of them may have an unrelated fault. */
static bool others_still_pass(HarnessJob *job, const Function *function)
{
    TrialReply reply;
    const GPtrArray *passing = g_hash_table_lookup(job->passing, function);
    int allowed = passing && passing->len >= 8;
    each_of (GBytes, input, passing)
        if (!trial_run(job, &(Experiment){.input = input, .skip_opening = !list_has(job->design->opening, function)},
                       &reply) &&
            allowed-- == 0)
            return false;
    each_of (GBytes, input, job->fixed_inputs)
        if (!trial_run(job, &(Experiment){.input = input}, &reply) && trial_entered(job, &reply, function))
            return false;
    return true;
}

static bool fixes(Failure *failure, Rule rule, int value, enum remedy remedy, const Function *latest)
{
    HarnessJob *job = failure->job;
    TrialReply reply;
    if (rule.type == RULE_RETIRE && value == RETIRE_ALWAYS &&
        (function_iterates(rule.function) || times_entered(failure, rule.function) < 2))
        return false;
    if (!trial_run(job, &failure->experiment, &reply))
        return false;
    /* Taking success for failure ends a loop early, which would cure anything. */
    if (rule.type == RULE_SUCCESS && failure->reply.ending != TRIAL_LEAKED && reply.count < failure->reply.count)
        return false;
    if (rule.type == RULE_PREPARED)
        return trial_entered(job, &reply, rule.function);
    return remedy != REMEDY_GUESS ||
           (trial_entered(job, &reply, rule.function) &&
            (rule.type == RULE_FORGET || rule.type == RULE_PASSING || trial_entered(job, &reply, latest)) &&
            others_still_pass(job, rule.function));
}

static bool passes_under(const Failure *failure, json_object *learnt)
{
    HarnessJob *job = failure->job;
    trial_use_rules(job, learnt);
    bool passes = trial_run(job, &failure->experiment, &(TrialReply){0});
    trial_use_rules(job, job->learnt);
    return passes;
}

/* One number for good would lose most of a function, so an earlier call that changed its object rather goes last. */
static bool retire_an_earlier_call(Failure *failure)
{
    HarnessJob *job = failure->job;
    for (int i = 0; i < failure->reply.latest; i++) {
        const Function *function = trial_function(job, &failure->reply.steps[i]);
        const Arg *subject = function->subject;
        if (failure->reply.steps[i].offset < 0 || !subject || subject->type.constant || function_product(function) ||
            function->is_setup || function_iterates(function) || function == failure_latest(failure) ||
            list_has(job->design->opening, function) ||
            (function->takes_data && !subject->kind->parser && !kind_accessor(subject->kind)))
            continue;
        Rule rule = {function, NULL, RULE_RETIRE};
        g_autoptr(json_object) tried = NULL;
        json_object_deep_copy(job->learnt, &tried, NULL);
        rule_set(tried, rule, RETIRE_ALWAYS);
        if (passes_under(failure, tried)) {
            restrict_rule(failure, rule, RETIRE_ALWAYS);
            return true;
        }
    }
    return false;
}

static bool has_rule(const Trial *trial, const Function *function, enum rule_type type)
{
    for (guint i = 0; i < trial->rules->len; i++) {
        const Rule *rule = &g_array_index(trial->rules, Rule, i);
        if (rule->function == function && rule->type == type)
            return true;
    }
    return false;
}

/* Few decoders may go on after they have refused their input, so a crash that needs this is no finding. */
static bool stop_after_an_error(Failure *failure, char **doubt)
{
    HarnessJob *job = failure->job;
    g_autoptr(GPtrArray) earlier = g_ptr_array_new();
    for (int i = 0; i < failure->reply.latest; i++)
        if (failure->reply.steps[i].entered)
            list_include(earlier, trial_function(job, &failure->reply.steps[i]));
    each_of (Function, function, earlier) {
        Rule retire = {function, NULL, RULE_RETIRE}, success = {function, NULL, RULE_SUCCESS};
        if (!function_is_fed(function) || !has_rule(job->trial, function, RULE_RETIRE) ||
            rule_value(job->api, job->learnt, retire) != RETIRE_NEVER)
            continue;
        bool is_untold = has_rule(job->trial, function, RULE_SUCCESS) &&
                         rule_value(job->api, job->learnt, success) == SUCCESS_ALWAYS;
        g_autoptr(json_object) tried = NULL;
        json_object_deep_copy(job->learnt, &tried, NULL);
        rule_set(tried, retire, RETIRE_ON_FAILURE);
        if (is_untold)
            rule_set(tried, success, SUCCESS_NOT_NEGATIVE);
        if (!passes_under(failure, tried))
            continue;
        if (is_untold)
            trial_set_rule(job, success, SUCCESS_NOT_NEGATIVE);
        restrict_rule(failure, retire, RETIRE_ON_FAILURE);
        *doubt = g_strdup_printf("it uses an object after %s has reported an error on it", function->name);
        return true;
    }
    return false;
}

static bool share_code(const Function *first, const Function *second)
{
    for (guint i = 0; i < first->reached->len; i++)
        for (guint k = 0; k < second->reached->len; k++)
            if (g_array_index(first->reached, int, i) == g_array_index(second->reached, int, k))
                return true;
    return false;
}

/* Each hang costs seconds, so variants of a function are not left to show the same one again. */
static void restrict_variants(const Failure *failure, Rule rule, int value)
{
    HarnessJob *job = failure->job;
    for (guint i = 0; i < job->trial->rules->len; i++) {
        Rule other = g_array_index(job->trial->rules, Rule, i);
        if (other.type == RULE_RANGE && other.arg->name == rule.arg->name &&
            other.arg->type.size == rule.arg->type.size && !other.function->subject && !rule.function->subject &&
            rule_remedy(job->api, job->learnt, other, value) == REMEDY_RESTRICTION &&
            share_code(rule.function, other.function)) {
            int before = rule_value(job->api, job->learnt, other);
            trial_set_rule(job, other, value);
            g_autofree char *reason =
                g_strdup_printf("%s, which shares its code, hangs without it", rule.function->name);
            json_set_text(restriction_add(job->learnt, other, before), "reason", reason);
        }
    }
}

/* Tries the rules of one function, or with NULL of all that were called. Sets *doubt, unless that is set already or the
 * crash is a finding, to the reason why it is then unconfirmed. */
static bool try_rules_of(Failure *failure, const Function *only, enum remedy remedy, char **doubt)
{
    HarnessJob *job = failure->job;
    Trial *trial = job->trial;
    g_autoptr(GPtrArray) called = failure_functions(failure);
    each_of (Function, function, called) {
        for (guint i = 0; (!only || function == only) && i < trial->rules->len; i++) {
            Rule rule = g_array_index(trial->rules, Rule, i);
            for (int value = 0; rule.function == function && value < rule_value_count(rule.type); value++) {
                if (rule_remedy(job->api, job->learnt, rule, value) != remedy)
                    continue;
                guint8 before = trial->values[i];
                trial->values[i] = (guint8)value;
                bool is_fixed = fixes(failure, rule, value, remedy, called->pdata[0]);
                trial->values[i] = before;
                if (is_fixed && rule.type == RULE_RANGE && value == RANGE_USUAL && !failure->is_finding &&
                    retire_an_earlier_call(failure))
                    return true;
                if (is_fixed) {
                    g_autofree char *learnt = rule_describe(rule, value);
                    if (!*doubt && !failure->is_finding)
                        *doubt =
                            g_strconcat("it passes once the harness keeps to an inferred rule (", learnt, ")", NULL);
                    if (remedy == REMEDY_GUESS)
                        trial_set_rule(job, rule, value);
                    else
                        restrict_rule(failure, rule, value);
                    if (rule.type == RULE_RANGE && failure->reply.ending == TRIAL_EXCESSIVE && !failure->is_finding)
                        restrict_variants(failure, rule, value);
                    return true;
                }
            }
        }
    }
    return false;
}

static bool try_remedy(Failure *failure, enum remedy remedy, char **doubt)
{
    return try_rules_of(failure, NULL, remedy, doubt);
}

static json_object *set_aside(const HarnessJob *job)
{
    return record_map(&job->harness->left_out);
}

/* Whether other calls get their objects from it. */
static bool is_needed(const HarnessJob *job, const Function *function)
{
    const Kind *product = function_product(function);
    each_of (Function, other,
             product && (list_has(product->constructors, function) || product->parser == function) ? job->design->table
                                                                                                   : NULL)
        each_of (Arg, arg, other->args)
            if (arg->role == ROLE_OBJECT && kind_serves_as(product, arg->kind))
                return true;
    return false;
}

/* The smallest call is the cheapest to lose. But the likelier cause is one that keeps turning up beside others, that no
 * test uses, or that changed an object for a later call to fail on. With a constructor, its users may go too. */
static double expendability(const Failure *failure, const Function *function)
{
    const HarnessJob *job = failure->job;
    bool is_last = failure->reply.latest >= 0 && failure_latest(failure) == function;
    bool changes = !is_last && function->subject && !function->subject->type.constant && !function->made;
    int strikes = 0;
    json_object_object_foreach (set_aside(job), id, entry)
        strikes += id && json_has_text(json_member(entry, "beside"), function->id);
    return strikes * 1e6 + 2e4 * changes + 1e4 * !json_integer(function->facts, "uses") - function->reach -
           1e7 * list_has(job->design->opening, function) -
           is_needed(job, function) * (function_is_sole_source(function) ? 1e8 : 5e5);
}

/* Such a function may leave one object pointing into another, which then fails in ways that seem the fault of later
 * calls. */
static bool may_alias(const HarnessJob *job, const Function *function)
{
    if (words_have(function->words, "dup* *dup *copy *clone"))
        return false;
    each_of (Arg, arg, function->args) {
        int passing = rule_value(job->api, job->learnt, (Rule){function, arg, RULE_PASSING});
        if (arg->role == ROLE_OBJECT && arg != function->subject && !function->subject->type.constant &&
            passing == PASSING_USE)
            return true;
    }
    return function->subject && function->subject->type.constant && function->made &&
           rule_value(job->api, job->learnt, (Rule){function, NULL, RULE_KEEP}) == KEEP_OWNED;
}

/* The different functions that the opening or the script called. */
static guint failure_count_chosen(const Failure *failure)
{
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    for (guint i = 0; i < failure->reply.count; i++)
        if (failure->reply.steps[i].entered && !failure->reply.steps[i].is_asked)
            list_include(functions, trial_function(failure->job, &failure->reply.steps[i]));
    return functions->len;
}

static void drop(Failure *failure, const Function *culprit, const char *reason)
{
    HarnessJob *job = failure->job;
    g_autoptr(GPtrArray) functions = failure_functions(failure), restored = g_ptr_array_new();
    json_object_object_foreach (set_aside(job), id, earlier) {
        Rule rule = {api_function(job->api, id), NULL, RULE_DROPPED};
        if (reason && json_has_text(json_member(earlier, "beside"), culprit->id) && rule.function &&
            rule_changes(job->learnt, rule) == 1)
            g_ptr_array_add(restored, (void *)rule.function);
    }
    each_of (Function, function, restored) {
        restriction_lift(job->learnt, (Rule){function, NULL, RULE_DROPPED});
        json_object_object_del(set_aside(job), function->id);
    }
    if (restored->len > 0)
        trial_use_rules(job, job->learnt);
    restrict_rule(failure, (Rule){culprit, NULL, RULE_DROPPED}, 1);
    /* Two ways to read from one object may exclude each other, and each deserves a harness. */
    if (reason && function_iterates(culprit) && failure_count_chosen(failure) > 1)
        rule_keep_local(job->learnt, (Rule){culprit, NULL, RULE_DROPPED});
    json_object *entry = json_map(set_aside(job), culprit->id);
    g_autofree char *calls = failure_describe(failure);
    json_set_text(entry, "function", culprit->name);
    json_set_text(entry, "calls", calls);
    json_set_text(entry, "reason", reason ? reason : LEFT_OUT_FOR_A_FINDING);
    each_of (Function, function, reason ? functions : NULL)
        json_include_text(json_list(entry, "beside"), function->id);
}

/* The constructor that the failing call asked for an object, if that call itself never ran. */
static const Function *failed_constructor(const Failure *failure)
{
    const TrialStep *step = failure->reply.latest >= 0 ? &failure->reply.steps[failure->reply.latest] : NULL;
    return step && step->is_asked && !failure->reply.releasing ? trial_function(failure->job, step) : NULL;
}

/* Whether the input fails even when no other function is really called. */
static bool fails_alone(const Failure *failure, const Function *constructor)
{
    Experiment experiment = failure->experiment;
    experiment.only = constructor;
    return !trial_run(failure->job, &experiment, &(TrialReply){0});
}

/* The function that the harness had called where the report's stack was taken; for a leak, where the block came from.
 */
static const Function *function_at_fault(Failure *failure)
{
    const Crash *crash = failure_own_report(failure);
    const StackFrame *entry = crash ? stack_entry(crash->stack) : NULL;
    g_autoptr(GPtrArray) functions = failure_functions(failure);
    each_of (Function, function, entry ? functions : NULL)
        if (g_str_equal(function->name, entry->function))
            return function;
    return failure_latest(failure);
}

/* One rule, which all harnesses of the build share, and which costs no call. */
static bool accept_leak(Failure *failure)
{
    const Function *function = failure->reply.ending == TRIAL_LEAKED ? function_at_fault(failure) : NULL;
    if (function)
        restrict_rule(failure, (Rule){function, NULL, RULE_LEAKS}, 1);
    return function != NULL;
}

static bool drop_a_call(Failure *failure, const char *reason)
{
    const Function *culprit = failed_constructor(failure);
    for (guint i = culprit ? failure->reply.count : 0; i < failure->reply.count; i++) {
        const TrialStep *step = &failure->reply.steps[i];
        const Function *function = trial_function(failure->job, step);
        if (step->offset >= 0 && (!culprit || expendability(failure, function) >= expendability(failure, culprit)))
            culprit = function;
    }
    for (guint i = 0; i < failure->reply.count; i++) {
        const Function *constructor = trial_function(failure->job, &failure->reply.steps[i]);
        if (failure->reply.steps[i].is_asked && failure->reply.steps[i].entered && fails_alone(failure, constructor))
            culprit = constructor;
    }
    /* Leaks that are allowed add up, so a call that nothing needs is rather left out. */
    if ((!culprit || is_needed(failure->job, culprit)) && accept_leak(failure))
        return true;
    if (culprit)
        drop(failure, culprit, reason);
    return culprit != NULL;
}

/* Only the function that has the bug is restricted, and it is left out only if no other call depends on it. */
static enum outcome avoid_finding(Failure *failure, char **doubt)
{
    ascribe_restrictions(failure);
    if (accept_leak(failure))
        return OUTCOME_FIXED;
    const Function *guilty = function_at_fault(failure);
    if (guilty && try_rules_of(failure, guilty, REMEDY_WORKAROUND, doubt))
        return OUTCOME_FIXED;
    bool may_go = guilty && !(function_is_sole_source(guilty) && is_needed(failure->job, guilty));
    for (guint i = 0; may_go && i < failure->reply.count; i++) {
        const TrialStep *step = &failure->reply.steps[i];
        if (trial_function(failure->job, step) == guilty && (step->offset >= 0 || step->is_asked)) {
            drop(failure, guilty, NULL);
            return OUTCOME_FIXED;
        }
    }
    return OUTCOME_LIBRARY;
}

static bool drop_an_alias(Failure *failure, char **doubt)
{
    const TrialReply *reply = &failure->reply;
    for (guint i = 0; i < reply->count; i++) {
        const Function *function = trial_function(failure->job, &reply->steps[i]);
        bool is_followed = (int)i < reply->latest && function != failure_latest(failure);
        if (reply->steps[i].entered && reply->steps[i].offset >= 0 && is_followed &&
            !function_is_sole_source(function) && may_alias(failure->job, function)) {
            drop(failure, function, MAY_ALIAS);
            *doubt = g_strdup_printf("it is blamed on the call of %s: " MAY_ALIAS, function->name);
            return true;
        }
    }
    return false;
}

/* A library in which many calls fail so does not mean to cope, and finding each of them would take all the time. */
static enum outcome stop_starving(Failure *failure)
{
    HarnessJob *job = failure->job;
    Rule rule = {failure_latest(failure), NULL, RULE_MEMORY};
    if (!rule.function || rule_value(job->api, job->learnt, rule))
        return OUTCOME_PASSED;
    restrict_rule(failure, rule, 1);
    int count = 0;
    each_of (Function, function, job->api->functions)
        count += rule_value(job->api, job->learnt, (Rule){function, NULL, RULE_MEMORY});
    each_of (Function, function, count >= MOST_STARVED ? job->api->functions : NULL)
        if (!rule_value(job->api, job->learnt, (Rule){function, NULL, RULE_MEMORY}))
            rule_set(job->learnt, (Rule){function, NULL, RULE_MEMORY}, 1);
    trial_use_rules(job, job->learnt);
    return OUTCOME_FIXED;
}

static bool shrinks_to_a_hang(Failure *failure)
{
    Trial *trial = failure->job->trial;
    trial->milliseconds = TRIAL_HASTY_MILLISECONDS;
    shrink_calls(failure);
    /* A number that makes a call slow is not worth the wait for a hang. */
    if (failure_passes_within(failure, RANGE_SMALL))
        return true;
    trial->milliseconds = TRIAL_PATIENT_MILLISECONDS;
    bool hangs = !trial_run(failure->job, &failure->experiment, &(TrialReply){0});
    trial->milliseconds = TRIAL_HASTY_MILLISECONDS;
    return hangs;
}

/* The real harness must fail too. Its report goes with the finding. */
static bool confirm(Failure *failure)
{
    HarnessJob *job = failure->job;
    FailedRun run = {.input = failure->experiment.input, .origin = failure->origin};
    if (failure_is_known(job, &run, failure_report(failure, run.input, false)))
        return true;
    g_autoptr(Crash) crash = compile_harness(job, NULL) ? harness_job_replay(job, run.input, true) : NULL;
    if (!crash || !stack_innermost(crash->stack, PARTY_LIBRARY))
        return false;
    job->trial->milliseconds = TRIAL_USUAL_MILLISECONDS;
    failure_confirm(job, &run, crash);
    return true;
}

/* Returns why the harness may be at fault, or NULL. The crash is confirmed unless this sets *doubt. */
static const char *give_verdict(Failure *failure, char **doubt)
{
    const char *reason = failure->is_starved ? STARVED : blame_generated(failure);
    g_autofree char *calls = failure_describe(failure);
    log_debug("%s fails (%u): %s", calls, failure->reply.ending, reason ? reason : "the library is at fault");
    if (reason)
        *doubt = g_strdup_printf("the harness may be at fault in calling %s: %s", calls, reason);
    else if (!confirm(failure))
        *doubt = g_strdup("only the trial build fails on it, which allows less time and memory than the harness");
    return reason;
}

/* The crash is confirmed unless this sets *doubt. */
static enum outcome settle(Failure *failure, const Crash *crash, char **doubt)
{
    HarnessJob *job = failure->job;
    if (failure->is_starved) {
        *doubt = g_strdup(STARVED);
        return job->halts ? OUTCOME_LIBRARY : stop_starving(failure);
    }
    /* Undefined behaviour ends no time slice, so it is worth no restriction. */
    if (job->halts) {
        shrink_arguments(failure);
        give_verdict(failure, doubt);
        return OUTCOME_LIBRARY;
    }
    /* A rule that cures another way to a known bug would hide it from the bundle's harness too. */
    failure->is_finding =
        failure_is_known(job, &(FailedRun){.input = failure->experiment.input, .origin = failure->origin}, crash);
    if (failure->is_finding)
        return avoid_finding(failure, doubt);
    if (try_remedy(failure, REMEDY_NO_NULL, doubt))
        return OUTCOME_FIXED;
    if (failure->reply.ending != TRIAL_EXCESSIVE && try_remedy(failure, REMEDY_GUESS, doubt)) {
        if (trial_run(job, &(Experiment){.input = failure->experiment.input}, &(TrialReply){0}))
            g_ptr_array_add(job->fixed_inputs, g_bytes_ref(failure->experiment.input));
        return OUTCOME_FIXED;
    }
    if (drop_an_alias(failure, doubt) ||
        (failure->reply.ending == TRIAL_CRASHED && stop_after_an_error(failure, doubt)) ||
        try_remedy(failure, REMEDY_RESTRICTION, doubt))
        return OUTCOME_FIXED;
    if (failure->reply.ending != TRIAL_EXCESSIVE)
        shrink_arguments(failure);
    if (try_remedy(failure, REMEDY_NO_NULL, doubt) || try_remedy(failure, REMEDY_RESTRICTION, doubt))
        return OUTCOME_FIXED;
    const char *reason = give_verdict(failure, doubt);
    if (!reason && *doubt && failure->reply.ending == TRIAL_EXCESSIVE)
        return OUTCOME_LIBRARY;
    failure->is_finding = !reason;
    if (failure->is_finding)
        return avoid_finding(failure, doubt);
    if (try_remedy(failure, REMEDY_WORKAROUND, doubt) || drop_a_call(failure, reason))
        return OUTCOME_FIXED;
    g_autofree char *calls = failure_describe(failure);
    harness_job_reject(job, "it %s through its own use of the API, in %s: %s",
                       failure->reply.ending == TRIAL_LEAKED ? "leaks" : "crashes", calls, reason);
    return OUTCOME_MISUSE;
}

/* A verdict changes the rules, so the reports and the harness's source are taken before it. */
static enum outcome judge(Failure *failure, const FailedRun *run)
{
    HarnessJob *job = failure->job;
    if (failure->reply.ending != TRIAL_EXCESSIVE)
        shrink_calls(failure);
    else if (!shrinks_to_a_hang(failure))
        return OUTCOME_SLOW;
    g_autoptr(GBytes) shrunk = g_bytes_ref(failure->experiment.input);
    const Crash *first = failure_report(failure, run->input, false);
    const Crash *last = g_bytes_equal(shrunk, run->input) ? NULL : failure_report(failure, shrunk, false);
    g_autofree char *harness_text = failure_harness_text(job), *doubt = NULL;
    const Crash *crash = g_bytes_equal(shrunk, run->input) ? first : last;
    g_autoptr(GPtrArray) signatures =
        crash ? fault_signatures(crash->report, json_text(job->build, "fingerprint")) : NULL;
    failure->signature = signatures ? signatures->pdata[0] : NULL;
    enum outcome outcome = settle(failure, crash, &doubt);
    if (doubt && last)
        failure_doubt(job, &(FailedRun){.input = shrunk, .origin = run->origin}, last, harness_text, doubt);
    /* With all its memory, the input has gone on to fail in another way. */
    if (first && last && script_starves(run->input) && first->report->fault != last->report->fault) {
        failure_doubt(job, run, first, harness_text, STARVED);
        return outcome;
    }
    /* Where it fails as the confirmed one does, it is only counted there. */
    if (doubt || first)
        failure_doubt(job, run, first, harness_text, doubt ? doubt : "with fewer calls, it fails in another way");
    return outcome;
}

enum outcome analyse_failure(HarnessJob *job, const FailedRun *run)
{
    g_autofree Failure *failure = g_new(Failure, 1);
    *failure = (Failure){.job = job, .experiment.input = g_bytes_ref(run->input), .origin = run->origin};
    enum outcome outcome = trial_run(job, &failure->experiment, &failure->reply) ? OUTCOME_PASSED : judge(failure, run);
    job->trial->milliseconds = TRIAL_USUAL_MILLISECONDS;
    g_clear_pointer(&failure->reports, g_ptr_array_unref);
    g_bytes_unref(failure->experiment.input);
    return outcome;
}

/*
 * In doubt a crash is the harness's, and is kept as an unconfirmed finding, as is one that a corrected rule cures. Code
 * is the harness's if only the harness was compiled from it; all else in the build is the library's, whatever its file
 * is called. A crash of a generated harness is confirmed only if all of these hold:
 * - It is in the library's code, and the real harness reproduces it.
 * - It depends on the data: the same calls pass with other data.
 * - It takes at most two calls beside making objects, or a test or example of the library combines those calls.
 * - It is no assertion on the function's own arguments, and no comment says that the input must be well-formed.
 * - It overruns no buffer whose size the harness had to guess, and needs no odd number and no guess at a type.
 * - A null or wild pointer, abort or division by zero is in the call that reads the data, in the release, or in one
 *   plain call on what a parser returned. There, plain data and three in four other inputs must pass.
 * - For a leak or a use after free, no ownership is in question.
 *
 * So a defect that needs no input data, or an object that other calls have changed, may stay unconfirmed.
 *
 * A harness that came with the library is at fault when it fails in its own code or with any data, never releases what
 * a function gives, uses what it has released, passes NULL or what a function asserts against, or passes a buffer
 * without its size that may be too short. If the library reads past a text, aafl looks at the memory: the harness is at
 * fault only if that does not end in a zero.
 *
 * A harness that an LLM wrote is also at fault when:
 * - it crashes on an empty input, or on one byte repeated;
 * - it leaks what a function may have given it, or the library frees or writes past memory that is not its own;
 * - a null pointer or an assertion is in the very function that it called;
 * - the failing call reads no input, unless it overruns the library's own memory in a function further in.
 */
#include "harness/vet/crash_blame.h"

#include <string.h>

#include "common/base/text.h"
#include "harness/api/name_words.h"
#include "harness/vet/failing_run.h"
#include "harness/vet/trial_build.h"

#define MOST_SAMPLES 28
#define RARE_ODDS 3

/* What the failing calls amount to. */
typedef struct {
    GPtrArray *working; /* all but plain constructors and set-up */
    int steps;          /* calls of those */
    bool has_data, has_callback;
    bool is_direct;         /* the failing call is the one that reads the data */
    bool is_rare;           /* all plain data passes, and most other */
    bool may_hand_over;     /* some pointer that came back is not released */
    bool needs_well_formed; /* a function that read the data says so */
    bool passes_borrowed;   /* a call got a part of some object, which it may free or take for an array */
    bool guesses_type;      /* bytes went into a pointer to void without a size, which may want a structure */
    bool trusts_text;       /* a helper got a text without its size */
    bool guesses_input, guesses_output; /* such a buffer went in without its size */
} CallPattern;

static bool may_hand_over(const HarnessJob *job, const Function *function)
{
    const Trial *trial = job->trial;
    for (guint i = 0; i < trial->rules->len; i++) {
        const Rule *rule = &g_array_index(trial->rules, Rule, i);
        if (rule->function != function || rule_is_stated(*rule) ||
            product_releaser(job->api, job->learnt, function, rule->arg))
            continue;
        if ((rule->type == RULE_KEEP && trial->values[i] != KEEP_OWNED) ||
            (rule->type == RULE_FREE && trial->values[i] == FREE_NOT && !rule->arg))
            return true;
    }
    each_of (Arg, arg, function->args)
        if ((arg->role == ROLE_STRUCT && !arg->type.constant) || arg->role == ROLE_CALLBACK ||
            (arg->role == ROLE_FILL && !arg->kind->destructor))
            return true;
    return !function->made && (function->result.depth > 1 || function->result.base == BASE_RECORD);
}

/* Such as num_chunks, each of which may take several bytes. */
static bool counts_items(const Arg *size)
{
    return words_have(size->words, "num* count cnt n") &&
           words_shared(size->words, size->words, "num number count cnt n of in") &&
           !words_have(size->words, "*byte* char* octet* len* size*");
}

/* A number that may be an offset into a buffer, or a size that may not be that of the buffer's bytes. */
static bool may_mislead(const Function *function, const Arg *arg)
{
    if (arg->role == ROLE_NUMBER)
        return function_has_role(function, ROLE_BYTES) &&
               words_have(arg->words, "start off* pos* ind* idx skip *size *len *length count n num*");
    if (arg->role == ROLE_BYTES && arg->partner && counts_items(arg->partner))
        return true;
    return arg->role == ROLE_BYTES && arg->partner && arg->type.base != BASE_CHAR &&
           words_have(arg->words, "name tag type id key iv nonce magic") &&
           !words_shared(arg->words, arg->partner->words, "");
}

static CallPattern pattern_of(const Failure *failure)
{
    CallPattern pattern = {.working = g_ptr_array_new()};
    const TrialReply *reply = &failure->reply;
    for (guint i = 0; i < reply->count; i++) {
        const Function *function = trial_function(failure->job, &reply->steps[i]);
        if (!reply->steps[i].entered)
            continue;
        pattern.has_data |= function->takes_data;
        pattern.needs_well_formed |= function->takes_data && json_flag(function->facts, "trusts_input");
        pattern.has_callback |= function_has_role(function, ROLE_CALLBACK);
        pattern.may_hand_over |= may_hand_over(failure->job, function);
        each_of (Arg, arg, function->args) {
            pattern.trusts_text |= function->is_helper && arg->role == ROLE_BYTES && !arg->partner;
            pattern.passes_borrowed |= arg->role == ROLE_OBJECT && arg != function->subject && !arg->kind->destructor &&
                                       !arg->kind->deleted && !arg->kind->in_place;
            pattern.guesses_type |= arg->role == ROLE_BYTES && arg->type.base == BASE_VOID && !arg->partner;
            pattern.guesses_input |= may_mislead(function, arg);
            pattern.guesses_input |=
                !arg->partner && (arg->role == ROLE_ARRAY || (arg->role == ROLE_BYTES && arg->type.base != BASE_CHAR));
            pattern.guesses_output |= !arg->partner && (arg->role == ROLE_OUTPUT || arg->role == ROLE_OUT_VALUE ||
                                                        (arg->role == ROLE_BYTES && !arg->type.constant));
        }
        bool is_plain_constructor =
            function_product(function) && !function->takes_data && (!function->subject || reply->steps[i].is_asked);
        if (function->is_setup || is_plain_constructor)
            continue;
        /* The rounds of the opening's loop stop at the first failure, and count as one. */
        pattern.steps += !list_has(pattern.working, function) || reply->steps[i].offset >= 0;
        list_include(pattern.working, function);
    }
    pattern.is_direct = pattern.steps <= 1 && reply->latest >= 0 && function_is_fed(failure_latest(failure));
    return pattern;
}

static bool are_used_together(const Api *api, const GPtrArray *functions)
{
    json_object_object_foreach (json_map(api->json, "usages"), file, called) {
        bool has_all = file != NULL;
        each_of (Function, function, functions)
            has_all &= json_has_text(called, function->id);
        if (has_all)
            return true;
    }
    return false;
}

/* The same calls must pass with other data: with some if the failing call reads it, else with most. */
static bool depends_on_data(Failure *failure, CallPattern *pattern)
{
    static const char *const plain[] = {"a", "0", "ab", "abcdefgh",
                                        "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"};
    HarnessJob *job = failure->job;
    g_autoptr(GPtrArray) functions = failure_functions(failure);
    int passes = 0, failures = 0;
    /* That nothing goes wrong with an object which was never made says nothing about how it is released. */
    bool plain_fails = false, is_after_use = failure->reply.releasing;
    g_autoptr(GBytes) own = trial_payload(failure->experiment.input);
    /* Few samples may get as far as the failing call, and only those tell anything. */
    for (guint i = 0; i < G_N_ELEMENTS(plain) + job->samples->len && passes + failures < MOST_SAMPLES; i++) {
        Experiment experiment = failure->experiment;
        g_autoptr(GBytes) data = i < G_N_ELEMENTS(plain) ? g_bytes_new_static(plain[i], strlen(plain[i]))
                                                         : g_bytes_ref(job->samples->pdata[i - G_N_ELEMENTS(plain)]);
        if (i >= G_N_ELEMENTS(plain) && g_bytes_equal(data, own))
            continue;
        experiment.replacement = data;
        TrialReply reply;
        bool passed = trial_run(job, &experiment, &reply), got_there = true;
        each_of (Function, function, functions)
            got_there &=
                trial_entered(job, &reply, function) &&
                (!is_after_use || !trial_kept(job, &failure->reply, function) || trial_kept(job, &reply, function));
        passes += passed && got_there;
        failures += !passed;
        plain_fails |= !passed && i < G_N_ELEMENTS(plain);
        if (passes > 0 && pattern->is_direct)
            return true;
    }
    pattern->is_rare = !plain_fails && passes >= RARE_ODDS * MAX(failures, 1);
    return passes > failures;
}

static bool has_free_number(const Failure *failure)
{
    return failure_passes_within(failure, RANGE_USUAL);
}

static bool is_across_calls(const Crash *crash)
{
    const StackFrame *used = stack_innermost(crash->stack, PARTY_HARNESS),
                     *freed = stack_innermost(crash->freed, PARTY_HARNESS);
    return crash->freed->len > 0 && !(used && freed && used->line == freed->line && used->column == freed->column);
}

/* A parser gave an object, and a call that needs nothing else fails on it. One that is meant for only some of the
 * parser's objects would fail on many. */
static bool fails_on_parsed(const Failure *failure, const CallPattern *pattern)
{
    if (pattern->steps != 2 || pattern->working->len != 2 || !pattern->is_rare)
        return false;
    const Function *parser = pattern->working->pdata[0], *user = pattern->working->pdata[1];
    bool needs_more = user->is_helper || !user->subject || user->subject->kind != parser->made;
    each_of (Arg, arg, user->args)
        needs_more |= arg != user->subject && !arg->partner && arg->role != ROLE_BOOL && arg->role != ROLE_CHOICE &&
                      arg->role != ROLE_FLAGS && arg->role != ROLE_OMITTED && arg->role != ROLE_FILE;
    return parser->takes_data && !needs_more && user == failure_latest(failure);
}

static const char *blame_from_report(const Failure *failure, const CallPattern *pattern, const Crash *crash)
{
    if (crash->stack->len == 0 || frame_at(crash->stack, 0)->is_harness)
        return "the fault is in the harness's own code";
    if (failure->job->halts && has_free_number(failure))
        return "a number may be out of its range";
    switch (crash->report->fault) {
    case FAULT_LEAK:
        return pattern->may_hand_over || pattern->steps > 1 ? "the caller may be meant to free what leaked" : NULL;
    case FAULT_LIFETIME:
        return crash->owner != PARTY_LIBRARY || pattern->passes_borrowed ||
                       (is_across_calls(crash) && (pattern->steps > 1 || pattern->may_hand_over))
                   ? "who owns the freed memory is not known"
                   : NULL;
    case FAULT_UNINITIALISED:
        if (crash->owner == PARTY_HARNESS)
            return "the harness may have had to fill that memory";
        break;
    case FAULT_RECURSION:
        return pattern->steps > 2 ? "the calls may have linked an object to itself" : NULL;
    case FAULT_BOUNDS:
        if (crash->owner == PARTY_LIBRARY && pattern->passes_borrowed)
            return "a borrowed object may be smaller than the call takes it for";
        if (crash->owner == PARTY_LIBRARY)
            return (pattern->steps > 1 || pattern->guesses_input) && has_free_number(failure)
                       ? "a number may be out of its range"
                       : NULL;
        if (crash->is_single || pattern->guesses_input || (pattern->guesses_output && !crash->report->is_read) ||
            has_free_number(failure))
            return "a buffer of the harness may be too small";
        if (pattern->trusts_text)
            return "it is a helper, whose callers may have looked at the text before";
        break;
    default:
        if (crash->report->is_assertion && stack_entry(crash->stack) == stack_innermost(crash->stack, PARTY_LIBRARY))
            return "the function asserts something of its arguments";
    }
    return pattern->is_direct || (failure->reply.releasing && pattern->steps <= 1) || fails_on_parsed(failure, pattern)
               ? NULL
               : "an earlier call may have left the object unfit for this one";
}

const char *blame_generated(Failure *failure)
{
    CallPattern pattern = pattern_of(failure);
    g_autoptr(GPtrArray) working = pattern.working;
    if (!pattern.has_data)
        return "it fails without any input data";
    if (pattern.needs_well_formed)
        return "the function's comment says that it takes only well-formed input";
    if (pattern.guesses_type)
        return "a pointer to void may have to be one to a structure";
    if (working->len > 2 && !are_used_together(failure->job->api, working))
        return "none of the library's tests or examples combines these calls";
    if (failure->reply.ending == TRIAL_EXCESSIVE && !pattern.is_direct)
        return "together they take too much time or memory";
    if (failure->reply.ending == TRIAL_EXCESSIVE && pattern.has_callback)
        return "a callback of the harness may keep it going";
    if (!depends_on_data(failure, &pattern))
        return "it fails with almost any data";
    const Crash *crash = failure_own_report(failure);
    if (crash)
        return blame_from_report(failure, &pattern, crash);
    return pattern.is_direct && failure->reply.ending != TRIAL_LEAKED ? NULL : "the sanitizer has no report on it";
}

static const Function *function_named(const Api *api, const StackFrame *frame)
{
    each_of (Function, function, frame ? api->functions : NULL)
        if (g_str_equal(function->name, frame->function))
            return function;
    return NULL;
}

static bool is_released(const HarnessJob *job, const Function *constructor)
{
    const Kind *kind = function_product(constructor);
    if (!kind)
        return constructor->result.depth == 0;
    return kind->destructor && json_has_text(job->harness->table, kind->destructor->id);
}

/* The library has overrun memory of the harness's, which is the harness's fault only if no size went with it. */
static const char *blame_overrun(const Crash *crash, const Function *entry)
{
    bool has_text = false, has_sized = false;
    each_of (Arg, arg, crash->is_underflow ? NULL : entry->args) {
        bool is_text = arg->role == ROLE_BYTES && arg->type.base == BASE_CHAR;
        bool may_be_it = crash->report->is_read
                             ? arg->role == ROLE_BYTES && !is_text
                             : arg->role == ROLE_OUTPUT || (arg->role == ROLE_BYTES && !arg->type.constant);
        if (may_be_it && !arg->partner)
            return "it may pass a buffer that is too short";
        has_text |= is_text && !arg->partner;
        has_sized |= arg->role == ROLE_BYTES && arg->partner;
    }
    /* Beside a buffer with a size, it was the text only if a function for texts read it. */
    const StackFrame *reader = frame_at(crash->report->stack, 0);
    bool was_text = has_text && (!has_sized || (reader->is_runtime && text_matches(reader->function, "str|printf")));
    return was_text && crash->report->is_read && !crash->is_terminated ? "it passes a text without its final zero"
                                                                       : NULL;
}

const char *blame_own(const HarnessJob *job, const Crash *crash, bool needs_no_input)
{
    const Function *entry = function_named(job->api, stack_entry(crash->stack));
    if (crash->stack->len == 0 || frame_at(crash->stack, 0)->is_harness)
        return "the fault is in the harness's own code";
    if (needs_no_input)
        return "it fails with almost any data";
    if (crash->report->fault == FAULT_LEAK && entry && !is_released(job, entry))
        return "it never releases what that function gives";
    if (crash->report->fault == FAULT_LIFETIME && is_across_calls(crash))
        return "it uses what it has released";
    if ((crash->report->fault == FAULT_NULL || crash->report->is_assertion) && entry && !entry->takes_data &&
        stack_entry(crash->stack) == stack_innermost(crash->stack, PARTY_LIBRARY))
        return "it passes what the function does not take";
    if (crash->report->fault == FAULT_UNINITIALISED && crash->owner == PARTY_HARNESS)
        return "it passes memory that it has not filled";
    return crash->report->fault == FAULT_BOUNDS && crash->owner == PARTY_HARNESS && entry ? blame_overrun(crash, entry)
                                                                                          : NULL;
}

static bool may_give_memory(const Function *function)
{
    each_of (Arg, arg, function->args)
        if (arg->type.depth > 0 && !arg->type.constant)
            return true;
    return function->result.depth > 0 || function->result.base == BASE_RECORD;
}

const char *blame_llm(const HarnessJob *job, const Crash *crash)
{
    const Function *entry = function_named(job->api, stack_entry(crash->stack));
    bool is_at_entry = stack_entry(crash->stack) == stack_innermost(crash->stack, PARTY_LIBRARY);
    if (!entry)
        return "it fails outside any call of a public function";
    switch (crash->report->fault) {
    case FAULT_LEAK:
        return may_give_memory(entry) ? "it may not release what that function gives on every path" : NULL;
    case FAULT_LIFETIME:
        return crash->owner != PARTY_LIBRARY ? "it hands over memory that is not the library's to free or keep" : NULL;
    case FAULT_BOUNDS:
        if (crash->owner != PARTY_LIBRARY && !crash->report->is_read)
            return "a buffer of the harness may be too small";
        break;
    default:
        if (is_at_entry && (crash->report->fault == FAULT_NULL || crash->report->is_assertion))
            return "it may pass what the function does not take";
    }
    bool is_inside = crash->report->fault == FAULT_BOUNDS && crash->owner == PARTY_LIBRARY && !is_at_entry;
    return is_inside || function_is_fed(entry) ? NULL : "an argument, or an earlier call, may be unfit for this one";
}

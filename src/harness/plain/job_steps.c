/*
 * A job starts at a function that takes the input as a buffer, text, file or stream. Its further calls are candidates
 * from the interface, and from the library's own tools, examples and tests.
 *
 * What that code shows, and what is done where it shows nothing:
 * - the calls that must come before another, and their order: none are made
 * - which calls are repeated: those named like `next`, `read` or `scan`
 * - how success is tested: a guess from the function's body, checked by experiment
 * - the constants, flags and texts for an argument: an enumeration's constants, macros named like the function, or a
 *   small number
 * - the function or macro that gives a buffer's size, an image's sides or an index's bound: one named like `count`;
 *   with no size, the call is not made
 * - the version and the other fields of a structure that the caller declares: it is not used
 * - the constants that turn off checksums: they stay on
 *
 * A trial build runs the candidates on the seeds, and on what a second of fuzzing finds. A product's release is the one
 * with which nothing leaks or crashes. A call is kept if it adds enough edges for its lines. Calls that change the
 * object exclude each other, so one input takes one of them. An object that a call has taken over is neither used nor
 * released after that, and a reference that a call adds is given up at once.
 */
#include "harness/plain/job_steps.h"

#include <math.h>
#include <string.h>

#include "common/base/text.h"
#include "harness/api/name_words.h"
#include "harness/api/object_kinds.h"
#include "harness/plain/call_purposes.h"
#include "harness/plain/example_usage.h"
#include "harness/plain/plain_call.h"
#include "harness/plain/plain_input.h"
#include "harness/plain/plain_outcome.h"
#include "harness/plain/plain_values.h"

#define MOST_STEPS 200
#define MOST_SETTERS 36
#define MOST_CONSTRUCTORS 3
#define MOST_WRITERS 2
#define MOST_PREDECESSORS 3
#define MOST_NESTED_OBJECTS 2 /* that are made for the constructor of another */
#define LEAST_USE_REACH 4
#define LEAST_JOB_REACH 60 /* A call that reaches this much does a job of its own. */

/* How many calls are tried on what was read, on what those give, and so on. */
static const guint most_uses[] = {32, 8, 5};

/* Where the next step goes, and what it can use. */
typedef struct {
    PlainPlan *plan;
    Step *step;
    const Value *scope;
} Place;

typedef struct {
    const Function *function;
    double score;
} Candidate;

static int best_first(const void *first, const void *second)
{
    const Candidate *a = first, *b = second;
    return (a->score < b->score) - (a->score > b->score);
}

static GArray *candidates_new(void)
{
    return g_array_new(false, false, sizeof(Candidate));
}

static void candidates_add(GArray *candidates, const Function *function, double score)
{
    g_array_append_vals(candidates, &(Candidate){function, score}, 1);
}

/* Takes the candidates, and returns their Functions. */
static GPtrArray *ranked(PlainPlan *plan, GArray *candidates)
{
    GPtrArray *functions = plan_list(plan);
    g_array_sort(candidates, best_first);
    for (guint i = 0; i < candidates->len; i++)
        g_ptr_array_add(functions, (void *)g_array_index(candidates, Candidate, i).function);
    g_array_unref(candidates);
    return functions;
}

static bool takes(const Function *function, const Value *value)
{
    each_of (Arg, arg, function->args)
        if ((arg->role == ROLE_OBJECT || !value->kind) && value_serves(value, arg))
            return true;
    return false;
}

static bool suits(const PlainPlan *plan, const Function *function, const Value *value)
{
    /* A type that is only called a handle may stand for objects of any sort. */
    bool is_of_other_sort = value->kind && !value->kind->record && words_have(name_words(value->key), "handle") &&
                            words_shared(function->words, value->origin->words, "") < 2 &&
                            !usage_together(plan->api, function, value->origin);
    return !is_of_other_sort && !purposes_differ(plan->twins, function, value->origin);
}

/* Whether the library's own code makes the call on an object like this one, however it has opened that. Where there is
 * no such code, reading what was opened is still what an object is for. */
static bool is_shown_on(const PlainPlan *plan, const Function *function, const Value *value)
{
    const Api *api = plan->api;
    if (usage_together(api, function, value->origin))
        return true;
    each_of (Function, opener, usage_count(api, function) ? api->functions : NULL)
        if (opener->made && g_str_equal(opener->made->key, value->key) && purpose_input(opener) &&
            suits(plan, opener, value) && usage_together(api, function, opener))
            return true;
    return !json_count(json_member(api->json, "sequences")) &&
           words_have(function->words, "read* parse* decode* next*");
}

static const Value *construct(Place *place, const Function *user, const Arg *arg, enum step_role role, int depth);

/* Gives each object among the arguments its value: `subject` if that fits, else one in scope, else a new one. */
static bool find_objects(Place *place, Call *call, const Value *subject, enum step_role role, int depth)
{
    const Function *function = call->function;
    g_autoptr(GPtrArray) taken = g_ptr_array_new();
    each_of (Arg, arg, function->args->len <= PLAIN_MOST_ARGS ? function->args : NULL) {
        const Value *value = subject && !list_has(taken, subject) && value_serves(subject, arg) ? subject : NULL;
        if ((arg->role != ROLE_OBJECT && !(value && !value->kind)) ||
            purpose_describes_bytes(place->plan->api, function, arg))
            continue;
        for (const Value *other = place->scope; other && !value; other = other->outer)
            if (!list_has(taken, other) && value_serves(other, arg) && suits(place->plan, function, other))
                value = other;
        /* A first argument that may be NULL is a context, if the call gives or takes another object. */
        bool is_optional =
            (arg != function->subject || function->made || subject) && value_may_be_null(place->plan, function, arg);
        if (!value && !is_optional && subject && value_serves(subject, arg) && arg->type.constant)
            value = subject;
        if (!value && !is_optional && !(value = construct(place, function, arg, role, depth)))
            return false;
        call->given[arg_index] = value;
        list_include(taken, value);
    }
    return true;
}

static bool is_essential(const PlainPlan *plan, const Function *setter)
{
    each_of (Arg, arg, setter->args)
        if (value_ignoring_checksums(plan, setter, arg))
            return true;
    return purpose_limits(setter);
}

/* Adds the call that `call` describes, with the objects that it needs, and moves the place below it. */
static bool add_call(Place *place, Call *call, const Value *subject, enum step_role role, int depth)
{
    PlainPlan *plan = place->plan;
    Place inner = *place;
    guint count = plan->steps->len;
    call->plan = plan;
    if (count < MOST_STEPS && find_objects(&inner, call, subject, role == STEP_CORE ? role : STEP_SUPPORT, depth)) {
        call->step = step_add(plan, inner.step, call->function->id, role);
        call->scope = inner.scope;
        call->step->is_essential = role == STEP_SETTER && is_essential(plan, call->function);
        if (call_write(call)) {
            call->step->is_shown = role == STEP_CORE || usage_together(plan->api, call->function, plan->reader) ||
                                   (subject && is_shown_on(plan, call->function, subject)) ||
                                   (call->function->subject && call->function->subject->type.constant);
            *place = (Place){plan, call->step, call->product ? call->product : inner.scope};
            return true;
        }
    }
    plan_cut(plan, count);
    return false;
}

/* The constructor for a parser that is fed may take a file's name, but only for its messages. */
static bool needs_file(const PlainPlan *plan, const Function *constructor, const Function *user)
{
    return function_takes_file(constructor) && !(call_end_flag(user) && function_has_role(constructor, ROLE_BYTES) &&
                                                 usage_together(plan->api, constructor, user));
}

static GPtrArray *constructors_for(PlainPlan *plan, const Function *user, const Arg *arg)
{
    GArray *candidates = candidates_new();
    bool is_stated = kind_has_stated_constructor(plan->api, arg->kind);
    each_of (Function, function, plan->api->functions) {
        const Kind *product = function_product(function);
        if (!purpose_constructs(function) || function == user || needs_file(plan, function, user) ||
            !(g_str_equal(product->key, arg->kind->key) || kind_serves_as(product, arg->kind)) ||
            purposes_differ(plan->twins, function, user) ||
            (is_stated ? !function_is_stated_constructor(function)
                       : purpose_writes(function) && !purpose_writes(user)) ||
            (function->subject && function->subject->kind == product))
            continue;
        candidates_add(candidates, function,
                       4 * log2(1 + usage_together(plan->api, function, user)) +
                           log2(1 + usage_count(plan->api, function)) + words_shared(function->words, user->words, "") -
                           function->args->len / 2.0 - 8 * function_has_role(function, ROLE_OUTPUT));
    }
    return ranked(plan, candidates);
}

/* Another constructor may open up more of the library, so the input may choose it in place of the first. */
static void add_constructor_variant(const Call *first, const Function *function)
{
    PlainPlan *plan = first->plan;
    /* A definition that the call needs keeps its step, so the copy must live as long as the plan. */
    Step *step = first->step, *trial = plan_copy(plan, step, sizeof *step);
    trial->prologue = trial->preparation = plan_list(plan);
    Call call = {.plan = plan, .step = trial, .function = function, .product = first->product};
    bool is_alike = !function->is_constructor && !function->subject && !first->function->is_constructor &&
                    g_str_equal(function->result.spelling, first->function->result.spelling) &&
                    !purposes_differ(plan->twins, function, first->function);
    const char *expression = is_alike ? call_expression(&call) : NULL;
    if (!expression || trial->preparation->len > 0 || trial->guesses_size)
        return;
    step_add_variant(step, VARIANT_CALL, expression);
    step_add_variant(step, VARIANT_CALL,
                     plan_text(plan, "%s %% 2 ? %s : %s", plan_option(plan, "constructor", 1), expression,
                               (char *)step->variants[VARIANT_CALL]->pdata[0]));
}

/* An error of such an object ends in longjmp(), which must pass over no release. So the objects that go with it are
 * made before the one call of setjmp(). */
static void catch_jumps(Place *place, const Value *object, enum step_role role)
{
    PlainPlan *plan = place->plan;
    const char *macro = NULL;
    each_of (Kind, kind, plan->api->kinds)
        macro = kind->jump_buffer && g_str_equal(kind->key, object->key) ? kind->jump_buffer : macro;
    each_of (Function, function, macro && role == STEP_CORE ? plan->api->functions : NULL)
        if (purpose_constructs(function) && function->args->len == 1 && takes(function, object) &&
            usage_together(plan->api, function, object->origin))
            add_call(place, &(Call){.function = function}, object, role, MOST_NESTED_OBJECTS);
    if (!macro)
        return;
    place->step = step_add(plan, place->step, "setjmp", role);
    step_add_variant(place->step, VARIANT_TEST, plan_text(plan, "setjmp(%s(%s)) == 0", macro, object->expression));
}

static void attach_output(Place *place, const Value *object)
{
    each_of (Function, function, place->plan->api->functions)
        if (!function->unusable && purpose_attaches_output(function) && takes(function, object) &&
            add_call(place, &(Call){.function = function}, object, STEP_SUPPORT, MOST_NESTED_OBJECTS))
            return;
}

/* Only the reader's object is declared, since no other would have anything in it. */
static const Value *declare(Place *place, const Function *user, const Arg *arg, enum step_role role)
{
    PlainPlan *plan = place->plan;
    g_autoptr(GPtrArray) versions = usage_field_values(plan->api, user, arg, "version");
    if (user != plan->reader || versions->len == 0)
        return NULL;
    Step *step = step_add(plan, place->step, arg->kind->label, role);
    const char *variable = plan_variable(plan, arg->name);
    g_ptr_array_add(step->preparation,
                    (char *)plan_text(plan, "%s = {%s};", plan_declaration(plan, arg->kind->key, variable),
                                      plan->api->cxx ? "" : "0"));
    Value value = {place->scope, arg->kind->key, arg->kind, plan_text(plan, "&%s", variable), user, false, step};
    Call call = {.plan = plan, .step = step, .function = user, .scope = place->scope};
    call.product = plan_copy(plan, &value, sizeof value);
    outcome_add_releases(&call, &(Arg){.role = ROLE_FILL}, variable);
    *place = (Place){plan, step, call.product};
    return call.product;
}

static const Value *construct(Place *place, const Function *user, const Arg *arg, enum step_role role, int depth)
{
    if (kind_is_declared(arg->kind))
        return declare(place, user, arg, role);
    Call first = {0};
    guint variants = 0;
    each_of (Function, function, depth < MOST_NESTED_OBJECTS ? constructors_for(place->plan, user, arg) : NULL) {
        Call call = {.function = function};
        if (!first.function && add_call(place, &call, NULL, role, depth + 1))
            first = call;
        else if (first.function && role == STEP_CORE && ++variants < MOST_CONSTRUCTORS)
            add_constructor_variant(&first, function);
    }
    if (!first.product)
        return NULL;
    catch_jumps(place, first.product, role);
    if (role != STEP_CORE && purpose_writes(user))
        attach_output(place, first.product);
    return first.product;
}

static double setter_merit(const PlainPlan *plan, const Function *setter)
{
    if (is_essential(plan, setter))
        return G_MAXDOUBLE;
    /* Any other setting might discard a dictionary. */
    each_of (Arg, arg, setter->args)
        if (purpose_is_dictionary(setter, arg))
            return -1;
    return usage_together(plan->api, setter, plan->reader) + log2(1 + usage_count(plan->api, setter));
}

static void add_setters(const Place *place, const Value *object)
{
    PlainPlan *plan = place->plan;
    GArray *candidates = candidates_new();
    each_of (Function, function, plan->api->functions) {
        bool needs_others = false;
        each_of (Arg, arg, function->args)
            needs_others |= arg->role == ROLE_OBJECT && arg != function->subject;
        if (!needs_others && purpose_configures(function) && takes(function, object) && suits(plan, function, object))
            candidates_add(candidates, function, setter_merit(plan, function));
    }
    guint added = 0;
    each_of (Function, function, ranked(plan, candidates)) {
        Place inner = *place;
        guint count = plan->steps->len;
        if (added == MOST_SETTERS || !add_call(&inner, &(Call){.function = function}, object, STEP_SETTER, 0))
            continue;
        /* Once the input is open, a setting may contradict it. */
        if (object->origin == plan->reader && object->maker->reads_input &&
            (!inner.step->is_shown || inner.step->guesses_value)) {
            plan_cut(plan, count);
            continue;
        }
        added++;
        g_autofree char *name = text_capture(function->words, "\\b((?:(?:re)?set|load) .*)");
        if (!inner.step->is_essential && (!function_has_role(function, ROLE_CALLBACK) || inner.step->guesses_value))
            inner.step->gate = plan_text(plan, "%s %% 2", plan_option(plan, name ? name : function->words, 1));
    }
}

/* The calls on the object without which the library's own code does not make this one. */
static GPtrArray *predecessors_of(PlainPlan *plan, const Function *function, const Value *object)
{
    g_autoptr(GPtrArray) shown = usage_predecessors(plan->api, function);
    GPtrArray *needed = plan_list(plan);
    each_of (Function, other, purpose_advances(function) ? shown : NULL)
        if (needed->len < MOST_PREDECESSORS && other != plan->reader && !purpose_input(other) && purpose_uses(other) &&
            purpose_advances(other) && !purpose_constructs(other) && value_serves(object, other->subject) &&
            suits(plan, other, object))
            g_ptr_array_add(needed, other);
    usage_sort(plan->api, needed);
    return needed;
}

/* A parser that takes its input in parts gets it in two, cut where the input says. */
static bool add_first_part(Place *place, Call *call)
{
    PlainPlan *plan = place->plan;
    const char *cut = plan_variable(plan, "cut");
    Call first = *call;
    first.is_last = "0";
    first.input.size = cut;
    if (!add_call(place, &first, NULL, STEP_CORE, 0))
        return false;
    /* A stream's block must not be empty if the next is to be reached. */
    g_ptr_array_insert(first.step->prologue, 0,
                       (char *)plan_text(plan, "size_t %s = %s%s %% (size + 1);", cut,
                                         purpose_continues(call->function) ? "size - " : "",
                                         plan_option(plan, "cut", 2)));
    call->input.data = plan_text(plan, "data + %s", cut);
    call->input.size = plan_text(plan, "size - %s", cut);
    return true;
}

static void add_uses(const Place *place, const Value *value, guint level, bool only_jobs);

static void add_round_trip(const Place *place, const Function *reader, const Bytes *written, bool compares)
{
    PlainPlan *plan = place->plan;
    Place inner = *place;
    Call call = {.function = reader, .input_arg = purpose_input(reader), .input = *written, .is_last = "1"};
    /* Its reader needs objects of its own. */
    inner.scope = NULL;
    if (call.input_arg->role == ROLE_OBJECT || purpose_attaches_input(reader) ||
        !add_call(&inner, &call, NULL, STEP_ROUND_TRIP, 0))
        return;
    call.step->is_shown = true;
    if (!compares || !call.output.data)
        return;
    Step *check = step_add(plan, inner.step, "memcmp", STEP_ROUND_TRIP);
    g_ptr_array_add(check->preparation,
                    (char *)plan_text(plan, "if ((size_t)%s != size || memcmp(%s, data, size) != 0)\n    abort();",
                                      input_size(plan, &call.output), call.output.data));
}

static bool has_older(const Value *value)
{
    for (const Value *other = value->outer; other; other = other->outer)
        if (g_str_equal(other->key, value->key))
            return true;
    return false;
}

/* Adds what may follow a call that has worked on `used`. */
static void add_sequels(const Place *place, const Call *call, const Value *used, guint level)
{
    const Function *function = call->function;
    if (call->output.data && level == 0 &&
        (purpose_writes(function) ||
         (words_have(function->words, "to") && words_have(function->words, "string text buffer"))))
        add_round_trip(place, place->plan->reader, &call->output, false);
    if (call->product && !has_older(call->product))
        add_uses(place, call->product, level + 1, false);
    /* It may have filled an object that was made for it, or for the reader. */
    each_of (Arg, arg,
             level == 0 && words_have(function->words, "read* parse* load* decode*") ? function->args : NULL) {
        const Value *other = call->given[arg_index];
        if (other && other != used && other->kind && other->kind != used->kind && !arg->type.constant)
            add_uses(place, other, level + 1, true);
    }
}

/* What is opened is read later, but what is parsed is complete. */
static bool reads_all(const Function *reader)
{
    return !purpose_attaches_input(reader) && !words_have(reader->words, "*open open* reader begin");
}

/* What was read may not go with new objects, unless the library's own code shows that. One of them can be a writer,
 * or something to compare the whole with. `first` is the index of the first step that was added for this one. */
static bool mixes_objects(const Step *step, guint first, guint level)
{
    guint made = 0;
    for (const Step *above = step->parent; above->index >= first; above = above->parent)
        made += above->function && purpose_constructs(above->function);
    return !step->is_shown && made > (level == 0 || purpose_writes(step->function));
}

static bool add_use(const Place *place, const Function *function, const Value *value, const GPtrArray *predecessors,
                    guint level)
{
    PlainPlan *plan = place->plan;
    Place inner = *place;
    guint count = plan->steps->len;
    each_of (Function, predecessor, predecessors)
        add_call(&inner, &(Call){.function = predecessor}, value, STEP_SUPPORT, 0);
    Call call = {.function = function};
    if (!add_call(&inner, &call, value, STEP_USE, 0) || mixes_objects(call.step, count, level)) {
        plan_cut(plan, count);
        return false;
    }
    ((Step *)plan->steps->pdata[count])->is_alternative =
        level == 0 && (purpose_advances(function) || function->reach >= LEAST_JOB_REACH ||
                       (!reads_all(plan->reader) && !function->subject->type.constant && !call.product));
    add_sequels(&inner, &call, value, level);
    return true;
}

static void add_uses(const Place *place, const Value *value, guint level, bool only_jobs)
{
    PlainPlan *plan = place->plan;
    GArray *candidates = candidates_new();
    each_of (Function, function, level < G_N_ELEMENTS(most_uses) ? plan->api->functions : NULL) {
        bool is_above = false;
        for (const Step *step = place->step; step; step = step->parent)
            is_above |= step->function == function;
        /* A small function may give what a large one needs. */
        bool leads_on = function->made ? function->made != value->kind
                                       : function->result.base == BASE_ENUM && function_has_role(function, ROLE_NUMBER);
        int least_reach = only_jobs ? LEAST_JOB_REACH : leads_on ? 0 : LEAST_USE_REACH;
        /* What was opened for reading cannot be written to. */
        bool writes_to_input = level == 0 && !reads_all(plan->reader) && words_have(function->words, "*write write*") &&
                               function->subject && value_serves(value, function->subject);
        if (is_above || writes_to_input || !takes(function, value) || !purpose_uses(function) ||
            !suits(plan, function, value) || (only_jobs && !purpose_writes(function)) ||
            function->reach < least_reach || purpose_input(function) || (!value->kind && !function->subject))
            continue;
        double shown =
            log2(1 + usage_together(plan->api, function, value->origin)) + (usage_count(plan->api, function) > 0);
        candidates_add(candidates, function,
                       log2(MAX(function->reach, least_reach ? 1 : LEAST_JOB_REACH)) + shown - 2 * function->is_helper);
    }
    guint added = 0;
    each_of (Function, function, ranked(plan, candidates)) {
        if (added == (only_jobs ? MOST_WRITERS : most_uses[level]))
            break;
        GPtrArray *predecessors = level == 0 ? predecessors_of(plan, function, value) : plan_list(plan);
        /* A single example may make calls that are not needed. */
        if (predecessors->len > 0 && usage_count(plan->api, function) == 1)
            add_use(place, function, value, NULL, level);
        added += add_use(place, function, value, predecessors, level);
    }
}

/* A jump would pass over the removal of the input's copy or file. */
static void keep_outside_jumps(Step *reader)
{
    Step *guard = reader->parent;
    while (guard->parent && (guard->function || guard->variants[VARIANT_TEST]->len == 0))
        guard = guard->parent;
    if (!guard->parent)
        return;
    g_ptr_array_extend(guard->prologue, reader->prologue, NULL, NULL);
    g_ptr_array_extend(guard->variants[VARIANT_CLEANUP], reader->variants[VARIANT_CLEANUP], NULL, NULL);
    g_ptr_array_set_size(reader->prologue, 0);
    g_ptr_array_set_size(reader->variants[VARIANT_CLEANUP], 0);
}

static bool add_job(PlainPlan *plan, bool only_core)
{
    const Function *reader = plan->reader;
    Place place = {plan, plan->root, NULL};
    Call call = {.plan = plan,
                 .function = reader,
                 .input_arg = purpose_input(reader),
                 .input = {"data", "size", "const uint8_t *"},
                 .is_last = "1"};
    if (!call.input_arg || !find_objects(&place, &call, NULL, STEP_CORE, 0))
        return false;
    const Value *subject = NULL;
    each_of (Arg, arg, reader->args)
        subject = arg == reader->subject ? call.given[arg_index] : subject;
    if (subject && !only_core)
        add_setters(&place, subject);
    each_of (Function, predecessor, subject ? predecessors_of(plan, reader, subject) : NULL)
        if (purpose_writes(predecessor) == purpose_writes(reader) && words_have(predecessor->words, "begin start"))
            add_call(&place, &(Call){.function = predecessor}, subject, STEP_CORE, 0);
    bool is_parted = purpose_continues(reader) ||
                     (call_end_flag(reader) && call.input_arg->role == ROLE_BYTES && call.input_arg->partner);
    if ((is_parted && !add_first_part(&place, &call)) || !add_call(&place, &call, NULL, STEP_CORE, 0))
        return false;
    keep_outside_jumps(call.step);
    if (only_core || call.step->repeats || purpose_continues(reader))
        return true;
    g_autoptr(GPtrArray) inverses = purpose_inverses(plan->api, reader);
    each_of (Function, inverse, call.output.data ? inverses : NULL)
        add_round_trip(&place, inverse, &call.output, true);
    const Value *read = call.product && call.product->kind ? call.product : subject;
    if (!read || purpose_writes(reader))
        return true;
    if (read != subject) {
        catch_jumps(&place, read, STEP_CORE);
        if (!reads_all(reader))
            add_setters(&place, read);
    }
    add_uses(&place, read, 0, false);
    return true;
}

PlainPlan *job_plan(const Api *api, json_object *headers, const Function *reader, bool only_core)
{
    g_autoptr(PlainPlan) plan = plain_plan_new(api, headers, reader);
    plan->twins = purpose_twin_words(api);
    g_ptr_array_add(plan->lists, plan->twins);
    plan_option(plan, PLAIN_JOB_OPTION, 1);
    return add_job(plan, only_core) ? g_steal_pointer(&plan) : NULL;
}

#include "harness/plain/plain_outcome.h"

#include <string.h>

#include "harness/api/inferred_rules.h"
#include "harness/api/name_words.h"
#include "harness/api/object_kinds.h"
#include "harness/plain/call_purposes.h"
#include "harness/plain/example_usage.h"

#define MOST_RELEASES 4

const Function *outcome_error_test(const Call *call)
{
    const Type *result = &call->function->result;
    each_of (Function, test, result->base == BASE_INTEGER && result->depth == 0 ? call->plan->api->functions : NULL) {
        const Type *code = test->args->len == 1 ? &((Arg *)test->args->pdata[0])->type : NULL;
        if (code && code->base == BASE_INTEGER && code->depth == 0 && code->size == result->size &&
            g_str_has_suffix(test->words, " is error") && !test->unusable &&
            shared_start(test->words, call->function->words) >= strlen(test->words) - strlen("is error"))
            return test;
    }
    return NULL;
}

void outcome_add_tests(const Call *call)
{
    static const char *const guesses[] = {[SUCCESS_ALWAYS] = "",
                                          [SUCCESS_NONZERO] = PLAIN_RESULT,
                                          [SUCCESS_ZERO] = PLAIN_RESULT " == 0",
                                          [SUCCESS_NOT_NEGATIVE] = PLAIN_RESULT " >= 0"};
    PlainPlan *plan = call->plan;
    Step *step = call->step;
    const Type *result = &call->function->result;
    if (result->depth > 0 || result->base == BASE_BOOL) {
        if (!result->reference)
            step_add_variant(step, VARIANT_TEST, PLAIN_RESULT);
        return;
    }
    if (result->base != BASE_INTEGER && result->base != BASE_ENUM)
        return;
    const Function *test = outcome_error_test(call);
    if (test) {
        list_include(step->functions, test);
        step_add_variant(step, VARIANT_TEST, plan_text(plan, "!%s(" PLAIN_RESULT ")", test->name));
        return;
    }
    const char *shown = usage_success(plan->api, call->function);
    g_autoptr(json_object) unlearnt = json_object_new_object();
    int guess = rule_value(plan->api, unlearnt, (Rule){call->function, NULL, RULE_SUCCESS});
    /* The end of the input may be no failure, but it ends a loop. */
    if (step->repeats && (shown ? g_str_equal(shown, ">= 0") || g_str_equal(shown, "!= -1") : guess != SUCCESS_ZERO))
        step_add_variant(step, VARIANT_TEST, PLAIN_RESULT " > 0");
    if (shown) {
        step_add_variant(step, VARIANT_TEST,
                         g_str_equal(shown, "!= 0") ? PLAIN_RESULT : plan_text(plan, PLAIN_RESULT " %s", shown));
        return;
    }
    if (guess != SUCCESS_ALWAYS || !step->repeats)
        step_add_variant(step, VARIANT_TEST, guesses[guess]);
    step_add_variant(step, VARIANT_TEST, guesses[SUCCESS_ZERO]);
    step_add_variant(step, VARIANT_TEST, PLAIN_RESULT " > 0");
}

static const char *release_by(const Call *call, const Function *function, const char *key, const char *variable,
                              bool is_in_place)
{
    PlainPlan *plan = call->plan;
    const Arg *released = purpose_releases(function, key);
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    each_of (Arg, arg, function->args) {
        const Value *other = call->scope;
        while (other && !(arg->kind && arg->type.depth == 1 && value_serves(other, arg)))
            other = other->outer;
        const char *value =
            arg == released ? plan_text(plan, "%s%s", is_in_place || arg->type.depth == 2 ? "&" : "", variable)
            : other         ? other->expression
            : arg->type.depth == 2 || json_flag(arg->facts, "tested") ? "NULL"
            : arg->role == ROLE_OUT_VALUE && !plan->api->cxx          ? plan_text(plan, "&(%s){0}", arg->type.content)
                                                                      : NULL;
        if (!value || (arg == released && is_in_place && arg->type.depth == 2))
            return NULL;
        g_ptr_array_add(values, (char *)value);
    }
    return plan_text(plan, "%s(%s);", function->name, plan_join(plan, ", ", values));
}

static int likelihood(const Call *call, const Function *function)
{
    const Kind *kind = call->product->kind;
    bool is_first = purpose_releases(function, kind->key) == function->args->pdata[0];
    return 10 * MIN(usage_together(call->plan->api, call->function, function), 3) +
           25 * (kind->destructor == function) + words_shared(function->words, call->function->words, "") -
           40 * (!is_first && function->args->len > 2);
}

static int likeliest_first(const void *first, const void *second, void *call)
{
    return likelihood(call, *(Function *const *)second) - likelihood(call, *(Function *const *)first);
}

static void add_library_frees(const Call *call, const char *variable, bool needs_cast)
{
    PlainPlan *plan = call->plan;
    for (size_t i = 0; i < G_N_ELEMENTS(plan->api->release_memory); i++) {
        const Function *own = plan->api->release_memory[i];
        const Type *type = own ? &((Arg *)own->args->pdata[0])->type : NULL;
        if (own)
            step_add_variant(call->step, VARIANT_RELEASE,
                             needs_cast || type->base != BASE_VOID
                                 ? plan_text(plan, "%s((%s)%s);", own->name, type->spelling, variable)
                                 : plan_text(plan, "%s(%s);", own->name, variable));
    }
    step_add_variant(call->step, VARIANT_RELEASE,
                     plan_text(plan, needs_cast ? "free((void *)%s);" : "free(%s);", variable));
}

static const char *stated_ownership(const Call *call, const Arg *arg)
{
    return json_text(arg ? arg->facts : call->function->facts, "ownership");
}

/* A parser may leave what it has made in a field, for the caller to release. */
static void add_field_releases(const Call *call, const char *variable, const char *release)
{
    PlainPlan *plan = call->plan;
    json_each (field, json_member(call->product->kind->record, "fields")) {
        Type type = type_from_json(json_member(field, "type"));
        const char *name = json_text(field, "name");
        bool is_result = type.depth == 1 && type.key && words_have(name_words(name), "*doc document result root tree");
        each_of (Kind, kind, is_result ? plan->api->kinds : NULL) {
            const Function *destructor = g_str_equal(kind->key, type.key) ? kind->destructor : NULL;
            const Arg *released =
                destructor && destructor->args->len == 1 ? purpose_releases(destructor, kind->key) : NULL;
            if (!released || released->type.depth != 1 || !json_flag(released->facts, "tested"))
                continue;
            list_include(call->step->functions, destructor);
            step_add_variant(call->step, VARIANT_RELEASE,
                             plan_text(plan, "%s(%s->%s);\n%s", destructor->name, variable, name, release));
        }
    }
}

/* A leak shows for certain that a release is missing, but a release too many may go unnoticed. So a product counts as
 * borrowed at first, unless the call is there to make it. */
void outcome_add_releases(const Call *call, const Arg *arg, const char *variable)
{
    PlainPlan *plan = call->plan;
    const Value *product = call->product;
    bool is_in_place = arg && arg->role == ROLE_FILL;
    const char *stated = is_in_place ? NULL : stated_ownership(call, arg);
    bool is_borrowed = g_strcmp0(stated, "borrowed") == 0;
    if (is_borrowed || (!stated && !is_in_place && !call->step->reads_input && !purpose_constructs(call->function)))
        step_add_variant(call->step, VARIANT_RELEASE, "");
    if (is_borrowed)
        return;
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    each_of (Function, function, product->is_constant ? NULL : plan->api->functions)
        if (purpose_releases(function, product->key) && kind_may_end_with(product->kind, function) &&
            !purposes_differ(plan->twins, call->function, function))
            g_ptr_array_add(candidates, function);
    g_ptr_array_sort_with_data(candidates, likeliest_first, (void *)call);
    each_of (Function, function, candidates) {
        const char *release =
            function_index < MOST_RELEASES ? release_by(call, function, product->key, variable, is_in_place) : NULL;
        if (release) {
            step_add_variant(call->step, VARIANT_RELEASE, release);
            list_include(call->step->functions, function);
        }
        if (release && function_index == 0 && call->step->role == STEP_CORE && !is_in_place && !call->step->reads_input)
            add_field_releases(call, variable, release);
        if (release && !is_in_place && json_flag(purpose_releases(function, product->key)->facts, "tested")) {
            list_include(call->step->lenient, release);
        }
    }
    if (product->kind->deleted && !is_in_place)
        step_add_variant(call->step, VARIANT_RELEASE, plan_text(plan, "delete %s;", variable));
    else if (candidates->len == 0 && !is_in_place && !product->is_constant) {
        step_add_variant(call->step, VARIANT_RELEASE, "");
        add_library_frees(call, variable, false);
    }
    step_add_variant(call->step, VARIANT_RELEASE, "");
}

void outcome_add_frees(const Call *call, const Arg *arg, const char *variable)
{
    const Type *type = arg ? &arg->type : &call->function->result;
    step_add_variant(call->step, VARIANT_RELEASE, "");
    if (!type->constant && g_strcmp0(stated_ownership(call, arg), "borrowed") != 0)
        add_library_frees(call, variable, false);
}

/* A loop would give the object twice, and what was made from it may need it until its own release. A jump would lose
 * the note that it was taken. */
static bool may_give_away(const Step *step, const Step *maker)
{
    for (const Step *above = step; above != maker; above = above->parent)
        if (above->loop || !above->function ||
            (above != step && list_has(above->makers, maker) && above->variants[VARIANT_RELEASE]->len > 0))
            return false;
    return true;
}

static const char *drop_reference(const Call *call, const Value *value)
{
    const Function *destructor = value->kind->destructor;
    const Arg *released = destructor ? purpose_releases(destructor, value->key) : NULL;
    if (!released || released->type.depth != 1)
        return NULL;
    list_include(call->step->functions, destructor);
    return release_by(call, destructor, value->key, value->expression, false);
}

/* NULL if the call cannot keep to that rule. */
static const char *handover_of(const Call *call, const Value *value, int passing)
{
    Step *maker = value->maker;
    if (passing == PASSING_RETAIN)
        return drop_reference(call, value);
    if (!may_give_away(call->step, maker))
        return NULL;
    maker->taken = maker->taken ? maker->taken : plan_variable(call->plan, "taken");
    bool may_fail = passing == PASSING_GIVE_ON_SUCCESS && call->step->variants[VARIANT_TEST]->len > 0;
    return plan_text(call->plan, "%s%s = 1;", may_fail ? PLAIN_ON_SUCCESS : "", maker->taken);
}

/* A writer may use up what it is given to write, though neither its name nor its comment says so. */
static bool may_consume(const Call *call, const Arg *arg, const Value *value)
{
    return arg != call->function->subject && arg->type.depth == 1 && !arg->type.reference && !arg->type.constant &&
           call->function->frees && purpose_writes(call->function) && kind_can_be_owned(value->kind);
}

/* The guesses come first, since a leak shows for certain if they are wrong. */
bool outcome_add_handovers(const Call *call)
{
    PlainPlan *plan = call->plan;
    const Function *function = call->function;
    g_autoptr(json_object) unlearnt = json_object_new_object();
    g_autoptr(GPtrArray) all = g_ptr_array_new(), stated = g_ptr_array_new();
    const char *unforeseen = NULL;
    each_of (Arg, arg, function->args) {
        const Value *value = call->given[arg_index];
        if (!value || !value->kind)
            continue;
        list_include(call->step->makers, value->maker);
        Rule rule = {function, arg, RULE_PASSING};
        int passing = rule_value(plan->api, unlearnt, rule);
        if (!unforeseen && passing == PASSING_USE && !rule_is_stated(rule) && may_consume(call, arg, value))
            unforeseen = handover_of(call, value, PASSING_GIVE);
        /* A reference that comes back as the result is released as such. */
        if (passing == PASSING_USE || arg->is_this || arg->type.depth != 1 || arg->type.reference ||
            (passing == PASSING_RETAIN && function->made && !rule_is_stated(rule)))
            continue;
        const char *handover = handover_of(call, value, passing);
        if (!handover && rule_is_stated(rule))
            return false;
        list_include(all, handover);
        list_include(stated, rule_is_stated(rule) ? handover : NULL);
    }
    if (all->len > 0 || unforeseen) {
        step_add_variant(call->step, VARIANT_HANDOVER, plan_join(plan, "\n", all));
        step_add_variant(call->step, VARIANT_HANDOVER, plan_join(plan, "\n", stated));
    }
    if (unforeseen) {
        g_ptr_array_add(all, (char *)unforeseen);
        step_add_variant(call->step, VARIANT_HANDOVER, plan_join(plan, "\n", all));
    }
    return true;
}

#include "harness/plain/plain_call.h"

#include <string.h>

#include "common/base/text.h"
#include "harness/api/name_words.h"
#include "harness/codegen/harness_design.h"
#include "harness/plain/call_arguments.h"
#include "harness/plain/call_purposes.h"
#include "harness/plain/example_usage.h"
#include "harness/plain/plain_input.h"
#include "harness/plain/plain_outcome.h"
#include "harness/plain/plain_values.h"

#define MOST_ROUNDS "256"
#define STREAM_ROUNDS "16"

const char *call_expression(Call *call)
{
    return arguments_write(&(Arguments){.call = call});
}

static void write_stream_loop(Arguments *arguments)
{
    Call *call = arguments->call;
    PlainPlan *plan = call->plan;
    Step *step = call->step;
    const Value *stream = call->given[call_index_of(call->function, call->input_arg)];
    const char *member = *stream->expression == '&' ? plan_text(plan, "%s.", stream->expression + 1)
                                                    : plan_text(plan, "%s->", stream->expression);
    each_of (Arg, field, call->input_arg->kind->stream) {
        bool is_output = field->role == ROLE_OUTPUT;
        GPtrArray *lines = is_output ? step->preparation : step->prologue;
        const char *data = is_output ? arguments_codec_output(arguments, &field->type)
                                     : input_cast(plan, call->input.data, call->input.type, &field->type);
        add_line(lines, plan, "%s%s = %s;", member, field->name, data);
        add_line(lines, plan, "%s%s = %s;", member, field->partner->name,
                 is_output ? arguments->room : input_size(plan, &call->input));
        if (is_output)
            step_add_variant(step, VARIANT_TEST, plan_text(plan, "%s%s == 0", member, field->partner->name));
    }
    const char *counter = plan_variable(plan, "i");
    step->loop = plan_text(plan, "for (int %s = 0; %s < " STREAM_ROUNDS "; %s++)", counter, counter, counter);
    step->repeats = true;
    call->output = (Bytes){0};
}

/* A decoder that tells how much it has taken gets the rest in the next round, in parts of a size that the input
 * chooses. */
static void write_feeding_loop(const Arguments *arguments)
{
    Call *call = arguments->call;
    PlainPlan *plan = call->plan;
    Step *step = call->step;
    const char *counter = plan_variable(plan, "i"), *part = plan_option(plan, "part", 2);
    const char *taken = arguments->values[call_index_of(call->function, call->input_arg->partner)] + 1;
    step->loop = plan_text(plan, "for (int %s = 0; %s < " MOST_ITEMS " && size > 0; %s++)", counter, counter, counter);
    step->repeats = true;
    add_line(step->preparation, plan, "if (%s > 0 && %s < size)\n    %s = %s;", part, part, taken, part);
    add_line(step_add(plan, step, "advance", STEP_CORE)->preparation, plan, "data += %s;\nsize -= %s;", taken, taken);
}

static bool is_fed_in_parts(const Call *call)
{
    const Arg *input = call->input_arg, *size = input ? input->partner : NULL;
    return call->step->role == STEP_CORE && size && size->type.depth == 1 && size->type.base == BASE_INTEGER &&
           !size->type.reference && input->type.constant && call->output.size && call->function->subject &&
           outcome_error_test(call);
}

static bool is_repeated(const Call *call)
{
    const Function *function = call->function;
    bool may_repeat = call->step->role == STEP_USE || call->step->role == STEP_SUPPORT;
    return may_repeat && !call->input_arg && !purpose_takes_image_size(function) && purpose_advances(function) &&
           !purpose_constructs(function) &&
           (function->result.depth > 0 || (function->result.base != BASE_VOID && function->result.base <= BASE_ENUM)) &&
           (usage_count(call->plan->api, function) ? usage_repeats(call->plan->api, function)
                                                   : function_iterates(function));
}

static void take_result(Call *call)
{
    PlainPlan *plan = call->plan;
    Step *step = call->step;
    const Function *function = call->function;
    const Type *result = &function->result;
    bool is_text = type_is_bytes(result) && result->base != BASE_VOID;
    if (!function->is_constructor && (result->base != BASE_VOID || result->depth > 0) && result->base != BASE_FUNCTION)
        step->result_type = result->spelling;
    if (function->made && !call->product) {
        bool is_pointer = result->depth == 1 && !result->reference && !function->is_constructor;
        call_give(call, function->made, is_pointer ? step->result : plan_text(plan, "&%s", step->result),
                  result->constant);
        if (is_pointer)
            outcome_add_releases(call, NULL, step->result);
    } else if (result->depth == 1 && !result->reference && result->base != BASE_FILE &&
               step->variants[VARIANT_RELEASE]->len == 0) {
        outcome_add_frees(call, NULL, step->result);
        if (is_text && !call->output.data)
            call->output = (Bytes){step->result, NULL, result->spelling};
    } else if (result->base == BASE_ENUM && !call->product && step->loop && !step->repeats) {
        Value value = {call->scope, result->key, NULL, step->result, function, true, step};
        call->product = plan_copy(plan, &value, sizeof value);
    }
}

static void write_tests(const Arguments *arguments)
{
    Call *call = arguments->call;
    PlainPlan *plan = call->plan;
    Step *step = call->step;
    const Type *result = &call->function->result;
    bool gives_length = arguments->room && call->output.data && !call->output.size && result->base == BASE_INTEGER &&
                        result->depth == 0 && !text_matches(usage_success(plan->api, call->function), "[A-Z]");
    if (gives_length) {
        call->output.size = step->result;
        step_add_variant(step, VARIANT_TEST,
                         plan_text(plan, PLAIN_RESULT " > 0 && (size_t)" PLAIN_RESULT " <= %s", arguments->room));
    } else if (arguments->product && arguments->product_arg->role != ROLE_FILL && !step->repeats) {
        step_add_variant(step, VARIANT_TEST, arguments->product);
    } else if (!call->function->is_constructor && !(call->product && !call->product->kind)) {
        outcome_add_tests(call);
    }
    if (arguments->room && !call->output.size)
        call->output.data = NULL;
}

/* The library asserts these of the input's size, so a caller must see to them. */
static void check_preconditions(const Arguments *arguments)
{
    Call *call = arguments->call;
    const Arg *size = call->input_arg ? call->input_arg->partner : NULL;
    guint index = size ? call_index_of(call->function, size) : 0;
    if (!size || size->type.depth > 0 || strchr(arguments->values[index], PLAIN_VARIABLE_START))
        return;
    const char *mark = plan_text(call->plan, "$%u$", index - call->function->is_method);
    g_autoptr(GPtrArray) conditions = g_ptr_array_new();
    json_each (item, json_member(call->function->facts, "preconditions")) {
        g_autoptr(GString) condition = g_string_new(json_object_get_string(item));
        if (g_string_replace(condition, mark, arguments->values[index], 0) && !strpbrk(condition->str, "$|"))
            g_ptr_array_add(conditions, (char *)plan_text(call->plan, "%s", condition->str));
    }
    if (conditions->len > 0)
        call_add_gate(call, plan_join(call->plan, " && ", conditions));
}

static const char *result_name(const Call *call)
{
    const Function *function = call->function;
    if (function->made && call->step->role == STEP_ROUND_TRIP)
        return "reread";
    if (function->made)
        return words_have(function->words, "dup* *copy clone") ? "copy"
                                                               : call_name_for(call->plan->api, function->made);
    if (type_is_bytes(&function->result))
        return "text";
    return function->result.base == BASE_INTEGER && function_has_role(function, ROLE_OUTPUT) ? "length" : "result";
}

bool call_write(Call *call)
{
    PlainPlan *plan = call->plan;
    Step *step = call->step;
    step->function = call->function;
    Arguments arguments = {.call = call};
    step->reads_input = call->input_arg != NULL;
    step->result = plan_variable(plan, result_name(call));
    const char *expression = arguments_write(&arguments);
    if (!expression)
        return false;
    step_add_variant(step, VARIANT_CALL, expression);
    /* Some flags or sizes may not suit the object that was read. */
    g_autofree char *without_flags =
        g_regex_replace_literal(text_regex("options\\.\\w+ & (\\w+|\\([^)]*\\))"), expression, -1, 0, "0", 0, NULL);
    g_autoptr(GString) modest = g_string_new(without_flags);
    if (purpose_takes_image_size(call->function))
        g_string_replace(modest, PLAIN_IMAGE_SIDE ", " PLAIN_IMAGE_SIDE, "1, 1", 1);
    if (step->role == STEP_USE)
        step_add_variant(step, VARIANT_CALL, plan_text(plan, "%s", modest->str));
    arguments_add_free_calls(&arguments);
    check_preconditions(&arguments);
    if (is_fed_in_parts(call))
        write_feeding_loop(&arguments);
    if (call->input_arg && call->input_arg->role == ROLE_OBJECT) {
        if (!call->given[call_index_of(call->function, call->input_arg)])
            return false;
        write_stream_loop(&arguments);
        return outcome_add_handovers(call);
    }
    if (!step->loop && is_repeated(call)) {
        const char *counter = plan_variable(plan, "i");
        step->loop = plan_text(plan, "for (int %s = 0; %s < " MOST_ROUNDS "; %s++)", counter, counter, counter);
        step->repeats = true;
    }
    if (arguments.product && call->product)
        outcome_add_releases(call, arguments.product_arg, arguments.product);
    else if (arguments.product)
        outcome_add_frees(call, arguments.product_arg, arguments.product);
    take_result(call);
    write_tests(&arguments);
    return outcome_add_handovers(call);
}

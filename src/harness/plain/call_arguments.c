#include "harness/plain/call_arguments.h"

#include <string.h>

#include "harness/api/name_words.h"
#include "harness/plain/call_purposes.h"
#include "harness/plain/example_usage.h"
#include "harness/plain/object_measures.h"
#include "harness/plain/plain_input.h"
#include "harness/plain/plain_values.h"

#define ROOM "1 << 16"
#define MOST_ELEMENTS 16

static const char *product_for(Arguments *arguments, const Arg *arg)
{
    Call *call = arguments->call;
    PlainPlan *plan = call->plan;
    if (arguments->product_arg)
        return value_may_be_null(plan, call->function, arg) || json_flag(arg->facts, "tested") ? "NULL" : NULL;
    arguments->product_arg = arg;
    bool is_in_place = arg->role == ROLE_FILL;
    if (call->product)
        return is_in_place ? call->product->expression : plan_text(plan, "&%s", call->product->expression);
    const char *variable = arguments->product = plan_variable(plan, call_name_for(plan->api, arg->kind));
    if (is_in_place)
        add_line(call->step->preparation, plan, "%s = {%s};", plan_declaration(plan, arg->type.content, variable),
                 plan->api->cxx ? "" : "0");
    else
        add_line(call->step->preparation, plan, "%s = NULL;", plan_declaration(plan, arg->type.content, variable));
    const char *address = plan_text(plan, "&%s", variable);
    call_give(call, arg->kind, is_in_place ? address : variable, arg->type.constant);
    call->step->gives_memory = true;
    return arg->type.reference ? variable : address;
}

static const char *scalar_for(Arguments *arguments, const Arg *arg)
{
    Call *call = arguments->call;
    Step *step = call->step;
    const char *known = measure_argument(call, arg);
    if (known)
        return known;
    bool had_guessed = step->guesses_value;
    step->guesses_value = false;
    const char *value = value_of_scalar(call->plan, step, call->function, arg);
    arguments->is_guess[call_index_of(call->function, arg)] = step->guesses_value && value_may_be_free(arg);
    step->guesses_value |= had_guessed;
    return value;
}

static const char *number_for(Arguments *arguments, const Arg *arg)
{
    Call *call = arguments->call;
    PlainPlan *plan = call->plan;
    Step *step = call->step;
    if (call->is_last && arg == call_end_flag(call->function))
        return call->is_last;
    bool may_index = arg->role == ROLE_NUMBER && !json_member(arg->facts, "most") && !step->loop &&
                     step->role != STEP_SETTER && !call->input_arg;
    const char *count = may_index ? measure_count(call, arg) : NULL;
    if (!count && !(may_index && words_have(arg->words, INDEXES) && usage_repeats(plan->api, call->function)))
        return scalar_for(arguments, arg);
    const char *counter = plan_variable(plan, "i");
    step->loop = plan_text(plan, "for (%s = 0; %s < " MOST_ITEMS "%s; %s++)",
                           plan_declaration(plan, arg->type.spelling, counter), counter,
                           count ? plan_text(plan, " && %s < %s", counter, count) : "", counter);
    step->guesses_value |= !count;
    step->repeats = !count;
    return counter;
}

static const char *shared_buffer(Call *call, const Arg *arg)
{
    const char *buffer = plan_define(call->plan, call->step, "buffer", "static uint64_t " PLAIN_RESULT "[1 << 15];");
    return input_cast(call->plan, buffer, "uint64_t *", &arg->type);
}

const char *arguments_codec_output(Arguments *arguments, const Type *type)
{
    Call *call = arguments->call;
    PlainPlan *plan = call->plan;
    arguments->room = plan_variable(plan, "room");
    if (call->step->role == STEP_ROUND_TRIP) {
        arguments->room = "size + 1";
    } else {
        const char *option = plan_option(plan, "room", 2);
        add_line(call->step->prologue, plan, "size_t %s = %s ? %s : " ROOM ";", arguments->room, option, option);
    }
    call->output = (Bytes){input_allocate(call, "output", arguments->room, false), NULL, "char *"};
    return input_cast(plan, call->output.data, "char *", type);
}

/* Where one count goes with two buffers, it is of elements whose size the object knows. Returns the count that the
 * library's own code mostly gives, if that is small; else NULL. */
static const char *element_count(const Call *call)
{
    const Arg *count = NULL;
    int buffers = 0;
    each_of (Arg, arg, call->step->role == STEP_USE ? call->function->args : NULL) {
        buffers += (arg->role == ROLE_BYTES || arg->role == ROLE_OUTPUT) && arg->type.base == BASE_VOID;
        if (arg->role == ROLE_SIZE && (count || arg->type.depth > 0))
            return NULL;
        count = arg->role == ROLE_SIZE ? arg : count;
    }
    g_autoptr(GPtrArray) shown = buffers == 2 && count ? usage_values(call->plan->api, call->function, count) : NULL;
    const char *usual = shown && shown->len > 0 ? shown->pdata[0] : NULL;
    return usual && g_ascii_string_to_unsigned(usual, 10, 1, MOST_ELEMENTS, NULL, NULL) ? usual : NULL;
}

static const char *bytes_for(Arguments *arguments, const Arg *arg)
{
    Call *call = arguments->call;
    PlainPlan *plan = call->plan;
    const char **size = &arguments->sizes[call_index_of(call->function, arg)];
    /* The start of the input has most in common with the rest. */
    if (call->step->role == STEP_SETTER && purpose_is_dictionary(call->function, arg)) {
        *size = plan_text(plan, "%s %% (size + 1)", plan_option(plan, "dictionary_size", 2));
        return input_cast(plan, "data", "const uint8_t *", &arg->type);
    }
    /* A constructor may take the first part of the input, or none. */
    if (call->step->role == STEP_CORE && !call->input_arg && arg->partner && json_flag(arg->facts, "tested"))
        return "NULL";
    if (!arg->type.constant || !(*size = element_count(call)))
        return value_of_text(plan, call->step, call->function, arg);
    return plan_define(plan, call->step, "zeros", "static const uint64_t " PLAIN_RESULT "[1 << 10] = {0};");
}

static const char *output_for(Arguments *arguments, const Arg *arg)
{
    Call *call = arguments->call;
    PlainPlan *plan = call->plan;
    Step *step = call->step;
    guint index = call_index_of(call->function, arg);
    bool is_message = arg->type.base == BASE_CHAR && words_have(arg->words, "err* ebuf msg message");
    if (step->role == STEP_SETTER)
        return NULL;
    if (arg->partner && call->input_arg && !is_message && !arguments->room) {
        const char *output = arguments_codec_output(arguments, &arg->type);
        arguments->sizes[index] = arguments->room;
        return output;
    }
    /* A function may clear all the room that it is given. */
    if (is_message || (arg->partner && arg->type.base == BASE_CHAR && words_have(call->function->words, "get"))) {
        const char *message = plan_define(plan, step, "text_buffer", "static char " PLAIN_RESULT "[4096];");
        arguments->sizes[index] = plan_text(plan, "sizeof %s", message);
        return message;
    }
    const char *elements = element_count(call);
    if (elements) {
        arguments->sizes[index] = elements;
        step->guesses_size = true;
        return shared_buffer(call, arg);
    }
    if (arg->partner) {
        const char *buffer = shared_buffer(call, arg);
        arguments->sizes[index] = arguments->room = "sizeof buffer";
        call->output = (Bytes){"buffer", NULL, "uint64_t *"};
        return buffer;
    }
    const char *size = measure_by(call, usage_measure(plan->api, call->function, arg));
    size = size ? size : measure_as_shown(call, usage_size_macro(plan->api, call->function, arg));
    if (size) {
        call_add_gate(call, plan_text(plan, "(size_t)%s <= sizeof buffer", size));
        /* The call may blend its output with what is there, and no input may depend on an earlier one. */
        add_line(step->prologue, plan, "memset(buffer, 0xFF, %s);", size);
    } else if (!purpose_takes_image_size(call->function)) {
        return value_may_be_null(plan, call->function, arg) ? "NULL" : NULL;
    }
    step->guesses_size = true;
    return shared_buffer(call, arg);
}

static const char *out_value_for(Arguments *arguments, const Arg *arg)
{
    Call *call = arguments->call;
    PlainPlan *plan = call->plan;
    if (arg->type.depth == 1 && arg->type.base == BASE_INTEGER && purpose_takes_image_size(call->function))
        return output_for(arguments, arg);
    /* The examples give it more than one value's room. */
    if (call->step->role == STEP_SETTER || usage_measure(plan->api, call->function, arg) ||
        words_have(arg->words, "raster pixels buf* row rows image"))
        return value_may_be_null(plan, call->function, arg) ? "NULL" : NULL;
    const char *variable = plan_variable(plan, arg->name);
    add_line(call->step->preparation, plan, "%s = %s;", plan_declaration(plan, arg->type.content, variable),
             arg->type.depth == 2 ? "NULL"
             : plan->api->cxx     ? "{}"
                                  : "0");
    call->step->guesses_size = true;
    if (arg->type.depth == 2 && !arg->type.constant && !arguments->product_arg) {
        arguments->product_arg = arg;
        arguments->product = variable;
        call->step->gives_memory = true;
        call->output = (Bytes){variable, NULL, arg->type.content};
    } else if (arg->type.depth == 1 && arguments->product_arg && !call->product &&
               words_have(arg->words, "*size *len len* ds n")) {
        call->output.size = variable;
    }
    return arg->type.reference ? variable : plan_text(plan, "&%s", variable);
}

static const char *size_for(Arguments *arguments, const Arg *arg)
{
    Call *call = arguments->call;
    PlainPlan *plan = call->plan;
    guint buffer = call_index_of(call->function, arg->partner);
    const char *size = arguments->sizes[buffer] ? arguments->sizes[buffer] : "0";
    if (arg->type.depth == 0)
        return size;
    if (arg->type.base != BASE_INTEGER)
        return plan_text(plan, "%s + %s", arguments->values[buffer], size);
    const char *variable = plan_variable(plan, arg->name);
    add_line(call->step->preparation, plan, "%s = %s;", plan_declaration(plan, arg->type.content, variable), size);
    if (size == arguments->room)
        call->output.size = variable;
    return arg->type.reference ? variable : plan_text(plan, "&%s", variable);
}

static const char *sink_for(Call *call, const Arg *arg)
{
    PlainPlan *plan = call->plan;
    if (arg->role == ROLE_FILE && !words_have(call->function->words, "read* load* parse* *open"))
        return plan_text(plan, "%s()",
                         plan_define(plan, call->step, "nowhere",
                                     "static FILE *" PLAIN_RESULT "(void)\n{\n    static FILE *file;\n"
                                     "    return file ? file : (file = fopen(\"/dev/null\", \"w\"));\n}"));
    if (arg->role == ROLE_FILE || arg->type.constant || arg->type.depth == 0 || arg->type.base == BASE_ISTREAM)
        return NULL;
    const char *variable = plan_variable(plan, "written");
    add_line(call->step->preparation, plan, "%s %s;",
             arg->type.base == BASE_OSTREAM ? "std::ostringstream" : arg->type.key, variable);
    return arg->type.reference ? variable : plan_text(plan, "&%s", variable);
}

/* The caller sets the fields of an object that it has declared, as the library's own code does before this call. */
static void assign_fields(Call *call, const Arg *arg, const Value *value)
{
    PlainPlan *plan = call->plan;
    json_each (field,
               value->kind && kind_is_declared(value->kind) ? json_member(value->kind->record, "fields") : NULL) {
        const char *name = json_text(field, "name");
        g_autoptr(GPtrArray) shown = usage_field_values(plan->api, call->function, arg, name);
        if (shown->len > 0 && *value->expression == '&' && !g_str_equal(shown->pdata[0], "NULL"))
            add_line(call->step->lead, plan, "%s.%s = %s;", value->expression + 1, name,
                     value_of_field(plan, call->step, field, shown));
    }
}

static const char *fixed_for(Call *call, const Arg *arg)
{
    /* No palette has more than 256 entries. */
    if (arg->type.base == BASE_VOID && !arg->type.constant && words_have(arg->words, "colormap palette") &&
        call->step->role == STEP_USE)
        return plan_define(call->plan, call->step, "palette", "static uint64_t " PLAIN_RESULT "[1 << 10];");
    return arg->fixed;
}

/* The input serves as the bytes too. */
static const char *header_for(Call *call, const Arg *arg)
{
    PlainPlan *plan = call->plan;
    const char *variable = plan_variable(plan, "header");
    add_line(call->step->preparation, plan, "%s = {%s};", plan_declaration(plan, arg->type.key, variable),
             plan->api->cxx ? "" : "0");
    json_each (field, json_member(api_record(plan->api, arg->type.key), "fields"))
        if (field_is_length(field))
            add_line(call->step->preparation, plan, "%s.%s = size;", variable, json_text(field, "name"));
    call->step->guesses_size = true;
    return plan_text(plan, "&%s", variable);
}

static const char *value_for(Arguments *arguments, const Arg *arg, guint index)
{
    Call *call = arguments->call;
    PlainPlan *plan = call->plan;
    const Function *function = call->function;
    if (call->step->role == STEP_USE && purpose_describes_bytes(plan->api, function, arg))
        return header_for(call, arg);
    if (call->step->role == STEP_USE && index > 0 &&
        purpose_describes_bytes(plan->api, function, function->args->pdata[index - 1]))
        return input_cast(plan, "data", "const uint8_t *", &arg->type);
    if (call->given[index])
        assign_fields(call, arg, call->given[index]);
    if (call->given[index] || arg->role == ROLE_OBJECT)
        return call_object_for(call, arg, call->given[index]);
    if (arg == call->input_arg) {
        arguments->sizes[index] = input_size(plan, &call->input);
        return input_argument(call);
    }
    switch (arg->role) {
    case ROLE_FIXED:
        return fixed_for(call, arg);
    case ROLE_BOOL:
    case ROLE_CHOICE:
    case ROLE_FLAGS:
    case ROLE_NUMBER:
    case ROLE_REAL:
        return number_for(arguments, arg);
    case ROLE_BYTES:
        return bytes_for(arguments, arg);
    case ROLE_PATH:
        return value_of_text(plan, call->step, function, arg);
    case ROLE_FILE:
    case ROLE_CONTAINER:
        return sink_for(call, arg);
    case ROLE_OUTPUT:
        return output_for(arguments, arg);
    case ROLE_OUT_VALUE:
        return out_value_for(arguments, arg);
    case ROLE_STRUCT:
        return value_of_struct(plan, call->step, function, arg);
    case ROLE_CALLBACK:
        return call->step->role != STEP_SETTER && value_may_be_null(plan, function, arg)
                   ? "NULL"
                   : value_of_callback(plan, call->step, arg);
    case ROLE_OUT_OBJECT:
    case ROLE_FILL:
        return product_for(arguments, arg);
    default:
        return value_may_be_null(plan, function, arg) ? "NULL" : NULL;
    }
}

/* A macro that fills in a function's last arguments is what its users write. */
static const char *wrapper_of(const Api *api, const Function *function)
{
    json_object *wrappers = json_member(api->json, "wrappers");
    if (!wrappers)
        return NULL;
    json_object_object_foreach (wrappers, macro, wrapped)
        if (g_str_equal(json_object_get_string(wrapped), function->name) && g_str_has_prefix(function->name, macro))
            return macro;
    return NULL;
}

static const char *join_arguments(const Arguments *arguments)
{
    Call *call = arguments->call;
    PlainPlan *plan = call->plan;
    const Function *function = call->function;
    const char *wrapper = wrapper_of(plan->api, function);
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    each_of (Arg, arg, function->args) {
        if (arg->role == ROLE_OMITTED)
            break;
        if (!arg->is_this && !(wrapper && json_text(arg->facts, "fixed")))
            g_ptr_array_add(values, (char *)arguments->values[arg_index]);
    }
    list_include(call->step->functions, function);
    const char *list = plan_join(plan, ", ", values), *self = arguments->values[0];
    if (function->is_constructor)
        return plan_text(plan, *list ? "%s %s(%s)" : "%s %s%s", function->made->spelling, call->step->result, list);
    if (function->is_method)
        return plan_text(plan, *self == '&' ? "%s.%s(%s)" : "%s->%s(%s)", self + (*self == '&'), function->short_name,
                         list);
    return plan_text(plan, "%s(%s)", wrapper ? wrapper : function->name, list);
}

const char *arguments_write(Arguments *arguments)
{
    const Function *function = arguments->call->function;
    if (function->args->len > PLAIN_MOST_ARGS)
        return NULL;
    for (int sizes = 0; sizes < 2; sizes++) {
        each_of (Arg, arg, function->args) {
            if (arg->role == ROLE_OMITTED || (arg->role == ROLE_SIZE) != sizes)
                continue;
            if (!(arguments->values[arg_index] =
                      sizes ? size_for(arguments, arg) : value_for(arguments, arg, arg_index)))
                return NULL;
        }
    }
    return join_arguments(arguments);
}

void arguments_add_free_calls(const Arguments *arguments)
{
    Call *call = arguments->call;
    for (int is_small = 1; is_small >= 0 && !call->function->is_constructor; is_small--) {
        Arguments changed = *arguments;
        each_of (Arg, arg, call->function->args)
            if (arguments->is_guess[arg_index])
                changed.values[arg_index] = value_free(call->plan, arg, is_small);
        const char *expression = join_arguments(&changed);
        if (list_has(call->step->variants[VARIANT_CALL], expression))
            continue;
        step_add_variant(call->step, VARIANT_CALL, expression);
        list_include(call->step->free_calls, expression);
    }
}

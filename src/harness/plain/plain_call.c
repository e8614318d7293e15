#include "harness/plain/plain_call.h"

#include <string.h>

#include "common/base/text.h"
#include "harness/api/name_words.h"
#include "harness/codegen/harness_design.h"
#include "harness/plain/call_purposes.h"
#include "harness/plain/example_usage.h"
#include "harness/plain/plain_input.h"
#include "harness/plain/plain_outcome.h"
#include "harness/plain/plain_values.h"

#define MOST_ROUNDS "256"
#define MOST_ITEMS "64"
#define STREAM_ROUNDS "16"
#define ROOM "1 << 16"
#define LARGEST_SIDE "128" /* of an image whose pixels fit the shared buffer at any depth */
#define MOST_ELEMENTS 16
#define INDEXES "i n idx ind* pos position row strip tile page frame item number no"

#define add_line(list, plan, ...) g_ptr_array_add(list, (char *)plan_text(plan, __VA_ARGS__))

/* A call while its arguments get their values. */
typedef struct {
    Call *call;
    const char *values[PLAIN_MOST_ARGS];
    const char *sizes[PLAIN_MOST_ARGS]; /* of the buffers among them */
    const char *room;                   /* of the buffer for its output */
    const char *product;                /* the variable of what an argument gets */
    const Arg *product_arg;
    bool is_guess[PLAIN_MOST_ARGS];
} Arguments;

static guint index_of(const Function *function, const Arg *arg)
{
    guint index = 0;
    g_ptr_array_find(function->args, arg, &index);
    return index;
}

const Arg *call_end_flag(const Function *function)
{
    each_of (Arg, arg, function->subject ? function->args : NULL)
        if ((arg->role == ROLE_BOOL || arg->role == ROLE_NUMBER) &&
            words_have(arg->words, "final last terminate finish* eof done"))
            return arg;
    return NULL;
}

/* The name that the headers mostly give to an argument of that kind. */
static const char *name_for(const Api *api, const Kind *kind)
{
    g_autoptr(json_object) votes = json_object_new_object();
    const char *best = NULL;
    each_of (Function, function, api->functions) {
        each_of (Arg, arg, function->args) {
            if (arg->kind != kind || arg->is_this || strlen(arg->name) < 3 || g_str_equal(arg->name, "data"))
                continue;
            json_set_integer(votes, arg->name, json_integer(votes, arg->name) + 1);
            best = !best || json_integer(votes, arg->name) > json_integer(votes, best) ? arg->name : best;
        }
    }
    const char *words = name_words(kind->label);
    return best ? best : strrchr(words, ' ') && strlen(strrchr(words, ' ')) > 5 ? strrchr(words, ' ') + 1 : kind->label;
}

static void give(Call *call, const Kind *kind, const char *expression, bool is_constant)
{
    Value value = {call->scope, kind->key, kind, expression, call->function, is_constant, call->step};
    call->product = plan_copy(call->plan, &value, sizeof value);
}

static const char *object_for(const Call *call, const Arg *arg, const Value *value)
{
    if (!value)
        return "NULL";
    if (!value->kind || (arg->type.depth == 1 && !arg->type.reference))
        return value->expression;
    return *value->expression == '&' ? value->expression + 1 : plan_text(call->plan, "*%s", value->expression);
}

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
    const char *variable = arguments->product = plan_variable(plan, name_for(plan->api, arg->kind));
    if (is_in_place)
        add_line(call->step->preparation, plan, "%s = {%s};", plan_declaration(plan, arg->type.content, variable),
                 plan->api->cxx ? "" : "0");
    else
        add_line(call->step->preparation, plan, "%s = NULL;", plan_declaration(plan, arg->type.content, variable));
    const char *address = plan_text(plan, "&%s", variable);
    give(call, arg->kind, is_in_place ? address : variable, arg->type.constant);
    call->step->gives_memory = true;
    return arg->type.reference ? variable : address;
}

/* A call of a function that takes only an object which this call takes too; or NULL. */
static const char *measured_by(const Call *call, const Function *measure)
{
    const Arg *only = measure && !measure->unusable && measure->args->len == 1 ? measure->args->pdata[0] : NULL;
    each_of (Arg, arg,
             only && measure->result.base == BASE_INTEGER && measure->result.depth == 0 ? call->function->args : NULL) {
        const Value *value = call->given[arg_index];
        if (!value || !value->kind || !value_serves(value, only))
            continue;
        list_include(call->step->functions, measure);
        return measure->is_method ? plan_text(call->plan, "(%s)->%s()", value->expression, measure->short_name)
                                  : plan_text(call->plan, "%s(%s)", measure->name, object_for(call, only, value));
    }
    return NULL;
}

/* How many items there are for an index to choose among; or NULL. */
static const char *count_for(const Call *call, const Arg *arg)
{
    const Function *function = call->function;
    const char *count = measured_by(call, usage_measure(call->plan->api, function, arg));
    const Function *best = NULL;
    int most_shared = 0;
    each_of (Function, other, !count && words_have(arg->words, INDEXES) ? call->plan->api->functions : NULL) {
        bool counts =
            other->args->len == 1 && other->subject && function->subject &&
            other->subject->kind == function->subject->kind && other->result.base == BASE_INTEGER &&
            (words_have(other->words, "count num*") ||
             (words_have(other->words, "size length len") && words_have(other->words, "array list vector seq* table")));
        int shared = !counts ? 0
                             : words_shared(other->words, function->words, "get") +
                                   2 * words_have(other->words, plan_text(call->plan, "%ss", arg->words));
        if (shared >= 2 && shared > most_shared) {
            best = other;
            most_shared = shared;
        }
    }
    return count ? count : measured_by(call, best);
}

static void add_gate(Call *call, const char *condition)
{
    Step *step = call->step;
    step->gate = step->gate ? plan_text(call->plan, "%s && %s", step->gate, condition) : condition;
}

/* Fills in a call from the library's own code with the objects of this one; NULL if it needs anything else. */
static const char *with_objects(const Call *call, const char *pattern)
{
    g_autoptr(GString) text = g_string_new(pattern);
    for (guint i = call->function->args->len; i > 0 && !call->function->is_method; i--) {
        const Value *value = call->given[i - 1];
        if (value && value->kind)
            g_string_replace(text, plan_text(call->plan, "$%u", i - 1),
                             object_for(call, call->function->args->pdata[i - 1], value), 0);
    }
    g_string_replace(text, "*&", "", 0);
    return !pattern || text_matches(text->str, "\\$\\d") ? NULL : plan_text(call->plan, "%s", text->str);
}

/* The number as the library's own code gets it from an object; or NULL. */
static const char *computed(Call *call, const Arg *arg)
{
    PlainPlan *plan = call->plan;
    const char *text = arg->role == ROLE_NUMBER && call->step->role == STEP_USE && !json_member(arg->facts, "most")
                           ? with_objects(call, usage_computation(plan->api, call->function, arg))
                           : NULL;
    g_autofree char *name = text_capture(text, "^(\\w+)");
    const Function *source = api_function(plan->api, name);
    if (!source || source->is_off_limits || !words_have(source->words, "get* for of"))
        return NULL;
    list_include(call->step->functions, source);
    bool is_side = purpose_takes_image_size(call->function) && words_have(arg->words, "*width *height");
    if (!is_side)
        return strstr(text, "&$") ? NULL : text;
    const char *side = plan_variable(plan, words_have(arg->words, "*width") ? "width" : "height");
    g_autoptr(GString) filled = g_string_new(text);
    bool is_stored = g_string_replace(filled, "&$", plan_text(plan, "&%s", side), 0) > 0;
    add_line(call->step->lead, plan, "%s = %s;", plan_declaration(plan, arg->type.spelling, side),
             is_stored ? "0" : text);
    if (is_stored)
        add_line(call->step->lead, plan, "%s;", filled->str);
    add_gate(call, plan_text(plan, "%s%s <= " LARGEST_SIDE, arg->type.is_signed ? "(size_t)" : "", side));
    return side;
}

static const char *scalar_for(Arguments *arguments, const Arg *arg)
{
    Call *call = arguments->call;
    Step *step = call->step;
    const char *known = computed(call, arg);
    if (known)
        return known;
    bool had_guessed = step->guesses_value;
    step->guesses_value = false;
    const char *value = value_of_scalar(call->plan, step, call->function, arg);
    arguments->is_guess[index_of(call->function, arg)] = step->guesses_value && value_may_be_free(arg);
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
    const char *count = may_index ? count_for(call, arg) : NULL;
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

/* A codec's output lies in a block of its own, whose size the input may choose, so that any overrun shows. */
static const char *codec_output(Arguments *arguments, const Type *type)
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
    const char **size = &arguments->sizes[index_of(call->function, arg)];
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
    guint index = index_of(call->function, arg);
    bool is_message = arg->type.base == BASE_CHAR && words_have(arg->words, "err* ebuf msg message");
    if (step->role == STEP_SETTER)
        return NULL;
    if (arg->partner && call->input_arg && !is_message && !arguments->room) {
        const char *output = codec_output(arguments, &arg->type);
        arguments->sizes[index] = arguments->room;
        return output;
    }
    /* A function may clear all the room that it is given. */
    if (is_message || (arg->partner && arg->type.base == BASE_CHAR && words_have(call->function->words, "get"))) {
        const char *message = plan_define(plan, step, "text_buffer", "static char " PLAIN_RESULT "[4096];");
        arguments->sizes[index] = plan_text(plan, "sizeof %s", message);
        return message;
    }
    if (element_count(call)) {
        arguments->sizes[index] = element_count(call);
        step->guesses_size = true;
        return shared_buffer(call, arg);
    }
    if (arg->partner) {
        const char *buffer = shared_buffer(call, arg);
        arguments->sizes[index] = arguments->room = "sizeof buffer";
        call->output = (Bytes){"buffer", NULL, "uint64_t *"};
        return buffer;
    }
    const char *size = measured_by(call, usage_measure(plan->api, call->function, arg));
    size = size ? size : with_objects(call, usage_size_macro(plan->api, call->function, arg));
    if (size) {
        add_gate(call, plan_text(plan, "(size_t)%s <= sizeof buffer", size));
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
    guint buffer = index_of(call->function, arg->partner);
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

static const char *value_for(Arguments *arguments, const Arg *arg, guint index)
{
    Call *call = arguments->call;
    PlainPlan *plan = call->plan;
    const Function *function = call->function;
    if (call->given[index])
        assign_fields(call, arg, call->given[index]);
    if (call->given[index] || arg->role == ROLE_OBJECT)
        return object_for(call, arg, call->given[index]);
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

static const char *expression_of(Arguments *arguments)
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

static void add_free_calls(const Arguments *arguments)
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

const char *call_expression(Call *call)
{
    return expression_of(&(Arguments){.call = call});
}

static void write_stream_loop(Arguments *arguments)
{
    Call *call = arguments->call;
    PlainPlan *plan = call->plan;
    Step *step = call->step;
    const Value *stream = call->given[index_of(call->function, call->input_arg)];
    const char *member = *stream->expression == '&' ? plan_text(plan, "%s.", stream->expression + 1)
                                                    : plan_text(plan, "%s->", stream->expression);
    each_of (Arg, field, call->input_arg->kind->stream) {
        bool is_output = field->role == ROLE_OUTPUT;
        GPtrArray *lines = is_output ? step->preparation : step->prologue;
        const char *data = is_output ? codec_output(arguments, &field->type)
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
    const char *taken = arguments->values[index_of(call->function, call->input_arg->partner)] + 1;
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
        give(call, function->made, is_pointer ? step->result : plan_text(plan, "&%s", step->result), result->constant);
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
    guint index = size ? index_of(call->function, size) : 0;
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
        add_gate(call, plan_join(call->plan, " && ", conditions));
}

static const char *result_name(const Call *call)
{
    const Function *function = call->function;
    if (function->made && call->step->role == STEP_ROUND_TRIP)
        return "reread";
    if (function->made)
        return words_have(function->words, "dup* *copy clone") ? "copy" : name_for(call->plan->api, function->made);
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
    const char *expression = expression_of(&arguments);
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
    add_free_calls(&arguments);
    check_preconditions(&arguments);
    if (is_fed_in_parts(call))
        write_feeding_loop(&arguments);
    if (call->input_arg && call->input_arg->role == ROLE_OBJECT) {
        if (!call->given[index_of(call->function, call->input_arg)])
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

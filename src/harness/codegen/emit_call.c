#include "harness/codegen/emit_call.h"

#include <string.h>

#include "common/base/text.h"
#include "harness/api/name_words.h"
#include "harness/codegen/emit_objects.h"
#include "harness/codegen/emit_values.h"

#define MOST_ARGS 17

typedef struct {
    Writer *writer;
    const Function *function;
    const char *names[MOST_ARGS], *values[MOST_ARGS];
    const char *subject;   /* its variable, or "NULL" */
    const char *succeeded; /* a condition; NULL if it always holds */
    const char *stream[2]; /* the variables for the subject's buffers */
} Call;

static void name_variables(Call *call)
{
    each_of (Arg, arg, call->function->args) {
        const char *name = arg->name + strspn(arg->name, "_");
        bool is_taken =
            text_matches(name, "^(script|result|rounds|step|kept|stream|flow|relay|read_only|at_end|free|\\d.*)$") ||
            api_record(call->writer->api, name) || (arg->type.content && g_str_equal(arg->type.content, name));
        call->names[arg_index] = !*name     ? format(call->writer, "arg%u", arg_index)
                                 : is_taken ? format(call->writer, "the_%s", name)
                                            : name;
    }
}

static guint index_of(const Call *call, const Arg *arg)
{
    guint index = 0;
    g_ptr_array_find(call->function->args, arg, &index);
    return index;
}

static bool is_streaming(const Function *function)
{
    return function->subject && function->subject->kind->stream && function->takes_data &&
           !function_has_role(function, ROLE_BYTES);
}

/* Such a call gets the address of the caller's pointer, since it may replace the object. */
static bool is_replaced(const Function *function, const Arg *arg)
{
    return arg->role == ROLE_OUT_OBJECT && arg == function->args->pdata[0] && kind_can_be_owned(arg->kind) &&
           !arg->type.constant && !arg->type.reference && function->subject && function->subject->kind == arg->kind &&
           words_have(function->words, "set add append prepend insert put remove");
}

static void take_values(Call *call)
{
    Writer *writer = call->writer;
    const Function *function = call->function;
    /* Data comes first, since the room for output depends on its size. */
    for (int outputs = 0; outputs < 2; outputs++)
        each_of (Arg, arg, function->args)
            if (arg->role < ROLE_OBJECT && arg->role != ROLE_SIZE && arg->role != ROLE_OMITTED &&
                (arg->role == ROLE_OUTPUT) == outputs)
                call->values[arg_index] = write_value(writer, arg, call->names[arg_index]);
    each_of (Arg, field, is_streaming(function) ? function->subject->kind->stream : NULL)
        call->stream[field_index] = write_bytes_variable(writer, field, function->subject, field->name);
    if (is_streaming(function)) {
        guint out = ((Arg *)function->subject->kind->stream->pdata[1])->role == ROLE_OUTPUT;
        line(writer, "FuzzFlow flow = take_flow(script, %s, %s);", call->stream[!out], call->stream[out]);
    }
    each_of (Arg, arg, function->args) {
        const char *name = call->names[arg_index];
        if (is_replaced(function, arg))
            continue;
        if (arg->role == ROLE_SIZE)
            call->values[arg_index] = write_size(writer, arg, name, call->names[index_of(call, arg->partner)],
                                                 call->values[index_of(call, arg->partner)]);
        if (arg->role == ROLE_OUT_OBJECT)
            line(writer, "%s%s *%s = NULL;", arg->type.constant ? "const " : "", arg->kind->spelling, name);
        if (arg->role == ROLE_FILL)
            line(writer, "%s *%s = (%s *)fuzz_allocate(sizeof *%s);", arg->kind->spelling, name, arg->kind->spelling,
                 name);
        if (arg->role == ROLE_OUT_OBJECT || arg->role == ROLE_FILL)
            call->values[arg_index] = format(writer, "%s%s",
                                             arg->role == ROLE_FILL ? (arg->type.reference ? "*" : "")
                                             : arg->type.reference  ? ""
                                                                    : "&",
                                             name);
    }
}

static void pick_objects(Call *call)
{
    Writer *writer = call->writer;
    const char *picked[2] = {NULL}, *missing = NULL;
    each_of (Arg, arg, call->function->args) {
        const char *name = call->names[arg_index];
        if (arg->role != ROLE_OBJECT && !is_replaced(call->function, arg))
            continue;
        call->values[arg_index] = write_pick(writer, arg, name, picked[0], picked[1]);
        picked[picked[0] != NULL] = name;
        missing = format(writer, "%s%s!is_usable(%s)", missing ? missing : "", missing ? " || " : "", name);
    }
    call->subject = picked[0] ? picked[0] : "NULL";
    if (missing && words_have(call->function->words, "dup* *dup *copy *clone merge* concat*"))
        missing = format(writer, "%s || !may_copy()", missing);
    if (missing)
        line(writer, "if (%s)\n        return false;", missing);
}

/* The library asserts these on entry, so a caller must see to them. */
static void check_preconditions(Call *call)
{
    Writer *writer = call->writer;
    json_each (item, rule_now(writer, NULL, RULE_PLAIN) ? NULL : json_member(call->function->facts, "preconditions")) {
        g_autoptr(GString) condition = g_string_new(json_object_get_string(item));
        bool is_needed = false, is_bare = text_matches(condition->str, "^\\$\\d+\\$( != \\w+)?$");
        each_of (Arg, arg, call->function->args) {
            const char *value = call->values[arg_index];
            const char *mark = format(writer, "$%d$", (int)arg_index - call->function->is_method);
            if (value && g_string_replace(condition, mark,
                                          text_matches(value, "^[\\w.]+$") ? value : format(writer, "(%s)", value), 0))
                is_needed |= !is_bare || arg->type.depth == 0 || strstr(value, "NULL");
        }
        if (is_needed && !strchr(condition->str, '$'))
            line(writer, "if (!(%s))\n        return false;", condition->str);
    }
}

/* After an error that ends in longjmp(), the object is only fit to be released. */
static void catch_jumps(const Call *call)
{
    const Arg *subject = call->function->subject;
    if (subject && subject->kind->jump_buffer)
        line(call->writer, "if (setjmp(%s(%s))) {\n        retire_object(%s);\n        return false;\n    }",
             subject->kind->jump_buffer, call->values[index_of(call, subject)], call->subject);
}

/* The trial build counts blocks by itself, and trial_run() overlooks those of such a call. */
static void allow_leaks(Writer *writer)
{
    if (writer->rules || !rule_now(writer, NULL, RULE_LEAKS))
        return;
    if (needs_defining(writer, "__lsan_is_turned_off"))
        g_string_append_printf(writer->top, "\n%sint __lsan_is_turned_off(void)\n{\n    return fuzz_may_leak;\n}\n",
                               writer->api->cxx ? "extern \"C\" " : "");
    line(writer, "allow_leaks();");
}

static const char *invocation(const Call *call)
{
    Writer *writer = call->writer;
    const Function *function = call->function;
    const char *list = "";
    each_of (Arg, arg, function->args) {
        if (arg->role == ROLE_OMITTED)
            break;
        if (!arg->is_this)
            list = format(writer, "%s%s%s", list,
                          *list ? (strlen(strrchr(list, '\n') ? strrchr(list, '\n') : list) > 48 ? ",\n        " : ", ")
                                : "",
                          call->values[arg_index]);
    }
    if (function->is_constructor)
        return format(writer, "new %s(%s)", function->made->spelling, list);
    const char *text = function->is_method ? format(writer, "(%s)->%s(%s)", call->values[0], function->short_name, list)
                                           : format(writer, "%s(%s)", function->name, list);
    if (function->made && function->result.depth == 0)
        return format(writer, "new %s(%s)", function->made->spelling, text);
    return function->made && function->result.reference ? format(writer, "&%s", text) : text;
}

static const char *result_type(const Call *call)
{
    const Function *function = call->function;
    const Type *result = &function->result;
    if (function->made)
        return format(call->writer, "%s%s *", result->constant ? "const " : "", function->made->spelling);
    bool is_scalar =
        result->depth == 0 && result->base > BASE_VOID && result->base <= BASE_ENUM && result->base != BASE_REAL;
    return is_scalar || (result->depth > 0 && !result->reference && result->base != BASE_FUNCTION) ? result->spelling
                                                                                                   : NULL;
}

static void judge_result(Call *call)
{
    Writer *writer = call->writer;
    const Function *function = call->function;
    if (function->made || function->result.depth > 0 || function->result.base == BASE_BOOL)
        call->succeeded = "result";
    else
        call->succeeded = choose(writer, NULL, RULE_SUCCESS,
                                 TEXTS("true", "(long)result != 0", "(long)result == 0", "(long)result >= 0"));
    if (!writer->rules && g_str_has_prefix(call->succeeded, "(long)") && !writer->api->cxx)
        call->succeeded += strlen("(long)");
    if (g_str_equal(call->succeeded, "true"))
        call->succeeded = NULL;
}

static void make_streaming_call(Call *call, const char *type)
{
    Writer *writer = call->writer;
    const GPtrArray *fields = call->function->subject->kind->stream;
    guint out = ((Arg *)fields->pdata[1])->role == ROLE_OUTPUT;
    const Arg *input = fields->pdata[!out], *output = fields->pdata[out];
    line(writer, "%s *stream = %s;", call->function->subject->kind->spelling,
         call->values[index_of(call, call->function->subject)]);
    if (type)
        line(writer, "%s;", declaration(writer, type, "result"));
    line(writer, "do {");
    line(writer, "    stream->%s = (%s)(flow.input.data + flow.read);", input->name, input->type.spelling);
    line(writer, "    stream->%s = (%s)offer_input(&flow);", input->partner->name, input->partner->type.spelling);
    line(writer, "    stream->%s = (%s)flow.room.data;", output->name, output->type.spelling);
    line(writer, "    stream->%s = (%s)flow.room.size;", output->partner->name, output->partner->type.spelling);
    line(writer, "    %s%s;", type ? "result = " : "", invocation(call));
    line(writer, "} while (!fuzz_has_starved && flow_goes_on(&flow, stream->%s, stream->%s));", input->partner->name,
         output->partner->name);
}

static const char *on_success(const Call *call, bool wanted, const char *statement)
{
    if (!call->succeeded)
        return wanted ? statement : "";
    return format(call->writer, wanted ? "if (%s)\n        %s" : "if (!(%s))\n        %s", call->succeeded, statement);
}

/* `then` follows if it was freed. */
static void write_free(const Call *call, const Arg *arg, const char *pointer, const char *then)
{
    Writer *writer = call->writer;
    const char *statements[] = {"", "", "", format(writer, "free((void *)%s);%s", pointer, then)};
    for (int i = 0; i < 2; i++) {
        const Function *own = writer->api->release_memory[i];
        if (own)
            statements[FREE_BY_LIBRARY + i] = format(writer, "if (%s)\n        %s((%s)%s);%s", pointer, own->name,
                                                     ((Arg *)own->args->pdata[0])->type.spelling, pointer, then);
    }
    choose_line(writer, arg, RULE_FREE, statements);
}

/* A structure that has no destructor may still be the caller's to free. */
static void free_or_keep(const Call *call, const Arg *arg, const char *pointer)
{
    const Kind *kind = arg ? arg->kind : call->function->made;
    bool is_filled = arg && arg->role == ROLE_FILL;
    if (!is_filled && !kind->destructor && !json_flag(kind->record, "class"))
        write_free(call, arg, pointer, format(call->writer, "\n    %s = NULL;", pointer));
    write_keep(call->writer, arg, pointer, arg ? call->succeeded : NULL, call->subject);
}

/* The reference that a call adds is given up at once, or two objects of the pool would be the same one. */
static const char *drop_reference(const Call *call, const Arg *arg, const char *name)
{
    Writer *writer = call->writer;
    bool may_count = arg->kind->destructor && (writer->rules || rule_now(writer, arg, RULE_PASSING) == PASSING_RETAIN);
    return may_count ? format(writer, "if (%s->pointer)\n        %s(%s->pointer);", name,
                              releaser_of(writer, arg->kind, false), name)
                     : "";
}

static void settle_argument(const Call *call, const Arg *arg, const char *name, bool has_count)
{
    Writer *writer = call->writer;
    const char *given = format(writer, "give_away(%s);", name);
    if (arg->role == ROLE_OBJECT && !arg->is_this && arg->type.depth == 1 && !arg->type.reference)
        choose_line(writer, arg, RULE_PASSING,
                    TEXTS("", on_success(call, true, given), given, "", drop_reference(call, arg, name)));
    if ((arg->role == ROLE_OUT_OBJECT && !is_replaced(call->function, arg)) || arg->role == ROLE_FILL)
        free_or_keep(call, arg, name);
    if (arg->role == ROLE_OUT_VALUE && arg->type.depth == 2 && !arg->type.constant)
        write_free(call, arg, format(writer, "*%s", name), "");
    bool is_counted = arg->partner && arg->partner->type.depth == 1 && arg->partner->type.base == BASE_INTEGER;
    const char *count = is_counted ? call->names[index_of(call, arg->partner)] : NULL;
    const char *record = arg->partner && function_has_role(call->function, ROLE_BYTES) ? "coded" : "output";
    if (arg->role == ROLE_BYTES && is_counted)
        line(writer, "leave_unread(%s, (uint64_t)*%s);", name, count);
    if (arg->role == ROLE_OUTPUT && is_counted)
        line(writer, "record_%s(%s, (uint64_t)*%s);", record, name, count);
    else if (arg->role == ROLE_OUTPUT && has_count && (arg->partner || arg->type.base != BASE_VOID))
        line(writer, "record_%s(%s, (uint64_t)result);", record, name);
}

static void settle(const Call *call, bool has_result)
{
    Writer *writer = call->writer;
    const Function *function = call->function;
    const Type *result = &function->result;
    if (function->subject)
        choose_line(writer, NULL, RULE_FORGET,
                    TEXTS("", format(writer, "forget_borrowed(%s);", call->subject), "forget_borrowed(NULL);"));
    each_of (Arg, arg, function->args)
        settle_argument(call, arg, call->names[arg_index],
                        has_result && result->depth == 0 && result->base == BASE_INTEGER);
    if (function->made)
        free_or_keep(call, NULL, "result");
    else if (has_result && result->depth == 1 && result->base != BASE_FILE &&
             (!result->constant || rule_is_stated((Rule){function, NULL, RULE_FREE})))
        write_free(call, NULL, "result", "");
    if (function->is_setup)
        line(writer, "%s", on_success(call, true, format(writer, "%s->prepared = true;", call->subject)));
    const char *retire = format(writer, "retire_object(%s);", call->subject);
    if (function->subject && !function->subject->type.constant)
        choose_line(writer, NULL, RULE_RETIRE, TEXTS("", on_success(call, false, retire), retire));
}

void write_call(Writer *writer, const Function *function, guint number)
{
    Call call = {.writer = writer, .function = writer->function = function};
    g_string_append_printf(writer->out, "\nstatic bool call_%s(FuzzScript *script)\n{\n", function->label);
    if (writer->rules)
        line(writer, "int step = trial_begin(%u, script, %d);\n    if (step < 0)\n        return false;", number,
             rule_number(writer, NULL, RULE_DROPPED));
    name_variables(&call);
    take_values(&call);
    pick_objects(&call);
    check_preconditions(&call);
    if (writer->rules)
        line(writer, "if (!trial_enter(step))\n        return false;");
    allow_leaks(writer);
    catch_jumps(&call);
    const char *type = result_type(&call);
    if (type)
        judge_result(&call);
    gsize before = writer->out->len;
    settle(&call, type != NULL);
    g_autofree char *afterwards = g_strdup(writer->out->str + before);
    g_string_truncate(writer->out, before);
    type = call.succeeded || strstr(afterwards, "result") ? type : NULL;
    choose_line(writer, NULL, RULE_MEMORY, TEXTS("limit_allocations(script);", ""));
    if (is_streaming(function))
        make_streaming_call(&call, type);
    else
        line(writer, "%s%s;", type ? format(writer, "%s = ", declaration(writer, type, "result")) : "",
             invocation(&call));
    choose_line(writer, NULL, RULE_MEMORY, TEXTS("allow_allocations();", ""));
    g_string_append(writer->out, afterwards);
    line(writer, "return %s;", call.succeeded ? call.succeeded : "true");
    g_string_append(writer->out, "}\n");
}

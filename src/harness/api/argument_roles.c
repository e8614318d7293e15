/*
 * What each kind of argument gets:
 * - buffer with a size or an end, string, `std::string`, stream: the payload, a piece of it, a text from the tests, or
 *   the library's own earlier output
 * - file name, `FILE *`, descriptor: a file in memory that holds the same
 * - enumeration, flags, number: one of its constants; a mix of the macros that go with it; mostly small numbers
 * - output buffer, out-parameter: a block of its own, ample or barely enough
 * - structure of plain values: a value for each field; a size goes with its buffer or array
 * - callback: a stub that serves the payload if it reads, and else returns what the input says
 * - format of a function like printf(): "%s", and a text
 * - handle, C++ object: one from a pool of those that earlier calls gave; one is made if there is none, if need be from
 *   an object that was parsed from the payload
 */
#include "harness/api/argument_roles.h"

#include <string.h>

#include "common/base/text.h"
#include "harness/api/buffer_sizes.h"
#include "harness/api/header_comments.h"
#include "harness/api/name_words.h"
#include "harness/api/object_kinds.h"

#define MOST_NESTING 3
#define MOST_ARGS 16

enum word_list {
    ARG_FLAGS,
    ARG_BOOLEAN,
    ARG_DESCRIPTOR,
    ARG_DESCRIPTOR_OF_FD_CALL,
    ARG_FILE_NAME,
    ARG_PATH_IF_OPENED,
    ARG_PATH_OF_OTHER_TYPE,
    ARG_VOID_INPUT,
    ARG_VOID_OUTPUT,
    ARG_INPUT,
    ARG_OUTPUT,
    ARG_BUFFER,
    ARG_RESULT_STRUCT,
    ARG_VERSION,
    ARG_FORMAT,
    ARG_ALLOCATOR,
    ARG_READ_CALLBACK,
    MEMBER_PRIVATE,
    MEMBER_OUTPUT,
    CALL_PARSES,
    CALL_READS,
    CALL_ADVANCES,
    CALL_CONSUMES,
    CALL_INITIALISES,
    CALL_MAY_INITIALISE,
    CALL_COPIES,
    CALL_TAKES_FD,
    CALL_UNSAFE,
    CALL_GLOBAL,
    CALL_CHANGES_PROCESS,
    CALL_ON_LIBRARY,
    CALL_INIT,
    CALL_ATTACHES,
    CALL_ON_STREAM,
    CALL_ON_HANDLER,
    CALL_STARTS,
    CALL_ACCESSES,
    CALL_PRINTS,
};

/* The words that tell the purpose of an argument, a struct's member or a function, in the form of words_have(). */
static const char *const word_lists[] = {
    [ARG_FLAGS] = "*flag *flags opt *opts option *options mask",
    [ARG_BOOLEAN] = "is has enable*",
    [ARG_DESCRIPTOR] = "fd fildes filedes",
    [ARG_DESCRIPTOR_OF_FD_CALL] = "in* out* file",
    [ARG_FILE_NAME] = "*file *filename fname",
    [ARG_PATH_IF_OPENED] = "*path pathname",
    [ARG_PATH_OF_OTHER_TYPE] = "*file *filename *path",
    [ARG_VOID_INPUT] = "key k data buf* src in*",
    [ARG_VOID_OUTPUT] = "state* dst dest out* buf* work* mem*",
    [ARG_INPUT] = "src source in input",
    [ARG_OUTPUT] = "dst dest* out* err* result",
    [ARG_BUFFER] = "buf*",
    [ARG_RESULT_STRUCT] = "err* info result out stat stats status",
    [ARG_VERSION] = "version ver",
    [ARG_FORMAT] = "fmt format msg",
    [ARG_ALLOCATOR] = "*alloc",
    [ARG_READ_CALLBACK] = "read* input*",
    [MEMBER_PRIVATE] = "reserved pad* unused pos internal priv*",
    [MEMBER_OUTPUT] = "dst dest* out*",
    [CALL_PARSES] =
        "parse* read* load* decode* scan* token* minify split strip trim unescape from feed process consume compile",
    [CALL_READS] = "read*",
    [CALL_ADVANCES] = "next *init",
    [CALL_CONSUMES] =
        "emit* dump* write* put add append set send push insert print* encode* save* copy cmp compare equal*",
    [CALL_INITIALISES] = "*init initiali* init* setup",
    [CALL_MAY_INITIALISE] = "*open create new start begin",
    [CALL_COPIES] = "*copy *clone dup*",
    [CALL_TAKES_FD] = "*fd",
    [CALL_UNSAFE] = "unsafe unchecked internal",
    [CALL_GLOBAL] = "*hooks global",
    [CALL_CHANGES_PROCESS] =
        "set *hooks enable disable register global cleanup shutdown exit abort debug log sleep *alloc *free",
    [CALL_ON_LIBRARY] = "lib library",
    [CALL_INIT] = "init*",
    [CALL_ATTACHES] = "set attach bind use assign init",
    [CALL_ON_STREAM] = "input output source src dest read reader write writer io",
    [CALL_ON_HANDLER] = "status progress* transform user err*",
    [CALL_STARTS] = "open begin start",
    [CALL_ACCESSES] = "iter* get set is",
    [CALL_PRINTS] = "*printf sprint* getf setf addf appendf putf writef",
};

static bool is_named(const char *words, enum word_list list)
{
    return words_have(words, word_lists[list]);
}

static bool is_flags(const Arg *arg)
{
    return is_named(arg->words, ARG_FLAGS);
}

static enum role scalar_role(const Api *api, const Arg *arg)
{
    if (json_member(arg->facts, "most"))
        return ROLE_NUMBER;
    switch (arg->type.base) {
    case BASE_BOOL:
        return ROLE_BOOL;
    case BASE_REAL:
        return ROLE_REAL;
    case BASE_ENUM:
        return json_count(json_member(json_member(api->json, "enums"), arg->type.key)) ? ROLE_CHOICE : ROLE_UNKNOWN;
    case BASE_CHAR:
    case BASE_BYTE:
    case BASE_INTEGER:
        if (text_matches(arg->type.spelling, "(?i)bool") || is_named(arg->words, ARG_BOOLEAN))
            return ROLE_BOOL;
        if (is_named(arg->words, ARG_DESCRIPTOR) || json_flag(arg->facts, "descriptor"))
            return ROLE_DESCRIPTOR;
        return is_flags(arg) ? ROLE_FLAGS : ROLE_NUMBER;
    default:
        return ROLE_UNKNOWN;
    }
}

static enum role bytes_role(const Function *function, Arg *arg)
{
    bool is_text = arg->type.base == BASE_CHAR;
    if (is_text && !arg->partner &&
        (is_named(arg->words, ARG_FILE_NAME) || (function->opens && is_named(arg->words, ARG_PATH_IF_OPENED))))
        return ROLE_PATH;
    if (arg->type.base == BASE_VOID && !arg->partner && g_str_equal(arg->name, "file"))
        return ROLE_FILE;
    if (arg->type.base == BASE_VOID && !arg->partner &&
        !is_named(arg->words, arg->type.constant ? ARG_VOID_INPUT : ARG_VOID_OUTPUT)) {
        arg->fixed = "NULL";
        return ROLE_FIXED;
    }
    if (arg->type.constant || is_named(arg->words, ARG_INPUT))
        return ROLE_BYTES;
    if (is_named(arg->words, ARG_OUTPUT))
        return ROLE_OUTPUT;
    /* A function that reads an object into a buffer is no parser of that buffer. */
    bool reads_it =
        is_named(function->words, CALL_PARSES) && !(function->subject && is_named(function->words, CALL_READS));
    return reads_it || (is_text && !arg->partner && !is_named(arg->words, ARG_BUFFER)) ? ROLE_BYTES : ROLE_OUTPUT;
}

static void add_fields(Api *api, const Function *function, Arg *arg, const char *key, const char *path, int nesting)
{
    json_object *record = api_record(api, key);
    GPtrArray *fields = api_list(api);
    json_each (field, json_flag(record, "union") || nesting > MOST_NESTING ? NULL : json_member(record, "fields"))
        if (*json_text(field, "name") && !is_named(name_words(json_text(field, "name")), MEMBER_PRIVATE))
            g_ptr_array_add(fields, api_arg(api, json_text(field, "name"), field));
    g_autoptr(GPtrArray) unsized = g_ptr_array_new();
    each_of (Arg, field, fields)
        list_include(unsized, field->type.length == 0 ? field : NULL);
    pair_buffers(unsized);
    pair_further_sizes(fields);
    each_of (Arg, field, fields) {
        g_autofree char *name = g_strconcat(path, field->name, NULL), *inner = g_strconcat(name, ".", NULL);
        field->name = g_intern_string(name);
        if (field->type.depth == 0 && field->type.base == BASE_RECORD)
            add_fields(api, function, arg, field->type.key, inner, nesting + 1);
        else if (field->type.depth == 0 && field->role == ROLE_UNKNOWN)
            field->role = scalar_role(api, field);
        else if (type_is_bytes(&field->type) && !field->type.array && (field->partner || field->type.base != BASE_VOID))
            field->role = is_named(field->words, MEMBER_OUTPUT) && field->partner ? ROLE_OUTPUT : ROLE_BYTES;
        if (field->role == ROLE_FLAGS || field->role == ROLE_DESCRIPTOR)
            field->role = ROLE_NUMBER;
        if (field->role != ROLE_UNKNOWN && (field->role != ROLE_SIZE || field->partner->partner != field))
            g_ptr_array_add(arg->fields, field);
    }
}

static bool is_filled(const Function *function, const Arg *arg, guint index)
{
    if (!arg->kind->in_place || arg->type.constant || arg->type.depth != 1)
        return false;
    if (json_flag(arg->facts, "constructs"))
        return true;
    const Arg *second = function->args->len == 2 ? function->args->pdata[1] : NULL;
    if (index == 0 && second && second->kind == arg->kind && arg->kind->destructor &&
        is_named(arg->words, MEMBER_OUTPUT) && is_named(function->words, CALL_COPIES))
        return true;
    if (index == 0)
        return is_named(function->words, CALL_INITIALISES) ||
               (comment_says_initialises(function) && json_flag(arg->facts, "cleared")) ||
               (is_named(function->words, CALL_MAY_INITIALISE) && json_flag(arg->facts, "cleared"));
    return json_flag(arg->facts, "cleared") ||
           ((is_named(function->words, CALL_PARSES) || is_named(function->words, CALL_ADVANCES)) &&
            !is_named(function->words, CALL_CONSUMES) && function->subject && function->subject->kind != arg->kind);
}

static enum role record_role(Api *api, const Function *function, Arg *arg, guint index)
{
    json_object *record = api_record(api, arg->type.key);
    if (!arg->kind) {
        if (arg->type.depth > 1 || !json_flag(record, "complete"))
            return ROLE_UNKNOWN;
        arg->fields = api_list(api);
        /* What the call fills in needs no values. */
        if (arg->type.constant || arg->type.depth == 0 || !is_named(arg->words, ARG_RESULT_STRUCT))
            add_fields(api, function, arg, arg->type.key, "", 0);
        return json_flag(record, "foreign") && api->cxx ? ROLE_UNKNOWN : ROLE_STRUCT;
    }
    if (arg->type.depth == 2 && !arg->type.array)
        return ROLE_OUT_OBJECT;
    if (arg->type.depth <= 1)
        return is_filled(function, arg, index) ? ROLE_FILL : ROLE_OBJECT;
    return ROLE_UNKNOWN;
}

static bool can_be_stubbed(const Type *type)
{
    Type result = type_from_json(json_member(type->signature, "result"));
    return type->depth <= 1 && !json_flag(type->signature, "variadic") && result.depth == 0 &&
           result.base >= BASE_VOID && result.base <= BASE_ENUM;
}

static enum role role_of(Api *api, const Function *function, Arg *arg, guint index)
{
    const Type *type = &arg->type;
    if (arg->kind || type->base == BASE_RECORD)
        return record_role(api, function, arg, index);
    if (type->base == BASE_FUNCTION)
        return can_be_stubbed(type) ? ROLE_CALLBACK : ROLE_UNKNOWN;
    if (type->base == BASE_FILE)
        return type->depth == 1 ? ROLE_FILE : ROLE_UNKNOWN;
    if (type->base == BASE_CONTAINER && function->opens && is_named(arg->words, ARG_PATH_OF_OTHER_TYPE))
        return ROLE_PATH;
    if (type->base >= BASE_CONTAINER)
        return type->depth <= 1 ? ROLE_CONTAINER : ROLE_UNKNOWN;
    if (g_str_equal(type->spelling, "int") && is_named(function->words, CALL_TAKES_FD) &&
        is_named(arg->words, ARG_DESCRIPTOR_OF_FD_CALL))
        return ROLE_DESCRIPTOR;
    if (type->depth == 0)
        return scalar_role(api, arg);
    if (type->reference && type->constant && type->depth == 1)
        return scalar_role(api, arg);
    if (type_is_bytes(type))
        return bytes_role(function, arg);
    /* A name in wide characters would let the input choose which file is opened. */
    if (type->base == BASE_OTHER || type->depth > 2 || (type->constant && is_named(arg->words, ARG_PATH_OF_OTHER_TYPE)))
        return ROLE_UNKNOWN;
    if (type->depth == 2)
        return arg->partner ? ROLE_TEXTS : type->array ? ROLE_UNKNOWN : ROLE_OUT_VALUE;
    return type->constant || type->array ? ROLE_ARRAY : ROLE_OUT_VALUE;
}

static void fix_known_values(Arg *arg)
{
    json_object *values = json_member(arg->facts, "values");
    arg->fixed = json_text(arg->facts, "fixed");
    if (!arg->fixed && json_count(values) > 0 && is_named(arg->words, ARG_VERSION))
        arg->fixed = json_object_get_string(json_object_array_get_idx(values, 0));
    if (json_member(arg->facts, "most"))
        arg->fixed = NULL;
    arg->role = arg->fixed ? ROLE_FIXED : ROLE_UNKNOWN;
}

static void fix_format(const Function *function)
{
    Arg *last = function->args->len > 1 ? function->args->pdata[function->args->len - 1] : NULL;
    if (last && json_flag(function->facts, "variadic") && is_named(function->words, CALL_PRINTS) &&
        type_is_bytes(&last->type) && last->type.constant && is_named(last->words, ARG_FORMAT)) {
        last->is_format = true;
        last->role = ROLE_FIXED;
        last->fixed = "\"%s\", \"text\"";
    }
}

static bool takes_format(const Function *function)
{
    return function->subject && ((Arg *)function->args->pdata[function->args->len - 1])->is_format;
}

static const char many_arguments[] = "it takes a variable or very large number of arguments";

static bool may_jump_uncaught(const Function *function)
{
    bool may_jump = function->made && function->made->jumps_uncaught;
    each_of (Arg, arg, function->args)
        may_jump |= arg->kind && arg->kind->jumps_uncaught;
    return may_jump;
}

static const char *objection_to(const Api *api, const Function *function)
{
    if (function_is_forbidden(function))
        return "the arena's contract says never to call it";
    if (may_jump_uncaught(function))
        return "catching its errors takes a function that the arena's contract says never to call";
    if (json_flag(function->facts, "deprecated"))
        return "it is deprecated";
    if (json_flag(function->facts, "internal") || *function->short_name == '_' ||
        is_named(function->words, CALL_UNSAFE))
        return "it is marked as internal or unsafe";
    if ((json_flag(function->facts, "variadic") && !takes_format(function)) || function->args->len > MOST_ARGS)
        return many_arguments;
    if (function->is_destructor || function == api->initialise || json_text(function->facts, "jump_buffer"))
        return "it begins or ends a life cycle, and is called for that";
    if (function->is_constructor && !(function->made && function->made->deleted))
        return "its objects cannot be deleted";
    each_of (Arg, arg, function->args)
        if (arg->type.base == BASE_FUNCTION && is_named(arg->words, ARG_ALLOCATOR) && arg->role != ROLE_FIXED)
            return "it replaces the allocator";
    if (function->subject || (function_product(function) && !is_named(function->words, CALL_GLOBAL)))
        return NULL;
    if (is_named(function->words, CALL_CHANGES_PROCESS))
        return "it changes the whole process";
    if (!function->takes_data && is_named(function->words, CALL_ON_LIBRARY) && is_named(function->words, CALL_INIT))
        return "it changes the whole process";
    return function->args->len == 0 ? "it takes no argument" : NULL;
}

static bool is_setup(const Function *function)
{
    if (!function->subject || function->subject->type.constant || function->subject->kind == function_product(function))
        return false;
    bool attaches =
        function->takes_data || function_has_role(function, ROLE_OUTPUT) || function_has_role(function, ROLE_CALLBACK);
    return (attaches && is_named(function->words, CALL_ATTACHES) && is_named(function->words, CALL_ON_STREAM) &&
            !is_named(function->words, CALL_ON_HANDLER)) ||
           (!function->is_method && is_named(function->words, CALL_STARTS) && !function_product(function) &&
            function->result.depth == 0 && function->result.base != BASE_RECORD &&
            !is_named(function->words, CALL_ACCESSES));
}

/* A buffer's size cannot be chosen, so the call is only made if that is within its range. */
static void require_range(Function *function, const Arg *arg, guint index)
{
    g_autofree char *condition = g_strdup_printf("$%1$u$ >= %2$s && $%1$u$ <= %3$s", index - function->is_method,
                                                 json_text(arg->facts, "least"), json_text(arg->facts, "most"));
    json_include_text(json_list(function->facts, "preconditions"), condition);
}

void assign_roles(Api *api, Function *function)
{
    bool is_class = json_flag(api_record(api, function->result.key), "class");
    if (function->result.depth == 1 || (function->result.depth == 0 && is_class))
        function->made = kind_for(api, function, &function->result);
    if (function->made && function->result.depth == 0 && !function->made->deleted)
        function->made = NULL;
    each_of (Arg, arg, function->args) {
        fix_known_values(arg);
        arg->kind = arg->fixed ? NULL : kind_for(api, function, &arg->type);
        arg->role = arg->kind ? ROLE_OBJECT : arg->role;
    }
    fix_format(function);
    pair_buffers(function->args);
    bool omitting = false;
    each_of (Arg, arg, function->args) {
        if (arg->role != ROLE_SIZE && arg->role != ROLE_FIXED)
            arg->role = role_of(api, function, arg, arg_index);
        if (arg->role == ROLE_SIZE && json_member(arg->facts, "most"))
            require_range(function, arg, arg_index);
        omitting |= arg->role == ROLE_UNKNOWN && json_flag(arg->facts, "optional");
        if (omitting)
            *arg = (Arg){.name = arg->name, .words = arg->words, .role = ROLE_OMITTED};
        if (arg->role == ROLE_UNKNOWN && json_flag(arg->facts, "tested") && arg->type.depth > 0 && !arg->type.reference)
            *arg = (Arg){.name = arg->name, .words = arg->words, .role = ROLE_FIXED, .fixed = "NULL"};
        if (arg->role == ROLE_UNKNOWN) {
            g_autofree char *reason =
                g_strdup_printf("no value can be made for its argument of type %s", arg->type.spelling);
            function->unusable = g_intern_string(reason);
        }
        if (arg->role == ROLE_OBJECT && !function->subject)
            function->subject = arg;
        function->takes_data |= role_takes_data(arg->role) ||
                                (arg->role == ROLE_OBJECT && arg->kind->stream && function->reach >= 40) ||
                                (arg->role == ROLE_CALLBACK && is_named(arg->words, ARG_READ_CALLBACK));
        each_of (Arg, field, arg->fields)
            function->takes_data |= field->role == ROLE_BYTES;
    }
    function->is_setup = is_setup(function);
    const char *objection = objection_to(api, function);
    function->unusable = objection ? objection : function->unusable;
    function->is_off_limits = objection && objection != many_arguments;
}

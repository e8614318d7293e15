#include "harness/api/argument_roles.h"

#include <string.h>

#include "common/base/text.h"
#include "harness/api/buffer_sizes.h"
#include "harness/api/name_words.h"
#include "harness/api/object_kinds.h"

#define MOST_NESTING 3
#define MOST_ARGS 16
#define READS "parse* read* load* decode* scan* token* minify split strip trim unescape from feed process consume"
#define CONSUMES "emit* dump* write* put add append set send push insert print* encode* save* copy cmp compare equal*"

static bool is_flags(const Arg *arg)
{
    return words_have(arg->words, "*flag *flags opt *opts option *options mask");
}

static enum role scalar_role(const Api *api, const Arg *arg)
{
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
        if (text_matches(arg->type.spelling, "(?i)bool") || words_have(arg->words, "is has enable*"))
            return ROLE_BOOL;
        if (words_have(arg->words, "fd fildes filedes"))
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
        (words_have(arg->words, "*file *filename fname") ||
         (function->opens && words_have(arg->words, "*path pathname"))))
        return ROLE_PATH;
    if (arg->type.base == BASE_VOID && !arg->partner && g_str_equal(arg->name, "file"))
        return ROLE_FILE;
    if (arg->type.base == BASE_VOID && !arg->partner &&
        !words_have(arg->words,
                    arg->type.constant ? "key k data buf* src in*" : "state* dst dest out* buf* work* mem*")) {
        arg->fixed = "NULL";
        return ROLE_FIXED;
    }
    if (arg->type.constant || words_have(arg->words, "src source in input"))
        return ROLE_BYTES;
    if (words_have(arg->words, "dst dest* out* err* result"))
        return ROLE_OUTPUT;
    /* A function that reads an object into a buffer is no parser of that buffer. */
    bool reads_it = words_have(function->words, READS) && !(function->subject && words_have(function->words, "read*"));
    return reads_it || (is_text && !arg->partner && !words_have(arg->words, "buf*")) ? ROLE_BYTES : ROLE_OUTPUT;
}

static void add_fields(Api *api, const Function *function, Arg *arg, const char *key, const char *path, int nesting)
{
    json_object *record = api_record(api, key);
    GPtrArray *fields = api_list(api);
    json_each (field, json_flag(record, "union") || nesting > MOST_NESTING ? NULL : json_member(record, "fields"))
        if (*json_text(field, "name") &&
            !words_have(name_words(json_text(field, "name")), "reserved pad* unused pos internal priv*"))
            g_ptr_array_add(fields, api_arg(api, json_text(field, "name"), field));
    pair_buffers(fields);
    each_of (Arg, field, fields) {
        g_autofree char *name = g_strconcat(path, field->name, NULL), *inner = g_strconcat(name, ".", NULL);
        field->name = g_intern_string(name);
        if (field->type.depth == 0 && field->type.base == BASE_RECORD)
            add_fields(api, function, arg, field->type.key, inner, nesting + 1);
        else if (field->type.depth == 0 && field->role == ROLE_UNKNOWN)
            field->role = scalar_role(api, field);
        else if (type_is_bytes(&field->type) && !field->type.array && (field->partner || field->type.base != BASE_VOID))
            field->role = words_have(field->words, "dst dest* out*") && field->partner ? ROLE_OUTPUT : ROLE_BYTES;
        if (field->role == ROLE_FLAGS || field->role == ROLE_DESCRIPTOR)
            field->role = ROLE_NUMBER;
        if (field->role != ROLE_UNKNOWN && field->role != ROLE_SIZE)
            g_ptr_array_add(arg->fields, field);
    }
}

static bool is_filled(const Function *function, const Arg *arg, guint index)
{
    if (!arg->kind->in_place || arg->type.constant || arg->type.depth != 1)
        return false;
    if (index == 0)
        return words_have(function->words, "*init initiali* init* setup") ||
               (words_have(function->words, "*open create new start begin") && json_flag(arg->facts, "cleared"));
    return json_flag(arg->facts, "cleared") ||
           (words_have(function->words, READS " next *init") && !words_have(function->words, CONSUMES) &&
            function->subject && function->subject->kind != arg->kind);
}

static enum role record_role(Api *api, const Function *function, Arg *arg, guint index)
{
    json_object *record = api_record(api, arg->type.key);
    if (!arg->kind) {
        if (arg->type.depth > 1 || !json_flag(record, "complete"))
            return ROLE_UNKNOWN;
        arg->fields = api_list(api);
        /* What the call fills in needs no values. */
        if (arg->type.constant || arg->type.depth == 0 ||
            !words_have(arg->words, "err* info result out stat stats status"))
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
    if (type->base == BASE_CONTAINER && function->opens && words_have(arg->words, "*file *filename *path"))
        return ROLE_PATH;
    if (type->base >= BASE_CONTAINER)
        return type->depth <= 1 ? ROLE_CONTAINER : ROLE_UNKNOWN;
    if (g_str_equal(type->spelling, "int") && words_have(function->words, "*fd") &&
        words_have(arg->words, "in* out* file"))
        return ROLE_DESCRIPTOR;
    if (type->depth == 0)
        return scalar_role(api, arg);
    if (type->reference && type->constant && type->depth == 1)
        return scalar_role(api, arg);
    if (type_is_bytes(type))
        return bytes_role(function, arg);
    /* A name in wide characters would let the input choose which file is opened. */
    if (type->base == BASE_OTHER || type->depth > 2 ||
        (type->constant && words_have(arg->words, "*path *file *filename")))
        return ROLE_UNKNOWN;
    if (type->depth == 2)
        return arg->partner ? ROLE_TEXTS : type->array ? ROLE_UNKNOWN : ROLE_OUT_VALUE;
    return type->constant || type->array ? ROLE_ARRAY : ROLE_OUT_VALUE;
}

static void fix_known_values(Arg *arg)
{
    json_object *values = json_member(arg->facts, "values");
    arg->fixed = json_text(arg->facts, "fixed");
    if (!arg->fixed && json_count(values) > 0 && words_have(arg->words, "version ver"))
        arg->fixed = json_object_get_string(json_object_array_get_idx(values, 0));
    arg->role = arg->fixed ? ROLE_FIXED : ROLE_UNKNOWN;
}

static const char many_arguments[] = "it takes a variable or very large number of arguments";

static const char *objection_to(const Api *api, const Function *function)
{
    const Arg *first = function->args->len == 1 ? function->args->pdata[0] : NULL;
    if (json_flag(function->facts, "deprecated"))
        return "it is deprecated";
    if (json_flag(function->facts, "internal") || *function->short_name == '_' ||
        words_have(function->words, "unsafe unchecked internal"))
        return "it is marked as internal or unsafe";
    if (json_flag(function->facts, "variadic") || function->args->len > MOST_ARGS)
        return many_arguments;
    if (function->is_destructor || function == api->initialise || json_text(function->facts, "jump_buffer"))
        return "it begins or ends a life cycle, and is called for that";
    if (first && first->kind && first->kind == function->made && !function->is_method &&
        text_matches(function->words, "\\b(get|ref|retain|incref|addref)$"))
        return "it only counts references";
    if (function->is_constructor && !(function->made && function->made->deleted))
        return "its objects cannot be deleted";
    each_of (Arg, arg, function->args)
        if (arg->type.base == BASE_FUNCTION && words_have(arg->words, "*alloc") && arg->role != ROLE_FIXED)
            return "it replaces the allocator";
    if (function->subject || (function_product(function) && !words_have(function->words, "*hooks global")))
        return NULL;
    if (words_have(
            function->words,
            "set *hooks enable disable register global cleanup shutdown exit abort debug log sleep *alloc *free"))
        return "it changes the whole process";
    if (!function->takes_data && words_have(function->words, "lib library") && words_have(function->words, "init*"))
        return "it changes the whole process";
    return function->args->len == 0 ? "it takes no argument" : NULL;
}

static bool is_setup(const Function *function)
{
    if (!function->subject || function->subject->type.constant || function->subject->kind == function_product(function))
        return false;
    bool attaches =
        function->takes_data || function_has_role(function, ROLE_OUTPUT) || function_has_role(function, ROLE_CALLBACK);
    return (attaches && words_have(function->words, "set attach bind use assign init") &&
            words_have(function->words, "input output source src dest read reader write writer io") &&
            !words_have(function->words, "status progress* transform user err*")) ||
           (!function->is_method && words_have(function->words, "open begin start") && !function_product(function) &&
            function->result.depth == 0 && function->result.base != BASE_RECORD &&
            !words_have(function->words, "iter* get set is"));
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
    pair_buffers(function->args);
    bool omitting = false;
    each_of (Arg, arg, function->args) {
        if (arg->role != ROLE_SIZE && arg->role != ROLE_FIXED)
            arg->role = role_of(api, function, arg, arg_index);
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
                                (arg->role == ROLE_CALLBACK && words_have(arg->words, "read* input*"));
        each_of (Arg, field, arg->fields)
            function->takes_data |= field->role == ROLE_BYTES;
    }
    function->is_setup = is_setup(function);
    const char *objection = objection_to(api, function);
    function->unusable = objection ? objection : function->unusable;
    function->is_off_limits = objection && objection != many_arguments;
}

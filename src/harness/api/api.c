#include "harness/api/api.h"

#include "common/base/text.h"
#include "harness/api/name_words.h"

Type type_from_json(json_object *json)
{
    static const char *const bases[] = {"other", "void",   "char",     "byte", "bool",      "integer", "real",
                                        "enum",  "record", "function", "file", "container", "istream", "ostream"};
    Type type = {.spelling = json ? json_text(json, "spelling") : "void",
                 .content = json_text(json, "content"),
                 .key = json_text(json, "key"),
                 .base = json ? BASE_OTHER : BASE_VOID,
                 .depth = (int)json_integer(json, "depth"),
                 .length = (int)json_integer(json, "length"),
                 .size = (int)json_integer(json, "size"),
                 .constant = json_flag(json, "const"),
                 .reference = json_flag(json, "reference"),
                 .array = json_flag(json, "array"),
                 .is_signed = json_flag(json, "signed"),
                 .signature = json_member(json, "signature")};
    for (size_t i = 0; i < G_N_ELEMENTS(bases); i++)
        type.base = g_strcmp0(json_text(json, "base"), bases[i]) == 0 ? (enum base)i : type.base;
    return type;
}

void *api_allocate(Api *api, size_t size)
{
    g_ptr_array_add(api->owned, g_malloc0(size));
    return api->owned->pdata[api->owned->len - 1];
}

GPtrArray *api_list(Api *api)
{
    g_ptr_array_add(api->lists, g_ptr_array_new());
    return api->lists->pdata[api->lists->len - 1];
}

Arg *api_arg(Api *api, const char *name, json_object *facts)
{
    Arg *arg = api_allocate(api, sizeof *arg);
    *arg = (Arg){.name = g_intern_string(name),
                 .words = name_words(name),
                 .type = type_from_json(json_member(facts, "type")),
                 .facts = facts};
    return arg;
}

void api_free(Api *api)
{
    if (!api)
        return;
    each_of (Function, function, api->functions)
        g_array_unref(function->reached);
    g_ptr_array_unref(api->lists);
    g_ptr_array_unref(api->owned);
    g_hash_table_unref(api->by_id);
    json_object_put(api->json);
    g_free(api);
}

Function *api_function(const Api *api, const char *id)
{
    return id ? g_hash_table_lookup(api->by_id, id) : NULL;
}

json_object *api_record(const Api *api, const char *key)
{
    return key ? json_member(json_member(api->json, "records"), key) : NULL;
}

GPtrArray *function_kinds(const Function *function)
{
    GPtrArray *kinds = g_ptr_array_new();
    each_of (Arg, arg, function->args)
        list_include(kinds, arg->kind);
    list_include(kinds, function->made);
    return kinds;
}

Kind *function_product(const Function *function)
{
    each_of (Arg, arg, function->args)
        if (arg->role == ROLE_OUT_OBJECT || arg->role == ROLE_FILL)
            return arg->kind;
    return function->made;
}

bool function_has_role(const Function *function, enum role role)
{
    each_of (Arg, arg, function->args)
        if (arg->role == role)
            return true;
    return false;
}

bool function_is_fed(const Function *function)
{
    const Function *setup = function->subject ? function->subject->kind->setup : NULL;
    return function->takes_data || (setup && setup->takes_data);
}

bool function_takes_file(const Function *function)
{
    return function_has_role(function, ROLE_PATH) || function_has_role(function, ROLE_FILE) ||
           function_has_role(function, ROLE_DESCRIPTOR);
}

bool function_is_sole_source(const Function *function)
{
    const Kind *kind = function_product(function);
    return kind &&
           (kind->parser == function || (kind->constructors->len == 1 && list_has(kind->constructors, function)));
}

bool function_retains(const Function *function)
{
    const Arg *first = function->args->len == 1 ? function->args->pdata[0] : NULL;
    if (!first || first->role != ROLE_OBJECT || first->is_this || first->type.constant || !first->kind->destructor)
        return false;
    return text_matches(function->words, "\\b(ref|retain|incref|addref)$") ||
           (first->kind == function->made && text_matches(function->words, "\\b(get|reference|acquire)$") &&
            words_have(first->kind->destructor->words, "put *unref *decref *release *destroy"));
}

bool function_is_forbidden(const Function *function)
{
    return json_flag(function->facts, "forbidden");
}

bool kind_can_be_owned(const Kind *kind)
{
    return kind && (kind->destructor || kind->deleted);
}

bool kind_serves_as(const Kind *kind, const Kind *wanted)
{
    return kind && (kind == wanted || list_has(kind->bases, wanted));
}

bool role_takes_data(enum role role)
{
    return role >= ROLE_BYTES && role <= ROLE_DESCRIPTOR;
}

bool type_is_bytes(const Type *type)
{
    return type->depth == 1 && !type->reference && type->base >= BASE_VOID && type->base <= BASE_BYTE;
}

double function_exposure(const Function *function)
{
    if (function_takes_file(function))
        return 0.6;
    if (function_is_fed(function))
        return 1;
    return function->subject ? 0.5 : 0.2;
}

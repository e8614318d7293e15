#include "harness/api/contract.h"

#include <fnmatch.h>
#include <string.h>

#include "common/base/text.h"

static void complain(Api *api, const char *format, ...) G_GNUC_PRINTF(2, 3);
static void complain(Api *api, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    api->contract_error = api->contract_error ? api->contract_error : g_intern_string(text);
}

static const char *nearest_name(const Api *api, const char *name)
{
    g_autofree const char **names = g_new0(const char *, api->functions->len + 1);
    each_of (Function, function, api->functions)
        names[function_index] = function->name;
    return text_nearest(name, names);
}

/* A name covers all its overloads. */
static GPtrArray *functions_named(Api *api, const char *pattern, const char *key)
{
    GPtrArray *found = api_list(api);
    g_autofree char *in_any_scope = g_strconcat("*::", pattern, NULL);
    each_of (Function, function, api->functions)
        if (fnmatch(pattern, function->name, 0) == 0 || fnmatch(in_any_scope, function->name, 0) == 0)
            g_ptr_array_add(found, function);
    if (found->len == 0 && key)
        complain(api, "contract.%s names %.80s, which no public header declares; the nearest is %s", key, pattern,
                 nearest_name(api, pattern));
    return found;
}

char *contract_arg_name(const Function *function, const Arg *arg)
{
    guint index = 0;
    g_ptr_array_find(function->args, arg, &index);
    return *arg->name ? g_strconcat(function->name, ".", arg->name, NULL)
                      : g_strdup_printf("%s.%u", function->name, index + !function->is_method);
}

static bool is_spelt(const char *spelling, const char *name)
{
    g_autofree char *bare = text_capture(spelling, "([\\w:]+)[ *&]*$"),
                    *wanted = text_capture(name, "([\\w:]+)[ *&]*$");
    return bare && g_strcmp0(bare, wanted) == 0;
}

static bool has_name(const Type *type, const char *name)
{
    return is_spelt(type->key, name) || is_spelt(type->content, name) || is_spelt(type->spelling, name);
}

/* Calls `state` for each argument that FUNCTION.ARGUMENT or FUNCTION.NUMBER names, and says whether there was one. */
static bool state_of_args(Api *api, const char *path, json_object *value, const char *key,
                          bool (*state)(const Function *function, const Arg *arg, json_object *value))
{
    const char *name = strrchr(path, '.') + 1;
    g_autofree char *owner = g_strndup(path, name - 1 - path);
    bool is_found = false;
    each_of (Function, function, functions_named(api, owner, key)) {
        each_of (Arg, arg, function->args) {
            g_autofree char *number = g_strdup_printf("%u", arg_index + !function->is_method);
            if (arg->facts && (g_str_equal(arg->name, name) || g_str_equal(number, name)))
                is_found |= state(function, arg, value);
        }
    }
    return is_found;
}

static bool is_about_product(json_object *value)
{
    return text_matches(json_object_get_string(value), "^(owned|borrowed)$");
}

static bool state_ownership(G_GNUC_UNUSED const Function *function, const Arg *arg, json_object *value)
{
    bool fits = arg->type.depth == (is_about_product(value) ? 2 : 1);
    if (fits)
        json_set_text(arg->facts, "ownership", json_object_get_string(value));
    return fits;
}

static void apply_ownership(Api *api, const char *path, json_object *value)
{
    if (strchr(path, '.')) {
        if (!state_of_args(api, path, value, "ownership", state_ownership))
            complain(api, "contract.ownership names %.80s, but there is no such argument that %s", path,
                     is_about_product(value) ? "gives a pointer back" : "is a pointer to an object");
        return;
    }
    bool is_found = false;
    each_of (Function, function, functions_named(api, path, "ownership")) {
        is_found |= function->result.depth > 0;
        json_set_text(function->facts, "ownership", json_object_get_string(value));
    }
    if (!is_found)
        complain(api, "contract.ownership names %.80s, which returns no pointer", path);
}

static bool state_bounds(json_object *facts, json_object *range)
{
    Type type = type_from_json(json_member(facts, "type"));
    if (type.depth > 0 || type.base < BASE_CHAR || type.base > BASE_ENUM)
        return false;
    json_object_object_add(facts, "least", json_object_get(json_object_array_get_idx(range, 0)));
    json_object_object_add(facts, "most", json_object_get(json_object_array_get_idx(range, 1)));
    return true;
}

static bool state_range(G_GNUC_UNUSED const Function *function, const Arg *arg, json_object *range)
{
    return state_bounds(arg->facts, range);
}

static bool state_range_of_field(Api *api, const char *path, json_object *range)
{
    const char *name = strrchr(path, '.') + 1;
    g_autofree char *owner = g_strndup(path, name - 1 - path);
    g_autoptr(GPtrArray) records = g_ptr_array_new();
    json_object_object_foreach (json_map(api->json, "records"), key, record)
        list_include(records, is_spelt(key, owner) ? record : NULL);
    each_of (Function, function, api->functions)
        each_of (Arg, arg, function->args)
            list_include(records, has_name(&arg->type, owner) ? api_record(api, arg->type.key) : NULL);
    bool is_found = false;
    each_of (json_object, named, records)
        json_each (field, json_member(named, "fields"))
            is_found |= g_str_equal(json_text(field, "name"), name) && state_bounds(field, range);
    return is_found;
}

static void apply_life_cycle(Api *api, const char *type, json_object *names, bool constructs)
{
    json_each (name, names) {
        bool is_found = false;
        each_of (Function, function, functions_named(api, json_object_get_string(name), "types")) {
            json_object *facts = constructs && has_name(&function->result, type) ? function->facts : NULL;
            each_of (Arg, arg, function->args)
                facts = !facts && arg->type.depth > 0 && !arg->type.constant && has_name(&arg->type, type) ? arg->facts
                                                                                                           : facts;
            if (facts)
                json_set_flag(facts, constructs ? "constructs" : "destroys", true);
            is_found |= facts != NULL;
        }
        if (!is_found)
            complain(api, "contract.types names %.80s for %.80s, but that function %s", json_object_get_string(name),
                     type, constructs ? "neither returns nor fills one" : "takes no pointer to one");
    }
}

void contract_apply(Api *api, json_object *contract)
{
    if (!contract)
        return;
    json_each (pattern, json_member(contract, "never_call"))
        each_of (Function, function, functions_named(api, json_object_get_string(pattern), "never_call"))
            json_set_flag(function->facts, "forbidden", true);
    json_object_object_foreach (json_map(contract, "types"), type, life_cycle) {
        apply_life_cycle(api, type, json_member(life_cycle, "constructor"), true);
        apply_life_cycle(api, type, json_member(life_cycle, "destructor"), false);
    }
    json_object_object_foreach (json_map(contract, "ownership"), owned, value)
        apply_ownership(api, owned, value);
    json_object_object_foreach (json_map(contract, "ranges"), path, range)
        if (!state_range_of_field(api, path, range) && !state_of_args(api, path, range, "ranges", state_range))
            complain(api, "contract.ranges names %.80s, but there is no such argument that is a number", path);
}

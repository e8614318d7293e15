#include "harness/api/api_analysis.h"

#include "common/base/files.h"
#include "common/base/text.h"
#include "harness/api/argument_roles.h"
#include "harness/api/contract.h"
#include "harness/api/name_words.h"
#include "harness/api/object_kinds.h"
#include <string.h>

#define MOST_REACHED 4000

/* Every function walks much of the call graph, and every job does that anew, so the JSON is read only once. */
typedef struct {
    int branches;
    bool frees, opens;
    guint call_count;
    int *calls;
} GraphNode;

static const GraphNode *read_graph(Api *api)
{
    GraphNode *graph = api_allocate(api, (json_count(api->nodes) + 1) * sizeof *graph);
    json_each (node, api->nodes) {
        json_object *calls = json_member(node, "calls");
        graph[node_index] =
            (GraphNode){(int)json_integer(node, "branches"), json_flag(node, "frees"), json_flag(node, "opens"),
                        json_count(calls), api_allocate(api, (json_count(calls) + 1) * sizeof(int))};
        json_each (call, calls)
            graph[node_index].calls[call_index] = json_object_get_int(call);
    }
    return graph;
}

static void follow_calls(const Api *api, const GraphNode *graph, Function *function)
{
    g_autofree bool *seen = g_new0(bool, json_count(api->nodes) + 1);
    function->reached = g_array_new(false, false, sizeof(int));
    if (function->node >= 0)
        g_array_append_val(function->reached, function->node);
    for (guint i = 0; i < function->reached->len; i++) {
        int index = g_array_index(function->reached, int, i);
        const GraphNode *node = &graph[index];
        seen[index] = true;
        function->reach += node->branches;
        function->frees |= node->frees;
        function->opens |= node->opens;
        for (guint call = 0, count = function->reached->len < MOST_REACHED ? node->call_count : 0; call < count;
             call++) {
            if (!seen[node->calls[call]])
                g_array_append_val(function->reached, node->calls[call]);
            seen[node->calls[call]] = true;
        }
    }
    function->frees |= function->node < 0;
}

static const char *unique_label(GHashTable *taken, const char *name)
{
    g_autofree char *last = text_capture(name, "((?:\\w+::)?\\w+)$");
    g_autofree char *plain = g_regex_replace_literal(text_regex("::"), last ? last : "unnamed", -1, 0, "_", 0, NULL);
    for (int number = 1;; number++) {
        g_autofree char *label = number == 1 ? g_strdup(plain) : g_strdup_printf("%s_%d", plain, number);
        if (g_hash_table_add(taken, (char *)g_intern_string(label)))
            return g_intern_string(label);
    }
}

static Function *read_function(Api *api, json_object *facts, GHashTable *labels)
{
    Function *function = api_allocate(api, sizeof *function);
    const char *class = json_text(facts, "class");
    *function = (Function){.id = json_text(facts, "id"),
                           .name = json_text(facts, "name"),
                           .short_name = json_text(facts, "short_name"),
                           .words = name_words(json_text(facts, "short_name")),
                           .header = json_text(facts, "header"),
                           .label = unique_label(labels, json_text(facts, "name")),
                           .facts = facts,
                           .node = (int)json_integer(facts, "node"),
                           .args = api_list(api),
                           .result = type_from_json(json_member(facts, "result")),
                           .is_constructor = class && g_str_equal(json_text(facts, "form"), "constructor"),
                           .is_method = class && g_str_equal(json_text(facts, "form"), "method")};
    Type own = {.spelling = class,
                .content = class,
                .key = class,
                .base = BASE_RECORD,
                .depth = 1,
                .constant = json_flag(facts, "const")};
    if (function->is_constructor)
        function->result = own;
    if (function->is_method) {
        Arg *self = api_arg(api, "self", NULL);
        self->type = own;
        self->is_this = true;
        g_ptr_array_add(function->args, self);
    }
    json_each (param, json_member(facts, "params"))
        g_ptr_array_add(function->args, api_arg(api, json_text(param, "name"), param));
    return function;
}

static void find_helpers(Api *api)
{
    g_autofree bool *is_called = g_new0(bool, json_count(api->nodes) + 1);
    json_each (node, api->nodes)
        json_each (call, json_member(node, "calls"))
            is_called[json_object_get_int(call)] |= json_object_get_int(call) != (int)node_index;
    each_of (Function, function, api->functions)
        function->is_helper =
            function->node >= 0 && is_called[function->node] && !json_integer(function->facts, "uses");
}

Api *api_new(json_object *json)
{
    Api *api = g_new(Api, 1);
    *api = (Api){.json = json_object_get(json),
                 .cxx = json_flag(json, "cxx"),
                 .by_id = g_hash_table_new(g_str_hash, g_str_equal),
                 .nodes = json_member(json, "nodes"),
                 .owned = g_ptr_array_new_with_free_func(g_free),
                 .lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref)};
    api->functions = api_list(api);
    api->kinds = api_list(api);
    g_autoptr(GHashTable) labels = g_hash_table_new(NULL, NULL);
    unique_label(labels, "target"); /* call_target() is a harness's opening */
    const GraphNode *graph = read_graph(api);
    json_each (facts, json_member(json, "functions")) {
        Function *function = read_function(api, facts, labels);
        follow_calls(api, graph, function);
        g_ptr_array_add(api->functions, function);
        g_hash_table_insert(api->by_id, (char *)function->id, function);
    }
    contract_apply(api, json_member(json, "contract"));
    find_helpers(api);
    find_kinds(api);
    each_of (Function, function, api->functions)
        assign_roles(api, function);
    find_constructors(api);
    return api;
}

Api *api_load(const json_object *build, GError **error)
{
    g_autofree char *path = path_join(json_text(build, "directory"), "api.json");
    g_autoptr(json_object) json = json_load(path, error);
    if (json)
        json_share(json, build, "contract", NULL);
    return json ? api_new(json) : NULL;
}

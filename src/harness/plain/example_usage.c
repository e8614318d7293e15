#include "harness/plain/example_usage.h"

#define USUAL_SHARE 0.66

static json_object *site_of(const Api *api, const Function *function)
{
    return json_member(json_member(api->json, "call_sites"), function->id);
}

static json_object *argument_of(const Api *api, const Function *function, const Arg *arg)
{
    json_object *arguments = json_member(site_of(api, function), "arguments");
    guint index = 0;
    bool is_found = g_ptr_array_find(function->args, arg, &index) && !arg->is_this;
    index -= function->is_method;
    return is_found && index < json_count(arguments) ? json_object_array_get_idx(arguments, index) : NULL;
}

int usage_count(const Api *api, const Function *function)
{
    return (int)json_integer(site_of(api, function), "count");
}

int usage_together(const Api *api, const Function *first, const Function *second)
{
    int count = 0;
    json_each (sequence, site_of(api, first) && site_of(api, second) ? json_member(api->json, "sequences") : NULL)
        count += json_has_text(sequence, first->id) && json_has_text(sequence, second->id);
    return count;
}

bool usage_repeats(const Api *api, const Function *function)
{
    return 2 * json_integer(site_of(api, function), "in_loop") >= MAX(usage_count(api, function), 1);
}

static int most_votes_first(const void *first, const void *second, void *votes)
{
    return (int)(json_integer(votes, *(char *const *)second) - json_integer(votes, *(char *const *)first));
}

static GPtrArray *by_votes(json_object *votes)
{
    GPtrArray *keys = g_ptr_array_new();
    if (!votes)
        return keys;
    json_object_object_foreach (votes, key, count)
        if (count)
            g_ptr_array_add(keys, key);
    g_ptr_array_sort_with_data(keys, most_votes_first, votes);
    return keys;
}

const char *usage_success(const Api *api, const Function *function)
{
    g_autoptr(GPtrArray) tests = by_votes(json_member(site_of(api, function), "success"));
    return tests->len > 0 ? tests->pdata[0] : NULL;
}

GPtrArray *usage_values(const Api *api, const Function *function, const Arg *arg)
{
    return by_votes(json_member(argument_of(api, function, arg), "values"));
}

double usage_null_share(const Api *api, const Function *function, const Arg *arg)
{
    json_object *values = json_member(argument_of(api, function, arg), "values");
    return (double)(json_integer(values, "NULL") + json_integer(values, "0")) / MAX(usage_count(api, function), 1);
}

const Function *usage_measure(const Api *api, const Function *function, const Arg *arg)
{
    return api_function(api, json_text(argument_of(api, function, arg), arg->type.depth ? "sized_by" : "counted_by"));
}

/* How many more of their functions call the second before the first than after it. */
static int usual_order(const void *first, const void *second, void *api)
{
    const char *ours = (*(Function *const *)first)->id, *theirs = (*(Function *const *)second)->id;
    int votes = 0;
    json_each (sequence, json_member(((const Api *)api)->json, "sequences")) {
        json_each (id, json_has_text(sequence, ours) && json_has_text(sequence, theirs) ? sequence : NULL) {
            int vote = g_str_equal(json_object_get_string(id), theirs) - g_str_equal(json_object_get_string(id), ours);
            votes += vote;
            if (vote)
                break;
        }
    }
    return votes;
}

void usage_sort(const Api *api, GPtrArray *functions)
{
    g_ptr_array_sort_with_data(functions, usual_order, (void *)api);
}

GPtrArray *usage_predecessors(const Api *api, const Function *function)
{
    g_autoptr(json_object) times = json_object_new_object();
    int sequences = 0;
    json_each (sequence, site_of(api, function) ? json_member(api->json, "sequences") : NULL) {
        if (!json_has_text(sequence, function->id))
            continue;
        sequences++;
        json_each (item, sequence) {
            const char *id = json_object_get_string(item);
            if (g_str_equal(id, function->id))
                break;
            json_set_integer(times, id, json_integer(times, id) + 1);
        }
    }
    GPtrArray *predecessors = g_ptr_array_new();
    json_object_object_foreach (times, id, count)
        if (json_object_get_int(count) >= USUAL_SHARE * sequences)
            list_include(predecessors, api_function(api, id));
    return predecessors;
}

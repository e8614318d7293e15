#include "harness/plain/example_usage.h"

#include <string.h>

#include "harness/api/name_words.h"
#include "harness/plain/call_purposes.h"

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

static bool are_alike(const Function *first, const Function *second)
{
    return words_shared(first->words, second->words, "get set") > 2;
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
    /* Such a loop often has a first call before it. */
    int odds = function->args->len == 1 && words_have(function->words, "read next") ? 3 : 2;
    return odds * json_integer(site_of(api, function), "in_loop") >= MAX(usage_count(api, function), 1);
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

GPtrArray *usage_values_or_alike(const Api *api, const Function *function, const Arg *arg)
{
    GPtrArray *values = usage_values(api, function, arg);
    each_of (Function, other, api->functions) {
        each_of (Arg, theirs,
                 values->len == 0 && strlen(arg->name) > 3 && are_alike(function, other) ? other->args : NULL)
            if (theirs->words == arg->words && g_strcmp0(theirs->type.spelling, arg->type.spelling) == 0)
                g_ptr_array_extend_and_steal(values, usage_values(api, other, theirs));
    }
    return values;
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

static bool starts_alike(const Function *first, const Function *second, guint count)
{
    for (guint i = 0; i < count; i++) {
        const Arg *ours = first->args->pdata[i], *theirs = i < second->args->len ? second->args->pdata[i] : NULL;
        if (!theirs || g_strcmp0(ours->type.spelling, theirs->type.spelling) != 0 ||
            (i + 1 == count && ours->words != theirs->words))
            return false;
    }
    return true;
}

static const char *computation_in(const Api *api, const Function *function, const Arg *arg)
{
    g_autoptr(GPtrArray) calls = by_votes(json_member(argument_of(api, function, arg), "computed"));
    return calls->len > 0 ? calls->pdata[0] : NULL;
}

const char *usage_computation(const Api *api, const Function *function, const Arg *arg)
{
    const char *call = computation_in(api, function, arg);
    guint index = 0;
    each_of (Function, other, g_ptr_array_find(function->args, arg, &index) && index > 0 ? api->functions : NULL)
        if (!call && starts_alike(function, other, index + 1) && are_alike(function, other))
            call = computation_in(api, other, other->args->pdata[index]);
    return call;
}

const char *usage_size_macro(const Api *api, const Function *function, const Arg *arg)
{
    return json_text(argument_of(api, function, arg), "size_macro");
}

GPtrArray *usage_field_values(const Api *api, const Function *function, const Arg *arg, const char *field)
{
    json_object *votes = json_member(json_member(argument_of(api, function, arg), "fields"), field);
    /* Every way of starting needs the same version. */
    each_of (Function, other, g_str_equal(field, "version") && purpose_input(function) ? api->functions : NULL)
        if (!votes && other->subject && other->subject->kind == arg->kind)
            votes = json_member(json_member(argument_of(api, other, other->subject), "fields"), field);
    return by_votes(votes);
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

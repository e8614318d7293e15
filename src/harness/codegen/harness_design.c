#include "harness/codegen/harness_design.h"

#include "harness/api/name_words.h"

#define RINGS 4
#define LEAST_SCORE 0.01 /* What is covered may still leave an object in a new state. */

typedef struct {
    const Function *function;
    double score;
} RelatedCall;

double function_weight(const Function *function, const double *weights)
{
    double sum = 0;
    for (guint i = 0; i < function->reached->len; i++)
        sum += weights[g_array_index(function->reached, int, i)];
    return sum;
}

bool function_iterates(const Function *function)
{
    return function->subject && !function->subject->type.constant && !function->takes_data &&
           function->result.base != BASE_VOID &&
           words_have(function->words, "next read* step scan parse load decode* pull fetch token*");
}

static bool touches(const Function *function, const GPtrArray *kinds)
{
    g_autoptr(GPtrArray) own = function_kinds(function);
    each_of (Kind, kind, own)
        each_of (Kind, other, kinds)
            if (kind_serves_as(kind, other) || kind_serves_as(other, kind))
                return true;
    return false;
}

/* A target that takes no data itself needs its object made from the payload first. */
static const Function *feeder_of(const Api *api, const Function *target)
{
    const Function *best = NULL;
    const Kind *wanted = NULL;
    each_of (Arg, arg, target->args)
        wanted = arg->role == ROLE_OBJECT && (!wanted || wanted->setup) ? arg->kind : wanted;
    if (!wanted || (wanted->setup && wanted->setup->takes_data))
        return NULL;
    each_of (Function, function, api->functions) {
        const Kind *subject = function->subject ? function->subject->kind : NULL;
        bool feeds = kind_serves_as(function_product(function), wanted) ||
                     (kind_serves_as(subject, wanted) && words_have(function->words, "parse load read"));
        int merit = function->reach - 1000 * function_takes_file(function);
        if (!function->unusable && function != target && function_is_fed(function) && feeds &&
            (!target->takes_data || function->reach > 2 * target->reach) && merit > (best ? best->reach : 0))
            best = function;
    }
    return best;
}

static int best_first(const void *first, const void *second)
{
    const RelatedCall *a = first, *b = second;
    return (a->score < b->score) - (a->score > b->score);
}

/* The first ring shares a kind or a header with the target; each further one shares a kind with the ring before; and
 * the last has the rest of the library. */
static GArray *find_related_calls(const Api *api, const Function *target, const double *wanted,
                                  const GPtrArray *elsewhere)
{
    GArray *related = g_array_new(false, false, sizeof(RelatedCall));
    g_autoptr(GPtrArray) kinds = function_kinds(target), own = function_kinds(target);
    g_autofree bool *taken = g_new0(bool, api->functions->len);
    for (int ring = 0; ring < RINGS; ring++) {
        guint start = related->len;
        each_of (Function, function, api->functions) {
            bool is_near = ring == 0 ? function == target || touches(function, own)
                                     : touches(function, kinds) || g_str_equal(function->header, target->header);
            if (taken[function_index] || function->unusable || !(is_near || ring + 1 == RINGS))
                continue;
            taken[function_index] = true;
            /* Its own branches count more than those that it shares with many. */
            double gain =
                (function->node >= 0 ? 4 * wanted[function->node] : 0) + MIN(function_weight(function, wanted), 60);
            bool enables = function_product(function) || function->is_setup || words_have(function->words, "set");
            RelatedCall call = {function,
                                function == target ? G_MAXDOUBLE : (gain + (enables ? 6 : LEAST_SCORE)) / (1 + ring)};
            if (!list_has(elsewhere, function) || function == target || (enables && ring == 0))
                g_array_append_val(related, call);
        }
        for (guint i = start; i < related->len; i++) {
            g_autoptr(GPtrArray) more = function_kinds(g_array_index(related, RelatedCall, i).function);
            each_of (Kind, kind, more)
                list_include(kinds, kind);
        }
    }
    g_array_sort(related, best_first);
    return related;
}

void design_choose(const Api *api, const Function *target, const double *wanted, const GPtrArray *elsewhere,
                   Harness *harness)
{
    const Function *feeder = feeder_of(api, target);
    record_new_list(&harness->opening);
    if (feeder)
        json_append_text(harness->opening, feeder->id);
    json_append_text(harness->opening, target->id);
    record_new_list(&harness->table);
    g_autoptr(GArray) related = find_related_calls(api, target, wanted, elsewhere);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (guint i = 0; i < MIN(related->len, DESIGN_MOST_CALLS); i++)
        g_ptr_array_add(chosen, (void *)g_array_index(related, RelatedCall, i).function);
    each_of (Function, function, api->functions)
        if (list_has(chosen, function))
            json_append_text(harness->table, function->id);
}

static void add_with_constructors(Design *design, const Function *function)
{
    if (!function || list_has(design->functions, function))
        return;
    g_ptr_array_add(design->functions, (void *)function);
    each_of (Arg, arg, function->args) {
        each_of (Function, constructor, arg->role == ROLE_OBJECT ? arg->kind->constructors : NULL)
            add_with_constructors(design, constructor);
        add_with_constructors(design, arg->role == ROLE_OBJECT ? arg->kind->setup : NULL);
        add_with_constructors(design, arg->role == ROLE_OBJECT ? arg->kind->parser : NULL);
    }
}

static GPtrArray *functions_named(Design *design, json_object *ids)
{
    GPtrArray *functions = g_ptr_array_new();
    json_each (id, ids) {
        const Function *function = api_function(design->api, json_object_get_string(id));
        if (function && !function->unusable) {
            g_ptr_array_add(functions, (void *)function);
            add_with_constructors(design, function);
        }
    }
    return functions;
}

Design *design_of_harness(const Api *api, Harness *harness)
{
    Design *design = g_new(Design, 1);
    *design = (Design){.api = api, .target = api_function(api, harness->target_id), .functions = g_ptr_array_new()};
    design->opening = functions_named(design, harness->opening);
    design->table = functions_named(design, harness->table);
    return design;
}

void design_free(Design *design)
{
    if (!design)
        return;
    g_ptr_array_unref(design->opening);
    g_ptr_array_unref(design->table);
    g_ptr_array_unref(design->functions);
    g_free(design);
}

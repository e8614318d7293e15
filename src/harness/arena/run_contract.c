#include "harness/arena/run_contract.h"

#include <string.h>

#include "common/base/text.h"
#include "harness/api/contract.h"
#include "harness/api/restrictions.h"
#include "harness/library/branch_coverage.h"

static bool is_generated_for(const Harness *harness, const BuildConfig *config)
{
    return harness_is_in(harness, config) && harness_is_explorer(harness) &&
           (harness_is(harness, HARNESS_ADMITTED) || harness_is(harness, HARNESS_PRUNED));
}

/* Only a call that was really made has had its rules put to the test. */
static bool was_called(const Run *run, const BuildConfig *config, const Function *function)
{
    each_of (Harness, harness, run->harnesses)
        if (is_generated_for(harness, config) && json_has_text(harness->table, function->id) &&
            !json_has_text(harness->unreached, function->id))
            return true;
    return false;
}

static void add_product(const BuildConfig *config, json_object *learnt, const Function *function, const Arg *arg,
                        json_object *contract)
{
    const Kind *kind = arg ? arg->kind : function->made;
    const Function *releaser = product_releaser(config->api, learnt, function, arg);
    bool is_filled = arg && arg->role == ROLE_FILL;
    bool is_owned = releaser || rule_value(config->api, learnt, (Rule){function, arg, RULE_KEEP}) == KEEP_OWNED ||
                    rule_value(config->api, learnt, (Rule){function, arg, RULE_FREE}) != FREE_NOT;
    g_autofree char *name = arg ? contract_arg_name(function, arg) : g_strdup(function->name);
    if (!is_filled)
        json_set_text(json_map(contract, "ownership"), name, is_owned ? "owned" : "borrowed");
    if (!kind || (!releaser && !is_filled))
        return;
    const Type *type = arg ? &arg->type : &function->result;
    g_autofree char *type_name =
        text_capture(type->base == BASE_RECORD && type->depth == 1 ? type->content : kind->key, "([\\w:]+)\\W*$");
    json_object *life_cycle = json_map(json_map(contract, "types"), type_name);
    if (is_filled || list_has(kind->constructors, function) || kind->parser == function)
        json_include_text(json_list(life_cycle, "constructor"), function->name);
    if (releaser)
        json_include_text(json_list(life_cycle, "destructor"), releaser->name);
}

static void add_argument(const BuildConfig *config, json_object *learnt, const Function *function, const Arg *arg,
                         json_object *contract)
{
    static const char *const passings[] = {
        [PASSING_GIVE_ON_SUCCESS] = "taken-on-success", [PASSING_GIVE] = "taken", [PASSING_RETAIN] = "referenced"};
    g_autofree char *name = contract_arg_name(function, arg);
    if (arg->role == ROLE_OUT_OBJECT || arg->role == ROLE_FILL)
        add_product(config, learnt, function, arg, contract);
    if (arg->role == ROLE_OBJECT && !arg->is_this && arg->type.depth == 1 && !arg->type.reference) {
        const char *passing = passings[rule_value(config->api, learnt, (Rule){function, arg, RULE_PASSING})];
        if (passing)
            json_set_text(json_map(contract, "ownership"), name, passing);
    }
    Rule rule = {function, arg, RULE_RANGE};
    int range =
        arg->role == ROLE_NUMBER && restriction_of(learnt, rule) ? rule_value(config->api, learnt, rule) : RANGE_ANY;
    for (int end = 0; range > RANGE_ANY && range < RANGE_USUAL && !rule_is_stated(rule) && end < 2; end++) {
        json_object *bounds = json_list(json_map(contract, "ranges"), name);
        json_object_array_put_idx(
            bounds, end, json_object_new_int(MAX(range_bounds[range][end], arg->type.is_signed ? G_MININT : 0)));
    }
}

json_object *summarise_contract(const Run *run, const BuildConfig *config)
{
    json_object *contract = NULL;
    if (!config->contract || json_object_deep_copy(config->contract, &contract, NULL) < 0)
        contract = json_object_new_object();
    g_autoptr(json_object) for_bundle = rules_for_bundle(config->api, config->learnt);
    json_object *learnt = for_bundle ? for_bundle : config->learnt;
    each_of (Function, function, config->api->functions) {
        if (function->unusable || !was_called(run, config, function))
            continue;
        if (rule_value(config->api, learnt, (Rule){function, NULL, RULE_DROPPED})) {
            json_include_text(json_list(contract, "never_call"), function->name);
            continue;
        }
        const Type *result = &function->result;
        if (result->depth == 1 && !result->reference && !function->is_constructor && !function_retains(function) &&
            (function->made || (!result->constant && result->base != BASE_FILE && result->base != BASE_FUNCTION)))
            add_product(config, learnt, function, NULL, contract);
        each_of (Arg, arg, function->args)
            add_argument(config, learnt, function, arg, contract);
    }
    return contract;
}

typedef struct {
    const Api *api;
    double *missed; /* branches of each node */
    json_object *list;
} Listing;

/* NULL if another harness has the same. */
static json_object *add_entry(const Listing *listing, const Function *function, const char *restriction, bool and_users)
{
    json_each (entry, listing->list)
        if (g_str_equal(json_text(entry, "function"), function->name) &&
            g_str_equal(json_text(entry, "restriction"), restriction))
            return NULL;
    json_object *entry = json_append_map(listing->list);
    json_set_text(entry, "function", function->name);
    json_set_text(entry, "restriction", restriction);
    json_set_text(entry, "calls", NULL);
    json_set_text(entry, "reason", NULL);
    json_set_integer(entry, "branches", (int64_t)restriction_cost(listing->api, function, and_users, listing->missed));
    json_set_integer(entry, "tries", 0);
    json_set_flag(entry, "in_bundle", true);
    return entry;
}

static void add_rules(const Listing *listing, const Run *run, json_object *learnt)
{
    g_autoptr(GArray) rules = restricted_rules(listing->api, learnt);
    for (guint i = 0; i < rules->len; i++) {
        Rule rule = g_array_index(rules, Rule, i);
        const json_object *restriction = restriction_of(learnt, rule);
        g_autofree char *whole = rule_describe(rule, rule_value(listing->api, learnt, rule));
        bool and_users =
            rule.type == RULE_KEEP || (rule.type == RULE_DROPPED && function_is_sole_source(rule.function));
        json_object *entry =
            add_entry(listing, rule.function, whole + strlen(rule.function->name) + strlen(": "), and_users);
        if (!entry)
            continue;
        json_share(entry, restriction, "calls", NULL);
        json_set_text(entry, "reason",
                      json_flag(restriction, "for_finding") ? LEFT_OUT_FOR_A_FINDING : "those calls fail without it");
        if (json_member(restriction, "reason"))
            json_share(entry, restriction, "reason", NULL);
        each_of (Harness, harness, rule.type == RULE_DROPPED ? run->harnesses : NULL)
            if (json_member(harness->left_out, rule.function->id))
                json_share(entry, json_member(harness->left_out, rule.function->id), "reason", NULL);
        /* What a function does with NULL is in its own body, as a rule. */
        if (rule.type == RULE_NULL && rule_value(listing->api, learnt, rule) == NULL_NEVER && rule.function->node >= 0)
            json_set_integer(entry, "branches", (int64_t)listing->missed[rule.function->node]);
        if (rule.type == RULE_LEAKS)
            json_set_integer(entry, "branches", 0);
        json_set_integer(entry, "tries", json_integer(rule_entry(learnt, rule), "tries"));
        json_set_flag(entry, "in_bundle", !json_flag(restriction, "for_finding"));
    }
}

static void add_unreached(const Listing *listing, const Run *run, const BuildConfig *config, const Harness *harness)
{
    json_each (id, harness->unreached) {
        const Function *function = api_function(config->api, json_object_get_string(id));
        json_object *entry = function && !function->unusable && !was_called(run, config, function)
                                 ? add_entry(listing, function, "it is never called with live objects", false)
                                 : NULL;
        if (entry)
            json_set_text(entry, "reason",
                          "no input has made the objects that it needs; a seed or the contract may help");
    }
}

static void add_left_out(const Listing *listing, const Harness *plain)
{
    if (!plain->left_out)
        return;
    g_autofree char *restriction = g_strconcat("it is left out of ", plain->name, NULL);
    json_object_object_foreach (plain->left_out, id, cause) {
        const Function *function = api_function(listing->api, id);
        json_object *entry = function ? add_entry(listing, function, restriction, false) : NULL;
        if (entry)
            json_share(entry, cause, "calls", "reason", NULL);
    }
}

static int costliest_first(const void *first, const void *second)
{
    json_object *a = *(json_object *const *)first, *b = *(json_object *const *)second;
    int order = (int)(json_integer(b, "branches") - json_integer(a, "branches"));
    return order ? order : strcmp(json_text(a, "function"), json_text(b, "function"));
}

json_object *summarise_restrictions(const Run *run, const BuildConfig *config)
{
    g_autofree char *covered = run_covered(run, config, false, NULL);
    g_autofree double *missed = coverage_missed_by_node(config->build, covered);
    Listing listing = {config->api, missed, json_object_new_array()};
    add_rules(&listing, run, config->learnt);
    each_of (Harness, harness, run->harnesses) {
        if (is_generated_for(harness, config)) {
            add_rules(&listing, run, harness->learnt);
            add_unreached(&listing, run, config, harness);
        } else if (harness->is_plain && harness_is_in(harness, config) && harness_is(harness, HARNESS_ADMITTED)) {
            add_left_out(&listing, harness);
        }
    }
    json_object_array_sort(listing.list, costliest_first);
    return listing.list;
}

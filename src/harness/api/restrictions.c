#include "harness/api/restrictions.h"

json_object *restriction_add(json_object *learnt, Rule rule, int before)
{
    json_object *restriction = json_append_map(json_list(rule_entry(learnt, rule), "restrictions"));
    json_set_integer(restriction, "before", before);
    return restriction;
}

json_object *restriction_of(json_object *learnt, Rule rule)
{
    json_object *stack = json_member(rule_entry(learnt, rule), "restrictions");
    return json_count(stack) ? json_object_array_get_idx(stack, json_count(stack) - 1) : NULL;
}

int restriction_lift(json_object *learnt, Rule rule)
{
    int before = (int)json_integer(restriction_of(learnt, rule), "before");
    json_object *stack = json_member(rule_entry(learnt, rule), "restrictions");
    if (json_count(stack))
        json_object_array_del_idx(stack, json_count(stack) - 1, 1);
    rule_set(learnt, rule, before);
    return before;
}

GArray *restricted_rules(const Api *api, json_object *learnt)
{
    GArray *rules = g_array_new(false, false, sizeof(Rule));
    if (!learnt)
        return rules;
    json_object_object_foreach (learnt, key, entry) {
        Rule rule;
        if (json_count(json_member(entry, "restrictions")) && rule_from_key(api, key, &rule) && !rule_is_stated(rule))
            g_array_append_val(rules, rule);
    }
    return rules;
}

json_object *rules_for_bundle(const Api *api, json_object *learnt)
{
    json_object *copy = NULL;
    g_autoptr(GArray) rules = restricted_rules(api, learnt);
    for (guint i = 0; i < rules->len; i++) {
        Rule rule = g_array_index(rules, Rule, i);
        while (json_flag(restriction_of(copy ? copy : learnt, rule), "for_finding")) {
            if (!copy)
                json_object_deep_copy(learnt, &copy, NULL);
            restriction_lift(copy, rule);
        }
    }
    return copy;
}

double restriction_cost(const Api *api, const Function *function, bool and_users, const double *weights)
{
    g_autofree bool *is_counted = g_new0(bool, json_count(api->nodes) + 1);
    double cost = 0;
    each_of (Function, other, api->functions) {
        bool is_affected = other == function;
        each_of (Arg, arg, and_users && !other->unusable ? other->args : NULL)
            is_affected |= arg->role == ROLE_OBJECT && kind_serves_as(function_product(function), arg->kind);
        for (guint i = 0; is_affected && i < other->reached->len; i++) {
            int node = g_array_index(other->reached, int, i);
            cost += is_counted[node] ? 0 : weights[node];
            is_counted[node] = true;
        }
    }
    return cost;
}

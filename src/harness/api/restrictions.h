/*
 * A restriction is a rule's value that keeps the harness from making calls which it otherwise would. A rule's entry
 * has a stack of them, `restrictions`: [{before, calls, signature, harness, witness, skip_opening, for_finding}]. The
 * witness is the digest of the input that failed; where none did, there is a `reason` instead. One that is for a
 * finding holds only for the running copy of a harness, and not for the bundle's.
 */
#pragma once

#include "harness/api/inferred_rules.h"

/* Notes that the rule was just restricted from the value `before`, and lends the record to be filled in. */
json_object *restriction_add(json_object *learnt, Rule rule, int before);
/* The rule's latest, or NULL. */
json_object *restriction_of(json_object *learnt, Rule rule);
/* Gives the rule the value that it had before that one, and returns it. */
int restriction_lift(json_object *learnt, Rule rule);
/* The Rules that have one. */
GArray *restricted_rules(const Api *api, json_object *learnt);
/* A copy of the rules without the restrictions that are for findings; NULL if there is none of those. */
json_object *rules_for_bundle(const Api *api, json_object *learnt);
/* The sum of the weights of the nodes that the function reaches, and with `and_users` those that take its product. */
double restriction_cost(const Api *api, const Function *function, bool and_users, const double *weights);

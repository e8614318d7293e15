/*
 * What a header does not say about a function, such as who owns its result. Each rule starts at a guess, and a failure
 * of the harness corrects it. The learnt rules are JSON: {key: {value, turns, local, restrictions}}, where `turns`
 * counts the changes. What the arena's contract states is never changed.
 */
#pragma once

#include "harness/api/api.h"

enum rule_type {
    RULE_NULL,
    RULE_PASSING,
    RULE_KEEP,
    RULE_RELEASE, /* 0 leaves it to RULE_KEEP and the kind's destructor; else the number of one of its releasers */
    RULE_FREE,
    RULE_SUCCESS,
    RULE_FORGET,
    RULE_PREPARED,
    RULE_RANGE,
    RULE_PADDING,
    RULE_ROOM,
    RULE_RETIRE,
    RULE_LEAKS,
    RULE_MEMORY,
    RULE_DROPPED,
    RULE_PLAIN, /* leave out all text taken from the library's source, which may not compile */
};

enum { NULL_ALLOWED, NULL_NEVER, NULL_ALWAYS };
enum { PASSING_USE, PASSING_GIVE_ON_SUCCESS, PASSING_GIVE, PASSING_PART, PASSING_RETAIN };
enum { KEEP_BORROWED, KEEP_OWNED, KEEP_READ_ONLY, KEEP_IGNORED };
enum { FREE_NOT, FREE_BY_LIBRARY, FREE_BY_LIBRARY_OTHERWISE, FREE_BY_LIBC };
enum { SUCCESS_ALWAYS, SUCCESS_NONZERO, SUCCESS_ZERO, SUCCESS_NOT_NEGATIVE };
enum { FORGET_NOTHING, FORGET_OTHERS, FORGET_ALL };
enum { RANGE_ANY, RANGE_MODEST, RANGE_NATURAL, RANGE_SMALL, RANGE_USUAL };
enum { PADDING_NONE, PADDING_ZERO, PADDING_AMPLE };
enum { ROOM_ANY, ROOM_AMPLE, ROOM_LARGE, ROOM_HUGE };
enum { RETIRE_NEVER, RETIRE_ON_FAILURE, RETIRE_ALWAYS };

/* Why a rule might be given a value. */
enum remedy {
    REMEDY_NONE,
    REMEDY_NO_NULL,
    REMEDY_GUESS,       /* the guess was wrong, and the same calls pass without it */
    REMEDY_RESTRICTION, /* the harness did what no caller may */
    REMEDY_WORKAROUND,  /* this could hide a defect, so it comes after the verdict */
};

typedef struct {
    const Function *function;
    const Arg *arg; /* NULL for the call itself or its result */
    enum rule_type type;
} Rule;

/* The least and the greatest number under each value of RULE_RANGE between RANGE_ANY and RANGE_USUAL. */
extern const int range_bounds[RANGE_USUAL][2];

int rule_value_count(enum rule_type type);
int rule_value(const Api *api, json_object *learnt, Rule rule);
/* REMEDY_NONE if the rule may not take that value. */
enum remedy rule_remedy(const Api *api, json_object *learnt, Rule rule, int value);
void rule_set(json_object *learnt, Rule rule, int value);
int rule_changes(json_object *learnt, Rule rule);
bool rule_is_stated(Rule rule);
/* The function that releases the product of a RULE_RELEASE under that value; or NULL. */
const Function *rule_releaser(Rule rule, int value);
/* The same for the rule's present value; NULL also if the product is borrowed. */
const Function *product_releaser(const Api *api, json_object *learnt, const Function *function, const Arg *arg);
/* Its entry among the learnt rules, or NULL. */
json_object *rule_entry(json_object *learnt, Rule rule);
/* The rule of an entry's key; false if the library no longer has it. */
bool rule_from_key(const Api *api, const char *key, Rule *rule);
/* For people. */
char *rule_describe(Rule rule, int value);
/* The rule's new value holds for this harness alone. */
void rule_keep_local(json_object *learnt, Rule rule);
/* Takes the local rules, or the others. Of two values for one rule, the one with more changes wins. */
void learnt_rules_merge(json_object *learnt, json_object *newer, bool local);

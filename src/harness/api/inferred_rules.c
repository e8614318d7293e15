#include "harness/api/inferred_rules.h"

#include "common/base/text.h"
#include "harness/api/name_words.h"

#define MOST_CHANGES 4
#define G REMEDY_GUESS
#define R REMEDY_RESTRICTION
#define W REMEDY_WORKAROUND

static const struct {
    const char *name;
    bool only_rises;
    enum remedy remedies[5];
    const char *meanings[6];
} types[] = {
    [RULE_NULL] = {"null", true, {0, REMEDY_NO_NULL, R}, {"may be NULL", "must not be NULL", "is better left NULL"}},
    [RULE_PASSING] = {"passing",
                      false,
                      {G, G, G, W},
                      {"stays with the caller", "is taken over on success", "is taken over",
                       "must be a part of the first object"}},
    [RULE_KEEP] = {"keep",
                   false,
                   {G, G, W, W},
                   {"is borrowed", "must be released", "must not be changed", "is not to be used"}},
    [RULE_FREE] = {"free",
                   false,
                   {G, G, G, G},
                   {"is borrowed", "must be freed by the library", "must be freed by the library's other function",
                    "must be freed"}},
    [RULE_SUCCESS] = {"success",
                      false,
                      {G, G, G, G},
                      {"does not tell of failure", "is zero on failure", "is zero on success",
                       "is negative on failure"}},
    [RULE_FORGET] = {"forget",
                     true,
                     {0, G, R},
                     {"frees nothing", "may free what was borrowed", "may free even its subject"}},
    [RULE_PREPARED] = {"prepared", true, {0, R}, {"works on a new object", "needs an object that was set up"}},
    [RULE_RANGE] = {"range",
                    true,
                    {0, R, R, R, W},
                    {"may be anything", "must be modest", "must not be negative or large", "must be small and positive",
                     "must be as usual"}},
    [RULE_PADDING] = {"padding", true, {0, W, W}, {"needs no padding", "must end in a zero", "must be padded"}},
    [RULE_ROOM] = {"room", true, {0, W, W, W}, {"may be short", "must be ample", "must be large", "must be huge"}},
    [RULE_RETIRE] = {"retire",
                     true,
                     {0, W, W},
                     {"leaves its object usable", "spoils its object on failure",
                      "must be the last call on its object"}},
    [RULE_DROPPED] = {"dropped", false, {0}, {"is called", "is left out"}},
    [RULE_PLAIN] = {"plain",
                    true,
                    {0},
                    {"uses the library's own expressions", "uses none of the library's expressions"}},
};

int rule_value_count(enum rule_type type)
{
    return (int)g_strv_length((char **)types[type].meanings);
}

static bool starts_with_failure(const Api *api, const Type *type)
{
    json_each (name, type->base == BASE_ENUM ? json_member(json_member(api->json, "enums"), type->key) : NULL) {
        const char *words = name_words(json_object_get_string(name));
        return words_have(words, "err* fail* false invalid") && !words_have(words, "no none ok success");
    }
    return false;
}

static int guess_success(const Api *api, const Function *function)
{
    const Type *result = &function->result;
    const char *last = json_text(function->facts, "returns_last");
    if (result->depth > 0 || result->base == BASE_BOOL || text_matches(result->spelling, "(?i)bool"))
        return result->reference ? SUCCESS_ALWAYS : SUCCESS_NONZERO;
    if (json_flag(function->facts, "returns_negative") && result->is_signed)
        return SUCCESS_NOT_NEGATIVE;
    if (text_matches(last, "(?i)^(1|true)$") || starts_with_failure(api, result))
        return SUCCESS_NONZERO;
    return text_matches(last, "(?i)^0$|(^|_)(ok|success)$") || result->base == BASE_ENUM ||
                   text_matches(result->spelling, "(?i)err|status|result|ret")
               ? SUCCESS_ZERO
               : SUCCESS_ALWAYS;
}

static bool gives_new(const Function *function)
{
    return words_have(function->words,
                      "*new *create *alloc* parse* *open load* *dup dup* copy clone detach* from read* "
                      "decode* build make *init steal print* dump* encode* seriali* compile") ||
           (!function->subject && function->args->len > 0 &&
            !words_have(function->words, "get name *error desc* str*"));
}

static int guess_keep(Rule rule)
{
    const Kind *kind = rule.arg ? rule.arg->kind : rule.function->made;
    bool is_constant = rule.arg ? rule.arg->type.constant : rule.function->result.constant;
    return kind_can_be_owned(kind) && !is_constant && gives_new(rule.function) ? KEEP_OWNED : KEEP_BORROWED;
}

static bool may_be_part(Rule rule)
{
    return rule.arg != rule.function->subject &&
           words_have(rule.function->words, "del* remove detach* unlink erase replace after before swap move");
}

static int guess_passing(Rule rule)
{
    bool is_taken = rule.arg->role == ROLE_OBJECT && rule.arg != rule.function->subject && !rule.arg->type.constant &&
                    rule.arg->kind->destructor &&
                    words_have(rule.function->words, "add append insert put push replace emit") &&
                    !words_have(rule.function->words, "ref* copy");
    return is_taken ? PASSING_GIVE_ON_SUCCESS : PASSING_USE;
}

static int guess_range(const Arg *arg)
{
    if (arg->role == ROLE_STRUCT || arg->role == ROLE_FLAGS)
        return RANGE_NATURAL;
    return words_have(arg->words, "val* number num i n x y seed") || arg->type.size == 8
               ? (words_have(arg->words, "*size *len *length *count index idx") ? RANGE_MODEST : RANGE_ANY)
               : RANGE_MODEST;
}

static int guess(const Api *api, Rule rule)
{
    const Function *function = rule.function;
    const Kind *kind = function->subject ? function->subject->kind : NULL;
    switch (rule.type) {
    case RULE_PASSING:
        return guess_passing(rule);
    case RULE_KEEP:
        return guess_keep(rule);
    case RULE_FREE:
        return !gives_new(function) || rule.arg || function->made ? FREE_NOT
               : api->release_memory[0]                           ? FREE_BY_LIBRARY
                                                                  : FREE_BY_LIBC;
    case RULE_SUCCESS:
        return guess_success(api, function);
    case RULE_FORGET:
        each_of (Arg, arg, function->frees && !words_have(function->words, "get is has") ? function->args : NULL)
            if (arg->role == ROLE_OBJECT && !arg->type.constant)
                return FORGET_OTHERS;
        return FORGET_NOTHING;
    case RULE_PREPARED:
        return kind && kind->setup && words_have(kind->setup->words, "set attach bind use assign") &&
               function->reach >= 20 && !words_have(function->words, "set");
    case RULE_RANGE:
        return guess_range(rule.arg);
    case RULE_PADDING:
        return rule.arg->partner                                                   ? PADDING_NONE
               : rule.arg->type.base == BASE_CHAR || rule.arg->role == ROLE_STRUCT ? PADDING_ZERO
                                                                                   : PADDING_AMPLE;
    case RULE_ROOM:
        return rule.arg->partner || rule.arg->role != ROLE_OUTPUT ? ROOM_ANY : ROOM_LARGE;
    default:
        return 0;
    }
}

static char *key_of(Rule rule)
{
    guint index = 0;
    bool has_arg = g_ptr_array_find(rule.function->args, rule.arg, &index);
    return g_strdup_printf("%s %d %s", rule.function->id, has_arg ? (int)index : -1, types[rule.type].name);
}

static json_object *entry_of(json_object *learnt, Rule rule)
{
    g_autofree char *key = key_of(rule);
    return json_member(learnt, key);
}

int rule_value(const Api *api, json_object *learnt, Rule rule)
{
    json_object *entry = entry_of(learnt, rule);
    return entry ? (int)json_integer(entry, "value") : guess(api, rule);
}

int rule_changes(json_object *learnt, Rule rule)
{
    return (int)json_integer(entry_of(learnt, rule), "turns");
}

enum remedy rule_remedy(const Api *api, json_object *learnt, Rule rule, int value)
{
    int now = rule_value(api, learnt, rule);
    const Kind *kind = rule.arg ? rule.arg->kind : rule.function->made;
    bool can_own = kind_can_be_owned(kind);
    bool is_impossible =
        (rule.type == RULE_KEEP && value == KEEP_OWNED && !can_own) ||
        (rule.type == RULE_FREE && value > FREE_NOT && value < FREE_BY_LIBC &&
         !api->release_memory[value - FREE_BY_LIBRARY]) ||
        (rule.type == RULE_NULL && value == NULL_ALWAYS && !(rule.arg && rule.arg->role == ROLE_CALLBACK)) ||
        (rule.type == RULE_KEEP && value >= KEEP_READ_ONLY && words_have(rule.function->words, "new create")) ||
        (rule.type == RULE_KEEP && value == KEEP_IGNORED && json_integer(rule.function->facts, "uses") > 0) ||
        (rule.type == RULE_FORGET && value == FORGET_ALL && !rule.function->frees) ||
        (rule.type == RULE_PASSING && (value == PASSING_PART ? !may_be_part(rule) : value && !can_own));
    if (value == now || is_impossible ||
        (types[rule.type].only_rises ? value < now : rule_changes(learnt, rule) >= MOST_CHANGES))
        return REMEDY_NONE;
    return types[rule.type].remedies[value];
}

void rule_set(json_object *learnt, Rule rule, int value)
{
    g_autofree char *key = key_of(rule);
    json_object *entry = json_map(learnt, key);
    json_set_integer(entry, "value", value);
    json_set_integer(entry, "turns", json_integer(entry, "turns") + 1);
}

char *rule_describe(Rule rule, int value)
{
    bool is_result = !rule.arg && rule.type >= RULE_KEEP && rule.type <= RULE_SUCCESS;
    return g_strdup_printf("%s: %s %s", rule.function->name,
                           rule.arg    ? rule.arg->name
                           : is_result ? "its result"
                                       : "it",
                           types[rule.type].meanings[value]);
}

void rule_keep_local(json_object *learnt, Rule rule)
{
    json_set_flag(entry_of(learnt, rule), "local", true);
}

void learnt_rules_merge(json_object *learnt, json_object *newer, bool local)
{
    if (!newer)
        return;
    json_object_object_foreach (newer, key, entry)
        if (json_flag(entry, "local") == local &&
            json_integer(entry, "turns") > json_integer(json_member(learnt, key), "turns"))
            json_object_object_add(learnt, key, json_object_get(entry));
}

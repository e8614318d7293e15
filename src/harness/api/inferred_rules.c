#include "harness/api/inferred_rules.h"

#include "common/base/text.h"
#include "harness/api/header_comments.h"
#include "harness/api/name_words.h"
#include "harness/api/object_kinds.h"

#define MOST_CHANGES 4
#define G REMEDY_GUESS
#define R REMEDY_RESTRICTION
#define W REMEDY_WORKAROUND

static const struct {
    const char *name;
    bool only_rises;
    enum remedy remedies[MOST_RELEASERS + 1];
    const char *meanings[MOST_RELEASERS + 2];
} types[] = {
    [RULE_NULL] = {"null", true, {0, REMEDY_NO_NULL, R}, {"may be NULL", "must not be NULL", "is better left NULL"}},
    [RULE_PASSING] = {"passing",
                      false,
                      {G, G, G, W, G},
                      {"stays with the caller", "is taken over on success", "is taken over",
                       "must be a part of the first object", "gains a reference"}},
    [RULE_KEEP] = {"keep",
                   false,
                   {G, G, W, W},
                   {"is borrowed", "must be released", "must not be changed", "is not to be used"}},
    [RULE_RELEASE] = {"release", false, {G, G, G, G, G, G}, {"is treated as usual", "", "", "", "", ""}},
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
    [RULE_LEAKS] = {"leaks", true, {0}, {"leaks nothing", "leaks, so inputs that call it are not checked for leaks"}},
    [RULE_MEMORY] = {"memory", true, {0}, {"copes with a failed allocation", "gets all the memory that it asks for"}},
    [RULE_DROPPED] = {"dropped", false, {0}, {"is called", "is left out"}},
    [RULE_PLAIN] = {"plain",
                    true,
                    {0},
                    {"uses the library's own expressions", "uses none of the library's expressions"}},
};

const int range_bounds[RANGE_USUAL][2] = {
    [RANGE_MODEST] = {-16, 70000}, [RANGE_NATURAL] = {0, 255}, [RANGE_SMALL] = {1, 16}};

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

static const Kind *kind_of(Rule rule)
{
    return rule.arg ? rule.arg->kind : rule.function->made;
}

static const char *stated_ownership(Rule rule)
{
    return json_text(rule.arg ? rule.arg->facts : rule.function->facts, "ownership");
}

static bool gives_new(Rule rule)
{
    const Function *function = rule.function;
    if (stated_ownership(rule))
        return g_str_equal(stated_ownership(rule), "owned");
    if (json_flag(rule.arg ? rule.arg->facts : function->facts, "constructs"))
        return true;
    if (comment_on_result(function) != DOCUMENTED_NOT)
        return comment_on_result(function) == DOCUMENTED_OWNED;
    return words_have(function->words,
                      "*new *create *alloc* parse* *open load* *dup dup* copy clone detach* from read* "
                      "decode* build make *init steal print* dump* encode* seriali* compile") ||
           (!function->subject && function->args->len > 0 &&
            !words_have(function->words, "get name *error desc* str*"));
}

static int guess_keep(Rule rule)
{
    bool is_constant = rule.arg ? rule.arg->type.constant : rule.function->result.constant;
    if (function_retains(rule.function))
        return KEEP_IGNORED;
    return kind_can_be_owned(kind_of(rule)) && (!is_constant || stated_ownership(rule)) && gives_new(rule)
               ? KEEP_OWNED
               : KEEP_BORROWED;
}

static int guess_release(Rule rule)
{
    const Kind *kind = kind_of(rule);
    /* Where references are counted, another object may hold one. */
    if (!kind || !gives_new(rule) ||
        (kind->destructor && (comment_names_destructor(rule.function, kind->destructor) ||
                              words_have(kind->destructor->words, "*unref *decref"))))
        return 0;
    each_of (Function, releaser, kind->releasers)
        if (comment_names_destructor(rule.function, releaser))
            return (int)releaser_index + 1;
    return 0;
}

static int guess_free(const Api *api, Rule rule)
{
    /* Without being told so, only a result that is plain memory is taken for the caller's. */
    bool is_freed = gives_new(rule) &&
                    (stated_ownership(rule) ? !kind_can_be_owned(kind_of(rule)) : !rule.arg && !rule.function->made);
    return !is_freed ? FREE_NOT : api->release_memory[0] ? FREE_BY_LIBRARY : FREE_BY_LIBC;
}

static bool may_be_part(Rule rule)
{
    return rule.arg != rule.function->subject &&
           words_have(rule.function->words, "del* remove detach* unlink erase replace after before swap move");
}

static int guess_passing(Rule rule)
{
    const Function *function = rule.function;
    const char *stated = stated_ownership(rule);
    if (stated)
        return g_str_equal(stated, "taken")              ? PASSING_GIVE
               : g_str_equal(stated, "taken-on-success") ? PASSING_GIVE_ON_SUCCESS
               : g_str_equal(stated, "referenced")       ? PASSING_RETAIN
                                                         : PASSING_USE;
    if (function_retains(function))
        return PASSING_RETAIN;
    if (rule.arg->role != ROLE_OBJECT || rule.arg->type.constant || !rule.arg->kind->destructor)
        return PASSING_USE;
    if (rule.arg == function->subject)
        return json_flag(rule.arg->facts, "freed") && function->args->len == 1 ? PASSING_GIVE_ON_SUCCESS : PASSING_USE;
    bool is_taken =
        comment_says_taken(function) || (words_have(function->words, "add append insert put push replace emit") &&
                                         !words_have(function->words, "ref* copy"));
    return is_taken ? PASSING_GIVE_ON_SUCCESS : PASSING_USE;
}

/* As with fread(), it is multiplied by the size before it, which is already that of the whole buffer. */
static bool counts_items(const Function *function, const Arg *arg)
{
    guint index = 0;
    const Arg *before =
        g_ptr_array_find(function->args, arg, &index) && index ? function->args->pdata[index - 1] : NULL;
    return before && before->role == ROLE_SIZE && g_str_equal(before->words, "size") &&
           text_matches(arg->words, "^(n ?items|nmemb|count)$");
}

static int guess_range(const Function *function, const Arg *arg)
{
    if (counts_items(function, arg))
        return RANGE_USUAL;
    if (arg->role == ROLE_STRUCT || arg->role == ROLE_FLAGS)
        return RANGE_NATURAL;
    return words_have(arg->words, "val* number num i n x y seed") || arg->type.size == 8
               ? (words_have(arg->words, "*size *len *length *count index idx") ? RANGE_MODEST : RANGE_ANY)
               : RANGE_MODEST;
}

static bool may_take_apart(const Function *function)
{
    return (function->frees && !words_have(function->words, "get is has")) ||
           words_have(function->words, "detach* remove unlink steal");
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
    case RULE_RELEASE:
        return guess_release(rule);
    case RULE_FREE:
        return guess_free(api, rule);
    case RULE_SUCCESS:
        return guess_success(api, function);
    case RULE_FORGET:
        each_of (Arg, arg, may_take_apart(function) ? function->args : NULL)
            if (arg->role == ROLE_OBJECT && !arg->type.constant)
                return FORGET_OTHERS;
        return FORGET_NOTHING;
    case RULE_PREPARED:
        return kind && kind->setup && words_have(kind->setup->words, "set attach bind use assign") &&
               function->reach >= 20 && !words_have(function->words, "set");
    case RULE_RANGE:
        return guess_range(function, rule.arg);
    case RULE_PADDING:
        if (rule.arg->partner)
            return PADDING_NONE;
        return (rule.arg->type.base == BASE_CHAR && rule.arg->type.length == 0) || rule.arg->role == ROLE_STRUCT
                   ? PADDING_ZERO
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

bool rule_from_key(const Api *api, const char *key, Rule *rule)
{
    g_autoptr(GMatchInfo) match = text_first_match(key, "^(.*) (-?\\d+) (\\w+)$");
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    const Function *function = parts ? api_function(api, parts[1]) : NULL;
    gint64 index = function ? g_ascii_strtoll(parts[2], NULL, 10) : 0;
    for (size_t i = 0; function && index < (gint64)function->args->len && i < G_N_ELEMENTS(types); i++) {
        *rule = (Rule){function, index < 0 ? NULL : function->args->pdata[index], (enum rule_type)i};
        if (g_str_equal(types[i].name, parts[3]))
            return true;
    }
    return false;
}

json_object *rule_entry(json_object *learnt, Rule rule)
{
    g_autofree char *key = key_of(rule);
    return json_member(learnt, key);
}

bool rule_is_stated(Rule rule)
{
    if (rule.type == RULE_RANGE)
        return json_member(rule.arg->facts, "most") != NULL;
    return rule.type >= RULE_PASSING && rule.type <= RULE_FREE && stated_ownership(rule);
}

static bool is_possible(const Api *api, Rule rule, int value)
{
    const Function *function = rule.function;
    const Kind *kind = kind_of(rule);
    switch (rule.type) {
    case RULE_NULL:
        return value != NULL_ALWAYS || (rule.arg && rule.arg->role == ROLE_CALLBACK);
    case RULE_PASSING:
        return value == PASSING_PART     ? may_be_part(rule)
               : value == PASSING_RETAIN ? kind && kind->destructor && !kind->in_place && !function->frees
                                         : !value || (kind_can_be_owned(kind) && !rule.arg->type.constant);
    case RULE_KEEP:
        if (value == KEEP_OWNED)
            return kind_can_be_owned(kind);
        /* Without the only source of a kind, all that takes one would be lost. */
        return value == KEEP_BORROWED ||
               (!words_have(function->words, "new create") && !function_is_sole_source(function) &&
                (value != KEEP_IGNORED || json_integer(function->facts, "uses") == 0));
    case RULE_RELEASE:
        return !value || rule_releaser(rule, value);
    case RULE_FREE:
        return value == FREE_NOT || value == FREE_BY_LIBC || api->release_memory[value - FREE_BY_LIBRARY];
    case RULE_ROOM:
        /* What is ample follows from the call's own data. */
        return value != ROOM_AMPLE || rule.arg->role != ROLE_OUTPUT || function_has_role(function, ROLE_BYTES);
    case RULE_FORGET:
        return value != FORGET_ALL || function->frees;
    default:
        return true;
    }
}

/* A contract that says "owned" leaves open which function releases it. */
static bool is_allowed(const Api *api, Rule rule, int value)
{
    int guessed = rule_is_stated(rule) ? guess(api, rule) : value;
    if (rule.type == RULE_RELEASE && rule_is_stated(rule))
        return !value || gives_new(rule);
    return rule.type == RULE_FREE ? !value == !guessed : value == guessed;
}

int rule_value(const Api *api, json_object *learnt, Rule rule)
{
    json_object *entry = rule_entry(learnt, rule);
    int value = (int)json_integer(entry, "value");
    bool holds = entry && is_allowed(api, rule, value) && (rule.type != RULE_RELEASE || is_possible(api, rule, value));
    return holds ? value : guess(api, rule);
}

const Function *rule_releaser(Rule rule, int value)
{
    const Kind *kind = kind_of(rule);
    if (!kind || value > (int)kind->releasers->len)
        return NULL;
    return value ? kind->releasers->pdata[value - 1] : kind->destructor;
}

const Function *product_releaser(const Api *api, json_object *learnt, const Function *function, const Arg *arg)
{
    Rule release = {function, arg, RULE_RELEASE};
    int value = rule_value(api, learnt, release);
    bool is_owned = value || (arg && arg->role == ROLE_FILL) ||
                    rule_value(api, learnt, (Rule){function, arg, RULE_KEEP}) == KEEP_OWNED;
    return is_owned ? rule_releaser(release, value) : NULL;
}

int rule_changes(json_object *learnt, Rule rule)
{
    return (int)json_integer(rule_entry(learnt, rule), "turns");
}

enum remedy rule_remedy(const Api *api, json_object *learnt, Rule rule, int value)
{
    int now = rule_value(api, learnt, rule);
    if (value == now || !is_possible(api, rule, value) || !is_allowed(api, rule, value) ||
        (types[rule.type].only_rises ? value < now : rule_changes(learnt, rule) >= MOST_CHANGES))
        return REMEDY_NONE;
    /* More room for a structure that is no more than values hides no defect: it was an array. */
    bool is_array = rule.type == RULE_ROOM && rule.arg->role == ROLE_STRUCT;
    each_of (Arg, field, is_array ? rule.arg->fields : NULL)
        is_array &= field->role != ROLE_OUTPUT;
    /* A call that only fetches may write the size without reading it, and expect the largest possible buffer. */
    if (rule.type == RULE_ROOM && rule.arg->role == ROLE_OUTPUT && rule.arg->partner &&
        rule.arg->partner->type.depth == 1 && rule.function->subject && words_have(rule.function->words, "get"))
        return REMEDY_RESTRICTION;
    return is_array ? REMEDY_GUESS : types[rule.type].remedies[value];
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
    const char *subject = rule.arg ? rule.arg->name : is_result ? "its result" : "it";
    if (rule.type == RULE_RELEASE && value)
        return g_strdup_printf("%s: %s must be released with %s", rule.function->name, subject,
                               rule_releaser(rule, value)->name);
    return g_strdup_printf("%s: %s %s", rule.function->name, subject, types[rule.type].meanings[value]);
}

void rule_keep_local(json_object *learnt, Rule rule)
{
    json_set_flag(rule_entry(learnt, rule), "local", true);
}

void learnt_rules_merge(json_object *learnt, json_object *newer, bool local)
{
    if (!newer)
        return;
    json_object_object_foreach (newer, key, entry) {
        json_object *older = json_member(learnt, key);
        int64_t lead = json_integer(entry, "turns") - json_integer(older, "turns");
        if (json_flag(entry, "local") == local &&
            (lead > 0 || (lead == 0 && json_integer(entry, "tries") > json_integer(older, "tries"))))
            json_object_object_add(learnt, key, json_object_get(entry));
    }
}

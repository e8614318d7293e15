#include "harness/api/inferred_rules.h"

#include "common/base/text.h"
#include "harness/api/name_words.h"

#define MOST_TURNS 4
#define G REMEDY_GUESS
#define R REMEDY_RESTRAINT
#define W REMEDY_WORKAROUND

static const struct {
    const char *name;
    bool only_rises;
    enum remedy remedies[5];
    const char *meanings[6];
} types[] = {
    [KNOB_NULL] = {"null", true, {0, REMEDY_NO_NULL, R}, {"may be NULL", "must not be NULL", "is better left NULL"}},
    [KNOB_PASSING] = {"passing",
                      false,
                      {G, G, G, W},
                      {"stays with the caller", "is taken over on success", "is taken over",
                       "must be a part of the first object"}},
    [KNOB_KEEP] = {"keep",
                   false,
                   {G, G, W, W},
                   {"is borrowed", "must be released", "must not be changed", "is not to be used"}},
    [KNOB_FREE] = {"free",
                   false,
                   {G, G, G, G},
                   {"is borrowed", "must be freed by the library", "must be freed by the library's other function",
                    "must be freed"}},
    [KNOB_SUCCESS] = {"success",
                      false,
                      {G, G, G, G},
                      {"does not tell of failure", "is zero on failure", "is zero on success",
                       "is negative on failure"}},
    [KNOB_FORGET] = {"forget",
                     true,
                     {0, G, R},
                     {"frees nothing", "may free what was borrowed", "may free even its subject"}},
    [KNOB_PREPARED] = {"prepared", true, {0, R}, {"works on a new object", "needs an object that was set up"}},
    [KNOB_RANGE] = {"range",
                    true,
                    {0, R, R, R, W},
                    {"may be anything", "must be modest", "must not be negative or large", "must be small and positive",
                     "must be as usual"}},
    [KNOB_PADDING] = {"padding", true, {0, W, W}, {"needs no padding", "must end in a zero", "must be padded"}},
    [KNOB_ROOM] = {"room", true, {0, W, W, W}, {"may be short", "must be ample", "must be large", "must be huge"}},
    [KNOB_RETIRE] = {"retire",
                     true,
                     {0, W, W},
                     {"leaves its object usable", "spoils its object on failure",
                      "must be the last call on its object"}},
    [KNOB_DROPPED] = {"dropped", false, {0}, {"is called", "is left out"}},
    [KNOB_PLAIN] = {"plain",
                    true,
                    {0},
                    {"uses the library's own expressions", "uses none of the library's expressions"}},
};

int knob_value_count(enum knob_type type)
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

static int guess_keep(Knob knob)
{
    const Kind *kind = knob.arg ? knob.arg->kind : knob.function->made;
    bool is_constant = knob.arg ? knob.arg->type.constant : knob.function->result.constant;
    return kind_can_be_owned(kind) && !is_constant && gives_new(knob.function) ? KEEP_OWNED : KEEP_BORROWED;
}

static bool may_be_part(Knob knob)
{
    return knob.arg != knob.function->subject &&
           words_have(knob.function->words, "del* remove detach* unlink erase replace after before swap move");
}

static int guess_passing(Knob knob)
{
    bool is_taken = knob.arg->role == ROLE_OBJECT && knob.arg != knob.function->subject && !knob.arg->type.constant &&
                    knob.arg->kind->destructor &&
                    words_have(knob.function->words, "add append insert put push replace emit") &&
                    !words_have(knob.function->words, "ref* copy");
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

static int guess(const Api *api, Knob knob)
{
    const Function *function = knob.function;
    const Kind *kind = function->subject ? function->subject->kind : NULL;
    switch (knob.type) {
    case KNOB_PASSING:
        return guess_passing(knob);
    case KNOB_KEEP:
        return guess_keep(knob);
    case KNOB_FREE:
        return !gives_new(function) || knob.arg || function->made ? FREE_NOT
               : api->release_memory[0]                           ? FREE_BY_LIBRARY
                                                                  : FREE_BY_LIBC;
    case KNOB_SUCCESS:
        return guess_success(api, function);
    case KNOB_FORGET:
        each_of (Arg, arg, function->frees && !words_have(function->words, "get is has") ? function->args : NULL)
            if (arg->role == ROLE_OBJECT && !arg->type.constant)
                return FORGET_OTHERS;
        return FORGET_NOTHING;
    case KNOB_PREPARED:
        return kind && kind->setup && words_have(kind->setup->words, "set attach bind use assign") &&
               function->reach >= 20 && !words_have(function->words, "set");
    case KNOB_RANGE:
        return guess_range(knob.arg);
    case KNOB_PADDING:
        return knob.arg->partner                                                   ? PADDING_NONE
               : knob.arg->type.base == BASE_CHAR || knob.arg->role == ROLE_STRUCT ? PADDING_ZERO
                                                                                   : PADDING_AMPLE;
    case KNOB_ROOM:
        return knob.arg->partner || knob.arg->role != ROLE_OUTPUT ? ROOM_ANY : ROOM_LARGE;
    default:
        return 0;
    }
}

static char *key_of(Knob knob)
{
    guint index = 0;
    bool has_arg = g_ptr_array_find(knob.function->args, knob.arg, &index);
    return g_strdup_printf("%s %d %s", knob.function->id, has_arg ? (int)index : -1, types[knob.type].name);
}

static json_object *lesson_of(json_object *lessons, Knob knob)
{
    g_autofree char *key = key_of(knob);
    return json_member(lessons, key);
}

int knob_value(const Api *api, json_object *lessons, Knob knob)
{
    json_object *lesson = lesson_of(lessons, knob);
    return lesson ? (int)json_integer(lesson, "value") : guess(api, knob);
}

int knob_turns(json_object *lessons, Knob knob)
{
    return (int)json_integer(lesson_of(lessons, knob), "turns");
}

enum remedy knob_remedy(const Api *api, json_object *lessons, Knob knob, int value)
{
    int now = knob_value(api, lessons, knob);
    const Kind *kind = knob.arg ? knob.arg->kind : knob.function->made;
    bool can_own = kind_can_be_owned(kind);
    bool is_impossible =
        (knob.type == KNOB_KEEP && value == KEEP_OWNED && !can_own) ||
        (knob.type == KNOB_FREE && value > FREE_NOT && value < FREE_BY_LIBC &&
         !api->release_memory[value - FREE_BY_LIBRARY]) ||
        (knob.type == KNOB_NULL && value == NULL_ALWAYS && !(knob.arg && knob.arg->role == ROLE_CALLBACK)) ||
        (knob.type == KNOB_KEEP && value >= KEEP_READ_ONLY && words_have(knob.function->words, "new create")) ||
        (knob.type == KNOB_KEEP && value == KEEP_IGNORED && json_integer(knob.function->facts, "uses") > 0) ||
        (knob.type == KNOB_FORGET && value == FORGET_ALL && !knob.function->frees) ||
        (knob.type == KNOB_PASSING && (value == PASSING_PART ? !may_be_part(knob) : value && !can_own));
    if (value == now || is_impossible ||
        (types[knob.type].only_rises ? value < now : knob_turns(lessons, knob) >= MOST_TURNS))
        return REMEDY_NONE;
    return types[knob.type].remedies[value];
}

void knob_turn(json_object *lessons, Knob knob, int value)
{
    g_autofree char *key = key_of(knob);
    json_object *lesson = json_map(lessons, key);
    json_set_integer(lesson, "value", value);
    json_set_integer(lesson, "turns", json_integer(lesson, "turns") + 1);
}

char *knob_describe(Knob knob, int value)
{
    bool is_result = !knob.arg && knob.type >= KNOB_KEEP && knob.type <= KNOB_SUCCESS;
    return g_strdup_printf("%s: %s %s", knob.function->name,
                           knob.arg    ? knob.arg->name
                           : is_result ? "its result"
                                       : "it",
                           types[knob.type].meanings[value]);
}

void knob_keep_local(json_object *lessons, Knob knob)
{
    json_set_flag(lesson_of(lessons, knob), "local", true);
}

void lessons_merge(json_object *lessons, json_object *newer, bool local)
{
    if (!newer)
        return;
    json_object_object_foreach (newer, key, lesson)
        if (json_flag(lesson, "local") == local &&
            json_integer(lesson, "turns") > json_integer(json_member(lessons, key), "turns"))
            json_object_object_add(lessons, key, json_object_get(lesson));
}

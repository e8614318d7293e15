#include "harness/plain/plain_values.h"

#include <string.h>

#include "common/base/text.h"
#include "harness/api/name_words.h"
#include "harness/plain/call_purposes.h"
#include "harness/plain/example_usage.h"

#define MOST_CHOICES 8
#define MOST_FLAGS 20
#define MOST_FIELDS 6
#define LONGEST_TEXT 24
#define NULL_SHARE 0.34
#define LARGEST_SIDE "256"
#define AMOUNTS "*size *len *length max* limit depth"

static const char *plain_type(const Type *type)
{
    return type->reference ? type->content : type->spelling;
}

static const char *last_part(const Arg *arg)
{
    const char *name = strrchr(arg->name, '.') ? strrchr(arg->name, '.') + 1 : arg->name;
    return *name ? name : "value";
}

static const char *one_of(PlainPlan *plan, Step *step, const Arg *arg, GPtrArray *values)
{
    g_ptr_array_set_size(values, (int)MIN(values->len, MOST_CHOICES));
    if (values->len <= 1)
        return values->len ? values->pdata[0] : NULL;
    const char *option = plan_option(plan, last_part(arg), 1);
    if (values->len == 2)
        return plan_text(plan, "%s %% 2 ? %s : %s", option, (char *)values->pdata[1], (char *)values->pdata[0]);
    const char *type = arg->type.depth && !arg->type.reference ? "char *const" : plain_type(&arg->type);
    const char *table =
        plan_text(plan, "static const %s " PLAIN_RESULT "[] = {%s};", type, plan_join(plan, ", ", values));
    return plan_text(plan, "%s[%s %% %u]", plan_define(plan, step, plan_text(plan, "%s_values", last_part(arg)), table),
                     option, values->len);
}

static void include_text(GPtrArray *texts, const char *text)
{
    if (!g_ptr_array_find_with_equal_func(texts, text, g_str_equal, NULL))
        g_ptr_array_add(texts, (char *)text);
}

static bool is_sentinel(const char *constant)
{
    return text_matches(constant,
                        "(?i)(^|::)_|(^|_|::)(max|count|last|num|size|sentinel|force_?\\w*)$|(^|_)(NUM|MAX)_");
}

static const char *enumerator(PlainPlan *plan, Step *step, const Arg *arg, const GPtrArray *shown)
{
    json_object *names = json_member(json_member(plan->api->json, "enums"), arg->type.key);
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    each_of (const char, value, shown)
        if (json_has_text(names, value))
            include_text(values, value);
    json_each (name, names)
        if (name_index == 0 || !is_sentinel(json_object_get_string(name)))
            include_text(values, json_object_get_string(name));
    return one_of(plan, step, arg, values);
}

/* NULL for a macro, and for an enumeration that no function takes. */
static json_object *enumeration_of(const PlainPlan *plan, const char *constant)
{
    json_object *enums = json_member(plan->api->json, "enums");
    if (!enums)
        return NULL;
    json_object_object_foreach (enums, key, names)
        if (key && json_has_text(names, constant))
            return names;
    return NULL;
}

/* The length of the longest start of the first constant that ends with an underscore, and that most others share. */
static size_t family_stem(const GPtrArray *constants)
{
    const char *first = constants->len ? constants->pdata[0] : "";
    for (size_t stem = strlen(first); stem > 0; stem--) {
        guint members = 0;
        each_of (const char, constant, first[stem - 1] == '_' ? constants : NULL)
            members += shared_start(constant, first) >= stem;
        if (4 * members >= 3 * constants->len)
            return stem;
    }
    return 0;
}

/* The constants that the library's own code passes, and the others of their family. */
static GPtrArray *constants_like(PlainPlan *plan, const Arg *arg, const GPtrArray *shown)
{
    GPtrArray *constants = plan_list(plan);
    each_of (const char, value, shown) {
        text_each_match (match, *value == '"' ? "" : value, "(?<![\\w.])[A-Za-z]\\w+") {
            g_autofree char *name = g_match_info_fetch(match, 0);
            include_text(constants, plan_text(plan, "%s", name));
        }
    }
    json_each (value, json_member(arg->facts, "values"))
        if (g_ascii_isalpha(*json_object_get_string(value)))
            include_text(constants, json_object_get_string(value));
    const char *first = constants->len ? constants->pdata[0] : "";
    size_t stem = family_stem(constants);
    bool has_family = stem > 0 && (first + stem > strchr(first, '_') + 1 || strstr(first, "FLAG"));
    json_each (name, has_family ? json_member(plan->api->json, "constants") : NULL)
        if (shared_start(json_object_get_string(name), first) >= stem && constants->len < 2 * MOST_FLAGS &&
            enumeration_of(plan, json_object_get_string(name)) == enumeration_of(plan, first) &&
            !text_matches(json_object_get_string(name), "MAX|DEFAULT|SIZE|DEPTH|LAST|HUGE"))
            include_text(constants, json_object_get_string(name));
    return constants;
}

/* With no example, constants that are named after the function or the argument are taken for its flags. */
static void add_namesakes(PlainPlan *plan, const Function *function, const Arg *arg, GPtrArray *flags)
{
    const char *singular = arg->role == ROLE_FLAGS || !g_str_has_suffix(arg->words, "s")
                               ? NULL
                               : plan_text(plan, "^\\w+ %.*s \\w", (int)strlen(arg->words) - 1, arg->words);
    json_each (name, json_member(plan->api->json, "constants")) {
        const char *constant = json_object_get_string(name);
        const char *words = name_words(constant);
        bool is_namesake =
            g_str_has_prefix(words, function->words) || (singular && g_regex_match_simple(singular, words, 0, 0));
        if (flags->len < MOST_FLAGS && is_namesake && !is_sentinel(constant))
            include_text(flags, constant);
    }
}

/* Functions that differ only in where their data is take the same flags. */
static bool are_siblings(const Function *first, const Function *second)
{
    const char *last = strrchr(first->words, ' ');
    size_t stem = last && words_have(last + 1, "mem* buf* string file fd stream") ? (size_t)(last - first->words)
                                                                                  : strlen(first->words) - 1;
    const char *prefix_end = strchr(first->words, ' ');
    return first != second && prefix_end && stem > (size_t)(prefix_end - first->words) + 3 &&
           shared_start(first->words, second->words) >= stem;
}

static int by_name(const void *first, const void *second)
{
    return strcmp(*(char *const *)first, *(char *const *)second);
}

/* Sorted, so that calls with the same flags share one mask. */
static const char *mix_of(PlainPlan *plan, Step *step, const Arg *arg, GPtrArray *flags)
{
    g_ptr_array_sort(flags, by_name);
    const char *option = plan_option(plan, last_part(arg), 4);
    if (flags->len <= 2)
        return plan_text(plan, flags->len == 1 ? "%s & %s" : "%s & (%s)", option, plan_join(plan, " | ", flags));
    const char *mask = plan_text(plan, "static const uint32_t " PLAIN_RESULT " = %s;", plan_join(plan, " | ", flags));
    return plan_text(plan, "%s & %s", option,
                     plan_define(plan, step, plan_text(plan, "known_%s", last_part(arg)), mask));
}

static const char *flags_for(PlainPlan *plan, Step *step, const Function *function, const Arg *arg,
                             const GPtrArray *shown)
{
    g_autoptr(GPtrArray) values = g_ptr_array_copy((GPtrArray *)shown, NULL, NULL);
    each_of (Function, sibling, plan->api->functions) {
        each_of (Arg, other, are_siblings(function, sibling) ? sibling->args : NULL)
            if (other->role == arg->role && g_str_equal(other->name, arg->name))
                g_ptr_array_extend_and_steal(values, usage_values(plan->api, sibling, other));
    }
    GPtrArray *flags = constants_like(plan, arg, values);
    if (flags->len == 0)
        add_namesakes(plan, function, arg, flags);
    /* The input must never make the library fetch something. */
    const char *offline = NULL;
    each_of (const char, flag, flags)
        offline = text_matches(flag, "_(NO_?NET(WORK)?|OFFLINE)$") ? flag : offline;
    g_ptr_array_remove(flags, (char *)offline);
    g_ptr_array_set_size(flags, (int)MIN(flags->len, MOST_FLAGS));
    if (flags->len == 0)
        return offline;
    const char *mix = mix_of(plan, step, arg, flags);
    return offline ? plan_text(plan, "%s | (%s)", offline, mix) : mix;
}

const char *value_of_field(PlainPlan *plan, Step *step, json_object *field, const GPtrArray *shown)
{
    Arg arg = {.name = json_text(field, "name"), .type = type_from_json(json_member(field, "type"))};
    const char *first = shown->pdata[0], *end = strrchr(first, '_');
    if (arg.type.depth > 0 || words_have(name_words(arg.name), "version"))
        return first;
    const char *stem = end ? plan_text(plan, "%.*s_FLAG_", (int)(end - first), first) : NULL;
    g_autoptr(GPtrArray) flags = g_ptr_array_new(), values = g_ptr_array_copy((GPtrArray *)shown, NULL, NULL);
    json_each (name, stem ? json_member(plan->api->json, "constants") : NULL)
        if (g_str_has_prefix(json_object_get_string(name), stem) && flags->len < MOST_FLAGS)
            include_text(flags, json_object_get_string(name));
    return flags->len > 0 ? mix_of(plan, step, &arg, flags) : one_of(plan, step, &arg, values);
}

const char *value_ignoring_checksums(const PlainPlan *plan, const Function *function, const Arg *arg)
{
    g_autoptr(GPtrArray) shown = usage_values(plan->api, function, arg);
    each_of (const char, value, shown)
        if (text_matches(value, "^\\w+$") && words_have(name_words(value), "crc checksum* adler") &&
            words_have(name_words(value), "ignore skip quiet") && !words_have(name_words(value), "discard"))
            return value;
    return NULL;
}

static bool is_flags(const Arg *arg, const GPtrArray *shown)
{
    bool is_combined = false;
    each_of (const char, value, shown)
        is_combined |= strchr(value, '|') != NULL;
    return arg->role == ROLE_FLAGS || is_combined || words_have(arg->words, "transforms features");
}

static const char *number_for(PlainPlan *plan, Step *step, const Arg *arg, const GPtrArray *shown)
{
    if (words_have(arg->words, "*width *height"))
        return step->is_essential ? LARGEST_SIDE : PLAIN_IMAGE_SIDE;
    if (words_have(arg->words, "*level quality accel*"))
        return plan_text(plan, "%s %% 13", plan_option(plan, last_part(arg), 1));
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    /* Where names are usual, a number only repeats one of them. */
    bool is_named = shown->len > 0 && g_ascii_isalpha(*(char *)shown->pdata[0]);
    each_of (const char, value, shown)
        if (*value != '"' && !g_str_equal(value, "NULL") && !(is_named && text_matches(value, "^-?\\d+$")))
            include_text(values, value);
    each_of (const char, constant, constants_like(plan, arg, shown))
        include_text(values, constant);
    if (values->len > 0)
        return one_of(plan, step, arg, values);
    step->guesses_value = true;
    if (arg->type.base == BASE_CHAR)
        return "':'";
    return words_have(arg->words, AMOUNTS) ? "64" : arg->role == ROLE_REAL ? "1" : "0";
}

bool value_may_be_free(const Arg *arg)
{
    return (arg->role == ROLE_NUMBER || arg->role == ROLE_REAL) && arg->type.base != BASE_CHAR &&
           words_have(arg->words, "*type mode kind method intent style strategy action gamma scale factor") &&
           !words_have(arg->words, AMOUNTS);
}

const char *value_free(PlainPlan *plan, const Arg *arg, bool is_small)
{
    const char *option = plan_option(plan, last_part(arg), 1);
    return plan_text(plan, arg->role == ROLE_REAL ? "1 + %s / 64.0" : is_small ? "%s %% 4" : "%s", option);
}

/* The arena's contract states its range. */
static const char *number_within(PlainPlan *plan, const Arg *arg)
{
    gint64 least = json_integer(arg->facts, "least"), count = json_integer(arg->facts, "most") - least + 1;
    const char *option = plan_option(plan, last_part(arg), count <= 1 << 8 ? 1 : count <= 1 << 16 ? 2 : 4);
    return plan_text(plan, "(%s)(%" G_GINT64_FORMAT " + (int64_t)%s %% %" G_GINT64_FORMAT ")", plain_type(&arg->type),
                     least, option, count);
}

const char *value_of_scalar(PlainPlan *plan, Step *step, const Function *function, const Arg *arg)
{
    if (json_member(arg->facts, "most"))
        return number_within(plan, arg);
    g_autoptr(GPtrArray) shown = usage_values_or_alike(plan->api, function, arg);
    if (step->is_essential && !purpose_limits(function) && shown->len > 0) {
        const char *ignoring = value_ignoring_checksums(plan, function, arg);
        return ignoring ? ignoring : shown->pdata[0];
    }
    /* They tell a writer how the caller's data is laid out, and that is as the reader has left it. */
    if (purpose_writes(function) && words_have(arg->words, "transforms"))
        return "0";
    if (arg->role != ROLE_CHOICE && words_have(arg->words, "future reserved unused"))
        return "0";
    if (arg->role == ROLE_BOOL)
        return plan_text(plan, "%s %% 2", plan_option(plan, last_part(arg), 1));
    if (arg->role == ROLE_CHOICE)
        return enumerator(plan, step, arg, shown);
    const char *flags = is_flags(arg, shown) ? flags_for(plan, step, function, arg, shown) : NULL;
    return flags ? flags : arg->role == ROLE_FLAGS && shown->len == 0 ? "0" : number_for(plan, step, arg, shown);
}

bool value_may_be_null(const PlainPlan *plan, const Function *function, const Arg *arg)
{
    return arg->type.depth > 0 && !arg->type.reference && usage_null_share(plan->api, function, arg) >= NULL_SHARE;
}

const char *value_of_text(PlainPlan *plan, Step *step, const Function *function, const Arg *arg)
{
    g_autoptr(GPtrArray) shown = usage_values(plan->api, function, arg), values = g_ptr_array_new();
    bool is_text = arg->type.base == BASE_CHAR && arg->type.constant && !arg->partner;
    if (is_text && words_have(arg->words, "mode")) {
        each_of (const char, value, shown)
            if (g_str_has_prefix(value, "\"r") && !strchr(value, '+'))
                return value;
        return "\"r\"";
    }
    /* Here even NULL may stand for a real one. */
    if (words_have(arg->words, "dev* source host* iface interface addr* port"))
        return NULL;
    bool names_file = arg->role == ROLE_PATH || words_have(arg->words, "url uri base");
    if (value_may_be_null(plan, function, arg) ||
        (json_flag(arg->facts, "tested") && (names_file || (step->reads_input && shown->len == 0))))
        g_ptr_array_add(values, "NULL");
    /* Tests mostly name the encodings that their own source can be written in. */
    for (char **name = WORDS("\"UTF-8\"", "\"UTF-16LE\"", "\"UTF-16BE\"", "\"ISO-8859-1\"", "\"US-ASCII\"");
         *name && is_text && words_have(arg->words, "encoding charset"); name++)
        g_ptr_array_add(values, *name);
    each_of (const char, value, is_text && !names_file ? shown : NULL)
        if (*value == '"' && strlen(value) <= LONGEST_TEXT && values->len < MOST_CHOICES / 2)
            g_ptr_array_add(values, (char *)value);
    /* Beside the input, such a text is only a name for messages. */
    if (values->len == 0 && is_text && step->reads_input && words_have(arg->words, "*name"))
        return "\"input\"";
    return one_of(plan, step, arg, values);
}

static void fill_fields(PlainPlan *plan, Step *step, const Function *function, const Arg *arg, const char *variable)
{
    int filled = 0;
    each_of (Arg, field, arg->fields) {
        bool is_known = field->role == ROLE_CHOICE || field->role == ROLE_BOOL || words_have(field->words, "*level");
        if ((is_known && filled++ < MOST_FIELDS) || json_member(field->facts, "most"))
            g_ptr_array_add(step->preparation, (char *)plan_text(plan, "%s.%s = %s;", variable, field->name,
                                                                 value_of_scalar(plan, step, function, field)));
    }
}

const char *value_of_struct(PlainPlan *plan, Step *step, const Function *function, const Arg *arg)
{
    bool is_read = arg->type.constant || arg->type.depth == 0, has_choices = false;
    each_of (Arg, field, is_read && step->reads_input ? arg->fields : NULL)
        has_choices |= field->role == ROLE_CHOICE || field->role == ROLE_BOOL || json_member(field->facts, "most");
    bool is_pointer = !arg->type.reference && arg->type.depth > 0;
    bool may_be_null = is_pointer && (value_may_be_null(plan, function, arg) || json_flag(arg->facts, "tested"));
    /* Black is as valid as any other colour. A setter may keep the address. */
    if (is_read && is_pointer && !plan->api->cxx && words_have(arg->words, "background color colour")) {
        const char *black =
            plan_define(plan, step, "black", plan_text(plan, "static const %s " PLAIN_RESULT ";", arg->type.key));
        return may_be_null && step->role != STEP_SETTER
                   ? plan_text(plan, "%s %% 2 ? &%s : NULL", plan_option(plan, last_part(arg), 1), black)
                   : plan_text(plan, "&%s", black);
    }
    if (!has_choices && is_read && may_be_null)
        return step->role == STEP_SETTER ? NULL : "NULL";
    if (step->role == STEP_SETTER || arg->type.array)
        return NULL;
    const char *variable = plan_variable(plan, arg->name);
    g_ptr_array_add(step->preparation,
                    (char *)plan_text(plan, "%s = {%s};", plan_declaration(plan, arg->type.key, variable),
                                      plan->api->cxx ? "" : "0"));
    if (has_choices)
        fill_fields(plan, step, function, arg, variable);
    step->guesses_value |= is_read && !has_choices;
    step->gives_memory |= !is_read;
    return arg->type.depth == 0 || arg->type.reference ? variable : plan_text(plan, "&%s", variable);
}

static const char *stub_head(PlainPlan *plan, const Arg *arg, const GPtrArray *names)
{
    g_autoptr(GPtrArray) params = g_ptr_array_new();
    json_each (param, json_member(arg->type.signature, "params"))
        g_ptr_array_add(params, (char *)plan_declaration(plan, json_text(json_member(param, "type"), "spelling"),
                                                         names->pdata[param_index]));
    const char *result = json_text(json_member(arg->type.signature, "result"), "spelling");
    return plan_text(plan, "static %s(%s)", plan_declaration(plan, result, PLAIN_RESULT),
                     params->len ? plan_join(plan, ", ", params) : "void");
}

static GPtrArray *numbered_params(PlainPlan *plan, const Arg *arg)
{
    GPtrArray *names = plan_list(plan);
    json_each (param, json_member(arg->type.signature, "params"))
        g_ptr_array_add(names, (char *)plan_text(plan, "%c", 'a' + (int)(param_index % 26)));
    return names;
}

const char *value_of_callback(PlainPlan *plan, Step *step, const Arg *arg)
{
    Type result = type_from_json(json_member(arg->type.signature, "result"));
    /* The caller of one that reads or fills something relies on that. */
    if (words_have(arg->words, "read* write* seek* *alloc alloc*"))
        return NULL;
    step->guesses_value |= result.base != BASE_VOID;
    const char *body = result.base == BASE_VOID   ? "{}"
                       : result.base == BASE_ENUM ? plan_text(plan, "{ return (%s)0; }", result.spelling)
                                                  : "{ return 0; }";
    g_autofree char *event =
        text_capture(name_words(arg->type.spelling), "^\\w+ (.+?)(?: (?:handler|func|fn|callback|cb|ptr|t))+$");
    return plan_define(plan, step, plan_text(plan, "on %s", event ? event : last_part(arg)),
                       plan_text(plan, "%s %s", stub_head(plan, arg, numbered_params(plan, arg)), body));
}

const char *value_of_read_callback(PlainPlan *plan, Step *step, const Arg *arg, const char *data, const char *size)
{
    GPtrArray *names = numbered_params(plan, arg);
    int buffer = -1, room = -1;
    json_each (param, json_member(arg->type.signature, "params")) {
        Type type = type_from_json(json_member(param, "type"));
        if (type_is_bytes(&type) && !type.constant && room < 0)
            buffer = (int)param_index;
        else if (type.base == BASE_INTEGER && type.depth == 0 && buffer >= 0 && room < 0)
            room = (int)param_index;
        else if (room >= 0 && type.base == BASE_INTEGER)
            return NULL;
    }
    if (room < 0 || type_from_json(json_member(arg->type.signature, "result")).base != BASE_INTEGER)
        return NULL;
    names->pdata[buffer] = "into";
    names->pdata[room] = "room";
    const char *rest =
        plan_define(plan, step, "unread", "static struct { const uint8_t *data; size_t size; } " PLAIN_RESULT ";");
    g_ptr_array_add(step->prologue, (char *)plan_text(plan, "%s.data = (const uint8_t *)%s;", rest, data));
    g_ptr_array_add(step->prologue, (char *)plan_text(plan, "%s.size = %s;", rest, size));
    return plan_define(plan, step, "read_input",
                       plan_text(plan,
                                 "%s\n{\n    size_t count = (size_t)room < unread.size ? (size_t)room : unread.size;\n"
                                 "    memcpy(into, unread.data, count);\n    unread.data += count;\n"
                                 "    unread.size -= count;\n    return count;\n}",
                                 stub_head(plan, arg, names)));
}

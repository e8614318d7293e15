#include "harness/plain/call_purposes.h"

#include <string.h>

#include "common/base/text.h"
#include "harness/api/name_words.h"
#include "harness/api/object_kinds.h"

#define LEAST_STREAM_REACH 40
#define MOST_INVERSES 3

#define PARSES                                                                                                         \
    "*parse parse* read* load* decode* *decompress decompress* uncompress* inflate unpack* deseriali* unmarshal* "     \
    "unescape "                                                                                                        \
    "compile *comp tokeni* lex scan minify validate feed consume process import eval*"
#define OPENS "*open open* from"
#define ENCODES "compress* deflate encode* pack escape"
#define WRITES                                                                                                         \
    "*write write* writ* *save save* *dump dump* *print print* emit* seriali* put flush spew store export " ENCODES
#define CHANGES                                                                                                        \
    "add* insert append prepend remove del* detach* replace set* put unlink unset reset* clear *free free* ref unref " \
    "retain attach register push pop *close close* destroy* release *init initiali* cleanup stop pause skip resume "   \
    "swap "                                                                                                            \
    "move link make "                                                                                                  \
    "merge sort rename *alloc grow shrink lock unlock error warning abort exit inject send* sleep wait *loop"
#define LOOKS                                                                                                          \
    "get* is has count* num* size length name* type value depth version find* lookup *print print* *dump dump* to "    \
    "compare equal*"
#define RELEASES                                                                                                       \
    "*free free* *delete *destroy destroy* *dealloc dealloc* del put *release *dispose *close *unref *decref end "     \
    "fini "                                                                                                            \
    "*deinit *cleanup finali* done term*"

bool kind_is_declared(const Kind *kind)
{
    bool has_version = false;
    json_each (field, kind->constructors->len == 0 && !json_flag(kind->record, "class")
                          ? json_member(kind->record, "fields")
                          : NULL)
        has_version |= g_str_equal(json_text(field, "name"), "version");
    return has_version;
}

bool purpose_is_callable(const Function *function)
{
    if (!function->unusable || function->is_off_limits || json_flag(function->facts, "variadic"))
        return !function->unusable;
    bool declares = false;
    each_of (Arg, arg, function->args) {
        if (arg->role == ROLE_UNKNOWN)
            return false;
        declares |= arg->role == ROLE_OBJECT && kind_is_declared(arg->kind);
    }
    return declares;
}

static bool reads_by_callback(const Arg *arg)
{
    return arg->role == ROLE_CALLBACK && words_have(arg->words, "read* input*");
}

/* A buffer with its size is best, and a file's name worst. Keys, dictionaries and the like only go with the data. */
static int fitness_as_input(const Arg *arg)
{
    /* The input must never name a device or a host. */
    if (words_have(arg->words, "dev device host* iface interface server addr address"))
        return 0;
    if (arg->role == ROLE_BYTES && words_have(arg->words, "dict* key name mode encoding url uri prefix format fmt"))
        return arg->partner ? 0 : words_have(arg->words, "uri url");
    if (arg->role == ROLE_BYTES)
        return arg->partner ? 6 : arg->type.base != BASE_VOID ? 2 : 0;
    if (arg->role == ROLE_CONTAINER)
        return arg->type.base == BASE_OSTREAM ? 0 : 5;
    if (arg->role == ROLE_FILE || arg->role == ROLE_DESCRIPTOR)
        return words_have(arg->words, "out* dst dest* err* log") ? 0 : 4;
    return arg->role == ROLE_PATH || reads_by_callback(arg) ? 3 : 0;
}

bool purpose_attaches_input(const Function *function)
{
    return function->subject && !function_product(function) && function->result.depth == 0 &&
           words_have(function->words, "input src source io") && !words_have(function->words, PARSES " get");
}

bool purpose_attaches_output(const Function *function)
{
    return function->subject && !function_product(function) && function_has_role(function, ROLE_FILE) &&
           words_have(function->words, "output dest dst io");
}

bool purpose_writes(const Function *function)
{
    return words_have(function->words, WRITES) && !words_have(function->words, "read decode load");
}

const Arg *purpose_input(const Function *function)
{
    if (!purpose_is_callable(function))
        return NULL;
    const Arg *subject = function->subject, *best = NULL;
    each_of (Arg, arg, function->args)
        best = fitness_as_input(arg) > (best ? fitness_as_input(best) : 0) ? arg : best;
    if (!best && subject && subject->kind->stream && function->reach >= LEAST_STREAM_REACH)
        return words_have(function->words, CHANGES " end params copy sync") ||
                       function_has_role(function, ROLE_CALLBACK)
                   ? NULL
                   : subject;
    if (!best || words_have(function->words, "dict* *dict live remote connect socket"))
        return NULL;
    bool is_memory = best->role == ROLE_BYTES || best->role == ROLE_CONTAINER;
    bool is_bare_text = best->role == ROLE_BYTES && !best->partner;
    /* The input must never name a file or a host. */
    if (is_bare_text && words_have(function->words, "*file *filename *path fetch dev* host* catalog* entity dtd"))
        return NULL;
    if (words_have(function->words, ENCODES) && purpose_writes(function))
        return is_memory ? best : NULL;
    if (purpose_writes(function))
        return NULL;
    if (purpose_attaches_input(function) || words_have(function->words, PARSES))
        return best;
    if (is_bare_text)
        return words_have(function->words, "from") && !subject ? best : NULL;
    if (subject)
        return words_have(function->words, OPENS) && !words_have(function->words, "set add") ? best : NULL;
    if (words_have(function->words, "string str strn* strdup init initiali*") && !words_have(function->words, "from"))
        return NULL;
    return function_product(function) || (is_memory && best->type.constant) ? best : NULL;
}

bool purpose_takes_image_size(const Function *function)
{
    int sides = 0;
    each_of (Arg, arg, function->args)
        sides += arg->role == ROLE_NUMBER && words_have(arg->words, "*width *height");
    return sides == 2;
}

bool field_is_length(json_object *field)
{
    Type type = type_from_json(json_member(field, "type"));
    return type.base == BASE_INTEGER && type.depth == 0 &&
           words_have(name_words(json_text(field, "name")), "*len *length *size");
}

bool purpose_describes_bytes(const Api *api, const Function *function, const Arg *arg)
{
    guint index = 0;
    g_ptr_array_find(function->args, arg, &index);
    const Arg *next = index > 0 && index + 1 < function->args->len ? function->args->pdata[index + 1] : NULL;
    if (!next || next->role != ROLE_BYTES || next->partner || next->type.base != BASE_BYTE || !next->type.constant ||
        arg->type.base != BASE_RECORD || arg->type.depth != 1 || !arg->type.constant || arg->type.reference)
        return false;
    bool has_length = false;
    json_each (field, json_member(api_record(api, arg->type.key), "fields")) {
        if (json_integer(json_member(field, "type"), "depth") > 0)
            return false;
        has_length |= field_is_length(field);
    }
    return has_length;
}

bool purpose_limits(const Function *function)
{
    return words_have(function->words, "set") && words_have(function->words, "limit* max*") &&
           purpose_takes_image_size(function);
}

bool purpose_continues(const Function *function)
{
    const Arg *input = function->subject && words_have(function->words, "continue") ? purpose_input(function) : NULL;
    bool has_output = false;
    each_of (Arg, arg, function->args)
        has_output |= arg->role == ROLE_OUTPUT && arg->partner;
    return has_output && input && input->role == ROLE_BYTES && input->partner && input->partner->type.depth == 0;
}

bool purpose_is_dictionary(const Function *function, const Arg *arg)
{
    return arg->role == ROLE_BYTES && arg->type.constant && arg->partner && arg->partner->type.depth == 0 &&
           words_have(arg->words, "dict*") && function->subject;
}

bool purpose_configures(const Function *function)
{
    if (function->unusable || !function->subject || function->subject->type.constant || function_product(function))
        return false;
    each_of (Arg, arg, function->args)
        if ((purpose_is_dictionary(function, arg) && words_have(function->words, "set load use")) ||
            (words_have(arg->words, "*level") && words_have(function->words, "reset")))
            return true;
    return purpose_limits(function) ||
           (words_have(function->words, "set enable use allow") && !purpose_attaches_input(function) &&
            !purpose_writes(function) && !function_takes_file(function) &&
            !words_have(function->words, "input output read mem* *alloc alloc* user"));
}

bool purpose_uses(const Function *function)
{
    if (!purpose_is_callable(function) || function->is_constructor || words_have(function->words, CHANGES) ||
        purpose_attaches_input(function) || purpose_attaches_output(function) || purpose_configures(function))
        return false;
    if (words_have(function->words, "activate connect bind listen accept") || function_has_role(function, ROLE_PATH) ||
        (words_have(function->words, "create new") && !function_product(function)))
        return false;
    /* It is meant for only some of the objects. */
    json_each (condition, json_member(function->facts, "preconditions"))
        if (strstr(json_object_get_string(condition), "=="))
            return false;
    /* Without anything to write to, it would write to the file that was read. */
    bool has_target = function->result.depth > 0 || function->result.base == BASE_CONTAINER;
    each_of (Arg, arg, function->args)
        has_target |= arg->role == ROLE_OUTPUT || arg->role == ROLE_FILE || arg->role == ROLE_CONTAINER ||
                      (arg->role == ROLE_OUT_VALUE && arg->type.depth == 2) ||
                      (arg->role == ROLE_OBJECT && arg != function->subject);
    return has_target || !purpose_writes(function) || words_have(function->words, "*dump dump* *print print*");
}

bool purpose_advances(const Function *function)
{
    /* These name the object, and not what is done with it. */
    g_autofree char *words =
        g_regex_replace_literal(text_regex(" (reader|parser|loader|decoder)\\b"), function->words, -1, 0, "", 0, NULL);
    return function->subject && !function->subject->type.constant &&
           (words_have(words, PARSES " next*") || !words_have(function->words, LOOKS));
}

bool purpose_constructs(const Function *function)
{
    return !function->unusable && function_product(function) &&
           (function->is_constructor || function_is_stated_constructor(function) ||
            words_have(function->words, "*new *create *alloc *init initiali* *open make"));
}

const Arg *purpose_releases(const Function *function, const char *key)
{
    if (function->is_method || function->is_constructor || function->result.depth > 0 ||
        json_flag(function->facts, "deprecated") || function_is_forbidden(function) ||
        (!function->is_destructor &&
         (!words_have(function->words, RELEASES) || words_have(function->words, "init initiali* set get"))))
        return NULL;
    const Arg *released = NULL;
    each_of (Arg, arg, function->args) {
        bool is_of_key = g_strcmp0(arg->kind ? arg->kind->key : arg->type.key, key) == 0;
        if (is_of_key && !released && arg->type.depth > 0 && !arg->type.constant)
            released = arg;
        else if (arg->type.depth == 0 || (released && arg->type.depth == 1 && arg->role != ROLE_OUT_VALUE))
            return NULL;
    }
    return released;
}

static int closest_first(const void *first, const void *second, void *data)
{
    const Function *a = *(Function *const *)first, *b = *(Function *const *)second, *encoder = data;
    int closeness[2];
    for (int i = 0; i < 2; i++) {
        const Function *function = i ? b : a;
        closeness[i] = 4 * words_shared(function->words, encoder->words, "") - (int)function->args->len +
                       4 * g_str_equal(function->header, encoder->header);
    }
    return closeness[1] - closeness[0];
}

GPtrArray *purpose_inverses(const Api *api, const Function *encoder)
{
    static const char *const pairs[][2] = {{"compress*", "decompress* uncompress*"},
                                           {"deflate", "inflate"},
                                           {"encode*", "decode*"},
                                           {"pack", "unpack"},
                                           {"escape", "unescape"}};
    GPtrArray *inverses = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        each_of (Function, function, words_have(encoder->words, pairs[i][0]) ? api->functions : NULL) {
            const Arg *input = words_have(function->words, pairs[i][1]) ? purpose_input(function) : NULL;
            if (input && input->role == ROLE_BYTES)
                list_include(inverses, function);
        }
    }
    g_ptr_array_sort_with_data(inverses, closest_first, (void *)encoder);
    g_ptr_array_set_size(inverses, (int)MIN(inverses->len, MOST_INVERSES));
    return inverses;
}

static void add_twin_words(GPtrArray *twins, const Function *first, const Function *second)
{
    g_auto(GStrv) ours = g_strsplit(first->words, " ", -1), theirs = g_strsplit(second->words, " ", -1);
    int place = 0, differences = 0;
    for (int i = 0; g_strv_length(ours) == g_strv_length(theirs) && ours[i]; i++) {
        if (!g_str_equal(ours[i], theirs[i])) {
            place = i;
            differences++;
        }
    }
    if (differences == 1 && !words_have(ours[place], RELEASES) && !words_have(theirs[place], RELEASES)) {
        g_ptr_array_add(twins, (char *)g_intern_string(ours[place]));
        g_ptr_array_add(twins, (char *)g_intern_string(theirs[place]));
    }
}

GPtrArray *purpose_twin_words(const Api *api)
{
    GPtrArray *twins = g_ptr_array_new();
    g_autoptr(GPtrArray) destructors = g_ptr_array_new();
    each_of (Function, function, api->functions) {
        const Arg *first = function->args->len > 0 ? function->args->pdata[0] : NULL;
        if (!first || !first->type.key || purpose_releases(function, first->type.key) != first)
            continue;
        each_of (Function, other, destructors)
            if (purpose_releases(other, first->type.key) == other->args->pdata[0])
                add_twin_words(twins, function, other);
        g_ptr_array_add(destructors, function);
    }
    return twins;
}

bool purposes_differ(const GPtrArray *twin_words, const Function *first, const Function *second)
{
    for (guint i = 0; i < twin_words->len; i++) {
        const char *word = twin_words->pdata[i], *twin = twin_words->pdata[i ^ 1];
        if (words_have(first->words, word) && !words_have(first->words, twin) && words_have(second->words, twin) &&
            !words_have(second->words, word))
            return true;
    }
    return false;
}

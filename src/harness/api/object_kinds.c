#include "harness/api/object_kinds.h"

#include <string.h>

#include "common/base/text.h"
#include "harness/api/buffer_sizes.h"
#include "harness/api/name_words.h"

#define MOST_CONSTRUCTORS 3 /* as many as pick_object() attempts */
#define INITIALISES "*init initiali* init* setup open *open create new start begin"

/* A typedef of void or void * that is named like a handle stands for a record that nobody sees. */
static const char *key_of(const Type *type)
{
    if (type->base == BASE_RECORD)
        return type->key;
    g_autofree char *name =
        type->base == BASE_VOID && type->depth > 0 ? text_capture(type->spelling, "^(?:const )?(\\w+)[ *]*$") : NULL;
    return name && !text_matches(name, "(?i)void|ptr|pointer|data|buf") ? g_intern_string(name) : NULL;
}

const Arg *function_freed_arg(const Function *function)
{
    each_of (Arg, arg, function->args->len <= 3 ? function->args : NULL)
        if (function->args->len == 1 ||
            (key_of(&arg->type) && !arg->type.constant && (arg->type.depth == 2 || json_flag(arg->facts, "freed"))))
            return arg;
    return NULL;
}

static int destructor_rank(const Function *function)
{
    const Arg *arg = function_freed_arg(function);
    if (!arg || function->is_method || function->is_constructor || json_flag(function->facts, "deprecated"))
        return 0;
    int rank = words_have(function->words, "*unref *decref")                                                  ? 40
               : words_have(function->words, "*free free* *delete *destroy destroy* *dealloc* del")           ? 30
               : words_have(function->words, "put *release *dispose *close")                                  ? 20
               : words_have(function->words, "*end fini *deinit *cleanup term terminate done finalize clear") ? 10
                                                                                                              : 0;
    if (!rank || arg->type.depth == 0 || arg->type.constant || (rank <= 20 && !function->frees) ||
        function->result.depth > 0 || words_have(function->words, "is get all children"))
        return 0;
    /* One that needs more, such as a context, is only better than a doubtful name. */
    return function->args->len > 1 ? 15 * (rank >= 30) : rank + 25 * json_flag(arg->facts, "freed");
}

static Kind *find_kind(const Api *api, const char *key)
{
    each_of (Kind, kind, key ? api->kinds : NULL)
        if (g_str_equal(kind->key, key))
            return kind;
    return NULL;
}

static Kind *add_kind(Api *api, const char *key, const char *label)
{
    Kind *kind = api_allocate(api, sizeof *kind);
    g_autofree char *name = text_capture(label, "(\\w+)\\W*$");
    *kind = (Kind){.key = key,
                   .spelling = key,
                   .label = g_intern_string(name),
                   .record = api_record(api, key),
                   .constructors = api_list(api),
                   .bases = api_list(api),
                   .variants = api_list(api)};
    each_of (Kind, other, api->kinds) {
        g_autofree char *numbered =
            other->label == kind->label ? g_strdup_printf("%s_%u", name, api->kinds->len) : NULL;
        kind->label = numbered ? g_intern_string(numbered) : kind->label;
    }
    g_ptr_array_add(api->kinds, kind);
    return kind;
}

static bool is_freed(const Api *api, const char *key)
{
    each_of (Function, function, api->functions)
        if (destructor_rank(function) >= 30 && g_strcmp0(function_freed_arg(function)->type.key, key) == 0)
            return true;
    return false;
}

static void note_kind(Api *api, const Type *type, bool on_heap)
{
    const char *key = key_of(type);
    if (!key || (json_flag(api_record(api, key), "foreign") && !is_freed(api, key)))
        return;
    Kind *kind = find_kind(api, key);
    if (!kind) {
        kind = add_kind(api, key, key);
        kind->in_place = json_flag(kind->record, "complete") && !json_flag(kind->record, "class");
        kind->spelling = kind->record ? key : "void";
        kind->deleted = json_flag(kind->record, "class") && !json_flag(kind->record, "undeletable");
    }
    kind->in_place &= !on_heap;
}

static void note_kinds_of(Api *api, const Function *function)
{
    json_object *made = api_record(api, function->result.key);
    if ((function->result.depth == 1 && (!function->result.constant || !json_flag(made, "complete"))) ||
        json_flag(made, "class"))
        note_kind(api, &function->result, words_have(function->words, "*new *create *alloc* *open parse* load*"));
    each_of (Arg, arg, function->args) {
        json_object *record = api_record(api, arg->type.key);
        bool is_begun = arg->type.depth == 1 && !arg->type.constant &&
                        ((arg_index == 0 && words_have(function->words, INITIALISES)) ||
                         (destructor_rank(function) > 0 && arg == function_freed_arg(function)));
        if (arg->type.depth == 2 && !arg->type.constant)
            note_kind(api, &arg->type, words_have(function->words, "*new *create *alloc* *open parse* load*"));
        else if (record && (is_begun || !json_flag(record, "complete") || json_flag(record, "class")))
            note_kind(api, &arg->type, false);
    }
}

static const char *last_word(const Function *function)
{
    return strrchr(function->words, ' ') ? strrchr(function->words, ' ') + 1 : function->words;
}

static Kind *kind_ended_by(const Api *api, const Function *function)
{
    return destructor_rank(function) ? find_kind(api, key_of(&function_freed_arg(function)->type)) : NULL;
}

static void choose_destructors(Api *api)
{
    each_of (Function, function, api->functions) {
        Kind *kind = kind_ended_by(api, function);
        const Function *best = kind ? kind->destructor : NULL;
        int margin = best ? destructor_rank(function) - destructor_rank(best) : 1;
        if (kind && (margin > 0 || (margin == 0 && strlen(function->name) < strlen(best->name))))
            kind->destructor = function;
    }
    each_of (Function, function, api->functions) {
        Kind *kind = kind_ended_by(api, function);
        if (!kind)
            continue;
        bool is_variant = kind->destructor != function &&
                          (kind->in_place || words_have(function->words, "read* write* encod* decod*")) &&
                          destructor_rank(function) == destructor_rank(kind->destructor) &&
                          g_str_equal(last_word(function), last_word(kind->destructor));
        function->is_destructor = is_variant || kind->destructor == function || destructor_rank(function) >= 30 ||
                                  function_freed_arg(function)->type.depth == 2;
        kind->in_place &= !json_flag(function_freed_arg(kind->destructor)->facts, "freed") ||
                          (destructor_rank(kind->destructor) < 50 && kind->destructor->args->len == 1);
        if (is_variant) {
            Kind *variant = add_kind(api, kind->key, function->label);
            variant->spelling = kind->spelling;
            variant->in_place = kind->in_place;
            variant->destructor = function;
            g_ptr_array_add(kind->variants, variant);
        }
    }
}

static void add_bases(const Api *api, Kind *kind, json_object *record, int depth)
{
    json_each (key, depth < 16 ? json_member(record, "bases") : NULL) {
        list_include(kind->bases, find_kind(api, json_object_get_string(key)));
        add_bases(api, kind, api_record(api, json_object_get_string(key)), depth + 1);
    }
}

static void find_library_wide(Api *api, Function *function)
{
    const Arg *first = function->args->len == 1 ? function->args->pdata[0] : NULL;
    if (first && destructor_rank(function) >= 30 && type_is_bytes(&first->type) && !key_of(&first->type)) {
        function->is_destructor = true;
        bool is_first = !api->release_memory[0] || strlen(function->name) < strlen(api->release_memory[0]->name);
        api->release_memory[1] = is_first ? api->release_memory[0] : function;
        api->release_memory[0] = is_first ? function : api->release_memory[0];
    }
    if (function->args->len == 0 && function->result.depth == 0 && function->result.base != BASE_RECORD &&
        words_have(last_word(function), "init initiali*") && !api->initialise)
        api->initialise = function;
}

void find_kinds(Api *api)
{
    each_of (Function, function, api->functions) {
        note_kinds_of(api, function);
        find_library_wide(api, function);
    }
    choose_destructors(api);
    each_of (Kind, kind, api->kinds) {
        add_bases(api, kind, kind->record, 0);
        kind->stream = stream_fields(api, kind->record);
        each_of (Function, function, api->functions)
            if (json_text(function->facts, "jump_buffer") &&
                g_strcmp0(((Arg *)function->args->pdata[0])->type.key, kind->key) == 0)
                kind->jump_buffer = json_text(function->facts, "jump_buffer");
    }
}

static size_t name_similarity(const Function *function, const Kind *kind)
{
    return 4 * shared_start(function->name, kind->destructor->name) +
           (size_t)words_shared(function->words, kind->destructor->words, "");
}

Kind *kind_for(const Api *api, const Function *function, const Type *type)
{
    Kind *best = find_kind(api, key_of(type));
    each_of (Kind, variant, best ? best->variants : NULL)
        if (name_similarity(function, variant) > name_similarity(function, best))
            best = variant;
    return best;
}

static const Kind *missing_kind(const Function *function)
{
    each_of (Arg, arg, function->args)
        if (arg->role == ROLE_OBJECT && arg->kind->constructors->len == 0)
            return arg->kind;
    return NULL;
}

/* The simplest way to get an object is one that needs little, always works, and that the library's own code uses. */
static int simplicity(const Function *function, const Kind *kind)
{
    int score = (int)MIN(json_integer(function->facts, "uses"), 20) - 8 * (int)function->args->len;
    score += 40 * (function->is_constructor ||
                   words_have(function->words, "*new *create *alloc *init initiali* *open make"));
    score += 10 * (function_product(function) == kind) - 60 * function->result.constant -
             30 * words_have(function->words, "null ref* empty");
    each_of (Arg, arg, function->args)
        score -= arg->role == ROLE_CALLBACK || arg->role == ROLE_OUTPUT || arg->role == ROLE_STRUCT ? 20
                 : arg->role >= ROLE_PATH && arg->role <= ROLE_DESCRIPTOR                           ? 10
                                                                                                    : 0;
    return score;
}

static int simplest_first(const void *first, const void *second, void *kind)
{
    return simplicity(*(Function *const *)second, kind) - simplicity(*(Function *const *)first, kind);
}

static int setup_score(const Function *function)
{
    return 100 * words_have(function->words, "set attach bind use assign") +
           20 * function_has_role(function, ROLE_BYTES) + 15 * function_has_role(function, ROLE_OUTPUT) +
           10 * function_has_role(function, ROLE_FILE) - (int)function->args->len;
}

static void choose_setups(Api *api)
{
    each_of (Function, function, api->functions) {
        Kind *kind = function->is_setup && !function->unusable ? function->subject->kind : NULL;
        bool needs_others = false;
        each_of (Arg, arg, function->args)
            needs_others |= arg->role == ROLE_OBJECT && arg != function->subject;
        if (kind && !needs_others && (!kind->setup || setup_score(function) > setup_score(kind->setup)))
            kind->setup = function;
    }
    /* Where input is attached, opening or starting is a later step, and prepares nothing. */
    each_of (Function, function, api->functions)
        function->is_setup = function->is_setup && function->subject && function->subject->kind &&
                             function->subject->kind->setup &&
                             (setup_score(function) > 50) == (setup_score(function->subject->kind->setup) > 50);
}

/* In rounds, so that a kind's constructors need only the kinds of earlier rounds. */
void find_constructors(Api *api)
{
    for (bool grew = true; grew;) {
        g_autoptr(GPtrArray) ready = g_ptr_array_new();
        each_of (Function, function, api->functions)
            if (!function->unusable && function_product(function) && !missing_kind(function))
                g_ptr_array_add(ready, function);
        grew = false;
        each_of (Kind, kind, api->kinds) {
            each_of (Function, function, kind->constructors->len == 0 ? ready : NULL)
                if (kind_serves_as(function_product(function), kind) && (grew = true))
                    g_ptr_array_add(kind->constructors, function);
            g_ptr_array_sort_with_data(kind->constructors, simplest_first, kind);
            g_ptr_array_set_size(kind->constructors, (int)MIN(kind->constructors->len, MOST_CONSTRUCTORS));
        }
    }
    each_of (Function, function, api->functions) {
        for (guint i = function->args->len; i > 0 && missing_kind(function); i--) {
            Arg *arg = function->args->pdata[i - 1];
            if (json_flag(arg->facts, "optional"))
                *arg = (Arg){.name = arg->name, .words = arg->words, .role = ROLE_OMITTED};
            else if (arg != function->subject && arg->role == ROLE_OBJECT && !arg->kind->constructors->len &&
                     json_flag(arg->facts, "tested"))
                *arg = (Arg){.name = arg->name, .words = arg->words, .role = ROLE_FIXED, .fixed = "NULL"};
        }
        if (function->subject && function->subject->role != ROLE_OBJECT)
            function->subject = NULL, function->is_setup = false;
        if (!function->unusable && missing_kind(function)) {
            g_autofree char *reason = g_strdup_printf("no public function makes a %s", missing_kind(function)->key);
            function->unusable = g_intern_string(reason);
        }
    }
    choose_setups(api);
}

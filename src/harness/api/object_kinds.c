#include "harness/api/object_kinds.h"

#include <string.h>

#include "common/base/text.h"
#include "harness/api/buffer_sizes.h"
#include "harness/api/header_comments.h"
#include "harness/api/name_words.h"

#define MOST_CONSTRUCTORS 3 /* pick_object() makes one attempt more */
#define STATED_RANK 1000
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

/* A flag, or a place for an error code. */
static bool is_incidental(const Arg *arg)
{
    return arg->type.depth <= 1 && arg->type.base >= BASE_BOOL && arg->type.base <= BASE_ENUM && !arg->type.reference;
}

const Arg *function_freed_arg(const Function *function)
{
    const Arg *only = NULL;
    guint count = function->args->len, others = 0;
    each_of (Arg, arg, function->args)
        if (json_flag(arg->facts, "destroys"))
            return arg;
    each_of (Arg, arg, count <= 3 ? function->args : NULL) {
        if (count == 1 ||
            (key_of(&arg->type) && !arg->type.constant && (arg->type.depth == 2 || json_flag(arg->facts, "freed"))))
            return arg;
        others += !is_incidental(arg);
        only = key_of(&arg->type) ? arg : only;
    }
    return others == 1 ? only : NULL;
}

static int rank_by_name(const Function *function)
{
    const char *words = function->words;
    return words_have(words, "is get all children")                                             ? 0
           : words_have(words, "*unref *decref")                                                ? 40
           : words_have(words, "*free free* *delete *destroy destroy* *dealloc* del")           ? 30
           : !function->frees                                                                   ? 0
           : words_have(words, "put *release *dispose *close")                                  ? 20
           : words_have(words, "*end fini *deinit *cleanup term terminate done finalize clear") ? 10
                                                                                                : 0;
}

static bool may_release(const Function *function)
{
    const Arg *arg = function_freed_arg(function);
    return arg && !function->is_method && !function->is_constructor && !function_is_forbidden(function) &&
           arg->type.depth > 0 && !arg->type.constant &&
           (json_flag(arg->facts, "destroys") ||
            (function->result.depth == 0 && !json_flag(function->facts, "deprecated")));
}

/* What the body does with the object counts for more than any name. */
static int destructor_rank(const Function *function)
{
    const Arg *arg = function_freed_arg(function);
    if (!may_release(function))
        return 0;
    int rank = rank_by_name(function);
    if (json_flag(arg->facts, "destroys"))
        return STATED_RANK;
    bool is_freed = json_flag(arg->facts, "freed"), needs_more = false;
    each_of (Arg, other, function->args)
        needs_more |= other != arg && !is_incidental(other);
    /* One that needs more, such as a context, is only better than a doubtful name. */
    if (needs_more || (function->args->len > 1 && arg->type.depth == 2))
        return 15 * (rank >= 30);
    if (is_freed)
        return rank ? rank + 35 - (int)function->args->len : 5;
    return function->args->len > 1 ? 0 : comment_says_partial(function) ? MIN(rank, 4) : rank;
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
                   .releasers = api_list(api),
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
        note_kind(api, &function->result,
                  json_flag(function->facts, "constructs") ||
                      words_have(function->words, "*new *create *alloc* *open parse* load*"));
    each_of (Arg, arg, function->args) {
        json_object *record = api_record(api, arg->type.key);
        bool is_begun =
            arg->type.depth == 1 && !arg->type.constant &&
            ((arg_index == 0 && words_have(function->words, INITIALISES)) || json_flag(arg->facts, "constructs") ||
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

static bool frees_its_object(const Function *function)
{
    return json_flag(function_freed_arg(function)->facts, "freed");
}

/* One record may serve a reader and a writer, say, each with a destructor of its own. */
static bool ends_a_variant(const Kind *kind, const Function *function)
{
    const Function *usual = kind->destructor;
    const char *rest = strchr(function->words, ' ');
    bool differs_at_start = rest && g_strcmp0(rest, strchr(usual->words, ' ')) == 0 && frees_its_object(function);
    return usual != function && destructor_rank(function) == destructor_rank(usual) &&
           g_str_equal(last_word(function), last_word(usual)) &&
           (kind->in_place || differs_at_start || words_have(function->words, "read* write* encod* decod*"));
}

static bool is_documented_destructor(const Api *api, const Function *function)
{
    each_of (Function, other, api->functions)
        if (other->result.depth == 1 &&
            g_strcmp0(key_of(&other->result), key_of(&function_freed_arg(function)->type)) == 0 &&
            comment_names_destructor(other, function))
            return true;
    return false;
}

static int merit_of(const Api *api, const Function *function)
{
    return destructor_rank(function) + 8 * is_documented_destructor(api, function);
}

static void choose_destructors(Api *api)
{
    each_of (Function, function, api->functions) {
        Kind *kind = kind_ended_by(api, function);
        const Function *best = kind ? kind->destructor : NULL;
        int margin = best ? merit_of(api, function) - merit_of(api, best) : 1;
        if (kind && (margin > 0 || (margin == 0 && strlen(function->name) < strlen(best->name))))
            kind->destructor = function;
    }
    each_of (Function, function, api->functions) {
        Kind *kind = kind_ended_by(api, function);
        if (!kind)
            continue;
        bool is_variant = ends_a_variant(kind, function);
        bool frees_a_part = frees_its_object(kind->destructor) && !frees_its_object(function);
        function->is_destructor =
            is_variant || kind->destructor == function || destructor_rank(function) == STATED_RANK ||
            (destructor_rank(function) >= 30 && !frees_a_part) || function_freed_arg(function)->type.depth == 2;
        kind->in_place &= !frees_its_object(kind->destructor);
        if (is_variant) {
            Kind *variant = add_kind(api, kind->key, function->label);
            variant->spelling = kind->spelling;
            variant->in_place = kind->in_place;
            variant->destructor = function;
            g_ptr_array_add(kind->variants, variant);
        }
    }
}

static int likeliest_first(const void *first, const void *second)
{
    const Function *a = *(Function *const *)first, *b = *(Function *const *)second;
    int order = destructor_rank(b) + rank_by_name(b) - destructor_rank(a) - rank_by_name(a);
    return order ? order : a->reach - b->reach;
}

bool kind_may_end_with(const Kind *kind, const Function *function)
{
    return !kind->destructor || destructor_rank(kind->destructor) != STATED_RANK ||
           destructor_rank(function) == STATED_RANK;
}

/* Whatever it is called, a function that takes little but the object and may free memory can be its destructor. */
static void list_releasers(const Api *api, Kind *kind)
{
    bool is_stated = kind->destructor && destructor_rank(kind->destructor) == STATED_RANK;
    each_of (Function, function, kind->deleted ? NULL : api->functions) {
        const Arg *arg = may_release(function) && function->frees ? function_freed_arg(function) : NULL;
        bool is_simple = arg && g_strcmp0(key_of(&arg->type), kind->key) == 0 && function != kind->destructor;
        each_of (Arg, other, function->args)
            is_simple &= !other->type.reference && (other->type.depth > 0 || is_incidental(other));
        /* One that takes an index and keeps the object frees an element, which would cure any double free. */
        is_simple &= is_stated || !arg || function->args->len == 1 || frees_its_object(function) || !kind->destructor ||
                     !frees_its_object(kind->destructor);
        if (is_simple && (is_stated ? destructor_rank(function) == STATED_RANK
                                    : !words_have(function->words, "get is has set " INITIALISES)))
            g_ptr_array_add(kind->releasers, function);
    }
    g_ptr_array_sort(kind->releasers, likeliest_first);
    g_ptr_array_set_size(kind->releasers, (int)MIN(kind->releasers->len, MOST_RELEASERS));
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
        words_have(last_word(function), "init initiali*") && !api->initialise && !function_is_forbidden(function))
        api->initialise = function;
}

static void find_jump_buffer(const Api *api, Kind *kind)
{
    bool jumps = false;
    each_of (Function, function, api->functions) {
        const char *macro = json_text(function->facts, "jump_buffer");
        if (!macro || g_strcmp0(((Arg *)function->args->pdata[0])->type.key, kind->key) != 0)
            continue;
        jumps = true;
        if (!function_is_forbidden(function))
            kind->jump_buffer = macro;
    }
    kind->jumps_uncaught = jumps && !kind->jump_buffer;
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
        list_releasers(api, kind);
        kind->stream = stream_fields(api, kind->record);
        find_jump_buffer(api, kind);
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

bool function_is_stated_constructor(const Function *function)
{
    bool is_stated = json_flag(function->facts, "constructs");
    each_of (Arg, arg, function->args)
        is_stated |= json_flag(arg->facts, "constructs");
    return is_stated;
}

bool kind_has_stated_constructor(const Api *api, const Kind *kind)
{
    each_of (Function, function, api->functions)
        if (function_product(function) == kind && !function->unusable && function_is_stated_constructor(function))
            return true;
    return false;
}

static void choose_constructors(const Api *api, Kind *kind, const GPtrArray *ready)
{
    bool is_stated = kind_has_stated_constructor(api, kind);
    int best = 0;
    each_of (Function, function, ready) {
        if (!kind_serves_as(function_product(function), kind) ||
            (is_stated && !function_is_stated_constructor(function)))
            continue;
        g_ptr_array_add(kind->constructors, function);
        int merit = function->takes_data ? 1 + function->reach / (1 + function_takes_file(function)) : 0;
        kind->parser = merit > best ? function : kind->parser;
        best = MAX(best, merit);
    }
    g_ptr_array_sort_with_data(kind->constructors, simplest_first, kind);
    g_ptr_array_set_size(kind->constructors, (int)MIN(kind->constructors->len, MOST_CONSTRUCTORS));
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
            if (kind->constructors->len > 0)
                continue;
            choose_constructors(api, kind, ready);
            grew |= kind->constructors->len > 0;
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

const Function *kind_accessor(const Kind *kind)
{
    each_of (Function, function, kind->parser ? NULL : kind->constructors)
        if (function->subject && (function->subject->kind->parser || kind_accessor(function->subject->kind)))
            return function;
    return NULL;
}

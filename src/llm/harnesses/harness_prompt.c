/*
 * Each target has one worker, and `max_gen_agents` of them work at once. The first question holds the target's
 * declaration with the types, makers and destructors that it needs, its whole source with the types that this uses, one
 * call of it, the functions that are uncovered, and the rules of validation. It has at most 42 KB, and is cut to 8 KB
 * for a small context. Each answer is one of `budget.model_turns` turns.
 *
 * What an answer holds, and what the LLM then gets:
 * - a fenced block that defines `LLVMFuzzerTestOneInput`, of at most 64 KiB: the verdict of validation: the compiler's
 *   errors, the sanitizer's report, or what stayed uncovered and the conditions that always went one way
 * - `DECLARATION name`: the declaration of that function, type, macro or constant, with its comment
 * - `SOURCE name`, `SOURCE file.c:10-60`: up to 150 lines of a function or file
 * - `CALLS name`: up to four calls with the lines around them, from tests and examples first
 * - `GIVE UP: reason`, or a refusal: nothing; the harness is rejected
 * - anything else, or a draft that it sent before: a reminder
 */
#include "llm/harnesses/harness_prompt.h"

#include <string.h>

#include "common/base/files.h"
#include "common/base/text.h"
#include "harness/api/name_words.h"
#include "harness/library/branch_coverage.h"
#include "harness/library/source_tree.h"
#include "harness/strategy/strategy.h"
#include "llm/harnesses/source_lookup.h"
#include "llm/harnesses/source_outline.h"

#define DECLARATIONS_BYTES 7000
#define WHOLE_ITEM_BYTES 2000
#define CLASS_BYTES 3000
#define RECORD_BYTES 2000
#define SOURCE_BYTES 24000
#define TYPES_BYTES 8000
#define SHORT_SECTION_BYTES 1800
#define EXAMPLE_BYTES 900
#define DIAGNOSTICS_BYTES 2400
#define TYPE_DEPTH 2
#define MOST_INCLUDES 8
#define MOST_LISTED 8

typedef struct {
    GPtrArray *all, *chosen; /* Items */
    size_t bytes;
} Selection;

/* A large structure is mostly the library's own business, but a class lists what can be called. */
static char *shown_of(const Item *item)
{
    g_autofree char *digest = item_digest(item, WHOLE_ITEM_BYTES);
    if (strlen(item->text) <= WHOLE_ITEM_BYTES)
        return g_steal_pointer(&digest);
    GString *out = g_string_new(NULL);
    append_clipped(out, digest, strchr(digest, '(') ? CLASS_BYTES : RECORD_BYTES);
    return g_string_free(out, FALSE);
}

static void select_item(Selection *selection, const Item *item)
{
    g_autofree char *shown = shown_of(item);
    size_t size = strlen(shown);
    if (list_has(selection->chosen, item) || selection->bytes + size > DECLARATIONS_BYTES)
        return;
    selection->bytes += size;
    g_ptr_array_add(selection->chosen, (void *)item);
}

/* Selects the types that the items from `start` on name, and adds those names to the list. */
static void select_types(Selection *selection, guint start, json_object *names)
{
    g_autoptr(json_object) words = json_object_new_object();
    for (guint i = start; i < selection->chosen->len; i++) {
        g_autofree char *shown = shown_of(selection->chosen->pdata[i]), *code = outline_blank(shown);
        text_each_match (match, code, "\\b[A-Za-z_]\\w+") {
            g_autofree char *word = g_match_info_fetch(match, 0);
            json_set_flag(words, word, true);
        }
    }
    each_of (Item, item, selection->all) {
        if (!item_is_type(item))
            continue;
        json_object_object_foreach (words, word, unused) {
            if (unused && find_word(item->surface, word) && item_declares(item, word)) {
                select_item(selection, item);
                json_include_text(names, word);
            }
        }
    }
}

/* Many classes may have a method of one name, so a method is found by the types of its arguments, `this` first. */
static void select_classes(Selection *selection, const Function *method)
{
    each_of (Arg, arg, method->args) {
        g_autofree char *name = text_capture(arg->type.key, "(\\w+)\\z");
        each_of (Item, item, name ? selection->all : NULL)
            if (item_is_type(item) && find_word(item->surface, name) && item_declares(item, name))
                select_item(selection, item);
    }
}

static void select_function(Selection *selection, const Function *function)
{
    bool found = !function || function->is_method;
    if (function && function->is_method)
        select_classes(selection, function);
    for (int by_mention = 0; by_mention < 2 && !found; by_mention++) {
        each_of (Item, item, selection->all) {
            if (find_word(item->code, function->short_name) &&
                (by_mention || item_declares(item, function->short_name))) {
                select_item(selection, item);
                found = true;
            }
        }
    }
}

static void select_users(Selection *selection, json_object *types, bool constructors_only)
{
    each_of (Item, item, selection->all) {
        if (constructors_only &&
            !text_matches(item->surface, "(?i)(new|create|open|init|alloc|free|destroy|close|delete|"
                                         "release)\\w*\\s*\\("))
            continue;
        json_each (name, item_is_type(item) ? NULL : types)
            if (find_word(item->surface, json_object_get_string(name)))
                select_item(selection, item);
    }
}

char *prompt_declarations(const ReadableFiles *readable, const Function *target)
{
    g_autoptr(GPtrArray) all = outline_items(""), chosen = g_ptr_array_new();
    for (guint i = 0; i < readable->public_count; i++) {
        g_autofree char *text = readable_read(readable, readable->files->pdata[i]);
        g_ptr_array_extend_and_steal(all, outline_items(text ? text : ""));
    }
    Selection selection = {all, chosen, 0};
    select_function(&selection, target);
    each_of (Arg, arg, target->args) {
        if (!arg->kind)
            continue;
        select_function(&selection, arg->kind->constructors && arg->kind->constructors->len
                                        ? arg->kind->constructors->pdata[0]
                                        : NULL);
        select_function(&selection, arg->kind->setup);
        select_function(&selection, arg->kind->destructor);
    }
    g_autoptr(json_object) types = json_object_new_array();
    for (guint depth = 0, start = 0; depth < TYPE_DEPTH; depth++) {
        guint next = chosen->len;
        select_types(&selection, start, types);
        select_users(&selection, types, true);
        start = next;
    }
    select_users(&selection, types, false);
    GString *out = g_string_new(NULL);
    each_of (Item, item, all) {
        if (list_has(chosen, item)) {
            g_autofree char *shown = shown_of(item);
            g_string_append_printf(out, "%s\n", shown);
        }
    }
    return g_string_free(out, FALSE);
}

char *prompt_uncovered(const ReadableFiles *readable, const Function *target, const char *covered)
{
    g_autofree double *all = coverage_missed_by_node(readable->build, NULL),
                      *missed = coverage_missed_by_node(readable->build, covered);
    GString *out = g_string_new(NULL);
    for (guint i = 0, listed = 0; i < target->reached->len && listed < MOST_LISTED; i++) {
        int node = g_array_index(target->reached, int, i);
        if (missed[node] > 0 && 2 * missed[node] >= all[node] && ++listed)
            g_string_append_printf(out, "%s: %.0f of %.0f branches\n",
                                   json_text(json_object_array_get_idx(readable->api->nodes, node), "name"),
                                   missed[node], all[node]);
    }
    return g_string_free(out->len ? out : g_string_assign(out, "(none)\n"), FALSE);
}

static char *whole_source_of(const ReadableFiles *readable, const json_object *node)
{
    GString *source = g_string_new(NULL);
    int64_t last = json_integer(node, "last");
    for (int64_t first = json_integer(node, "first"); first <= last && source->len < SOURCE_BYTES;
         first += READABLE_MOST_LINES)
        readable_append_lines(readable, json_text(node, "file"), first, MIN(last, first + READABLE_MOST_LINES - 1),
                              source);
    return g_string_free(source, FALSE);
}

static bool declares_any(const Item *item, const json_object *words)
{
    text_each_match (match, *item->surface == '#' ? item->surface : item->code, "\\b[A-Za-z_]\\w+") {
        g_autofree char *word = g_match_info_fetch(match, 0);
        if (json_member(words, word) && item_declares(item, word))
            return true;
    }
    return false;
}

/* The types and macros that the target's body names, public or not, unless they are among the `shown`. */
static char *types_used_in(const ReadableFiles *readable, const char *file, const char *source, const char *shown)
{
    g_autoptr(json_object) words = json_object_new_object();
    g_autofree char *code = outline_blank(source), *own = file ? real_path(file) : NULL;
    text_each_match (match, code, "\\b[A-Za-z_]\\w+\\b") {
        g_autofree char *word = g_match_info_fetch(match, 0);
        json_set_flag(words, word, true);
    }
    GString *out = g_string_new(NULL);
    each_of (const char, path, readable->files) {
        bool is_wanted = *source && out->len < TYPES_BYTES && (tree_is_header(path) || g_strcmp0(path, own) == 0);
        g_autofree char *text = is_wanted ? readable_read(readable, path) : NULL;
        g_autoptr(GPtrArray) items = text ? outline_items(text) : NULL;
        each_of (const Item, item, items) {
            bool is_used = (*item->surface == '#' || item_is_type(item)) && declares_any(item, words);
            g_autofree char *definition = is_used ? shown_of(item) : NULL;
            if (definition && out->len + strlen(definition) < TYPES_BYTES && !strstr(shown, definition) &&
                !strstr(out->str, definition))
                g_string_append_printf(out, "%s%s\n", path_index < readable->public_count ? "" : "/* private */ ",
                                       definition);
        }
    }
    return g_string_free(out, FALSE);
}

static void set_clipped(json_object *values, const char *key, const char *text, size_t most_bytes)
{
    g_autoptr(GString) clipped = g_string_new(NULL);
    append_clipped(clipped, *text ? text : "(none)", most_bytes);
    json_set_text(values, key, g_strchomp(clipped->str));
}

static char *includes_for(const ReadableFiles *readable, const Function *target)
{
    GString *out = g_string_new(NULL);
    json_each (item, json_member(readable->api->json, "includes")) {
        const char *name = json_object_get_string(item);
        if (item_index < MOST_INCLUDES || (target->header && g_str_has_suffix(target->header, name)))
            g_string_append_printf(out, "#include \"%s\"\n", name);
    }
    return g_string_free(out, FALSE);
}

json_object *prompt_task(const ReadableFiles *readable, const Function *target, const char *covered)
{
    json_object *values = json_object_new_object();
    g_autofree char *includes = includes_for(readable, target), *declarations = prompt_declarations(readable, target),
                    *uncovered = prompt_uncovered(readable, target, covered);
    const json_object *node = target->node >= 0 ? json_object_array_get_idx(readable->api->nodes, target->node) : NULL;
    g_autofree char *source = node ? whole_source_of(readable, node) : g_strdup("");
    g_autofree char *types = types_used_in(readable, json_text(node, "file"), source, declarations);
    g_autoptr(GString) example = g_string_new(NULL);
    lookup_calls(readable, target->short_name, 1, example);
    json_set_text(values, "target", target->name);
    json_set_text(values, "language", readable->api->cxx ? "cpp" : "c");
    json_set_text(values, "linkage", readable->api->cxx ? "extern \"C\" " : "");
    set_clipped(values, "includes", includes, EXAMPLE_BYTES);
    set_clipped(values, "declarations", declarations, G_MAXINT);
    set_clipped(values, "source", source, SOURCE_BYTES);
    set_clipped(values, "types", types, TYPES_BYTES);
    set_clipped(values, "example", example->str, EXAMPLE_BYTES);
    set_clipped(values, "uncovered", uncovered, EXAMPLE_BYTES);
    return values;
}

void prompt_task_shorten(json_object *values)
{
    for (char **key = WORDS("declarations", "source", "types"); *key; key++) {
        g_autofree char *text = g_strdup(json_text(values, *key));
        set_clipped(values, *key, text, SHORT_SECTION_BYTES);
    }
}

char *prompt_untaken_branches(const ReadableFiles *readable, const char *lcov, const char *covered)
{
    GString *out = g_string_new(NULL);
    g_autofree char *file = NULL;
    size_t length = covered ? strlen(covered) : 0;
    int index = 0, listed = 0;
    int64_t shown = 0;
    text_each_match (match, lcov, "^(?:SF:(.*)|BRDA:(\\d{1,9}),.*,(.*))$") {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        if (!parts[2]) {
            g_free(file);
            file = g_strdup(parts[1]);
            shown = 0;
            continue;
        }
        int64_t line = g_ascii_strtoll(parts[2], NULL, 10);
        /* A branch that was never come to counts "-". */
        bool is_open = !coverage_has(covered, length, index++) && g_str_equal(parts[3], "0");
        if (is_open && line != shown && listed < MOST_LISTED)
            listed += readable_append_lines(readable, file, shown = line, line, out);
    }
    g_string_replace(out, ":\n", ":", 0);
    return g_string_free(out, FALSE);
}

char *prompt_diagnostics(const ReadableFiles *readable, const char *output, const char *source_path, const char *source)
{
    g_autofree char *directory = g_path_get_dirname(source_path);
    g_autoptr(GString) text = g_string_new(output);
    for (char **place = WORDS(directory, json_text(readable->build, "tree"), json_text(readable->build, "work"));
         *place; place++) {
        g_autofree char *prefix = g_strconcat(*place, "/", NULL);
        g_string_replace(text, prefix, "", 0);
    }
    GString *out = g_string_new(NULL);
    append_clipped(out, text->str, DIAGNOSTICS_BYTES);
    /* An LLM cannot count the lines that it wrote. */
    g_autofree char *shown = g_strdup(out->str);
    g_auto(GStrv) lines = g_strsplit(source, "\n", -1);
    g_autoptr(GPtrArray) cited = g_ptr_array_new();
    text_each_match (match, shown, "\\bharness\\.cc?:(\\d{1,9})") {
        g_autofree char *digits = g_match_info_fetch(match, 1);
        guint number = (guint)g_ascii_strtoll(digits, NULL, 10);
        if (number == 0 || number > g_strv_length(lines) || list_has(cited, lines[number - 1]) ||
            cited->len == MOST_LISTED)
            continue;
        g_ptr_array_add(cited, lines[number - 1]);
        g_string_append_printf(out, "\nLine %u is: %.*s", number, READABLE_MOST_LINE_BYTES,
                               g_strstrip(lines[number - 1]));
    }
    return g_string_free(out, FALSE);
}

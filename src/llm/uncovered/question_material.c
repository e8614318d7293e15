/*
 * aafl finds the uncovered lines by running the corpus under breakpoints. It prefers a function with much unreached
 * code in and behind it, whose path varies with the input, or that holds a blind spot. A question shows the source with
 * those lines marked, the constants that it uses, how the program takes its input, an input that gets there, and how
 * earlier answers fared. `K_VOTE_COUNT` questions go out at once.
 *
 * An answer may have up to 100 inputs. Its generator runs for three seconds.
 */
#include "llm/uncovered/question_material.h"

#include <string.h>

#include "common/base/lists.h"
#include "common/base/text.h"
#include "engine/describe/source_listing.h"
#include "engine/expr/offsets.h"
#include "llm/uncovered/excerpt_lines.h"
#include "llm/uncovered/source_constants.h"

/* The names of functions whose source tells nothing about an input. The first kind counts where its result is unused.
 */
#define REPORTER_NAME "(Err|Error|Warn|Warning|Fatal|Free|(?<![A-Za-z])(err|error|warn|warning|fatal|free))(?![a-z])"
#define PLUMBING_NAME "(?i)(strn?(len|cmp|casecmp|dup|cpy|cat)|strr?chr|strstr|mem(cpy|cmp|set|move)|(m|c|re)alloc)\\z"
#define POINTER_ASSIGNMENT "\\A\\s*[\\w.>-]+\\s*=\\s*(\\([^()]*\\)\\s*)?&?\\w+\\s*;\\s*\\z"

enum {
    WHOLE_FILE_LINES = 160,
    FUNCTION_LINES = 380,
    HEAD_LINES = 12,
    LINES_BEFORE_GAP = 14,
    LINES_AFTER_GAP = 3,
    LINES_BEFORE_CALL = 6,
    GAP_LINES = 70,
    ENTRY_LINES = 90,
    CALLEE_LINES = 60,
    ALL_CALLEES_LINES = 200,
    HELPER_LINES = 25,
    UNENTERED_LINES = 110,
    ALL_UNENTERED_LINES = 520,
    LINE_CHARACTERS = 200,
    CONSTANT_BYTES = 2500,
    INPUT_BYTES = 1280,
    MOST_CALLERS = 6,
    MOST_TABLE_ROWS = 3,
    MOST_OUTCOMES = 2,
};

/* The source lines that one question shows. None is shown twice. */
typedef struct {
    SourceMap *map;
    GHashTable *shown; /* SourceLines */
    GArray *order;     /* of ShownLine */
} Listing;

static void listing_clear(Listing *listing)
{
    g_hash_table_unref(listing->shown);
    g_array_unref(listing->order);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Listing, listing_clear)

/* A later piece of the same file needs no heading. */
static void append_heading(const Listing *listing, GString *text, const SourceFile *file, unsigned number)
{
    const ShownLine *before = text->len ? &g_array_index(listing->order, ShownLine, listing->order->len - 1) : NULL;
    if (!before || before->file != file || before->number > number) {
        g_string_append_printf(text, "// %s\n", file->name);
        return;
    }
    unsigned next = before->number + 1;
    while (next < number && !text_matches(file->rows[next - 1], "\\S"))
        next++;
    if (next < number && !g_str_has_suffix(text->str, "\n...\n"))
        g_string_append(text, "...\n");
}

/* One text must be finished before the next is begun. Returns how many lines it has added. */
static unsigned append_lines(Listing *listing, GString *text, SourceFile *file, unsigned first, unsigned last)
{
    unsigned added = 0;
    for (unsigned number = MAX(first, 1); number <= MIN(last, file->row_count); number++) {
        SourceLine *line = source_line_at(file, number);
        if (!g_hash_table_add(listing->shown, line) || !text_matches(file->rows[number - 1], "\\S"))
            continue;
        added++;
        append_heading(listing, text, file, number);
        g_autofree char *row = g_strchomp(g_strndup(file->rows[number - 1], LINE_CHARACTERS));
        g_string_append_printf(text, "%u%s %s\n", number, source_line_is_uncovered(line) ? "!" : " ", row);
        g_array_append_vals(listing->order, &(ShownLine){file, number}, 1);
    }
    return added;
}

static void append_wanted(Listing *listing, GString *text, const Routine *routine, const bool *wanted)
{
    for (unsigned number = routine->first; number <= routine->last; number++)
        if (wanted[number])
            append_lines(listing, text, routine->file, number, number);
}

/* With the comment above it. */
static unsigned append_routine(Listing *listing, GString *text, const Routine *routine, unsigned most_lines)
{
    SourceFile *file = routine->file;
    unsigned first = routine->first;
    unsigned last = excerpt_statement_end(file, MIN(routine->last, first + most_lines - 1), routine->last);
    while (first > 1 && first + HEAD_LINES > routine->first && first <= file->row_count &&
           !source_line_at(file, first - 1)->routine && text_matches(file->rows[first - 2], "\\S"))
        first--;
    unsigned added = append_lines(listing, text, file, first, last);
    if (added && last < routine->last)
        g_string_append(text, "...\n");
    return added;
}

/* Of a long function, the best gaps are shown with the lines that lead to them. */
static void append_gaps(Listing *listing, GString *text, const Routine *routine, const GArray *gaps)
{
    g_autofree bool *wanted = g_new0(bool, routine->last + 1);
    unsigned lines = excerpt_mark(wanted, routine, routine->first, routine->first + HEAD_LINES);
    for (unsigned i = 0; i < gaps->len && lines < FUNCTION_LINES; i++) {
        const Gap *gap = &g_array_index(gaps, Gap, i);
        unsigned last = MIN(gap->last, gap->first + MIN(GAP_LINES, FUNCTION_LINES - lines));
        lines += excerpt_mark(wanted, routine, gap->first - MIN(gap->first, LINES_BEFORE_GAP), last + LINES_AFTER_GAP);
    }
    append_wanted(listing, text, routine, wanted);
}

static void append_function(Listing *listing, GString *text, const Routine *routine, const GArray *gaps)
{
    if (routine->file->row_count <= WHOLE_FILE_LINES)
        append_lines(listing, text, routine->file, 1, WHOLE_FILE_LINES);
    else if (routine->last - routine->first < FUNCTION_LINES)
        append_routine(listing, text, routine, FUNCTION_LINES);
    else
        append_gaps(listing, text, routine, gaps);
}

static bool is_informative(const Routine *caller, const Mention *mention)
{
    const char *name = mention->routine->name;
    g_autofree char *first_call = text_capture(source_code_at(caller->file, mention->line), "\\A\\s*(\\w+)\\s*\\(");
    return mention->is_call && !text_matches(name, PLUMBING_NAME) &&
           !(text_matches(name, REPORTER_NAME) && g_strcmp0(first_call, name) == 0);
}

/* First those that never ran, and then the short ones, which its conditions may rest on. */
static void append_callees(Listing *listing, GString *text, Routine *routine)
{
    const GArray *mentions = source_map_mentions(listing->map, routine);
    unsigned lines = 0;
    for (unsigned i = 0; i < 2 * mentions->len && lines < ALL_CALLEES_LINES; i++) {
        const Mention *mention = &g_array_index(mentions, Mention, i % mentions->len);
        const Routine *callee = mention->routine;
        bool is_wanted = i < mentions->len ? !callee->entered
                                           : callee->last - callee->first < HELPER_LINES &&
                                                 text_matches(source_code_at(routine->file, mention->line),
                                                              "\\b(if|while|switch)\\b");
        if (is_wanted && is_informative(routine, mention) &&
            g_hash_table_contains(listing->shown, source_line_at(routine->file, mention->line)))
            lines += append_routine(listing, text, callee, CALLEE_LINES);
    }
}

static Routine *find_entry(const SourceMap *map)
{
    for (char **name = WORDS("LLVMFuzzerTestOneInput", "main"); *name; name++)
        each_of (Routine, routine, g_hash_table_lookup(map->by_word, *name))
            if (routine->entered)
                return routine;
    return NULL;
}

/* It tells how the bytes of an input are divided and handed on. */
static void append_entry(Listing *listing, GString *text)
{
    const Routine *entry = find_entry(listing->map);
    if (entry && entry->file->row_count <= ENTRY_LINES)
        append_lines(listing, text, entry->file, 1, ENTRY_LINES);
    else if (entry)
        append_routine(listing, text, entry, ENTRY_LINES);
}

/* Finds a line that names the callee in a function that has run: if possible a call, and then one that has run. */
static bool find_caller(const SourceMap *map, const Routine *callee, GHashTable *passed, Mention *call)
{
    int best = 0;
    each_of (Routine, routine, map->routines) {
        const GArray *mentions =
            routine->entered && !g_hash_table_contains(passed, routine) ? source_map_mentions(map, routine) : NULL;
        for (unsigned i = 0; mentions && i < mentions->len; i++) {
            const Mention *mention = &g_array_index(mentions, Mention, i);
            bool has_run = source_line_at(routine->file, mention->line)->hits > 0;
            int merit = 1 + 2 * mention->is_call + has_run;
            if (mention->routine == callee && (has_run || !callee->entered) && merit > best) {
                *call = (Mention){mention->line, routine, mention->is_call};
                best = merit;
            }
        }
    }
    return best > 0;
}

/* Who calls through a pointer is not known, so the chain ends at one. */
static void append_callers(const SourceMap *map, GString *text, const Routine *callee)
{
    g_autoptr(GHashTable) passed = g_hash_table_new(NULL, NULL);
    for (Mention call = {.is_call = true};
         call.is_call && g_hash_table_add(passed, (void *)callee) && g_hash_table_size(passed) <= MOST_CALLERS &&
         find_caller(map, callee, passed, &call);
         callee = call.routine) {
        g_autofree char *row = g_strstrip(g_strndup(call.routine->file->rows[call.line - 1], LINE_CHARACTERS));
        g_string_append_printf(text, "- %s%s, line %u: `%s`\n",
                               call.is_call ? "" : "a call through a pointer, taken by ", call.routine->key, call.line,
                               row);
    }
}

char *input_as_text(GBytes *input, size_t most_bytes, bool keeps_lines)
{
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(input, &size);
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < MIN(size, most_bytes); i++) {
        bool is_plain = (g_ascii_isprint(bytes[i]) && !strchr("\\`", bytes[i])) || (keeps_lines && bytes[i] == '\n');
        g_string_append_printf(text, is_plain ? "%c" : "\\x%02x", bytes[i]);
    }
    return g_string_free(g_string_append(text, size > most_bytes ? " ..." : ""), false);
}

/* Takes the text. */
static void set_valid(json_object *material, const char *key, GString *text)
{
    g_autofree char *valid = g_utf8_make_valid(text->str, -1);
    json_set_text(material, key, g_strchomp(valid));
    g_string_free(text, true);
}

static void set_input(json_object *material, GBytes *input)
{
    size_t size = g_bytes_get_size(input);
    g_autofree char *text = input_as_text(input, INPUT_BYTES, true);
    g_autoptr(GArray) offsets = offsets_new();
    for (uint32_t offset = 0; offset < MIN(size, INPUT_BYTES); offset++)
        g_array_append_val(offsets, offset);
    /* An escape has four characters, so this holds while about one byte in twelve needs one. */
    bool is_text = 4 * strlen(text) <= 5 * MIN(size, INPUT_BYTES);
    g_autofree char *rows = is_text ? NULL : listing_of_input(input, offsets);
    json_set_text(material, "input", g_strchomp(is_text ? text : rows));
    json_set_integer(material, "size", (int64_t)size);
    json_object_object_add(material, "present", json_from_bytes(input));
}

/* `file` is that of the one function asked about, or NULL. A short one is shown whole, with its constants. */
static void set_constants(json_object *material, const Listing *listing, const SourceFile *file)
{
    bool is_shown = file && file->row_count <= WHOLE_FILE_LINES && !text_matches(file->text, "#\\s*include\\s*\"");
    g_autofree char *constants = is_shown ? NULL : source_constants_in(listing->map, listing->order, CONSTANT_BYTES);
    set_valid(material, "constants", g_string_new(constants));
}

/* The first input to run the last covered line before the best gap. */
static GBytes *witness_of(const CorpusCoverage *coverage, const Routine *routine, const Gap *gap)
{
    const SourceLine *nearest = NULL;
    for (unsigned number = routine->first; number <= routine->last && (!nearest || number <= gap->first); number++) {
        const SourceLine *line = source_line_at(routine->file, number);
        nearest = line->hits && line->routine == routine ? line : nearest;
    }
    return nearest ? corpus_coverage_witness(coverage, nearest->witness) : corpus_coverage_example(coverage);
}

static bool ask_about_function(CorpusCoverage *coverage, UncoveredRank *rank, Listing *listing, json_object *question)
{
    g_autoptr(GArray) gaps = NULL;
    Routine *routine = uncovered_rank_take_function(rank, &gaps);
    if (!routine)
        return false;
    json_object *material = json_map(question, "material");
    json_set_text(question, "subject", routine->key);
    json_append_text(json_list(question, "functions"), routine->key);
    GString *source = g_string_new(NULL), *callees = g_string_new(NULL), *callers = g_string_new(NULL);
    append_function(listing, source, routine, gaps);
    append_callees(listing, callees, routine);
    append_callers(listing->map, callers, routine);
    set_valid(material, "source", source);
    set_valid(material, "callees", callees);
    set_valid(material, "callers", callers);
    set_constants(material, listing, routine->file);
    set_input(material, witness_of(coverage, routine, &g_array_index(gaps, Gap, 0)));
    return true;
}

static unsigned append_rows_of(Listing *listing, GString *text, SourceFile *file, const char *name)
{
    unsigned rows = 0;
    for (unsigned first, last = 0; rows < MOST_TABLE_ROWS && excerpt_next_table_row(file, name, &first, &last); rows++)
        append_lines(listing, text, file, first, last);
    return rows;
}

/* The row of a table tells which value selects the function. Its own file goes first, since it may be static. */
static void append_table_rows(Listing *listing, GString *text, const Routine *routine)
{
    if (routine->file->is_disassembly || append_rows_of(listing, text, routine->file, routine->name) ||
        !list_has(listing->map->pointed, routine))
        return;
    GHashTableIter files;
    g_hash_table_iter_init(&files, listing->map->files);
    for (SourceFile *file; g_hash_table_iter_next(&files, NULL, (void **)&file);)
        if (file->text && !file->is_disassembly && strstr(file->text, routine->name) &&
            append_rows_of(listing, text, file, routine->name))
            return;
}

/* One that has run, or stands among others, shows no condition under which the function is chosen. */
static bool is_plain_assignment(const Mention *mention)
{
    const SourceFile *file = mention->routine->file;
    return !mention->is_call && text_matches(source_code_at(file, mention->line), POINTER_ASSIGNMENT) &&
           (source_line_at(file, mention->line)->hits ||
            (text_matches(source_code_at(file, mention->line - 1), POINTER_ASSIGNMENT) &&
             text_matches(source_code_at(file, mention->line + 1), POINTER_ASSIGNMENT)));
}

/* The places in one caller are shown together, in their order. */
static void append_call_sites(Listing *listing, GString *text, const GPtrArray *routines)
{
    g_autoptr(GHashTable) none = g_hash_table_new(NULL, NULL), wanted = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GPtrArray) callers = g_ptr_array_new();
    each_of (const Routine, routine, routines) {
        Mention call = {0};
        if (!find_caller(listing->map, routine, none, &call) || is_plain_assignment(&call))
            continue;
        if (!list_has(callers, call.routine))
            g_hash_table_insert(wanted, call.routine, g_new0(bool, call.routine->last + 1));
        list_include(callers, call.routine);
        excerpt_mark(g_hash_table_lookup(wanted, call.routine), call.routine,
                     call.line - MIN(call.line, LINES_BEFORE_CALL), call.line);
    }
    each_of (const Routine, caller, callers)
        append_wanted(listing, text, caller, g_hash_table_lookup(wanted, caller));
}

static void describe_unentered(Listing *listing, const GPtrArray *routines, json_object *question)
{
    json_object *material = json_map(question, "material");
    GString *list = g_string_new(NULL), *source = g_string_new(NULL), *calls = g_string_new(NULL);
    unsigned lines = 0;
    each_of (const Routine, routine, routines) {
        json_append_text(json_list(question, "functions"), routine->key);
        g_string_append_printf(list, "- %s\n", routine->key);
        if (lines < ALL_UNENTERED_LINES)
            lines += append_routine(listing, source, routine, UNENTERED_LINES);
    }
    each_of (const Routine, routine, routines)
        append_table_rows(listing, calls, routine);
    append_call_sites(listing, calls, routines);
    set_valid(material, "functions", list);
    set_valid(material, "source", source);
    set_valid(material, "callers", calls);
    set_constants(material, listing, NULL);
}

static unsigned count_earlier(json_object *earlier, const char *subject, bool fruitless)
{
    unsigned count = 0;
    json_each (question, earlier)
        count += g_strcmp0(json_text(question, "subject"), subject) == 0 &&
                 (!fruitless || json_integer(question, "edges") == 0);
    return count;
}

/* A program without symbols shows only its input, and is asked about until that gains nothing. */
static bool ask_about_format(CorpusCoverage *coverage, UncoveredRank *rank, Listing *listing, json_object *question,
                             json_object *earlier)
{
    g_autoptr(GPtrArray) routines = uncovered_rank_take_unentered(rank);
    json_set_text(question, "subject", "the format");
    if (routines->len == 0 && (listing->map->routines->len > 0 || count_earlier(earlier, "the format", true) > 0))
        return false;
    describe_unentered(listing, routines, question);
    set_input(json_map(question, "material"), corpus_coverage_example(coverage));
    return true;
}

static void set_outcomes(json_object *question, json_object *earlier)
{
    GString *text = g_string_new(NULL);
    const char *subject = json_text(question, "subject");
    unsigned count = count_earlier(earlier, subject, false), seen = 0;
    json_each (other, earlier)
        if (g_strcmp0(json_text(other, "subject"), subject) == 0 && ++seen + MOST_OUTCOMES > count &&
            json_text(other, "outcome"))
            g_string_append_printf(text, "%s\n", json_text(other, "outcome"));
    json_object *material = json_map(question, "material");
    set_valid(material, "earlier", text);
    json_set_integer(material, "number", count + 1);
    json_set_text(material, "subject", subject);
}

json_object *question_prepare(CorpusCoverage *coverage, UncoveredRank *rank, enum question_kind kind,
                              json_object *earlier)
{
    g_auto(Listing) listing = {corpus_coverage_map(coverage), g_hash_table_new(NULL, NULL),
                               g_array_new(false, false, sizeof(ShownLine))};
    g_autoptr(json_object) question = json_object_new_object();
    json_set_text(question, "kind", question_kind_names[kind]);
    json_list(question, "functions");
    if (!corpus_coverage_example(coverage) ||
        !(kind == QUESTION_FUNCTION ? ask_about_function(coverage, rank, &listing, question)
                                    : ask_about_format(coverage, rank, &listing, question, earlier)))
        return NULL;
    GString *entry = g_string_new(NULL);
    append_entry(&listing, entry);
    set_valid(json_map(question, "material"), "entry", entry);
    set_outcomes(question, earlier);
    return g_steal_pointer(&question);
}

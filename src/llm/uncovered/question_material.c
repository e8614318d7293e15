#include "llm/uncovered/question_material.h"

#include <string.h>

#include "common/base/lists.h"
#include "common/base/text.h"
#include "engine/describe/source_listing.h"
#include "engine/expr/offsets.h"
#include "harness/api/name_words.h"
#include "llm/uncovered/source_constants.h"

enum {
    WHOLE_FILE_LINES = 160,
    FUNCTION_LINES = 320,
    HEAD_LINES = 12,
    LINES_BEFORE_GAP = 14,
    LINES_AFTER_GAP = 3,
    GAP_LINES = 70,
    ENTRY_LINES = 90,
    CALLEE_LINES = 60,
    ALL_CALLEES_LINES = 200,
    HELPER_LINES = 25,
    UNENTERED_LINES = 110,
    ALL_UNENTERED_LINES = 520,
    LINE_CHARACTERS = 200,
    CONSTANT_BYTES = 6000,
    INPUT_BYTES = 1280,
    MOST_CALLERS = 6,
    MOST_TABLE_ROWS = 3,
    MOST_OUTCOMES = 2,
};

/* The source lines that one question shows. None is shown twice. */
typedef struct {
    SourceMap *map;
    GHashTable *shown; /* SourceLines */
    GString *code;     /* of those lines */
} Listing;

static void listing_clear(Listing *listing)
{
    g_hash_table_unref(listing->shown);
    g_string_free(listing->code, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Listing, listing_clear)

/* Returns how many lines it has added. */
static unsigned append_lines(Listing *listing, GString *text, const SourceFile *file, unsigned first, unsigned last)
{
    unsigned added = 0;
    for (unsigned number = MAX(first, 1); number <= MIN(last, file->row_count); number++) {
        SourceLine *line = source_line_at(file, number);
        if (!g_hash_table_add(listing->shown, line) || !text_matches(file->rows[number - 1], "\\S"))
            continue;
        if (added++ == 0)
            g_string_append_printf(text, "// %s\n", file->name);
        g_autofree char *row = g_strchomp(g_strndup(file->rows[number - 1], LINE_CHARACTERS));
        g_string_append_printf(text, "%u%s %s\n", number, source_line_is_uncovered(line) ? "!" : " ", row);
        g_string_append_printf(listing->code, "%s\n", source_code_at(file, number));
    }
    return added;
}

/* With the comment above it. */
static unsigned append_routine(Listing *listing, GString *text, const Routine *routine, unsigned most_lines)
{
    const SourceFile *file = routine->file;
    unsigned first = routine->first, last = MIN(routine->last, first + most_lines - 1);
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
    g_autofree bool *wanted = g_new0(bool, routine->last + 2);
    unsigned room = FUNCTION_LINES;
    for (unsigned i = 0; i <= gaps->len; i++) {
        Gap gap = i ? g_array_index(gaps, Gap, i - 1) : (Gap){routine->first, routine->first + HEAD_LINES, 0};
        unsigned first = MAX(gap.first - MIN(gap.first, LINES_BEFORE_GAP), routine->first);
        unsigned last = MIN(MIN(gap.last, gap.first + GAP_LINES) + LINES_AFTER_GAP, routine->last);
        for (unsigned number = first; number <= last && room > 0; number++) {
            room -= !wanted[number];
            wanted[number] = true;
        }
    }
    for (unsigned first = routine->first, end; first <= routine->last; first = end + 1) {
        for (end = first; wanted[end];)
            end++;
        if (end > first)
            append_lines(listing, text, routine->file, first, end - 1);
    }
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
        if (is_wanted && g_hash_table_contains(listing->shown, source_line_at(routine->file, mention->line)))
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

/* Finds a line that names the callee in a function that has run, and if possible one that has run itself. */
static bool find_caller(const SourceMap *map, const Routine *callee, GHashTable *passed, Mention *call)
{
    *call = (Mention){0};
    each_of (Routine, routine, map->routines) {
        const GArray *mentions =
            routine->entered && !g_hash_table_contains(passed, routine) ? source_map_mentions(map, routine) : NULL;
        for (unsigned i = 0; mentions && i < mentions->len; i++) {
            const Mention *mention = &g_array_index(mentions, Mention, i);
            bool has_run = source_line_at(routine->file, mention->line)->hits > 0;
            if (mention->routine == callee && (has_run || (!call->routine && !callee->entered)))
                *call = (Mention){mention->line, routine};
            if (mention->routine == callee && has_run)
                return true;
        }
    }
    return call->routine != NULL;
}

static void append_callers(const SourceMap *map, GString *text, const Routine *callee)
{
    g_autoptr(GHashTable) passed = g_hash_table_new(NULL, NULL);
    for (Mention call; g_hash_table_add(passed, (void *)callee) && g_hash_table_size(passed) <= MOST_CALLERS &&
                       find_caller(map, callee, passed, &call);
         callee = call.routine) {
        g_autofree char *row = g_strstrip(g_strndup(call.routine->file->rows[call.line - 1], LINE_CHARACTERS));
        g_string_append_printf(text, "- %s, line %u: `%s`\n", call.routine->key, call.line, row);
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

static void set_constants(json_object *material, const Listing *listing, SourceFile *file)
{
    bool is_shown = file->is_disassembly ||
                    (file->row_count <= WHOLE_FILE_LINES && !text_matches(file->text, "#\\s*include\\s*\""));
    g_autofree char *constants =
        is_shown ? NULL : source_constants_in(listing->map, file, listing->code->str, CONSTANT_BYTES);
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

/* The row of a table tells which value selects the function. */
static void append_table_rows(Listing *listing, GString *text, const Routine *routine)
{
    const SourceFile *file = routine->file;
    for (unsigned number = 1, rows = 0; number <= file->row_count && rows < MOST_TABLE_ROWS; number++) {
        const char *after = find_word(source_code_at(file, number), routine->name);
        if (after && !source_line_at(file, number)->routine && !strchr(after, '('))
            rows += append_lines(listing, text, file, number, number);
    }
}

static void describe_unentered(Listing *listing, const GPtrArray *routines, json_object *question)
{
    json_object *material = json_map(question, "material");
    GString *list = g_string_new(NULL), *source = g_string_new(NULL), *calls = g_string_new(NULL);
    g_autoptr(GHashTable) none = g_hash_table_new(NULL, NULL);
    unsigned lines = 0;
    each_of (const Routine, routine, routines) {
        json_append_text(json_list(question, "functions"), routine->key);
        g_string_append_printf(list, "- %s\n", routine->key);
        if (lines < ALL_UNENTERED_LINES)
            lines += append_routine(listing, source, routine, UNENTERED_LINES);
    }
    each_of (const Routine, routine, routines) {
        Mention call;
        append_table_rows(listing, calls, routine);
        if (find_caller(listing->map, routine, none, &call))
            append_lines(listing, calls, call.routine->file,
                         MAX(call.line - MIN(call.line, LINES_BEFORE_GAP), call.routine->first), call.line + 1);
    }
    set_valid(material, "functions", list);
    set_valid(material, "source", source);
    set_valid(material, "callers", calls);
    if (routines->len)
        set_constants(material, listing, ((const Routine *)routines->pdata[0])->file);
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
    g_auto(Listing) listing = {corpus_coverage_map(coverage), g_hash_table_new(NULL, NULL), g_string_new(NULL)};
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

#include "llm/uncovered/excerpt_lines.h"

#include <string.h>

#include "common/base/text.h"

#define STATEMENT_END "[;{}:]\\s*\\z|\\A\\s*(#|\\z)"
#define LABEL "\\A\\s*(case\\b|default\\s*:)"
#define NO_ROW "\\A\\s*#|\\\\\\s*\\z|\\A[^{}]*;"
#define NAME_ALONE "\\A\\s*&?\\w+[\\s,]*\\z"
#define PASTED "(\\w+)(?:\\s*##\\s*(\\w+))(?:\\s*##\\s*(\\w+))?"
enum { MOST_STATEMENT_LINES = 10, MOST_LABELS = 8, MOST_ROW_LINES = 4 };

static bool is_blank(const SourceFile *file, unsigned number)
{
    return !text_matches(source_code_at(file, number), "\\S");
}

static bool ends_statement(const SourceFile *file, unsigned number)
{
    return file->is_disassembly || text_matches(source_code_at(file, number), STATEMENT_END);
}

unsigned excerpt_statement_end(const SourceFile *file, unsigned number, unsigned limit)
{
    limit = MIN(limit, number + MOST_STATEMENT_LINES);
    while (number < limit && !ends_statement(file, number))
        number++;
    return number;
}

static unsigned statement_start(const Routine *routine, unsigned number)
{
    unsigned limit = MAX(routine->first, number - MIN(number, MOST_STATEMENT_LINES));
    while (number > limit && !ends_statement(routine->file, number - 1))
        number--;
    return number;
}

static unsigned mark(bool *wanted, unsigned first, unsigned last)
{
    unsigned added = 0;
    for (unsigned number = first; number <= last; number++) {
        added += !wanted[number];
        wanted[number] = true;
    }
    return added;
}

/* Marks the label at that line, and those just above it, which share its statements. */
static unsigned mark_labels(bool *wanted, const Routine *routine, unsigned last)
{
    unsigned first = last;
    while (first > routine->first && last - first + 1 < MOST_LABELS &&
           text_matches(source_code_at(routine->file, first - 1), LABEL ".*:\\s*\\z"))
        first--;
    return mark(wanted, first, last);
}

/* Goes up from the line. `depth` counts the blocks that have ended above it, which do not lead to it. */
static unsigned mark_way_in(bool *wanted, const Routine *routine, unsigned line)
{
    unsigned added = 0, depth = 0;
    bool has_label = text_matches(source_code_at(routine->file, line), LABEL);
    for (unsigned number = line; number-- > routine->first;) {
        const char *code = source_code_at(routine->file, number);
        bool opens = false;
        for (size_t i = strlen(code); i-- > 0;) {
            opens |= code[i] == '{' && depth == 0;
            depth = code[i] == '}' ? depth + 1 : depth - (code[i] == '{' && depth > 0);
        }
        bool is_label = depth == 0 && text_matches(code, LABEL);
        if (opens)
            added += mark(wanted, statement_start(routine, number), number);
        if (is_label && (opens || !has_label))
            added += mark_labels(wanted, routine, number);
        has_label = is_label || (has_label && !opens);
    }
    return added;
}

unsigned excerpt_mark(bool *wanted, const Routine *routine, unsigned first, unsigned last)
{
    const SourceFile *file = routine->file;
    first = MAX(first, routine->first);
    last = MIN(last, routine->last);
    /* Half a comment would read as code. */
    while (first < last && is_blank(file, first))
        first++;
    while (first < last && is_blank(file, last))
        last--;
    first = statement_start(routine, first);
    unsigned added = mark(wanted, first, excerpt_statement_end(file, last, routine->last));
    return added + (file->is_disassembly ? 0 : mark_way_in(wanted, routine, first));
}

/* Adds the argument with which `prefix##argument##suffix` makes the name, if there is one. */
static void add_argument(GPtrArray *words, const char *name, const char *prefix, const char *suffix)
{
    size_t fixed = strlen(prefix) + strlen(suffix);
    if (strlen(name) > fixed && g_str_has_prefix(name, prefix) && g_str_has_suffix(name, suffix))
        g_ptr_array_add(words, g_strndup(name + strlen(prefix), strlen(name) - fixed));
}

/* The words that can stand for the function in a row: its name, and the arguments of the file's pasting macros. */
static GPtrArray *words_for(const SourceFile *file, const char *name)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(words, g_strdup(name));
    for (unsigned number = 1; number <= file->row_count; number++) {
        const char *code = source_code_at(file, number);
        if (!strstr(code, "##"))
            continue;
        text_each_match (match, code, PASTED) {
            g_autofree char *left = g_match_info_fetch(match, 1), *middle = g_match_info_fetch(match, 2);
            g_autofree char *right = g_match_info_fetch(match, 3);
            add_argument(words, name, left, right ? right : "");
            if (!right || !*right)
                add_argument(words, name, "", middle);
        }
    }
    return words;
}

static bool holds_word(const char *code, GPtrArray *words)
{
    const char *word;
    for (size_t length; (length = source_next_word(&code, &word));)
        for (unsigned i = 0; i < words->len; i++)
            if (strlen(words->pdata[i]) == length && memcmp(word, words->pdata[i], length) == 0 &&
                code[strspn(code, " \t")] != '(')
                return true;
    return false;
}

/* A row in braces may go over several lines, with the value that selects it on the first. */
static unsigned row_start(const SourceFile *file, unsigned last)
{
    for (unsigned number = last; number > 0 && last - number < MOST_ROW_LINES; number--) {
        const char *code = source_code_at(file, number);
        if (number < last && strpbrk(code, "};="))
            break;
        if (strchr(code, '{'))
            return number;
    }
    return last;
}

bool excerpt_next_table_row(const SourceFile *file, const char *name, unsigned *first, unsigned *last)
{
    g_autoptr(GPtrArray) words = words_for(file, name);
    for (unsigned number = *last + 1; number <= file->row_count; number++) {
        const char *code = source_code_at(file, number);
        const Routine *around = source_line_at(file, number)->routine;
        if ((around && around != file->remainder) || !holds_word(code, words) || text_matches(code, NO_ROW))
            continue;
        *first = row_start(file, number);
        *last = number;
        if (*first < number || !text_matches(file->rows[number - 1], NAME_ALONE))
            return true;
    }
    return false;
}

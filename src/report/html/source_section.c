#include "report/html/source_section.h"

#include <string.h>

#include "common/base/lists.h"
#include "common/base/text.h"
#include "report/data/line_coverage.h"
#include "report/data/source_excerpt.h"
#include "report/data/wording.h"
#include "report/html/markup.h"

#define CONTEXT_LINES 8        /* around each line that ran or is marked */
#define MOST_SHOWN_LINES 40000 /* the file that passes this is the last to be shown */
#define UNFOLDED_LINES 300     /* a program as small as this is shown at once */

typedef struct {
    const FileCoverage *coverage;
    GHashTable *marks; /* line number -> a GPtrArray of the blockers and findings there */
    unsigned blockers, findings;
    unsigned first_mark; /* its place in the order of all marks */
} SourceFile;

static void source_file_clear(void *file)
{
    g_hash_table_unref(((SourceFile *)file)->marks);
}

static bool is_finding(const json_object *mark)
{
    return json_text(mark, "kind") != NULL;
}

static void add_mark(GHashTable *by_path, const char *path, int64_t line, json_object *mark, unsigned *count)
{
    SourceFile *file = path ? g_hash_table_lookup(by_path, path) : NULL;
    if (!file)
        return;
    GPtrArray *marks = g_hash_table_lookup(file->marks, GSIZE_TO_POINTER(line));
    if (!marks)
        g_hash_table_insert(file->marks, GSIZE_TO_POINTER(line), marks = g_ptr_array_new());
    g_ptr_array_add(marks, mark);
    ++*(is_finding(mark) ? &file->findings : &file->blockers);
    file->first_mark = MIN(file->first_mark, *count);
    ++*count;
}

/* The many places that hide no line would bury the others. */
static void add_marks(GArray *files, json_object *report)
{
    g_autoptr(GHashTable) by_path = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (SourceFile *file = (void *)files->data; file < (SourceFile *)(void *)files->data + files->len; file++)
        g_hash_table_insert(by_path, text_printable(file->coverage->path), file);
    unsigned count = 0;
    json_each (finding, json_member(report, "findings"))
        add_mark(by_path, json_text(finding, "file"), json_integer(finding, "line"), finding, &count);
    json_each (blocker, json_member(report, "blocking")) {
        const char *source = shown(blocker, "source"), *colon = strrchr(source, ':');
        g_autofree char *path = colon ? g_strndup(source, colon - source) : NULL;
        if (colon && (json_integer(blocker, "hidden_lines") > 0 || json_member(blocker, "excerpt")))
            add_mark(by_path, path, g_ascii_strtoll(colon + 1, NULL, 10), blocker, &count);
    }
}

static int most_telling_first(const void *first, const void *second)
{
    const SourceFile *a = first, *b = second;
    if (a->first_mark != b->first_mark)
        return a->first_mark < b->first_mark ? -1 : 1;
    return (a->coverage->covered < b->coverage->covered) - (a->coverage->covered > b->coverage->covered);
}

static bool is_near_news(const SourceFile *file, int64_t line)
{
    for (int64_t near = line - CONTEXT_LINES; near <= line + CONTEXT_LINES; near++)
        if (file_line_state(file->coverage, near) == LINE_RAN ||
            g_hash_table_contains(file->marks, GSIZE_TO_POINTER(near)))
            return true;
    return false;
}

static void write_mark(GString *page, json_object *mark, const char *anchor)
{
    json_set_text(mark, "anchor", anchor);
    g_autofree char *hidden = describe_hidden(mark);
    if (is_finding(mark))
        markup(page, "<span class=\"remark bad\">Finding %s: %s</span>", shown(mark, "id"), shown(mark, "kind"));
    else
        markup(page, "<span class=\"remark gain\">Blocker%s%s: needs %s</span>", hidden ? ", hides " : "",
               hidden ? hidden : "", shown(mark, "condition"));
}

static void write_gap(GString *page, int64_t skipped)
{
    if (skipped > 0)
        markup(page, "<span><i>    ⋮ %s line%s, of which none ran</i></span>", short_count(skipped).text,
               plural(skipped));
}

/* Returns how many lines it wrote. */
static unsigned write_lines(GString *page, const SourceFile *file, unsigned file_number, json_object *lines)
{
    static const char *const openings[] = {"<span", "<span class=\"missed\"", "<span class=\"ran\""};
    unsigned written = 0;
    int64_t skipped = 0;
    json_each (line, lines) {
        int64_t number = (int64_t)line_index + 1;
        if (!is_near_news(file, number)) {
            skipped++;
            continue;
        }
        write_gap(page, skipped);
        skipped = 0;
        written++;
        const GPtrArray *marks = g_hash_table_lookup(file->marks, GSIZE_TO_POINTER(number));
        g_autofree char *anchor = marks ? g_strdup_printf("file%u-%" G_GINT64_FORMAT, file_number, number) : NULL;
        g_string_append(page, openings[file_line_state(file->coverage, number)]);
        if (anchor)
            markup(page, " id=\"%s\"", anchor);
        g_autofree char *escaped = g_markup_escape_text(json_object_get_string(line), -1);
        g_string_append_printf(page, "><i>%5" G_GINT64_FORMAT "</i> %s</span>", number, escaped);
        each_of (json_object, mark, marks)
            write_mark(page, mark, anchor);
    }
    write_gap(page, skipped);
    return written;
}

static void write_heading(GString *page, const SourceFile *file, const char *name, bool has_changed, bool is_unfolded)
{
    const FileCoverage *coverage = file->coverage;
    markup(page, "<details class=\"branch\" %s><summary>", is_unfolded ? "open" : "");
    markup_share(page, coverage->covered, coverage->lines);
    markup(page, " <h3>%s</h3> <span class=\"note\">", name);
    if (file->findings)
        markup(page, "%u finding%s%s", file->findings, plural(file->findings), file->blockers ? ", " : "");
    if (file->blockers)
        markup(page, "%u blocking place%s", file->blockers, plural(file->blockers));
    markup(page, "%s</span></summary>\n", has_changed ? " (changed since the build)" : "");
}

/* The length of the directory, with its slash, that all paths begin with; 0 if that is only the root. */
static size_t shared_length(const GPtrArray *files)
{
    const char *first = ((const FileCoverage *)files->pdata[0])->path;
    size_t length = strlen(first);
    each_of (const FileCoverage, file, files)
        while (length > 0 && (first[length - 1] != '/' || strncmp(first, file->path, length) != 0))
            length--;
    return length > 1 ? length : 0;
}

static void write_files(GString *page, json_object *report, const GArray *files, size_t shared)
{
    g_autoptr(json_object) rest = json_object_new_array();
    bool is_small = json_integer(json_member(report, "line_coverage"), "lines") <= UNFOLDED_LINES;
    unsigned written = 0;
    for (unsigned i = 0; i < files->len; i++) {
        const SourceFile *file = &g_array_index(files, SourceFile, i);
        bool is_wanted = written < MOST_SHOWN_LINES && (file->coverage->covered || file->first_mark != G_MAXUINT);
        g_autoptr(json_object) raw =
                                   is_wanted ? excerpt_whole(file->coverage->path, json_text(report, "program")) : NULL,
                               source = raw ? json_printable(raw) : NULL;
        g_autofree char *name = text_printable(file->coverage->path + shared);
        if (source) {
            write_heading(page, file, name, json_flag(source, "changed"), is_small);
            markup(page, "<pre class=\"listing\">");
            written += write_lines(page, file, i, json_member(source, "lines"));
            markup(page, "</pre></details>\n");
            continue;
        }
        json_object *row = json_append_map(rest);
        json_set_text(row, "name", name);
        json_set_integer(row, "covered", file->coverage->covered);
        json_set_integer(row, "lines", file->coverage->lines);
    }
    markup_table(page, rest,
                 COLUMNS({"File that is not shown", "name", COLUMN_CODE}, {"Lines run", "covered", COLUMN_SHARE}));
}

char *source_section(json_object *report, const char *lcov)
{
    GString *page = g_string_new(NULL);
    g_autoptr(GPtrArray) coverage = line_coverage_parse(lcov);
    if (coverage->len == 0) {
        markup_section(page, "source", "Source",
                       "Line coverage needs a target with debug information, and the campaign's files on this host.");
        return g_string_free(page, false);
    }
    int64_t remaining = json_integer(json_member(report, "census"), "remaining");
    markup_section(page, "source", "Source", NULL);
    markup(page,
           "<p class=\"note\">Lines that the queue <span class=\"ran\">runs</span> and <span class=\"missed\">does "
           "not run</span>, with the blockers and findings. coverage.lcov has the same lines.");
    if (remaining > 0)
        markup(page, " %s inputs have yet to be replayed, and may run more.", short_count(remaining).text);
    markup(page, "</p>\n");
    g_autoptr(GArray) files = g_array_new(false, false, sizeof(SourceFile));
    g_array_set_clear_func(files, source_file_clear);
    each_of (const FileCoverage, file, coverage) {
        GHashTable *marks = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
        g_array_append_vals(files, &(SourceFile){file, marks, .first_mark = G_MAXUINT}, 1);
    }
    add_marks(files, report);
    g_array_sort(files, most_telling_first);
    write_files(page, report, files, shared_length(coverage));
    return g_string_free(page, false);
}

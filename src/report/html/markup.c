#include "report/html/markup.h"

#include <string.h>

#include "report/data/source_excerpt.h"
#include "report/data/wording.h"

#define UNFOLDED_ROWS 12
#define MOST_ROWS 1000

void markup(GString *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append(page, text);
}

const char *shown(const json_object *object, const char *key)
{
    return json_text(object, key) ? json_text(object, key) : "";
}

void markup_tile(GString *page, const char *class, const char *label, const char *value, const char *note)
{
    markup(page, "<div class=\"tile %s\"><span>%s</span><b>%s</b><small>%s</small></div>\n", class, label, value, note);
}

void markup_term(GString *page, const char *term, const char *text, bool is_code)
{
    if (text && is_code)
        markup(page, "<dt>%s</dt><dd><code>%s</code></dd>\n", term, text);
    else if (text)
        markup(page, "<dt>%s</dt><dd>%s</dd>\n", term, text);
}

void markup_section(GString *page, const char *id, const char *title, const char *note)
{
    markup(page, "</section>\n<section id=\"%s\">\n<h2>%s</h2>\n", id, title);
    if (note)
        markup(page, "<p class=\"note\">%s</p>\n", note);
}

void markup_share(GString *page, int64_t part, int64_t whole)
{
    markup(page, "<span class=\"share\"><i><i style=\"width:%.0f%%\"></i></i>%s of %s</span>",
           100.0 * (double)part / (double)MAX(whole, 1), short_count(part).text, short_count(whole).text);
}

static void add_source_link(GString *page, const json_object *row)
{
    if (json_text(row, "anchor"))
        markup(page, "<p><a href=\"#%s\">Show it in the source</a></p>\n", json_text(row, "anchor"));
}

static bool is_number(const Column *column)
{
    return column->kind == COLUMN_COUNT || column->kind == COLUMN_TIME || column->kind == COLUMN_COST;
}

static void add_cell(GString *page, const json_object *row, const Column *column)
{
    const char *text = shown(row, column->key);
    double number = json_number(row, column->key);
    markup(page, "<td class=\"%s\">", is_number(column) ? "number" : "");
    enum column_kind kind = *text ? column->kind : COLUMN_TEXT;
    switch (kind) {
    case COLUMN_TEXT:
        markup(page, "%s", text);
        break;
    case COLUMN_CODE:
        markup(page, "<code>%s</code>", text);
        break;
    case COLUMN_COUNT:
        markup(page, "%s", COUNT_OF(row, column->key));
        break;
    case COLUMN_TIME:
        markup(page, "%s", short_duration(number).text);
        break;
    case COLUMN_COST:
        markup(page, "%s", short_cost(number).text);
        break;
    case COLUMN_BADGE:
        markup(page, "<span class=\"badge\" data-is=\"%s\">%s</span>", text, text);
        break;
    case COLUMN_SHARE:
        markup_share(page, json_integer(row, column->key),
                     json_integer(row, json_member(row, "lines") ? "lines" : "branches"));
        break;
    }
    markup(page, "</td>");
}

static void add_rows(GString *page, json_object *rows, size_t first, size_t end, const Column *columns)
{
    markup(page, "<div class=\"table\"><table>\n<tr>");
    for (const Column *column = columns; column->title; column++)
        markup(page, "<th class=\"%s\">%s</th>", is_number(column) ? "number" : "", column->title);
    for (size_t i = first; i < end; i++) {
        markup(page, "</tr>\n<tr>");
        for (const Column *column = columns; column->title; column++)
            add_cell(page, json_object_array_get_idx(rows, i), column);
    }
    markup(page, "</tr>\n</table></div>\n");
}

void markup_table(GString *page, json_object *rows, const Column *columns)
{
    size_t count = json_count(rows), listed = MIN(count, MOST_ROWS);
    if (count > 0)
        add_rows(page, rows, 0, MIN(count, UNFOLDED_ROWS), columns);
    if (count <= UNFOLDED_ROWS)
        return;
    markup(page, "<details><summary>%s more</summary>\n", short_count((int64_t)(count - UNFOLDED_ROWS)).text);
    add_rows(page, rows, UNFOLDED_ROWS, listed, columns);
    if (count > listed)
        markup(page, "<p class=\"note\">The rest are in report.json.</p>\n");
    markup(page, "</details>\n");
}

static void add_source(GString *page, json_object *excerpt)
{
    markup(page, "<figure><figcaption>%s%s</figcaption><pre class=\"source\">", shown(excerpt, "file"),
           json_flag(excerpt, "changed") ? " (changed since the build)" : "");
    int64_t number = json_integer(excerpt, "first");
    json_each (line, json_member(excerpt, "lines")) {
        markup(page, "<span class=\"%s\"><i>%5" G_GINT64_FORMAT "</i> %s</span>",
               number == json_integer(excerpt, "line") ? "hit" : "", number, json_object_get_string(line));
        number++;
    }
    markup(page, "</pre></figure>\n");
}

/* One row's bytes, in hex or as characters. */
static void add_bytes(GString *page, const json_object *row, bool as_text)
{
    const char *hex = shown(row, "hex"), *marks = shown(row, "involved");
    size_t count = MIN(strlen(marks), strlen(hex) / 2);
    for (size_t i = 0; i < count; i++) {
        int byte = g_ascii_xdigit_value(hex[2 * i]) << 4 | g_ascii_xdigit_value(hex[2 * i + 1]);
        bool opens = marks[i] == '1' && (i == 0 || marks[i - 1] != '1');
        g_string_append(page, as_text || i == 0 ? "" : " ");
        g_string_append(page, opens ? "<mark>" : "");
        if (as_text)
            markup(page, "%c", g_ascii_isprint(byte) ? byte : '.');
        else
            markup(page, "%02x", byte);
        g_string_append(page, marks[i] == '1' && marks[i + 1] != '1' ? "</mark>" : "");
    }
    g_string_append_printf(page, "%*s", as_text ? 0 : (int)(3 * (EXCERPT_ROW_BYTES - count) + 2), "");
}

static void add_input(GString *page, json_object *input, const char *caption)
{
    markup(page, "<figure><figcaption>%s (%s bytes)</figcaption><pre class=\"bytes\">", caption,
           COUNT_OF(input, "size"));
    int64_t next = 0;
    json_each (row, json_member(input, "rows")) {
        if (json_integer(row, "offset") > next)
            markup(page, "<span><i>    ⋮</i></span>");
        markup(page, "<span><i>%5" G_GINT64_FORMAT "</i> ", json_integer(row, "offset"));
        add_bytes(page, row, false);
        add_bytes(page, row, true);
        markup(page, "</span>");
        next = json_integer(row, "offset") + EXCERPT_ROW_BYTES;
    }
    if (next < json_integer(input, "size"))
        markup(page, "<span><i>    ⋮</i></span>");
    markup(page, "</pre></figure>\n");
}

void markup_evidence(GString *page, json_object *row, const char *input_caption)
{
    if (json_member(row, "excerpt"))
        add_source(page, json_member(row, "excerpt"));
    add_source_link(page, row);
    if (json_member(row, "dump"))
        add_input(page, json_member(row, "dump"), input_caption);
}

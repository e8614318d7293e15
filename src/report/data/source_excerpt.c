#include "report/data/source_excerpt.h"

#include <string.h>
#include <sys/stat.h>

#include "common/base/files.h"
#include "common/base/text.h"

#define LINES_BEFORE 4
#define LINES_AFTER 3
#define LONGEST_LINE_BYTES 240
#define MOST_SOURCE_BYTES (32 << 20)
#define TAB_WIDTH 4
#define MOST_ROWS 6
#define SOURCE_NAME "(?i)\\.([ch](c|h|pp|xx|\\+\\+)?|inc|inl|ipp|tcc|def|[ly]|ll|yy|re|rl|s|asm|mm?|rs|go|zig|d|f90)\\z"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static void add_line(json_object *lines, const char *text, size_t length)
{
    length -= length > 0 && text[length - 1] == '\r';
    g_autoptr(GString) line = g_string_new(NULL);
    /* A cut falls between characters. */
    size_t used = 0;
    for (;
         used < length && (used < LONGEST_LINE_BYTES || ((text[used] & 0xC0) == 0x80 && used < LONGEST_LINE_BYTES + 3));
         used++) {
        if (text[used] == '\t')
            g_string_append_printf(line, "%*s", (int)(TAB_WIDTH - line->len % TAB_WIDTH), "");
        else
            g_string_append_c(line, text[used]);
    }
    json_append_text(lines, g_string_append(line, used < length ? "…" : "")->str);
}

static bool is_newer(const char *file, const char *other)
{
    struct stat first, second;
    return file && other && stat(file, &first) == 0 && stat(other, &second) == 0 && first.st_mtime > second.st_mtime;
}

/* NULL unless the file has the line `needed`. */
static json_object *excerpt_lines(const char *file, int64_t first, int64_t needed, int64_t last, const char *program)
{
    g_autofree char *real = file && g_path_is_absolute(file) ? real_path(file) : NULL;
    g_autofree char *text = text_matches(real, SOURCE_NAME) ? read_text(real, MOST_SOURCE_BYTES) : NULL;
    if (!text)
        return NULL;
    g_autoptr(json_object) excerpt = json_object_new_object();
    int64_t number = 1;
    json_set_text(excerpt, "file", file);
    json_set_integer(excerpt, "line", needed);
    json_set_integer(excerpt, "first", first);
    json_set_flag(excerpt, "changed", is_newer(real, program));
    const char *next = text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
    for (; *next && number <= last; number++) {
        size_t length = strcspn(next, "\n");
        if (number >= first)
            add_line(json_list(excerpt, "lines"), next, length);
        next += length + (next[length] == '\n');
    }
    return number > needed ? g_steal_pointer(&excerpt) : NULL;
}

json_object *excerpt_source(const char *file, int64_t line, const char *program)
{
    return line < 1 || line > MOST_SOURCE_BYTES
               ? NULL
               : excerpt_lines(file, MAX(line - LINES_BEFORE, 1), line, line + LINES_AFTER, program);
}

json_object *excerpt_whole(const char *file, const char *program)
{
    return excerpt_lines(file, 1, 1, G_MAXINT64, program);
}

json_object *excerpt_place(const char *place, const char *program)
{
    const char *colon = place ? strrchr(place, ':') : NULL;
    g_autofree char *file = colon ? g_strndup(place, colon - place) : NULL;
    return file ? excerpt_source(file, g_ascii_strtoll(colon + 1, NULL, 10), program) : NULL;
}

/* A '0' or '1' for each byte. */
static char *mark_offsets(size_t size, const char *offsets)
{
    char *marks = g_strnfill(size, '0');
    text_each_match (match, offsets, "\\d+(-\\d+)?") {
        g_autofree char *range = g_match_info_fetch(match, 0);
        char *rest;
        guint64 first = g_ascii_strtoull(range, &rest, 10), last = *rest ? g_ascii_strtoull(rest + 1, NULL, 10) : first;
        if (first < size && last >= first)
            memset(marks + first, '1', MIN(last, size - 1) - first + 1);
    }
    return marks;
}

static void add_row(json_object *rows, const guint8 *bytes, const char *marks, size_t offset, size_t size)
{
    size_t count = MIN(size - offset, EXCERPT_ROW_BYTES);
    g_autofree char *involved = g_strndup(marks + offset, count);
    char hex[2 * EXCERPT_ROW_BYTES + 1];
    for (size_t i = 0; i < count; i++)
        g_snprintf(hex + 2 * i, 3, "%02x", bytes[offset + i]);
    json_object *row = json_append_map(rows);
    json_set_integer(row, "offset", (int64_t)offset);
    json_set_text(row, "hex", hex);
    json_set_text(row, "involved", involved);
}

json_object *excerpt_input(GBytes *input, const char *offsets)
{
    size_t size;
    const guint8 *bytes = g_bytes_get_data(input, &size);
    g_autofree char *marks = mark_offsets(size, offsets);
    bool has_marks = strchr(marks, '1') != NULL;
    g_autoptr(GArray) wanted = g_array_new(false, false, sizeof(size_t));
    for (size_t offset = 0; offset < size; offset += EXCERPT_ROW_BYTES)
        if (has_marks ? memchr(marks + offset, '1', MIN(size - offset, EXCERPT_ROW_BYTES)) != NULL
                      : wanted->len < MOST_ROWS)
            g_array_append_val(wanted, offset);
    /* Both ends stay, since a checksum lies at one of them. */
    if (wanted->len > MOST_ROWS)
        g_array_remove_range(wanted, MOST_ROWS / 2, wanted->len - MOST_ROWS);
    json_object *dump = json_object_new_object(), *rows = json_list(dump, "rows");
    json_set_integer(dump, "size", (int64_t)size);
    for (unsigned i = 0; i < wanted->len; i++)
        add_row(rows, bytes, marks, g_array_index(wanted, size_t, i), size);
    return dump;
}

#include "engine/describe/source_listing.h"

#include <string.h>

#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/text.h"
#include "engine/elf/source_lines.h"
#include "engine/expr/offsets.h"

enum {
    MAX_SOURCE_BYTES = 16 << 20,
    MAX_SOURCE_LINES = 240,
    MAX_LINE_CHARACTERS = 200,
    LINES_BEFORE_BRANCH = 60,
    LINES_AFTER_BRANCH = 8,
    LINES_AROUND_OTHERS = 10,
    ROW_BYTES = 16,
    FIRST_ROWS = 32,
    MAX_ROWS = 96,
};

/* Debug information can name any file, and what is read here leaves the host. */
#define SOURCE_NAME "(?i)\\.(c|h|cc|hh|cpp|hpp|cxx|hxx|c\\+\\+|inl|ipp|tcc|inc|m|mm|s|y|l|rs|go|zig)\\z"

typedef struct {
    char *path;
    char **lines;
    bool *shown;
    unsigned count, branch_line;
} Excerpt;

static void excerpt_free(void *data)
{
    Excerpt *excerpt = data;
    g_free(excerpt->path);
    g_strfreev(excerpt->lines);
    g_free(excerpt->shown);
    g_free(excerpt);
}

char *source_file_read(const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL), *real = real_path(absolute);
    return text_matches(real, SOURCE_NAME) ? read_text(real, MAX_SOURCE_BYTES) : NULL;
}

static Excerpt *excerpt_of(GPtrArray *excerpts, const char *path)
{
    each_of (Excerpt, known, excerpts)
        if (g_str_equal(known->path, path))
            return known;
    g_autofree char *text = source_file_read(path);
    Excerpt *excerpt = g_new0(Excerpt, 1);
    excerpt->path = g_strdup(path);
    excerpt->lines = g_strsplit(text ? text : "", "\n", -1);
    excerpt->count = g_strv_length(excerpt->lines);
    excerpt->shown = g_new0(bool, excerpt->count + 1);
    g_ptr_array_add(excerpts, excerpt);
    return excerpt;
}

static void append_excerpt(GString *text, const Excerpt *excerpt)
{
    g_autofree char *name = g_path_get_basename(excerpt->path);
    for (unsigned line = 1; line <= excerpt->count; line++) {
        if (!excerpt->shown[line])
            continue;
        if (!excerpt->shown[line - 1])
            g_string_append_printf(text, "// %s\n", name);
        g_string_append_printf(text, "%5u  %.*s%s\n", line, MAX_LINE_CHARACTERS, g_strchomp(excerpt->lines[line - 1]),
                               line == excerpt->branch_line ? "   // <-- the branch" : "");
    }
}

char *listing_of_source(const Modules *modules, const GArray *places)
{
    g_autoptr(GPtrArray) excerpts = g_ptr_array_new_with_free_func(excerpt_free);
    unsigned room = MAX_SOURCE_LINES;
    for (unsigned i = 0; i < places->len && room > 0; i++) {
        Place place = g_array_index(places, Place, i);
        g_autofree char *path = source_line(modules_at(modules, place), place_address(place));
        char *colon = path ? strrchr(path, ':') : NULL;
        if (!colon)
            continue;
        *colon = '\0';
        Excerpt *excerpt = excerpt_of(excerpts, path);
        unsigned line = (unsigned)g_ascii_strtoull(colon + 1, NULL, 10);
        unsigned before = i ? LINES_AROUND_OTHERS : LINES_BEFORE_BRANCH,
                 after = i ? LINES_AROUND_OTHERS : LINES_AFTER_BRANCH;
        excerpt->branch_line = i ? excerpt->branch_line : line;
        for (unsigned at = line > before ? line - before : 1; at <= MIN(line + after, excerpt->count) && room > 0;
             at++) {
            room -= !excerpt->shown[at];
            excerpt->shown[at] = true;
        }
    }
    GString *text = g_string_new(NULL);
    each_of (const Excerpt, excerpt, excerpts)
        append_excerpt(text, excerpt);
    return g_string_free(text, false);
}

static void append_row(GString *text, const uint8_t *bytes, size_t start, size_t end)
{
    g_string_append_printf(text, "%6zu:", start);
    for (size_t at = start; at < end; at++)
        g_string_append_printf(text, " %02x", bytes[at]);
    g_string_append(text, "  |");
    for (size_t at = start; at < end; at++)
        g_string_append_c(text, g_ascii_isprint(bytes[at]) ? (char)bytes[at] : '.');
    g_string_append(text, "|\n");
}

char *listing_of_input(GBytes *input, const GArray *offsets)
{
    size_t size = 0;
    const uint8_t *bytes = g_bytes_get_data(input, &size);
    GString *text = g_string_new(NULL);
    bool skipping = false;
    /* Both ends of a long run of offsets matter: a checksum is often stored at one. */
    size_t last = offsets->len ? offsets_at(offsets, offsets->len - 1) / ROW_BYTES : 0;
    for (size_t row = 0, rows = 0; row * ROW_BYTES < size; row++) {
        size_t start = row * ROW_BYTES;
        unsigned next = offsets_lower_bound(offsets, (uint32_t)(start - MIN(start, ROW_BYTES)));
        bool near = next < offsets->len && offsets_at(offsets, next) < start + 2 * (size_t)ROW_BYTES;
        bool shown = row < FIRST_ROWS || (near && (rows < MAX_ROWS || row + 4 > last));
        if (shown)
            append_row(text, bytes, start, MIN(start + ROW_BYTES, size));
        else if (!skipping)
            g_string_append(text, "   ...\n");
        skipping = !shown;
        rows += shown;
    }
    return g_string_free(text, false);
}

#include "common/config/patch_file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define HUNK_HEADER "\\A@@ -(\\d{1,9})(?:,(\\d{1,9}))? \\+(\\d{1,9})(?:,(\\d{1,9}))? @@"
#define NO_FILE "/dev/null"
#define COLOUR "\\e\\[[\\d;]*m"

typedef struct {
    int line;
    bool follows_removal;
} Change;

typedef struct {
    GHashTable *files; /* name -> GArray of Change, in rising order */
    GArray *changes;   /* of the present file; NULL outside one */
    GArray *earlier;   /* what earlier patches of a series changed in it, by the old numbers */
    unsigned carried;  /* of those */
    int old_line, new_line, old_left, new_left;
    bool has_removed;
} Reader;

static void add_change(Reader *reader, int line, bool follows_removal)
{
    GArray *changes = reader->changes;
    if (changes->len == 0 || g_array_index(changes, Change, changes->len - 1).line < line)
        g_array_append_vals(changes, &(Change){line, follows_removal}, 1);
}

/* Gives the earlier changes before that old line their new numbers, or drops them. */
static void carry(Reader *reader, int before, bool keeps)
{
    for (; reader->carried < reader->earlier->len; reader->carried++) {
        const Change *change = &g_array_index(reader->earlier, Change, reader->carried);
        if (change->line >= before)
            return;
        if (keeps)
            add_change(reader, change->line + reader->new_line - reader->old_line, change->follows_removal);
    }
}

static void end_file(Reader *reader)
{
    if (!reader->changes)
        return;
    carry(reader, G_MAXINT, true);
    g_array_unref(reader->earlier);
    reader->changes = NULL;
}

/* A tab parts the name from a date, and git quotes a name that has unusual characters. */
static char *name_in(const char *header)
{
    header += strlen("+++ ");
    g_autofree char *quoted = text_capture(header, "\\A\"((?:[^\"\\\\]|\\\\.)+)\"");
    return quoted ? g_strcompress(quoted) : text_capture(header, "\\A(.*?)(?:\\t.*| +\\d{4}-\\d\\d-\\d\\d .*| *)\\z");
}

/* The folders that both paths end in, and then the file, as a path that begins with a dot. */
static char *below_common_folders(const char *one, const char *other, const char *file)
{
    g_auto(GStrv) a = g_strsplit(one, "/", -1), b = g_strsplit(other, "/", -1);
    GString *path = g_string_new(file);
    for (unsigned i = g_strv_length(a), j = g_strv_length(b);
         i-- > 0 && j-- > 0 && g_str_equal(a[i], b[j]) && a[i][strspn(a[i], ".")];)
        g_string_prepend(g_string_prepend_c(path, '/'), a[i]);
    return g_string_free(g_string_prepend(path, "./"), false);
}

/* The patched side may be a copy, such as x.c.new or /tmp/new/x.c, that the user then put in the file's place. */
static char *source_name(const char *old_header, const char *new_header)
{
    g_autofree char *old_name = name_in(old_header), *name = name_in(new_header);
    if (g_str_equal(old_name, NO_FILE) || g_str_equal(name, NO_FILE))
        return g_steal_pointer(&name);
    g_autofree char *old_file = g_path_get_basename(old_name), *file = g_path_get_basename(name);
    g_autofree char *old_folder = g_path_get_dirname(old_name), *folder = g_path_get_dirname(name);
    if (g_str_has_prefix(file, old_file) && !g_ascii_isalnum(file[strlen(old_file)]))
        file[strlen(old_file)] = '\0';
    bool is_in_place = g_str_equal(old_folder, folder), is_absolute = g_path_is_absolute(name);
    if (!strchr(name, '/'))
        return g_steal_pointer(&file);
    return is_in_place != is_absolute || g_str_has_prefix(name, "../") ? below_common_folders(old_folder, folder, file)
                                                                       : g_build_filename(folder, file, NULL);
}

/* Takes the name. */
static void begin_file(Reader *reader, char *name)
{
    end_file(reader);
    GArray *earlier = g_hash_table_lookup(reader->files, name);
    *reader = (Reader){reader->files, g_array_new(false, false, sizeof(Change)),
                       .earlier = earlier ? g_array_ref(earlier) : g_array_new(false, false, sizeof(Change))};
    g_hash_table_insert(reader->files, name, reader->changes);
}

static int number_in(const GMatchInfo *match, int group)
{
    g_autofree char *digits = g_match_info_fetch(match, group);
    return digits && *digits ? (int)g_ascii_strtoll(digits, NULL, 10) : 1;
}

/* A range without lines names the line before it. */
static void begin_hunk(Reader *reader, const GMatchInfo *header)
{
    reader->old_left = number_in(header, 2);
    reader->new_left = number_in(header, 4);
    reader->old_line = number_in(header, 1) + (reader->old_left == 0);
    reader->new_line = number_in(header, 3) + (reader->new_left == 0);
    carry(reader, reader->old_line, true);
}

static bool is_in_hunk(const Reader *reader)
{
    return reader->old_left > 0 || reader->new_left > 0;
}

/* Editors and mail programs take the space from an empty line of context. */
static bool read_hunk_line(Reader *reader, char mark)
{
    bool is_old = mark != '+', is_new = mark != '-';
    if (mark == '\\')
        return true;
    if (!strchr("+- ", mark) || (is_old && reader->old_left == 0) || (is_new && reader->new_left == 0))
        return false;
    if (is_new && (!is_old || reader->has_removed))
        add_change(reader, reader->new_line, is_old);
    if (is_old)
        carry(reader, reader->old_line + 1, is_new);
    reader->has_removed = !is_new;
    reader->old_line += is_old;
    reader->old_left -= is_old;
    reader->new_line += is_new;
    reader->new_left -= is_new;
    if (reader->has_removed && !is_in_hunk(reader)) {
        add_change(reader, reader->new_line, true);
        reader->has_removed = false;
    }
    return true;
}

static bool read_lines(Reader *reader, char *text, const char *path, GError **error)
{
    const char *previous = "";
    for (unsigned number = 1; text; number++) {
        char *line = strsep(&text, "\n");
        line[strcspn(line, "\r")] = '\0';
        g_autoptr(GMatchInfo) header = NULL;
        if (is_in_hunk(reader)) {
            if (!read_hunk_line(reader, *line))
                return fail_usage(error, "line %u of %s does not fit the counts of its hunk; save the patch again",
                                  number, path);
        } else if (g_str_has_prefix(line, "+++ ") && g_str_has_prefix(previous, "--- ")) {
            begin_file(reader, source_name(previous, line));
        } else if (reader->changes && g_regex_match(text_regex(HUNK_HEADER), line, 0, &header)) {
            begin_hunk(reader, header);
        }
        previous = line;
    }
    /* Only lines of context, which are in both counts, may be missing at the end. */
    return reader->old_left == reader->new_left ||
           fail_usage(error, "%s ends inside a hunk; save the patch again", path);
}

/* The file may be a pipe, as with <(git diff). */
static char *read_patch(const char *path, GError **error)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        fail_usage(error, "cannot read the patch %s: %s", path, g_strerror(errno));
        return NULL;
    }
    g_autofree char *text = g_malloc(PATCH_MAX_BYTES + 1);
    size_t size = fread(text, 1, PATCH_MAX_BYTES + 1, file);
    (void)fclose(file);
    if (size > PATCH_MAX_BYTES) {
        fail_usage(error, "%s is larger than %d MiB, the limit for a patch", path, PATCH_MAX_BYTES >> 20);
        return NULL;
    }
    text[size] = '\0';
    if (strlen(text) < size) {
        fail_usage(error, "%s has NUL bytes, as UTF-16 does; save the patch as UTF-8", path);
        return NULL;
    }
    const char *start = text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
    return g_regex_replace_literal(text_regex(COLOUR), start, -1, 0, "", 0, error);
}

static char **list_changes(GHashTable *files)
{
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(files), (GCompareFunc)g_strcmp0);
    for (const GList *name = names; name; name = name->next) {
        const GArray *changes = g_hash_table_lookup(files, name->data);
        for (unsigned i = 0; i < changes->len && !g_str_equal(name->data, NO_FILE); i++) {
            const Change *change = &g_array_index(changes, Change, i);
            g_autofree char *line =
                g_strdup_printf("%s:%d%s", (const char *)name->data, change->line, change->follows_removal ? "+" : "");
            g_strv_builder_add(lines, line);
        }
    }
    return g_strv_builder_end(lines);
}

char **patch_changed_lines(const char *path, GError **error)
{
    g_autofree char *text = read_patch(path, error);
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    Reader reader = {.files = files};
    bool is_whole = text && read_lines(&reader, text, path, error);
    end_file(&reader);
    if (!is_whole)
        return NULL;
    g_auto(GStrv) lines = list_changes(files);
    if (!lines[0])
        fail_usage(error, "%s is no unified diff that changes a line; make one with git diff or diff -u", path);
    else if (g_strv_length(lines) > PATCH_MAX_LINES)
        fail_usage(error, "%s changes more than %d lines; aim at a part of it", path, PATCH_MAX_LINES);
    else
        return g_steal_pointer(&lines);
    return NULL;
}

bool patch_read_if_named(const char *address, char ***lines, GError **error)
{
    *lines = NULL;
    if (!address || g_file_test(address, G_FILE_TEST_IS_DIR) ||
        !(g_file_test(address, G_FILE_TEST_EXISTS) || text_matches(address, "(?i)\\.(patch|diff)\\z")))
        return true;
    /* A program often has the name of one of its functions. */
    bool may_be_function = text_matches(address, "\\A\\w+\\z");
    *lines = patch_changed_lines(address, may_be_function ? NULL : error);
    return *lines || may_be_function;
}

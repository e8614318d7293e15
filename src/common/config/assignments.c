#include "common/config/assignments.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "common/base/error.h"

#define BLANKS " \t"
#define NAME_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define MAX_VALUE_BYTES (4 << 10)
#define MAX_EXPANDED_BYTES (1 << 20) /* of a whole file, in which a short line can repeat a long value */

/* Reads one value. */
typedef struct {
    const char *at;
    GHashTable *earlier; /* the file's Assignments so far, for ${NAME} */
    size_t *expanded;    /* the bytes that its variables have added */
    GString *value, *literal;
    const char *problem;
} Reader;

static void assignment_free(void *data)
{
    Assignment *assignment = data;
    g_free(assignment->key);
    g_free(assignment->value);
    g_free(assignment->literal);
    g_free(assignment->problem);
    g_free(assignment->origin);
    g_free(assignment->directory);
    g_free(assignment);
}

GPtrArray *assignments_new(void)
{
    return g_ptr_array_new_with_free_func(assignment_free);
}

Assignment *assignments_add(GPtrArray *assignments, const char *key, const char *value, const char *origin,
                            const char *directory)
{
    Assignment *assignment = g_new0(Assignment, 1);
    assignment->key = g_strdup(key);
    assignment->value = g_strdup(value);
    assignment->literal = g_strdup(value);
    assignment->origin = g_strdup(origin);
    assignment->directory = g_strdup(directory);
    g_ptr_array_add(assignments, assignment);
    return assignment;
}

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, BLANKS);
}

static void append(Reader *reader, const char *text, size_t length)
{
    g_string_append_len(reader->value, text, (gssize)length);
    g_string_append_len(reader->literal, text, (gssize)length);
}

/* False if the variable is not set or, with `needs_text`, is empty. */
static bool expand(Reader *reader, const char *name, size_t length, bool needs_text)
{
    g_autofree char *key = g_strndup(name, length);
    const Assignment *earlier = g_getenv(key) ? NULL : g_hash_table_lookup(reader->earlier, key);
    const char *value = earlier ? earlier->value : g_getenv(key);
    if (!value || (needs_text && !*value))
        return false;
    if (*reader->expanded > MAX_EXPANDED_BYTES) {
        reader->problem = "the variables up to here expand to more than 1 MiB; check that it is the right file";
        return true;
    }
    *reader->expanded += strlen(value) + (earlier ? strlen(earlier->literal) : 0);
    g_string_append(reader->value, value);
    g_string_append(reader->literal, earlier ? earlier->literal : ASSIGNMENT_HOLE);
    return true;
}

/* ${NAME} or ${NAME:-DEFAULT}. */
static void expand_braces(Reader *reader)
{
    const char *name = reader->at + strlen("${");
    const char *after = name + strspn(name, NAME_CHARACTERS);
    bool has_default = strncmp(after, ":-", 2) == 0;
    const char *end = has_default ? after + strcspn(after, "}$\n") : after;
    reader->at = end + (*end == '}');
    if (*end != '}')
        reader->problem = "only ${NAME} and ${NAME:-DEFAULT} are expanded; put other text in single quotes";
    else if (expand(reader, name, after - name, has_default))
        return;
    else if (has_default)
        append(reader, after + 2, end - after - 2);
    else
        reader->problem = "the variable in ${...} is not set; set it, or put the value in single quotes";
}

/* A $NAME that is not set stays as it is, since passwords have dollar signs. */
static void take_character(Reader *reader)
{
    size_t length = *reader->at == '$' ? strspn(reader->at + 1, NAME_CHARACTERS) : 0;
    if (length && expand(reader, reader->at + 1, length, false)) {
        reader->at += 1 + length;
    } else if (strncmp(reader->at, "${", 2) == 0) {
        expand_braces(reader);
    } else {
        append(reader, reader->at++, 1);
    }
    if (MAX(reader->value->len, reader->literal->len) > MAX_VALUE_BYTES) {
        reader->problem = "the value is longer than 4 KiB; shorten it";
        g_string_truncate(reader->value, 0);
        g_string_truncate(reader->literal, 0);
    }
}

/* May span lines, as other programs' certificates do. False if the quotes do not enclose the whole value. */
static bool read_quoted(Reader *reader)
{
    char quote = *reader->at++;
    while (*reader->at && *reader->at != quote) {
        bool escape = quote == '"' && reader->at[0] == '\\' && reader->at[1] && strchr("\"\\$", reader->at[1]);
        reader->at += escape;
        if (escape || quote == '\'')
            append(reader, reader->at++, 1);
        else
            take_character(reader);
    }
    if (!*reader->at)
        return false;
    reader->at = skip_blanks(reader->at + 1);
    return !*reader->at || *reader->at == '\n' || *reader->at == '#';
}

static void read_bare(Reader *reader)
{
    if (strncmp(reader->at, "“", strlen("“")) == 0 || strncmp(reader->at, "‘", strlen("‘")) == 0)
        reader->problem = "the value starts with a typographic quote; use \" or '";
    while (*reader->at && *reader->at != '\n' && !(*reader->at == '#' && g_ascii_isspace(reader->at[-1])))
        take_character(reader);
    g_strchomp(reader->value->str);
}

static void read_value(Reader *reader)
{
    const char *start = reader->at;
    if (*start != '=') {
        reader->problem = "expected KEY=value; start a comment with #";
        return;
    }
    reader->at = skip_blanks(start + 1);
    if (*reader->at != '"' && *reader->at != '\'') {
        read_bare(reader);
    } else if (!read_quoted(reader)) {
        reader->problem = "the quotes do not enclose the value; close them, and put nothing but a # comment after";
        reader->at = start;
    }
}

/* Returns a place on the assignment's last line. */
static const char *read_assignment(const char *text, GHashTable *earlier, size_t *expanded, Assignment *assignment)
{
    if (strncmp(text, "export", strlen("export")) == 0 && strspn(text + strlen("export"), BLANKS) > 0)
        text = skip_blanks(text + strlen("export"));
    size_t length = strspn(text, NAME_CHARACTERS ".-");
    g_autoptr(GString) value = g_string_new(NULL), literal = g_string_new(NULL);
    Reader reader = {skip_blanks(text + length), earlier, .value = value, .literal = literal};
    reader.expanded = expanded;
    read_value(&reader);
    assignment->key = g_strndup(text, length);
    assignment->problem = g_strdup(reader.problem);
    if (!reader.problem) {
        assignment->value = g_strdup(value->str);
        assignment->literal = g_strdup(literal->str);
        g_hash_table_insert(earlier, assignment->key, assignment);
    }
    return reader.at;
}

GPtrArray *assignments_parse(const char *text, const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *directory = g_path_get_dirname(absolute);
    g_autoptr(GHashTable) earlier = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *assignments = assignments_new();
    size_t expanded = 0;
    for (int line = 1; *text; line++) {
        const char *end = text = skip_blanks(text);
        if (!strchr("#;\n", *text)) {
            g_autofree char *origin = g_strdup_printf("%s:%d", path, line);
            end =
                read_assignment(text, earlier, &expanded, assignments_add(assignments, NULL, NULL, origin, directory));
        }
        for (; text < end; text++)
            line += *text == '\n';
        text += strcspn(text, "\n");
        text += *text == '\n';
    }
    return assignments;
}

/* Undoes what Windows editors and web pages add. */
static char *tidy(const char *bytes)
{
    GString *text = g_string_new(bytes + (g_str_has_prefix(bytes, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0));
    g_string_replace(text, "\r\n", "\n", 0);
    g_string_replace(text, NO_BREAK_SPACE, " ", 0);
    return g_strdelimit(g_string_free(text, FALSE), "\r", '\n');
}

char *config_read_file(const char *path, GError **error)
{
    g_autofree char *bytes = g_malloc0(CONFIG_MAX_FILE_BYTES + 2);
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(bytes, 1, CONFIG_MAX_FILE_BYTES + 1, file) : 0;
    int cause = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (cause) {
        fail_usage(error, "cannot read %s: %s; check its path and mode", path, g_strerror(cause));
    } else if (size > CONFIG_MAX_FILE_BYTES) {
        fail_usage(error, "%s is larger than %d KiB; check that it is the right file", path,
                   CONFIG_MAX_FILE_BYTES >> 10);
    } else if (strlen(bytes) < size) {
        fail_usage(error, "%s has NUL bytes, as UTF-16 does; save it as UTF-8", path);
    } else {
        return tidy(bytes);
    }
    return NULL;
}

char *config_resolve_path(const char *path, const char *directory)
{
    if (g_str_has_prefix(path, "~/"))
        return g_build_filename(g_get_home_dir(), path + 1, NULL);
    return g_canonicalize_filename(path, directory);
}

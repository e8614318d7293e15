#include "report/data/lcov_export.h"

#include <string.h>

#include "common/base/files.h"
#include "common/base/lists.h"
#include "harness/arena/arena_run.h"
#include "harness/library/branch_coverage.h"
#include "report/data/status_scope.h"

#define MOST_TRACEFILE_BYTES (1 << 30)
#define NEVER_REACHED (-1) /* a branch's "-" */

enum kind { KIND_START, KIND_FUNCTION, KIND_LINE, KIND_BRANCH, KINDS };

/* In the order in which they are written. A function's start has no count, and so no totals. */
static const struct {
    const char *prefix, *found, *hit;
} kinds[KINDS] = {{"FN:", NULL, NULL}, {"FNDA:", "FNF", "FNH"}, {"DA:", "LF", "LH"}, {"BRDA:", "BRF", "BRH"}};

typedef struct {
    gint64 count;
    char subject[]; /* the record without its prefix and count */
} Record;

typedef struct {
    char *path;
    GPtrArray *records[KINDS];
    GHashTable *by_subject[KINDS];
} Source;

typedef struct {
    GPtrArray *sources;
    GHashTable *by_path;
} Sum;

static void source_free(void *data)
{
    Source *source = data;
    for (enum kind kind = 0; kind < KINDS; kind++) {
        g_hash_table_unref(source->by_subject[kind]);
        g_ptr_array_unref(source->records[kind]);
    }
    g_free(source->path);
    g_free(source);
}

static Source *source_at(Sum *sum, const char *path)
{
    Source *source = g_hash_table_lookup(sum->by_path, path);
    if (source)
        return source;
    source = g_new(Source, 1);
    source->path = g_strdup(path);
    for (enum kind kind = 0; kind < KINDS; kind++) {
        source->records[kind] = g_ptr_array_new_with_free_func(g_free);
        source->by_subject[kind] = g_hash_table_new(g_str_hash, g_str_equal);
    }
    g_ptr_array_add(sum->sources, source);
    g_hash_table_insert(sum->by_path, source->path, source);
    return source;
}

/* A function's count comes before its subject, and any other after. */
static void add_record(Source *source, enum kind kind, char *fields)
{
    char *comma = kind == KIND_FUNCTION ? strchr(fields, ',') : strrchr(fields, ',');
    if (!comma)
        return;
    if (kind != KIND_START)
        *comma = '\0';
    const char *subject = kind == KIND_FUNCTION ? comma + 1 : fields,
               *count = kind == KIND_FUNCTION ? fields : comma + 1;
    Record *record = g_hash_table_lookup(source->by_subject[kind], subject);
    if (!record) {
        record = g_malloc(sizeof *record + strlen(subject) + 1);
        record->count = NEVER_REACHED;
        g_stpcpy(record->subject, subject);
        g_ptr_array_add(source->records[kind], record);
        g_hash_table_insert(source->by_subject[kind], record->subject, record);
    }
    /* Threads that race on counters can make llvm-cov print any number. */
    if (kind != KIND_START && g_ascii_isdigit(*count))
        record->count = MAX(record->count, 0) + (gint64)MIN(g_ascii_strtoull(count, NULL, 10), G_MAXUINT32);
}

static void add_tracefile(Sum *sum, const char *path)
{
    g_autofree char *text = read_text(path, MOST_TRACEFILE_BYTES);
    Source *source = NULL;
    for (char *line, *rest = text; (line = strsep(&rest, "\n"));) {
        if (g_str_has_prefix(line, "SF:"))
            source = source_at(sum, line + strlen("SF:"));
        for (enum kind kind = 0; source && kind < KINDS; kind++)
            if (g_str_has_prefix(line, kinds[kind].prefix))
                add_record(source, kind, line + strlen(kinds[kind].prefix));
    }
}

static void write_records(GString *text, const GPtrArray *records, enum kind kind)
{
    unsigned hit = 0;
    each_of (const Record, record, records) {
        char count[24] = "-";
        if (record->count != NEVER_REACHED)
            g_snprintf(count, sizeof count, "%" G_GINT64_FORMAT, record->count);
        if (kind == KIND_START)
            g_string_append_printf(text, "%s%s\n", kinds[kind].prefix, record->subject);
        else
            g_string_append_printf(text, "%s%s,%s\n", kinds[kind].prefix,
                                   kind == KIND_FUNCTION ? count : record->subject,
                                   kind == KIND_FUNCTION ? record->subject : count);
        hit += record->count > 0;
    }
    if (kinds[kind].found)
        g_string_append_printf(text, "%s:%u\n%s:%u\n", kinds[kind].found, records->len, kinds[kind].hit, hit);
}

static void write_test(GString *text, json_object *report, const char *origin)
{
    g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func(source_free);
    g_autoptr(GHashTable) by_path = g_hash_table_new(g_str_hash, g_str_equal);
    json_each (harness, json_member(report, "harnesses")) {
        g_autofree char *path =
            path_join(json_text(report, "run_directory"), "harnesses", json_text(harness, "name"), COVERAGE_LCOV_FILE);
        if (state_is(harness, "admitted") && g_str_equal(json_text(harness, "origin"), origin) &&
            g_str_equal(json_text(harness, "configuration"), DEFAULT_CONFIGURATION))
            add_tracefile(&(Sum){sources, by_path}, path);
    }
    each_of (const Source, source, sources) {
        g_string_append_printf(text, LCOV_TEST_PREFIX "%s\nSF:%s\n", origin, source->path);
        for (enum kind kind = 0; kind < KINDS; kind++)
            write_records(text, source->records[kind], kind);
        g_string_append(text, "end_of_record\n");
    }
}

char *lcov_of_arena(json_object *report)
{
    GString *text = g_string_new(NULL);
    write_test(text, report, "generated");
    write_test(text, report, "library");
    return g_string_free(text, text->len == 0);
}

#include "report/data/line_coverage.h"

#include <string.h>

#include "campaign/setup/campaign_plan.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "db/store.h"

#define MOST_TRACEFILE_BYTES (1 << 30)
#define LAST_SHOWN_LINE 1000000 /* #line can name any number; later ones are only counted */

char *line_coverage_read(const char *output)
{
    g_autofree char *state = store_state_directory_of(output), *path = path_join(state, PLAN_TRACEFILE);
    g_autofree char *lcov = read_text(path, MOST_TRACEFILE_BYTES);
    return lcov && *lcov ? g_steal_pointer(&lcov) : NULL;
}

static void file_coverage_free(void *data)
{
    FileCoverage *file = data;
    g_free(file->path);
    g_byte_array_unref(file->states);
    g_free(file);
}

static void add_line(FileCoverage *file, const char *fields)
{
    char *rest;
    guint64 number = g_ascii_strtoull(fields, &rest, 10);
    bool ran = *rest == ',' && g_ascii_strtoull(rest + 1, NULL, 10) > 0;
    file->lines++;
    file->covered += ran;
    if (number > LAST_SHOWN_LINE)
        return;
    while (file->states->len <= number)
        g_byte_array_append(file->states, &(guint8){LINE_NO_CODE}, 1);
    file->states->data[number] = ran ? LINE_RAN : LINE_MISSED;
}

GPtrArray *line_coverage_parse(const char *lcov)
{
    GPtrArray *files = g_ptr_array_new_with_free_func(file_coverage_free);
    g_autofree char *text = g_strdup(lcov);
    for (char *line, *rest = text; (line = strsep(&rest, "\n"));) {
        if (g_str_has_prefix(line, "SF:"))
            g_ptr_array_add(files, g_memdup2(&(FileCoverage){g_strdup(line + strlen("SF:")), g_byte_array_new(), 0, 0},
                                             sizeof(FileCoverage)));
        else if (g_str_has_prefix(line, "DA:") && files->len > 0)
            add_line(files->pdata[files->len - 1], line + strlen("DA:"));
    }
    return files;
}

json_object *line_coverage_summary(const char *lcov)
{
    g_autoptr(GPtrArray) files = line_coverage_parse(lcov);
    json_object *summary = lcov ? json_object_new_object() : NULL;
    each_of (const FileCoverage, file, files) {
        json_set_integer(summary, "lines", json_integer(summary, "lines") + file->lines);
        json_set_integer(summary, "covered", json_integer(summary, "covered") + file->covered);
        json_object *row = json_append_map(json_list(summary, "files"));
        json_set_text(row, "path", file->path);
        json_set_integer(row, "lines", file->lines);
        json_set_integer(row, "covered", file->covered);
    }
    return summary;
}

/* A campaign's line coverage, from the tracefile that its census leaves. */
#pragma once

#include "common/base/json_helpers.h"

enum line_state { LINE_NO_CODE, LINE_MISSED, LINE_RAN };

typedef struct {
    char *path;
    GByteArray *states; /* by line number */
    unsigned lines, covered;
} FileCoverage;

/* The tracefile of the campaign in an output directory; NULL if it has none, or none with a line in it. */
char *line_coverage_read(const char *output);
/* The FileCoverage of each file. `lcov` may be NULL. */
GPtrArray *line_coverage_parse(const char *lcov);
/* {lines, covered, files: [{path, lines, covered}]}; NULL for NULL. */
json_object *line_coverage_summary(const char *lcov);

static inline enum line_state file_line_state(const FileCoverage *file, int64_t line)
{
    return line > 0 && line < file->states->len ? file->states->data[line] : LINE_NO_CODE;
}

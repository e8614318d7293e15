/* Writing HTML and SVG. Texts come from json_printable(), and are escaped here. */
#pragma once

#include "common/base/json_helpers.h"

#define MARKUP_GENERATOR "made by aafl report"

/* The format is markup; each argument is escaped. */
void markup(GString *page, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The member as text; empty if it is missing. */
const char *shown(const json_object *object, const char *key);

void markup_tile(GString *page, const char *class, const char *label, const char *value, const char *note);
/* One term of a description list; nothing if the text is NULL. */
void markup_term(GString *page, const char *term, const char *text, bool is_code);
/* Ends the section before it. `note` may be NULL. */
void markup_section(GString *page, const char *id, const char *title, const char *note);

/* A bar, and "3 of 4". */
void markup_share(GString *page, int64_t part, int64_t whole);

/* A share is one of the row's `lines`, or else of its `branches`. */
enum column_kind { COLUMN_TEXT, COLUMN_CODE, COLUMN_COUNT, COLUMN_TIME, COLUMN_COST, COLUMN_BADGE, COLUMN_SHARE };

typedef struct {
    const char *title, *key;
    enum column_kind kind;
} Column;

#define COLUMNS(...) ((const Column[]){__VA_ARGS__, {0}})
/* Rows beyond the first few are folded away, and those beyond a thousand left to the JSON. Nothing if there are none.
 */
void markup_table(GString *page, json_object *rows, const Column *columns);

/* The `excerpt`, `anchor` and `dump` of a blocker or finding, as far as it has them. */
void markup_evidence(GString *page, json_object *row, const char *input_caption);

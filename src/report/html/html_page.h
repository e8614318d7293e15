/* A report as one HTML page, with no script and nothing to fetch. */
#pragma once

#include "common/base/json_helpers.h"

/* `report` has been through json_printable(). */
char *page_html(json_object *report, const char *plot);

/* For html_page.c: the tiles, and the sections that follow the advice. */
void page_campaign_tiles(GString *page, json_object *report);
void page_campaign_sections(GString *page, json_object *report);
void page_arena_tiles(GString *page, json_object *report);
void page_arena_sections(GString *page, json_object *report);

/* For those two: one term of a description list, unless the text is NULL. */
void page_term(GString *page, const char *term, const char *text, bool is_code);

/* The parts of the HTML page that only an arena has. */
#pragma once

#include "common/base/json_helpers.h"

void arena_page_tiles(GString *page, json_object *report);
/* The sections that follow the advice. */
void arena_page_sections(GString *page, json_object *report);

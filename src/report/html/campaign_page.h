/* The parts of the HTML page that only a campaign has. */
#pragma once

#include "common/base/json_helpers.h"

void campaign_page_tiles(GString *page, json_object *report);
/* The sections that follow the advice. */
void campaign_page_sections(GString *page, json_object *report, const char *lcov);

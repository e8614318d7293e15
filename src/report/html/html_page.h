/* A report as one HTML page, with no script and nothing to fetch. */
#pragma once

#include "common/base/json_helpers.h"

/* `report` has been through json_printable(). `lcov` may be NULL. */
char *page_html(json_object *report, const char *plot, const char *lcov);

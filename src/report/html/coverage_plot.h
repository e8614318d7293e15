/* The coverage plot of a report, as SVG that stands alone or inside a page. */
#pragma once

#include "common/base/json_helpers.h"

/* `report` has been through json_printable(). */
char *plot_svg(json_object *report);

/* Every project and host of a status, as aligned lines of text. The first line of each holds the titles. */
#pragma once

#include "common/base/json_helpers.h"

/* `status` has been through json_printable(). */
GPtrArray *overview_projects(json_object *status);
GPtrArray *overview_hosts(json_object *status);

/* One line on a campaign or arena, without its age, which would make every line new. */
char *overview_line(json_object *project);

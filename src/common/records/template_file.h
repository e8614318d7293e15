/* Files of templates: a JSON array of them, or one after another. */
#pragma once

#include "common/records/template.h"

#define TEMPLATE_FILE_MAX_BYTES (256 << 20)

/* An array in which each template is checked and has every member. "-" is standard input. */
json_object *templates_read(const char *path, GError **error);
/* The starter templates that aafl ships, sorted by name. */
json_object *templates_starters(GError **error);

/* Adds the named tag to *tags. A usage error names the nearest. */
bool tags_add_named(Tags *tags, const char *name, GError **error);

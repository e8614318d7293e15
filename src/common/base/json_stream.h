/* Reads JSON that anyone may have written. json-c takes 800 bytes for "{}", so a limit on the text's size is not
 * enough. */
#pragma once

#include "common/base/json_helpers.h"

/* NULL if it is no JSON, or would take more than about 48 MiB. */
json_object *json_parse_bounded(const char *text);

/* Borrows the value, which is NULL for null. */
typedef bool (*JsonValueFunc)(json_object *value, void *data, GError **error);

/*
 * Calls `func` for each value in a file, or for each item if the value is an array, and holds only one at a time. A
 * usage error names the line of what is no JSON, or is over that bound.
 */
bool json_stream_each(int fd, JsonValueFunc func, void *data, GError **error);

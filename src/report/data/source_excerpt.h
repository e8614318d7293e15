/* The few source lines and input bytes that explain a blocker or a crash. */
#pragma once

#include "common/base/json_helpers.h"

#define EXCERPT_ROW_BYTES 16

/*
 * {file, line, first, lines, changed}; NULL if it cannot be read. A target's debug information may name any file, so
 * only those named like source are. `changed` says that it is newer than `program`, which may be NULL.
 */
json_object *excerpt_source(const char *file, int64_t line, const char *program);
/* The same with every line. */
json_object *excerpt_whole(const char *file, const char *program);
/* The same for "FILE:LINE", which may be NULL. */
json_object *excerpt_place(const char *place, const char *program);

/*
 * {size, rows: [{offset, hex, involved}]}: the rows that hold the `offsets` ("2-5, 9"), or the first ones if that is
 * NULL. `involved` has a '0' or '1' for each byte.
 */
json_object *excerpt_input(GBytes *input, const char *offsets);

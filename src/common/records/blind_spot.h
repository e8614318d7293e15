/*
 * A place at which input bytes reach something that aafl cannot follow. Its record is an object of texts: `kind`,
 * `location`, `what`, `bytes` (null if unknown), `remedy` and `key`.
 */
#pragma once

#include "common/base/json_helpers.h"

/* "input bytes 0-15 reach the instruction aesenc, which aafl cannot follow; ..." */
char *blind_spot_text(const json_object *record);

/* The lines that list the first few records, under a heading. Empty if there are none. */
char **blind_spots_lines(json_object *records);
/* Prints those lines. */
void blind_spots_print(json_object *records);

/* Which number tells the size of which buffer. */
#pragma once

#include "harness/api/api.h"

/* Gives each buffer among the arguments or fields its size. */
void pair_buffers(GPtrArray *args);
/*
 * Ties a structure's other size fields to their buffers, whose own partners stay as they are. The size of a buffer that
 * is left NULL so stays zero, and that of an array within its length.
 */
void pair_further_sizes(GPtrArray *fields);
GPtrArray *stream_fields(Api *api, json_object *record);

/* Which number tells the size of which buffer. */
#pragma once

#include "harness/api/api.h"

/* Gives each buffer among the arguments or fields its size. */
void pair_buffers(GPtrArray *args);
GPtrArray *stream_fields(Api *api, json_object *record);

/* Builds the model of a library's interface from what aafl-reader wrote. */
#pragma once

#include "harness/api/api.h"

/* Takes a reference to what aafl-reader wrote. */
Api *api_new(json_object *json);
/* The build's member `contract`, if it has been given one, overrides what is inferred. */
Api *api_load(const json_object *build, GError **error);

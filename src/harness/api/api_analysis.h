/* Builds the model of a library's interface from what aafl-reader wrote. */
#pragma once

#include "harness/api/api.h"

/* Takes a reference to what aafl-reader wrote. */
Api *api_new(json_object *json);
Api *api_load(const json_object *build, GError **error);

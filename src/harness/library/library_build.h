/* From a source to a build that harnesses can be made for. */
#pragma once

#include "common/base/json_helpers.h"

/*
 * Returns the build's record, which is also its build.json. A build of the same source and options is used again.
 * With `base_build` in the spec, its source is taken instead of fetching; that of `built_before` is taken if fetching
 * fails. With `force`, it is built anew.
 */
json_object *library_build(json_object *spec, GError **error);
json_object *library_build_load(const char *directory, GError **error);

/* How a source tree is built, and which options it has. */
#pragma once

#include "common/base/json_helpers.h"

/* The ways to try, best first: [{system, directory, args}], as build-library.sh takes them. */
json_object *recipe_ways(json_object *spec, json_object *build);
/* The switches of the way that worked, turned from their defaults: [{slug, name, args}]. Those that guard the most
 * lines come first. */
json_object *recipe_configurations(json_object *build);
/* Whether an option of that name is likely to change the library's code, and not its tests or how it is linked. */
bool recipe_is_feature(const char *name);

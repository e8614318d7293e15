/* Sample inputs and a dictionary for a library, from its own tree. */
#pragma once

#include "common/base/json_helpers.h"

#define SEEDS_MOST_BYTES (256 << 10)

/* Fills seeds/ and writes dictionary in the build's directory, and adds their counts to the build. */
bool seeds_collect(json_object *spec, json_object *build, json_object *api, GError **error);
/* A new, empty folder for inputs, in place of whatever a harness has left there, such as a link. */
bool seeds_make_folder(const char *directory, GError **error);
/* Names the input by its SHA-1, as libFuzzer does. */
bool seeds_add(const char *directory, GBytes *input, GError **error);
/* Like write_bytes(), but a new file may be lost in a power cut. */
bool seeds_write(const char *path, GBytes *input, GError **error);

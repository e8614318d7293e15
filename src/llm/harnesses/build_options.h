/* The build options that an LLM may combine. It only picks from this list, so no word of its own reaches a build. */
#pragma once

#include "common/base/json_helpers.h"

#define OPTIONS_MOST_OFFERED 150
#define OPTIONS_MOST_COMBINED 8

/* {option: the line of the build's files that declares it}; empty for a build by a command. */
json_object *options_offered(json_object *build);
/* [{name, args}] for up to `most` lines "CONFIGURATION OPTION..." of an answer. A line with any other word is passed
 * over, and so is one that has the `args` of an entry of `existing`. */
json_object *options_proposed(const char *answer, json_object *offered, json_object *existing, size_t most);

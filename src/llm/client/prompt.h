/* The editable texts that an LLM is sent: prompts/NAME.md in /etc/aafl, or else the shipped one. */
#pragma once

#include "common/base/json_helpers.h"

/* Each {{member}} becomes that member of `values`, or nothing if it is missing. What is put in is not searched again.
 */
char *prompt_render(const char *name, const json_object *values, GError **error);

/* A usage error if one of the user's prompts has a name, or a {{member}}, that the shipped ones do not. */
bool prompts_check(GError **error);

/* The editable texts that an LLM is sent: prompts/NAME.md in /etc/aafl, or else the shipped one. */
#pragma once

#include "common/base/json_helpers.h"

/* Each {{member}} becomes that member of `values`, or nothing if it is missing. What is put in is not searched again.
 */
char *prompt_render(const char *name, const json_object *values, GError **error);
/* The same without the headings that stand over nothing, which would only mislead. */
char *prompt_render_sections(const char *name, const json_object *values, GError **error);
/* Cuts a text to about that size, at a line's end. Code is kept around its branch. */
char *prompt_clip(const char *text, size_t most_bytes, bool keeps_end);

/* A usage error if one of the user's prompts has a name, or a {{member}}, that the shipped ones do not. */
bool prompts_check(GError **error);

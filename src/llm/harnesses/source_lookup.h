/* An LLM's requests for more of the library, each a line of plain text such as "SOURCE parse_value". */
#pragma once

#include "llm/harnesses/readable_files.h"

#define LOOKUP_MOST_REQUESTS 6 /* in one answer */
#define LOOKUP_MOST_BYTES 9000 /* for all of them */

/* What the requests in an LLM's answer ask for; NULL if it holds none. */
char *lookup_answer(const ReadableFiles *readable, const char *answer);

/* Appends up to `most` calls of a function with the lines around them, from tests and examples first. */
bool lookup_calls(const ReadableFiles *readable, const char *name, int most, GString *out);

/* The keyword or magic number that a comparison wanted in the input. */
#pragma once

#include "engine/trace/trace.h"

/* The text with which the event at this index would go to the destination, and where it belongs; NULL if it wants none.
 */
char *wanted_text(const Trace *trace, unsigned index, Place destination, uint32_t *offset);
/* That text if it is a whole word, or else a constant of several bytes, in the input's byte order; NULL for neither. */
GBytes *wanted_token(const Trace *trace, unsigned index, Place destination);

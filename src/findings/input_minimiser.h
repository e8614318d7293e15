/* Makes a failing input as short as it can be, by delta debugging. */
#pragma once

#include <glib.h>

/* NULL unless the candidate fails in the same way. Else a new reference to it, or to a repaired copy that does. */
typedef GBytes *(*StillFailsFunc)(GBytes *candidate, void *data);

/* The shortest input that was found before `deadline`, on the clock of seconds_now(). A field that seems to hold the
 * length of what a cut falls into is lowered with it. */
GBytes *input_minimise(GBytes *input, double deadline, StillFailsFunc still_fails, void *data);

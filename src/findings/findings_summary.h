/* A few lines on a folder's findings, for the end of a run. */
#pragma once

#include "findings/finding_folder.h"

/* Such as "2 confirmed, 1 unconfirmed, 1 fixed". */
char *findings_count_text(const GPtrArray *findings);
/* Its id, state, title and count. */
char *finding_line(const Finding *finding);
/* How many of them --fail-on-finding counts. */
unsigned findings_count_failures(const GPtrArray *findings);

/*
 * Prints the counts and the first findings, if there are any. `unjudged` crashes are not among them yet, and `output`
 * is what `aafl findings -o` takes. Returns how many of both --fail-on-finding counts.
 */
unsigned findings_print_summary(const char *folder, unsigned unjudged, const char *output);

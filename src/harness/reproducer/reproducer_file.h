/* A finding as a program of its own: one file that needs only the library. */
#pragma once

#include "findings/finding.h"

/* Its path in the finding's folder, whether or not it is there. */
char *reproducer_path(const char *finding_directory);
/* Whether the finding has one for its present input. */
bool reproducer_is_current(const Finding *finding);
/* The comment that starts one. */
char *reproducer_heading(const Finding *finding, GBytes *input);
/* The harness as it was, with the input and a main() that runs it; NULL if either is lost. */
char *reproducer_of_harness(const Finding *finding);
/* Writes that, unless the finding has a current one. */
bool reproducer_ensure(const char *finding_directory, GError **error);

/* Reading the files of an output directory, which another program may be writing. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define AFL_MAX_TEXT_BYTES (4 << 20) /* twice what Linux allows a command line and its environment */

/* The last `limit` bytes of the regular file DIRECTORY/NAME, ended by a NUL; NULL if it cannot be read. */
char *afl_file_read(const char *directory, const char *name, size_t limit, size_t *size);
bool afl_file_exists(const char *directory, const char *name);
/* Seconds since the epoch; 0 if it is missing. */
double afl_file_modified(const char *directory, const char *name);

/* How many inputs DIRECTORY/NAME holds: neither hidden names nor README.txt count. */
unsigned afl_file_count_inputs(const char *directory, const char *name);

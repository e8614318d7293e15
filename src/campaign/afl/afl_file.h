/* Reading the files of an output directory, which another program may be writing. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define AFL_MAX_TEXT_BYTES (4 << 20) /* twice what Linux allows a command line and its environment */

/* The last `limit` bytes of the regular file DIRECTORY/NAME, ended by a NUL; NULL if it cannot be read. */
char *afl_file_read(const char *directory, const char *name, size_t limit, size_t *size);
/* What follows the last dot in the file's name, borrowed; NULL if there is none or `path` is NULL. */
const char *afl_file_extension(const char *path);
bool afl_file_exists(const char *directory, const char *name);
/* Seconds since the epoch; 0 if it is missing. */
double afl_file_modified(const char *directory, const char *name);

/* Whether a file of that name in one of afl-fuzz's folders is an input. Hidden files and README.txt are not. */
bool afl_file_is_input(const char *name);
/* How many inputs the folder DIRECTORY/NAME holds. */
unsigned afl_file_count_inputs(const char *directory, const char *name);

/* Begin with zeros. */
typedef struct {
    double modified;
    bool settled; /* no later change can have that same time stamp */
} AflFolderStamp;

/* Whether files may have come to the folder or left it since the last call. It costs one stat(). */
bool afl_folder_needs_scan(AflFolderStamp *stamp, const char *path);

/* Small jobs on files and directories. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Like mkdir -p. A usage error unless the result is a directory that we can write to. */
bool make_directory(const char *path, int mode, GError **error);
/* Like rm -rf: follows no link, and stays on one file system. */
void remove_tree(const char *path);
/* Removes a file that was last changed more than that long ago. */
void remove_if_older(const char *path, double seconds);
/* False, with the remedy, if its disk has less than 4 MiB free. */
bool directory_has_room(const char *path, GError **error);

/* A descriptor that holds the lock until it is closed; -1 if another holds it for longer than `patience` seconds, with
 * errno set to EWOULDBLOCK. */
int lock_file(const char *path, double patience, GError **error);

/* In hex. */
char *sha256_of_bytes(const void *bytes, size_t size);
char *sha256_of_file(const char *path, GError **error);

#define path_join(...) g_build_filename(__VA_ARGS__, NULL)
/* The rest of `path` after `directory` and its slash; NULL if it lies elsewhere. */
const char *path_within(const char *path, const char *directory);

/* The sorted paths of the regular files in a directory and below it. Follows no link, and skips .git. */
GPtrArray *files_below(const char *directory);
/* For g_ptr_array_sort() on paths. */
int files_newest_first(const void *first, const void *second);

/* NULL unless it is a regular file, and no link, of at most `most_bytes`. A zero byte follows the content. */
GBytes *read_bytes(const char *path, size_t most_bytes);
char *read_text(const char *path, size_t most_bytes);
/* False for NULL. */
bool mapped_file_contains(GMappedFile *file, const char *text);
/* Each replaces the file in one step. */
bool write_bytes(const char *path, GBytes *bytes, GError **error);
bool write_text(const char *path, const char *text, GError **error);
/* Without links, as far as it exists. */
char *real_path(const char *absolute);
/* The way from one absolute directory to another, such as "./../libexec/aafl". */
char *relative_path(const char *from, const char *to);

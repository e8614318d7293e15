/*
 * Tells apart the places from which afl-fuzz calls one hook. Its binary is stripped, so return addresses are all
 * there is to go by.
 */
#pragma once

#include <stdbool.h>

#define CALL_PATH_DEPTH 4

typedef struct {
    void *frames[CALL_PATH_DEPTH]; /* innermost first */
    int depth;
} CallPath;

/*
 * Begins at the hook's own return address: our frames must not count, as the compiler may duplicate a call. Costs a
 * few microseconds. The depth is 0 if the stack cannot be unwound.
 */
CallPath call_path_take(const void *return_address);

/* The shortest start of `path` that `other` does not share; its depth is 0 if there is none. */
CallPath call_path_distinguish(const CallPath *path, const CallPath *other);

/* False for an empty prefix. */
bool call_path_starts_with(const CallPath *path, const CallPath *prefix);

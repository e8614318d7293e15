/*
 * Tells apart the places from which afl-fuzz calls one hook. Its state has a different layout in every release and
 * its binary is stripped, so return addresses are all there is to go by.
 */
#pragma once

#include <stdbool.h>

#define CALL_PATH_DEPTH 6

typedef struct {
    void *frames[CALL_PATH_DEPTH]; /* innermost first */
    int depth;
} CallPath;

/* Costs a few microseconds. The depth is 0 if the stack cannot be unwound. */
void call_path_take(CallPath *path);

/* The shortest start of `path` that `other` does not share; its depth is 0 if there is none. */
CallPath call_path_distinguish(const CallPath *path, const CallPath *other);

/* False for an empty prefix. */
bool call_path_starts_with(const CallPath *path, const CallPath *prefix);

#include "campaign/mutator/call_path.h"

#include <execinfo.h>
#include <string.h>

#define MOST_OWN_FRAMES 4

CallPath call_path_take(const void *return_address)
{
    void *frames[MOST_OWN_FRAMES + CALL_PATH_DEPTH];
    int count = backtrace(frames, MOST_OWN_FRAMES + CALL_PATH_DEPTH);
    CallPath path = {0};
    for (int i = 0; i < count && path.depth < CALL_PATH_DEPTH; i++)
        if (path.depth > 0 || frames[i] == return_address)
            path.frames[path.depth++] = frames[i];
    return path;
}

CallPath call_path_distinguish(const CallPath *path, const CallPath *other)
{
    CallPath prefix = *path;
    prefix.depth = 0;
    for (int i = 0; i < path->depth && i < other->depth && !prefix.depth; i++)
        if (path->frames[i] != other->frames[i])
            prefix.depth = i + 1;
    return prefix;
}

bool call_path_starts_with(const CallPath *path, const CallPath *prefix)
{
    return prefix->depth > 0 && path->depth >= prefix->depth &&
           memcmp(path->frames, prefix->frames, prefix->depth * sizeof(void *)) == 0;
}

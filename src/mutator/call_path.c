#include "mutator/call_path.h"

#include <execinfo.h>
#include <string.h>

void call_path_take(CallPath *path)
{
    path->depth = backtrace(path->frames, CALL_PATH_DEPTH);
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

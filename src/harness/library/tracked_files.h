/* Which files of a source version control tracks. */
#pragma once

#include "common/base/json_helpers.h"

/* The list's name, beside the source.tar that it describes. */
#define TRACKED_LIST "tracked.json"

enum tracking {
    TRACKING_YES,
    TRACKING_NOT_YET, /* it is C or C++ that git neither tracks nor ignores */
    TRACKING_IGNORED,
    TRACKING_UNKNOWN, /* the source has no version control */
};

/* Asks git about a tree and its submodules. `folder` is the tree's name in source.tar. */
json_object *tracked_list_of(const char *tree, const char *folder, const char *scratch);
/* For a release or a clone, all of whose files someone chose to hand on. */
json_object *tracked_list_of_all(void);
/* A hash of `start` and the names that are tracked. The others may be results, which come and go. */
char *tracked_list_hash(json_object *list, const char *start);
/* `name` is as in source.tar. With no list, nothing is known. */
enum tracking tracking_of(const json_object *list, const char *name);

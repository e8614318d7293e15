/* A Blocker as the database keeps it. For src/db only. */
#pragma once

#include <math.h>

#include "common/records/blocker.h"

static inline json_object *blocker_record(const Blocker *blocker)
{
    json_object *record = blocker_to_json(blocker);
    json_object_object_del(record, "input"); /* a path means nothing on another host, or a day later */
    if (!isfinite(blocker->score))
        json_set_number(record, "score", 0);
    return record;
}

/* A Blocker as the database keeps it. For src/db only. */
#pragma once

#include <math.h>

#include "common/records/blocker.h"

/* The order in which solvers take blockers of one state. The index blockers_in_order has it. */
#define ORDER_OF_WORK " ORDER BY forced DESC, severity, score DESC, id"
/* Whether a retry that is due goes before the head of `waiting`. Thousands of minor blockers must not hold up a
 * critical one. */
#define RETRY_GOES_FIRST(is_major)                                                                                     \
    "(NOT EXISTS (SELECT FROM waiting) OR (severity = 'critical' AND NOT EXISTS (SELECT FROM waiting WHERE " is_major  \
    ")))"

static inline json_object *blocker_record(const Blocker *blocker)
{
    json_object *record = blocker_to_json(blocker);
    json_object_object_del(record, "input"); /* a path means nothing on another host, or a day later */
    if (!isfinite(blocker->score))
        json_set_number(record, "score", 0);
    return record;
}

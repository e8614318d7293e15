/* The blind spots of all of a job's traces, and their records; see common/records/blind_spot.h. */
#pragma once

#include "engine/blockers/survey.h"

/* A set of BlindSpot. */
GHashTable *blind_spots_new(void);
void blind_spots_add(GHashTable *spots, const Trace *trace);

/*
 * A new list with the records of the spots and the `earlier` records, which may be NULL: the gravest first, and without
 * those at a branch that the survey has seen go both ways.
 */
json_object *blind_spots_to_json(GHashTable *spots, json_object *earlier, const Survey *survey);

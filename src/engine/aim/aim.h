/* What --address names, how far each place is from it, and how close inputs have come. */
#pragma once

#include "common/base/json_helpers.h"
#include "engine/aim/flow_graph.h"
#include "engine/blockers/survey.h"

#define AIM_FAR 1000.0 /* the cost of what has no known way to a goal */

typedef struct Aim Aim;

/* `changed_lines` are those of a patch, and else empty. `on_progress` is called when a goal is reached or gets nearer.
 */
Aim *aim_new(Launcher *launcher, const char *text, char *const *changed_lines, void (*on_progress)(void *data),
             void *data, GError **error);
void aim_free(Aim *aim);

/*
 * Notes what a trace has run; `path` may be NULL. The goals are looked up once the target has loaded its libraries, so
 * it is here that a place which does not exist is a usage error.
 */
bool aim_note_trace(Aim *aim, const Trace *trace, const char *path, GError **error);
/* The same for the Places that earlier jobs have traced. */
bool aim_note_covered(Aim *aim, GHashTable *covered, GError **error);
/* Fails while the goals are in no library that any input has loaded. */
bool aim_check_found(const Aim *aim, GError **error);

/*
 * Runs the input natively, with breakpoints at the goals and in the new code around the nearest so far. Returns
 * the least distance of those that it meets, or FLOW_NONE. `path` is empty if the input has none, and NULL if it
 * crashes.
 */
uint32_t aim_measure(Aim *aim, GBytes *input, const char *path);
/* The same, for a target that has not been traced yet. False if the place does not exist. */
bool aim_look_at(Aim *aim, GBytes *input, const char *path);
/* The next input that aim_measure() has seen reach a goal, so that it may be traced; NULL if there is none. */
GBytes *aim_take_untraced(Aim *aim);
/* The least distance that any input has had. */
uint32_t aim_best_distance(const Aim *aim);
/* It rises with each goal that is reached, after which all distances are to the others. */
unsigned aim_count_reached(const Aim *aim);
bool aim_is_reached(const Aim *aim);

/*
 * What taking a side is worth, as a distance: that of its destination if no input has been there, or somewhat more than
 * that of its function, since it may set what a later check tests.
 */
double aim_cost_of_side(const Aim *aim, Place branch, Place destination);
/* FLOW_NONE if some input has been there. */
uint32_t aim_distance_if_new(const Aim *aim, Place destination);
/* Whether the destination is new code from which a way leads to a goal. */
bool aim_leads_on(const Aim *aim, Place destination);
/* Whether the blocker is at the address, on one of the lines or in the function. */
bool aim_has_blocker(Aim *aim, const SurveyedBlocker *blocker);

/* A report, as in common/records/aim_report.h, of the goals whose state has changed since the last call. */
json_object *aim_take_news(Aim *aim, bool with_content);

/*
 * Coverage as llvm-cov sees it. Every program of a build has the same branches in the same order, so a set of them
 * is a text of '0' and '1'.
 */
#pragma once

#include "common/base/json_helpers.h"

#define COVERAGE_LCOV_FILE "coverage.lcov"       /* in a harness's directory: what its corpus covers */
#define COVERAGE_PROFILE_FILE "coverage.profraw" /* likewise */

/* Adds to the build which node of the call graph each branch and each function record lies in; -1 for none. */
bool coverage_map_nodes(json_object *build, json_object *nodes, const char *program, const char *profile,
                        GError **error);
/* {hits: the set of branches, entered: the set of nodes, lcov: the tracefile} from a profile. */
json_object *coverage_read(json_object *build, const char *program, const char *profile, GError **error);
/* Adds a profile to `total`, which then has the indexed form. `more` lies below the directory of `total`. */
bool coverage_add_profile(json_object *build, const char *total, const char *more, GError **error);
/* {lines, covered_lines, regions, covered_regions} of several profiles together. All the files lie below `directory`.
 */
json_object *coverage_totals(json_object *build, const char *directory, const char *program, char *const *profiles,
                             GError **error);

/* NULL is the empty set. */
size_t coverage_count(const char *set);
/* How many of `set` are not in `others`. */
size_t coverage_beyond(const char *set, const char *others);
void coverage_unite(char **set, const char *more);
void coverage_intersect(char *set, const char *other);
bool coverage_has(const char *set, size_t length, int index);
/* Returns, for each node of the call graph, how many of its branches are outside the set. */
double *coverage_missed_by_node(json_object *build, const char *set);

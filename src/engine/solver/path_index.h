/*
 * The path constraint of a trace, built once and indexed by the bytes that its conditions read, so that the work for
 * one branch does not grow with the trace (constraint independence). Conditions that end a long computation are left
 * out.
 */
#pragma once

#include "engine/trace/trace.h"

/* A condition with more nodes than this counts as a long computation. */
#define PATH_INDEX_MAX_NODES 192

typedef struct PathIndex PathIndex;

PathIndex *path_index_new(const Trace *trace);
void path_index_free(PathIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PathIndex, path_index_free)

/* A GArray of NodeId: the first and the latest conditions on those bytes before the event `end`, which may only rise.
 */
GArray *path_index_conditions(PathIndex *index, unsigned end, const GArray *offsets);

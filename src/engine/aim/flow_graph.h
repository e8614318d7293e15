/*
 * The basic blocks of the user's code and the ways between them: branches, calls, jump tables, and pointers to
 * functions. The length of a way is about the number of branches on it (as in AFLGo and Hawkeye).
 */
#pragma once

#include "engine/aim/code_scan.h"

#define FLOW_GRAPH_MAX_CODE_BYTES (64 << 20) /* code beyond this is left out */
#define FLOW_NONE UINT32_MAX                 /* as a block, function or distance */

typedef struct {
    Place start;
    Place last;        /* its last jump, branch or call; else its start */
    uint32_t function; /* the number of that function's first block; FLOW_NONE if this is not the user's code */
} FlowBlock;

typedef struct FlowGraph FlowGraph;

/* `modules` lists Modules in the order of their numbers. */
FlowGraph *flow_graph_new(const GPtrArray *modules);
void flow_graph_free(FlowGraph *graph);

uint32_t flow_graph_blocks(const FlowGraph *graph);
const FlowBlock *flow_graph_block(const FlowGraph *graph, uint32_t number);
/* The block that holds a plain_place(). */
uint32_t flow_graph_find(const FlowGraph *graph, Place place);

/* These return a new array with a distance for each block. `blocks` is a GArray of their numbers. A way to
 * them may start at a visited block but not pass one, since that would only lead back to where inputs are stuck. */
uint32_t *flow_graph_distances_to(const FlowGraph *graph, const GArray *blocks, const bool *visited);
/* *origins is another new array, with the one of `blocks` that is nearest to each. */
uint32_t *flow_graph_distances_from(const FlowGraph *graph, const GArray *blocks, uint32_t **origins);
/*
 * For the first block of each function, how near its visited blocks come by these distances. One that has no way
 * there may still decide whether its caller takes one.
 */
uint32_t *flow_graph_function_distances(const FlowGraph *graph, const uint32_t *distances, const bool *visited);

/*
 * Backs off in hot loops. Once the trace has met only familiar code for long, the process runs that code natively,
 * with a breakpoint at each way out. What the loop computes meanwhile is concretised; all else keeps its expression.
 */
#pragma once

#include "engine/trace/machine.h"

/* Past this many nodes every trace backs off, or ends if it merges paths. That keeps a worker within 512 MiB. */
#define HEAVY_NODES (2u << 20)

/* Whether the present streak of hot instructions has gone on for too long. `patience` is that of TraceOptions. */
bool hot_loop_is_due(const Machine *machine, uint64_t patience);
/* Runs natively up to the first instruction outside the streak. Returns false once the run has ended. */
bool hot_loop_skip(Machine *machine);

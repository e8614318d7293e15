/*
 * Counters in a loop that the input bounds (loop summarisation, as in SAGE). One pass is watched for small numbers that
 * change, in registers and in memory. Those that have kept their pace when the loop ends get a tentative value, as a
 * function of the bound.
 */
#pragma once

#include "engine/arch/arch.h"
#include "engine/trace/memory/traced_memory.h"

#define LOOPS_WATCHED 4
#define LOOP_MAX_COUNTERS 64

/* What one branch has compared in a trace. It starts as zeros. */
typedef struct {
    NodeId bound;
    uint32_t distance; /* from the bound, at its last pass */
    uint8_t side, watches;
    uint8_t loop; /* index plus one, while it is watched */
} LoopTest;

typedef struct {
    uint64_t address; /* of a register, its offset */
    int64_t first, pace;
    uint8_t width;
    bool is_register;
} LoopCounter;

typedef struct {
    LoopTest *test;   /* NULL if this is free */
    uint64_t started; /* the count of instructions */
    int64_t passes, step;
    unsigned count;
    LoopCounter counters[LOOP_MAX_COUNTERS];
} Loop;

/* It starts as zeros, but for the first three members. */
typedef struct {
    Memory *memory;
    const Arch *arch;
    const uint8_t *registers;
    unsigned watching; /* a bit for each loop whose stores are wanted */
    Loop loops[LOOPS_WATCHED];
    /* After loop_counters_note_branch(): the values that the caller is to put in registers, by offset. */
    unsigned label_count;
    StoredValue labels[LOOP_MAX_COUNTERS];
} LoopCounters;

/* Sees each input-dependent branch, with its one-bit condition. `now` counts instructions. */
void loop_counters_note_branch(LoopCounters *counters, LoopTest *test, Value condition, uint64_t now);
/* Sees each store before it is made, while `watching` is set. */
void loop_counters_note_store(LoopCounters *counters, uint64_t address, Value value, uint64_t now);

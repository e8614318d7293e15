/*
 * Finds calls into the runtime that the input steers through branches or tables alone, as it does regexec(). Their
 * result has no expression, so the caller's branch on it is no blocker, but a blind spot.
 */
#pragma once

#include "engine/trace/machine.h"

typedef struct {
    bool in_runtime;                /* the last instruction was */
    unsigned reach;                 /* for how many more instructions the result is watched */
    uint64_t function, sp;          /* of the call, on entry; the latter is 0 after its return */
    uint64_t started, last_syscall; /* counts of instructions */
    unsigned first_event;
    bool carries[REGISTER_WORDS]; /* the registers that were computed from the result */
    bool is_stored;
} CallWatch;

void call_watch_note(CallWatch *watch, Machine *machine, const Instruction *instruction);

/* Call this before each instruction runs. */
static inline void call_watch_step(CallWatch *watch, Machine *machine, const Instruction *instruction)
{
    if (G_UNLIKELY(instruction->in_runtime != watch->in_runtime || watch->reach))
        call_watch_note(watch, machine, instruction);
}

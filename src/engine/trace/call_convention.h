/* The architecture's calling convention, as far as the function hooks need it. */
#pragma once

#include "engine/trace/machine.h"

static inline unsigned machine_word_bytes(const Machine *machine)
{
    return machine->arch->architecture->word_bytes;
}

/* These work at a function's first instruction. An argument is widened to 64 bits. */
Value call_argument(Machine *machine, unsigned index);
void call_forget_argument(Machine *machine, unsigned index);

/* Sets up a call of the function, with a stack below `stack`. */
bool call_begin(Machine *machine, uint64_t function, const uint64_t arguments[4], uint64_t stack,
                uint64_t return_address);

/* Whether libc made the call that has just returned. */
bool call_came_from_libc(const Machine *machine);

/* Gives a 64-bit expression to a pair of 32-bit registers, named in memory order, if they hold its value. */
void call_label_pair(Machine *machine, unsigned first, unsigned second, Value value);

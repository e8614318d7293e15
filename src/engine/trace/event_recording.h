/* Appends events to the trace. Their conditions, in order, are the run's path constraint. */
#pragma once

#include "engine/trace/machine.h"

/* Fills in the event's site and counts, and appends it to the trace. */
void record_event(Machine *machine, Instruction *instruction, Event event);
/* Adds a condition that holds in this run, and on which later expressions rely. */
void record_assumption(Machine *machine, Value condition);
/* Adds the assumption that the value stays as it is in this run. */
void record_concretisation(Machine *machine, Value value);
/* Takes the 0 or 1 that a conditional move or set is about to act on, and returns the value that it must use. */
Value record_select(Machine *machine, Instruction *instruction, Value holds);

/* Where the instruction must go if it is a bypassed checksum guard; else 0. */
Place bypassed_side(const Machine *machine, const Instruction *instruction);
/* Makes Machine.sites. */
GHashTable *site_index_new(void);

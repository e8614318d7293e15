/* Appends events to the trace. Their conditions, in order, are the run's path constraint. */
#pragma once

#include "engine/trace/machine.h"

/* Fills in the event's site and counts, and appends it to the trace. */
void record_event(Machine *machine, Instruction *instruction, Event event);
/* The same for a sampled event, if its instruction has gone that way only a few times. */
void record_sample(Machine *machine, Instruction *instruction, Event event);
/* Adds a condition that holds in this run, and on which later expressions rely. */
void record_assumption(Machine *machine, Value condition);
/* Adds the assumption that the value stays as it is in this run. */
void record_concretisation(Machine *machine, Value value);
/* Takes the 0 or 1 that a conditional move or set is about to act on, and returns the value that it must use. */
Value record_select(Machine *machine, Instruction *instruction, Value holds);

/*
 * Notes that the value's input bytes reach something that is not followed, at the present instruction or its caller in
 * the user's code. `what` names it, as in "the call of regexec". A concrete value stands for bytes that are not known.
 * Returns the record, in which the caller may set a destination; NULL if it is known already or not kept.
 */
BlindSpot *record_blind_spot(Machine *machine, enum blind_kind kind, const char *what, Value value);
/* The place that such a record would get now. */
Place place_for_user(const Machine *machine);
/* Notes the present instruction itself as a blind spot, if the value reads input bytes. */
void record_blind_instruction(Machine *machine, Value value);

/* Where the instruction must go if it is a bypassed checksum guard; else 0. */
Place bypassed_side(const Machine *machine, const Instruction *instruction);
/* Makes Machine.sites. */
GHashTable *site_index_new(void);

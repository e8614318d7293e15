/*
 * A compiler turns a comparison with a long keyword into comparisons of vectors. If the field is too short to fill
 * them, their result does not depend on the input and no branch is seen, so the keyword is noted at its loads.
 */
#pragma once

#include "engine/trace/machine.h"

/* For each vector that the user's code loads. */
void vector_words_note_load(Machine *machine, uint64_t address);

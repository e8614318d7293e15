/* Backward liveness analysis of hot code: no expression is built for a value that the next instructions overwrite
 * unread, as they do most flags. */
#pragma once

#include "engine/trace/machine.h"

/* Trims the straight-line code that starts at an interpreted instruction, as far as its successors are known. */
void liveness_trim(Machine *machine, Instruction *instruction);

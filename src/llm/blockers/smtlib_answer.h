/* Solves an LLM's SMT-LIB in the sandbox. */
#pragma once

#include "llm/blockers/answer_input.h"

#define SCRIPT_MAX_BYTES (256 << 10)
#define SCRIPT_MAX_UNKNOWNS 4096

/* Gives the candidate its input, or a problem. */
void script_solve(LlmCandidate *candidate, GBytes *present, double seconds);

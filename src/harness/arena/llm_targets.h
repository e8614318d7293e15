/* What generation has left for the LLM: uncovered targets, and further build configurations. */
#pragma once

#include "harness/arena/llm_jobs.h"

/* What is left for the LLM. */
void llm_targets_offer(LlmJobs *llm_jobs, bool is_final);
void llm_targets_advance(LlmJobs *llm_jobs);
/* Whether a function still leads to code that is worth an LLM's time. */
bool llm_targets_remain(const Run *run, const BuildConfig *config, const Function *function);

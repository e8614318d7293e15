/* What the free tier has left: targets that it did not cover, and configurations that it did not find. */
#pragma once

#include "harness/arena/llm_jobs.h"

/* What is left for the model. */
void llm_targets_offer(LlmJobs *llm_jobs, bool is_final);
void llm_targets_advance(LlmJobs *llm_jobs);
/* Whether a function still leads to code that is worth a model's time. */
bool llm_targets_remain(const Run *run, const BuildConfig *config, const Function *function);

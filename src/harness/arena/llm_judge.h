/* `judge: true`: the LLM reviews what validation has admitted. Harnesses and findings stand until then. */
#pragma once

#include "harness/arena/llm_jobs.h"

/* Rejects the harnesses that the judge has turned down, unless they are among the `busy` (or NULL). */
void llm_judge_enforce(Run *run, const GPtrArray *busy);
void llm_judge_advance(LlmJobs *llm_jobs);

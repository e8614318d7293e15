/* `judge: true`: the model reviews what the gate has let through. Until it has, everything stands. */
#pragma once

#include "harness/arena/llm_jobs.h"

/* Rejects the harnesses that the judge has turned down, unless they are among the `busy` (or NULL). */
void llm_judge_enforce(Run *run, const GPtrArray *busy);
void llm_judge_advance(LlmJobs *llm_jobs);

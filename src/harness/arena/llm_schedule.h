/* Decides which jobs of the LLM start. Both functions do nothing with NULL. */
#pragma once

#include "harness/arena/llm_jobs.h"

/* Starts what is due. */
void llm_jobs_advance(LlmJobs *llm_jobs);
/* Coverage has levelled off: what is left may go to the LLM. `is_final`: generation will get no further targets. */
void llm_jobs_note_plateau(LlmJobs *llm_jobs, bool is_final);

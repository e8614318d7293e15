/*
 * An LLM's harness stays `queued` while drafts go back and forth: "write" gives a draft, and sets `has_draft`;
 * validation admits it, or leaves a `rejection` of that turn for the next "write".
 */
#pragma once

#include "harness/arena/llm_jobs.h"

/* Moves each of the LLM's harnesses on, from the first question to the last validation. */
void llm_drafts_advance(LlmJobs *llm_jobs);

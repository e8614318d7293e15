/*
 * A model's harness stays `queued` while its worker goes back and forth: "write" gives a draft, and sets `has_draft`;
 * the gate admits it, or leaves a `verdict` on that turn for the next "write".
 */
#pragma once

#include "harness/arena/llm_jobs.h"

/* One for each target, from the first question to the gate's last word. */
void llm_drafts_advance(LlmJobs *llm_jobs);

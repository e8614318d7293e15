/* Crash triage: whose fault a crash is. In doubt the fault is the harness's: a false finding costs more than a late
 * one. */
#pragma once

#include "harness/vet/failing_run.h"

/* NULL if the library is at fault; else why it may be the harness. */
const char *blame_generated(Failure *failure);
const char *blame_own(const HarnessJob *job, const Crash *crash, bool needs_no_input);
/* The further doubts about a harness that an LLM wrote, for a crash that blame_own() blames on the library. */
const char *blame_llm(const HarnessJob *job, const Crash *crash);

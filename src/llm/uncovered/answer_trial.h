/* Runs the inputs of an LLM's answer, repairs them, and says what became of them. */
#pragma once

#include "llm/uncovered/corpus_coverage.h"

typedef void (*KeepFunc)(GBytes *input, unsigned edges, void *data);

/*
 * `question` has `kind`, `functions` and the `answer`, with its `inputs` and `problems`. Calls `func` for each input
 * that gains edges. Returns their sum as `edges`, and as `outcome` what the next question is to tell of this one.
 */
json_object *answer_try(CorpusCoverage *coverage, Engine *engine, json_object *question, KeepFunc func, void *data);

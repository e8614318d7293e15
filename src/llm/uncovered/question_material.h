/* What an LLM is shown of uncovered code. */
#pragma once

#include "llm/client/question_yield.h"
#include "llm/uncovered/corpus_coverage.h"
#include "llm/uncovered/uncovered_rank.h"

/*
 * The next question of that kind, or NULL if there is none to ask. It has `kind`, `subject`, the keys of its
 * `functions`, and as `material` what the kind's prompt names. `earlier` is as for uncovered_rank_new(), and has each
 * `outcome`.
 */
json_object *question_prepare(CorpusCoverage *coverage, UncoveredRank *rank, enum question_kind kind,
                              json_object *earlier);

/* The first bytes of an input, with the escapes of a `text` block. With `keeps_lines`, a line feed stays one. */
char *input_as_text(GBytes *input, size_t most_bytes, bool keeps_lines);

/*
 * A stage of afl-fuzz that puts the tokens of aafl's dictionary into queue entries; afl-fuzz reads dictionaries of its
 * own only when it starts. The stage gets a share of the runs that follows its finds.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct TokenStage TokenStage;

/* NULL without memory. Free it with free(). */
TokenStage *token_stage_open(unsigned seed);

/* Tell it of every run and every new queue entry, whichever stage made them. */
void token_stage_note_run(TokenStage *stage);
void token_stage_note_find(TokenStage *stage);

/* How many mutants the present entry gets; 0 while there are no tokens. */
uint32_t token_stage_count(TokenStage *stage);
/* Returns the size of the mutant, which is borrowed until the next call. */
size_t token_stage_mutate(TokenStage *stage, const uint8_t *input, size_t size, size_t most, uint8_t **mutant);

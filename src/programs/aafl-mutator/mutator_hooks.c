/*
 * A custom mutator that runs each solution in place of one of afl-fuzz's own test cases, and adds a stage for aafl's
 * dictionary. Until a solution or a token comes, afl-fuzz runs what it would run alone.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "campaign/mutator/fuzzer_pause.h"
#include "campaign/mutator/fuzzer_stages.h"
#include "campaign/mutator/fuzzer_state.h"
#include "campaign/mutator/mutator_protocol.h"
#include "campaign/mutator/poll_interval.h"
#include "campaign/mutator/solution_inbox.h"
#include "campaign/mutator/token_stage.h"

#define HOOK __attribute__((visibility("default")))

/* How long an entry may go on being trimmed while a solution waits. */
#define TRIM_GRACE_MS 400

typedef struct {
    Inbox *inbox;
    FuzzerState *state;
    TokenStage *tokens;
    Stages stages;
    int64_t trim_deadline_ms; /* 0 unless a solution is waiting for the end of trimming */
} Mutator;

HOOK Mutator *afl_custom_init(void *afl, unsigned seed);
HOOK void afl_custom_deinit(Mutator *mutator);
HOOK uint8_t afl_custom_queue_get(Mutator *mutator, const char *path);
HOOK uint8_t afl_custom_queue_new_entry(Mutator *mutator, const char *path, const char *parent);
HOOK uint32_t afl_custom_fuzz_count(Mutator *mutator, const uint8_t *input, size_t size);
HOOK size_t afl_custom_fuzz(Mutator *mutator, uint8_t *input, size_t size, uint8_t **output, const uint8_t *other,
                            size_t other_size, size_t most);
HOOK size_t afl_custom_post_process(Mutator *mutator, uint8_t *input, size_t size, uint8_t **output);
HOOK void afl_custom_post_run(Mutator *mutator);

Mutator *afl_custom_init(void *afl, unsigned seed)
{
    Mutator *mutator = calloc(1, sizeof *mutator);
    if (!mutator || !(mutator->inbox = inbox_open()) || !(mutator->state = state_open(afl)) ||
        !(mutator->tokens = token_stage_open(seed)))
        abort(); /* afl-fuzz would go on to call the hooks with NULL */
    mutator->stages.havoc_only = getenv(MUTATOR_ENV_HAVOC_ONLY) != NULL;
    return mutator;
}

void afl_custom_deinit(Mutator *mutator)
{
    state_close(mutator->state);
    inbox_close(mutator->inbox);
    free(mutator->tokens);
    free(mutator);
}

uint8_t afl_custom_queue_get(Mutator *mutator, const char *path)
{
    (void)path;
    stages_note_new_entry(&mutator->stages);
    return 1;
}

uint8_t afl_custom_queue_new_entry(Mutator *mutator, const char *path, const char *parent)
{
    (void)parent;
    const char *slash = strrchr(path, '/');
    inbox_acknowledge(mutator->inbox, slash ? slash + 1 : path);
    token_stage_note_find(mutator->tokens);
    return 0;
}

uint32_t afl_custom_fuzz_count(Mutator *mutator, const uint8_t *input, size_t size)
{
    (void)input, (void)size;
    return token_stage_count(mutator->tokens);
}

size_t afl_custom_fuzz(Mutator *mutator, uint8_t *input, size_t size, uint8_t **output, const uint8_t *other,
                       size_t other_size, size_t most)
{
    (void)other, (void)other_size;
    return token_stage_mutate(mutator->tokens, input, size, most, output);
}

/*
 * Trimming takes up to two thousand runs, queues nothing and cannot be ended. If its remaining runs get one byte each,
 * they are quick, and their cuts are refused.
 */
static bool must_hurry(Mutator *mutator, enum chance chance)
{
    if (chance != CHANCE_AFTER_TRIMMING)
        mutator->trim_deadline_ms = 0;
    else if (!mutator->trim_deadline_ms)
        mutator->trim_deadline_ms = coarse_time_ms() + TRIM_GRACE_MS;
    return mutator->trim_deadline_ms && coarse_time_ms() >= mutator->trim_deadline_ms;
}

size_t afl_custom_post_process(Mutator *mutator, uint8_t *input, size_t size, uint8_t **output)
{
    const char *stage = state_stage(mutator->state);
    inbox_acknowledge(mutator->inbox, ""); /* had the last solution been queued, it would be by now */
    token_stage_note_run(mutator->tokens);
    /* Calibration is short, and a pause in it would count as the entry's own time. */
    if (pause_is_requested() && !stage_is_calibration(stage))
        fuzzer_pause(mutator->inbox);

    bool waiting = inbox_has_solution(mutator->inbox);
    enum chance chance = stages_judge_run(&mutator->stages, stage, __builtin_return_address(0), waiting);
    uint8_t *probe = chance == CHANCE_NOW ? state_probe(mutator->state, input, size) : NULL;
    uint8_t *solution = chance == CHANCE_NOW && !probe ? inbox_take(mutator->inbox, &size) : NULL;
    if (solution)
        state_before_solution(mutator->state);
    *output = solution ? solution : probe ? probe : input;
    return must_hurry(mutator, chance) && size > 0 ? 1 : size;
}

void afl_custom_post_run(Mutator *mutator)
{
    state_after_run(mutator->state);
}

/*
 * A custom mutator that mutates nothing: it runs each solution in place of one of afl-fuzz's own test cases. It has no
 * hook that draws a random number or adds a stage, so until a solution comes, afl-fuzz runs what it would run alone.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "mutator/inbox.h"
#include "mutator/pace.h"
#include "mutator/protocol.h"
#include "mutator/rest.h"
#include "mutator/stages.h"
#include "mutator/state.h"
#include "mutator/trim.h"

#define HOOK __attribute__((visibility("default")))

/* How long an entry may go on being trimmed while a solution waits. */
#define TRIM_GRACE_MS 500

/* To afl-fuzz, trimming is a stage of one step, which is repeated until it is done. */
enum { TRIM_GOES_ON, TRIM_DONE };

typedef struct {
    Inbox *inbox;
    State *state;
    Stages stages;
    int64_t trim_deadline_ms;
    Trim trim;
} Mutator;

typedef int32_t InitTrim(Mutator *mutator, const uint8_t *input, size_t size);

HOOK Mutator *afl_custom_init(void *afl, unsigned seed);
HOOK void afl_custom_deinit(Mutator *mutator);
HOOK uint8_t afl_custom_queue_get(Mutator *mutator, const char *path);
HOOK uint8_t afl_custom_queue_new_entry(Mutator *mutator, const char *path, const char *parent);
HOOK size_t afl_custom_post_process(Mutator *mutator, uint8_t *input, size_t size, uint8_t **output);
HOOK void afl_custom_post_run(Mutator *mutator);
HOOK InitTrim afl_custom_init_trim __attribute__((ifunc("offer_trimming")));
HOOK size_t afl_custom_trim(Mutator *mutator, uint8_t **output);
HOOK int32_t afl_custom_post_trim(Mutator *mutator, uint8_t same_coverage);

Mutator *afl_custom_init(void *afl, unsigned seed)
{
    (void)seed;
    Mutator *mutator = calloc(1, sizeof *mutator);
    if (!mutator || !(mutator->inbox = inbox_open()) || !(mutator->state = state_open(afl)))
        abort(); /* afl-fuzz would go on to call the hooks with NULL */
    mutator->stages.havoc_only = getenv(MUTATOR_ENV_HAVOC_ONLY) != NULL;
    return mutator;
}

void afl_custom_deinit(Mutator *mutator)
{
    state_close(mutator->state);
    inbox_close(mutator->inbox);
    free(mutator);
}

uint8_t afl_custom_queue_get(Mutator *mutator, const char *path)
{
    (void)path;
    stages_note_new_entry(&mutator->stages);
    state_note_new_entry(mutator->state);
    return 1;
}

uint8_t afl_custom_queue_new_entry(Mutator *mutator, const char *path, const char *parent)
{
    (void)parent;
    const char *slash = strrchr(path, '/');
    inbox_acknowledge(mutator->inbox, slash ? slash + 1 : path);
    return 0;
}

size_t afl_custom_post_process(Mutator *mutator, uint8_t *input, size_t size, uint8_t **output)
{
    const char *stage = state_stage(mutator->state);
    inbox_acknowledge(mutator->inbox, ""); /* had the last solution been queued, it would be by now */
    /* Calibration is short, and a pause in it would count as the entry's own time. */
    if (rest_is_asked() && !stage_is_calibration(stage))
        rest(mutator->inbox);

    bool waiting = inbox_has_solution(mutator->inbox);
    bool may_swap = stages_allow_swap(&mutator->stages, stage, __builtin_return_address(0), waiting);
    uint8_t *solution = may_swap ? inbox_take(mutator->inbox, &size) : NULL;
    if (waiting && !stage_is_calibration(stage))
        state_before_run(mutator->state, solution != NULL);
    *output = solution ? solution : input;
    return size;
}

void afl_custom_post_run(Mutator *mutator)
{
    state_after_run(mutator->state);
}

static int32_t init_trim(Mutator *mutator, const uint8_t *input, size_t size)
{
    mutator->trim_deadline_ms = coarse_time_ms() + TRIM_GRACE_MS;
    return trim_begin(&mutator->trim, input, size) ? TRIM_DONE : 0;
}

/* afl-fuzz trims by itself if dlsym() finds nothing here. */
__attribute__((used)) static InitTrim *offer_trimming(void)
{
    return getenv(MUTATOR_ENV_TRIM) ? init_trim : NULL;
}

size_t afl_custom_trim(Mutator *mutator, uint8_t **output)
{
    *output = mutator->trim.candidate;
    return trim_cut(&mutator->trim);
}

int32_t afl_custom_post_trim(Mutator *mutator, uint8_t same_coverage)
{
    if (!inbox_has_solution(mutator->inbox))
        mutator->trim_deadline_ms = coarse_time_ms() + TRIM_GRACE_MS;
    bool goes_on = trim_advance(&mutator->trim, same_coverage) && coarse_time_ms() < mutator->trim_deadline_ms;
    return goes_on ? TRIM_GOES_ON : TRIM_DONE;
}

#include "campaign/mutator/fuzzer_state.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_STAGE "init"

enum { MAIN, SCRATCH };

struct FuzzerState {
    void **words, **earlier; /* afl-fuzz's state; and a copy from before the run, until `buffers` is found */
    size_t count;
    void **stage;
    void **buffers;     /* two neighbouring words */
    void *set_aside[2]; /* until a later entry is interrupted; they then take the place of its buffers */
    bool entry_is_safe;
    bool watching, swapping;
};

static void **find_stage(const FuzzerState *state)
{
    Dl_info object;
    for (void **word = state->words; word < state->words + state->count; word++)
        if (*word && dladdr(*word, &object) && strncmp(*word, FIRST_STAGE, sizeof FIRST_STAGE) == 0)
            return word;
    return NULL;
}

FuzzerState *state_open(void *afl)
{
    size_t count = malloc_usable_size(afl) / sizeof(void *);
    FuzzerState *state = calloc(1, sizeof *state + count * sizeof(void *));
    if (!state)
        return NULL;
    *state = (FuzzerState){.words = afl, .earlier = (void **)(state + 1), .count = count};
    state->stage = find_stage(state);
    return state;
}

void state_close(FuzzerState *state)
{
    free(state);
}

const char *state_stage(const FuzzerState *state)
{
    return state->stage ? *state->stage : NULL;
}

static void set_aside(FuzzerState *state, int which)
{
    void *unused = state->set_aside[which];
    state->set_aside[which] = state->buffers[which];
    state->buffers[which] = unused;
    state->entry_is_safe = true;
}

void state_before_run(FuzzerState *state, bool swapping)
{
    state->watching = !state->buffers;
    state->swapping = swapping;
    if (state->watching) {
        memcpy(state->earlier, state->words, state->count * sizeof(void *));
    } else if (swapping && !state->entry_is_safe) {
        /* Behind a post_process of the user's, the stage may be using either. */
        set_aside(state, MAIN);
        set_aside(state, SCRATCH);
    }
}

static void **find_exchange(const FuzzerState *state)
{
    void **now = state->words, **before = state->earlier;
    for (size_t i = 0; i + SCRATCH < state->count; i++, now++, before++)
        if (before[MAIN] && now[SCRATCH] == before[MAIN] && now[MAIN] != before[MAIN] &&
            now[SCRATCH] != before[SCRATCH])
            return now;
    return NULL;
}

void state_after_run(FuzzerState *state)
{
    if (state->watching && (state->buffers = find_exchange(state)) && state->swapping)
        set_aside(state, SCRATCH);
    state->watching = false;
}

void state_note_new_entry(FuzzerState *state)
{
    state->entry_is_safe = false;
}

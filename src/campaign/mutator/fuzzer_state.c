#include "campaign/mutator/fuzzer_state.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define FIRST_STAGE "init"

enum { MAIN, SCRATCH };
enum { MAX_PROBES = 2 }; /* some releases exchange nothing */

struct FuzzerState {
    void **words, **earlier; /* afl-fuzz's state; and a copy from before the run, until `buffers` is found */
    size_t count;
    void **stage;
    void **buffers;  /* two neighbouring words */
    void *spares[2]; /* they stand in for those during the run of a solution */
    bool lending, probing;
    unsigned probes;
    void *copies[MAX_PROBES]; /* of the probes' inputs; an older release goes on using them */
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
    for (unsigned i = 0; i < state->probes; i++)
        free(state->copies[i]);
    free(state);
}

const char *state_stage(const FuzzerState *state)
{
    return state->stage ? *state->stage : NULL;
}

static void exchange(void **one, void **other)
{
    void *kept = *one;
    *one = *other;
    *other = kept;
}

static void exchange_with_spares(FuzzerState *state)
{
    exchange(&state->buffers[MAIN], &state->spares[MAIN]);
    exchange(&state->buffers[SCRATCH], &state->spares[SCRATCH]);
    state->lending = !state->lending;
}

void *state_probe(FuzzerState *state, const void *input, size_t size)
{
    void *copy = !state->buffers && state->probes < MAX_PROBES && size > 0 ? malloc(size) : NULL;
    if (!copy)
        return NULL;
    memcpy(copy, input, size);
    memcpy(state->earlier, state->words, state->count * sizeof(void *));
    state->probing = true;
    return state->copies[state->probes++] = copy;
}

void state_before_solution(FuzzerState *state)
{
    if (state->buffers && !state->lending)
        exchange_with_spares(state);
}

/* Two counters may also move along by one word. */
static bool is_mapped(void *address)
{
    uintptr_t in_page = (uintptr_t)address % (uintptr_t)sysconf(_SC_PAGESIZE);
    return address && msync((char *)address - in_page, 1, MS_ASYNC) == 0;
}

static void **find_exchange(const FuzzerState *state)
{
    void **now = state->words, **before = state->earlier;
    for (size_t i = 0; i + SCRATCH < state->count; i++, now++, before++)
        if (now[SCRATCH] == before[MAIN] && now[MAIN] != before[MAIN] && now[SCRATCH] != before[SCRATCH] &&
            is_mapped(now[MAIN]) && is_mapped(now[SCRATCH]))
            return now;
    return NULL;
}

void state_after_run(FuzzerState *state)
{
    if (state->probing && (state->buffers = find_exchange(state)))
        exchange(&state->buffers[MAIN], &state->buffers[SCRATCH]);
    state->probing = false;
    if (state->lending)
        exchange_with_spares(state);
}

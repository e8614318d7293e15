/*
 * A custom mutator that mutates nothing: it runs each solution in place of one of afl-fuzz's own test cases.
 *
 * The swap happens in post_process, which afl-fuzz also calls while it calibrates, trims, syncs and logs comparisons.
 * A swap there would lose the solution and spoil the measurement, so it waits for a call that is known to be fuzzing:
 * one that the havoc hook announced, or one that came by the same call path as those do. Resting waits for one too.
 */
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "mutator/call_path.h"
#include "mutator/inbox.h"
#include "mutator/protocol.h"
#include "mutator/rest.h"

#define HOOK __attribute__((visibility("default")))

typedef struct {
    Inbox *inbox;
    bool any_stage;
    bool announced; /* the coming execution is one of havoc's */
    bool was_fuzzing;

    CallPath calibration; /* that of the very first call */
    CallPath fuzzing;     /* what fuzzing calls start with; empty until learnt */
    bool confirmed;       /* `fuzzing` was learnt from an announced call */

    /* Only for guess_fuzzing_path(). */
    char entry[PATH_MAX]; /* the file that is being fuzzed; empty during the dry run */
    CallPath previous_path;
    uint64_t previous_hash;
} Mutator;

HOOK Mutator *afl_custom_init(void *afl, unsigned seed);
HOOK void afl_custom_deinit(Mutator *mutator);
HOOK uint8_t afl_custom_queue_get(Mutator *mutator, const char *path);
HOOK uint8_t afl_custom_queue_new_entry(Mutator *mutator, const char *path, const char *parent);
HOOK size_t afl_custom_havoc_mutation(Mutator *mutator, uint8_t *input, size_t size, uint8_t **output, size_t limit);
HOOK size_t afl_custom_post_process(Mutator *mutator, uint8_t *input, size_t size, uint8_t **output);

Mutator *afl_custom_init(void *afl, unsigned seed)
{
    (void)afl, (void)seed;
    Mutator *mutator = calloc(1, sizeof *mutator);
    if (!mutator || !(mutator->inbox = inbox_open()))
        abort(); /* afl-fuzz would go on to call the hooks with NULL */
    mutator->any_stage = getenv(MUTATOR_ENV_ANY_STAGE) != NULL;
    return mutator;
}

void afl_custom_deinit(Mutator *mutator)
{
    inbox_close(mutator->inbox);
    free(mutator);
}

uint8_t afl_custom_queue_get(Mutator *mutator, const char *path)
{
    if (!mutator->fuzzing.depth)
        snprintf(mutator->entry, sizeof mutator->entry, "%s", path);
    mutator->was_fuzzing = false;
    return 1;
}

uint8_t afl_custom_queue_new_entry(Mutator *mutator, const char *path, const char *parent)
{
    (void)parent;
    const char *slash = strrchr(path, '/');
    inbox_acknowledge(mutator->inbox, slash ? slash + 1 : path);
    return 0;
}

size_t afl_custom_havoc_mutation(Mutator *mutator, uint8_t *input, size_t size, uint8_t **output, size_t limit)
{
    (void)limit;
    mutator->announced = true;
    *output = input;
    return size;
}

static uint64_t hash_bytes(const uint8_t *bytes, size_t size)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ bytes[i]) * 0x100000001b3;
    return hash;
}

/*
 * The first entry's CmpLog stage comes before any havoc and may take minutes. It is recognised as the first place to
 * run two different inputs in a row that are no shorter than the entry: calibration repeats one input, and trimming
 * rewrites the entry only when it is done.
 */
static void guess_fuzzing_path(Mutator *mutator, const CallPath *path, const uint8_t *input, size_t size)
{
    struct stat entry;
    if (stat(mutator->entry, &entry) < 0 || size < (size_t)entry.st_size)
        return;
    uint64_t hash = hash_bytes(input, size);
    CallPath site = call_path_distinguish(path, &mutator->calibration);
    if (hash != mutator->previous_hash && call_path_starts_with(&mutator->previous_path, &site))
        mutator->fuzzing = site;
    mutator->previous_path = *path;
    mutator->previous_hash = hash;
}

/* Learns from this call, and tells whether it and the one before were fuzzing: a stage's first run is its baseline. */
static bool is_amid_fuzzing(Mutator *mutator, const CallPath *path, bool announced, const uint8_t *input, size_t size)
{
    if (announced && !mutator->confirmed) {
        mutator->fuzzing = call_path_distinguish(path, &mutator->calibration);
        mutator->confirmed = true;
    } else if (!mutator->calibration.depth) {
        mutator->calibration = *path;
    } else if (!mutator->fuzzing.depth) {
        guess_fuzzing_path(mutator, path, input, size);
    }
    bool was_fuzzing = mutator->was_fuzzing;
    mutator->was_fuzzing = call_path_starts_with(path, &mutator->fuzzing);
    return was_fuzzing && mutator->was_fuzzing;
}

size_t afl_custom_post_process(Mutator *mutator, uint8_t *input, size_t size, uint8_t **output)
{
    bool announced = mutator->announced, amid_fuzzing = false;
    mutator->announced = false;
    inbox_acknowledge(mutator->inbox, ""); /* had the last solution been queued, it would be by now */

    bool learning = !mutator->confirmed && (announced || !mutator->fuzzing.depth);
    if (inbox_has_solution(mutator->inbox) || rest_is_asked() || learning) {
        CallPath path = call_path_take(__builtin_return_address(0));
        amid_fuzzing = is_amid_fuzzing(mutator, &path, announced, input, size);
    } else {
        mutator->was_fuzzing = false;
    }
    if (announced || amid_fuzzing)
        rest(mutator->inbox);

    bool may_swap = announced || (amid_fuzzing && mutator->any_stage);
    uint8_t *solution = may_swap && inbox_has_solution(mutator->inbox) ? inbox_take(mutator->inbox, &size) : NULL;
    *output = solution ? solution : input;
    return size;
}

/*
 * The two things that the hooks need from afl-fuzz's own state. Its layout differs between releases and builds, so
 * each field is recognised by its value.
 */
#pragma once

#include <stdbool.h>

typedef struct FuzzerState FuzzerState;

/* `afl` is what afl_custom_init() is given. NULL if memory is short. */
FuzzerState *state_open(void *afl);
void state_close(FuzzerState *state);

/* The name that the status screen would show, such as "havoc" or "trim 4/4"; NULL if it was not found. */
const char *state_stage(const FuzzerState *state);

/*
 * From 4.06c on, when post_process returns another buffer, afl-fuzz copies that into its scratch buffer and exchanges
 * it with its main one. A stage other than havoc keeps using the old main buffer, which is then overwritten or freed.
 * These two go around each execution while a solution waits. They find the two buffers by that exchange, and take the
 * stage's buffer out of afl-fuzz's reach when a solution is swapped in.
 */
void state_before_run(FuzzerState *state, bool swapping);
void state_after_run(FuzzerState *state);
/* afl-fuzz fetches its main buffer anew for each queue entry. */
void state_note_new_entry(FuzzerState *state);

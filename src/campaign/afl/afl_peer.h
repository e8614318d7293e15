/* The two ways into a running afl-fuzz: OUT/aafl, which poses as one more instance, and a directory named by -F. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define AFL_PEER_NAME "aafl"

char *afl_peer_queue(const char *output);
char *afl_peer_file(const char *output, int64_t number);

typedef struct {
    int64_t first_missing;
    int64_t first_unused; /* above the number of every file, and every number that an instance has consumed */
} AflPeerNumbers;

/* Creates the directory, and moves files that are not ours out of its queue: they would shift afl-fuzz's counter. */
bool afl_peer_prepare(const char *output, AflPeerNumbers *numbers, GError **error);

/* Safe to repeat. afl-fuzz never passes a gap, so missing files just below `number` are filled with one byte. */
bool afl_peer_write(const char *output, int64_t number, GBytes *content, GError **error);
/*
 * On a full disk, AFL++ 4.04c leaves a new queue entry empty and goes on. If `entry` is empty, this fills it with the
 * solution of that number.
 */
bool afl_peer_refill_import(const char *output, int64_t number, const char *entry, GError **error);

/* Secondary instances import only from a peer that claims to be the main one. */
void afl_peer_claim_main(const char *output, bool claim);

/* The instance has run all files below this number. */
int64_t afl_peer_consumed_by(const char *instance);

/* Safe to repeat. The file is newer, in whole seconds, than every other one there. */
bool afl_foreign_write(const char *directory, const char *name, GBytes *content, GError **error);

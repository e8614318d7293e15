/* The solutions that wait in the peer directory, and the receipts for those that were run. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct Inbox Inbox;

/*
 * Reads its paths from the environment (mutator_protocol.h); without them, the inbox stays empty. NULL if memory is
 * short.
 */
Inbox *inbox_open(void);
void inbox_close(Inbox *inbox);

/* Cheap enough to ask before every execution. */
bool inbox_has_solution(Inbox *inbox);
/* The next solution, valid until the next one is taken; NULL if it cannot be read. */
unsigned char *inbox_take(Inbox *inbox, size_t *size);
/* Writes the receipt for the solution last taken, if it has none. `entry` is its name in the queue, or "". */
void inbox_acknowledge(Inbox *inbox, const char *entry);

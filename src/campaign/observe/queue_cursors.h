/* How far one reader has come in each instance's queue. */
#pragma once

#include "campaign/observe/queue_observer.h"

/* A hash table. Emptying it starts the reader again. */
GHashTable *queue_cursors_new(void);

bool queue_cursors_are_behind(GHashTable *cursors, const Observer *observer);
/*
 * Moves to the end of every queue, and returns the paths of the entries on the way that are `wanted` (NULL for all).
 * Those that one instance imported from another are left out.
 */
char **queue_cursors_advance(GHashTable *cursors, const Observer *observer, bool (*wanted)(const AflEntry *entry));

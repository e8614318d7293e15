/* The finds that wait for their repair. When it is full, the least promising make room. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define BACKLOG_MAX_FINDS 4096

/* From the most promising down. */
enum promise { PROMISE_CRASH, PROMISE_NEW_EDGES, PROMISE_SEED, PROMISE_HIT_COUNTS, PROMISES };

typedef struct {
    char *path;
    enum promise promise;
    bool imported; /* the campaign has it already, so it is wanted only if a repair changes it */
} Find;

void find_free(Find *find);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Find, find_free)

/* Begin with zeros. */
typedef struct {
    GQueue finds[PROMISES];
    int64_t dropped;
} Backlog;

/* Takes the find. */
void backlog_add(Backlog *backlog, Find *find);
/* The newest of the most promising; NULL if there is none. */
Find *backlog_take(Backlog *backlog);
/* Of those that promise at least this much. */
unsigned backlog_count(const Backlog *backlog, enum promise least);
void backlog_clear(Backlog *backlog);

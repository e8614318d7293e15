/* The finds that wait for their repair. When it is full, the least promising make room. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define BACKLOG_MAX_INPUTS 4096

/* From the most promising down. */
enum repair_priority {
    REPAIR_PRIORITY_CRASH,
    REPAIR_PRIORITY_NEW_EDGES,
    REPAIR_PRIORITY_SEED,
    REPAIR_PRIORITY_HIT_COUNTS,
    REPAIR_PRIORITIES
};

typedef struct {
    char *path;
    enum repair_priority priority;
    bool imported; /* the campaign has it already, so it is wanted only if a repair changes it */
} RepairInput;

void repair_input_free(RepairInput *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RepairInput, repair_input_free)

/* Begin with zeros. */
typedef struct {
    GQueue inputs[REPAIR_PRIORITIES];
    int64_t dropped;
} Backlog;

/* Takes the find. */
void backlog_add(Backlog *backlog, RepairInput *input);
/* The newest of the most promising; NULL if there is none. */
RepairInput *backlog_take(Backlog *backlog);
/* Of those that promise at least this much. */
unsigned backlog_count(const Backlog *backlog, enum repair_priority least);
void backlog_clear(Backlog *backlog);

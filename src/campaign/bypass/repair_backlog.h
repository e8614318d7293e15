/*
 * The inputs from the patched binaries that wait for their repair. When it is full, the oldest of the lowest priority
 * are dropped.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define BACKLOG_MAX_INPUTS 4096

/* The highest priority comes first. */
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
    bool imported; /* the main campaign has it already, so it is wanted only if a repair changes it */
} RepairInput;

void repair_input_free(RepairInput *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RepairInput, repair_input_free)

/* Begin with zeros. */
typedef struct {
    GQueue inputs[REPAIR_PRIORITIES];
    int64_t dropped;
} Backlog;

/* Takes the input. */
void backlog_add(Backlog *backlog, RepairInput *input);
/* The newest input of the highest priority; NULL if there is none. */
RepairInput *backlog_take(Backlog *backlog);
/* Counts the inputs that have at least this priority. */
unsigned backlog_count(const Backlog *backlog, enum repair_priority least);
void backlog_clear(Backlog *backlog);

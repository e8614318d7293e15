/* Runs the target on an input, and records where it was when it crashed or ran out of time. */
#pragma once

#include "engine/process/replay.h"

typedef struct {
    double seconds;        /* from its first read of the input */
    uint64_t memory_bytes; /* its limit of address space, as from afl-fuzz -m; or 0 */
    GHashTable *bypassed;  /* guards to bypass in its memory, as tracer_bypass() takes them; or NULL */
    /* Not to look for that read makes a native run a third quicker. It then counts from its start, ends if it executes
     * another program, and gives no `maps`. */
    bool ignores_read;
} CaptureOptions;

typedef struct {
    Replay how;
    int exit_status;
    double seconds;   /* from its first read of the input */
    bool has_address; /* the fault was an access to `address` */
    uint64_t address;
    bool is_stack_overflow;
    /* GArrays of Places, the innermost first: one for a crash, and several samples for a hang. Under an emulator, a
     * crash has only the place of its fault and a hang has none. */
    GPtrArray *stacks;
    GArray *maps; /* when it first read the input */
} Capture;

/* NULL if the target cannot be started. */
Capture *capture_run(Launcher *launcher, GBytes *input, const CaptureOptions *options, GError **error);
void capture_free(Capture *capture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Capture, capture_free)

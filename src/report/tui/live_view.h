/* Follows a scope: on a terminal as a live view, and elsewhere as a plain line for each change. */
#pragma once

#include "common/spawn/event_loop.h"
#include "report/data/status_scope.h"

typedef struct Watch Watch;

typedef struct {
    const Scope *scope; /* borrowed. Until it has a store, the view says that the campaign is starting */
    bool supervises;    /* the daemons are this process's: their log joins the view, and quitting stops them */
    /* For q. Without `supervises`, also when plain lines have followed a project to its end or cannot be written. */
    LoopFunc on_quit;
    void *data;
} WatchOptions;

Watch *watch_start(sd_event *loop, const WatchOptions *options);
/* Shows that the daemons are being stopped, which the loop does not see. NULL is ignored. */
void watch_note_stopping(Watch *watch);
void watch_free(Watch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Watch, watch_free)

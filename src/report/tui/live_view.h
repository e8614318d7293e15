/* Follows a scope: on a terminal as a live view, and elsewhere as a plain line for each change. */
#pragma once

#include "common/spawn/event_loop.h"
#include "report/data/status_scope.h"

typedef struct LiveView LiveView;

typedef struct {
    const StatusScope *scope; /* borrowed. Until it has a store, the view says that the campaign is starting */
    bool supervises;          /* the daemons are this process's: their log joins the view, and quitting stops them */
    /* For q. Without `supervises`, also when plain lines have followed a project to its end or cannot be written. */
    LoopFunc on_quit;
    void *data;
} LiveViewOptions;

LiveView *live_view_start(sd_event *loop, const LiveViewOptions *options);
/* Shows that the daemons are being stopped, which the loop does not see. NULL is ignored. */
void live_view_note_stopping(LiveView *view);
void live_view_free(LiveView *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LiveView, live_view_free)

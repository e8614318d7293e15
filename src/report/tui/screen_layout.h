/* Lays out the terminal view. */
#pragma once

#include "common/base/json_helpers.h"
#include "report/tui/canvas.h"

typedef struct {
    json_object *status;           /* through json_printable(); NULL until there is one */
    json_object *campaign, *arena; /* those of the status that are shown in full; or NULL */
    const GQueue *log;             /* or NULL */
    const char *notice;            /* in place of the stage at work; or NULL */
    const char *quitting;          /* what q does */
    char focus[16];                /* the title of the one panel that is shown; empty for all */
    int scroll;                    /* its first line; drawing keeps it within bounds */
} ScreenState;

void screen_draw(ScreenState *screen_state, Canvas *canvas);
/* To the next panel, or with -1 the one before. Between the last and the first comes the view of all. */
void screen_cycle_focus(ScreenState *screen_state, int step);

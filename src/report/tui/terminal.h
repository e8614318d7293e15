/* Shows a ScreenState with curses, and takes its keys. */
#pragma once

#include "common/spawn/event_loop.h"
#include "report/tui/screen_layout.h"

typedef struct Terminal Terminal;

/* NULL if standard output is no terminal that can move its cursor. It borrows the screen state. */
Terminal *terminal_open(sd_event *loop, ScreenState *screen_state, LoopFunc on_quit, void *data);
void terminal_draw(Terminal *terminal);
/* Gives the screen back as it was. */
void terminal_close(Terminal *terminal);

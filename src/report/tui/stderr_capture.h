/* Keeps standard error, of this process and of those that it starts from now on, off a screen that curses holds. */
#pragma once

#include <glib.h>

typedef struct StderrCapture StderrCapture;

/* NULL if standard error is no terminal, and so needs no capture. */
StderrCapture *stderr_capture_start(void);
/* The latest lines, printable, oldest first. Borrowed. NULL for no capture. */
const GQueue *stderr_capture_lines(StderrCapture *capture);
/* Gives standard error back. It repeats there the warnings and errors, and the lines that nobody has asked for. */
void stderr_capture_end(StderrCapture *capture);

/*
 * Children that outlive a trace. The tracer waits for all children of its own thread, so as to miss no task of the
 * target. These belong to a second thread, which lives as long as the process.
 */
#pragma once

#include <glib.h>

/* Calls `start` on that thread, and returns what it returned. */
void *resident_child_start(GThreadFunc start, void *data);

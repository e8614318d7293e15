/* Starts a target under ptrace, within its limits, and kills all that it has started. */
#pragma once

#include "engine/process/process.h"

/* A run that is not over at the deadline (see seconds_now()) times out. Only one process may exist at a time. */
Process *process_start(Launcher *launcher, GBytes *input, double deadline, GError **error);
void process_free(Process *process);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Process, process_free)

/*
 * The threads and forked children of a native target take turns to be interpreted. Each is the present one, waits for
 * its turn, or is in a system call, at whose end it stops. process.h describes the operations.
 */
#pragma once

#include "engine/process/traced_tasks.h"

void turns_begin(Process *process);
bool turns_run_syscall(Process *process, Syscall *call);
bool turns_yield(Process *process, Syscall *call);

/* Deals with a stop of any task that is not being stepped: it runs on, or waits for its turn. */
void turns_settle(Process *process, Task *task, int signal);
/* Whether a task that gets this signal counts as crashed. */
bool signal_is_fault(int signal);

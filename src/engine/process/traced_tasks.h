/* The threads and processes of a run, as ptrace shows them. Under an emulator they are the emulator's. */
#pragma once

#include <signal.h>

#include "engine/process/input_redirect.h"

enum { SYSCALL_STOP = SIGTRAP | 0x80 };

typedef struct {
    pid_t id;
    pid_t space;    /* the first task of its address space */
    unsigned image; /* tasks have the same until one runs another program; 0 until its parent has announced it */
    bool started;
    bool in_syscall;
    bool is_ready, has_called; /* it waits for a turn; it has just finished `call` */
    Syscall call;
    Redirection redirection;
} Task;

Task *task_for(Process *process, pid_t id);
/* NULL if it has ended. */
Task *task_find(const Process *process, pid_t id);
/* Whether the task takes turns to be interpreted. It may be NULL. */
bool task_is_followed(const Process *process, const Task *task);
/* A GArray of pid_t: the other processes that run the same program as this task. */
GArray *tasks_siblings(const Process *process, pid_t id);
/* Writes to the code of a task, which may be running. */
bool task_write_code(pid_t id, uint64_t address, const uint8_t *code, size_t size);
/* Waits for any task to stop. *signal is 0 for a stop that only reports a new task. NULL once the run has ended. */
Task *tasks_next_stop(Process *process, int options, int *signal);
/* Lets a task run on, with the signal that stopped it. */
void task_resume(const Process *process, pid_t id, int signal);
/* Resumes every task that has stopped meanwhile, without waiting for any. */
void tasks_resume_stopped(Process *process);
bool tasks_use_too_much_memory(const Process *process);
/* The content of /proc/ID/NAME; NULL if the task is gone. */
char *task_read_file(pid_t id, const char *name);

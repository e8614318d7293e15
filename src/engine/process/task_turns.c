#include "engine/process/task_turns.h"

#include <sched.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

/* The results with which the kernel asks itself to restart an interrupted call. */
enum { RESTART_LOWEST = -516, RESTART_HIGHEST = -512 };
/* A thread that polls never blocks, so it loses its turn after this many calls. */
enum { CALLS_IN_A_TURN = 64 };

bool signal_is_fault(int signal)
{
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL || signal == SIGABRT ||
           signal == SIGSYS || signal == SIGXFSZ || signal == SIGTERM;
}

static bool is_in_kernel(const Task *task)
{
    return task->in_syscall || (task->call.result >= RESTART_LOWEST && task->call.result <= RESTART_HIGHEST);
}

static void resume(const Task *task, int signal)
{
    ptrace(PTRACE_SYSCALL, task->id, NULL, signal == SYSCALL_STOP ? 0L : signal);
}

static void make_ready(Process *process, Task *task, bool has_called)
{
    task->is_ready = true;
    task->has_called = has_called;
    g_queue_push_tail(&process->ready, GINT_TO_POINTER(task->id));
}

/*
 * Tasks may signal each other, so those signals are delivered, and the handler runs natively up to its first system
 * call. A timer is dropped, since a traced run is far slower than the target expects.
 */
static void pass_on(Process *process, const Task *task, int signal)
{
    bool is_delivered = process->has_other_tasks && signal != SIGALRM && signal != SIGVTALRM && signal != SIGPROF;
    if (signal_is_fault(signal) && !(signal == SIGTERM && is_delivered)) {
        process_end(process, ENDING_CRASHED);
        return;
    }
    process->has_free_tasks |= is_delivered;
    resume(task, is_delivered ? signal : 0);
}

void turns_settle(Process *process, Task *task, int signal)
{
    if (!task_is_followed(process, task)) {
        if (signal == SYSCALL_STOP && process->on_foreign_call)
            process->on_foreign_call(task->id, &task->call, !task->in_syscall, process->on_foreign_call_data);
        resume(task, signal);
    } else if (signal && signal != SYSCALL_STOP) {
        pass_on(process, task, signal);
    } else if (is_in_kernel(task)) {
        resume(task, 0);
    } else {
        make_ready(process, task, signal == SYSCALL_STOP);
    }
}

static void settle_stopped(Process *process)
{
    int signal = 0;
    for (Task *task; (task = tasks_next_stop(process, WNOHANG, &signal));)
        turns_settle(process, task, signal);
}

static gboolean runs_freely(gpointer id, gpointer data, gpointer user_data)
{
    const Process *process = user_data;
    const Task *task = data;
    return task_is_followed(process, task) && GPOINTER_TO_INT(id) != process->thread && task->started &&
           !task->is_ready && !task->in_syscall;
}

void turns_begin(Process *process)
{
    process->followed_image = task_for(process, process->thread)->image;
    if (process->has_other_tasks)
        settle_stopped(process);
    GHashTableIter tasks;
    g_hash_table_iter_init(&tasks, process->tasks);
    for (gpointer id, task; g_hash_table_iter_next(&tasks, &id, &task);) {
        if (runs_freely(id, task, process))
            tgkill(((const Task *)task)->space, GPOINTER_TO_INT(id), SIGSTOP);
    }
}

/* The task that has waited longest; NULL if none waits. */
static Task *first_ready(Process *process)
{
    while (process->ready.length > 0) {
        Task *task = task_find(process, GPOINTER_TO_INT(g_queue_peek_head(&process->ready)));
        if (task && task->is_ready)
            return task;
        g_queue_pop_head(&process->ready);
    }
    return NULL;
}

static bool give_turn(Process *process, Task *task, Syscall *call)
{
    g_queue_remove(&process->ready, GINT_TO_POINTER(task->id));
    task->is_ready = false;
    process->calls_in_turn = task->id == process->thread ? process->calls_in_turn + 1 : 0;
    process->thread = task->id;
    process->has_free_tasks = process->has_other_tasks && g_hash_table_find(process->tasks, runs_freely, process);
    *call = task->has_called ? task->call : (Syscall){0};
    return true;
}

/* A task that runs, waits for the disk or has stopped for us will soon be back. */
static bool is_blocked(pid_t id)
{
    g_autofree char *status = task_read_file(id, "stat");
    const char *name_end = status ? strrchr(status, ')') : NULL;
    return !name_end || !name_end[1] || !strchr("RDt", name_end[2]);
}

/* The thread keeps its turn unless it blocks, so that one input gives one order of events. */
bool turns_run_syscall(Process *process, Syscall *call)
{
    ptrace(PTRACE_SYSCALL, process->thread, NULL, NULL);
    for (bool has_waited = false; process->ending == ENDING_NONE;) {
        Task *own = task_find(process, process->thread), *next = first_ready(process);
        /* A child must not start before the end of fork() was seen, which gives it its parent's expressions. */
        if (own && own->is_ready)
            return give_turn(
                process, process->calls_in_turn < CALLS_IN_A_TURN || own->call.kind == CALL_CLONE ? own : next, call);
        int signal = 0;
        Task *task = tasks_next_stop(process, next ? WNOHANG : 0, &signal);
        if (task) {
            turns_settle(process, task, signal);
            has_waited = false;
            continue;
        }
        next = process->ending == ENDING_NONE ? first_ready(process) : NULL;
        if (next && (!task_is_followed(process, task_find(process, process->thread)) ||
                     (has_waited && is_blocked(process->thread))))
            return give_turn(process, next, call);
        has_waited = true;
        sched_yield();
    }
    return false;
}

bool turns_yield(Process *process, Syscall *call)
{
    settle_stopped(process);
    Task *own = task_find(process, process->thread);
    if (own)
        make_ready(process, own, false);
    Task *next = first_ready(process);
    return process->ending == ENDING_NONE && (next ? give_turn(process, next, call) : turns_run_syscall(process, call));
}

#include "engine/process/traced_tasks.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/duration.h"
#include "engine/process/host_syscall.h"

Task *task_find(const Process *process, pid_t id)
{
    return g_hash_table_lookup(process->tasks, GINT_TO_POINTER(id));
}

Task *task_for(Process *process, pid_t id)
{
    Task *task = task_find(process, id);
    if (!task) {
        task = g_new0(Task, 1);
        task->id = id;
        g_hash_table_insert(process->tasks, GINT_TO_POINTER(id), task);
    }
    return task;
}

bool task_is_followed(const Process *process, const Task *task)
{
    return task && process->followed_image && task->image == process->followed_image;
}

GArray *tasks_siblings(const Process *process, pid_t id)
{
    GArray *siblings = g_array_new(false, false, sizeof(pid_t));
    const Task *own = task_find(process, id);
    GHashTableIter tasks;
    g_hash_table_iter_init(&tasks, process->tasks);
    for (const Task *task; own && g_hash_table_iter_next(&tasks, NULL, (gpointer *)&task);) {
        if (task->image == own->image && task->space == task->id && task->space != own->space)
            g_array_append_val(siblings, task->id);
    }
    return siblings;
}

bool task_write_code(pid_t id, uint64_t address, const uint8_t *code, size_t size)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", id);
    int memory = open(path, O_WRONLY | O_CLOEXEC);
    if (memory < 0)
        return false;
    bool is_written = pwrite(memory, code, size, (off_t)address) == (ssize_t)size;
    close(memory);
    return is_written;
}

char *task_read_file(pid_t id, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", id, name);
    g_autofree char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    return g_steal_pointer(&text);
}

bool tasks_use_too_much_memory(const Process *process)
{
    GHashTableIter tasks;
    gpointer id;
    g_hash_table_iter_init(&tasks, process->tasks);
    while (g_hash_table_iter_next(&tasks, &id, NULL)) {
        g_autofree char *sizes = task_read_file(GPOINTER_TO_INT(id), "statm");
        const char *resident = sizes ? strchr(sizes, ' ') : NULL;
        if (resident && g_ascii_strtoull(resident, NULL, 10) * (uint64_t)getpagesize() > PROCESS_MAX_RESIDENT_BYTES)
            return true;
    }
    return false;
}

void task_resume(const Process *process, pid_t id, int signal)
{
    bool watching = !process->attached || process->launcher->redirected_path || process->stops_at_loading ||
                    process->stops_at_input;
    ptrace(watching ? PTRACE_SYSCALL : PTRACE_CONT, id, NULL, signal == SYSCALL_STOP ? 0L : signal);
}

static gboolean is_followed(gpointer id G_GNUC_UNUSED, gpointer task, gpointer process)
{
    return task_is_followed(process, task);
}

/* Whether the run has no more interest, now that this task has ended or runs another program. */
static bool was_last(Process *process, pid_t id)
{
    return process->followed_image ? !g_hash_table_find(process->tasks, is_followed, process) : id == process->thread;
}

static void note_exit(Process *process, pid_t id, int status)
{
    g_hash_table_remove(process->tasks, GINT_TO_POINTER(id));
    if (id == process->leader || was_last(process, id)) {
        process->exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        process_end(process, WIFEXITED(status) ? ENDING_EXITED : ENDING_CRASHED);
    }
}

/* The child of vfork() only prepares to run another program. */
static void note_child(Process *process, const Task *parent, pid_t id, int event)
{
    Task *child = task_for(process, id);
    child->space = event == PTRACE_EVENT_FORK ? id : parent->space;
    child->image = event == PTRACE_EVENT_VFORK ? ++process->images : parent->image;
    if (child->started)
        g_queue_push_tail(&process->announced, GINT_TO_POINTER(id));
    process->has_other_tasks = true;
    process->has_free_tasks |= !process->followed_image;
    if (g_hash_table_size(process->tasks) > PROCESS_MAX_TASKS)
        process_end(process, ENDING_TOO_LARGE);
}

static void note_event(Process *process, Task *task, int event)
{
    unsigned long other = 0;
    if (ptrace(PTRACE_GETEVENTMSG, task->id, NULL, &other) != 0)
        return;
    if (event != PTRACE_EVENT_EXEC) {
        note_child(process, task, (pid_t)other, event);
        return;
    }
    task->space = task->id;
    task->image = ++process->images;
    task->is_ready = false;
    if ((pid_t)other != task->id)
        g_hash_table_remove(process->tasks, GINT_TO_POINTER((pid_t)other));
    if (process->attached && was_last(process, (pid_t)other))
        process_end(process, ENDING_EXITED);
}

static void note_syscall(const Process *process, Task *task)
{
    struct __ptrace_syscall_info info = {0};
    ptrace(PTRACE_GET_SYSCALL_INFO, task->id, sizeof info, &info);
    task->in_syscall = info.op == PTRACE_SYSCALL_INFO_ENTRY;
    if (task->in_syscall) {
        task->call.number = (long)info.entry.nr;
        task->call.kind = host_call_kind(task->call.number);
        task->call.result = 0;
        memcpy(task->call.args, info.entry.args, sizeof task->call.args);
        task->redirection = redirect_begin(process->launcher, task->id, &task->call, info.stack_pointer);
    } else {
        task->call.result = info.exit.rval;
        redirect_end(task->id, &task->redirection);
    }
}

Task *tasks_next_stop(Process *process, int options, int *signal)
{
    while (process->ending == ENDING_NONE) {
        int status;
        if (seconds_now() > process->deadline) {
            process_end(process, ENDING_TIMED_OUT);
            break;
        }
        Task *announced = task_find(process, GPOINTER_TO_INT(g_queue_pop_head(&process->announced)));
        if (announced) {
            *signal = 0;
            return announced;
        }
        pid_t id = waitpid(-1, &status, __WALL | __WNOTHREAD | options);
        if (id == 0)
            break;
        if (id < 0 && (errno != EINTR || tasks_use_too_much_memory(process)))
            process_end(process, errno == ECHILD ? ENDING_EXITED : ENDING_TOO_LARGE);
        if (id < 0)
            continue;
        if (!WIFSTOPPED(status)) {
            note_exit(process, id, status);
            continue;
        }
        Task *task = task_for(process, id);
        *signal = task->started && status >> 16 == 0 && WSTOPSIG(status) != SIGSTOP ? WSTOPSIG(status) : 0;
        task->started = true;
        /* A new task stays stopped until its parent's event has told what it is. */
        if (!task->image)
            continue;
        if (status >> 16)
            note_event(process, task, status >> 16);
        else if (*signal == SYSCALL_STOP)
            note_syscall(process, task);
        if (process->ending == ENDING_NONE)
            return task;
    }
    return NULL;
}

void tasks_resume_stopped(Process *process)
{
    int signal = 0;
    for (const Task *task; (task = tasks_next_stop(process, WNOHANG, &signal));)
        task_resume(process, task->id, signal);
}

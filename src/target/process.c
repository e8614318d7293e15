#include "target/process.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/duration.h"
#include "base/error.h"
#include "target/redirect.h"

enum { TICK_MICROSECONDS = 50000, SYSCALL_STOP = SIGTRAP | 0x80, RESTART_LOWEST = -516, RESTART_HIGHEST = -512 };

/* A thread or process. */
typedef struct {
    pid_t id;
    bool started;
    bool in_syscall;
    Syscall call;
    Redirection redirection;
} Task;

static void on_tick(int signal G_GNUC_UNUSED)
{
}

/* A repeating signal interrupts waitpid(), so the limits are checked whatever the target does. */
static void set_ticking(bool on)
{
    struct timeval interval = {.tv_usec = on ? TICK_MICROSECONDS : 0};
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_tick}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){interval, interval}, NULL);
}

static Task *task_for(Process *process, pid_t id)
{
    Task *task = g_hash_table_lookup(process->tasks, GINT_TO_POINTER(id));
    if (!task) {
        task = g_new0(Task, 1);
        task->id = id;
        g_hash_table_insert(process->tasks, GINT_TO_POINTER(id), task);
    }
    return task;
}

static bool end(Process *process, enum ending ending)
{
    if (process->ending == ENDING_NONE)
        process->ending = ending;
    return false;
}

static char *read_proc_file(pid_t id, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", id, name);
    g_autofree char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    return g_steal_pointer(&text);
}

static bool uses_too_much_memory(const Process *process)
{
    GHashTableIter tasks;
    gpointer id;
    g_hash_table_iter_init(&tasks, process->tasks);
    while (g_hash_table_iter_next(&tasks, &id, NULL)) {
        g_autofree char *sizes = read_proc_file(GPOINTER_TO_INT(id), "statm");
        const char *resident = sizes ? strchr(sizes, ' ') : NULL;
        if (resident && g_ascii_strtoull(resident, NULL, 10) * (uint64_t)getpagesize() > PROCESS_MAX_RESIDENT_BYTES)
            return true;
    }
    return false;
}

static void resume_freely(const Process *process, pid_t id, int signal)
{
    bool watching = !process->attached || process->launcher->redirected_path || process->stops_at_loading;
    ptrace(watching ? PTRACE_SYSCALL : PTRACE_CONT, id, NULL, (long)signal);
}

static void note_exit(Process *process, pid_t id, int status)
{
    g_hash_table_remove(process->tasks, GINT_TO_POINTER(id));
    if (id == process->leader || id == process->thread) {
        process->exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        end(process, WIFEXITED(status) ? ENDING_EXITED : ENDING_CRASHED);
    }
}

static void note_event(Process *process, pid_t id, int event)
{
    unsigned long other = 0;
    ptrace(PTRACE_GETEVENTMSG, id, NULL, &other);
    if (event != PTRACE_EVENT_EXEC) {
        process->has_company = true;
        if (g_hash_table_size(process->tasks) > PROCESS_MAX_TASKS)
            end(process, ENDING_TOO_LARGE);
    } else if (process->attached && (pid_t)other == process->thread) {
        end(process, ENDING_EXITED);
    } else if ((pid_t)other != id) {
        g_hash_table_remove(process->tasks, GINT_TO_POINTER((pid_t)other));
    }
}

static void note_syscall(const Process *process, Task *task)
{
    struct __ptrace_syscall_info info = {0};
    ptrace(PTRACE_GET_SYSCALL_INFO, task->id, sizeof info, &info);
    task->in_syscall = info.op == PTRACE_SYSCALL_INFO_ENTRY;
    if (task->in_syscall) {
        task->call.number = (long)info.entry.nr;
        memcpy(task->call.args, info.entry.args, sizeof task->call.args);
        task->redirection = redirect_begin(process->launcher, task->id, &task->call, info.stack_pointer);
    } else {
        task->call.result = info.exit.rval;
        redirect_end(process->launcher, task->id, &task->redirection);
    }
}

/* Waits for any task to stop. *signal is 0 for a stop that only reports a new task. NULL once the run has ended. */
static Task *next_stop(Process *process, int options, int *signal)
{
    while (process->ending == ENDING_NONE) {
        int status;
        if (seconds_now() > process->deadline) {
            end(process, ENDING_TIMED_OUT);
            break;
        }
        pid_t id = waitpid(-1, &status, __WALL | options);
        if (id == 0)
            break;
        if (id < 0 && (errno != EINTR || uses_too_much_memory(process)))
            end(process, errno == ECHILD ? ENDING_EXITED : ENDING_TOO_LARGE);
        if (id < 0)
            continue;
        if (!WIFSTOPPED(status)) {
            note_exit(process, id, status);
            continue;
        }
        Task *task = task_for(process, id);
        *signal = task->started && status >> 16 == 0 && WSTOPSIG(status) != SIGSTOP ? WSTOPSIG(status) : 0;
        task->started = true;
        if (status >> 16)
            note_event(process, id, status >> 16);
        else if (*signal == SYSCALL_STOP)
            note_syscall(process, task);
        if (process->ending == ENDING_NONE)
            return task;
    }
    return NULL;
}

static void pass_on(const Process *process, const Task *task, int signal)
{
    resume_freely(process, task->id, signal == SYSCALL_STOP ? 0 : signal);
}

/* Tracer and target take turns, and waking each other across processors can double their time. */
static void share_one_processor(bool wanted)
{
    static cpu_set_t allowed;
    if (CPU_COUNT(&allowed) == 0 && sched_getaffinity(0, sizeof allowed, &allowed) < 0)
        return;
    cpu_set_t current;
    CPU_ZERO(&current);
    CPU_SET(sched_getcpu(), &current);
    sched_setaffinity(0, sizeof allowed, wanted ? &current : &allowed);
}

Process *process_start(Launcher *launcher, GBytes *input, double deadline, GError **error)
{
    double started = seconds_now();
    share_one_processor(true);
    pid_t child = launcher_start(launcher, input, error);
    if (child < 0) {
        share_one_processor(false);
        return NULL;
    }
    g_autoptr(Process) process = g_new0(Process, 1);
    *process =
        (Process){.launcher = launcher, .thread = child, .leader = child, .started = started, .deadline = deadline};
    process->tasks = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    task_for(process, child)->started = true;
    struct stat file;
    long options = PTRACE_O_EXITKILL | PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
                   PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC;
    if (stat(launcher->input_path, &file) != 0 || TEMP_FAILURE_RETRY(waitpid(child, NULL, __WALL)) != child ||
        ptrace(PTRACE_SETOPTIONS, child, NULL, options) != 0) {
        fail_errno(error, "cannot trace %s", launcher->target->program);
        return NULL;
    }
    process->input_device = file.st_dev;
    process->input_inode = file.st_ino;
    set_ticking(true);
    return g_steal_pointer(&process);
}

void process_free(Process *process)
{
    if (!process)
        return;
    set_ticking(false);
    /* A traced task keeps its id until we reap it, so each of these is ours. */
    GHashTableIter tasks;
    gpointer id;
    g_hash_table_iter_init(&tasks, process->tasks);
    while (g_hash_table_iter_next(&tasks, &id, NULL))
        kill(GPOINTER_TO_INT(id), SIGKILL);
    int status;
    for (pid_t task; (task = (pid_t)TEMP_FAILURE_RETRY(waitpid(-1, &status, __WALL))) > 0;) {
        if (WIFSTOPPED(status))
            kill(task, SIGKILL);
    }
    share_one_processor(false);
    g_queue_clear(&process->trapped);
    g_hash_table_unref(process->tasks);
    g_free(process);
}

bool syscall_reads(long number)
{
    return number == SYS_read || number == SYS_pread64 || number == SYS_readv || number == SYS_preadv ||
           number == SYS_preadv2;
}

static uint64_t size_in_stat(const Process *process, uint64_t address)
{
    struct stat file;
    bool is_input = process_read(process, address, &file, sizeof file) && file.st_ino == process->input_inode &&
                    file.st_dev == process->input_device;
    return is_input ? address + offsetof(struct stat, st_size) : 0;
}

static uint64_t size_in_statx(const Process *process, uint64_t address)
{
    struct statx file;
    bool is_input = process_read(process, address, &file, sizeof file) && file.stx_ino == process->input_inode &&
                    makedev(file.stx_dev_major, file.stx_dev_minor) == process->input_device;
    return is_input ? address + offsetof(struct statx, stx_size) : 0;
}

uint64_t process_stated_size(const Process *process, const Syscall *call)
{
    switch (call->result < 0 ? -1 : call->number) {
    case SYS_stat:
    case SYS_lstat:
    case SYS_fstat:
        return size_in_stat(process, call->args[1]);
    case SYS_newfstatat:
        return size_in_stat(process, call->args[2]);
    case SYS_statx:
        return size_in_statx(process, call->args[4]);
    default:
        return 0;
    }
}

static bool reads_input(const Process *process, const Syscall *call)
{
    const Launcher *launcher = process->launcher;
    long number = call->number;
    /* A driver looks at its arguments long before it opens them. */
    if (launcher->size_is_input && !launcher->has_driver && process_stated_size(process, call))
        return true;
    bool seeks_end = number == SYS_lseek && call->args[2] == SEEK_END;
    bool relevant = syscall_reads(number) || number == SYS_mmap || (seeks_end && launcher->size_is_input);
    return relevant && call->result >= 0 && process_is_input(process, (int)call->args[number == SYS_mmap ? 4 : 0]);
}

bool process_run_to_input(Process *process, Syscall *call)
{
    int signal = 0;
    resume_freely(process, process->leader, 0);
    for (Task *task; (task = next_stop(process, 0, &signal));) {
        process->thread = task->id;
        if (signal == SYSCALL_STOP && !task->in_syscall && reads_input(process, &task->call)) {
            *call = task->call;
            process->attached = true;
            return true;
        }
        process->thread = process->leader;
        pass_on(process, task, signal);
    }
    return false;
}

static bool is_fault(int signal)
{
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL || signal == SIGABRT ||
           signal == SIGSYS || signal == SIGXFSZ || signal == SIGTERM;
}

/* Resumes one thread until it stops with the wanted signal, while the others run freely. */
static Task *advance(Process *process, pid_t thread, enum __ptrace_request request, int wanted)
{
    int signal = 0;
    ptrace(request, thread, NULL, NULL);
    for (Task *task; (task = next_stop(process, 0, &signal));) {
        if (task->id != thread && signal == SIGTRAP && process->has_breakpoints)
            g_queue_push_tail(&process->trapped, GINT_TO_POINTER(task->id));
        else if (task->id != thread)
            pass_on(process, task, signal);
        else if (signal == wanted)
            return task;
        else if (is_fault(signal))
            end(process, ENDING_CRASHED);
        else
            ptrace(request, thread, NULL, NULL);
    }
    return NULL;
}

bool process_step(Process *process, pid_t thread)
{
    siginfo_t cause = {0};
    if (!advance(process, thread, PTRACE_SINGLESTEP, SIGTRAP))
        return false;
    /* Not our step, but a trap instruction of the target's own. */
    ptrace(PTRACE_GETSIGINFO, thread, NULL, &cause);
    return cause.si_code != SI_KERNEL || end(process, ENDING_CRASHED);
}

bool process_syscall(Process *process, Syscall *call)
{
    for (const Task *task; (task = advance(process, process->thread, PTRACE_SYSCALL, SYSCALL_STOP));) {
        /* With the signal dropped, the kernel starts an interrupted call again. */
        if (!task->in_syscall && (task->call.result < RESTART_LOWEST || task->call.result > RESTART_HIGHEST)) {
            *call = task->call;
            return true;
        }
    }
    return false;
}

bool process_run_to_trap(Process *process, pid_t *thread, bool *trapped)
{
    int signal = 0;
    resume_freely(process, *thread, 0);
    if ((*trapped = process->trapped.length > 0)) {
        *thread = GPOINTER_TO_INT(g_queue_pop_head(&process->trapped));
        return true;
    }
    for (Task *task; (task = next_stop(process, 0, &signal));) {
        *trapped = signal == SIGTRAP;
        if (*trapped || (process->stops_at_loading && signal == SYSCALL_STOP && !task->in_syscall &&
                         task->call.number == SYS_mmap && task->call.args[2] & PROT_EXEC)) {
            *thread = task->id;
            return true;
        }
        pass_on(process, task, signal);
    }
    return false;
}

void process_serve_others(Process *process)
{
    int signal = 0;
    for (const Task *task; (task = next_stop(process, WNOHANG, &signal));)
        pass_on(process, task, signal);
}

bool process_read(const Process *process, uint64_t address, void *bytes, size_t size)
{
    struct iovec local = {bytes, size}, remote = {GSIZE_TO_POINTER(address), size};
    return process_vm_readv(process->thread, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

bool process_write(const Process *process, uint64_t address, const void *bytes, size_t size)
{
    struct iovec local = {(void *)bytes, size}, remote = {GSIZE_TO_POINTER(address), size};
    return process_vm_writev(process->thread, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

bool process_is_input(const Process *process, int fd)
{
    char path[64];
    struct stat file;
    g_snprintf(path, sizeof path, "/proc/%d/fd/%d", process->thread, fd);
    return fd >= 0 && stat(path, &file) == 0 && file.st_dev == process->input_device &&
           file.st_ino == process->input_inode;
}

int64_t process_position(const Process *process, int fd)
{
    g_autofree char *name = g_strdup_printf("fdinfo/%d", fd), *text = read_proc_file(process->thread, name);
    return text && g_str_has_prefix(text, "pos:") ? g_ascii_strtoll(text + strlen("pos:"), NULL, 10) : -1;
}

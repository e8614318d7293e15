#include "engine/process/process.h"

#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/duration.h"
#include "common/base/error.h"
#include "engine/arch/byte_order.h"
#include "engine/process/qemu_process.h"
#include "engine/process/traced_tasks.h"

enum { TICK_MICROSECONDS = 50000, RESTART_LOWEST = -516, RESTART_HIGHEST = -512 };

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

/* Tracer and target take turns, and waking each other across processors can double their time. */
static void share_one_core(bool wanted)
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
    share_one_core(true);
    pid_t child = launcher_start(launcher, input, error);
    if (child < 0) {
        share_one_core(false);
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
    process->input_size = (uint64_t)file.st_size;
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
    emulation_free(process->emulation);
    share_one_core(false);
    g_queue_clear(&process->trapped);
    g_hash_table_unref(process->tasks);
    g_free(process);
}

static bool read_from_host(const Process *process, uint64_t address, void *bytes, size_t size)
{
    struct iovec local = {bytes, size}, remote = {GSIZE_TO_POINTER(address), size};
    return process_vm_readv(process->thread, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

static bool host_word_is(const Process *process, uint64_t address, bool big_endian, uint64_t expected)
{
    uint8_t word[sizeof expected];
    return read_from_host(process, address, word, sizeof word) && bytes_get(word, sizeof word, big_endian) == expected;
}

/* For a caller whose memory starts at `base`, and whose struct stat the kernel describes. */
static uint64_t stated_size(const Process *process, const Syscall *call, const Kernel *kernel, uint64_t base,
                            bool big_endian)
{
    bool extended = call->kind == CALL_STATX;
    if (call->result < 0 || !(extended || call->kind == CALL_STAT || call->kind == CALL_STATAT))
        return 0;
    uint64_t start = call->args[extended ? 4 : call->kind == CALL_STATAT ? 2 : 1];
    uint64_t inode = start + (extended ? offsetof(struct statx, stx_ino) : kernel->stat_inode);
    uint64_t size = start + (extended ? offsetof(struct statx, stx_size) : kernel->stat_size);
    bool is_input = host_word_is(process, base + inode, big_endian, process->input_inode) &&
                    host_word_is(process, base + size, big_endian, process->input_size);
    return is_input ? size : 0;
}

uint64_t process_stated_size(const Process *process, const Syscall *call)
{
    const Launcher *launcher = process->launcher;
    return stated_size(process, call, &launcher->arch->kernel, launcher->guest_base,
                       launcher->arch->architecture->big_endian);
}

bool process_touched_input(const Process *process, const Syscall *call)
{
    static const Kernel host = {.stat_inode = offsetof(struct stat, st_ino),
                                .stat_size = offsetof(struct stat, st_size)};
    const Launcher *launcher = process->launcher;
    /* A driver looks at its arguments long before it opens them. */
    if (launcher->size_is_input && !launcher->has_driver && stated_size(process, call, &host, 0, false))
        return true;
    bool seeks_end = call->kind == CALL_LSEEK && call->args[2] == SEEK_END;
    bool relevant = syscall_reads(call) || call->kind == CALL_MMAP || (seeks_end && launcher->size_is_input);
    return relevant && call->result >= 0 && process_is_input(process, (int)call->args[call->kind == CALL_MMAP ? 4 : 0]);
}

bool process_run_to_input(Process *process, Syscall *call)
{
    if (process->launcher->emulator)
        return emulated_run_to_input(process, call);
    int signal = 0;
    task_resume(process, process->leader, 0);
    for (Task *task; (task = tasks_next_stop(process, 0, &signal));) {
        process->thread = task->id;
        if (signal == SYSCALL_STOP && !task->in_syscall && process_touched_input(process, &task->call)) {
            *call = task->call;
            process->attached = true;
            return true;
        }
        process->thread = process->leader;
        task_resume(process, task->id, signal);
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
    for (Task *task; (task = tasks_next_stop(process, 0, &signal));) {
        if (task->id != thread && signal == SIGTRAP && process->has_breakpoints)
            g_queue_push_tail(&process->trapped, GINT_TO_POINTER(task->id));
        else if (task->id != thread)
            task_resume(process, task->id, signal);
        else if (signal == wanted)
            return task;
        else if (is_fault(signal))
            process_end(process, ENDING_CRASHED);
        else
            ptrace(request, thread, NULL, NULL);
    }
    return NULL;
}

bool process_step(Process *process, pid_t thread)
{
    if (process->emulation)
        return emulated_step(process);
    siginfo_t cause = {0};
    if (!advance(process, thread, PTRACE_SINGLESTEP, SIGTRAP))
        return false;
    /* Not our step, but a trap instruction of the target's own. */
    ptrace(PTRACE_GETSIGINFO, thread, NULL, &cause);
    return cause.si_code != SI_KERNEL || process_end(process, ENDING_CRASHED);
}

bool process_syscall(Process *process, Syscall *call)
{
    if (process->emulation)
        return emulated_syscall(process, call);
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
    if (process->emulation)
        return emulated_run_to_trap(process, trapped);
    int signal = 0;
    task_resume(process, *thread, 0);
    if ((*trapped = process->trapped.length > 0)) {
        *thread = GPOINTER_TO_INT(g_queue_pop_head(&process->trapped));
        return true;
    }
    for (Task *task; (task = tasks_next_stop(process, 0, &signal));) {
        *trapped = signal == SIGTRAP;
        if (*trapped || (process->stops_at_loading && signal == SYSCALL_STOP && !task->in_syscall &&
                         task->call.kind == CALL_MMAP && task->call.args[2] & PROT_EXEC)) {
            *thread = task->id;
            return true;
        }
        task_resume(process, task->id, signal);
    }
    return false;
}

void process_serve_others(Process *process)
{
    int signal = 0;
    for (const Task *task; (task = tasks_next_stop(process, WNOHANG, &signal));)
        task_resume(process, task->id, signal);
}

bool process_read_registers(Process *process, pid_t thread, uint8_t *state)
{
    return process->emulation ? emulated_read_registers(process, state, true)
                              : process->launcher->arch->read_registers(thread, state);
}

bool process_write_registers(Process *process, pid_t thread, const uint8_t *state)
{
    return process->emulation ? emulated_write_registers(process, state)
                              : process->launcher->arch->write_registers(thread, state);
}

bool process_read(const Process *process, uint64_t address, void *bytes, size_t size)
{
    return read_from_host(process, process->launcher->guest_base + address, bytes, size);
}

bool process_write(const Process *process, uint64_t address, const void *bytes, size_t size)
{
    struct iovec local = {(void *)bytes, size},
                 remote = {GSIZE_TO_POINTER(process->launcher->guest_base + address), size};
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
    g_autofree char *name = g_strdup_printf("fdinfo/%d", fd), *text = task_read_file(process->thread, name);
    return text && g_str_has_prefix(text, "pos:") ? g_ascii_strtoll(text + strlen("pos:"), NULL, 10) : -1;
}

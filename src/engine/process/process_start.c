#include "engine/process/process_start.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "engine/process/traced_tasks.h"

enum { START_STACK_BYTES = 64 << 10, TICK_MICROSECONDS = 50000 };

static bool redirect(int fd, const char *path, int flags)
{
    int opened = open(path, flags, 0600);
    return opened >= 0 && dup2(opened, fd) == fd;
}

typedef struct {
    const Launcher *launcher;
    pid_t parent;
    bool tracing; /* ptrace failed, rather than the start */
    int failure;  /* an errno */
} Start;

/* Until it calls execve(), this runs in the memory of its parent, which waits. */
static int become_target(void *data)
{
    Start *start = data;
    const Launcher *launcher = start->launcher;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    (void)signal(SIGPIPE, SIG_DFL);
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != start->parent) /* the parent died before the line above */
        _exit(127);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){PROCESS_MAX_FILE_BYTES, PROCESS_MAX_FILE_BYTES});
    /* The same addresses in every run keep lifted code valid. Where this is forbidden, tracing is only slower. */
    personality(ADDR_NO_RANDOMIZE);
    start->tracing = ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0;
    if (!start->tracing && chdir(launcher->target->directory) == 0 &&
        redirect(STDIN_FILENO, launcher->input_on_stdin ? launcher->input_path : "/dev/null", O_RDONLY) &&
        redirect(STDOUT_FILENO, launcher->output_path ? launcher->output_path : "/dev/null", O_WRONLY | O_CREAT) &&
        dup2(STDOUT_FILENO, STDERR_FILENO) >= 0) {
        close_range(STDERR_FILENO + 1, UINT_MAX, CLOSE_RANGE_CLOEXEC);
        if (!launcher->directory_descriptor ||
            redirect(launcher->directory_descriptor, launcher->input_directory, O_PATH | O_CLOEXEC))
            execve(launcher->executable, launcher->argv, launcher->env);
    }
    start->failure = errno;
    _exit(127);
}

/* Each run gets a fresh directory, since targets delete their input or write beside it. */
static bool write_input(const Launcher *launcher, GBytes *input, GError **error)
{
    size_t size;
    const char *bytes = g_bytes_get_data(input, &size);
    remove_tree(launcher->input_directory);
    if (!make_directory(launcher->input_directory, 0700, error))
        return false;
    /* GLib's call would reserve blocks on the disk, and giving those back can take as long as the run. */
    int fd = open(launcher->input_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    errno = fd >= 0 ? ENOSPC : errno; /* for a short write */
    bool is_written = (fd >= 0 && write(fd, bytes, size) == (ssize_t)size) ||
                      fail_errno(error, "cannot write %s", launcher->input_path);
    if (fd >= 0)
        close(fd);
    return is_written;
}

/* The child is under ptrace and about to stop at its first instruction. Returns -1 on failure. */
static pid_t start_child(const Launcher *launcher, GBytes *input, GError **error)
{
    if (!write_input(launcher, input, error))
        return -1;
    /* fork() would copy the page tables of every expression so far, and take longer than most traces. */
    static alignas(max_align_t) char stack[START_STACK_BYTES];
    Start start = {.launcher = launcher, .parent = getpid()};
    pid_t child = clone(become_target, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, &start);
    if (child < 0)
        start.failure = errno;
    if (!start.failure)
        return child;
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    if (start.tracing)
        fail_usage(error, "cannot trace %s: %s; allow ptrace (kernel.yama.ptrace_scope, or the container's profile)",
                   launcher->target->program, g_strerror(start.failure));
    else
        fail_usage(error, "cannot start %s in %s: %s; check that it runs by hand", launcher->target->program,
                   launcher->target->directory, g_strerror(start.failure));
    return -1;
}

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

/* Tracer and target never run at once, and waking each other across cores can double their time. */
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
    pid_t child = start_child(launcher, input, error);
    if (child < 0) {
        share_one_core(false);
        return NULL;
    }
    g_autoptr(Process) process = g_new0(Process, 1);
    *process = (Process){.launcher = launcher,
                         .operations = launcher->operations,
                         .thread = child,
                         .leader = child,
                         .started = started,
                         .deadline = deadline};
    process->tasks = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    *task_for(process, child) = (Task){child, .space = child, .image = ++process->images, .started = true};
    struct stat file;
    long options = PTRACE_O_EXITKILL | PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
                   PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC;
    if (stat(launcher->input_path, &file) != 0 || TEMP_FAILURE_RETRY(waitpid(child, NULL, __WALL)) != child ||
        ptrace(PTRACE_SETOPTIONS, child, NULL, options) != 0) {
        fail_errno(error, "cannot trace %s", launcher->target->program);
        return NULL;
    }
    process->input = (InputFile){file.st_dev, file.st_ino, (uint64_t)file.st_size};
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
    for (pid_t task; (task = (pid_t)TEMP_FAILURE_RETRY(waitpid(-1, &status, __WALL | __WNOTHREAD))) > 0;) {
        if (WIFSTOPPED(status))
            kill(task, SIGKILL);
    }
    if (process->operations->release)
        process->operations->release(process);
    share_one_core(false);
    g_queue_clear(&process->trapped);
    g_queue_clear(&process->announced);
    g_queue_clear(&process->ready);
    g_hash_table_unref(process->tasks);
    g_free(process);
}

#include "common/spawn/child.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <grp.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/spawn/isolation.h"

#define OUTPUT_KEPT_BYTES (64 << 10)
#define STATUS_NOT_CONFINED 126

typedef struct {
    const ChildOptions *options;
    pid_t parent;
    bool isolated;
} Confinement;

static void close_if_open(int fd)
{
    if (fd >= 0)
        close(fd);
}

static bool lower_limit(int resource, uint64_t value)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) < 0)
        return false;
    limit.rlim_cur = limit.rlim_max = MIN(value, limit.rlim_max);
    return setrlimit(resource, &limit) == 0;
}

static bool become(uid_t uid, gid_t gid)
{
    return setgroups(0, NULL) == 0 && setgid(gid) == 0 && setuid(uid) == 0;
}

/* Runs between fork and exec. */
static void confine(void *data)
{
    const Confinement *confinement = data;
    const ChildOptions *options = confinement->options;
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    /* A change of user clears the death signal, so that comes last; the parent may have died before it. */
    bool confined = setsid() >= 0 && sigprocmask(SIG_SETMASK, &none, NULL) == 0 && lower_limit(RLIMIT_CORE, 0) &&
                    (!options->memory_bytes || lower_limit(RLIMIT_AS, options->memory_bytes)) &&
                    (!options->file_bytes || lower_limit(RLIMIT_FSIZE, options->file_bytes)) &&
                    (!options->uid || become(options->uid, options->gid)) &&
                    (!confinement->isolated || isolation_enter()) &&
                    prctl(PR_SET_PDEATHSIG, options->death_signal ? options->death_signal : SIGKILL) == 0 &&
                    getppid() == confinement->parent;
    if (!confined)
        _exit(STATUS_NOT_CONFINED);
}

/* A file, unlike a pipe, takes any amount without waiting for the reader. */
static int file_holding(const char *text, GError **error)
{
    int fd = memfd_create("aafl-input", MFD_CLOEXEC);
    size_t size = strlen(text);
    if (fd >= 0 && pwrite(fd, text, size, 0) == (ssize_t)size)
        return fd;
    fail_errno(error, "cannot store a child's input");
    close_if_open(fd);
    return -1;
}

static void reap(Child *child)
{
    /* Until it is reaped, the child's number cannot pass to a stranger's group. */
    kill(-child->pid, SIGKILL);
    while (waitpid(child->pid, &child->status, 0) < 0 && errno == EINTR)
        continue;
    child->ended = true;
}

/* `input` and `output` are descriptors that replace the streams in the options, or -1. */
static Child *spawn_with(const ChildOptions *options, int input, int output, GError **error)
{
    enum child_stream in = input < 0 ? options->in : CHILD_NULL;
    enum child_stream out = output < 0 ? options->out : CHILD_INHERIT;
    enum child_stream err = output < 0 ? options->err : CHILD_INHERIT;
    GSpawnFlags flags = G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH | G_SPAWN_CLOEXEC_PIPES |
                        (in == CHILD_INHERIT ? G_SPAWN_CHILD_INHERITS_STDIN : 0) |
                        (out == CHILD_NULL ? G_SPAWN_STDOUT_TO_DEV_NULL : 0) |
                        (err == CHILD_NULL ? G_SPAWN_STDERR_TO_DEV_NULL : 0);
    Confinement confinement = {options, getpid(), options->isolated && isolation_applies()};
    g_autoptr(GArray) ours = g_array_new(false, false, sizeof(int)), theirs = g_array_new(false, false, sizeof(int));
    for (const int *pair = options->descriptors; pair && pair[0] >= 0; pair += 2) {
        g_array_append_val(ours, pair[0]);
        g_array_append_val(theirs, pair[1]);
    }
    Child child = {.in = -1, .out = -1, .err = -1};
    signal(SIGCHLD, SIG_DFL); /* if we inherited SIG_IGN, the kernel would reap for us */
    if (!g_spawn_async_with_pipes_and_fds(
            options->directory, (const char *const *)options->argv, (const char *const *)options->env, flags, confine,
            &confinement, input, output, output, (int *)(void *)ours->data, (int *)(void *)theirs->data, ours->len,
            &child.pid, in == CHILD_PIPE ? &child.in : NULL, out == CHILD_PIPE ? &child.out : NULL,
            err == CHILD_PIPE ? &child.err : NULL, error))
        return NULL;
    const int pipes[] = {child.in, child.out, child.err};
    for (size_t i = 0; i < G_N_ELEMENTS(pipes); i++)
        if (pipes[i] >= 0)
            g_unix_set_fd_nonblocking(pipes[i], TRUE, NULL);
    child.pidfd = (int)syscall(SYS_pidfd_open, child.pid, 0);
    g_autoptr(Child) started = g_memdup2(&child, sizeof child);
    if (child.pidfd < 0) {
        fail_errno(error, "cannot watch %s (aafl needs Linux 5.3 or later)", options->argv[0]);
        return NULL;
    }
    return g_steal_pointer(&started);
}

static Child *spawn_into(const ChildOptions *options, int output, GError **error)
{
    int input = options->input ? file_holding(options->input, error) : -1;
    if (options->input && input < 0)
        return NULL;
    Child *child = spawn_with(options, input, output, error);
    close_if_open(input);
    return child;
}

Child *child_spawn(const ChildOptions *options, GError **error)
{
    int output = options->log_file ? open(options->log_file, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600) : -1;
    if (options->log_file && output < 0) {
        fail_errno(error, "cannot write %s", options->log_file);
        return NULL;
    }
    Child *child = spawn_into(options, output, error);
    close_if_open(output);
    return child;
}

void child_free(Child *child)
{
    if (!child)
        return;
    if (!child->ended)
        reap(child);
    close_if_open(child->pidfd);
    close_if_open(child->in);
    close_if_open(child->out);
    close_if_open(child->err);
    g_free(child);
}

void child_signal(Child *child, int signal)
{
    if (!child->ended)
        kill(child->pid, signal);
}

/* Whether any became ready before the deadline. */
static bool poll_until(struct pollfd *fds, nfds_t count, double deadline)
{
    int ready;
    do {
        double milliseconds = (deadline - seconds_now()) * 1000;
        ready = poll(fds, count, (int)CLAMP(milliseconds + 0.999, 0, G_MAXINT));
    } while (ready < 0 && errno == EINTR);
    return ready > 0;
}

bool child_wait(Child *child, double seconds)
{
    struct pollfd end = {.fd = child->pidfd, .events = POLLIN};
    if (!child->ended && poll_until(&end, 1, seconds_now() + seconds))
        reap(child);
    return child->ended;
}

void child_stop(Child *child, int signal, double grace_seconds)
{
    child_signal(child, signal);
    if (!child_wait(child, grace_seconds))
        reap(child);
}

static bool transfer(int fd, short direction, char *bytes, size_t size, double seconds)
{
    while (size > 0) {
        ssize_t done = direction == POLLIN ? read(fd, bytes, size) : write(fd, bytes, size);
        if (done == 0 || (done < 0 && (errno != EAGAIN || poll(&(struct pollfd){.fd = fd, .events = direction}, 1,
                                                               (int)(seconds * 1000)) <= 0)))
            return false;
        size -= MAX(done, 0);
        bytes += MAX(done, 0);
    }
    return true;
}

bool child_send(const Child *child, const void *bytes, size_t size, double seconds)
{
    return transfer(child->in, POLLOUT, (char *)bytes, size, seconds);
}

bool child_receive(const Child *child, void *bytes, size_t size, double seconds)
{
    return transfer(child->out, POLLIN, bytes, size, seconds);
}

bool child_succeeded(const Child *child)
{
    return child->ended && child->status == 0;
}

char *child_describe_end(const Child *child)
{
    if (WIFSIGNALED(child->status))
        return g_strdup_printf("was killed by signal %d (%s)", WTERMSIG(child->status),
                               strsignal(WTERMSIG(child->status)));
    return g_strdup_printf("exited with status %d", WEXITSTATUS(child->status));
}

/* False if time ran out. The pipe's end is not waited for: a daemon that the child started may hold it open. */
static bool collect_output(Child *child, int pipe, double seconds, GString *output)
{
    double deadline = seconds_now() + seconds;
    struct pollfd fds[] = {{.fd = pipe, .events = POLLIN}, {.fd = child->pidfd, .events = POLLIN}};
    while (seconds_now() < deadline && poll_until(fds, G_N_ELEMENTS(fds), deadline)) {
        char block[OUTPUT_KEPT_BYTES];
        bool ended = child_wait(child, 0);
        ssize_t size = read(pipe, block, sizeof block);
        if (size == 0)
            fds[0].fd = -1;
        g_string_append_len(output, block, MAX(size, 0));
        if (output->len > OUTPUT_KEPT_BYTES)
            g_string_erase(output, 0, (gssize)output->len - OUTPUT_KEPT_BYTES);
        if (ended)
            return true;
    }
    return false;
}

static bool report_failure(const char *name, const Child *child, const char *output, GError **error)
{
    g_autofree char *end = child_describe_end(child);
    g_autofree char *text = g_strchomp(g_strdup(output));
    const char *newline = strrchr(text, '\n');
    return fail(error, "%s %s%s%.300s", name, end, *text ? ": " : "", newline ? newline + 1 : text);
}

bool child_run(const ChildOptions *options, double seconds, char **output, GError **error)
{
    int ends[2];
    if (!g_unix_open_pipe(ends, FD_CLOEXEC, error))
        return false;
    g_unix_set_fd_nonblocking(ends[0], TRUE, NULL);
    g_autoptr(Child) child = spawn_into(options, ends[1], error);
    close(ends[1]);
    g_autoptr(GString) text = g_string_new(NULL);
    bool in_time = child && collect_output(child, ends[0], seconds, text);
    close(ends[0]);
    if (output)
        *output = g_strdup(text->str);
    if (!child)
        return false;
    if (!in_time)
        return fail(error, "%s did not end within %g seconds", options->argv[0], seconds);
    return child_succeeded(child) || report_failure(options->argv[0], child, text->str, error);
}

/*
 * aafl-reaper [--adoptable LOCK OWNER MARK] PROGRAM [ARG]...: runs a program, and outlives everything that it starts.
 *
 * afl-fuzz puts its fork servers in sessions of their own and can leave their children behind, stopped. As their
 * subreaper this process inherits exactly those, and nothing else, whichever part of aafl was killed.
 *
 * An adoptable one does not end with its parent, but with the process OWNER, or when nobody has held the file LOCK for
 * a minute. MARK is for campaign/fuzzers/orphaned_fuzzers.c.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "campaign/afl/afl_process.h"

#define EXIT_CANNOT_RUN 127
#define LOOKS_PER_SECOND 2
#define UNCLAIMED_SECONDS 60

typedef struct {
    int lock, owner;
    int unclaimed_looks;
} OwnerWatch;

static long parent_of(long pid)
{
    char path[64], line[512];
    snprintf(path, sizeof path, "/proc/%ld/stat", pid);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    line[fread(line, 1, sizeof line - 1, file)] = '\0';
    fclose(file);
    const char *after_name = strrchr(line, ')'); /* then a state of one letter, then the parent */
    return after_name && strlen(after_name) > strlen(") S ") ? strtol(after_name + strlen(") S "), NULL, 10) : 0;
}

/* A child's id cannot be reused before we reap it. Returns how many there were. */
static int kill_children(void)
{
    DIR *processes = opendir("/proc");
    if (!processes)
        return 0;
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        long pid = strtol(entry->d_name, NULL, 10);
        if (pid > 0 && parent_of(pid) == getpid() && kill((pid_t)pid, SIGKILL) == 0)
            count++;
    }
    closedir(processes);
    return count;
}

/* Each death may hand us more orphans. */
static void end_descendants(void)
{
    for (int count; (count = kill_children()) > 0;)
        while (count-- > 0)
            wait(NULL);
}

static bool is_abandoned(OwnerWatch *watch)
{
    bool unclaimed = flock(watch->lock, LOCK_SH | LOCK_NB) == 0;
    flock(watch->lock, LOCK_UN);
    watch->unclaimed_looks = unclaimed ? watch->unclaimed_looks + 1 : 0;
    return watch->unclaimed_looks > UNCLAIMED_SECONDS * LOOKS_PER_SECOND ||
           poll(&(struct pollfd){.fd = watch->owner, .events = POLLIN}, 1, 0) > 0;
}

/* If this fails, the reaper ends with its parent like any other. */
static bool watch_owner(OwnerWatch *watch, const char *lock, const char *owner)
{
    *watch =
        (OwnerWatch){open(lock, O_RDONLY | O_CLOEXEC), (int)syscall(SYS_pidfd_open, strtol(owner, NULL, 10), 0), 0};
    return watch->lock >= 0 && watch->owner >= 0 && prctl(PR_SET_PDEATHSIG, 0) == 0;
}

/* `watch` is NULL unless the reaper is adoptable. */
static int await_program(pid_t program, const sigset_t *signals, OwnerWatch *watch)
{
    const struct timespec look = {.tv_nsec = 1000000000L / LOOKS_PER_SECOND};
    for (int stopping = 0;;) {
        int status, received = sigtimedwait(signals, NULL, watch ? &look : NULL);
        if (received < 0 && watch && is_abandoned(watch))
            received = SIGTERM;
        if (received == SIGALRM) {
            kill(program, SIGKILL);
        } else if (received > 0 && received != SIGCHLD && !stopping++) {
            kill(program, SIGTERM);
            alarm(REAPER_GRACE_SECONDS);
        }
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
            if (ended == program)
                return WIFEXITED(status) ? WEXITSTATUS(status) : REAPER_SIGNAL_BASE + WTERMSIG(status);
    }
}

int main(int argc, char **argv)
{
    OwnerWatch watch;
    bool adoptable = false;
    if (argc > 5 && strcmp(argv[1], REAPER_ADOPTABLE) == 0) {
        adoptable = watch_owner(&watch, argv[2], argv[3]);
        argv += 4;
    }
    if (argc < 2) {
        fputs("usage: aafl-reaper PROGRAM [ARG]...\n", stderr);
        return 2;
    }
    sigset_t signals, inherited;
    sigemptyset(&signals);
    static const int awaited[] = {SIGCHLD, SIGALRM, SIGTERM, SIGINT, SIGHUP};
    for (size_t i = 0; i < sizeof awaited / sizeof *awaited; i++)
        sigaddset(&signals, awaited[i]);
    sigprocmask(SIG_BLOCK, &signals, &inherited);

    pid_t reaper = getpid();
    pid_t program = prctl(PR_SET_CHILD_SUBREAPER, 1) < 0 ? -1 : fork();
    if (program == 0) {
        sigprocmask(SIG_SETMASK, &inherited, NULL);
        if (prctl(PR_SET_PDEATHSIG, SIGTERM) == 0 && getppid() == reaper)
            execvp(argv[1], argv + 1);
    }
    if (program <= 0) {
        fprintf(stderr, "%s: %s\n", argv[1], strerror(errno));
        return EXIT_CANNOT_RUN;
    }
    int status = await_program(program, &signals, adoptable ? &watch : NULL);
    end_descendants();
    return status;
}

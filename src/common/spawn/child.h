/* Child processes: each leads its own session, dies with its parent, and inherits no descriptors or signal state. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum child_stream { CHILD_NULL, CHILD_INHERIT, CHILD_PIPE };

/* Only argv is required. */
typedef struct {
    char *const *argv;     /* argv[0] is searched in this process's PATH */
    char *const *env;      /* NULL: this process's */
    const char *directory; /* NULL: this process's */
    enum child_stream in, out, err;
    const char *input;      /* if set, standard input reads this text instead */
    const char *log_file;   /* if set, standard output and error are appended to it instead */
    int death_signal;       /* sent when this process dies; 0 means SIGKILL */
    uint64_t memory_bytes;  /* RLIMIT_AS; 0 for no limit */
    uint64_t file_bytes;    /* RLIMIT_FSIZE; 0 for no limit */
    uid_t uid;              /* if not 0, root becomes this user ... */
    gid_t gid;              /* ... with only this group */
    const int *descriptors; /* if set: pairs of one of ours and its number in the child, ended by -1 */
    bool isolated;          /* it runs a target; see common/spawn/isolation.h */
} ChildOptions;

typedef struct {
    pid_t pid;
    int pidfd;        /* readable once the child has ended */
    int in, out, err; /* our ends of the pipes, non-blocking; else -1. To own one, g_steal_fd() it */
    bool ended;
    int status; /* as from waitpid(), once ended */
} Child;

Child *child_spawn(const ChildOptions *options, GError **error);
/* Kills the child's process group if it still runs, and reaps the child. */
void child_free(Child *child);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Child, child_free)

/* To the child alone. Nothing is sent once it has ended. */
void child_signal(Child *child, int signal);
/* Whether the child ended within that time; 0 polls. What is left of its process group is then killed. */
bool child_wait(Child *child, double seconds);
/* Sends the signal, waits for at most the grace period, then kills the group. Blocks until the child has ended. */
void child_stop(Child *child, int signal, double grace_seconds);

/* Through its pipes. False if it closes them, or is silent for that long. */
bool child_send(const Child *child, const void *bytes, size_t size, double seconds);
bool child_receive(const Child *child, void *bytes, size_t size, double seconds);

bool child_succeeded(const Child *child);
/* "exited with status 3" or "was killed by signal 11 (Segmentation fault)". */
char *child_describe_end(const Child *child);

/* Runs a helper to its end. *output (optional) gets the last 64 KiB of its standard output and error, also when it
 * fails. False, with its last line in the message, unless it exits with 0 in time. */
bool child_run(const ChildOptions *options, double seconds, char **output, GError **error);

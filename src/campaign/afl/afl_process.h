/* A program of AFL++ that runs under aafl-reaper, which ends whatever it leaves behind. */
#pragma once

#include "common/spawn/event_loop.h"

#define REAPER_GRACE_SECONDS 3 /* between SIGTERM and SIGKILL */
#define REAPER_SIGNAL_BASE 128
#define REAPER_ADOPTABLE "--adoptable"

typedef struct {
    Child *reaper; /* it ends with the program's status, or with REAPER_SIGNAL_BASE plus its signal */
    int pidfd;     /* of the reaper; for an adopted one, `reaper` is NULL */
    sd_event_source *watch;
    LoopFunc on_end;
    void *data;
} AflProcess;

/* Output is appended to `log_file`. `on_end` is called once every descendant is gone, and may free the process. */
AflProcess *afl_process_start(sd_event *loop, char *const *argv, char *const *env, const char *directory,
                              const char *log_file, LoopFunc on_end, void *data, GError **error);
/* Takes the pidfd of a reaper that another process started. */
AflProcess *afl_process_adopt(sd_event *loop, int pidfd, LoopFunc on_end, void *data, GError **error);

void afl_process_signal(const AflProcess *process, int signal);
/* Asks the program to end, and waits until it has. `on_end` is not called. */
void afl_process_free(AflProcess *process);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AflProcess, afl_process_free)

/* Says how the program ended: "exited with status 1" or "was killed by signal 9". */
char *afl_process_describe_end(const AflProcess *process);

/* One run of a target, natively or under qemu-user. Its threads and children are followed, so that all of them end
 * with it. */
#pragma once

#include "engine/process/launcher.h"
#include "engine/process/routes/routes.h"

#define PROCESS_MAX_FILE_BYTES (256 << 20)
#define PROCESS_MAX_TASKS 512
#define PROCESS_MAX_RESIDENT_BYTES (UINT64_C(2) << 30)

enum ending {
    ENDING_NONE,
    ENDING_EXITED,
    ENDING_CRASHED,
    ENDING_TIMED_OUT,
    ENDING_TOO_LARGE, /* too much memory or too many tasks; in a trace, too many expressions */
};

typedef struct Emulation Emulation;

struct Process {
    const Launcher *launcher;
    const ProcessOperations *operations;
    pid_t thread; /* the one that is interpreted, or has read the input; before that, the first */
    enum ending ending;
    int exit_status;
    bool has_other_tasks; /* other threads or processes were started */
    bool has_free_tasks;  /* some of those may run while another is interpreted */
    bool has_breakpoints, stops_at_loading, stops_at_input, stops_at_transfers;
    double started, deadline;
    /* If set, process_run_to_trap() shows it each signal before that is delivered. It may end the run. */
    void (*on_signal)(Process *process, pid_t thread, int signal, void *data);
    void *on_signal_data;
    /* After process_follow_tasks(), it sees the start and the end of each system call of other programs. */
    void (*on_foreign_call)(pid_t thread, const Syscall *call, bool has_ended, void *data);
    void *on_foreign_call_data;

    pid_t leader;
    InputFile input;
    Emulation *emulation; /* private to qemu_process.c */
    bool attached;
    GHashTable *tasks;
    GQueue trapped;   /* threads that met a breakpoint while another was stepped */
    GQueue announced; /* new tasks whose first stop has yet to be reported */
    unsigned images;  /* the last Task.image that was given out */
    /* These are private to task_turns.c. */
    unsigned followed_image, calls_in_turn;
    GQueue ready;
};

/* Records how the run ended, unless that is known already. Returns false. */
bool process_end(Process *process, enum ending ending);

/* These return false once the run has ended. */

/* Runs natively until some thread has read, mapped or sized the input, and leaves it stopped after that call. */
bool process_run_to_input(Process *process, Syscall *call);
/* The thread runs one instruction. Signals that are not its own fault are dropped. */
bool process_step(Process *process, pid_t thread);
/* From now on, the threads and children that run the same program as the present thread wait for their turn to be
 * interpreted. Returns false where that cannot be done; they then run freely. */
bool process_follow_tasks(Process *process);
/*
 * The present thread, which stands at a system call instruction, runs it. If that blocks or ends the thread, another
 * becomes the present one. *call is what the thread that is then present has just finished, if anything.
 */
bool process_syscall(Process *process, Syscall *call);
/* The same without a call: the present thread only lets another have a turn. */
bool process_yield(Process *process, Syscall *call);
/* The given thread runs on, with the others, until any of them meets a breakpoint or, with `stops_at_loading`, has
 * mapped code or, with `stops_at_input`, has touched the input or, with `stops_at_transfers`, has read or written
 * anything but /dev/null; *thread is then that one. */
bool process_run_to_trap(Process *process, pid_t *thread, bool *trapped);

/* The modelled registers of a stopped thread. Reading may leave alone those that the process does not show. */
bool process_read_registers(Process *process, pid_t thread, uint8_t *state);
bool process_write_registers(Process *process, pid_t thread, const uint8_t *state);

/* An address is the target's own; only process_read_host() takes one of the host process, which may be qemu. */
bool process_read_host(const Process *process, uint64_t address, void *bytes, size_t size);
bool process_read(const Process *process, uint64_t address, void *bytes, size_t size);
bool process_write(const Process *process, uint64_t address, const void *bytes, size_t size);

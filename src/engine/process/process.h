/* One run of a target under ptrace, or of its emulator. Its threads and children are followed, so that all of them end
 * with it. */
#pragma once

#include "engine/process/launch.h"

#define PROCESS_MAX_TASKS 512
#define PROCESS_MAX_RESIDENT_BYTES (UINT64_C(2) << 30)

enum ending {
    ENDING_NONE,
    ENDING_EXITED,
    ENDING_CRASHED,
    ENDING_TIMED_OUT,
    ENDING_TOO_LARGE, /* too much memory or too many tasks; in a trace, too many expressions */
};

/* An emulated program's is given the arguments that the same call has on a 64-bit host. */
typedef struct {
    long number;
    enum call_kind kind;
    uint64_t args[ARCH_MAX_ARGUMENTS];
    int64_t result;
} Syscall;

typedef struct Emulation Emulation;

typedef struct {
    const Launcher *launcher;
    pid_t thread; /* the one that read the input; before that, the first */
    enum ending ending;
    int exit_status;
    bool has_company; /* other threads or processes were started */
    bool has_breakpoints, stops_at_loading;
    double started, deadline;

    pid_t leader;
    dev_t input_device;
    ino_t input_inode;
    uint64_t input_size;
    Emulation *emulation; /* NULL for a native run */
    bool attached;
    GHashTable *tasks;
    GQueue trapped; /* threads that met a breakpoint while another was stepped */
} Process;

/* A run that is not over at the deadline (see seconds_now()) times out. Only one process may exist at a time. */
Process *process_start(Launcher *launcher, GBytes *input, double deadline, GError **error);
void process_free(Process *process);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Process, process_free)

/* These return false once the run has ended. */

/* Runs natively until some thread has read, mapped or sized the input, and leaves it stopped after that call. */
bool process_run_to_input(Process *process, Syscall *call);
/* The thread runs one instruction. Signals that are not its own fault are dropped. */
bool process_step(Process *process, pid_t thread);
/* The reading thread, which stands at a system call instruction, runs it. */
bool process_syscall(Process *process, Syscall *call);
/* The given thread runs on, with the others, until any of them meets a breakpoint or, with `stops_at_loading`, has
 * mapped code; *thread is then that one. */
bool process_run_to_trap(Process *process, pid_t *thread, bool *trapped);

/* Resumes the other threads that have stopped for us since the last of the calls above. */
void process_serve_others(Process *process);

/* The modelled registers of a stopped thread. Reading may leave alone those that the process does not show. */
bool process_read_registers(Process *process, pid_t thread, uint8_t *state);
bool process_write_registers(Process *process, pid_t thread, const uint8_t *state);

bool process_read(const Process *process, uint64_t address, void *bytes, size_t size);
bool process_write(const Process *process, uint64_t address, const void *bytes, size_t size);

/* Whether it is read(2) or one of its kin. */
static inline bool syscall_reads(const Syscall *call)
{
    return call->kind >= CALL_READ && call->kind <= CALL_PREADV;
}

/* Whether the descriptor is the input file, under any name. */
bool process_is_input(const Process *process, int fd);
/* Where a finished stat(2), or one of its kin, has stored the input's size; 0 for any other call or file. */
uint64_t process_stated_size(const Process *process, const Syscall *call);
/* The descriptor's file position; -1 if unknown. */
int64_t process_position(const Process *process, int fd);

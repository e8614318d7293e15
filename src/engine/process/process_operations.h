/* What differs between a native target and one under qemu-user. Each way to run a target is one row of these. */
#pragma once

#include "engine/elf/elf_module.h"
#include "engine/process/routes/syscall_table.h"

typedef struct Launcher Launcher;
typedef struct Mapping Mapping;
typedef struct Process Process;

typedef struct {
    /* Completes the launcher's command. `program` is NULL for a script. */
    bool (*prepare)(Launcher *launcher, const Module *program, GError **error);
    /* Sets the module and bias of a mapping that holds code. `loaded` is kept from one mapping to the next. */
    void (*find_code)(const Launcher *launcher, const char *path, uint64_t offset, Mapping *mapping, Mapping *loaded);
    /* Frees what the row keeps for a run, once its tasks are dead. May be NULL. */
    void (*release)(Process *process);

    /* process.h describes these. follow_tasks() may be NULL. */
    bool (*run_to_input)(Process *process, Syscall *call);
    bool (*step)(Process *process, pid_t thread);
    bool (*run_syscall)(Process *process, Syscall *call);
    void (*follow_tasks)(Process *process);
    bool (*yield)(Process *process, Syscall *call);
    bool (*run_to_trap)(Process *process, pid_t *thread, bool *trapped);
    bool (*read_registers)(Process *process, pid_t thread, uint8_t *state);
    bool (*write_registers)(Process *process, pid_t thread, const uint8_t *state);

    /* These read less than read_registers(), which may be quicker. The core registers are the integers and flags. */
    bool (*read_core_registers)(Process *process, pid_t thread, uint8_t *state);
    bool (*read_pc)(Process *process, pid_t thread, uint64_t *pc);

    bool (*set_breakpoint)(Process *process, pid_t thread, uint64_t address);
    /* For a thread that has met the breakpoint: runs the original instruction, `code`, and keeps the breakpoint. */
    bool (*step_over_breakpoint)(Process *process, pid_t thread, uint64_t address, const uint8_t *code);
    /* For such a thread: removes the breakpoint, and leaves the thread before the instruction. NULL if unsupported. */
    bool (*remove_breakpoint)(Process *process, pid_t thread, uint64_t address, const uint8_t *code);
    /* How far past a breakpoint's address the program counter stands when a thread has met it. */
    unsigned trap_bytes;
} ProcessOperations;

extern const ProcessOperations native_operations, qemu_operations;

/* What the tracer must know of a processor. Registers are byte offsets into libVEX's guest state. */
#pragma once

#include <sys/types.h>

#include "expr/graph.h"

#define ARCH_MAX_STATE_BYTES 1024
#define ARCH_MAX_INSTRUCTION_BYTES 16
#define ARCH_MAX_ARGUMENTS 6

enum register_role {
    REGISTER_UNMODELLED, /* stays in the process; instructions that touch it run there */
    REGISTER_SCRATCH,
    REGISTER_PRESERVED, /* across calls */
    REGISTER_FLAGS,     /* libVEX's lazy condition codes */
};

enum flow { FLOW_NEXT, FLOW_BRANCH, FLOW_JUMP, FLOW_CALL, FLOW_RETURN, FLOW_STOP, FLOW_PADDING };

/* Where an instruction can go, found without running it. */
typedef struct {
    enum flow flow;
    unsigned length;
    uint64_t target; /* 0 if indirect */
} Decoded;

typedef struct {
    const char *name;
    unsigned elf_machine;
    unsigned vex_arch, vex_capabilities;
    unsigned state_bytes;
    unsigned pc, sp, result, float_result, rounding_mode, flags_operation, syscall_number;
    unsigned arguments[ARCH_MAX_ARGUMENTS], syscall_arguments[ARCH_MAX_ARGUMENTS];
    uint8_t breakpoint;
    uint64_t sanitizer_shadow_base;
    const char *libc_tunables; /* steer libc away from instructions that libVEX lacks or that are slow to interpret */

    enum register_role (*role)(unsigned offset);
    bool (*decode)(const uint8_t *code, size_t size, uint64_t address, Decoded *decoded);
    /* Whether libVEX gives the instruction another meaning than the processor does. */
    bool (*is_mislifted)(const uint8_t *code, size_t size);
    /* Whether it is a conditional move or set. */
    bool (*selects)(const uint8_t *code);
    /* Whether its condition holds in a thread that is stopped at it. */
    bool (*select_holds)(pid_t thread, const uint8_t *code);
    /* Rewrites one of those, or a conditional jump, to act as if its condition always held, or never. */
    void (*force)(uint8_t *code, unsigned length, bool holds);

    /* libVEX's pure helpers. find_helper() gives 0, and helper() a width of 0, where only concrete values will do. */
    unsigned (*find_helper)(const char *name);
    Value (*helper)(Graph *graph, unsigned helper, const Value *arguments);

    /* Copy the modelled registers from and to a thread that is stopped under ptrace. */
    bool (*read_registers)(pid_t thread, uint8_t *state);
    bool (*write_registers)(pid_t thread, const uint8_t *state);
    /* Only the integer registers, which is quicker. */
    bool (*read_register)(pid_t thread, unsigned offset, uint64_t *bits);
    bool (*write_register)(pid_t thread, unsigned offset, uint64_t bits);
} Arch;

extern const Arch arch_amd64;

/* NULL for a processor that aafl cannot trace. */
static inline const Arch *arch_for_machine(unsigned elf_machine)
{
    return elf_machine == arch_amd64.elf_machine ? &arch_amd64 : NULL;
}

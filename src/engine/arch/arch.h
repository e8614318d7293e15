/* What the tracer must know of an architecture. A register is a byte offset into its state; 0 stands for none. */
#pragma once

#include <sys/types.h>

#include "common/config/architectures.h"
#include "engine/expr/expr_graph.h"

#define ARCH_MAX_STATE_BYTES 1024
#define ARCH_MAX_STUB_BYTES 1024
#define ARCH_MAX_INSTRUCTION_BYTES 16
#define ARCH_MAX_ARGUMENTS 6
#define ARCH_LOOK_BACK_BYTES 48 /* before an instruction, which decode() and patch() may touch */

/* A conditional instruction that is neither a jump nor a move, such as a conditional return, runs in two halves: a
 * branch at its own address, and its effect at that address with this bit set. */
#define ARCH_SECOND_HALF (UINT64_C(1) << 47)

enum register_role {
    REGISTER_UNMODELLED, /* stays in the process; instructions that touch it run there */
    REGISTER_MIRROR,     /* estimates a register that stays in the process; NaN if unknown */
    REGISTER_SCRATCH,
    REGISTER_PRESERVED, /* across calls */
    REGISTER_FLAGS,     /* libVEX's lazy condition codes */
};

enum flow { FLOW_NEXT, FLOW_BRANCH, FLOW_JUMP, FLOW_CALL, FLOW_RETURN, FLOW_STOP, FLOW_PADDING };

/* Where an instruction can go, found without running it. */
typedef struct {
    enum flow flow;
    unsigned length;
    uint64_t target;    /* 0 if indirect */
    uint64_t otherwise; /* where a branch goes if not to its target */
    bool selects;       /* it is a conditional move or set */
} Decoded;

typedef struct {
    const char *name;
    unsigned offset;
} RegisterName;

/* The system calls that the tracer knows; engine/process/routes/syscall_table.c says what each does. */
enum call_kind {
    CALL_OTHER,
    CALL_READ,
    CALL_PREAD,
    CALL_READV,
    CALL_PREADV,
    CALL_RECV,
    CALL_RECVMSG,
    CALL_RECVMMSG,
    CALL_WRITE, /* or send() */
    CALL_PWRITE,
    CALL_WRITEV,
    CALL_PWRITEV,
    CALL_SENDMSG,
    CALL_SENDMMSG,
    CALL_SENDFILE,
    CALL_SENDFILE_32, /* its offset has 32 bits */
    CALL_SPLICE,      /* or copy_file_range() */
    CALL_TEE,
    CALL_SOCKETCALL, /* stands for any call on a socket */
    CALL_QUEUE_MESSAGE,
    CALL_EXECVE,
    CALL_STAT,
    CALL_STATAT,
    CALL_STATX,
    CALL_LSEEK,
    CALL_LLSEEK,
    CALL_MMAP,
    CALL_MMAP_PAGES, /* its offset counts pages */
    CALL_MREMAP,
    CALL_MPROTECT,
    CALL_LAYOUT, /* any other that maps or unmaps memory */
    CALL_CLONE,
    CALL_KIND_COUNT,
};

typedef struct {
    unsigned number;
    enum call_kind kind;
} KnownCall;

/* How a program calls Linux. */
typedef struct {
    const KnownCall *calls;                         /* ends with CALL_OTHER; NULL for those of the host */
    unsigned number, arguments[ARCH_MAX_ARGUMENTS]; /* an argument with no register is that word of the stack */
    unsigned failed;                                /* a register that is set when the result is an error number */
    bool aligns_pairs;                              /* 64 bits start at an even argument */
    unsigned stat_inode, stat_size;                 /* offsets in the structure with 64-bit sizes */
} Kernel;

/* The registers as qemu's gdb stub gives them: the start of its `g` packet, then others that go by number. */
typedef struct {
    const char *cpu; /* for qemu's -cpu: one without registers that the tracer lacks */
    unsigned core_bytes;
    struct {
        unsigned first, count, bytes;
    } others[3];
    /* Each conversion leaves alone the registers that the other form does not hold. */
    void (*to_state)(const uint8_t *raw, uint8_t *state);
    void (*from_state)(const uint8_t *state, uint8_t *raw);
} StubLayout;

/* The expression for one of libVEX's pure helper functions. It has a width of 0 if the helper is not modelled. */
typedef Value (*HelperModel)(Graph *graph, unsigned helper, const Value *arguments);

typedef struct Emitter Emitter;
typedef struct Arch Arch;
struct cs_insn;

struct Arch {
    const Architecture *architecture;
    unsigned state_bytes;
    const RegisterName *registers; /* the general ones; ends with no name */
    unsigned pc, sp, rounding_mode, flags_operation;
    unsigned link;           /* none if calls push their return address */
    unsigned thread_pointer; /* if the stub hides it: 0 until an instruction that reads it has run in the process */
    unsigned mode;           /* a byte that changes what the next instruction means */
    unsigned address_tags;   /* low bits of a code address that choose the instruction set */
    bool has_delay_slots;
    unsigned arguments[4]; /* none if they follow the return address on the stack */
    unsigned result, second_result, float_result;
    uint8_t float_register_bytes;     /* floats are passed in `float_result` and the registers after it */
    bool widens_floats, packs_floats; /* a float is passed as a double; two floats are passed in one register */
    uint16_t slack, slack_of_flags; /* bits of a register that a mirrored instruction sets, and that are not followed */
    unsigned indirect_relocation;   /* R_*_IRELATIVE */
    Kernel kernel;
    StubLayout stub;
    uint64_t sanitizer_shadow_base;
    const char *libc_tunables; /* steer libc away from instructions that libVEX lacks or that are slow to interpret */

    enum register_role (*role)(unsigned offset);
    /* Valid until the next call. NULL if the bytes are no instruction. */
    const struct cs_insn *(*disassemble)(const uint8_t *code, size_t size, uint64_t address);
    bool (*decode)(const Arch *arch, const uint8_t *code, size_t size, uint64_t address, Decoded *decoded);
    /* See emit_ops.h. `bytes` is padded with zeros. */
    void (*lift)(Emitter *emitter, const uint8_t *bytes, uint64_t address, unsigned mode);
    HelperModel helper;
    /* Whether a conditional instruction that stays in line will take effect, in a thread that is stopped at it. */
    bool (*holds)(const uint8_t *state, const uint8_t *code);
    /* Rewrites a branch or select to act as if its condition always held, or never. */
    void (*patch)(uint8_t *code, uint64_t address, const Decoded *decoded, bool holds);

    /* For the host's own architecture: the modelled registers of a thread that is stopped under ptrace. */
    bool (*read_registers)(pid_t thread, uint8_t *state);
    bool (*write_registers)(pid_t thread, const uint8_t *state);
    /* Only the integer registers, which is quicker. */
    bool (*read_register)(pid_t thread, unsigned offset, uint64_t *bits);
    bool (*write_register)(pid_t thread, unsigned offset, uint64_t bits);
    uint8_t breakpoint;
};

extern const Arch arch_amd64, arch_x86, arch_arm64, arch_arm, arch_ppc, arch_mips_big, arch_mips_little;

/* NULL if the architecture is NULL. */
const Arch *arch_for(const Architecture *architecture);

/* The offsets of the 8-byte words of a state that have one role. */
typedef struct {
    unsigned count;
    uint16_t offsets[ARCH_MAX_STATE_BYTES / 8];
} StateWords;

StateWords arch_words_with_role(const Arch *arch, enum register_role role);

/* One instruction as text; NULL if the bytes are none. */
char *arch_disassemble(const Arch *arch, const uint8_t *code, size_t size, uint64_t address, unsigned *length);

/* Where the instruction at this value of the program counter begins in memory. */
static inline uint64_t arch_code_address(const Arch *arch, uint64_t pc)
{
    return pc & ~(ARCH_SECOND_HALF | arch->address_tags);
}

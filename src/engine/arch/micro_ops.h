/* Machine instructions as short lists of scalar operations. Vectors are lowered to pieces of at most 64 bits. */
#pragma once

#include "engine/arch/arch.h"

#define CODE_MAX_TEMPORARIES 2048

/* An index into Lifter.slots: 0 is no value, then come temporaries, then constants. */
typedef uint32_t Slot;

enum micro_kind {
    MICRO_GET,          /* result = register at `offset` */
    MICRO_PUT,          /* register at `offset` = a */
    MICRO_PUT_UNDOABLE, /* the same, before something that may give up */
    MICRO_LOAD,         /* result = memory at a + `offset` */
    MICRO_LOAD_PART,    /* the same, for part of a vector */
    MICRO_STORE,        /* memory at a + `offset` = b */
    MICRO_OP,           /* result = op(a, b, c) */
    MICRO_FIND_BIT,     /* the same, for an op that counts zeros */
    MICRO_HELPER,       /* result = the libVEX function at b, known as `op`, on `offset` slots from a on */
    MICRO_SELECT,       /* result = a, the 0 or 1 that a conditional move or set acts on */
    MICRO_GIVE_UP,      /* if a, the process must run this instruction itself */
    MICRO_LEAVE,        /* if a, go to b: the inner exit of a repeated instruction */
    MICRO_BRANCH,       /* if a, go to b; else carry on, towards c */
    MICRO_JUMP,         /* go to a */
    MICRO_GET_BITS, /* MICRO_GET and MICRO_OP where nothing would read the expression; see engine/trace/liveness.c */
    MICRO_OP_BITS,
};

typedef struct {
    uint8_t kind, op, width;
    uint32_t offset;
    Slot result, a, b, c;
} Micro;

static inline bool micro_is_put(const Micro *micro)
{
    return micro->kind == MICRO_PUT || micro->kind == MICRO_PUT_UNDOABLE;
}

enum handling {
    HANDLING_INTERPRET,
    HANDLING_ATOMIC,   /* can be interpreted only while no other thread runs */
    HANDLING_MIRRORED, /* the process runs it, and the micros only tell what expressions it gives; see
                          engine/trace/run/float_mirror.c */
    HANDLING_NATIVE,
    HANDLING_SYSCALL,
};

typedef struct {
    uint8_t bytes[ARCH_MAX_INSTRUCTION_BYTES];
    uint8_t length;
    uint8_t handling; /* enum handling */
    uint8_t flow;     /* enum flow: FLOW_BRANCH, FLOW_CALL, FLOW_RETURN, FLOW_STOP, or FLOW_NEXT for any other */
    uint8_t mode;
    bool stores;
    bool is_exclusive;          /* a store that fails if the process was stopped since the matching load */
    uint16_t thread_pointer_in; /* the register that gets the thread pointer */
    Micro micros[];             /* end with MICRO_JUMP, unless the handling is native or a system call */
} Code;

typedef struct {
    const Arch *arch;
    GArray *slots;         /* of Value; moves when an instruction is lifted */
    GHashTable *constants; /* Value -> Slot */
} Lifter;

Lifter *lifter_new(const Arch *arch);
void lifter_free(Lifter *lifter);

/* Never fails: what cannot be decoded or interpreted gets HANDLING_NATIVE. Free with g_free(). */
Code *lifter_lift(Lifter *lifter, const uint8_t bytes[ARCH_MAX_INSTRUCTION_BYTES], uint64_t address, unsigned mode);

/* The system calls by which the input's bytes and length enter a process, and those that change its memory map. */
#pragma once

#include "engine/arch/arch.h"

/* Every call that reads has the size of its buffer, or the count of its buffers, in this argument. */
#define SYSCALL_COUNT_ARGUMENT 2

/* One call. That of an emulated program is given the arguments that the same call has on a 64-bit host. */
typedef struct {
    long number;
    enum call_kind kind;
    uint64_t args[ARCH_MAX_ARGUMENTS];
    int64_t result;
} Syscall;

enum syscall_effect {
    EFFECT_NONE,
    EFFECT_READS,       /* fills buffers from a descriptor */
    EFFECT_MAPS,        /* maps memory, which may show a file */
    EFFECT_MOVES,       /* moves a mapping */
    EFFECT_SEEKS,       /* gives a file position, which may be the file's length */
    EFFECT_STATES_SIZE, /* fills a struct stat or statx */
};

/* `descriptor`, `buffer` and `offset` are indexes of arguments. The last two are 0 where there is none. */
typedef struct {
    enum syscall_effect effect;
    uint8_t descriptor;
    uint8_t buffer;      /* where the call stores bytes, a structure or a file position */
    uint8_t offset;      /* where in the file it starts */
    bool is_vectored;    /* the buffer is an array of struct iovec */
    bool is_statx;       /* the buffer is a struct statx */
    bool changes_layout; /* the memory map must be read again */
} SyscallRow;

const SyscallRow *syscall_row(const Syscall *call);

static inline int syscall_descriptor(const Syscall *call)
{
    return (int)call->args[syscall_row(call)->descriptor];
}

/* The system calls by which the input's bytes and length enter and leave a process, and those that change its memory
 * map. */
#pragma once

#include "engine/arch/arch.h"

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
    EFFECT_WRITES,      /* hands buffers to a descriptor */
    EFFECT_COPIES,      /* from one descriptor to another, within the kernel */
    EFFECT_QUEUES,      /* puts a buffer in a message queue, which is not followed */
    EFFECT_EXECUTES,    /* hands arguments and variables to another program */
    EFFECT_MAPS,        /* maps memory, which may show a file */
    EFFECT_MOVES,       /* moves a mapping */
    EFFECT_SEEKS,       /* gives a file position, which may be the file's length */
    EFFECT_STATES_SIZE, /* fills a struct stat or statx */
};

/* Every call that reads or writes has its buffer, or what describes its buffers, in the first of these arguments, and
 * their size or count in the second. */
#define SYSCALL_BUFFER_ARGUMENT 1
#define SYSCALL_COUNT_ARGUMENT 2

enum buffer_form {
    BUFFER_PLAIN,
    BUFFER_VECTOR,   /* an array of struct iovec */
    BUFFER_MESSAGE,  /* a struct msghdr */
    BUFFER_MESSAGES, /* an array of struct mmsghdr */
};

/* The small numbers are indexes of arguments. For all but the descriptors, 0 means that there is none. */
typedef struct {
    enum syscall_effect effect;
    enum buffer_form form;
    uint8_t descriptor; /* of a copy: its source */
    uint8_t buffer;     /* where the call stores a structure or a file position */
    uint8_t offset;     /* where in the file it starts; a copy has a pointer to that */
    uint8_t flags;      /* which may have MSG_PEEK */
    uint8_t destination, destination_offset;
    bool has_narrow_offset;
    bool peeks;          /* it leaves its source as it was */
    bool is_statx;       /* the buffer is a struct statx */
    bool changes_layout; /* the memory map must be read again */
} SyscallRow;

const SyscallRow *syscall_row(const Syscall *call);

static inline int syscall_descriptor(const Syscall *call)
{
    return (int)call->args[syscall_row(call)->descriptor];
}

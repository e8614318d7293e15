/* Tells whether a system call of the target concerns the input. */
#pragma once

#include "engine/process/process.h"

/* Whether it is read(2) or one of its kin. */
static inline bool syscall_reads(const Syscall *call)
{
    return call->kind >= CALL_READ && call->kind <= CALL_PREADV;
}

/* Whether a finished call of the host has read, mapped or sized the input. */
bool process_touched_input(const Process *process, const Syscall *call);
/* Whether the descriptor is the input file, under any name. */
bool process_is_input(const Process *process, int fd);
/* Where a finished stat(2), or one of its kin, has stored the input's size; 0 for any other call or file. */
uint64_t process_stated_size(const Process *process, const Syscall *call);
/* The descriptor's file position; -1 if unknown. */
int64_t process_position(const Process *process, int fd);

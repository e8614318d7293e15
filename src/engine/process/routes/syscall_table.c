#include "engine/process/routes/syscall_table.h"

/* host_syscall.c and each architecture's Kernel give the numbers of these calls. */
static const SyscallRow rows[CALL_KIND_COUNT] = {
    [CALL_READ] = {.effect = EFFECT_READS, .buffer = 1},
    [CALL_PREAD] = {.effect = EFFECT_READS, .buffer = 1, .offset = 3},
    [CALL_READV] = {.effect = EFFECT_READS, .buffer = 1, .is_vectored = true},
    [CALL_PREADV] = {.effect = EFFECT_READS, .buffer = 1, .offset = 3, .is_vectored = true},
    [CALL_STAT] = {.effect = EFFECT_STATES_SIZE, .buffer = 1},
    [CALL_STATAT] = {.effect = EFFECT_STATES_SIZE, .buffer = 2},
    [CALL_STATX] = {.effect = EFFECT_STATES_SIZE, .buffer = 4, .is_statx = true},
    [CALL_LSEEK] = {.effect = EFFECT_SEEKS},
    [CALL_LLSEEK] = {.effect = EFFECT_SEEKS, .buffer = 3},
    [CALL_MMAP] = {.effect = EFFECT_MAPS, .descriptor = 4, .offset = 5, .changes_layout = true},
    [CALL_MREMAP] = {.effect = EFFECT_MOVES, .changes_layout = true},
    [CALL_MPROTECT] = {.changes_layout = true},
    [CALL_LAYOUT] = {.changes_layout = true},
};

const SyscallRow *syscall_row(const Syscall *call)
{
    return &rows[call->kind];
}

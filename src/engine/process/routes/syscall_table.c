#include "engine/process/routes/syscall_table.h"

/* host_syscall.c and each architecture's Kernel give the numbers of these calls. */
static const SyscallRow rows[CALL_KIND_COUNT] = {
    [CALL_READ] = {.effect = EFFECT_READS},
    [CALL_PREAD] = {.effect = EFFECT_READS, .offset = 3},
    [CALL_READV] = {.effect = EFFECT_READS, .form = BUFFER_VECTOR},
    [CALL_PREADV] = {.effect = EFFECT_READS, .form = BUFFER_VECTOR, .offset = 3},
    [CALL_RECV] = {.effect = EFFECT_READS, .flags = 3},
    [CALL_RECVMSG] = {.effect = EFFECT_READS, .form = BUFFER_MESSAGE, .flags = 2},
    [CALL_RECVMMSG] = {.effect = EFFECT_READS, .form = BUFFER_MESSAGES, .flags = 3},
    [CALL_WRITE] = {.effect = EFFECT_WRITES},
    [CALL_PWRITE] = {.effect = EFFECT_WRITES, .offset = 3},
    [CALL_WRITEV] = {.effect = EFFECT_WRITES, .form = BUFFER_VECTOR},
    [CALL_PWRITEV] = {.effect = EFFECT_WRITES, .form = BUFFER_VECTOR, .offset = 3},
    [CALL_SENDMSG] = {.effect = EFFECT_WRITES, .form = BUFFER_MESSAGE},
    [CALL_SENDMMSG] = {.effect = EFFECT_WRITES, .form = BUFFER_MESSAGES},
    [CALL_SENDFILE] = {.effect = EFFECT_COPIES, .descriptor = 1, .offset = 2},
    [CALL_SENDFILE_32] = {.effect = EFFECT_COPIES, .descriptor = 1, .offset = 2, .has_narrow_offset = true},
    [CALL_SPLICE] = {.effect = EFFECT_COPIES, .offset = 1, .destination = 2, .destination_offset = 3},
    [CALL_TEE] = {.effect = EFFECT_COPIES, .destination = 1, .peeks = true},
    [CALL_QUEUE_MESSAGE] = {.effect = EFFECT_QUEUES},
    [CALL_EXECVE] = {.effect = EFFECT_EXECUTES},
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

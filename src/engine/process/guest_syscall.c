#include "engine/process/guest_syscall.h"

#include <linux/net.h>

#include "engine/arch/byte_order.h"
#include "engine/process/host_syscall.h"

enum { HIGHEST_ERRNO = 4095, OFFSET_PAGE_BYTES = 4096 };

static uint64_t word_at(const Process *process, uint64_t start, unsigned index)
{
    uint8_t word[sizeof(uint32_t)] = {0};
    process_read(process, start + index * sizeof word, word, sizeof word);
    return bytes_get(word, sizeof word, process->launcher->arch->architecture->big_endian);
}

static uint64_t argument(const Process *process, const uint8_t *state, unsigned index)
{
    const Arch *arch = process->launcher->arch;
    return arch->kernel.arguments[index] ? state_get(state, arch->kernel.arguments[index])
                                         : word_at(process, state_get(state, arch->sp), index);
}

/* socketcall() takes the number of a call and an array of its arguments. */
static void unpack_socketcall(const Process *process, Syscall *call)
{
    static const enum call_kind kinds[] = {
        [SYS_SEND] = CALL_WRITE,        [SYS_SENDTO] = CALL_WRITE,      [SYS_SENDMSG] = CALL_SENDMSG,
        [SYS_SENDMMSG] = CALL_SENDMMSG, [SYS_RECV] = CALL_RECV,         [SYS_RECVFROM] = CALL_RECV,
        [SYS_RECVMSG] = CALL_RECVMSG,   [SYS_RECVMMSG] = CALL_RECVMMSG,
    };
    uint64_t array = call->args[1];
    call->kind = call->args[0] < G_N_ELEMENTS(kinds) ? kinds[call->args[0]] : CALL_OTHER;
    for (unsigned i = 0; i < ARCH_MAX_ARGUMENTS; i++)
        call->args[i] = word_at(process, array, i);
}

/* Gives a 32-bit program's call the arguments of its 64-bit form. No input needs the upper half of an offset. */
static void widen_arguments(const Arch *arch, Syscall *call)
{
    uint64_t *args = call->args;
    switch (call->kind) {
    case CALL_PREAD:
    case CALL_PWRITE:
        args[3] = args[3 + arch->kernel.aligns_pairs + arch->architecture->big_endian];
        break;
    case CALL_PREADV:
    case CALL_PWRITEV:
        args[3] = (uint64_t)as_signed(args[3], 32);
        break;
    case CALL_LSEEK:
        args[1] = (uint64_t)as_signed(args[1], 32);
        break;
    case CALL_LLSEEK: /* args[3] stays the address of its result */
        args[1] = args[1] << 32 | args[2];
        args[2] = args[4];
        break;
    case CALL_MMAP_PAGES:
        args[5] *= OFFSET_PAGE_BYTES;
        call->kind = CALL_MMAP;
        break;
    default:
        break;
    }
}

void guest_call_begin(const Process *process, const uint8_t *state, Syscall *call)
{
    const Arch *arch = process->launcher->arch;
    const KnownCall *known = arch->kernel.calls;
    *call = (Syscall){.number = (long)state_get(state, arch->kernel.number)};
    while (known && known->kind != CALL_OTHER && known->number != call->number)
        known++;
    call->kind = known ? known->kind : host_call_kind(call->number);
    for (unsigned i = 0; i < ARCH_MAX_ARGUMENTS; i++)
        call->args[i] = argument(process, state, i);
    if (call->kind == CALL_SOCKETCALL)
        unpack_socketcall(process, call);
    if (arch->architecture->word_bytes == 4)
        widen_arguments(arch, call);
}

void guest_call_finish(const Arch *arch, const uint8_t *state, Syscall *call)
{
    uint64_t result = state_get(state, arch->result);
    int64_t as_error = as_signed(result, 8 * arch->architecture->word_bytes);
    if (arch->kernel.failed)
        call->result = state[arch->kernel.failed] ? -(int64_t)result : (int64_t)result;
    else
        call->result = as_error < 0 && as_error >= -HIGHEST_ERRNO ? as_error : (int64_t)result;
}

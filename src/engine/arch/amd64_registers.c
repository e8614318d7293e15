/* Converts between ptrace's register sets and libVEX's guest state. The x87 unit and AVX-512 stay in the process. */
#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#include "engine/arch/amd64.h"
#include "engine/arch/x87.h"

/* The standard layout of XSAVE, and the flags that user code sets. */
enum {
    XSAVE_MXCSR = 24,
    XSAVE_XMM = 160,
    XSAVE_IN_USE = 512,
    XSAVE_YMM_HIGH = 576,
    XSAVE_MAX_BYTES = 16384,
    HALF = 16,
    VECTORS = 16,
    USES_XMM = 2,
    USES_YMM = 4,
    FLAG_DIRECTION = 1 << 10,
    USER_FLAGS = 0x8D5 | FLAG_DIRECTION | 1 << 18 | 1 << 21,
};

void amd64_set_flags(uint8_t *state, uint64_t flags)
{
    VexGuestAMD64State guest;
    memcpy(&guest, state, sizeof guest);
    LibVEX_GuestAMD64_put_rflags(flags, &guest);
    guest.guest_DFLAG = flags & FLAG_DIRECTION ? UINT64_MAX : 1;
    memcpy(state, &guest, sizeof guest);
}

uint64_t amd64_flags(const uint8_t *state, uint64_t old)
{
    VexGuestAMD64State guest;
    memcpy(&guest, state, sizeof guest);
    return (old & ~(uint64_t)USER_FLAGS) | (LibVEX_GuestAMD64_get_rflags(&guest) & USER_FLAGS);
}

#ifdef __x86_64__

// clang-format off
#define PAIR(guest, host) {AMD64(guest), offsetof(struct user_regs_struct, host)}
static const struct {
    unsigned guest, host;
} integers[] = {
    PAIR(RAX, rax), PAIR(RCX, rcx), PAIR(RDX, rdx), PAIR(RBX, rbx), PAIR(RSP, rsp), PAIR(RBP, rbp),
    PAIR(RSI, rsi), PAIR(RDI, rdi), PAIR(R8, r8),   PAIR(R9, r9),   PAIR(R10, r10), PAIR(R11, r11),
    PAIR(R12, r12), PAIR(R13, r13), PAIR(R14, r14), PAIR(R15, r15), PAIR(RIP, rip), PAIR(FS_CONST, fs_base),
};
// clang-format on

typedef struct {
    struct user_regs_struct integers;
    struct iovec extended;
    uint8_t xsave[XSAVE_MAX_BYTES];
} HostRegisters;

static bool fetch(pid_t thread, HostRegisters *host)
{
    host->extended = (struct iovec){host->xsave, sizeof host->xsave};
    return ptrace(PTRACE_GETREGS, thread, NULL, &host->integers) == 0 &&
           ptrace(PTRACE_GETREGSET, thread, NT_X86_XSTATE, &host->extended) == 0;
}

static bool has_avx(const HostRegisters *host)
{
    return host->extended.iov_len >= XSAVE_YMM_HIGH + VECTORS * HALF;
}

bool amd64_read_registers(pid_t thread, uint8_t *state)
{
    HostRegisters host;
    if (!fetch(thread, &host))
        return false;
    VexGuestAMD64State guest;
    uint8_t *bytes = (uint8_t *)&guest;
    memset(&guest, 0, sizeof guest);
    for (size_t i = 0; i < G_N_ELEMENTS(integers); i++)
        memcpy(bytes + integers[i].guest, (uint8_t *)&host.integers + integers[i].host, 8);
    guest.guest_SSEROUND = host.xsave[XSAVE_MXCSR + 1] >> 5 & 3;
    for (size_t i = 0; i < VECTORS; i++) {
        memcpy(bytes + AMD64(YMM0) + 2 * i * HALF, host.xsave + XSAVE_XMM + i * HALF, HALF);
        if (has_avx(&host))
            memcpy(bytes + AMD64(YMM0) + (2 * i + 1) * HALF, host.xsave + XSAVE_YMM_HIGH + i * HALF, HALF);
    }
    memcpy(guest.guest_FPREG, state + AMD64(FPREG), sizeof guest.guest_FPREG);
    memcpy(&guest.guest_FC3210, state + AMD64(FC3210), sizeof guest.guest_FC3210);
    memcpy(state, &guest, sizeof guest);
    x87_correct_mirror(state, host.xsave);
    amd64_set_flags(state, host.integers.eflags);
    return true;
}

bool amd64_write_registers(pid_t thread, const uint8_t *state)
{
    HostRegisters host;
    if (!fetch(thread, &host))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(integers); i++)
        memcpy((uint8_t *)&host.integers + integers[i].host, state + integers[i].guest, 8);
    host.integers.eflags = amd64_flags(state, host.integers.eflags);
    host.integers.orig_rax = UINT64_MAX; /* or the kernel may restart the last system call */
    for (size_t i = 0; i < VECTORS; i++) {
        memcpy(host.xsave + XSAVE_XMM + i * HALF, state + AMD64(YMM0) + 2 * i * HALF, HALF);
        memcpy(host.xsave + XSAVE_YMM_HIGH + i * HALF, state + AMD64(YMM0) + (2 * i + 1) * HALF, HALF);
    }
    host.xsave[XSAVE_IN_USE] |= has_avx(&host) ? USES_XMM | USES_YMM : USES_XMM;
    return ptrace(PTRACE_SETREGS, thread, NULL, &host.integers) == 0 &&
           ptrace(PTRACE_SETREGSET, thread, NT_X86_XSTATE, &host.extended) == 0;
}

static uintptr_t host_offset(unsigned offset)
{
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(integers) && integers[i].guest != offset)
        i++;
    return integers[i].host;
}

bool amd64_read_register(pid_t thread, unsigned offset, uint64_t *bits)
{
    errno = 0;
    *bits = (uint64_t)ptrace(PTRACE_PEEKUSER, thread, host_offset(offset), NULL);
    return errno == 0;
}

bool amd64_write_register(pid_t thread, unsigned offset, uint64_t bits)
{
    return ptrace(PTRACE_POKEUSER, thread, host_offset(offset), bits) == 0;
}

#endif

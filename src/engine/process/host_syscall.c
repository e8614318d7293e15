#include "engine/process/host_syscall.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

enum call_kind host_call_kind(long number)
{
    switch (number) {
    case SYS_read:
        return CALL_READ;
    case SYS_pread64:
        return CALL_PREAD;
    case SYS_readv:
        return CALL_READV;
    case SYS_preadv:
    case SYS_preadv2:
        return CALL_PREADV;
    case SYS_recvfrom:
        return CALL_RECV;
    case SYS_recvmsg:
        return CALL_RECVMSG;
    case SYS_recvmmsg:
        return CALL_RECVMMSG;
    case SYS_write:
    case SYS_sendto:
        return CALL_WRITE;
    case SYS_pwrite64:
        return CALL_PWRITE;
    case SYS_writev:
    case SYS_vmsplice:
        return CALL_WRITEV;
    case SYS_pwritev:
    case SYS_pwritev2:
        return CALL_PWRITEV;
    case SYS_sendmsg:
        return CALL_SENDMSG;
    case SYS_sendmmsg:
        return CALL_SENDMMSG;
    case SYS_sendfile:
        return CALL_SENDFILE;
    case SYS_splice:
    case SYS_copy_file_range:
        return CALL_SPLICE;
    case SYS_tee:
        return CALL_TEE;
    case SYS_mq_timedsend:
    case SYS_msgsnd:
        return CALL_QUEUE_MESSAGE;
    case SYS_execve:
        return CALL_EXECVE;
#ifdef __x86_64__
    case SYS_fork:
#endif
    case SYS_clone:
    case SYS_clone3:
        return CALL_CLONE;
#ifdef __x86_64__
    case SYS_stat:
    case SYS_lstat:
#endif
    case SYS_fstat:
        return CALL_STAT;
    case SYS_newfstatat:
        return CALL_STATAT;
    case SYS_statx:
        return CALL_STATX;
    case SYS_lseek:
        return CALL_LSEEK;
    case SYS_mmap:
        return CALL_MMAP;
    case SYS_mremap:
        return CALL_MREMAP;
    case SYS_mprotect:
        return CALL_MPROTECT;
    case SYS_munmap:
    case SYS_brk:
    case SYS_shmat:
    case SYS_shmdt:
        return CALL_LAYOUT;
    default:
        return CALL_OTHER;
    }
}

int host_path_argument(long number)
{
    switch (number) {
#ifdef __x86_64__
    case SYS_open:
    case SYS_stat:
    case SYS_lstat:
    case SYS_access:
    case SYS_unlink:
        return 0;
#endif
    case SYS_openat:
    case SYS_newfstatat:
    case SYS_statx:
    case SYS_faccessat:
    case SYS_faccessat2:
    case SYS_unlinkat:
        return 1;
    default:
        return -1;
    }
}

#ifdef __x86_64__

bool host_set_argument(pid_t thread, unsigned index, uint64_t bits)
{
    return arch_amd64.write_register(thread, arch_amd64.kernel.arguments[index], bits);
}

void host_restore_argument(pid_t thread, unsigned index, uint64_t bits)
{
    host_set_argument(thread, index, bits);
}

void host_set_result(pid_t thread, int64_t result)
{
    arch_amd64.write_register(thread, arch_amd64.result, (uint64_t)result);
    ptrace(PTRACE_POKEUSER, thread, offsetof(struct user_regs_struct, orig_rax), -1L);
}

#elif defined(__aarch64__)

bool host_set_argument(pid_t thread, unsigned index, uint64_t bits)
{
    struct user_regs_struct registers;
    struct iovec where = {&registers, sizeof registers};
    if (ptrace(PTRACE_GETREGSET, thread, NT_PRSTATUS, &where) != 0)
        return false;
    registers.regs[index] = bits;
    return ptrace(PTRACE_SETREGSET, thread, NT_PRSTATUS, &where) == 0;
}

/* The result has replaced the first argument, which must not be restored. */
void host_restore_argument(pid_t thread, unsigned index, uint64_t bits)
{
    if (index > 0)
        host_set_argument(thread, index, bits);
}

void host_set_result(pid_t thread, int64_t result)
{
    host_set_argument(thread, 0, (uint64_t)result);
    ptrace(PTRACE_SETREGSET, thread, NT_ARM_SYSTEM_CALL, &(struct iovec){&(int){-1}, sizeof(int)});
}

#else
#error "aafl runs on x86-64 and arm64 hosts"
#endif

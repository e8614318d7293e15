/*
 * The `generator` job: it becomes the `program`, an LLM's generator of inputs, which can then start no process or
 * thread. The caller runs it in the sandbox. RLIMIT_NPROC would not bind root, so a filter refuses the system calls.
 */
#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/lists.h"
#include "programs/aafl-worker/worker_job.h"

#ifdef __aarch64__
#define HOST_ABI AUDIT_ARCH_AARCH64
#else
#define HOST_ABI AUDIT_ARCH_X86_64
#endif
#define FIRST_X32_CALL 0x40000000

#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define REFUSE BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM)
#define REFUSE_IF(test, number) BPF_JUMP(BPF_JMP | (test) | BPF_K, number, 0, 1), REFUSE

static bool forbid_new_tasks(void)
{
    struct sock_filter filter[] = {
        LOAD(arch),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, HOST_ABI, 1, 0),
        REFUSE,
        LOAD(nr),
        REFUSE_IF(BPF_JGE, FIRST_X32_CALL),
        REFUSE_IF(BPF_JEQ, SYS_clone),
        REFUSE_IF(BPF_JEQ, SYS_clone3),
        REFUSE_IF(BPF_JEQ, SYS_io_uring_setup), /* a ring has threads of its own */
#ifdef SYS_fork
        REFUSE_IF(BPF_JEQ, SYS_fork),
        REFUSE_IF(BPF_JEQ, SYS_vfork),
#endif
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {G_N_ELEMENTS(filter), filter};
    return prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0 &&
           prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_FILTER, &program) == 0;
}

json_object *run_generator(json_object *request, GError **error)
{
    const char *program = json_text(request, "program");
    if (program && forbid_new_tasks())
        execv(program, WORDS(program));
    fail_errno(error, "cannot start the generator");
    return NULL;
}

#include "common/spawn/namespace.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ROOTS_CAPABILITIES                                                                                             \
    (1U << CAP_CHOWN | 1U << CAP_DAC_OVERRIDE | 1U << CAP_FOWNER | 1U << CAP_NET_BIND_SERVICE | 1U << CAP_IPC_LOCK)

static bool write_control(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool written = write(fd, text, strlen(text)) > 0;
    close(fd);
    return written;
}

static bool keep_id(const char *map, unsigned id)
{
    char line[64];
    snprintf(line, sizeof line, "%u %u 1", id, id);
    return write_control(map, line);
}

static bool enter_as_user(int flags)
{
    uid_t user = geteuid();
    gid_t group = getegid();
    return unshare(CLONE_NEWUSER | flags) == 0 && write_control("/proc/self/setgroups", "deny") &&
           keep_id("/proc/self/uid_map", user) && keep_id("/proc/self/gid_map", group);
}

/* Root needs no user namespace, and in one it would lose its access to other users' files. */
bool namespace_enter(int flags)
{
    return (unshare(CLONE_NEWNS | flags) == 0 || enter_as_user(CLONE_NEWNS | flags)) &&
           mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0;
}

bool namespace_probe(void)
{
    return (unshare(CLONE_NEWNS) == 0 || unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0) &&
           mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0;
}

/* The kernel refuses /proc/PID/environ, mem, fd and root across user namespaces, and to a process with fewer rights. */
bool namespace_seal(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[2];
    if (syscall(SYS_capget, &header, held) < 0)
        return false;
    unsigned kept = geteuid() == 0 ? held[0].permitted & ROOTS_CAPABILITIES : 0;
    /* Or each exec by root counts as a gain of rights, which turns the randomising of addresses back on. */
    for (unsigned right = 0; geteuid() == 0 && prctl(PR_CAPBSET_READ, right, 0, 0, 0) >= 0; right++) {
        if (!((uint64_t)kept >> right & 1))
            prctl(PR_CAPBSET_DROP, right, 0, 0, 0);
    }
    struct __user_cap_data_struct rights[2] = {{.effective = kept, .permitted = kept}};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && syscall(SYS_capset, &header, rights) == 0;
}

#include "engine/process/input_detection.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/arch/byte_order.h"
#include "engine/process/traced_tasks.h"

static bool host_word_is(const Process *process, uint64_t address, bool big_endian, uint64_t expected)
{
    uint8_t word[sizeof expected];
    return process_read_host(process, address, word, sizeof word) &&
           bytes_get(word, sizeof word, big_endian) == expected;
}

/* For a caller whose memory starts at `base`, and whose struct stat the kernel describes. */
static uint64_t stated_size(const Process *process, const Syscall *call, const Kernel *kernel, uint64_t base,
                            bool big_endian)
{
    bool extended = call->kind == CALL_STATX;
    if (call->result < 0 || !(extended || call->kind == CALL_STAT || call->kind == CALL_STATAT))
        return 0;
    uint64_t start = call->args[extended ? 4 : call->kind == CALL_STATAT ? 2 : 1];
    uint64_t inode = start + (extended ? offsetof(struct statx, stx_ino) : kernel->stat_inode);
    uint64_t size = start + (extended ? offsetof(struct statx, stx_size) : kernel->stat_size);
    bool is_input = host_word_is(process, base + inode, big_endian, process->input_inode) &&
                    host_word_is(process, base + size, big_endian, process->input_size);
    return is_input ? size : 0;
}

uint64_t process_stated_size(const Process *process, const Syscall *call)
{
    const Launcher *launcher = process->launcher;
    return stated_size(process, call, &launcher->arch->kernel, launcher->guest_base,
                       launcher->arch->architecture->big_endian);
}

bool process_touched_input(const Process *process, const Syscall *call)
{
    static const Kernel host = {.stat_inode = offsetof(struct stat, st_ino),
                                .stat_size = offsetof(struct stat, st_size)};
    const Launcher *launcher = process->launcher;
    /* A driver looks at its arguments long before it opens them. */
    if (launcher->size_is_input && !launcher->has_driver && stated_size(process, call, &host, 0, false))
        return true;
    bool seeks_end = call->kind == CALL_LSEEK && call->args[2] == SEEK_END;
    bool relevant = syscall_reads(call) || call->kind == CALL_MMAP || (seeks_end && launcher->size_is_input);
    return relevant && call->result >= 0 && process_is_input(process, (int)call->args[call->kind == CALL_MMAP ? 4 : 0]);
}

bool process_is_input(const Process *process, int fd)
{
    char path[64];
    struct stat file;
    g_snprintf(path, sizeof path, "/proc/%d/fd/%d", process->thread, fd);
    return fd >= 0 && stat(path, &file) == 0 && file.st_dev == process->input_device &&
           file.st_ino == process->input_inode;
}

int64_t process_position(const Process *process, int fd)
{
    g_autofree char *name = g_strdup_printf("fdinfo/%d", fd), *text = task_read_file(process->thread, name);
    return text && g_str_has_prefix(text, "pos:") ? g_ascii_strtoll(text + strlen("pos:"), NULL, 10) : -1;
}

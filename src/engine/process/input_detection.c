#include "engine/process/input_detection.h"

#include <sys/stat.h>
#include <unistd.h>

#include "engine/arch/byte_order.h"
#include "engine/process/routes/route_table.h"

Endpoint input_endpoint(const Process *process, int descriptor)
{
    return routes_find(&process->input, process->thread, descriptor);
}

static bool is_on_input(const Process *process, const Syscall *call)
{
    return endpoint_delivers(input_endpoint(process, syscall_descriptor(call)), DELIVERY_INPUT);
}

/* The caller may be qemu or the target in it: its memory starts at `base`, and `kernel` describes its struct stat. */
static StatedSize stated_size(const Process *process, const Syscall *call, const Kernel *kernel, uint64_t base,
                              bool big_endian)
{
    const SyscallRow *row = syscall_row(call);
    if (call->result < 0 || row->effect != EFFECT_STATES_SIZE)
        return (StatedSize){0};
    uint64_t start = call->args[row->buffer];
    size_t inode = row->is_statx ? offsetof(struct statx, stx_ino) : kernel->stat_inode;
    size_t size = row->is_statx ? offsetof(struct statx, stx_size) : kernel->stat_size;
    uint8_t status[sizeof(struct statx)];
    if (!process_read_host(process, base + start, status, MAX(inode, size) + sizeof(uint64_t)))
        return (StatedSize){0};
    return (StatedSize){start + size, bytes_get(status + inode, sizeof(uint64_t), big_endian),
                        bytes_get(status + size, sizeof(uint64_t), big_endian)};
}

StatedSize input_stated_size(const Process *process, const Syscall *call)
{
    const Launcher *launcher = process->launcher;
    return stated_size(process, call, &launcher->arch->kernel, launcher->guest_base,
                       launcher->arch->architecture->big_endian);
}

bool input_has_size(const Process *process, StatedSize stated)
{
    return stated.address && stated.inode == process->input.inode && stated.size == process->input.size;
}

bool input_is_touched_by(const Process *process, const Syscall *call)
{
    static const Kernel host = {.stat_inode = offsetof(struct stat, st_ino),
                                .stat_size = offsetof(struct stat, st_size)};
    const Launcher *launcher = process->launcher;
    if (call->result < 0)
        return false;
    switch (syscall_row(call)->effect) {
    case EFFECT_READS:
    case EFFECT_COPIES:
    case EFFECT_MAPS:
        return is_on_input(process, call);
    case EFFECT_SEEKS:
        return launcher->size_is_input && call->args[2] == SEEK_END && is_on_input(process, call);
    case EFFECT_STATES_SIZE:
        /* A fuzzer's driver calls stat() on its arguments long before it opens them. */
        return launcher->size_is_input && !launcher->has_driver &&
               input_has_size(process, stated_size(process, call, &host, 0, false));
    default:
        return false;
    }
}

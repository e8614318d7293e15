#include "engine/process/input_detection.h"

#include <sys/stat.h>
#include <unistd.h>

#include "engine/arch/byte_order.h"
#include "engine/process/routes/route_table.h"

const InputRoute *input_route_of(const Process *process, const Syscall *call)
{
    return routes_find(&process->input, process->thread, syscall_descriptor(call));
}

/* The caller may be qemu or the target in it: its memory starts at `base`, and `kernel` describes its struct stat. */
static uint64_t length_address(const Process *process, const Syscall *call, const Kernel *kernel, uint64_t base,
                               bool big_endian)
{
    const SyscallRow *row = syscall_row(call);
    if (call->result < 0 || row->effect != EFFECT_STATES_SIZE)
        return 0;
    uint64_t start = call->args[row->buffer];
    size_t inode = row->is_statx ? offsetof(struct statx, stx_ino) : kernel->stat_inode;
    size_t size = row->is_statx ? offsetof(struct statx, stx_size) : kernel->stat_size;
    uint8_t status[sizeof(struct statx)];
    bool is_input = process_read_host(process, base + start, status, MAX(inode, size) + sizeof(uint64_t)) &&
                    routes_state_length(&process->input, bytes_get(status + inode, sizeof(uint64_t), big_endian),
                                        bytes_get(status + size, sizeof(uint64_t), big_endian));
    return is_input ? start + size : 0;
}

uint64_t input_length_address(const Process *process, const Syscall *call)
{
    const Launcher *launcher = process->launcher;
    return length_address(process, call, &launcher->arch->kernel, launcher->guest_base,
                          launcher->arch->architecture->big_endian);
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
    case EFFECT_MAPS:
        return input_route_of(process, call) != NULL;
    case EFFECT_SEEKS:
        return launcher->size_is_input && call->args[2] == SEEK_END && input_route_of(process, call);
    case EFFECT_STATES_SIZE:
        /* A fuzzer's driver calls stat() on its arguments long before it opens them. */
        return launcher->size_is_input && !launcher->has_driver && length_address(process, call, &host, 0, false);
    default:
        return false;
    }
}

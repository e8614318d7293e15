#include "engine/process/process.h"

#include <sys/uio.h>

bool process_end(Process *process, enum ending ending)
{
    if (process->ending == ENDING_NONE)
        process->ending = ending;
    return false;
}

bool process_run_to_input(Process *process, Syscall *call)
{
    return process->operations->run_to_input(process, call);
}

bool process_step(Process *process, pid_t thread)
{
    return process->operations->step(process, thread);
}

bool process_syscall(Process *process, Syscall *call)
{
    return process->operations->run_syscall(process, call);
}

bool process_follow_tasks(Process *process)
{
    if (process->operations->follow_tasks)
        process->operations->follow_tasks(process);
    return process->operations->follow_tasks != NULL;
}

bool process_yield(Process *process, Syscall *call)
{
    return process->operations->yield(process, call);
}

bool process_run_to_trap(Process *process, pid_t *thread, bool *trapped)
{
    return process->operations->run_to_trap(process, thread, trapped);
}

bool process_read_registers(Process *process, pid_t thread, uint8_t *state)
{
    return process->operations->read_registers(process, thread, state);
}

bool process_write_registers(Process *process, pid_t thread, const uint8_t *state)
{
    return process->operations->write_registers(process, thread, state);
}

bool process_read_host(const Process *process, uint64_t address, void *bytes, size_t size)
{
    struct iovec local = {bytes, size}, remote = {GSIZE_TO_POINTER(address), size};
    return process_vm_readv(process->thread, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

bool process_read(const Process *process, uint64_t address, void *bytes, size_t size)
{
    return process_read_host(process, process->launcher->guest_base + address, bytes, size);
}

bool process_write(const Process *process, uint64_t address, const void *bytes, size_t size)
{
    struct iovec local = {(void *)bytes, size},
                 remote = {GSIZE_TO_POINTER(process->launcher->guest_base + address), size};
    return process_vm_writev(process->thread, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

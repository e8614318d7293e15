#include "target/confirm.h"

#include <errno.h>
#include <sys/ptrace.h>

#include "target/maps.h"
#include "target/process.h"

/* Code pages are read-only to everything but ptrace. */
static bool swap_byte(pid_t thread, uint64_t address, uint8_t *byte)
{
    errno = 0;
    uint64_t word = (uint64_t)ptrace(PTRACE_PEEKTEXT, thread, address, NULL);
    if (errno != 0 || ptrace(PTRACE_POKETEXT, thread, address, (word & ~UINT64_C(0xFF)) | *byte) != 0)
        return false;
    *byte = (uint8_t)word;
    return true;
}

/* The module may be one that the target loads after it has read the input. */
static GArray *maps_with(Process *process, Place place)
{
    for (Syscall call;;) {
        g_autoptr(GArray) maps = maps_read(process->thread, process->launcher->modules);
        if (maps_address(maps, place))
            return g_steal_pointer(&maps);
        if (!process_syscall(process, &call))
            return NULL;
    }
}

bool confirm_branch(Launcher *launcher, GBytes *input, Place branch, Place destination, double deadline)
{
    const Arch *arch = launcher->arch;
    g_autoptr(Process) process = process_start(launcher, input, deadline, NULL);
    Syscall call;
    g_autoptr(GArray) maps = process && process_run_to_input(process, &call) ? maps_with(process, branch) : NULL;
    if (!maps)
        return false;
    uint64_t address = maps_address(maps, branch), pc;
    const uint8_t *code = module_code(modules_at(launcher->modules, branch), place_address(branch), &(size_t){0});
    bool selects = code && arch->selects(code);
    uint8_t byte = arch->breakpoint;
    pid_t thread = process->thread;
    while (swap_byte(thread, address, &byte) && process_run_to_trap(process, &thread) &&
           arch->read_register(thread, arch->pc, &pc) && pc == address + 1 && swap_byte(thread, address, &byte) &&
           arch->write_register(thread, arch->pc, address) && process_step(process, thread) &&
           arch->read_register(thread, arch->pc, &pc)) {
        /* A select leaves the flags as they were. */
        if ((selects ? select_side(branch, arch->select_holds(thread, code)) : maps_place(maps, pc)) == destination)
            return true;
    }
    return false;
}

bool confirm_ends(Launcher *launcher, GBytes *input, double deadline)
{
    g_autoptr(Process) process = process_start(launcher, input, deadline, NULL);
    Syscall call;
    if (!process || !process_run_to_input(process, &call))
        return false;
    pid_t thread = process->thread;
    process_run_to_trap(process, &thread);
    return process->ending != ENDING_TIMED_OUT;
}

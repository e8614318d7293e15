/* The process operations for a target of the host's own architecture, all through ptrace. */
#include <errno.h>
#include <sys/mman.h>
#include <sys/ptrace.h>

#include "engine/process/input_detection.h"
#include "engine/process/memory_maps.h"
#include "engine/process/task_turns.h"

static bool prepare(Launcher *launcher, const Module *program G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    launcher->executable = launcher->target->program;
    launcher->guest_bytes = UINT64_MAX;
    return true;
}

static void find_code(const Launcher *launcher, const char *path, uint64_t offset, Mapping *mapping,
                      Mapping *loaded G_GNUC_UNUSED)
{
    uint64_t address;
    Module *module = mapping->executable && path ? modules_open(launcher->modules, path) : NULL;
    if (module && module_code_address(module, offset, &address)) {
        mapping->module = module;
        mapping->bias = mapping->start - address;
    }
}

static bool run_to_input(Process *process, Syscall *call)
{
    int signal = 0;
    task_resume(process, process->leader, 0);
    for (Task *task; (task = tasks_next_stop(process, 0, &signal));) {
        process->thread = task->id;
        if (signal == SYSCALL_STOP && !task->in_syscall && input_is_touched_by(process, &task->call)) {
            *call = task->call;
            process->attached = true;
            return true;
        }
        process->thread = process->leader;
        task_resume(process, task->id, signal);
    }
    return false;
}

/* Steps one thread, while the others run freely or wait for their turn. */
static bool await_step(Process *process, pid_t thread)
{
    int signal = 0;
    ptrace(PTRACE_SINGLESTEP, thread, NULL, NULL);
    for (Task *task; (task = tasks_next_stop(process, 0, &signal));) {
        if (task->id != thread && process->followed_image)
            turns_settle(process, task, signal);
        else if (task->id != thread && signal == SIGTRAP && process->has_breakpoints)
            g_queue_push_tail(&process->trapped, GINT_TO_POINTER(task->id));
        else if (task->id != thread)
            task_resume(process, task->id, signal);
        else if (signal == SIGTRAP)
            return true;
        else if (signal_is_fault(signal))
            process_end(process, ENDING_CRASHED);
        else
            ptrace(PTRACE_SINGLESTEP, thread, NULL, NULL);
    }
    return false;
}

static bool step(Process *process, pid_t thread)
{
    siginfo_t cause = {0};
    if (!await_step(process, thread))
        return false;
    /* SI_KERNEL means that a trap instruction of the target's own stopped it, and not the single step. */
    ptrace(PTRACE_GETSIGINFO, thread, NULL, &cause);
    return cause.si_code != SI_KERNEL || process_end(process, ENDING_CRASHED);
}

static bool is_transfer(const Process *process, const Syscall *call)
{
    enum syscall_effect effect = syscall_row(call)->effect;
    return (effect == EFFECT_READS || effect == EFFECT_WRITES || effect == EFFECT_COPIES) &&
           !endpoint_delivers(input_endpoint(process, syscall_descriptor(call)), DELIVERY_NONE);
}

static bool run_to_trap(Process *process, pid_t *thread, bool *trapped)
{
    int signal = 0;
    task_resume(process, *thread, 0);
    if ((*trapped = process->trapped.length > 0)) {
        *thread = GPOINTER_TO_INT(g_queue_pop_head(&process->trapped));
        return true;
    }
    for (Task *task; (task = tasks_next_stop(process, 0, &signal));) {
        *trapped = signal == SIGTRAP;
        bool called = signal == SYSCALL_STOP && !task->in_syscall;
        if (*trapped ||
            (called && process->stops_at_loading && task->call.kind == CALL_MMAP && task->call.args[2] & PROT_EXEC) ||
            (called && process->stops_at_input && input_is_touched_by(process, &task->call)) ||
            (called && process->stops_at_transfers && is_transfer(process, &task->call))) {
            *thread = task->id;
            return true;
        }
        if (process->on_signal)
            process->on_signal(process, task->id, signal, process->on_signal_data);
        if (process->ending == ENDING_NONE)
            task_resume(process, task->id, signal);
    }
    return false;
}

static bool read_registers(Process *process, pid_t thread, uint8_t *state)
{
    return process->launcher->arch->read_registers(thread, state);
}

static bool write_registers(Process *process, pid_t thread, const uint8_t *state)
{
    return process->launcher->arch->write_registers(thread, state);
}

static bool read_pc(Process *process, pid_t thread, uint64_t *pc)
{
    const Arch *arch = process->launcher->arch;
    return arch->read_register(thread, arch->pc, pc);
}

/* Code pages are read-only to everything but ptrace. */
static bool write_byte(pid_t thread, uint64_t address, uint8_t byte)
{
    errno = 0;
    uint64_t word = (uint64_t)ptrace(PTRACE_PEEKTEXT, thread, address, NULL);
    return errno == 0 && ptrace(PTRACE_POKETEXT, thread, address, (word & ~UINT64_C(0xFF)) | byte) == 0;
}

static bool set_breakpoint(Process *process, pid_t thread, uint64_t address)
{
    return write_byte(thread, address, process->launcher->arch->breakpoint);
}

static bool remove_breakpoint(Process *process, pid_t thread, uint64_t address, const uint8_t *code)
{
    const Arch *arch = process->launcher->arch;
    return write_byte(thread, address, code[0]) && arch->write_register(thread, arch->pc, address);
}

static bool step_over_breakpoint(Process *process, pid_t thread, uint64_t address, const uint8_t *code)
{
    return remove_breakpoint(process, thread, address, code) && step(process, thread) &&
           set_breakpoint(process, thread, address);
}

const ProcessOperations native_operations = {
    .prepare = prepare,
    .find_code = find_code,
    .run_to_input = run_to_input,
    .step = step,
    .run_syscall = turns_run_syscall,
    .follow_tasks = turns_begin,
    .yield = turns_yield,
    .run_to_trap = run_to_trap,
    .read_registers = read_registers,
    .write_registers = write_registers,
    .read_core_registers = read_registers,
    .read_pc = read_pc,
    .set_breakpoint = set_breakpoint,
    .step_over_breakpoint = step_over_breakpoint,
    .remove_breakpoint = remove_breakpoint,
    .trap_bytes = 1,
};

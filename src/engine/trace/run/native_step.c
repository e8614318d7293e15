#include "engine/trace/run/native_step.h"

#include <sys/mman.h>

#include "engine/trace/hook_placement.h"
#include "engine/trace/run/native_operands.h"

void native_note_new_layout(Machine *machine, const Syscall *call)
{
    memory_reload_maps(machine->memory);
    /* The loader protects a library once it has filled its slots, and a JIT compiler once it has written its code. */
    if (call->kind == CALL_MPROTECT || (call->kind == CALL_MMAP && call->args[2] & PROT_EXEC)) {
        maps_collect_code(machine->trace->maps, machine->memory->maps);
        hooks_resolve(machine);
        machine->tracer->check++;
    }
}

void native_hand_over(Machine *machine)
{
    Context *context = &machine->context;
    memory_write_back(machine->memory);
    memcpy(context->bytes + machine->arch->pc, &context->pc, sizeof context->pc);
    /* If this fails the process is gone, which running it then reports. */
    process_write_registers(machine->process, machine->process->thread, context->bytes);
}

bool native_take_over(Machine *machine)
{
    memory_invalidate(machine->memory);
    Context *context = &machine->context;
    uint8_t state[ARCH_MAX_STATE_BYTES];
    memcpy(state, context->bytes, machine->arch->state_bytes);
    if (!process_read_registers(machine->process, machine->process->thread, state))
        return false;
    for (unsigned offset = 0; offset < machine->arch->state_bytes && !context->concrete_call.hook; offset += 8) {
        if (!context->symbolic[offset / 8] || memcmp(context->bytes + offset, state + offset, 8) == 0)
            continue;
        if (machine->previous && machine->previous->code->handling == HANDLING_NATIVE)
            native_operands_check_replaced(machine, offset);
        context->symbolic[offset / 8] = false;
    }
    const StateWords *flags = &machine->tracer->flag_words;
    for (unsigned i = 0; i < flags->count && !context->concrete_call.hook; i++)
        context->symbolic[flags->offsets[i] / 8] = false;
    memcpy(context->bytes, state, machine->arch->state_bytes);
    context->pc = register_bits(context, machine->arch->pc);
    return true;
}

bool native_step(Machine *machine, const Instruction *instruction)
{
    Context *context = &machine->context;
    Process *process = machine->process;
    enum handling handling = instruction ? instruction->code->handling : HANDLING_INTERPRET;
    machine->trace->native_steps++;
    if (handling == HANDLING_NATIVE || handling == HANDLING_ATOMIC)
        native_operands_check(machine, instruction);
    native_hand_over(machine);
    if (!process_step(process, process->thread) || !native_take_over(machine))
        return false;
    if (instruction && instruction->code->thread_pointer_in)
        memcpy(context->bytes + machine->arch->thread_pointer, context->bytes + instruction->code->thread_pointer_in,
               8);
    /* An address that only the process could reach lies in memory that the maps did not show yet, such as a grown
     * stack. */
    if (handling < HANDLING_NATIVE && machine->memory->missed)
        native_note_new_layout(machine, &(Syscall){0});
    return true;
}

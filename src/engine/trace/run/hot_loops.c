#include "engine/trace/run/hot_loops.h"

#include "engine/process/traced_tasks.h"
#include "engine/trace/control_flow.h"
#include "engine/trace/event_recording.h"
#include "engine/trace/run/native_step.h"
#include "engine/trace/run/symbolic_input.h"

enum {
    /* A loop that touches nothing symbolic loses nothing by running natively. */
    CONCRETE_PATIENCE = 1 << 15,
    HEAVY_PATIENCE = 1 << 14,
    /* A streak that goes on after a skip is skipped again after this many instructions. */
    INSTRUCTIONS_BETWEEN_SKIPS = 1 << 12,
    MAX_EXITS = 2048,
};

bool hot_loop_is_due(const Machine *machine, uint64_t patience)
{
    const Process *process = machine->process;
    uint64_t now = machine->trace->instructions, streak = now - machine->streak_start;
    if (machine->graph->count > HEAVY_NODES)
        patience = HEAVY_PATIENCE;
    bool is_concrete = now - MAX(machine->streak_start, machine->last_symbolic_load) > CONCRETE_PATIENCE;
    return (is_concrete || (patience && streak > patience)) && now - machine->last_skip >= INSTRUCTIONS_BETWEEN_SKIPS &&
           process->operations->remove_breakpoint && !process->has_other_tasks && !machine->merger &&
           !machine->tracer->bypassed;
}

static bool is_in_streak(const Machine *machine, const Instruction *instruction)
{
    return instruction && instruction->trace_number == machine->tracer->trace_number &&
           instruction->last_run > machine->streak_start;
}

/* `exits` maps each address to the byte of code that its breakpoint replaces. */
static void add_exit(Machine *machine, GHashTable *exits, uint64_t address)
{
    uint8_t code;
    if (!is_in_streak(machine, g_hash_table_lookup(machine->tracer->instructions, GSIZE_TO_POINTER(address))) &&
        memory_read(machine->memory, address, &code, 1))
        g_hash_table_insert(exits, GSIZE_TO_POINTER(address), GUINT_TO_POINTER(code));
}

/* The untaken sides of the streak's branches, and the places to which the present calls will return. */
static GHashTable *find_exits(Machine *machine)
{
    GHashTable *exits = g_hash_table_new(NULL, NULL);
    const Value *slots = &g_array_index(machine->tracer->lifter->slots, Value, 0);
    for (unsigned i = 0; i < machine->fetched->len; i++) {
        const Instruction *instruction = machine->fetched->pdata[i];
        if (!is_in_streak(machine, instruction) || instruction->in_runtime || instruction->code->flow != FLOW_BRANCH)
            continue;
        for (const Micro *micro = instruction->code->micros; micro->kind != MICRO_JUMP; micro++) {
            if (micro->kind == MICRO_BRANCH && micro->b >= CODE_MAX_TEMPORARIES && micro->c >= CODE_MAX_TEMPORARIES) {
                add_exit(machine, exits, slots[micro->b].bits);
                add_exit(machine, exits, slots[micro->c].bits);
            }
        }
    }
    for (unsigned i = 0; i < machine->frames->len; i++) {
        const Instruction *call = g_array_index(machine->frames, Frame, i).call;
        add_exit(machine, exits, call->address + call->code->length);
    }
    g_hash_table_remove(exits, GSIZE_TO_POINTER(machine->context.pc));
    return exits;
}

static void set_breakpoints(Process *process, GHashTable *exits, bool wanted)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, exits);
    for (gpointer address, code; g_hash_table_iter_next(&iterator, &address, &code);) {
        if (wanted)
            process->operations->set_breakpoint(process, process->thread, GPOINTER_TO_SIZE(address));
        else
            process->operations->remove_breakpoint(process, process->thread, GPOINTER_TO_SIZE(address),
                                                   &(uint8_t){(uint8_t)GPOINTER_TO_UINT(code)});
    }
}

bool hot_loop_skip(Machine *machine)
{
    Process *process = machine->process;
    g_autoptr(GHashTable) exits = find_exits(machine);
    machine->last_skip = machine->trace->instructions;
    if (g_hash_table_size(exits) > MAX_EXITS) {
        machine->streak_start = machine->trace->instructions;
        return true;
    }
    machine->trace->skips++;
    if (machine->trace->instructions - machine->last_symbolic_load < INSTRUCTIONS_BETWEEN_SKIPS)
        record_blind_spot(machine, BLIND_LOOP, "a loop that is too long to interpret", (Value){0});
    native_hand_over(machine);
    set_breakpoints(process, exits, true);
    pid_t thread = process->thread;
    bool trapped = false;
    process->stops_at_input = true;
    process->stops_at_transfers = channels_have_labels(machine->channels);
    bool stopped = process_run_to_trap(process, &thread, &trapped);
    process->stops_at_input = process->stops_at_transfers = false;
    if (!stopped || thread != process->thread || !native_take_over(machine))
        return process_end(process, ENDING_TOO_LARGE);
    machine->context.pc -= trapped ? process->operations->trap_bytes : 0;
    if (trapped && !g_hash_table_contains(exits, GSIZE_TO_POINTER(machine->context.pc)))
        return process_end(process, ENDING_CRASHED);
    set_breakpoints(process, exits, false);
    machine->previous = NULL;
    record_returns(machine);
    const Syscall *call = &task_for(process, thread)->call;
    if (!trapped)
        symbolic_input_note_syscall(machine, call);
    return true;
}

#include "engine/trace/run/opaque_calls.h"

#include "engine/elf/function_names.h"
#include "engine/elf/source_lines.h"
#include "engine/trace/event_recording.h"
#include "engine/trace/function_hooks.h"

/* AFL++ puts a few instructions between a call and the test of its result. */
enum { REACH = 16, EVENTS_LOOKED_AT = 64, WRAPPER_INSTRUCTIONS = 100 };

/* One test of an argument does not make a call one that parses the input, and a wrapper gives the kernel's result. */
static bool was_steered(const CallWatch *watch, const Machine *machine)
{
    const Trace *trace = machine->trace;
    unsigned decisions = 0;
    for (unsigned i = trace->events->len; i > watch->first_event && trace->events->len - i < EVENTS_LOOKED_AT; i--)
        decisions += node_reads_bytes(graph_node(trace->graph, trace_event(trace, i - 1)->condition));
    return decisions > 1 && machine->last_symbolic_load > watch->started &&
           trace->instructions - watch->last_syscall > WRAPPER_INSTRUCTIONS;
}

static void enter(CallWatch *watch, const Machine *machine, const Instruction *instruction)
{
    /* A call from a function that the runtime has called back is part of the outer one. */
    if (watch->function && machine_sp(machine) < watch->sp)
        return;
    watch->reach = 0;
    watch->function = instruction->hook && instruction->hook->concrete_arguments ? 0 : instruction->address;
    watch->sp = machine_sp(machine);
    watch->started = machine->trace->instructions;
    watch->first_event = machine->trace->events->len;
}

static void leave(CallWatch *watch, Machine *machine)
{
    if (!watch->function || !watch->sp || machine_sp(machine) < watch->sp)
        return;
    watch->sp = 0;
    if (!was_steered(watch, machine) || register_get(machine->graph, &machine->context, machine->arch->result, 8).node)
        return;
    memset(watch->carries, 0, sizeof watch->carries);
    watch->carries[machine->arch->result / 8] = true;
    watch->is_stored = false;
    watch->reach = REACH;
}

/* Whatever an instruction writes counts as computed from all that it reads. Returns whether it read the result. */
static bool spread(CallWatch *watch, const Machine *machine, const Code *code, bool *is_symbolic)
{
    bool reads_result = false;
    for (const Micro *micro = code->micros; micro->kind != MICRO_JUMP; micro++) {
        if (micro->kind == MICRO_GET || micro->kind == MICRO_GET_BITS) {
            reads_result |= watch->carries[micro->offset / 8];
            *is_symbolic |= register_get(machine->graph, &machine->context, micro->offset, micro->width).node != 0;
        }
        reads_result |= micro->kind == MICRO_LOAD && watch->is_stored;
    }
    for (const Micro *micro = code->micros; micro->kind != MICRO_JUMP; micro++) {
        if (micro_is_put(micro) && micro->offset != machine->arch->sp)
            watch->carries[micro->offset / 8] = reads_result;
    }
    watch->is_stored |= reads_result && code->stores;
    return reads_result;
}

static char *name_call(const Machine *machine, uint64_t function)
{
    Place place = maps_place(machine->trace->maps, function);
    const Module *module = modules_at(machine->tracer->launcher->modules, place);
    const Symbol *symbol = module ? module_function(module, place_address(place)) : NULL;
    /* A trace starts within a call, whose outermost function is not known. */
    symbol = symbol && symbol->address == place_address(place) ? symbol : NULL;
    g_autofree char *name =
        symbol ? function_short_name(symbol->name) : g_path_get_basename(module ? module->path : "");
    return g_strconcat(symbol ? "the call of " : "a call into ", name, NULL);
}

/* Both sides are noted, since the branch has yet to run. The one that it takes is dropped with all that are taken. */
static void record(const CallWatch *watch, Machine *machine, const Code *code)
{
    const Value *slots = &g_array_index(machine->tracer->lifter->slots, Value, 0);
    const Micro *micro = code->micros;
    while (micro->kind != MICRO_BRANCH && micro->kind != MICRO_JUMP)
        micro++;
    if (micro->kind != MICRO_BRANCH || micro->b < CODE_MAX_TEMPORARIES || micro->c < CODE_MAX_TEMPORARIES)
        return;
    BlindSpot *spot = record_blind_spot(machine, BLIND_CALL, "", (Value){0});
    if (!spot)
        return;
    g_autofree char *what = name_call(machine, watch->function);
    spot->what = g_intern_string(what);
    spot->destination = maps_place(machine->memory->maps, slots[micro->b].bits);
    BlindSpot other = *spot;
    other.destination = maps_place(machine->memory->maps, slots[micro->c].bits);
    g_array_append_val(machine->trace->blind_spots, other);
}

void call_watch_note(CallWatch *watch, Machine *machine, const Instruction *instruction)
{
    const Code *code = instruction->code;
    if (instruction->in_runtime && !watch->in_runtime)
        enter(watch, machine, instruction);
    else if (!instruction->in_runtime && watch->in_runtime)
        leave(watch, machine);
    watch->in_runtime = instruction->in_runtime;
    if (!watch->reach)
        return;
    watch->reach = code->handling >= HANDLING_NATIVE || code->flow == FLOW_CALL ? 0 : watch->reach - 1;
    bool is_symbolic = false;
    if (!watch->reach || !spread(watch, machine, code, &is_symbolic) || code->flow != FLOW_BRANCH)
        return;
    watch->reach = 0;
    if (!is_symbolic)
        record(watch, machine, code);
}

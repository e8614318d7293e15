/* Runs the target to its first read of the input and interprets it from there. */
#include "base/duration.h"
#include "trace/hooks.h"
#include "trace/merge.h"

enum {
    INSTRUCTIONS_BETWEEN_CHECKS = 1 << 12,
    INSTRUCTIONS_BETWEEN_SYNCS = 1 << 18, /* so that a thread that spins sees the others' stores */
    MAX_CACHED_INSTRUCTIONS = 1 << 20,
};

Tracer *tracer_new(Launcher *launcher)
{
    Tracer *tracer = g_new0(Tracer, 1);
    tracer->launcher = launcher;
    tracer->lifter = lifter_new(launcher->arch);
    tracer->instructions = g_hash_table_new_full(NULL, NULL, NULL, instruction_free);
    tracer->module_hooks = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    return tracer;
}

void tracer_free(Tracer *tracer)
{
    if (!tracer)
        return;
    lifter_free(tracer->lifter);
    g_hash_table_unref(tracer->instructions);
    g_hash_table_unref(tracer->module_hooks);
    g_free(tracer);
}

static Machine *machine_new(Tracer *tracer, Process *process, Trace *trace, const TraceOptions *options)
{
    if (g_hash_table_size(tracer->instructions) > MAX_CACHED_INSTRUCTIONS)
        g_hash_table_remove_all(tracer->instructions);
    tracer->trace_number++;
    tracer->check++;
    Machine *machine = g_new0(Machine, 1);
    machine->arch = tracer->launcher->arch;
    machine->tracer = tracer;
    machine->process = process;
    machine->trace = trace;
    machine->graph = trace->graph;
    machine->memory = memory_new(process, trace->graph);
    machine->fetched = g_ptr_array_new();
    machine->frames = g_array_new(false, false, sizeof(Frame));
    machine->sites = site_index_new();
    machine->hooks = g_hash_table_new(NULL, NULL);
    machine->tables = table_cache_new();
    machine->merger = options->merge_towards ? merger_new(options->merge_towards) : NULL;
    return machine;
}

static void machine_free(Machine *machine)
{
    merger_free(machine->merger);
    memory_free(machine->memory);
    g_ptr_array_unref(machine->fetched);
    g_array_unref(machine->frames);
    g_hash_table_unref(machine->sites);
    g_hash_table_unref(machine->hooks);
    g_hash_table_unref(machine->tables);
    g_free(machine);
}

static enum ending limit_reached(const Machine *machine)
{
    if (machine->graph->full || machine->trace->events->len >= TRACE_MAX_EVENTS ||
        machine->memory->bytes > MEMORY_MAX_BYTES)
        return ENDING_TOO_LARGE;
    return seconds_now() > machine->process->deadline ? ENDING_TIMED_OUT : ENDING_NONE;
}

static enum ending interpret(Machine *machine, const TraceOptions *options)
{
    for (Trace *trace = machine->trace;;) {
        if (++trace->instructions % INSTRUCTIONS_BETWEEN_CHECKS == 0) {
            enum ending limit = limit_reached(machine);
            if (limit != ENDING_NONE)
                return limit;
            if (trace->instructions % INSTRUCTIONS_BETWEEN_SYNCS == 0 && machine->process->has_company)
                machine_meet_other_threads(machine);
        }
        if (machine->merger)
            merger_arrive(machine);
        Instruction *instruction = machine_fetch(machine);
        if (instruction)
            instruction->executions++;
        if (instruction && machine_execute(machine, instruction)) {
            if (instruction->code->flow != FLOW_NEXT || machine->decision.condition.node)
                machine_record(machine, instruction);
            if (options->observer)
                options->observer(machine, instruction, options->observer_data);
        } else if (!machine_run_natively(machine, instruction)) {
            return machine->process->ending != ENDING_NONE ? machine->process->ending : ENDING_CRASHED;
        }
    }
}

/* Returns whether the traced thread read any of the input's bytes. */
static bool follow(Tracer *tracer, Process *process, const Syscall *call, Trace *trace, const TraceOptions *options)
{
    Machine *machine = machine_new(tracer, process, trace, options);
    trace->ending = ENDING_CRASHED;
    if (machine->arch->read_registers(process->thread, machine->context.bytes)) {
        machine->context.pc = register_bits(&machine->context, machine->arch->pc);
        hooks_resolve(machine);
        machine_note_syscall(machine, call, constant(call->args[2], 64));
        trace->ending = interpret(machine, options);
    }
    machine_collect_visits(machine);
    g_array_append_vals(trace->maps, machine->memory->maps->data, machine->memory->maps->len);
    bool read_bytes = machine->read_bytes;
    machine_free(machine);
    return read_bytes;
}

Trace *tracer_run(Tracer *tracer, GBytes *input, const TraceOptions *options, GError **error)
{
    double started = seconds_now();
    g_autoptr(Process) process = process_start(tracer->launcher, input, options->deadline, error);
    if (!process)
        return NULL;
    g_autoptr(Trace) trace = trace_new(input);
    Syscall call;
    trace->read_input = process_run_to_input(process, &call);
    trace->ending = process->ending;
    if (trace->read_input && !follow(tracer, process, &call, trace, options) && process->has_company &&
        tracer->launcher->size_is_input) {
        /* One thread asked for the size; another may do the reading. */
        tracer->launcher->size_is_input = false;
        g_clear_pointer(&process, process_free);
        return tracer_run(tracer, input, options, error);
    }
    trace->exit_status = process->exit_status;
    trace->seconds = seconds_now() - started;
    return g_steal_pointer(&trace);
}

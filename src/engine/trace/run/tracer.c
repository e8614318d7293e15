/* Runs the target to its first read of the input and interprets it from there. */
#include <inttypes.h>

#include "common/base/duration.h"
#include "common/base/log.h"
#include "engine/process/process_start.h"
#include "engine/trace/code_cache.h"
#include "engine/trace/control_flow.h"
#include "engine/trace/event_recording.h"
#include "engine/trace/execute.h"
#include "engine/trace/hook_placement.h"
#include "engine/trace/path_merging.h"
#include "engine/trace/run/float_mirror.h"
#include "engine/trace/run/handovers.h"
#include "engine/trace/run/hot_loops.h"
#include "engine/trace/run/native_step.h"
#include "engine/trace/run/opaque_calls.h"
#include "engine/trace/run/symbolic_input.h"
#include "engine/trace/run/threads.h"
#include "engine/trace/symbolic_loads.h"

enum {
    INSTRUCTIONS_BETWEEN_CHECKS = 1 << 12,
    /* A thread that spins must let the others run. One that decides on the input keeps its turn for longer. */
    INSTRUCTIONS_IN_A_TURN = 1 << 15,
    INSTRUCTIONS_IN_A_BUSY_TURN = 1 << 20,
    MAX_INSTRUCTIONS_FROM_SIZE_TO_READ = 1 << 22,
    MAX_CACHED_INSTRUCTIONS = 1 << 20,
    INSTRUCTIONS_AFTER_BYPASS = 1 << 15,
};

Tracer *tracer_new(Launcher *launcher)
{
    Tracer *tracer = g_new0(Tracer, 1);
    tracer->launcher = launcher;
    tracer->lifter = lifter_new(launcher->arch);
    tracer->flag_words = arch_words_with_role(launcher->arch, REGISTER_FLAGS);
    tracer->mirror_words = arch_words_with_role(launcher->arch, REGISTER_MIRROR);
    tracer->instructions = g_hash_table_new_full(NULL, NULL, NULL, instruction_free);
    tracer->module_hooks = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    tracer->tested_functions = g_hash_table_new(NULL, NULL);
    tracer->own_comparisons = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    tracer->keyword_tables = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    return tracer;
}

void tracer_free(Tracer *tracer)
{
    if (!tracer)
        return;
    lifter_free(tracer->lifter);
    g_hash_table_unref(tracer->instructions);
    g_hash_table_unref(tracer->module_hooks);
    g_hash_table_unref(tracer->tested_functions);
    g_hash_table_unref(tracer->own_comparisons);
    g_hash_table_unref(tracer->keyword_tables);
    g_free(tracer);
}

void tracer_note_selects(Tracer *tracer)
{
    tracer->notes_selects = true;
}

void tracer_bypass(Tracer *tracer, GHashTable *bypassed)
{
    tracer->bypassed = bypassed;
    tracer->stops_after_bypass = false;
}

void tracer_bypass_briefly(Tracer *tracer, GHashTable *bypassed)
{
    tracer->bypassed = bypassed;
    tracer->stops_after_bypass = true;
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
    machine->channels = channels_new(trace->graph);
    maps_collect_code(trace->maps, machine->memory->maps);
    machine->last_event_time = seconds_now();
    machine->fetched = g_ptr_array_new();
    machine->frames = g_array_new(false, false, sizeof(Frame));
    machine->sites = site_index_new();
    machine->hooks = g_hash_table_new(NULL, NULL);
    machine->tables = table_cache_new();
    machine->loop_counters.memory = machine->memory;
    machine->loop_counters.arch = machine->arch;
    machine->loop_counters.registers = machine->context.bytes;
    machine->merger = options->merge_towards ? merger_new(options->merge_towards) : NULL;
    return machine;
}

static void machine_free(Machine *machine)
{
    merger_free(machine->merger);
    channels_free(machine->channels);
    g_ptr_array_unref(machine->fetched);
    g_array_unref(machine->frames);
    g_hash_table_unref(machine->sites);
    g_hash_table_unref(machine->hooks);
    g_hash_table_unref(machine->tables);
    g_free(machine);
}

static void time_events(Machine *machine)
{
    if (machine->events_seen != machine->trace->events->len)
        machine->last_event_time = seconds_now();
    machine->events_seen = machine->trace->events->len;
}

static enum ending limit_reached(const Machine *machine)
{
    if (!machine->read_bytes && machine->trace->instructions >= MAX_INSTRUCTIONS_FROM_SIZE_TO_READ)
        return ENDING_TIMED_OUT;
    if (machine->tracer->stops_after_bypass && machine->last_bypass &&
        machine->trace->instructions > 2 * machine->last_bypass + INSTRUCTIONS_AFTER_BYPASS)
        return ENDING_TIMED_OUT;
    if (machine->merger && machine->graph->count > HEAVY_NODES)
        return ENDING_TIMED_OUT;
    if (machine->graph->full || machine->trace->events->len >= TRACE_MAX_EVENTS ||
        machine->memory->bytes > MEMORY_MAX_BYTES)
        return ENDING_TOO_LARGE;
    return seconds_now() > machine->process->deadline ? ENDING_TIMED_OUT : ENDING_NONE;
}

/* The present thread's turn. Its times are counts of instructions. */
typedef struct {
    pid_t thread;
    uint64_t started, last_event;
    CallWatch watch;
} Turn;

static bool is_turn_over(const Machine *machine, Turn *turn)
{
    uint64_t now = machine->trace->instructions;
    if (machine->events_seen != machine->trace->events->len)
        turn->last_event = now;
    return machine->process->has_other_tasks &&
           (now - turn->last_event >= INSTRUCTIONS_IN_A_TURN || now - turn->started >= INSTRUCTIONS_IN_A_BUSY_TURN);
}

static void note_turn(const Machine *machine, Turn *turn, bool has_yielded)
{
    if (turn->thread != machine->process->thread)
        turn->watch = (CallWatch){.in_runtime = true};
    if (turn->thread != machine->process->thread || has_yielded)
        turn->started = turn->last_event = machine->trace->instructions;
    turn->thread = machine->process->thread;
}

static enum ending ending_of(const Machine *machine)
{
    return machine->process->ending != ENDING_NONE ? machine->process->ending : ENDING_CRASHED;
}

static enum ending interpret(Machine *machine, Threads *threads, const TraceOptions *options)
{
    bool skip_is_due = false;
    Turn turn = {.thread = machine->process->thread};
    for (Trace *trace = machine->trace;;) {
        if (++trace->instructions % INSTRUCTIONS_BETWEEN_CHECKS == 0) {
            bool yields = is_turn_over(machine, &turn);
            time_events(machine);
            enum ending limit = limit_reached(machine);
            if (limit != ENDING_NONE)
                return limit;
            if (yields && !threads_yield(threads))
                return ending_of(machine);
            note_turn(machine, &turn, yields);
            skip_is_due = !options->observer && hot_loop_is_due(machine, options->patience);
        }
        if (machine->merger)
            merger_arrive(machine);
        Instruction *instruction = code_cache_fetch(machine);
        /* A hooked call must be seen to return, and libc's copies must keep their expressions. */
        if (G_UNLIKELY(skip_is_due) && instruction && !instruction->in_runtime &&
            !machine->context.concrete_call.hook && !machine->context.traced_call.hook) {
            skip_is_due = false;
            time_events(machine);
            if (instruction->executions > HOT_EXECUTIONS && hot_loop_is_due(machine, options->patience) &&
                !hot_loop_skip(machine))
                return machine->process->ending;
            continue;
        }
        if (instruction) {
            call_watch_step(&turn.watch, machine, instruction);
            instruction->last_run = trace->instructions;
            if (++instruction->executions <= HOT_EXECUTIONS)
                machine->streak_start = trace->instructions;
        }
        if (instruction && execute_instruction(machine, instruction)) {
            if (instruction->code->flow != FLOW_NEXT || machine->decision.condition.node)
                record_control_flow(machine, instruction);
            if (options->observer)
                options->observer(machine, instruction, options->observer_data);
            if (instruction->code->flow == FLOW_CALL && (machine->has_stripped_libc || !instruction->in_runtime))
                hooks_test_callee(machine);
            continue;
        }
        time_events(machine);
        enum handling handling = instruction ? instruction->code->handling : HANDLING_NATIVE;
        if (!(handling == HANDLING_SYSCALL    ? threads_run_syscall(threads)
              : handling == HANDLING_MIRRORED ? float_mirror_step(machine, instruction)
                                              : native_step(machine, instruction)))
            return ending_of(machine);
        note_turn(machine, &turn, false);
        if (handling == HANDLING_SYSCALL)
            turn.watch.last_syscall = trace->instructions;
    }
}

/* A shorter time is that of a candidate or of the job's end, and says nothing of the target. */
static void note_limit(Machine *machine)
{
    const Trace *trace = machine->trace;
    if (trace->ending == ENDING_TOO_LARGE)
        record_blind_spot(machine, BLIND_LIMIT, "the limit of a trace's memory, expressions or threads", (Value){0});
    else if (trace->ending == ENDING_TIMED_OUT && seconds_now() - machine->process->started > TRACE_MAX_SECONDS - 1)
        record_blind_spot(machine, BLIND_LIMIT, "the limit of a trace's time", (Value){0});
}

/* Returns whether the traced program read any of the input's bytes. */
static bool follow(Tracer *tracer, Process *process, const Syscall *call, Trace *trace, const TraceOptions *options)
{
    Machine *machine = machine_new(tracer, process, trace, options);
    Threads *threads = threads_new(machine);
    trace->ending = ENDING_CRASHED;
    if (process_read_registers(process, process->thread, machine->context.bytes)) {
        machine->context.pc = register_bits(&machine->context, machine->arch->pc);
        float_mirror_forget(machine);
        hooks_resolve(machine);
        symbolic_input_note_syscall(machine, call);
        if (process->has_other_tasks && !process->operations->follow_tasks)
            record_blind_spot(machine, BLIND_THREAD, "a target with threads or children under the emulator",
                              (Value){0});
        trace->ending = interpret(machine, threads, options);
    }
    if (trace->ending == ENDING_TIMED_OUT)
        trace->seconds = machine->last_event_time - process->started;
    note_limit(machine);
    handover_note_unread(machine);
    record_visits(machine);
    bool read_bytes = machine->read_bytes;
    threads_free(threads);
    machine_free(machine);
    return read_bytes;
}

static Trace *run_once(Tracer *tracer, GBytes *input, const TraceOptions *options, bool *only_sized, GError **error)
{
    g_autoptr(Process) process = process_start(tracer->launcher, input, options->deadline, error);
    if (!process)
        return NULL;
    Trace *trace = trace_new(input);
    Syscall call;
    bool attached = process_run_to_input(process, &call);
    trace->ending = process->ending;
    *only_sized = attached && !follow(tracer, process, &call, trace, options);
    trace->read_input = attached && (!*only_sized || trace->events->len > 0);
    trace->exit_status = process->exit_status;
    trace->total_seconds = seconds_now() - process->started;
    if (!attached || trace->ending != ENDING_TIMED_OUT)
        trace->seconds = trace->total_seconds;
    log_debug("traced %" PRIu64 " instructions in %.4f s: %" PRIu64 " native steps, %u skips, %u events, %u nodes",
              trace->instructions, trace->total_seconds, trace->native_steps, trace->skips, trace->events->len,
              trace->graph->count);
    return trace;
}

Trace *tracer_run(Tracer *tracer, GBytes *input, const TraceOptions *options, GError **error)
{
    bool only_sized = false;
    g_autoptr(Trace) trace = run_once(tracer, input, options, &only_sized, error);
    if (!only_sized || !tracer->launcher->size_is_input)
        return g_steal_pointer(&trace);
    /* The traced program only asked for the input's size. Another program may read it, or the read may come
     * much later; if so, later traces start at the read. */
    tracer->launcher->size_is_input = false;
    g_autoptr(Trace) from_read = run_once(tracer, input, options, &only_sized, NULL);
    bool read_elsewhere = from_read && from_read->read_input;
    tracer->launcher->size_is_input = !read_elsewhere;
    return read_elsewhere || (from_read && !trace->read_input) ? g_steal_pointer(&from_read) : g_steal_pointer(&trace);
}

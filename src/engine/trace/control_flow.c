#include "engine/trace/control_flow.h"

#include "engine/expr/expr_build.h"
#include "engine/expr/value_range.h"
#include "engine/trace/compared_words.h"
#include "engine/trace/event_recording.h"
#include "engine/trace/path_merging.h"

enum { NARROW_PASSES = 4, TEXT_LOAD_REACH = 32 };

/* Sends a bypassed checksum guard to its passing side. Returns whether the run would have taken the other. */
static bool bypass_guard(Machine *machine, const Instruction *instruction)
{
    Place wanted = bypassed_side(machine, instruction);
    Decision *decision = &machine->decision;
    if (!wanted || wanted == maps_place(machine->memory->maps, machine->context.pc))
        return false;
    decision->condition = constant(!decision->condition.bits, 1);
    machine->context.pc = decision->destinations[decision->condition.bits];
    return true;
}

/* Whether the condition tests a pointer, moved by an amount from the input, for null. On 32 bits, a comparison with a
 * magic number may look the same. */
static bool tests_for_null(const Machine *machine, Value condition)
{
    const Graph *graph = machine->graph;
    Value test = value_arg(graph, condition, 0), amount = value_arg(graph, test, 0), limit = value_arg(graph, test, 1);
    return value_op(graph, condition) == OP_NOT && value_op(graph, test) == OP_EQ && !limit.node &&
           amount.width == 64 && value_op(graph, amount) != OP_CONCAT && amount.bits <= UINT32_MAX &&
           limit.bits > INT64_MAX && -limit.bits > UINT32_MAX &&
           memory_load(machine->memory, amount.bits - limit.bits, 1, false, &(Value){0});
}

/*
 * A program that compares text a byte at a time shows one letter of a keyword in each run. So where a byte of the input
 * differs from one that was just loaded from elsewhere, the text from that address on is noted for the event.
 */
static void note_wanted_text(Machine *machine, Value condition)
{
    const Graph *graph = machine->graph;
    Value test = value_arg(graph, condition, 0), letter = value_arg(graph, test, 1);
    if (value_op(graph, condition) != OP_NOT || value_op(graph, test) != OP_EQ || letter.node ||
        letter.bits > G_MAXINT8 || !g_ascii_isprint((char)letter.bits))
        return;
    for (unsigned age = 1; age <= RECENT_BYTE_LOADS; age++) {
        const ByteLoad *load = &machine->byte_loads[(machine->byte_load_count - age) % RECENT_BYTE_LOADS];
        if (load->byte != letter.bits || machine->trace->instructions - load->instruction > TEXT_LOAD_REACH)
            continue;
        char text[TRACE_MAX_TEXT_BYTES + 1] = "";
        size_t length = 0;
        for (Value next; length < TRACE_MAX_TEXT_BYTES &&
                         memory_load(machine->memory, load->address + length, 1, true, &next) && !next.node &&
                         g_ascii_isprint((char)next.bits);)
            text[length++] = (char)next.bits;
        if (length > 1 && g_hash_table_size(machine->trace->wanted_texts) < TRACE_MAX_TEXTS)
            g_hash_table_insert(machine->trace->wanted_texts, GUINT_TO_POINTER(machine->trace->events->len - 1),
                                g_strdup(text));
        if (length > 1)
            note_compared_letter(machine, value_arg(graph, test, 0), load->address);
        return;
    }
}

static void follow_loop_counters(Machine *machine, Instruction *branch, Value decision)
{
    LoopCounters *counters = &machine->loop_counters;
    loop_counters_note_branch(counters, &branch->loop_test, decision, machine->trace->instructions);
    for (const StoredValue *label = counters->labels; label < counters->labels + counters->label_count; label++) {
        Value held = register_get(machine->graph, &machine->context, (unsigned)label->address, 64);
        if (!held.node || value_is_tentative(machine->graph, held))
            register_put(&machine->context, (unsigned)label->address, label->value);
    }
}

static void record_decision(Machine *machine, Instruction *instruction)
{
    Graph *graph = machine->graph;
    Value decision = machine->decision.condition;
    bool branch = instruction->code->flow == FLOW_BRANCH;
    Value condition =
        branch ? expr_as_observed(graph, decision) : expr_with_constant(graph, OP_EQ, decision, decision.bits);
    if (!condition.node || tests_for_null(machine, condition))
        return;
    if (!instruction->place) {
        record_assumption(machine, condition);
        return;
    }
    Event event = {
        .kind = branch ? EVENT_BRANCH : EVENT_JUMP,
        .condition = condition.node,
        .target = branch ? 0 : decision.node,
        .side = branch && decision.bits,
        .merged = machine->merger && merger_covers(machine, instruction),
    };
    if (value_is_tentative(graph, condition)) {
        if (branch && !instruction->in_runtime)
            record_sample(machine, instruction, event);
        return;
    }
    event.bypassed = branch && bypass_guard(machine, instruction);
    record_event(machine, instruction, event);
    if (!event.merged && !event.bypassed)
        range_assume(graph, condition);
    if (branch && !instruction->in_runtime)
        note_wanted_text(machine, condition);
    if (branch && !instruction->in_runtime && !machine->merger)
        follow_loop_counters(machine, instruction, decision);
}

/* Records a branch that is constant only because its operand is too narrow, as with too few digits. The folded
 * comparison is attributed to the next branch that runs. */
static void record_unreachable(Machine *machine, Instruction *instruction, Unreachable comparison)
{
    if (machine->decision.condition.node || instruction->code->flow != FLOW_BRANCH || instruction->in_runtime ||
        !instruction->place || instruction->executions > NARROW_PASSES)
        return;
    Value holds = graph_add(machine->graph, comparison.op, 1, comparison.left, comparison.right, (Value){0});
    Event event = {.kind = EVENT_NARROW_BRANCH,
                   .condition = expr_as_observed(machine->graph, holds).node,
                   .side = machine->decision.condition.bits & 1,
                   .merged = true};
    if (event.condition)
        record_event(machine, instruction, event);
}

static void leave_frame(Machine *machine)
{
    GArray *frames = machine->frames, *calls = machine->trace->calls;
    Call call = {g_array_index(frames, Frame, frames->len - 1).first_node, machine->graph->count,
                 machine->trace->events->len};
    if (call.end_node > call.first_node && calls->len < TRACE_MAX_CALLS)
        g_array_append_val(calls, call);
    g_array_set_size(frames, frames->len - 1);
}

/* A return through a link register may leave the stack as it was. */
static bool has_left(const Machine *machine, const Frame *frame)
{
    uint64_t sp = machine_sp(machine),
             after_call = (frame->call->address & ~ARCH_SECOND_HALF) + frame->call->code->length;
    return frame->sp < sp || (frame->sp == sp && machine->arch->link && machine->context.pc == after_call);
}

void record_returns(Machine *machine)
{
    GArray *frames = machine->frames;
    while (frames->len > 0 && has_left(machine, &g_array_index(frames, Frame, frames->len - 1)))
        leave_frame(machine);
}

void record_control_flow(Machine *machine, Instruction *instruction)
{
    const Decision *decision = &machine->decision;
    GArray *frames = machine->frames;
    if (decision->condition.node)
        record_decision(machine, instruction);
    enum flow flow = instruction->code->flow;
    if (G_UNLIKELY(machine->graph->unreachable.op != OP_CONST) && (flow == FLOW_BRANCH || flow == FLOW_CALL)) {
        record_unreachable(machine, instruction, machine->graph->unreachable);
        machine->graph->unreachable.op = OP_CONST;
    }
    switch (flow) {
    case FLOW_BRANCH:
        if (decision->condition.width == 1)
            instruction->destinations[decision->condition.bits] = machine->context.pc;
        break;
    case FLOW_CALL:
        g_array_append_vals(frames, &(Frame){machine_sp(machine), instruction, machine->graph->count}, 1);
        break;
    case FLOW_RETURN:
        record_returns(machine);
        break;
    default:
        break;
    }
}

void record_visits(Machine *machine)
{
    for (unsigned i = 0; i < machine->fetched->len; i++) {
        const Instruction *instruction = g_ptr_array_index(machine->fetched, i);
        Visit visit = {.place = instruction->place};
        for (unsigned side = 0; side < 2; side++) {
            if (instruction->destinations[side])
                visit.destinations[side] = maps_place(machine->trace->maps, instruction->destinations[side]);
        }
        if (instruction->executions > 0 && instruction->place)
            g_array_append_val(machine->trace->visits, visit);
    }
}

/* Writes down what the real path did: calls, sides taken, and the decisions that depended on the input. */
#include "engine/expr/expr_build.h"
#include "engine/expr/value_range.h"
#include "engine/trace/path_merging.h"

enum { NARROW_PASSES = 4 };

static guint hash_site(gconstpointer data)
{
    const Site *site = data;
    return (guint)(site->place * 31 + site->caller);
}

static gboolean sites_equal(gconstpointer a, gconstpointer b)
{
    const Site *x = a, *y = b;
    return x->place == y->place && x->caller == y->caller;
}

GHashTable *site_index_new(void)
{
    return g_hash_table_new_full(hash_site, sites_equal, g_free, NULL);
}

static Place caller_of(const Machine *machine, const Instruction *instruction)
{
    for (unsigned i = machine->frames->len; i-- > 0;) {
        const Instruction *call = g_array_index(machine->frames, Frame, i).call;
        if (!instruction->in_runtime || !call->in_runtime)
            return call->place;
    }
    return 0;
}

static uint32_t find_site(Machine *machine, Instruction *instruction)
{
    GArray *sites = machine->trace->sites;
    Site site = {.place = instruction->place, .caller = caller_of(machine, instruction)};
    if (!instruction->last_site || !sites_equal(&site, &g_array_index(sites, Site, instruction->last_site - 1)))
        instruction->last_site = GPOINTER_TO_UINT(g_hash_table_lookup(machine->sites, &site));
    if (!instruction->last_site) {
        site.in_runtime = instruction->in_runtime;
        for (unsigned side = 0; side < 2; side++)
            site.destinations[side] = instruction->code->flow == FLOW_BRANCH
                                          ? maps_place(machine->memory->maps, machine->decision.destinations[side])
                                          : select_side(site.place, side);
        g_array_append_val(sites, site);
        instruction->last_site = sites->len;
        g_hash_table_insert(machine->sites, g_memdup2(&site, sizeof site), GUINT_TO_POINTER(sites->len));
    }
    return instruction->last_site - 1;
}

void machine_assume(Machine *machine, Value condition)
{
    Event event = {.kind = EVENT_ASSUMPTION, .condition = condition.node};
    if (condition.bits && value_reads_bytes(machine->graph, condition) && !machine->speculating)
        g_array_append_val(machine->trace->events, event);
}

static Place forced_side(const Machine *machine, const Instruction *instruction)
{
    GHashTable *forced = machine->tracer->forced;
    return forced ? GPOINTER_TO_SIZE(g_hash_table_lookup(forced, GSIZE_TO_POINTER(instruction->place))) : 0;
}

static void append_event(Machine *machine, Instruction *instruction, Event event)
{
    if (event.forced)
        machine->forced_at = machine->trace->instructions;
    event.site = find_site(machine, instruction);
    event.execution = instruction->executions;
    Site *site = &g_array_index(machine->trace->sites, Site, event.site);
    site->passes_taken += event.side;
    site->turns += site->passes > 0 && event.side != site->last_side;
    site->last_side = event.side;
    uint32_t offset = graph_node(machine->graph, event.condition)->first;
    event.entry = site->passes > 0 && offset == site->last_offset ? (uint8_t)MIN(site->last_entry + 1, UINT8_MAX) : 0;
    site->last_offset = offset;
    site->last_entry = event.entry;
    event.pass = ++site->passes;
    g_array_append_val(machine->trace->events, event);
}

Value machine_select(Machine *machine, Instruction *instruction, Value holds)
{
    Graph *graph = machine->graph;
    Value condition = expr_as_observed(graph, expr_extract(graph, holds, 0, 1));
    const Node *node = graph_node(graph, condition.node),
               *test = node->op == OP_NOT ? graph_node(graph, node->arg[0]) : node;
    Place wanted = forced_side(machine, instruction);
    bool is_equation = (test->op == OP_EQ || test->op == OP_AND) && node->first < node->last;
    if (!condition.node || instruction->in_runtime || !(wanted || is_equation))
        return holds;
    if (!machine->speculating)
        append_event(machine, instruction,
                     (Event){.kind = EVENT_SELECT,
                             .condition = condition.node,
                             .side = holds.bits & 1,
                             .merged = !wanted,
                             .forced = wanted && wanted != select_side(instruction->place, holds.bits & 1)});
    return wanted ? constant(wanted == select_side(instruction->place, true), holds.width) : holds;
}

/* Returns whether the branch had to be turned. */
static bool force(Machine *machine, const Instruction *instruction)
{
    Place wanted = forced_side(machine, instruction);
    Decision *decision = &machine->decision;
    if (!wanted || wanted == maps_place(machine->memory->maps, machine->context.pc))
        return false;
    decision->condition = constant(!decision->condition.bits, 1);
    machine->context.pc = decision->destinations[decision->condition.bits];
    return true;
}

/* Whether it asks if a pointer, moved by an amount from the input, is null. On 32 bits, a magic number may look so. */
static bool tests_for_null(const Machine *machine, Value condition)
{
    const Graph *graph = machine->graph;
    Value test = value_arg(graph, condition, 0), amount = value_arg(graph, test, 0), limit = value_arg(graph, test, 1);
    return value_op(graph, condition) == OP_NOT && value_op(graph, test) == OP_EQ && !limit.node &&
           amount.width == 64 && value_op(graph, amount) != OP_CONCAT && amount.bits <= UINT32_MAX &&
           limit.bits > INT64_MAX && -limit.bits > UINT32_MAX &&
           memory_load(machine->memory, amount.bits - limit.bits, 1, false, &(Value){0});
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
        machine_assume(machine, condition);
        return;
    }
    Event event = {
        .kind = branch ? EVENT_BRANCH : EVENT_JUMP,
        .condition = condition.node,
        .target = branch ? 0 : decision.node,
        .side = branch && decision.bits,
        .merged = machine->merger && merger_covers(machine, instruction),
    };
    event.forced = branch && force(machine, instruction);
    append_event(machine, instruction, event);
    if (!event.merged && !event.forced)
        range_assume(graph, condition);
}

/* The branch looks constant, but is not for an input with, say, more digits. A comparison is put down to the next one.
 */
static void record_unreachable(Machine *machine, Instruction *instruction, Unreachable comparison)
{
    if (machine->decision.condition.node || instruction->code->flow != FLOW_BRANCH || instruction->in_runtime ||
        !instruction->place || instruction->executions > NARROW_PASSES)
        return;
    Value holds = graph_add(machine->graph, comparison.op, 1, comparison.left, comparison.right, (Value){0});
    Event event = {.kind = EVENT_BRANCH,
                   .condition = expr_as_observed(machine->graph, holds).node,
                   .side = machine->decision.condition.bits & 1,
                   .merged = true,
                   .too_narrow = true};
    if (event.condition)
        append_event(machine, instruction, event);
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

void machine_record(Machine *machine, Instruction *instruction)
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
        while (frames->len > 0 && has_left(machine, &g_array_index(frames, Frame, frames->len - 1)))
            leave_frame(machine);
        break;
    default:
        break;
    }
}

void machine_collect_visits(Machine *machine)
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

#include "engine/trace/execute.h"

#include "engine/expr/expr_build.h"
#include "engine/trace/event_recording.h"
#include "engine/trace/function_hooks.h"
#include "engine/trace/liveness.h"
#include "engine/trace/symbolic_loads.h"
#include "engine/trace/vector_words.h"

enum {
    MAX_UNDO = 16,
    RUNS_BEFORE_TRIMMING = 16,
    MAX_INDEXED_STORES = 16,       /* of one instruction; with more, it fills a table and sets no single slots */
    INDEXED_STORE_REACH = 1 << 16, /* instructions */
};

typedef struct {
    unsigned count;
    struct {
        unsigned offset;
        Value old;
    } puts[MAX_UNDO];
} Undo;

static bool give_up(Machine *machine, const Undo *undo)
{
    for (unsigned i = undo->count; i-- > 0;)
        register_put(&machine->context, undo->puts[i].offset, undo->puts[i].old);
    return false;
}

static Value call_helper(Machine *machine, const Micro *micro, const Value *slots)
{
    typedef uint64_t (*Helper)(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);
    const Value *arguments = slots + micro->a;
    uint64_t bits[ARCH_MAX_ARGUMENTS] = {0};
    NodeId symbolic = 0;
    for (unsigned i = 0; i < micro->offset; i++) {
        bits[i] = arguments[i].bits;
        symbolic |= arguments[i].node;
    }
    Helper helper;
    memcpy(&helper, &slots[micro->b].bits, sizeof helper);
    Value result = constant(helper(bits[0], bits[1], bits[2], bits[3], bits[4], bits[5]), micro->width);
    Value expression = symbolic ? machine->arch->helper(machine->graph, micro->op, arguments) : result;
    for (unsigned i = 0; !expression.width && i < micro->offset; i++)
        record_blind_instruction(machine, arguments[i]);
    return expression.width == result.width && expression.bits == result.bits ? expression : result;
}

static bool follows_indexed_stores(const Machine *machine, const Instruction *instruction)
{
    return !instruction->in_runtime && !machine->merger && !machine->context.concrete_call.hook;
}

static bool load(Machine *machine, Instruction *instruction, const Micro *micro, Value *slots)
{
    const Code *code = instruction->code;
    Value address = slots[micro->a], *result = &slots[micro->result];
    if (!memory_load(machine->memory, address.bits + micro->offset, micro->width / 8u,
                     !machine->context.concrete_call.hook, result))
        return false;
    bool is_hot = instruction->executions > HOT_EXECUTIONS;
    if (is_hot && result->node && value_is_tentative(machine->graph, *result))
        result->node = 0;
    /* An instruction that also stores updates a counter, as in AFL++'s map, unless it stores a return address. */
    if (G_UNLIKELY(address.node))
        *result = symbolic_load(machine, address, *result,
                                micro->kind == MICRO_LOAD && (!code->stores || code->flow == FLOW_CALL));
    else if (G_UNLIKELY(machine->indexed_stores.count) && !is_hot && follows_indexed_stores(machine, instruction))
        *result = indexed_stores_load(&machine->indexed_stores, machine->graph, address.bits + micro->offset, *result);
    if (G_UNLIKELY(micro->kind == MICRO_LOAD_PART) && micro->offset == 0 && !is_hot && !instruction->in_runtime)
        vector_words_note_load(machine, address.bits);
    if (result->node)
        machine->last_symbolic_load = machine->trace->instructions;
    else if (micro->width == 8 && !code->stores)
        machine->byte_loads[machine->byte_load_count++ % RECENT_BYTE_LOADS] =
            (ByteLoad){address.bits + micro->offset, machine->trace->instructions, (uint8_t)result->bits};
    return true;
}

static void note_indexed_store(Machine *machine, Instruction *instruction, Value address, uint32_t offset, Value value)
{
    IndexedStores *kept = &machine->indexed_stores;
    uint64_t now = machine->trace->instructions;
    if (now - machine->last_indexed_store > INDEXED_STORE_REACH)
        kept->count = 0;
    if (instruction->executions == MAX_INDEXED_STORES + 1)
        indexed_stores_drop(kept, instruction);
    if (address.node && offset == 0 && instruction->executions <= MAX_INDEXED_STORES &&
        follows_indexed_stores(machine, instruction) &&
        indexed_stores_add(kept, machine->memory, instruction, address, value, &instruction->index_range))
        machine->last_indexed_store = now;
    else
        indexed_stores_overwrite(kept, address.bits + offset, value.width / 8u);
}

static bool store(Machine *machine, Instruction *instruction, const Micro *micro, const Value *slots)
{
    Value address = slots[micro->a], value = slots[micro->b];
    if (G_UNLIKELY(machine->loop_counters.watching) && !machine->context.concrete_call.hook)
        loop_counters_note_store(&machine->loop_counters, address.bits + micro->offset, value,
                                 machine->trace->instructions);
    if (G_UNLIKELY(address.node || machine->indexed_stores.count))
        note_indexed_store(machine, instruction, address, micro->offset, value);
    return memory_store(machine->memory, address.bits + micro->offset, value);
}

/* In libc, a bit scan tells where a vector search found its byte. The position is concretised, since its expression
 * would spread to every later pointer. */
static Value find_bit(Machine *machine, const Instruction *instruction, enum op op, Value mask)
{
    Graph *graph = machine->graph;
    if (!mask.node || !instruction->in_runtime)
        return expr_unary(graph, op, mask.width, mask);
    Value position = expr_unary(graph, op, mask.width, constant(mask.bits, mask.width));
    unsigned width = (unsigned)MIN(position.bits + 1, mask.width);
    Value looked_at = expr_extract(graph, mask, op == OP_CTZ ? 0 : mask.width - width, width);
    record_concretisation(machine, looked_at);
    return position;
}

bool execute_micros(Machine *machine, Instruction *instruction)
{
    const Code *code = instruction->code;
    Context *context = &machine->context;
    Graph *graph = machine->graph;
    Value *slots = &g_array_index(machine->tracer->lifter->slots, Value, 0);
    Undo undo;
    undo.count = 0;
    for (const Micro *micro = code->micros;; micro++) {
        const Value *a = &slots[micro->a];
        switch (micro->kind) {
        case MICRO_GET:
            slots[micro->result] = register_get(graph, context, micro->offset, micro->width);
            break;
        case MICRO_GET_BITS:
            slots[micro->result] = constant(register_bits(context, micro->offset), micro->width);
            break;
        case MICRO_OP_BITS:
            slots[micro->result] = constant(
                op_apply(micro->op, micro->width, a->width, a->bits, slots[micro->b].bits, slots[micro->c].bits),
                micro->width);
            break;
        case MICRO_PUT_UNDOABLE:
            if (undo.count == MAX_UNDO)
                return give_up(machine, &undo);
            undo.puts[undo.count].offset = micro->offset;
            undo.puts[undo.count++].old = constant(register_bits(context, micro->offset), a->width);
            register_put(context, micro->offset, *a);
            break;
        case MICRO_PUT:
            register_put(context, micro->offset, *a);
            break;
        case MICRO_LOAD:
        case MICRO_LOAD_PART:
            if (!load(machine, instruction, micro, slots))
                return give_up(machine, &undo);
            break;
        case MICRO_STORE:
            if (!store(machine, instruction, micro, slots))
                return give_up(machine, &undo);
            break;
        case MICRO_OP:
            slots[micro->result] = expr_make(graph, micro->op, micro->width, *a, slots[micro->b], slots[micro->c]);
            break;
        case MICRO_FIND_BIT:
            slots[micro->result] = find_bit(machine, instruction, micro->op, *a);
            break;
        case MICRO_HELPER:
            slots[micro->result] = call_helper(machine, micro, slots);
            break;
        case MICRO_SELECT:
            /* A folded comparison before a select is a clamp, as in MIN(byte, 1000), and tells nothing of the next
             * branch. */
            if (graph->unreachable.op != OP_EQ)
                graph->unreachable.op = OP_CONST;
            slots[micro->result] = a->node ? record_select(machine, instruction, *a) : *a;
            break;
        case MICRO_GIVE_UP:
            if (a->bits)
                return give_up(machine, &undo);
            break;
        case MICRO_LEAVE:
            if (!a->bits)
                break;
            machine->decision = (Decision){0};
            context->pc = slots[micro->b].bits;
            return true;
        case MICRO_BRANCH:
            machine->decision = (Decision){*a, {slots[micro->c].bits, slots[micro->b].bits}};
            context->pc = machine->decision.destinations[a->bits];
            return true;
        default:
            machine->decision.condition = *a;
            context->pc = a->bits;
            return true;
        }
    }
}

/* The stack pointer decides, so that a call left by an exception or longjmp() ends too. */
static bool has_returned(const Machine *machine, const HookedCall *call)
{
    return call->hook && (machine_sp(machine) > call->sp ||
                          (machine->context.pc == call->return_address && machine_sp(machine) == call->sp));
}

bool execute_instruction(Machine *machine, Instruction *instruction)
{
    const Code *code = instruction->code;
    const HookedCall *concrete_call = &machine->context.concrete_call;
    if (G_UNLIKELY(instruction->hook) && !concrete_call->hook)
        hook_enter(machine, instruction->hook);
    if (G_UNLIKELY(code->handling != HANDLING_INTERPRET) &&
        (code->handling != HANDLING_ATOMIC || machine->process->has_free_tasks))
        return false;
    if (G_UNLIKELY(instruction->runs_before_trim < RUNS_BEFORE_TRIMMING) &&
        ++instruction->runs_before_trim == RUNS_BEFORE_TRIMMING)
        liveness_trim(machine, instruction);
    if (!execute_micros(machine, instruction))
        return false;
    if (has_returned(machine, concrete_call))
        hook_leave(machine);
    if (G_UNLIKELY(has_returned(machine, &machine->context.traced_call)))
        hook_leave_traced(machine);
    return true;
}

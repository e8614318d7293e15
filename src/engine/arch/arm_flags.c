#include "engine/arch/arm_flags.h"

#include "engine/arch/byte_order.h"
#include "engine/expr/expr_build.h"

#define CRC32_POLYNOMIAL 0xEDB88320u

/* In the order of libVEX's ARMG_CC_OP_*. ARM64 has the first six, each but COPY in two widths. */
enum operation { COPY, ADD, SUB, ADC, SBB, LOGIC, MUL, MUL_LONG };

/* Bits of the status register. */
enum flag { V = 28, C, Z, N };

typedef struct {
    enum operation operation;
    Value a, b, old;
} Thunk;

unsigned arm_find_helper(const char *name)
{
    static const char *const endings[] = {
        [ARM_CONDITION] = "_condition",
        [ARM_CARRY] = "_flag_c",
        [ARM_OVERFLOW] = "_flag_v",
        [ARM_ALL_FLAGS] = "_nzcv",
        [ARM_CRC] = "crc32b",
        "crc32h",
        "crc32w",
        "crc32x",
        [ARM_CRC_C] = "crc32cb",
        "crc32ch",
        "crc32cw",
        "crc32cx",
    };
    for (unsigned i = ARM_CONDITION; i < G_N_ELEMENTS(endings); i++) {
        if (g_str_has_suffix(name, endings[i]))
            return i;
    }
    return ARM_NO_HELPER;
}

static Value old_bit(Graph *g, const Thunk *t, unsigned bit)
{
    return expr_extract(g, t->old, bit, 1);
}

static Value result_of(Graph *g, const Thunk *t)
{
    unsigned width = t->a.width;
    switch (t->operation) {
    case ADD:
        return expr_binary(g, OP_ADD, t->a, t->b);
    case SUB:
        return expr_binary(g, OP_SUB, t->a, t->b);
    case ADC:
        return expr_binary(g, OP_ADD, expr_binary(g, OP_ADD, t->a, t->b), expr_zext(g, old_bit(g, t, 0), width));
    case SBB:
        return expr_binary(g, OP_SUB, expr_binary(g, OP_SUB, t->a, t->b),
                           expr_zext(g, expr_not(g, old_bit(g, t, 0)), width));
    case MUL_LONG:
        return expr_concat(g, t->b, t->a);
    default:
        return t->a;
    }
}

static Value at_least(Graph *g, enum op less, Value a, Value b)
{
    return expr_not(g, expr_binary(g, less, a, b));
}

static Value carry_of(Graph *g, const Thunk *t)
{
    Value a = t->a, b = t->operation == ADD || t->operation == ADC ? expr_not(g, t->b) : t->b;
    switch (t->operation) {
    case ADD:
        return expr_binary(g, OP_ULT, b, a);
    case SUB:
        return at_least(g, OP_ULT, a, b);
    case ADC:
    case SBB:
        return expr_ite(g, old_bit(g, t, 0), at_least(g, OP_ULT, a, b), expr_binary(g, OP_ULT, b, a));
    case LOGIC:
        return expr_extract(g, b, 0, 1);
    default:
        return old_bit(g, t, 1);
    }
}

static Value overflow_of(Graph *g, const Thunk *t)
{
    if (t->operation >= LOGIC)
        return old_bit(g, t, 0);
    Value a = expr_sign(g, t->a), differ = expr_binary(g, OP_XOR, a, expr_sign(g, t->b));
    return expr_binary(g, OP_AND, t->operation == SUB || t->operation == SBB ? differ : expr_not(g, differ),
                       expr_binary(g, OP_XOR, a, expr_sign(g, result_of(g, t))));
}

static Value flag_of(Graph *g, const Thunk *t, enum flag flag)
{
    if (t->operation == COPY)
        return expr_extract(g, t->a, flag, 1);
    switch (flag) {
    case N:
        return expr_sign(g, result_of(g, t));
    case Z:
        return t->operation == SUB ? expr_binary(g, OP_EQ, t->a, t->b)
                                   : expr_with_constant(g, OP_EQ, result_of(g, t), 0);
    case C:
        return carry_of(g, t);
    default:
        return overflow_of(g, t);
    }
}

/* Conditions come in pairs; the odd one is the negation. */
static Value even_condition(Graph *g, const Thunk *t, unsigned pair)
{
    enum { EQUAL, CARRY, MINUS, OVERFLOW, HIGHER, AT_LEAST, GREATER };
    static const enum flag plain[] = {[EQUAL] = Z, [CARRY] = C, [MINUS] = N, [OVERFLOW] = V};
    bool compared = t->operation == SUB;
    if (pair < HIGHER)
        return flag_of(g, t, plain[pair]);
    if (pair == AT_LEAST)
        return compared ? at_least(g, OP_SLT, t->a, t->b)
                        : expr_not(g, expr_binary(g, OP_XOR, flag_of(g, t, N), flag_of(g, t, V)));
    if (compared)
        return expr_binary(g, pair == HIGHER ? OP_ULT : OP_SLT, t->b, t->a);
    return expr_binary(g, OP_AND, even_condition(g, t, pair == HIGHER ? CARRY : AT_LEAST),
                       expr_not(g, flag_of(g, t, Z)));
}

static Value condition_of(Graph *g, const Thunk *t, unsigned code)
{
    if (code >= ARM_ALWAYS)
        return constant(1, 1);
    /* A comparison of floats sets the flags to one of four constants, each of which settles the condition. */
    if (t->operation == COPY && t->a.node && graph_node(g, t->a.node)->choices) {
        /* The plainer expression is of the condition that unordered floats fail. */
        if (condition_of(g, &(Thunk){COPY, .a = constant(1u << C | 1u << V, 32)}, code).bits)
            return expr_not(g, condition_of(g, t, code ^ 1));
        return expr_ite(g, value_arg(g, t->a, 0), condition_of(g, &(Thunk){COPY, .a = value_arg(g, t->a, 1)}, code),
                        condition_of(g, &(Thunk){COPY, .a = value_arg(g, t->a, 2)}, code));
    }
    Value holds = even_condition(g, t, code / 2);
    return code % 2 ? expr_not(g, holds) : holds;
}

static Value all_flags_of(Graph *g, const Thunk *t)
{
    Value all = constant(0, V);
    for (unsigned flag = V; flag <= N; flag++)
        all = expr_concat(g, flag_of(g, t, flag), all);
    return all;
}

/* What the value is when the condition holds, or fails. */
static Value arm_of(Graph *g, Value value, Value condition, bool holds)
{
    if (value_op(g, value) == OP_ZEXT)
        return expr_zext(g, arm_of(g, value_arg(g, value, 0), condition, holds), value.width);
    bool chooses = value_op(g, value) == OP_ITE && value_same(value_arg(g, value, 0), condition);
    return chooses ? value_arg(g, value, holds ? 1 : 2) : value;
}

static Value flags_helper(Graph *g, unsigned helper, const Value *arguments, bool is_arm64);

/* After a conditional compare, even the operation depends on the input. */
static Value either_operation(Graph *g, unsigned helper, const Value *arguments, bool is_arm64)
{
    Value condition = value_arg(g, arguments[0], 0), sides[2];
    for (unsigned holds = 0; holds < 2; holds++) {
        Value chosen[4];
        for (size_t i = 0; i < G_N_ELEMENTS(chosen); i++)
            chosen[i] = arm_of(g, arguments[i], condition, holds);
        sides[holds] = flags_helper(g, helper, chosen, is_arm64);
    }
    return expr_ite(g, condition, sides[1], sides[0]);
}

static Value flags_helper(Graph *g, unsigned helper, const Value *arguments, bool is_arm64)
{
    if (arguments[0].node && graph_node(g, arguments[0].node)->choices)
        return either_operation(g, helper, arguments, is_arm64);
    unsigned number = arguments[0].bits & 15, width = is_arm64 && number % 2 == 0 ? 64 : 32;
    Thunk thunk = {is_arm64 ? (number + 1) / 2 : number, expr_extract(g, arguments[1], 0, width),
                   expr_extract(g, arguments[2], 0, width), arguments[3]};
    if (helper == ARM_CONDITION)
        return condition_of(g, &thunk, arguments[0].bits >> 4 & 15);
    return helper == ARM_ALL_FLAGS ? all_flags_of(g, &thunk) : flag_of(g, &thunk, helper == ARM_CARRY ? C : V);
}

Value arm_helper(Graph *graph, unsigned helper, const Value *arguments)
{
    return helper ? expr_zext(graph, flags_helper(graph, helper, arguments, false), 32) : (Value){0};
}

static Value crc32(Graph *g, Value data, Value state)
{
    for (unsigned bit = 0; bit < data.width; bit++) {
        Value feeds = expr_binary(g, OP_XOR, expr_extract(g, state, 0, 1), expr_extract(g, data, bit, 1));
        state = expr_binary(g, OP_XOR, expr_with_constant(g, OP_LSHR, state, 1),
                            expr_ite(g, feeds, constant(CRC32_POLYNOMIAL, 32), constant(0, 32)));
    }
    return state;
}

Value arm64_helper(Graph *graph, unsigned helper, const Value *arguments)
{
    if (helper < ARM_CRC)
        return helper ? expr_zext(graph, flags_helper(graph, helper, arguments, true), 64) : (Value){0};
    Value state = expr_extract(graph, arguments[0], 0, 32);
    Value data = expr_extract(graph, arguments[1], 0, 8u << (helper - ARM_CRC) % 4);
    return expr_zext(
        graph,
        helper < ARM_CRC_C ? crc32(graph, data, state) : expr_make(graph, OP_CRC32C, 32, data, state, (Value){0}), 64);
}

void arm_set_flags(uint8_t *record, uint32_t status)
{
    memset(record, 0, 4 * sizeof(uint64_t));
    state_set(record, 8, status >> V << V);
}

static uint64_t evaluate(HelperModel model, unsigned helper, const uint8_t *record, unsigned condition)
{
    Value arguments[4];
    for (unsigned i = 0; i < G_N_ELEMENTS(arguments); i++)
        arguments[i] = constant(state_get(record, 8 * i), 64);
    arguments[0].bits |= condition << 4;
    return model(NULL, helper, arguments).bits;
}

uint32_t arm_flags(HelperModel model, const uint8_t *record)
{
    return (uint32_t)evaluate(model, ARM_ALL_FLAGS, record, 0);
}

bool arm_condition_holds(HelperModel model, const uint8_t *record, unsigned condition)
{
    return evaluate(model, ARM_CONDITION, record, condition);
}

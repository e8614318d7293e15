/* libVEX's pure x86-64 helpers as expressions: the lazy condition codes, crc32, pclmul and psadbw. */
#include <string.h>

#include "engine/arch/amd64.h"
#include "engine/expr/expr_build.h"

enum helper { NO_HELPER, CONDITION, CARRY, ALL_FLAGS, CRC_8, CRC_16, CRC_32, CRC_64, PCLMUL, PSADBW };

static const char *const helper_names[] = {
    [CONDITION] = "amd64g_calculate_condition",
    [CARRY] = "amd64g_calculate_rflags_c",
    [ALL_FLAGS] = "amd64g_calculate_rflags_all",
    [CRC_8] = "amd64g_calc_crc32b",
    [CRC_16] = "amd64g_calc_crc32w",
    [CRC_32] = "amd64g_calc_crc32l",
    [CRC_64] = "amd64g_calc_crc32q",
    [PCLMUL] = "amd64g_calculate_pclmul",
    [PSADBW] = "amd64g_calculate_mmx_psadbw",
};

/* In the order of libVEX's AMD64G_CC_OP_*, which it does not install: four widths each, from ANDN on two. */
enum operation { ADD, SUB, ADC, SBB, LOGIC, INC, DEC, SHL, SHR, ROL, ROR, UMUL, SMUL, ANDN, BLSI, BLSMSK, BLSR, COPY };

/* Bits of RFLAGS. */
enum flag { CF = 0, PF = 2, AF = 4, ZF = 6, SF = 7, OF = 11 };

/* The last instruction that set the flags: its operands or result, and the flags before it. */
typedef struct {
    enum operation operation;
    Value a, b, old;
} Thunk;

unsigned amd64_find_helper(const char *name)
{
    for (unsigned i = CONDITION; i < G_N_ELEMENTS(helper_names); i++) {
        if (strcmp(name, helper_names[i]) == 0)
            return i;
    }
    return NO_HELPER;
}

static bool read_thunk(Graph *g, const Value *arguments, Thunk *thunk)
{
    uint64_t index = arguments[0].bits - 1, narrow = 4 * (uint64_t)ANDN;
    unsigned width = 64;
    if (arguments[0].bits == 0) {
        thunk->operation = COPY;
    } else if (index < narrow) {
        thunk->operation = (enum operation)(index / 4);
        width = 8u << index % 4;
    } else if (index < narrow + 2 * (uint64_t)(COPY - ANDN)) {
        thunk->operation = (enum operation)(ANDN + (index - narrow) / 2);
        width = 32u << index % 2;
    } else {
        return false;
    }
    thunk->a = expr_extract(g, arguments[1], 0, width);
    thunk->b = expr_extract(g, arguments[2], 0, width);
    thunk->old = arguments[3];
    if (thunk->operation == ADC || thunk->operation == SBB)
        thunk->b = expr_binary(g, OP_XOR, thunk->b, expr_zext(g, expr_extract(g, thunk->old, CF, 1), width));
    return true;
}

static Value result_of(Graph *g, const Thunk *t)
{
    enum op op = t->operation == ADD || t->operation == ADC ? OP_ADD : OP_SUB;
    switch (t->operation) {
    case ADD:
    case SUB:
        return expr_binary(g, op, t->a, t->b);
    case ADC:
    case SBB:
        return expr_binary(g, op, expr_binary(g, op, t->a, t->b),
                           expr_zext(g, expr_extract(g, t->old, CF, 1), t->a.width));
    case UMUL:
    case SMUL:
        return expr_binary(g, OP_MUL, t->a, t->b);
    default:
        return t->a;
    }
}

static Value is_zero(Graph *g, Value value)
{
    return expr_with_constant(g, OP_EQ, value, 0);
}

/* a < b, or a <= b when the old carry is set. */
static Value below_with_carry(Graph *g, const Thunk *t, Value a, Value b)
{
    return expr_ite(g, expr_extract(g, t->old, CF, 1), expr_not(g, expr_binary(g, OP_ULT, b, a)),
                    expr_binary(g, OP_ULT, a, b));
}

static Value carry_of(Graph *g, const Thunk *t)
{
    switch (t->operation) {
    case ADD:
        return expr_binary(g, OP_ULT, expr_not(g, t->b), t->a);
    case SUB:
        return expr_binary(g, OP_ULT, t->a, t->b);
    case ADC:
        return below_with_carry(g, t, result_of(g, t), t->a);
    case SBB:
        return below_with_carry(g, t, t->a, t->b);
    case INC:
    case DEC:
        return expr_extract(g, t->old, CF, 1);
    case SHL:
        return expr_sign(g, t->b);
    case SHR:
        return expr_extract(g, t->b, 0, 1);
    case ROL:
        return expr_extract(g, t->a, 0, 1);
    case ROR:
        return expr_sign(g, t->a);
    case UMUL:
        return expr_not(g, is_zero(g, expr_binary(g, OP_UMULH, t->a, t->b)));
    case SMUL:
        return expr_not(g, expr_binary(g, OP_EQ, expr_binary(g, OP_SMULH, t->a, t->b),
                                       expr_sext(g, expr_sign(g, result_of(g, t)), t->a.width)));
    case BLSI:
        return expr_not(g, is_zero(g, t->b));
    case BLSMSK:
    case BLSR:
        return is_zero(g, t->b);
    default:
        return constant(0, 1);
    }
}

static Value signs_differ(Graph *g, Value a, Value b)
{
    return expr_binary(g, OP_XOR, expr_sign(g, a), expr_sign(g, b));
}

static Value overflow_of(Graph *g, const Thunk *t)
{
    unsigned width = t->a.width;
    switch (t->operation) {
    case ADD:
    case ADC:
        return expr_binary(g, OP_AND, expr_not(g, signs_differ(g, t->a, t->b)), signs_differ(g, t->a, result_of(g, t)));
    case SUB:
    case SBB:
        return expr_binary(g, OP_AND, signs_differ(g, t->a, t->b), signs_differ(g, t->a, result_of(g, t)));
    case INC:
    case DEC:
        return expr_with_constant(g, OP_EQ, t->a, sign_bit(width) - (t->operation == DEC));
    case SHL:
    case SHR:
        return signs_differ(g, t->a, t->b);
    case ROL:
    case ROR:
        return signs_differ(g, t->a, expr_extract(g, t->a, t->operation == ROL ? 0 : width - 2, 1));
    case UMUL:
    case SMUL:
        return carry_of(g, t);
    default:
        return constant(0, 1);
    }
}

static Value half_carry_of(Graph *g, const Thunk *t)
{
    if (t->operation == INC || t->operation == DEC)
        return expr_with_constant(g, OP_EQ, expr_extract(g, t->a, 0, 4), t->operation == INC ? 0 : 15);
    if (t->operation > SBB)
        return constant(0, 1);
    return expr_extract(g, expr_binary(g, OP_XOR, result_of(g, t), expr_binary(g, OP_XOR, t->a, t->b)), AF, 1);
}

static Value flag_of(Graph *g, const Thunk *t, enum flag flag)
{
    if (t->operation == COPY)
        return expr_extract(g, t->a, flag, 1);
    if (flag == CF || flag == OF)
        return flag == CF ? carry_of(g, t) : overflow_of(g, t);
    if (t->operation == ROL || t->operation == ROR)
        return expr_extract(g, t->old, flag, 1);
    if (flag == AF)
        return half_carry_of(g, t);
    if (flag == ZF && t->operation == SUB)
        return expr_binary(g, OP_EQ, t->a, t->b);
    Value result = result_of(g, t);
    if (flag == SF)
        return expr_sign(g, result);
    if (flag == ZF)
        return t->operation == BLSMSK ? constant(0, 1) : is_zero(g, result);
    if (t->operation >= ANDN)
        return constant(0, 1);
    return expr_not(g, expr_extract(g, expr_unary(g, OP_POPCOUNT, 8, expr_extract(g, result, 0, 8)), 0, 1));
}

/* Condition codes come in pairs; the odd one is the negation. */
static Value condition_of(Graph *g, const Thunk *t, unsigned pair)
{
    enum { OVERFLOW, BELOW, ZERO, BELOW_OR_EQUAL, SIGN, PARITY, LESS, LESS_OR_EQUAL };
    static const enum flag plain[] = {[OVERFLOW] = OF, [BELOW] = CF, [ZERO] = ZF, [SIGN] = SF, [PARITY] = PF};
    bool compared = t->operation == SUB;
    switch (pair) {
    case BELOW_OR_EQUAL:
        return compared ? expr_not(g, expr_binary(g, OP_ULT, t->b, t->a))
                        : expr_binary(g, OP_OR, flag_of(g, t, CF), flag_of(g, t, ZF));
    case LESS:
        return compared ? expr_binary(g, OP_SLT, t->a, t->b)
                        : expr_binary(g, OP_XOR, flag_of(g, t, SF), flag_of(g, t, OF));
    case LESS_OR_EQUAL:
        return compared ? expr_not(g, expr_binary(g, OP_SLT, t->b, t->a))
                        : expr_binary(g, OP_OR, condition_of(g, t, LESS), flag_of(g, t, ZF));
    default:
        return flag_of(g, t, plain[pair]);
    }
}

/* A comparison of floats sets the flags to one of four constants, each of which settles the condition. */
static Value code_holds(Graph *g, const Thunk *t, unsigned code)
{
    bool chosen = t->operation == COPY && t->a.node && graph_node(g, t->a.node)->choices;
    /* Unordered floats satisfy the even codes; negating those gives the plainer expression. */
    if (chosen && code % 2 == 0)
        return expr_not(g, code_holds(g, t, code + 1));
    if (chosen)
        return expr_ite(g, value_arg(g, t->a, 0),
                        code_holds(g, &(Thunk){.operation = COPY, .a = value_arg(g, t->a, 1)}, code),
                        code_holds(g, &(Thunk){.operation = COPY, .a = value_arg(g, t->a, 2)}, code));
    Value holds = condition_of(g, t, code / 2);
    return code % 2 ? expr_not(g, holds) : holds;
}

static Value all_flags_of(Graph *g, const Thunk *t)
{
    static const enum flag flags[] = {PF, AF, ZF, SF, OF};
    Value all = flag_of(g, t, CF);
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        all = expr_concat(g, flag_of(g, t, flags[i]), expr_zext(g, all, flags[i]));
    return all;
}

static Value flags_helper(Graph *g, enum helper helper, const Value *arguments)
{
    Thunk thunk;
    if (!read_thunk(g, helper == CONDITION ? arguments + 1 : arguments, &thunk))
        return (Value){0};
    if (helper != CONDITION)
        return expr_zext(g, helper == CARRY ? flag_of(g, &thunk, CF) : all_flags_of(g, &thunk), 64);
    return expr_zext(g, code_holds(g, &thunk, arguments[0].bits & 15), 64);
}

/* Against zero, this is how compilers sum bytes. */
static Value sum_of_distances(Graph *g, Value a, Value b)
{
    Value sum = constant(0, 64);
    for (unsigned lowest = 0; lowest < 64; lowest += 8) {
        Value x = expr_extract(g, a, lowest, 8), y = expr_extract(g, b, lowest, 8);
        if (!x.node && x.bits == 0) {
            x = y;
            y = constant(0, 8);
        }
        Value distance =
            expr_ite(g, expr_binary(g, OP_ULT, x, y), expr_binary(g, OP_SUB, y, x), expr_binary(g, OP_SUB, x, y));
        sum = expr_binary(g, OP_ADD, sum, expr_zext(g, distance, 64));
    }
    return sum;
}

Value amd64_helper(Graph *graph, unsigned helper, const Value *arguments)
{
    if (helper == NO_HELPER)
        return (Value){0};
    if (helper <= ALL_FLAGS)
        return flags_helper(graph, helper, arguments);
    if (helper == PSADBW)
        return sum_of_distances(graph, arguments[0], arguments[1]);
    if (helper == PCLMUL)
        return expr_binary(graph, arguments[2].bits ? OP_CLMUL_HIGH : OP_CLMUL_LOW, arguments[0], arguments[1]);
    Value data = expr_extract(graph, arguments[1], 0, 8u << (helper - CRC_8));
    return expr_zext(graph, expr_make(graph, OP_CRC32C, 32, data, expr_extract(graph, arguments[0], 0, 32), (Value){0}),
                     64);
}

/* The floating-point instructions of MIPS32 release 2, all mirrored. */
#include "engine/arch/mips_fields.h"

enum opcode { SPECIAL, COP1 = 17, COP1X = 19, LWC1 = 49, LDC1 = 53, SWC1 = 57, SDC1 = 61 };
enum kind { MFC1, MFHC1 = 3, MTC1, MTHC1 = 7, SINGLE = 16, DOUBLE, WORD = 20 };
// clang-format off
enum function {
    MOVCI = 1, DIV = 3, SQRT, ABS, MOV, NEG, ROUND_W = 12, FLOOR_W = 15, MOVCF = 17, MOVZ, MOVN, CVT_S = 32, CVT_D,
    CVT_W = 36, COMPARE = 48,
};
// clang-format on
enum indexed { LDXC1 = 1, SWXC1 = 8, SDXC1, MADD = 32 };
enum { UNORDERED = 1, EQUAL = 2, LESS = 4 };

static unsigned offset_of(unsigned index, unsigned width)
{
    return MIPS_FLOATS + 4 * (width == 64 ? index & ~1u : index);
}

static Slot get_float(const Fields *f, unsigned index, unsigned width)
{
    return emit_get(f->e, offset_of(index, width), width);
}

static void put_float(const Fields *f, unsigned index, Slot value)
{
    emit_put(f->e, offset_of(index, slot_width(f->e, value)), value);
}

Slot mips_float_condition(const Fields *f, unsigned field)
{
    return emit_with_constant(f->e, OP_EQ, emit_get(f->e, MIPS_CONDITIONS + field / 4, 8), field & 1);
}

static void lift_access(const Fields *f, Slot address, unsigned index, unsigned width, bool stores)
{
    if (stores)
        emit_store(f->e, address, get_float(f, index, width));
    else
        put_float(f, index, emit_load(f->e, address, width));
}

static void lift_comparison(const Fields *f, Slot a, Slot b)
{
    Emitter *e = f->e;
    /* Being unordered or less is not being greater or equal, which is plainer to solve. */
    bool negates = f->function & UNORDERED;
    unsigned wanted = negates ? ~f->function : f->function;
    Slot holds = negates ? emit_binary(e, OP_FLT, b, a) : emit_constant(e, 0, 1);
    if (wanted & EQUAL)
        holds = emit_binary(e, OP_OR, holds, emit_binary(e, OP_FEQ, a, b));
    if (wanted & LESS)
        holds = emit_binary(e, OP_OR, holds, emit_binary(e, OP_FLT, a, b));
    emit_put(e, MIPS_CONDITIONS + f->shift / 4, emit_op(e, OP_ZEXT, 8, negates ? emit_not(e, holds) : holds, 0));
}

static Slot move_if(const Fields *f, Slot value)
{
    Emitter *e = f->e;
    Slot holds = f->function == MOVCF ? mips_float_condition(f, f->rt) : emit_with_constant(e, OP_EQ, get(f, f->rt), 0);
    return emit_ite(e, f->function == MOVN ? emit_not(e, holds) : holds, value,
                    get_float(f, f->shift, slot_width(e, value)));
}

/* A float that is out of range gives the largest integer. */
static Slot to_word(const Fields *f, Slot value, enum rounding rounding)
{
    Slot word = emit_op(f->e, OP_TO_INT, 32, value, number(f, rounding));
    return emit_ite(f->e, emit_with_constant(f->e, OP_EQ, word, sign_bit(32)), number(f, INT32_MAX), word);
}

static Slot result_of(const Fields *f, Slot a, unsigned width)
{
    static const uint8_t roundings[] = {ROUND_NEAREST, ROUND_TO_ZERO, ROUND_UP, ROUND_DOWN};
    Emitter *e = f->e;
    unsigned function = f->function;
    if (function == CVT_S || function == CVT_D)
        return emit_op(e, f->rs == WORD ? OP_FROM_INT : OP_FRESIZE, function == CVT_S ? 32 : 64, a, 0);
    if (function == CVT_W || (function >= ROUND_W && function <= FLOOR_W))
        return to_word(f, a, roundings[function % 4]);
    if (function <= DIV)
        return emit_binary(e, OP_FADD + function, a, get_float(f, f->rt, width));
    if (function == ABS || function == NEG)
        return emit_with_constant(e, function == ABS ? OP_AND : OP_XOR, a, sign_bit(width) - (function == ABS));
    if (function >= MOVCF && function <= MOVN)
        return move_if(f, a);
    return function == SQRT  ? emit_op(e, OP_FSQRT, width, a, 0)
           : function == MOV ? a
                             : emit_constant(e, UINT64_MAX, width);
}

static void lift_cop1(const Fields *f)
{
    unsigned kind = f->rs, width = kind == DOUBLE ? 64 : 32, half = kind % 4 == MFHC1 ? f->rd | 1 : f->rd;
    if (kind == MFC1 || kind == MFHC1) {
        put(f, f->rt, get_float(f, half, 32));
    } else if (kind == MTC1 || kind == MTHC1) {
        put_float(f, half, get(f, f->rt));
    } else if (kind != SINGLE && kind != DOUBLE && kind != WORD) {
        f->e->unsupported = true;
    } else if (f->function >= COMPARE) {
        Slot a = get_float(f, f->rd, width);
        lift_comparison(f, a, get_float(f, f->rt, width));
    } else {
        put_float(f, f->shift, result_of(f, get_float(f, f->rd, width), width));
    }
}

static void lift_cop1x(const Fields *f)
{
    Emitter *e = f->e;
    unsigned function = f->function, width = function & 1 ? 64 : 32;
    if (function % 8 > 1 || (function > SDXC1 && function < MADD)) {
        e->unsupported = true;
    } else if (function < MADD) {
        Slot base = get(f, f->rs), address = emit_binary(e, OP_ADD, base, get(f, f->rt));
        lift_access(f, address, function >= SWXC1 ? f->rd : f->shift, width, function >= SWXC1);
    } else {
        Slot factor = get_float(f, f->rd, width), product = emit_binary(e, OP_FMUL, factor, get_float(f, f->rt, width));
        Slot sum = emit_binary(e, function & 8 ? OP_FSUB : OP_FADD, product, get_float(f, f->rs, width));
        put_float(f, f->shift, function & 16 ? emit_with_constant(e, OP_XOR, sum, sign_bit(width)) : sum);
    }
}

bool mips_lift_float(const Fields *f)
{
    Emitter *e = f->e;
    unsigned opcode = f->opcode;
    if (opcode == COP1) {
        lift_cop1(f);
    } else if (opcode == COP1X) {
        lift_cop1x(f);
    } else if (opcode == LWC1 || opcode == LDC1 || opcode == SWC1 || opcode == SDC1) {
        Slot address = emit_binary(e, OP_ADD, get(f, f->rs), immediate(f));
        lift_access(f, address, f->rt, opcode == LDC1 || opcode == SDC1 ? 64 : 32, opcode >= SWC1);
    } else if (opcode == SPECIAL && f->function == MOVCI) {
        Slot holds = mips_float_condition(f, f->rt), then = get(f, f->rs);
        put(f, f->rd, emit_ite(e, holds, then, get(f, f->rd)));
    } else {
        return false;
    }
    e->head->handling = HANDLING_MIRRORED;
    return true;
}

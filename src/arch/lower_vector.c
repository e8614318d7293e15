/* libVEX's vector operations, lane by lane. */
#include "arch/emit.h"

enum { MAX_LANES = 32 };

enum form {
    UNKNOWN,
    /* Each lane from the same lane of a and b. */
    PLAIN,
    MASK,         /* all ones where op(a, b) */
    MASK_SWAPPED, /* all ones where op(b, a) */
    MASK_AT_MOST, /* floats: a <= b */
    MASK_UNORDERED,
    MINIMUM, /* by the comparison op */
    MAXIMUM,
    SATURATE_UNSIGNED,
    SATURATE_SIGNED,
    AVERAGE,
    /* Lanes that move, or change width. */
    SHIFT, /* by one count */
    MULTIPLY_EVEN,
    INTERLEAVE_LOW,
    INTERLEAVE_HIGH,
    EVEN_LANES,
    ODD_LANES,
    NARROW_UNSIGNED, /* signed lanes, saturated to half their width */
    NARROW_SIGNED,
    PERMUTE,
    PERMUTE_OR_ZERO,
    SIGN_BITS,
};

enum { LOWEST_LANE = 1, AFTER_ROUNDING_MODE = 2 };

typedef struct {
    uint8_t form, op, lane, options;
} Rule;

#define RULE(name, form, op, lane) [Iop_##name] = {form, op, lane, 0}
#define BYTES(name, sign, form, op) RULE(name##8##sign##x16, form, op, 8), RULE(name##8##sign##x32, form, op, 8)
#define WORDS(name, sign, form, op) RULE(name##16##sign##x8, form, op, 16), RULE(name##16##sign##x16, form, op, 16)
#define LONGS(name, sign, form, op) RULE(name##32##sign##x4, form, op, 32), RULE(name##32##sign##x8, form, op, 32)
#define QUADS(name, sign, form, op) RULE(name##64##sign##x2, form, op, 64), RULE(name##64##sign##x4, form, op, 64)
#define SMALL(...) BYTES(__VA_ARGS__), WORDS(__VA_ARGS__)
#define ALL(...) SMALL(__VA_ARGS__), LONGS(__VA_ARGS__), QUADS(__VA_ARGS__)
#define BITWISE(name, op) RULE(name##V128, PLAIN, op, 64), RULE(name##V256, PLAIN, op, 64)
#define SHUFFLE(name, form)                                                                                            \
    RULE(name##8x16, form, 0, 8), RULE(name##16x8, form, 0, 16), RULE(name##32x4, form, 0, 32),                        \
        RULE(name##16x4, form, 0, 16)
#define FLOATS(name, form, op, options)                                                                                \
    [Iop_##name##32F0x4] = {form, op, 32, LOWEST_LANE}, [Iop_##name##64F0x2] = {form, op, 64, LOWEST_LANE},            \
    [Iop_##name##32Fx4] = {form, op, 32, options}, [Iop_##name##64Fx2] = {form, op, 64, options}
#define ARITHMETIC(name, op)                                                                                           \
    FLOATS(name, PLAIN, op, AFTER_ROUNDING_MODE), [Iop_##name##32Fx8] = {PLAIN, op, 32, AFTER_ROUNDING_MODE},          \
                                                  [Iop_##name##64Fx4] = {PLAIN, op, 64, AFTER_ROUNDING_MODE}

// clang-format off
static const Rule rules[Iop_LAST] = {
    BITWISE(And, OP_AND), BITWISE(Or, OP_OR), BITWISE(Xor, OP_XOR), BITWISE(Not, OP_NOT),
    ALL(Add, , PLAIN, OP_ADD), ALL(Sub, , PLAIN, OP_SUB), WORDS(Mul, , PLAIN, OP_MUL), LONGS(Mul, , PLAIN, OP_MUL),
    WORDS(MulHi, U, PLAIN, OP_UMULH), WORDS(MulHi, S, PLAIN, OP_SMULH),
    ALL(CmpEQ, , MASK, OP_EQ), ALL(CmpGT, S, MASK_SWAPPED, OP_SLT),
    SMALL(Min, U, MINIMUM, OP_ULT), LONGS(Min, U, MINIMUM, OP_ULT),
    SMALL(Min, S, MINIMUM, OP_SLT), LONGS(Min, S, MINIMUM, OP_SLT),
    SMALL(Max, U, MAXIMUM, OP_ULT), LONGS(Max, U, MAXIMUM, OP_ULT),
    SMALL(Max, S, MAXIMUM, OP_SLT), LONGS(Max, S, MAXIMUM, OP_SLT),
    SMALL(QAdd, U, SATURATE_UNSIGNED, OP_ADD), SMALL(QSub, U, SATURATE_UNSIGNED, OP_SUB),
    SMALL(QAdd, S, SATURATE_SIGNED, OP_ADD), SMALL(QSub, S, SATURATE_SIGNED, OP_SUB), SMALL(Avg, U, AVERAGE, 0),
    WORDS(ShlN, , SHIFT, OP_SHL), LONGS(ShlN, , SHIFT, OP_SHL), QUADS(ShlN, , SHIFT, OP_SHL),
    WORDS(ShrN, , SHIFT, OP_LSHR), LONGS(ShrN, , SHIFT, OP_LSHR), QUADS(ShrN, , SHIFT, OP_LSHR),
    WORDS(SarN, , SHIFT, OP_ASHR), LONGS(SarN, , SHIFT, OP_ASHR),
    RULE(SarN8x16, SHIFT, OP_ASHR, 8), RULE(SarN64x2, SHIFT, OP_ASHR, 64), RULE(SarN8x8, SHIFT, OP_ASHR, 8),
    RULE(SarN16x4, SHIFT, OP_ASHR, 16), RULE(SarN32x2, SHIFT, OP_ASHR, 32), RULE(ShlN8x8, SHIFT, OP_SHL, 8),
    RULE(ShlN32x2, SHIFT, OP_SHL, 32), RULE(ShrN32x2, SHIFT, OP_LSHR, 32),
    RULE(Add16x4, PLAIN, OP_ADD, 16), RULE(Add32x2, PLAIN, OP_ADD, 32), RULE(Sub8x8, PLAIN, OP_SUB, 8),
    RULE(Sub16x4, PLAIN, OP_SUB, 16), RULE(Sub32x2, PLAIN, OP_SUB, 32),
    RULE(MullEven32Ux4, MULTIPLY_EVEN, OP_ZEXT, 32), RULE(MullEven32Sx4, MULTIPLY_EVEN, OP_SEXT, 32),
    SHUFFLE(InterleaveLO, INTERLEAVE_LOW), RULE(InterleaveLO64x2, INTERLEAVE_LOW, 0, 64),
    SHUFFLE(InterleaveHI, INTERLEAVE_HIGH), RULE(InterleaveHI64x2, INTERLEAVE_HIGH, 0, 64),
    RULE(InterleaveLO32x2, INTERLEAVE_LOW, 0, 32), RULE(InterleaveHI32x2, INTERLEAVE_HIGH, 0, 32),
    SHUFFLE(CatEvenLanes, EVEN_LANES), SHUFFLE(CatOddLanes, ODD_LANES),
    RULE(QNarrowBin16Sto8Ux16, NARROW_UNSIGNED, 0, 16), RULE(QNarrowBin32Sto16Ux8, NARROW_UNSIGNED, 0, 32),
    RULE(QNarrowBin16Sto8Sx16, NARROW_SIGNED, 0, 16), RULE(QNarrowBin32Sto16Sx8, NARROW_SIGNED, 0, 32),
    RULE(Perm8x8, PERMUTE, 0, 8), RULE(Perm8x16, PERMUTE, 0, 8), RULE(Perm32x4, PERMUTE, 0, 32),
    RULE(Perm32x8, PERMUTE, 0, 32), RULE(PermOrZero8x8, PERMUTE_OR_ZERO, 0, 8),
    RULE(PermOrZero8x16, PERMUTE_OR_ZERO, 0, 8), RULE(GetMSBs8x8, SIGN_BITS, 0, 8), RULE(GetMSBs8x16, SIGN_BITS, 0, 8),
    ARITHMETIC(Add, OP_FADD), ARITHMETIC(Sub, OP_FSUB), ARITHMETIC(Mul, OP_FMUL), ARITHMETIC(Div, OP_FDIV),
    FLOATS(Sqrt, PLAIN, OP_FSQRT, AFTER_ROUNDING_MODE), [Iop_I32StoF32x4] = {PLAIN, OP_FROM_INT, 32, AFTER_ROUNDING_MODE},
    FLOATS(Min, MINIMUM, OP_FLT, 0), FLOATS(Max, MAXIMUM, OP_FLT, 0), FLOATS(CmpEQ, MASK, OP_FEQ, 0),
    FLOATS(CmpLT, MASK, OP_FLT, 0), FLOATS(CmpLE, MASK_AT_MOST, 0, 0), FLOATS(CmpUN, MASK_UNORDERED, 0, 0),
};
// clang-format on

static Slot lane_of(Emitter *e, const Parts *vector, unsigned width, unsigned index)
{
    if (vector->count == 0)
        return 0;
    return emit_extract(e, vector->part[index * width / 64], index * width % 64, width);
}

static Parts join_lanes(Emitter *e, const Slot *lanes, unsigned count)
{
    Parts joined = {0};
    for (unsigned i = 0; i < count; i++) {
        Slot *last = &joined.part[joined.count ? joined.count - 1 : 0];
        if (joined.count == 0 || slot_width(e, *last) == 64)
            joined.part[joined.count++] = lanes[i];
        else
            *last = emit_concat(e, lanes[i], *last);
    }
    return joined;
}

/* Clamps a signed value to the range of a narrower one. */
static Slot saturate(Emitter *e, Slot value, unsigned width, bool is_signed)
{
    uint64_t lowest = is_signed ? 0 - sign_bit(width) : 0, highest = width_mask(width - is_signed);
    Slot too_high = emit_binary(e, OP_SLT, emit_constant(e, highest, slot_width(e, value)), value);
    Slot clamped = emit_ite(e, too_high, emit_constant(e, highest, width), emit_extract(e, value, 0, width));
    return emit_ite(e, emit_with_constant(e, OP_SLT, value, lowest), emit_constant(e, lowest, width), clamped);
}

static Slot widened(Emitter *e, enum op op, enum op extension, Slot a, Slot b)
{
    unsigned width = 2 * slot_width(e, a);
    a = emit_op(e, extension, width, a, 0);
    return emit_binary(e, op, a, emit_op(e, extension, width, b, 0));
}

static Slot comparison(Emitter *e, const Rule *rule, Slot a, Slot b)
{
    if (rule->form == MASK_AT_MOST)
        return emit_binary(e, OP_OR, emit_binary(e, OP_FLT, a, b), emit_binary(e, OP_FEQ, a, b));
    if (rule->form == MASK_UNORDERED)
        return emit_not(e, emit_binary(e, OP_AND, emit_binary(e, OP_FEQ, a, a), emit_binary(e, OP_FEQ, b, b)));
    bool swapped = rule->form == MASK_SWAPPED || rule->form == MAXIMUM;
    return emit_binary(e, rule->op, swapped ? b : a, swapped ? a : b);
}

static Slot combine(Emitter *e, const Rule *rule, Slot a, Slot b)
{
    switch (rule->form) {
    case PLAIN:
        return emit_binary(e, rule->op, a, b);
    case MINIMUM:
    case MAXIMUM:
        return emit_ite(e, comparison(e, rule, a, b), a, b);
    case SATURATE_UNSIGNED:
        return saturate(e, widened(e, rule->op, OP_ZEXT, a, b), rule->lane, false);
    case SATURATE_SIGNED:
        return saturate(e, widened(e, rule->op, OP_SEXT, a, b), rule->lane, true);
    case AVERAGE:
        return emit_extract(e, emit_with_constant(e, OP_ADD, widened(e, OP_ADD, OP_ZEXT, a, b), 1), 1, rule->lane);
    default:
        return emit_op(e, OP_SEXT, rule->lane, comparison(e, rule, a, b), 0);
    }
}

static Slot select_lane(Emitter *e, const Rule *rule, const Parts *vector, Slot index)
{
    unsigned width = rule->lane, within_part = (unsigned)__builtin_ctz(64 / width);
    Parts choice = *vector;
    for (unsigned bit = within_part; choice.count > 1; bit++) {
        Slot upper = emit_extract(e, index, bit, 1);
        choice.count /= 2;
        for (size_t i = 0; i < choice.count; i++)
            choice.part[i] = emit_ite(e, upper, choice.part[2 * i + 1], choice.part[2 * i]);
    }
    Slot shift =
        emit_with_constant(e, OP_MUL, emit_op(e, OP_ZEXT, 8, emit_extract(e, index, 0, within_part), 0), width);
    Slot lane = emit_extract(e, emit_binary(e, OP_LSHR, choice.part[0], shift), 0, width);
    if (rule->form == PERMUTE)
        return lane;
    return emit_ite(e, emit_extract(e, index, width - 1, 1), emit_constant(e, 0, width), lane);
}

/* Lane i of the result, where a and b have `count` lanes each. Where both give lanes, b's come first. */
static Slot result_lane(Emitter *e, const Rule *rule, const Parts *a, const Parts *b, unsigned count, unsigned i)
{
    unsigned width = rule->lane;
    switch (rule->form) {
    case SHIFT:
        return emit_binary(e, rule->op, lane_of(e, a, width, i), b->part[0]);
    case MULTIPLY_EVEN:
        return widened(e, OP_MUL, rule->op, lane_of(e, a, width, 2 * i), lane_of(e, b, width, 2 * i));
    case INTERLEAVE_LOW:
    case INTERLEAVE_HIGH:
        return lane_of(e, i % 2 ? a : b, width, i / 2 + (rule->form == INTERLEAVE_HIGH ? count / 2 : 0));
    case EVEN_LANES:
    case ODD_LANES:
        return lane_of(e, 2 * i < count ? b : a, width, 2 * i % count + (rule->form == ODD_LANES));
    case NARROW_UNSIGNED:
    case NARROW_SIGNED:
        return saturate(e, lane_of(e, i < count ? b : a, width, i % count), width / 2, rule->form == NARROW_SIGNED);
    case PERMUTE:
    case PERMUTE_OR_ZERO:
        return select_lane(e, rule, a, lane_of(e, b, width, i));
    case SIGN_BITS:
        return emit_extract(e, lane_of(e, a, width, i), width - 1, 1);
    default:
        if (i > 0 && rule->options & LOWEST_LANE)
            return lane_of(e, a, width, i);
        return combine(e, rule, lane_of(e, a, width, i), lane_of(e, b, width, i));
    }
}

bool lower_vector(Emitter *e, IROp op, const Parts *args, Parts *result)
{
    const Rule *rule = &rules[op];
    if (rule->form == UNKNOWN)
        return false;
    /* For SSE arithmetic, libVEX passes a mode that is always to nearest. */
    if (rule->form == PLAIN && op_is_float(rule->op))
        emit_require_default_rounding(e);
    if (rule->options & AFTER_ROUNDING_MODE)
        args++;
    unsigned count = args[0].count * 64 / rule->lane, results = count;
    if (rule->form == MULTIPLY_EVEN)
        results /= 2;
    else if (rule->form == NARROW_UNSIGNED || rule->form == NARROW_SIGNED)
        results *= 2;
    Slot lanes[MAX_LANES];
    for (unsigned i = 0; i < results; i++)
        lanes[i] = result_lane(e, rule, &args[0], &args[1], count, i);
    *result = join_lanes(e, lanes, results);
    return true;
}

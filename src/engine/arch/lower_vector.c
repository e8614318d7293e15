/* libVEX's vector operations, lane by lane. */
#include "engine/arch/emit_ops.h"

enum { MAX_LANES = 32 };

enum form {
    UNKNOWN,
    /* Each lane from the same lane of a and b. */
    PLAIN,
    MASK,         /* all ones where op(a, b) */
    MASK_SWAPPED, /* all ones where op(b, a) */
    MASK_AT_MOST, /* floats: a <= b */
    MASK_UNORDERED,
    MASK_NOT_ZERO,
    MINIMUM, /* by the comparison op */
    MAXIMUM,
    SATURATE_UNSIGNED,
    SATURATE_SIGNED,
    AVERAGE,
    HALVE, /* op on the lanes, one bit wider, without its lowest bit */
    MAGNITUDE,
    SHIFT_EACH,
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
    /* With one argument, or lanes of another width than the result's. */
    WIDEN,
    MULTIPLY_LONG,
    TRUNCATE,
    REVERSE, /* within groups of `op` lanes */
    DUPLICATE,
    SHIFT_WHOLE, /* by whole bytes, to the left if op is OP_SHL */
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
#define NEON(name, sign, form, op)                                                                                     \
    RULE(name##8##sign##x8, form, op, 8), RULE(name##16##sign##x4, form, op, 16),                                      \
        RULE(name##32##sign##x2, form, op, 32), RULE(name##8##sign##x16, form, op, 8),                                 \
        RULE(name##16##sign##x8, form, op, 16), RULE(name##32##sign##x4, form, op, 32)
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

/* Those that ARM adds; some repeat a rule above. */
static const Rule arm_rules[Iop_LAST] = {
    NEON(Add, , PLAIN, OP_ADD), NEON(Sub, , PLAIN, OP_SUB), NEON(Mul, , PLAIN, OP_MUL), NEON(CmpEQ, , MASK, OP_EQ),
    NEON(CmpGT, U, MASK_SWAPPED, OP_ULT), NEON(CmpGT, S, MASK_SWAPPED, OP_SLT), NEON(Abs, , MAGNITUDE, 0),
    NEON(Min, U, MINIMUM, OP_ULT), NEON(Min, S, MINIMUM, OP_SLT), NEON(Max, U, MAXIMUM, OP_ULT),
    NEON(Max, S, MAXIMUM, OP_SLT), NEON(ShlN, , SHIFT, OP_SHL), NEON(ShrN, , SHIFT, OP_LSHR),
    NEON(CmpNEZ, , MASK_NOT_ZERO, 0), NEON(Dup, , DUPLICATE, 0), NEON(Clz, , PLAIN, OP_CLZ),
    RULE(Sh8Ux16, SHIFT_EACH, OP_LSHR, 8), RULE(Sh16Ux8, SHIFT_EACH, OP_LSHR, 16), RULE(Sh32Ux4, SHIFT_EACH, OP_LSHR, 32),
    RULE(Sh8Sx16, SHIFT_EACH, OP_ASHR, 8), RULE(Sh16Sx8, SHIFT_EACH, OP_ASHR, 16), RULE(Sh32Sx4, SHIFT_EACH, OP_ASHR, 32),
    RULE(CmpGT64Ux2, MASK_SWAPPED, OP_ULT, 64), RULE(CmpNEZ64x2, MASK_NOT_ZERO, 0, 64),
    RULE(Sh64Ux2, SHIFT_EACH, OP_LSHR, 64), RULE(Sh64Sx2, SHIFT_EACH, OP_ASHR, 64),
    RULE(Cnt8x8, PLAIN, OP_POPCOUNT, 8), RULE(Cnt8x16, PLAIN, OP_POPCOUNT, 8),
    RULE(Add8x4, PLAIN, OP_ADD, 8), RULE(Sub8x4, PLAIN, OP_SUB, 8), RULE(Add16x2, PLAIN, OP_ADD, 16),
    RULE(Sub16x2, PLAIN, OP_SUB, 16), RULE(HAdd8Ux4, HALVE, OP_ADD, 8), RULE(HSub8Ux4, HALVE, OP_SUB, 8),
    RULE(QAdd8Ux4, SATURATE_UNSIGNED, OP_ADD, 8), RULE(QSub8Ux4, SATURATE_UNSIGNED, OP_SUB, 8),
    RULE(Widen8Uto16x8, WIDEN, OP_ZEXT, 8), RULE(Widen16Uto32x4, WIDEN, OP_ZEXT, 16), RULE(Widen32Uto64x2, WIDEN, OP_ZEXT, 32),
    RULE(Widen8Sto16x8, WIDEN, OP_SEXT, 8), RULE(Widen16Sto32x4, WIDEN, OP_SEXT, 16), RULE(Widen32Sto64x2, WIDEN, OP_SEXT, 32),
    RULE(Mull8Ux8, MULTIPLY_LONG, OP_ZEXT, 8), RULE(Mull16Ux4, MULTIPLY_LONG, OP_ZEXT, 16),
    RULE(Mull32Ux2, MULTIPLY_LONG, OP_ZEXT, 32), RULE(Mull8Sx8, MULTIPLY_LONG, OP_SEXT, 8),
    RULE(Mull16Sx4, MULTIPLY_LONG, OP_SEXT, 16), RULE(Mull32Sx2, MULTIPLY_LONG, OP_SEXT, 32),
    RULE(NarrowUn16to8x8, TRUNCATE, 0, 16), RULE(NarrowUn32to16x4, TRUNCATE, 0, 32), RULE(NarrowUn64to32x2, TRUNCATE, 0, 64),
    RULE(Reverse8sIn16_x8, REVERSE, 2, 8), RULE(Reverse8sIn32_x4, REVERSE, 4, 8), RULE(Reverse8sIn64_x2, REVERSE, 8, 8),
    RULE(Reverse16sIn32_x4, REVERSE, 2, 16), RULE(Reverse16sIn64_x2, REVERSE, 4, 16), RULE(Reverse32sIn64_x2, REVERSE, 2, 32),
    RULE(Reverse8sIn16_x4, REVERSE, 2, 8), RULE(Reverse8sIn32_x2, REVERSE, 4, 8), RULE(Reverse8sIn64_x1, REVERSE, 8, 8),
    RULE(Reverse8sIn32_x1, REVERSE, 4, 8), RULE(ShlV128, SHIFT_WHOLE, OP_SHL, 8), RULE(ShrV128, SHIFT_WHOLE, OP_LSHR, 8),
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
    if (rule->form == MASK_NOT_ZERO)
        return emit_not(e, emit_with_constant(e, OP_EQ, a, 0));
    if (rule->form == MASK_UNORDERED)
        return emit_not(e, emit_binary(e, OP_AND, emit_binary(e, OP_FEQ, a, a), emit_binary(e, OP_FEQ, b, b)));
    bool swapped = rule->form == MASK_SWAPPED || rule->form == MAXIMUM;
    return emit_binary(e, rule->op, swapped ? b : a, swapped ? a : b);
}

/* By the signed lowest byte of the count: to the left, or by `right`. */
static Slot shift_either_way(Emitter *e, enum op right, Slot value, Slot count)
{
    count = emit_extract(e, count, 0, 8);
    Slot left = emit_binary(e, OP_SHL, value, count), back = emit_binary(e, OP_SUB, emit_constant(e, 0, 8), count);
    return emit_ite(e, emit_extract(e, count, 7, 1), emit_binary(e, right, value, back), left);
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
    case HALVE:
        return emit_extract(e, widened(e, rule->op, OP_ZEXT, a, b), 1, rule->lane);
    case MAGNITUDE:
        return emit_ite(e, emit_extract(e, a, rule->lane - 1u, 1),
                        emit_binary(e, OP_SUB, emit_constant(e, 0, rule->lane), a), a);
    case SHIFT_EACH:
        return shift_either_way(e, rule->op, a, b);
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

static Slot shifted_byte(Emitter *e, enum op op, const Parts *vector, Slot bits, unsigned i)
{
    for (unsigned bytes = 0; bytes < 16; bytes++) {
        unsigned source = op == OP_SHL ? i - bytes : i + bytes;
        if (slot_is(e, bits, 8 * (uint64_t)bytes))
            return source < 16 ? lane_of(e, vector, 8, source) : emit_constant(e, 0, 8);
    }
    e->unsupported = true;
    return emit_constant(e, 0, 8);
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
    case WIDEN:
        return emit_op(e, rule->op, 2 * width, lane_of(e, a, width, i), 0);
    case MULTIPLY_LONG:
        return widened(e, OP_MUL, rule->op, lane_of(e, a, width, i), lane_of(e, b, width, i));
    case TRUNCATE:
        return emit_extract(e, lane_of(e, a, width, i), 0, width / 2);
    case REVERSE:
        return lane_of(e, a, width, i ^ (rule->op - 1u));
    case DUPLICATE:
        return a->part[0];
    case SHIFT_WHOLE:
        return shifted_byte(e, rule->op, a, b->part[0], i);
    case SIGN_BITS:
        return emit_extract(e, lane_of(e, a, width, i), width - 1, 1);
    default:
        if (i > 0 && rule->options & LOWEST_LANE)
            return lane_of(e, a, width, i);
        return combine(e, rule, lane_of(e, a, width, i), lane_of(e, b, width, i));
    }
}

bool lower_vector(Emitter *e, IROp op, const Parts *args, unsigned result_width, Parts *result)
{
    const Rule *rule = rules[op].form != UNKNOWN ? &rules[op] : &arm_rules[op];
    if (rule->form == UNKNOWN)
        return false;
    /* For SSE arithmetic, libVEX passes a mode that is always to nearest. */
    if (rule->form == PLAIN && op_is_float(rule->op))
        emit_require_default_rounding(e);
    if (rule->options & AFTER_ROUNDING_MODE)
        args++;
    unsigned count = args[0].count * slot_width(e, args[0].part[0]) / rule->lane, results = count;
    if (rule->form == DUPLICATE)
        results = result_width / rule->lane;
    else if (rule->form == MULTIPLY_EVEN)
        results /= 2;
    else if (rule->form == NARROW_UNSIGNED || rule->form == NARROW_SIGNED)
        results *= 2;
    Slot lanes[MAX_LANES];
    for (unsigned i = 0; i < results; i++)
        lanes[i] = result_lane(e, rule, &args[0], &args[1], count, i);
    *result = join_lanes(e, lanes, results);
    return true;
}

/* libVEX's integer and scalar floating-point operations, and those that only regroup 64-bit parts. */
#include "engine/arch/emit_ops.h"

enum form {
    UNKNOWN,
    PLAIN,     /* op(a, b) at the result's width */
    NEGATED,   /* not op(a, b) */
    AT_MOST,   /* not op(b, a) */
    SAME,      /* the same bits under another type */
    LOW,       /* the low bits */
    HIGH,      /* the high bits */
    WIDENED,   /* the product of both arguments, each extended by op */
    PRODUCT,   /* 64 by 64 bits; op gives the high half */
    ROUNDED,   /* op on the arguments that follow a rounding mode */
    WITH_MODE, /* op(b, rounding mode a) */
    DIVISION,  /* op, with the remainder above it */
    QUOTIENT,
    SINGLE,   /* ROUNDED on doubles, then to the precision of a float */
    UNSIGNED, /* WITH_MODE, to an unsigned integer */
    NEAREST,  /* WITH_MODE, where the mode is to nearest and no argument */
    ORDER,    /* three bits, for op(a, b), op(b, a) and equality, above a zero */
};

#define SIZES(name, ...)                                                                                               \
    [Iop_##name##8] = {__VA_ARGS__}, [Iop_##name##16] = {__VA_ARGS__}, [Iop_##name##32] = {__VA_ARGS__},               \
    [Iop_##name##64] = {__VA_ARGS__}
#define WORDS(name, suffix, ...) [Iop_##name##32##suffix] = {__VA_ARGS__}, [Iop_##name##64##suffix] = {__VA_ARGS__}
#define EXTENSIONS(kind, op)                                                                                           \
    [Iop_1##kind##to8] = {PLAIN, op}, [Iop_1##kind##to32] = {PLAIN, op}, [Iop_1##kind##to64] = {PLAIN, op},            \
    [Iop_8##kind##to16] = {PLAIN, op}, [Iop_8##kind##to32] = {PLAIN, op}, [Iop_8##kind##to64] = {PLAIN, op},           \
    [Iop_16##kind##to32] = {PLAIN, op}, [Iop_16##kind##to64] = {PLAIN, op}, [Iop_32##kind##to64] = {PLAIN, op}

// clang-format off
static const struct {
    uint8_t form, op;
} rules[Iop_LAST] = {
    SIZES(Add, PLAIN, OP_ADD), SIZES(Sub, PLAIN, OP_SUB), SIZES(Mul, PLAIN, OP_MUL), SIZES(Or, PLAIN, OP_OR),
    SIZES(And, PLAIN, OP_AND), SIZES(Xor, PLAIN, OP_XOR), SIZES(Shl, PLAIN, OP_SHL), SIZES(Shr, PLAIN, OP_LSHR),
    SIZES(Sar, PLAIN, OP_ASHR), SIZES(Not, PLAIN, OP_NOT), SIZES(CmpEQ, PLAIN, OP_EQ), SIZES(CasCmpEQ, PLAIN, OP_EQ),
    SIZES(CmpNE, NEGATED, OP_EQ), SIZES(CasCmpNE, NEGATED, OP_EQ), SIZES(ExpCmpNE, NEGATED, OP_EQ),
    WORDS(CmpLT, U, PLAIN, OP_ULT), WORDS(CmpLT, S, PLAIN, OP_SLT),
    WORDS(CmpLE, U, AT_MOST, OP_ULT), WORDS(CmpLE, S, AT_MOST, OP_SLT),
    WORDS(ClzNat, , PLAIN, OP_CLZ), WORDS(CtzNat, , PLAIN, OP_CTZ), WORDS(PopCount, , PLAIN, OP_POPCOUNT),
#if HAVE_DECL_IOP_CLZ32
    WORDS(Clz, , PLAIN, OP_CLZ), WORDS(Ctz, , PLAIN, OP_CTZ),
#endif
    EXTENSIONS(U, OP_ZEXT), EXTENSIONS(S, OP_SEXT), [Iop_1Sto16] = {PLAIN, OP_SEXT},
    [Iop_Not1] = {PLAIN, OP_NOT}, [Iop_And1] = {PLAIN, OP_AND}, [Iop_Or1] = {PLAIN, OP_OR},
    [Iop_8HLto16] = {PLAIN, OP_CONCAT}, [Iop_16HLto32] = {PLAIN, OP_CONCAT}, [Iop_32HLto64] = {PLAIN, OP_CONCAT},
    [Iop_32to1] = {LOW, 0}, [Iop_64to1] = {LOW, 0}, [Iop_16to8] = {LOW, 0}, [Iop_32to8] = {LOW, 0},
    [Iop_64to8] = {LOW, 0}, [Iop_32to16] = {LOW, 0}, [Iop_64to16] = {LOW, 0}, [Iop_64to32] = {LOW, 0},
    [Iop_128to64] = {LOW, 0}, [Iop_V128to32] = {LOW, 0}, [Iop_V128to64] = {LOW, 0},
    [Iop_16HIto8] = {HIGH, 0}, [Iop_32HIto16] = {HIGH, 0}, [Iop_64HIto32] = {HIGH, 0}, [Iop_128HIto64] = {HIGH, 0},
    [Iop_V128HIto64] = {HIGH, 0},
    [Iop_MullU8] = {WIDENED, OP_ZEXT}, [Iop_MullU16] = {WIDENED, OP_ZEXT}, [Iop_MullU32] = {WIDENED, OP_ZEXT},
    [Iop_MullS8] = {WIDENED, OP_SEXT}, [Iop_MullS16] = {WIDENED, OP_SEXT}, [Iop_MullS32] = {WIDENED, OP_SEXT},
    [Iop_MullU64] = {PRODUCT, OP_UMULH}, [Iop_MullS64] = {PRODUCT, OP_SMULH},
    [Iop_DivModU64to32] = {DIVISION, OP_UDIV}, [Iop_DivModU128to64] = {DIVISION, OP_UDIV},
    [Iop_DivModS64to32] = {DIVISION, OP_SDIV}, [Iop_DivModS128to64] = {DIVISION, OP_SDIV},
    [Iop_ReinterpF64asI64] = {SAME, 0}, [Iop_ReinterpI64asF64] = {SAME, 0}, [Iop_ReinterpF32asI32] = {SAME, 0},
    [Iop_ReinterpI32asF32] = {SAME, 0},
    [Iop_I32StoF64] = {PLAIN, OP_FROM_INT}, [Iop_F32toF64] = {PLAIN, OP_FRESIZE},
    [Iop_I64StoF64] = {ROUNDED, OP_FROM_INT}, [Iop_I32StoF32] = {ROUNDED, OP_FROM_INT},
    [Iop_I64StoF32] = {ROUNDED, OP_FROM_INT}, [Iop_F64toF32] = {ROUNDED, OP_FRESIZE},
    WORDS(AddF, , ROUNDED, OP_FADD), WORDS(SubF, , ROUNDED, OP_FSUB), WORDS(MulF, , ROUNDED, OP_FMUL),
    WORDS(DivF, , ROUNDED, OP_FDIV), WORDS(SqrtF, , ROUNDED, OP_FSQRT),
    WORDS(F64toI, S, WITH_MODE, OP_TO_INT), WORDS(F32toI, S, WITH_MODE, OP_TO_INT),
    WORDS(RoundF, toInt, WITH_MODE, OP_FROUND),
#if HAVE_DECL_IOP_ROUNDF32TOINTE
    WORDS(RoundF, toIntE, NEAREST, OP_FROUND), WORDS(RoundF, toIntA0, NEAREST, OP_FROUND),
#endif
    WORDS(F64toI, U, UNSIGNED, OP_TO_INT), WORDS(F32toI, U, UNSIGNED, OP_TO_INT),
    WORDS(DivU, , QUOTIENT, OP_UDIV), WORDS(DivS, , QUOTIENT, OP_SDIV),
    [Iop_CmpORD32U] = {ORDER, OP_ULT}, [Iop_CmpORD32S] = {ORDER, OP_SLT},
    [Iop_AddF64r32] = {SINGLE, OP_FADD}, [Iop_SubF64r32] = {SINGLE, OP_FSUB}, [Iop_MulF64r32] = {SINGLE, OP_FMUL},
    [Iop_DivF64r32] = {SINGLE, OP_FDIV}, [Iop_RoundF64toF32] = {SINGLE, OP_OPAQUE},
};
// clang-format on

/* The operations of the graph treat floats as x86 does. */
static bool is_x86(const Emitter *e)
{
    const Architecture *architecture = e->lifter->arch->architecture;
    return architecture == &architectures[ARCHITECTURE_X86_64] || architecture == &architectures[ARCHITECTURE_X86];
}

static bool is_ppc(const Emitter *e)
{
    return e->lifter->arch->architecture == &architectures[ARCHITECTURE_PPC32];
}

static Slot require_number(Emitter *e, Slot number)
{
    emit_require_zero(e, emit_not(e, emit_binary(e, OP_FEQ, number, number)));
    return number;
}

/* Other architectures make other NaNs. */
static Slot require_ordinary(Emitter *e, enum op op, Slot result)
{
    return is_x86(e) || op == OP_FROM_INT ? result : require_number(e, result);
}

/* The integer, or the largest if the number lies above that. */
static Slot at_most(Emitter *e, Slot number, Slot integer, uint64_t largest)
{
    unsigned width = slot_width(e, number);
    Slot fits = emit_with_constant(e, OP_FLT, require_number(e, number), float_bits((double)largest, width));
    return emit_ite(e, fits, integer, emit_constant(e, largest, slot_width(e, integer)));
}

/* Other architectures saturate an integer that is out of range. */
static Slot to_signed(Emitter *e, Slot number, Slot mode, unsigned width)
{
    Slot integer = emit_op(e, OP_TO_INT, width, number, mode);
    return is_x86(e) ? integer : at_most(e, number, integer, sign_bit(width) - 1);
}

static Slot from_unsigned(Emitter *e, Slot integer, unsigned width)
{
    integer = emit_op(e, OP_ZEXT, 64, integer, 0);
    emit_require_zero(e, emit_extract(e, integer, 63, 1));
    return emit_op(e, OP_FROM_INT, width, integer, 0);
}

static Slot to_unsigned(Emitter *e, Slot number, Slot mode, unsigned width)
{
    Slot integer = emit_op(e, OP_TO_INT, 64, number, mode);
    if (width == 64) {
        emit_require_zero(e, emit_extract(e, integer, 63, 1));
        return integer;
    }
    Slot positive = emit_binary(e, OP_FLT, emit_constant(e, 0, slot_width(e, number)), number);
    return at_most(e, number, emit_ite(e, positive, emit_extract(e, integer, 0, width), emit_constant(e, 0, width)),
                   width_mask(width));
}

/* Adding a whole half would carry the float just below one half up to 1. */
static Slot add_nearly_half(Emitter *e, Slot number)
{
    unsigned width = slot_width(e, number);
    Slot sign = emit_with_constant(e, OP_AND, number, sign_bit(width));
    return emit_binary(e, OP_FADD, number, emit_with_constant(e, OP_OR, sign, float_bits(0.5, width) - 1));
}

static Slot round_by_mode(Emitter *e, enum form form, enum op op, Slot number, Slot mode, unsigned width)
{
    if (e->ties_away) {
        number = add_nearly_half(e, number);
        mode = emit_constant(e, ROUND_TO_ZERO, 32);
    }
    /* ARM has modes beyond the four that every architecture knows. */
    if (!is_x86(e))
        emit_require_zero(e, emit_with_constant(e, OP_LSHR, mode, 2));
    if (form == UNSIGNED)
        return to_unsigned(e, number, mode, width);
    return op == OP_TO_INT ? to_signed(e, number, mode, width)
                           : require_ordinary(e, op, emit_op(e, op, width, number, mode));
}

static Slot single_precision(Emitter *e, Slot number)
{
    return require_number(e, emit_op(e, OP_FRESIZE, 64, emit_op(e, OP_FRESIZE, 32, number, 0), 0));
}

static Slot order(Emitter *e, enum op less, Slot a, Slot b)
{
    Slot bits = emit_concat(e, emit_binary(e, OP_EQ, a, b), emit_constant(e, 0, 1));
    bits = emit_concat(e, emit_binary(e, less, b, a), bits);
    return emit_op(e, OP_ZEXT, 32, emit_concat(e, emit_binary(e, less, a, b), bits), 0);
}

/* Lowers only dividends that fit the divisor's width, which is what compilers emit; the process runs the rest. */
static Parts divide(Emitter *e, enum op op, const Parts *dividend, Slot divisor)
{
    unsigned width = slot_width(e, divisor);
    Slot low = emit_extract(e, dividend->part[0], 0, width);
    Slot high = dividend->count == 2 ? dividend->part[1] : emit_extract(e, dividend->part[0], width, width);
    emit_require_zero(e, emit_with_constant(e, OP_EQ, divisor, 0));
    if (op == OP_SDIV) {
        high = emit_binary(e, OP_XOR, high, emit_with_constant(e, OP_ASHR, low, width - 1));
        emit_require_zero(e, emit_with_constant(e, OP_EQ, divisor, UINT64_MAX));
    }
    emit_require_zero(e, high);
    Slot quotient = emit_binary(e, op, low, divisor);
    Slot remainder = emit_binary(e, op == OP_SDIV ? OP_SREM : OP_UREM, low, divisor);
    return width == 64 ? (Parts){{quotient, remainder}, 2} : one_part(emit_concat(e, remainder, quotient));
}

static Slot compare_floats(Emitter *e, Slot a, Slot b)
{
    Slot code = emit_constant(e, Ircr_UN, 32);
    code = emit_ite(e, emit_binary(e, OP_FLT, b, a), emit_constant(e, Ircr_GT, 32), code);
    code = emit_ite(e, emit_binary(e, OP_FEQ, a, b), emit_constant(e, Ircr_EQ, 32), code);
    return emit_ite(e, emit_binary(e, OP_FLT, a, b), emit_constant(e, Ircr_LT, 32), code);
}

static Slot flip_sign(Emitter *e, Slot number)
{
    return emit_with_constant(e, OP_XOR, number, sign_bit(slot_width(e, number)));
}

/* The process runs an operation that gives a NaN, since its payload and sign depend on the hardware. */
static Slot multiply_and_add(Emitter *e, Slot a, Slot b, Slot c)
{
    uint8_t width = (uint8_t)slot_width(e, a);
    return require_number(e, emit(e, (Micro){.kind = MICRO_OP, .op = OP_FMA, .width = width, .a = a, .b = b, .c = c}));
}

/* libVEX negates the result of an FMA where x86 and ARM negate its terms, which differs in the sign of zero. */
static Slot negate(Emitter *e, Slot number)
{
    for (unsigned i = 0; !is_ppc(e) && i < e->micros->len; i++) {
        Micro sum = g_array_index(e->micros, Micro, i);
        if (sum.kind == MICRO_OP && sum.op == OP_FMA && sum.result == number) {
            sum.a = flip_sign(e, sum.a);
            sum.c = flip_sign(e, sum.c);
            return emit(e, sum);
        }
    }
    return flip_sign(e, number);
}

static Slot fuse(Emitter *e, IROp op, const Parts *args)
{
    Slot terms[] = {args[1].part[0], args[2].part[0], args[3].part[0]};
    emit_require_default_rounding(e);
    /* To libVEX, PowerPC's subtracts from the product, and ARM's subtracts the product. */
    Slot *subtracted = &terms[is_ppc(e) ? 2 : 0];
    if (op == Iop_MSubF32 || op == Iop_MSubF64 || op == Iop_MSubF64r32)
        *subtracted = flip_sign(e, *subtracted);
    if (op != Iop_MAddF64r32 && op != Iop_MSubF64r32)
        return multiply_and_add(e, terms[0], terms[1], terms[2]);
    for (size_t i = 0; i < G_N_ELEMENTS(terms); i++)
        terms[i] = emit_op(e, OP_FRESIZE, 32, terms[i], 0);
    return emit_op(e, OP_FRESIZE, 64, multiply_and_add(e, terms[0], terms[1], terms[2]), 0);
}

/* Lowers the floating-point operations that have no rule. Returns 0 for any other operation. */
static Slot lower_float(Emitter *e, IROp op, const Parts *args, unsigned width)
{
    Slot a = args[0].part[0], b = args[1].part[0];
    switch (op) {
    case Iop_CmpF32:
    case Iop_CmpF64:
        return compare_floats(e, a, b);
    case Iop_NegF32:
    case Iop_NegF64:
        return negate(e, a);
    case Iop_AbsF32:
    case Iop_AbsF64:
        return emit_with_constant(e, OP_AND, a, width_mask(width - 1));
    case Iop_MAddF32:
    case Iop_MAddF64:
    case Iop_MAddF64r32:
    case Iop_MSubF32:
    case Iop_MSubF64:
    case Iop_MSubF64r32:
        return fuse(e, op, args);
    case Iop_I32UtoF64:
        return from_unsigned(e, a, width);
    case Iop_I32UtoF32:
    case Iop_I64UtoF32:
    case Iop_I64UtoF64:
        emit_require_zero(e, a);
        return from_unsigned(e, b, width);
    case Iop_TruncF64asF32:
        emit_require_zero(e, emit_binary(e, OP_XOR, single_precision(e, a), a));
        return emit_op(e, OP_FRESIZE, 32, a, 0);
    default:
        return 0;
    }
}

static bool lower_regrouping(Emitter *e, IROp op, const Parts *args, Parts *result)
{
    const Slot *a = args[0].part, *b = args[1].part;
    switch (op) {
    case Iop_ZeroHI96ofV128:
    case Iop_ZeroHI112ofV128:
    case Iop_ZeroHI120ofV128: {
        uint64_t kept = width_mask(op == Iop_ZeroHI96ofV128 ? 32 : op == Iop_ZeroHI112ofV128 ? 16 : 8);
        *result = (Parts){{emit_with_constant(e, OP_AND, a[0], kept), emit_constant(e, 0, 64)}, 2};
        return true;
    }
    case Iop_ReinterpV128asI128:
    case Iop_ReinterpI128asV128:
        *result = args[0];
        return true;
    case Iop_64HLto128:
    case Iop_64HLtoV128:
        *result = (Parts){{b[0], a[0]}, 2};
        return true;
    case Iop_32UtoV128:
    case Iop_64UtoV128:
        *result = (Parts){{emit_op(e, OP_ZEXT, 64, a[0], 0), emit_constant(e, 0, 64)}, 2};
        return true;
    case Iop_ZeroHI64ofV128:
        *result = (Parts){{a[0], emit_constant(e, 0, 64)}, 2};
        return true;
    case Iop_SetV128lo64:
        *result = (Parts){{b[0], a[1]}, 2};
        return true;
    case Iop_SetV128lo32:
        *result = (Parts){{emit_concat(e, emit_extract(e, a[0], 32, 32), b[0]), a[1]}, 2};
        return true;
    case Iop_V256to64_0:
    case Iop_V256to64_1:
    case Iop_V256to64_2:
    case Iop_V256to64_3:
        *result = one_part(a[op - Iop_V256to64_0]);
        return true;
    case Iop_V256toV128_0:
        *result = (Parts){{a[0], a[1]}, 2};
        return true;
    case Iop_V256toV128_1:
        *result = (Parts){{a[2], a[3]}, 2};
        return true;
    case Iop_V128HLtoV256:
        *result = (Parts){{b[0], b[1], a[0], a[1]}, 4};
        return true;
    case Iop_64x4toV256:
        *result = (Parts){{args[3].part[0], args[2].part[0], b[0], a[0]}, 4};
        return true;
    default:
        return false;
    }
}

static Slot lower_narrow(Emitter *e, enum form form, enum op op, const Parts *args, unsigned width)
{
    Slot a = args[0].part[0], b = args[1].part[0];
    switch (form) {
    case NEGATED:
        return emit_not(e, emit_binary(e, op, a, b));
    case AT_MOST:
        return emit_not(e, emit_binary(e, op, b, a));
    case SAME:
        return a;
    case LOW:
        return emit_extract(e, a, 0, width);
    case HIGH:
        return args[0].count == 2 ? args[0].part[1] : emit_extract(e, a, width, width);
    case WIDENED:
        a = emit_op(e, op, width, a, 0);
        return emit_binary(e, OP_MUL, a, emit_op(e, op, width, b, 0));
    case ROUNDED:
        emit_require_zero(e, a);
        return require_ordinary(e, op, emit_op(e, op, width, b, args[2].part[0]));
    case WITH_MODE:
    case UNSIGNED:
        return round_by_mode(e, form, op, b, a, width);
    case NEAREST:
        return round_by_mode(e, form, op, a, emit_constant(e, ROUND_NEAREST, 32), width);
    case SINGLE:
        emit_require_zero(e, a);
        return single_precision(e, op == OP_OPAQUE ? b : emit_binary(e, op, b, args[2].part[0]));
    case QUOTIENT:
        emit_require_zero(e, emit_with_constant(e, OP_EQ, b, 0));
        return emit_binary(e, op, a, b);
    case ORDER:
        return order(e, op, a, b);
    default:
        return emit_op(e, op, width, a, b);
    }
}

bool lower_scalar(Emitter *e, IROp op, const Parts *args, unsigned result_width, Parts *result)
{
    enum form form = rules[op].form;
    Slot a = args[0].part[0], b = args[1].part[0];
    if (form == UNKNOWN) {
        *result = one_part(lower_float(e, op, args, result_width));
        return result->part[0] || lower_regrouping(e, op, args, result);
    }
    if (form == PRODUCT)
        *result = (Parts){{emit_binary(e, OP_MUL, a, b), emit_binary(e, rules[op].op, a, b)}, 2};
    else if (form == DIVISION)
        *result = divide(e, rules[op].op, &args[0], b);
    else
        *result = one_part(lower_narrow(e, form, rules[op].op, args, result_width));
    return true;
}

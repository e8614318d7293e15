/* The operations of the expression graph and their meaning on concrete bits. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Every value is a bit vector of 1 to 64 bits. Division and shifts follow SMT-LIB. */
enum op {
    OP_CONST,
    OP_INPUT,  /* one byte of the input */
    OP_LENGTH, /* the input's length */

    OP_NOT,
    OP_ZEXT,
    OP_SEXT,
    OP_CLZ,
    OP_CTZ,
    OP_POPCOUNT,
    OP_OPAQUE, /* its argument, kept out of folding */
    OP_FSQRT,
    OP_FROM_INT, /* signed integer to float */
    OP_FRESIZE,

    OP_ADD,
    OP_MUL,
    OP_AND,
    OP_OR,
    OP_XOR,
    OP_EQ,
    OP_SUB,
    OP_UMULH,
    OP_SMULH,
    OP_UDIV,
    OP_SDIV,
    OP_UREM,
    OP_SREM,
    OP_SHL, /* the count of a shift may have any width */
    OP_LSHR,
    OP_ASHR,
    OP_ROTATE, /* to the left, by a constant below the width */
    OP_ULT,
    OP_SLT,
    OP_EXTRACT, /* value, lowest bit */
    OP_CONCAT,  /* high, low */
    OP_CLMUL_LOW,
    OP_CLMUL_HIGH,
    OP_CRC32C, /* data, 32-bit state */
    OP_TABLE,  /* index, number of the table */
    OP_PINNED, /* value, the address it was loaded from; true while the address stays as it is */
    OP_FADD,   /* floats are the 32 or 64 bits of IEEE 754 */
    OP_FSUB,
    OP_FMUL,
    OP_FDIV,
    OP_FLT,
    OP_FEQ,
    OP_FROUND, /* float, enum rounding; gives a float */
    OP_TO_INT, /* float, enum rounding; the lowest integer if out of range */

    OP_FMA,   /* a * b + c, rounded once */
    OP_FCALL, /* a, b, enum math_function; a function of one argument ignores b */
    OP_ITE,
};

enum rounding { ROUND_NEAREST, ROUND_DOWN, ROUND_UP, ROUND_TO_ZERO };

// clang-format off
enum math_function {
    MATH_SIN, MATH_COS, MATH_TAN, MATH_ASIN, MATH_ACOS, MATH_ATAN, MATH_SINH, MATH_COSH, MATH_TANH, MATH_EXP, MATH_EXP2,
    MATH_EXPM1, MATH_LOG, MATH_LOG2, MATH_LOG10, MATH_LOG1P, MATH_CBRT,
    MATH_POW, MATH_ATAN2, MATH_HYPOT, MATH_FMOD, MATH_FUNCTIONS, MATH_FIRST_OF_TWO = MATH_POW,
};
// clang-format on

#define CRC32C_POLYNOMIAL 0x82F63B78u

static inline unsigned op_arity(enum op op)
{
    return op < OP_NOT ? 0 : op < OP_ADD ? 1 : op < OP_FMA ? 2 : 3;
}

static inline bool op_commutes(enum op op)
{
    return op >= OP_ADD && op <= OP_EQ;
}

static inline bool op_compares(enum op op)
{
    return op == OP_EQ || op == OP_ULT || op == OP_SLT || op == OP_FLT || op == OP_FEQ;
}

static inline bool op_is_float(enum op op)
{
    return (op >= OP_FSQRT && op <= OP_FRESIZE) || (op >= OP_FADD && op <= OP_FCALL);
}

static inline uint64_t width_mask(unsigned width)
{
    return width >= 64 ? UINT64_MAX : (UINT64_C(1) << width) - 1;
}

static inline uint64_t sign_bit(unsigned width)
{
    return UINT64_C(1) << ((width - 1) & 63);
}

static inline int64_t as_signed(uint64_t bits, unsigned width)
{
    return (int64_t)((bits ^ sign_bit(width)) - sign_bit(width));
}

double as_float(uint64_t bits, unsigned width);
uint64_t float_bits(double number, unsigned width);

uint64_t op_apply_fma(unsigned width, uint64_t a, uint64_t b, uint64_t c);
uint64_t op_apply_call(unsigned width, uint64_t a, uint64_t b, enum math_function function);
const char *math_function_name(enum math_function function);
uint64_t op_apply_rare(enum op op, unsigned width, unsigned a_width, uint64_t a, uint64_t b);

/* Any operation but the leaves and OP_TABLE. Arguments and result have no bits above their widths. */
static inline uint64_t op_apply(enum op op, unsigned width, unsigned a_width, uint64_t a, uint64_t b, uint64_t c)
{
    switch (op) {
    case OP_NOT:
        return ~a & width_mask(width);
    case OP_ZEXT:
    case OP_OPAQUE:
    case OP_PINNED:
        return a;
    case OP_SEXT:
        return (uint64_t)as_signed(a, a_width) & width_mask(width);
    case OP_ADD:
        return (a + b) & width_mask(width);
    case OP_SUB:
        return (a - b) & width_mask(width);
    case OP_MUL:
        return a * b & width_mask(width);
    case OP_AND:
        return a & b;
    case OP_OR:
        return a | b;
    case OP_XOR:
        return a ^ b;
    case OP_SHL:
        return b < width ? a << b & width_mask(width) : 0;
    case OP_LSHR:
        return b < width ? a >> b : 0;
    case OP_ASHR:
        return (uint64_t)(as_signed(a, width) >> (b < 63 ? b : 63)) & width_mask(width);
    case OP_ROTATE:
        return (a << (b & 63) | a >> ((width - b) & 63)) & width_mask(width);
    case OP_EQ:
        return a == b;
    case OP_ULT:
        return a < b;
    case OP_SLT:
        return as_signed(a, a_width) < as_signed(b, a_width);
    case OP_EXTRACT:
        return a >> b & width_mask(width);
    case OP_CONCAT:
        return a << (width - a_width) | b;
    case OP_FMA:
        return op_apply_fma(width, a, b, c);
    case OP_FCALL:
        return op_apply_call(width, a, b, (enum math_function)c);
    case OP_ITE:
        return a ? b : c;
    default:
        return op_apply_rare(op, width, a_width, a, b);
    }
}

#include "engine/expr/expr_op.h"

#include <glib.h>
#include <math.h>
#include <string.h>

double as_float(uint64_t bits, unsigned width)
{
    if (width == 64) {
        double number;
        memcpy(&number, &bits, sizeof number);
        return number;
    }
    uint32_t low = (uint32_t)bits;
    float number;
    memcpy(&number, &low, sizeof number);
    return number;
}

uint64_t float_bits(double number, unsigned width)
{
    if (width == 64) {
        uint64_t bits;
        memcpy(&bits, &number, sizeof bits);
        return bits;
    }
    float narrow = (float)number;
    uint32_t bits;
    memcpy(&bits, &narrow, sizeof bits);
    return bits;
}

static double rounded(double number, enum rounding rounding)
{
    switch (rounding) {
    case ROUND_DOWN:
        return floor(number);
    case ROUND_UP:
        return ceil(number);
    case ROUND_TO_ZERO:
        return trunc(number);
    default:
        return nearbyint(number);
    }
}

/* A double has over twice a float's precision, so rounding twice gives the float operation's result. */
static uint64_t apply_float(enum op op, unsigned width, unsigned a_width, uint64_t a, uint64_t b)
{
    double x = as_float(a, a_width), y = as_float(b, a_width);
    /* Of two NaNs the hardware keeps the first; a compiler may swap the operands. */
    if (isnan(x))
        y = x;
    switch (op) {
    case OP_FADD:
        return float_bits(x + y, width);
    case OP_FSUB:
        return float_bits(x - y, width);
    case OP_FMUL:
        return float_bits(x * y, width);
    case OP_FDIV:
        return float_bits(x / y, width);
    case OP_FSQRT:
        return float_bits(sqrt(x), width);
    case OP_FLT:
        return x < y;
    case OP_FEQ:
        return x == y;
    case OP_FRESIZE:
        return float_bits(x, width);
    case OP_FROUND:
        return float_bits(rounded(x, (enum rounding)(b & 3)), width);
    case OP_FROM_INT:
        return float_bits(width == 32 ? (float)as_signed(a, a_width) : (double)as_signed(a, a_width), width);
    default:
        x = rounded(x, (enum rounding)(b & 3));
        return fabs(x) < (double)sign_bit(width) ? (uint64_t)(int64_t)x & width_mask(width) : sign_bit(width);
    }
}

uint64_t op_apply_fma(unsigned width, uint64_t a, uint64_t b, uint64_t c)
{
    double x = as_float(a, width), y = as_float(b, width), z = as_float(c, width);
    return float_bits(width == 32 ? fmaf((float)x, (float)y, (float)z) : fma(x, y, z), width);
}

// clang-format off
static const struct {
    const char *name;
    double (*of_one)(double), (*of_two)(double, double);
} math_functions[MATH_FUNCTIONS] = {
    [MATH_SIN] = {"sin", .of_one = sin}, [MATH_COS] = {"cos", .of_one = cos},
    [MATH_TAN] = {"tan", .of_one = tan}, [MATH_ASIN] = {"asin", .of_one = asin},
    [MATH_ACOS] = {"acos", .of_one = acos}, [MATH_ATAN] = {"atan", .of_one = atan},
    [MATH_SINH] = {"sinh", .of_one = sinh}, [MATH_COSH] = {"cosh", .of_one = cosh},
    [MATH_TANH] = {"tanh", .of_one = tanh}, [MATH_EXP] = {"exp", .of_one = exp},
    [MATH_EXP2] = {"exp2", .of_one = exp2}, [MATH_EXPM1] = {"expm1", .of_one = expm1},
    [MATH_LOG] = {"log", .of_one = log}, [MATH_LOG2] = {"log2", .of_one = log2},
    [MATH_LOG10] = {"log10", .of_one = log10}, [MATH_LOG1P] = {"log1p", .of_one = log1p},
    [MATH_CBRT] = {"cbrt", .of_one = cbrt}, [MATH_POW] = {"pow", .of_two = pow},
    [MATH_ATAN2] = {"atan2", .of_two = atan2}, [MATH_HYPOT] = {"hypot", .of_two = hypot},
    [MATH_FMOD] = {"fmod", .of_two = fmod},
};
// clang-format on

const char *math_function_name(enum math_function function)
{
    return math_functions[function].name;
}

uint64_t op_apply_call(unsigned width, uint64_t a, uint64_t b, enum math_function function)
{
    double x = as_float(a, width), y = as_float(b, width);
    return float_bits(function < MATH_FIRST_OF_TWO ? math_functions[function].of_one(x)
                                                   : math_functions[function].of_two(x, y),
                      width);
}

static unsigned __int128 carryless_product(uint64_t a, uint64_t b)
{
    unsigned __int128 product = 0;
    for (; b; b &= b - 1)
        product ^= (unsigned __int128)a << __builtin_ctzll(b);
    return product;
}

static uint64_t crc32c(uint64_t data, unsigned bits, uint64_t state)
{
    state ^= data;
    while (bits--)
        state = state >> 1 ^ (state & 1 ? CRC32C_POLYNOMIAL : 0);
    return state;
}

uint64_t op_apply_rare(enum op op, unsigned width, unsigned a_width, uint64_t a, uint64_t b)
{
    uint64_t mask = width_mask(width);
    __int128 x = as_signed(a, a_width), y = as_signed(b, a_width);
    switch (op) {
    case OP_CLZ:
        return a ? (unsigned)__builtin_clzll(a) - (64 - width) : width;
    case OP_CTZ:
        return a ? (unsigned)__builtin_ctzll(a) : width;
    case OP_POPCOUNT:
        return (unsigned)__builtin_popcountll(a);
    case OP_UMULH:
        return (uint64_t)((unsigned __int128)a * b >> width);
    case OP_SMULH:
        return (uint64_t)(x * y >> width) & mask;
    case OP_UDIV:
        return b ? a / b : mask;
    case OP_UREM:
        return b ? a % b : a;
    case OP_SDIV:
        return y ? (uint64_t)(x / y) & mask : x < 0 ? 1 : mask;
    case OP_SREM:
        return y ? (uint64_t)(x % y) & mask : a;
    case OP_CLMUL_LOW:
        return (uint64_t)carryless_product(a, b);
    case OP_CLMUL_HIGH:
        return (uint64_t)(carryless_product(a, b) >> 64);
    case OP_CRC32C:
        return crc32c(a, a_width, b);
    default:
        g_assert(op_is_float(op));
        return apply_float(op, width, a_width, a, b);
    }
}

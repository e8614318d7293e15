#include "engine/arch/x87.h"

#include <math.h>

#include "engine/arch/byte_order.h"

#define ST(index) (AMD64(FPREG) + 8 * (index))

enum { DEPTH = 8 };
/* An 80-bit number has a 64-bit significand with its leading one, and then a sign and a 15-bit exponent. */
enum { FRACTION_BITS = 52, EXTRA_BITS = 11, MAX_EXPONENT = 0x7FF, WIDE_BIAS = 16383, EXTRA_BIAS = WIDE_BIAS - 1023 };
enum { SAVED_STATUS = 2, SAVED_TAGS = 4, SAVED_REGISTERS = 32, SAVED_REGISTER_BYTES = 16 };
#define TOLERANCE 0x1p-24
/* The middle field of the ModRM byte. */
enum arithmetic { ADD, MUL, COMPARE, COMPARE_AND_POP, SUB, SUB_REVERSED, DIV, DIV_REVERSED };
enum transfer { LOAD, TRUNCATE_AND_POP, STORE, STORE_AND_POP, LOAD_WIDE = 5, STORE_WIDE = 7 };
/* An opcode and a ModRM byte; those that name a register, with st(0). */
// clang-format off
enum form {
    FLD = 0xD9C0, FXCH = 0xD9C8, FCHS = 0xD9E0, FABS, FTST = 0xD9E4, FXAM, FLD1 = 0xD9E8, FLDZ = 0xD9EE,
    FYL2X = 0xD9F1, FPTAN, FPATAN, FXTRACT, FYL2XP1 = 0xD9F9, FSQRT, FSINCOS, FCOS = 0xD9FF, FUCOMPP = 0xDAE9,
    FUCOMI = 0xDBE8, FCOMI = 0xDBF0, FST = 0xDDD0, FSTP = 0xDDD8, FUCOM = 0xDDE0, FUCOMP = 0xDDE8, FCOMPP = 0xDED9,
    FNSTSW = 0xDFE0, FUCOMIP = 0xDFE8, FCOMIP = 0xDFF0,
};
// clang-format on

/* An operand in memory, by bits 1 and 2 of the opcode. */
static const struct {
    uint8_t width;
    bool is_integer;
} formats[] = {{32, false}, {32, true}, {64, false}, {16, true}};

bool x87_is_mirror(unsigned offset)
{
    return (offset >= ST(0) && offset < ST(DEPTH)) || offset == AMD64(FC3210);
}

static double from_wide(const uint8_t *wide)
{
    uint64_t significand = bytes_get(wide, 8, false), top = bytes_get(wide + 8, 2, false);
    int exponent = (int)(top & 0x7FFF);
    double size = exponent == 0x7FFF && significand << 1 ? NAN : ldexp((double)significand, exponent - WIDE_BIAS - 63);
    return top >> 15 ? -size : size;
}

void x87_correct_mirror(uint8_t *state, const uint8_t *saved)
{
    unsigned top = bit_field(saved[SAVED_STATUS + 1], 3, 3);
    for (size_t i = 0; i < DEPTH; i++) {
        double real = from_wide(saved + SAVED_REGISTERS + i * SAVED_REGISTER_BYTES);
        double estimate = as_float(state_get(state, (unsigned)ST(i)), 64);
        bool is_near =
            estimate == real || fabs(estimate - real) < TOLERANCE * fabs(real) || (isnan(real) && isnan(estimate));
        if (saved[SAVED_TAGS] >> (top + i) % DEPTH & 1 && !is_near)
            state_set(state, (unsigned)ST(i), float_bits(real, 64));
    }
}

int x87_move_condition(unsigned opcode, unsigned modrm)
{
    static const uint8_t codes[] = {2, 4, 6, 10}; /* below, equal, below or equal, unordered */
    bool moves = (opcode == 0xDA || opcode == 0xDB) && modrm >= X87_REGISTER_FORMS && modrm < 0xE0;
    return moves ? (int)(codes[modrm / 8 % 4] + opcode % 2) : -1;
}

static Slot get(Emitter *e, unsigned index)
{
    return emit_get(e, ST(index), 64);
}

static void push(Emitter *e, Slot value)
{
    for (unsigned i = DEPTH - 1; i > 0; i--)
        emit_put(e, ST(i), get(e, i - 1));
    emit_put(e, ST(0), value);
}

static void pop(Emitter *e, unsigned count)
{
    for (unsigned i = 0; count > 0 && i + count < DEPTH; i++)
        emit_put(e, ST(i), get(e, i + count));
}

static Slot unknown(Emitter *e)
{
    return emit_constant(e, UINT64_MAX, 64);
}

/* Logarithms, trigonometry and the like. */
static void lift_unfollowed(Emitter *e, unsigned form)
{
    if (form != FTST && form != FXAM) {
        pop(e, form == FYL2X || form == FPATAN || form == FYL2XP1);
        emit_put(e, ST(0), unknown(e));
    }
    if (form == FPTAN || form == FXTRACT || form == FSINCOS)
        push(e, unknown(e));
    emit_put(e, AMD64(FC3210), emit_constant(e, 0, 64));
}

static Slot load(Emitter *e, Slot address, unsigned width, bool is_integer)
{
    Slot value = emit_load(e, address, width);
    return is_integer || width < 64 ? emit_op(e, is_integer ? OP_FROM_INT : OP_FRESIZE, 64, value, 0) : value;
}

/* What is too small for a double gives zero, and what is too large gives its highest exponent. */
static Slot load_wide(Emitter *e, Slot address)
{
    Slot significand = emit_load(e, address, 64), top = emit_load(e, emit_with_constant(e, OP_ADD, address, 8), 16);
    Slot exponent = emit_extract(e, top, 0, 15), fraction = emit_extract(e, significand, EXTRA_BITS, FRACTION_BITS);
    Slot narrow = emit_ite(e, emit_with_constant(e, OP_ULT, exponent, EXTRA_BIAS + MAX_EXPONENT),
                           emit_extract(e, emit_with_constant(e, OP_SUB, exponent, EXTRA_BIAS), 0, 11),
                           emit_constant(e, MAX_EXPONENT, 11));
    Slot size = emit_ite(e, emit_with_constant(e, OP_ULT, exponent, EXTRA_BIAS + 1), emit_constant(e, 0, 63),
                         emit_concat(e, narrow, fraction));
    return emit_concat(e, emit_extract(e, top, 15, 1), size);
}

static void store_wide(Emitter *e, Slot address)
{
    Slot number = get(e, 0), exponent = emit_op(e, OP_ZEXT, 15, emit_extract(e, number, FRACTION_BITS, 11), 0);
    Slot is_zero = emit_with_constant(e, OP_EQ, exponent, 0);
    Slot fraction = emit_concat(e, emit_extract(e, number, 0, FRACTION_BITS), emit_constant(e, 0, EXTRA_BITS));
    exponent = emit_ite(e, is_zero, exponent, emit_with_constant(e, OP_ADD, exponent, EXTRA_BIAS));
    emit_store(e, address, emit_concat(e, emit_not(e, is_zero), fraction));
    emit_store(e, emit_with_constant(e, OP_ADD, address, 8), emit_concat(e, emit_extract(e, number, 63, 1), exponent));
}

/* Compilers set the unit to truncate before they store an integer. */
static void store(Emitter *e, Slot address, unsigned width, bool is_integer)
{
    Slot top = get(e, 0);
    if (is_integer)
        top = emit_op(e, OP_TO_INT, width, top, emit_constant(e, ROUND_TO_ZERO, 8));
    emit_store(e, address, is_integer || width == 64 ? top : emit_op(e, OP_FRESIZE, width, top, 0));
}

/* libVEX's result has the bits of the zero, parity and carry flags; the status word has them a byte higher. */
static void compare(Emitter *e, Slot other, bool sets_flags, unsigned pops)
{
    Parts order;
    lower_scalar(e, Iop_CmpF64, (Parts[]){one_part(get(e, 0)), one_part(other)}, 32, &order);
    emit_put(e, sets_flags ? AMD64(CC_DEP1) : AMD64(FC3210), emit_op(e, OP_ZEXT, 64, order.part[0], 0));
    pop(e, pops);
}

/* The operation on st(0) and the other operand, in that order unless it is reversed. */
static Slot compute(Emitter *e, enum arithmetic kind, Slot other)
{
    enum op op = kind == ADD ? OP_FADD : kind == MUL ? OP_FMUL : kind < DIV ? OP_FSUB : OP_FDIV;
    Slot top = get(e, 0);
    return kind == SUB_REVERSED || kind == DIV_REVERSED ? emit_binary(e, op, other, top)
                                                        : emit_binary(e, op, top, other);
}

static void lift_arithmetic(Emitter *e, enum arithmetic kind, Slot other, unsigned destination, unsigned pops)
{
    if (kind == COMPARE || kind == COMPARE_AND_POP) {
        compare(e, other, false, pops + (kind == COMPARE_AND_POP));
    } else {
        emit_put(e, ST(destination), compute(e, kind, other));
        pop(e, pops);
    }
}

static void lift_transfer(Emitter *e, unsigned opcode, enum transfer kind, Slot address)
{
    unsigned width = formats[opcode / 2 % 4].width;
    bool is_integer = formats[opcode / 2 % 4].is_integer, is_wide = kind == LOAD_WIDE || kind == STORE_WIDE;
    if (kind > STORE_AND_POP && !(is_wide && is_integer))
        return;                           /* the control word, mostly */
    if (kind == LOAD_WIDE && width == 32) /* 80 bits */
        push(e, load_wide(e, address));
    else if (kind == STORE_WIDE && width == 32)
        store_wide(e, address);
    else if (kind == LOAD || kind == LOAD_WIDE)
        push(e, load(e, address, is_wide ? 64 : width, is_integer));
    else
        store(e, address, is_wide ? 64 : width, is_integer || kind == TRUNCATE_AND_POP);
    pop(e, kind == TRUNCATE_AND_POP || kind == STORE_AND_POP || kind == STORE_WIDE);
}

/* Lifts an instruction that names no register. Returns false for any other form. */
static bool lift_on_top(Emitter *e, unsigned form)
{
    if (form == FCHS || form == FABS)
        emit_put(e, ST(0),
                 emit_with_constant(e, form == FABS ? OP_AND : OP_XOR, get(e, 0), sign_bit(64) - (form == FABS)));
    else if (form == FSQRT)
        emit_put(e, ST(0), emit_op(e, OP_FSQRT, 64, get(e, 0), 0));
    else if (form >= FLD1 && form <= FLDZ)
        push(e, form == FLD1 || form == FLDZ ? emit_constant(e, float_bits(form == FLD1, 64), 64) : unknown(e));
    else if (form == FUCOMPP || form == FCOMPP)
        compare(e, get(e, 1), false, 2);
    else if (form == FNSTSW)
        emit_put(e, AMD64(RAX), emit_with_constant(e, OP_SHL, emit_get(e, AMD64(FC3210), 16), 8));
    else if (form >= FTST && form <= FCOS)
        lift_unfollowed(e, form);
    else
        return false;
    return true;
}

static void lift_on_register(Emitter *e, unsigned opcode, unsigned modrm)
{
    unsigned form = opcode << 8 | (modrm & ~7u), index = modrm % 8;
    Slot top = get(e, 0), other = get(e, index);
    if (form == FLD) {
        push(e, other);
    } else if (form == FXCH || form == FST || form == FSTP) {
        emit_put(e, ST(0), form == FXCH ? other : top);
        emit_put(e, ST(index), top);
        pop(e, form == FSTP);
    } else if (form == FUCOM || form == FUCOMP) {
        compare(e, other, false, form == FUCOMP);
    } else if (form == FUCOMI || form == FCOMI || form == FUCOMIP || form == FCOMIP) {
        compare(e, other, true, form >= FUCOMIP);
    } else if (opcode == 0xD8 || opcode == 0xDC || opcode == 0xDE) {
        lift_arithmetic(e, modrm / 8 % 8, other, opcode == 0xD8 ? 0 : index, opcode == 0xDE);
    } else {
        e->unsupported = true;
    }
}

void x87_lift(Emitter *e, unsigned opcode, unsigned modrm, Slot operand)
{
    unsigned format = opcode / 2 % 4, kind = modrm / 8 % 8;
    e->head->handling = HANDLING_MIRRORED;
    if (x87_move_condition(opcode, modrm) >= 0) {
        /* The condition was lifted as that of a setcc, but no breakpoint or patch takes this for a select. */
        for (unsigned i = 0; i < e->micros->len; i++) {
            Micro *micro = &g_array_index(e->micros, Micro, i);
            if (micro->kind == MICRO_SELECT)
                *micro = (Micro){MICRO_OP, OP_ZEXT, micro->width, .result = micro->result, .a = micro->a};
        }
        Slot other = get(e, modrm % 8);
        emit_put(e, ST(0), emit_ite(e, operand, other, get(e, 0)));
    } else if (modrm < X87_REGISTER_FORMS && opcode % 2) {
        lift_transfer(e, opcode, kind, operand);
    } else if (modrm < X87_REGISTER_FORMS) {
        lift_arithmetic(e, kind, load(e, operand, formats[format].width, formats[format].is_integer), 0, 0);
    } else if (!lift_on_top(e, opcode << 8 | modrm)) {
        lift_on_register(e, opcode, modrm);
    }
}

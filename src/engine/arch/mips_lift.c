/* The integer instructions of MIPS32 release 2. libVEX cannot lift big-endian MIPS on a little-endian host. */
#include "engine/arch/byte_order.h"
#include "engine/arch/mips_fields.h"

// clang-format off
enum opcode {
    SPECIAL, REGIMM, J, JAL, BEQ, BNE, BLEZ, BGTZ, ADDIU = 9, SLTI, SLTIU, ANDI, ORI, XORI, LUI, COP1 = 17, BEQL = 20,
    BGTZL = 23, SPECIAL2 = 28, SPECIAL3 = 31, LB, LH, LWL, LW, LBU, LHU, LWR, SB = 40, SH, SWL, SW, SWR = 46, LL = 48,
    PREF = 51, SC = 56,
};
enum special {
    SLL, SRL = 2, SRA, SLLV, SRLV = 6, SRAV, JR, JALR, SYSCALL = 12, BREAK, SYNC = 15, MFHI, MTHI, MFLO, MTLO,
    MULT = 24, MULTU, DIV, DIVU, ADDU = 33, SUBU = 35, AND, OR, XOR, NOR, SLT = 42, SLTU, TEQ = 52,
};
enum { COP1_BRANCH = 8, COP1_LIKELY = 2 };
enum special2 { MADD, MADDU, MUL, MSUB = 4, MSUBU, CLZ = 32, CLO };
enum special3 { EXT, INS = 4, SHUFFLE = 32, RDHWR = 59, WSBH = 2, SEB = 16, SEH = 24, USER_LOCAL = 29 };
// clang-format on

static Fields fields_of(Emitter *e, const uint8_t *bytes, bool in_slot)
{
    uint32_t w = (uint32_t)bytes_get(bytes, 4, e->lifter->arch->architecture->big_endian);
    return (Fields){e, w, w >> 26, w >> 21 & 31, w >> 16 & 31, w >> 11 & 31, w >> 6 & 31, w & 63, in_slot};
}

static Slot on_registers(const Fields *f, enum op op)
{
    Slot a = get(f, f->rs);
    return emit_binary(f->e, op, a, get(f, f->rt));
}

static void lift_shift(const Fields *f)
{
    Emitter *e = f->e;
    bool variable = f->function >= SLLV, rotates = f->function % 4 == SRL && (variable ? f->shift : f->rs) == 1;
    Slot value = get(f, f->rt);
    Slot count = variable ? emit_with_constant(e, OP_AND, get(f, f->rs), 31) : number(f, f->shift);
    Slot result = emit_binary(e,
                              f->function % 4 == SLL   ? OP_SHL
                              : f->function % 4 == SRL ? OP_LSHR
                                                       : OP_ASHR,
                              value, count);
    if (rotates)
        result =
            emit_binary(e, OP_OR, result, emit_binary(e, OP_SHL, value, emit_binary(e, OP_SUB, number(f, 32), count)));
    put(f, f->rd, result);
}

static void lift_move(const Fields *f)
{
    Slot zero = emit_with_constant(f->e, OP_EQ, get(f, f->rt), 0);
    Slot holds = f->function == MIPS_MOVZ ? zero : emit_not(f->e, zero), then = get(f, f->rs);
    /* A move in a delay slot has no Place of its own, so it is not recorded as a select. */
    holds = f->in_slot ? holds : emit_select(f->e, holds);
    put(f, f->rd, emit_ite(f->e, holds, then, get(f, f->rd)));
}

static Slot product(const Fields *f, bool is_unsigned)
{
    Slot a = emit_op(f->e, is_unsigned ? OP_ZEXT : OP_SEXT, 64, get(f, f->rs), 0);
    return emit_binary(f->e, OP_MUL, a, emit_op(f->e, is_unsigned ? OP_ZEXT : OP_SEXT, 64, get(f, f->rt), 0));
}

static void put_wide(const Fields *f, Slot value)
{
    emit_put(f->e, MIPS_LO, emit_extract(f->e, value, 0, 32));
    emit_put(f->e, MIPS_HI, emit_extract(f->e, value, 32, 32));
}

static void lift_special(const Fields *f)
{
    static const uint8_t plain[64] = {[ADDU] = OP_ADD, [SUBU] = OP_SUB, [AND] = OP_AND, [OR] = OP_OR,
                                      [XOR] = OP_XOR,  [SLT] = OP_SLT,  [SLTU] = OP_ULT};
    Emitter *e = f->e;
    unsigned function = f->function;
    if (plain[function]) {
        put(f, f->rd, on_registers(f, plain[function]));
    } else if (function <= SRAV && function % 4 != 1) {
        lift_shift(f);
    } else if (function == NOR) {
        put(f, f->rd, emit_not(e, on_registers(f, OP_OR)));
    } else if (function == MIPS_MOVZ || function == MIPS_MOVN) {
        lift_move(f);
    } else if (function == MFHI || function == MFLO) {
        put(f, f->rd, emit_get(e, function == MFHI ? MIPS_HI : MIPS_LO, 32));
    } else if (function == MTHI || function == MTLO) {
        emit_put(e, function == MTHI ? MIPS_HI : MIPS_LO, get(f, f->rs));
    } else if (function == MULT || function == MULTU) {
        put_wide(f, product(f, function == MULTU));
    } else if (function == DIV || function == DIVU) {
        emit_require_zero(e, emit_with_constant(e, OP_EQ, get(f, f->rt), 0));
        emit_put(e, MIPS_LO, on_registers(f, function == DIV ? OP_SDIV : OP_UDIV));
        emit_put(e, MIPS_HI, on_registers(f, function == DIV ? OP_SREM : OP_UREM));
    } else if (function == TEQ) {
        emit_require_zero(e, on_registers(f, OP_EQ));
    } else if (function == SYSCALL && !f->in_slot) {
        e->head->handling = HANDLING_SYSCALL;
    } else if (function != SYNC) {
        e->head->flow = function == BREAK ? FLOW_STOP : FLOW_NEXT;
        e->unsupported = true;
    }
}

static void lift_special2(const Fields *f)
{
    Emitter *e = f->e;
    if (f->function == MUL) {
        put(f, f->rd, on_registers(f, OP_MUL));
    } else if (f->function == CLZ || f->function == CLO) {
        put(f, f->rd, emit_op(e, OP_CLZ, 32, f->function == CLZ ? get(f, f->rs) : emit_not(e, get(f, f->rs)), 0));
    } else if (f->function <= MADDU || f->function == MSUB || f->function == MSUBU) {
        Slot high = emit_get(e, MIPS_HI, 32), sum = emit_concat(e, high, emit_get(e, MIPS_LO, 32));
        put_wide(f, emit_binary(e, f->function <= MADDU ? OP_ADD : OP_SUB, sum, product(f, f->function % 2)));
    } else {
        e->unsupported = true;
    }
}

/* The 32-bit value with those bits replaced. */
static Slot insert(Emitter *e, Slot value, unsigned lowest, Slot bits)
{
    unsigned end = lowest + slot_width(e, bits);
    if (lowest > 0)
        bits = emit_concat(e, bits, emit_extract(e, value, 0, lowest));
    return end < 32 ? emit_concat(e, emit_extract(e, value, end, 32 - end), bits) : bits;
}

static void lift_special3(const Fields *f)
{
    Emitter *e = f->e;
    if (f->function == EXT && f->shift + f->rd < 32) {
        put(f, f->rt, emit_extract(e, get(f, f->rs), f->shift, f->rd + 1));
    } else if (f->function == INS && f->rd >= f->shift) {
        Slot bits = emit_extract(e, get(f, f->rs), 0, f->rd - f->shift + 1);
        put(f, f->rt, insert(e, get(f, f->rt), f->shift, bits));
    } else if (f->function == SHUFFLE && (f->shift == SEB || f->shift == SEH)) {
        put(f, f->rd, emit_op(e, OP_SEXT, 32, emit_extract(e, get(f, f->rt), 0, f->shift == SEB ? 8 : 16), 0));
    } else if (f->function == SHUFFLE && f->shift == WSBH) {
        Slot value = get(f, f->rt), swapped = emit_extract(e, value, 8, 8);
        for (unsigned byte = 1; byte < 4; byte++)
            swapped = emit_concat(e, emit_extract(e, value, 8 * (byte ^ 1), 8), swapped);
        put(f, f->rd, swapped);
    } else if (f->function == RDHWR && f->rd == USER_LOCAL && !f->in_slot) {
        put(f, f->rt, emit_get(e, MIPS_THREAD, 32));
    } else {
        e->unsupported = true;
    }
}

/* lwl, lwr, swl and swr move the bytes from the address to one end of its word. Taken singly, they stay plain. */
static void lift_unaligned(const Fields *f, Slot address)
{
    Emitter *e = f->e;
    bool left = f->opcode == LWL || f->opcode == SWL, upwards = left == e->lifter->arch->architecture->big_endian;
    Slot value = get(f, f->rt), bytes[4];
    Slot further = emit_extract(e, upwards ? emit_not(e, address) : address, 0, 2);
    /* A load is made at the traced address, so its alignment must not depend on the input either. */
    further = emit(e, (Micro){.kind = MICRO_OP_BITS, .op = OP_ZEXT, .width = 2, .a = further});
    for (unsigned i = 0; i < 4; i++) {
        unsigned lane = left ? 3 - i : i;
        Slot beyond = emit_with_constant(e, OP_ULT, further, i);
        Slot at = emit_ite(e, beyond, address, emit_with_constant(e, upwards ? OP_ADD : OP_SUB, address, i));
        Slot held = emit_extract(e, value, 8 * lane, 8);
        Slot loaded = emit(e, (Micro){.kind = MICRO_LOAD_PART, .width = 8, .a = at});
        if (f->opcode >= SB)
            emit_store(e, at, emit_ite(e, beyond, loaded, held));
        bytes[lane] = emit_ite(e, beyond, held, loaded);
    }
    Slot high = emit_concat(e, bytes[3], bytes[2]);
    if (f->opcode < SB)
        put(f, f->rt, emit_concat(e, high, emit_concat(e, bytes[1], bytes[0])));
}

static void lift_access(const Fields *f)
{
    static const uint8_t widths[64] = {
        [LB] = 8, [LH] = 16, [LW] = 32, [LBU] = 8, [LHU] = 16, [LL] = 32, [SB] = 8, [SH] = 16, [SW] = 32, [SC] = 32};
    Emitter *e = f->e;
    unsigned opcode = f->opcode, width = widths[opcode];
    Slot address = emit_binary(e, OP_ADD, get(f, f->rs), immediate(f));
    if (opcode == LWL || opcode == LWR || opcode == SWL || opcode == SWR)
        lift_unaligned(f, address);
    else if (!width)
        e->unsupported |= opcode != PREF;
    else if (opcode >= SB && opcode != LL)
        emit_store(e, address, emit_extract(e, get(f, f->rt), 0, width));
    else
        put(f, f->rt, emit_op(e, opcode <= LH ? OP_SEXT : OP_ZEXT, 32, emit_load(e, address, width), 0));
    if (opcode == SC)
        put(f, f->rt, number(f, 1));
    e->head->is_exclusive = opcode == SC;
}

static void lift_plain(const Fields *f)
{
    static const uint8_t with_immediate[64] = {
        [ADDIU] = OP_ADD, [SLTI] = OP_SLT, [SLTIU] = OP_ULT, [ANDI] = OP_AND, [ORI] = OP_OR, [XORI] = OP_XOR};
    if (f->word == 0 || mips_lift_float(f))
        return;
    if (with_immediate[f->opcode])
        put(f, f->rt,
            emit_binary(f->e, with_immediate[f->opcode], get(f, f->rs),
                        f->opcode >= ANDI ? number(f, f->word & 0xFFFF) : immediate(f)));
    else if (f->opcode == LUI)
        put(f, f->rt, number(f, f->word << 16));
    else if (f->opcode == SPECIAL)
        lift_special(f);
    else if (f->opcode == SPECIAL2)
        lift_special2(f);
    else if (f->opcode == SPECIAL3)
        lift_special3(f);
    else
        lift_access(f);
}

bool mips_is_likely(uint32_t word)
{
    return word >> 26 == REGIMM ? bit_field(word, 17, 1) : word >> 26 >= BEQL && word >> 26 <= BGTZL;
}

static bool is_branch(const Fields *f)
{
    return (f->opcode == REGIMM && (f->rt & 12) == 0) || (f->opcode >= BEQ && f->opcode <= BGTZ) ||
           (f->opcode >= BEQL && f->opcode <= BGTZL);
}

static bool is_jump(const Fields *f)
{
    return f->opcode == J || f->opcode == JAL || (f->opcode == SPECIAL && (f->function == JR || f->function == JALR));
}

static Slot emit_condition(const Fields *f)
{
    Emitter *e = f->e;
    if (f->opcode == REGIMM) {
        Slot negative = emit_with_constant(e, OP_SLT, get(f, f->rs), 0);
        return f->rt % 2 ? emit_not(e, negative) : negative;
    }
    Slot even = f->opcode % 4 < 2 ? on_registers(f, OP_EQ) : emit_with_constant(e, OP_SLT, get(f, f->rs), 1);
    return f->opcode % 2 ? emit_not(e, even) : even;
}

static void lift_jump(const Fields *f, const Fields *slot, uint32_t address)
{
    bool through_register = f->opcode == SPECIAL;
    unsigned link = f->opcode == JAL ? MIPS_RA : through_register && f->function == JALR ? f->rd : 0;
    f->e->next =
        through_register ? get(f, f->rs) : number(f, ((address + 4) & 0xF0000000) | bit_field(f->word, 0, 26) << 2);
    put(f, link, number(f, address + 8));
    lift_plain(slot);
    f->e->head->flow = link ? FLOW_CALL : through_register && f->rs == MIPS_RA ? FLOW_RETURN : FLOW_NEXT;
}

/* A branch's offset counts instructions from its delay slot. */
static uint32_t branch_target(const Fields *f, uint32_t address)
{
    return address + 4 + 4 * (uint32_t)as_signed(f->word & 0xFFFF, 16);
}

static void lift_branch(const Fields *f, const Fields *slot, uint64_t address)
{
    Emitter *e = f->e;
    uint32_t at = (uint32_t)address, target = branch_target(f, at);
    bool links = f->opcode == REGIMM && f->rt >= 16, likely = mips_is_likely(f->word);
    bool always = address & ARCH_SECOND_HALF ||
                  (f->opcode == REGIMM ? f->rs == 0 && f->rt % 2 : f->opcode % 4 == 0 && f->rs == f->rt);
    Slot condition = always ? 0 : emit_condition(f);
    put(f, links ? MIPS_RA : 0, number(f, at + 8));
    lift_plain(slot);
    if (always) {
        e->next = number(f, target);
        e->head->flow = links ? FLOW_CALL : FLOW_NEXT;
    } else if (!links && (likely || e->unsupported || e->head->handling == HANDLING_MIRRORED)) {
        /* The interpreter decides the branch even where the process must run the delay slot. */
        emit_start_over(e);
        emit_branch(e, emit_condition(f), address | ARCH_SECOND_HALF);
        e->next = number(f, at + (likely ? 8 : 4));
    } else {
        e->unsupported |= likely;
        emit_branch(e, condition, target);
    }
}

static void lift_float_branch(const Fields *f, const Fields *slot, uint32_t address)
{
    Slot condition = mips_float_condition(f, f->rt);
    lift_plain(slot);
    f->e->head->handling = HANDLING_MIRRORED;
    f->e->unsupported |= f->rt & COP1_LIKELY;
    emit_branch(f->e, condition, branch_target(f, address));
}

void mips_lift(Emitter *emitter, const uint8_t *bytes, uint64_t address, unsigned mode G_GNUC_UNUSED)
{
    Fields first = fields_of(emitter, bytes, false), slot = fields_of(emitter, bytes + 4, true);
    bool branches_on_float = first.opcode == COP1 && first.rs == COP1_BRANCH;
    emitter->head->length = is_jump(&first) || is_branch(&first) || branches_on_float ? 8 : 4;
    if (is_jump(&first))
        lift_jump(&first, &slot, (uint32_t)address);
    else if (is_branch(&first))
        lift_branch(&first, &slot, address);
    else if (branches_on_float)
        lift_float_branch(&first, &slot, (uint32_t)address);
    else
        lift_plain(&first);
}

#include "engine/arch/amd64.h"

#include <elf.h>

#include "engine/arch/decode.h"
#include "engine/arch/x87.h"

G_STATIC_ASSERT(sizeof(VexGuestAMD64State) <= ARCH_MAX_STATE_BYTES);

enum prefix { ESCAPE = 0x0F, REX = 0x40, REX_W = 0x48, REX_X_AND_B = 3, FS = 0x64 };
enum opcode { LOAD_ADDRESS = 0x8D, SET = 0x90, BYTE_SWAP = 0xC8 };

static enum register_role role(unsigned offset)
{
    offset &= ~7u;
    if (x87_is_mirror(offset))
        return REGISTER_MIRROR;
    if (offset < AMD64(RAX) || offset >= AMD64(FTOP))
        return REGISTER_UNMODELLED;
    if (offset >= AMD64(CC_OP) && offset <= AMD64(CC_NDEP))
        return REGISTER_FLAGS;
    if ((offset >= AMD64(RBX) && offset <= AMD64(RBP)) || (offset >= AMD64(R12) && offset <= AMD64(R15)))
        return REGISTER_PRESERVED;
    return REGISTER_SCRATCH;
}

static Disassembler disassembler = {.arch = CS_ARCH_X86, .mode = CS_MODE_64};

static const cs_insn *disassemble(const uint8_t *code, size_t size, uint64_t address)
{
    return disassembler_run(&disassembler, code, size, address);
}

static enum flow flow_of(const cs_insn *instruction)
{
    switch (instruction->id) {
    case X86_INS_JMP:
        return FLOW_JUMP;
    case X86_INS_CALL:
        return FLOW_CALL;
    case X86_INS_RET:
        return FLOW_RETURN;
    case X86_INS_NOP:
        return FLOW_PADDING;
    case X86_INS_INT3:
    case X86_INS_UD2:
    case X86_INS_HLT:
        return FLOW_STOP;
    default:
        return cs_insn_group(disassembler.handle, instruction, CS_GRP_JUMP) ? FLOW_BRANCH : FLOW_NEXT;
    }
}

static bool decode(const Arch *arch G_GNUC_UNUSED, const uint8_t *code, size_t size, uint64_t address, Decoded *decoded)
{
    const cs_insn *instruction = disassemble(code, size, address);
    if (!instruction)
        return false;
    const cs_x86 *detail = &instruction->detail->x86;
    bool direct = detail->op_count == 1 && detail->operands[0].type == X86_OP_IMM;
    *decoded = (Decoded){flow_of(instruction), instruction->size, direct ? (uint64_t)detail->operands[0].imm : 0,
                         address + instruction->size, amd64_selects(code)};
    return true;
}

/* libVEX makes up all of MXCSR but the rounding mode, and exchanges 32 bits in the short form of a 16-bit xchg. */
static bool is_mislifted(const uint8_t *code, size_t size)
{
    const cs_insn *instruction = disassemble(code, size, 0);
    if (instruction && instruction->id == X86_INS_XCHG)
        return instruction->detail->x86.operands[0].size == 2 && instruction->detail->x86.opcode[0] >= 0x90;
    return instruction && (instruction->id == X86_INS_STMXCSR || instruction->id == X86_INS_VSTMXCSR);
}

void amd64_lift(Emitter *emitter, const uint8_t *bytes, uint64_t address, unsigned mode G_GNUC_UNUSED)
{
    static const VexGuest guest = {
        .arch = VexArchAMD64,
        .capabilities = VEX_HWCAPS_AMD64_SSE3 | VEX_HWCAPS_AMD64_SSSE3 | VEX_HWCAPS_AMD64_CX16 |
                        VEX_HWCAPS_AMD64_LZCNT | VEX_HWCAPS_AMD64_AVX | VEX_HWCAPS_AMD64_BMI | VEX_HWCAPS_AMD64_AVX2,
        .find_helper = amd64_find_helper,
        .selects = amd64_selects,
    };
    vex_lift(emitter, &guest, bytes, address);
    emitter->unsupported |= is_mislifted(bytes, ARCH_MAX_INSTRUCTION_BYTES);
}

/* Lifts an instruction that sets a register, but gives that value and leaves the register alone. */
static Slot lift_for_value(Emitter *e, const uint8_t *code, size_t length, uint64_t following)
{
    amd64_lift(e, code, following - length, 0);
    Slot value = 0;
    for (unsigned i = e->micros->len; i-- > 0 && !value;) {
        if (g_array_index(e->micros, Micro, i).kind == MICRO_PUT) {
            value = g_array_index(e->micros, Micro, i).a;
            g_array_remove_index(e->micros, i);
        }
    }
    e->unsupported |= !value;
    return value;
}

/* libVEX computes the address as that of a lea with the same operand, and the condition as that of a setcc. */
static void lift_x87(Emitter *e, const uint8_t *bytes, const uint8_t *opcode, unsigned length, uint64_t address)
{
    unsigned modrm = opcode[1], rest = (unsigned)(bytes + length - opcode) - 2;
    int condition = x87_move_condition(*opcode, modrm);
    uint8_t code[4 * ARCH_MAX_INSTRUCTION_BYTES] = {ESCAPE, (uint8_t)(SET + condition), X87_REGISTER_FORMS};
    Slot operand = 0;
    if (condition >= 0) {
        operand = emit_extract(e, lift_for_value(e, code, 3, address + length), 0, 1);
    } else if (modrm < X87_REGISTER_FORMS) {
        code[0] = (uint8_t)(REX_W | (opcode > bytes && opcode[-1] != FS ? opcode[-1] & REX_X_AND_B : 0));
        code[1] = LOAD_ADDRESS;
        code[2] = modrm & 0xC7;
        memcpy(code + 3, opcode + 2, rest);
        operand = lift_for_value(e, code, 3 + rest, address + length);
        if (*bytes == FS)
            operand = emit_binary(e, OP_ADD, operand, emit_get(e, AMD64(FS_CONST), 64));
    }
    x87_lift(e, *opcode, modrm, operand);
    e->head->length = (uint8_t)length;
}

/* libVEX swaps eight bytes by masks and shifts, in which a field is no longer seen to be input. */
static void lift_byte_swap(Emitter *e, unsigned offset)
{
    Slot whole = emit_get(e, offset, 64), swapped = emit_extract(e, whole, 56, 8);
    for (unsigned byte = 7; byte-- > 0;)
        swapped = emit_concat(e, emit_extract(e, whole, 8 * byte, 8), swapped);
    emit_put(e, offset, swapped);
    e->head->length = 3;
}

static void lift(Emitter *emitter, const uint8_t *bytes, uint64_t address, unsigned mode)
{
    const uint8_t *opcode = bytes + (*bytes == FS);
    opcode += (*opcode & 0xF0) == REX;
    const cs_insn *x87 = (*opcode & ~7u) == X87_FIRST_OPCODE ? disassemble(bytes, ARCH_MAX_INSTRUCTION_BYTES, 0) : NULL;
    if (x87)
        lift_x87(emitter, bytes, opcode, x87->size, address);
    else if ((bytes[0] & ~1u) == REX_W && bytes[1] == ESCAPE && (bytes[2] & ~7u) == BYTE_SWAP)
        lift_byte_swap(emitter, AMD64(RAX) + 8 * (bytes[0] % 2u * 8 + bytes[2] % 8u));
    else
        amd64_lift(emitter, bytes, address, mode);
}

// clang-format off
static const RegisterName registers[] = {
    {"rax", AMD64(RAX)}, {"rcx", AMD64(RCX)}, {"rdx", AMD64(RDX)}, {"rbx", AMD64(RBX)}, {"rsp", AMD64(RSP)},
    {"rbp", AMD64(RBP)}, {"rsi", AMD64(RSI)}, {"rdi", AMD64(RDI)}, {"r8", AMD64(R8)}, {"r9", AMD64(R9)},
    {"r10", AMD64(R10)}, {"r11", AMD64(R11)}, {"r12", AMD64(R12)}, {"r13", AMD64(R13)}, {"r14", AMD64(R14)},
    {"r15", AMD64(R15)}, {0},
};
// clang-format on

const Arch arch_amd64 = {
    .architecture = &architectures[ARCHITECTURE_X86_64],
    .state_bytes = sizeof(VexGuestAMD64State),
    .registers = registers,
    .pc = AMD64(RIP),
    .sp = AMD64(RSP),
    .rounding_mode = AMD64(SSEROUND),
    .flags_operation = AMD64(CC_OP),
    .arguments = {AMD64(RDI), AMD64(RSI), AMD64(RDX), AMD64(RCX)},
    .result = AMD64(RAX),
    .float_result = AMD64(YMM0),
    .float_register_bytes = 32,
    .slack = X87_STATUS_SLACK,
    .slack_of_flags = X87_FLAGS_SLACK,
    .indirect_relocation = R_X86_64_IRELATIVE,
    .kernel = {.number = AMD64(RAX),
               .arguments = {AMD64(RDI), AMD64(RSI), AMD64(RDX), AMD64(R10), AMD64(R8), AMD64(R9)},
               .stat_inode = 8,
               .stat_size = 48},
    .sanitizer_shadow_base = 0x7fff8000,
    .libc_tunables = AMD64_TUNABLES,
    .role = role,
    .disassemble = disassemble,
    .decode = decode,
    .lift = lift,
    .helper = amd64_helper,
    .holds = amd64_holds,
    .patch = amd64_patch,
#ifdef __x86_64__
    .read_registers = amd64_read_registers,
    .write_registers = amd64_write_registers,
    .read_register = amd64_read_register,
    .write_register = amd64_write_register,
    .breakpoint = 0xCC,
#endif
};

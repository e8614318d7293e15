#include "arch/amd64.h"

#include <capstone.h>
#include <elf.h>
#include <libvex.h>

G_STATIC_ASSERT(sizeof(VexGuestAMD64State) <= ARCH_MAX_STATE_BYTES);

static enum register_role role(unsigned offset)
{
    offset &= ~7u;
    if (offset < AMD64(RAX) || offset >= AMD64(FTOP))
        return REGISTER_UNMODELLED;
    if (offset >= AMD64(CC_OP) && offset <= AMD64(CC_NDEP))
        return REGISTER_FLAGS;
    if ((offset >= AMD64(RBX) && offset <= AMD64(RBP)) || (offset >= AMD64(R12) && offset <= AMD64(R15)))
        return REGISTER_PRESERVED;
    return REGISTER_SCRATCH;
}

static csh handle;

/* Valid until the next call. NULL if the bytes are no instruction. */
static const cs_insn *disassemble(const uint8_t *code, size_t size, uint64_t address)
{
    static cs_insn *instruction;
    if (!instruction) {
        if (cs_open(CS_ARCH_X86, CS_MODE_64, &handle) != CS_ERR_OK)
            return NULL;
        cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);
        instruction = cs_malloc(handle);
    }
    return cs_disasm_iter(handle, &code, &size, &address, instruction) ? instruction : NULL;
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
        return cs_insn_group(handle, instruction, CS_GRP_JUMP) ? FLOW_BRANCH : FLOW_NEXT;
    }
}

static bool decode(const uint8_t *code, size_t size, uint64_t address, Decoded *decoded)
{
    const cs_insn *instruction = disassemble(code, size, address);
    if (!instruction)
        return false;
    const cs_x86 *detail = &instruction->detail->x86;
    bool direct = detail->op_count == 1 && detail->operands[0].type == X86_OP_IMM;
    *decoded = (Decoded){flow_of(instruction), instruction->size, direct ? (uint64_t)detail->operands[0].imm : 0};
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

const Arch arch_amd64 = {
    .name = "x86-64",
    .elf_machine = EM_X86_64,
    .vex_arch = VexArchAMD64,
    .vex_capabilities = VEX_HWCAPS_AMD64_SSE3 | VEX_HWCAPS_AMD64_SSSE3 | VEX_HWCAPS_AMD64_CX16 |
                        VEX_HWCAPS_AMD64_LZCNT | VEX_HWCAPS_AMD64_AVX | VEX_HWCAPS_AMD64_BMI | VEX_HWCAPS_AMD64_AVX2,
    .state_bytes = sizeof(VexGuestAMD64State),
    .pc = AMD64(RIP),
    .sp = AMD64(RSP),
    .result = AMD64(RAX),
    .float_result = AMD64(YMM0),
    .rounding_mode = AMD64(SSEROUND),
    .flags_operation = AMD64(CC_OP),
    .syscall_number = AMD64(RAX),
    .arguments = {AMD64(RDI), AMD64(RSI), AMD64(RDX), AMD64(RCX), AMD64(R8), AMD64(R9)},
    .syscall_arguments = {AMD64(RDI), AMD64(RSI), AMD64(RDX), AMD64(R10), AMD64(R8), AMD64(R9)},
    .breakpoint = 0xCC,
    .sanitizer_shadow_base = 0x7fff8000,
    .libc_tunables = "glibc.cpu.hwcaps=-AVX512F,-AVX512CD,-AVX512BW,-AVX512DQ,-AVX512VL,-SSE4_2,-RTM"
                     ":glibc.cpu.x86_rep_movsb_threshold=0x7fffffff:glibc.cpu.x86_rep_stosb_threshold=0x7fffffff",
    .role = role,
    .decode = decode,
    .is_mislifted = is_mislifted,
    .selects = amd64_selects,
    .select_holds = amd64_select_holds,
    .force = amd64_force,
    .find_helper = amd64_find_helper,
    .helper = amd64_helper,
    .read_registers = amd64_read_registers,
    .write_registers = amd64_write_registers,
    .read_register = amd64_read_register,
    .write_register = amd64_write_register,
};

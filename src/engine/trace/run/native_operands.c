#include "engine/trace/run/native_operands.h"

#include <capstone.h>

#include "engine/arch/amd64.h"
#include "engine/trace/event_recording.h"

enum { VECTORS = 16, VECTOR_BYTES = 32, MAX_OPERAND_BYTES = 64 };

// clang-format off
#define NUMBERED(n) {X86_REG_R##n, X86_REG_R##n##D, X86_REG_R##n##W, X86_REG_R##n##B}
/* In the order of libVEX's state. */
static const x86_reg general_registers[][4] = {
    {X86_REG_RAX, X86_REG_EAX, X86_REG_AX, X86_REG_AL},  {X86_REG_RCX, X86_REG_ECX, X86_REG_CX, X86_REG_CL},
    {X86_REG_RDX, X86_REG_EDX, X86_REG_DX, X86_REG_DL},  {X86_REG_RBX, X86_REG_EBX, X86_REG_BX, X86_REG_BL},
    {X86_REG_RSP, X86_REG_ESP, X86_REG_SP, X86_REG_SPL}, {X86_REG_RBP, X86_REG_EBP, X86_REG_BP, X86_REG_BPL},
    {X86_REG_RSI, X86_REG_ESI, X86_REG_SI, X86_REG_SIL}, {X86_REG_RDI, X86_REG_EDI, X86_REG_DI, X86_REG_DIL},
    NUMBERED(8), NUMBERED(9), NUMBERED(10), NUMBERED(11), NUMBERED(12), NUMBERED(13), NUMBERED(14), NUMBERED(15),
};
// clang-format on

static bool is_x86(const Machine *machine)
{
    return machine->arch->helper == amd64_helper;
}

/* 0 for a register that the tracer does not hold. */
static unsigned offset_of(unsigned name)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(general_registers); i++) {
        for (unsigned width = 0; width < G_N_ELEMENTS(*general_registers); width++) {
            if (general_registers[i][width] == name)
                return AMD64(RAX) + 8 * i;
        }
    }
    static const unsigned vectors[] = {X86_REG_XMM0, X86_REG_YMM0, X86_REG_ZMM0};
    for (size_t i = 0; i < G_N_ELEMENTS(vectors); i++) {
        if (name - vectors[i] < VECTORS)
            return AMD64(YMM0) + VECTOR_BYTES * (name - vectors[i]);
    }
    return 0;
}

static uint64_t bits_of(const Machine *machine, unsigned name)
{
    return offset_of(name) ? register_bits(&machine->context, offset_of(name)) : 0;
}

static uint64_t address_of(const Machine *machine, const cs_insn *decoded, const x86_op_mem *operand)
{
    uint64_t base = operand->base == X86_REG_RIP ? decoded->address + decoded->size : bits_of(machine, operand->base);
    return (base + bits_of(machine, operand->index) * (uint64_t)operand->scale + (uint64_t)operand->disp) &
           width_mask(8 * machine->arch->architecture->word_bytes);
}

static void check_register(Machine *machine, unsigned offset, unsigned size)
{
    for (unsigned at = 0; offset && at < MIN(size, VECTOR_BYTES); at += 8)
        record_blind_instruction(machine,
                                 register_get(machine->graph, &machine->context, offset + at, 8 * MIN(size, 8)));
}

static void check_memory(Machine *machine, uint64_t address, unsigned size)
{
    Value byte;
    for (unsigned at = 0; size <= MAX_OPERAND_BYTES && at < size; at++) {
        if (memory_may_be_symbolic(machine->memory, address + at, 1) &&
            memory_load(machine->memory, address + at, 1, true, &byte))
            record_blind_instruction(machine, byte);
    }
}

void native_operands_check(Machine *machine, const Instruction *instruction)
{
    const cs_insn *shared =
        is_x86(machine) && !machine->context.concrete_call.hook
            ? machine->arch->disassemble(instruction->code->bytes, ARCH_MAX_INSTRUCTION_BYTES, instruction->address)
            : NULL;
    if (!shared)
        return;
    /* Recording disassembles again. */
    cs_insn decoded = *shared;
    cs_x86 detail = shared->detail->x86;
    /* Capstone takes the x87's stores for loads. */
    if (g_str_has_prefix(decoded.mnemonic, "fst") || g_str_has_prefix(decoded.mnemonic, "fist") ||
        g_str_has_prefix(decoded.mnemonic, "fnst") || strstr(decoded.mnemonic, "save"))
        return;
    for (const cs_x86_op *operand = detail.operands; operand < detail.operands + detail.op_count; operand++) {
        if (operand->access == CS_AC_WRITE)
            continue;
        if (operand->type == X86_OP_REG)
            check_register(machine, offset_of(operand->reg), operand->size);
        else if (operand->type == X86_OP_MEM)
            check_memory(machine, address_of(machine, &decoded, &operand->mem), operand->size);
    }
}

/* A general register is mostly replaced unread, as by the thread pointer. A vector is mostly worked on in place. */
void native_operands_check_replaced(Machine *machine, unsigned offset)
{
    bool is_vector = !is_x86(machine) && machine->arch->role(offset) != REGISTER_FLAGS;
    for (const RegisterName *general = machine->arch->registers; is_vector && general->name; general++)
        is_vector = general->offset != offset;
    if (is_vector)
        check_register(machine, offset, 8);
}

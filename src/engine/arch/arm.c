/* 32-bit ARM and Thumb, little-endian. */
#include "engine/arch/arm.h"

#include <elf.h>

#include "engine/arch/decode.h"

enum { PC = 15, RAW_PC = 4 * PC, RAW_STATUS = RAW_PC + 4, RAW_D = RAW_STATUS + 4, RAW_FPSCR = RAW_D + 32 * 8 };

/* Of CPSR; and the bits of FPSCR that record exceptions, which only the process keeps. */
enum { THUMB_BIT = 5, IT_HIGH_BIT = 10, GE_BIT = 16, IT_LOW_BIT = 25, SATURATED_BIT = 27 };
enum { SYSTEM_STATUS = 0x01F003DF, EXCEPTIONS = 0x0800009F };

static enum register_role role(unsigned offset)
{
    offset &= ~7u;
    if (offset >= ARM_FLAGS && offset < ARM_SATURATED)
        return REGISTER_FLAGS;
    bool preserved = (offset >= ARM_R(4) && offset <= ARM_R(11)) || offset == ARM_R(13) ||
                     (offset >= ARM_D + 8 * 8 && offset < ARM_D + 16 * 8);
    return preserved ? REGISTER_PRESERVED : REGISTER_SCRATCH;
}

static void to_state(const uint8_t *raw, uint8_t *state)
{
    uint32_t status = (uint32_t)bytes_get(raw + RAW_STATUS, 4, false);
    words_to_state(raw, 4, false, state + ARM_R(0), PC + 1);
    state[ARM_R(PC)] |= bit_field(status, THUMB_BIT, 1);
    arm_set_flags(state + ARM_FLAGS, status);
    state_set(state, ARM_SATURATED, bit_field(status, SATURATED_BIT, 1));
    for (unsigned i = 0; i < 4; i++)
        state_set(state, ARM_GE + 8 * i, bit_field(status, GE_BIT + i, 1));
    state_set(state, ARM_IT, bit_field(status, IT_HIGH_BIT, 6) << 2 | bit_field(status, IT_LOW_BIT, 2));
    memcpy(state + ARM_D, raw + RAW_D, RAW_FPSCR - RAW_D);
    state_set(state, ARM_FPSCR, bytes_get(raw + RAW_FPSCR, 4, false) & ~(uint64_t)EXCEPTIONS);
}

static void from_state(const uint8_t *state, uint8_t *raw)
{
    uint64_t pc = state_get(state, ARM_R(PC));
    uint64_t it = pc % 2 ? state[pc & ARCH_SECOND_HALF ? ARM_IT_OF_HALF : ARM_IT] : 0;
    uint64_t status =
        (bytes_get(raw + RAW_STATUS, 4, false) & SYSTEM_STATUS) | arm_flags(arm_helper, state + ARM_FLAGS);
    status |= pc % 2 << THUMB_BIT | it >> 2 << IT_HIGH_BIT | it % 4 << IT_LOW_BIT;
    status |= (uint64_t)(state_get(state, ARM_SATURATED) != 0) << SATURATED_BIT;
    for (unsigned i = 0; i < 4; i++)
        status |= (uint64_t)(state_get(state, ARM_GE + 8 * i) != 0) << (GE_BIT + i);
    words_from_state(raw, 4, false, state + ARM_R(0), PC);
    bytes_set(raw + RAW_PC, 4, false, arch_code_address(&arch_arm, pc));
    bytes_set(raw + RAW_STATUS, 4, false, status);
    memcpy(raw + RAW_D, state + ARM_D, RAW_FPSCR - RAW_D);
    uint64_t exceptions = bytes_get(raw + RAW_FPSCR, 4, false) & EXCEPTIONS;
    bytes_set(raw + RAW_FPSCR, 4, false, exceptions | state_get(state, ARM_FPSCR));
}

static const cs_insn *disassemble(const uint8_t *code, size_t size, uint64_t address)
{
    static Disassembler disassemblers[] = {{.arch = CS_ARCH_ARM, .mode = CS_MODE_ARM},
                                           {.arch = CS_ARCH_ARM, .mode = CS_MODE_THUMB}};
    return disassembler_run(&disassemblers[address % 2], code, size, address - address % 2);
}

static bool decode(const Arch *arch, const uint8_t *code, size_t size, uint64_t address, Decoded *decoded)
{
    return decode_in_mode(arch, code, size, address, address % 2 ? thumb_it_state(code) : 0, decoded);
}

static bool holds(const uint8_t *state, const uint8_t *code)
{
    return arm_condition_holds(arm_helper, state + ARM_FLAGS, arm_condition(code, state[ARM_R(PC)] % 2, state[ARM_IT]));
}

// clang-format off
#define NAMED(number) {"r" #number, ARM_R(number)}
static const RegisterName registers[] = {
    NAMED(0), NAMED(1), NAMED(2), NAMED(3), NAMED(4), NAMED(5), NAMED(6), NAMED(7), NAMED(8), {"sb", ARM_R(9)},
    {"sl", ARM_R(10)}, {"fp", ARM_R(11)}, {"ip", ARM_R(12)}, {"sp", ARM_R(13)}, {"lr", ARM_R(14)}, {0},
};

static const KnownCall calls[] = {
    {3, CALL_READ}, {180, CALL_PREAD}, {145, CALL_READV}, {361, CALL_PREADV}, {392, CALL_PREADV}, {195, CALL_STAT},
    {196, CALL_STAT}, {197, CALL_STAT}, {327, CALL_STATAT}, {397, CALL_STATX}, {19, CALL_LSEEK}, {140, CALL_LLSEEK},
    {192, CALL_MMAP_PAGES}, {163, CALL_MREMAP}, {125, CALL_MPROTECT}, {91, CALL_LAYOUT}, {45, CALL_LAYOUT},
    {305, CALL_LAYOUT}, {306, CALL_LAYOUT}, {120, CALL_CLONE}, {4, CALL_WRITE}, {181, CALL_PWRITE}, {146, CALL_WRITEV},
    {362, CALL_PWRITEV}, {393, CALL_PWRITEV}, {343, CALL_WRITEV}, {289, CALL_WRITE}, {290, CALL_WRITE},
    {296, CALL_SENDMSG}, {374, CALL_SENDMMSG}, {291, CALL_RECV}, {292, CALL_RECV}, {297, CALL_RECVMSG},
    {365, CALL_RECVMMSG}, {417, CALL_RECVMMSG}, {187, CALL_SENDFILE_32}, {239, CALL_SENDFILE}, {340, CALL_SPLICE},
    {391, CALL_SPLICE}, {342, CALL_TEE}, {276, CALL_QUEUE_MESSAGE}, {301, CALL_QUEUE_MESSAGE}, {11, CALL_EXECVE}, {0},
};
// clang-format on

const Arch arch_arm = {
    .architecture = &architectures[ARCHITECTURE_ARM32],
    .state_bytes = ARM_STATE_BYTES,
    .registers = registers,
    .pc = ARM_R(PC),
    .sp = ARM_R(13),
    .rounding_mode = ARM_FPSCR + 2,
    .flags_operation = ARM_FLAGS,
    .link = ARM_R(14),
    .thread_pointer = ARM_THREAD,
    .mode = ARM_IT,
    .address_tags = 1,
    .arguments = {ARM_R(0), ARM_R(1), ARM_R(2), ARM_R(3)},
    .result = ARM_R(0),
    .second_result = ARM_R(1),
    .float_result = ARM_D,
    .float_register_bytes = 8,
    .packs_floats = true,
    .indirect_relocation = R_ARM_IRELATIVE,
    .kernel = {calls,
               ARM_R(7),
               {ARM_R(0), ARM_R(1), ARM_R(2), ARM_R(3), ARM_R(4), ARM_R(5)},
               .aligns_pairs = true,
               .stat_inode = 96,
               .stat_size = 48},
    .stub = {"max", RAW_D, {{26, 32, 8}, {74, 1, 4}}, to_state, from_state},
    .sanitizer_shadow_base = 1 << 29,
    .role = role,
    .disassemble = disassemble,
    .decode = decode,
    .lift = arm_lift,
    .helper = arm_helper,
    .holds = holds,
    .patch = arm_patch,
};

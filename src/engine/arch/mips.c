/* MIPS32 with the o32 ABI, in both byte orders. The floating-point unit stays in the process: the stub shows only
 * half of each of its registers. */
#include "engine/arch/mips.h"

#include "engine/arch/byte_order.h"
#include "engine/arch/decode.h"

enum { RAW_LO = 4 * 33, RAW_PC = 4 * 37, RAW_BYTES = RAW_PC + 4, BRANCH = 0x10000000, MOVE = 0x25 };

static enum register_role role(unsigned offset)
{
    bool preserved = (offset >= MIPS_R(16) && offset < MIPS_R(24)) || (offset >= MIPS_R(29) && offset < MIPS_R(31));
    return offset >= MIPS_FLOATS ? REGISTER_MIRROR : preserved ? REGISTER_PRESERVED : REGISTER_SCRATCH;
}

static void to_state(const uint8_t *raw, uint8_t *state, bool big_endian)
{
    words_to_state(raw, 4, big_endian, state + MIPS_R(0), 32);
    words_to_state(raw + RAW_LO, 4, big_endian, state + MIPS_LO, 2);
    words_to_state(raw + RAW_PC, 4, big_endian, state + MIPS_PC, 1);
}

static void from_state(const uint8_t *state, uint8_t *raw, bool big_endian)
{
    words_from_state(raw, 4, big_endian, state + MIPS_R(0), 32);
    words_from_state(raw + RAW_LO, 4, big_endian, state + MIPS_LO, 2);
    words_from_state(raw + RAW_PC, 4, big_endian, state + MIPS_PC, 1);
}

static const cs_insn *disassemble(const uint8_t *code, size_t size, uint64_t address, bool big_endian)
{
    static Disassembler disassemblers[] = {{.arch = CS_ARCH_MIPS, .mode = CS_MODE_MIPS32},
                                           {.arch = CS_ARCH_MIPS, .mode = CS_MODE_MIPS32 | CS_MODE_BIG_ENDIAN}};
    return disassembler_run(&disassemblers[big_endian], code, size, address);
}

static bool holds(const uint8_t *state, const uint8_t *code, bool big_endian)
{
    uint64_t word = bytes_get(code, 4, big_endian);
    return (word & 0xFC00003F) == (state_get(state, MIPS_R(bit_field(word, 16, 5))) ? MIPS_MOVN : MIPS_MOVZ);
}

static void patch(uint8_t *code, const Decoded *decoded, bool always, bool big_endian)
{
    uint32_t word = (uint32_t)bytes_get(code, 4, big_endian);
    if (!always)
        memset(code, 0, mips_is_likely(word) ? 8 : 4);
    else
        bytes_set(code, 4, big_endian, decoded->selects ? (word & 0x03E0F800) | MOVE : (word & 0xFFFF) | BRANCH);
}

// clang-format off
static const RegisterName registers[] = {
    {"at", MIPS_R(1)}, {"v0", MIPS_R(2)}, {"v1", MIPS_R(3)}, {"a0", MIPS_R(4)}, {"a1", MIPS_R(5)}, {"a2", MIPS_R(6)},
    {"a3", MIPS_R(7)}, {"t0", MIPS_R(8)}, {"t1", MIPS_R(9)}, {"t2", MIPS_R(10)}, {"t3", MIPS_R(11)}, {"t4", MIPS_R(12)},
    {"t5", MIPS_R(13)}, {"t6", MIPS_R(14)}, {"t7", MIPS_R(15)}, {"s0", MIPS_R(16)}, {"s1", MIPS_R(17)},
    {"s2", MIPS_R(18)}, {"s3", MIPS_R(19)}, {"s4", MIPS_R(20)}, {"s5", MIPS_R(21)}, {"s6", MIPS_R(22)},
    {"s7", MIPS_R(23)}, {"t8", MIPS_R(24)}, {"t9", MIPS_R(25)}, {"gp", MIPS_R(28)}, {"sp", MIPS_R(29)},
    {"fp", MIPS_R(30)}, {"ra", MIPS_R(31)}, {"lo", MIPS_LO}, {"hi", MIPS_HI}, {0},
};

static const KnownCall calls[] = {
    {4003, CALL_READ}, {4200, CALL_PREAD}, {4145, CALL_READV}, {4330, CALL_PREADV}, {4361, CALL_PREADV},
    {4213, CALL_STAT}, {4214, CALL_STAT}, {4215, CALL_STAT}, {4293, CALL_STATAT}, {4366, CALL_STATX},
    {4019, CALL_LSEEK}, {4140, CALL_LLSEEK}, {4090, CALL_MMAP}, {4210, CALL_MMAP_PAGES}, {4167, CALL_MREMAP},
    {4125, CALL_MPROTECT}, {4091, CALL_LAYOUT}, {4045, CALL_LAYOUT}, {4117, CALL_LAYOUT}, {4397, CALL_LAYOUT},
    {4398, CALL_LAYOUT}, {4120, CALL_CLONE}, {4004, CALL_WRITE}, {4201, CALL_PWRITE}, {4146, CALL_WRITEV},
    {4331, CALL_PWRITEV}, {4362, CALL_PWRITEV}, {4307, CALL_WRITEV}, {4178, CALL_WRITE}, {4180, CALL_WRITE},
    {4179, CALL_SENDMSG}, {4343, CALL_SENDMMSG}, {4175, CALL_RECV}, {4176, CALL_RECV}, {4177, CALL_RECVMSG},
    {4335, CALL_RECVMMSG}, {4417, CALL_RECVMMSG}, {4102, CALL_SOCKETCALL}, {4207, CALL_SENDFILE_32},
    {4237, CALL_SENDFILE}, {4304, CALL_SPLICE}, {4360, CALL_SPLICE}, {4306, CALL_TEE}, {4273, CALL_QUEUE_MESSAGE},
    {4400, CALL_QUEUE_MESSAGE}, {4011, CALL_EXECVE}, {0},
};

#define DEFINE_MIPS(name, id, big_endian)                                                                              \
    static void name##_to_state(const uint8_t *raw, uint8_t *state) { to_state(raw, state, big_endian); }              \
    static void name##_from_state(const uint8_t *state, uint8_t *raw) { from_state(state, raw, big_endian); }          \
    static bool name##_holds(const uint8_t *state, const uint8_t *code) { return holds(state, code, big_endian); }     \
    static const cs_insn *name##_disassemble(const uint8_t *code, size_t size, uint64_t address)                       \
    { return disassemble(code, size, address, big_endian); }                                                           \
    static void name##_patch(uint8_t *code, uint64_t address G_GNUC_UNUSED, const Decoded *decoded, bool always)       \
    { patch(code, decoded, always, big_endian); }                                                                      \
    const Arch name = {                                                                                                \
        .architecture = &architectures[id],                                                                                  \
        .state_bytes = MIPS_CONDITIONS + 8,                                                                            \
        .registers = registers,                                                                                        \
        .pc = MIPS_PC,                                                                                                 \
        .sp = MIPS_R(29),                                                                                              \
        .link = MIPS_R(MIPS_RA),                                                                                       \
        .has_delay_slots = true,                                                                                       \
        .thread_pointer = MIPS_THREAD,                                                                                 \
        .arguments = {MIPS_R(4), MIPS_R(5), MIPS_R(6), MIPS_R(7)},                                                     \
        .result = MIPS_R(2),                                                                                           \
        .second_result = MIPS_R(3),                                                                                    \
        .kernel = {calls, MIPS_R(2), {MIPS_R(4), MIPS_R(5), MIPS_R(6), MIPS_R(7)},                                     \
                   .failed = MIPS_R(7), .aligns_pairs = true, .stat_inode = 16, .stat_size = 56},                      \
        .stub = {.core_bytes = RAW_BYTES, .to_state = name##_to_state, .from_state = name##_from_state},               \
        .sanitizer_shadow_base = 0x0aaa0000,                                                                           \
        .role = role,                                                                                                  \
        .disassemble = name##_disassemble,                                                                             \
        .decode = decode_by_lifting,                                                                                   \
        .lift = mips_lift,                                                                                             \
        .holds = name##_holds,                                                                                         \
        .patch = name##_patch,                                                                                         \
    }
// clang-format on

DEFINE_MIPS(arch_mips_big, ARCHITECTURE_MIPS32_BIG, true);
DEFINE_MIPS(arch_mips_little, ARCHITECTURE_MIPS32_LITTLE, false);

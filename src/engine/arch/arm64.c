/* AArch64. The state is libVEX's own. */
#include <elf.h>
#include <libvex_guest_arm64.h>
#include <stddef.h>

#include "engine/arch/arm_flags.h"
#include "engine/arch/byte_order.h"
#include "engine/arch/decode.h"
#include "engine/arch/vex.h"

#define ARM64(name) ((unsigned)offsetof(VexGuestARM64State, guest_##name))
#define X(number) (ARM64(X0) + 8 * (number))
#define NOP 0xD503201Fu

G_STATIC_ASSERT(sizeof(VexGuestARM64State) <= ARCH_MAX_STATE_BYTES);

/* The stub gives x0 to x30, sp and pc, as the state has them; then the status, the vectors and FPCR. */
enum { WORDS = 33, VECTOR_BYTES = 32 * 16, RAW_STATUS = 8 * WORDS, RAW_VECTORS = RAW_STATUS + 4 };
enum { RAW_FPCR = RAW_VECTORS + VECTOR_BYTES, ZERO_REGISTER = 31 };

static enum register_role role(unsigned offset)
{
    offset &= ~7u;
    if (offset < X(0) || (offset >= ARM64(QCFLAG) && offset != ARM64(FPCR)))
        return REGISTER_UNMODELLED;
    if (offset >= ARM64(CC_OP) && offset <= ARM64(CC_NDEP))
        return REGISTER_FLAGS;
    bool preserved = (offset >= X(19) && offset <= X(29)) || offset == ARM64(XSP) ||
                     (offset >= ARM64(Q8) && offset < ARM64(Q16) && (offset - ARM64(Q8)) % 16 == 0);
    return preserved ? REGISTER_PRESERVED : REGISTER_SCRATCH;
}

static void to_state(const uint8_t *raw, uint8_t *state)
{
    words_to_state(raw, 8, false, state + X(0), WORDS);
    arm_set_flags(state + ARM64(CC_OP), (uint32_t)bytes_get(raw + RAW_STATUS, 4, false));
    memcpy(state + ARM64(Q0), raw + RAW_VECTORS, VECTOR_BYTES);
    memcpy(state + ARM64(FPCR), raw + RAW_FPCR, 4);
}

static void from_state(const uint8_t *state, uint8_t *raw)
{
    words_from_state(raw, 8, false, state + X(0), WORDS);
    uint32_t others = bit_field(bytes_get(raw + RAW_STATUS, 4, false), 0, 28);
    bytes_set(raw + RAW_STATUS, 4, false, others | arm_flags(arm64_helper, state + ARM64(CC_OP)));
    memcpy(raw + RAW_VECTORS, state + ARM64(Q0), VECTOR_BYTES);
    memcpy(raw + RAW_FPCR, state + ARM64(FPCR), 4);
}

static const cs_insn *disassemble(const uint8_t *code, size_t size, uint64_t address)
{
    static Disassembler disassembler = {.arch = CS_ARCH_ARM64, .mode = CS_MODE_ARM};
    return disassembler_run(&disassembler, code, size, address);
}

/* csel, csinc, csinv and csneg. */
static bool selects(const uint8_t *code)
{
    return (bytes_get(code, 4, false) & 0x3FE00800) == 0x1A800000;
}

/* frinta, fcvtas and fcvtau. Each release of libVEX rounds some of them to even. */
static bool rounds_ties_away(uint64_t word)
{
    return (word & 0xFF3FFC00) == 0x1E264000 || (word & 0x7F3EFC00) == 0x1E240000 ||
           (word & 0xBFBFFC00) == 0x2E218800 || (word & 0x8FBFFC00) == 0x0E21C800;
}

static void lift(Emitter *emitter, const uint8_t *bytes, uint64_t address, unsigned mode G_GNUC_UNUSED)
{
    static const VexGuest guest = {
        .arch = VexArchARM64,
        .capabilities = VEX_HWCAPS_ARM64_ATOMICS,
        .find_helper = arm_find_helper,
        .selects = selects,
    };
    uint64_t word = bytes_get(bytes, 4, false);
    emitter->ties_away = rounds_ties_away(word);
    /* Hints: landing pads, and pointer authentication, which the emulated CPU lacks. */
    if ((word & 0xFFFFF01F) != NOP)
        vex_lift(emitter, &guest, bytes, address);
    emitter->head->length = word >> 16 ? 4 : 0;
}

static bool holds(const uint8_t *state, const uint8_t *code)
{
    return arm_condition_holds(arm64_helper, state + ARM64(CC_OP), bit_field(bytes_get(code, 4, false), 12, 4));
}

/* What a select does when its condition fails, as an instruction of its own. */
static uint32_t second_choice(uint32_t word)
{
    uint32_t destination = word & 0x8000001F, source = bit_field(word, 16, 5);
    bool inverts = bit_field(word, 30, 1), adds = bit_field(word, 10, 1);
    if (adds && !inverts)
        return destination | (source == ZERO_REGISTER ? 0x52800020 /* mov 1 */ : 0x11000400 /* add 1 */ | source << 5);
    return destination | source << 16 | (adds ? 0x4B0003E0 /* neg */ : inverts ? 0x2A2003E0 /* mvn */ : 0x2A0003E0);
}

static void patch(uint8_t *code, uint64_t address, const Decoded *decoded, bool always)
{
    uint32_t word = (uint32_t)bytes_get(code, 4, false);
    if (decoded->selects)
        word = always ? word | ARM_ALWAYS << 12 : second_choice(word);
    else
        word = always ? 0x14000000 /* b */ | bit_field(decoded->target - address, 2, 26) : NOP;
    bytes_set(code, 4, false, word);
}

// clang-format off
#define NAMED(number) {"x" #number, X(number)}
static const RegisterName registers[] = {
    NAMED(0), NAMED(1), NAMED(2), NAMED(3), NAMED(4), NAMED(5), NAMED(6), NAMED(7), NAMED(8), NAMED(9), NAMED(10),
    NAMED(11), NAMED(12), NAMED(13), NAMED(14), NAMED(15), NAMED(16), NAMED(17), NAMED(18), NAMED(19), NAMED(20),
    NAMED(21), NAMED(22), NAMED(23), NAMED(24), NAMED(25), NAMED(26), NAMED(27), NAMED(28), NAMED(29), NAMED(30),
    {"sp", ARM64(XSP)}, {0},
};

static const KnownCall calls[] = {
    {63, CALL_READ}, {67, CALL_PREAD}, {65, CALL_READV}, {69, CALL_PREADV}, {286, CALL_PREADV}, {80, CALL_STAT},
    {79, CALL_STATAT}, {291, CALL_STATX}, {62, CALL_LSEEK}, {222, CALL_MMAP}, {216, CALL_MREMAP}, {226, CALL_MPROTECT},
    {215, CALL_LAYOUT}, {214, CALL_LAYOUT}, {196, CALL_LAYOUT}, {197, CALL_LAYOUT}, {220, CALL_CLONE}, {64, CALL_WRITE},
    {68, CALL_PWRITE}, {66, CALL_WRITEV}, {70, CALL_PWRITEV}, {287, CALL_PWRITEV}, {75, CALL_WRITEV}, {206, CALL_WRITE},
    {211, CALL_SENDMSG}, {269, CALL_SENDMMSG}, {207, CALL_RECV}, {212, CALL_RECVMSG}, {243, CALL_RECVMMSG},
    {71, CALL_SENDFILE}, {76, CALL_SPLICE}, {285, CALL_SPLICE}, {77, CALL_TEE}, {182, CALL_QUEUE_MESSAGE},
    {189, CALL_QUEUE_MESSAGE}, {221, CALL_EXECVE}, {0},
};
// clang-format on

const Arch arch_arm64 = {
    .architecture = &architectures[ARCHITECTURE_ARM64],
    .state_bytes = sizeof(VexGuestARM64State),
    .registers = registers,
    .pc = ARM64(PC),
    .sp = ARM64(XSP),
    .rounding_mode = ARM64(FPCR) + 2,
    .flags_operation = ARM64(CC_OP),
    .link = X(30),
    .thread_pointer = ARM64(TPIDR_EL0),
    .arguments = {X(0), X(1), X(2), X(3)},
    .result = X(0),
    .float_result = ARM64(Q0),
    .float_register_bytes = 16,
    .indirect_relocation = R_AARCH64_IRELATIVE,
    .kernel = {calls, X(8), {X(0), X(1), X(2), X(3), X(4), X(5)}, .stat_inode = 8, .stat_size = 48},
    .stub = {"max,sve=off,sme=off,pauth=off", RAW_VECTORS, {{34, 32, 16}, {67, 1, 4}}, to_state, from_state},
    .sanitizer_shadow_base = UINT64_C(1) << 36,
    .role = role,
    .disassemble = disassemble,
    .decode = decode_by_lifting,
    .lift = lift,
    .helper = arm64_helper,
    .holds = holds,
    .patch = patch,
};

/* 32-bit big-endian PowerPC. libVEX lifts all but the conditional branches. AltiVec stays in the process. */
#include <elf.h>
#include <libvex_guest_ppc32.h>
#include <stddef.h>

#include "engine/arch/byte_order.h"
#include "engine/arch/decode.h"
#include "engine/arch/vex.h"

#define PPC(name) ((unsigned)offsetof(VexGuestPPC32State, guest_##name))
#define R(number) (8u + 8u * (number))
#define NOP 0x60000000u

/* From XER on, each of libVEX's bytes has a word. A field of CR is two of them: its upper three bits, and the last. */
enum { PC = R(32), LINK = PC + 8, COUNT = LINK + 8, FIRST_BYTE = COUNT + 8 };
#define BYTE(name) (FIRST_BYTE + 8 * (PPC(name) - PPC(XER_SO)))
#define CR(field) (BYTE(CR0_321) + 16 * (field))
#define F(number) (BYTE(C_FPCC) + 8 + 8 * (number))

enum { RAW_PC = 4 * 32, RAW_CR = RAW_PC + 8, RAW_LINK = RAW_CR + 4, RAW_XER = RAW_LINK + 8, RAW_F = RAW_XER + 4 };
enum { RAW_FPSCR = RAW_F + 32 * 8 };

/* The options of a conditional branch. */
enum { IF_COUNT_IS_ZERO = 1 << 22, KEEPS_COUNT = 1 << 23, IF_BIT_IS_SET = 1 << 24, IGNORES_BIT = 1 << 25 };
enum { LINKS = 1, ABSOLUTE = 2, ALWAYS = KEEPS_COUNT | IGNORES_BIT, TO_LINK = 16, TO_COUNT = 528 };

static const struct {
    unsigned offset, lowest, width;
} xer_fields[] = {{BYTE(XER_SO), 31, 1}, {BYTE(XER_OV), 30, 1}, {BYTE(XER_CA), 29, 1}, {BYTE(XER_BC), 0, 7}};

static enum register_role role(unsigned offset)
{
    bool preserved =
        offset == R(1) || (offset >= R(14) && offset < PC) || (offset >= CR(2) && offset < CR(5)) || offset >= F(14);
    return preserved ? REGISTER_PRESERVED : REGISTER_SCRATCH;
}

static unsigned our_register(unsigned offset, unsigned width)
{
    if (offset >= PPC(GPR0) && offset <= PPC(GPR31))
        return R((offset - PPC(GPR0)) / 4);
    if (offset >= PPC(VSR0) && offset < PPC(VSR32))
        return width == 64 && (offset - PPC(VSR0)) % 16 == 0 ? F((offset - PPC(VSR0)) / 16) : 0;
    if (offset >= PPC(CIA) && offset <= PPC(CTR))
        return PC + 2 * (offset - PPC(CIA));
    return offset >= PPC(XER_SO) && offset <= PPC(C_FPCC) ? FIRST_BYTE + 8 * (offset - PPC(XER_SO)) : 0;
}

static void to_state(const uint8_t *raw, uint8_t *state)
{
    words_to_state(raw, 4, true, state + R(0), 33);
    words_to_state(raw + RAW_LINK, 4, true, state + LINK, 2);
    words_to_state(raw + RAW_F, 8, true, state + F(0), 32);
    for (unsigned i = 0; i < 8; i++) {
        unsigned field = bit_field(bytes_get(raw + RAW_CR, 4, true), 28 - 4 * i, 4);
        state_set(state, CR(i), field & 14);
        state_set(state, CR(i) + 8, field & 1);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(xer_fields); i++)
        state_set(state, xer_fields[i].offset,
                  bit_field(bytes_get(raw + RAW_XER, 4, true), xer_fields[i].lowest, xer_fields[i].width));
    state_set(state, BYTE(FPROUND), raw[RAW_FPSCR + 3] & 3);
}

static void from_state(const uint8_t *state, uint8_t *raw)
{
    words_from_state(raw, 4, true, state + R(0), 33);
    words_from_state(raw + RAW_LINK, 4, true, state + LINK, 2);
    words_from_state(raw + RAW_F, 8, true, state + F(0), 32);
    uint64_t conditions = 0, xer = 0;
    for (unsigned i = 0; i < 8; i++)
        conditions = conditions << 4 | (state[CR(i)] & 14u) | (state[CR(i) + 8] & 1u);
    for (size_t i = 0; i < G_N_ELEMENTS(xer_fields); i++)
        xer |= (uint64_t)bit_field(state[xer_fields[i].offset], 0, xer_fields[i].width) << xer_fields[i].lowest;
    bytes_set(raw + RAW_CR, 4, true, conditions);
    bytes_set(raw + RAW_XER, 4, true, xer);
    raw[RAW_FPSCR + 3] = (uint8_t)((raw[RAW_FPSCR + 3] & ~3) | (state[BYTE(FPROUND)] & 3));
}

static const cs_insn *disassemble(const uint8_t *code, size_t size, uint64_t address)
{
    static Disassembler disassembler = {.arch = CS_ARCH_PPC, .mode = CS_MODE_32 | CS_MODE_BIG_ENDIAN};
    return disassembler_run(&disassembler, code, size, address);
}

static Slot emit_condition(Emitter *e, uint32_t word)
{
    Slot holds = emit_constant(e, true, 1);
    if (!(word & IGNORES_BIT)) {
        unsigned field = bit_field(word, 18, 3), bit = 3 - bit_field(word, 16, 2);
        holds = emit_extract(e, emit_get(e, CR(field) + (bit ? 0 : 8), 8), bit, 1);
        holds = word & IF_BIT_IS_SET ? holds : emit_not(e, holds);
    }
    if (word & KEEPS_COUNT)
        return holds;
    Slot count = emit_with_constant(e, OP_SUB, emit_get(e, COUNT, 32), 1),
         zero = emit_with_constant(e, OP_EQ, count, 0);
    emit_put(e, COUNT, count);
    return emit_binary(e, OP_AND, holds, word & IF_COUNT_IS_ZERO ? zero : emit_not(e, zero));
}

/* `through` is the register that holds the target; none if the instruction does. */
static void lift_branch(Emitter *e, uint32_t word, uint64_t address, unsigned through)
{
    uint32_t at = (uint32_t)address, target = (word & ABSOLUTE ? 0 : at) + (uint32_t)as_signed(word & 0xFFFC, 16);
    if ((word & ALWAYS) != ALWAYS && !(address & ARCH_SECOND_HALF)) {
        emit_branch(e, emit_condition(e, word), through || word & LINKS ? address | ARCH_SECOND_HALF : target);
        return;
    }
    e->next = through ? emit_get(e, through, 32) : emit_constant(e, target, 32);
    if (through)
        emit_require_zero(e, emit_extract(e, e->next, 0, 2));
    e->head->flow = word & LINKS ? FLOW_CALL : through == LINK ? FLOW_RETURN : FLOW_NEXT;
    if (word & LINKS)
        emit_put(e, LINK, emit_constant(e, at + 4, 32));
}

/* mcrfs, mtfsb1, mtfsb0, mtfsfi, mffs and mtfsf: only the process has all of FPSCR. */
static bool moves_fpscr(unsigned opcode, unsigned extended)
{
    return opcode == 63 && (extended == 64 || extended == 38 || extended == 70 || extended == 134 || extended == 583 ||
                            extended == 711);
}

static void lift(Emitter *e, const uint8_t *bytes, uint64_t address, unsigned mode G_GNUC_UNUSED)
{
    static const VexGuest guest = {
        .arch = VexArchPPC32,
        .capabilities = VEX_HWCAPS_PPC32_F | VEX_HWCAPS_PPC32_FX | VEX_HWCAPS_PPC32_GX,
        .our_register = our_register,
    };
    uint32_t word = (uint32_t)bytes_get(bytes, 4, true), opcode = word >> 26, extended = bit_field(word, 1, 10);
    if (opcode == 16)
        lift_branch(e, word, address, 0);
    else if (opcode == 19 && (extended == TO_LINK || extended == TO_COUNT))
        lift_branch(e, word, address, extended == TO_LINK ? LINK : COUNT);
    else if (moves_fpscr(opcode, extended))
        e->unsupported = true;
    else if (word != NOP)
        vex_lift(e, &guest, bytes, address);
    e->head->length = opcode ? 4 : 0;
}

static void patch(uint8_t *code, uint64_t address G_GNUC_UNUSED, const Decoded *decoded G_GNUC_UNUSED, bool holds)
{
    bytes_set(code, 4, true, holds ? (bytes_get(code, 4, true) & ~UINT32_C(0x03FF0000)) | ALWAYS : NOP);
}

// clang-format off
#define NAMED(number) {"r" #number, R(number)}
static const RegisterName registers[] = {
    NAMED(0), NAMED(1), NAMED(2), NAMED(3), NAMED(4), NAMED(5), NAMED(6), NAMED(7), NAMED(8), NAMED(9), NAMED(10),
    NAMED(11), NAMED(12), NAMED(13), NAMED(14), NAMED(15), NAMED(16), NAMED(17), NAMED(18), NAMED(19), NAMED(20),
    NAMED(21), NAMED(22), NAMED(23), NAMED(24), NAMED(25), NAMED(26), NAMED(27), NAMED(28), NAMED(29), NAMED(30),
    NAMED(31), {"lr", LINK}, {"ctr", COUNT}, {0},
};

static const KnownCall calls[] = {
    {3, CALL_READ}, {179, CALL_PREAD}, {145, CALL_READV}, {320, CALL_PREADV}, {380, CALL_PREADV}, {195, CALL_STAT},
    {196, CALL_STAT}, {197, CALL_STAT}, {291, CALL_STATAT}, {383, CALL_STATX}, {19, CALL_LSEEK}, {140, CALL_LLSEEK},
    {90, CALL_MMAP}, {192, CALL_MMAP_PAGES}, {163, CALL_MREMAP}, {125, CALL_MPROTECT}, {91, CALL_LAYOUT},
    {45, CALL_LAYOUT}, {117, CALL_LAYOUT}, {397, CALL_LAYOUT}, {398, CALL_LAYOUT}, {120, CALL_CLONE}, {4, CALL_WRITE},
    {180, CALL_PWRITE}, {146, CALL_WRITEV}, {321, CALL_PWRITEV}, {381, CALL_PWRITEV}, {285, CALL_WRITEV},
    {334, CALL_WRITE}, {335, CALL_WRITE}, {341, CALL_SENDMSG}, {349, CALL_SENDMMSG}, {336, CALL_RECV}, {337, CALL_RECV},
    {342, CALL_RECVMSG}, {343, CALL_RECVMMSG}, {417, CALL_RECVMMSG}, {102, CALL_SOCKETCALL}, {186, CALL_SENDFILE_32},
    {226, CALL_SENDFILE}, {283, CALL_SPLICE}, {379, CALL_SPLICE}, {284, CALL_TEE}, {264, CALL_QUEUE_MESSAGE},
    {400, CALL_QUEUE_MESSAGE}, {11, CALL_EXECVE}, {0},
};
// clang-format on

const Arch arch_ppc = {
    .architecture = &architectures[ARCHITECTURE_PPC32],
    .state_bytes = F(32),
    .registers = registers,
    .pc = PC,
    .sp = R(1),
    .rounding_mode = BYTE(FPROUND),
    .link = LINK,
    .arguments = {R(3), R(4), R(5), R(6)},
    .result = R(3),
    .second_result = R(4),
    .float_result = F(1),
    .float_register_bytes = 8,
    .widens_floats = true,
    .indirect_relocation = R_PPC_IRELATIVE,
    .kernel = {calls,
               R(0),
               {R(3), R(4), R(5), R(6), R(7), R(8)},
               .failed = CR(0) + 8,
               .aligns_pairs = true,
               .stat_inode = 8,
               .stat_size = 48},
    .stub = {NULL, RAW_F, {{71, 32, 8}, {103, 1, 4}}, to_state, from_state},
    .sanitizer_shadow_base = 1 << 29,
    .role = role,
    .disassemble = disassemble,
    .decode = decode_by_lifting,
    .lift = lift,
    .patch = patch,
};

/* 32-bit x86, in the state of x86-64. The 64-bit libVEX cannot lift it, so each instruction is rewritten as the 64-bit
 * one that does the same; those that use the stack are lifted here. */
#include <elf.h>

#include "engine/arch/amd64.h"
#include "engine/arch/byte_order.h"
#include "engine/arch/decode.h"
#include "engine/arch/x87.h"

#define GENERAL(number) (AMD64(RAX) + 8 * (number))

enum { RAW_PC = 4 * 8, RAW_FLAGS = RAW_PC + 4, RAW_GS = RAW_FLAGS + 4, RAW_XMM = RAW_GS + 4, VECTORS = 8 };
enum { RAW_MXCSR = RAW_XMM + 16 * VECTORS };

// clang-format off
enum opcode {
    INC = 0x40, PUSH = 0x50, POP = 0x58, FS = 0x64, GS, OPERAND_SIZE, PUSH_WORD = 0x68, PUSH_BYTE = 0x6A,
    LOAD = 0x8B, LOAD_ADDRESS = 0x8D, SET = 0x90, MOVE_ABSOLUTE = 0xA0, RETURN_AND_POP = 0xC2, RETURN, LEAVE = 0xC9,
    INTERRUPT = 0xCD, CALL = 0xE8, GROUP = 0xFF,
};
// clang-format on
enum {
    GROUP_CALL = 2,
    GROUP_JUMP = 4,
    GROUP_PUSH = 6,
    LINUX = 0x80,
    REX_B = 0x41,
    REX_R = 0x44,
    SIB = 4,
    NO_BASE = 5,
    ABSOLUTE = 0x25
};

static enum register_role role(unsigned offset)
{
    bool preserved = offset >= AMD64(RSI) && offset < AMD64(R8);
    return preserved ? REGISTER_PRESERVED : arch_amd64.role(offset);
}

static void to_state(const uint8_t *raw, uint8_t *state)
{
    words_to_state(raw, 4, false, state + GENERAL(0), 8);
    words_to_state(raw + RAW_PC, 4, false, state + AMD64(RIP), 1);
    words_to_state(raw + RAW_GS, 4, false, state + AMD64(FS_CONST), 1);
    amd64_set_flags(state, bytes_get(raw + RAW_FLAGS, 4, false));
    for (size_t i = 0; i < VECTORS; i++)
        memcpy(state + AMD64(YMM0) + 32 * i, raw + RAW_XMM + 16 * i, 16);
    state_set(state, AMD64(SSEROUND), bit_field(raw[RAW_MXCSR + 1], 5, 2));
}

static void from_state(const uint8_t *state, uint8_t *raw)
{
    words_from_state(raw, 4, false, state + GENERAL(0), 8);
    words_from_state(raw + RAW_PC, 4, false, state + AMD64(RIP), 1);
    bytes_set(raw + RAW_FLAGS, 4, false, amd64_flags(state, bytes_get(raw + RAW_FLAGS, 4, false)));
    for (size_t i = 0; i < VECTORS; i++)
        memcpy(raw + RAW_XMM + 16 * i, state + AMD64(YMM0) + 32 * i, 16);
}

static const cs_insn *disassemble(const uint8_t *code, size_t size, uint64_t address)
{
    static Disassembler disassembler = {.arch = CS_ARCH_X86, .mode = CS_MODE_32};
    return disassembler_run(&disassembler, code, size, address);
}

/* An instruction, cut where it may have to change. */
typedef struct {
    const uint8_t *start, *opcode, *operand, *end; /* `operand` is the ModRM byte, or else the end */
    uint32_t following;
} Pieces;

/* Lifts the prefixes, then `opcode`, then the rest; with a `modrm` of 0 or more in place of the operand's. */
static void lift_as(Emitter *e, const Pieces *p, const uint8_t *opcode, size_t opcode_bytes, int modrm,
                    const uint8_t *rest)
{
    uint8_t code[4 * ARCH_MAX_INSTRUCTION_BYTES] = {0}, *out = code;
    for (const uint8_t *prefix = p->start; prefix < p->opcode; prefix++)
        *out++ = *prefix == GS ? FS : *prefix;
    out = mempcpy(out, opcode, opcode_bytes);
    /* In 64-bit code the short form of an absolute address is relative to the instruction. */
    if (modrm >= 0 && (modrm & 0xC7) == NO_BASE)
        out = mempcpy(out, (uint8_t[]){(uint8_t)(modrm - NO_BASE + SIB), ABSOLUTE}, 2);
    else if (modrm >= 0)
        *out++ = (uint8_t)modrm;
    out = mempcpy(out, rest, (size_t)(p->end - rest));
    amd64_lift(e, code, p->following - (uint64_t)(out - code), 0);
}

static void push(Emitter *e, Slot value)
{
    Slot top = emit_with_constant(e, OP_SUB, emit_get(e, AMD64(RSP), 32), 4);
    emit_store(e, top, value);
    emit_put(e, AMD64(RSP), top);
}

static Slot pop(Emitter *e, unsigned from, uint64_t more)
{
    Slot top = emit_get(e, from, 32), value = emit_load(e, top, 32);
    emit_put(e, AMD64(RSP), emit_with_constant(e, OP_ADD, top, 4 + more));
    return value;
}

static void call(Emitter *e, const Pieces *p, Slot target)
{
    push(e, emit_constant(e, p->following, 32));
    e->next = target;
    e->head->flow = FLOW_CALL;
}

/* A call, jump or push of any operand, which goes through r8d. */
static void lift_indirect(Emitter *e, const Pieces *p, unsigned kind)
{
    lift_as(e, p, (uint8_t[]){REX_R, LOAD}, 2, p->opcode[1] & 0xC7, p->opcode + 2);
    Slot value = emit_get(e, AMD64(R8), 32);
    if (kind == GROUP_CALL)
        call(e, p, value);
    else if (kind == GROUP_JUMP)
        e->next = value;
    else
        push(e, value);
}

/* Lifts an instruction that uses the stack. Returns false for any other. */
static bool lift_stack(Emitter *e, const Pieces *p)
{
    unsigned opcode = *p->opcode, kind = bit_field(p->opcode[1], 3, 3);
    uint64_t operand = bytes_get(p->opcode + 1, 4, false);
    if ((opcode & ~7u) == PUSH) {
        push(e, emit_get(e, GENERAL(opcode & 7), 32));
    } else if ((opcode & ~7u) == POP) {
        emit_put(e, GENERAL(opcode & 7), pop(e, AMD64(RSP), 0));
    } else if (opcode == PUSH_WORD || opcode == PUSH_BYTE) {
        push(e, emit_constant(e, opcode == PUSH_WORD ? operand : (uint64_t)as_signed(operand & 0xFF, 8), 32));
    } else if (opcode == LEAVE) {
        emit_put(e, AMD64(RBP), pop(e, AMD64(RBP), 0));
    } else if (opcode == CALL) {
        call(e, p, emit_constant(e, p->following + operand, 32));
    } else if (opcode == RETURN || opcode == RETURN_AND_POP) {
        e->next = pop(e, AMD64(RSP), opcode == RETURN ? 0 : operand & 0xFFFF);
        e->head->flow = FLOW_RETURN;
    } else if (opcode == GROUP && (kind == GROUP_CALL || kind == GROUP_JUMP || kind == GROUP_PUSH)) {
        lift_indirect(e, p, kind);
    } else {
        return false;
    }
    e->unsupported |= memchr(p->start, OPERAND_SIZE, (size_t)(p->opcode - p->start)) != NULL;
    return true;
}

/* An address or a condition goes through r8 too. */
static void lift_x87(Emitter *e, const Pieces *p)
{
    unsigned modrm = p->opcode[1];
    int condition = x87_move_condition(*p->opcode, modrm);
    if (condition >= 0)
        lift_as(e, p, (uint8_t[]){REX_B, 0x0F, (uint8_t)(SET + condition)}, 3, X87_REGISTER_FORMS, p->end);
    else if (modrm < X87_REGISTER_FORMS)
        lift_as(e, p, (uint8_t[]){REX_R, LOAD_ADDRESS}, 2, (int)(modrm & 0xC7), p->opcode + 2);
    Slot operand = emit_get(e, AMD64(R8), 32);
    if (memchr(p->start, GS, (size_t)(p->opcode - p->start)))
        operand = emit_binary(e, OP_ADD, operand, emit_get(e, AMD64(FS_CONST), 32));
    x87_lift(e, *p->opcode, modrm, condition >= 0 ? emit_extract(e, operand, 0, 1) : operand);
}

/* Whether the opcode means something else in 64-bit code, or uses a stack of 64-bit words there. */
static bool differs(const uint8_t *opcode)
{
    static const uint8_t plain[] = {0x60, 0x61, 0x62, 0x63, 0x64, 0x67, 0x82, 0x8C,
                                    0x8E, 0x8F, 0x9C, 0x9D, 0xC4, 0xC5, 0xC8};
    static const uint8_t escaped[] = {0x05, 0x34, 0xA0, 0xA1, 0xA8, 0xA9};
    return *opcode == 0x0F ? memchr(escaped, opcode[1], sizeof escaped) : memchr(plain, *opcode, sizeof plain);
}

static void lift_pieces(Emitter *e, const Pieces *p)
{
    unsigned opcode = *p->opcode;
    if (opcode == INTERRUPT && p->opcode[1] == LINUX)
        e->head->handling = HANDLING_SYSCALL;
    else if (differs(p->opcode))
        e->unsupported = true;
    else if ((opcode & ~7u) == X87_FIRST_OPCODE)
        lift_x87(e, p);
    else if ((opcode & ~15u) == INC)
        lift_as(e, p, (uint8_t[]){GROUP}, 1, (int)(0xC0 | (opcode & 15)), p->end);
    else if ((opcode & ~3u) == MOVE_ABSOLUTE)
        lift_as(e, p, (uint8_t[]){(uint8_t)(0x88 | ((opcode & 3) ^ 2))}, 1, NO_BASE, p->opcode + 1);
    else if (!lift_stack(e, p))
        lift_as(e, p, p->opcode, (size_t)(p->operand - p->opcode), p->operand < p->end ? *p->operand : -1,
                MIN(p->operand + 1, p->end));
}

static void lift(Emitter *e, const uint8_t *bytes, uint64_t address, unsigned mode G_GNUC_UNUSED)
{
    static const uint8_t prefixes[] = {OPERAND_SIZE, GS, 0x26, 0x2E, 0x36, 0x3E, 0xF0, 0xF2, 0xF3};
    static const uint8_t landing_pad[] = {0xF3, 0x0F, 0x1E, 0xFB}; /* unknown to Capstone 4.0 */
    if (memcmp(bytes, landing_pad, sizeof landing_pad) == 0) {
        e->head->length = sizeof landing_pad;
        return;
    }
    const cs_insn *instruction = disassemble(bytes, ARCH_MAX_INSTRUCTION_BYTES, address);
    if (!instruction) {
        e->unsupported = true;
        return;
    }
    unsigned length = instruction->size, modrm = instruction->detail->x86.encoding.modrm_offset;
    Pieces pieces = {bytes, bytes, bytes + (modrm ? modrm : length), bytes + length, (uint32_t)address + length};
    while (memchr(prefixes, *pieces.opcode, sizeof prefixes))
        pieces.opcode++;
    e->unsupported = pieces.opcode >= pieces.operand;
    if (!e->unsupported)
        lift_pieces(e, &pieces);
    e->head->length = (uint8_t)length;
}

// clang-format off
static const RegisterName registers[] = {
    {"eax", AMD64(RAX)}, {"ecx", AMD64(RCX)}, {"edx", AMD64(RDX)}, {"ebx", AMD64(RBX)}, {"esp", AMD64(RSP)},
    {"ebp", AMD64(RBP)}, {"esi", AMD64(RSI)}, {"edi", AMD64(RDI)}, {0},
};

static const KnownCall calls[] = {
    {3, CALL_READ}, {180, CALL_PREAD}, {145, CALL_READV}, {333, CALL_PREADV}, {378, CALL_PREADV}, {195, CALL_STAT},
    {196, CALL_STAT}, {197, CALL_STAT}, {300, CALL_STATAT}, {383, CALL_STATX}, {19, CALL_LSEEK}, {140, CALL_LLSEEK},
    {90, CALL_LAYOUT}, {192, CALL_MMAP_PAGES}, {163, CALL_MREMAP}, {125, CALL_MPROTECT}, {91, CALL_LAYOUT},
    {45, CALL_LAYOUT}, {117, CALL_LAYOUT}, {397, CALL_LAYOUT}, {398, CALL_LAYOUT}, {120, CALL_CLONE}, {4, CALL_WRITE},
    {181, CALL_PWRITE}, {146, CALL_WRITEV}, {334, CALL_PWRITEV}, {379, CALL_PWRITEV}, {316, CALL_WRITEV},
    {369, CALL_WRITE}, {370, CALL_SENDMSG}, {345, CALL_SENDMMSG}, {371, CALL_RECV}, {372, CALL_RECVMSG},
    {337, CALL_RECVMMSG}, {417, CALL_RECVMMSG}, {102, CALL_SOCKETCALL}, {187, CALL_SENDFILE_32}, {239, CALL_SENDFILE},
    {313, CALL_SPLICE}, {377, CALL_SPLICE}, {315, CALL_TEE}, {279, CALL_QUEUE_MESSAGE}, {400, CALL_QUEUE_MESSAGE},
    {11, CALL_EXECVE}, {0},
};
// clang-format on

const Arch arch_x86 = {
    .architecture = &architectures[ARCHITECTURE_X86],
    .state_bytes = sizeof(VexGuestAMD64State),
    .registers = registers,
    .pc = AMD64(RIP),
    .sp = AMD64(RSP),
    .rounding_mode = AMD64(SSEROUND),
    .flags_operation = AMD64(CC_OP),
    .result = AMD64(RAX),
    .second_result = AMD64(RDX),
    .slack = X87_STATUS_SLACK,
    .slack_of_flags = X87_FLAGS_SLACK,
    .indirect_relocation = R_386_IRELATIVE,
    .kernel = {calls,
               AMD64(RAX),
               {AMD64(RBX), AMD64(RCX), AMD64(RDX), AMD64(RSI), AMD64(RDI), AMD64(RBP)},
               .stat_inode = 88,
               .stat_size = 44},
    .stub = {"max,-avx,-avx2", RAW_GS, {{17, 1, 4}, {41, VECTORS, 16}, {49, 1, 4}}, to_state, from_state},
    .sanitizer_shadow_base = 1 << 29,
    .libc_tunables = AMD64_TUNABLES,
    .role = role,
    .disassemble = disassemble,
    .decode = decode_by_lifting,
    .lift = lift,
    .helper = amd64_helper,
    .holds = amd64_holds,
    .patch = amd64_patch,
};

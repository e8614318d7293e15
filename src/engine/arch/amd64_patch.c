/* Patches conditional x86 instructions. Each patch ends where the instruction did, so its displacements stay right. */
#include <string.h>

#include "engine/arch/amd64.h"

enum {
    ESCAPE = 0x0F,
    CMOVCC = 0x40, /* these two follow ESCAPE, with the condition in their low bits */
    SETCC = 0x90,
    NOP = 0x90,
    JUMP_SHORT = 0xEB,
    JUMP_NEAR = 0xE9,
    MOVE = 0x8B,
    MOVE_BYTE = 0xC6,
    REX = 0x40,
    REX_R = 4,
    REX_B = 1,
    REGISTER_OPERAND = 0xC0,
    MAX_PREFIXES = 4,
};

static unsigned count_prefixes(const uint8_t *code)
{
    static const uint8_t legacy[] = {0x66, 0x67, 0x26, 0x2E, 0x36, 0x3E, 0x64, 0x65, 0xF2};
    unsigned count = 0;
    while (count < MAX_PREFIXES && ((code[count] & 0xF0) == REX || memchr(legacy, code[count], sizeof legacy)))
        count++;
    return count;
}

bool amd64_selects(const uint8_t *code)
{
    const uint8_t *opcode = code + count_prefixes(code);
    return opcode[0] == ESCAPE && ((opcode[1] & 0xF0) == CMOVCC || (opcode[1] & 0xF0) == SETCC);
}

bool amd64_holds(const uint8_t *state, const uint8_t *code)
{
    uint64_t flags = amd64_flags(state, 0);
    bool carry = flags & 1, parity = flags >> 2 & 1, zero = flags >> 6 & 1, sign = flags >> 7 & 1,
         overflow = flags >> 11 & 1;
    const bool conditions[] = {
        overflow, carry, zero, carry || zero, sign, parity, sign != overflow, zero || sign != overflow};
    unsigned condition = code[count_prefixes(code) + 1] & 0xF;
    return conditions[condition / 2] != condition % 2;
}

static void patch_jump(uint8_t *code, unsigned length, unsigned prefixes, bool holds)
{
    bool near = code[prefixes] == ESCAPE;
    memset(code, NOP, holds ? prefixes + near : length);
    if (holds)
        code[prefixes + near] = near ? JUMP_NEAR : JUMP_SHORT;
}

static void patch_set(uint8_t *code, unsigned length, unsigned prefixes, bool holds)
{
    code[prefixes] = MOVE_BYTE;
    memmove(code + prefixes + 1, code + prefixes + 2, length - prefixes - 2);
    code[prefixes + 1] &= 0xC7;
    code[length - 1] = holds;
}

/* A cmov that moves nothing still clears the upper half of a 32-bit register, so the patch moves that register to
 * itself. */
static void patch_move(uint8_t *code, unsigned length, unsigned prefixes, bool holds)
{
    memmove(code + 1, code, prefixes);
    code[0] = NOP;
    code[prefixes + 1] = MOVE;
    if (holds)
        return;
    unsigned destination = code[prefixes + 2] >> 3 & 7;
    code[prefixes + 2] = (uint8_t)(REGISTER_OPERAND | destination << 3 | destination);
    if ((code[prefixes] & 0xF0) == REX)
        code[prefixes] = (uint8_t)((code[prefixes] & ~REX_B) | (code[prefixes] & REX_R ? REX_B : 0));
    memset(code + prefixes + 3, NOP, length - prefixes - 3);
}

void amd64_patch(uint8_t *code, uint64_t address G_GNUC_UNUSED, const Decoded *decoded, bool holds)
{
    unsigned length = decoded->length, prefixes = count_prefixes(code);
    if (!amd64_selects(code))
        patch_jump(code, length, prefixes, holds);
    else if ((code[prefixes + 1] & 0xF0) == SETCC)
        patch_set(code, length, prefixes, holds);
    else
        patch_move(code, length, prefixes, holds);
}

/* What describing a blocker needs to know of x86-64. */
#pragma once

#include <capstone.h>
#include <glib.h>

static const struct {
    const char *name;
    unsigned offset;
} shown_registers[] G_GNUC_UNUSED = {{"rax", 16},  {"rcx", 24},  {"rdx", 32},  {"rbx", 40},  {"rsp", 48}, {"rbp", 56},
                                     {"rsi", 64},  {"rdi", 72},  {"r8", 80},   {"r9", 88},   {"r10", 96}, {"r11", 104},
                                     {"r12", 112}, {"r13", 120}, {"r14", 128}, {"r15", 136}, {NULL, 0}};

static inline char *shown_instruction(const uint8_t *code, size_t size, uint64_t address, unsigned *length)
{
    csh handle;
    cs_insn *instruction = NULL;
    cs_open(CS_ARCH_X86, CS_MODE_64, &handle);
    size_t count = cs_disasm(handle, code, size, address, 1, &instruction);
    char *text = count ? g_strjoin(" ", instruction->mnemonic, instruction->op_str, NULL) : NULL;
    *length = count ? instruction->size : 0;
    cs_free(instruction, count);
    cs_close(&handle);
    return text;
}

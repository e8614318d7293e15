#include "engine/arch/decode.h"

#include <string.h>

#include "engine/arch/micro_ops.h"

const cs_insn *disassembler_run(Disassembler *d, const uint8_t *code, size_t size, uint64_t address)
{
    if (!d->instruction) {
        if (cs_open(d->arch, d->mode, &d->handle) != CS_ERR_OK)
            return NULL;
        cs_option(d->handle, CS_OPT_DETAIL, CS_OPT_ON);
        d->instruction = cs_malloc(d->handle);
    }
    return cs_disasm_iter(d->handle, &code, &size, &address, d->instruction) ? d->instruction : NULL;
}

static uint64_t constant_in(const Lifter *lifter, Slot slot)
{
    return slot < CODE_MAX_TEMPORARIES ? 0 : g_array_index(lifter->slots, Value, slot).bits;
}

static void follow_micros(const Lifter *lifter, const Code *code, uint64_t following, Decoded *decoded)
{
    const Micro *micro = code->micros;
    for (; micro->kind < MICRO_LEAVE || micro->kind > MICRO_JUMP; micro++)
        decoded->selects |= micro->kind == MICRO_SELECT;
    if (micro->kind == MICRO_BRANCH) {
        bool inverted = constant_in(lifter, micro->b) == following;
        decoded->target = constant_in(lifter, inverted ? micro->c : micro->b);
        decoded->otherwise = constant_in(lifter, inverted ? micro->b : micro->c);
    } else if (micro->kind == MICRO_JUMP && constant_in(lifter, micro->a) != following) {
        decoded->target = constant_in(lifter, micro->a);
        decoded->flow = code->flow == FLOW_NEXT ? FLOW_JUMP : code->flow;
    } else if (micro->kind == MICRO_JUMP && micro == code->micros) {
        decoded->flow = FLOW_PADDING;
    }
}

bool decode_in_mode(const Arch *arch, const uint8_t *code, size_t size, uint64_t address, unsigned mode,
                    Decoded *decoded)
{
    static Lifter *lifters[ARCHITECTURE_COUNT];
    Lifter **lifter = &lifters[arch->architecture - architectures];
    if (!*lifter)
        *lifter = lifter_new(arch);
    uint8_t bytes[ARCH_MAX_INSTRUCTION_BYTES] = {0};
    memcpy(bytes, code, MIN(size, sizeof bytes));
    g_autofree Code *lifted = lifter_lift(*lifter, bytes, address, mode);
    *decoded = (Decoded){.flow = lifted->flow, .length = lifted->length};
    if (lifted->handling < HANDLING_NATIVE)
        follow_micros(*lifter, lifted, (address & ~ARCH_SECOND_HALF) + lifted->length, decoded);
    return lifted->length > 0 && lifted->length <= size;
}

bool decode_by_lifting(const Arch *arch, const uint8_t *code, size_t size, uint64_t address, Decoded *decoded)
{
    return decode_in_mode(arch, code, size, address, 0, decoded);
}

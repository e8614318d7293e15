/* libVEX lifts what an instruction does. Its condition is added here: as a select, a branch or a first half. */
#include <libvex_guest_arm.h>
#include <stddef.h>

#include "engine/arch/arm.h"
#include "engine/arch/vex.h"

#define ARM(name) ((unsigned)offsetof(VexGuestARMState, guest_##name))

enum { VEX_IT_ALWAYS = 1, FIRST_PAGE = 1 << 28, SECOND_PAGE = 1 << 29 };

static unsigned our_register(unsigned offset, unsigned width G_GNUC_UNUSED)
{
    if (offset >= ARM(R0) && offset <= ARM(GEFLAG3))
        return ARM_R((offset - ARM(R0)) / 4);
    if (offset >= ARM(D0) && offset < ARM(FPSCR))
        return ARM_D + offset - ARM(D0);
    if (offset == ARM(ITSTATE))
        return VEX_IGNORED;
    return offset == ARM(FPSCR) ? ARM_FPSCR : offset == ARM(TPIDRURO) ? ARM_THREAD : 0;
}

static void run_vex(Emitter *e, const uint8_t *bytes, uint32_t address, bool in_block)
{
    VexGuest guest = {
        .arch = VexArchARM,
        .capabilities = 7 | VEX_HWCAPS_ARM_VFP | VEX_HWCAPS_ARM_VFP2 | VEX_HWCAPS_ARM_VFP3 | VEX_HWCAPS_ARM_NEON,
        .our_register = our_register,
        .find_helper = arm_find_helper,
        .known_offset = ARM(ITSTATE),
        .known_bits = in_block ? VEX_IT_ALWAYS : 0,
    };
    vex_lift(e, &guest, bytes + address % 2, address);
}

static void relocate(Emitter *e, Slot *slot, Slot on_first_page, uint32_t distance)
{
    if (*slot == on_first_page)
        return;
    Value value = g_array_index(e->lifter->slots, Value, *slot);
    e->unsupported |= !slot_is(e, on_first_page, (uint32_t)(value.bits - (SECOND_PAGE - FIRST_PAGE)));
    *slot = emit_constant(e, value.bits + distance, value.width);
}

/* Except at the start of a page, libVEX looks for an IT instruction in our own memory at the target's address. So it
 * lifts at the start of two pages, and the constants that differ are moved to the real address. */
static void lift_thumb(Emitter *e, const uint8_t *bytes, uint32_t address, bool in_block)
{
    uint32_t distance = address - address % 4 - SECOND_PAGE;
    run_vex(e, bytes, FIRST_PAGE + address % 4, in_block);
    g_autoptr(GArray) first = g_array_copy(e->micros);
    Slot first_next = e->next;
    emit_start_over(e);
    run_vex(e, bytes, SECOND_PAGE + address % 4, in_block);
    e->unsupported |= first->len != e->micros->len;
    for (unsigned i = 0; !e->unsupported && i < first->len; i++) {
        Micro *micro = &g_array_index(e->micros, Micro, i), *other = &g_array_index(first, Micro, i);
        relocate(e, &micro->a, other->a, distance);
        relocate(e, &micro->b, other->b, distance);
        relocate(e, &micro->c, other->c, distance);
    }
    relocate(e, &e->next, first_next, distance);
}

/* vmrs to a register, and vmsr: only the process has FPSCR's record of exceptions. */
static bool moves_fpscr(const uint8_t *bytes, bool thumb)
{
    uint64_t word = thumb ? thumb_halfword(bytes) << 16 | thumb_halfword(bytes + 2) : bytes_get(bytes, 4, false);
    return (word & 0x0FEF0FFF) == 0x0EE10A10 && bit_field(word, 12, 4) != 15 && (!thumb || word >> 28 == ARM_ALWAYS);
}

static void lift_effect(Emitter *e, const uint8_t *bytes, uint32_t address, bool in_block)
{
    uint8_t always[4 * ARCH_MAX_INSTRUCTION_BYTES] = {0};
    memcpy(always, bytes, 4);
    if (moves_fpscr(bytes, address % 2)) {
        e->unsupported = true;
        return;
    }
    if (address % 2) {
        lift_thumb(e, always, address, in_block);
        return;
    }
    if (arm_condition(bytes, false, 0) != ARM_ALWAYS)
        always[3] = (uint8_t)(ARM_ALWAYS << 4 | (bytes[3] & 15));
    run_vex(e, always, address, false);
}

static uint64_t concrete_condition(uint64_t operation, uint64_t a, uint64_t b, uint64_t old)
{
    return arm_condition_holds(arm_helper, (const uint8_t *)(uint64_t[]){operation & 15, a, b, old},
                               operation >> 4 & 15);
}

static Slot emit_condition(Emitter *e, unsigned condition)
{
    Slot record[4];
    for (unsigned i = 0; i < G_N_ELEMENTS(record); i++)
        record[i] = emit_get(e, ARM_FLAGS + 8 * i, 32);
    record[0] = emit_with_constant(e, OP_OR, record[0], condition << 4);
    return emit_extract(e, emit_helper(e, ARM_CONDITION, (uintptr_t)concrete_condition, record, 4, 32), 0, 1);
}

static bool only_sets_registers(const Emitter *e, uint32_t following)
{
    for (unsigned i = 0; i < e->micros->len; i++) {
        const Micro *micro = &g_array_index(e->micros, Micro, i);
        if (micro->kind == MICRO_PUT
                ? e->lifter->arch->role(micro->offset) == REGISTER_FLAGS
                : micro->kind != MICRO_GET && (micro->kind < MICRO_OP || micro->kind > MICRO_HELPER))
            return false;
    }
    return !e->unsupported && slot_is(e, e->next, following);
}

static void make_select(Emitter *e, unsigned condition)
{
    g_autoptr(GArray) effect = g_array_copy(e->micros);
    g_array_set_size(e->micros, 0);
    Slot holds = emit_select(e, emit_condition(e, condition));
    for (unsigned i = 0; i < effect->len; i++) {
        Micro micro = g_array_index(effect, Micro, i);
        if (micro.kind == MICRO_PUT)
            micro.a = emit_ite(e, holds, micro.a, emit_get(e, micro.offset, slot_width(e, micro.a)));
        g_array_append_val(e->micros, micro);
    }
}

static void make_branch(Emitter *e, unsigned condition, uint32_t address, unsigned it)
{
    bool jumps = !e->unsupported && e->micros->len == 0 && e->next >= CODE_MAX_TEMPORARIES;
    uint64_t target = jumps ? g_array_index(e->lifter->slots, Value, e->next).bits : address | ARCH_SECOND_HALF;
    emit_start_over(e);
    if (it) {
        emit_put(e, ARM_IT_OF_HALF, emit_constant(e, it, 8));
        emit_put(e, ARM_IT, emit_constant(e, it_advanced(it), 8));
    }
    emit_branch(e, emit_condition(e, condition), target);
}

void arm_lift(Emitter *e, const uint8_t *bytes, uint64_t address, unsigned it)
{
    bool thumb = address % 2, second_half = address & ARCH_SECOND_HALF;
    unsigned length = thumb ? thumb_length(bytes) : 4, condition = arm_condition(bytes, thumb, it);
    if (thumb && thumb_is_it(bytes))
        emit_put(e, ARM_IT, emit_constant(e, bytes[0], 8));
    else
        lift_effect(e, bytes, (uint32_t)address, it || second_half);
    e->head->length = (uint8_t)length;
    if (second_half)
        return;
    if (condition != ARM_ALWAYS && !only_sets_registers(e, (uint32_t)address + length)) {
        make_branch(e, condition, (uint32_t)address, it);
        return;
    }
    if (condition != ARM_ALWAYS)
        make_select(e, condition);
    if (it)
        emit_put(e, ARM_IT, emit_constant(e, it_advanced(it), 8));
}

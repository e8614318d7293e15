/* Lifts one instruction at a time, so that the state is exact wherever the tracer stops or hands over. */
#include <string.h>

#include "engine/arch/emit_ops.h"

/* The last exit, if nothing changes after it, is the instruction's branch. Writes before a fault must be undone. */
static void classify_micros(Emitter *e)
{
    bool may_give_up = false, may_branch = e->next >= CODE_MAX_TEMPORARIES && e->head->handling != HANDLING_ATOMIC;
    for (unsigned i = e->micros->len; i-- > 0;) {
        Micro *micro = &g_array_index(e->micros, Micro, i);
        if (micro->kind == MICRO_LEAVE && may_branch) {
            micro->kind = MICRO_BRANCH;
            micro->c = e->next;
            e->head->flow = FLOW_BRANCH;
        }
        if (micro->kind == MICRO_PUT && may_give_up)
            micro->kind = MICRO_PUT_UNDOABLE;
        may_branch &= micro->kind == MICRO_OP || micro->kind == MICRO_GET;
        may_give_up |= (micro->kind >= MICRO_LOAD && micro->kind <= MICRO_STORE) || micro->kind == MICRO_GIVE_UP;
    }
}

static unsigned receiver_of_thread_pointer(const Emitter *e)
{
    bool was_read = false;
    for (unsigned i = 0; e->lifter->arch->thread_pointer && i < e->micros->len; i++) {
        const Micro *micro = &g_array_index(e->micros, Micro, i);
        was_read |= micro->kind == MICRO_GET && micro->offset == e->lifter->arch->thread_pointer;
        if (was_read && micro->kind == MICRO_PUT)
            return micro->offset;
    }
    return 0;
}

Code *lifter_lift(Lifter *lifter, const uint8_t bytes[ARCH_MAX_INSTRUCTION_BYTES], uint64_t address, unsigned mode)
{
    uint8_t padded[4 * ARCH_MAX_INSTRUCTION_BYTES] = {0}; /* libVEX looks ahead */
    memcpy(padded, bytes, ARCH_MAX_INSTRUCTION_BYTES);
    g_autoptr(GArray) micros = g_array_new(false, false, sizeof(Micro));
    Code head = {.mode = (uint8_t)mode};
    memcpy(head.bytes, bytes, ARCH_MAX_INSTRUCTION_BYTES);
    Emitter emitter = {.lifter = lifter, .micros = micros, .head = &head, .next_temporary = 1};
    lifter->arch->lift(&emitter, padded, address, mode);
    if (emitter.unsupported && head.handling != HANDLING_SYSCALL)
        head.handling = HANDLING_NATIVE;
    if (head.handling < HANDLING_NATIVE) {
        uint64_t following = (address & ~ARCH_SECOND_HALF) + head.length;
        if (!emitter.next)
            emitter.next = emit_constant(&emitter, following, 64);
        /* This is how position-independent code asks where it is. */
        if (head.flow == FLOW_CALL && slot_is(&emitter, emitter.next, following))
            head.flow = FLOW_NEXT;
        head.thread_pointer_in = (uint16_t)receiver_of_thread_pointer(&emitter);
        classify_micros(&emitter);
        emit(&emitter, (Micro){.kind = MICRO_JUMP, .a = emitter.next});
    }
    size_t count = head.handling >= HANDLING_NATIVE ? 0 : micros->len;
    Code *code = g_malloc(sizeof *code + count * sizeof(Micro));
    *code = head;
    if (count)
        memcpy(code->micros, micros->data, count * sizeof(Micro));
    return code;
}

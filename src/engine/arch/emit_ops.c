#include "engine/arch/emit_ops.h"

static guint hash_constant(gconstpointer key)
{
    const Value *value = key;
    return (guint)((value->bits + value->width) * UINT64_C(0x9E3779B97F4A7C15) >> 32);
}

static gboolean constants_equal(gconstpointer a, gconstpointer b)
{
    const Value *x = a, *y = b;
    return x->bits == y->bits && x->width == y->width;
}

Lifter *lifter_new(const Arch *arch)
{
    Lifter *lifter = g_new0(Lifter, 1);
    lifter->arch = arch;
    lifter->slots = g_array_set_size(g_array_new(false, true, sizeof(Value)), CODE_MAX_TEMPORARIES);
    lifter->constants = g_hash_table_new_full(hash_constant, constants_equal, g_free, NULL);
    return lifter;
}

void lifter_free(Lifter *lifter)
{
    if (!lifter)
        return;
    g_array_unref(lifter->slots);
    g_hash_table_unref(lifter->constants);
    g_free(lifter);
}

unsigned slot_width(const Emitter *emitter, Slot slot)
{
    return g_array_index(emitter->lifter->slots, Value, slot).width;
}

bool slot_is(const Emitter *emitter, Slot slot, uint64_t bits)
{
    return slot >= CODE_MAX_TEMPORARIES && g_array_index(emitter->lifter->slots, Value, slot).bits == bits;
}

void emit_start_over(Emitter *emitter)
{
    Code *head = emitter->head;
    head->handling = HANDLING_INTERPRET;
    head->flow = FLOW_NEXT;
    head->stores = head->is_exclusive = false;
    *emitter = (Emitter){emitter->lifter, g_array_set_size(emitter->micros, 0), head, .next_temporary = 1};
}

Slot emit_constant(Emitter *emitter, uint64_t bits, unsigned width)
{
    Lifter *lifter = emitter->lifter;
    Value value = constant(bits, width);
    Slot slot = GPOINTER_TO_UINT(g_hash_table_lookup(lifter->constants, &value));
    if (!slot) {
        slot = lifter->slots->len;
        g_array_append_val(lifter->slots, value);
        g_hash_table_insert(lifter->constants, g_memdup2(&value, sizeof value), GUINT_TO_POINTER(slot));
    }
    return slot;
}

Slot emit(Emitter *emitter, Micro micro)
{
    if (micro.width) {
        micro.result = emitter->next_temporary;
        g_array_index(emitter->lifter->slots, Value, micro.result).width = micro.width;
        if (emitter->next_temporary + 1 < CODE_MAX_TEMPORARIES)
            emitter->next_temporary++;
        else
            emitter->unsupported = true;
    }
    g_array_append_val(emitter->micros, micro);
    return micro.result;
}

Slot emit_get(Emitter *emitter, unsigned offset, unsigned width)
{
    Slot value = emit(emitter, (Micro){.kind = MICRO_GET, .width = (uint8_t)width, .offset = offset});
    if (offset == emitter->lifter->arch->thread_pointer)
        emit_require_zero(emitter, emit_with_constant(emitter, OP_EQ, value, 0));
    return value;
}

void emit_put(Emitter *emitter, unsigned offset, Slot value)
{
    emit(emitter, (Micro){.kind = MICRO_PUT, .offset = offset, .a = value});
}

Slot emit_load(Emitter *emitter, Slot address, unsigned width)
{
    return emit(emitter, (Micro){.kind = MICRO_LOAD, .width = (uint8_t)width, .a = address});
}

void emit_store(Emitter *emitter, Slot address, Slot value)
{
    emit(emitter, (Micro){.kind = MICRO_STORE, .a = address, .b = value});
    emitter->head->stores = true;
}

void emit_branch(Emitter *emitter, Slot condition, uint64_t target)
{
    emit(emitter, (Micro){.kind = MICRO_LEAVE, .a = condition, .b = emit_constant(emitter, target, 64)});
}

Slot emit_select(Emitter *emitter, Slot condition)
{
    uint8_t width = (uint8_t)slot_width(emitter, condition);
    return emit(emitter, (Micro){.kind = MICRO_SELECT, .width = width, .a = condition});
}

Slot emit_helper(Emitter *emitter, unsigned number, uintptr_t function, const Slot *arguments, unsigned count,
                 unsigned width)
{
    Slot first = emitter->next_temporary;
    for (unsigned i = 0; i < count; i++)
        emit_op(emitter, OP_ZEXT, 64, arguments[i], 0);
    return emit(emitter, (Micro){.kind = MICRO_HELPER,
                                 .op = (uint8_t)number,
                                 .width = (uint8_t)width,
                                 .offset = count,
                                 .a = first,
                                 .b = emit_constant(emitter, function, 64)});
}

/* libVEX widens in steps, each of which would be a node. */
static Slot before_widening(const Emitter *emitter, Slot slot)
{
    for (unsigned i = emitter->micros->len; i-- > 0;) {
        const Micro *micro = &g_array_index(emitter->micros, Micro, i);
        if (micro->result == slot)
            return micro->kind == MICRO_OP && micro->op == OP_ZEXT ? micro->a : slot;
    }
    return slot;
}

Slot emit_op(Emitter *emitter, enum op op, unsigned width, Slot a, Slot b)
{
    if (op == OP_ZEXT)
        a = before_widening(emitter, a);
    uint8_t kind = op == OP_CTZ || op == OP_CLZ ? MICRO_FIND_BIT : MICRO_OP;
    return emit(emitter, (Micro){.kind = kind, .op = (uint8_t)op, .width = (uint8_t)width, .a = a, .b = b});
}

Slot emit_binary(Emitter *emitter, enum op op, Slot a, Slot b)
{
    return emit_op(emitter, op, op_compares(op) ? 1 : slot_width(emitter, a), a, b);
}

Slot emit_with_constant(Emitter *emitter, enum op op, Slot a, uint64_t bits)
{
    return emit_binary(emitter, op, a, emit_constant(emitter, bits, slot_width(emitter, a)));
}

Slot emit_not(Emitter *emitter, Slot a)
{
    return emit_binary(emitter, OP_NOT, a, 0);
}

Slot emit_extract(Emitter *emitter, Slot a, unsigned lowest, unsigned width)
{
    if (width == slot_width(emitter, a))
        return a;
    return emit_op(emitter, OP_EXTRACT, width, a, emit_constant(emitter, lowest, 8));
}

Slot emit_concat(Emitter *emitter, Slot high, Slot low)
{
    return emit_op(emitter, OP_CONCAT, slot_width(emitter, high) + slot_width(emitter, low), high, low);
}

Slot emit_ite(Emitter *emitter, Slot condition, Slot then, Slot otherwise)
{
    uint8_t width = (uint8_t)slot_width(emitter, then);
    return emit(emitter,
                (Micro){.kind = MICRO_OP, .op = OP_ITE, .width = width, .a = condition, .b = then, .c = otherwise});
}

void emit_require_zero(Emitter *emitter, Slot slot)
{
    emit(emitter, (Micro){.kind = MICRO_GIVE_UP, .a = slot});
}

void emit_require_default_rounding(Emitter *emitter)
{
    emit_require_zero(emitter, emit_get(emitter, emitter->lifter->arch->rounding_mode, 8));
}

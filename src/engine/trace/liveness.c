#include "engine/trace/liveness.h"

enum { MAX_RUN = 12 };

typedef uint8_t DeadBytes[REGISTER_WORDS]; /* a bit for each byte of a register */

static uint8_t bytes_of(const Micro *micro, unsigned width)
{
    return (uint8_t)(width_mask(width / 8) << micro->offset % 8);
}

static Micro *final_jump(Code *code)
{
    Micro *micro = code->micros;
    while (micro->kind != MICRO_JUMP)
        micro++;
    return micro;
}

static void need(bool *needed, Slot slot)
{
    if (slot < CODE_MAX_TEMPORARIES)
        needed[slot] = true;
}

/* A temporary's slot has the width of its latest use, by any instruction. */
static unsigned width_in(const Code *code, const Micro *user, const Lifter *lifter)
{
    for (const Micro *micro = code->micros; micro < user; micro++) {
        if (micro->result == user->a)
            return micro->width;
    }
    return g_array_index(lifter->slots, Value, user->a).width;
}

/* Reads just the part of a register that is used, so that its other parts need not be joined to it first. */
static void narrow_read(const Code *code, Micro *extract, const Lifter *lifter)
{
    if (extract->b < CODE_MAX_TEMPORARIES)
        return;
    uint64_t lowest = g_array_index(lifter->slots, Value, extract->b).bits;
    for (const Micro *micro = extract;
         (lowest | extract->width) % 8 == 0 && micro-- > code->micros && !micro_is_put(micro);) {
        if (micro->result == extract->a && micro->kind == MICRO_GET) {
            *extract = (Micro){.kind = MICRO_GET,
                               .width = extract->width,
                               .offset = micro->offset + (uint32_t)lowest / 8,
                               .result = extract->result};
            return;
        }
    }
}

/* The transfer function: `dead` holds the bytes that are dead after the instruction, and gets those that are dead
 * before it. */
static void trim(Code *code, const Lifter *lifter, DeadBytes dead)
{
    bool needed[CODE_MAX_TEMPORARIES] = {0};
    for (Micro *micro = final_jump(code) + 1; micro-- > code->micros;) {
        if (micro->kind == MICRO_OP && micro->op == OP_EXTRACT)
            narrow_read(code, micro, lifter);
        bool matters = true;
        if (micro_is_put(micro)) {
            uint8_t written = bytes_of(micro, width_in(code, micro, lifter));
            matters = written & ~dead[micro->offset / 8];
            dead[micro->offset / 8] |= written;
        } else if (micro->kind == MICRO_LEAVE || micro->kind == MICRO_BRANCH) {
            memset(dead, 0, sizeof(DeadBytes));
        } else if (micro->kind == MICRO_GET || micro->kind == MICRO_OP || micro->kind == MICRO_HELPER ||
                   micro->kind >= MICRO_GET_BITS) {
            matters = needed[micro->result];
        }
        if (micro->kind == MICRO_GET && matters)
            dead[micro->offset / 8] &= (uint8_t)~bytes_of(micro, micro->width);
        else if (!matters && (micro->kind == MICRO_GET || micro->kind == MICRO_OP))
            micro->kind = micro->kind == MICRO_GET ? MICRO_GET_BITS : MICRO_OP_BITS;
        for (unsigned i = 0; matters && i < (micro->kind == MICRO_HELPER ? micro->offset : 1); i++)
            need(needed, micro->a + i);
        if (matters) {
            need(needed, micro->b);
            need(needed, micro->c);
        }
    }
}

/* The instruction that always runs next; NULL if there is none, or if a hook or the process may read its registers. */
static Instruction *successor(const Instruction *instruction, const Lifter *lifter)
{
    const Micro *jump = final_jump(instruction->code);
    Instruction *next = instruction->followers[0];
    bool follows = instruction->code->flow == FLOW_NEXT && jump->a >= CODE_MAX_TEMPORARIES && next &&
                   next->address == g_array_index(lifter->slots, Value, jump->a).bits;
    return follows && next->code && next->code->handling == HANDLING_INTERPRET && !next->hook ? next : NULL;
}

void liveness_trim(Machine *machine, Instruction *instruction)
{
    const Lifter *lifter = machine->tracer->lifter;
    Instruction *run[MAX_RUN];
    unsigned length = 0;
    for (; instruction && length < MAX_RUN; instruction = successor(instruction, lifter))
        run[length++] = instruction;
    DeadBytes dead = {0};
    while (length > 0)
        trim(run[--length]->code, lifter, dead);
}

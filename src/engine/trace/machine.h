/* The state of one trace in progress, shared by the parts of the interpreter. */
#pragma once

#include <string.h>

#include "engine/arch/micro_ops.h"
#include "engine/trace/memory/traced_memory.h"
#include "engine/trace/trace.h"

#define REGISTER_WORDS (ARCH_MAX_STATE_BYTES / 8)

typedef struct Hook Hook;
typedef struct Merger Merger;

struct Instruction {
    uint64_t address;
    Code *code;
    Instruction *followers[2]; /* the last ones seen, which saves the look-up */
    uint32_t checked;          /* the Tracer.check at which its bytes were last compared */
    uint8_t warmth;            /* runs of this code, counted until it is trimmed */
    /* The rest is of one trace. */
    uint32_t trace_number, executions;
    Place place;
    const Hook *hook;
    uint64_t destinations[2]; /* the sides that a branch took */
    uint32_t last_site;       /* plus one */
    bool in_runtime;
};

struct Tracer {
    Launcher *launcher;
    Lifter *lifter;
    StateWords flag_words, mirror_words;
    GHashTable *instructions; /* by address */
    GHashTable *module_hooks; /* Module -> GArray, see hook_placement.c */
    GHashTable *met_callees;  /* Places */
    GHashTable *forced;
    bool forces_briefly, notes_selects;
    uint32_t trace_number, check;
};

/* A call into the runtime whose return is awaited. */
typedef struct {
    const Hook *hook;            /* NULL outside one */
    uint64_t sp, return_address; /* the latter only if a register held it */
    Value arguments[4];
} HookedCall;

/* All that must be copied to try another path; memory has its journal. */
typedef struct {
    uint8_t bytes[ARCH_MAX_STATE_BYTES + 8];
    Shadow shadow[ARCH_MAX_STATE_BYTES];
    bool symbolic[REGISTER_WORDS]; /* whether a word's shadow is valid */
    uint64_t pc;
    HookedCall muted;   /* it runs on concrete values alone */
    HookedCall watched; /* it is traced like other code, and may make muted calls */
} Context;

typedef struct {
    uint64_t sp; /* on entry */
    const Instruction *call;
    NodeId first_node; /* that it may make */
} Frame;

/* How the last instruction chose its successor. */
typedef struct {
    Value condition;          /* a branch's side, or a jump's target */
    uint64_t destinations[2]; /* of a branch */
} Decision;

struct Machine {
    Context context;
    Decision decision;
    const Arch *arch;
    Tracer *tracer;
    Process *process;
    Trace *trace;
    Graph *graph;
    Memory *memory;
    Instruction *previous;
    GPtrArray *fetched; /* the instructions of this trace */
    GArray *frames;     /* the calls made since tracing began */
    GHashTable *sites;  /* place and caller -> site number plus one */
    GHashTable *hooks;  /* by address */
    GHashTable *tables; /* see symbolic_loads.c */
    Merger *merger;     /* NULL unless diamonds are merged */
    bool has_nameless_code;
    unsigned events_seen; /* at the last look at the clock */
    double last_event_time;
    uint64_t forced_at; /* the count of instructions when it last had to force */
    bool read_bytes;
    bool speculating; /* on a path that the run may not take: nothing is recorded */
};

static inline uint64_t register_bits(const Context *context, unsigned offset)
{
    uint64_t bits;
    memcpy(&bits, context->bytes + offset, sizeof bits);
    return bits;
}

/* An access stays within one 8-byte word. */
static inline Value register_get(Graph *graph, const Context *context, unsigned offset, unsigned width)
{
    Value value = constant(register_bits(context, offset), width);
    if (context->symbolic[offset / 8] && !context->muted.hook)
        return shadow_read(graph, context->shadow + offset, value.bits, width / 8);
    return value;
}

/* A muted call restores the registers that it must preserve, so their shadows are left alone. */
static inline void register_put(Context *context, unsigned offset, Value value)
{
    uint64_t bits =
        value.width == 64 ? value.bits : (register_bits(context, offset) & ~width_mask(value.width)) | value.bits;
    memcpy(context->bytes + offset, &bits, sizeof bits);
    bool *symbolic = &context->symbolic[offset / 8];
    if (!(*symbolic || value.node) || context->muted.hook)
        return;
    if (!*symbolic)
        memset(context->shadow + (offset & ~7u), 0, 8 * sizeof(Shadow));
    shadow_write(context->shadow + offset, value);
    *symbolic = value.node || value.width < 64;
}

static inline uint64_t machine_sp(const Machine *machine)
{
    return register_bits(&machine->context, machine->arch->sp);
}

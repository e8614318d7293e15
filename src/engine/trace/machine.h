/* The state of one concolic execution in progress, shared by the parts of the interpreter. */
#pragma once

#include <string.h>

#include "engine/arch/micro_ops.h"
#include "engine/trace/memory/channels.h"
#include "engine/trace/memory/traced_memory.h"
#include "engine/trace/tentative/indexed_stores.h"
#include "engine/trace/tentative/loop_counters.h"
#include "engine/trace/trace.h"

#define REGISTER_WORDS (ARCH_MAX_STATE_BYTES / 8)

/* An instruction is hot once it has run this often in a trace. */
#define HOT_EXECUTIONS 32

typedef struct Hook Hook;
typedef struct Merger Merger;

struct Instruction {
    uint64_t address;
    Code *code;
    Instruction *followers[2]; /* the latest successors, which saves a look-up */
    uint32_t checked;          /* the Tracer.check at which its bytes were last compared */
    uint8_t runs_before_trim;  /* executions of this code, counted until it is trimmed */
    /* The remaining members belong to one trace. */
    uint32_t trace_number, executions;
    uint64_t last_run; /* the count of instructions when it last ran */
    Place place;
    const Hook *hook;
    uint64_t destinations[2]; /* the sides that a branch took */
    uint32_t last_site;       /* plus one */
    bool in_runtime;
    uint8_t samples[2]; /* the sampled events, by side */
    LoopTest loop_test;
    SampledRange index_range; /* of its load or store */
};

struct Tracer {
    Launcher *launcher;
    Lifter *lifter;
    StateWords flag_words, mirror_words;
    GHashTable *instructions;     /* by address */
    GHashTable *module_hooks;     /* Module -> GArray, see hook_placement.c */
    GHashTable *tested_functions; /* Places */
    GHashTable *own_comparisons;  /* Place of a function -> its Hook; NULL if it compares no strings */
    GHashTable *keyword_tables;   /* GPtrArrays of strings, see compared_words.c */
    GHashTable *bypassed;
    bool stops_after_bypass, notes_selects;
    uint32_t trace_number, check;
};

/* A call into the runtime whose return is awaited. */
typedef struct {
    const Hook *hook;            /* NULL outside one */
    uint64_t sp, return_address; /* the latter only if a register held it */
    Value arguments[4];
    unsigned first_event;
} HookedCall;

/* The state that must be copied to try another path. Memory is restored from its journal instead. */
typedef struct {
    uint8_t bytes[ARCH_MAX_STATE_BYTES + 8];
    Shadow shadow[ARCH_MAX_STATE_BYTES];
    bool symbolic[REGISTER_WORDS]; /* whether a word's shadow is valid */
    uint64_t pc;
    HookedCall concrete_call; /* the call that runs on concrete values alone */
    HookedCall traced_call;   /* a hooked call that is traced, and may make concrete calls */
} Context;

typedef struct {
    uint64_t sp; /* on entry */
    const Instruction *call;
    NodeId first_node; /* the first node that the call may add */
} Frame;

/* How the last instruction chose its successor. */
typedef struct {
    Value condition;          /* a branch's side, or a jump's target */
    uint64_t destinations[2]; /* of a branch */
} Decision;

#define RECENT_BYTE_LOADS 4

/* A load of one concrete byte. */
typedef struct {
    uint64_t address, instruction;
    uint8_t byte;
} ByteLoad;

/* The addresses of the latest vectors that were loaded one soon after the other, the latest first. */
typedef struct {
    uint64_t addresses[4];
    uint64_t instruction; /* the count of instructions at the latest */
} VectorLoads;

/* A system call that a thread has begun. */
typedef struct {
    Syscall call;
    Value count;     /* its argument SYSCALL_COUNT_ARGUMENT */
    Endpoint writer; /* of a write */
    size_t sent;     /* the bytes that it has put into the channel in advance */
} PendingCall;

struct Machine {
    Context context;
    Decision decision;
    const Arch *arch;
    Tracer *tracer;
    Process *process;
    Trace *trace;
    Graph *graph;
    Memory *memory; /* of the present thread */
    Channels *channels;
    PendingCall pending;
    Instruction *previous;
    GPtrArray *fetched; /* the instructions of this trace */
    GArray *frames;     /* the calls made since tracing began */
    GHashTable *sites;  /* place and caller -> site number plus one */
    GHashTable *hooks;  /* by address */
    GHashTable *tables; /* see symbolic_loads.c */
    Merger *merger;     /* NULL unless diamonds are merged */
    IndexedStores indexed_stores;
    uint64_t last_indexed_store; /* the count of instructions */
    LoopCounters loop_counters;
    bool has_stripped_libc;
    unsigned events_seen; /* at the last look at the clock */
    double last_event_time;
    uint64_t last_bypass; /* the count of instructions at the latest bypassed guard */
    /* These are counts of instructions too, for hot_loops.c. */
    uint64_t streak_start, last_symbolic_load, last_skip;
    ByteLoad byte_loads[RECENT_BYTE_LOADS]; /* a ring */
    unsigned byte_load_count;
    VectorLoads vector_loads;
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
    if (context->symbolic[offset / 8] && !context->concrete_call.hook)
        return shadow_read(graph, context->shadow + offset, value.bits, width / 8);
    return value;
}

/* A concrete call restores the registers that it must preserve, so their shadows are left alone. */
static inline void register_put(Context *context, unsigned offset, Value value)
{
    uint64_t bits =
        value.width == 64 ? value.bits : (register_bits(context, offset) & ~width_mask(value.width)) | value.bits;
    memcpy(context->bytes + offset, &bits, sizeof bits);
    bool *symbolic = &context->symbolic[offset / 8];
    if (!(*symbolic || value.node) || context->concrete_call.hook)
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

/* Concolic execution: a target and an input go in, and the path constraint comes out, as one event for each decision
 * that depended on the input. */
#pragma once

#include "engine/process/launch.h"
#include "engine/process/memory_maps.h"
#include "engine/process/process.h"

#define TRACE_MAX_SECONDS 10.0
#define TRACE_MAX_EVENTS (4u << 20)
#define TRACE_MAX_CALLS (1u << 20)
#define TRACE_MAX_BLIND_SPOTS 64 /* of each kind */
#define TRACE_MAX_POSITIONS 4096
#define TRACE_MAX_TEXTS 4096
#define TRACE_MAX_TEXT_BYTES 40

enum event_kind {
    EVENT_BRANCH,
    EVENT_NARROW_BRANCH, /* a branch that looked constant, since no values of its few bytes take the other side */
    EVENT_JUMP,          /* through a table or a pointer */
    EVENT_ASSUMPTION,    /* no branch, but the expressions after it hold only while it does */
    EVENT_SELECT,        /* a conditional move or set; its sides have the made-up places of select_side() */
};

/* An instruction that decided on the input, for one caller. */
typedef struct {
    Place place;
    Place caller;          /* for code of the runtime, the nearest call in the user's own */
    Place destinations[2]; /* of a branch, by side */
    uint32_t passes;
    uint32_t passes_taken, side_changes; /* passes to side 1; passes that changed side */
    uint32_t last_offset;                /* the first input offset that its last event read */
    uint8_t last_side, last_entry;
    bool in_runtime;
} Site;

typedef struct {
    NodeId condition; /* true in this run */
    NodeId target;    /* of a jump */
    uint32_t site;
    uint32_t pass;      /* 1-based count of events at its site */
    uint32_t execution; /* 1-based count of all executions of its instruction */
    uint8_t kind, side;
    uint8_t entry;     /* how many passes just before it read from the same byte, up to 255 */
    bool merged : 1;   /* later expressions cover its other side too, so it need not be kept */
    bool bypassed : 1; /* a bypassed guard was sent the other way; see tracer_bypass() */
    bool sampled : 1;  /* only the first passes to each side are recorded, as for a select or a tentative value */
} Event;

/* A call that computed on the input, and returned. */
typedef struct {
    NodeId first_node, end_node; /* the call added these nodes, without the last */
    uint32_t events;             /* the number of events at its return */
} Call;

/* A field of the input, and texts that the program would have known there. */
typedef struct {
    uint32_t start, length;
    uint8_t stride;   /* bytes for each character, as in UTF-16; 1 for UTF-8 */
    bool is_prefix;   /* anything may follow the text */
    bool is_guess;    /* the texts were only found near a table that the field was looked up in */
    uint8_t ordinal;  /* 1-based count of the fields in its context */
    uint32_t event;   /* the number of events before the comparison */
    uint64_t context; /* a hash of the comparison's place and nearest callers */
    GPtrArray *texts;
} ComparedWord;

/* A size or pointer that a call got, and the offset in the input that it led to. */
typedef struct {
    NodeId value;
    uint32_t offset;
} Position;

static inline bool is_word_byte(uint8_t byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || byte == '-';
}

/* An instruction that ran. */
typedef struct {
    Place place;
    Place destinations[2]; /* of a branch or an input-dependent select: the sides it took, else 0 */
} Visit;

/* What the tracer could not follow. engine/describe/blind_spots.c has the remedy for each. */
enum blind_kind {
    BLIND_DESCRIPTOR,
    BLIND_PROGRAM,
    BLIND_THREAD,
    BLIND_INSTRUCTION,
    BLIND_CALL,
    BLIND_LIMIT,
    BLIND_LOOP, /* a hot loop ran natively */
};

/* A place at which input bytes lost their expressions. */
typedef struct {
    enum blind_kind kind;
    const char *what; /* interned, such as "the instruction aesenc" */
    Place place;
    Place destination;    /* if set, it matters only while no input takes the branch at `place` to here */
    uint32_t first, last; /* bounds of the input offsets; first > last if they are unknown */
} BlindSpot;

typedef struct {
    GBytes *input;
    Graph *graph;
    GArray *events, *sites, *visits;
    GArray *calls;            /* in the order of their returns; at most TRACE_MAX_CALLS */
    GArray *maps;             /* of all modules' code, even if it was unloaded again */
    GHashTable *wanted_texts; /* index of an event -> the rest of the text that its byte was compared with */
    GArray *words;            /* of ComparedWord; about TRACE_MAX_TEXTS at most */
    GHashTable *word_counts;  /* see compared_words.c */
    GArray *positions;
    GArray *blind_spots;
    unsigned skips; /* how often a hot loop ran natively */
    bool read_input;
    bool reads_pieces; /* it asked for a few bytes at a time, as a server does for the fields of a frame */
    enum ending ending;
    int exit_status;
    uint64_t instructions, native_steps;
    uint64_t mirrored_steps, lost_estimates; /* see float_mirror.h */
    double seconds;                          /* the time that a replay needs; after a timeout, up to the last event */
    double total_seconds;
} Trace;

typedef struct Machine Machine;
typedef struct Instruction Instruction;

typedef struct {
    double deadline;
    /* If set, short diamonds become if-then-else expressions, except those around this branch. */
    Place merge_towards;
    /* If set, a hot loop that computes on the input runs natively after this many instructions; see run/hot_loops.h. */
    uint64_t patience;
    /* For checking the interpreter: called after each instruction that it ran itself. */
    void (*observer)(Machine *machine, const Instruction *instruction, void *data);
    void *observer_data;
} TraceOptions;

/* Keeps lifted code between traces. */
typedef struct Tracer Tracer;
Tracer *tracer_new(Launcher *launcher);
void tracer_free(Tracer *tracer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tracer, tracer_free)

/* A checksum may be tested without a branch, so this has every pass of a select on an equation recorded. */
void tracer_note_selects(Tracer *tracer);
/* Bypasses checksum guards. Borrows a table from the Place of a branch or select to where it must go whenever the input
 * decides it; NULL for none. */
void tracer_bypass(Tracer *tracer, GHashTable *bypassed);
/* Likewise, but a trace is cut short once it has run for long after the last guard that had to be bypassed. */
void tracer_bypass_briefly(Tracer *tracer, GHashTable *bypassed);

/* NULL only if the target cannot be started. A run that crashes or meets a limit gives the trace up to there. */
Trace *tracer_run(Tracer *tracer, GBytes *input, const TraceOptions *options, GError **error);

Trace *trace_new(GBytes *input);
void trace_free(Trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trace, trace_free)

static inline const Event *trace_event(const Trace *trace, unsigned index)
{
    return &g_array_index(trace->events, Event, index);
}

static inline const Site *trace_site(const Trace *trace, const Event *event)
{
    return &g_array_index(trace->sites, Site, event->site);
}

static inline bool event_steers(const Event *event)
{
    return (event->kind == EVENT_BRANCH || event->kind == EVENT_JUMP) && !event->sampled;
}

/* A narrow branch says nothing of the path, but another input may give it more bytes. */
static inline bool event_may_be_blocker(const Event *event)
{
    return event->kind != EVENT_ASSUMPTION;
}

/* Whether it is a blocker only while no input goes its other way, for any caller or pass. */
static inline bool event_needs_new_edge(const Event *event)
{
    return !event_steers(event);
}

static inline bool event_has_two_sides(const Event *event)
{
    return (event->kind == EVENT_BRANCH || event->kind == EVENT_SELECT) && !event->sampled;
}

/* Where a branch did not go. */
static inline Place trace_other_side(const Trace *trace, const Event *event)
{
    return trace_site(trace, event)->destinations[!event->side];
}

/* The offsets of the input that the condition of the event at this index reads, and how many they are. */
GArray *trace_offsets_at(const Trace *trace, unsigned index);
unsigned trace_count_bytes_at(const Trace *trace, unsigned index);

/* Where a branch or jump went. */
Place trace_destination(const Trace *trace, const Event *event);
/* A GArray of Place: where the branch or jump could have gone instead. */
GArray *trace_alternatives(const Trace *trace, const Event *event);
/* The one-bit value that is true when the branch or jump goes to the destination. */
Value trace_condition_for(const Trace *trace, const Event *event, Place destination);

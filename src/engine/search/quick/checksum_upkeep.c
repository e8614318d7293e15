#include "engine/search/quick/checksum_upkeep.h"

#include "common/base/duration.h"
#include "engine/expr/expr_slice.h"
#include "engine/expr/literal.h"
#include "engine/expr/offsets.h"
#include "engine/search/loop/input_resizing.h"
#include "engine/solver/counters.h"

enum {
    MAX_CHECKSUMS = 32,
    MAX_COVERED_BYTES = 4096,
    LEAST_DEPTH = 6,
    MAX_STORED_BYTES = 8,
    MAX_STORED_NODES = 64,
    MAX_TRAILER_BYTES = 12,
    PADDING = 520, /* enough for a count of one byte, of items of two */
    TRIES_OF_A_SIDE = 3,
};
/* What frames may cost without a gain: this, and this share of the time that the swept traces have taken. */
#define VAIN_SECONDS 1.0
#define VAIN_SHARE 0.2

typedef struct {
    Value computed, stored;
    unsigned index; /* of its event */
    unsigned size;
    uint32_t offsets[MAX_STORED_BYTES]; /* of the stored bytes, in rising order */
    uint8_t shifts[MAX_STORED_BYTES];   /* where each lies in the value */
} Checksum;

struct Upkeep {
    Engine *engine;
    const Trace *trace;
    GArray *checksums;
    GHashTable *trailers; /* the Places of those that end a frame */
    unsigned index, tries;
    Place destination;
    double tracing_seconds, vain_seconds;
};

Upkeep *upkeep_new(Engine *engine)
{
    Upkeep *upkeep = g_new(Upkeep, 1);
    *upkeep = (Upkeep){engine, .checksums = g_array_new(false, false, sizeof(Checksum)),
                       .trailers = g_hash_table_new(NULL, NULL)};
    return upkeep;
}

void upkeep_free(Upkeep *upkeep)
{
    g_array_unref(upkeep->checksums);
    g_hash_table_unref(upkeep->trailers);
    g_free(upkeep);
}

/* Compilers put bytes together in many ways, so each is tried alone. False unless it then shows as itself. */
static bool find_stored_bytes(const Graph *graph, Checksum *checksum)
{
    g_autoptr(GArray) offsets = offsets_read_soon(graph, &checksum->stored.node, 1, MAX_STORED_NODES);
    if (!offsets || offsets->len == 0 || offsets->len > MAX_STORED_BYTES)
        return false;
    g_autoptr(Slice) slice = slice_new(graph, offsets);
    StepId result = slice_add(slice, checksum->stored);
    uint64_t *values = slice_values(slice), lanes = 0;
    checksum->size = offsets->len;
    for (unsigned i = 0; i < offsets->len; i++) {
        for (unsigned other = 0; other < offsets->len; other++)
            values[other] = other == i ? UINT8_MAX : 0;
        slice_evaluate(slice, slice->computed);
        unsigned shift = values[result] ? (unsigned)__builtin_ctzll(values[result]) : 0;
        if (values[result] >> shift != UINT8_MAX || lanes & values[result])
            return false;
        lanes |= values[result];
        checksum->offsets[i] = offsets_at(offsets, i);
        checksum->shifts[i] = (uint8_t)shift;
    }
    return true;
}

static void store(const Checksum *checksum, uint64_t bits, uint8_t *bytes)
{
    for (unsigned i = 0; i < checksum->size; i++)
        bytes[checksum->offsets[i]] = (uint8_t)(bits >> checksum->shifts[i]);
}

static uint32_t last_stored(const Checksum *checksum)
{
    return checksum->offsets[checksum->size - 1];
}

static bool find_checksum(const Trace *trace, unsigned index, Checksum *checksum)
{
    const Graph *graph = trace->graph;
    const Event *event = trace_event(trace, index);
    Value test = graph_value(graph, event->condition);
    test = value_op(graph, test) == OP_NOT ? value_arg(graph, test, 0) : test;
    for (unsigned side = 0; side < 2 && event->kind == EVENT_BRANCH && value_op(graph, test) == OP_EQ; side++) {
        *checksum = (Checksum){value_arg(graph, test, side), value_arg(graph, test, !side), .index = index};
        const Node *computed = graph_node(graph, checksum->computed.node);
        if (checksum->computed.node && checksum->stored.node && computed->depth >= LEAST_DEPTH &&
            computed->first < computed->last && computed->last - computed->first < MAX_COVERED_BYTES &&
            !is_plain_input(graph, checksum->computed) && find_stored_bytes(graph, checksum))
            return true;
    }
    return false;
}

static Place place_of(const Trace *trace, const Checksum *checksum)
{
    return trace_site(trace, trace_event(trace, checksum->index))->place;
}

void upkeep_begin(Upkeep *upkeep, const Trace *trace)
{
    upkeep->trace = trace;
    upkeep->tries = 0;
    upkeep->tracing_seconds += trace->total_seconds;
    g_array_set_size(upkeep->checksums, 0);
    g_hash_table_remove_all(upkeep->trailers);
    for (unsigned i = 0; i < trace->events->len && upkeep->checksums->len < MAX_CHECKSUMS; i++) {
        Checksum checksum;
        if (!find_checksum(trace, i, &checksum) || checksum.computed.bits != checksum.stored.bits)
            continue;
        g_array_append_val(upkeep->checksums, checksum);
        uint32_t end = graph_node(trace->graph, checksum.computed.node)->last;
        if (last_stored(&checksum) - end - 1 < MAX_TRAILER_BYTES)
            g_hash_table_add(upkeep->trailers, GSIZE_TO_POINTER(place_of(trace, &checksum)));
    }
}

static void refresh(const Trace *trace, const Checksum *checksum, uint8_t *bytes)
{
    const uint8_t *original = g_bytes_get_data(trace->input, NULL);
    const Node *covered = graph_node(trace->graph, checksum->computed.node);
    g_autoptr(GArray) changed = offsets_new();
    for (uint32_t at = covered->first; at <= covered->last; at++) {
        if (bytes[at] != original[at])
            g_array_append_val(changed, at);
    }
    if (changed->len == 0)
        return;
    g_autoptr(Slice) slice = slice_new(trace->graph, changed);
    StepId result = slice_add(slice, checksum->computed);
    uint64_t *values = slice_values(slice);
    for (unsigned i = 0; i < changed->len; i++)
        values[i] = bytes[offsets_at(changed, i)];
    slice_evaluate(slice, slice->computed);
    if (values[result] != checksum->computed.bits)
        store(checksum, values[result], bytes);
}

/* An outer checksum is mostly tested first, and covers the inner ones, so the last goes first. */
GBytes *upkeep_refresh(const Upkeep *upkeep, GBytes *candidate, unsigned index)
{
    size_t size = g_bytes_get_size(candidate);
    if (upkeep->checksums->len == 0 || size != g_bytes_get_size(upkeep->trace->input))
        return g_bytes_ref(candidate);
    uint8_t *bytes = g_memdup2(g_bytes_get_data(candidate, NULL), size);
    for (unsigned i = upkeep->checksums->len; i-- > 0;) {
        const Checksum *checksum = &g_array_index(upkeep->checksums, Checksum, i);
        if (checksum->index != index)
            refresh(upkeep->trace, checksum, bytes);
    }
    return g_bytes_new_take(bytes, size);
}

static GBytes *mend_first_trailer(const Upkeep *upkeep, const Trace *trace, size_t least_size)
{
    const Graph *graph = trace->graph;
    for (unsigned i = 0; i < trace->events->len; i++) {
        Checksum checksum;
        if (!find_checksum(trace, i, &checksum) || checksum.computed.bits == checksum.stored.bits ||
            !g_hash_table_contains(upkeep->trailers, GSIZE_TO_POINTER(place_of(trace, &checksum))))
            continue;
        /* A frame that starts in the padding is none of the candidate's. */
        if (graph_node(graph, checksum.computed.node)->first >= least_size)
            return NULL;
        size_t size = MAX(least_size, last_stored(&checksum) + 1);
        uint8_t *bytes = g_memdup2(g_bytes_get_data(trace->input, NULL), size);
        store(&checksum, checksum.computed.bits, bytes);
        return g_bytes_new_take(bytes, size);
    }
    return NULL;
}

GBytes *upkeep_complete_frame(Upkeep *upkeep, GBytes *candidate, unsigned index, Place destination)
{
    size_t size = g_bytes_get_size(candidate);
    upkeep->tries = index == upkeep->index && destination == upkeep->destination ? upkeep->tries + 1 : 1;
    upkeep->index = index;
    upkeep->destination = destination;
    bool has_trailer = g_hash_table_size(upkeep->trailers) > 0;
    if (!(has_trailer || upkeep->trace->reads_pieces) || upkeep->tries > TRIES_OF_A_SIDE ||
        size + PADDING > TARGET_MAX_INPUT_BYTES ||
        upkeep->vain_seconds > VAIN_SECONDS + VAIN_SHARE * upkeep->tracing_seconds)
        return NULL;
    double started = seconds_now();
    g_autoptr(GBytes) padded = resize_at(candidate, size + PADDING, size, false);
    if (!has_trailer)
        return g_steal_pointer(&padded);
    g_autoptr(Trace) trace = engine_trace_like(upkeep->engine, padded, upkeep->trace);
    GBytes *mended = trace ? mend_first_trailer(upkeep, trace, size) : NULL;
    counter_add_try(counter_of(upkeep->engine->tactics, "end of frame"), mended != NULL, started);
    upkeep->vain_seconds += seconds_now() - started;
    return mended;
}

void upkeep_credit(Upkeep *upkeep)
{
    upkeep->vain_seconds /= 2;
}

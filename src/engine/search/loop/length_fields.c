#include "engine/search/loop/length_fields.h"

#include "engine/expr/expr_slice.h"
#include "engine/expr/offsets.h"

enum {
    MAX_FIELDS = 256,
    MAX_ADDRESS_NODES = 192,
    MAX_COMPARISON_NODES = 96,
    MAX_WORK = 1 << 17, /* nodes and events that are looked at, beyond one pass over each */
    MAX_TRIES_OF_A_BYTE = 4,
    MAX_HEADER_BYTES = 8,
    MAX_EVENTS_IN_A_PASS = 512,
    MAX_STEP = 256,
};

typedef struct {
    const Trace *trace;
    const Graph *graph;
    const uint8_t *input;
    size_t size;
    GArray *fields;
    GHashTable *owners; /* offset -> index of its field plus one */
    GHashTable *tries;  /* offset -> how often it failed to be part of a field */
    int64_t work;
} Finder;

/* `plus - minus` as a function of a few bytes, or of the input's length. */
typedef struct {
    GArray *free;
    Slice *slice;
    StepId plus, minus;
    Value traced[2];
} Difference;

static Difference difference_new(const Graph *graph, Value plus, Value minus, const uint32_t *offsets, unsigned count)
{
    Difference difference = {g_array_append_vals(offsets_new(), offsets, count), .traced = {plus, minus}};
    offsets_normalise(difference.free);
    difference.slice = slice_new(graph, difference.free);
    difference.plus = slice_add(difference.slice, plus);
    difference.minus = slice_add(difference.slice, minus);
    return difference;
}

static void difference_clear(Difference *difference)
{
    slice_free(difference->slice);
    g_array_unref(difference->free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Difference, difference_clear)

static void difference_set(Difference *difference, uint32_t offset, uint64_t value)
{
    slice_values(difference->slice)[offsets_lower_bound(difference->free, offset)] = value;
}

/* Narrow values have been narrowed by the tracer, and do not wrap. */
static int64_t subtract(uint64_t a, uint64_t b, unsigned width)
{
    return width < 32 ? (int64_t)(a - b) : as_signed((a - b) & width_mask(width), width);
}

/*
 * By how much it differs from its value in the trace. No input is as large as 32 bits can count, and a size of that
 * width may have wrapped below zero before it was widened without its sign.
 */
static int64_t difference_change(Difference *difference)
{
    slice_evaluate(difference->slice, difference->slice->computed);
    const uint64_t *values = slice_values(difference->slice);
    return subtract(values[difference->plus] - difference->traced[0].bits,
                    values[difference->minus] - difference->traced[1].bits, MIN(difference->traced[0].width, 32));
}

int64_t length_field_shift(const Trace *trace, const LengthField *field, const uint8_t *bytes)
{
    g_auto(Difference) difference =
        difference_new(trace->graph, field->plus, field->minus, field->offsets, field->count);
    for (unsigned i = 0; i < field->count; i++)
        difference_set(&difference, field->offsets[i], bytes[field->offsets[i]]);
    return difference_change(&difference) * field->stride / field->step;
}

LengthField *length_field_at(const GArray *fields, uint32_t offset)
{
    for (unsigned f = 0; f < fields->len; f++) {
        LengthField *field = &g_array_index(fields, LengthField, f);
        for (unsigned i = 0; i < field->count; i++) {
            if (field->offsets[i] == offset)
                return field;
        }
    }
    return NULL;
}

static LengthField *owner_of(const Finder *finder, uint32_t offset)
{
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(finder->owners, GUINT_TO_POINTER(offset)));
    return number ? &g_array_index(finder->fields, LengthField, number - 1) : NULL;
}

static unsigned tries_of(const Finder *finder, uint32_t offset)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(finder->tries, GUINT_TO_POINTER(offset)));
}

static bool is_open(const Finder *finder, uint32_t offset)
{
    return !owner_of(finder, offset) && tries_of(finder, offset) < MAX_TRIES_OF_A_BYTE;
}

static bool may_go_on(const Finder *finder)
{
    return finder->work < MAX_WORK && finder->fields->len < MAX_FIELDS;
}

/* NULL if they take more nodes than that. */
static GArray *offsets_of(Finder *finder, Value a, Value b, unsigned max_nodes)
{
    GArray *offsets = offsets_read_soon(finder->graph, (NodeId[]){a.node, b.node}, 2, max_nodes);
    finder->work += offsets ? 4 * offsets->len + 4 : max_nodes;
    return offsets;
}

/* How much one more in the byte adds; 0 unless it is a digit of a number. The low bits may be rounded, so two others
 * tell. */
static int64_t weight_of(Finder *finder, Value plus, Value minus, uint32_t offset)
{
    g_auto(Difference) difference = difference_new(finder->graph, plus, minus, &offset, 1);
    uint64_t present = offset == SLICE_LENGTH ? finder->size : finder->input[offset];
    int64_t changes[2];
    for (unsigned i = 0; i < 2; i++) {
        difference_set(&difference, offset, present ^ 4u << i);
        changes[i] = difference_change(&difference) * (present & 4u << i ? -1 : 1);
    }
    finder->work += difference.slice->steps->len;
    return changes[1] == 2 * changes[0] && changes[0] % 4 == 0 ? changes[0] / 4 : 0;
}

/* The open bytes that end at that index of the offsets, as one number; its count is 0 if they are none. */
static LengthField number_before(Finder *finder, Value plus, Value minus, const GArray *offsets, unsigned last)
{
    LengthField field = {.plus = plus, .minus = minus, .stride = 1, .step = 1};
    for (unsigned i = last + 1; i-- > 0 && field.count < LENGTH_FIELD_BYTES;) {
        uint32_t offset = offsets_at(offsets, i);
        if (offset + (last - i) != offsets_at(offsets, last) || !is_open(finder, offset))
            break;
        int64_t weight = weight_of(finder, plus, minus, offset);
        /* Two bytes of one weight are two numbers. The highest bytes of one may be too large to weigh. */
        if (field.count > 0 && (weight == field.weights[0] || weight == 0 || (weight < 0) != (field.weights[0] < 0)))
            break;
        g_hash_table_insert(finder->tries, GUINT_TO_POINTER(offset), GUINT_TO_POINTER(tries_of(finder, offset) + 1));
        unsigned at = weight ? field.count++ : 0;
        for (; at > 0 && ABS(field.weights[at - 1]) > ABS(weight); at--) {
            field.weights[at] = field.weights[at - 1];
            field.offsets[at] = field.offsets[at - 1];
        }
        field.weights[at] = weight;
        field.offsets[at] = offset;
    }
    return field;
}

/* Makes a larger number move the end forwards. */
static void orient(LengthField *field)
{
    if (field->weights[0] > 0)
        return;
    Value plus = field->plus;
    field->plus = field->minus;
    field->minus = plus;
    for (unsigned i = 0; i < field->count; i++)
        field->weights[i] = -field->weights[i];
}

static int64_t size_if_zero_is(const Finder *finder, const LengthField *field, uint8_t zero)
{
    g_auto(Difference) difference =
        difference_new(finder->graph, field->plus, field->minus, field->offsets, field->count);
    for (unsigned i = 0; i < field->count; i++)
        difference_set(&difference, field->offsets[i], zero);
    return -difference_change(&difference) * field->stride / field->step;
}

static uint32_t first_byte_after(const LengthField *field)
{
    return MAX(field->offsets[0], field->offsets[field->count - 1]) + 1;
}

/* A length may count its own header, and its end may be known only after a trailer. Its data still follows it. */
static void set_end(const Finder *finder, LengthField *field, uint32_t end)
{
    int64_t start = (int64_t)end - field->size, after = first_byte_after(field);
    bool follows_other = false;
    for (unsigned i = 0; i < finder->fields->len && start > after; i++) {
        const LengthField *other = &g_array_index(finder->fields, LengthField, i);
        follows_other |= other != field && other->end == start && other->size > 0 && other->start >= after;
    }
    field->end = end;
    field->start = (uint32_t)(ABS(start - after) <= MAX_HEADER_BYTES && start != 0 && end >= after && !follows_other
                                  ? after
                                  : MAX(start, 0));
}

static void add_field(Finder *finder, LengthField field, int64_t end)
{
    int64_t size = size_if_zero_is(finder, &field, 0);
    field.is_text = true;
    for (unsigned i = 0; i < field.count; i++) {
        field.weights[i] = field.weights[i] * field.stride / field.step;
        field.is_text &= g_ascii_isdigit(finder->input[field.offsets[i]]);
    }
    /* A lone digit is text if its data would otherwise start before it. */
    field.is_text &= field.count > 1 ? field.weights[1] <= 10 * field.weights[0]
                                     : end != size && end - size + MAX_HEADER_BYTES < field.offsets[0];
    size = field.is_text ? size_if_zero_is(finder, &field, '0') : size;
    if (size < 0 || end < 0 || size > end + MAX_HEADER_BYTES || end > (int64_t)finder->size || field.weights[0] <= 0)
        return;
    field.size = (uint32_t)size;
    set_end(finder, &field, (uint32_t)end);
    g_array_append_val(finder->fields, field);
    for (unsigned i = 0; i < field.count; i++)
        g_hash_table_insert(finder->owners, GUINT_TO_POINTER(field.offsets[i]), GUINT_TO_POINTER(finder->fields->len));
}

/* What a field measures ends at the first byte whose place depends on it. */
static void note_position(Finder *finder, Position position)
{
    Value value = graph_value(finder->graph, position.value), zero = constant(0, value.width);
    g_autoptr(GArray) offsets = offsets_of(finder, value, zero, MAX_ADDRESS_NODES);
    for (unsigned i = offsets ? offsets->len : 0; i-- > 0 && may_go_on(finder);) {
        LengthField *known = owner_of(finder, offsets_at(offsets, i));
        if (known && position.offset < known->end &&
            position.offset >= MAX(known->start, known->end - MIN(known->end, known->size)))
            set_end(finder, known, position.offset);
        LengthField field = known ? (LengthField){0} : number_before(finder, value, zero, offsets, i);
        if (field.count > 0 && field.weights[0] > 0)
            add_field(finder, field, position.offset);
    }
}

static int by_value(gconstpointer a, gconstpointer b)
{
    const Position *x = a, *y = b;
    return x->value != y->value ? (x->value > y->value) - (x->value < y->value)
                                : (x->offset > y->offset) - (x->offset < y->offset);
}

/* Of the loads from one base, the one of the lowest offset stands for all. */
static void find_by_positions(Finder *finder)
{
    const Graph *graph = finder->graph;
    g_autoptr(GArray) positions = g_array_copy(finder->trace->positions);
    for (NodeId id = 1; id < graph->count && positions->len < 2 * TRACE_MAX_POSITIONS; id++) {
        const Node *node = graph_node(graph, id);
        const Node *loaded = node->op == OP_PINNED ? graph_node(graph, node->arg[0]) : NULL;
        if (!loaded || loaded->last - loaded->first >= sizeof(uint64_t) ||
            (loaded->op != OP_INPUT && loaded->op != OP_CONCAT))
            continue;
        const Node *address = graph_node(graph, node->arg[1]);
        bool is_displaced = address->op == OP_ADD && graph_node(graph, address->arg[1])->op == OP_CONST;
        Position position = {is_displaced ? address->arg[0] : node->arg[1], loaded->first};
        const Position *last = positions->len ? &g_array_index(positions, Position, positions->len - 1) : NULL;
        if (!last || last->value != position.value || last->offset > position.offset)
            g_array_append_val(positions, position);
    }
    g_array_sort(positions, by_value);
    for (unsigned i = 0; i < positions->len && may_go_on(finder); i++) {
        const Position *position = &g_array_index(positions, Position, i);
        if (i == 0 || position[-1].value != position->value)
            note_position(finder, *position);
    }
}

/* False unless the event is a branch that compares two integers. */
static bool operands_of(const Graph *graph, const Event *event, Value operands[2])
{
    Value test = graph_value(graph, event->condition);
    test = value_op(graph, test) == OP_NOT ? value_arg(graph, test, 0) : test;
    enum op op = value_op(graph, test);
    if (event->kind != EVENT_BRANCH || event->sampled || (op != OP_EQ && op != OP_ULT && op != OP_SLT) ||
        !value_reads_bytes(graph, test))
        return false;
    operands[0] = value_arg(graph, test, 0);
    operands[1] = value_arg(graph, test, 1);
    return true;
}

/* Where the input ends, or the record, that the comparison holds the field within; -1 if it has no such bound. */
static int64_t bound_of(Finder *finder, const LengthField *field, const GArray *offsets, bool uses_length)
{
    if (uses_length && weight_of(finder, field->plus, field->minus, SLICE_LENGTH) == -1)
        return (int64_t)finder->size;
    for (unsigned i = offsets->len; i-- > 0;) {
        const LengthField *outer = owner_of(finder, offsets_at(offsets, i));
        if (outer && outer->offsets[0] == offsets_at(offsets, i) && outer->start <= field->offsets[0] &&
            field->offsets[0] < outer->end &&
            weight_of(finder, field->plus, field->minus, outer->offsets[0]) == -outer->weights[0])
            return outer->end;
    }
    return -1;
}

/* Nothing is read after the last record, but its length is checked against what is left. */
static void find_by_bound(Finder *finder, const Node *condition, const Value operands[2])
{
    if (!condition->uses_length && (condition->first == condition->last || !owner_of(finder, condition->first)))
        return;
    g_autoptr(GArray) offsets = offsets_of(finder, operands[0], operands[1], MAX_COMPARISON_NODES);
    if (!offsets || offsets->len == 0 || !(condition->uses_length || owner_of(finder, offsets_at(offsets, 0))))
        return;
    LengthField field = number_before(finder, operands[0], operands[1], offsets, offsets->len - 1);
    if (field.count == 0)
        return;
    orient(&field);
    int64_t slack = subtract(field.minus.bits, field.plus.bits, field.plus.width);
    int64_t bound = slack >= 0 ? bound_of(finder, &field, offsets, condition->uses_length) : -1;
    /* Compilers turn `a <= b` into `a < b + 1`, which would make the data start within the field. */
    if (bound >= 0 && slack > 0 && bound - slack - size_if_zero_is(finder, &field, 0) + 1 == first_byte_after(&field))
        slack--;
    if (bound >= 0)
        add_field(finder, field, bound - slack);
}

/* The index of the last comparison of the same bytes before this one; -1 if none is near. */
static int previous_test(Finder *finder, unsigned index, Value operands[2])
{
    NodeId id = trace_event(finder->trace, index)->condition;
    const Node *own = graph_node(finder->graph, id);
    for (unsigned i = index; i-- > 0 && index - i < MAX_EVENTS_IN_A_PASS; finder->work++) {
        const Event *event = trace_event(finder->trace, i);
        const Node *node = graph_node(finder->graph, event->condition);
        if (node->first == own->first && node->last == own->last && !node->uses_length && event->condition < id &&
            operands_of(finder->graph, event, operands))
            return (int)i;
    }
    return -1;
}

/* The bounds of the bytes from `from` on that the run first computed with between two events. */
static Node bytes_used_between(Finder *finder, int earlier, unsigned later, uint32_t from)
{
    Node used = {.first = UINT32_MAX};
    NodeId end = trace_event(finder->trace, later)->condition;
    for (NodeId id = trace_event(finder->trace, (unsigned)earlier)->condition + 1; id < end && may_go_on(finder);
         id++, finder->work++) {
        const Node *node = graph_node(finder->graph, id);
        for (unsigned i = 0; i < op_arity(node->op); i++) {
            const Node *byte = graph_node(finder->graph, node->arg[i]);
            byte = byte->op == OP_ZEXT ? graph_node(finder->graph, byte->arg[0]) : byte;
            if (byte->op != OP_INPUT || byte->first < from)
                continue;
            const LengthField *inner = owner_of(finder, byte->first);
            used.first = MIN(used.first, byte->first);
            used.last = MAX(used.last,
                            inner && !length_field_is_offset(inner) ? MAX(inner->end - 1, byte->first) : byte->first);
        }
    }
    return used;
}

/* The event ends a loop whose counter has reached the field. The last pass shows how large an item is. */
static void find_by_loop(Finder *finder, unsigned index, const Value operands[2])
{
    Value earlier[2];
    int64_t left = subtract(operands[0].bits, operands[1].bits, operands[0].width);
    int previous =
        ABS(left) <= MAX_STEP && !(operands[0].node && operands[1].node) ? previous_test(finder, index, earlier) : -1;
    int64_t step =
        previous < 0 ? 0 : ABS(ABS(subtract(earlier[0].bits, earlier[1].bits, earlier[0].width)) - ABS(left));
    step = previous >= 0 && step == 0 ? ABS(left) : step;
    if (step == 0 || step > MAX_STEP || ABS(left) > step)
        return;
    g_autoptr(GArray) offsets = offsets_of(finder, operands[0], operands[1], MAX_COMPARISON_NODES);
    if (!offsets || offsets->len == 0 || offsets->len > LENGTH_FIELD_BYTES)
        return;
    uint32_t after = offsets_at(offsets, offsets->len - 1) + 1;
    Node item = bytes_used_between(finder, previous, index, after - offsets->len);
    LengthField field = item.first <= item.last && item.last + 1 >= after
                            ? number_before(finder, operands[0], operands[1], offsets, offsets->len - 1)
                            : (LengthField){0};
    if (field.count == 0)
        return;
    orient(&field);
    int before = previous_test(finder, (unsigned)previous, earlier);
    Node other =
        before < 0 ? (Node){.first = UINT32_MAX} : bytes_used_between(finder, before, (unsigned)previous, after);
    bool has_two = other.first <= other.last && other.last < item.last;
    field.stride = has_two ? item.last - other.last : MAX((int64_t)item.last + 1 - MAX(item.first, after), 1);
    field.step = step;
    field.counts_records = field.weights[0] * field.stride / step > 1;
    add_field(finder, field, item.last + 1);
}

static bool ends_loop(const Site *site, const Event *event, uint8_t last_side)
{
    return event->pass > 1
               ? event->side != last_side
               : site->destinations[!event->side] < site->place && site->destinations[event->side] > site->place;
}

static void find_by_branches(Finder *finder, bool by_loops)
{
    const Trace *trace = finder->trace;
    g_autofree uint8_t *last_sides = g_malloc0(trace->sites->len + 1);
    for (unsigned i = 0; i < trace->events->len && may_go_on(finder); i++) {
        const Event *event = trace_event(trace, i);
        const Node *condition = graph_node(finder->graph, event->condition);
        Value operands[2];
        if (!operands_of(finder->graph, event, operands))
            continue;
        const Site *site = trace_site(trace, event);
        if (!by_loops && (condition->uses_length || condition->first < condition->last) &&
            is_open(finder, condition->last))
            find_by_bound(finder, condition, operands);
        if (by_loops && !site->in_runtime && !condition->uses_length &&
            ends_loop(site, event, last_sides[event->site]) && is_open(finder, condition->last))
            find_by_loop(finder, i, operands);
        last_sides[event->site] = event->side;
    }
}

GArray *find_length_fields(const Trace *trace)
{
    g_autoptr(GHashTable) owners = g_hash_table_new(NULL, NULL), tries = g_hash_table_new(NULL, NULL);
    Finder finder = {trace, trace->graph, .fields = g_array_new(false, false, sizeof(LengthField)), .owners = owners,
                     .tries = tries};
    finder.input = g_bytes_get_data(trace->input, &finder.size);
    /* The surest signs come first, and each has its own allowance. */
    find_by_positions(&finder);
    for (unsigned by_loops = 0; by_loops < 2; by_loops++) {
        finder.work = 0;
        g_hash_table_remove_all(tries);
        find_by_branches(&finder, by_loops);
    }
    return finder.fields;
}

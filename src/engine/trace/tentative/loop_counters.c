#include "engine/trace/tentative/loop_counters.h"

#include "engine/arch/byte_order.h"
#include "engine/expr/expr_build.h"

enum {
    MAX_WATCHES = 2, /* of one branch in a trace */
    MAX_PASS_INSTRUCTIONS = 1 << 13,
    MAX_STEPS_FROM_BOUND = 3,
    MAX_COUNT = 1 << 24, /* a larger number is taken for a pointer or for data */
    MAX_STEP = 1 << 16,
    COUNTER_BITS = 32,
};

/* A comparison of a constant with a number from the input, to which another constant may have been added. */
typedef struct {
    Value test, bound;
    uint64_t distance; /* the input's side less the constant one */
    unsigned width;
    bool is_signed;
} Comparison;

static bool find_comparison(const Graph *graph, Value condition, Comparison *found)
{
    Value test = value_op(graph, condition) == OP_NOT ? value_arg(graph, condition, 0) : condition;
    Value a = value_arg(graph, test, 0), b = value_arg(graph, test, 1), bound = a.node ? a : b;
    enum op op = value_op(graph, test);
    if ((op != OP_EQ && op != OP_ULT && op != OP_SLT) || (a.node && b.node) || !value_reads_bytes(graph, bound))
        return false;
    *found = (Comparison){test, .distance = a.node ? a.bits - b.bits : b.bits - a.bits, a.width, op == OP_SLT};
    for (unsigned step = 0; step < MAX_STEPS_FROM_BOUND; step++) {
        op = value_op(graph, bound);
        if (op == OP_ZEXT || op == OP_SEXT)
            found->is_signed = op == OP_SEXT;
        else if (op != OP_ADD || value_arg(graph, bound, 1).node)
            break;
        bound = value_arg(graph, bound, 0);
    }
    found->bound = bound;
    return true;
}

static bool as_count(uint64_t bits, unsigned width, int64_t *count)
{
    *count = width < COUNTER_BITS ? (int64_t)bits : as_signed(bits & UINT32_MAX, COUNTER_BITS);
    return bits <= UINT32_MAX && ABS(*count) < MAX_COUNT;
}

static bool read_counter(const LoopCounters *counters, const LoopCounter *counter, int64_t *count)
{
    Value value = {0};
    if (counter->is_register)
        value.bits = state_get(counters->registers, (unsigned)counter->address);
    else if (!memory_load(counters->memory, counter->address, counter->width / 8u, false, &value))
        return false;
    return as_count(value.bits, counter->width, count);
}

static void add_counter(const LoopCounters *counters, Loop *loop, LoopCounter counter)
{
    if (loop->count < LOOP_MAX_COUNTERS && read_counter(counters, &counter, &counter.first))
        loop->counters[loop->count++] = counter;
}

static void stop_watching(LoopCounters *counters, Loop *loop)
{
    counters->watching &= ~(1u << (loop - counters->loops));
    if (loop->test)
        loop->test->loop = 0;
    loop->test = NULL;
}

/* Takes a free place, or else that of the oldest loop. */
static void start_watching(LoopCounters *counters, LoopTest *test, uint64_t now)
{
    Loop *loop = counters->loops;
    for (Loop *other = loop + 1; other < counters->loops + LOOPS_WATCHED && loop->test; other++)
        loop = !other->test || other->started < loop->started ? other : loop;
    stop_watching(counters, loop);
    *loop = (Loop){test, .started = now};
    test->watches++;
    test->loop = (uint8_t)(loop - counters->loops + 1);
    counters->watching |= 1u << (test->loop - 1);
    for (const RegisterName *general = counters->arch->registers; general->name; general++)
        add_counter(counters, loop, (LoopCounter){general->offset, .width = 64, .is_register = true});
}

void loop_counters_note_store(LoopCounters *counters, uint64_t address, Value value, uint64_t now)
{
    bool may_count = as_count(value.bits, value.width, &(int64_t){0}) &&
                     (!value.node || value_is_tentative(counters->memory->graph, value));
    for (Loop *loop = counters->loops; loop < counters->loops + LOOPS_WATCHED; loop++) {
        if (!loop->test || loop->passes > 0)
            continue;
        if (now - loop->started > MAX_PASS_INSTRUCTIONS) {
            stop_watching(counters, loop);
            continue;
        }
        unsigned known = 0;
        while (may_count && known < loop->count && loop->counters[known].address != address)
            known++;
        if (may_count && known == loop->count)
            add_counter(counters, loop, (LoopCounter){address, .width = value.width});
    }
}

/* Keeps the counters that the watched pass has changed. */
static void measure_paces(const LoopCounters *counters, Loop *loop)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < loop->count; i++) {
        LoopCounter counter = loop->counters[i];
        int64_t count;
        if (read_counter(counters, &counter, &count) && (counter.pace = count - counter.first) != 0)
            loop->counters[kept++] = counter;
    }
    loop->count = kept;
}

/* A value that rises by one with each further pass that the bound allows. */
static Value passes_for_bound(Graph *graph, const Loop *loop, const Comparison *last)
{
    Value bound = expr_unary(graph, last->is_signed ? OP_SEXT : OP_ZEXT, 64, last->bound);
    bound = graph_add_tentative(graph, bound);
    if (ABS(loop->step) == 1)
        return expr_with_constant(graph, OP_MUL, bound, (uint64_t)loop->step);
    int64_t distance = as_signed(last->distance & width_mask(last->width), last->width);
    int64_t for_one_more = value_op(graph, last->test) == OP_EQ ? loop->step : !last->test.bits - distance;
    uint64_t step = (uint64_t)loop->step, offset = step - (bound.bits + (uint64_t)for_one_more) % step;
    return expr_with_constant(graph, OP_UDIV, expr_with_constant(graph, OP_ADD, bound, offset), step);
}

static void label_counters(LoopCounters *counters, const Loop *loop, const Comparison *last)
{
    Graph *graph = counters->memory->graph;
    for (const LoopCounter *counter = loop->counters; counter < loop->counters + loop->count; counter++) {
        int64_t count;
        if (!read_counter(counters, counter, &count) || count != counter->first + counter->pace * loop->passes)
            continue;
        Value passes = expr_extract(graph, passes_for_bound(graph, loop, last), 0, MIN(counter->width, COUNTER_BITS));
        Value scaled = expr_with_constant(graph, OP_MUL, passes, (uint64_t)counter->pace), held;
        Value value =
            expr_zext(graph, expr_with_constant(graph, OP_ADD, scaled, (uint64_t)count - scaled.bits), counter->width);
        if (counter->is_register)
            counters->labels[counters->label_count++] = (StoredValue){counter->address, value};
        else if (memory_load(counters->memory, counter->address, counter->width / 8u, true, &held) &&
                 (!held.node || value_is_tentative(graph, held)))
            memory_label(counters->memory, counter->address, value);
    }
}

/* Returns whether the loop goes on, and is still worth watching. */
static bool note_pass(LoopCounters *counters, Loop *loop, const Comparison *comparison, bool side)
{
    const LoopTest *test = loop->test;
    unsigned width = MIN(comparison->width, COUNTER_BITS);
    int64_t step = as_signed((test->distance - comparison->distance) & width_mask(width), width);
    if (loop->passes++ == 0) {
        counters->watching &= ~(1u << (test->loop - 1));
        loop->step = step;
        measure_paces(counters, loop);
    }
    if (step != loop->step || step == 0 || step < -1 || step > MAX_STEP || loop->count == 0)
        return false;
    /* Only a second pass shows that a number keeps its pace. */
    if (side != test->side && loop->passes > 1)
        label_counters(counters, loop, comparison);
    return side == test->side;
}

void loop_counters_note_branch(LoopCounters *counters, LoopTest *test, Value condition, uint64_t now)
{
    counters->label_count = 0;
    if (!test->loop && test->watches == MAX_WATCHES)
        return;
    Comparison comparison = {0};
    bool same_bound =
        find_comparison(counters->memory->graph, condition, &comparison) && comparison.bound.node == test->bound;
    Loop *loop = test->loop ? &counters->loops[test->loop - 1] : NULL;
    if (loop && !(same_bound && note_pass(counters, loop, &comparison, condition.bits)))
        stop_watching(counters, loop);
    else if (!loop && same_bound && condition.bits == test->side && (uint32_t)comparison.distance != test->distance)
        start_watching(counters, test, now);
    test->bound = comparison.bound.node;
    test->distance = (uint32_t)comparison.distance;
    test->side = (uint8_t)condition.bits;
}

/*
 * Meet in the middle, for short hashes. Where a value is built by invertible steps that each take in more input, the
 * wanted result is run backwards over the later bytes, to meet a table of the values that the earlier bytes give.
 */
#include <math.h>

#include "engine/solver/methods/byte_odometer.h"
#include "engine/solver/methods/gf2_basis.h"
#include "engine/solver/methods/methods.h"

enum {
    MAX_LINKS = 512,
    MAX_MIXING_STEPS = 8,
    MAX_TABLE_ENTRIES = 1 << 21,
    MAX_USEFUL_BITS = 24,
    TRIES_ON_A_FIELD = 1024
};

/* One invertible step, or a few that together permute the bits of one value linearly. */
typedef struct {
    StepId result, from, other;
    uint64_t constant; /* the inverse of a factor, or what the mixing makes of 0 */
    Basis *mixing;
    bool guessed; /* only samples say that the mixing is linear */
} Link;

static void link_clear(gpointer link)
{
    basis_free(((Link *)link)->mixing);
}

static bool varies(const Slice *slice, StepId id)
{
    return slice_step(slice, id)->op != OP_CONST;
}

static bool overlap(const Step *a, const Step *b)
{
    return a->first <= b->last && b->first <= a->last;
}

static uint64_t odd_inverse(uint64_t odd)
{
    uint64_t inverse = odd;
    for (unsigned i = 0; i < 5; i++)
        inverse *= 2 - odd * inverse;
    return inverse;
}

/* The few steps that compute `result` from a single earlier value, which goes into *from. NULL if there are none. */
static GArray *mixing_steps(const Slice *slice, StepId result, StepId *from)
{
    g_autoptr(GArray) steps = offsets_new(), open = offsets_new();
    g_array_append_val(open, result);
    do {
        StepId id = offsets_at(open, open->len - 1);
        const Step *step = slice_step(slice, id);
        if (step->op == OP_INPUT || steps->len == MAX_MIXING_STEPS)
            return NULL;
        g_array_prepend_val(steps, id);
        g_array_set_size(open, open->len - 1);
        for (unsigned i = 0; i < op_arity(step->op); i++) {
            if (varies(slice, step->arg[i]))
                g_array_append_val(open, step->arg[i]);
        }
        offsets_normalise(open);
    } while (open->len > 1);
    *from = offsets_at(open, 0);
    return g_steal_pointer(&steps);
}

static uint64_t mix(Query *query, const Link *link, const GArray *steps, uint64_t bits)
{
    query->values[link->from] = bits;
    query_evaluate(query, steps);
    return query->values[link->result];
}

static bool is_linear(const Query *query, const Step *step)
{
    bool by_constant = !varies(query->slice, step->arg[1]);
    switch (step->op) {
    case OP_NOT:
    case OP_ZEXT:
    case OP_SEXT:
    case OP_XOR:
    case OP_ROTATE:
    case OP_EXTRACT:
    case OP_CONCAT:
    case OP_CRC32C:
        return true;
    case OP_AND:
    case OP_OR:
        return by_constant;
    case OP_MUL:
        return by_constant && __builtin_popcountll(query->values[step->arg[1]]) == 1;
    default:
        return false;
    }
}

static bool link_mixing(Query *query, Link *link)
{
    g_autoptr(GArray) steps = mixing_steps(query->slice, link->result, &link->from);
    if (!steps)
        return false;
    unsigned width = slice_step(query->slice, link->from)->width;
    g_autoptr(Basis) basis = basis_new(1, 1);
    link->constant = mix(query, link, steps, 0);
    for (unsigned bit = 0; bit < width; bit++) {
        if (!basis_add(basis,
                       (uint64_t[]){mix(query, link, steps, UINT64_C(1) << bit) ^ link->constant, UINT64_C(1) << bit}))
            return false;
    }
    for (unsigned trial = 0; trial < 4; trial++) {
        uint64_t bits = g_rand_int(query->random) * UINT64_C(0x9E3779B97F4A7C15) & width_mask(width);
        uint64_t row[] = {mix(query, link, steps, bits) ^ link->constant, 0};
        if (!basis_reduce(basis, row) || row[1] != bits)
            return false;
    }
    for (unsigned i = 0; i < steps->len; i++)
        link->guessed |= !is_linear(query, slice_step(query->slice, offsets_at(steps, i)));
    link->mixing = g_steal_pointer(&basis);
    return true;
}

static bool find_link(Query *query, StepId result, Link *link)
{
    const Slice *slice = query->slice;
    const Step *step = slice_step(slice, result);
    *link = (Link){.result = result, .from = step->arg[0], .other = step->arg[1]};
    if (step->op == OP_ZEXT)
        return true;
    if (step->op == OP_MUL || step->op == OP_ADD || step->op == OP_SUB || step->op == OP_XOR) {
        const Step *a = slice_step(slice, link->from), *b = slice_step(slice, link->other);
        if (!varies(slice, link->from) || (varies(slice, link->other) && b->last - b->first > a->last - a->first))
            *link = (Link){.result = result, .from = step->arg[1], .other = step->arg[0]};
        link->constant = odd_inverse(query->values[link->other]);
        if (step->op == OP_MUL)
            return !varies(slice, link->other) && query->values[link->other] & 1;
        if (!overlap(a, b))
            return true;
    }
    return link_mixing(query, link);
}

/* What the link's argument must be for it to give *bits; false if nothing does. */
static bool invert(const Query *query, const Link *link, uint64_t *bits)
{
    const Step *step = slice_step(query->slice, link->result);
    uint64_t other = query->values[link->other], row[] = {*bits ^ link->constant, 0};
    if (link->mixing) {
        bool reached = basis_reduce(link->mixing, row);
        *bits = row[1];
        return reached;
    }
    if (step->op == OP_ZEXT)
        return *bits <= width_mask(step->a_width);
    if (step->op == OP_MUL)
        *bits *= link->constant;
    else if (step->op == OP_XOR)
        *bits ^= other;
    else if (step->op == OP_ADD)
        *bits -= other;
    else
        *bits = link->from == step->arg[0] ? *bits + other : other - *bits;
    *bits &= width_mask(step->width);
    return true;
}

static Span span_of(const Query *query, StepId id)
{
    return (Span){slice_step(query->slice, id)->first, slice_step(query->slice, id)->last + 1};
}

static GArray *find_chain(Query *query, StepId top)
{
    GArray *links = g_array_new(false, false, sizeof(Link));
    g_array_set_clear_func(links, link_clear);
    for (Link link = {.from = top}; links->len < MAX_LINKS && find_link(query, link.from, &link);)
        g_array_append_val(links, link);
    return links;
}

/* Keeps the chain as far as the point that splits the bytes most evenly. */
static void cut_in_the_middle(const Query *query, GArray *links)
{
    double all = log2(odometer_combinations(query, (Span){0, query->count})), best = 0;
    unsigned kept = 0;
    for (unsigned i = 0; i < links->len; i++) {
        double inner = log2(odometer_combinations(query, span_of(query, g_array_index(links, Link, i).from)));
        double balance = MIN(MIN(inner, all - inner), MAX_USEFUL_BITS);
        if (balance > best) {
            best = balance;
            kept = i + 1;
        }
    }
    g_array_set_size(links, kept);
}

static bool takes_other(const Query *query, const Link *link)
{
    return !link->mixing && slice_step(query->slice, link->result)->op != OP_ZEXT;
}

static GArray *outer_steps(const Query *query, const GArray *links)
{
    g_autoptr(GArray) others = offsets_new();
    for (unsigned i = 0; i < links->len; i++) {
        const Link *link = &g_array_index(links, Link, i);
        if (takes_other(query, link))
            g_array_append_val(others, link->other);
    }
    return slice_steps_for(query->slice, (StepId *)(void *)others->data, others->len);
}

/* Whether running backwards misses nothing: its steps are exact, and read none of the table's bytes. */
static bool is_conclusive(const Query *query, const GArray *links, Span inner)
{
    for (unsigned i = 0; i < links->len; i++) {
        const Link *link = &g_array_index(links, Link, i);
        if (link->guessed)
            return false;
        if (takes_other(query, link) &&
            overlap(slice_step(query->slice, link->other), &(Step){.first = inner.first, .last = inner.end - 1}))
            return false;
    }
    return true;
}

/* The value that the goal compares, and what the checks demand of its bits. */
typedef struct {
    StepId step;
    uint64_t known, bits;
} Wanted;

static uint64_t open_bits(const Query *query, const Wanted *wanted)
{
    return width_mask(slice_step(query->slice, wanted->step)->width) & ~wanted->known;
}

/* What the bottom of the chain must be, given the outer steps' present values. Open bits are chosen at random. */
static bool run_backwards(Query *query, const GArray *links, const Wanted *wanted, uint64_t *bits)
{
    uint64_t open = open_bits(query, wanted);
    *bits = wanted->bits | (open ? open & g_rand_int(query->random) * UINT64_C(0x9E3779B97F4A7C15) >> 7 : 0);
    query->work -= links->len;
    for (unsigned i = 0; i < links->len; i++) {
        if (!invert(query, &g_array_index(links, Link, i), bits))
            return false;
    }
    return true;
}

/* The bottom of a chain as an affine function of a few bytes: a plain number, or one with its bits mixed. */
typedef struct {
    StepId step;
    Span span;
    uint64_t at_zero;
} Bottom;

static void set_bytes(Query *query, Span span, uint64_t bits)
{
    for (unsigned i = span.first; i < span.end; i++, bits >>= 8)
        query->values[i] = bits & 0xFF;
}

static uint64_t bottom_at(Query *query, const Bottom *bottom, const GArray *steps, uint64_t bits)
{
    set_bytes(query, bottom->span, bits);
    query_evaluate(query, steps);
    return query->values[bottom->step] ^ bottom->at_zero;
}

/* NULL unless each value of the bytes gives the bottom another, and samples show it to be affine. */
static Basis *learn_bottom(Query *query, Bottom *bottom)
{
    unsigned width = 8 * (bottom->span.end - bottom->span.first);
    if (width < 16 || width > slice_step(query->slice, bottom->step)->width)
        return NULL;
    g_autoptr(GArray) steps = slice_steps_for(query->slice, &bottom->step, 1);
    g_autoptr(Basis) basis = basis_new(1, 1);
    bottom->at_zero = bottom_at(query, bottom, steps, 0);
    for (unsigned bit = 0; bit < width; bit++) {
        if (!basis_add(basis, (uint64_t[]){bottom_at(query, bottom, steps, UINT64_C(1) << bit), UINT64_C(1) << bit}))
            return NULL;
    }
    for (uint64_t trial = 1; trial <= 4; trial++) {
        uint64_t bits = trial * UINT64_C(0x9E3779B97F4A7C15) & width_mask(width);
        uint64_t row[] = {bottom_at(query, bottom, steps, bits), 0};
        if (!basis_reduce(basis, row) || row[1] != bits)
            return NULL;
    }
    return g_steal_pointer(&basis);
}

/* Where the chain ends in such a number, no table is needed. */
static bool invert_to_field(Query *query, const GArray *links, const Wanted *wanted)
{
    StepId step = g_array_index(links, Link, links->len - 1).from;
    Bottom bottom = {step, span_of(query, step), 0};
    g_autoptr(Basis) basis = learn_bottom(query, &bottom);
    if (!basis)
        return false;
    g_autoptr(GArray) backward = outer_steps(query, links);
    query_reset(query);
    for (unsigned try = 0; try < TRIES_ON_A_FIELD && query_has_work(query); try++) {
        uint64_t bits;
        query_evaluate(query, backward);
        bool reached = run_backwards(query, links, wanted, &bits);
        uint64_t row[] = {bits ^ bottom.at_zero, 0};
        if (reached && basis_reduce(basis, row)) {
            set_bytes(query, bottom.span, row[1]);
            if (query_holds(query))
                return true;
        }
        query_randomise(query);
    }
    return false;
}

static enum verdict meet(Query *query, const GArray *links, const Wanted *wanted)
{
    StepId middle = g_array_index(links, Link, links->len - 1).from;
    Span inner = span_of(query, middle), before = {0, inner.first}, after = {inner.end, query->count};
    g_autoptr(GArray) forward = slice_steps_for(query->slice, &middle, 1), backward = outer_steps(query, links);
    double probes = odometer_combinations(query, before) * odometer_combinations(query, after);
    double needed = exp2(slice_step(query->slice, middle)->width + 2), affordable = (double)query->work / 3;
    double entries = MIN(MAX(sqrt(needed) / 2, needed / probes), affordable / (forward->len + 16));
    entries = MIN(MIN(entries, odometer_combinations(query, inner)), MAX_TABLE_ENTRIES);

    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    for (uint64_t number = 0; number < (uint64_t)entries && query_has_work(query); number++) {
        odometer_set(query, inner, number);
        query_evaluate(query, forward);
        g_hash_table_insert(numbers, GSIZE_TO_POINTER(query->values[middle]), GSIZE_TO_POINTER(number + 1));
    }
    uint64_t open = open_bits(query, wanted);
    bool complete = entries == odometer_combinations(query, inner) && !open;
    for (uint64_t probe = 0; (open || (double)probe < probes) && query_has_work(query); probe++) {
        odometer_set(query, before, odometer_set(query, after, probe));
        query_evaluate(query, backward);
        uint64_t bits;
        bool reached = run_backwards(query, links, wanted, &bits);
        uint64_t number = reached ? GPOINTER_TO_SIZE(g_hash_table_lookup(numbers, GSIZE_TO_POINTER(bits))) : 0;
        if (number == 0)
            continue;
        odometer_set(query, inner, number - 1);
        if (query_holds(query))
            return VERDICT_FOUND;
        complete = false; /* the table keeps one of the inputs that give a value */
    }
    complete &= query_has_work(query) && is_conclusive(query, links, inner);
    return complete ? VERDICT_IMPOSSIBLE : VERDICT_UNKNOWN;
}

/* Compilers and fuzzers' passes split a comparison into one for each byte. */
static Wanted find_wanted(const Query *query)
{
    const Step *goal = slice_step(query->slice, query_check(query, 0)->left);
    Wanted wanted = {.step = goal->op == OP_EXTRACT ? goal->arg[0] : query_check(query, 0)->left};
    for (unsigned i = 0; i < query->checks->len; i++) {
        const Check *check = query_check(query, i);
        const Step *left = slice_step(query->slice, check->left);
        bool is_part = left->op == OP_EXTRACT && left->arg[0] == wanted.step;
        if ((is_part || check->left == wanted.step) && !varies(query->slice, check->right)) {
            uint64_t lowest = is_part ? query->values[left->arg[1]] : 0;
            wanted.known |= width_mask(left->width) << lowest;
            wanted.bits |= query->values[check->right] << lowest;
        }
    }
    return wanted;
}

enum verdict solve_by_meeting(Query *query)
{
    const Check *goal = query_check(query, 0);
    if (!check_is_equation(query, goal) || varies(query->slice, goal->right))
        return VERDICT_UNKNOWN;
    Wanted wanted = find_wanted(query);
    g_autoptr(GArray) links = find_chain(query, wanted.step);
    if (links->len > 0 && invert_to_field(query, links, &wanted))
        return VERDICT_FOUND;
    query_reset(query);
    cut_in_the_middle(query, links);
    return links->len > 0 ? meet(query, links, &wanted) : VERDICT_UNKNOWN;
}

/*
 * Sums modulo any number: remainders by a prime, Fletcher's and Adler's sums, check digits. Evaluation reveals each
 * modulus. The free bytes are then split in two, and a table of what one half adds is met by the other.
 */
#include <math.h>

#include "engine/solver/methods/byte_odometer.h"
#include "engine/solver/methods/methods.h"

enum { MAX_SUMS = 16, SAMPLES = 16, MIN_MODULUS = 7, MAX_TABLE_ENTRIES = 1 << 21 };

/* Some bits of an equation. */
typedef struct {
    Check check;
    unsigned lowest, width;
    __int128 modulus, at_origin;
} Sum;

typedef struct {
    Query *query;
    Span halves[2];
    Sum sums[MAX_SUMS];
    unsigned count;
    double range; /* the product of the moduli */
} Congruences;

static __int128 residual(const Query *query, const Sum *sum)
{
    uint64_t mask = width_mask(sum->width);
    return (__int128)(query->values[sum->check.left] >> sum->lowest & mask) -
           (query->values[sum->check.right] >> sum->lowest & mask);
}

static __int128 common_divisor(__int128 a, __int128 b)
{
    while (b != 0) {
        __int128 rest = a % b;
        a = b;
        b = rest;
    }
    return a < 0 ? -a : a;
}

static uint64_t scattered(uint64_t number)
{
    number *= UINT64_C(0x9E3779B97F4A7C15);
    return number ^ number >> 31;
}

static void evaluate_at(const Congruences *c, const GArray *steps, uint64_t first, uint64_t second)
{
    odometer_set(c->query, c->halves[0], first);
    odometer_set(c->query, c->halves[1], second);
    query_evaluate(c->query, steps);
}

/* For a sum, f(a, b) - f(a, 0) - f(0, b) + f(0, 0) is a multiple of the modulus. */
static bool add_if_sum(Congruences *c, Sum sum)
{
    g_autoptr(GArray) steps = slice_steps_for(c->query->slice, (StepId[]){sum.check.left, sum.check.right}, 2);
    evaluate_at(c, steps, 0, 0);
    sum.at_origin = residual(c->query, &sum);
    for (uint64_t sample = 1; sample <= SAMPLES && (sum.modulus == 0 || sum.modulus >= MIN_MODULUS); sample++) {
        __int128 excess = sum.at_origin;
        for (unsigned corner = 1; corner < 4; corner++) {
            evaluate_at(c, steps, corner & 1 ? scattered(sample) : 0, corner & 2 ? scattered(~sample) : 0);
            excess += corner == 3 ? residual(c->query, &sum) : -residual(c->query, &sum);
        }
        sum.modulus = common_divisor(sum.modulus, excess);
    }
    if (sum.modulus == 0)
        sum.modulus = (__int128)1 << sum.width;
    if (sum.modulus < MIN_MODULUS || c->count == MAX_SUMS)
        return false;
    c->sums[c->count++] = sum;
    c->range *= (double)sum.modulus;
    return true;
}

/* Two sums are often packed into the halves of one word. */
static bool add_equation(Congruences *c, const Check *check)
{
    unsigned width = slice_step(c->query->slice, check->left)->width, half = width / 2, before = c->count;
    if (add_if_sum(c, (Sum){.check = *check, .width = width}) && log2((double)c->sums[before].modulus) > half + 1)
        return true;
    if (width >= 16) {
        add_if_sum(c, (Sum){.check = *check, .lowest = half, .width = half});
        if (c->count == before + 1 && c->sums[before].lowest)
            add_if_sum(c, (Sum){.check = *check, .width = half});
    }
    return c->count > before;
}

/* A hash of what the first half must add, given the second's residuals; or of what it does add, given its own. */
static gpointer residues(const Congruences *c, bool wanted)
{
    uint64_t hash = 0;
    for (const Sum *sum = c->sums; sum < c->sums + c->count; sum++) {
        __int128 added = wanted ? -residual(c->query, sum) : residual(c->query, sum) - sum->at_origin;
        hash = scattered(hash) + (uint64_t)((added % sum->modulus + sum->modulus) % sum->modulus);
    }
    c->query->work -= 16 * (int64_t)c->count + 32;
    return GSIZE_TO_POINTER(scattered(hash)); /* GLib looks only at the low half */
}

static enum verdict meet(const Congruences *c, const GArray *steps)
{
    Query *query = c->query;
    double firsts = odometer_combinations(query, c->halves[0]), seconds = odometer_combinations(query, c->halves[1]);
    double affordable = (double)query->work / 2 / (steps->len + 64);
    double entries = MIN(MIN(firsts, MAX(2 * sqrt(c->range), c->range / seconds)), MIN(affordable, MAX_TABLE_ENTRIES));
    if (entries * MIN(seconds, affordable) < MIN(c->range, firsts * seconds) / 64)
        return VERDICT_UNKNOWN;
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    for (uint64_t i = 0; i < (uint64_t)entries && query_has_work(query); i++) {
        uint64_t number = entries < firsts ? scattered(i) : i;
        evaluate_at(c, steps, number, 0);
        g_hash_table_insert(numbers, residues(c, false), GSIZE_TO_POINTER(number));
    }
    for (uint64_t i = 0; (double)i < seconds && query_has_work(query); i++) {
        gpointer number;
        evaluate_at(c, steps, 0, seconds > affordable ? scattered(i) : i);
        if (!g_hash_table_lookup_extended(numbers, residues(c, true), NULL, &number))
            continue;
        odometer_set(query, c->halves[0], GPOINTER_TO_SIZE(number));
        if (query_holds(query))
            return VERDICT_FOUND;
    }
    return VERDICT_UNKNOWN;
}

enum verdict solve_by_congruence(Query *query)
{
    unsigned split = 1;
    double all = odometer_combinations(query, (Span){0, query->count});
    while (split + 1 < query->count && pow(odometer_combinations(query, (Span){0, split + 1}), 2) <= all)
        split++;
    Congruences c = {.query = query, .halves = {{0, split}, {split, query->count}}, .range = 1};
    g_autoptr(GArray) equations = g_array_new(false, false, sizeof(Check));
    for (unsigned i = 0; i < query->checks->len && c.count < MAX_SUMS && query_has_work(query); i++) {
        if (check_is_equation(query, query_check(query, i)) && add_equation(&c, query_check(query, i)))
            g_array_append_vals(equations, query_check(query, i), 1);
        if (i + 1 == query->goal_count && c.count == 0)
            return VERDICT_UNKNOWN;
    }
    g_autoptr(GArray) steps = query_steps_for(query, equations);
    return c.count > 0 && query->count > 1 ? meet(&c, steps) : VERDICT_UNKNOWN;
}

/* Numbers written as text. Each digit adds its own amount, so they can be chosen from the most significant down. */
#include <stdlib.h>

#include "solve/query.h"

enum { MAX_DIGITS = 40, MAX_SYMBOLS = 22 }; /* hexadecimal, in either case */

typedef struct {
    uint64_t adds;
    uint8_t symbol;
} Choice;

typedef struct {
    Choice choices[MAX_SYMBOLS]; /* by what they add */
    unsigned count;
    unsigned __int128 reach; /* the most that this digit and the later ones add */
} Digit;

static uint64_t shortfall(Query *query, bool swapped)
{
    const Check *goal = query_check(query, 0);
    query_evaluate(query, query->slice->computed);
    uint64_t difference = query->values[goal->right] - query->values[goal->left];
    return (swapped ? 0 - difference : difference) & width_mask(slice_step(query->slice, goal->left)->width);
}

static int by_what_they_add(const void *a, const void *b)
{
    const Choice *x = a, *y = b;
    return (x->adds > y->adds) - (x->adds < y->adds);
}

static void measure(Query *query, unsigned index, bool swapped, Digit *digit)
{
    const Domain *domain = &query->domains[index];
    uint64_t lowest = query->values[index], missing = shortfall(query, swapped);
    uint64_t mask = width_mask(slice_step(query->slice, query_check(query, 0)->left)->width);
    for (digit->count = 0; digit->count < domain->count; digit->count++) {
        uint8_t symbol = domain->members[digit->count];
        query->values[index] = symbol;
        digit->choices[digit->count] = (Choice){(missing - shortfall(query, swapped)) & mask, symbol};
    }
    query->values[index] = lowest;
    qsort(digit->choices, digit->count, sizeof(Choice), by_what_they_add);
    digit->reach = digit[1].reach + digit->choices[digit->count - 1].adds;
}

static bool choose(Query *query, const Digit *digits, unsigned index, uint64_t missing)
{
    if (missing > digits[index].reach)
        return false;
    if (index == query->count)
        return query_holds(query);
    for (const Choice *choice = digits[index].choices;
         choice < digits[index].choices + digits[index].count && choice->adds <= missing && query->work-- > 0;
         choice++) {
        query->values[index] = choice->symbol;
        if (choose(query, digits, index + 1, missing - choice->adds))
            return true;
    }
    return false;
}

static bool try_side(Query *query, bool swapped)
{
    Digit digits[MAX_DIGITS + 1] = {0};
    for (unsigned i = 0; i < query->count; i++) {
        for (query->values[i] = 0; !query->domains[i].allows[query->values[i]];)
            query->values[i]++;
    }
    for (unsigned i = query->count; i-- > 0;)
        measure(query, i, swapped, &digits[i]);
    return choose(query, digits, 0, shortfall(query, swapped));
}

enum verdict solve_by_digits(Query *query)
{
    if (query->count > MAX_DIGITS || query->goal_count != 1 || !check_is_equation(query, query_check(query, 0)))
        return VERDICT_UNKNOWN;
    for (unsigned i = 0; i < query->count; i++) {
        if (query->domains[i].count == 0 || query->domains[i].count > MAX_SYMBOLS)
            return VERDICT_UNKNOWN;
    }
    int64_t half = query->work /= 2;
    if (try_side(query, false))
        return VERDICT_FOUND;
    query->work = half;
    return try_side(query, true) ? VERDICT_FOUND : VERDICT_UNKNOWN;
}

/* Numbers written as text. Each digit adds its own amount, so they can be chosen from the most significant down. */
#include <stdlib.h>

#include "engine/solver/methods/methods.h"

enum { MAX_DIGITS = 40, MAX_SYMBOLS = 22 }; /* hexadecimal, in either case */
enum { MAX_EQUATIONS = 8 };

typedef struct {
    uint64_t adds;
    uint8_t symbol;
} Choice;

typedef struct {
    Choice choices[MAX_SYMBOLS]; /* by what they add */
    unsigned count;
    unsigned __int128 reach; /* the most that this digit and the later ones add */
} Digit;

/* One equation of the goal. A compiler may join the tests of several numbers, each with digits of its own. */
typedef struct {
    unsigned index; /* among the checks */
    const GArray *steps;
    bool swapped;
    Digit digits[MAX_DIGITS + 1];
} Equation;

static uint64_t shortfall(Query *query, const Equation *equation)
{
    const Check *goal = query_check(query, equation->index);
    query_evaluate(query, equation->steps);
    uint64_t difference = query->values[goal->right] - query->values[goal->left];
    return (equation->swapped ? 0 - difference : difference) & width_mask(slice_step(query->slice, goal->left)->width);
}

static int by_what_they_add(const void *a, const void *b)
{
    const Choice *x = a, *y = b;
    return (x->adds > y->adds) - (x->adds < y->adds);
}

static void measure(Query *query, Equation *equation, unsigned index)
{
    Digit *digit = &equation->digits[index];
    const Domain *domain = &query->domains[index];
    uint64_t lowest = query->values[index], missing = shortfall(query, equation);
    uint64_t mask = width_mask(slice_step(query->slice, query_check(query, equation->index)->left)->width);
    for (digit->count = 0; digit->count < domain->count; digit->count++) {
        uint8_t symbol = domain->members[digit->count];
        query->values[index] = symbol;
        digit->choices[digit->count] = (Choice){(missing - shortfall(query, equation)) & mask, symbol};
    }
    query->values[index] = lowest;
    qsort(digit->choices, digit->count, sizeof(Choice), by_what_they_add);
    uint64_t most = digit->choices[digit->count - 1].adds;
    digit->reach = digit[1].reach + most;
    /* It belongs to another equation. */
    if (most == 0 && query->goal_count > 1) {
        digit->choices[0].symbol = (uint8_t)lowest;
        digit->count = 1;
    }
}

static bool choose(Query *query, const Equation *equation, unsigned index, uint64_t missing)
{
    const Digit *digit = &equation->digits[index];
    if (missing > digit->reach)
        return false;
    if (index == query->count)
        return equation->index + 1 < query->goal_count ? shortfall(query, equation) == 0 : query_holds(query);
    uint64_t before = query->values[index];
    for (const Choice *choice = digit->choices;
         choice < digit->choices + digit->count && choice->adds <= missing && query->work-- > 0; choice++) {
        query->values[index] = choice->symbol;
        if (choose(query, equation, index + 1, missing - choice->adds))
            return true;
    }
    query->values[index] = before;
    return false;
}

static bool try_side(Query *query, unsigned index, bool swapped)
{
    g_autoptr(GArray) checks = g_array_new(false, false, sizeof(Check));
    g_autoptr(GArray) steps = query_steps_for(query, g_array_append_vals(checks, query_check(query, index), 1));
    Equation equation = {.index = index, .steps = steps, .swapped = swapped};
    for (unsigned i = query->count; i-- > 0;)
        measure(query, &equation, i);
    return choose(query, &equation, 0, shortfall(query, &equation));
}

enum verdict solve_by_digits(Query *query)
{
    if (query->count > MAX_DIGITS || query->goal_count == 0 || query->goal_count > MAX_EQUATIONS)
        return VERDICT_UNKNOWN;
    for (unsigned i = 0; i < query->goal_count; i++) {
        if (!check_is_equation(query, query_check(query, i)))
            return VERDICT_UNKNOWN;
    }
    for (unsigned i = 0; i < query->count; i++) {
        if (query->domains[i].count == 0 || query->domains[i].count > MAX_SYMBOLS)
            return VERDICT_UNKNOWN;
    }
    for (unsigned i = 0; i < query->count; i++) {
        for (query->values[i] = 0; !query->domains[i].allows[query->values[i]];)
            query->values[i]++;
    }
    int64_t share = query->work / 2 / query->goal_count;
    for (unsigned i = 0; i < query->goal_count; i++) {
        query->work = share;
        if (try_side(query, i, false))
            continue;
        query->work = share;
        if (!try_side(query, i, true))
            return VERDICT_UNKNOWN;
    }
    return VERDICT_FOUND;
}

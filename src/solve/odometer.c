#include "solve/odometer.h"

double odometer_combinations(const Query *query, Span span)
{
    double product = 1;
    for (unsigned i = span.first; i < span.end; i++)
        product *= query->domains[i].count;
    return product;
}

uint64_t odometer_set(Query *query, Span span, uint64_t number)
{
    for (unsigned i = span.first; i < span.end; i++) {
        const Domain *domain = &query->domains[i];
        query->values[i] = domain->members[number % domain->count];
        number /= domain->count;
    }
    return number;
}

enum verdict solve_by_enumeration(Query *query)
{
    Span all = {0, query->count};
    g_autoptr(GArray) goal = g_array_set_size(g_array_copy(query->checks), query->goal_count);
    g_autoptr(GArray) steps = query_steps_for(query, goal);
    double combinations = odometer_combinations(query, all);
    if (combinations * (steps->len + 16) > (double)query->work)
        return VERDICT_UNKNOWN;
    for (uint64_t number = 0; number < (uint64_t)combinations; number++) {
        if (!query_has_work(query))
            return VERDICT_UNKNOWN;
        odometer_set(query, all, number);
        query_evaluate(query, steps);
        const Check *first = query_check(query, 0);
        if (query->values[first->left] == query->values[first->right] && query_holds(query))
            return VERDICT_FOUND;
    }
    return VERDICT_IMPOSSIBLE;
}

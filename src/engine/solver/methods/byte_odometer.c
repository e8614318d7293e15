#include "engine/solver/methods/byte_odometer.h"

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

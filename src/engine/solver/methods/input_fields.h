/* The numbers that a query's free bytes spell, found by evaluation. */
#pragma once

#include "engine/solver/query.h"

typedef struct {
    unsigned first, size; /* in the query's free bytes */
    unsigned unused_bits; /* at the top, which a mask drops */
    bool big_endian, is_float, is_signed;
} Field;

/* A GArray of Field: those of several bytes, then each byte that is in none. */
GArray *fields_find(Query *query);

static inline unsigned field_width(const Field *field)
{
    return 8 * field->size - field->unused_bits;
}

uint64_t field_bits(const Query *query, const Field *field);
double field_number(const Query *query, const Field *field);
/* False, with nothing changed, if a byte would leave its domain. */
bool field_set_bits(Query *query, const Field *field, uint64_t bits);
/* Adds to the number, be it an integer or a float. */
bool field_add(Query *query, const Field *field, double amount);
/* The smallest amount worth adding. */
double field_unit(const Query *query, const Field *field);

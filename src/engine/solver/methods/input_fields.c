#include "engine/solver/methods/input_fields.h"

#include <math.h>

static unsigned byte_index(const Field *field, unsigned significance)
{
    return field->first + (field->big_endian ? field->size - 1 - significance : significance);
}

uint64_t field_bits(const Query *query, const Field *field)
{
    uint64_t bits = 0;
    for (unsigned i = 0; i < field->size; i++)
        bits |= query->values[byte_index(field, i)] << 8 * i;
    return bits;
}

double field_number(const Query *query, const Field *field)
{
    unsigned width = field_width(field);
    uint64_t bits = field_bits(query, field) & width_mask(width);
    return field->is_float ? as_float(bits, width) : field->is_signed ? (double)as_signed(bits, width) : (double)bits;
}

bool field_set_bits(Query *query, const Field *field, uint64_t bits)
{
    for (unsigned i = 0; i < field->size; i++) {
        if (!query->domains[byte_index(field, i)].allows[bits >> 8 * i & 0xFF])
            return false;
    }
    for (unsigned i = 0; i < field->size; i++)
        query->values[byte_index(field, i)] = bits >> 8 * i & 0xFF;
    return true;
}

bool field_add(Query *query, const Field *field, double amount)
{
    uint64_t bits = field_bits(query, field);
    unsigned width = 8 * field->size;
    if (field->is_float)
        return field_set_bits(query, field, float_bits(as_float(bits, width) + amount, width));
    return fabs(amount) < 0x1p63 && field_set_bits(query, field, bits + (uint64_t)llround(amount));
}

double field_unit(const Query *query, const Field *field)
{
    if (!field->is_float)
        return 1;
    return MAX(fabs(as_float(field_bits(query, field), 8 * field->size)), 1e-3) *
           (field->size == 4 ? 0x1p-12 : 0x1p-24);
}

/* Whether the step's value is its bytes, read one way or the other. */
static bool read_as_field(const Query *query, StepId id, Field *field)
{
    const Step *step = slice_step(query->slice, id);
    *field = (Field){.first = step->first, .size = step->last - step->first + 1};
    if (step->op == OP_CONST || field->size < 2 || field->size > 8)
        return false;
    unsigned unused = 8 * field->size - step->width;
    field->unused_bits = unused < 8 ? unused : 0;
    uint64_t mask = width_mask(field_width(field));
    field->big_endian = (field_bits(query, field) & mask) != query->values[id];
    return (field_bits(query, field) & mask) == query->values[id];
}

static void evaluate_on_a_pattern(Query *query)
{
    for (unsigned i = 0; i < query->count; i++)
        query->values[i] = 1 + (i * 37 + 11) % 255; /* neighbours differ, and none is 0 */
    query_evaluate(query, query->slice->computed);
}

GArray *fields_find(Query *query)
{
    const Slice *slice = query->slice;
    unsigned count = query->count;
    g_autofree Field *widest = g_new0(Field, count);  /* by first byte */
    g_autofree bool *is_signed = g_new0(bool, count); /* likewise */
    evaluate_on_a_pattern(query);
    for (unsigned i = 0; i < slice->computed->len; i++) {
        const Step *step = slice_step(slice, g_array_index(slice->computed, StepId, i));
        Field field;
        for (unsigned a = 0; a < op_arity(step->op); a++) {
            if (!read_as_field(query, step->arg[a], &field))
                continue;
            is_signed[field.first] |= (step->op == OP_SEXT || step->op == OP_FROM_INT || step->op == OP_SLT) &&
                                      step->a_width == 8 * field.size;
            field.is_float = op_is_float(step->op) && step->op != OP_FROM_INT && step->a_width == 8 * field.size;
            if (field.is_float || (field.size > widest[field.first].size && !widest[field.first].is_float))
                widest[field.first] = field;
        }
    }
    GArray *fields = g_array_new(false, false, sizeof(Field));
    for (unsigned i = 0, covered = 0; i < count; i++) {
        Field field = widest[i].size ? widest[i] : (Field){.first = i, .size = 1};
        field.is_signed = is_signed[i];
        if (i + field.size > covered || field.is_float)
            g_array_append_val(fields, field);
        covered = MAX(covered, i + field.size);
    }
    query_reset(query);
    return fields;
}

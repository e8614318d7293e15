#include "engine/solver/packed_formula.h"

#include <stdalign.h>

enum { DOMAIN_BYTES = sizeof((Domain *)NULL)->allows };

static void append(GString *packed, const void *bytes, size_t size)
{
    g_string_append_len(packed, bytes, (gssize)size);
}

static PackedFormula *head_of(const GString *packed)
{
    return (PackedFormula *)(void *)packed->str;
}

/* A checksum looks up one table in each of its steps, so each table is packed once. */
static void append_tables(GString *packed, const Slice *slice)
{
    g_autoptr(GHashTable) starts = g_hash_table_new(NULL, NULL);
    for (StepId id = 0; id < slice->steps->len; id++) {
        const Table *table = slice_step(slice, id)->table;
        if (table && !g_hash_table_contains(starts, table)) {
            g_hash_table_insert(starts, (void *)table, GSIZE_TO_POINTER(packed->len));
            append(packed, table, offsetof(Table, bytes) + table_size(table));
            append(packed, &(uint64_t){0}, -packed->len % alignof(Table));
        }
        if (table)
            head_of(packed)->step[id].bits = GPOINTER_TO_SIZE(g_hash_table_lookup(starts, table));
    }
}

PackedFormula *formula_pack(const Query *query)
{
    const Slice *slice = query->slice;
    GString *packed = g_string_sized_new(slice->steps->len * sizeof(FormulaStep));
    append(packed, &(PackedFormula){0, query->count, slice->steps->len, query->checks->len, slice->has_floats},
           sizeof(PackedFormula));
    for (StepId id = 0; id < slice->steps->len; id++) {
        const Step *step = slice_step(slice, id);
        uint64_t bits = id < query->count      ? query->domains[id].members[0]
                        : step->op == OP_CONST ? query->values[id]
                                               : 0;
        FormulaStep copy = {step->op, step->width, step->a_width, 0, {step->arg[0], step->arg[1], step->arg[2]}, bits};
        append(packed, &copy, sizeof copy);
    }
    append(packed, query->checks->data, query->checks->len * sizeof(Check));
    for (unsigned i = 0; i < query->count; i++)
        append(packed, query->domains[i].allows, DOMAIN_BYTES);
    append_tables(packed, slice);
    append(packed, slice->free->data, query->count * sizeof(uint32_t));
    head_of(packed)->size = packed->len;
    return (PackedFormula *)(void *)g_string_free(packed, false);
}

const Check *formula_checks(const PackedFormula *formula)
{
    return (const void *)(formula->step + formula->steps);
}

const bool *formula_domain(const PackedFormula *formula, unsigned variable)
{
    return (const bool *)(formula_checks(formula) + formula->checks) + (size_t)variable * DOMAIN_BYTES;
}

const Table *formula_table(const PackedFormula *formula, const FormulaStep *step)
{
    return (const void *)((const char *)formula + step->bits);
}

static size_t start_of_offsets(const PackedFormula *formula)
{
    return formula->size - formula->variables * sizeof(uint32_t);
}

uint32_t formula_input_offset(const PackedFormula *formula, unsigned variable)
{
    return ((const uint32_t *)(const void *)((const char *)formula + start_of_offsets(formula)))[variable];
}

char *formula_digest(const PackedFormula *formula)
{
    return g_compute_checksum_for_data(G_CHECKSUM_MD5, (const uint8_t *)formula, start_of_offsets(formula));
}

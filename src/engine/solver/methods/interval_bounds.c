/*
 * Interval analysis, backwards and then forwards. Most branch sides that a real program never takes ask for a value
 * outside its range, and these two passes show that.
 */
#include "engine/expr/value_range.h"
#include "engine/solver/methods/methods.h"

enum { MAX_SCANNED_ENTRIES = 512 };

typedef struct {
    const Query *query;
    Range *ranges; /* by step */
} Bounds;

static bool narrow(const Bounds *bounds, StepId id, Range range)
{
    unsigned width = slice_step(bounds->query->slice, id)->width;
    range.lowest &= width_mask(width);
    return range_narrow(&bounds->ranges[id], range, width);
}

/* Of x where `x < limit`, or else `limit < x`, has that outcome. `least` is the lowest value of x's type. */
static bool narrow_by_order(const Bounds *bounds, const Step *step, bool x_is_first, bool holds)
{
    uint64_t mask = width_mask(step->a_width), least = step->op == OP_SLT ? sign_bit(step->a_width) : 0;
    uint64_t limit = bounds->ranges[step->arg[x_is_first]].lowest ^ least;
    if (holds && limit == (x_is_first ? 0 : mask))
        return false;
    Range below = {least, limit - holds}, above = {(limit + holds) ^ least, mask - limit - holds};
    return narrow(bounds, step->arg[!x_is_first], x_is_first == holds ? below : above);
}

/* Passes what a step must be on to its arguments. */
static bool demand(const Bounds *bounds, StepId id)
{
    const Step *step = slice_step(bounds->query->slice, id);
    Range own = bounds->ranges[id], a = bounds->ranges[step->arg[0]], b = bounds->ranges[step->arg[1]];
    bool is_known = own.span == 0;
    switch (step->op) {
    case OP_NOT:
        return narrow(bounds, step->arg[0], range_apply(OP_NOT, step->width, step->width, (Range[3]){own}));
    case OP_ADD:
        return b.span || narrow(bounds, step->arg[0], (Range){own.lowest - b.lowest, own.span});
    case OP_ZEXT:
        return range_narrow(&own, (Range){0, width_mask(step->a_width)}, step->width) &&
               (own.span > width_mask(step->a_width) || narrow(bounds, step->arg[0], own));
    case OP_EQ:
        return !is_known || b.span ||
               narrow(bounds, step->arg[0], own.lowest ? b : (Range){b.lowest + 1, width_mask(step->a_width) - 1});
    case OP_ULT:
    case OP_SLT:
        return !is_known || (a.span && b.span) || narrow_by_order(bounds, step, b.span == 0, own.lowest);
    default:
        return true;
    }
}

static Range range_of_entries(const Table *table, Range index, unsigned index_width, unsigned width)
{
    uint64_t lowest = UINT64_MAX, highest = 0;
    if (index.span >= MAX_SCANNED_ENTRIES)
        return (Range){0, width_mask(width)};
    for (uint64_t i = 0; i <= index.span; i++) {
        uint64_t entry = table_entry(table, (index.lowest + i) & width_mask(index_width));
        lowest = MIN(lowest, entry);
        highest = MAX(highest, entry);
    }
    return (Range){lowest, highest - lowest};
}

static bool deduce(const Bounds *bounds, StepId id)
{
    const Step *step = slice_step(bounds->query->slice, id);
    const Range arguments[3] = {bounds->ranges[step->arg[0]], bounds->ranges[step->arg[1]],
                                bounds->ranges[step->arg[2]]};
    return narrow(bounds, id,
                  step->table ? range_of_entries(step->table, arguments[0], step->a_width, step->width)
                              : range_apply(step->op, step->width, step->a_width, arguments));
}

static Range range_of_domain(const Domain *domain)
{
    uint8_t lowest = UINT8_MAX, highest = 0;
    for (unsigned i = 0; i < domain->count; i++) {
        lowest = MIN(lowest, domain->members[i]);
        highest = MAX(highest, domain->members[i]);
    }
    return (Range){lowest, (uint8_t)(highest - lowest)};
}

static bool equate_checks(const Bounds *bounds)
{
    for (unsigned i = 0; i < bounds->query->checks->len; i++) {
        const Check *check = query_check(bounds->query, i);
        if (!narrow(bounds, check->left, bounds->ranges[check->right]))
            return false;
    }
    return true;
}

enum verdict solve_by_bounds(Query *query)
{
    const Slice *slice = query->slice;
    g_autofree Range *ranges = g_new0(Range, slice->steps->len);
    for (StepId id = 0; id < slice->steps->len; id++) {
        const Step *step = slice_step(slice, id);
        ranges[id] = id < query->count      ? range_of_domain(&query->domains[id])
                     : step->op == OP_CONST ? (Range){query->values[id], 0}
                                            : (Range){0, width_mask(step->width)};
    }
    Bounds bounds = {query, ranges};
    bool may_hold = equate_checks(&bounds);
    for (unsigned i = slice->computed->len; may_hold && i-- > 0;)
        may_hold = demand(&bounds, g_array_index(slice->computed, StepId, i));
    for (unsigned i = 0; may_hold && i < slice->computed->len; i++)
        may_hold = deduce(&bounds, g_array_index(slice->computed, StepId, i));
    return may_hold && equate_checks(&bounds) ? VERDICT_UNKNOWN : VERDICT_IMPOSSIBLE;
}

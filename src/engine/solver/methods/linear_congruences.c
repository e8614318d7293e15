/*
 * Sums of fields that must meet several equations, each modulo any number or none. Evaluation reveals each sum's
 * factors and modulus. Their common solutions are a lattice, whose points are then tried against all the other checks.
 */
#include "engine/solver/methods/input_fields.h"
#include "engine/solver/methods/integer_lattice.h"
#include "engine/solver/methods/methods.h"

enum { SAMPLES = 12, MAX_EQUATIONS = 24, LEAST_MODULUS = 3 };

typedef struct {
    Query *query;
    unsigned count;
    Field fields[LATTICE_MAX_DIMENSIONS];
    Extent box[LATTICE_MAX_DIMENSIONS];
} Unknowns;

/* offset + factors . x, modulo the modulus. */
typedef struct {
    __int128 factors[LATTICE_MAX_DIMENSIONS], offset, modulus;
} Sum;

static bool checks_hold(Query *query, const GArray *checks, const GArray *steps)
{
    query_evaluate(query, steps);
    for (const Check *check = &g_array_index(checks, Check, 0); check < &g_array_index(checks, Check, checks->len);
         check++) {
        if (query->values[check->left] != query->values[check->right])
            return false;
    }
    return true;
}

/* The path's conditions that read this field alone and are no equations. */
static GArray *bounds_on(const Query *query, const Field *field)
{
    GArray *checks = g_array_new(false, false, sizeof(Check));
    for (unsigned i = query->goal_count; i < query->checks->len; i++) {
        const Step *step = slice_step(query->slice, query_check(query, i)->left);
        if (step->width == 1 && step->op != OP_EQ && step->first >= field->first &&
            step->last < field->first + field->size)
            g_array_append_vals(checks, query_check(query, i), 1);
    }
    return checks;
}

/* How far the field can go from its present value towards `end`, by bisection. */
static __int128 furthest(Query *query, const Field *field, const GArray *checks, __int128 present, __int128 end)
{
    g_autoptr(GArray) steps = query_steps_for(query, checks);
    __int128 good = present, bad = end + (end > present ? 1 : -1);
    for (__int128 next = end; next != good && next != bad; next = good + (bad - good) / 2) {
        bool holds = field_set_bits(query, field, (uint64_t)next) && checks_hold(query, checks, steps);
        *(holds ? &good : &bad) = next;
    }
    field_set_bits(query, field, (uint64_t)present);
    return good;
}

static bool add_unknown(Unknowns *unknowns, Field field)
{
    Query *query = unknowns->query;
    unsigned width = field_width(&field);
    uint64_t bits = field_bits(query, &field) & width_mask(width);
    __int128 present = field.is_signed ? as_signed(bits, width) : (__int128)bits;
    __int128 least = field.is_signed ? -(__int128)sign_bit(width) : 0;
    Extent extent = {present, present};
    if (field.size == 1) {
        const bool *allows = query->domains[field.first].allows;
        while (extent.low > least && allows[(uint8_t)(extent.low - 1)])
            extent.low--;
        while (extent.high < least + UINT8_MAX && allows[(uint8_t)(extent.high + 1)])
            extent.high++;
    } else {
        g_autoptr(GArray) checks = bounds_on(query, &field);
        extent = (Extent){furthest(query, &field, checks, present, least),
                          furthest(query, &field, checks, present, least + width_mask(width))};
    }
    if (extent.low == extent.high)
        return true;
    if (unknowns->count == LATTICE_MAX_DIMENSIONS)
        return false;
    unknowns->fields[unknowns->count] = field;
    unknowns->box[unknowns->count++] = extent;
    return true;
}

/* A field with a byte that the path restricts counts as its bytes. */
static bool find_unknowns(Unknowns *unknowns)
{
    const Query *query = unknowns->query;
    g_autoptr(GArray) fields = fields_find(unknowns->query);
    bool fits = true;
    for (unsigned i = 0, covered = 0; i < fields->len && fits; i++) {
        Field field = g_array_index(fields, Field, i);
        unsigned end = field.first + field.size;
        bool is_whole = field.first >= covered;
        for (unsigned at = field.first; at < end; at++)
            is_whole &= field.size == 1 || query->domains[at].count == 256;
        if (is_whole)
            fits = add_unknown(unknowns, field);
        for (unsigned at = MAX(field.first, covered); !is_whole && at < end && fits; at++)
            fits = add_unknown(unknowns, (Field){.first = at, .size = 1});
        covered = MAX(covered, end);
    }
    return fits && unknowns->count > 0;
}

static void set_point(const Unknowns *unknowns, const __int128 *point)
{
    for (unsigned i = 0; i < unknowns->count; i++)
        field_set_bits(unknowns->query, &unknowns->fields[i], (uint64_t)point[i]);
}

static __int128 residual_at(const Unknowns *unknowns, const Check *check, const GArray *steps, const __int128 *point)
{
    Query *query = unknowns->query;
    set_point(unknowns, point);
    query_evaluate(query, steps);
    unsigned width = slice_step(query->slice, check->left)->width;
    /* A sum in 64 bits may be negative. */
    if (width == 64)
        return (int64_t)(query->values[check->left] - query->values[check->right]);
    return (__int128)query->values[check->left] - query->values[check->right];
}

static __int128 common_divisor(__int128 a, __int128 b)
{
    return b == 0 ? ABS(a) : common_divisor(b, a % b);
}

/* What a sum predicts is wrong only by multiples of its modulus. False if the equation is no sum. */
static bool find_sum(const Unknowns *unknowns, const Check *check, Sum *sum)
{
    Query *query = unknowns->query;
    g_autoptr(GArray) steps = slice_steps_for(query->slice, (StepId[]){check->left, check->right}, 2);
    __int128 point[LATTICE_MAX_DIMENSIONS], origin[LATTICE_MAX_DIMENSIONS];
    /* Near the ends of the box, and near zero, something may wrap around. */
    for (unsigned i = 0; i < unknowns->count; i++)
        point[i] = origin[i] = unknowns->box[i].low + (unknowns->box[i].high - unknowns->box[i].low) * 5 / 8;
    __int128 at_origin = residual_at(unknowns, check, steps, origin);
    double reach = ABS((double)at_origin);
    for (unsigned i = 0; i < unknowns->count; i++) {
        point[i]++;
        sum->factors[i] = residual_at(unknowns, check, steps, point) - at_origin;
        point[i]--;
        reach += ABS((double)sum->factors[i]) * (double)(unknowns->box[i].high - unknowns->box[i].low);
    }
    if (reach > 0x1p126)
        return false;
    sum->modulus = 0;
    for (unsigned sample = 0; sample < SAMPLES && (sum->modulus == 0 || sum->modulus >= LEAST_MODULUS); sample++) {
        __int128 predicted = at_origin;
        for (unsigned i = 0; i < unknowns->count; i++) {
            const Extent *extent = &unknowns->box[i];
            uint64_t random = (uint64_t)g_rand_int(query->random) << 32 | g_rand_int(query->random);
            point[i] = extent->low + random % (extent->high - extent->low + 1);
            predicted += sum->factors[i] * (point[i] - origin[i]);
        }
        sum->modulus = common_divisor(sum->modulus, residual_at(unknowns, check, steps, point) - predicted);
    }
    /* A sum that never wraps around may have any modulus that it cannot reach. */
    if (sum->modulus == 0 || sum->modulus > UINT64_MAX) {
        for (sum->modulus = 4; sum->modulus <= UINT64_MAX && (double)sum->modulus <= 2 * reach;)
            sum->modulus *= 2;
    }
    sum->offset = at_origin;
    for (unsigned i = 0; i < unknowns->count; i++)
        sum->offset -= sum->factors[i] * origin[i] % sum->modulus;
    return sum->modulus >= LEAST_MODULUS;
}

static bool is_answer(const __int128 *point, void *data)
{
    const Unknowns *unknowns = data;
    set_point(unknowns, point);
    return query_holds(unknowns->query);
}

enum verdict solve_by_lattice(Query *query)
{
    Unknowns unknowns = {.query = query};
    if (!find_unknowns(&unknowns))
        return VERDICT_UNKNOWN;
    g_autoptr(Lattice) lattice = lattice_new(unknowns.box, unknowns.count, &query->work);
    unsigned sums = 0;
    for (unsigned i = 0, equations = 0; i < query->checks->len && equations < MAX_EQUATIONS && query_has_work(query);
         i++) {
        Sum sum;
        equations += check_is_equation(query, query_check(query, i));
        if (!check_is_equation(query, query_check(query, i)) || !find_sum(&unknowns, query_check(query, i), &sum))
            continue;
        if (!lattice_restrict(lattice, sum.factors, sum.offset, sum.modulus))
            return VERDICT_UNKNOWN;
        sums++;
    }
    return sums > 0 && lattice_search(lattice, is_answer, &unknowns) ? VERDICT_FOUND : VERDICT_UNKNOWN;
}

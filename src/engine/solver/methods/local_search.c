/*
 * Local search on branch distance, as in Angora and JIGSAW, for inequalities and floating point. It moves the input's
 * numbers so that the failing comparisons come closer to holding.
 */
#include <math.h>
#include <string.h>

#include "engine/solver/methods/input_fields.h"
#include "engine/solver/methods/methods.h"

enum { MAX_LOGIC_DEPTH = 8, PROJECTIONS = 200, MAX_PROJECTED_FIELDS = 16 };

/* How far something is from holding, and the comparison of two steps that is to blame. */
typedef struct {
    double distance;
    StepId left, right;
    enum op op; /* OP_CONST if no comparison is */
} Gap;

static double difference(const Query *query, const Gap *gap)
{
    uint64_t a = query->values[gap->left], b = query->values[gap->right];
    unsigned width = slice_step(query->slice, gap->left)->width;
    if (op_is_float(gap->op))
        return as_float(a, width) - as_float(b, width);
    if (gap->op == OP_EQ)
        return (double)as_signed((a - b) & width_mask(width), width);
    uint64_t bias = gap->op == OP_SLT ? sign_bit(width) : 0;
    a ^= bias;
    b ^= bias;
    /* A range check is one comparison after a subtraction, so the nearer way may be to wrap around. */
    bool left_moves = slice_step(query->slice, gap->left)->op != OP_CONST, below = a < b;
    uint64_t direct = below ? b - a : a - b, moving = left_moves ? a : b;
    uint64_t around = below == left_moves ? moving : width_mask(width) - moving;
    if (around < direct && around > 0)
        return below ? (double)around + 1 : -(double)around - 1;
    return below ? -(double)direct : (double)direct;
}

static Gap comparison_gap(const Query *query, enum op op, StepId left, StepId right)
{
    Gap gap = {0, left, right, op};
    double size = fabs(difference(query, &gap));
    gap.distance = 1e-9 + (isfinite(size) ? log1p(size) : 1000);
    return gap;
}

static Gap logic_gap(const Query *query, StepId id, bool wanted, unsigned depth)
{
    const Step *step = slice_step(query->slice, id);
    if (query->values[id] == wanted)
        return (Gap){0};
    if (op_compares(step->op))
        return comparison_gap(query, step->op, step->arg[0], step->arg[1]);
    if (step->op == OP_NOT)
        return logic_gap(query, step->arg[0], !wanted, depth);
    if ((step->op != OP_AND && step->op != OP_OR) || depth == 0)
        return (Gap){.distance = step->op == OP_CONST ? 1000 : 1};
    Gap a = logic_gap(query, step->arg[0], wanted, depth - 1), b = logic_gap(query, step->arg[1], wanted, depth - 1);
    if ((step->op == OP_AND) != wanted)
        return a.distance <= b.distance ? a : b;
    Gap worse = a.distance >= b.distance ? a : b;
    worse.distance = a.distance + b.distance;
    return worse;
}

static Gap check_gap(const Query *query, const Check *check)
{
    if (query->values[check->left] == query->values[check->right])
        return (Gap){0};
    if (check_is_equation(query, check))
        return comparison_gap(query, OP_EQ, check->left, check->right);
    return logic_gap(query, check->left, query->values[check->right], MAX_LOGIC_DEPTH);
}

/* Evaluates. The distance is that of all checks; the comparison is the worst one's. */
static Gap total_gap(Query *query)
{
    query_evaluate(query, query->slice->computed);
    query->work -= 4 * (int64_t)query->checks->len;
    Gap worst = {0};
    double total = query->slice->outside_table;
    for (unsigned i = 0; i < query->checks->len; i++) {
        Gap gap = check_gap(query, query_check(query, i));
        total += gap.distance;
        worst = gap.distance > worst.distance ? gap : worst;
    }
    worst.distance = total;
    return worst;
}

/* A step of Newton's method on one comparison. Done in turn, such steps follow valleys that no single field can. */
static bool project(Query *query, const GArray *fields, const Gap *gap)
{
    double slopes[MAX_PROJECTED_FIELDS], residual = difference(query, gap), norm = 0;
    for (unsigned i = 0; i < fields->len; i++) {
        const Field *field = &g_array_index(fields, Field, i);
        uint64_t bits = field_bits(query, field);
        double unit = field_unit(query, field);
        slopes[i] = 0;
        if (field_add(query, field, unit)) {
            query_evaluate(query, query->slice->computed);
            slopes[i] = (difference(query, gap) - residual) / unit;
            field_set_bits(query, field, bits);
        }
        norm += slopes[i] * slopes[i];
    }
    /* A little too far, to get inside a strict bound. */
    double scale = -residual / norm * g_rand_double_range(query->random, 1, 1.6);
    for (unsigned i = 0; i < fields->len && isfinite(scale); i++)
        field_add(query, &g_array_index(fields, Field, i), scale * slopes[i]);
    return isfinite(scale) && scale != 0;
}

static bool try_projections(Query *query, const GArray *fields)
{
    for (unsigned i = 0; i < PROJECTIONS && fields->len <= MAX_PROJECTED_FIELDS && query_has_work(query); i++) {
        Gap gap = total_gap(query);
        if (gap.distance == 0)
            return true;
        if (gap.op == OP_CONST || !project(query, fields, &gap))
            break;
    }
    return false;
}

/* Keeps the field's new value if that brings the checks closer. */
static bool keep_if_closer(Query *query, const Field *field, uint64_t before, double *distance)
{
    double now = total_gap(query).distance;
    if (now >= *distance) {
        field_set_bits(query, field, before);
        return false;
    }
    *distance = now;
    return true;
}

static bool sweep_field(Query *query, const Field *field, double *distance)
{
    bool closer = false;
    for (unsigned bit = 8 * field->size; bit-- > 0 && *distance > 0 && query_has_work(query);) {
        for (int sign = -1; sign <= 1 && *distance > 0; sign += 2) {
            uint64_t before = field_bits(query, field);
            if (field_set_bits(query, field, before + ((uint64_t)(int64_t)sign << bit)))
                closer |= keep_if_closer(query, field, before, distance);
            /* A float's bits have a plateau around zero, which steps of its value cross. */
            before = field_bits(query, field);
            if (field->is_float && *distance > 0 && field_add(query, field, ldexp(sign, (int)bit - 8)))
                closer |= keep_if_closer(query, field, before, distance);
        }
    }
    for (unsigned m = 0; field->size == 1 && *distance > 0 && m < query->domains[field->first].count; m++) {
        uint64_t before = field_bits(query, field);
        field_set_bits(query, field, query->domains[field->first].members[m]);
        closer |= query_has_work(query) && keep_if_closer(query, field, before, distance);
    }
    return closer;
}

static bool try_sweeps(Query *query, const GArray *fields)
{
    double distance = total_gap(query).distance;
    for (bool closer = true; closer && distance > 0 && query_has_work(query);) {
        closer = false;
        for (unsigned i = fields->len; i-- > 0 && distance > 0;)
            closer |= sweep_field(query, &g_array_index(fields, Field, i), &distance);
    }
    return distance == 0;
}

static void start_over(Query *query, const GArray *fields)
{
    query_randomise(query);
    for (unsigned i = 0; i < fields->len; i++) {
        const Field *field = &g_array_index(fields, Field, i);
        double number = ldexp(g_rand_double_range(query->random, -1, 1), g_rand_int_range(query->random, 0, 16));
        if (field->is_float)
            field_set_bits(query, field, float_bits(number, 8 * field->size));
    }
}

enum verdict solve_by_descent(Query *query)
{
    g_autoptr(GArray) fields = fields_find(query);
    g_autofree uint64_t *start = g_new(uint64_t, query->count);
    for (; query_has_work(query); start_over(query, fields)) {
        memcpy(start, query->values, query->count * sizeof *start);
        /* Projections suit floats, and would use up the work on bit fields. */
        for (unsigned turn = 0; turn < 2; turn++) {
            memcpy(query->values, start, query->count * sizeof *start);
            bool projecting = query->slice->has_floats != turn;
            if ((projecting ? try_projections(query, fields) : try_sweeps(query, fields)) && query_holds(query))
                return VERDICT_FOUND;
        }
    }
    return VERDICT_UNKNOWN;
}

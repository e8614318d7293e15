/*
 * Newton's method on all comparisons at once, for equations and narrow ranges that share fields. Moving one field at a
 * time cannot follow such a system, since each move breaks what held before.
 */
#include <math.h>
#include <string.h>

#include "engine/solver/methods/input_fields.h"
#include "engine/solver/methods/methods.h"

enum {
    MAX_FIELDS = 12,
    MAX_WINDOWS = 48,
    MAX_LOGIC_DEPTH = 8,
    FIRST_STEPS = 48,
    STEPS_AFTER_ROUNDING = 3,
    VAIN_STARTS = 24, /* without one that converges, the checks are not smooth */
    SCANNED_VALUES = 128,
    COARSE_CHANGE = 16,
};
#define MAX_GROWTH 1e4 /* of a field in one step */

enum view { AS_FLOAT, AS_SIGNED, AS_UNSIGNED };

/* The range in which a step must lie; with `is_difference`, that step less the other. */
typedef struct {
    StepId step, other;
    bool is_difference;
    enum view view;
    double low, high;
    double now, slopes[MAX_FIELDS]; /* by the fields' own sizes */
} Window;

typedef struct {
    Query *query;
    const Field *fields;
    unsigned count, window_count;
    bool fixed[MAX_FIELDS];
    double sizes[MAX_FIELDS];
    Window windows[MAX_WINDOWS];
} System;

static double number_at(const Query *query, StepId id, enum view view)
{
    unsigned width = slice_step(query->slice, id)->width;
    uint64_t bits = query->values[id];
    return view == AS_FLOAT ? as_float(bits, width) : view == AS_SIGNED ? (double)as_signed(bits, width) : (double)bits;
}

static double measure(const Query *query, const Window *window)
{
    unsigned width = slice_step(query->slice, window->step)->width;
    if (!window->is_difference)
        return number_at(query, window->step, window->view);
    if (window->view == AS_FLOAT)
        return number_at(query, window->step, AS_FLOAT) - number_at(query, window->other, AS_FLOAT);
    return (double)as_signed((query->values[window->step] - query->values[window->other]) & width_mask(width), width);
}

/* Two bounds on one step become one window. */
static void add_window(System *system, Window window)
{
    for (Window *known = system->windows; known < system->windows + system->window_count; known++) {
        if (known->step == window.step && known->view == window.view && !known->is_difference &&
            !window.is_difference) {
            known->low = MAX(known->low, window.low);
            known->high = MIN(known->high, window.high);
            return;
        }
    }
    if (system->window_count < MAX_WINDOWS)
        system->windows[system->window_count++] = window;
}

static bool is_absolute_value(const Query *query, const Step *step)
{
    return step->op == OP_AND && slice_step(query->slice, step->arg[1])->op == OP_CONST &&
           query->values[step->arg[1]] == sign_bit(step->width) - 1;
}

static void add_order(System *system, const Step *less, bool holds)
{
    const Query *query = system->query;
    bool left_moves = slice_step(query->slice, less->arg[0])->op != OP_CONST, is_below = left_moves == holds;
    Window window = {less->arg[!left_moves], less->arg[left_moves],
                     .view = less->op == OP_FLT   ? AS_FLOAT
                             : less->op == OP_SLT ? AS_SIGNED
                                                  : AS_UNSIGNED};
    window.is_difference = slice_step(query->slice, window.other)->op != OP_CONST;
    double bound = window.is_difference ? 0 : number_at(query, window.other, window.view);
    bound += holds && window.view != AS_FLOAT ? (is_below ? -1 : 1) : 0;
    window.low = is_below ? -INFINITY : bound;
    window.high = is_below ? bound : INFINITY;
    const Step *moving = slice_step(query->slice, window.step);
    if (is_below && !window.is_difference && window.view == AS_FLOAT && is_absolute_value(query, moving)) {
        window.step = moving->arg[0];
        window.low = -bound;
    } else if (is_below && !window.is_difference && window.view == AS_UNSIGNED &&
               bound < (double)sign_bit(moving->width)) {
        /* A range check is one unsigned comparison after a subtraction. */
        window.view = AS_SIGNED;
        window.low = 0;
    }
    add_window(system, window);
}

/* Of two alternatives, this follows one that holds, or else one that is no test for NaN. */
static void add_condition(System *system, StepId id, bool wanted, unsigned depth)
{
    const Query *query = system->query;
    const Step *step = slice_step(query->slice, id);
    if ((step->op == OP_EQ || step->op == OP_FEQ) && wanted && step->arg[0] != step->arg[1]) {
        add_window(system,
                   (Window){step->arg[0], step->arg[1], true, .view = step->op == OP_FEQ ? AS_FLOAT : AS_SIGNED});
    } else if (step->op == OP_ULT || step->op == OP_SLT || step->op == OP_FLT) {
        add_order(system, step, wanted);
    } else if (step->op == OP_NOT) {
        add_condition(system, step->arg[0], !wanted, depth);
    } else if ((step->op == OP_AND || step->op == OP_OR) && depth > 0) {
        bool needs_both = (step->op == OP_AND) == wanted, second_first = query->values[step->arg[1]] == wanted;
        unsigned before = system->window_count;
        add_condition(system, step->arg[second_first], wanted, depth - 1);
        if (needs_both || (system->window_count == before && query->values[id] != wanted))
            add_condition(system, step->arg[!second_first], wanted, depth - 1);
    }
}

static void evaluate(System *system)
{
    query_evaluate(system->query, system->query->slice->computed);
    system->query->work -= 2 * (int64_t)system->window_count;
}

/* A quotient or a shift rises in stairs, so where a short step shows little of an integer, a longer one is taken. */
static void find_slopes(System *system, unsigned index)
{
    Query *query = system->query;
    const Field *field = &system->fields[index];
    uint64_t bits = field_bits(query, field);
    double size = system->sizes[index] = MAX(fabs(field_number(query, field)), 1);
    const double steps[] = {field->is_float ? field_unit(query, field) : ceil(size * 0x1p-20), ceil(size / 8)};
    bool is_coarse[MAX_WINDOWS], any_coarse = true;
    for (unsigned i = 0; i < system->window_count; i++) {
        system->windows[i].slopes[index] = 0;
        is_coarse[i] = true;
    }
    for (size_t turn = 0; turn < G_N_ELEMENTS(steps) && any_coarse && !system->fixed[index]; turn++) {
        double before = field_number(query, field), step = before > 0 && turn > 0 ? -steps[turn] : steps[turn];
        if (!field_add(query, field, step))
            continue;
        step = field->is_float ? field_number(query, field) - before : step;
        evaluate(system);
        field_set_bits(query, field, bits);
        any_coarse = false;
        for (unsigned i = 0; i < system->window_count; i++) {
            Window *window = &system->windows[i];
            const Step *read = slice_step(query->slice, window->step);
            double change = measure(query, window) - window->now;
            if (is_coarse[i])
                window->slopes[index] = change / step * size;
            is_coarse[i] =
                (window->is_difference || (read->first < field->first + field->size && read->last >= field->first)) &&
                (window->view == AS_FLOAT ? change == 0 : fabs(change) < COARSE_CHANGE);
            any_coarse |= is_coarse[i];
        }
    }
}

static double dot(const double *a, const double *b, unsigned count)
{
    double sum = 0;
    for (unsigned i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static void add_multiple(double *to, const double *from, double factor, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        to[i] += factor * from[i];
}

/* The middle of a window with two ends, or else a little inside its one end. */
static double aim_of(const Window *window, double predicted)
{
    if (isfinite(window->low) && isfinite(window->high))
        return window->low / 2 + window->high / 2;
    double end = isfinite(window->low) ? window->low : window->high;
    double margin = fabs(end - predicted) / 16 + fabs(end) * 0x1p-20;
    return isfinite(window->low) ? end + margin : end - margin;
}

/* The shortest move that meets every window, if they were linear. Each window that is missed takes one direction that
 * the earlier ones have left free. */
static void plan_move(const System *system, double *move)
{
    unsigned count = system->count, taken = 0;
    double directions[MAX_FIELDS][MAX_FIELDS];
    bool is_aimed[MAX_WINDOWS] = {0};
    memset(move, 0, count * sizeof *move);
    for (unsigned i = 0; i < system->window_count && taken < count; i++) {
        const Window *window = &system->windows[i];
        double predicted = window->now + dot(window->slopes, move, count);
        if (is_aimed[i] || (predicted >= window->low && predicted <= window->high))
            continue;
        is_aimed[i] = true;
        double *own = memcpy(directions[taken], window->slopes, count * sizeof *own);
        for (unsigned earlier = 0; earlier < taken; earlier++)
            add_multiple(own, directions[earlier],
                         -dot(own, directions[earlier], count) / dot(directions[earlier], directions[earlier], count),
                         count);
        double reach = dot(own, own, count);
        if (!(reach > 0x1p-70 * dot(window->slopes, window->slopes, count)))
            continue;
        add_multiple(move, own, (aim_of(window, predicted) - predicted) / reach, count);
        taken++;
        i = UINT_MAX; /* the move may have spoilt an earlier window */
    }
}

/* The least change of a field, relative to its size. */
static double grain_of(const System *system, unsigned index)
{
    const Field *field = &system->fields[index];
    return !field->is_float ? 1 / system->sizes[index] : field->size == 4 ? 0x1p-23 : 0x1p-48;
}

enum progress { HOLDS, MOVED, SETTLED, LOST };

static enum progress take_step(System *system)
{
    Query *query = system->query;
    if (query_holds(query))
        return HOLDS;
    for (unsigned i = 0; i < system->window_count; i++)
        system->windows[i].now = measure(query, &system->windows[i]);
    for (unsigned i = 0; i < system->count; i++)
        find_slopes(system, i);
    double move[MAX_FIELDS];
    plan_move(system, move);
    query->work -= 4 * (int64_t)system->count * system->window_count;
    double length = sqrt(dot(move, move, system->count));
    bool settled = true;
    for (unsigned i = 0; i < system->count; i++) {
        double amount = move[i] * system->sizes[i] * MIN(MAX_GROWTH / length, 1);
        if (!isfinite(length) || !field_add(query, &system->fields[i], amount))
            return LOST;
        settled &= fabs(move[i]) < 2 * grain_of(system, i);
    }
    return settled ? SETTLED : MOVED;
}

/* Fixes the field whose least change upsets the windows most, so that the finer ones can make up for its rounding.
 * NULL if none has any effect. */
static const Field *fix_coarsest(System *system)
{
    double most = 0;
    unsigned coarsest = 0;
    for (unsigned i = 0; i < system->count; i++) {
        double upset = 0;
        for (const Window *window = system->windows; window < system->windows + system->window_count; window++)
            upset += fabs(window->slopes[i]) * grain_of(system, i) /
                     (window->high > window->low ? window->high - window->low : 1);
        coarsest = upset > most ? i : coarsest;
        most = MAX(most, upset);
    }
    system->fixed[coarsest] = true;
    return most > 0 ? &system->fields[coarsest] : NULL;
}

static enum progress converge(System *system, unsigned steps)
{
    enum progress progress = MOVED;
    while (progress == MOVED && steps-- > 0 && query_has_work(system->query))
        progress = take_step(system);
    return progress;
}

/* Rounds the free fields in turn. */
static enum progress round_off(System *system)
{
    enum progress progress;
    do
        progress = converge(system, STEPS_AFTER_ROUNDING);
    while (progress != HOLDS && progress != LOST && query_has_work(system->query) && fix_coarsest(system));
    return query_holds(system->query) ? HOLDS : progress;
}

/* Few of the real solutions may be whole numbers, so the coarsest field then goes through the values near its own. */
static enum progress solve_from_here(System *system)
{
    Query *query = system->query;
    memset(system->fixed, 0, sizeof system->fixed);
    enum progress first = converge(system, FIRST_STEPS);
    const Field *coarsest = first == SETTLED ? fix_coarsest(system) : NULL;
    double direction = g_rand_boolean(query->random) ? 1 : -1;
    for (unsigned scanned = 0; coarsest && scanned < SCANNED_VALUES && query_has_work(query); scanned++) {
        enum progress progress = round_off(system);
        if (progress == HOLDS)
            return HOLDS;
        if (progress == LOST || coarsest->is_float || !field_add(query, coarsest, direction))
            break;
        memset(system->fixed, 0, sizeof system->fixed);
        system->fixed[coarsest - system->fields] = true;
    }
    return first;
}

/* Some starts are near the traced input, which meets the path; the others have numbers of any size. */
static void choose_start(const System *system)
{
    Query *query = system->query;
    bool is_near = g_rand_boolean(query->random);
    query_reset(query);
    for (const Field *field = system->fields; field < system->fields + system->count; field++) {
        double number = field_number(query, field) * exp2(g_rand_double_range(query->random, -1.5, 1.5));
        if (!is_near || !isfinite(number))
            number = exp2(g_rand_double_range(query->random, field->is_float ? -4 : 0, MIN(field_width(field), 20)));
        if (!is_near && (field->is_float || field->is_signed) && g_rand_int_range(query->random, 0, 4) == 0)
            number = -number;
        field_set_bits(query, field,
                       field->is_float ? float_bits(number, 8 * field->size)
                                       : (uint64_t)(int64_t)CLAMP(number, -0x1p62, 0x1p62));
    }
}

enum verdict solve_by_newton(Query *query)
{
    g_autoptr(GArray) fields = fields_find(query);
    if (fields->len > MAX_FIELDS || fields->len == query->count || (fields->len == 1 && !query->slice->has_floats))
        return VERDICT_UNKNOWN;
    g_autofree System *system = g_new0(System, 1);
    system->query = query;
    system->fields = &g_array_index(fields, Field, 0);
    system->count = fields->len;
    query_evaluate(query, query->slice->computed);
    for (unsigned i = 0; i < query->checks->len; i++) {
        const Check *check = query_check(query, i);
        if (check_is_equation(query, check))
            add_window(system, (Window){check->left, check->right, true, .view = AS_SIGNED});
        else
            add_condition(system, check->left, query->values[check->right], MAX_LOGIC_DEPTH);
        if (i + 1 == query->goal_count && system->window_count == 0)
            return VERDICT_UNKNOWN;
    }
    bool converges = false;
    for (unsigned start = 0; query_has_work(query) && (converges || start < VAIN_STARTS); start++) {
        enum progress progress = solve_from_here(system);
        if (progress == HOLDS)
            return VERDICT_FOUND;
        converges |= progress == SETTLED;
        choose_start(system);
    }
    return VERDICT_UNKNOWN;
}

/*
 * Matching templates change the order of the methods, and never leave one out. The effect of the method that a match
 * names:
 * - `enumeration`, `digit by digit`, `linear algebra`, `bit lifting`, `lattice`, `Newton's method`, `meet in the
 *   middle`, `congruence`, `search`: these run in the order of the matches, before the rest, and after one brief
 *   enumeration
 * - `Z3`, in the best match: Z3 goes before all of those, for at most half of the time
 * - `fix one side`: none: it always goes first
 * - `length`, `longer or shorter field`: none: bytes are changed first, since a longer input slows the fuzzer
 * - `detour`: none: it goes last
 * - `model`: none: it is only an example
 */
#include "engine/solver/methods/method_table.h"

#include "common/base/duration.h"
#include "engine/solver/counters.h"
#include "engine/solver/methods/byte_odometer.h"
#include "engine/solver/methods/methods.h"
#include "engine/solver/verdict_cache.h"

typedef struct {
    const char *name; /* as solutions and templates record it */
    enum method_class class;
    enum encoding encoding;
    bool (*applies)(const Query *query); /* NULL: always */
    /* A method either evaluates the query, with this multiple of the budget's work, or has Z3 solve an encoding. */
    enum verdict (*solve)(Query *query);
    double work;
} Method;

static bool can_be_exhausted(const Query *query)
{
    return odometer_combinations(query, (Span){0, query->count}) < (double)query->work;
}

static bool is_beyond_sweep(const Query *query)
{
    return query->budget.effort > EFFORT_SWEEP;
}

static bool has_floats(const Query *query)
{
    return query->slice->has_floats;
}

static bool equates_integers(const Query *query)
{
    bool equates = false;
    for (unsigned i = 0; i < query->goal_count; i++)
        equates |= check_is_equation(query, query_check(query, i));
    return equates && !has_floats(query);
}

static bool suits_newton(const Query *query)
{
    return has_floats(query) || equates_integers(query);
}

static bool suits_z3(const Query *query)
{
    return is_beyond_sweep(query) && !query->slice->has_floats;
}

static bool can_afford_floats(const Query *query)
{
    return suits_z3(query) || query->budget.effort > EFFORT_QUICK;
}

/* Templates reorder the rows from FIRST_MOVABLE up to Z3's. The brief enumeration settles most small queries at once.
 */
enum { FIRST_MOVABLE = 2 };
/* This is enough to go through the values of one byte. */
#define LEAST_WORK 16000

static const Method methods[] = {
    {"bounds", METHODS_BOUNDS, .solve = solve_by_bounds, .work = 0},
    {"enumeration", METHODS_EVALUATION, .solve = solve_by_enumeration, .work = 0.02},
    {"digit by digit", METHODS_EVALUATION, .solve = solve_by_digits, .work = 0.02},
    {"linear algebra", METHODS_EVALUATION, .solve = solve_by_elimination, .work = 8},
    {"bit lifting", METHODS_EVALUATION, .solve = solve_by_lifting, .work = 0.5},
    {"lattice", METHODS_SYSTEMS, .applies = equates_integers, .solve = solve_by_lattice, .work = 1},
    {"Newton's method", METHODS_SYSTEMS, .applies = suits_newton, .solve = solve_by_newton, .work = 2},
    {"Newton's method", METHODS_EVALUATION, .applies = has_floats, .solve = solve_by_newton, .work = 0.1},
    {"meet in the middle", METHODS_EVALUATION, .solve = solve_by_meeting, .work = 2},
    {"congruence", METHODS_EVALUATION, .applies = is_beyond_sweep, .solve = solve_by_congruence, .work = 4},
    {"search", METHODS_EVALUATION, .solve = solve_by_descent, .work = 0.15},
    {"enumeration", METHODS_EVALUATION, .applies = can_be_exhausted, .solve = solve_by_enumeration, .work = 2},
    {"Z3", METHODS_BRIEF_Z3, ENCODING_NESTED, .applies = suits_z3},
    {"Z3", METHODS_Z3, ENCODING_NAMED, .applies = suits_z3},
    {"Z3", METHODS_Z3, ENCODING_NESTED, .applies = can_afford_floats},
};

/* 0 for the best template's method, and so on, passing over an LLM's; UINT_MAX for one that no template names. */
static unsigned rank_among(const json_object *templates, const char *method)
{
    unsigned rank = 0;
    json_each (template, (json_object *)templates) {
        if (g_strcmp0(json_text(template, "method"), method) == 0)
            return rank;
        rank += g_strcmp0(json_text(template, "method"), "model") != 0;
    }
    return UINT_MAX;
}

static int by_templates(gconstpointer a, gconstpointer b, gpointer templates)
{
    const Method *first = *(const Method *const *)a, *second = *(const Method *const *)b;
    unsigned x = first->solve ? rank_among(templates, first->name) : UINT_MAX;
    unsigned y = second->solve ? rank_among(templates, second->name) : UINT_MAX;
    return (x > y) - (x < y);
}

static enum verdict ask_z3(const Method *method, Query *query, const Z3Options *options)
{
    const EffortLimits *limits = budget_limits(query->budget);
    double seconds = method->class == METHODS_BRIEF_Z3 ? limits->brief_z3_seconds : limits->z3_seconds;
    seconds = MIN(MIN(seconds, options->most_seconds), budget_seconds_left(query->budget));
    return solve_by_z3(query, method->encoding, seconds, options);
}

static KnownVerdict *look_up(Query *query, const MethodOptions *options)
{
    double started = seconds_now();
    KnownVerdict *known = verdict_cache_enter(options->cache, query);
    counter_add_try(counter_of(options->counters, "cache"),
                    known->verdict != VERDICT_UNKNOWN || known->failed[query->budget.effort], started);
    return known;
}

static enum verdict run_method(const Method *method, Query *query, const MethodOptions *options)
{
    double started = seconds_now();
    query_reset(query);
    enum verdict verdict = method->solve ? method->solve(query) : ask_z3(method, query, options->z3);
    counter_add_try(counter_of(options->counters, method->name), verdict != VERDICT_UNKNOWN, started);
    return verdict;
}

enum verdict methods_solve(Query *query, unsigned classes, const MethodOptions *options, const char **method)
{
    const Method *order[G_N_ELEMENTS(methods)];
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++)
        order[i] = &methods[i];
    if (json_count(options->templates) > 0)
        g_qsort_with_data(order + FIRST_MOVABLE, G_N_ELEMENTS(methods) - FIRST_MOVABLE, sizeof *order, by_templates,
                          (gpointer)options->templates);
    enum verdict verdict = VERDICT_UNKNOWN;
    KnownVerdict *known = NULL; /* the first methods cost less than a look-up */
    for (size_t i = 0; i < G_N_ELEMENTS(methods) && verdict == VERDICT_UNKNOWN; i++) {
        const Method *next = order[i];
        unsigned member = 1u << (next - methods);
        query->work = (int64_t)MAX(budget_limits(query->budget)->work * next->work, LEAST_WORK);
        if (!(classes & next->class) || (next->applies && !next->applies(query)) || budget_is_spent(query->budget))
            continue;
        if (i >= FIRST_MOVABLE && !known && (known = look_up(query, options))->verdict != VERDICT_UNKNOWN) {
            *method = known->method;
            verdict_recall(known, query);
            return known->verdict;
        }
        if (known && known->failed[query->budget.effort] & member)
            continue;
        *method = next->name;
        verdict = run_method(next, query, options);
        if (known && verdict != VERDICT_UNKNOWN)
            verdict_remember(known, query, verdict, next->name);
        else if (known && !budget_is_spent(query->budget))
            known->failed[query->budget.effort] |= member;
    }
    return verdict;
}

bool methods_prefer_z3(const MethodOptions *options)
{
    return rank_among(options->templates, "Z3") == 0;
}

#include "engine/search/candidates.h"

#include "common/base/duration.h"
#include "common/base/log.h"
#include "engine/search/resize.h"
#include "engine/solver/byte_odometer.h"
#include "engine/solver/methods/method_preference.h"
#include "engine/solver/query_history.h"

enum bytes { STORED_SIDE, WINDOWS, WIDEST, LENGTH };
/* A glance is a short turn of Z3. On the widest query, it mostly shows that none of the narrower ones has an answer. */
enum { EVALUATION = 1, SMT = 2, GLANCE = 4, UNLESS_QUICK = 8 };
enum { MAX_BOUNDED_BYTES = 256 };
#define MERGING_SHARE 0.15
#define MERGING_CREDIT_SECONDS 1.0
enum { STORED_RUNGS = 3 }; /* the first; they cost so little that no template goes before them */

typedef struct {
    enum bytes bytes;
    bool merged; /* on the trace with its diamonds merged */
    enum keeping keeping;
    unsigned methods;
} Rung;

static const Rung ladder[] = {
    {STORED_SIDE, false, KEEP_ALL, EVALUATION},
    {STORED_SIDE, false, KEEP_BUT_CHECKSUMS, EVALUATION | SMT},
    {STORED_SIDE, true, KEEP_BUT_CHECKSUMS, EVALUATION | SMT},
    {WIDEST, false, KEEP_BUT_CHECKSUMS, GLANCE | UNLESS_QUICK},
    {WINDOWS, false, KEEP_ALL, EVALUATION},
    {WINDOWS, false, KEEP_BUT_CHECKSUMS, EVALUATION},
    {LENGTH, false, KEEP_NONE, 0},
    {WIDEST, true, KEEP_BUT_CHECKSUMS, GLANCE | UNLESS_QUICK},
    {WINDOWS, true, KEEP_ALL, EVALUATION},
    {WINDOWS, true, KEEP_BUT_CHECKSUMS, EVALUATION},
    {WIDEST, false, KEEP_BUT_CHECKSUMS, GLANCE},
    {WINDOWS, false, KEEP_ALL, SMT},
    {WINDOWS, false, KEEP_BUT_CHECKSUMS, SMT},
    {WIDEST, true, KEEP_BUT_CHECKSUMS, GLANCE},
    {WINDOWS, true, KEEP_ALL, SMT},
    {WINDOWS, true, KEEP_BUT_CHECKSUMS, SMT},
    {STORED_SIDE, false, KEEP_NONE, EVALUATION},
    {WINDOWS, false, KEEP_NONE, EVALUATION | SMT},
};

static const struct {
    double work;                        /* evaluated steps, for each method and query */
    double smt_seconds, glance_seconds; /* at most; the setting may be lower */
    unsigned window_bytes, smt_windows;
} budgets[EFFORTS] = {
    [EFFORT_QUICK] = {4000000, 0.12, 0.08, 32, 2},
    [EFFORT_STEADY] = {40000000, 0.7, 0.2, 64, 8},
    [EFFORT_FULL] = {400000000, G_MAXDOUBLE, 0.5, 256, 8},
};

static enum verdict enumerate_if_within_reach(Query *query)
{
    double combinations = odometer_combinations(query, (Span){0, query->count});
    return combinations < (double)query->work ? solve_by_enumeration(query) : VERDICT_UNKNOWN;
}

static const struct {
    const char *name;
    enum verdict (*solve)(Query *query);
    double share; /* of the budget */
} methods[] = {
    {"enumeration", solve_by_enumeration, 0.02}, {"digit by digit", solve_by_digits, 0.02},
    {"linear algebra", solve_by_elimination, 8}, {"bit lifting", solve_by_lifting, 0.5},
    {"meet in the middle", solve_by_meeting, 2}, {"congruence", solve_by_congruence, 4},
    {"search", solve_by_descent, 0.15},          {"enumeration", enumerate_if_within_reach, 2},
};

typedef struct {
    Search *search;
    Problem *problems[2]; /* plain and merged */
    Trace *merged_trace;
    bool tried_merging, put_off_merging;
    double merging_seconds;
    bool smt_gave_up[2]; /* a quick try does not wait for Z3 twice on one trace */
    bool examined[2], out_of_reach[2];
    GPtrArray *past;
    GHashTable *offered;                 /* inputs */
    json_object *matches;                /* the templates that fit the branch */
    size_t order[G_N_ELEMENTS(methods)]; /* of the methods, as those would have it */
} Climb;

static bool out_of_time(const Search *search)
{
    return seconds_now() > search->deadline;
}

static bool offer(GBytes *input, const char *method, void *data)
{
    Climb *climb = data;
    if (out_of_time(climb->search) || !g_hash_table_add(climb->offered, g_bytes_ref(input)))
        return false;
    climb->search->offered++;
    return climb->search->func(input, method, climb->search->data);
}

static bool has_branches_on(const Problem *problem)
{
    for (unsigned i = 0; i < problem->index; i++) {
        const Event *event = trace_event(problem->trace, i);
        if (event->kind == EVENT_BRANCH && !event->too_narrow &&
            offsets_touch(problem->needed, graph_node(problem->graph, event->condition)))
            return true;
    }
    return false;
}

/* Worth a second trace only for a goal on several bytes that earlier branches looked at. */
static Problem *merged_problem(Climb *climb)
{
    const Search *search = climb->search;
    const Problem *plain = climb->problems[0];
    if (climb->tried_merging || plain->needed->len < 2 || !has_branches_on(plain))
        return climb->problems[1];
    climb->tried_merging = true;
    climb->put_off_merging =
        search->effort == EFFORT_QUICK && !search->is_repair && seconds_now() < search->engine->merging_resumes;
    if (climb->put_off_merging)
        return NULL;
    const Event *goal = trace_event(search->trace, search->index);
    Place place = trace_site(search->trace, goal)->place;
    double seconds = 0.25 + search->trace->seconds * (2 << 2 * search->effort);
    Trace *trace = climb->merged_trace = engine_trace(search->engine, search->trace->input, seconds, place, NULL);
    bool useful = false;
    for (unsigned i = 0; trace && i < trace->events->len; i++) {
        const Event *event = trace_event(trace, i);
        useful |= event->merged && !event->too_narrow &&
                  offsets_touch(plain->needed, graph_node(trace->graph, event->condition));
        if (useful && event->kind == goal->kind && event->execution == goal->execution &&
            trace_site(trace, event)->place == place)
            return climb->problems[1] = problem_new(trace, i, search->destination, search->restrictions);
    }
    return NULL;
}

static enum verdict ask_evaluation(const Climb *climb, Query *query, const char **method)
{
    const Search *search = climb->search;
    enum verdict verdict = VERDICT_UNKNOWN;
    for (size_t turn = 0; turn < G_N_ELEMENTS(methods) && verdict == VERDICT_UNKNOWN && !out_of_time(search); turn++) {
        size_t i = climb->order[turn];
        *method = methods[i].name;
        query->work = (int64_t)(budgets[search->effort].work * methods[i].share);
        query_reset(query);
        verdict = methods[i].solve(query);
    }
    return verdict;
}

static double smt_seconds(const Search *search, double most)
{
    return MIN(MIN(most, search->engine->smt_seconds), search->deadline - seconds_now());
}

static enum verdict ask_smt(const Search *search, Query *query)
{
    enum verdict verdict = VERDICT_UNKNOWN;
    bool floats = query->slice->has_floats;
    for (unsigned nested = floats; nested < 2 && verdict == VERDICT_UNKNOWN; nested++) {
        double seconds = smt_seconds(search, budgets[search->effort].smt_seconds);
        if (!floats || search->effort > EFFORT_QUICK)
            verdict = solve_by_z3(query, nested ? ENCODING_NESTED : ENCODING_NAMED, seconds, &search->engine->smt);
    }
    return verdict;
}

static bool ask(Climb *climb, Problem *problem, const GArray *free_offsets, const Rung *rung, unsigned wanted)
{
    Search *search = climb->search;
    double started = seconds_now();
    wanted &= search->is_brief ? EVALUATION : ~0u;
    QueryScope scope = {rung->merged, rung->keeping, free_offsets};
    g_autoptr(Query) query =
        query_history_rules_out(climb->past, scope) ? NULL : query_new(problem, free_offsets, rung->keeping);
    PastQuery *past = query && !query->hopeless ? query_history_enter(climb->past, query, scope) : NULL;
    if (!past || past->verdict != VERDICT_UNKNOWN || !(wanted &= ~past->methods))
        return false;
    query->deadline = search->deadline;
    const char *method = "bounds";
    enum verdict verdict = past->methods ? VERDICT_UNKNOWN : solve_by_bounds(query);
    if (verdict == VERDICT_UNKNOWN && wanted & EVALUATION)
        verdict = ask_evaluation(climb, query, &method);
    if (verdict == VERDICT_UNKNOWN && wanted & GLANCE && !query->slice->has_floats) {
        method = "Z3";
        verdict = solve_by_z3(query, ENCODING_NESTED, smt_seconds(search, budgets[search->effort].glance_seconds),
                              &search->engine->smt);
    }
    if (verdict == VERDICT_UNKNOWN && wanted & SMT && !climb->smt_gave_up[rung->merged]) {
        method = "Z3";
        verdict = ask_smt(search, query);
        climb->smt_gave_up[rung->merged] = verdict == VERDICT_UNKNOWN && search->effort == EFFORT_QUICK;
    }
    past->methods |= wanted;
    past->verdict = verdict;
    log_debug("rung %td: %u bytes, %u steps, %u checks: %s after %s, %.3f s", rung - ladder, query->count,
              query->slice->computed->len, query->checks->len,
              (const char *[]){"unknown", "found", "impossible"}[verdict], method, seconds_now() - started);
    if (verdict != VERDICT_FOUND)
        return false;
    g_autoptr(GBytes) input = query_answer(query, problem->trace->input);
    return offer(input, rung->bytes == STORED_SIDE ? "fix one side" : method, climb);
}

/* Whether no values of its bytes meet the goal, whatever the path, as far as that shows at once. */
static bool is_out_of_reach(Problem *problem)
{
    if (problem->needed->len == 0 || problem->needed->len > MAX_BOUNDED_BYTES)
        return false;
    g_autoptr(Query) query = query_new(problem, problem->needed, KEEP_NONE);
    query->work = (int64_t)(budgets[EFFORT_QUICK].work / 4);
    return query->hopeless || solve_by_bounds(query) == VERDICT_IMPOSSIBLE ||
           (query->count <= 2 && solve_by_enumeration(query) == VERDICT_IMPOSSIBLE);
}

static bool is_worth_climbing(Climb *climb, Problem *problem, bool merged)
{
    if (!climb->examined[merged])
        climb->out_of_reach[merged] = is_out_of_reach(problem);
    climb->examined[merged] = true;
    return !climb->out_of_reach[merged];
}

static bool climb_rung(Climb *climb, const Rung *rung)
{
    const Search *search = climb->search;
    Problem *problem = climb->problems[0];
    /* A repair that gives up the path only needs another repair. */
    if (search->is_repair && rung->bytes == WINDOWS && rung->keeping == KEEP_NONE)
        return false;
    if ((rung->methods & UNLESS_QUICK && search->effort == EFFORT_QUICK) ||
        (search->is_brief && (rung->merged || !(rung->methods & EVALUATION || rung->bytes == LENGTH))))
        return false;
    if (rung->bytes == LENGTH)
        return resize_for_length(problem, offer, climb);
    if (rung->merged && rung->bytes == STORED_SIDE) {
        g_autoptr(GPtrArray) plain_sides = problem_stored_sides(problem);
        if (plain_sides->len == 0)
            return false;
    }
    if (rung->merged && !(problem = merged_problem(climb)))
        return false;
    if (rung - ladder >= STORED_RUNGS && !is_worth_climbing(climb, problem, rung->merged))
        return false;
    g_autoptr(GPtrArray) sets = rung->bytes == STORED_SIDE
                                    ? problem_stored_sides(problem)
                                    : problem_windows(problem, budgets[search->effort].window_bytes);
    if (rung->bytes == WIDEST)
        return sets->len > 0 && ask(climb, problem, sets->pdata[sets->len - 1], rung, GLANCE);
    /* Under guards, only the likelier side is worth a try. */
    if (rung->bytes == STORED_SIDE && rung->keeping == KEEP_ALL)
        g_ptr_array_set_size(sets, (int)MIN(sets->len, 1));
    unsigned equated = literals_equated_bits(problem->graph, problem->goal), for_smt_so_far = 0;
    for (unsigned i = 0; i < sets->len && !out_of_time(search); i++) {
        /* Z3 gets the largest window, and the smallest that have as many bits as the goal fixes. */
        bool roomy = rung->bytes == STORED_SIDE || 8 * ((const GArray *)sets->pdata[i])->len >= MIN(equated, 64);
        bool for_smt = i + 1 == sets->len || (roomy && ++for_smt_so_far < budgets[search->effort].smt_windows);
        if (ask(climb, problem, g_ptr_array_index(sets, i), rung, rung->methods & (for_smt ? ~0u : EVALUATION)))
            return true;
    }
    return false;
}

static int by_preference(gconstpointer a, gconstpointer b, gpointer matches)
{
    unsigned x = preference_rank(matches, methods[*(const size_t *)a].name);
    unsigned y = preference_rank(matches, methods[*(const size_t *)b].name);
    return (x > y) - (x < y);
}

/* The brief enumeration stays first: it also shows at once that most small problems have no answer. */
static void order_methods(Climb *climb)
{
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++)
        climb->order[i] = i;
    g_qsort_with_data(climb->order + 1, G_N_ELEMENTS(methods) - 1, sizeof *climb->order, by_preference, climb->matches);
}

/* Z3 has rungs of its own. A template may be wrong, so they get half of the time at most. */
static bool climb_to_preferred_smt(Climb *climb)
{
    if (preference_rank(climb->matches, "Z3") > 0)
        return false;
    Search *search = climb->search;
    double deadline = search->deadline;
    search->deadline -= (deadline - seconds_now()) / 2;
    bool stopped = false;
    for (const Rung *rung = ladder; rung < ladder + G_N_ELEMENTS(ladder) && !stopped; rung++)
        stopped = rung->methods == SMT && !rung->merged && climb_rung(climb, rung);
    search->deadline = deadline;
    return stopped;
}

static bool climb_timed(Climb *climb, const Rung *rung)
{
    double started = seconds_now();
    bool stopped = climb_rung(climb, rung);
    climb->merging_seconds += rung->merged ? seconds_now() - started : 0;
    return stopped;
}

/* In a large program, merging is dear and seldom helps. After the first failures, quick tries give it a share. */
static void charge_for_merging(Engine *engine, double seconds)
{
    engine->merging_resumes =
        MAX(engine->merging_resumes, seconds_now() - seconds - MERGING_CREDIT_SECONDS / MERGING_SHARE) +
        seconds / MERGING_SHARE;
}

static bool climb_ladder(Search *search, Problem *plain, size_t rungs)
{
    g_autoptr(GPtrArray) past = query_history_new();
    g_autoptr(GHashTable) offered =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_autoptr(json_object) matches = preference_for(search->engine->request, search->trace, search->index);
    Climb climb = {.search = search, .problems = {plain}, .past = past, .offered = offered, .matches = matches};
    order_methods(&climb);
    bool stopped = false;
    for (size_t i = 0; i < rungs && !stopped && !out_of_time(search); i++)
        stopped = (i == STORED_RUNGS && climb_to_preferred_smt(&climb)) || climb_timed(&climb, &ladder[i]);
    if (!stopped && search->effort == EFFORT_QUICK)
        charge_for_merging(search->engine, climb.merging_seconds);
    search->undecided = out_of_time(search) || climb.put_off_merging ||
                        (plain->needed->len > budgets[search->effort].window_bytes && !climb.out_of_reach[0]) ||
                        query_history_leaves_doubt(past);
    problem_free(climb.problems[1]);
    trace_free(climb.merged_trace);
    return stopped;
}

/* A length or offset that must be larger does best as small as it may be. */
static bool offer_least(Search *search)
{
    g_autoptr(Problem) tight =
        problem_new_without_path(search->trace, search->index, search->destination, search->restrictions);
    if (!problem_tighten(tight))
        return false;
    problem_add_path(tight);
    return climb_ladder(search, tight, 1);
}

bool candidates_offer(Search *search)
{
    if (!search->is_repair && offer_least(search))
        return true;
    g_autoptr(Problem) plain = problem_new(search->trace, search->index, search->destination, search->restrictions);
    return climb_ladder(search, plain, G_N_ELEMENTS(ladder));
}

bool candidates_offer_stored(Search *search)
{
    g_autoptr(Problem) plain =
        problem_new_without_path(search->trace, search->index, search->destination, search->restrictions);
    return climb_ladder(search, plain, 1);
}

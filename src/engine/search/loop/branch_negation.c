#include "engine/search/loop/branch_negation.h"

#include "common/base/duration.h"
#include "common/base/log.h"
#include "common/records/template.h"
#include "engine/blockers/condition_tags.h"
#include "engine/search/loop/input_resizing.h"
#include "engine/solver/byte_windows.h"
#include "engine/solver/counters.h"
#include "engine/solver/methods/method_table.h"
#include "engine/solver/methods/methods.h"
#include "engine/solver/query_history.h"

enum { MAX_BOUNDED_BYTES = 256, LENGTH_CANDIDATES = 3 };
#define MERGING_SHARE 0.15
#define MERGING_CREDIT_SECONDS 1.0

enum free_bytes { STORED_SIDE, SHARED_FIELDS, EACH_WINDOW, WIDEST_WINDOW, INPUT_LENGTH };

/* One kind of query about the branch. */
typedef struct {
    enum free_bytes bytes;
    bool merged; /* on a second trace, in which short diamonds are merged into if-then-else */
    enum keeping keeping;
    unsigned methods; /* a set of enum method_class */
    enum effort least_effort;
} Stage;

/* The first stages cost so little that no template puts Z3 before them. */
enum { STORED_STAGES = 4 };
/* These change bytes, and keep all of the path but its checksums. */
enum { STAGES_ON_THE_PATH = 7 };

// clang-format off
static const Stage stages[] = {
    {STORED_SIDE,   false, KEEP_ALL,           METHODS_EVALUATION,              EFFORT_SWEEP},
    {SHARED_FIELDS, false, KEEP_BUT_LONG_CHECKSUMS, METHODS_SYSTEMS,            EFFORT_QUICK},
    {STORED_SIDE,   false, KEEP_BUT_CHECKSUMS, METHODS_EVALUATION | METHODS_Z3, EFFORT_QUICK},
    {STORED_SIDE,   true,  KEEP_BUT_CHECKSUMS, METHODS_EVALUATION | METHODS_Z3, EFFORT_QUICK},
    {WIDEST_WINDOW, false, KEEP_BUT_CHECKSUMS, METHODS_BRIEF_Z3,                EFFORT_STEADY},
    {EACH_WINDOW,   false, KEEP_ALL,           METHODS_EVALUATION,              EFFORT_SWEEP},
    {EACH_WINDOW,   false, KEEP_BUT_CHECKSUMS, METHODS_EVALUATION,              EFFORT_QUICK},
    {INPUT_LENGTH,  false, KEEP_NONE,          METHODS_EVALUATION,              EFFORT_SWEEP},
    {WIDEST_WINDOW, true,  KEEP_BUT_CHECKSUMS, METHODS_BRIEF_Z3,                EFFORT_STEADY},
    {EACH_WINDOW,   true,  KEEP_ALL,           METHODS_EVALUATION,              EFFORT_QUICK},
    {EACH_WINDOW,   true,  KEEP_BUT_CHECKSUMS, METHODS_EVALUATION,              EFFORT_QUICK},
    {WIDEST_WINDOW, false, KEEP_BUT_CHECKSUMS, METHODS_BRIEF_Z3,                EFFORT_QUICK},
    {EACH_WINDOW,   false, KEEP_ALL,           METHODS_Z3,                      EFFORT_QUICK},
    {EACH_WINDOW,   false, KEEP_BUT_CHECKSUMS, METHODS_Z3,                      EFFORT_QUICK},
    {WIDEST_WINDOW, true,  KEEP_BUT_CHECKSUMS, METHODS_BRIEF_Z3,                EFFORT_QUICK},
    {EACH_WINDOW,   true,  KEEP_ALL,           METHODS_Z3,                      EFFORT_QUICK},
    {EACH_WINDOW,   true,  KEEP_BUT_CHECKSUMS, METHODS_Z3,                      EFFORT_QUICK},
    {STORED_SIDE,   false, KEEP_NONE,          METHODS_EVALUATION,              EFFORT_SWEEP},
    {EACH_WINDOW,   false, KEEP_NONE,          METHODS_EVALUATION | METHODS_Z3, EFFORT_SWEEP},
};
// clang-format on

/* What the stages have learnt of the branch on one of its two traces. */
typedef struct {
    Problem *problem;
    bool z3_gave_up; /* a quick attempt does not wait for Z3 twice on one trace */
    bool examined, out_of_reach;
} Formulation;

typedef struct {
    Negation *negation;
    Formulation plain, merged;
    Trace *merged_trace;
    bool tried_merging, put_off_merging;
    double merging_seconds;
    GPtrArray *history;  /* of PastQuery */
    GHashTable *offered; /* of GBytes */
    MethodOptions options;
} Progress;

static bool offer(Progress *progress, GBytes *input, const char *method)
{
    Negation *negation = progress->negation;
    if (budget_is_spent(negation->budget) || !g_hash_table_add(progress->offered, g_bytes_ref(input)))
        return false;
    negation->offered++;
    return negation->func(input, method, negation->data);
}

static bool has_branches_on(const Problem *problem)
{
    for (unsigned i = 0; i < problem->index; i++) {
        const Event *event = trace_event(problem->trace, i);
        if (event->kind == EVENT_BRANCH && offsets_touch(problem->needed, graph_node(problem->graph, event->condition)))
            return true;
    }
    return false;
}

/* State merging needs a second trace, which pays only for a goal on several bytes that earlier branches read. */
static void merge_paths(Progress *progress)
{
    const Negation *negation = progress->negation;
    const Problem *plain = progress->plain.problem;
    if (progress->tried_merging || plain->needed->len < 2 || !has_branches_on(plain))
        return;
    progress->tried_merging = true;
    progress->put_off_merging = negation->budget.effort == EFFORT_QUICK && !negation->is_repair &&
                                seconds_now() < negation->engine->merging_resumes;
    if (progress->put_off_merging)
        return;
    const Event *branch = trace_event(negation->trace, negation->index);
    Place place = trace_site(negation->trace, branch)->place;
    double seconds = 0.25 + negation->trace->seconds * budget_limits(negation->budget)->merging_traces;
    Trace *trace = progress->merged_trace =
        engine_trace(negation->engine, negation->trace->input, seconds, place, NULL);
    bool useful = false;
    for (unsigned i = 0; trace && i < trace->events->len && !progress->merged.problem; i++) {
        const Event *event = trace_event(trace, i);
        useful |= event->merged && event_steers(event) &&
                  offsets_touch(plain->needed, graph_node(trace->graph, event->condition));
        if (useful && event->kind == branch->kind && event->execution == branch->execution &&
            trace_site(trace, event)->place == place)
            progress->merged.problem = problem_new(trace, i, negation->destination, negation->restrictions);
    }
}

static bool ask(Progress *progress, const Stage *stage, const GArray *free_offsets, unsigned methods)
{
    Negation *negation = progress->negation;
    Formulation *formulation = stage->merged ? &progress->merged : &progress->plain;
    double started = seconds_now();
    methods &= negation->is_brief ? METHODS_EVALUATION : ~0u;
    QueryScope scope = {stage->merged, stage->keeping, free_offsets};
    g_autoptr(Query) query = query_history_rules_out(progress->history, scope)
                                 ? NULL
                                 : query_new(formulation->problem, free_offsets, stage->keeping);
    PastQuery *past = query && !query->hopeless ? query_history_enter(progress->history, query, scope) : NULL;
    if (!past || past->verdict != VERDICT_UNKNOWN || !(methods & ~past->methods))
        return false;
    methods = (methods | METHODS_BOUNDS) & ~past->methods;
    past->methods |= methods;
    methods &= formulation->z3_gave_up ? ~(unsigned)METHODS_Z3 : ~0u;
    query->budget = negation->budget;
    const char *method = "bounds";
    past->verdict = methods_solve(query, methods, &progress->options, &method);
    formulation->z3_gave_up |=
        methods & METHODS_Z3 && past->verdict == VERDICT_UNKNOWN && negation->budget.effort == EFFORT_QUICK;
    if (!negation->path)
        log_debug("stage %td: %u bytes, %u steps, %u checks: %s after %s, %.3f s", stage - stages, query->count,
                  query->slice->computed->len, query->checks->len,
                  (const char *[]){"unknown", "found", "impossible"}[past->verdict], method, seconds_now() - started);
    if (past->verdict != VERDICT_FOUND)
        return false;
    if (stage->bytes == STORED_SIDE) {
        Counter *counter = counter_of(negation->engine->methods, method = "fix one side");
        counter->tries++;
        counter->wins++;
    }
    g_autoptr(GBytes) input = query_answer(query, negation->trace->input);
    return offer(progress, input, method);
}

/* Whether no values of its bytes meet the goal, whatever the path, as far as that shows at once. */
static bool is_out_of_reach(Problem *problem)
{
    if (problem->needed->len == 0 || problem->needed->len > MAX_BOUNDED_BYTES)
        return false;
    g_autoptr(Query) query = query_new(problem, problem->needed, KEEP_NONE);
    query->work = (int64_t)(budget_limits((Budget){.effort = EFFORT_QUICK})->work / 4);
    return query->hopeless || solve_by_bounds(query) == VERDICT_IMPOSSIBLE ||
           (query->count <= 2 && solve_by_enumeration(query) == VERDICT_IMPOSSIBLE);
}

static bool is_within_reach(Formulation *formulation)
{
    if (!formulation->examined)
        formulation->out_of_reach = is_out_of_reach(formulation->problem);
    formulation->examined = true;
    return !formulation->out_of_reach;
}

/* The length changes at the end, with new bytes that repeat the last ones or are zero, or else before a trailer. */
static bool offer_lengths(Progress *progress)
{
    GBytes *input = progress->negation->trace->input;
    size_t size = g_bytes_get_size(input),
           length = resize_find_length(progress->plain.problem, progress->negation->budget);
    for (unsigned way = 0; length > 0 && way < LENGTH_CANDIDATES; way++) {
        g_autoptr(GBytes) candidate = resize_at(input, length, way < 2 ? size : size / 2, way != 1);
        if (offer(progress, candidate, "length"))
            return true;
    }
    return false;
}

static bool stage_applies(const Progress *progress, const Stage *stage)
{
    const Negation *negation = progress->negation;
    /* A repair that gives up the path only needs another repair. */
    if (negation->is_repair && stage->bytes == EACH_WINDOW && stage->keeping == KEEP_NONE)
        return false;
    if (negation->budget.effort < stage->least_effort ||
        (negation->is_brief && (stage->merged || !(stage->methods & METHODS_EVALUATION))))
        return false;
    g_autoptr(GPtrArray) sides =
        stage->merged && stage->bytes == STORED_SIDE ? problem_stored_sides(progress->plain.problem) : NULL;
    return !sides || sides->len > 0;
}

static bool run_stage(Progress *progress, const Stage *stage)
{
    if (!stage_applies(progress, stage))
        return false;
    if (stage->bytes == INPUT_LENGTH)
        return offer_lengths(progress);
    if (stage->merged)
        merge_paths(progress);
    Formulation *formulation = stage->merged ? &progress->merged : &progress->plain;
    Problem *problem = formulation->problem;
    if (!problem || (stage - stages >= STORED_STAGES && !progress->negation->path && !is_within_reach(formulation)))
        return false;
    const Budget *budget = &progress->negation->budget;
    g_autoptr(GPtrArray) sets = stage->bytes == STORED_SIDE ? problem_stored_sides(problem)
                                : stage->bytes == SHARED_FIELDS
                                    ? problem_system(problem, budget_limits(*budget)->window_bytes)
                                    : problem_windows(problem, budget_limits(*budget)->window_bytes);
    if (stage->bytes == WIDEST_WINDOW)
        return sets->len > 0 && ask(progress, stage, sets->pdata[sets->len - 1], stage->methods);
    /* While checksums are kept, only the likelier side is worth a query. */
    if (stage->bytes == STORED_SIDE && stage->keeping == KEEP_ALL)
        g_ptr_array_set_size(sets, (int)MIN(sets->len, 1));
    unsigned equated = literals_equated_bits(problem->graph, problem->goal), z3_windows = 0;
    for (unsigned i = 0; i < sets->len && !budget_is_spent(*budget); i++) {
        /* Z3 gets the largest window, and the smallest ones that have as many bits as the goal fixes. */
        bool roomy = stage->bytes == STORED_SIDE || 8 * ((const GArray *)sets->pdata[i])->len >= MIN(equated, 64);
        bool for_z3 = i + 1 == sets->len || (roomy && ++z3_windows < budget_limits(*budget)->z3_windows);
        if (ask(progress, stage, sets->pdata[i], stage->methods & (for_z3 ? ~0u : METHODS_EVALUATION)))
            return true;
    }
    return false;
}

/* A template may be wrong, so the stages of Z3 that it brings forward get half of the time at most. */
static bool run_z3_stages_early(Progress *progress)
{
    Budget *budget = &progress->negation->budget, whole = *budget;
    budget->deadline -= budget_seconds_left(whole) / 2;
    bool stopped = false;
    for (const Stage *stage = stages; stage < stages + G_N_ELEMENTS(stages) && !stopped; stage++)
        stopped = stage->methods == METHODS_Z3 && !stage->merged && run_stage(progress, stage);
    *budget = whole;
    return stopped;
}

/* In a large program, merging is dear and seldom helps, so after its first failures it gets only a share of the time.
 */
static void charge_for_merging(Engine *engine, double seconds)
{
    engine->merging_resumes =
        MAX(engine->merging_resumes, seconds_now() - seconds - MERGING_CREDIT_SECONDS / MERGING_SHARE) +
        seconds / MERGING_SHARE;
}

/* The job's templates that match the branch, best first; NULL if the job has none. */
static json_object *matching_templates(const Negation *negation)
{
    const json_object *request = negation->engine->request;
    if (negation->path || json_count(json_member(request, "templates")) == 0)
        return NULL;
    json_object *matches = templates_for_blocker(request, condition_tags_at(negation->trace, negation->index));
    const json_object *best = json_object_array_get_idx(matches, 0);
    if (best)
        log_debug("template %s matches at %.2f, and names %s", json_text(best, "name"), json_number(best, "similarity"),
                  json_text(best, "method"));
    return matches;
}

static bool run_stages(Negation *negation, Problem *plain, size_t count)
{
    g_autoptr(GPtrArray) history = query_history_new();
    g_autoptr(GHashTable) offered =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_autoptr(json_object) templates = matching_templates(negation);
    Progress progress = {
        negation, .plain.problem = plain, .history = history, .offered = offered,
        .options = {&negation->engine->z3, templates, negation->engine->methods, negation->engine->verdicts}};
    bool stopped = false;
    for (size_t i = 0; i < count && !stopped && !budget_is_spent(negation->budget); i++) {
        stopped = i == STORED_STAGES && methods_prefer_z3(&progress.options) && run_z3_stages_early(&progress);
        double started = seconds_now();
        stopped = stopped || run_stage(&progress, &stages[i]);
        progress.merging_seconds += stages[i].merged ? seconds_now() - started : 0;
    }
    if (!stopped && negation->budget.effort == EFFORT_QUICK)
        charge_for_merging(negation->engine, progress.merging_seconds);
    bool too_wide = plain->needed->len > budget_limits(negation->budget)->window_bytes && !progress.plain.out_of_reach;
    negation->undecided = budget_is_spent(negation->budget) || progress.put_off_merging || too_wide ||
                          query_history_leaves_doubt(history);
    problem_free(progress.merged.problem);
    trace_free(progress.merged_trace);
    return stopped;
}

/* A length or offset that must be larger does best as small as it may be. */
static bool solve_tightened(Negation *negation, const Problem *problem)
{
    Problem tight;
    for (unsigned way = 0; !negation->is_repair && problem_tighten(problem, way, &tight); way++) {
        g_autoptr(GArray) literals = tight.literals;
        if (run_stages(negation, &tight, 1))
            return true;
    }
    return false;
}

bool negation_solve(Negation *negation)
{
    g_autoptr(Problem) problem =
        negation->path ? problem_new_nearby(negation->path, negation->trace, negation->index, negation->destination)
                       : problem_new(negation->trace, negation->index, negation->destination, negation->restrictions);
    return solve_tightened(negation, problem) || run_stages(negation, problem, G_N_ELEMENTS(stages));
}

bool negation_solve_stored(Negation *negation)
{
    g_autoptr(Problem) problem =
        problem_new_without_path(negation->trace, negation->index, negation->destination, negation->restrictions);
    return run_stages(negation, problem, 1);
}

bool negation_solve_moving(Negation *negation, const GArray *conditions)
{
    g_autoptr(Problem) problem =
        problem_new_with(conditions, negation->trace, negation->index, negation->destination, negation->restrictions);
    problem->moves_bytes = true;
    return solve_tightened(negation, problem) || run_stages(negation, problem, STAGES_ON_THE_PATH);
}

#include "engine/search/exploration.h"

#include "common/base/duration.h"
#include "common/base/log.h"
#include "engine/process/replay.h"
#include "engine/search/agenda.h"
#include "engine/search/splice.h"
#include "engine/search/variants.h"
#include "engine/search/worked_example.h"

enum { MAX_PIECES = 48, MAX_CHAIN = 64, MAX_SPLICES_IN_A_CHAIN = 16, MAX_VARIED_IN_A_CHAIN = 4 };
#define CHAIN_SECONDS 2.0
#define FREE_SPLICING_SECONDS 1.0
#define VARYING_SECONDS 0.1 /* for one turn, beside the time of VARYING_TRACES */
#define VARYING_TRACES 30

typedef struct {
    GBytes *input;
    const Lead *lead;
    unsigned variants_tried;
} Solved;

struct Explorer {
    Solver *solver;
    const Address *address;
    const ExploreListener *listener;
    Survey *survey;
    Agenda *agenda;
    GPtrArray *inputs;         /* of GBytes: those given */
    GHashTable *paths;         /* GBytes -> where it is stored */
    GHashTable *matched_loops; /* of Place */
    GArray *pieces;            /* of Piece: material for splicing */
    unsigned splices;          /* the pairs of pieces tried, in the order of splice_next() */
    GArray *unvaried;          /* of Solved */
    Trace *recent;             /* often the next task's too */
    GBytes *proposal;
    unsigned solutions;
    bool stopped;
};

Explorer *explorer_new(Solver *solver, const Address *address, const ExploreListener *listener)
{
    Explorer *explorer = g_new0(Explorer, 1);
    *explorer = (Explorer){solver, address, listener, .survey = survey_new(solver->launcher->modules)};
    explorer->agenda = agenda_new(explorer->survey);
    explorer->inputs = g_ptr_array_new();
    explorer->paths = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free);
    explorer->matched_loops = g_hash_table_new(NULL, NULL);
    explorer->pieces = g_array_new(false, false, sizeof(Piece));
    explorer->unvaried = g_array_new(false, false, sizeof(Solved));
    return explorer;
}

void explorer_free(Explorer *explorer)
{
    if (!explorer)
        return;
    agenda_free(explorer->agenda);
    survey_free(explorer->survey);
    g_ptr_array_unref(explorer->inputs);
    g_hash_table_unref(explorer->paths);
    g_hash_table_unref(explorer->matched_loops);
    g_array_unref(explorer->pieces);
    g_array_unref(explorer->unvaried);
    trace_free(explorer->recent);
    g_free(explorer);
}

static bool may_go_on(const Explorer *explorer)
{
    return !explorer->stopped && explorer->solutions < EXPLORE_MAX_SOLUTIONS &&
           seconds_now() < explorer->solver->deadline;
}

static void describe(const Explorer *explorer, const Sighting *sighting)
{
    if (!sighting->lead->witness || sighting_breadth(sighting) > sighting->lead->breadth)
        lead_describe(sighting, g_hash_table_lookup(explorer->paths, sighting->trace->input));
}

static void on_sighting(const Sighting *sighting, void *data)
{
    Explorer *explorer = data;
    describe(explorer, sighting);
    if (explorer->address && !address_matches(explorer->address, explorer->survey->modules, sighting->lead))
        return;
    Task *task = agenda_add(explorer->agenda, sighting);
    if (task)
        task->from_solution = explorer->solutions > 0;
}

/* Takes the path. False for an input that is known already. */
static bool adopt(Explorer *explorer, const Trace *trace, char *path)
{
    if (g_hash_table_contains(explorer->paths, trace->input)) {
        g_free(path);
        return false;
    }
    g_hash_table_insert(explorer->paths, g_bytes_ref(trace->input), path);
    survey_add(explorer->survey, trace, on_sighting, explorer);
    return true;
}

void explorer_add_input(Explorer *explorer, Trace *trace, const char *path)
{
    if (adopt(explorer, trace, g_strdup(path)))
        g_ptr_array_add(explorer->inputs, trace->input);
    if (explorer->recent)
        trace_free(trace);
    else
        explorer->recent = trace;
}

static void add_piece(Explorer *explorer, GBytes *input, GBytes *parent)
{
    if (explorer->pieces->len < MAX_PIECES)
        g_array_append_vals(explorer->pieces, &(Piece){input, parent}, 1);
}

static int find_taking_event(const Side *side, const Trace *trace)
{
    for (unsigned i = 0; trace && i < trace->events->len; i++) {
        const Event *event = trace_event(trace, i);
        if (side_is_decided_by(side, trace, event) && trace_destination(trace, event) == side->destination)
            return (int)i;
    }
    return -1;
}

/* Returns whether the input was new, and so is kept. */
static bool announce(Explorer *explorer, const Trace *trace, const Lead *lead, Rank rank, const char *method,
                     GBytes *parent)
{
    g_autoptr(Blocker) blocker = rank_blocker(explorer->agenda->ranker, lead, rank);
    int index = find_taking_event(&lead->side, trace);
    g_autofree char *example = index >= 0 ? example_of_event(trace, (unsigned)index) : NULL;
    char *path = explorer->listener->on_solution(trace->input, method, example, blocker, explorer->listener->data);
    explorer->stopped |= !path;
    explorer->solutions++;
    if (!path || !adopt(explorer, trace, path))
        return false;
    if (rank.new_edge && !lead->in_runtime && trace->ending != ENDING_TIMED_OUT)
        add_piece(explorer, trace->input, parent);
    return true;
}

/* The blocker that a new edge was, if it was one. */
static const Lead *lead_for_edge(const Explorer *explorer, const Trace *trace, const Side *edge)
{
    for (unsigned i = 0; i < trace->events->len; i++) {
        const Event *event = trace_event(trace, i);
        if (event->kind != EVENT_BRANCH || trace_site(trace, event)->place != edge->place)
            continue;
        Side side = side_of(trace, event, trace_destination(trace, event));
        const Lead *lead = g_hash_table_lookup(explorer->survey->leads, &side);
        if (side.destination == edge->destination && lead && lead->witness)
            return lead;
    }
    return NULL;
}

static bool is_confirmed(const Explorer *explorer, const Trace *trace, const Side *side)
{
    return confirm_branch(explorer->solver->launcher, trace->input, side->place, side->destination,
                          seconds_now() + 1 + trace->seconds);
}

static void keep_if_new(Explorer *explorer, const Trace *trace, const char *method)
{
    Side edge;
    if (!may_go_on(explorer) || !survey_find_new_edge(explorer->survey, trace, &edge) ||
        !is_confirmed(explorer, trace, &edge))
        return;
    Lead unforeseen = {.side = edge, .condition = "a state that earlier branches set", .bytes = ""};
    const Lead *lead = lead_for_edge(explorer, trace, &edge);
    lead = lead ? lead : &unforeseen;
    announce(explorer, trace, lead, rank_lead(explorer->agenda->ranker, lead), method, NULL);
}

static void on_miss(const Trace *trace, void *explorer)
{
    keep_if_new(explorer, trace, "by-product");
}

/* Goes through the pairs (0,1), (1,0), (0,2), (2,0), (1,2)..., so that new pieces only add to the end. */
static bool splice_next(Explorer *explorer)
{
    unsigned later = 1, earlier = explorer->splices / 2;
    for (; earlier >= later; later++)
        earlier -= later;
    if (later >= explorer->pieces->len)
        return false;
    bool swapped = explorer->splices++ % 2;
    g_autoptr(GPtrArray) splices = splice_pieces(&g_array_index(explorer->pieces, Piece, swapped ? later : earlier),
                                                 &g_array_index(explorer->pieces, Piece, swapped ? earlier : later));
    for (unsigned i = 0; i < splices->len; i++) {
        if (g_hash_table_contains(explorer->paths, splices->pdata[i]))
            continue;
        g_autoptr(Trace) trace = solver_trace(explorer->solver, splices->pdata[i], 1, 0, NULL);
        if (trace)
            keep_if_new(explorer, trace, "splice");
    }
    return true;
}

static const Trace *trace_of(Explorer *explorer, GBytes *input, double seconds)
{
    if (!explorer->recent || !g_bytes_equal(explorer->recent->input, input)) {
        g_clear_pointer(&explorer->recent, trace_free);
        explorer->recent = solver_trace(explorer->solver, input, seconds, 0, NULL);
    }
    return explorer->recent;
}

/* One that takes no new edge but shows a new blocker is another solution of the same check. */
static void keep_variant(Explorer *explorer, const Trace *variant, const Lead *lead)
{
    if (variant)
        keep_if_new(explorer, variant, "variant");
    if (variant && may_go_on(explorer) && survey_finds_new_choice(explorer->survey, variant) &&
        !g_hash_table_contains(explorer->paths, variant->input) && is_confirmed(explorer, variant, &lead->side))
        announce(explorer, variant, lead, rank_lead(explorer->agenda->ranker, lead), "variant", NULL);
}

static void match_whole_loop(Explorer *explorer, const Trace *trace, unsigned index, const Lead *lead)
{
    if (!g_hash_table_add(explorer->matched_loops, GSIZE_TO_POINTER(lead->side.place)))
        return;
    g_autoptr(Trace) matched = attempt_every_pass(explorer->solver, trace, index);
    keep_variant(explorer, matched, lead);
}

/* The newest solution goes first, as it has come furthest. */
static bool vary_next(Explorer *explorer)
{
    if (explorer->unvaried->len == 0)
        return false;
    Solved solved = g_array_index(explorer->unvaried, Solved, explorer->unvaried->len - 1);
    g_array_set_size(explorer->unvaried, explorer->unvaried->len - 1);
    const Trace *trace = trace_of(explorer, solved.input, TRACE_MAX_SECONDS);
    int index = find_taking_event(&solved.lead->side, trace);
    if (index < 0)
        return true;
    double turn = VARYING_SECONDS + VARYING_TRACES * trace->seconds;
    double deadline = MIN(seconds_now() + turn, explorer->solver->deadline);
    if (solved.variants_tried == 0)
        match_whole_loop(explorer, trace, (unsigned)index, solved.lead);
    g_autoptr(GPtrArray) variants = variants_of(trace, (unsigned)index);
    while (solved.variants_tried < variants->len && seconds_now() < deadline) {
        GBytes *variant = variants->pdata[solved.variants_tried++];
        /* One that cannot be repaired must leave time for the others. */
        double share = MIN(seconds_now() + turn / 3, explorer->solver->deadline);
        g_autoptr(Trace) varied =
            attempt_variant(explorer->solver, trace, (unsigned)index, &solved.lead->side, variant, share);
        keep_variant(explorer, varied, solved.lead);
    }
    if (solved.variants_tried < variants->len)
        g_array_prepend_val(explorer->unvaried, solved);
    return true;
}

static int find_task_event(const Task *task, const Trace *trace)
{
    for (unsigned i = 0; trace && i < trace->events->len; i++) {
        const Event *event = trace_event(trace, i);
        if (event->execution == task->execution && side_is_decided_by(&task->lead->side, trace, event))
            return (int)i;
    }
    return trace ? side_find_event(&task->lead->side, trace) : -1;
}

static bool work(Explorer *explorer, Task *task)
{
    const Lead *lead = task->lead;
    const Trace *trace = trace_of(explorer, task->input, task->trace_seconds);
    int index = find_task_event(task, trace);
    log_debug("effort %d on %#" G_GINT64_MODIFIER "x, bucket %d, score %.1f: %s", task->effort,
              place_address(lead->side.place), (int)lead->side.bucket, task->rank.score, lead->condition);
    Outcome outcome = {.exhausted = true};
    if (index >= 0 && explorer->proposal)
        outcome = attempt_proposal(explorer->solver, trace, (unsigned)index, &lead->side,
                                   g_steal_pointer(&explorer->proposal));
    else if (index >= 0)
        outcome =
            attempt_side(explorer->solver, trace, (unsigned)index, &lead->side, task->effort, task->rank.new_edge);
    else if (may_go_on(explorer))
        outcome.reason = g_strdup("its input no longer reaches it; the target may depend on time or randomness");
    task->failures[task->effort] += !outcome.solved;
    task->effort = outcome.solved || outcome.exhausted ? EFFORTS : task->effort + 1;
    if (outcome.solved) {
        g_clear_pointer(&task->reason, g_free);
        if (announce(explorer, outcome.solved, lead, task->rank, outcome.method, task->input) &&
            outcome.solved->ending != ENDING_TIMED_OUT)
            g_array_append_vals(explorer->unvaried, &(Solved){.input = outcome.solved->input, .lead = lead}, 1);
        trace_free(explorer->recent);
        explorer->recent = outcome.solved;
    } else if (outcome.reason && (!task->reason || may_go_on(explorer))) {
        /* A try that the deadline cut short says less than the one before. */
        g_free(task->reason);
        task->reason = g_steal_pointer(&outcome.reason);
    }
    g_free(outcome.reason);
    return outcome.solved;
}

static int by_falling_score(gconstpointer a, gconstpointer b)
{
    const Task *x = *(Task *const *)a, *y = *(Task *const *)b;
    return (x->rank.score < y->rank.score) - (x->rank.score > y->rank.score);
}

static void report_failures(Explorer *explorer)
{
    g_autoptr(GHashTable) reported = g_hash_table_new(NULL, NULL);
    g_ptr_array_sort(explorer->agenda->tasks, by_falling_score);
    for (unsigned i = 0; i < explorer->agenda->tasks->len; i++) {
        const Task *task = g_ptr_array_index(explorer->agenda->tasks, i);
        if (!task->reason || survey_has_taken(explorer->survey, &task->lead->side) ||
            !g_hash_table_add(reported, task->lead))
            continue;
        g_autoptr(Blocker) blocker = rank_blocker(explorer->agenda->ranker, task->lead, task->rank);
        explorer->listener->on_failure(task->reason, blocker, explorer->listener->data);
    }
}

static bool is_major_retry(const Task *task, const void *data G_GNUC_UNUSED)
{
    return task->effort > EFFORT_QUICK && task->rank.severity <= SEVERITY_HIGH && task->rank.new_edge &&
           task->lead->difficulty != DIFFICULTY_TANGLED;
}

bool explorer_take_all(Explorer *explorer)
{
    explorer->solver->on_miss = explorer->address ? NULL : on_miss;
    explorer->solver->on_miss_data = explorer;
    double spent[2] = {0}; /* on quick tries, and on harder ones */
    double splicing = 0, varying = 0;
    while (may_go_on(explorer)) {
        Task *task = agenda_next(explorer->agenda, NULL, NULL);
        /* A splice is cheaper than a try, and likelier to gain than one that promises no new edge. */
        bool promising = task && task->effort == EFFORT_QUICK && (task->rank.new_edge || task->last_check);
        double started = seconds_now(), share = task ? (spent[0] + spent[1]) / 4 : G_MAXDOUBLE;
        if (!promising && !explorer->address && splicing - FREE_SPLICING_SECONDS <= share && splice_next(explorer)) {
            splicing += seconds_now() - started;
            continue;
        }
        if (!promising && !explorer->address && varying <= share && vary_next(explorer)) {
            varying += seconds_now() - started;
            continue;
        }
        /* A large program never runs out of quick tries, so the main blockers get a share for harder ones. */
        Task *retry = task && !task->last_check && spent[1] + 0.5 < spent[0] / 2
                          ? agenda_next(explorer->agenda, is_major_retry, NULL)
                          : NULL;
        task = retry && retry->effort < EFFORT_FULL ? retry : task;
        if (!task)
            break;
        double *account = &spent[task->effort > EFFORT_QUICK];
        work(explorer, task);
        *account += seconds_now() - started;
    }
    explorer->solver->on_miss = NULL;
    report_failures(explorer);
    return explorer->agenda->tasks->len > 0;
}

static bool is_of_lead(const Task *task, const void *lead)
{
    return task->lead == lead;
}

static bool is_next_gate(const Task *task, const void *data G_GNUC_UNUSED)
{
    return task->from_solution && task->effort == EFFORT_QUICK && (task->last_check || task->lead->bits >= 24) &&
           task->rank.severity != SEVERITY_LOW;
}

static void follow_chain(Explorer *explorer)
{
    Solver *solver = explorer->solver;
    solver->deadline = MIN(solver->deadline, seconds_now() + CHAIN_SECONDS);
    for (Task *task; may_go_on(explorer) && explorer->solutions < MAX_CHAIN &&
                     (task = agenda_next(explorer->agenda, is_next_gate, NULL));)
        work(explorer, task);
    for (unsigned i = 0; may_go_on(explorer) && i < MAX_VARIED_IN_A_CHAIN && vary_next(explorer); i++)
        continue;
    for (unsigned i = 1; explorer->pieces->len > 0 && i < explorer->inputs->len; i++)
        add_piece(explorer, explorer->inputs->pdata[i], NULL);
    while (may_go_on(explorer) && explorer->splices < MAX_SPLICES_IN_A_CHAIN && splice_next(explorer))
        continue;
}

void explorer_propose(Explorer *explorer, GBytes *input)
{
    explorer->proposal = input;
}

char *explorer_take_one(Explorer *explorer, const char *key, bool only_quick)
{
    Side side;
    if (!side_from_key(key, explorer->survey->modules, &side))
        return g_strdup("the program or library that holds it has changed");
    if (survey_has_taken(explorer->survey, &side))
        return NULL;
    Lead *lead = survey_lead(explorer->survey, &side);
    /* The campaign's survey knows more than ours, and may have named one exact pass. */
    const Trace *trace = lead->witness || explorer->inputs->len == 0
                             ? NULL
                             : trace_of(explorer, explorer->inputs->pdata[0], TRACE_MAX_SECONDS);
    int index = trace ? side_find_event(&side, trace) : -1;
    if (index >= 0)
        on_sighting(&(Sighting){lead, trace, (unsigned)index, true}, explorer);

    only_quick |= explorer->proposal != NULL;
    const char *reason = may_go_on(explorer) ? "its input no longer reaches it" : "tracing its input took all the time";
    for (Task *task; may_go_on(explorer) && (task = agenda_next(explorer->agenda, is_of_lead, lead));) {
        if (work(explorer, task)) {
            follow_chain(explorer);
            return NULL;
        }
        reason = task->reason ? task->reason : reason;
        if (only_quick)
            break;
    }
    return g_strdup(reason);
}

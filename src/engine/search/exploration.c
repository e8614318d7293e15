#include "engine/search/exploration.h"

#include "common/base/duration.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "engine/describe/worked_example.h"
#include "engine/process/replay.h"
#include "engine/search/agenda.h"
#include "engine/search/approach.h"
#include "engine/search/blocker_attempt.h"
#include "engine/search/quick/quick_pass.h"
#include "engine/search/tactics/tactic_table.h"
#include "engine/search/word_agenda.h"

enum { MAX_PIECES = 48, MAX_CHAIN = 64, MAX_SPLICES_IN_A_CHAIN = 16, MAX_VARIED_IN_A_CHAIN = 4 };
#define CHAIN_SECONDS 2.0
#define FREE_SPLICING_SECONDS 1.0
#define FREE_WORD_SECONDS 1.0
#define VARYING_SECONDS 0.1 /* for one time slice, beside the time of VARYING_TRACES */
#define VARYING_TRACES 30
#define QUICK_PASS_HEAD_START 1.0 /* seconds, in which a small corpus is traced whole */
#define QUICK_PASS_STEP_SECONDS 0.1
#define LONGEST_TURN_SECONDS 2.0
#define LEAST_SHARE 0.1
#define LOOKING_SHARE 0.25 /* of the time, and at most the next, to see whether a given input reaches the goals */
#define LOOKING_SECONDS 10.0
#define COST_OF_AN_EFFORT 3.0 /* as a distance */
#define COST_OF_A_FAILURE 2.0

typedef struct {
    GBytes *input;
    const SurveyedBlocker *blocker;
    GHashTable *tried; /* the hashes of the variants that have run */
} Solved;

static Solved *solved_new(GBytes *input, const SurveyedBlocker *blocker)
{
    return g_memdup2(&(Solved){input, blocker, g_hash_table_new(NULL, NULL)}, sizeof(Solved));
}

static void solved_free(gpointer data)
{
    g_hash_table_unref(((Solved *)data)->tried);
    g_free(data);
}

struct Exploration {
    Engine *engine;
    Aim *aim;           /* or NULL */
    Approach *approach; /* NULL unless the given inputs have missed a goal */
    const ExplorationListener *listener;
    Survey *survey;
    Agenda *agenda;
    WordAgenda *words;
    QuickPass *quick;          /* only in exploration_take_all() */
    unsigned edges;            /* that the work on blockers has gained */
    GPtrArray *inputs;         /* of GBytes: those given */
    GHashTable *paths;         /* GBytes -> where it is stored */
    GHashTable *varied_places; /* the branches at which a solution has been varied */
    GArray *pieces;            /* of SpliceInput: material for splicing */
    unsigned splices;          /* the pairs of pieces tried, in the order of splice_next() */
    GQueue unvaried;           /* of Solved, the next first */
    Trace *recent;             /* often the next item's too */
    GBytes *proposal;
    unsigned solutions;
    bool stopped;
};

static bool on_word_trial(const Trace *trace, const char *method, void *data);

Exploration *exploration_new(Engine *engine, Aim *aim, const ExplorationListener *listener)
{
    Exploration *exploration = g_new0(Exploration, 1);
    *exploration = (Exploration){engine, aim, NULL, listener, .survey = survey_new(engine->launcher->modules)};
    exploration->agenda = agenda_new(exploration->survey);
    exploration->words = word_agenda_new(engine, on_word_trial, exploration);
    exploration->inputs = g_ptr_array_new();
    exploration->paths = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free);
    exploration->varied_places = g_hash_table_new(NULL, NULL);
    exploration->pieces = g_array_new(false, false, sizeof(SpliceInput));
    return exploration;
}

void exploration_free(Exploration *exploration)
{
    if (!exploration)
        return;
    approach_free(exploration->approach);
    quick_pass_free(exploration->quick);
    agenda_free(exploration->agenda);
    word_agenda_free(exploration->words);
    survey_free(exploration->survey);
    g_ptr_array_unref(exploration->inputs);
    g_hash_table_unref(exploration->paths);
    g_hash_table_unref(exploration->varied_places);
    g_array_unref(exploration->pieces);
    g_queue_clear_full(&exploration->unvaried, solved_free);
    trace_free(exploration->recent);
    g_free(exploration);
}

const Survey *exploration_survey(const Exploration *exploration)
{
    return exploration->survey;
}

static bool may_go_on(const Exploration *exploration)
{
    return !exploration->stopped && exploration->solutions < EXPLORATION_MAX_SOLUTIONS &&
           seconds_now() < exploration->engine->deadline;
}

static void describe(const Exploration *exploration, const BlockerHit *hit)
{
    if (!hit->blocker->condition || hit_breadth(hit) > hit->blocker->breadth)
        blocker_describe_hit(hit, g_hash_table_lookup(exploration->paths, hit->trace->input));
}

/* Whether only the blockers at the goals count. */
static bool is_confined(const Exploration *exploration)
{
    return exploration->aim && (!exploration->approach || aim_is_reached(exploration->aim));
}

static bool is_in_scope(const AgendaItem *item, const void *data)
{
    const Exploration *exploration = data;
    return !is_confined(exploration) || aim_has_blocker(exploration->aim, item->blocker);
}

static void on_hit(const BlockerHit *hit, void *data)
{
    Exploration *exploration = data;
    describe(exploration, hit);
    if (is_confined(exploration) && !aim_has_blocker(exploration->aim, hit->blocker))
        return;
    AgendaItem *item = agenda_add(exploration->agenda, hit);
    if (item)
        item->from_solution = exploration->solutions > 0;
}

/* Takes the path. False for an input that is known already. */
static bool adopt(Exploration *exploration, const Trace *trace, char *path)
{
    if (g_hash_table_contains(exploration->paths, trace->input)) {
        g_free(path);
        return false;
    }
    g_hash_table_insert(exploration->paths, g_bytes_ref(trace->input), path);
    if (exploration->aim)
        aim_note_trace(exploration->aim, trace, path, NULL);
    survey_add(exploration->survey, trace, on_hit, exploration);
    word_agenda_add(exploration->words, trace);
    return true;
}

void exploration_add_input(Exploration *exploration, Trace *trace, const char *path)
{
    if (adopt(exploration, trace, g_strdup(path)))
        g_ptr_array_add(exploration->inputs, trace->input);
    if (exploration->recent)
        trace_free(trace);
    else
        exploration->recent = trace;
}

static void add_piece(Exploration *exploration, GBytes *input, GBytes *parent)
{
    if (exploration->pieces->len < MAX_PIECES)
        g_array_append_vals(exploration->pieces, &(SpliceInput){input, parent}, 1);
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
static bool announce(Exploration *exploration, const Trace *trace, const SurveyedBlocker *blocker, Rank rank,
                     const char *method, GBytes *parent)
{
    g_autoptr(Blocker) record = rank_record(exploration->agenda->ranker, blocker, rank);
    int index = find_taking_event(&blocker->side, trace);
    g_autofree char *example =
        index >= 0 ? example_of_condition(trace->graph,
                                          graph_value(trace->graph, trace_event(trace, (unsigned)index)->condition),
                                          trace->input)
                   : NULL;
    char *path = exploration->listener->on_solution(trace->input, method, example, record, exploration->listener->data);
    exploration->stopped |= !path;
    exploration->solutions++;
    if (!path || !adopt(exploration, trace, path))
        return false;
    unsigned edges = exploration->quick ? quick_pass_adopt(exploration->quick, trace->input, path) : 0;
    exploration->edges += edges;
    engine_credit(exploration->engine, method, edges);
    if (rank.new_edge && !blocker->in_runtime && trace->ending != ENDING_TIMED_OUT)
        add_piece(exploration, trace->input, parent);
    return true;
}

/* The blocker that stood for a new edge; NULL if none did. */
static const SurveyedBlocker *blocker_for_edge(const Exploration *exploration, const Trace *trace, const Side *edge)
{
    for (unsigned i = 0; i < trace->events->len; i++) {
        const Event *event = trace_event(trace, i);
        if (!event_may_be_blocker(event) || trace_site(trace, event)->place != edge->place)
            continue;
        Side side = side_of(trace, event, trace_destination(trace, event));
        const SurveyedBlocker *blocker = g_hash_table_lookup(exploration->survey->blockers, &side);
        if (side.destination == edge->destination && blocker && blocker->witness)
            return blocker;
    }
    return NULL;
}

static bool is_confirmed(const Exploration *exploration, const Trace *trace, const Side *side)
{
    return confirm_branch(exploration->engine->launcher, trace->input, side->place, side->destination,
                          seconds_now() + 1 + trace->seconds);
}

static void keep_if_new(Exploration *exploration, const Trace *trace, const char *method)
{
    Side edge;
    if (!may_go_on(exploration) || is_confined(exploration) ||
        !survey_find_new_edge(exploration->survey, trace, &edge) || !is_confirmed(exploration, trace, &edge))
        return;
    SurveyedBlocker unforeseen = {.side = edge, .condition = "a state that earlier branches set", .bytes = ""};
    const SurveyedBlocker *blocker = blocker_for_edge(exploration, trace, &edge);
    blocker = blocker ? blocker : &unforeseen;
    announce(exploration, trace, blocker, rank_blocker(exploration->agenda->ranker, blocker), method, NULL);
}

static void on_miss(const Trace *trace, void *exploration)
{
    keep_if_new(exploration, trace, "by-product");
}

static bool on_word_trial(const Trace *trace, const char *method, void *data)
{
    Exploration *exploration = data;
    unsigned solutions = exploration->solutions;
    keep_if_new(exploration, trace, method);
    return exploration->solutions > solutions;
}

/* A splice has no branch of its own to take, so there is nothing to repair. */
static bool run_splice(GBytes *splice, const char *method, void *data)
{
    Exploration *exploration = data;
    g_autoptr(Trace) trace = g_hash_table_contains(exploration->paths, splice)
                                 ? NULL
                                 : engine_trace(exploration->engine, splice, 1, 0, NULL);
    if (trace)
        keep_if_new(exploration, trace, method);
    return false;
}

/* Goes through the pairs (0,1), (1,0), (0,2), (2,0), (1,2)..., so that new pieces only add to the end. */
static bool splice_next(Exploration *exploration)
{
    unsigned later = 1, earlier = exploration->splices / 2;
    for (; earlier >= later; later++)
        earlier -= later;
    if (later >= exploration->pieces->len)
        return false;
    bool swapped = exploration->splices++ % 2;
    /* A splice that is kept becomes a piece too, which may move the array. */
    SpliceInput first = g_array_index(exploration->pieces, SpliceInput, swapped ? later : earlier);
    SpliceInput second = g_array_index(exploration->pieces, SpliceInput, swapped ? earlier : later);
    tactics_run(AT_PAIR,
                &(TacticInput){.attempt.negation = {exploration->engine, .func = run_splice, .data = exploration},
                               .pair = {&first, &second}});
    return true;
}

static const Trace *trace_of(Exploration *exploration, GBytes *input, double seconds)
{
    if (!exploration->recent || !g_bytes_equal(exploration->recent->input, input)) {
        g_clear_pointer(&exploration->recent, trace_free);
        exploration->recent = engine_trace(exploration->engine, input, seconds, 0, NULL);
    }
    return exploration->recent;
}

/* A variant that takes no new edge but shows a new blocker is another solution of the same check. */
static void keep_variant(Exploration *exploration, const Trace *variant, const SurveyedBlocker *blocker)
{
    if (variant)
        keep_if_new(exploration, variant, "variant");
    if (variant && may_go_on(exploration) && survey_finds_new_choice(exploration->survey, variant) &&
        !g_hash_table_contains(exploration->paths, variant->input) &&
        is_confirmed(exploration, variant, &blocker->side))
        announce(exploration, variant, blocker, rank_blocker(exploration->agenda->ranker, blocker), "variant", NULL);
}

/* One time slice of varying a solution. */
typedef struct {
    Exploration *exploration;
    Solved *solved;
    const Trace *trace;
    unsigned index;
    double seconds, deadline;
} Varying;

static bool run_variant(GBytes *variant, const char *method G_GNUC_UNUSED, void *data)
{
    const Varying *varying = data;
    Engine *engine = varying->exploration->engine;
    const SurveyedBlocker *blocker = varying->solved->blocker;
    if (!g_hash_table_add(varying->solved->tried, GUINT_TO_POINTER(g_bytes_hash(variant))))
        return false;
    /* A variant that cannot be repaired must leave time for the others. */
    double deadline = MIN(seconds_now() + varying->seconds / 3, engine->deadline);
    g_autoptr(Trace) varied =
        attempt_variant(engine, varying->trace, varying->index, &blocker->side, variant, deadline);
    keep_variant(varying->exploration, varied, blocker);
    return seconds_now() > varying->deadline;
}

/* The newest solution goes first, as it has come furthest. */
static bool vary_next(Exploration *exploration)
{
    Solved *solved = g_queue_pop_head(&exploration->unvaried);
    if (!solved)
        return false;
    const Trace *trace = trace_of(exploration, solved->input, TRACE_MAX_SECONDS);
    int index = find_taking_event(&solved->blocker->side, trace);
    if (index < 0) {
        solved_free(solved);
        return true;
    }
    double seconds = VARYING_SECONDS + VARYING_TRACES * trace->seconds;
    Varying varying = {exploration,     solved,  trace,
                       (unsigned)index, seconds, MIN(seconds_now() + seconds, exploration->engine->deadline)};
    TacticInput input = {
        .attempt.negation = {exploration->engine, trace, (unsigned)index, .func = run_variant, .data = &varying},
        .is_new = g_hash_table_add(exploration->varied_places, GSIZE_TO_POINTER(solved->blocker->side.place))};
    if (tactics_run(AT_SOLUTION, &input))
        g_queue_push_tail(&exploration->unvaried, solved);
    else
        solved_free(solved);
    return true;
}

static int find_item_event(const AgendaItem *item, const Trace *trace)
{
    for (unsigned i = 0; trace && i < trace->events->len; i++) {
        const Event *event = trace_event(trace, i);
        if (event->execution == item->execution && side_is_decided_by(&item->blocker->side, trace, event))
            return (int)i;
    }
    return trace ? side_find_event(&item->blocker->side, trace) : -1;
}

static bool attempt_item(Exploration *exploration, AgendaItem *item)
{
    const SurveyedBlocker *blocker = item->blocker;
    const Trace *trace = trace_of(exploration, item->input, item->trace_seconds);
    int index = find_item_event(item, trace);
    log_debug("effort %d on %#" G_GINT64_MODIFIER "x, bucket %d, score %.1f: %s", item->effort,
              place_address(blocker->side.place), (int)blocker->side.bucket, item->rank.score, blocker->condition);
    Outcome outcome = {.exhausted = true};
    if (index >= 0 && exploration->proposal)
        outcome = attempt_proposal(exploration->engine, trace, (unsigned)index, &blocker->side,
                                   g_steal_pointer(&exploration->proposal));
    else if (index >= 0)
        outcome = attempt_side(exploration->engine, trace, (unsigned)index, &blocker->side, item->effort,
                               item->rank.new_edge);
    else if (may_go_on(exploration))
        outcome.reason = g_strdup("its input no longer reaches it; the target may depend on time or randomness");
    item->failures[item->effort] += !outcome.solved;
    item->effort = outcome.solved || outcome.exhausted ? EFFORTS : item->effort + 1;
    if (outcome.solved) {
        g_clear_pointer(&item->reason, g_free);
        if (announce(exploration, outcome.solved, blocker, item->rank, outcome.method, item->input) &&
            outcome.solved->ending != ENDING_TIMED_OUT)
            g_queue_push_head(&exploration->unvaried, solved_new(outcome.solved->input, blocker));
        trace_free(exploration->recent);
        exploration->recent = outcome.solved;
    } else if (outcome.reason && (!item->reason || may_go_on(exploration))) {
        /* A try that the deadline cut short says less than the one before. */
        g_free(item->reason);
        item->reason = g_steal_pointer(&outcome.reason);
    }
    g_free(outcome.reason);
    return outcome.solved;
}

static int by_falling_score(gconstpointer a, gconstpointer b)
{
    const AgendaItem *x = *(AgendaItem *const *)a, *y = *(AgendaItem *const *)b;
    return (x->rank.score < y->rank.score) - (x->rank.score > y->rank.score);
}

static bool is_on_the_way(const Exploration *exploration, const AgendaItem *item)
{
    return !exploration->aim || aim_has_blocker(exploration->aim, item->blocker) ||
           (!is_confined(exploration) && aim_leads_on(exploration->aim, item->blocker->side.destination));
}

static void report_failures(Exploration *exploration)
{
    g_autoptr(GHashTable) reported = g_hash_table_new(NULL, NULL);
    g_ptr_array_sort(exploration->agenda->items, by_falling_score);
    for (unsigned i = 0; i < exploration->agenda->items->len; i++) {
        const AgendaItem *item = g_ptr_array_index(exploration->agenda->items, i);
        if (!item->reason || survey_has_taken(exploration->survey, &item->blocker->side) ||
            !is_on_the_way(exploration, item) || !g_hash_table_add(reported, item->blocker))
            continue;
        g_autoptr(Blocker) record = rank_record(exploration->agenda->ranker, item->blocker, item->rank);
        exploration->listener->on_failure(item->reason, record, exploration->listener->data);
    }
}

static bool is_major_retry(const AgendaItem *item, const void *data G_GNUC_UNUSED)
{
    return item->effort > EFFORT_QUICK && item->rank.severity <= SEVERITY_HIGH && item->rank.new_edge &&
           item->blocker->difficulty != DIFFICULTY_DEEP;
}

/* The seconds that each kind of work on blockers has taken. */
typedef struct {
    double attempts[2]; /* quick ones, and harder ones */
    double splicing, varying, words, aiming;
} Spent;

static double cost_towards_aim(const AgendaItem *item, void *aim)
{
    const Side *side = &item->blocker->side;
    double cost = aim_has_blocker(aim, item->blocker) ? 0
                  : item->blocker->in_runtime         ? aim_cost_of_side(aim, side->caller, 0)
                                                      : aim_cost_of_side(aim, side->place, side->destination);
    return cost + COST_OF_AN_EFFORT * (item->effort - EFFORT_QUICK) + COST_OF_A_FAILURE * item->failures[item->effort] -
           (item->last_check ? 0.5 : 0);
}

/* The nearest blockers get three quarters of the time, since the way may also lead where no distance shows. */
static bool work_towards_aim(Exploration *exploration, Spent *spent)
{
    double started = seconds_now(),
           others = spent->attempts[0] + spent->attempts[1] + spent->splicing + spent->varying + spent->words;
    AgendaItem *item = exploration->aim && !is_confined(exploration) && spent->aiming <= 1 + 3 * others
                           ? agenda_cheapest(exploration->agenda, cost_towards_aim, exploration->aim, AIM_FAR - 1)
                           : NULL;
    if (item)
        attempt_item(exploration, item);
    spent->aiming += seconds_now() - started;
    return item != NULL;
}

/* Does one piece of work on the blockers or their solutions. Returns false if there is none. */
static bool work_on_blockers(Exploration *exploration, Spent *spent)
{
    if (work_towards_aim(exploration, spent))
        return true;
    AgendaItem *item = agenda_next(exploration->agenda, is_in_scope, exploration);
    /* A splice is cheaper than an attempt, and likelier to gain than one that promises no new edge. */
    bool promising = item && item->effort == EFFORT_QUICK && (item->rank.new_edge || item->last_check);
    bool may_vary = !promising && !is_confined(exploration);
    double started = seconds_now(), share = item ? (spent->attempts[0] + spent->attempts[1]) / 4 : G_MAXDOUBLE;
    /* New words are the cheapest of all. Where the quick pass runs, it has tried them, and left only their checksums.
     */
    QuickPassState quick = quick_pass_state(exploration->quick);
    bool words_go_first = word_agenda_has_news(exploration->words) && spent->words < FREE_WORD_SECONDS &&
                          !is_confined(exploration) && (!quick.sweeps || quick.waiting == 0);
    if ((words_go_first || (may_vary && spent->words <= share)) && word_agenda_step(exploration->words)) {
        spent->words += seconds_now() - started;
        return true;
    }
    if (may_vary && spent->splicing - FREE_SPLICING_SECONDS <= share && splice_next(exploration)) {
        spent->splicing += seconds_now() - started;
        return true;
    }
    if (may_vary && spent->varying <= share && vary_next(exploration)) {
        spent->varying += seconds_now() - started;
        return true;
    }
    if (!item)
        return false;
    /* A large program never runs out of quick attempts, so the main blockers get a share for harder ones. */
    AgendaItem *retry = !item->last_check && spent->attempts[1] + 0.5 < spent->attempts[0] / 2
                            ? agenda_next(exploration->agenda, is_major_retry, NULL)
                            : NULL;
    item = retry && retry->effort < EFFORT_FULL && is_in_scope(retry, exploration) ? retry : item;
    double *account = &spent->attempts[item->effort > EFFORT_QUICK];
    attempt_item(exploration, item);
    *account += seconds_now() - started;
    return true;
}

static Trace *trace_for_quick_pass(GBytes *input, const char *path, void *data)
{
    Exploration *exploration = data;
    Trace *trace = exploration->listener->trace(input, path, exploration->listener->data);
    exploration->stopped |= !trace;
    if (!trace)
        return NULL;
    if (!g_hash_table_contains(exploration->paths, input))
        g_hash_table_insert(exploration->paths, g_bytes_ref(input), g_strdup(path));
    survey_add(exploration->survey, trace, on_hit, exploration);
    word_agenda_add(exploration->words, trace);
    return trace;
}

static char *on_quick_gain(const QuickGain *gain, void *data)
{
    Exploration *exploration = data;
    const ExplorationListener *listener = exploration->listener;
    char *path = listener->on_solution(gain->input, gain->method, gain->example, gain->record, listener->data);
    exploration->stopped |= !path;
    exploration->solutions++;
    if (!path || g_hash_table_contains(exploration->paths, gain->input))
        return path;
    g_hash_table_insert(exploration->paths, g_bytes_ref(gain->input), g_strdup(path));
    if (gain->blocker) {
        GBytes *parent = NULL; /* the table's own copy, which outlives the pass's */
        g_hash_table_lookup_extended(exploration->paths, gain->parent, (gpointer *)&parent, NULL);
        add_piece(exploration, gain->input, parent);
        g_queue_push_head(&exploration->unvaried, solved_new(gain->input, gain->blocker));
    }
    return path;
}

/* The part of the time that the blockers get while the quick pass has work, going by the edges that each has gained. */
static double share_for_blockers(const Exploration *exploration, double quick_seconds, double blocker_seconds)
{
    QuickPassState quick = quick_pass_state(exploration->quick);
    if (!quick.sweeps)
        return 0.5;
    double own = exploration->edges / (blocker_seconds + 1), other = ((double)quick.edges + 1) / (quick_seconds + 1);
    return CLAMP(own / (own + other), LEAST_SHARE, 1 - LEAST_SHARE);
}

/* The inputs may reach the goals as they are. Under an emulator, only a trace can tell. */
static void look_for_aim(Exploration *exploration, char *const *paths)
{
    Engine *engine = exploration->engine;
    double now = seconds_now(), enough = now + MIN(LOOKING_SHARE * (engine->deadline - now), LOOKING_SECONDS);
    for (char *const *path = paths;
         *path && may_go_on(exploration) && !aim_is_reached(exploration->aim) && seconds_now() < enough; path++) {
        g_autoptr(GBytes) input = read_bytes(*path, TARGET_MAX_INPUT_BYTES);
        if (input && engine->launcher->emulator)
            trace_free(trace_for_quick_pass(input, *path, exploration));
        else if (input && !aim_look_at(exploration->aim, input, *path))
            return; /* the first trace reports it */
    }
}

static void start_quick_pass(Exploration *exploration, char *const *paths)
{
    Aim *aim = exploration->aim;
    if (aim)
        look_for_aim(exploration, paths);
    bool sweeps = !aim || !aim_is_reached(aim);
    QuickPassHost host = {exploration->listener->read, trace_for_quick_pass, on_quick_gain, exploration};
    exploration->quick = quick_pass_new(exploration->engine, exploration->survey, host, sweeps);
    exploration->approach = aim && sweeps ? approach_new(aim, exploration->quick) : NULL;
    quick_pass_offer(exploration->quick, paths);
}

/* Once the goals are reached, one more trace of what reached them has shown the blockers there. */
static bool step_quick_pass(Exploration *exploration)
{
    double deadline = seconds_now() + QUICK_PASS_STEP_SECONDS;
    if (!exploration->approach)
        return quick_pass_step(exploration->quick, deadline);
    g_autoptr(GBytes) arrival = aim_take_untraced(exploration->aim);
    if (arrival)
        trace_free(trace_for_quick_pass(arrival, NULL, exploration));
    return arrival || (!is_confined(exploration) && approach_step(exploration->approach, deadline));
}

bool exploration_take_all(Exploration *exploration, char *const *paths)
{
    Engine *engine = exploration->engine;
    start_quick_pass(exploration, paths);
    engine->on_miss = is_confined(exploration) ? NULL : on_miss;
    engine->on_miss_data = exploration;
    Spent spent = {0};
    double quick_seconds = 0, blocker_seconds = 0, deadline = engine->deadline;
    while (may_go_on(exploration)) {
        double started = seconds_now(), share = share_for_blockers(exploration, quick_seconds, blocker_seconds);
        bool blockers_are_due = blocker_seconds < share * (quick_seconds + blocker_seconds - QUICK_PASS_HEAD_START);
        if (!blockers_are_due && step_quick_pass(exploration)) {
            quick_seconds += seconds_now() - started;
            continue;
        }
        /* While the quick pass waits, one attempt must not take all the time that is left. */
        if (quick_pass_state(exploration->quick).waiting > 0 && !(exploration->approach && is_confined(exploration)))
            engine->deadline = MIN(deadline, started + MAX(LONGEST_TURN_SECONDS, share * quick_seconds));
        bool worked = work_on_blockers(exploration, &spent);
        engine->deadline = deadline;
        blocker_seconds += seconds_now() - started;
        if (!worked && !step_quick_pass(exploration))
            break;
    }
    engine->on_miss = NULL;
    report_failures(exploration);
    QuickPassState quick = quick_pass_state(exploration->quick);
    log_debug("quick pass: %" G_GUINT64_FORMAT " branches, %" G_GUINT64_FORMAT " candidates and %" G_GUINT64_FORMAT
              " edges in %.1f s; blockers: %u edges in %.1f s",
              quick.branches, quick.candidates, quick.edges, quick_seconds, exploration->edges, blocker_seconds);
    return exploration->agenda->items->len > 0;
}

static bool is_of_blocker(const AgendaItem *item, const void *blocker)
{
    return item->blocker == blocker;
}

static bool is_next_check(const AgendaItem *item, const void *data G_GNUC_UNUSED)
{
    return item->from_solution && item->effort == EFFORT_QUICK && (item->last_check || item->blocker->bits >= 24) &&
           item->rank.severity != SEVERITY_LOW;
}

static void follow_chain(Exploration *exploration)
{
    Engine *engine = exploration->engine;
    engine->deadline = MIN(engine->deadline, seconds_now() + CHAIN_SECONDS);
    for (AgendaItem *item; may_go_on(exploration) && exploration->solutions < MAX_CHAIN &&
                           (item = agenda_next(exploration->agenda, is_next_check, NULL));)
        attempt_item(exploration, item);
    for (unsigned i = 0; may_go_on(exploration) && i < MAX_VARIED_IN_A_CHAIN && vary_next(exploration); i++)
        continue;
    while (may_go_on(exploration) && word_agenda_has_news(exploration->words))
        word_agenda_step(exploration->words);
    for (unsigned i = 1; exploration->pieces->len > 0 && i < exploration->inputs->len; i++)
        add_piece(exploration, exploration->inputs->pdata[i], NULL);
    while (may_go_on(exploration) && exploration->splices < MAX_SPLICES_IN_A_CHAIN && splice_next(exploration))
        continue;
}

void exploration_propose(Exploration *exploration, GBytes *input)
{
    exploration->proposal = input;
}

char *exploration_take_one(Exploration *exploration, const char *key, bool only_quick)
{
    Side side;
    if (!side_from_key(key, exploration->survey->modules, &side))
        return g_strdup("the program or library that holds it has changed");
    if (survey_has_taken(exploration->survey, &side))
        return NULL;
    SurveyedBlocker *blocker = survey_blocker(exploration->survey, &side);
    /* The campaign's survey knows more than ours, and may have named one exact pass. */
    const Trace *trace = blocker->witness || exploration->inputs->len == 0
                             ? NULL
                             : trace_of(exploration, exploration->inputs->pdata[0], TRACE_MAX_SECONDS);
    int index = trace ? side_find_event(&side, trace) : -1;
    if (index >= 0)
        on_hit(&(BlockerHit){blocker, trace, (unsigned)index, true}, exploration);

    only_quick |= exploration->proposal != NULL;
    const char *reason =
        may_go_on(exploration) ? "its input no longer reaches it" : "tracing its input took all the time";
    for (AgendaItem *item;
         may_go_on(exploration) && (item = agenda_next(exploration->agenda, is_of_blocker, blocker));) {
        if (attempt_item(exploration, item)) {
            follow_chain(exploration);
            return NULL;
        }
        reason = item->reason ? item->reason : reason;
        if (only_quick)
            break;
    }
    return g_strdup(reason);
}

#include "engine/search/exploration.h"

#include "common/base/duration.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "engine/search/blocker_work.h"
#include "engine/search/solution_reuse.h"
#include "engine/search/tactics/tactic_table.h"

enum { MAX_CHAIN = 64, MAX_SPLICES_IN_A_CHAIN = 16, MAX_VARIED_IN_A_CHAIN = 4 };
#define CHAIN_SECONDS 2.0
#define QUICK_PASS_HEAD_START 1.0 /* seconds, in which a small corpus is traced whole */
#define QUICK_PASS_STEP_SECONDS 0.1
#define LONGEST_TURN_SECONDS 2.0
#define LEAST_SHARE 0.1
#define LOOKING_SHARE 0.25 /* of the time, and at most the next, to see whether a given input reaches the goals */
#define LOOKING_SECONDS 10.0

static void on_miss(const Trace *trace, void *exploration)
{
    exploration_keep_if_new(exploration, trace, "by-product");
}

static bool on_word_trial(const Trace *trace, const char *method, void *data)
{
    Exploration *exploration = data;
    unsigned solutions = exploration->solutions;
    exploration_keep_if_new(exploration, trace, method);
    return exploration->solutions > solutions;
}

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

void exploration_add_input(Exploration *exploration, Trace *trace, const char *path)
{
    if (exploration_adopt(exploration, trace, g_strdup(path)))
        g_ptr_array_add(exploration->inputs, trace->input);
    if (exploration->recent)
        trace_free(trace);
    else
        exploration->recent = trace;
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
    survey_add(exploration->survey, trace, exploration_on_hit, exploration);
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
        exploration_add_piece(exploration, gain->input, parent);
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
         *path && exploration_may_go_on(exploration) && !aim_is_reached(exploration->aim) && seconds_now() < enough;
         path++) {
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
    return arrival || (!exploration_is_confined(exploration) && approach_step(exploration->approach, deadline));
}

bool exploration_take_all(Exploration *exploration, char *const *paths)
{
    Engine *engine = exploration->engine;
    start_quick_pass(exploration, paths);
    engine->on_miss = exploration_is_confined(exploration) ? NULL : on_miss;
    engine->on_miss_data = exploration;
    Spent spent = {0};
    double quick_seconds = 0, blocker_seconds = 0, deadline = engine->deadline;
    while (exploration_may_go_on(exploration)) {
        double started = seconds_now(), share = share_for_blockers(exploration, quick_seconds, blocker_seconds);
        bool blockers_are_due = blocker_seconds < share * (quick_seconds + blocker_seconds - QUICK_PASS_HEAD_START);
        if (!blockers_are_due && step_quick_pass(exploration)) {
            quick_seconds += seconds_now() - started;
            continue;
        }
        /* While the quick pass waits, one attempt must not take all the time that is left. */
        if (quick_pass_state(exploration->quick).waiting > 0 &&
            !(exploration->approach && exploration_is_confined(exploration)))
            engine->deadline = MIN(deadline, started + MAX(LONGEST_TURN_SECONDS, share * quick_seconds));
        bool worked = exploration_work_on_blockers(exploration, &spent);
        engine->deadline = deadline;
        blocker_seconds += seconds_now() - started;
        if (!worked && !step_quick_pass(exploration))
            break;
    }
    engine->on_miss = NULL;
    exploration_report_failures(exploration);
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
    for (AgendaItem *item; exploration_may_go_on(exploration) && exploration->solutions < MAX_CHAIN &&
                           (item = agenda_next(exploration->agenda, is_next_check, NULL));)
        exploration_attempt(exploration, item);
    for (unsigned i = 0;
         exploration_may_go_on(exploration) && i < MAX_VARIED_IN_A_CHAIN && exploration_vary_next(exploration); i++)
        continue;
    while (exploration_may_go_on(exploration) && word_agenda_has_news(exploration->words))
        word_agenda_step(exploration->words);
    for (unsigned i = 1; exploration->pieces->len > 0 && i < exploration->inputs->len; i++)
        exploration_add_piece(exploration, exploration->inputs->pdata[i], NULL);
    while (exploration_may_go_on(exploration) && exploration->splices < MAX_SPLICES_IN_A_CHAIN &&
           exploration_splice_next(exploration))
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
                             : exploration_trace_of(exploration, exploration->inputs->pdata[0], TRACE_MAX_SECONDS);
    int index = trace ? side_find_event(&side, trace) : -1;
    if (index >= 0)
        exploration_on_hit(&(BlockerHit){blocker, trace, (unsigned)index, true}, exploration);

    only_quick |= exploration->proposal != NULL;
    const char *reason =
        exploration_may_go_on(exploration) ? "its input no longer reaches it" : "tracing its input took all the time";
    for (AgendaItem *item;
         exploration_may_go_on(exploration) && (item = agenda_next(exploration->agenda, is_of_blocker, blocker));) {
        if (exploration_attempt(exploration, item)) {
            follow_chain(exploration);
            return NULL;
        }
        reason = item->reason ? item->reason : reason;
        if (only_quick)
            break;
    }
    return g_strdup(reason);
}

#include "engine/search/blocker_work.h"

#include "common/base/duration.h"
#include "common/base/log.h"
#include "engine/search/blocker_attempt.h"
#include "engine/search/solution_reuse.h"

#define FREE_SPLICING_SECONDS 1.0
#define FREE_WORD_SECONDS 1.0
#define COST_OF_AN_EFFORT 3.0 /* as a distance */
#define COST_OF_A_FAILURE 2.0

static bool is_in_scope(const AgendaItem *item, const void *data)
{
    const Exploration *exploration = data;
    return !exploration_is_confined(exploration) || aim_has_blocker(exploration->aim, item->blocker);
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

bool exploration_attempt(Exploration *exploration, AgendaItem *item)
{
    const SurveyedBlocker *blocker = item->blocker;
    const Trace *trace = exploration_trace_of(exploration, item->input, item->trace_seconds);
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
    else if (exploration_may_go_on(exploration))
        outcome.reason = g_strdup("its input no longer reaches it; the target may depend on time or randomness");
    item->failures[item->effort] += !outcome.solved;
    item->effort = outcome.solved || outcome.exhausted ? EFFORTS : item->effort + 1;
    if (outcome.solved) {
        g_clear_pointer(&item->reason, g_free);
        if (exploration_announce(exploration, outcome.solved, blocker, item->rank, outcome.method, item->input) &&
            outcome.solved->ending != ENDING_TIMED_OUT)
            g_queue_push_head(&exploration->unvaried, solved_new(outcome.solved->input, blocker));
        trace_free(exploration->recent);
        exploration->recent = outcome.solved;
    } else if (outcome.reason && (!item->reason || exploration_may_go_on(exploration))) {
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
           (!exploration_is_confined(exploration) && aim_leads_on(exploration->aim, item->blocker->side.destination));
}

void exploration_report_failures(Exploration *exploration)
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
    AgendaItem *item = exploration->aim && !exploration_is_confined(exploration) && spent->aiming <= 1 + 3 * others
                           ? agenda_cheapest(exploration->agenda, cost_towards_aim, exploration->aim, AIM_FAR - 1)
                           : NULL;
    if (item)
        exploration_attempt(exploration, item);
    spent->aiming += seconds_now() - started;
    return item != NULL;
}

bool exploration_work_on_blockers(Exploration *exploration, Spent *spent)
{
    if (work_towards_aim(exploration, spent))
        return true;
    AgendaItem *item = agenda_next(exploration->agenda, is_in_scope, exploration);
    /* A splice is cheaper than an attempt, and likelier to gain than one that promises no new edge. */
    bool promising = item && item->effort == EFFORT_QUICK && (item->rank.new_edge || item->last_check);
    bool may_vary = !promising && !exploration_is_confined(exploration);
    double started = seconds_now(), share = item ? (spent->attempts[0] + spent->attempts[1]) / 4 : G_MAXDOUBLE;
    /* New words are the cheapest of all. Where the quick pass runs, it has tried them, and left only their checksums.
     */
    QuickPassState quick = quick_pass_state(exploration->quick);
    bool words_go_first = word_agenda_has_news(exploration->words) && spent->words < FREE_WORD_SECONDS &&
                          !exploration_is_confined(exploration) && (!quick.sweeps || quick.waiting == 0);
    if ((words_go_first || (may_vary && spent->words <= share)) && word_agenda_step(exploration->words)) {
        spent->words += seconds_now() - started;
        return true;
    }
    if (may_vary && spent->splicing - FREE_SPLICING_SECONDS <= share && exploration_splice_next(exploration)) {
        spent->splicing += seconds_now() - started;
        return true;
    }
    if (may_vary && spent->varying <= share && exploration_vary_next(exploration)) {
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
    exploration_attempt(exploration, item);
    *account += seconds_now() - started;
    return true;
}

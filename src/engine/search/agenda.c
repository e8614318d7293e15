#include "engine/search/agenda.h"

#include "common/base/lists.h"

enum { MAX_TASKS_OF_A_LEAD = 8, MAX_TASKS_OF_A_SHAPE = 3 };

static void task_free(gpointer data)
{
    Task *task = data;
    g_bytes_unref(task->input);
    g_free(task->reason);
    g_free(task);
}

Agenda *agenda_new(const Survey *survey)
{
    Agenda *agenda = g_new0(Agenda, 1);
    agenda->tasks = g_ptr_array_new_with_free_func(task_free);
    agenda->by_lead = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    agenda->failures = g_hash_table_new_full(side_hash, side_equal, g_free, g_free);
    agenda->survey = survey;
    agenda->ranker = ranker_new(survey);
    return agenda;
}

void agenda_free(Agenda *agenda)
{
    g_hash_table_unref(agenda->by_lead);
    g_hash_table_unref(agenda->failures);
    g_ptr_array_unref(agenda->tasks);
    ranker_free(agenda->ranker);
    g_free(agenda);
}

static bool is_wanted(const GPtrArray *siblings, uint32_t shape, bool last_check)
{
    unsigned alike = 0;
    for (unsigned i = 0; i < siblings->len; i++) {
        const Task *task = g_ptr_array_index(siblings, i);
        if (task->shape == shape && task->effort == EFFORT_QUICK && (task->last_check || !last_check))
            return false;
        alike += task->shape == shape;
    }
    return siblings->len < MAX_TASKS_OF_A_LEAD && alike < MAX_TASKS_OF_A_SHAPE;
}

Task *agenda_add(Agenda *agenda, const Sighting *sighting)
{
    const Event *event = trace_event(sighting->trace, sighting->index);
    uint32_t shape = sighting_breadth(sighting) << 8 | graph_node(sighting->trace->graph, event->condition)->depth;
    GPtrArray *siblings = g_hash_table_lookup(agenda->by_lead, sighting->lead);
    if (!siblings) {
        siblings = g_ptr_array_new();
        g_hash_table_insert(agenda->by_lead, sighting->lead, siblings);
    }
    if (!is_wanted(siblings, shape, sighting->last_check))
        return NULL;
    Task *task = g_new0(Task, 1);
    *task = (Task){sighting->lead,       g_bytes_ref(sighting->trace->input),
                   event->execution,     shape,
                   sighting->last_check, .rank = rank_lead(agenda->ranker, sighting->lead)};
    task->is_broadest = siblings->len > 0;
    each_of (const Task, sibling, siblings)
        task->is_broadest &= sibling->shape >> 8 < shape >> 8;
    /* A run that hangs is waited for only once. */
    const Trace *trace = sighting->trace;
    task->trace_seconds = trace->ending == ENDING_TIMED_OUT ? 0.5 + 4 * trace->seconds : TRACE_MAX_SECONDS;
    Side edge = {.place = task->lead->side.place, .destination = task->lead->side.destination};
    task->failures = g_hash_table_lookup(agenda->failures, &edge);
    if (!task->failures) {
        task->failures = g_new0(unsigned, EFFORTS);
        g_hash_table_insert(agenda->failures, g_memdup2(&edge, sizeof edge), task->failures);
    }
    g_ptr_array_add(siblings, task);
    g_ptr_array_add(agenda->tasks, task);
    return task;
}

/* All that is cheap comes before anything dear, but a branch that keeps failing waits, unless an input gives it more
 * room. */
static unsigned round_of(const Task *task)
{
    static const unsigned rounds[2][EFFORTS] = {{0, 3, 6}, {1, 7, 12}};
    bool waits = !task->is_broadest || task->effort > EFFORT_QUICK;
    return rounds[task->rank.severity == SEVERITY_LOW][task->effort] + (waits ? task->failures[task->effort] : 0);
}

/* A failed equation at the end of a run is most likely the gate, and more bytes leave more room. */
static double priority_of(const Task *task)
{
    double gate = task->lead->difficulty == DIFFICULTY_STORED ? 45 : 15;
    return task->rank.score + (task->last_check && task->lead->bits > 0 ? gate : 0) + 0.1 * (task->shape >> 8);
}

/* Of two alike, the newer input has come further. */
static bool comes_before(const Task *newer, const Task *older)
{
    if (round_of(newer) != round_of(older))
        return round_of(newer) < round_of(older);
    return priority_of(newer) >= priority_of(older);
}

Task *agenda_next(Agenda *agenda, TaskFilter filter, const void *data)
{
    Task *best = NULL;
    for (unsigned i = 0; i < agenda->tasks->len; i++) {
        Task *task = g_ptr_array_index(agenda->tasks, i);
        const Side *side = &task->lead->side;
        if (task->effort == EFFORTS || survey_has_taken(agenda->survey, side) || (filter && !filter(task, data)))
            continue;
        if (task->rank.new_edge && survey_has_edge(agenda->survey, side->place, side->destination))
            task->rank = rank_lead(agenda->ranker, task->lead);
        if (!best || comes_before(task, best))
            best = task;
    }
    return best;
}

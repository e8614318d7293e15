#include "engine/search/agenda.h"

#include "common/base/lists.h"
#include "engine/expr/checksum_shape.h"
#include "engine/expr/offsets.h"
#include "engine/solver/path_index.h"

enum {
    MAX_ITEMS_OF_A_BLOCKER = 8,
    MAX_ITEMS_OF_A_SHAPE = 3,
    SMALL_FIELD_BYTES = 2,
    LEAST_SUMMED_BYTES = 32,
    DAMAGE_BONUS = 100
};

static void item_free(gpointer data)
{
    AgendaItem *item = data;
    g_bytes_unref(item->input);
    g_free(item->reason);
    g_free(item);
}

Agenda *agenda_new(const Survey *survey)
{
    Agenda *agenda = g_new0(Agenda, 1);
    agenda->items = g_ptr_array_new_with_free_func(item_free);
    agenda->by_blocker = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    agenda->failures = g_hash_table_new_full(side_hash, side_equal, g_free, g_free);
    agenda->survey = survey;
    agenda->ranker = ranker_new(survey);
    return agenda;
}

void agenda_free(Agenda *agenda)
{
    g_hash_table_unref(agenda->by_blocker);
    g_hash_table_unref(agenda->failures);
    g_ptr_array_unref(agenda->items);
    ranker_free(agenda->ranker);
    g_free(agenda);
}

static bool is_wanted(const GPtrArray *siblings, uint32_t shape, bool last_check)
{
    unsigned alike = 0;
    for (unsigned i = 0; i < siblings->len; i++) {
        const AgendaItem *item = g_ptr_array_index(siblings, i);
        if (item->shape == shape && item->effort == EFFORT_QUICK && (item->last_check || !last_check))
            return false;
        alike += item->shape == shape;
    }
    return siblings->len < MAX_ITEMS_OF_A_BLOCKER && alike < MAX_ITEMS_OF_A_SHAPE;
}

/* After a bad checksum a program may skip to the next record, and then the checksum is no last check. */
static bool fails_first_checksum(const BlockerHit *hit)
{
    const Trace *trace = hit->trace;
    const Event *event = trace_event(trace, hit->index);
    if (event->pass > 1 || hit_breadth(hit) < LEAST_SUMMED_BYTES)
        return false;
    Value wanted = trace_condition_for(trace, event, hit->blocker->side.destination);
    g_autoptr(GArray) literals = literals_of(trace->graph, wanted);
    return literals->len == 1 && condition_checksum_shape(trace->graph, wanted) == SHAPE_STORED_CHECKSUM &&
           trace_count_bytes_at(trace, hit->index) >= LEAST_SUMMED_BYTES;
}

AgendaItem *agenda_add(Agenda *agenda, const BlockerHit *hit)
{
    const Event *event = trace_event(hit->trace, hit->index);
    uint32_t shape = hit_breadth(hit) << 8 | graph_node(hit->trace->graph, event->condition)->depth;
    GPtrArray *siblings = g_hash_table_lookup(agenda->by_blocker, hit->blocker);
    if (!siblings) {
        siblings = g_ptr_array_new();
        g_hash_table_insert(agenda->by_blocker, hit->blocker, siblings);
    }
    if (!is_wanted(siblings, shape, hit->last_check))
        return NULL;
    AgendaItem *item = g_new0(AgendaItem, 1);
    *item = (AgendaItem){hit->blocker,
                         g_bytes_ref(hit->trace->input),
                         event->execution,
                         shape,
                         .last_check = hit->last_check,
                         .effort = EFFORT_QUICK,
                         .rank = rank_blocker(agenda->ranker, hit->blocker)};
    /* The breadth includes the lengths that led to the bytes, and those leave a solver no room. */
    g_autoptr(GArray) offsets = offsets_read_soon(hit->trace->graph, &event->condition, 1, PATH_INDEX_MAX_NODES);
    item->room = MIN(offsets ? offsets->len : UINT_MAX, hit_breadth(hit));
    item->fails_checksum = siblings->len == 0 && fails_first_checksum(hit);
    item->is_broadest = siblings->len > 0;
    each_of (const AgendaItem, sibling, siblings)
        item->is_broadest &= sibling->shape >> 8 < shape >> 8;
    /* A run that hangs is waited for only once. */
    const Trace *trace = hit->trace;
    item->trace_seconds = trace->ending == ENDING_TIMED_OUT ? 0.5 + 4 * trace->seconds : TRACE_MAX_SECONDS;
    Side edge = {.place = item->blocker->side.place, .destination = item->blocker->side.destination};
    item->failures = g_hash_table_lookup(agenda->failures, &edge);
    if (!item->failures) {
        item->failures = g_new0(unsigned, EFFORTS);
        g_hash_table_insert(agenda->failures, g_memdup2(&edge, sizeof edge), item->failures);
    }
    g_ptr_array_add(siblings, item);
    g_ptr_array_add(agenda->items, item);
    return item;
}

/* All that is cheap comes before anything dear, but a branch that keeps failing waits, unless an input gives it more
 * room. */
static unsigned round_of(const AgendaItem *item)
{
    static const unsigned rounds[2][EFFORTS] = {{[EFFORT_QUICK] = 0, 3, 6}, {[EFFORT_QUICK] = 1, 7, 12}};
    bool waits = !item->is_broadest || item->effort > EFFORT_QUICK;
    return rounds[item->rank.severity == SEVERITY_LOW][item->effort] + (waits ? item->failures[item->effort] : 0);
}

/* A failed equation at the end of a run is most likely what stops the run, and more bytes leave more room. */
static double priority_of(const AgendaItem *item)
{
    double bonus = item->blocker->difficulty == DIFFICULTY_STORED ? 45 : 15;
    if (item->fails_checksum)
        return item->rank.score + DAMAGE_BONUS;
    return item->rank.score + (item->last_check && item->blocker->bits > 0 ? bonus : 0) + 0.1 * item->room;
}

/* Of two items that rank alike, the newer input has come further. */
static bool comes_before(const AgendaItem *newer, const AgendaItem *older)
{
    if (round_of(newer) != round_of(older))
        return round_of(newer) < round_of(older);
    return priority_of(newer) >= priority_of(older);
}

/* A record's length or type is solved only once. The oldest input is the likeliest to have its other records intact. */
static AgendaItem *oldest_like(const Agenda *agenda, AgendaItem *item, AgendaFilter filter, const void *data)
{
    bool is_in_a_record = item->room <= SMALL_FIELD_BYTES && item->room < item->shape >> 8;
    const GPtrArray *siblings = is_in_a_record ? g_hash_table_lookup(agenda->by_blocker, item->blocker) : NULL;
    each_of (AgendaItem, sibling, siblings) {
        if (sibling->room == item->room && sibling->effort == item->effort && (!filter || filter(sibling, data)))
            return sibling;
    }
    return item;
}

AgendaItem *agenda_next(Agenda *agenda, AgendaFilter filter, const void *data)
{
    AgendaItem *best = NULL;
    for (unsigned i = 0; i < agenda->items->len; i++) {
        AgendaItem *item = g_ptr_array_index(agenda->items, i);
        const Side *side = &item->blocker->side;
        if (item->effort == EFFORTS || survey_has_taken(agenda->survey, side) || (filter && !filter(item, data)))
            continue;
        if (item->rank.new_edge && survey_has_edge(agenda->survey, side->place, side->destination))
            item->rank = rank_blocker(agenda->ranker, item->blocker);
        if (!best || comes_before(item, best))
            best = item;
    }
    return best ? oldest_like(agenda, best, filter, data) : NULL;
}

AgendaItem *agenda_cheapest(Agenda *agenda, AgendaCost cost, void *data, double limit)
{
    AgendaItem *best = NULL;
    for (unsigned i = agenda->items->len; i-- > 0;) {
        AgendaItem *item = g_ptr_array_index(agenda->items, i);
        double own = item->effort == EFFORTS ? limit : cost(item, data);
        if (own < limit && !survey_has_taken(agenda->survey, &item->blocker->side)) {
            limit = own;
            best = item;
        }
    }
    return best;
}

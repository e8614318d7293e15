#include "engine/search/exploration_state.h"

#include "common/base/duration.h"
#include "engine/describe/worked_example.h"
#include "engine/process/replay.h"
#include "engine/search/tactics/tactic_table.h"

enum { MAX_PIECES = 48 };

bool exploration_may_go_on(const Exploration *exploration)
{
    return !exploration->stopped && exploration->solutions < EXPLORATION_MAX_SOLUTIONS &&
           seconds_now() < exploration->engine->deadline;
}

bool exploration_is_confined(const Exploration *exploration)
{
    return exploration->aim && (!exploration->approach || aim_is_reached(exploration->aim));
}

const Trace *exploration_trace_of(Exploration *exploration, GBytes *input, double seconds)
{
    if (!exploration->recent || !g_bytes_equal(exploration->recent->input, input)) {
        g_clear_pointer(&exploration->recent, trace_free);
        exploration->recent = engine_trace(exploration->engine, input, seconds, 0, NULL);
    }
    return exploration->recent;
}

static void describe(const Exploration *exploration, const BlockerHit *hit)
{
    if (!hit->blocker->condition || hit_breadth(hit) > hit->blocker->breadth)
        blocker_describe_hit(hit, g_hash_table_lookup(exploration->paths, hit->trace->input));
}

void exploration_on_hit(const BlockerHit *hit, void *data)
{
    Exploration *exploration = data;
    describe(exploration, hit);
    if (exploration_is_confined(exploration) && !aim_has_blocker(exploration->aim, hit->blocker))
        return;
    AgendaItem *item = agenda_add(exploration->agenda, hit);
    if (item)
        item->from_solution = exploration->solutions > 0;
}

bool exploration_adopt(Exploration *exploration, const Trace *trace, char *path)
{
    if (g_hash_table_contains(exploration->paths, trace->input)) {
        g_free(path);
        return false;
    }
    g_hash_table_insert(exploration->paths, g_bytes_ref(trace->input), path);
    if (exploration->aim)
        aim_note_trace(exploration->aim, trace, path, NULL);
    survey_add(exploration->survey, trace, exploration_on_hit, exploration);
    word_agenda_add(exploration->words, trace);
    return true;
}

void exploration_add_piece(Exploration *exploration, GBytes *input, GBytes *parent)
{
    if (exploration->pieces->len < MAX_PIECES)
        g_array_append_vals(exploration->pieces, &(SpliceInput){input, parent}, 1);
}

int side_find_taking_event(const Side *side, const Trace *trace)
{
    for (unsigned i = 0; trace && i < trace->events->len; i++) {
        const Event *event = trace_event(trace, i);
        if (side_is_decided_by(side, trace, event) && trace_destination(trace, event) == side->destination)
            return (int)i;
    }
    return -1;
}

bool exploration_announce(Exploration *exploration, const Trace *trace, const SurveyedBlocker *blocker, Rank rank,
                          const char *method, GBytes *parent)
{
    g_autoptr(Blocker) record = rank_record(exploration->agenda->ranker, blocker, rank);
    int index = side_find_taking_event(&blocker->side, trace);
    g_autofree char *example =
        index >= 0 ? example_of_condition(trace->graph,
                                          graph_value(trace->graph, trace_event(trace, (unsigned)index)->condition),
                                          trace->input)
                   : NULL;
    char *path = exploration->listener->on_solution(trace->input, method, example, record, exploration->listener->data);
    exploration->stopped |= !path;
    exploration->solutions++;
    if (!path || !exploration_adopt(exploration, trace, path))
        return false;
    unsigned edges = exploration->quick ? quick_pass_adopt(exploration->quick, trace->input, path) : 0;
    exploration->edges += edges;
    engine_credit(exploration->engine, method, edges);
    if (rank.new_edge && !blocker->in_runtime && trace->ending != ENDING_TIMED_OUT)
        exploration_add_piece(exploration, trace->input, parent);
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

bool exploration_confirms(const Exploration *exploration, const Trace *trace, const Side *side)
{
    return confirm_branch(exploration->engine->launcher, trace->input, side->place, side->destination,
                          seconds_now() + 1 + trace->seconds);
}

void exploration_keep_if_new(Exploration *exploration, const Trace *trace, const char *method)
{
    Side edge;
    if (!exploration_may_go_on(exploration) || exploration_is_confined(exploration) ||
        !survey_find_new_edge(exploration->survey, trace, &edge) || !exploration_confirms(exploration, trace, &edge))
        return;
    SurveyedBlocker unforeseen = {.side = edge, .condition = "a state that earlier branches set", .bytes = ""};
    const SurveyedBlocker *blocker = blocker_for_edge(exploration, trace, &edge);
    blocker = blocker ? blocker : &unforeseen;
    exploration_announce(exploration, trace, blocker, rank_blocker(exploration->agenda->ranker, blocker), method, NULL);
}

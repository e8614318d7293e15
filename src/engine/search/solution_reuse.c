#include "engine/search/solution_reuse.h"

#include "common/base/duration.h"
#include "engine/search/blocker_attempt.h"
#include "engine/search/tactics/tactic_table.h"

#define VARYING_SECONDS 0.1 /* for one time slice, beside the time of VARYING_TRACES */
#define VARYING_TRACES 30

struct Solved {
    GBytes *input;
    const SurveyedBlocker *blocker;
    GHashTable *tried; /* the hashes of the variants that have run */
};

Solved *solved_new(GBytes *input, const SurveyedBlocker *blocker)
{
    return g_memdup2(&(Solved){input, blocker, g_hash_table_new(NULL, NULL)}, sizeof(Solved));
}

void solved_free(gpointer data)
{
    g_hash_table_unref(((Solved *)data)->tried);
    g_free(data);
}

/* A splice has no branch of its own to take, so there is nothing to repair. */
static bool run_splice(GBytes *splice, const char *method, void *data)
{
    Exploration *exploration = data;
    g_autoptr(Trace) trace = g_hash_table_contains(exploration->paths, splice)
                                 ? NULL
                                 : engine_trace(exploration->engine, splice, 1, 0, NULL);
    if (trace)
        exploration_keep_if_new(exploration, trace, method);
    return false;
}

/* Goes through the pairs (0,1), (1,0), (0,2), (2,0), (1,2)..., so that new pieces only add to the end. */
bool exploration_splice_next(Exploration *exploration)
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

/* A variant that takes no new edge but shows a new blocker is another solution of the same check. */
static void keep_variant(Exploration *exploration, const Trace *variant, const SurveyedBlocker *blocker)
{
    if (variant)
        exploration_keep_if_new(exploration, variant, "variant");
    if (variant && exploration_may_go_on(exploration) && survey_finds_new_choice(exploration->survey, variant) &&
        !g_hash_table_contains(exploration->paths, variant->input) &&
        exploration_confirms(exploration, variant, &blocker->side))
        exploration_announce(exploration, variant, blocker, rank_blocker(exploration->agenda->ranker, blocker),
                             "variant", NULL);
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
bool exploration_vary_next(Exploration *exploration)
{
    Solved *solved = g_queue_pop_head(&exploration->unvaried);
    if (!solved)
        return false;
    const Trace *trace = exploration_trace_of(exploration, solved->input, TRACE_MAX_SECONDS);
    int index = side_find_taking_event(&solved->blocker->side, trace);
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

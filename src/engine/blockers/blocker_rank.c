#include "engine/blockers/blocker_rank.h"

#include <math.h>

#include "engine/blockers/code_reach.h"
#include "engine/elf/source_lines.h"

enum { UNGUESSABLE_BITS = 24 };
enum { CRITICAL = 42, HIGH = 26, MEDIUM = 10 }; /* the lowest score of each severity */

typedef struct {
    char *function, *source;
} Names;

static void names_free(void *data)
{
    g_free(((Names *)data)->function);
    g_free(((Names *)data)->source);
    g_free(data);
}

struct Ranker {
    const Survey *survey;
    Reach *reach;
    GHashTable *names; /* by Place */
};

Ranker *ranker_new(const Survey *survey)
{
    Ranker *ranker = g_new(Ranker, 1);
    *ranker = (Ranker){survey, reach_new(survey->modules), g_hash_table_new_full(NULL, NULL, NULL, names_free)};
    return ranker;
}

void ranker_free(Ranker *ranker)
{
    if (!ranker)
        return;
    reach_free(ranker->reach);
    g_hash_table_unref(ranker->names);
    g_free(ranker);
}

/*
 * The score grows with the logarithm of the unreached code behind a new edge. Equations that fix many bits, the last
 * check of a run and a comparison with stored bytes add to it. A condition that almost any mutation passes, or that
 * ends a very long computation, takes from it.
 */
Rank rank_blocker(Ranker *ranker, const SurveyedBlocker *blocker)
{
    Rank rank = {.new_edge = !survey_has_edge(ranker->survey, blocker->side.place, blocker->side.destination)};
    rank.is_select = reach_is_select(ranker->reach, blocker->side.place);
    bool opens_code = rank.new_edge && !blocker->in_runtime && !rank.is_select;
    if (opens_code) {
        rank.unreached =
            reach_count(ranker->reach, &blocker->side.destination, 1, ranker->survey->covered, RANK_MAX_UNREACHED);
        rank.score = 10 + 3 * log2(1 + rank.unreached);
    }
    if (blocker->bits >= UNGUESSABLE_BITS && !blocker->in_runtime)
        rank.score += 10;
    else if (blocker->bits > 0)
        rank.score += 2;
    if (blocker->last_check)
        rank.score += blocker->bits > 0 || blocker->in_runtime ? 12 : 6;
    static const double ease[] = {[DIFFICULTY_TRIVIAL] = -10, [DIFFICULTY_STORED] = 4, [DIFFICULTY_DEEP] = -10};
    rank.score = MAX(rank.score + ease[blocker->difficulty], opens_code ? MEDIUM : 0);
    /* Among equals, an early pass is the simpler problem. */
    rank.score = round(100 * (rank.score + 1.0 / (double)(2 + blocker->side.bucket))) / 100;
    rank.severity = rank.score >= CRITICAL ? SEVERITY_CRITICAL
                    : rank.score >= HIGH   ? SEVERITY_HIGH
                    : rank.score >= MEDIUM ? SEVERITY_MEDIUM
                                           : SEVERITY_LOW;
    return rank;
}

static char *explain_rank(const SurveyedBlocker *blocker, Rank rank)
{
    GString *text = g_string_new(NULL);
    if (blocker->in_runtime)
        g_string_append(text, "the branch is inside a library call made here");
    else if (!rank.new_edge)
        g_string_append(text, "this way is taken only for other callers or on other passes of a loop");
    else if (rank.is_select)
        g_string_append(text, "it is a conditional move, and no input makes it choose its other value");
    else if (rank.unreached > 0)
        g_string_append_printf(text, "%s%u unreached instruction%s behind it",
                               rank.unreached >= RANK_MAX_UNREACHED ? "at least " : "", rank.unreached,
                               rank.unreached == 1 ? " lies" : "s lie");
    else
        g_string_append(text, "no input takes it, though the code behind it is reached another way");
    if (blocker->bits >= UNGUESSABLE_BITS)
        g_string_append_printf(text, "; a fuzzer would have to guess %u bits", blocker->bits);
    if (blocker->difficulty == DIFFICULTY_TRIVIAL)
        g_string_append(text, "; almost any mutation passes it");
    if (blocker->difficulty == DIFFICULTY_DEEP)
        g_string_append(text, "; it ends a very long computation, which a solver seldom reverses");
    if (blocker->last_check)
        g_string_append(text, "; it is the last check that an input fails");
    return g_string_free(text, false);
}

static Blocker *record_with_names(const Side *side, Place shown, const Modules *modules, const Names *names)
{
    Module *module = modules_at(modules, shown);
    Blocker *record = g_new0(Blocker, 1);
    record->key = side_key(side, modules);
    record->module = g_strdup(module->path);
    record->module_hash = g_strdup(module_hash(module));
    record->address = module_shown_address(module, place_address(shown));
    record->function = g_strdup(names->function);
    record->source = g_strdup(names->source);
    return record;
}

static Names *look_up_names(const Modules *modules, Place place)
{
    Module *module = modules_at(modules, place);
    Names names = {source_function(module, place_address(place)), source_line(module, place_address(place))};
    return g_memdup2(&names, sizeof names);
}

Blocker *side_record(const Side *side, Place shown, const Modules *modules)
{
    Names *names = look_up_names(modules, shown);
    Blocker *record = record_with_names(side, shown, modules, names);
    names_free(names);
    return record;
}

static const Names *names_at(const Ranker *ranker, Place place)
{
    Names *names = g_hash_table_lookup(ranker->names, GSIZE_TO_POINTER(place));
    if (!names)
        g_hash_table_insert(ranker->names, GSIZE_TO_POINTER(place),
                            names = look_up_names(ranker->survey->modules, place));
    return names;
}

/* A branch of the runtime, or of a template from a system header, is shown at the user's call. */
static Place shown_place(const Ranker *ranker, const SurveyedBlocker *blocker)
{
    const Side *side = &blocker->side;
    if (!side->caller || blocker->in_runtime)
        return side->caller ? side->caller : side->place;
    if (!source_is_system(names_at(ranker, side->place)->source) || !modules_at(ranker->survey->modules, side->caller))
        return side->place;
    const char *call = names_at(ranker, side->caller)->source;
    return call && !source_is_system(call) ? side->caller : side->place;
}

Blocker *rank_record(const Ranker *ranker, const SurveyedBlocker *blocker, Rank rank)
{
    Place shown = shown_place(ranker, blocker);
    Blocker *record = record_with_names(&blocker->side, shown, ranker->survey->modules, names_at(ranker, shown));
    record->hidden_lines = blocker_lines_for(rank.unreached);
    record->condition = g_strdup(blocker->condition);
    record->bytes = g_strdup(blocker->bytes);
    record->tags = blocker->tags;
    record->severity = rank.severity;
    record->score = rank.score;
    record->reason = explain_rank(blocker, rank);
    record->input = g_strdup(blocker->witness);
    return record;
}

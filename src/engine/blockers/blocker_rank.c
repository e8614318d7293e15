#include "engine/blockers/blocker_rank.h"

#include <math.h>

#include "engine/blockers/code_reach.h"
#include "engine/elf/source_lines.h"

enum { UNGUESSABLE_BITS = 24 };
enum { CRITICAL = 42, HIGH = 26, MEDIUM = 10 }; /* the lowest score of each severity */

struct Ranker {
    const Survey *survey;
    Reach *reach;
};

Ranker *ranker_new(const Survey *survey)
{
    Ranker *ranker = g_new(Ranker, 1);
    *ranker = (Ranker){survey, reach_new(survey->modules)};
    return ranker;
}

void ranker_free(Ranker *ranker)
{
    if (!ranker)
        return;
    reach_free(ranker->reach);
    g_free(ranker);
}

Rank rank_blocker(Ranker *ranker, const SurveyedBlocker *blocker)
{
    Rank rank = {.new_edge = !survey_has_edge(ranker->survey, blocker->side.place, blocker->side.destination)};
    if (rank.new_edge && !blocker->in_runtime) {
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
    rank.score = MAX(rank.score + ease[blocker->difficulty], rank.new_edge && !blocker->in_runtime ? MEDIUM : 0);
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
    else if (rank.unreached > 0)
        g_string_append_printf(text, "%s%u unreached instructions lie behind it",
                               rank.unreached >= RANK_MAX_UNREACHED ? "at least " : "", rank.unreached);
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

Blocker *side_record(const Side *side, Place shown, const Modules *modules)
{
    Module *module = modules_at(modules, shown);
    Blocker *record = g_new0(Blocker, 1);
    record->key = side_key(side, modules);
    record->module = g_strdup(module->path);
    record->module_hash = g_strdup(module_hash(module));
    record->address = module_shown_address(module, place_address(shown));
    record->function = source_function(module, place_address(shown));
    record->source = source_line(module, record->address);
    return record;
}

Blocker *rank_record(const Ranker *ranker, const SurveyedBlocker *blocker, Rank rank)
{
    Place shown = blocker->in_runtime && blocker->side.caller ? blocker->side.caller : blocker->side.place;
    Blocker *record = side_record(&blocker->side, shown, ranker->survey->modules);
    record->condition = g_strdup(blocker->condition);
    record->bytes = g_strdup(blocker->bytes);
    record->tags = blocker->tags;
    record->severity = rank.severity;
    record->score = rank.score;
    record->reason = explain_rank(blocker, rank);
    record->input = g_strdup(blocker->witness);
    return record;
}

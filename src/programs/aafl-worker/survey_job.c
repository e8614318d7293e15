/*
 * The `survey` job: traces a corpus and ranks its blockers.
 *
 * It takes:
 * - `cache`: optional file that remembers what earlier surveys traced; it is rebuilt when a module changes.
 *   `CACHE.inputs` holds a copy of each input that a blocker or guard names
 * - `retention`: optional: seconds after which unused copies in `CACHE.inputs` are removed
 * - `find_guards`, `closed_guards`: also look for guards; the keys of those not to bypass meanwhile
 * - `trial_seconds`: optional: an input whose guard trials would take longer has them put off until a survey can afford
 *   them
 * - `limit`, `limit_per_edge`: most blockers to print, in all and for one side of one branch; 0 for no limit
 * - `known`: optional keys of blockers that the caller holds open
 *
 * It prints `{"blocker": BLOCKER}` (common/records/blocker.h) from the highest rank down, then `done`:
 * - `traced`, `remaining`: inputs traced by this job; inputs left for lack of time
 * - `tracing_seconds`: the part of the job that went into those inputs
 * - `taken`: those of `known` that some input takes
 * - `blind_spots`: those of all inputs that were traced with this cache
 * - `modules`: `path` and `hash` of the program and each library it loaded
 * - `guards`: with `find_guards`: all that were ever found with this cache (common/records/guard.h)
 * - `postponed_seconds`: with `find_guards`: the cheapest trials that were put off, or 0
 *
 * An input is known by its content, so a caller passes the whole queue each time. A blocker's `input` changes when a
 * newer input reaches it.
 */
#include "common/base/duration.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "engine/blockers/blocker_rank.h"
#include "engine/blockers/code_visits.h"
#include "engine/blockers/hidden_code.h"
#include "engine/blockers/survey_cache.h"
#include "engine/checksum/guard_detection.h"
#include "engine/describe/blind_spots.h"
#include "engine/search/tactics/wanted_words.h"
#include "programs/aafl-worker/worker_job.h"

/* This lets a short job still get through one slow input. */
#define OVERRUN_SECONDS 8.0
#define REPLAY_SHARE 0.5 /* of the job's time */
#define MOST_ON_THE_WAY 8
#define MOST_COMPUTED_WORDS 32

typedef struct {
    Survey *survey;
    const char *cache;
    const char *path, *hash; /* of the input being added */
    char *witness;           /* where it is kept, once it is needed */
    json_object *tokens;     /* a set of them, in base64; NULL if none are wanted */
} Adding;

/* The word that the input has there counts as much as the one that it lacks. */
static void note_tokens(json_object *tokens, const BlockerHit *hit)
{
    const Place sides[] = {hit->blocker->side.destination,
                           trace_destination(hit->trace, trace_event(hit->trace, hit->index))};
    for (size_t i = 0; tokens && i < G_N_ELEMENTS(sides); i++) {
        g_autoptr(GBytes) token = wanted_token(hit->trace, hit->index, sides[i]);
        g_autoptr(json_object) text = token ? json_from_bytes(token) : NULL;
        if (text)
            json_object_object_add(tokens, json_object_get_string(text), json_object_get(text));
    }
}

/* Inputs come newest first, so within one survey the first of the broadest stays. */
static void on_hit(const BlockerHit *hit, void *data)
{
    Adding *adding = data;
    SurveyedBlocker *blocker = hit->blocker;
    unsigned breadth = hit_breadth(hit);
    note_tokens(adding->tokens, hit);
    if (blocker->witness && breadth < blocker->breadth + (blocker->generation == adding->survey->generation))
        return;
    if (!adding->witness && adding->cache)
        adding->witness = survey_cache_keep_witness(adding->cache, hit->trace->input, adding->hash, NULL);
    blocker_describe_hit(hit, adding->witness ? adding->witness : adding->path);
    blocker->generation = adding->survey->generation;
}

typedef struct {
    unsigned traced, remaining; /* of the inputs */
    json_object *tokens;        /* as in Adding */
} Counts;

/*
 * Runs the inputs natively, which is far quicker than tracing, and moves those that ran new code to the front. The last
 * go first, since a queue's later entries cover most of what the earlier ones do. Returns how many ran.
 */
static unsigned replay_inputs(WorkerJob *job, CodeVisits *visits)
{
    double deadline = seconds_now() + REPLAY_SHARE * (job->engine.deadline - seconds_now());
    unsigned total = g_strv_length(job->inputs), replayed = 0;
    g_autofree unsigned *fresh = g_new0(unsigned, total);
    for (; total > 1 && replayed < total && seconds_now() < deadline; replayed++) {
        unsigned index = total - 1 - replayed;
        g_autoptr(GBytes) input = read_bytes(job->inputs[index], TARGET_MAX_INPUT_BYTES);
        if (input && !code_visits_replay(visits, input, &fresh[index], NULL))
            break;
    }
    char **ordered = g_new0(char *, total + 1), **next = ordered;
    for (int wanted = true; wanted >= 0; wanted--)
        for (unsigned i = 0; i < total; i++)
            if ((fresh[i] > 0) == wanted)
                *next++ = job->inputs[i];
    g_free(job->inputs);
    job->inputs = ordered;
    return replayed;
}

/* `detector` may be NULL. */
static bool add_inputs(WorkerJob *job, Survey *survey, GuardDetector *detector, Counts *counts, GError **error)
{
    double deadline = job->engine.deadline;
    double affordable =
        json_member(job->request, "trial_seconds") ? json_number(job->request, "trial_seconds") : G_MAXDOUBLE;
    job->engine.deadline += OVERRUN_SECONDS;
    job->any_read = g_hash_table_size(survey->covered) > 0;
    for (char **path = job->inputs; *path; path++) {
        if (seconds_now() > job->engine.deadline) {
            counts->remaining += g_strv_length(path);
            break;
        }
        g_autoptr(GBytes) input = job_read_input(*path);
        g_autofree char *hash = input ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, input) : NULL;
        if (!hash || (g_hash_table_contains(survey->inputs, hash) &&
                      !(detector && guard_detector_awaits(detector, hash, affordable))))
            continue;
        if (seconds_now() > deadline && job->engine.traced > 0) {
            counts->remaining++;
            continue;
        }
        g_autoptr(Trace) trace = job_trace_input(job, input, *path, error);
        if (!trace)
            return false;
        counts->traced++;
        Adding adding = {survey, json_text(job->request, "cache"), *path, hash, NULL, counts->tokens};
        survey_add(survey, trace, on_hit, &adding);
        g_free(adding.witness);
        /* An input whose trials must wait comes first in the next survey, which then sees them through. */
        bool first = counts->traced == 1;
        g_hash_table_remove(survey->inputs, hash);
        if (detector && !guard_detector_postpone(detector, trace, hash, affordable) &&
            !guard_detector_inspect(detector, trace, *path, first ? G_MAXDOUBLE : deadline) && !first)
            counts->remaining++;
        else if (trace->read_input || job->any_read)
            g_hash_table_add(survey->inputs, g_steal_pointer(&hash));
    }
    return true;
}

typedef struct {
    const SurveyedBlocker *blocker;
    Rank rank;
    double cost; /* on the way to the job's address; 0 at it, or without one */
} Ranked;

static int by_falling_rank(gconstpointer a, gconstpointer b)
{
    const Ranked *x = a, *y = b;
    if (x->cost != y->cost)
        return x->cost > y->cost ? 1 : -1;
    if (x->rank.score != y->rank.score)
        return x->rank.score < y->rank.score ? 1 : -1;
    return memcmp(&x->blocker->side, &y->blocker->side, sizeof(Side));
}

/* AIM_FAR for a blocker that is neither at a goal nor on the way to one. */
static double cost_towards(Aim *aim, const SurveyedBlocker *blocker)
{
    const Side *side = &blocker->side;
    if (!aim || aim_has_blocker(aim, blocker))
        return 0;
    bool may_help = !aim_is_reached(aim) && (blocker->last_check || aim_leads_on(aim, side->destination));
    return may_help ? 1 + aim_cost_of_side(aim, side->place, side->destination) : AIM_FAR;
}

/* `untraced` has the Places that ran, but in no trace. An input that is not traced yet has taken a side that goes
 * there.
 */
static bool is_taken(const Survey *survey, GHashTable *untraced, const Side *side)
{
    return survey_has_taken(survey, side) || g_hash_table_contains(untraced, GSIZE_TO_POINTER(side->destination));
}

/* Counts what ran natively as covered. Returns the set for is_taken(). */
static GHashTable *add_visits(Survey *survey, CodeVisits *visits, bool inputs_remain)
{
    GHashTable *untraced = g_hash_table_new(NULL, NULL);
    code_visits_add_to(visits, untraced);
    GHashTableIter places;
    g_hash_table_iter_init(&places, untraced);
    for (gpointer place; g_hash_table_iter_next(&places, &place, NULL);)
        if (!g_hash_table_add(survey->covered, place) || !inputs_remain)
            g_hash_table_iter_remove(&places);
    return untraced;
}

static Side table_of(const Side *entry)
{
    return (Side){entry->place, entry->caller, entry->destination, 0};
}

/* A loop that compares something it computed, or the same constant again and again, searches no table of keywords. */
static bool is_keyword(const SurveyedBlocker *blocker)
{
    return blocker->side.bucket >= SIDE_ENTRIES &&
           text_matches(blocker->condition, "\\A(input|[lb]e\\d+\\(input)\\[[\\d.]+\\]\\)? (==|in) ");
}

/* The condition of a table's entry, wherever the field lies. */
static char *sought_word(const SurveyedBlocker *blocker)
{
    return g_regex_replace_literal(text_regex("\\[[\\d.]+\\]"), blocker->condition, -1, 0, "", 0, NULL);
}

typedef struct {
    unsigned others;
    GHashTable *words;
} EdgeTally;

static void edge_tally_free(gpointer tally)
{
    g_hash_table_unref(((EdgeTally *)tally)->words);
    g_free(tally);
}

/*
 * One branch is a blocker for each caller and pass, and these mostly stand or fall together. The different words of a
 * table do not. A computed value may be a word's hash, but also a pointer, of which there is no end.
 */
static bool is_among_first_of_edge(GHashTable *tallies, const SurveyedBlocker *blocker, int64_t most)
{
    if (most <= 0)
        return true;
    Side edge = {.place = blocker->side.place, .destination = blocker->side.destination};
    EdgeTally *tally = g_hash_table_lookup(tallies, &edge);
    if (!tally) {
        tally = g_new(EdgeTally, 1);
        *tally = (EdgeTally){.words = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
        g_hash_table_insert(tallies, g_memdup2(&edge, sizeof edge), tally);
    }
    bool may_be_word = blocker->side.bucket >= SIDE_ENTRIES &&
                       (is_keyword(blocker) || g_hash_table_size(tally->words) < MOST_COMPUTED_WORDS);
    return (may_be_word && g_hash_table_add(tally->words, sought_word(blocker))) || ++tally->others <= most;
}

/* By table_of(): the set of its entries that are blockers. */
static GHashTable *collect_entries(const GArray *ranked)
{
    GHashTable *tables = g_hash_table_new_full(side_hash, side_equal, g_free, (GDestroyNotify)g_hash_table_unref);
    for (unsigned i = 0; i < ranked->len; i++) {
        const SurveyedBlocker *blocker = g_array_index(ranked, Ranked, i).blocker;
        if (!is_keyword(blocker))
            continue;
        Side table = table_of(&blocker->side);
        GHashTable *entries = g_hash_table_lookup(tables, &table);
        if (!entries)
            g_hash_table_insert(tables, g_memdup2(&table, sizeof table),
                                entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL));
        g_hash_table_add(entries, sought_word(blocker));
    }
    return tables;
}

static void report_blockers(const WorkerJob *job, const Survey *survey, GHashTable *untraced)
{
    Aim *aim = json_flag(job->request, "all_blockers") ? NULL : job->aim;
    g_autoptr(HiddenCode) hidden = hidden_code_new(survey->modules, survey->covered);
    g_autoptr(Ranker) ranker = ranker_new(survey);
    g_autoptr(GArray) ranked = g_array_new(false, false, sizeof(Ranked));
    GHashTableIter blockers;
    const SurveyedBlocker *blocker;
    g_hash_table_iter_init(&blockers, survey->blockers);
    while (g_hash_table_iter_next(&blockers, NULL, (gpointer *)&blocker)) {
        double cost = is_taken(survey, untraced, &blocker->side) ? AIM_FAR : cost_towards(aim, blocker);
        if (cost < AIM_FAR)
            g_array_append_vals(ranked, &(Ranked){blocker, rank_blocker(ranker, blocker), cost}, 1);
    }
    g_array_sort(ranked, by_falling_rank);
    g_autoptr(GHashTable) entries = collect_entries(ranked);
    int64_t limit = json_integer(job->request, "limit");
    g_autoptr(GHashTable) tallies = g_hash_table_new_full(side_hash, side_equal, g_free, edge_tally_free);
    for (unsigned i = 0, reported = 0, on_the_way = 0; i < ranked->len && (limit <= 0 || reported < limit); i++) {
        const Ranked *entry = &g_array_index(ranked, Ranked, i);
        if (!is_among_first_of_edge(tallies, entry->blocker,
                                    entry->cost > 0 ? 1 : json_integer(job->request, "limit_per_edge")))
            continue;
        if (entry->cost > 0 && ++on_the_way > MOST_ON_THE_WAY)
            break;
        reported++;
        g_autoptr(Blocker) record = rank_record(ranker, entry->blocker, entry->rank);
        const Side *side = &entry->blocker->side, table = table_of(side);
        if (entry->rank.unreached > 0)
            hidden_code_describe(hidden, side->destination, record);
        else if (is_keyword(entry->blocker))
            hidden_code_describe_entries(g_hash_table_size(g_hash_table_lookup(entries, &table)), record);
        job_report("blocker", blocker_to_json(record));
    }
}

static json_object *taken_keys(const WorkerJob *job, const Survey *survey, GHashTable *untraced)
{
    json_object *taken = json_object_new_array();
    g_auto(GStrv) known = json_texts(job->request, "known");
    Side side;
    for (char **key = known; *key; key++) {
        if (side_from_key(*key, survey->modules, &side) && is_taken(survey, untraced, &side))
            json_object_array_add(taken, json_object_new_string(*key));
    }
    return taken;
}

static json_object *module_list(const Modules *modules)
{
    json_object *list = json_object_new_array();
    for (unsigned i = 0; i < modules->list->len; i++) {
        Module *module = g_ptr_array_index(modules->list, i);
        json_object *entry = json_object_new_object();
        json_set_text(entry, "path", module->path);
        json_set_text(entry, "hash", module_hash(module));
        json_object_array_add(list, entry);
    }
    return list;
}

/* A survey traces only new inputs, so the blind spots of the others are kept beside its cache. */
static json_object *all_blind_spots(const WorkerJob *job, const Survey *survey, const char *cache)
{
    g_autofree char *path = cache ? survey_cache_companion(cache, "blind_spots.json") : NULL;
    g_autoptr(json_object) kept = path ? json_load(path, NULL) : NULL;
    json_object *records = blind_spots_to_json(job->engine.blind_spots, json_member(kept, "records"), survey);
    if (path && job->engine.traced > 0 && (kept || json_count(records) > 0)) {
        g_autofree char *directory = g_path_get_dirname(path);
        g_autoptr(json_object) file = json_object_new_object();
        json_object_object_add(file, "records", json_object_get(records));
        /* Saving the cache itself warns of a full disk. */
        if (make_directory(directory, 0700, NULL))
            json_save(file, path, NULL);
    }
    return records;
}

json_object *run_survey(WorkerJob *job, GError **error)
{
    const char *cache = json_text(job->request, "cache");
    g_autoptr(Survey) survey = survey_new(job->engine.launcher->modules);
    g_autoptr(json_object) tokens = json_flag(job->request, "tokens") ? json_object_new_object() : NULL;
    Counts counts = {.tokens = tokens};
    if (cache)
        survey_cache_load(survey, cache, job->target);
    g_auto(GStrv) excluded = json_texts(job->request, "closed_guards");
    g_autoptr(GuardDetector) detector =
        json_flag(job->request, "find_guards") ? guard_detector_new(&job->engine, cache, excluded) : NULL;
    g_autoptr(CodeVisits) visits = code_visits_new(job->engine.launcher, true);
    if (json_text(job->request, "visits"))
        code_visits_load(visits, json_text(job->request, "visits"));
    unsigned replayed = json_flag(job->request, "replay") ? replay_inputs(job, visits) : 0;
    double started = seconds_now();
    if (!add_inputs(job, survey, detector, &counts, error))
        return NULL;
    double tracing = seconds_now() - started;
    g_autoptr(GError) unsaved = NULL;
    if (cache && job->engine.traced > 0 &&
        ((detector && !guard_detector_save(detector, &unsaved)) ||
         !survey_cache_save(survey, cache, job->target, &unsaved)))
        job_warn("%s; inputs will be traced again", unsaved->message);
    double retention = json_number(job->request, "retention");
    if (cache && detector && retention > 0 && job->engine.traced > 0 && !unsaved)
        survey_cache_prune_witnesses(survey, cache, guard_detector_guards(detector), retention);
    g_autoptr(GHashTable) untraced = add_visits(survey, visits, counts.remaining > 0);
    if (job->aim && !aim_note_covered(job->aim, survey->covered, error))
        return NULL;
    if (job->aim && !json_flag(job->request, "awaits_libraries") && !aim_check_found(job->aim, error))
        return NULL;
    report_blockers(job, survey, untraced);

    json_object *done = json_object_new_object();
    json_set_integer(done, "traced", counts.traced);
    json_set_integer(done, "remaining", counts.remaining);
    json_set_integer(done, "replayed", replayed);
    json_set_number(done, "tracing_seconds", tracing);
    json_object_object_add(done, "taken", taken_keys(job, survey, untraced));
    json_object_object_add(done, "modules", module_list(survey->modules));
    json_object_object_add(done, "blind_spots", all_blind_spots(job, survey, cache));
    if (tokens) {
        json_object_iter token;
        json_object_object_foreachC(tokens, token) json_append_text(json_list(done, "tokens"), token.key);
    }
    if (job->aim)
        json_object_object_add(done, "aim", aim_take_news(job->aim, json_flag(job->request, "aim_inputs")));
    if (detector) {
        json_object_object_add(done, "guards", guards_to_json(guard_detector_guards(detector)));
        json_set_number(done, "postponed_seconds", guard_detector_cheapest_postponed(detector));
    }
    return done;
}

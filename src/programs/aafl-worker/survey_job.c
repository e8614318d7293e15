/* The `survey` job. */
#include "common/base/duration.h"
#include "common/base/files.h"
#include "engine/blockers/blocker_rank.h"
#include "engine/blockers/survey_cache.h"
#include "engine/checksum/guard_detection.h"
#include "programs/aafl-worker/worker_job.h"

/* So that a short job still gets through one slow input. */
#define OVERRUN_SECONDS 8.0

typedef struct {
    Survey *survey;
    const char *cache;
    const char *path, *hash; /* of the input being added */
    char *witness;           /* where it is kept, once it is needed */
} Adding;

/* Inputs come newest first, so within one survey the first of the broadest stays. */
static void on_sighting(const Sighting *sighting, void *data)
{
    Adding *adding = data;
    Lead *lead = sighting->lead;
    unsigned breadth = sighting_breadth(sighting);
    if (lead->witness && breadth < lead->breadth + (lead->generation == adding->survey->generation))
        return;
    if (!adding->witness && adding->cache)
        adding->witness = cache_keep_witness(adding->cache, sighting->trace->input, adding->hash, NULL);
    lead_describe(sighting, adding->witness ? adding->witness : adding->path);
    lead->generation = adding->survey->generation;
}

typedef struct {
    unsigned traced, remaining; /* of the inputs */
} Counts;

/* `book` may be NULL. */
static bool add_inputs(Work *work, Survey *survey, Guardbook *book, Counts *counts, GError **error)
{
    double deadline = work->solver.deadline;
    work->solver.deadline += OVERRUN_SECONDS;
    work->any_read = g_hash_table_size(survey->covered) > 0;
    for (char **path = work->inputs; *path; path++) {
        if (seconds_now() > work->solver.deadline) {
            counts->remaining += g_strv_length(path);
            break;
        }
        g_autoptr(GBytes) input = work_read_input(*path);
        g_autofree char *hash = input ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, input) : NULL;
        if (!hash || g_hash_table_contains(survey->inputs, hash))
            continue;
        if (seconds_now() > deadline && work->solver.traced > 0) {
            counts->remaining++;
            continue;
        }
        g_autoptr(Trace) trace = work_trace_input(work, input, *path, error);
        if (!trace)
            return false;
        counts->traced++;
        Adding adding = {survey, json_text(work->request, "cache"), *path, hash, NULL};
        survey_add(survey, trace, on_sighting, &adding);
        g_free(adding.witness);
        /* An input whose trials must wait comes first in the next survey, which then sees them through. */
        bool first = counts->traced == 1;
        if (book && !guardbook_inspect(book, trace, *path, first ? G_MAXDOUBLE : deadline) && !first)
            counts->remaining++;
        else if (trace->read_input || work->any_read)
            g_hash_table_add(survey->inputs, g_steal_pointer(&hash));
    }
    return true;
}

typedef struct {
    const Lead *lead;
    Rank rank;
} Ranked;

static int by_falling_rank(gconstpointer a, gconstpointer b)
{
    const Ranked *x = a, *y = b;
    if (x->rank.score != y->rank.score)
        return x->rank.score < y->rank.score ? 1 : -1;
    return memcmp(&x->lead->side, &y->lead->side, sizeof(Side));
}

static void report_blockers(const Work *work, const Survey *survey)
{
    g_autoptr(Ranker) ranker = ranker_new(survey);
    g_autoptr(GArray) ranked = g_array_new(false, false, sizeof(Ranked));
    GHashTableIter leads;
    const Lead *lead;
    g_hash_table_iter_init(&leads, survey->leads);
    while (g_hash_table_iter_next(&leads, NULL, (gpointer *)&lead)) {
        if (!survey_has_taken(survey, &lead->side) &&
            (!work->address || address_matches(work->address, survey->modules, lead)))
            g_array_append_vals(ranked, &(Ranked){lead, rank_lead(ranker, lead)}, 1);
    }
    g_array_sort(ranked, by_falling_rank);
    int64_t limit = json_integer(work->request, "limit");
    for (unsigned i = 0; i < ranked->len && (limit <= 0 || i < limit); i++) {
        const Ranked *entry = &g_array_index(ranked, Ranked, i);
        g_autoptr(Blocker) blocker = rank_blocker(ranker, entry->lead, entry->rank);
        job_report("blocker", blocker_to_json(blocker));
    }
}

static json_object *taken_keys(const Work *work, const Survey *survey)
{
    json_object *taken = json_object_new_array();
    g_auto(GStrv) known = json_texts(work->request, "known");
    Side side;
    for (char **key = known; *key; key++) {
        if (side_from_key(*key, survey->modules, &side) && survey_has_taken(survey, &side))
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

json_object *run_survey(Work *work, GError **error)
{
    const char *cache = json_text(work->request, "cache");
    g_autoptr(Survey) survey = survey_new(work->solver.launcher->modules);
    Counts counts = {0};
    if (cache)
        cache_load(survey, cache, work->target);
    g_auto(GStrv) closed = json_texts(work->request, "closed_guards");
    g_autoptr(Guardbook) book =
        json_flag(work->request, "find_guards") ? guardbook_new(&work->solver, cache, closed) : NULL;
    double started = seconds_now();
    if (!add_inputs(work, survey, book, &counts, error))
        return NULL;
    double tracing = seconds_now() - started;
    g_autoptr(GError) unsaved = NULL;
    if (cache && work->solver.traced > 0 &&
        ((book && !guardbook_save(book, &unsaved)) || !cache_save(survey, cache, work->target, &unsaved)))
        work_warn("%s; inputs will be traced again", unsaved->message);
    double retention = json_number(work->request, "retention");
    if (cache && book && retention > 0 && work->solver.traced > 0 && !unsaved)
        cache_prune_witnesses(survey, cache, guardbook_guards(book), retention);
    report_blockers(work, survey);

    json_object *done = json_object_new_object();
    json_set_integer(done, "traced", counts.traced);
    json_set_integer(done, "remaining", counts.remaining);
    json_set_number(done, "tracing_seconds", tracing);
    json_object_object_add(done, "taken", taken_keys(work, survey));
    json_object_object_add(done, "modules", module_list(survey->modules));
    if (book)
        json_object_object_add(done, "guards", guards_to_json(guardbook_guards(book)));
    return done;
}

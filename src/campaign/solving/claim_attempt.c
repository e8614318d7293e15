#include "campaign/solving/claim_attempt.h"

#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/scratch.h"
#include "common/job/job.h"
#include "db/llm/store_accounts.h"
#include "db/llm/store_questions.h"
#include "db/tables/store_failed_runs.h"
#include "db/tables/store_solutions.h"
#include "db/tables/store_work_counts.h"
#include "engine/process/target.h"

#define SPLICE_INPUTS 8
#define CONSULTATION_SHARE 0.02 /* of a campaign's core, for trying an LLM's answers */

typedef struct {
    Blocker *blocker;
    char *method, *example;
    GBytes *content;
} UnsavedSolution;

struct Attempt {
    const AttemptContext *context;
    Claim *claim;
    char *project;
    char *directory;     /* the job's inputs and output */
    Job *job;            /* NULL once it has ended */
    GQueue unsaved;      /* the UnsavedSolutions that the database has yet to take */
    GQueue failed_runs;  /* likewise, the FailedRuns */
    json_object *missed; /* likewise, the inputs of an LLM that did not take the branch */
    char *failure;       /* the verdict, until the database has it */
    char *outage;
    double wait_seconds;
    bool solved, postponed;
    bool staged; /* it runs on stored files, of which one may be missing */
    bool asked;  /* an LLM was asked, so the consultation counts however it ends */
    double last_progress;
};

static void unsaved_solution_free(void *data)
{
    UnsavedSolution *solution = data;
    blocker_free(solution->blocker);
    g_free(solution->method);
    g_free(solution->example);
    g_bytes_unref(solution->content);
    g_free(solution);
}

static void log_about(const Attempt *attempt, enum log_level level, const Blocker *blocker, const char *event,
                      const char *detail)
{
    g_autofree char *location = blocker_location(blocker);
    json_object *fields = json_object_new_object();
    json_set_text(fields, "project", attempt->project);
    json_set_text(fields, "blocker", blocker->key);
    json_set_text(fields, "severity", severity_name(blocker->severity));
    json_set_integer(fields, "attempt", attempt->claim->attempt);
    log_fields(level, fields, "%s %s: %s", event, location, detail);
}

/* Solutions go first, and in order: the verdict must not overtake the one that solves the blocker. */
static bool save(Attempt *attempt, GError **error)
{
    Store *store = attempt->context->store;
    const Claim *claim = attempt->claim;
    for (const FailedRun *run; (run = g_queue_peek_head(&attempt->failed_runs));) {
        if (!store_failed_run_add(store, claim->campaign, run, error))
            return false;
        failed_run_free(g_queue_pop_head(&attempt->failed_runs));
    }
    for (const UnsavedSolution *solution; (solution = g_queue_peek_head(&attempt->unsaved));) {
        if (!store_solution_add(store, claim->campaign, solution->blocker, solution->method, solution->example,
                                solution->content, claim->lease, error))
            return false;
        log_about(attempt, LEVEL_INFO, solution->blocker, "solved", solution->method);
        attempt->solved |= g_str_equal(solution->blocker->key, claim->blocker->key);
        unsaved_solution_free(g_queue_pop_head(&attempt->unsaved));
    }
    if (attempt->failure && attempt->missed) {
        g_autofree char *location = blocker_location(claim->blocker);
        if (!store_questions_add_missed(store, claim->campaign, location, attempt->missed, error))
            return false;
        g_clear_pointer(&attempt->missed, json_object_put);
    }
    if (attempt->failure && !attempt->solved) {
        /* A full disk is no fault of the blocker's, nor is an LLM that cannot be reached. */
        bool counts = attempt->asked || (scratch_has_room(NULL) && !attempt->outage);
        if (!(counts ? store_claim_fail(store, claim, attempt->failure, error)
                     : store_claim_release(store, claim, error)))
            return false;
        log_about(attempt, claim->attempt == 1 || attempt->asked ? LEVEL_INFO : LEVEL_DEBUG, claim->blocker,
                  "could not yet solve", attempt->failure);
    }
    g_clear_pointer(&attempt->failure, g_free);
    return true;
}

static bool save_or_postpone(Attempt *attempt)
{
    g_autoptr(GError) error = NULL;
    bool saved = save(attempt, &error);
    if (!saved && !attempt->postponed)
        log_warning("%s; the results are kept until the database takes them", error->message);
    attempt->postponed = !saved;
    return saved;
}

static GBytes *read_solution(const char *path, GError **error)
{
    char *bytes = NULL;
    gsize size = 0;
    if (!g_file_get_contents(path, &bytes, &size, error))
        return NULL;
    g_autoptr(GBytes) content = g_bytes_new_take(bytes, size);
    if (size > 0 && size <= TARGET_MAX_INPUT_BYTES)
        return g_steal_pointer(&content);
    fail(error, "it has %zu bytes, and AFL++ takes only 1 to %d", size, TARGET_MAX_INPUT_BYTES);
    return NULL;
}

static void on_result(const char *kind, json_object *value, void *data)
{
    Attempt *attempt = data;
    g_autoptr(Blocker) blocker = blocker_from_json(json_object_object_get(value, "blocker"));
    const char *path = json_text(value, "path");
    attempt->asked |= g_str_equal(kind, "asking");
    if (g_str_equal(kind, "failed_run")) {
        g_queue_push_tail(&attempt->failed_runs, failed_run_from_json(value));
        save_or_postpone(attempt);
    }
    if (g_str_equal(kind, "missed")) {
        attempt->missed = attempt->missed ? attempt->missed : json_object_new_array();
        json_object_array_add(attempt->missed, json_object_get(value));
    }
    if (g_str_equal(kind, "turn"))
        store_account_count_turn(attempt->context->store, attempt->claim->account, NULL);
    /* A failure further along the chain had only leftover time; that blocker gets its own attempt after a survey. */
    if (!g_str_equal(kind, "solution") || !blocker || !path)
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) content = read_solution(path, &error);
    if (!content) {
        log_about(attempt, LEVEL_WARNING, blocker, "dropped an input for", error->message);
        return;
    }
    UnsavedSolution *solution = g_new(UnsavedSolution, 1);
    *solution = (UnsavedSolution){g_steal_pointer(&blocker), g_strdup(json_text(value, "method")),
                                  g_strdup(json_text(value, "example")), g_steal_pointer(&content)};
    g_queue_push_tail(&attempt->unsaved, solution);
    attempt->last_progress = seconds_now();
    save_or_postpone(attempt);
}

static void on_end(json_object *done, const GError *error, void *data)
{
    Attempt *attempt = data;
    const char *reason = error ? error->message : json_text(done, "reason");
    reason = reason && *reason ? reason : "no usable input was found";
    g_autofree char *placed = g_strdup_printf("%s (on %s, from stored files)", reason, g_get_host_name());
    reason = attempt->staged ? placed : reason;
    const char *tried = attempt->claim->tried;
    attempt->failure = tried ? g_strdup_printf("%.1000s; %s", tried, reason) : g_strdup(reason);
    /* Counts are not worth keeping through an outage. */
    store_work_counts_add(attempt->context->store, attempt->claim->campaign, done, NULL);
    const json_object *llm = json_member(done, "model");
    attempt->outage = g_strdup(json_text(llm, "outage"));
    attempt->wait_seconds = MAX(json_number(llm, "wait_seconds"), json_number(done, "pause_seconds"));
    attempt->asked &= !llm || json_integer(llm, "heard") > 0 || json_number(llm, "cost_usd") > 0;
    g_clear_pointer(&attempt->job, job_free);
    attempt->context->on_end(attempt->context->data);
}

static bool add_input(const Attempt *attempt, GPtrArray *paths, GBytes *content, GError **error)
{
    char *path = g_strdup_printf("%s/input-%u", attempt->directory, paths->len);
    g_ptr_array_add(paths, path);
    gsize size = 0;
    const char *bytes = g_bytes_get_data(content, &size);
    return g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, error);
}

/* The blocker's own input, then recent solutions to splice with; ends with NULL. */
static GPtrArray *write_inputs(const Attempt *attempt, GError **error)
{
    const Claim *claim = attempt->claim;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) recent =
        store_solutions_recent(attempt->context->store, claim->campaign, SPLICE_INPUTS, error);
    if (!recent || !add_input(attempt, paths, claim->input, error))
        return NULL;
    for (unsigned i = 0; i < recent->len; i++) {
        const Solution *solution = recent->pdata[i];
        if (!g_bytes_equal(solution->content, claim->input) && !add_input(attempt, paths, solution->content, error))
            return NULL;
    }
    g_ptr_array_add(paths, NULL);
    return g_steal_pointer(&paths);
}

/* The settings bound the number of calls to the LLM, so the job needs no time limit. */
static bool start_consultation(Attempt *attempt, json_object *request, GError **error)
{
    const AttemptContext *context = attempt->context;
    json_set_text(request, "job", "consult");
    json_set_number(request, "seconds", 0);
    json_set_number(request, "work_share", context->shares_cores ? CONSULTATION_SHARE : 0);
    json_set_text(request, "tried", attempt->claim->tried);
    store_account_add_to_request(context->store, attempt->claim->account, request);
    log_about(attempt, LEVEL_DEBUG, attempt->claim->blocker, "asking the model about", attempt->claim->tried);
    attempt->job = job_start_adviser(context->loop, request, context->settings, on_result, on_end, attempt, error);
    return attempt->job != NULL;
}

static bool start_job(Attempt *attempt, const json_object *campaign, GError **error)
{
    Claim *claim = attempt->claim;
    attempt->directory = scratch_make(error);
    g_autoptr(GPtrArray) inputs = attempt->directory ? write_inputs(attempt, error) : NULL;
    if (!inputs)
        return false;
    claim->blocker->input = g_strdup(inputs->pdata[0]);

    double seconds = claim_time_limit(claim->retry ? claim->attempt : 1);
    g_autofree char *output = g_build_filename(attempt->directory, "solutions", NULL);
    g_autoptr(json_object) request =
        job_request_new("solve", json_object_get(json_member(campaign, "target")), (char **)inputs->pdata, seconds);
    json_object_object_add(request, "blocker", blocker_to_json(claim->blocker));
    template_memory_add_to_request(attempt->context->memory, request, claim->blocker, campaign);
    /* Minor blockers are many, and all are tried before any retry of a major one. */
    json_set_flag(request, "quick", !claim->retry && claim->blocker->severity > SEVERITY_HIGH && !claim->forced);
    if (!make_directory(output, 0700, error) ||
        !job_request_set_solver(request, output, attempt->context->settings, error))
        return false;
    if (claim->account)
        return start_consultation(attempt, request, error);

    g_autofree char *plan = g_strdup_printf("attempt %u, for up to %.0f s", claim->attempt, seconds);
    log_about(attempt, LEVEL_DEBUG, claim->blocker, "working on", plan);
    attempt->job = job_start(attempt->context->loop, request, on_result, on_end, attempt, error);
    return attempt->job != NULL;
}

Attempt *attempt_start(const AttemptContext *context, Claim *claim, const json_object *campaign)
{
    Attempt *attempt = g_new(Attempt, 1);
    *attempt = (Attempt){.context = context,
                         .claim = claim,
                         .project = g_strdup(json_text(campaign, "name")),
                         .staged = json_member(json_member(campaign, "target"), "stage") != NULL,
                         .last_progress = seconds_now()};
    g_autoptr(GError) error = NULL;
    if (!start_job(attempt, campaign, &error))
        on_end(NULL, error, attempt);
    return attempt;
}

bool attempt_renew(Attempt *attempt)
{
    if (!save_or_postpone(attempt))
        return true;
    if (!attempt->job)
        return false;
    g_autoptr(GError) error = NULL;
    bool held = true;
    if (!store_claim_renew(attempt->context->store, attempt->claim, &held, &error))
        log_debug("%s", error->message);
    if (!held)
        log_about(attempt, LEVEL_DEBUG, attempt->claim->blocker, "left", "it is no longer ours to solve");
    return held;
}

bool attempt_should_yield(const Attempt *attempt, bool to_major)
{
    return attempt->job && attempt->claim->retry &&
           (to_major || attempt->claim->blocker->severity != SEVERITY_CRITICAL) &&
           seconds_now() - attempt->last_progress >= claim_time_limit(1);
}

const char *attempt_outage(const Attempt *attempt, double *wait_seconds)
{
    *wait_seconds = attempt->wait_seconds;
    return attempt->outage;
}

void attempt_free(Attempt *attempt)
{
    bool interrupted = attempt->job && !attempt->asked;
    if (attempt->job && attempt->asked)
        attempt->failure = g_strdup_printf("%.1000s; the model was interrupted", attempt->claim->tried);
    job_free(attempt->job);
    g_autoptr(GError) error = NULL;
    if (!save(attempt, &error) ||
        (interrupted && !store_claim_release(attempt->context->store, attempt->claim, &error)))
        log_warning("%s; the blocker will be worked again when its lease has run out", error->message);
    scratch_free(attempt->directory);
    g_queue_clear_full(&attempt->unsaved, unsaved_solution_free);
    g_queue_clear_full(&attempt->failed_runs, (GDestroyNotify)failed_run_free);
    json_object_put(attempt->missed);
    claim_free(attempt->claim);
    g_free(attempt->project);
    g_free(attempt->failure);
    g_free(attempt->outage);
    g_free(attempt);
}

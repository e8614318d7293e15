#include "harness/arena/llm_drafts.h"

#include "common/base/log.h"
#include "harness/arena/earlier_corpora.h"
#include "harness/arena/llm_targets.h"
#include "harness/library/branch_coverage.h"

/* The next draft may well avoid a crash that was a real defect, so the report lists it. */
static void set_crash_aside(Harness *harness, const char *reason)
{
    g_autofree char *draft = g_strdup_printf("turn %d of %s", (int)harness->turns, harness->name);
    json_object *aside = json_map(record_map(&harness->left_out), draft);
    json_set_text(aside, "function", harness->target);
    json_set_text(aside, "calls", draft);
    json_set_text(aside, "reason", reason);
}

/* Queues the harness again, with what the LLM is to be told of the draft. `draft` is NULL if its job failed. */
static void reject_draft(Run *run, Harness *harness, const Harness *draft, const char *reason)
{
    if (draft && draft->details && draft->crashes > 0)
        set_crash_aside(harness, reason);
    DraftRejection *rejection = record_from_json(&draft_rejection_type, NULL);
    rejection->reason = g_strdup(reason);
    rejection->details = draft ? g_strdup(draft->details) : NULL;
    rejection->hits = draft ? g_strdup(draft->hits) : NULL;
    rejection->turn = harness->turns;
    record_free(&draft_rejection_type, harness->rejection);
    harness->rejection = rejection;

    harness_set_state(harness, HARNESS_QUEUED, NULL);
    harness->has_draft = harness->was_admitted = false;
    record_free(&review_type, g_steal_pointer(&harness->review));
    record_set_text(&harness->details, NULL);
    record_set_text(&harness->hits, NULL);
    record_set_text(&harness->entered, NULL);
    run_save_harness(run, harness);
}

static void take_validation(LlmJobs *llm_jobs, LlmTask *task, json_object *done)
{
    Harness *harness = task->harness;
    g_autoptr(Harness) draft = done ? harness_from_json(json_member(done, "record")) : NULL;
    if (!done || !harness_is(draft, HARNESS_ADMITTED)) {
        const char *reason = done ? draft->reason : task->failure;
        log_fields(LEVEL_INFO, harness_log_fields(harness), "the model's draft of %s is turned down: %s", harness->name,
                   reason);
        reject_draft(llm_jobs->run, harness, draft, reason);
        return;
    }
    harness_update(harness, json_member(done, "record"));
    record_free(&draft_rejection_type, g_steal_pointer(&harness->rejection));
    harness->has_draft = false;
    harness->slices = harness->slices_without_gain = harness->failures = 0;
    harness->was_admitted = true;
    harness_log_admission(harness, coverage_count(harness->hits));
    run_save_harness(llm_jobs->run, harness);
}

static void take_answer(LlmJobs *llm_jobs, LlmTask *task, json_object *done)
{
    Harness *harness = task->harness;
    if (!done) {
        run_note_failure(llm_jobs->run, harness, task->failure);
        return;
    }
    harness->turns = json_integer(done, "turns");
    harness->has_draft = json_flag(done, "draft");
    harness->failures = 0;
    const char *last = harness->rejection ? harness->rejection->reason : NULL;
    g_autofree char *reason = g_strconcat(json_text(done, "reason"), last ? "; of its last draft: " : "", last, NULL);
    if (reason)
        run_set_state(llm_jobs->run, harness, HARNESS_REJECTED, reason);
    else
        run_save_harness(llm_jobs->run, harness);
}

static void start(LlmJobs *llm_jobs, const BuildConfig *config, Harness *harness, bool validates)
{
    enum llm_task_kind kind = validates ? TASK_VALIDATE_DRAFT : TASK_WRITE;
    json_object *request = llm_jobs_request(llm_jobs, kind, config, harness->name);
    g_autofree char *covered = run_covered(llm_jobs->run, config, false, NULL);
    /* Each draft starts with a clean record. */
    Harness clean = {.name = harness->name,
                     .configuration = harness->configuration,
                     .origin = harness->origin,
                     .state = harness->state,
                     .target = harness->target,
                     .target_id = harness->target_id,
                     .obstacle = validates ? NULL : harness->obstacle,
                     .rejection = validates ? NULL : harness->rejection};
    json_object_object_add(request, "record", harness_to_json(&clean));
    if (validates)
        earlier_corpora_list(llm_jobs->run, harness, request);
    /* The user wants a harness for a named function, whatever the others cover. */
    json_set_text(request, "covered", validates && harness->named ? NULL : covered);
    llm_jobs_send(llm_jobs, request,
                  (LlmTask){.kind = kind, .take = validates ? take_validation : take_answer, .harness = harness});
}

static void work(LlmJobs *llm_jobs, const BuildConfig *config, Harness *harness)
{
    const Function *target = api_function(config->api, harness->target_id);
    if (harness->has_draft) {
        /* The cores belong to the pool, so only one draft is validated at a time. */
        if (!llm_jobs_count(llm_jobs, TASK_VALIDATE_DRAFT, NULL))
            start(llm_jobs, config, harness, true);
    } else if (!llm_jobs_may_ask(llm_jobs)) {
        return;
    } else if (!target || (!harness->named && !llm_targets_remain(llm_jobs->run, config, target))) {
        run_set_state(llm_jobs->run, harness, HARNESS_SKIPPED, "by its turn, what it reaches was covered or given up");
    } else {
        start(llm_jobs, config, harness, false);
    }
}

/* Longer fuzzing, or the judge, may find a fault that validation did not. */
static void reopen(Run *run, Harness *harness)
{
    if (!harness->was_admitted || !harness_is(harness, HARNESS_REJECTED) || harness->state_on_resume ||
        harness->turns >= json_integer(run->spec, "budget.model_turns"))
        return;
    g_autofree char *reason = g_strdup(harness->reason);
    record_set_text(&harness->hits, NULL);
    reject_draft(run, harness, harness, reason);
}

static bool is_at_work(const LlmJobs *llm_jobs, const Harness *harness)
{
    return llm_jobs_count(llm_jobs, TASK_WRITE, harness) || llm_jobs_count(llm_jobs, TASK_VALIDATE_DRAFT, harness);
}

static bool is_waiting(const Run *run, const Harness *harness)
{
    return harness_is_by_llm(harness) && harness_is(harness, HARNESS_QUEUED) &&
           run_config(run, harness->configuration)->build;
}

void llm_drafts_advance(LlmJobs *llm_jobs)
{
    Run *run = llm_jobs->run;
    int64_t room = json_integer(run->spec, "concurrency.max_gen_agents");
    each_of (Harness, harness, run->harnesses) {
        if (!llm_jobs->is_off)
            reopen(run, harness);
        room -= is_at_work(llm_jobs, harness);
    }
    each_of (Harness, harness, run->harnesses) {
        if (room <= 0 || !is_waiting(run, harness) || is_at_work(llm_jobs, harness))
            continue;
        work(llm_jobs, run_config(run, harness->configuration), harness);
        room -= is_at_work(llm_jobs, harness) || harness->has_draft;
    }
}

/*
 * A model's harness stays `queued` while its worker goes back and forth: "write" gives a draft, and sets `has_draft`;
 * the gate admits it, or leaves a `verdict` on that turn for the next "write".
 */
#include "common/base/log.h"
#include "harness/arena/llm_jobs.h"
#include "harness/library/branch_coverage.h"

/* The next draft may well avoid a crash that was a real defect, so the report lists it. */
static void set_crash_aside(json_object *record, const char *reason)
{
    g_autofree char *draft =
        g_strdup_printf("turn %d of %s", (int)json_integer(record, "turns"), json_text(record, "name"));
    json_object *aside = json_map(json_map(record, "set_aside"), draft);
    json_set_text(aside, "function", json_text(record, "target"));
    json_set_text(aside, "calls", draft);
    json_set_text(aside, "reason", reason);
}

static void set_verdict(Run *run, json_object *record, const json_object *judged, const char *reason)
{
    if (json_text(judged, "details") && json_integer(judged, "crashes") > 0)
        set_crash_aside(record, reason);
    json_object *verdict = json_object_new_object();
    json_share(verdict, judged, "details", "hits", NULL);
    json_set_text(verdict, "reason", reason);
    json_set_integer(verdict, "turn", json_integer(record, "turns"));
    json_object_object_add(record, "verdict", verdict);
    json_set_text(record, "state", "queued");
    for (char **key = WORDS("has_draft", "was_admitted", "review", "reason", "details", "hits", "entered"); *key; key++)
        json_object_object_del(record, *key);
    run_save_harness(run, record);
}

static void take_validation(LlmJobs *llm_jobs, LlmTask *task, json_object *done)
{
    json_object *record = task->subject, *judged = json_member(done, "record");
    if (!done || !harness_is(judged, "admitted")) {
        const char *reason = done ? json_text(judged, "reason") : task->failure;
        log_fields(LEVEL_INFO, harness_fields(record), "the model's draft of %s is turned down: %s",
                   json_text(record, "name"), reason);
        set_verdict(llm_jobs->run, record, judged, reason);
        return;
    }
    json_object_object_foreach (judged, key, value)
        json_object_object_add(record, key, json_object_get(value));
    for (char **name = WORDS("has_draft", "verdict", "barren", "slices", "failures"); *name; name++)
        json_object_object_del(record, *name);
    json_set_flag(record, "was_admitted", true);
    log_fields(LEVEL_INFO, harness_fields(record), "admitted %s, with %zu branches", json_text(record, "name"),
               coverage_count(json_text(record, "hits")));
    run_save_harness(llm_jobs->run, record);
}

static void take_answer(LlmJobs *llm_jobs, LlmTask *task, json_object *done)
{
    json_object *record = task->subject;
    if (!done) {
        run_note_failure(llm_jobs->run, record, task->failure);
        return;
    }
    json_share(record, done, "turns", NULL);
    json_set_flag(record, "has_draft", json_flag(done, "draft"));
    json_set_integer(record, "failures", 0);
    const char *last = json_text(json_member(record, "verdict"), "reason");
    g_autofree char *reason = g_strconcat(json_text(done, "reason"), last ? "; of its last draft: " : "", last, NULL);
    if (reason)
        run_set_state(llm_jobs->run, record, "rejected", reason);
    else
        run_save_harness(llm_jobs->run, record);
}

static void start(LlmJobs *llm_jobs, const BuildConfig *config, json_object *record, bool validates)
{
    json_object *request = llm_jobs_request(llm_jobs, validates ? "draft" : "write", config, json_text(record, "name"));
    g_autofree char *covered = run_covered(llm_jobs->run, config, false, NULL);
    /* Each draft starts with a clean record. */
    json_object *copy = json_map(request, "record");
    json_share(copy, record, "name", "configuration", "state", "tier", "target", "target_id", NULL);
    if (!validates)
        json_share(copy, record, "obstacle", "verdict", NULL);
    /* The user wants a harness for a named function, whatever the others cover. */
    json_set_text(request, "covered", validates && json_member(record, "named") ? NULL : covered);
    llm_jobs_send(llm_jobs, request, record, validates ? take_validation : take_answer);
}

static void work(LlmJobs *llm_jobs, const BuildConfig *config, json_object *record)
{
    const Function *target = api_function(config->api, json_text(record, "target_id"));
    if (json_flag(record, "has_draft")) {
        /* The processors belong to the pool, so one at a time is all that runs beside it. */
        if (!llm_jobs_count(llm_jobs, "draft", NULL))
            start(llm_jobs, config, record, true);
    } else if (!llm_jobs_may_ask(llm_jobs)) {
        return;
    } else if (!target || (!json_member(record, "named") && !llm_targets_remain(llm_jobs->run, config, target))) {
        run_set_state(llm_jobs->run, record, "skipped", "by its turn, what it reaches was covered or given up");
    } else {
        start(llm_jobs, config, record, false);
    }
}

/* Longer fuzzing, or the judge, may find a fault that the gate did not. */
static void reopen(Run *run, json_object *record)
{
    if (!json_flag(record, "was_admitted") || !harness_is(record, "rejected") || json_text(record, "state_on_resume") ||
        json_integer(record, "turns") >= json_integer(run->spec, "budget.model_turns"))
        return;
    g_autofree char *reason = g_strdup(json_text(record, "reason"));
    json_object_object_del(record, "hits");
    set_verdict(run, record, record, reason);
}

static bool is_at_work(const LlmJobs *llm_jobs, const json_object *record)
{
    return llm_jobs_count(llm_jobs, "write", record) || llm_jobs_count(llm_jobs, "draft", record);
}

static bool is_waiting(const Run *run, const json_object *record)
{
    return harness_is_by_llm(record) && harness_is(record, "queued") &&
           run_config(run, json_text(record, "configuration"))->build;
}

void llm_drafts_advance(LlmJobs *llm_jobs)
{
    Run *run = llm_jobs->run;
    int64_t room = json_integer(run->spec, "concurrency.max_gen_agents");
    json_each (record, run->harnesses) {
        if (!llm_jobs->is_off)
            reopen(run, record);
        room -= is_at_work(llm_jobs, record);
    }
    json_each (record, run->harnesses) {
        if (room <= 0 || !is_waiting(run, record) || is_at_work(llm_jobs, record))
            continue;
        work(llm_jobs, run_config(run, json_text(record, "configuration")), record);
        room -= is_at_work(llm_jobs, record) || json_flag(record, "has_draft");
    }
}

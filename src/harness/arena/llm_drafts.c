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

static void take_gate(Counsel *counsel, Errand *errand, json_object *done)
{
    json_object *record = errand->subject, *judged = json_member(done, "record");
    if (!done || !harness_is(judged, "admitted")) {
        const char *reason = done ? json_text(judged, "reason") : errand->failure;
        log_fields(LEVEL_INFO, harness_fields(record), "the model's draft of %s is turned down: %s",
                   json_text(record, "name"), reason);
        set_verdict(counsel->run, record, judged, reason);
        return;
    }
    json_object_object_foreach (judged, key, value)
        json_object_object_add(record, key, json_object_get(value));
    for (char **name = WORDS("has_draft", "verdict", "barren", "slices", "failures"); *name; name++)
        json_object_object_del(record, *name);
    json_set_flag(record, "was_admitted", true);
    log_fields(LEVEL_INFO, harness_fields(record), "admitted %s, with %zu branches", json_text(record, "name"),
               coverage_count(json_text(record, "hits")));
    run_save_harness(counsel->run, record);
}

static void take_answer(Counsel *counsel, Errand *errand, json_object *done)
{
    json_object *record = errand->subject;
    if (!done) {
        run_note_failure(counsel->run, record, errand->failure);
        return;
    }
    json_share(record, done, "turns", NULL);
    json_set_flag(record, "has_draft", json_flag(done, "draft"));
    json_set_integer(record, "failures", 0);
    const char *last = json_text(json_member(record, "verdict"), "reason");
    g_autofree char *reason = g_strconcat(json_text(done, "reason"), last ? "; of its last draft: " : "", last, NULL);
    if (reason)
        run_set_fate(counsel->run, record, "rejected", reason);
    else
        run_save_harness(counsel->run, record);
}

static void start(Counsel *counsel, const World *world, json_object *record, bool to_gate)
{
    json_object *request = counsel_request(counsel, to_gate ? "draft" : "write", world, json_text(record, "name"));
    g_autofree char *covered = run_covered(counsel->run, world, false, NULL);
    /* Each draft starts with a clean record. */
    json_object *copy = json_map(request, "record");
    json_share(copy, record, "name", "configuration", "state", "tier", "target", "target_id", NULL);
    if (!to_gate)
        json_share(copy, record, "obstacle", "verdict", NULL);
    /* The user wants a harness for a named function, whatever the others cover. */
    json_set_text(request, "covered", to_gate && json_member(record, "named") ? NULL : covered);
    counsel_send(counsel, request, record, to_gate ? take_gate : take_answer);
}

static void work(Counsel *counsel, const World *world, json_object *record)
{
    const Function *target = api_function(world->api, json_text(record, "target_id"));
    if (json_flag(record, "has_draft")) {
        /* The processors belong to the pool, so one at a time is all that runs beside it. */
        if (!counsel_count(counsel, "draft", NULL))
            start(counsel, world, record, true);
    } else if (!counsel_may_ask(counsel)) {
        return;
    } else if (!target || (!json_member(record, "named") && !gaps_remain(counsel->run, world, target))) {
        run_set_fate(counsel->run, record, "skipped", "by its turn, what it reaches was covered or given up");
    } else {
        start(counsel, world, record, false);
    }
}

/* Longer fuzzing, or the judge, may find a fault that the gate did not. */
static void reopen(Run *run, json_object *record)
{
    if (!json_flag(record, "was_admitted") || !harness_is(record, "rejected") || json_text(record, "state_on_resume") ||
        json_integer(record, "turns") >= json_integer(run->order, "budget.model_turns"))
        return;
    g_autofree char *reason = g_strdup(json_text(record, "reason"));
    json_object_object_del(record, "hits");
    set_verdict(run, record, record, reason);
}

static bool is_at_work(const Counsel *counsel, const json_object *record)
{
    return counsel_count(counsel, "write", record) || counsel_count(counsel, "draft", record);
}

static bool is_waiting(const Run *run, const json_object *record)
{
    return harness_is_by_llm(record) && harness_is(record, "queued") &&
           run_world(run, json_text(record, "configuration"))->build;
}

void workers_advance(Counsel *counsel)
{
    Run *run = counsel->run;
    int64_t room = json_integer(run->order, "concurrency.max_gen_agents");
    json_each (record, run->harnesses) {
        if (!counsel->is_off)
            reopen(run, record);
        room -= is_at_work(counsel, record);
    }
    json_each (record, run->harnesses) {
        if (room <= 0 || !is_waiting(run, record) || is_at_work(counsel, record))
            continue;
        work(counsel, run_world(run, json_text(record, "configuration")), record);
        room -= is_at_work(counsel, record) || json_flag(record, "has_draft");
    }
}

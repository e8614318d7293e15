/* `judge: true`: the model reviews what the gate has let through. Until it has, everything stands. */
#include "common/base/log.h"
#include "harness/arena/llm_jobs.h"

static bool is_rejection(const json_object *subject)
{
    return g_strcmp0(json_text(json_member(subject, "review"), "verdict"), "reject") == 0;
}

static void take_review(LlmJobs *llm_jobs, LlmTask *task, json_object *done)
{
    json_object *subject = task->subject;
    bool is_finding = json_member(task->request, "finding") != NULL;
    /* The model may have been sent back to its harness meanwhile. */
    bool is_stale = !is_finding && (harness_is(subject, "queued") ||
                                    json_integer(subject, "turns") != json_integer(task->request, "turns"));
    if (llm_jobs_was_cut_off(done) || is_stale)
        return;
    json_share(json_map(subject, "review"), done, "verdict", "reason", NULL);
    if (!is_finding) {
        log_fields(LEVEL_INFO, harness_fields(subject), "the judge has reviewed %s", json_text(subject, "name"));
        run_save_harness(llm_jobs->run, subject);
        return;
    }
    json_set_flag(subject, "dismissed", is_rejection(subject) && !json_text(subject, "confirmed_by"));
    if (json_flag(subject, "dismissed"))
        log_info("the judge dismisses the crash %s, whose files are kept: %s", json_text(subject, "id"),
                 json_text(done, "reason"));
    else
        log_info("the judge lets the crash %s stand", json_text(subject, "id"));
    run_save_finding(llm_jobs->run, subject);
}

static bool start_review(LlmJobs *llm_jobs, json_object *record, json_object *finding)
{
    const BuildConfig *config = run_config(llm_jobs->run, json_text(record, "configuration"));
    if (!config->build)
        return false;
    g_autofree char *name = finding ? g_strconcat("finding ", json_text(finding, "id"), NULL) : NULL;
    json_object *request = llm_jobs_request(llm_jobs, "review", config, finding ? name : json_text(record, "name"));
    json_share(json_map(request, "record"), record, "source", "target", "target_id", NULL);
    json_share(request, record, "turns", NULL);
    json_object_object_add(request, "finding", json_object_get(finding));
    llm_jobs_send(llm_jobs, request, finding ? finding : record, take_review);
    return true;
}

void llm_judge_advance(LlmJobs *llm_jobs)
{
    Run *run = llm_jobs->run;
    if (!json_flag(run->spec, "judge") || !llm_jobs_may_ask(llm_jobs) || llm_jobs_count(llm_jobs, "review", NULL))
        return;
    json_each (finding, run->findings)
        json_each (record, json_member(finding, "review") ? NULL : run->harnesses)
            if (g_str_equal(json_text(record, "name"), json_text(finding, "harness")) &&
                start_review(llm_jobs, record, finding))
                return;
    json_each (record, run->harnesses)
        if (harness_is(record, "admitted") && !harness_is_own(record) && !json_member(record, "review") &&
            start_review(llm_jobs, record, NULL))
            return;
}

void llm_judge_enforce(Run *run, const GPtrArray *busy)
{
    json_each (record, run->harnesses) {
        if (!is_rejection(record) || list_has(busy, record) ||
            !(harness_is(record, "admitted") || harness_is(record, "pruned")))
            continue;
        g_autofree char *reason =
            g_strconcat("the judge objects: ", json_text(json_member(record, "review"), "reason"), NULL);
        run_set_state(run, record, "rejected", reason);
    }
}

#include "harness/arena/llm_judge.h"

#include "common/base/log.h"
#include "harness/arena/run_findings.h"

static bool is_rejection(const Review *review)
{
    return review && review->verdict == REVIEW_REJECT;
}

static void take_harness_review(LlmJobs *llm_jobs, LlmTask *task, json_object *done)
{
    Harness *harness = task->harness;
    /* The LLM may have been asked for a new draft meanwhile. */
    if (llm_jobs_was_cut_off(done) || harness_is(harness, HARNESS_QUEUED) || harness->turns != task->turns)
        return;
    review_replace(&harness->review, done);
    log_fields(LEVEL_INFO, harness_log_fields(harness), "the judge has reviewed %s", harness->name);
    run_save_harness(llm_jobs->run, harness);
}

static void take_finding_review(LlmJobs *llm_jobs, LlmTask *task, json_object *done)
{
    ArenaFinding *finding = task->finding;
    if (llm_jobs_was_cut_off(done))
        return;
    run_findings_review(llm_jobs->run, finding, done);
    if (finding->dismissed)
        log_info("the judge dismisses the crash %s, whose files are kept: %s", finding->id, finding->review->reason);
    else
        log_info("the judge lets the crash %s stand", finding->id);
}

static bool start_review(LlmJobs *llm_jobs, Harness *harness, ArenaFinding *finding)
{
    const BuildConfig *config = run_config(llm_jobs->run, harness->configuration);
    if (!config->build)
        return false;
    g_autofree char *name = finding ? g_strconcat("finding ", finding->id, NULL) : NULL;
    json_object *request = llm_jobs_request(llm_jobs, TASK_REVIEW, config, finding ? name : harness->name);
    Harness shown = {
        .source = harness->source, .target = harness->target, .target_id = harness->target_id, .turns = harness->turns};
    json_object_object_add(request, "record", harness_to_json(&shown));
    json_object_object_add(request, "finding", arena_finding_to_json(finding));
    llm_jobs_send(llm_jobs, request,
                  (LlmTask){.kind = TASK_REVIEW,
                            .take = finding ? take_finding_review : take_harness_review,
                            .harness = harness,
                            .finding = finding,
                            .turns = harness->turns});
    return true;
}

void llm_judge_advance(LlmJobs *llm_jobs)
{
    Run *run = llm_jobs->run;
    if (!json_flag(run->spec, "judge") || !llm_jobs_may_ask(llm_jobs) || llm_jobs_count(llm_jobs, TASK_REVIEW, NULL))
        return;
    each_of (ArenaFinding, finding, run->findings)
        each_of (Harness, harness, finding->review || !arena_finding_is_open(finding) ? NULL : run->harnesses)
            if (g_str_equal(harness->name, finding->harness) && start_review(llm_jobs, harness, finding))
                return;
    each_of (Harness, harness, run->harnesses)
        if (harness_is(harness, HARNESS_ADMITTED) && !harness_is_own(harness) && !harness->review &&
            start_review(llm_jobs, harness, NULL))
            return;
}

void llm_judge_enforce(Run *run, const GPtrArray *busy)
{
    each_of (Harness, harness, run->harnesses) {
        if (!is_rejection(harness->review) || list_has(busy, harness) ||
            !(harness_is(harness, HARNESS_ADMITTED) || harness_is(harness, HARNESS_PRUNED)))
            continue;
        g_autofree char *reason = g_strconcat("the judge objects: ", harness->review->reason, NULL);
        run_set_state(run, harness, HARNESS_REJECTED, reason);
    }
}

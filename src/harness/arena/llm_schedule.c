/*
 * The model's jobs take none of the run's slots. One draft at a time is validated beside them, for at most 4 minutes,
 * and shares their cores. A run that would end for lack of gain waits for the jobs under way, up to its time limit.
 *
 * - the provider is unreachable, overloaded or silent: no turn is used; the tier pauses for 15 s, and twice as long
 *   each time up to 15 minutes
 * - the key or model is refused, or the quota or ceiling is reached: the tier is off until the next start
 */
#include "harness/arena/llm_schedule.h"

#include "common/base/duration.h"
#include "harness/arena/llm_drafts.h"
#include "harness/arena/llm_judge.h"
#include "harness/arena/llm_targets.h"

#define LEAST_SECONDS 3.0 /* with less left of the run, no job starts */

void llm_jobs_advance(LlmJobs *llm_jobs)
{
    if (!llm_jobs || llm_jobs->deadline - seconds_now() < LEAST_SECONDS)
        return;
    llm_judge_advance(llm_jobs);
    if (json_flag(llm_jobs->run->spec, "fuzz_only"))
        return;
    llm_targets_advance(llm_jobs);
    llm_drafts_advance(llm_jobs);
}

void llm_jobs_note_plateau(LlmJobs *llm_jobs, bool is_final)
{
    if (llm_jobs && llm_jobs_may_ask(llm_jobs))
        llm_targets_offer(llm_jobs, is_final);
    llm_jobs_advance(llm_jobs);
}

/*
 * aafl-adviser: does one job that needs an LLM. No other job program has API keys.
 *
 * It runs the worker's jobs itself. Its calls are counted in the database at `account` and `state_directory`, or else
 * in memory, from `spent_usd` on. Each `done` has `model`: `calls`, tokens, `cost_usd`, `heard` (calls that the service
 * worked on) and `outage`.
 *
 * `check` asks one small question. `consult` takes the members of `solve`, and `tried`. In each turn it prints
 * `{"asking": {}}`, and `{"turn": {}}` once the model has replied. It prints solutions as `solve` does, and other
 * inputs as `{"missed": BASE64}`. With `work_share`, it spends at most that part of its time on trying answers, and
 * `pause_seconds` says what it still owes.
 *
 * `propose` takes `questions`, and prints `{"answer": {"id", "inputs", "tokens", "problems", "calls", "cost_usd"}}` for
 * each.
 *
 * An arena's jobs take `build_directory` and `run_directory`. They start nothing: `aafl-harnessd` hands each draft to a
 * `gate` job, and its verdict to the next `write`.
 *
 * The jobs are:
 * - `write`. Takes: `record`, with the `verdict` on its last draft; `covered`, the branches of the other harnesses.
 *   `done` has: `turns`; `draft` if it wrote a new one, or `reason` if it gives up. With neither, the model could not
 *   be had.
 * - `choose`. Takes: `candidates`, `count`. `done` has: `chosen`, their `target_id`s.
 * - `configure`. Takes: `existing`, `count`. `done` has: `configurations`, each with `name` and `args`.
 * - `review`. Takes: `record`, and perhaps `finding`. `done` has: `verdict` (`accept`, `reject` or `none`) and
 *   `reason`.
 */
#include <math.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/log.h"
#include "common/job/job_answer.h"
#include "db/store_secrets.h"
#include "llm/blockers/consultation.h"
#include "llm/client/llm_check.h"
#include "llm/client/store_ledger.h"
#include "llm/harnesses/harness_dialogue.h"
#include "llm/harnesses/harness_review.h"
#include "llm/harnesses/target_choice.h"
#include "llm/uncovered/input_proposal.h"

typedef json_object *(*AdviceFunc)(json_object *request, Llm *llm, const Settings *settings, GError **error);

static const struct {
    const char *name;
    AdviceFunc run;
} kinds[] = {
    {"check", llm_check_job},     {"consult", consult},           {"propose", llm_propose_inputs},
    {"write", llm_write_harness}, {"choose", llm_choose_targets}, {"configure", llm_choose_configurations},
    {"review", llm_review},
};

static void add_totals(json_object *done, const LlmTotals *totals)
{
    json_object *llm = json_map(done, "model");
    json_set_integer(llm, "calls", totals->calls);
    json_set_integer(llm, "heard", totals->heard);
    json_set_integer(llm, "input_tokens", totals->input_tokens);
    json_set_integer(llm, "output_tokens", totals->output_tokens);
    json_set_number(llm, "cost_usd", totals->cost_usd);
    json_set_number(llm, "wait_seconds", totals->wait_seconds);
    json_set_text(llm, "outage", totals->outage);
    json_set_text(llm, "outage_outcome", totals->outage ? llm_outcome_name(totals->outage_outcome) : NULL);
}

static json_object *advise(json_object *request, AdviceFunc run, GError **error)
{
    g_autoptr(Settings) settings = settings_load(NULL, NULL, error);
    g_autoptr(LlmChoice) choice = NULL;
    g_autofree char *why_not = NULL;
    if (!settings || !llm_choose(settings, &choice, &why_not, error))
        return NULL;
    if (!choice) {
        fail_usage(error, "no language model is used: %s", why_not);
        return NULL;
    }
    secrets_hide(settings);
    int64_t account = json_integer(request, "account");
    const char *dsn = settings_text(settings, SETTING_POSTGRES_DSN), *state = json_text(request, "state_directory");
    g_autoptr(Store) store = account ? store_open(state ? NULL : dsn, state, error) : NULL;
    if (account && !store)
        return NULL;
    if (state)
        secrets_hide_cluster(state);
    StoreLedger stored = store_ledger(store, account);
    g_auto(MemoryLedger) memory;
    memory_ledger_init(&memory, json_number(request, "spent_usd"));
    double seconds = json_number(request, "seconds");
    g_autoptr(Llm) llm =
        llm_new(choice, store ? &stored.ledger : &memory.ledger, seconds > 0 ? seconds_now() + seconds : INFINITY);
    json_object *done = run(request, llm, settings, error);
    if (done)
        add_totals(done, llm_totals(llm));
    return done;
}

static json_object *run_job(json_object *request, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (g_strcmp0(json_text(request, "job"), kinds[i].name) != 0 || !json_text(request, "scratch"))
            continue;
        /* What the jobs below this one leave behind, when it is killed, goes with its own directory. */
        g_setenv("TMPDIR", json_text(request, "scratch"), true);
        return job_start_log(request, error) ? advise(request, kinds[i].run, error) : NULL;
    }
    fail_usage(error, "standard input holds no job; this program is for aafl's own use");
    return NULL;
}

int main(void)
{
    g_set_prgname("aafl-adviser");
    /* Targets run below it, as the same user. */
    prctl(PR_SET_DUMPABLE, 0);
    signal(SIGPIPE, SIG_IGN);
    g_autoptr(json_object) request = json_object_from_fd(STDIN_FILENO);
    g_autoptr(GError) error = NULL;
    json_object *done = run_job(request, &error);
    return job_report_end(done, error);
}

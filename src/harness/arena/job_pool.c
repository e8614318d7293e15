/*
 * Each core gets one job. Harnesses are validated in the order of their rank, and the admitted ones get time slices as
 * time_shares.h says. A generated harness that gained nothing goes to the stall breaker, which solves the blockers of
 * its 48 newest inputs as `aafl solve` does, with at most a quarter of the cores' time. Each try that gains nothing
 * doubles the next one's time, up to eightfold. A single core is spent neither on that nor on further explorers while
 * fuzzing has more to give. A harness whose branches the others cover is pruned for as long as they do, once the slots
 * are full or the run ends. When coverage has gained less than 0.5% in two and a half time slices, the strategies
 * choose further targets.
 */
#include "harness/arena/job_pool.h"

#include "common/base/duration.h"
#include "common/base/log.h"
#include "common/job/job.h"
#include "common/spawn/sysctl.h"
#include "db/tables/store_activity.h"
#include "harness/api/inferred_rules.h"
#include "harness/arena/earlier_corpora.h"
#include "harness/arena/llm_jobs.h"
#include "harness/arena/llm_judge.h"
#include "harness/arena/llm_schedule.h"
#include "harness/arena/run_findings.h"
#include "harness/arena/source_change.h"
#include "harness/arena/target_queue.h"
#include "harness/arena/time_shares.h"
#include "harness/library/branch_coverage.h"
#include "harness/records/arena_spec.h"

#define TICK_SECONDS 1.0
#define OUTAGE_SECONDS 20.0 /* between heartbeats while the database is away */
#define CLOSING_SECONDS 1.0 /* for the last slices to measure what they found */
#define NOTABLE_GAIN 0.005
#define BREAKER_SHARE 0.25
#define MOST_DOUBLINGS 3

enum rank { RANK_NAMED, RANK_PLAIN, RANK_FIRST_EXPLORER, RANK_OWN, RANK_FURTHER_EXPLORER, RANKS };

typedef struct {
    Run *run;
    sd_event *loop;
    LlmJobs *llm_jobs;
    TimeShares *shares;
    GPtrArray *tasks;
    GPtrArray *busy;       /* records */
    GPtrArray *unreplayed; /* configurations whose findings have yet to be replayed against their new build */
    int working[ARENA_JOBS], cores, follow_ups;
    double deadline, slice;
    size_t covered, marked; /* branches now, and at the last notable gain */
    double gained_at, marked_at, breaker_seconds, next_beat;
    GError *error;
} Pool;

typedef struct {
    Pool *pool;
    enum arena_job work;
    BuildConfig *config;
    Harness *harness;
    Job *job;
    double started;
    size_t gain, new_branches; /* for its harness, and for the run */
} Task;

static void schedule(void *data);

static void finish(Pool *pool, const char *reason)
{
    json_set_text(pool->run->state, "stop_reason", reason);
    sd_event_exit(pool->loop, 0);
}

static void task_free(void *data)
{
    Task *task = data;
    job_free(task->job);
    task->pool->working[task->work]--;
    g_ptr_array_remove(task->pool->busy, task->harness);
    g_free(task);
}

static bool take_build(Pool *pool, BuildConfig *config, json_object *done, GError **error)
{
    Run *run = pool->run;
    g_autofree char *earlier = g_strdup(config->directory);
    if (!build_config_take(config, run->spec, json_text(done, "directory"), error))
        return false;
    run_adopt_build(run, config, earlier);
    g_autoptr(json_object) stale = run_findings_to_replay(run, config);
    if (json_count(stale) > 0)
        g_ptr_array_add(pool->unreplayed, config);
    size_t own = json_count(json_member(config->build, "own_harnesses"));
    log_info("%s (%s) has %zu branches and %u public functions; %d seeds, %zu harness%s of its own",
             json_text(run->spec, "project"), config->name, json_count(json_member(config->build, "branch_nodes")),
             config->api->functions->len, (int)json_integer(config->build, "seeds"), own, own == 1 ? "" : "es");
    pool->gained_at = pool->marked_at = seconds_now();
    if (json_flag(run->spec, "fuzz_only"))
        return true;
    bool is_default = config == run->configs->pdata[0];
    g_autoptr(json_object) others = is_default ? targets_configurations(run->spec, config->build, error) : NULL;
    json_each (entry, others)
        run_add_config(run, entry);
    if (*error || (!(is_default && json_flag(run->spec, "config.skip_base")) && !targets_add_given(run, config, error)))
        return false;
    targets_queue_strategies(run, config);
    return true;
}

static void note_coverage(Pool *pool, enum arena_job work, const Harness *harness)
{
    Run *run = pool->run;
    size_t total = 0;
    each_of (BuildConfig, config, run->configs) {
        g_autofree char *covered = run_covered(run, config, false, NULL);
        total += coverage_count(covered);
    }
    if (total > pool->covered) {
        pool->gained_at = seconds_now();
        json_object *point = json_append_map(json_list(run->state, "timeline"));
        json_set_integer(point, "seconds", (int64_t)run_seconds(run));
        json_set_integer(point, "branches", (int64_t)total);
        json_set_text(point, "job", arena_job_names[work]);
        json_set_text(point, "harness", harness ? harness->name : NULL);
    }
    if ((double)total > (double)pool->marked * (1 + NOTABLE_GAIN)) {
        pool->marked = total;
        pool->marked_at = seconds_now();
        log_info("the generated harnesses cover %zu branches", total);
    }
    pool->covered = MAX(pool->covered, total);
}

static void take_result(Task *task, json_object *done)
{
    Run *run = task->pool->run;
    Harness *harness = task->harness;
    g_autofree char *hits_before = g_strdup(harness->hits), *known = run_covered(run, task->config, false, NULL);
    g_autofree char *known_to_own = harness_is_own(harness) ? run_covered(run, task->config, true, NULL) : NULL;
    coverage_unite(&known, known_to_own);
    harness_update(harness, json_member(done, "record"));
    task->gain = coverage_beyond(harness->hits, hits_before);
    task->new_branches = MIN(coverage_beyond(harness->hits, known), task->gain);
    bool gained = task->gain > 0;
    learnt_rules_merge(record_map(&task->config->learnt), json_member(done, "lessons"), false);
    learnt_rules_merge(record_map(&harness->learnt), json_member(done, "lessons"), true);
    if (task->work == ARENA_JOB_VALIDATE && harness_is_explorer(harness))
        task->config->has_learnt = true;
    harness->failures = 0;
    harness->slices_without_gain = gained ? 0 : harness->slices_without_gain + (task->work == ARENA_JOB_FUZZ);
    harness->slices += (task->work == ARENA_JOB_FUZZ);
    if (task->work == ARENA_JOB_BREAK) {
        harness->breaks_without_gain = gained ? 0 : harness->breaks_without_gain + 1;
        harness->break_after = harness->fuzz_seconds * (gained ? 1 : 3);
        log_fields(LEVEL_INFO, harness_log_fields(harness), "the stall breaker %s %s",
                   gained ? "got further with" : "found nothing new for", harness->name);
    }
    if (harness_is(harness, HARNESS_REJECTED)) {
        log_fields(LEVEL_INFO, harness_log_fields(harness), "rejected %s: %s", harness->name, harness->reason);
    } else if (task->work == ARENA_JOB_VALIDATE) {
        harness_log_admission(harness, coverage_count(harness->hits));
        if (!harness_is_own(harness) && !json_member(run->state, "first_harness_seconds"))
            json_set_number(run->state, "first_harness_seconds",
                            seconds_since_epoch() - json_number(task->config->build, "built_at"));
    }
    run_save_harness(run, harness);
}

static void take_replay(const Task *task)
{
    Run *run = task->pool->run;
    run_findings_read(run, true);
    each_of (ArenaFinding, finding, run->findings)
        if (!finding->reason && g_strcmp0(finding->configuration, task->config->name) == 0)
            log_info("replayed %s, %s in %s: %s", finding->id, finding->kind, finding->function, finding->state);
}

static void take_failure(Task *task, const GError *error)
{
    Pool *pool = task->pool;
    if (task->work == ARENA_JOB_REPLAY) {
        log_warning("the findings stand, since they could not all be replayed: %s", error->message);
        return;
    }
    if (task->work != ARENA_JOB_BUILD) {
        run_note_failure(pool->run, task->harness, error->message);
        return;
    }
    record_set_text(&task->config->failure, error->message);
    if (task->config == pool->run->configs->pdata[0]) {
        pool->error = g_error_copy(error);
        finish(pool, "failure");
    } else {
        log_warning("going on without the configuration %s: %s", task->config->name, error->message);
    }
}

static void on_result(const char *kind, json_object *value, void *data)
{
    run_findings_take(((Task *)data)->pool->run, kind, value);
}

static void note_time(const Task *task)
{
    Pool *pool = task->pool;
    double seconds = seconds_now() - task->started;
    if (task->work == ARENA_JOB_FUZZ)
        time_shares_note_slice(pool->shares, task->harness, seconds, task->gain, task->new_branches);
    else if (task->work == ARENA_JOB_VALIDATE)
        time_shares_note_validation(pool->shares, seconds);
    else if (task->work == ARENA_JOB_BREAK)
        pool->breaker_seconds += seconds;
    log_debug("the job %s for %s took %.1f s, and found %zu new branches", arena_job_names[task->work],
              task->harness ? task->harness->name : task->config->name, seconds, task->new_branches);
}

static void on_end(json_object *done, const GError *error, void *data)
{
    Task *task = data;
    Pool *pool = task->pool;
    g_autoptr(GError) failure = NULL;
    if (done && task->work == ARENA_JOB_BUILD)
        take_build(pool, task->config, done, &failure);
    else if (done && task->work == ARENA_JOB_REPLAY)
        take_replay(task);
    else if (done)
        take_result(task, done);
    if (task->work == ARENA_JOB_REPLAY)
        g_ptr_array_remove(pool->unreplayed, task->config);
    run_findings_read(pool->run, true);
    if (error || failure)
        take_failure(task, error ? error : failure);
    note_time(task);
    note_coverage(pool, task->work, task->harness);
    g_ptr_array_remove(pool->tasks, task);
    /* While slots are free, a harness that others cover may yet get further than they do. */
    targets_prune(pool->run, pool->busy, 2, json_integer(pool->run->spec, "concurrency.max_fuzz_slots"));
    run_save(pool->run, false);
    if (!pool->error)
        schedule(pool);
}

static void on_llm_change(Harness *admitted, void *data)
{
    Pool *pool = data;
    if (admitted)
        note_coverage(pool, ARENA_JOB_VALIDATE, admitted);
    run_save(pool->run, false);
    schedule(pool);
}

/* The stall breaker starts afresh each time, so with the same time it would get no further than before. */
static double break_seconds(const Pool *pool, const Harness *harness)
{
    return MAX(2 * pool->slice, 6) * (1 << MIN(harness->breaks_without_gain, MOST_DOUBLINGS));
}

static json_object *request_for(const Pool *pool, const Task *task)
{
    const Run *run = pool->run;
    const BuildConfig *base = run->configs->pdata[0];
    json_object *request = arena_spec_request(run->spec, arena_job_names[task->work]);
    if (task->work == ARENA_JOB_BUILD) {
        /* The source is fetched once for all configurations. */
        json_set_text(request, "base_build", task->config == base ? NULL : base->directory);
        json_set_text(request, "built_before", task->config->directory);
        json_object_object_add(request, "configuration_args", json_object_get(task->config->args));
        return request;
    }
    json_set_text(request, "build_directory", json_text(task->config->build, "directory"));
    if (task->work == ARENA_JOB_REPLAY) {
        json_object_object_add(request, "ids", run_findings_to_replay(run, task->config));
        return request;
    }
    json_object_object_add(request, "record", harness_to_json(task->harness));
    json_object_object_add(request, "lessons", json_object_get(task->config->learnt));
    if (task->work == ARENA_JOB_VALIDATE)
        earlier_corpora_list(run, task->harness, request);
    json_set_number(request, "work_seconds", pool->deadline - CLOSING_SECONDS - seconds_now());
    json_set_number(request, "slice_seconds",
                    task->work == ARENA_JOB_BREAK ? break_seconds(pool, task->harness) : pool->slice);
    return request;
}

static bool start(Pool *pool, enum arena_job work, BuildConfig *config, Harness *harness)
{
    Task *task = g_new(Task, 1);
    *task = (Task){pool, work, config, harness, .started = seconds_now()};
    pool->working[work]++;
    list_include(pool->busy, harness);
    g_ptr_array_add(pool->tasks, task);
    g_autoptr(json_object) request = request_for(pool, task);
    task->job = job_start(pool->loop, request, on_result, on_end, task, &pool->error);
    if (!task->job)
        finish(pool, "failure");
    return task->job != NULL;
}

static BuildConfig *config_if_ready(const Pool *pool, Harness *harness, enum harness_state state)
{
    BuildConfig *config = run_config(pool->run, harness->configuration);
    bool is_taken =
        list_has(pool->busy, harness) || (harness_is_by_llm(harness) && harness_is(harness, HARNESS_QUEUED));
    return config && config->build && harness_is(harness, state) && !is_taken ? config : NULL;
}

static BuildConfig *unbuilt_config(const Pool *pool)
{
    each_of (BuildConfig, config, pool->run->configs)
        if (!config->build && !config->failure)
            return config;
    return NULL;
}

static enum rank rank_of(const Harness *harness, const BuildConfig *config)
{
    return harness->named            ? RANK_NAMED
           : harness->is_plain       ? RANK_PLAIN
           : harness_is_own(harness) ? RANK_OWN
           : config->has_learnt      ? RANK_FURTHER_EXPLORER
                                     : RANK_FIRST_EXPLORER;
}

/* Whether other work would take the only core from fuzzing that still gains. */
static bool fuzzing_needs_core(const Pool *pool)
{
    return pool->cores == 1 && time_shares_expects(pool->shares, NOTABLE_GAIN * (double)pool->covered);
}

/* Generating gets one core, and more only while one is fuzzing. */
static bool goes_before_fuzzing(const Pool *pool, enum rank rank)
{
    double left = pool->deadline - seconds_now();
    return (pool->working[ARENA_JOB_VALIDATE] == 0 ||
            pool->working[ARENA_JOB_FUZZ] + pool->working[ARENA_JOB_BREAK] > 0) &&
           time_shares_fits_validation(pool->shares, left) &&
           (!fuzzing_needs_core(pool) ||
            time_shares_allows_validation(pool->shares, rank != RANK_FURTHER_EXPLORER, left));
}

/* The first explorer of a build infers most of the rules that the others need, so they wait for it. */
static bool awaits_first_explorer(const Pool *pool, const Harness *harness, const BuildConfig *config)
{
    each_of (Task, task, harness_is_explorer(harness) && !config->has_learnt ? pool->tasks : NULL)
        if (task->work == ARENA_JOB_VALIDATE && task->config == config && harness_is_explorer(task->harness))
            return true;
    return false;
}

static bool start_validation(Pool *pool, bool is_idle)
{
    Run *run = pool->run;
    if (json_flag(run->spec, "fuzz_only") ||
        pool->working[ARENA_JOB_VALIDATE] >= json_integer(run->spec, "concurrency.max_gen_agents"))
        return false;
    targets_advance(run);
    for (enum rank rank = 0; rank < RANKS && (is_idle || goes_before_fuzzing(pool, rank)); rank++) {
        each_of (Harness, harness, run->harnesses) {
            BuildConfig *config = config_if_ready(pool, harness, HARNESS_QUEUED);
            if (config && rank_of(harness, config) == rank && !awaits_first_explorer(pool, harness, config) &&
                targets_design(run, harness))
                return start(pool, ARENA_JOB_VALIDATE, config, harness);
        }
    }
    return false;
}

static bool start_breaker(Pool *pool)
{
    Harness *chosen = NULL;
    each_of (Harness, harness, pool->run->harnesses)
        if (config_if_ready(pool, harness, HARNESS_ADMITTED) && !harness_is_own(harness) &&
            harness->slices_without_gain > 0 && time_shares_has_fuzzed(pool->shares, harness) &&
            harness->fuzz_seconds >= harness->break_after && (!chosen || harness->breaks < chosen->breaks))
            chosen = harness;
    return chosen && pool->working[ARENA_JOB_BREAK] == 0 && !fuzzing_needs_core(pool) &&
           pool->breaker_seconds <= BREAKER_SHARE * pool->cores * (seconds_now() - pool->run->started) &&
           pool->deadline - seconds_now() > 4 &&
           start(pool, ARENA_JOB_BREAK, config_if_ready(pool, chosen, HARNESS_ADMITTED), chosen);
}

static bool start_fuzzing(Pool *pool)
{
    if (pool->working[ARENA_JOB_FUZZ] >= json_integer(pool->run->spec, "concurrency.max_fuzz_slots"))
        return false;
    g_autoptr(GPtrArray) ready = g_ptr_array_new();
    each_of (Harness, harness, pool->run->harnesses)
        if (config_if_ready(pool, harness, HARNESS_ADMITTED) &&
            !(json_flag(pool->run->spec, "sweep") && time_shares_has_fuzzed(pool->shares, harness)))
            g_ptr_array_add(ready, harness);
    Harness *chosen = time_shares_choose(pool->shares, ready);
    return chosen && start(pool, ARENA_JOB_FUZZ, config_if_ready(pool, chosen, HARNESS_ADMITTED), chosen);
}

static bool start_next(Pool *pool)
{
    /* A finding takes the new build's signatures in its replay. Found again before that, it would count twice. */
    if (pool->unreplayed->len > 0)
        return !pool->working[ARENA_JOB_REPLAY] && start(pool, ARENA_JOB_REPLAY, pool->unreplayed->pdata[0], NULL);
    BuildConfig *unbuilt = pool->working[ARENA_JOB_BUILD] ? NULL : unbuilt_config(pool);
    bool may_be_first = unbuilt == pool->run->configs->pdata[0] || pool->covered > 0;
    if (unbuilt && may_be_first)
        return start(pool, ARENA_JOB_BUILD, unbuilt, NULL);
    return start_validation(pool, false) || start_breaker(pool) || start_fuzzing(pool) ||
           start_validation(pool, true) || (unbuilt && start(pool, ARENA_JOB_BUILD, unbuilt, NULL));
}

static bool is_generating(const Pool *pool)
{
    each_of (Harness, harness, json_flag(pool->run->spec, "fuzz_only") ? NULL : pool->run->harnesses)
        if (config_if_ready(pool, harness, HARNESS_QUEUED))
            return true;
    return pool->run->pending->len > 0 || pool->working[ARENA_JOB_VALIDATE] > 0 || pool->unreplayed->len > 0 ||
           unbuilt_config(pool);
}

static bool is_due_for_targets(const Pool *pool)
{
    bool is_plateau = seconds_now() - pool->marked_at > 2.5 * pool->slice || pool->tasks->len == 0;
    return is_plateau && !is_generating(pool) && !json_flag(pool->run->spec, "fuzz_only") &&
           !json_flag(pool->run->spec, "sweep");
}

static bool follow_up(Pool *pool)
{
    Run *run = pool->run;
    if (!is_due_for_targets(pool))
        return false;
    bool is_final = pool->follow_ups >= json_integer(run->spec, "budget.follow_up_pull_ins");
    llm_jobs_note_plateau(pool->llm_jobs, is_final);
    if (is_final)
        return false;
    json_set_integer(run->state, "pull_ins", json_integer(run->state, "pull_ins") + 1);
    log_info("coverage has levelled off; pulling the strategies in again (%d)", ++pool->follow_ups);
    pool->marked_at = seconds_now();
    each_of (BuildConfig, config, run->configs)
        if (config->build)
            targets_queue_strategies(run, config);
    return true;
}

static void schedule(void *data)
{
    Pool *pool = data;
    if (pool->run->unsaved) {
        finish(pool, "failure");
        return;
    }
    bool is_closing = pool->deadline - seconds_now() < CLOSING_SECONDS + 1;
    llm_judge_enforce(pool->run, pool->busy);
    while (!is_closing && (int)pool->tasks->len < pool->cores &&
           (start_next(pool) || (pool->tasks->len == 0 && !pool->error && follow_up(pool))))
        continue;
    if (pool->unreplayed->len == 0)
        llm_jobs_advance(pool->llm_jobs);
    if (!pool->error && pool->tasks->len == 0 &&
        (is_closing || (!is_generating(pool) && !llm_jobs_is_busy(pool->llm_jobs))))
        finish(pool, is_closing ? "wall_clock_seconds" : "nothing left to fuzz");
}

static void publish_activity(Pool *pool)
{
    if (seconds_now() < pool->next_beat)
        return;
    g_autoptr(json_object) activity = json_object_new_object();
    json_set_number(activity, "seconds", run_seconds(pool->run));
    each_of (Task, task, pool->tasks) {
        json_object *job = json_append_map(json_list(activity, "jobs"));
        json_set_text(job, "job", arena_job_names[task->work]);
        json_set_text(job, "subject", task->harness ? task->harness->name : task->config->name);
    }
    llm_jobs_list_jobs(pool->llm_jobs, activity);
    bool stored = store_arena_activity(pool->run->store, pool->run->id, activity, NULL);
    pool->next_beat = seconds_now() + (stored ? 0 : OUTAGE_SECONDS);
}

static void show_status(const Pool *pool)
{
    int admitted = 0;
    each_of (Harness, harness, pool->run->harnesses)
        admitted += harness_is(harness, HARNESS_ADMITTED);
    g_autofree char *left = duration_format(MAX(pool->deadline - seconds_now(), 0));
    notify_status("%s%d admitted, %zu branches covered, %zu found; %s left",
                  pool->working[ARENA_JOB_BUILD] ? "building; " : "", admitted, pool->covered,
                  run_count_findings(pool->run), left);
}

static void on_tick(void *data)
{
    Pool *pool = data;
    show_status(pool);
    publish_activity(pool);
    double patience = MAX(json_number(pool->run->spec, "budget.wall_clock_seconds") / 5, 30);
    if (!follow_up(pool) && is_due_for_targets(pool) && !llm_jobs_is_busy(pool->llm_jobs) &&
        seconds_now() - pool->gained_at > patience)
        finish(pool, "follow_up_pull_ins");
    else
        schedule(pool);
}

static void on_deadline(void *data)
{
    finish(data, "wall_clock_seconds");
}

static void on_stop(void *data)
{
    finish(data, "interrupted");
}

bool pool_work(Run *run, GError **error)
{
    double budget = json_number(run->spec, "budget.wall_clock_seconds"),
           slice = json_number(run->spec, "budget.fuzz_seconds");
    g_autoptr(sd_event) loop = loop_new(error);
    g_autoptr(GPtrArray) busy = g_ptr_array_new(), unreplayed = g_ptr_array_new();
    Pool pool = {.run = run,
                 .loop = loop,
                 .busy = busy,
                 .unreplayed = unreplayed,
                 .cores = usable_cores(),
                 .deadline = seconds_now() + json_number(run->spec, "deadline") - seconds_since_epoch(),
                 .slice = slice > 0 ? slice : CLAMP(budget / 40, 2, 120)};
    if (!loop || !loop_on_stop(loop, on_stop, &pool, error))
        return false;
    g_autoptr(TimeShares) shares = pool.shares = time_shares_new(run->harnesses, pool.slice);
    g_autoptr(GPtrArray) tasks = pool.tasks = g_ptr_array_new_with_free_func(task_free);
    g_autoptr(Timer) tick = timer_new(loop, on_tick, &pool), limit = timer_new(loop, on_deadline, &pool);
    timer_every(tick, TICK_SECONDS);
    timer_once(limit, MAX(pool.deadline - seconds_now(), 0));
    pool.llm_jobs = llm_jobs_new(run, loop, pool.deadline, on_llm_change, &pool);
    announcer_start(run->announcer, loop);
    notify_ready();
    schedule(&pool);
    bool ran = loop_run(loop, error);
    g_ptr_array_set_size(tasks, 0);
    llm_jobs_free(pool.llm_jobs);
    llm_judge_enforce(run, NULL);
    if (ran && pool.error)
        g_propagate_error(error, pool.error);
    return ran && !pool.error;
}

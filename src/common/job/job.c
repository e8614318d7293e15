#include "common/job/job.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <signal.h>

#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/installed_paths.h"
#include "common/base/log.h"
#include "common/base/scratch.h"
#include "common/job/job_answer.h"
#include "common/spawn/line_reader.h"
#include "common/spawn/target_environment.h"

#define GRACE_SECONDS 10
#define TURN_GRACE_SECONDS 60 /* a turn ends only between two traces */
#define HEARTBEAT_SECONDS 10
#define MAX_RESULT_BYTES (16 << 20)
#define MAX_DIAGNOSTIC_BYTES 4096

struct Job {
    char *name; /* of its program */
    char *scratch;
    Child *worker;
    sd_event_source *watch;
    LineReader *results;
    LineReader *diagnostics;
    Timer *deadline;
    int turns; /* a byte on this pipe starts a turn; -1 unless the job is resident */
    char *last_diagnostic;
    json_object *done; /* the first outcome stands: this, or `error` */
    GError *error;
    JobResultFunc on_result;
    JobEndFunc on_end;
    void *data;
};

json_object *job_request_new(const char *kind, json_object *target, char *const *inputs, double seconds)
{
    json_object *request = json_object_new_object();
    json_set_text(request, "job", kind);
    json_object_object_add(request, "target", target);
    json_set_texts(request, "inputs", inputs);
    json_set_number(request, "seconds", seconds);
    json_set_flag(request, "debug", log_enabled(LEVEL_DEBUG));
    return request;
}

bool job_request_set_solver(json_object *request, const char *output, const Settings *settings, GError **error)
{
    static bool announced;
    const char *z3_directory = settings_text(settings, SETTING_Z3_SANDBOX_DIR);
    bool keep_scripts = settings_switch(settings, SETTING_DEBUG_MODE);
    g_autofree char *cache = g_build_filename(g_get_user_cache_dir(), "aafl", "z3", NULL);
    if (keep_scripts && !z3_directory)
        z3_directory = cache;
    if (z3_directory && !make_directory(z3_directory, 0700, error)) {
        g_prefix_error(error, "Z3_SANDBOX_DIR: ");
        return false;
    }
    if (keep_scripts && !announced)
        log_info("DEBUG_MODE: solver scripts are kept in %s", z3_directory);
    announced |= keep_scripts;
    json_set_text(request, "output", output);
    json_set_number(request, "z3_seconds", settings_number(settings, SETTING_Z3_TIMEOUT_SECONDS));
    json_set_text(request, "z3_directory", z3_directory);
    json_set_flag(request, "keep_scripts", keep_scripts);
    return true;
}

static bool has_outcome(const Job *job)
{
    return job->done || job->error;
}

static void abandon(Job *job, const char *why)
{
    if (!has_outcome(job))
        fail(&job->error, "%s %s and was stopped", job->name, why);
    child_signal(job->worker, SIGKILL);
}

static void take_result(Job *job, const char *kind, json_object *value)
{
    if (g_str_equal(kind, "warning")) {
        log_warning("%s", json_object_get_string(value));
    } else if (g_str_equal(kind, "info")) {
        log_info("%s", json_object_get_string(value));
    } else if (g_str_equal(kind, "done")) {
        job->done = json_object_get(value);
    } else if (g_str_equal(kind, "error")) {
        g_set_error(&job->error, AAFL_ERROR, json_flag(value, "usage") ? AAFL_ERROR_USAGE : AAFL_ERROR_FAILED, "%s",
                    json_text(value, "message"));
    } else if (job->on_result) {
        if (job->turns >= 0 && g_str_equal(kind, "turn"))
            timer_stop(job->deadline);
        job->on_result(kind, value, job->data);
    }
}

static void on_result_line(const char *line, bool cut, void *data)
{
    Job *job = data;
    if (has_outcome(job))
        return;
    g_autoptr(json_object) result = cut ? NULL : json_tokener_parse(line);
    if (!json_object_is_type(result, json_type_object) || json_object_object_length(result) != 1) {
        abandon(job, "wrote an unreadable result");
        return;
    }
    struct lh_entry *member = lh_table_head(json_object_get_object(result));
    take_result(job, lh_entry_k(member), lh_entry_v(member));
    if (has_outcome(job))
        timer_once(job->deadline, GRACE_SECONDS);
}

static void on_diagnostic_line(const char *line, G_GNUC_UNUSED bool cut, void *data)
{
    Job *job = data;
    if (!*line)
        return;
    log_debug("worker: %s", line);
    g_free(job->last_diagnostic);
    job->last_diagnostic = g_strdup(line);
}

static void on_deadline(void *data)
{
    abandon(data, "overran its time");
}

static void on_worker_end(void *data)
{
    Job *job = data;
    line_reader_drain(job->diagnostics);
    line_reader_drain(job->results);
    timer_stop(job->deadline);
    if (!has_outcome(job)) {
        g_autofree char *end = child_describe_end(job->worker);
        fail(&job->error, "%s %s before its job was done%s%.300s", job->name, end, job->last_diagnostic ? ": " : "",
             job->last_diagnostic ? job->last_diagnostic : "");
    }
    /* They must outlive a call that frees the job. */
    g_autoptr(json_object) done = json_object_get(job->done);
    g_autoptr(GError) error = job->error ? g_error_copy(job->error) : NULL;
    job->on_end(done, error, job->data);
}

enum worker_kind { WORKER_TRACER, WORKER_STAGED_TRACER, WORKER_LLM, WORKER_BUILDER, WORKER_HARNESS };
enum worker_environment { ENVIRONMENT_OF_TARGET, ENVIRONMENT_WITHOUT_SECRETS, ENVIRONMENT_WITH_SETTINGS };

/* A target could read its parent's environment from /proc, so most workers get no more of it than the target does. */
static const struct {
    enum part program;
    enum worker_environment environment;
    bool isolated;
} workers[] = {
    [WORKER_TRACER] = {PART_WORKER, ENVIRONMENT_OF_TARGET, true},
    /* It isolates itself further. */
    [WORKER_STAGED_TRACER] = {PART_WORKER, ENVIRONMENT_OF_TARGET, false},
    [WORKER_LLM] = {PART_ADVISER, ENVIRONMENT_WITH_SETTINGS, false},
    /* These two run the library's code in the sandbox. The builder also fetches, with the user's proxy and credentials.
     */
    [WORKER_BUILDER] = {PART_HARNESS_WORKER, ENVIRONMENT_WITHOUT_SECRETS, false},
    [WORKER_HARNESS] = {PART_HARNESS_WORKER, ENVIRONMENT_OF_TARGET, false},
};

const char *const arena_job_names[ARENA_JOBS] = {"prepare", "gate", "fuzz", "break", "replay", "check"};

enum arena_job arena_job_named(const char *name)
{
    enum arena_job kind = 0;
    while (kind < ARENA_JOBS && g_strcmp0(arena_job_names[kind], name) != 0)
        kind++;
    return kind;
}

static enum worker_kind worker_for(const json_object *request, const Settings *settings)
{
    enum arena_job kind = arena_job_named(json_text(request, "job"));
    if (settings)
        return WORKER_LLM;
    if (kind != ARENA_JOBS)
        return kind == ARENA_JOB_BUILD ? WORKER_BUILDER : WORKER_HARNESS;
    return json_member(json_member(request, "target"), "stage") ? WORKER_STAGED_TRACER : WORKER_TRACER;
}

static Child *spawn_worker(Job *job, json_object *request, const Settings *secrets, GError **error)
{
    enum worker_kind kind = worker_for(request, secrets);
    g_autofree char *program = path_of_part(workers[kind].program, error);
    if (!program)
        return NULL;
    job->name = g_path_get_basename(program);
    g_auto(GStrv) env = workers[kind].environment == ENVIRONMENT_WITH_SETTINGS     ? settings_environment(secrets)
                        : workers[kind].environment == ENVIRONMENT_WITHOUT_SECRETS ? environment_without_secrets()
                                                                                   : environment_for_target(NULL);
    int turns[2] = {-1, -1};
    if (json_flag(request, "resident") && !g_unix_open_pipe(turns, FD_CLOEXEC, error))
        return NULL;
    job->turns = turns[1];
    ChildOptions options = {
        .argv = (char *[]){program, NULL},
        .env = env,
        .input = json_line(request),
        .out = CHILD_PIPE,
        .err = CHILD_PIPE,
        .descriptors = (int[]){turns[0], JOB_TURN_DESCRIPTOR, -1},
        .isolated = workers[kind].isolated,
    };
    Child *worker = child_spawn(&options, error);
    if (turns[0] >= 0)
        close(turns[0]);
    return worker;
}

static bool watch_worker(Job *job, sd_event *loop, GError **error)
{
    job->results = line_reader_new(loop, job->worker->out, MAX_RESULT_BYTES, on_result_line, job, error);
    if (!job->results)
        return false;
    job->diagnostics = line_reader_new(loop, job->worker->err, MAX_DIAGNOSTIC_BYTES, on_diagnostic_line, job, error);
    if (!job->diagnostics)
        return false;
    job->watch = loop_watch_child(loop, job->worker, on_worker_end, job, error);
    return job->watch != NULL;
}

Job *job_start_adviser(sd_event *loop, json_object *request, const Settings *settings, JobResultFunc on_result,
                       JobEndFunc on_end, void *data, GError **error)
{
    g_autoptr(Job) job = g_new(Job, 1);
    *job = (Job){.turns = -1, .on_result = on_result, .on_end = on_end, .data = data};
    if (!(job->scratch = scratch_make(error)))
        return NULL;
    json_set_text(request, "scratch", job->scratch);
    job->worker = spawn_worker(job, request, settings, error);
    if (!job->worker || !watch_worker(job, loop, error))
        return NULL;
    job->deadline = timer_new(loop, on_deadline, job);
    if (json_number(request, "seconds") > 0)
        timer_once(job->deadline, json_number(request, "seconds") + GRACE_SECONDS);
    return g_steal_pointer(&job);
}

Job *job_start(sd_event *loop, json_object *request, JobResultFunc on_result, JobEndFunc on_end, void *data,
               GError **error)
{
    return job_start_adviser(loop, request, NULL, on_result, on_end, data, error);
}

void job_give_turn(Job *job, json_object *turn)
{
    /* The turn itself is a file, since a list of inputs would fill the pipe. */
    g_autofree char *path = path_join(job->scratch, JOB_TURN_FILE);
    timer_once(job->deadline, json_number(turn, "seconds") + TURN_GRACE_SECONDS);
    if (!g_file_set_contents_full(path, json_line(turn), -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL))
        abandon(job, "could not be sent its next turn");
    else if (write(job->turns, "", 1) != 1)
        log_debug("%s has ended before its turn", job->name);
}

void job_free(Job *job)
{
    if (!job)
        return;
    timer_free(job->deadline);
    sd_event_source_disable_unref(job->watch);
    line_reader_free(job->results);
    line_reader_free(job->diagnostics);
    child_free(job->worker);
    if (job->turns >= 0)
        close(job->turns);
    scratch_free(job->scratch);
    g_free(job->name);
    g_free(job->last_diagnostic);
    json_object_put(job->done);
    g_clear_error(&job->error);
    g_free(job);
}

/* The state of job_run(). */
typedef struct {
    sd_event *loop;
    const Settings *settings;
    double started;
    JobResultFunc on_result;
    void *data;
} Foreground;

static void forward_result(const char *kind, json_object *value, void *data)
{
    const Foreground *foreground = data;
    if (foreground->on_result)
        foreground->on_result(kind, value, foreground->data);
}

static void leave_loop(void *data)
{
    const Foreground *foreground = data;
    sd_event_exit(foreground->loop, 0);
}

static void leave_at_end(G_GNUC_UNUSED json_object *done, G_GNUC_UNUSED const GError *error, void *data)
{
    leave_loop(data);
}

static void show_heartbeat(void *data)
{
    const Foreground *foreground = data;
    g_autofree char *elapsed = duration_format(seconds_now() - foreground->started);
    log_info("still working after %s", elapsed);
}

static bool run_on_own_loop(json_object *request, Foreground *foreground, json_object **done, GError **error)
{
    g_autoptr(sd_event) loop = foreground->loop = loop_new(error);
    if (!loop || !loop_on_stop(loop, leave_loop, foreground, error))
        return false;
    g_autoptr(Timer) heartbeat = timer_new(loop, show_heartbeat, foreground);
    if (!json_flag(request, "quiet"))
        timer_every(heartbeat, HEARTBEAT_SECONDS);
    g_autoptr(Job) job =
        job_start_adviser(loop, request, foreground->settings, forward_result, leave_at_end, foreground, error);
    if (!job || !loop_run(loop, error))
        return false;
    if (job->error) {
        g_propagate_error(error, g_steal_pointer(&job->error));
        return false;
    }
    *done = g_steal_pointer(&job->done);
    return true;
}

bool job_run_adviser(json_object *request, const Settings *settings, JobResultFunc on_result, void *data,
                     json_object **done, GError **error)
{
    /* Afterwards the caller prints, and Ctrl-C or a closed pipe should end it as usual. */
    sigset_t mask;
    struct sigaction on_broken_pipe;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    sigaction(SIGPIPE, NULL, &on_broken_pipe);
    Foreground foreground = {.settings = settings, .started = seconds_now(), .on_result = on_result, .data = data};
    bool ran = run_on_own_loop(request, &foreground, done, error);
    sigaction(SIGPIPE, &on_broken_pipe, NULL);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return ran;
}

bool job_run(json_object *request, JobResultFunc on_result, void *data, json_object **done, GError **error)
{
    return job_run_adviser(request, NULL, on_result, data, done, error);
}

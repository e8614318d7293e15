#include "programs/aafl-worker/worker_job.h"

#include <stdio.h>
#include <sys/stat.h>

#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "engine/checksum/guard_detection.h"
#include "engine/describe/blind_spots.h"
#include "engine/solver/counters.h"
#include "engine/solver/verdict_cache.h"
#include "findings/pending_runs.h"

enum { INPUTS_TO_PROVE_UNREAD = 3, SECONDS_TO_PROVE_HUNG = 8 };

static const char *origin_of_run(const WorkerJob *job, bool is_bypassed)
{
    if (is_bypassed)
        return "patched";
    if (job->input_path || g_strcmp0(json_text(job->request, "job"), "marker") == 0)
        return "corpus";
    if (g_strcmp0(json_text(job->request, "job"), "repair") == 0)
        return "repair";
    bool is_by_llm = json_text(job->request, "proposal") || g_strcmp0(json_text(job->request, "job"), "uncovered") == 0;
    return is_by_llm ? "model" : "solver";
}

/* A job on the host of its folder of findings saves the run there; any other hands it to its caller. */
static void on_failed_run(GBytes *input, Replay how, bool is_bypassed, void *data)
{
    WorkerJob *job = data;
    const char *folder = json_text(job->request, "findings");
    if (job->unsaved || !g_hash_table_insert(job->failed_runs, input_digest(input),
                                             GINT_TO_POINTER(is_bypassed ? ENDING_NONE : how.ending)))
        return;
    if (job->aim && !is_bypassed && how.ending == ENDING_CRASHED)
        aim_measure(job->aim, input, NULL);
    FailedRun run = {.input = input,
                     .origin = origin_of_run(job, is_bypassed),
                     .source =
                         folder || g_strcmp0(json_text(job->request, "job"), "survey") == 0 ? job->input_path : NULL,
                     .is_hang = how.ending != ENDING_CRASHED,
                     .signal = how.signal,
                     .is_bypassed = is_bypassed};
    if (!folder)
        job_report("failed_run", failed_run_to_json(&run));
    else if (!pending_save(folder, &run, &job->unsaved))
        job->engine.deadline = 0;
}

static bool is_job(const WorkerJob *job, const char *kind)
{
    return g_strcmp0(json_text(job->request, "job"), kind) == 0;
}

void job_report_aim(WorkerJob *job)
{
    g_autoptr(json_object) news = job->aim ? aim_take_news(job->aim, json_flag(job->request, "aim_inputs")) : NULL;
    if (news && json_object_object_length(news) > 0)
        job_report("aim", g_steal_pointer(&news));
}

/* A survey reports once, at its end. */
static void on_aim_progress(void *job)
{
    if (!is_job(job, "survey"))
        job_report_aim(job);
}

static bool take_aim(WorkerJob *job, GError **error)
{
    const char *address = json_text(job->request, "address");
    if (!address || !(is_job(job, "survey") || is_job(job, "explore") || is_job(job, "quick")))
        return true;
    g_auto(GStrv) lines = json_texts(job->request, "changed_lines");
    job->aim = aim_new(job->engine.launcher, address, lines, on_aim_progress, job, error);
    return job->aim != NULL;
}

WorkerJob *worker_job_new(json_object *request, GError **error)
{
    g_autoptr(WorkerJob) job = g_new0(WorkerJob, 1);
    const char *scratch = json_text(request, "scratch");
    double seconds = json_number(request, "seconds");
    job->request = request;
    job->failed_runs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    job->inputs = json_texts(request, "inputs");
    job->engine = (Engine){
        .deadline = seconds > 0 ? seconds_now() + seconds : G_MAXDOUBLE,
        .request = request,
        .on_failed_run = on_failed_run,
        .on_failed_run_data = job,
        .methods = counters_new(),
        .tactics = counters_new(),
        .verdicts = verdict_cache_new(),
        .blind_spots = blind_spots_new(),
        .z3 = {json_text(request, "z3_directory"), json_flag(request, "keep_scripts"),
               json_number(request, "z3_seconds")},
    };
    if (!scratch) {
        fail(error, "the job has no scratch directory");
        return NULL;
    }
    if (!(job->target = target_from_json(json_object_object_get(request, "target"), error)) ||
        !(job->engine.launcher = launcher_new(job->target, scratch, error)) || !take_aim(job, error))
        return NULL;
    job->engine.tracer = tracer_new(job->engine.launcher);
    if (json_flag(request, "find_guards") || json_object_object_get(request, "guards"))
        tracer_note_selects(job->engine.tracer);
    return g_steal_pointer(&job);
}

void worker_job_free(WorkerJob *job)
{
    if (!job)
        return;
    g_hash_table_unref(job->engine.methods);
    g_hash_table_unref(job->engine.tactics);
    g_hash_table_unref(job->engine.verdicts);
    g_hash_table_unref(job->engine.blind_spots);
    aim_free(job->aim);
    tracer_free(job->engine.tracer);
    launcher_free(job->engine.launcher);
    target_free(job->target);
    g_strfreev(job->inputs);
    g_hash_table_unref(job->failed_runs);
    g_clear_error(&job->unsaved);
    g_free(job);
}

void job_warn(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    job_report("warning", json_object_new_string(text));
}

GBytes *job_read_input(const char *path)
{
    struct stat file;
    if (stat(path, &file) == 0 && file.st_size > TARGET_MAX_INPUT_BYTES) {
        job_warn("%s is passed over: it is larger than 1 MiB, the limit of AFL++ and aafl", path);
        return NULL;
    }
    g_autoptr(GError) error = NULL;
    char *bytes;
    size_t size;
    if (g_file_get_contents(path, &bytes, &size, &error))
        return g_bytes_new_take(bytes, size);
    job_warn("%s", error->message);
    return NULL;
}

char *job_save_input(const WorkerJob *job, const char *prefix, GBytes *input, GError **error)
{
    g_autofree char *digest = input_digest(input);
    bool is_apart = json_text(job->request, "crashing_output") &&
                    GPOINTER_TO_INT(g_hash_table_lookup(job->failed_runs, digest)) == ENDING_CRASHED;
    const char *directory = json_text(job->request, is_apart ? "crashing_output" : "output");
    if (is_apart && !make_directory(directory, 0700, error))
        return NULL;
    size_t size;
    const char *bytes = g_bytes_get_data(input, &size);
    g_autofree char *hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, input);
    g_autofree char *path = directory ? g_strdup_printf("%s/%s-%.16s", directory, prefix, hash) : NULL;
    bool saved =
        path ? g_file_set_contents_full(path, bytes, (gssize)size,
                                        G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600, error)
             : fail(error, "the job has no output directory");
    return saved ? g_steal_pointer(&path) : NULL;
}

void job_add_counters(WorkerJob *job, json_object *result)
{
    json_object_object_add(result, "methods", counters_take(job->engine.methods));
    json_object_object_add(result, "tactics", counters_take(job->engine.tactics));
}

GHashTable *job_bypassed_guards(const WorkerJob *job, GError **error)
{
    g_autoptr(GHashTable) bypassed = g_hash_table_new(NULL, NULL);
    const json_object *records = json_object_object_get(job->request, "guards");
    for (size_t i = 0; json_object_is_type(records, json_type_array) && i < json_object_array_length(records); i++) {
        g_autoptr(Guard) guard = guard_from_json(json_object_array_get_idx(records, i));
        if (!guard || !guard_add_to_bypassed(guard, job->engine.launcher->modules, bypassed)) {
            fail(error, "the program or library that holds a guard has changed");
            return NULL;
        }
    }
    if (g_hash_table_size(bypassed) > 0)
        return g_steal_pointer(&bypassed);
    fail(error, "the job has no guards");
    return NULL;
}

static bool fail_unread(const WorkerJob *job, const Trace *trace, GError **error)
{
    const char *program = job->target->program;
    if (trace->ending == ENDING_CRASHED)
        return fail_usage(error, "%s crashes before it reads its input; check that it runs by hand", program);
    if (trace->ending != ENDING_EXITED)
        return fail_usage(error,
                          "%s never reads its input: it hangs or grows without bound first; check that it runs by hand",
                          program);
    return fail_usage(error, "%s never reads its input and exits with status %d; %s", program, trace->exit_status,
                      job->engine.launcher->input_on_stdin ? "if it takes a file name, put @@ in its arguments"
                                                           : "check its arguments, or leave out @@ if it reads stdin");
}

Trace *job_trace_input(WorkerJob *job, GBytes *input, const char *path, GError **error)
{
    job->input_path = path;
    g_autoptr(Trace) trace = engine_trace(&job->engine, input, TRACE_MAX_SECONDS, 0, error);
    job->input_path = NULL;
    if (!trace)
        return NULL;
    /* A target that a short job had to stop may only be slow to start. */
    bool undecided = trace->ending == ENDING_TIMED_OUT && trace->total_seconds < SECONDS_TO_PROVE_HUNG;
    job->any_read |= trace->read_input;
    if (!job->any_read && !undecided &&
        (trace->ending == ENDING_TIMED_OUT || ++job->unread == g_strv_length(job->inputs) ||
         job->unread >= INPUTS_TO_PROVE_UNREAD)) {
        fail_unread(job, trace, error);
        return NULL;
    }
    if (job->aim && !aim_note_trace(job->aim, trace, path, error))
        return NULL;
    if (!path)
        return g_steal_pointer(&trace);
    if (trace->ending == ENDING_TOO_LARGE)
        job_warn("the trace of %s was cut short at its limit of memory, expressions or processes; later branches are "
                 "not seen",
                 path);
    else if (trace->ending == ENDING_TIMED_OUT)
        job_warn("the trace of %s was cut short after %.1f s; later branches are not seen", path, trace->total_seconds);
    return g_steal_pointer(&trace);
}

/*
 * The `force` job: writes the patched binaries, in which guards are bypassed.
 *
 * It takes `guards`, `output` and, for a separate CmpLog build, `cmplog`. `done` names what was written: `program`,
 * `cmplog` and the directory `libraries`, each only if it holds a guard. `library_path` lists the directories that a
 * copy would have found through `$ORIGIN`.
 */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "campaign/mutator/mutator_protocol.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "engine/checksum/guard_counterpart.h"
#include "engine/checksum/guard_detection.h"
#include "engine/elf/binary_patch.h"
#include "programs/aafl-worker/worker_job.h"

/* A copy lies elsewhere, so the loader must be told where the libraries beside the original are. */
static void add_library_directories(json_object *done, const Modules *modules)
{
    json_object *directories = json_object_object_get(done, "library_path");
    for (unsigned i = 1; i < modules->list->len; i++) {
        g_autofree char *directory = g_path_get_dirname(((const Module *)modules->list->pdata[i])->path);
        if (!((const Module *)modules->list->pdata[i])->is_runtime)
            json_object_array_add(directories, json_object_new_string(directory));
    }
}

/* The patched program keeps its name, which some programs act on. */
static bool write_program(const WorkerJob *job, const Module *module, GHashTable *bypassed, const char *role,
                          json_object *done, GError **error)
{
    g_autofree char *directory = g_build_filename(json_text(job->request, "output"), role, NULL);
    g_autofree char *name = g_path_get_basename(job->target->program), *path = g_build_filename(directory, name, NULL);
    json_set_text(done, role, path);
    if (mapped_file_contains(module->file, "$ORIGIN") || mapped_file_contains(module->file, "${ORIGIN}"))
        add_library_directories(done, job->engine.launcher->modules);
    return make_directory(directory, 0700, error) && module_write_patched(module, bypassed, path, error);
}

/* Gives the copy each name that leads to the original in its directory, so that a search path finds it. */
static void link_names(const Module *module, const char *directory, const char *copy)
{
    g_autofree char *home = g_path_get_dirname(module->path), *copy_name = g_path_get_basename(copy);
    g_autoptr(GDir) names = g_dir_open(home, 0, NULL);
    for (const char *name; names && (name = g_dir_read_name(names));) {
        g_autofree char *path = g_build_filename(home, name, NULL), *real = realpath(path, NULL);
        g_autofree char *link = g_build_filename(directory, name, NULL);
        if (g_strcmp0(real, module->path) == 0 && symlink(copy_name, link) != 0 && errno != EEXIST)
            job_warn("cannot make %s: %s", link, g_strerror(errno));
    }
}

static bool write_library(const WorkerJob *job, const Module *module, GHashTable *bypassed, json_object *done,
                          GError **error)
{
    struct stat file;
    if (stat(module->path, &file) != 0)
        return fail_errno(error, "cannot find %s", module->path);
    g_autofree char *directory = g_build_filename(json_text(job->request, "output"), "libraries", NULL);
    g_autofree char *path =
        g_strdup_printf(PATCHED_LIBRARY_FORMAT, directory, (uintmax_t)file.st_dev, (uintmax_t)file.st_ino);
    json_set_text(done, "libraries", directory);
    if (!make_directory(directory, 0700, error) || !module_write_patched(module, bypassed, path, error))
        return false;
    if (job->engine.launcher->emulator)
        link_names(module, directory, path);
    return true;
}

static bool write_copies(const WorkerJob *job, GHashTable *bypassed, const char *role, json_object *done,
                         GError **error)
{
    const GPtrArray *modules = job->engine.launcher->modules->list;
    g_autofree char *program = realpath(job->target->program, NULL);
    for (unsigned i = 0; i < modules->len; i++) {
        const Module *module = modules->pdata[i];
        if (module_has_bypassed(module, bypassed) &&
            !(g_strcmp0(module->path, program) == 0 ? write_program(job, module, bypassed, role, done, error)
                                                    : write_library(job, module, bypassed, done, error)))
            return false;
    }
    return true;
}

static WorkerJob *job_for_cmplog(const WorkerJob *job, json_object *request, GError **error)
{
    json_object *target = target_to_json(job->target);
    json_object_array_put_idx(json_object_object_get(target, "argv"), 0,
                              json_object_new_string(json_text(job->request, "cmplog")));
    json_object_object_add(request, "target", target);
    json_set_flag(request, "find_guards", true);
    json_set_text(request, "scratch", json_text(job->request, "scratch"));
    json_share(request, job->request, "output", "findings", NULL);
    return worker_job_new(request, error);
}

/* Tracing also brings the libraries of each build to light. `cmplog` may be NULL. */
static bool follow_witnesses(WorkerJob *job, WorkerJob *cmplog, GHashTable *cmplog_bypassed, GError **error)
{
    const json_object *records = json_object_object_get(job->request, "guards");
    for (size_t i = 0; i < json_object_array_length(records) && (cmplog || i == 0); i++) {
        g_autoptr(Guard) guard = guard_from_json(json_object_array_get_idx(records, i));
        g_autoptr(GBytes) input = guard->branch->input ? job_read_input(guard->branch->input) : NULL;
        Side side;
        if (!input || !side_from_key(guard->branch->key, job->engine.launcher->modules, &side))
            continue;
        g_autoptr(Trace) trace = engine_trace(&job->engine, input, TRACE_MAX_SECONDS, 0, error);
        g_autoptr(Trace) other =
            trace && cmplog ? engine_trace(&cmplog->engine, input, TRACE_MAX_SECONDS, 0, error) : NULL;
        if (!trace || (cmplog && !other))
            return false;
        g_autofree char *location = blocker_location(guard->branch);
        if (cmplog && counterparts_add(trace, side.place, other, cmplog_bypassed) == 0)
            job_warn("the guard in %s was not found in the CmpLog build, which will not see behind it", location);
    }
    return true;
}

json_object *run_patch(WorkerJob *job, GError **error)
{
    g_autoptr(GHashTable) bypassed = job_bypassed_guards(job, error), cmplog_bypassed = g_hash_table_new(NULL, NULL);
    g_autoptr(json_object) request = json_object_new_object(), done = json_object_new_object();
    g_autoptr(WorkerJob) cmplog = NULL;
    if (!bypassed || (json_text(job->request, "cmplog") && !(cmplog = job_for_cmplog(job, request, error))))
        return NULL;
    json_object_object_add(done, "library_path", json_object_new_array());
    /* A library that both builds share must end up with the guards of the main one. */
    if (!follow_witnesses(job, cmplog, cmplog_bypassed, error) ||
        (cmplog && !write_copies(cmplog, cmplog_bypassed, "cmplog", done, error)) ||
        !write_copies(job, bypassed, "program", done, error))
        return NULL;
    return g_steal_pointer(&done);
}

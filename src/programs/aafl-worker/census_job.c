/* The `census` job: finds the functions that no input enters. */
#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "engine/elf/source_functions.h"
#include "engine/process/replay.h"
#include "programs/aafl-worker/worker_job.h"

#define REPLAY_SECONDS 2.0
#define MOST_LISTED 1000
#define MOST_CACHE_BYTES (1 << 30)

typedef struct {
    const Module *program;
    GPtrArray *modules, *lists; /* those that were seen; the Routines of each that counts */
    GHashTable *entered;        /* keys */
    GHashTable *unreached;      /* Places */
} Census;

static void on_module(Module *module, void *data)
{
    Census *census = data;
    if (list_has(census->modules, module))
        return;
    g_ptr_array_add(census->modules, module);
    if (module != census->program && (module->is_runtime || !mapped_file_contains(module->file, "__afl_area_ptr")))
        return;
    GPtrArray *functions = source_functions_of(module);
    g_ptr_array_add(census->lists, functions);
    each_of (const SourceFunction, function, functions)
        for (unsigned i = 0; i < function->places->len && !g_hash_table_contains(census->entered, function->key); i++)
            g_hash_table_add(census->unreached, GSIZE_TO_POINTER(g_array_index(function->places, Place, i)));
}

static bool was_entered(const Census *census, const SourceFunction *function)
{
    bool entered = g_hash_table_contains(census->entered, function->key);
    for (unsigned i = 0; i < function->places->len && !entered; i++)
        entered =
            !g_hash_table_contains(census->unreached, GSIZE_TO_POINTER(g_array_index(function->places, Place, i)));
    return entered;
}

static int largest_first(const void *first, const void *second)
{
    const SourceFunction *a = *(SourceFunction *const *)first, *b = *(SourceFunction *const *)second;
    return a->code_bytes != b->code_bytes ? (a->code_bytes < b->code_bytes ? 1 : -1) : strcmp(a->name, b->name);
}

/* Adds the keys of the functions that were entered for the first time to `cache`. */
static json_object *tally(const Census *census, GString *cache)
{
    g_autoptr(GPtrArray) missed = g_ptr_array_new();
    int64_t total = 0;
    each_of (const GPtrArray, functions, census->lists) {
        total += functions->len;
        each_of (SourceFunction, function, functions) {
            if (!was_entered(census, function))
                g_ptr_array_add(missed, function);
            else if (!g_hash_table_contains(census->entered, function->key))
                g_string_append_printf(cache, "%s\n", function->key);
        }
    }
    g_ptr_array_sort(missed, largest_first);
    json_object *done = json_object_new_object(), *listed = json_list(done, "uncovered");
    json_set_integer(done, "functions", total);
    json_set_integer(done, "unentered", missed->len);
    for (unsigned i = 0; i < MIN(missed->len, MOST_LISTED); i++) {
        const SourceFunction *function = missed->pdata[i];
        json_object *row = json_append_map(listed);
        json_set_text(row, "name", function->name);
        json_set_text(row, "source", function->source);
        json_set_integer(row, "code_bytes", (int64_t)function->code_bytes);
    }
    return done;
}

json_object *run_census(WorkerJob *job, GError **error)
{
    Launcher *launcher = job->engine.launcher;
    const char *path = json_text(job->request, "cache");
    g_autofree char *known = path ? read_text(path, MOST_CACHE_BYTES) : NULL;
    g_autoptr(GString) cache = g_string_new(known);
    g_autoptr(GPtrArray) modules = g_ptr_array_new();
    g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) entered = g_hash_table_new(g_str_hash, g_str_equal), unreached = g_hash_table_new(NULL, NULL);
    for (char *key, *rest = known; (key = strsep(&rest, "\n"));)
        g_hash_table_add(entered, key);
    g_autofree char *program = real_path(job->target->program);
    Census census = {modules_open(launcher->modules, program), modules, lists, entered, unreached};
    /* The same libraries count in every job, whichever of them this job's inputs load. */
    json_each (library, json_member(job->request, "modules"))
        if (modules_open(launcher->modules, json_object_get_string(library)))
            on_module(modules_open(launcher->modules, json_object_get_string(library)), &census);
    int64_t count = 0;
    for (; job->inputs[count] && (count == 0 || seconds_now() < job->engine.deadline); count++) {
        g_autoptr(GBytes) input = read_bytes(job->inputs[count], TARGET_MAX_INPUT_BYTES);
        if (input &&
            !replay_first_visits(launcher, input, unreached, on_module, &census, seconds_now() + REPLAY_SECONDS, error))
            return NULL;
    }
    g_autoptr(json_object) done = tally(&census, cache);
    json_set_integer(done, "inputs", count);
    each_of (const Module, module, modules)
        json_append_text(json_list(done, "modules"), module->path);
    return !path || write_text(path, cache->str, error) ? g_steal_pointer(&done) : NULL;
}

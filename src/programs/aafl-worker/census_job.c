/*
 * The `census` job: finds the functions and lines that no input runs.
 *
 * It runs the inputs natively, with a one-shot breakpoint at each block and statement of the program and of its
 * instrumented libraries. `cache` names a file that remembers what earlier jobs ran, `modules` the paths that they saw
 * loaded, and `lcov` a tracefile to write. `done` has `inputs` (how many ran), `modules`, `functions` and `unentered`
 * (counts), and `uncovered`, the largest 1,000 of those.
 *
 * A `survey` counts that code as covered if `visits` names the cache, and measures it itself with `replay`. With
 * `tokens`, its `done` has the words that branches wanted, in base64.
 */
#include "common/base/duration.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "engine/blockers/code_visits.h"
#include "engine/elf/line_table.h"
#include "engine/elf/source_functions.h"
#include "programs/aafl-worker/worker_job.h"

#define MOST_LISTED 1000

/* The best that is known of any of the places. */
static enum visit visit_of_function(const CodeVisits *visits, const SourceFunction *function)
{
    enum visit best = VISIT_UNKNOWN;
    for (unsigned i = 0; i < function->places->len && best != VISIT_SOME; i++) {
        enum visit visit = code_visits_at(visits, g_array_index(function->places, Place, i));
        best = MAX(best, visit);
    }
    return best;
}

static int largest_first(const void *first, const void *second)
{
    const SourceFunction *a = *(SourceFunction *const *)first, *b = *(SourceFunction *const *)second;
    return a->code_bytes != b->code_bytes ? (a->code_bytes < b->code_bytes ? 1 : -1) : strcmp(a->name, b->name);
}

static json_object *tally_functions(const CodeVisits *visits)
{
    g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) missed = g_ptr_array_new();
    int64_t total = 0;
    each_of (Module, module, code_visits_modules(visits)) {
        GPtrArray *functions = source_functions_of(module);
        g_ptr_array_add(lists, functions);
        each_of (SourceFunction, function, functions) {
            enum visit visit = visit_of_function(visits, function);
            total += visit != VISIT_UNKNOWN;
            if (visit == VISIT_NONE)
                g_ptr_array_add(missed, function);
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

typedef struct {
    SourceLine line;
    enum visit visit;
} LineVisit;

/* Of the entries for one line, the best comes first. */
static int in_source_order(const void *first, const void *second)
{
    const LineVisit *a = first, *b = second;
    if (a->line.path != b->line.path)
        return strcmp(a->line.path, b->line.path);
    return a->line.number != b->line.number ? (a->line.number > b->line.number ? 1 : -1)
                                            : (int)b->visit - (int)a->visit;
}

static void add_lines(GArray *all, const CodeVisits *visits, Module *module)
{
    g_autoptr(LineTable) table = line_table_read(module);
    g_autofree uint8_t *best = g_malloc0(table->lines->len);
    for (unsigned i = 0; i < table->statements->len; i++) {
        const Statement *statement = &g_array_index(table->statements, Statement, i);
        enum visit visit = code_visits_at(visits, place_in(module, statement->address));
        best[statement->line] = MAX(best[statement->line], visit);
    }
    for (unsigned i = 0; i < table->lines->len; i++) {
        const SourceLine *line = &g_array_index(table->lines, SourceLine, i);
        /* A line break in a path would end its record. */
        if (best[i] != VISIT_UNKNOWN && !strpbrk(line->path, "\r\n"))
            g_array_append_vals(all, &(LineVisit){{g_intern_string(line->path), line->number}, best[i]}, 1);
    }
}

/* Each count is 0 or 1, since a breakpoint is met only once. */
static char *lcov_of(const CodeVisits *visits)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(LineVisit));
    each_of (Module, module, code_visits_modules(visits))
        add_lines(all, visits, module);
    g_array_sort(all, in_source_order);
    GString *text = g_string_new(NULL);
    const LineVisit *lines = (void *)all->data;
    for (unsigned i = 0; i < all->len;) {
        const char *path = lines[i].line.path;
        unsigned found = 0, hit = 0;
        g_string_append_printf(text, "TN:aafl_campaign\nSF:%s\n", path);
        for (; i < all->len && lines[i].line.path == path; i++) {
            if (found > 0 && lines[i].line.number == lines[i - 1].line.number)
                continue;
            found++;
            hit += lines[i].visit == VISIT_SOME;
            g_string_append_printf(text, "DA:%u,%d\n", lines[i].line.number, lines[i].visit == VISIT_SOME);
        }
        g_string_append_printf(text, "LF:%u\nLH:%u\nend_of_record\n", found, hit);
    }
    return g_string_free(text, false);
}

json_object *run_census(WorkerJob *job, GError **error)
{
    Launcher *launcher = job->engine.launcher;
    const char *cache = json_text(job->request, "cache"), *lcov_path = json_text(job->request, "lcov");
    g_autoptr(CodeVisits) visits = code_visits_new(launcher, false);
    if (cache)
        code_visits_load(visits, cache);
    /* The same libraries count in every job, whichever of them this job's inputs load. */
    json_each (library, json_member(job->request, "modules"))
        code_visits_watch(visits, modules_open(launcher->modules, json_object_get_string(library)));
    int64_t count = 0;
    double seconds = job->engine.deadline - seconds_now(), deadline = G_MAXDOUBLE;
    for (; job->inputs[count] && seconds_now() < deadline; count++) {
        g_autoptr(GBytes) input = read_bytes(job->inputs[count], TARGET_MAX_INPUT_BYTES);
        if (input && !code_visits_replay(visits, input, &(unsigned){0}, error))
            return NULL;
        /* The first run may have had to find the breakpoints, which would leave no time for others. */
        deadline = count == 0 ? seconds_now() + seconds : deadline;
    }
    g_autoptr(json_object) done = tally_functions(visits);
    json_set_integer(done, "inputs", count);
    each_of (const Module, module, code_visits_modules(visits))
        json_append_text(json_list(done, "modules"), module->path);
    g_autofree char *lcov = lcov_path ? lcov_of(visits) : NULL;
    return (!cache || code_visits_save(visits, cache, error)) && (!lcov || write_text(lcov_path, lcov, error))
               ? g_steal_pointer(&done)
               : NULL;
}

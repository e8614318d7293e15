/*
 * The `describe` job: what an LLM is told of a blocker.
 *
 * It takes `blocker`, `slice_blocks` and `slice_instructions`. `done` has the texts that `data/prompts/solve.md` names.
 */
#include <inttypes.h>

#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/text.h"
#include "engine/describe/backward_slice.h"
#include "engine/describe/event_text.h"
#include "engine/describe/source_listing.h"
#include "engine/expr/expr_print.h"
#include "engine/expr/offsets.h"
#include "programs/aafl-worker/worker_job.h"

enum { MAX_CHECKS = 24, MAX_CONDITION_BYTES = 400, MAX_EVENTS_SEARCHED = 1 << 16 };

static void set_and_free(json_object *object, const char *key, char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    json_set_text(object, key, valid);
    g_free(text);
}

/* A comparison of two constants shows that the condition was not understood, and a long one cannot be read. */
static bool is_readable(const char *condition)
{
    return strlen(condition) <= MAX_CONDITION_BYTES &&
           !text_matches(condition,
                         "(\\A|&& |\\|\\| |\\()(0x[0-9a-f]+|\\d+) [!=]= (0x[0-9a-f]+|\\d+)(\\z|[;)]| &&| \\|\\|)");
}

/* The last pass of each earlier branch of the user's code that reads any of the same bytes. */
static char *earlier_checks(const Modules *modules, const Trace *trace, unsigned index, const GArray *offsets)
{
    GString *text = g_string_new(NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (unsigned i = index; i-- > index - MIN(index, MAX_EVENTS_SEARCHED) && g_hash_table_size(seen) < MAX_CHECKS;) {
        const Event *event = trace_event(trace, i);
        if (!event_steers(event) || trace_site(trace, event)->in_runtime ||
            !offsets_touch(offsets, graph_node(trace->graph, event->condition)) ||
            !g_hash_table_add(seen, GUINT_TO_POINTER(event->site)))
            continue;
        g_autofree char *place = place_text(modules, trace_site(trace, event)->place);
        g_autofree char *condition = expr_text(trace->graph, graph_value(trace->graph, event->condition));
        g_autofree char *line = g_strdup_printf("- %s, pass %u: %s\n", place, event->pass, condition);
        g_string_prepend(text, is_readable(condition) ? line : "");
    }
    return g_string_free(text, false);
}

static json_object *describe(const WorkerJob *job, const RecordedTrace *recorded, const Side *side)
{
    const Modules *modules = job->engine.launcher->modules;
    const Trace *trace = recorded->trace;
    unsigned index = (unsigned)recorded->index;
    Module *module = modules_at(modules, side->place);
    SliceLimits limits = {(unsigned)json_integer(job->request, "slice_blocks"),
                          (unsigned)json_integer(job->request, "slice_instructions")};
    g_autoptr(GArray) offsets = trace_offsets_at(trace, index);
    g_autoptr(GArray) places = g_array_new(false, false, sizeof(Place));

    json_object *done = json_object_new_object();
    json_set_text(done, "processor", module->arch->architecture->name);
    json_set_text(done, "module", module->path);
    json_set_text(done, "module_hash", module_hash(module));
    set_and_free(done, "address",
                 g_strdup_printf("%" PRIx64, module_shown_address(module, place_address(side->place))));
    set_and_free(done, "location", place_text(modules, side->place));
    json_set_integer(done, "pass", trace_event(trace, index)->pass);
    g_autofree char *condition = condition_text(trace, index, side->destination);
    set_and_free(done, "condition", g_strdup(is_readable(condition) ? condition : ""));
    set_and_free(done, "offsets", offsets_text(offsets));
    json_set_integer(done, "size", (int64_t)g_bytes_get_size(trace->input));
    set_and_free(done, "input", listing_of_input(trace->input, offsets));
    set_and_free(done, "checks", earlier_checks(modules, trace, index, offsets));
    set_and_free(done, "slice", listing_of_slice(recorded, modules, limits, places));
    set_and_free(done, "source", listing_of_source(modules, places));
    json_set_text(done, "registers", recorded->registers);
    return done;
}

json_object *run_describe(WorkerJob *job, GError **error)
{
    const char *key = json_text(json_member(job->request, "blocker"), "key");
    g_autoptr(GBytes) input = key && job->inputs[0] ? job_read_input(job->inputs[0]) : NULL;
    if (!input) {
        fail(error, "the job has no blocker, or no input that reaches it");
        return NULL;
    }
    /* A key names its module by content, which is known only after a run. */
    Trace *first = job_trace_input(job, input, job->inputs[0], error);
    if (!first)
        return NULL;
    trace_free(first);
    Side side;
    if (!side_from_key(key, job->engine.launcher->modules, &side)) {
        fail(error, "the program or library that holds it has changed");
        return NULL;
    }
    double deadline = MIN(seconds_now() + 2 * TRACE_MAX_SECONDS, job->engine.deadline);
    g_autoptr(RecordedTrace) recorded = recorded_trace_new(job->engine.tracer, input, &side, deadline, error);
    if (recorded && recorded->index < 0)
        fail(error, "its input no longer reaches it");
    return recorded && recorded->index >= 0 ? describe(job, recorded, &side) : NULL;
}

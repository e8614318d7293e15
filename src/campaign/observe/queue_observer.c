/*
 * A new edge is a queue entry marked `+cov`, in any instance. Files are read every `STALL_POLL_INTERVAL` (at least
 * every 5 s), and also at the moment a stall falls due, so a short stall time is kept to. Cycles are those of the
 * fastest instance. A fuzzer that aafl started announces each cycle. A joined fuzzer reports its count once in its
 * first minute and every 5 s after that, so such a stall is seen that much later.
 */
#include "campaign/observe/queue_observer.h"

#include <math.h>

#include "campaign/afl/afl_file.h"
#include "campaign/afl/afl_instance.h"
#include "campaign/afl/afl_setup.h"
#include "campaign/afl/afl_sync.h"
#include "common/base/duration.h"

/* One refresh of one instance. */
typedef struct {
    Observer *observer;
    Instance *instance;
    ObserverEntryFunc func;
    void *data;
} Visit;

static void instance_free(void *data)
{
    Instance *instance = data;
    afl_queue_free(instance->queue);
    g_free(instance->path);
    g_free(instance->name);
    g_free(instance);
}

Observer *observer_new(const char *output)
{
    Observer *observer = g_new0(Observer, 1);
    observer->output = g_strdup(output);
    observer->instances = g_ptr_array_new_with_free_func(instance_free);
    observer->crashes = afl_findings_in_output(output, AFL_CRASHES);
    observer->hangs = afl_findings_in_output(output, AFL_HANGS);
    observer->last_edge = -INFINITY;
    return observer;
}

void observer_free(Observer *observer)
{
    if (!observer)
        return;
    g_ptr_array_unref(observer->instances);
    afl_findings_free(observer->crashes);
    afl_findings_free(observer->hangs);
    g_free(observer->primary);
    g_free(observer->output);
    g_free(observer);
}

bool observer_is_authoritative(const Observer *observer, const Instance *instance)
{
    return !observer->primary || g_str_equal(observer->primary, instance->path);
}

static bool has_instance(const Observer *observer, const char *name)
{
    for (unsigned i = 0; i < observer->instances->len; i++)
        if (g_strcmp0(((const Instance *)observer->instances->pdata[i])->name, name) == 0)
            return true;
    return false;
}

bool observer_is_internal_import(const Observer *observer, const AflEntry *entry)
{
    return has_instance(observer, entry->sync_peer);
}

/* A file's time stamp on the clock of seconds_now(), and not in the future. */
static double time_of_stamp(double stamp)
{
    double age = seconds_since_epoch() - stamp;
    return seconds_now() - MAX(age, 0);
}

static void note_edge(Observer *observer, double stamp)
{
    double time = time_of_stamp(stamp);
    observer->last_edge = MAX(observer->last_edge, time);
}

static void visit_entry(const AflEntry *entry, void *data)
{
    const Visit *visit = data;
    if (entry->new_edges && !observer_is_internal_import(visit->observer, entry))
        note_edge(visit->observer, entry->written);
    if (entry->new_edges && !entry->seed && !observer_is_internal_import(visit->observer, entry))
        visit->observer->last_gain = MAX(visit->observer->last_gain, entry->written);
    visit->func(visit->instance, entry, visit->data);
}

void observer_refresh(Observer *observer, ObserverEntryFunc func, void *data)
{
    g_auto(GStrv) paths = afl_instances(observer->output);
    for (char **path = paths; *path; path++) {
        g_autofree char *name = g_path_get_basename(*path);
        if (has_instance(observer, name))
            continue;
        Instance *instance = g_new(Instance, 1);
        *instance = (Instance){.path = g_strdup(*path), .name = g_steal_pointer(&name), .queue = afl_queue_new(*path)};
        g_ptr_array_add(observer->instances, instance);
    }
    for (unsigned i = 0; i < observer->instances->len; i++) {
        Instance *instance = observer->instances->pdata[i];
        int64_t started = instance->stats.started;
        afl_stats_refresh(instance->path, &instance->stats);
        if (!started && instance->stats.started)
            note_edge(observer, (double)instance->stats.started);
        observer->changes += afl_queue_refresh(instance->queue, visit_entry, &(Visit){observer, instance, func, data});
    }
}

static bool is_running(const Instance *instance)
{
    g_autofree char *process = g_strdup_printf("%" G_GINT64_FORMAT, instance->stats.pid);
    return afl_file_exists("/proc", process);
}

bool observer_sees_fuzzer(const Observer *observer)
{
    for (unsigned i = 0; i < observer->instances->len; i++) {
        const Instance *instance = observer->instances->pdata[i];
        if (is_running(instance) || afl_instance_process(instance->path))
            return true;
    }
    return false;
}

void observer_count_cycles(const Observer *observer, StallClock *clock)
{
    /* The fastest instance sets the pace, among those that still run if there are any. */
    const Instance *fastest = NULL;
    for (unsigned i = 0; i < observer->instances->len; i++) {
        const Instance *instance = observer->instances->pdata[i];
        int advantage = fastest ? is_running(instance) - is_running(fastest) : 1;
        if (instance->stats.written > 0 &&
            (advantage > 0 || (advantage == 0 && instance->stats.cycles > fastest->stats.cycles)))
            fastest = instance;
    }
    if (!fastest)
        return;
    /* An instance can vouch only for its own queue, and only up to when it wrote fuzzer_stats. */
    bool vouches = observer->instances->len == 1 &&
                   time_of_stamp(afl_file_modified(fastest->path, "fuzzer_stats")) >= clock->last_edge.seconds;
    stall_note_cycles(clock, time_of_stamp(fastest->stats.written), fastest->stats.cycles,
                      vouches ? fastest->stats.quiet_cycles : 0);
}

CampaignFigures observer_figures(const Observer *observer, int64_t other_execs)
{
    double seconds = 0;
    CampaignFigures figures = {.execs = other_execs,
                               .crashes = afl_findings_refresh(observer->crashes, NULL, NULL),
                               .hangs = afl_findings_refresh(observer->hangs, NULL, NULL)};
    for (unsigned i = 0; i < observer->instances->len; i++) {
        const Instance *instance = observer->instances->pdata[i];
        figures.edges = MAX(figures.edges, instance->stats.edges);
        figures.total_edges = MAX(figures.total_edges, instance->stats.total_edges);
        figures.cycles = MAX(figures.cycles, instance->stats.cycles);
        figures.corpus = MAX(figures.corpus, instance->queue->entries->len);
        figures.execs += instance->stats.execs;
        seconds = MAX(seconds, instance->stats.seconds);
    }
    figures.execs_per_second = seconds > 0 ? (double)figures.execs / seconds : 0;
    return figures;
}

/* A secondary that has promoted itself leaves the same marker as a real main instance. */
static bool is_real_main(const Instance *instance)
{
    return afl_file_exists(instance->path, AFL_MAIN_MARKER) && afl_was_started_as_main(instance->path);
}

bool observer_allows_claim(const Observer *observer)
{
    if (observer->instances->len == 1) {
        /* A claim while a newer afl-fuzz starts would stop it from promoting itself, and cost it a whole sync. */
        int version = ((const Instance *)observer->instances->pdata[0])->stats.version;
        return version > 0 && version < AFL_FIRST_VERSION_PROMOTING_ITSELF;
    }
    for (unsigned i = 0; i < observer->instances->len; i++)
        if (is_real_main(observer->instances->pdata[i]))
            return true;
    return false;
}

/* Takes turns among the instances, from the end of each queue. */
static void list_kind(const Observer *observer, bool important, GStrvBuilder *paths)
{
    for (unsigned age = 1, unfinished = 1; unfinished; age++) {
        unfinished = 0;
        for (unsigned i = 0; i < observer->instances->len; i++) {
            const AflQueue *queue = ((const Instance *)observer->instances->pdata[i])->queue;
            if (age > queue->entries->len)
                continue;
            unfinished++;
            const AflEntry *entry = queue->entries->pdata[queue->entries->len - age];
            if (afl_entry_may_add_edges(entry) != important || observer_is_internal_import(observer, entry))
                continue;
            g_autofree char *path = g_build_filename(queue->path, entry->name, NULL);
            g_strv_builder_add(paths, path);
        }
    }
}

void observer_list_inputs(const Observer *observer, GStrvBuilder *paths)
{
    list_kind(observer, true, paths);
    list_kind(observer, false, paths);
}

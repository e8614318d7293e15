#include "campaign/observe/edge_gains.h"

#include "campaign/afl/afl_file.h"
#include "campaign/afl/afl_process.h"
#include "campaign/afl/afl_showmap.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/log.h"

#define BATCH_FILES 200
#define BATCH_BYTES (16 << 20)
#define BATCH_SECONDS 300
#define WAITS_IN_A_BATCH 10
#define WAIT_MICROSECONDS 20000
#define UNKNOWN (-1)
#define NO_TICKET (-1) /* for a request whose answer is not wanted */

/* The first run of a persistent target takes edges of its own, so each batch begins with an input that is ignored. */
#define WARM_UP_NAME "-warm-up"

/* What is known of the start of one queue. */
typedef struct {
    unsigned epoch;
    GHashTable *edges;
    GArray *gains; /* an int for each entry */
} Baseline;

typedef struct {
    const Instance *instance;
    unsigned epoch, index;
    int64_t ticket;
} Request;

struct Gains {
    sd_event *loop;
    const Plan *plan;
    GainFunc func;
    MeasuredFunc on_measured;
    void *data;
    char *directory, *inputs, *maps;
    GHashTable *baselines; /* by Instance */
    GQueue requests;
    AflProcess *showmap;
    unsigned batch_end; /* the running batch is for the first request, and stops before this entry */
    Timer *timer;       /* starts work, or ends a batch that takes too long */
    bool failed, warned;
};

static void baseline_free(void *data)
{
    Baseline *baseline = data;
    g_hash_table_unref(baseline->edges);
    g_array_unref(baseline->gains);
    g_free(baseline);
}

static Baseline *baseline_of(Gains *gains, const Instance *instance)
{
    Baseline *baseline = g_hash_table_lookup(gains->baselines, instance);
    if (baseline && baseline->epoch == instance->queue->epoch)
        return baseline;
    baseline = g_new(Baseline, 1);
    *baseline =
        (Baseline){instance->queue->epoch, g_hash_table_new(NULL, NULL), g_array_new(false, false, sizeof(int))};
    g_hash_table_insert(gains->baselines, (void *)instance, baseline);
    return baseline;
}

static void answer_first(Gains *gains, int edges)
{
    g_autofree Request *request = g_queue_pop_head(&gains->requests);
    if (request->ticket != NO_TICKET)
        gains->func(request->ticket, edges, gains->data);
}

static void give_up_first(Gains *gains, const char *why)
{
    bool wanted = ((const Request *)g_queue_peek_head(&gains->requests))->ticket != NO_TICKET;
    log_fields(wanted && !gains->warned ? LEVEL_WARNING : LEVEL_DEBUG, NULL,
               "cannot measure the edges that solutions gain: %s", why);
    gains->warned |= wanted;
    gains->failed = true;
    answer_first(gains, UNKNOWN);
}

static char *batch_name(unsigned index)
{
    return g_strdup_printf("%010u", index);
}

static bool write_input(const Gains *gains, const char *name, const char *bytes, size_t size, GError **error)
{
    g_autofree char *path = g_build_filename(gains->inputs, name, NULL);
    return g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, error);
}

/* An entry is missing or empty for a moment while afl-fuzz writes or trims it, which it does to a new one at once. */
static char *read_entry(const AflQueue *queue, const AflEntry *entry, size_t *size, int *waits_left)
{
    for (;; g_usleep(WAIT_MICROSECONDS)) {
        char *bytes = afl_file_read(queue->path, entry->name, TARGET_MAX_INPUT_BYTES, size);
        if (*size > 0 || --*waits_left < 0)
            return bytes;
        g_free(bytes);
    }
}

static bool copy_batch(Gains *gains, const Request *request, GError **error)
{
    remove_tree(gains->directory);
    if (!make_directory(gains->inputs, 0700, error))
        return false;
    const AflQueue *queue = request->instance->queue;
    size_t files = 0, total = 0;
    int waits_left = WAITS_IN_A_BATCH;
    unsigned index = baseline_of(gains, request->instance)->gains->len;
    for (; index <= request->index && files < BATCH_FILES && total < BATCH_BYTES; index++) {
        const AflEntry *entry = queue->entries->pdata[index];
        size_t size = 0;
        g_autofree char *bytes = afl_entry_may_add_edges(entry) ? read_entry(queue, entry, &size, &waits_left) : NULL;
        g_autofree char *name = batch_name(index);
        if (size > 0 && (!write_input(gains, name, bytes, size, error) ||
                         (files++ == 0 && !write_input(gains, WARM_UP_NAME, bytes, size, error))))
            return false;
        total += size;
    }
    gains->batch_end = index;
    return true;
}

static void take_maps(Gains *gains, const Request *request)
{
    Baseline *baseline = baseline_of(gains, request->instance);
    for (unsigned index = baseline->gains->len; index < gains->batch_end; index++) {
        g_autofree char *name = batch_name(index);
        g_autofree char *map = afl_file_read(gains->maps, name, AFL_SHOWMAP_MAX_BYTES, NULL);
        int gain = map ? (int)afl_showmap_add_edges(map, baseline->edges) : UNKNOWN;
        g_array_append_val(baseline->gains, gain);
        if (map)
            gains->on_measured(request->instance, request->instance->queue->entries->pdata[index], gain, gains->data);
    }
}

static void on_batch_end(void *data)
{
    Gains *gains = data;
    const Request *request = g_queue_peek_head(&gains->requests);
    g_autofree char *end = afl_process_describe_end(gains->showmap), *why = g_strconcat("afl-showmap ", end, NULL);
    g_clear_pointer(&gains->showmap, afl_process_free);
    /* The exit status of afl-showmap tells only how the last input ended. */
    if (afl_file_count_inputs(gains->maps, ".") < MAX(afl_file_count_inputs(gains->inputs, "."), 1))
        give_up_first(gains, why);
    else if (request->epoch == request->instance->queue->epoch)
        take_maps(gains, request);
    remove_tree(gains->directory);
    timer_once(gains->timer, 0);
}

static bool start_batch(Gains *gains, const Request *request, GError **error)
{
    g_autofree char *current = g_build_filename(gains->directory, "current", NULL);
    g_autofree char *log = g_build_filename(gains->directory, "log", NULL);
    const Target *target = gains->plan->target;
    AflShowmapRun run = {.options = gains->plan->options,
                         .afl_fuzz = gains->plan->afl_fuzz,
                         .env = gains->plan->env,
                         .program = target->program,
                         .arguments = target->argv + 1,
                         .inputs = gains->inputs,
                         .maps = gains->maps,
                         .current_input = current};
    g_auto(GStrv) argv = afl_showmap_command(&run, error);
    g_auto(GStrv) env = afl_showmap_environment(&run, target->env);
    if (!argv || !copy_batch(gains, request, error))
        return false;
    gains->showmap = afl_process_start(gains->loop, argv, env, target->directory, log, on_batch_end, gains, error);
    if (gains->showmap)
        timer_once(gains->timer, BATCH_SECONDS);
    return gains->showmap != NULL;
}

static void work(void *data)
{
    Gains *gains = data;
    if (gains->showmap) {
        g_clear_pointer(&gains->showmap, afl_process_free);
        give_up_first(gains, "afl-showmap took too long");
    }
    for (const Request *request; !gains->showmap && (request = g_queue_peek_head(&gains->requests));) {
        const AflQueue *queue = request->instance->queue;
        const GArray *known = baseline_of(gains, request->instance)->gains;
        g_autoptr(GError) error = NULL;
        if (request->epoch != queue->epoch)
            answer_first(gains, UNKNOWN);
        else if (!afl_entry_may_add_edges(queue->entries->pdata[request->index]))
            answer_first(gains, 0); /* afl-fuzz kept it for its hit counts */
        else if (gains->plan->corpus)
            answer_first(gains, ((const AflEntry *)queue->entries->pdata[request->index])->edges);
        else if (request->index < known->len)
            answer_first(gains, g_array_index(known, int, request->index));
        else if (!start_batch(gains, request, &error))
            give_up_first(gains, error->message);
    }
}

Gains *gains_new(sd_event *loop, const Plan *plan, GainFunc func, MeasuredFunc on_measured, void *data)
{
    Gains *gains = g_new(Gains, 1);
    *gains = (Gains){
        .loop = loop, .plan = plan, .func = func, .on_measured = on_measured, .data = data, .requests = G_QUEUE_INIT};
    gains->directory = plan_state_path(plan, "showmap");
    gains->inputs = g_build_filename(gains->directory, "inputs", NULL);
    gains->maps = g_build_filename(gains->directory, "maps", NULL);
    gains->baselines = g_hash_table_new_full(NULL, NULL, NULL, baseline_free);
    gains->timer = timer_new(loop, work, gains);
    return gains;
}

void gains_free(Gains *gains)
{
    if (!gains)
        return;
    afl_process_free(gains->showmap);
    timer_free(gains->timer);
    remove_tree(gains->directory);
    g_queue_clear_full(&gains->requests, g_free);
    g_hash_table_unref(gains->baselines);
    g_free(gains->directory);
    g_free(gains->inputs);
    g_free(gains->maps);
    g_free(gains);
}

void gains_ask(Gains *gains, const Instance *instance, const AflEntry *entry, int64_t ticket)
{
    Request request = {instance, instance->queue->epoch, entry->index, ticket};
    g_queue_push_tail(&gains->requests, g_memdup2(&request, sizeof request));
    if (!gains->showmap)
        timer_once(gains->timer, 0);
}

void gains_catch_up(Gains *gains, const Instance *instance)
{
    const GPtrArray *entries = instance->queue->entries;
    if (gains->failed || gains->plan->corpus || gains_are_pending(gains))
        return;
    for (unsigned end = entries->len; end > baseline_of(gains, instance)->gains->len; end--) {
        if (afl_entry_may_add_edges(entries->pdata[end - 1])) {
            gains_ask(gains, instance, entries->pdata[end - 1], NO_TICKET);
            return;
        }
    }
}

int64_t gains_edges(const Gains *gains)
{
    int64_t most = 0;
    GHashTableIter baselines;
    g_hash_table_iter_init(&baselines, gains->baselines);
    for (Baseline *baseline; g_hash_table_iter_next(&baselines, NULL, (void **)&baseline);)
        most = MAX(most, g_hash_table_size(baseline->edges));
    return most;
}

bool gains_are_pending(const Gains *gains)
{
    return gains->requests.length > 0;
}

void gains_forget(Gains *gains)
{
    g_clear_pointer(&gains->showmap, afl_process_free);
    g_hash_table_remove_all(gains->baselines);
    while (gains_are_pending(gains))
        answer_first(gains, UNKNOWN);
}

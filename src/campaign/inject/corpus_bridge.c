#include "campaign/inject/corpus_bridge.h"

#include <sys/stat.h>
#include <utime.h>

#include "campaign/afl/afl_file.h"
#include "campaign/afl/afl_peer.h"
#include "campaign/inject/corpus_instance.h"
#include "campaign/inject/fuzzer_artifacts.h"
#include "campaign/setup/corpus_fuzzer.h"
#include "common/base/backoff.h"
#include "common/base/duration.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/log.h"
#include "common/job/job.h"

#define LOOK_SECONDS 0.5
#define SEARCH_SECONDS 2.0 /* between two searches for the fuzzer's process */
#define TURN_SECONDS 0.25
#define TURN_INPUTS 1024
/* libFuzzer reads its corpus again only when the folder's time, in whole seconds, has risen. */
#define NUDGE_SECONDS 1.1
#define RESTART_BACKOFF ((BackoffRule){.first_seconds = 1, .longest_seconds = 60, .growth = 2})
enum { FROM_COPY = -2, FROM_CORPUS = -1 };

typedef struct {
    char *path;
    int64_t origin; /* a solution's number, or one of the two above */
    double written;
} Waiting;

struct CorpusBridge {
    const CampaignContext *context;
    LoopFunc on_change;
    void *data;
    CorpusInstance instance;
    Artifacts *artifacts;
    CorpusFuzzer *fuzzer; /* the last that was seen; or NULL */
    Timer *timer;
    AflFolderStamp stamp;
    GHashTable *listed; /* paths in the corpus */
    GQueue waiting;
    int64_t next_listed; /* the number of the next solution */
    Job *job;
    bool in_turn, is_failing;
    int64_t edges, total_edges;
    Backoff backoff;
    double restart_at, search_at, nudge_at; /* the last is 0 unless a nudge is due */
};

static void waiting_free(void *data)
{
    g_free(((Waiting *)data)->path);
    g_free(data);
}

static void stop(CorpusBridge *bridge)
{
    g_clear_pointer(&bridge->job, job_free);
    g_queue_clear_full(&bridge->waiting, waiting_free);
    g_hash_table_remove_all(bridge->listed);
    bridge->in_turn = false;
}

/* What was not stored is listed again by the next worker. */
static void note_failure(CorpusBridge *bridge, const GError *error)
{
    log_fields(bridge->backoff.failures ? LEVEL_DEBUG : LEVEL_WARNING, NULL, "cannot follow %s: %s; trying again",
               bridge->context->plan->corpus, error->message);
    bridge->restart_at = seconds_now() + backoff_after_failure(&bridge->backoff, RESTART_BACKOFF);
    bridge->is_failing = true;
}

static void add_waiting(GQueue *queue, const char *path, int64_t origin, double written)
{
    g_queue_push_tail(queue, g_memdup2(&(Waiting){g_strdup(path), origin, written}, sizeof(Waiting)));
}

static int oldest_first(gconstpointer a, gconstpointer b, G_GNUC_UNUSED void *data)
{
    const Waiting *x = a, *y = b;
    return (x->written > y->written) - (x->written < y->written);
}

/* An empty file may still be being written. */
static void list_inputs(CorpusBridge *bridge, char *const *paths)
{
    GQueue fresh = G_QUEUE_INIT;
    struct stat file;
    for (; paths && *paths; paths++) {
        if (g_hash_table_contains(bridge->listed, *paths) || stat(*paths, &file) < 0 || !S_ISREG(file.st_mode) ||
            file.st_size == 0)
            continue;
        g_hash_table_add(bridge->listed, g_strdup(*paths));
        add_waiting(&fresh, *paths, FROM_CORPUS, (double)file.st_mtim.tv_sec + (double)file.st_mtim.tv_nsec / 1e9);
    }
    g_queue_sort(&fresh, oldest_first, NULL);
    while (fresh.length > 0)
        g_queue_push_tail_link(&bridge->waiting, g_queue_pop_head_link(&fresh));
}

static void list_folder(CorpusBridge *bridge, const char *folder)
{
    g_auto(GStrv) paths = corpus_list(folder, NULL);
    list_inputs(bridge, paths);
}

static void list_seeds(CorpusBridge *bridge)
{
    for (char **folder = bridge->fuzzer ? bridge->fuzzer->seeds : NULL; folder && *folder; folder++)
        list_folder(bridge, *folder);
}

/* Fuzzers write only at the top of the folder. */
static void list_news(CorpusBridge *bridge)
{
    const Plan *plan = bridge->context->plan;
    g_autoptr(GDir) folder =
        afl_folder_needs_scan(&bridge->stamp, plan->corpus) ? g_dir_open(plan->corpus, 0, NULL) : NULL;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = path_join(plan->corpus, name);
        if (afl_file_is_input(name) && !g_hash_table_contains(bridge->listed, path))
            g_strv_builder_add(builder, path);
    }
    g_auto(GStrv) paths = g_strv_builder_end(builder);
    list_inputs(bridge, paths);
    for (;; bridge->next_listed++) {
        g_autofree char *path = afl_peer_file(plan->output, bridge->next_listed);
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            break;
        add_waiting(&bridge->waiting, path, bridge->next_listed, 0);
    }
}

/* libFuzzer names its own inputs so. */
static bool deliver(CorpusBridge *bridge, GBytes *content, GError **error)
{
    g_autofree char *name = g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, content);
    char *path = path_join(bridge->context->plan->corpus, name);
    g_hash_table_add(bridge->listed, path);
    if (!g_file_test(path, G_FILE_TEST_EXISTS) && !write_bytes(path, content, error))
        return false;
    bridge->nudge_at = bridge->nudge_at ? bridge->nudge_at : seconds_now() + NUDGE_SECONDS;
    const char *inbox = bridge->fuzzer ? bridge->fuzzer->inbox : NULL;
    g_autofree char *copy = inbox ? path_join(inbox, name) : NULL;
    /* honggfuzz may take the file before it has its last name, which then fails to no harm. */
    if (copy)
        write_bytes(copy, content, NULL);
    return true;
}

static bool take_verdict(CorpusBridge *bridge, const Waiting *input, json_object *verdict, GError **error)
{
    if (json_text(verdict, "content") && input->origin != FROM_COPY) {
        g_autoptr(GBytes) content = json_to_bytes(json_member(verdict, "content"));
        CorpusEntry entry = {content, json_integer(verdict, "edges"), input->origin, input->written};
        if ((input->origin >= 0 && !deliver(bridge, content, error)) ||
            !corpus_instance_add(&bridge->instance, &entry, error))
            return false;
    }
    bridge->instance.next_solution = MAX(bridge->instance.next_solution, input->origin + 1);
    return true;
}

static bool save(const CorpusBridge *bridge, GError **error)
{
    return corpus_instance_save(&bridge->instance, bridge->fuzzer ? bridge->fuzzer->pid : 0, bridge->edges,
                                bridge->total_edges, error);
}

static void on_result(const char *kind, json_object *value, void *data)
{
    CorpusBridge *bridge = data;
    g_autoptr(GError) error = NULL;
    Waiting *input = g_str_equal(kind, "verdict") ? g_queue_pop_head(&bridge->waiting) : NULL;
    if (input && !bridge->is_failing)
        take_verdict(bridge, input, value, &error);
    g_clear_pointer(&input, waiting_free);
    if (g_str_equal(kind, "turn")) {
        bridge->in_turn = false;
        bridge->edges = MAX(bridge->edges, json_integer(value, "edges"));
        bridge->total_edges = json_integer(value, "total_edges");
        if (save(bridge, &error) && !bridge->is_failing)
            bridge->backoff = (Backoff){0};
        timer_once(bridge->timer, 0);
        bridge->on_change(bridge->data);
    }
    if (error)
        note_failure(bridge, error);
}

static void on_end(G_GNUC_UNUSED json_object *done, const GError *error, void *data)
{
    CorpusBridge *bridge = data;
    if (error)
        note_failure(bridge, error);
    stop(bridge);
}

/* A new worker first learns what the copy covers. */
static bool start(CorpusBridge *bridge, GError **error)
{
    const CampaignContext *context = bridge->context;
    g_autoptr(json_object) request = plan_job_request(context->plan, "screen", (char *[]){NULL}, 0);
    json_set_flag(request, "resident", true);
    if (!(bridge->job = job_start(context->loop, request, on_result, on_end, bridge, error)))
        return false;
    g_auto(GStrv) entries = corpus_instance_entries(&bridge->instance);
    for (char **entry = entries; *entry; entry++)
        add_waiting(&bridge->waiting, *entry, FROM_COPY, 0);
    list_seeds(bridge);
    list_folder(bridge, context->plan->corpus);
    bridge->next_listed = bridge->instance.next_solution;
    return true;
}

static void give_turn(CorpusBridge *bridge)
{
    g_autoptr(json_object) turn = json_object_new_object();
    json_object *inputs = json_list(turn, "inputs");
    for (const GList *link = bridge->waiting.head; link && json_count(inputs) < TURN_INPUTS; link = link->next) {
        json_object *input = json_append_map(inputs);
        json_set_text(input, "path", ((const Waiting *)link->data)->path);
        json_set_flag(input, "solution", ((const Waiting *)link->data)->origin >= 0);
    }
    json_set_number(turn, "seconds", TURN_SECONDS);
    bridge->in_turn = true;
    job_give_turn(bridge->job, turn);
}

/* A fuzzer ends at each crash, and is often started again. */
static bool follow_fuzzer(CorpusBridge *bridge, GError **error)
{
    g_autofree char *process = g_strdup_printf("%d/cwd", bridge->fuzzer ? (int)bridge->fuzzer->pid : 0);
    if (afl_file_exists("/proc", process) || seconds_now() < bridge->search_at)
        return true;
    bridge->search_at = seconds_now() + SEARCH_SECONDS;
    CorpusFuzzer *found = corpus_fuzzer_find(bridge->context->plan->corpus);
    if (!found)
        return true;
    if (found->deafness && !(bridge->fuzzer && bridge->fuzzer->deafness))
        log_warning("solutions wait in the corpus until the fuzzer's next start, because %s", found->deafness);
    corpus_fuzzer_free(bridge->fuzzer);
    bridge->fuzzer = found;
    artifacts_watch(bridge->artifacts, found->artifacts);
    if (bridge->job)
        list_seeds(bridge);
    return save(bridge, error);
}

static bool work(CorpusBridge *bridge, GError **error)
{
    if (!follow_fuzzer(bridge, error) || !artifacts_collect(bridge->artifacts, error) ||
        (!bridge->job && !start(bridge, error)))
        return false;
    list_news(bridge);
    if (!bridge->in_turn && bridge->waiting.length > 0)
        give_turn(bridge);
    return true;
}

static void look(void *data)
{
    CorpusBridge *bridge = data;
    timer_once(bridge->timer, LOOK_SECONDS);
    if (bridge->nudge_at && seconds_now() >= bridge->nudge_at) {
        const char *corpus = bridge->context->plan->corpus;
        bool is_recent = seconds_since_epoch() - afl_file_modified(corpus, ".") < 1;
        utime(corpus, NULL);
        bridge->nudge_at = is_recent ? seconds_now() + NUDGE_SECONDS : 0;
    }
    if (bridge->is_failing)
        stop(bridge);
    bridge->is_failing = false;
    g_autoptr(GError) error = NULL;
    if (seconds_now() >= bridge->restart_at && !work(bridge, &error))
        note_failure(bridge, error);
}

CorpusBridge *corpus_bridge_new(const CampaignContext *context, LoopFunc on_change, void *data, GError **error)
{
    CorpusBridge *bridge = g_new(CorpusBridge, 1);
    *bridge = (CorpusBridge){context,
                             on_change,
                             data,
                             .artifacts = artifacts_new(context->plan->joined),
                             .timer = timer_new(context->loop, look, bridge),
                             .listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    artifacts_watch(bridge->artifacts, context->plan->artifacts);
    if (!corpus_instance_open(&bridge->instance, context->plan, error) || !save(bridge, error) ||
        !follow_fuzzer(bridge, error)) {
        corpus_bridge_free(bridge);
        return NULL;
    }
    corpus_bridge_look(bridge);
    return bridge;
}

void corpus_bridge_free(CorpusBridge *bridge)
{
    if (!bridge)
        return;
    stop(bridge);
    g_autoptr(GError) error = NULL;
    if (!artifacts_collect(bridge->artifacts, &error))
        log_warning("%s; the next run collects the fuzzer's last crashes", error->message);
    if (bridge->nudge_at)
        utime(bridge->context->plan->corpus, NULL);
    timer_free(bridge->timer);
    artifacts_free(bridge->artifacts);
    corpus_fuzzer_free(bridge->fuzzer);
    g_hash_table_unref(bridge->listed);
    g_free(bridge);
}

void corpus_bridge_look(CorpusBridge *bridge)
{
    if (bridge)
        timer_once(bridge->timer, 0);
}

void corpus_bridge_forget(CorpusBridge *bridge)
{
    if (!bridge)
        return;
    stop(bridge);
    bridge->edges = 0;
    bridge->restart_at = 0;
}

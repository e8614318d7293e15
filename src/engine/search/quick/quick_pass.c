#include "engine/search/quick/quick_pass.h"

#include <sys/stat.h>

#include "common/base/duration.h"
#include "common/base/hash.h"
#include "common/base/log.h"
#include "engine/describe/worked_example.h"
#include "engine/search/quick/checksum_upkeep.h"
#include "engine/search/quick/fork_server.h"
#include "engine/search/quick/input_queue.h"
#include "engine/solver/counters.h"

/* Instructions of familiar code, after which a trace runs the loop natively. */
#define PATIENCE 30000
/* Like afl-fuzz, the pass gives a run a few times its usual length, and a second if it may be a new hang. */
#define LEAST_RUN_SECONDS 0.02
#define RUN_SECONDS_FACTOR 5
#define HANG_SECONDS 1.0
/* While much of the corpus has yet to run, tracing gets one part of the time and that this many. */
#define MEASURING_PARTS 3
#define FIRST_MEASURING_SECONDS 1.0
/* New code that the pass reached itself goes before that of the corpus, which the fuzzer has worked on. */
#define GAIN_WEIGHT 8
/* The first try at an edge does best from a valid input, so the few seeds that a user wrote go before all else. */
#define SEED_WEIGHT 100
#define FEW_SEEDS 4
#define COUNT_WEIGHT 0.5
enum { MAX_REMEMBERED_CANDIDATES = 1 << 20, CRASHES_ALL_REPORTED = 1000 };

typedef struct {
    char *path;
    off_t size;
    bool is_seed;
} Offered;

/* A traced input, and what makes candidates from it. */
typedef struct {
    Sweep *sweep;
    Upkeep *upkeep;
    QueuedInput *input;
} Source;

struct QuickPass {
    Engine *engine;
    Survey *survey;
    QuickPassHost host;
    Ranker *ranker;
    ForkServer *server; /* NULL if the target has none */
    const uint8_t *map;
    size_t map_size;
    uint8_t *seen, *seen_crashing, *seen_hanging; /* as coverage_merge() takes them */
    GArray *offered;                              /* of Offered: inputs that have not run, the next last */
    double measuring_credit;                      /* seconds */
    InputQueue *queue;
    Source swept, focused; /* the second is that of quick_pass_focus() */
    Source *present;
    GHashTable *tried, *solutions; /* hashes of candidates */
    uint64_t candidates, edges, crashes;
    bool stopped;
};

static bool on_candidate(GBytes *candidate, const char *method, void *data);
static Probe on_probe(GBytes *input, void *data);

static void offered_clear(gpointer offered)
{
    g_free(((Offered *)offered)->path);
}

static Source source_new(QuickPass *pass)
{
    return (Source){sweep_new(pass->engine, pass->survey, on_candidate, on_probe, pass), upkeep_new(pass->engine),
                    NULL};
}

static void source_clear(Source *source)
{
    sweep_free(source->sweep);
    upkeep_free(source->upkeep);
    queued_input_free(source->input);
}

QuickPass *quick_pass_new(Engine *engine, Survey *survey, QuickPassHost host, bool sweeps)
{
    g_autoptr(GError) obstacle = NULL;
    QuickPass *pass = g_new(QuickPass, 1);
    *pass = (QuickPass){engine,
                        survey,
                        host,
                        ranker_new(survey),
                        .server = sweeps ? fork_server_new(engine->launcher, &obstacle) : NULL,
                        .offered = g_array_new(false, false, sizeof(Offered)),
                        .measuring_credit = FIRST_MEASURING_SECONDS,
                        .tried = g_hash_table_new(NULL, NULL),
                        .solutions = g_hash_table_new(NULL, NULL)};
    if (obstacle)
        log_debug("each candidate for %s is traced, since %s", engine->launcher->target->program, obstacle->message);
    if (pass->server)
        pass->map = fork_server_map(pass->server, &pass->map_size);
    g_array_set_clear_func(pass->offered, offered_clear);
    pass->seen = g_malloc0(pass->map_size);
    pass->seen_crashing = g_malloc0(pass->map_size);
    pass->seen_hanging = g_malloc0(pass->map_size);
    pass->queue = input_queue_new(pass->map_size);
    pass->swept = source_new(pass);
    pass->focused = source_new(pass);
    return pass;
}

void quick_pass_free(QuickPass *pass)
{
    if (!pass)
        return;
    source_clear(&pass->swept);
    source_clear(&pass->focused);
    input_queue_free(pass->queue);
    fork_server_free(pass->server);
    ranker_free(pass->ranker);
    g_array_unref(pass->offered);
    g_hash_table_unref(pass->tried);
    g_hash_table_unref(pass->solutions);
    g_free(pass->seen);
    g_free(pass->seen_crashing);
    g_free(pass->seen_hanging);
    g_free(pass);
}

/* Two bugs may share a path, so the first crashes all count. Later ones must have a new path, as for afl-fuzz. */
static bool is_crash_worth_triage(QuickPass *pass)
{
    Novelty novelty = coverage_merge(pass->seen_crashing, pass->map, pass->map_size, NULL);
    return ++pass->crashes <= CRASHES_ALL_REPORTED || novelty.edges || novelty.counts;
}

/* Whether the run came to its end. A hang is reported if it has an edge that no earlier one had. */
static bool run_natively(QuickPass *pass, GBytes *input, double limit, double *seconds)
{
    double started = seconds_now();
    Replay replay = fork_server_run(pass->server, input, limit);
    if (replay.ending == ENDING_TIMED_OUT) {
        if (!coverage_merge(pass->seen_hanging, pass->map, pass->map_size, NULL).edges)
            return false;
        started = seconds_now();
        replay = limit < HANG_SECONDS ? fork_server_run(pass->server, input, HANG_SECONDS) : replay;
    }
    *seconds = seconds_now() - started;
    if (replay.ending == ENDING_TIMED_OUT || (replay.ending == ENDING_CRASHED && is_crash_worth_triage(pass)))
        engine_note_ending(pass->engine, input, replay);
    return replay.ending == ENDING_EXITED;
}

void quick_pass_set_guide(QuickPass *pass, SweepGuide guide)
{
    pass->swept.sweep->guide = pass->focused.sweep->guide = guide;
}

static void enqueue(QuickPass *pass, QueuedInput queued, Novelty novelty, const GArray *novel)
{
    const SweepGuide *guide = &pass->swept.sweep->guide;
    if (guide->weigh && novelty.edges && queued.path)
        queued.weight *= guide->weigh(queued.input, queued.path, guide->data);
    input_queue_add(pass->queue, queued, pass->map, novel);
}

/* Takes the input and the path. */
static unsigned add_to_corpus(QuickPass *pass, GBytes *input, char *path, double weight)
{
    QueuedInput queued = {input, path, .weight = weight};
    g_autoptr(GArray) novel = g_array_new(false, false, sizeof(uint32_t));
    if (pass->server && !run_natively(pass, input, HANG_SECONDS, &queued.run_seconds))
        queued.run_seconds = HANG_SECONDS;
    Novelty novelty = coverage_merge(pass->seen, pass->map, pass->map_size, novel);
    enqueue(pass, queued, novelty, novel);
    return novelty.edges;
}

static int by_falling_size(gconstpointer a, gconstpointer b)
{
    const Offered *x = a, *y = b;
    return x->is_seed != y->is_seed ? x->is_seed - y->is_seed : (x->size < y->size) - (x->size > y->size);
}

/* afl-fuzz names its copy of a seed so. */
static bool is_seed(const char *path)
{
    return strstr(path, ",orig:") != NULL;
}

void quick_pass_offer(QuickPass *pass, char *const *paths)
{
    unsigned seeds = 0;
    for (char *const *path = paths; *path; path++)
        seeds += is_seed(*path);
    for (unsigned i = g_strv_length((char **)paths); i-- > 0;) {
        struct stat file = {0};
        stat(paths[i], &file);
        Offered offered = {g_strdup(paths[i]), file.st_size, seeds <= FEW_SEEDS && is_seed(paths[i])};
        g_array_append_val(pass->offered, offered);
    }
    if (pass->server)
        g_array_sort(pass->offered, by_falling_size);
}

unsigned quick_pass_adopt(QuickPass *pass, GBytes *input, const char *path)
{
    return pass->server ? add_to_corpus(pass, g_bytes_ref(input), g_strdup(path), GAIN_WEIGHT) : 0;
}

/* g_bytes_hash() takes many changes of two neighbouring bytes for the same input. */
static uint64_t hash_of(GBytes *input)
{
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(input, &size);
    uint64_t hash = size;
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, bytes + at, MIN(sizeof word, size - at));
        hash = hash_mix(hash, word);
    }
    return hash;
}

static void measure_next(QuickPass *pass)
{
    Offered *next = &g_array_index(pass->offered, Offered, pass->offered->len - 1);
    g_autoptr(GBytes) input = pass->host.read(next->path);
    /* In a campaign, the pass's own solutions come back from the fuzzer's queue. */
    if (input && !g_hash_table_contains(pass->solutions, GSIZE_TO_POINTER(hash_of(input))))
        add_to_corpus(pass, g_bytes_ref(input), g_steal_pointer(&next->path), next->is_seed ? SEED_WEIGHT : 1);
    g_array_set_size(pass->offered, pass->offered->len - 1);
}

/* A by-product is recorded under a side that leads nowhere, so that it marks no real blocker as solved. */
static char *announce(QuickPass *pass, GBytes *input, const char *method, double run_seconds)
{
    const Sweep *sweep = pass->present->sweep;
    const Trace *trace = sweep->trace;
    const Event *event = trace_event(trace, sweep->index);
    Side side = side_of(trace, event, sweep->destination);
    bool taken = side.destination && confirm_branch(pass->engine->launcher, input, side.place, side.destination,
                                                    seconds_now() + HANG_SECONDS + RUN_SECONDS_FACTOR * run_seconds);
    SurveyedBlocker by_product = {
        {.place = side.place, .caller = side.caller}, .condition = "another change of its bytes", .bytes = ""};
    SurveyedBlocker *blocker = taken ? survey_blocker(pass->survey, &side) : &by_product;
    if (!blocker->condition)
        blocker_describe_hit(&(BlockerHit){blocker, trace, sweep->index, false}, pass->present->input->path);
    g_autoptr(Blocker) record = rank_record(pass->ranker, blocker, rank_blocker(pass->ranker, blocker));
    g_autofree char *example =
        taken ? example_of_condition(trace->graph, trace_condition_for(trace, event, side.destination), input) : NULL;
    QuickGain gain = {input,   trace->input,           taken || !side.destination ? method : QUICK_PASS_BY_PRODUCT,
                      example, taken ? blocker : NULL, record};
    return pass->host.on_gain(&gain, pass->host.data);
}

static bool run_candidate(QuickPass *pass, GBytes *input, double *seconds)
{
    if (pass->candidates++ == 0)
        log_debug("the quick pass runs its first candidate");
    double limit = MIN(LEAST_RUN_SECONDS + RUN_SECONDS_FACTOR * pass->present->input->run_seconds, HANG_SECONDS);
    return run_natively(pass, input, limit, seconds);
}

/* Queues the candidate that has just run, if it did anything new. Returns whether it had a new edge. */
static bool keep_if_novel(QuickPass *pass, GBytes *input, const char *method, double seconds)
{
    g_autoptr(GArray) novel = g_array_new(false, false, sizeof(uint32_t));
    Novelty novelty = coverage_merge(pass->seen, pass->map, pass->map_size, novel);
    if (novel->len == 0)
        return false;
    char *path = novelty.edges ? announce(pass, input, method, seconds) : NULL;
    pass->stopped = novelty.edges && !path;
    if (path)
        g_hash_table_add(pass->solutions, GSIZE_TO_POINTER(hash_of(input)));
    QueuedInput queued = {g_bytes_ref(input), path, seconds, .weight = novelty.edges ? GAIN_WEIGHT : COUNT_WEIGHT};
    enqueue(pass, queued, novelty, novel);
    pass->edges += novelty.edges;
    engine_credit(pass->engine, method, novelty.edges);
    return novelty.edges;
}

static bool try_candidate(QuickPass *pass, GBytes *input, const char *method)
{
    if (g_hash_table_size(pass->tried) == MAX_REMEMBERED_CANDIDATES)
        g_hash_table_remove_all(pass->tried);
    gpointer hash = GSIZE_TO_POINTER(hash_of(input));
    if (pass->stopped || g_bytes_get_size(input) == 0 || !g_hash_table_add(pass->tried, hash))
        return pass->stopped;
    double seconds = 0;
    return run_candidate(pass, input, &seconds) && keep_if_novel(pass, input, method, seconds);
}

static bool on_candidate(GBytes *candidate, const char *method, void *data)
{
    QuickPass *pass = data;
    const Sweep *sweep = pass->present->sweep;
    g_autoptr(GBytes) input = upkeep_refresh(pass->present->upkeep, candidate, sweep->index);
    bool has_gained = try_candidate(pass, input, method);
    Place place = trace_site(sweep->trace, trace_event(sweep->trace, sweep->index))->place;
    if (pass->stopped || !sweep->destination || survey_has_edge(pass->survey, place, sweep->destination))
        return has_gained;
    g_autoptr(GBytes) completed = upkeep_complete_frame(pass->present->upkeep, input, sweep->index, sweep->destination);
    if (!completed || !try_candidate(pass, completed, method))
        return has_gained;
    upkeep_credit(pass->present->upkeep);
    return true;
}

static Probe on_probe(GBytes *input, void *data)
{
    QuickPass *pass = data;
    double seconds = 0;
    if (pass->stopped || !run_candidate(pass, input, &seconds))
        return (Probe){0};
    uint64_t counts = coverage_sum(pass->map, pass->map_size);
    return (Probe){counts, keep_if_novel(pass, input, KEYWORD_SEARCH_METHOD, seconds)};
}

/* Takes the input. */
static void trace_next(QuickPass *pass, QueuedInput *next)
{
    queued_input_free(pass->present->input);
    pass->present->input = next;
    Engine *engine = pass->engine;
    if (pass->server) {
        fork_server_run(pass->server, next->input, LEAST_RUN_SECONDS + RUN_SECONDS_FACTOR * next->run_seconds);
        input_queue_note_traced(pass->queue, pass->map);
        engine->patience = PATIENCE;
    }
    double started = seconds_now();
    Trace *trace = pass->host.trace(next->input, next->path, pass->host.data);
    counter_add_try(counter_of(engine->tactics, "trace"), false, started);
    engine->patience = 0;
    pass->stopped = !trace;
    if (!trace || !pass->server) {
        trace_free(trace);
        return;
    }
    upkeep_begin(pass->present->upkeep, trace);
    sweep_begin(pass->present->sweep, trace);
}

/* Traces an input that does not come from the queue. */
static void trace_again(QuickPass *pass, GBytes *input, const char *path)
{
    QueuedInput again = {g_bytes_ref(input), g_strdup(path), HANG_SECONDS, .edges = g_array_new(false, false, 1)};
    run_natively(pass, input, HANG_SECONDS, &again.run_seconds);
    trace_next(pass, g_memdup2(&again, sizeof again));
}

const Trace *quick_pass_focus(QuickPass *pass, GBytes *input, const char *path, const Survey **survey)
{
    *survey = pass->survey;
    sweep_end(pass->focused.sweep);
    if (pass->stopped)
        return NULL;
    pass->present = &pass->focused;
    trace_again(pass, input, path);
    return pass->focused.sweep->trace;
}

void quick_pass_try_focused(QuickPass *pass, unsigned index, Place destination)
{
    pass->present = &pass->focused;
    sweep_try(pass->focused.sweep, index, destination);
}

bool quick_pass_step(QuickPass *pass, double deadline)
{
    double started = seconds_now();
    pass->present = &pass->swept;
    bool can_trace = pass->swept.sweep->trace || input_queue_length(pass->queue) > 0;
    if (pass->stopped)
        return false;
    if (!can_trace && pass->offered->len == 0) {
        GBytes *postponed = keyword_search_resume(pass->swept.sweep->keywords);
        if (postponed)
            trace_again(pass, postponed, NULL);
        return postponed;
    }
    bool measures = pass->offered->len > 0 && (!can_trace || (pass->server && pass->measuring_credit > 0));
    if (measures)
        measure_next(pass);
    else if (pass->swept.sweep->trace)
        sweep_continue(pass->swept.sweep, deadline);
    else
        trace_next(pass, input_queue_take(pass->queue));
    double change = (seconds_now() - started) * (measures ? -1 : MEASURING_PARTS);
    pass->measuring_credit = MIN(pass->measuring_credit + change, FIRST_MEASURING_SECONDS);
    return true;
}

GPtrArray *quick_pass_take_tokens(QuickPass *pass)
{
    GPtrArray *tokens = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, pass->swept.sweep->tokens);
    for (gpointer token; g_hash_table_iter_next(&iterator, &token, NULL); g_hash_table_iter_steal(&iterator))
        g_ptr_array_add(tokens, token);
    return tokens;
}

QuickPassState quick_pass_state(const QuickPass *pass)
{
    unsigned waiting = pass->offered->len + input_queue_length(pass->queue);
    return (QuickPassState){pass->server, waiting, pass->swept.sweep->branches, pass->candidates, pass->edges};
}

#include "llm/uncovered/corpus_coverage.h"

#include <math.h>
#include <sys/stat.h>

#include "common/base/duration.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/text.h"
#include "engine/search/quick/edge_coverage.h"
#include "engine/search/quick/fork_server.h"

#define RUN_SECONDS 1.0
#define PROBED_RUN_SECONDS 5.0
/* Beyond this, a line is left with the last input that there was room for. */
#define MOST_WITNESS_BYTES (256u << 20)
/* An example of up to this size can be shown whole. */
#define EXAMPLE_BYTES 1024.0
/* The user's seeds are well-formed, so one is the better example even if it gets only half as far. */
#define SEED_WEIGHT 2.0
/* The name that afl-fuzz or aafl gives to an input of its own making. */
#define MADE_INPUT "(,(src|sync):|(\\A|/)solved-)[^/]*\\z"

typedef struct {
    char *path;
    off_t size;
    bool is_seed;
} Offered;

/* An input that had a new edge, and whose lines are not known yet. */
typedef struct {
    GBytes *input;
    GArray *edges; /* of uint32_t: those that no probed input had, when last looked at */
    double weight;
} Unprobed;

struct CorpusCoverage {
    Engine *engine;
    SourceMap *map;
    LineProbes *probes;
    ForkServer *server; /* NULL if the target has none */
    const uint8_t *edges;
    size_t edge_bytes;
    uint8_t *seen, *probed; /* the edges of all inputs, and of those whose lines are known */
    GPtrArray *unprobed;
    GArray *offered; /* the next is last */
    GPtrArray *witnesses;
    size_t witness_bytes;
    GBytes *example;
    double example_worth;
};

static void offered_clear(void *offered)
{
    g_free(((Offered *)offered)->path);
}

static void unprobed_free(void *data)
{
    Unprobed *unprobed = data;
    g_bytes_unref(unprobed->input);
    g_array_unref(unprobed->edges);
    g_free(unprobed);
}

CorpusCoverage *corpus_coverage_new(Engine *engine)
{
    g_autoptr(CorpusCoverage) coverage = g_new(CorpusCoverage, 1);
    *coverage = (CorpusCoverage){engine, source_map_new(), .offered = g_array_new(false, false, sizeof(Offered)),
                                 .witnesses = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref)};
    coverage->unprobed = g_ptr_array_new_with_free_func(unprobed_free);
    g_array_set_clear_func(coverage->offered, offered_clear);
    if (!(coverage->probes = line_probes_new(engine->launcher, coverage->map)))
        return NULL;
    if ((coverage->server = fork_server_new(engine->launcher, NULL)))
        coverage->edges = fork_server_map(coverage->server, &coverage->edge_bytes);
    coverage->seen = g_malloc0(coverage->edge_bytes);
    coverage->probed = g_malloc0(coverage->edge_bytes);
    return g_steal_pointer(&coverage);
}

void corpus_coverage_free(CorpusCoverage *coverage)
{
    if (!coverage)
        return;
    fork_server_free(coverage->server);
    line_probes_free(coverage->probes);
    source_map_free(coverage->map);
    g_free(coverage->seen);
    g_free(coverage->probed);
    g_ptr_array_unref(coverage->unprobed);
    g_array_unref(coverage->offered);
    g_ptr_array_unref(coverage->witnesses);
    g_bytes_unref(coverage->example);
    g_free(coverage);
}

/* Seeds run first, and then the small inputs, so that the edges count as theirs. */
static int by_falling_turn(const void *first, const void *second)
{
    const Offered *a = first, *b = second;
    if (a->is_seed != b->is_seed)
        return a->is_seed - b->is_seed;
    return a->size != b->size ? (a->size < b->size ? 1 : -1) : strcmp(b->path, a->path);
}

void corpus_coverage_offer(CorpusCoverage *coverage, char *const *paths)
{
    for (char *const *path = paths; *path; path++) {
        struct stat file = {0};
        stat(*path, &file);
        g_array_append_vals(coverage->offered,
                            &(Offered){g_strdup(*path), file.st_size, !text_matches(*path, MADE_INPUT)}, 1);
    }
    if (*paths)
        g_array_sort(coverage->offered, by_falling_turn);
}

static double worth_of(GBytes *input, double edges)
{
    return edges / sqrt(1 + (double)g_bytes_get_size(input) / EXAMPLE_BYTES);
}

static void consider_example(CorpusCoverage *coverage, GBytes *input, double reach)
{
    double worth = worth_of(input, reach);
    if (coverage->example && worth <= coverage->example_worth)
        return;
    g_bytes_unref(coverage->example);
    coverage->example = g_bytes_ref(input);
    coverage->example_worth = worth;
}

static unsigned cover_lines(CorpusCoverage *coverage, GBytes *input)
{
    bool has_room = coverage->witness_bytes < MOST_WITNESS_BYTES;
    unsigned lines = line_probes_cover(coverage->probes, input, coverage->witnesses->len - !has_room,
                                       seconds_now() + PROBED_RUN_SECONDS);
    if (has_room && (lines > 0 || coverage->witnesses->len == 0)) {
        g_ptr_array_add(coverage->witnesses, g_bytes_ref(input));
        coverage->witness_bytes += g_bytes_get_size(input);
    }
    if (!coverage->server)
        consider_example(coverage, input, lines > 0 ? coverage->witnesses->len : 0);
    return lines;
}

static void measure(CorpusCoverage *coverage, GBytes *input, double weight)
{
    if (!coverage->server) {
        cover_lines(coverage, input);
        return;
    }
    if (fork_server_run(coverage->server, input, RUN_SECONDS).ending != ENDING_EXITED ||
        !coverage_merge(coverage->seen, coverage->edges, coverage->edge_bytes, NULL).edges)
        return;
    Unprobed unprobed = {g_bytes_ref(input), g_array_new(false, false, sizeof(uint32_t)), weight};
    each_edge (edge, coverage->edges, coverage->edge_bytes)
        g_array_append_vals(unprobed.edges, &(uint32_t){(uint32_t)edge}, 1);
    consider_example(coverage, input, weight * unprobed.edges->len);
    g_ptr_array_add(coverage->unprobed, g_memdup2(&unprobed, sizeof unprobed));
}

static double worth_of_probing(const Unprobed *unprobed)
{
    return worth_of(unprobed->input, unprobed->weight * unprobed->edges->len);
}

/* One step of a lazy greedy set cover, since a run under breakpoints costs ten times as much as one without. */
static void probe_best(CorpusCoverage *coverage)
{
    Unprobed *best = coverage->unprobed->pdata[0];
    each_of (Unprobed, other, coverage->unprobed)
        best = worth_of_probing(other) > worth_of_probing(best) ? other : best;
    unsigned before = best->edges->len;
    for (unsigned i = before; i-- > 0;)
        if (coverage->probed[g_array_index(best->edges, uint32_t, i)])
            g_array_remove_index_fast(best->edges, i);
    if (best->edges->len > 0 && best->edges->len < before)
        return;
    for (unsigned i = 0; i < best->edges->len; i++)
        coverage->probed[g_array_index(best->edges, uint32_t, i)] = true;
    if (best->edges->len > 0)
        cover_lines(coverage, best->input);
    g_ptr_array_remove(coverage->unprobed, best);
}

bool corpus_coverage_measure(CorpusCoverage *coverage, double deadline)
{
    for (GArray *offered = coverage->offered; offered->len > 0 && seconds_now() < deadline;) {
        /* afl-fuzz renames the files of its queue, so one that is gone is no news. */
        const Offered *next = &g_array_index(offered, Offered, offered->len - 1);
        double weight = next->is_seed ? SEED_WEIGHT : 1;
        g_autofree char *path = g_canonicalize_filename(next->path, NULL);
        g_autofree char *real = real_path(path);
        g_autoptr(GBytes) input = read_bytes(real, TARGET_MAX_INPUT_BYTES);
        g_array_set_size(offered, offered->len - 1);
        if (input)
            measure(coverage, input, weight);
    }
    while (coverage->unprobed->len > 0 && seconds_now() < deadline)
        probe_best(coverage);
    return coverage->offered->len + coverage->unprobed->len == 0;
}

/* An edge counts if a second run has it too, so that a target which varies by itself earns nobody a gain. */
static unsigned merge_stable_edges(CorpusCoverage *coverage, GBytes *input)
{
    g_autoptr(GArray) fresh = g_array_new(false, false, sizeof(size_t));
    each_edge (edge, coverage->edges, coverage->edge_bytes)
        if (!coverage->seen[edge])
            g_array_append_val(fresh, edge);
    coverage_merge(coverage->seen, coverage->edges, coverage->edge_bytes, NULL);
    if (fresh->len > 0)
        fork_server_run(coverage->server, input, RUN_SECONDS);
    unsigned stable = 0;
    for (unsigned i = 0; i < fresh->len; i++)
        stable += coverage->edges[g_array_index(fresh, size_t, i)] != 0;
    return stable;
}

unsigned corpus_coverage_try(CorpusCoverage *coverage, GBytes *input, Replay *how)
{
    if (coverage->server) {
        *how = fork_server_run(coverage->server, input, RUN_SECONDS);
        engine_note_ending(coverage->engine, input, *how);
    } else {
        *how = engine_replay(coverage->engine, input, seconds_now() + RUN_SECONDS);
    }
    unsigned edges = coverage->server && how->ending == ENDING_EXITED ? merge_stable_edges(coverage, input) : 0;
    if (how->ending != ENDING_EXITED || (coverage->server && edges == 0))
        return 0;
    unsigned lines = cover_lines(coverage, input);
    return coverage->server ? edges : lines;
}

SourceMap *corpus_coverage_map(const CorpusCoverage *coverage)
{
    return coverage->map;
}

LineProbes *corpus_coverage_probes(const CorpusCoverage *coverage)
{
    return coverage->probes;
}

GBytes *corpus_coverage_witness(const CorpusCoverage *coverage, unsigned number)
{
    return coverage->witnesses->pdata[MIN(number, coverage->witnesses->len - 1)];
}

GBytes *corpus_coverage_example(const CorpusCoverage *coverage)
{
    return coverage->example;
}

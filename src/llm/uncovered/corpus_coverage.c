#include "llm/uncovered/corpus_coverage.h"

#include <math.h>
#include <sys/stat.h>

#include "common/base/duration.h"
#include "common/base/files.h"
#include "engine/search/quick/edge_coverage.h"
#include "engine/search/quick/fork_server.h"

#define RUN_SECONDS 1.0
#define PROBED_RUN_SECONDS 5.0
/* Beyond this, a line is left with the last input that there was room for. */
#define MOST_WITNESS_BYTES (256u << 20)
/* An example of up to this size can be shown whole. */
#define EXAMPLE_BYTES 1024.0

typedef struct {
    char *path;
    off_t size;
} Offered;

struct CorpusCoverage {
    Engine *engine;
    SourceMap *map;
    LineProbes *probes;
    ForkServer *server; /* NULL if the target has none */
    const uint8_t *edges;
    size_t edge_bytes;
    uint8_t *seen;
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

CorpusCoverage *corpus_coverage_new(Engine *engine)
{
    g_autoptr(CorpusCoverage) coverage = g_new(CorpusCoverage, 1);
    *coverage = (CorpusCoverage){engine, source_map_new(), .offered = g_array_new(false, false, sizeof(Offered)),
                                 .witnesses = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref)};
    g_array_set_clear_func(coverage->offered, offered_clear);
    if (!(coverage->probes = line_probes_new(engine->launcher, coverage->map)))
        return NULL;
    if ((coverage->server = fork_server_new(engine->launcher, NULL)))
        coverage->edges = fork_server_map(coverage->server, &coverage->edge_bytes);
    coverage->seen = g_malloc0(coverage->edge_bytes);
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
    g_array_unref(coverage->offered);
    g_ptr_array_unref(coverage->witnesses);
    g_bytes_unref(coverage->example);
    g_free(coverage);
}

static int by_falling_size(const void *first, const void *second)
{
    const Offered *a = first, *b = second;
    return a->size != b->size ? (a->size < b->size ? 1 : -1) : strcmp(b->path, a->path);
}

void corpus_coverage_offer(CorpusCoverage *coverage, char *const *paths)
{
    for (char *const *path = paths; *path; path++) {
        struct stat file = {0};
        stat(*path, &file);
        g_array_append_vals(coverage->offered, &(Offered){g_strdup(*path), file.st_size}, 1);
    }
    if (*paths)
        g_array_sort(coverage->offered, by_falling_size);
}

static void consider_example(CorpusCoverage *coverage, GBytes *input, double reach)
{
    double worth = reach / sqrt(1 + (double)g_bytes_get_size(input) / EXAMPLE_BYTES);
    if (coverage->example && worth <= coverage->example_worth)
        return;
    g_bytes_unref(coverage->example);
    coverage->example = g_bytes_ref(input);
    coverage->example_worth = worth;
}

static unsigned cover_lines(CorpusCoverage *coverage, GBytes *input, Replay *how)
{
    bool has_room = coverage->witness_bytes < MOST_WITNESS_BYTES;
    unsigned lines = line_probes_cover(coverage->probes, input, coverage->witnesses->len - !has_room,
                                       seconds_now() + PROBED_RUN_SECONDS, how);
    if (has_room && (lines > 0 || coverage->witnesses->len == 0)) {
        g_ptr_array_add(coverage->witnesses, g_bytes_ref(input));
        coverage->witness_bytes += g_bytes_get_size(input);
    }
    if (!coverage->server)
        consider_example(coverage, input, lines > 0 ? coverage->witnesses->len : 0);
    return lines;
}

static unsigned count_edges(const CorpusCoverage *coverage)
{
    unsigned count = 0;
    each_edge (edge, coverage->edges, coverage->edge_bytes)
        count++;
    return count;
}

static void measure(CorpusCoverage *coverage, GBytes *input)
{
    Replay how;
    if (coverage->server && fork_server_run(coverage->server, input, RUN_SECONDS).ending != ENDING_EXITED)
        return;
    if (coverage->server && !coverage_merge(coverage->seen, coverage->edges, coverage->edge_bytes, NULL).edges)
        return;
    if (coverage->server)
        consider_example(coverage, input, count_edges(coverage));
    cover_lines(coverage, input, &how);
}

bool corpus_coverage_measure(CorpusCoverage *coverage, double deadline)
{
    for (GArray *offered = coverage->offered; offered->len > 0 && seconds_now() < deadline;) {
        /* afl-fuzz renames the files of its queue, so one that is gone is no news. */
        g_autofree char *path = g_canonicalize_filename(g_array_index(offered, Offered, offered->len - 1).path, NULL);
        g_autofree char *real = real_path(path);
        g_autoptr(GBytes) input = read_bytes(real, TARGET_MAX_INPUT_BYTES);
        g_array_set_size(offered, offered->len - 1);
        if (input)
            measure(coverage, input);
    }
    return coverage->offered->len == 0;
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
    unsigned lines = cover_lines(coverage, input, &(Replay){0});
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

#include "engine/search/quick/input_queue.h"

#include <math.h>

/* An edge is rare for the first inputs that have it. That also bounds the queue by the size of the program. */
enum { RARE_HOLDERS = 24, MAX_QUEUED_BYTES = 256 << 20 };
/* A trace costs about as much to start as a native run of this length does to interpret. */
#define TRACE_START_SECONDS 2e-4

typedef struct {
    uint8_t holders; /* queued inputs, up to RARE_HOLDERS */
    uint8_t traces;  /* up to 255 */
} EdgeUse;

struct InputQueue {
    size_t map_size;
    EdgeUse *edges;
    size_t bytes;
    GSequence *inputs; /* the worthiest first */
};

InputQueue *input_queue_new(size_t map_size)
{
    InputQueue *queue = g_new(InputQueue, 1);
    *queue = (InputQueue){map_size, g_new0(EdgeUse, map_size), 0, g_sequence_new(NULL)};
    return queue;
}

void queued_input_free(QueuedInput *input)
{
    if (!input)
        return;
    g_bytes_unref(input->input);
    g_free(input->path);
    g_array_unref(input->edges);
    g_free(input);
}

void input_queue_free(InputQueue *queue)
{
    for (GSequenceIter *at = g_sequence_get_begin_iter(queue->inputs); !g_sequence_iter_is_end(at);
         at = g_sequence_iter_next(at))
        queued_input_free(g_sequence_get(at));
    g_sequence_free(queue->inputs);
    g_free(queue->edges);
    g_free(queue);
}

static double worth_of(const InputQueue *queue, const QueuedInput *input)
{
    double sum = 0;
    for (unsigned i = 0; i < input->edges->len; i++) {
        const EdgeUse *use = &queue->edges[g_array_index(input->edges, uint32_t, i)];
        sum += 1.0 / ((1 + use->traces) * (1 + use->traces));
    }
    return input->weight * sqrt(sum / (input->run_seconds + TRACE_START_SECONDS));
}

static int by_falling_worth(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED)
{
    const QueuedInput *x = a, *y = b;
    return (x->worth < y->worth) - (x->worth > y->worth);
}

static QueuedInput *remove_at(InputQueue *queue, GSequenceIter *position)
{
    QueuedInput *input = g_sequence_get(position);
    g_sequence_remove(position);
    queue->bytes -= g_bytes_get_size(input->input);
    return input;
}

void input_queue_add(InputQueue *queue, QueuedInput input, const uint8_t *map, const GArray *novel)
{
    QueuedInput *queued = g_memdup2(&input, sizeof input);
    queued->edges = g_array_new(false, false, sizeof(uint32_t));
    queue->bytes += g_bytes_get_size(queued->input);
    if (queue->map_size == 0) {
        g_sequence_append(queue->inputs, queued);
        return;
    }
    for (unsigned i = 0; i < novel->len; i++) {
        if (queue->edges[g_array_index(novel, uint32_t, i)].holders == RARE_HOLDERS)
            g_array_append_val(queued->edges, g_array_index(novel, uint32_t, i));
    }
    each_edge (edge, map, queue->map_size) {
        EdgeUse *use = &queue->edges[edge];
        if (use->holders == RARE_HOLDERS)
            continue;
        use->holders++;
        g_array_append_vals(queued->edges, &(uint32_t){(uint32_t)edge}, 1);
    }
    queued->worth = worth_of(queue, queued);
    GSequenceIter *position = g_sequence_insert_sorted(queue->inputs, queued, by_falling_worth, NULL);
    if (queued->edges->len == 0)
        queued_input_free(remove_at(queue, position));
    while (queue->bytes > MAX_QUEUED_BYTES)
        queued_input_free(remove_at(queue, g_sequence_iter_prev(g_sequence_get_end_iter(queue->inputs))));
}

/* A worth only falls, so the first input whose worth is up to date is the best (lazy greedy). */
QueuedInput *input_queue_take(InputQueue *queue)
{
    while (!g_sequence_is_empty(queue->inputs)) {
        GSequenceIter *first = g_sequence_get_begin_iter(queue->inputs);
        QueuedInput *input = g_sequence_get(first);
        double worth = worth_of(queue, input);
        if (worth >= input->worth)
            return remove_at(queue, first);
        input->worth = worth;
        g_sequence_sort_changed(first, by_falling_worth, NULL);
    }
    return NULL;
}

unsigned input_queue_length(const InputQueue *queue)
{
    return (unsigned)g_sequence_get_length(queue->inputs);
}

void input_queue_note_traced(InputQueue *queue, const uint8_t *map)
{
    each_edge (edge, map, queue->map_size)
        queue->edges[edge].traces += queue->edges[edge].traces < UINT8_MAX;
}

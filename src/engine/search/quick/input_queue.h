/*
 * Decides which input to trace next. An input is worth the rare edges that it has and that few traces have had yet
 * (a weighted greedy set cover), and a quick one goes before a slow one.
 */
#pragma once

#include "engine/search/quick/edge_coverage.h"

typedef struct {
    GBytes *input;
    char *path;         /* NULL for an input that is kept for its hit counts alone */
    double run_seconds; /* natively */
    double weight;      /* by which its worth is multiplied */
    GArray *edges;      /* of uint32_t: the rare ones */
    double worth;       /* when it was last worked out; it only falls */
} QueuedInput;

typedef struct InputQueue InputQueue;

/* With maps of size 0, inputs come out in the order in which they went in. */
InputQueue *input_queue_new(size_t map_size);
void input_queue_free(InputQueue *queue);

/*
 * Takes the input's `input` and `path`. `map` is that of its run, and `novel` lists the edges of that run which were
 * novel. An input that has no rare or novel edge is dropped, and so is the least worthy while the
 * queue holds more than 256 MiB.
 */
void input_queue_add(InputQueue *queue, QueuedInput input, const uint8_t *map, const GArray *novel);
/* NULL if it is empty. */
QueuedInput *input_queue_take(InputQueue *queue);
unsigned input_queue_length(const InputQueue *queue);
/* Notes the edges of an input that is being traced. */
void input_queue_note_traced(InputQueue *queue, const uint8_t *map);

void queued_input_free(QueuedInput *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QueuedInput, queued_input_free)

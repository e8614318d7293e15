#include "engine/search/tactics/wanted_words.h"

#include "engine/expr/literal.h"
#include "engine/expr/offsets.h"
#include "engine/solver/path_index.h"

/* The text that byte equations on neighbouring offsets spell, as those of strcmp() do; NULL if they spell none. */
static char *spelt_text(const Trace *trace, unsigned index, Place destination, uint32_t *offset)
{
    const Graph *graph = trace->graph;
    const Event *event = trace_event(trace, index);
    g_autoptr(GArray) literals = literals_of(graph, trace_condition_for(trace, event, destination));
    if (literals->len < 2 || literals->len > TRACE_MAX_TEXT_BYTES)
        return NULL;
    char text[TRACE_MAX_TEXT_BYTES + 1] = "";
    for (unsigned i = 0; i < literals->len; i++) {
        const Literal *literal = &g_array_index(literals, Literal, i);
        g_autoptr(GArray) read = offsets_read_soon(graph, &literal->left.node, 1, PATH_INDEX_MAX_NODES);
        if (literal->left.width != 8 || literal->right.node || !read || read->len != 1 ||
            (i > 0 && offsets_at(read, 0) != *offset + i))
            break;
        *offset = offsets_at(read, 0) - i;
        text[i] = (char)literal->right.bits;
    }
    return strlen(text) > 1 ? g_strdup(text) : NULL;
}

char *wanted_text(const Trace *trace, unsigned index, Place destination, uint32_t *offset)
{
    const char *noted = g_hash_table_lookup(trace->wanted_texts, GUINT_TO_POINTER(index));
    if (!noted)
        return trace_event(trace, index)->kind == EVENT_BRANCH ? spelt_text(trace, index, destination, offset) : NULL;
    g_autoptr(GArray) read =
        offsets_read_soon(trace->graph, &trace_event(trace, index)->condition, 1, PATH_INDEX_MAX_NODES);
    if (!read || read->len == 0)
        return NULL;
    *offset = offsets_at(read, read->len - 1);
    return g_strdup(noted);
}

/* Fills in the bytes of the input that make the value equal to `bits`. Returns a bit for each, since the parts of
 * an inlined memcmp() may overlap. */
static uint64_t place_bytes(const Graph *graph, Value value, uint64_t bits, uint32_t first, uint8_t *token)
{
    switch (value_op(graph, value)) {
    case OP_INPUT:
        token[graph_node(graph, value.node)->first - first] = (uint8_t)bits;
        return (uint64_t)(bits <= UINT8_MAX) << (graph_node(graph, value.node)->first - first);
    case OP_ZEXT:
    case OP_PINNED:
        return place_bytes(graph, value_arg(graph, value, 0), bits, first, token);
    case OP_CONCAT: {
        Value low = value_arg(graph, value, 1);
        return place_bytes(graph, value_arg(graph, value, 0), bits >> low.width, first, token) |
               place_bytes(graph, low, bits & width_mask(low.width), first, token);
    }
    default:
        return 0;
    }
}

static GBytes *wanted_constant(const Trace *trace, unsigned index, Place destination)
{
    const Graph *graph = trace->graph;
    Value goal = trace_condition_for(trace, trace_event(trace, index), destination);
    g_autoptr(GArray) read = offsets_read_soon(graph, &goal.node, 1, PATH_INDEX_MAX_NODES);
    if (!read || read->len < 2 || read->len > TRACE_MAX_TEXT_BYTES ||
        offsets_at(read, read->len - 1) - offsets_at(read, 0) != read->len - 1)
        return NULL;
    g_autoptr(GArray) literals = literals_of(graph, goal);
    uint8_t token[TRACE_MAX_TEXT_BYTES] = {0};
    uint64_t placed = 0;
    for (unsigned i = 0; i < literals->len; i++) {
        const Literal *literal = &g_array_index(literals, Literal, i);
        placed |= literal->right.node
                      ? 0
                      : place_bytes(graph, literal->left, literal->right.bits, offsets_at(read, 0), token);
    }
    return placed == width_mask(read->len) ? g_bytes_new(token, read->len) : NULL;
}

GBytes *wanted_token(const Trace *trace, unsigned index, Place destination)
{
    uint32_t offset = 0;
    g_autofree char *text = wanted_text(trace, index, destination, &offset);
    if (!text)
        return wanted_constant(trace, index, destination);
    /* After some letters have matched, only the rest of the keyword is known. */
    const uint8_t *input = g_bytes_get_data(trace->input, NULL);
    return offset > 0 && is_word_byte(input[offset - 1]) && is_word_byte((uint8_t)*text)
               ? NULL
               : g_bytes_new(text, strlen(text));
}

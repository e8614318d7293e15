/*
 * A keyword seldom fits where the input has another word. This writes the whole of the text that a comparison wanted:
 * over the input's bytes, in place of the word there, or before it.
 */
#include "engine/search/loop/input_resizing.h"
#include "engine/search/tactics/tactics.h"

#define METHOD "whole word"

/* The text that byte equations on neighbouring offsets spell, as those of strcmp() do; NULL if they spell none. */
static char *spelt_text(const Negation *negation, uint32_t *offset)
{
    const Graph *graph = negation->trace->graph;
    const Event *event = trace_event(negation->trace, negation->index);
    g_autoptr(GArray) literals = literals_of(graph, trace_condition_for(negation->trace, event, negation->destination));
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

static char *wanted_text(const Negation *negation, uint32_t *offset)
{
    const Trace *trace = negation->trace;
    const char *noted = g_hash_table_lookup(trace->wanted_texts, GUINT_TO_POINTER(negation->index));
    if (!noted)
        return trace_event(trace, negation->index)->kind == EVENT_BRANCH ? spelt_text(negation, offset) : NULL;
    g_autoptr(GArray) read =
        offsets_read_soon(trace->graph, &trace_event(trace, negation->index)->condition, 1, PATH_INDEX_MAX_NODES);
    if (!read || read->len == 0)
        return NULL;
    *offset = offsets_at(read, read->len - 1);
    return g_strdup(noted);
}

static bool is_word_byte(uint8_t byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || byte == '-';
}

bool tactic_whole_word(TacticInput *input)
{
    const Negation *negation = &input->attempt.negation;
    uint32_t offset = 0;
    g_autofree char *text = wanted_text(negation, &offset);
    if (!text)
        return false;
    size_t size, word = 0, length = strlen(text);
    const uint8_t *bytes = g_bytes_get_data(negation->trace->input, &size);
    while (offset + word < size && is_word_byte(bytes[offset + word]))
        word++;
    const size_t replaced[] = {word, MIN(length, size - offset), 0};
    bool stopped = false;
    for (size_t i = 0; i < G_N_ELEMENTS(replaced) && !stopped; i++) {
        g_autoptr(GBytes) candidate = resize_replacing(negation->trace->input, offset, replaced[i], text, length);
        stopped = candidate && tactic_offer(input, candidate, METHOD);
    }
    return stopped;
}

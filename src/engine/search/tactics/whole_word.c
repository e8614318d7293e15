/*
 * A keyword seldom fits where the input has another word. This writes the whole of the text that a comparison wanted:
 * over the input's bytes, in place of the word there, or before it.
 */
#include "engine/search/tactics/tactics.h"
#include "engine/search/tactics/wanted_words.h"
#include "engine/search/tactics/word_trials.h"

enum { EVENTS_TO_THE_BRANCH = 4, MAX_TEXTS = 16 };

bool tactic_whole_word(TacticInput *input)
{
    const Negation *negation = &input->attempt.negation;
    uint32_t offset = 0;
    g_autofree char *text = wanted_text(negation->trace, negation->index, negation->destination, &offset);
    if (!text)
        return false;
    size_t size, word = 0, length = strlen(text);
    const uint8_t *bytes = g_bytes_get_data(negation->trace->input, &size);
    while (offset + word < size && is_word_byte(bytes[offset + word]))
        word++;
    const size_t replaced[] = {word, MIN(length, size - offset), 0};
    bool stopped = false;
    for (size_t i = 0; i < G_N_ELEMENTS(replaced) && !stopped; i++) {
        g_autoptr(GBytes) candidate = layout_replace(input->layout, offset, replaced[i], text, length);
        stopped = candidate && tactic_offer(input, candidate, WORD_METHOD);
    }
    return stopped;
}

/* At a blocker, candidates are dear. So this takes only the word whose comparison the branch has just seen fail. */
bool tactic_compared_word(TacticInput *input)
{
    const Negation *negation = &input->attempt.negation;
    const Trace *trace = negation->trace;
    const Node *failed = graph_node(trace->graph, trace_event(trace, negation->index)->condition);
    /* A comparison of two letters is noted after its event, and that of a call before. */
    unsigned latest = negation->index + g_hash_table_contains(trace->wanted_texts, GUINT_TO_POINTER(negation->index));
    for (unsigned i = trace->words->len; failed->op == OP_NOT && i-- > 0;) {
        const ComparedWord *word = &g_array_index(trace->words, ComparedWord, i);
        if (word->is_guess || word->event > latest || word->event + EVENTS_TO_THE_BRANCH < latest ||
            word->start > failed->last || word->start + word->length < failed->first)
            continue;
        for (unsigned t = 0; t < MIN(word->texts->len, MAX_TEXTS) && !budget_is_spent(negation->budget); t++) {
            if (offer_word(input->layout, word, word->texts->pdata[t], negation->func, negation->data))
                return true;
        }
        break;
    }
    return false;
}

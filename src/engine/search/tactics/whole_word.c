/*
 * A keyword seldom fits where the input has another word. This writes the whole of the text that a comparison wanted:
 * over the input's bytes, in place of the word there, or before it.
 */
#include "engine/search/loop/input_resizing.h"
#include "engine/search/tactics/tactics.h"
#include "engine/search/tactics/wanted_words.h"

#define METHOD "whole word"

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
        g_autoptr(GBytes) candidate = resize_replacing(negation->trace->input, offset, replaced[i], text, length);
        stopped = candidate && tactic_offer(input, candidate, METHOD);
    }
    return stopped;
}

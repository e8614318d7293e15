#include "engine/search/tactics/word_trials.h"

#include "common/base/text.h"

/* The strings of AFL++'s runtime lie beside the program's, where they look like more of its keywords. */
#define FUZZER_TEXT "AFL_|afl_snapshot|afl-compiler-rt"
enum { DISTINCT_ORDINALS = 3, SHOWINGS_ALL_TRIED = 16 };

static GByteArray *encoded(const char *text, unsigned stride)
{
    GByteArray *bytes = g_byte_array_new();
    if (stride == 1)
        return g_byte_array_append(bytes, (const uint8_t *)text, (unsigned)strlen(text));
    for (; *text; text = g_utf8_next_char(text)) {
        uint32_t character = GUINT32_TO_LE(g_utf8_get_char(text));
        g_byte_array_append(bytes, (const uint8_t *)&character, stride);
    }
    return bytes;
}

bool offer_word(Layout *layout, const ComparedWord *word, const char *text, CandidateFunc func, void *data)
{
    if (word->is_guess && text_matches(text, FUZZER_TEXT))
        return false;
    size_t size, token = 0;
    const uint8_t *input = g_bytes_get_data(layout->trace->input, &size);
    g_autoptr(GByteArray) bytes = encoded(text, word->stride);
    size_t room = size - word->start, length = bytes->len, end = word->start + word->length;
    while (token < room && is_word_byte(input[word->start + token]))
        token++;
    /* A field of a fixed size is filled up with zeros, and nothing after it may move. */
    bool is_padded = end < size && !input[end] && !word->is_prefix;
    while (is_padded && bytes->len < word->length)
        g_byte_array_append(bytes, (const uint8_t *)"", 1);
    /* What follows a prefix is compared next, so a field that is too short goes behind it. */
    const struct {
        bool suits;
        size_t replaced, written;
    } ways[] = {
        {word->is_prefix && word->length < length, 0, length},
        {is_padded, MIN(bytes->len, room), bytes->len},
        {true, word->length, length},
        {token != word->length && word->stride == 1, token, length},
        {!word->is_guess && word->length < length, MIN(length, room), length},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        g_autoptr(GBytes) candidate =
            ways[i].suits ? layout_replace(layout, word->start, ways[i].replaced, bytes->data, ways[i].written) : NULL;
        if (candidate && !g_bytes_equal(candidate, layout->trace->input) && func(candidate, WORD_METHOD, data))
            return true;
    }
    return false;
}

GHashTable *word_showings_new(void)
{
    return g_hash_table_new(NULL, NULL);
}

static gpointer key_of(const ComparedWord *word)
{
    uint64_t texts = (uint64_t)g_str_hash(word->texts->pdata[0]) << 16 | word->texts->len << 2 |
                     MIN(word->ordinal, DISTINCT_ORDINALS);
    return GSIZE_TO_POINTER(word->context + texts * UINT64_C(0x9E3779B97F4A7C15));
}

bool shows_new_words(GHashTable *showings, const Trace *trace)
{
    for (unsigned i = 0; i < trace->words->len; i++) {
        if (!g_hash_table_contains(showings, key_of(&g_array_index(trace->words, ComparedWord, i))))
            return true;
    }
    return false;
}

/* An earlier field of the same loop has mostly set the state, so later fields are tried again more often. */
static bool is_due(GHashTable *showings, const ComparedWord *word, bool repeats)
{
    unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(showings, key_of(word))) + 1;
    if (count > 1 && !repeats)
        return false;
    g_hash_table_insert(showings, key_of(word), GUINT_TO_POINTER(count));
    return (count & (count - 1)) == 0 || (word->ordinal > 1 && count <= SHOWINGS_ALL_TRIED);
}

const char *next_word_trial(GHashTable *showings, const Trace *trace, bool repeats, WordCursor *cursor,
                            const ComparedWord **word)
{
    /* The words are gone through twice, since those that were compared come before any guess. */
    for (unsigned count = trace->words->len; cursor->word < 2 * count; *cursor = (WordCursor){cursor->word + 1, 0}) {
        *word = &g_array_index(trace->words, ComparedWord, cursor->word % count);
        if ((*word)->is_guess == (cursor->word >= count) && cursor->text < (*word)->texts->len &&
            (cursor->text > 0 || is_due(showings, *word, repeats)))
            return (*word)->texts->pdata[cursor->text++];
    }
    return NULL;
}

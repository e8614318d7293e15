#include "engine/search/word_agenda.h"

#include "common/base/duration.h"
#include "engine/search/loop/candidate_loop.h"
#include "engine/search/tactics/word_trials.h"
#include "engine/solver/counters.h"

enum { MAX_WAITING = 256, MAX_REMEMBERED_CANDIDATES = 1 << 16 };

struct WordAgenda {
    Engine *engine;
    TrialFunc func;
    void *data;
    GHashTable *showings;
    GHashTable *tried; /* the digests of candidates */
    GQueue news, kept; /* of GBytes: inputs that showed a new word, and all that were kept */

    /* These belong to the present input. */
    Trace *trace;
    Layout layout;
    WordCursor cursor;
    GArray *locked; /* the offsets of the present text */
    bool repeats;
};

WordAgenda *word_agenda_new(Engine *engine, TrialFunc func, void *data)
{
    WordAgenda *agenda = g_new(WordAgenda, 1);
    *agenda = (WordAgenda){engine,
                           func,
                           data,
                           word_showings_new(),
                           .tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                           .locked = offsets_new()};
    return agenda;
}

static void end_input(WordAgenda *agenda)
{
    layout_clear(&agenda->layout);
    g_clear_pointer(&agenda->trace, trace_free);
}

void word_agenda_free(WordAgenda *agenda)
{
    end_input(agenda);
    g_queue_clear_full(&agenda->news, (GDestroyNotify)g_bytes_unref);
    g_queue_clear_full(&agenda->kept, (GDestroyNotify)g_bytes_unref);
    g_hash_table_unref(agenda->showings);
    g_hash_table_unref(agenda->tried);
    g_array_unref(agenda->locked);
    g_free(agenda);
}

static void enqueue(GQueue *queue, const Trace *trace)
{
    if (queue->length < MAX_WAITING && trace->ending != ENDING_TIMED_OUT)
        g_queue_push_tail(queue, g_bytes_ref(trace->input));
}

void word_agenda_add(WordAgenda *agenda, const Trace *trace)
{
    if (shows_new_words(agenda->showings, trace))
        enqueue(&agenda->news, trace);
    if (trace->words->len > 0)
        enqueue(&agenda->kept, trace);
}

bool word_agenda_has_news(const WordAgenda *agenda)
{
    return agenda->news.length > 0 || (agenda->trace && !agenda->repeats);
}

/* A search of a tree shows other keywords for each word, even where it runs no other code. */
static bool offer_trace(WordAgenda *agenda, const Trace *trace, const char *method)
{
    bool is_kept = agenda->func(trace, method, agenda->data);
    if (!is_kept && shows_new_words(agenda->showings, trace))
        enqueue(&agenda->news, trace);
    return is_kept;
}

static bool run_trial(GBytes *candidate, const char *method, void *data)
{
    WordAgenda *agenda = data;
    if (g_hash_table_size(agenda->tried) == MAX_REMEMBERED_CANDIDATES)
        g_hash_table_remove_all(agenda->tried);
    if (!g_hash_table_add(agenda->tried, g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, candidate)))
        return false;
    g_autoptr(Trace) trace = engine_trace_like(agenda->engine, candidate, agenda->trace);
    bool is_kept = trace && offer_trace(agenda, trace, method);
    g_autoptr(Trace) repaired = trace ? repair_checksums(agenda->engine, agenda->trace, trace, agenda->locked) : NULL;
    return repaired ? offer_trace(agenda, repaired, method) : is_kept;
}

static bool begin_input(WordAgenda *agenda)
{
    agenda->repeats = agenda->news.length == 0;
    g_autoptr(GBytes) input = g_queue_pop_head(agenda->repeats ? &agenda->kept : &agenda->news);
    agenda->trace = input ? engine_trace(agenda->engine, input, TRACE_MAX_SECONDS, 0, NULL) : NULL;
    agenda->layout = (Layout){agenda->trace, NULL};
    agenda->cursor = (WordCursor){0};
    return input;
}

bool word_agenda_step(WordAgenda *agenda)
{
    if (!agenda->trace)
        return begin_input(agenda);
    const ComparedWord *word;
    const char *text = next_word_trial(agenda->showings, agenda->trace, agenda->repeats, &agenda->cursor, &word);
    if (!text) {
        end_input(agenda);
        return true;
    }
    g_array_set_size(agenda->locked, 0);
    for (uint32_t at = word->start; at < word->start + strlen(text) * word->stride; at++)
        g_array_append_val(agenda->locked, at);
    Counter *counter = counter_of(agenda->engine->tactics, agenda->engine->tactic = WORD_TRIALS_TACTIC);
    double started = seconds_now();
    counter_add_try(counter, offer_word(&agenda->layout, word, text, run_trial, agenda), started);
    return true;
}

#include "engine/search/quick/branch_sweep.h"

#include "common/base/duration.h"
#include "common/base/hash.h"
#include "engine/search/tactics/tactic_table.h"
#include "engine/search/tactics/wanted_words.h"
#include "engine/solver/counters.h"

enum { RANDOM_SEED = 1, MAX_PASSES_FOR_WORDS = 512, MAX_TOKENS = 4096 };
/* What one branch may cost without a gain: this, and this share of the time that all traces have taken. */
#define VAIN_SECONDS 0.001
#define VAIN_SHARE 0.0005
#define VAIN_WORD_SECONDS 0.5 /* likewise, for all trials of words together */
#define VAIN_WORD_SHARE 0.1
#define TAKEN_EDGE_PART 0.5 /* of that, where some other input has taken the edge */
/* No search for keywords begins while those before it owe this, and this share of the time of all traces. */
#define KEYWORD_DEBT_SECONDS 0.5
#define KEYWORD_DEBT_SHARE 0.05
#define KEYWORD_WORTH_SECONDS 0.1

/* Takes the token, which may be NULL. */
static void add_token(Sweep *sweep, GBytes *token)
{
    if (token && g_hash_table_size(sweep->tokens) < MAX_TOKENS)
        g_hash_table_add(sweep->tokens, token);
    else if (token)
        g_bytes_unref(token);
}

static void on_keyword(const char *word, void *data)
{
    add_token(data, g_bytes_new(word, strlen(word)));
}

static Probe run_probe(GBytes *input, void *data)
{
    const Sweep *sweep = data;
    return sweep->probe(input, sweep->data);
}

Sweep *sweep_new(Engine *engine, const Survey *survey, CandidateFunc func, ProbeFunc probe, void *data)
{
    Sweep *sweep = g_new(Sweep, 1);
    *sweep = (Sweep){engine,
                     survey,
                     func,
                     probe,
                     data,
                     keyword_search_new((KeywordHost){run_probe, on_keyword, sweep}),
                     .showings = g_hash_table_new(NULL, NULL),
                     .word_showings = word_showings_new(),
                     .random = g_rand_new_with_seed(RANDOM_SEED),
                     .vain_seconds = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                     .tokens = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
                     .shown = g_hash_table_new(NULL, NULL)};
    return sweep;
}

void sweep_end(Sweep *sweep)
{
    g_clear_pointer(&sweep->path, path_index_free);
    layout_clear(&sweep->layout);
    g_clear_pointer(&sweep->trace, trace_free);
    g_hash_table_remove_all(sweep->shown);
}

void sweep_free(Sweep *sweep)
{
    sweep_end(sweep);
    g_hash_table_unref(sweep->showings);
    g_hash_table_unref(sweep->word_showings);
    g_hash_table_unref(sweep->shown);
    g_hash_table_unref(sweep->vain_seconds);
    g_hash_table_unref(sweep->tokens);
    keyword_search_free(sweep->keywords);
    g_rand_free(sweep->random);
    g_free(sweep);
}

void sweep_begin(Sweep *sweep, Trace *trace)
{
    sweep->trace = trace;
    sweep->path = path_index_new(trace);
    sweep->layout = (Layout){trace, NULL};
    sweep->words = (WordCursor){0};
    sweep->tries_words = true;
    sweep->index = 0;
    sweep->tracing_seconds += trace->total_seconds;
    /* The gains of a resumed search for keywords are recorded at the scanner. */
    if (keyword_search_is_active(sweep->keywords)) {
        sweep->tries_words = false;
        while (sweep->index + 1 < trace->events->len && !event_scans_letter(trace, trace_event(trace, sweep->index)))
            sweep->index++;
    }
}

/*
 * A hash of the letter, text or magic number that the event failed to match; 0 if it is no such event. One branch in a
 * loop may stand for a whole table of them.
 */
static uint64_t missed_word(const Trace *trace, unsigned index)
{
    const Graph *graph = trace->graph;
    const Event *event = trace_event(trace, index);
    const char *text = g_hash_table_lookup(trace->wanted_texts, GUINT_TO_POINTER(index));
    if (text || event->kind != EVENT_BRANCH || event->pass > MAX_PASSES_FOR_WORDS ||
        graph_node(graph, event->condition)->op != OP_NOT)
        return text ? hash_mix(1, g_str_hash(text)) : 0;
    g_autoptr(GArray) literals = literals_of(graph, trace_condition_for(trace, event, 0));
    uint64_t hash = 0;
    for (unsigned i = 0; i < literals->len; i++) {
        const Literal *literal = &g_array_index(literals, Literal, i);
        uint64_t bits = literal->right.bits, magnitude = MIN(bits, -bits & width_mask(literal->right.width));
        if (!literal_is_equation(literal) || literal->right.node ||
            (literal->left.width > 8 && magnitude <= LARGEST_COUNT))
            return 0;
        hash = hash_mix(hash + 1, bits);
    }
    return hash;
}

static uint64_t count_showing(Sweep *sweep, uint64_t key)
{
    uint64_t showings = GPOINTER_TO_SIZE(g_hash_table_lookup(sweep->showings, GSIZE_TO_POINTER(key))) + 1;
    g_hash_table_insert(sweep->showings, GSIZE_TO_POINTER(key), GSIZE_TO_POINTER(showings));
    return showings;
}

static double *vain_seconds_at(Sweep *sweep, Place place)
{
    double *seconds = g_hash_table_lookup(sweep->vain_seconds, GSIZE_TO_POINTER(place));
    if (!seconds)
        g_hash_table_insert(sweep->vain_seconds, GSIZE_TO_POINTER(place), seconds = g_new0(double, 1));
    return seconds;
}

/*
 * The first try at an edge, or at a word, gains far more than any later one, so it is always made. Later ones, for
 * other callers, passes and inputs, are made on showings 1, 2, 4, 8 and so on, while the branch has not cost too much
 * in vain.
 */
static bool is_worth_trying(Sweep *sweep, const Side *side, uint64_t word, bool is_new_edge)
{
    uint64_t edge = hash_mix(hash_mix(word, side->place), side->destination);
    uint64_t context = hash_mix(hash_mix(edge, side->caller), word ? 0 : side->bucket);
    if (!g_hash_table_add(sweep->shown, GSIZE_TO_POINTER(context)))
        return false;
    uint64_t showings = count_showing(sweep, context);
    if (count_showing(sweep, edge) == 1)
        return true;
    double allowed = (VAIN_SECONDS + VAIN_SHARE * sweep->tracing_seconds) * (is_new_edge ? 1 : TAKEN_EDGE_PART);
    return *vain_seconds_at(sweep, side->place) < allowed && (is_new_edge || (showings & (showings - 1)) == 0);
}

static void try_side(Sweep *sweep, Place destination, uint64_t word, bool is_forced)
{
    const Trace *trace = sweep->trace;
    Side side = side_of(trace, trace_event(trace, sweep->index), destination);
    bool is_new_edge = !survey_has_edge(sweep->survey, side.place, destination);
    bool is_settled = !is_new_edge && trace_event(trace, sweep->index)->sampled;
    is_forced |= is_new_edge && sweep->guide.favours && sweep->guide.favours(&side, sweep->guide.data);
    if (!destination || is_settled || !(is_forced || is_worth_trying(sweep, &side, word, is_new_edge)))
        return;
    sweep->branches++;
    sweep->destination = destination;
    add_token(sweep, word ? wanted_token(trace, sweep->index, destination) : NULL);
    double started = seconds_now();
    TacticInput input = {.attempt.negation = {sweep->engine, trace, sweep->index, destination, sweep->path,
                                              .budget = engine_budget(sweep->engine, EFFORT_SWEEP, trace),
                                              .func = sweep->func, .data = sweep->data},
                         .is_new = is_new_edge,
                         .layout = &sweep->layout,
                         .random = sweep->random};
    double *vain = vain_seconds_at(sweep, side.place);
    bool gained = tactics_run(AT_BRANCH, &input);
    *vain = gained ? 0 : *vain + seconds_now() - started;
}

void sweep_try(Sweep *sweep, unsigned index, Place destination)
{
    sweep->index = index;
    try_side(sweep, destination, 0, true);
}

/* Begins a search for keywords at the present event, or takes a step in it. */
static void search_keywords(Sweep *sweep)
{
    const Trace *trace = sweep->trace;
    Counter *counter = counter_of(sweep->engine->tactics, sweep->engine->tactic = KEYWORD_SEARCH_METHOD);
    double started = seconds_now();
    int64_t edges = counter->edges;
    sweep->destination = 0;
    if (keyword_search_is_active(sweep->keywords))
        keyword_search_step(sweep->keywords);
    else
        keyword_search_begin(sweep->keywords, trace->input,
                             graph_node(trace->graph, trace_event(trace, sweep->index)->condition)->last);
    bool gained = counter->edges > edges;
    counter_add_try(counter, gained, started);
    sweep->keyword_debt += seconds_now() - started - (gained ? KEYWORD_WORTH_SECONDS : 0);
}

/* A scanner may have other keywords in another state, so it is looked at again on showings 2, 4, 8 and so on. */
static bool may_hide_keywords(Sweep *sweep, const Event *event)
{
    uint64_t scanner = hash_mix(1, trace_site(sweep->trace, event)->place);
    if (sweep->keyword_debt > KEYWORD_DEBT_SECONDS + KEYWORD_DEBT_SHARE * sweep->tracing_seconds ||
        !event_scans_letter(sweep->trace, event) || !g_hash_table_add(sweep->shown, GSIZE_TO_POINTER(scanner)))
        return false;
    uint64_t showings = count_showing(sweep, scanner);
    return (showings & (showings - 1)) == 0;
}

/* The branches of the runtime are only conditions to keep. */
static void try_event(Sweep *sweep)
{
    const Trace *trace = sweep->trace;
    const Event *event = trace_event(trace, sweep->index);
    if (!event_may_be_blocker(event) || trace_site(trace, event)->in_runtime)
        return;
    uint64_t word = missed_word(trace, sweep->index);
    if (!word && !is_first_of_bucket(event))
        return;
    g_autoptr(GArray) alternatives = trace_alternatives(trace, event);
    for (unsigned i = 0; i < alternatives->len; i++)
        try_side(sweep, g_array_index(alternatives, Place, i), word, false);
    if (may_hide_keywords(sweep, event))
        search_keywords(sweep);
}

/* The branch at which a word's gain is recorded: the next of the user's, or else the last; -1 if the trace has none. */
static int branch_after(const Trace *trace, const ComparedWord *word)
{
    int last = -1;
    for (unsigned i = word->event - MIN(word->event, MAX_PASSES_FOR_WORDS); i < trace->events->len; i++) {
        const Event *event = trace_event(trace, i);
        last = event->kind == EVENT_BRANCH ? (int)i : last;
        if (last == (int)i && i >= word->event && !trace_site(trace, event)->in_runtime)
            break;
    }
    return last;
}

/* Returns false once the trace has no word left to try. A table that was begun is finished. */
static bool try_word(Sweep *sweep)
{
    const Trace *trace = sweep->trace;
    double started = seconds_now(), allowed = VAIN_WORD_SECONDS + VAIN_WORD_SHARE * sweep->tracing_seconds;
    const ComparedWord *word;
    const char *text =
        sweep->word_seconds < allowed || sweep->words.text > 0
            ? next_word_trial(sweep->word_showings, trace, sweep->word_seconds < allowed / 2, &sweep->words, &word)
            : NULL;
    int index = text ? branch_after(trace, word) : -1;
    if (index < 0)
        return text;
    sweep->index = (unsigned)index;
    sweep->destination =
        sweep->index == word->event && !word->is_guess ? trace_other_side(trace, trace_event(trace, sweep->index)) : 0;
    Counter *counter = counter_of(sweep->engine->tactics, sweep->engine->tactic = WORD_TRIALS_TACTIC);
    bool gained = offer_word(&sweep->layout, word, text, sweep->func, sweep->data);
    counter_add_try(counter, gained, started);
    if (gained)
        on_keyword(text, sweep);
    else
        sweep->word_seconds += seconds_now() - started;
    sweep->index = 0;
    return sweep->word_seconds < allowed || sweep->words.text < word->texts->len;
}

void sweep_continue(Sweep *sweep, double deadline)
{
    while (sweep->tries_words && (sweep->tries_words = try_word(sweep))) {
        if (seconds_now() > deadline)
            return;
    }
    while (sweep->index < sweep->trace->events->len) {
        uint64_t branches = sweep->branches;
        bool is_searching = keyword_search_is_active(sweep->keywords);
        if (is_searching)
            search_keywords(sweep);
        else
            try_event(sweep);
        sweep->index += !keyword_search_is_active(sweep->keywords);
        if ((is_searching || branches != sweep->branches) && seconds_now() > deadline)
            return;
    }
    sweep_end(sweep);
}

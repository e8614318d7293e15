#include "engine/search/quick/keyword_search.h"

#include "common/base/duration.h"
#include "engine/search/loop/input_resizing.h"

#define ALPHABET "abcdefghijklmnopqrstuvwxyz0123456789_-"
/* Few keywords start like this, so it shows how the scanner treats each character in a plain name. */
#define PLAIN_NAME "qzj"
/* A first letter shows nothing, since most of them start some keyword. It ranks like one of this many that look alike.
 */
#define FIRST_LETTER_PEERS 3
#define VAIN_SECONDS 0.5
#define MAX_VAIN_SECONDS 1.5
enum {
    LETTERS = 26,
    CHARACTERS = sizeof ALPHABET - 1,
    LEAST_PLAIN_LETTERS = LETTERS / 2,
    MAX_KEYWORD_BYTES = 32,
    LEAST_VAIN_PREFIXES = 2 * LETTERS,
    MAX_VAIN_PREFIXES = 300,
    MAX_TABLE_DEPTH = 10,
};

typedef struct {
    char text[MAX_KEYWORD_BYTES + 1];
    unsigned peers; /* characters that look like its last one; many are a class, such as the digits, and no keyword */
} Prefix;

/* The search of one scanner. */
typedef struct {
    GBytes *input;
    size_t start, length; /* of the word that is replaced */
    bool in_capitals;
    uint64_t plain[CHARACTERS]; /* what each character does to the counts after a plain name */
    GSequence *prefixes;        /* the likeliest first */
    unsigned vain_prefixes;
    double vain_seconds;
} Spelling;

struct KeywordSearch {
    KeywordHost host;
    GHashTable *scanners; /* a hash of how each that was searched treats its characters */
    Spelling *present;    /* NULL between searches */
    GQueue postponed;     /* of Spelling: those that ran out of time, not of prefixes */
};

static void spelling_free(gpointer data)
{
    Spelling *spelling = data;
    g_sequence_free(spelling->prefixes);
    g_bytes_unref(spelling->input);
    g_free(spelling);
}

KeywordSearch *keyword_search_new(KeywordHost host)
{
    KeywordSearch *search = g_new(KeywordSearch, 1);
    *search = (KeywordSearch){host, .scanners = g_hash_table_new(NULL, NULL)};
    return search;
}

void keyword_search_free(KeywordSearch *search)
{
    g_hash_table_unref(search->scanners);
    g_clear_pointer(&search->present, spelling_free);
    g_queue_clear_full(&search->postponed, spelling_free);
    g_free(search);
}

/* A scanner first looks up the class of a single character. A hash table, whose chains are nested too, does not. */
static bool loads_by_class(const Graph *graph, NodeId id, bool is_in_address, unsigned depth)
{
    const Node *node = graph_node(graph, id);
    if (!node_reads_bytes(node) || depth == 0)
        return false;
    bool found = is_in_address && node->op == OP_TABLE && node->first == node->last;
    is_in_address |= node->op == OP_TABLE || node->op == OP_PINNED;
    for (unsigned i = 0; i < op_arity(node->op) && !found; i++)
        found = loads_by_class(graph, node->arg[i], is_in_address, depth - 1);
    return found;
}

bool event_scans_letter(const Trace *trace, const Event *event)
{
    size_t size;
    const char *bytes = g_bytes_get_data(trace->input, &size);
    const Node *node = graph_node(trace->graph, event->condition);
    return node_reads_bytes(node) && node->last < size && node->last - node->first < MAX_KEYWORD_BYTES &&
           g_ascii_isalpha(bytes[node->last]) && loads_by_class(trace->graph, event->condition, false, MAX_TABLE_DEPTH);
}

static Prefix continued(const Spelling *spelling, const char *text, unsigned character, unsigned peers)
{
    Prefix prefix = {.peers = peers};
    g_snprintf(prefix.text, sizeof prefix.text, "%s%c", text,
               spelling->in_capitals ? g_ascii_toupper(ALPHABET[character]) : ALPHABET[character]);
    return prefix;
}

static unsigned count_equal(const uint64_t *values, unsigned count, uint64_t value)
{
    unsigned equal = 0;
    for (unsigned i = 0; i < count; i++)
        equal += values[i] == value;
    return equal;
}

/*
 * Runs the text with each character after it, and gives how the counts differ from those of most letters. Returns
 * false if the letters have no such majority, as when they are hashed.
 */
static bool compare_characters(KeywordSearch *search, const char *text, uint64_t differences[CHARACTERS])
{
    Spelling *spelling = search->present;
    double started = seconds_now();
    bool gained = false;
    for (unsigned i = 0; i < CHARACTERS; i++) {
        Prefix word = continued(spelling, text, i, 0);
        g_autoptr(GBytes) input =
            resize_replacing(spelling->input, spelling->start, spelling->length, word.text, strlen(word.text));
        Probe probe = input ? search->host.run(input, search->host.data) : (Probe){0};
        differences[i] = probe.counts;
        gained |= probe.gained;
        if (probe.gained && *text && !g_str_equal(text, PLAIN_NAME))
            search->host.on_keyword(word.text, search->host.data);
    }
    spelling->vain_prefixes = gained ? 0 : spelling->vain_prefixes + 1;
    spelling->vain_seconds = gained ? 0 : spelling->vain_seconds + seconds_now() - started;
    unsigned usual = 0;
    while (usual < LETTERS && count_equal(differences, LETTERS, differences[usual]) < LEAST_PLAIN_LETTERS)
        usual++;
    uint64_t counts = usual < LETTERS ? differences[usual] : 0;
    for (unsigned i = 0; i < CHARACTERS; i++)
        differences[i] -= counts;
    return counts != 0;
}

/* Among equals the longest goes first, so that a slow target gives some whole words before the time is up. */
static int by_likelihood(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED)
{
    const Prefix *x = a, *y = b;
    return x->peers != y->peers ? (int)x->peers - (int)y->peers : (int)strlen(y->text) - (int)strlen(x->text);
}

static void add_prefix(Spelling *spelling, Prefix prefix)
{
    g_sequence_insert_sorted(spelling->prefixes, g_memdup2(&prefix, sizeof prefix), by_likelihood, NULL);
}

static Spelling *spelling_new(GBytes *input, size_t offset)
{
    size_t size, start = offset, end = offset;
    const char *bytes = g_bytes_get_data(input, &size);
    while (start > 0 && g_ascii_isalnum(bytes[start - 1]))
        start--;
    while (end < size && g_ascii_isalnum(bytes[end]))
        end++;
    Spelling spelling = {g_bytes_ref(input), start, end - start, g_ascii_isupper(bytes[end - 1]),
                         .prefixes = g_sequence_new(g_free)};
    return g_memdup2(&spelling, sizeof spelling);
}

static bool is_new_scanner(KeywordSearch *search)
{
    if (!compare_characters(search, PLAIN_NAME, search->present->plain))
        return false;
    /* Only which characters look alike is the scanner's own; the counts also depend on the rest of the input. */
    uint64_t firsts[CHARACTERS], scanner = search->present->in_capitals;
    compare_characters(search, "", firsts);
    for (unsigned i = 0; i < CHARACTERS; i++)
        scanner = scanner * 131 + count_equal(firsts, i, firsts[i]);
    return g_hash_table_add(search->scanners, GSIZE_TO_POINTER(scanner));
}

void keyword_search_begin(KeywordSearch *search, GBytes *input, size_t offset)
{
    search->present = spelling_new(input, offset);
    if (!is_new_scanner(search))
        g_clear_pointer(&search->present, spelling_free);
    for (unsigned i = 0; search->present && i < LETTERS; i++)
        add_prefix(search->present, continued(search->present, "", i, FIRST_LETTER_PEERS));
}

bool keyword_search_is_active(const KeywordSearch *search)
{
    return search->present;
}

GBytes *keyword_search_resume(KeywordSearch *search)
{
    if (search->present || !(search->present = g_queue_pop_head(&search->postponed)))
        return NULL;
    search->present->vain_seconds = 0;
    return search->present->input;
}

void keyword_search_step(KeywordSearch *search)
{
    Spelling *spelling = search->present;
    GSequenceIter *first = g_sequence_get_begin_iter(spelling->prefixes);
    Prefix prefix = *(Prefix *)g_sequence_get(first);
    g_sequence_remove(first);
    size_t length = strlen(prefix.text);
    uint64_t differences[CHARACTERS];
    bool has_majority = compare_characters(search, prefix.text, differences), is_whole = has_majority;
    for (unsigned i = 0; has_majority && i < CHARACTERS; i++) {
        /* After a keyword, a hyphen may always look special, since it ends the word. */
        bool repeats_separator = !g_ascii_isalnum(ALPHABET[i]) && !g_ascii_isalnum(prefix.text[length - 1]);
        if (differences[i] == 0 || differences[i] == spelling->plain[i] || repeats_separator)
            continue;
        is_whole &= i >= LETTERS;
        if (length + 1 < MAX_KEYWORD_BYTES)
            add_prefix(spelling,
                       continued(spelling, prefix.text, i, count_equal(differences, CHARACTERS, differences[i])));
    }
    if (is_whole && prefix.peers == 1 && g_ascii_isalnum(prefix.text[length - 1]))
        search->host.on_keyword(prefix.text, search->host.data);
    double allowed = spelling->vain_prefixes < LEAST_VAIN_PREFIXES ? MAX_VAIN_SECONDS : VAIN_SECONDS;
    if (spelling->vain_prefixes > MAX_VAIN_PREFIXES || g_sequence_is_empty(spelling->prefixes))
        g_clear_pointer(&search->present, spelling_free);
    else if (spelling->vain_seconds > allowed)
        g_queue_push_tail(&search->postponed, g_steal_pointer(&search->present));
}

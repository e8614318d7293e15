#include "llm/uncovered/uncovered_rank.h"

#include <math.h>

#include "common/base/lists.h"
#include "common/base/text.h"

/* Such a line is seldom more than the end of a path. */
#define WAY_OUT "\\A[\\s{}]*(\\z|return\\b[^(]*\\z|return\\s*\\([^(]*\\z|(break|continue|goto|exit|abort|perror)\\b)"
#define CONDITIONAL_WAY_OUT "\\)\\s*(return\\b[^(]*\\z|(break|continue|goto|exit|abort)\\b)"
#define FAILED_ALLOCATION                                                                                              \
    "(?i:alloc|strn?dup)\\w*\\s*\\([^;]*(;\\s*if\\s*\\(\\s*(!\\s*[\\w.>-]+|[\\w.>-]+\\s*==\\s*NULL)|\\)\\s*==\\s*"     \
    "NULL)\\s*\\)[\\s{]*\\z"
#define ON_OPTIONS "\\bif\\s*\\([^;{}]*\\b(argc|optarg|getenv|strn?cmp\\(argv)\\b[^;{}]*\\)[\\s{]*\\z"
#define NAME_WORD "[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])"
#define SHORT_GAP_WEIGHT 0.3 /* most of those report an error */
#define NO_INPUT_WEIGHT 0.05
#define CALLEE_WEIGHT 0.6
#define MOST_BEHIND 200.0
#define UNUSED_WORD_WEIGHT 0.1
#define TABLE_WEIGHT 3.0 /* no question about a function can show what a table leads to */
#define BLIND_WEIGHT 4.0
#define RETRY_WEIGHT 0.25
enum {
    GUARD_LINES = 4,
    SHORT_GAP_LINES = 3,
    MOST_DEPTH = 3,
    TABLE_REACH = 6,
    MOST_UNENTERED = 12,
    LEAST_UNENTERED_LINES = 15
};

struct UncoveredRank {
    SourceMap *map;
    json_object *blind_spots;
    unsigned most_tries;
    GHashTable *tries, *failures; /* key of a function -> a count */
    GHashTable *unused;           /* Routines that have a word of unused code in their names */
    GHashTable *taken;            /* Routines that this batch asks about */
};

static unsigned count_of(GHashTable *counts, const void *key)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(counts, key));
}

static void count_up(GHashTable *counts, const char *key)
{
    g_hash_table_replace(counts, g_strdup(key), GUINT_TO_POINTER(count_of(counts, key) + 1));
}

/*
 * A program links much that it never calls, such as a library's writers beside its readers. That shows as a word which
 * many functions in several files have in their names, and of which hardly any runs.
 */
static void find_unused(UncoveredRank *rank)
{
    g_autoptr(GHashTable) by_word =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    each_of (Routine, routine, rank->map->routines) {
        text_each_match (match, routine->name, NAME_WORD) {
            g_autofree char *written = g_match_info_fetch(match, 0), *word = g_ascii_strdown(written, -1);
            if (!g_hash_table_contains(by_word, word))
                g_hash_table_insert(by_word, g_strdup(word), g_ptr_array_new());
            g_ptr_array_add(g_hash_table_lookup(by_word, word), routine);
        }
    }
    GHashTableIter words;
    g_hash_table_iter_init(&words, by_word);
    for (GPtrArray *routines; g_hash_table_iter_next(&words, NULL, (void **)&routines);) {
        g_autoptr(GHashTable) files = g_hash_table_new(NULL, NULL);
        unsigned count = 0, entered = 0;
        each_of (const Routine, routine, routines) {
            count++;
            entered += routine->entered;
            g_hash_table_add(files, routine->file);
        }
        each_of (Routine, routine, count >= 8 && g_hash_table_size(files) >= 3 ? routines : NULL)
            if (10 * entered < count)
                g_hash_table_add(rank->unused, routine);
    }
}

UncoveredRank *uncovered_rank_new(SourceMap *map, json_object *earlier, json_object *blind_spots, unsigned most_tries)
{
    UncoveredRank *rank = g_new(UncoveredRank, 1);
    *rank = (UncoveredRank){map,
                            blind_spots,
                            most_tries,
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                            g_hash_table_new(NULL, NULL),
                            g_hash_table_new(NULL, NULL)};
    json_each (question, earlier) {
        json_each (key, json_member(question, "functions")) {
            count_up(rank->tries, json_object_get_string(key));
            if (json_integer(question, "edges") == 0)
                count_up(rank->failures, json_object_get_string(key));
        }
    }
    find_unused(rank);
    return rank;
}

void uncovered_rank_free(UncoveredRank *rank)
{
    g_hash_table_unref(rank->tries);
    g_hash_table_unref(rank->failures);
    g_hash_table_unref(rank->unused);
    g_hash_table_unref(rank->taken);
    g_free(rank);
}

/* What an answer has left is the harder part, and more so after one that gained nothing. */
static double freshness_of(const UncoveredRank *rank, const Routine *routine)
{
    unsigned failures = count_of(rank->failures, routine->key);
    if (failures >= rank->most_tries || g_hash_table_contains(rank->taken, routine))
        return 0;
    return pow(RETRY_WEIGHT, count_of(rank->tries, routine->key) + failures);
}

/* A function that all inputs run alike is steered by the program's options, which no input changes. */
static double sensitivity_of(const Routine *routine)
{
    g_autoptr(GHashTable) witnesses = g_hash_table_new(NULL, NULL);
    for (unsigned number = routine->first; number <= routine->last; number++)
        if (source_line_at(routine->file, number)->hits)
            g_hash_table_add(witnesses, GUINT_TO_POINTER(source_line_at(routine->file, number)->witness));
    return CLAMP(log2(MAX(g_hash_table_size(witnesses), 1)) / 4, 0.05, 1);
}

/* The lines of a function that never ran, and of those that it leads to. `seen` keeps each from counting twice. */
static double lines_behind(const UncoveredRank *rank, Routine *routine, GHashTable *seen, int depth)
{
    if (routine->entered || depth == MOST_DEPTH || g_hash_table_contains(rank->taken, routine) ||
        !g_hash_table_add(seen, routine))
        return 0;
    double lines = routine->size;
    const GArray *mentions = source_map_mentions(rank->map, routine);
    for (unsigned i = 0; i < mentions->len; i++)
        lines += CALLEE_WEIGHT * lines_behind(rank, g_array_index(mentions, Mention, i).routine, seen, depth + 1);
    return MIN(lines, MOST_BEHIND) * (g_hash_table_contains(rank->unused, routine) ? UNUSED_WORD_WEIGHT : 1);
}

static bool is_way_out(const SourceFile *file, unsigned number)
{
    return text_matches(source_code_at(file, number),
                        source_line_at(file, number)->hits ? CONDITIONAL_WAY_OUT : WAY_OUT);
}

/* Whether the condition just above the line tests an allocation, the command line or the environment. */
static bool is_beyond_input(const SourceFile *file, unsigned line)
{
    g_autoptr(GString) guard = g_string_new(NULL);
    for (unsigned number = line - MIN(line, GUARD_LINES); number < line; number++)
        g_string_append_printf(guard, "%s ", source_code_at(file, number));
    return text_matches(guard->str, FAILED_ALLOCATION) || text_matches(guard->str, ON_OPTIONS);
}

static Gap gap_from(const UncoveredRank *rank, Routine *routine, unsigned first, GHashTable *seen)
{
    Gap gap = {first, first, 0};
    unsigned lines = 0;
    for (unsigned number = first; number <= routine->last; number++) {
        const SourceLine *line = source_line_at(routine->file, number);
        if (line->probes && (!source_line_is_uncovered(line) || line->routine != routine))
            break;
        gap.last = line->probes ? number : gap.last;
        lines += line->probes && !is_way_out(routine->file, number);
    }
    gap.value = lines * (lines <= SHORT_GAP_LINES ? SHORT_GAP_WEIGHT : 1);
    const GArray *mentions = source_map_mentions(rank->map, routine);
    for (unsigned i = 0; i < mentions->len; i++) {
        const Mention *mention = &g_array_index(mentions, Mention, i);
        if (mention->line >= gap.first && mention->line <= gap.last)
            gap.value += CALLEE_WEIGHT * lines_behind(rank, mention->routine, seen, 0);
    }
    gap.value *= gap.value > 0 && is_beyond_input(routine->file, first) ? NO_INPUT_WEIGHT : 1;
    return gap;
}

static int by_falling_value(const void *first, const void *second)
{
    const Gap *a = first, *b = second;
    return (a->value < b->value) - (a->value > b->value);
}

static GArray *gaps_of(const UncoveredRank *rank, Routine *routine, GHashTable *seen, double *value)
{
    GArray *gaps = g_array_new(false, false, sizeof(Gap));
    for (unsigned number = routine->first; number <= routine->last; number++) {
        const SourceLine *line = source_line_at(routine->file, number);
        if (line->routine != routine || !source_line_is_uncovered(line))
            continue;
        Gap gap = gap_from(rank, routine, number, seen);
        g_array_append_val(gaps, gap);
        *value += gap.value;
        number = gap.last;
    }
    g_array_sort(gaps, by_falling_value);
    return gaps;
}

static bool has_blind_spot(const UncoveredRank *rank, const Routine *routine)
{
    g_autofree char *start = g_strconcat(routine->name, " at ", routine->file->name, NULL);
    json_each (spot, rank->blind_spots)
        if (json_text(spot, "location") && g_str_has_prefix(json_text(spot, "location"), start))
            return true;
    return false;
}

/* Beside a harness, `main` only fetches the input. */
static bool is_driver(const SourceMap *map, const Routine *routine)
{
    return g_str_equal(routine->name, "main") && g_hash_table_contains(map->by_word, "LLVMFuzzerTestOneInput");
}

Routine *uncovered_rank_take_function(UncoveredRank *rank, GArray **gaps)
{
    Routine *best = NULL;
    double best_value = 0;
    each_of (Routine, routine, rank->map->routines) {
        if (!routine->entered || !routine->file->text || is_driver(rank->map, routine) ||
            freshness_of(rank, routine) == 0)
            continue;
        g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
        double value = 0;
        g_array_unref(gaps_of(rank, routine, seen, &value));
        value *=
            (has_blind_spot(rank, routine) ? BLIND_WEIGHT : 1) * sensitivity_of(routine) * freshness_of(rank, routine);
        best = value > best_value ? routine : best;
        best_value = MAX(value, best_value);
    }
    if (!best)
        return NULL;
    g_autoptr(GHashTable) behind = g_hash_table_new(NULL, NULL);
    *gaps = gaps_of(rank, best, behind, &best_value);
    g_hash_table_add(rank->taken, best);
    GHashTableIter routines;
    g_hash_table_iter_init(&routines, behind);
    for (void *routine; g_hash_table_iter_next(&routines, &routine, NULL);)
        g_hash_table_add(rank->taken, routine);
    return best;
}

typedef struct {
    Routine *routine;
    double value;
} Unentered;

static void note_nearness(GHashTable *nearness, Routine *routine, double value)
{
    const double *known = g_hash_table_lookup(nearness, routine);
    if (!routine->entered && value > (known ? *known : 0))
        g_hash_table_insert(nearness, routine, g_memdup2(&value, sizeof value));
}

/* Maps each function that never ran to how near the inputs have come. Without a source, nothing tells that of most. */
static GHashTable *find_nearness(const UncoveredRank *rank)
{
    GHashTable *nearness = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    each_of (Routine, routine, rank->map->routines) {
        const GArray *mentions = routine->entered ? source_map_mentions(rank->map, routine) : NULL;
        double sensitivity = mentions ? sensitivity_of(routine) : 0;
        for (unsigned i = 0; mentions && i < mentions->len; i++)
            note_nearness(nearness, g_array_index(mentions, Mention, i).routine, sensitivity);
        if (!routine->file->text)
            note_nearness(nearness, routine, 0.1);
    }
    const GPtrArray *pointed = rank->map->pointed;
    each_of (Routine, routine, pointed) {
        unsigned entered = 0, end = MIN(routine_index + TABLE_REACH + 1, pointed->len);
        for (unsigned i = routine_index - MIN(routine_index, TABLE_REACH); i < end; i++)
            entered += ((const Routine *)pointed->pdata[i])->entered;
        note_nearness(nearness, routine, TABLE_WEIGHT * entered / (2 * TABLE_REACH));
    }
    return nearness;
}

static int by_falling_worth(const void *first, const void *second)
{
    const Unentered *a = first, *b = second;
    return (a->value < b->value) - (a->value > b->value);
}

static GArray *list_unentered(const UncoveredRank *rank)
{
    g_autoptr(GHashTable) nearness = find_nearness(rank);
    GArray *all = g_array_new(false, false, sizeof(Unentered));
    each_of (Routine, routine, rank->map->routines) {
        const double *near = g_hash_table_lookup(nearness, routine);
        g_autoptr(GHashTable) seen = near ? g_hash_table_new(NULL, NULL) : NULL;
        Unentered unentered = {routine,
                               near ? *near * freshness_of(rank, routine) * lines_behind(rank, routine, seen, 0) : 0};
        if (unentered.value > 0)
            g_array_append_val(all, unentered);
    }
    g_array_sort(all, by_falling_worth);
    return all;
}

/* The functions of one file tend to serve one part of the format, so those beside the best go before their equals. */
GPtrArray *uncovered_rank_take_unentered(UncoveredRank *rank)
{
    g_autoptr(GArray) all = list_unentered(rank);
    for (unsigned i = 0; i < all->len; i++)
        if (g_array_index(all, Unentered, i).routine->file == g_array_index(all, Unentered, 0).routine->file)
            g_array_index(all, Unentered, i).value *= 3;
    g_array_sort(all, by_falling_worth);
    GPtrArray *chosen = g_ptr_array_new();
    unsigned lines = 0;
    for (unsigned i = 0; i < MIN(all->len, MOST_UNENTERED); i++) {
        g_ptr_array_add(chosen, g_array_index(all, Unentered, i).routine);
        lines += g_array_index(all, Unentered, i).routine->size;
    }
    g_ptr_array_set_size(chosen, lines >= LEAST_UNENTERED_LINES ? (int)chosen->len : 0);
    each_of (Routine, routine, chosen)
        g_hash_table_add(rank->taken, routine);
    return chosen;
}

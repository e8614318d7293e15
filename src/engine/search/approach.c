#include "engine/search/approach.h"

#include <math.h>

#include "common/base/duration.h"
#include "common/base/lists.h"

/* Costs are in branches, like distances. */
#define COST_OF_A_TRY 2.0        /* for each earlier try at the same side and pass */
#define COST_OF_A_TAKEN_EDGE 1.0 /* against one that no input has taken */
#define COST_OF_AN_EVENT 0.125   /* between a branch and a cheaper one in the same trace */
#define COST_OF_A_GENERATION 1.0 /* for a gain that is no nearer, but may have set what a nearer check tests */
#define COST_OF_A_RETURN 2.0     /* to an input, which takes another trace */
#define URGENT_GAP 1.5           /* above the best distance, for work that goes before all else */
#define CREDITED_GAP 6.0         /* for work that needs credit */
#define LARGEST_GAP 12.0         /* for work that is done when the pass has none */
#define TRYING_PER_TRACING 3.0   /* the time that an input gets */
#define NEAREST_WEIGHT 8.0       /* in the queue of the pass */
#define NEAREST_TRIES 16.0       /* in the sweeps of the pass, for the root of a side's showings */
#define CREDIT_SECONDS 0.3       /* after each step nearer */
#define CREDIT_PER_SECOND_SWEPT 0.15
#define SWEEPING_SECONDS 0.02 /* before it looks for a nearer input again */
enum { MAX_NEAR_INPUTS = 512, MAX_NEAR_BYTES = 64 << 20, MAX_CHOICES = 4096, MAX_TABLE_PASSES = 512 };

typedef struct {
    GBytes *input;
    char *path;
    double cost;
    GHashTable *tried; /* the keys of its Choices */
} NearInput;

/* A side that the present trace could take. */
typedef struct {
    unsigned index;
    Place destination;
    gpointer pass_key, key;
    double cost;
} Choice;

struct Approach {
    Aim *aim;
    QuickPass *pass;
    GPtrArray *inputs; /* of NearInput, without the present one */
    size_t bytes;
    GHashTable *counts; /* the key of a side -> its tries or showings */
    NearInput *present;
    GArray *choices;     /* the cheapest last */
    double seconds_left; /* for those */
    double credit;       /* seconds */
    double inherited;    /* the cost of what the present choice gains; else AIM_FAR */
    bool has_begun;
    unsigned reached;
    uint32_t best;
};

static void near_input_free(void *data)
{
    NearInput *near = data;
    if (!near)
        return;
    g_bytes_unref(near->input);
    g_free(near->path);
    g_hash_table_unref(near->tried);
    g_free(near);
}

static gpointer key_of(uint64_t a, uint64_t b)
{
    uint64_t hash = (a * UINT64_C(0x9E3779B97F4A7C15) ^ b) * UINT64_C(0xBF58476D1CE4E5B9);
    return GSIZE_TO_POINTER(hash ^ hash >> 31);
}

static unsigned count_of(const Approach *approach, gpointer key)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(approach->counts, key));
}

static void count(Approach *approach, gpointer key)
{
    g_hash_table_insert(approach->counts, key, GUINT_TO_POINTER(count_of(approach, key) + 1));
}

/* With a sign of 1 it finds the cheapest and of those the newest, and with -1 the dearest. */
static unsigned find_input(const Approach *approach, int sign)
{
    unsigned found = 0;
    double least = G_MAXDOUBLE;
    each_of (const NearInput, near, approach->inputs) {
        double cost = sign * near->cost;
        found = cost <= least ? near_index : found;
        least = MIN(least, cost);
    }
    return found;
}

static NearInput *take_input(Approach *approach, unsigned index)
{
    NearInput *near = g_ptr_array_steal_index(approach->inputs, index);
    approach->bytes -= g_bytes_get_size(near->input);
    return near;
}

static void add_input(Approach *approach, NearInput *near)
{
    g_ptr_array_add(approach->inputs, near);
    approach->bytes += g_bytes_get_size(near->input);
    while (approach->inputs->len > MAX_NEAR_INPUTS || approach->bytes > MAX_NEAR_BYTES)
        near_input_free(take_input(approach, find_input(approach, -1)));
}

/* The first input is traced in any case, since nothing has a distance before that. */
static double weigh(GBytes *input, const char *path, void *data)
{
    Approach *approach = data;
    uint32_t distance = aim_measure(approach->aim, input, path);
    /* From a place at some distance, a side that leads on is one branch nearer. */
    double cost = approach->has_begun ? MIN(distance - 1.0, approach->inherited) : 0;
    approach->has_begun = true;
    if (aim_is_reached(approach->aim) || cost >= AIM_FAR)
        return 1;
    NearInput near = {g_bytes_ref(input), g_strdup(path), cost, g_hash_table_new(NULL, NULL)};
    add_input(approach, g_memdup2(&near, sizeof near));
    return 1 + (NEAREST_WEIGHT - 1) / (1 + MAX(cost - aim_best_distance(approach->aim), 0));
}

/* A side that fails for one input may hold for another, so each sweep tries the nearest again, ever more rarely. */
static bool favours(const Side *side, void *data)
{
    Approach *approach = data;
    uint32_t distance = aim_distance_if_new(approach->aim, side->destination);
    if (distance == FLOW_NONE)
        return false;
    gpointer showings = key_of(side->destination, 1), tries = key_of(side->destination, 2);
    double gap = 1 + MAX((double)distance - aim_best_distance(approach->aim), 0);
    count(approach, showings);
    bool is_due = count_of(approach, tries) < NEAREST_TRIES * sqrt(count_of(approach, showings)) / (gap * gap);
    if (is_due)
        count(approach, tries);
    return is_due;
}

Approach *approach_new(Aim *aim, QuickPass *pass)
{
    Approach *approach = g_new(Approach, 1);
    *approach = (Approach){aim,
                           pass,
                           g_ptr_array_new_with_free_func(near_input_free),
                           .counts = g_hash_table_new(NULL, NULL),
                           .choices = g_array_new(false, false, sizeof(Choice)),
                           .best = FLOW_NONE,
                           .inherited = AIM_FAR,
                           .credit = CREDIT_SECONDS};
    if (quick_pass_state(pass).sweeps)
        quick_pass_set_guide(pass, (SweepGuide){weigh, favours, approach});
    return approach;
}

void approach_free(Approach *approach)
{
    if (!approach)
        return;
    quick_pass_set_guide(approach->pass, (SweepGuide){0});
    near_input_free(approach->present);
    g_ptr_array_unref(approach->inputs);
    g_hash_table_unref(approach->counts);
    g_array_unref(approach->choices);
    g_free(approach);
}

/* A loop that seeks one word in a table has another choice on each pass. */
static void add_choices(Approach *approach, const Trace *trace, unsigned index)
{
    const Event *event = trace_event(trace, index);
    const Site *site = trace_site(trace, event);
    if (!event_may_be_blocker(event) || site->in_runtime ||
        !(is_first_of_bucket(event) || (event->entry > 0 && event->pass <= MAX_TABLE_PASSES)))
        return;
    g_autoptr(GArray) alternatives = trace_alternatives(trace, event);
    for (unsigned i = 0; i < alternatives->len; i++) {
        Place destination = g_array_index(alternatives, Place, i);
        gpointer side = key_of(site->place, destination);
        Choice choice = {index, destination,
                         key_of(GPOINTER_TO_SIZE(side), event->entry ? SIDE_ENTRIES + event->entry : event->pass),
                         key_of(index, destination), aim_cost_of_side(approach->aim, site->place, destination)};
        if (destination)
            g_array_append_val(approach->choices, choice);
    }
}

/* What the run decides just before or after a promising branch may bear on it, in whatever function. */
static void spread_costs(GArray *choices, double least)
{
    for (int backwards = 0; backwards < 2; backwards++) {
        double carried = AIM_FAR;
        for (unsigned i = 0; i < choices->len; i++) {
            Choice *choice = &g_array_index(choices, Choice, backwards ? choices->len - 1 - i : i);
            choice->cost = MIN(choice->cost, carried);
            carried = MAX(choice->cost, least) + COST_OF_AN_EVENT;
        }
    }
}

static int by_falling_cost(gconstpointer a, gconstpointer b)
{
    const Choice *x = a, *y = b;
    return (x->cost < y->cost) - (x->cost > y->cost);
}

static void list_choices(Approach *approach, const Trace *trace, const Survey *survey)
{
    GArray *choices = approach->choices;
    for (unsigned i = 0; i < trace->events->len; i++)
        add_choices(approach, trace, i);
    spread_costs(choices, aim_best_distance(approach->aim) + 3.0);
    unsigned kept = 0;
    for (unsigned i = 0; i < choices->len; i++) {
        Choice choice = g_array_index(choices, Choice, i);
        const Event *event = trace_event(trace, choice.index);
        bool is_taken =
            event->entry == 0 && survey_has_edge(survey, trace_site(trace, event)->place, choice.destination);
        choice.cost += COST_OF_A_TRY * count_of(approach, choice.pass_key) + (is_taken ? COST_OF_A_TAKEN_EDGE : 0);
        if (choice.cost < AIM_FAR && !g_hash_table_contains(approach->present->tried, choice.key))
            g_array_index(choices, Choice, kept++) = choice;
    }
    g_array_set_size(choices, kept);
    g_array_sort(choices, by_falling_cost);
    g_array_remove_range(choices, 0, kept - MIN(kept, MAX_CHOICES));
}

static const Choice *next_choice(const Approach *approach)
{
    const GArray *choices = approach->choices;
    return choices->len ? &g_array_index(choices, Choice, choices->len - 1) : NULL;
}

/* The present input waits for its next choice to be the cheapest again. */
static void put_back(Approach *approach)
{
    NearInput *near = g_steal_pointer(&approach->present);
    if (near && next_choice(approach)) {
        near->cost = MAX(near->cost, next_choice(approach)->cost) + COST_OF_A_RETURN;
        add_input(approach, near);
    } else {
        near_input_free(near);
    }
    g_array_set_size(approach->choices, 0);
}

/* Once a goal is reached, the distances are to others, so no input's cost is known. */
static void note_progress(Approach *approach, bool is_by_another_input)
{
    unsigned reached = aim_count_reached(approach->aim);
    uint32_t best = aim_best_distance(approach->aim);
    if (reached > approach->reached || best < approach->best) {
        approach->credit = CREDIT_SECONDS;
        if (is_by_another_input)
            put_back(approach);
    }
    if (reached > approach->reached) {
        g_hash_table_remove_all(approach->counts);
        each_of (NearInput, near, approach->inputs)
            near->cost = best + COST_OF_A_RETURN;
    }
    approach->reached = reached;
    approach->best = best;
}

static void begin_input(Approach *approach, unsigned index)
{
    NearInput *near = approach->present = take_input(approach, index);
    const Survey *survey = NULL;
    const Trace *trace = quick_pass_focus(approach->pass, near->input, near->path, &survey);
    note_progress(approach, false);
    if (!trace || aim_is_reached(approach->aim))
        return;
    approach->seconds_left = TRYING_PER_TRACING * trace->total_seconds;
    list_choices(approach, trace, survey);
}

static void try_choice(Approach *approach)
{
    Choice choice = *next_choice(approach);
    g_array_set_size(approach->choices, approach->choices->len - 1);
    g_hash_table_add(approach->present->tried, choice.key);
    count(approach, choice.pass_key);
    approach->inherited = choice.cost + COST_OF_A_GENERATION;
    quick_pass_try_focused(approach->pass, choice.index, choice.destination);
    approach->inherited = AIM_FAR;
}

/* Does the cheapest piece of work, unless that costs over `gap` more than the best distance. */
static bool work(Approach *approach, double gap)
{
    unsigned index = find_input(approach, 1);
    double waiting = approach->inputs->len ? ((const NearInput *)approach->inputs->pdata[index])->cost : G_MAXDOUBLE;
    double started = seconds_now(), most = aim_best_distance(approach->aim) + gap;
    const Choice *next = next_choice(approach);
    /* Another input takes another trace, so the present one is preferred for a while. */
    if (next && next->cost <= MIN(most, waiting + (approach->seconds_left > 0 ? COST_OF_A_RETURN : 0))) {
        try_choice(approach);
        approach->seconds_left -= seconds_now() - started;
        return true;
    }
    if (waiting > most)
        return false;
    put_back(approach);
    begin_input(approach, find_input(approach, 1));
    return true;
}

bool approach_step(Approach *approach, double deadline)
{
    if (aim_is_reached(approach->aim))
        return quick_pass_step(approach->pass, deadline);
    note_progress(approach, true);
    if (work(approach, URGENT_GAP))
        return true;
    double started = seconds_now();
    if (approach->credit > 0 && work(approach, CREDITED_GAP)) {
        approach->credit -= seconds_now() - started;
        return true;
    }
    bool worked = quick_pass_step(approach->pass, MIN(deadline, started + SWEEPING_SECONDS));
    approach->credit = MIN(approach->credit + CREDIT_PER_SECOND_SWEPT * (seconds_now() - started), CREDIT_SECONDS);
    return worked || work(approach, LARGEST_GAP);
}

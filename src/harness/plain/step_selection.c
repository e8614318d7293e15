#include "harness/plain/step_selection.h"

#include <string.h>

#include "common/base/duration.h"
#include "common/base/log.h"
#include "harness/api/name_words.h"
#include "harness/plain/plain_source.h"

#define FUZZING_SECONDS 1.0
#define MOST_SEEDS 380 /* The rest of the samples are left to what fuzzing finds. */
#define MOST_USED 48
#define FIRST_USED 2
#define SURVEY_MILLISECONDS 800
#define EXPERIMENT_MILLISECONDS 80
#define SELECTION_SECONDS 7
#define DEEPEST_USED 12
#define USED_MICROSECONDS 8000 /* for one round of them all */
#define MOST_SET_ASIDE 3       /* samples that fail with one step */
#define MOST_MAIN_USES 4
#define MOST_SURVEYS 12
#define MOST_ALTERNATIVES 8
#define MOST_ROUND_TRIPS 1
#define RESERVED_LINES 8 /* for settings, and for the calls on what the alternatives give */
#define LEAST_GAIN 3
#define PROMISING_BRANCHES 50
#define LEAST_SHARE 0.005     /* of the edges that are covered, for a setter */
#define USE_FACTOR 3          /* Any other call must add that much more, */
#define DOUBT_FACTOR 2        /* and again more if the library's own code does not show it. */
#define KEPT_LEAST_SHARE 0.05 /* A harness that was there before changes only for this much. */
#define SLOWDOWN 1.5          /* that a step may cause without a large gain */
#define SLOWDOWN_MICROSECONDS 3000
#define LARGE_SHARE 0.1

/* These come first among the samples. A step that fails on one is misused. */
static const char *const fillers[] = {"", "a", "0123456789abcdef0123456789abcdef"};

typedef struct {
    Selection *selection;
    PlainTrial *trial;
    PlainPlan *plan;
    PlainReply reply;          /* of the last experiment */
    GPtrArray *settled;        /* the steps whose variants are chosen */
    guint covered;             /* edges */
    guint edges, microseconds; /* of a run of the harness so far, with its first alternative */
    guint most_lines;
    guint lines; /* of the steps so far */
    bool is_inherited;
} Selector;

static bool passes(Selector *selector, const Step *step)
{
    return plain_trial_run(selector->trial, step, false, &selector->reply);
}

static guint variant_count(const Step *step, enum variant_kind kind)
{
    return MAX(step->variants[kind]->len, 1);
}

/* Tries the ways to release what `step` gives, starting with the chosen one, until `watched` passes. */
static bool find_release(Selector *selector, Step *step, const Step *watched, bool skips_chosen)
{
    guint count = 1, first = 0;
    for (int kind = VARIANT_RELEASE; kind < VARIANT_KINDS; kind++) {
        first += count * step->chosen[kind];
        count *= variant_count(step, kind);
    }
    for (guint i = skips_chosen; i <= count; i++) {
        for (guint kind = VARIANT_RELEASE, rest = first + i; kind < VARIANT_KINDS; rest /= variant_count(step, kind++))
            step->chosen[kind] = rest % variant_count(step, kind);
        if (i < count && passes(selector, watched))
            return true;
    }
    return false;
}

static bool tells_success(const Selector *selector, const Step *step)
{
    const PlainReply *reply = &selector->reply;
    return reply->succeeded > 0 && (!step->reads_input || !step->children->len || reply->succeeded < reply->reached);
}

/* The first test wins that lets some samples through, and for a reader not all. */
static bool find_variants(Selector *selector, Step *step)
{
    guint8 *test = &step->chosen[VARIANT_TEST], first = *test;
    guint count = variant_count(step, VARIANT_TEST);
    bool has_first = false;
    for (guint i = 0; i < count; i++) {
        *test = (first + i) % count;
        bool has_passed = find_release(selector, step, step, false);
        if (has_passed && (count == 1 || selector->reply.reached == 0 || tells_success(selector, step)))
            return true;
        has_first |= has_passed && i == 0;
    }
    *test = first;
    if (has_first)
        return find_release(selector, step, step, false);
    /* An object may hold nothing that leaks until this step has used it. */
    for (Step *above = step->role == STEP_CORE ? step->parent : NULL; above; above = above->parent)
        if (find_release(selector, above, step, true))
            return true;
    return false;
}

static SampleFailure last_failure(const Selector *selector, Step *step)
{
    const PlainReply *reply = &selector->reply;
    return (SampleFailure){step, selector->trial->samples->pdata[reply->sample], reply->round, reply->ending};
}

/* A borrowed product leaks before the real fault shows, so the release that gets furthest is the one to go by. */
static void find_furthest_failure(Selector *selector, Step *step)
{
    guint8 best = step->chosen[VARIANT_RELEASE];
    guint furthest = 0;
    for (guint i = 0, count = variant_count(step, VARIANT_RELEASE); count > 1 && i < count; i++) {
        step->chosen[VARIANT_RELEASE] = i;
        passes(selector, step);
        guint progress = 1 + 2 * selector->reply.reached + (selector->reply.ending != PLAIN_LEAKED);
        best = progress > furthest ? i : best;
        furthest = MAX(furthest, progress);
    }
    step->chosen[VARIANT_RELEASE] = best;
    passes(selector, step);
}

/* Chooses the variants of a step that is on. A few samples that fail with it are no longer used. */
static bool settle(Selector *selector, Step *step)
{
    Selection *selection = selector->selection;
    guint8 *uses = selector->trial->uses;
    SampleFailure failures[MOST_SET_ASIDE + 1];
    guint indices[MOST_SET_ASIDE + 1], count = 0;
    bool has_passed;
    while (!(has_passed = find_variants(selector, step))) {
        find_furthest_failure(selector, step);
        failures[count] = last_failure(selector, step);
        indices[count] = selector->reply.sample;
        uses[indices[count++]] = false;
        if (count > MOST_SET_ASIDE || selector->reply.sample < G_N_ELEMENTS(fillers) ||
            (selector->reply.ending == PLAIN_LEAKED && step->role != STEP_CORE && step->gives_memory))
            break;
    }
    /* It must work more often than it fails. */
    has_passed =
        has_passed && (count == 0 || step->role == STEP_CORE || selector->reply.reached > count * PLAIN_ROUNDS);
    for (guint i = 0; i < count; i++) {
        uses[indices[i]] = !has_passed;
        if (has_passed || i == 0)
            selection->on_failure(&failures[i], has_passed, selection->data);
    }
    if (has_passed)
        list_include(selector->settled, step);
    return has_passed;
}

/* Turns a step on, with those above it. If one of them fails, that becomes unfit and all is as before. */
static bool try_step(Selector *selector, Step *step)
{
    if (step->rank)
        return true;
    bool had_parent = !step->parent || step->parent->rank;
    if (step->is_unfit || (!had_parent && !try_step(selector, step->parent)))
        return false;
    step_turn_on(selector->plan, step);
    if (list_has(selector->settled, step) || settle(selector, step) ||
        (step->role == STEP_USE && ++step->chosen[VARIANT_CALL] < step->variants[VARIANT_CALL]->len &&
         settle(selector, step)))
        return true;
    log_debug("the step %s fails (%u)", step->key, selector->reply.ending);
    step->is_unfit = true;
    step_turn_off(step);
    return false;
}

/* The step that was the first to be turned on for this one. */
static Step *highest_off(Step *step)
{
    while (step->parent && !step->parent->rank)
        step = step->parent;
    return step;
}

/* `own` (or NULL) gets the number of those that belong to steps. */
static guint line_count(PlainPlan *plan, guint *own)
{
    g_autoptr(PlainSource) source = plain_source_new(plan, false);
    guint count = 0;
    for (guint line = 1; line <= source->lines->len; line++)
        count += plain_source_step_at(source, (int)line) != NULL;
    if (own)
        *own = count;
    return source->lines->len;
}

/* A step that every input takes must neither slow the job down, nor use up what a later call would read. */
static bool does_harm(const Selector *selector, const Step *step)
{
    const PlainReply *reply = &selector->reply;
    bool is_complete = MAX(reply->microseconds, selector->microseconds) < 1000 * EXPERIMENT_MILLISECONDS;
    bool is_slow = reply->gain < LARGE_SHARE * selector->covered &&
                   reply->microseconds > SLOWDOWN * selector->microseconds + SLOWDOWN_MICROSECONDS;
    return !step_alternative(step) &&
           (is_slow || (is_complete && step->role == STEP_USE && reply->edges < selector->edges + reply->gain));
}

/* The branches that only this step's function can reach, among those that are on. */
static gint64 own_branches(const PlainPlan *plan, const Step *step)
{
    g_autofree bool *is_shared = g_new0(bool, json_count(plan->api->nodes) + 1);
    each_of (Step, other, plan->steps)
        for (guint i = 0; other->rank && other != step && other->function && i < other->function->reached->len; i++)
            is_shared[g_array_index(other->function->reached, int, i)] = true;
    gint64 branches = 0;
    for (guint i = 0; i < step->function->reached->len; i++) {
        int node = g_array_index(step->function->reached, int, i);
        branches += is_shared[node] ? 0 : json_integer(json_object_array_get_idx(plan->api->nodes, node), "branches");
    }
    return branches;
}

/* A fuzzer will get further into such a call than the samples do. */
static bool is_promising(const PlainPlan *plan, const Step *step)
{
    return step->is_alternative && step->role == STEP_USE && step->is_shown && !step->guesses_value &&
           (words_have(step->function->words, "decode decoded encoded") ||
            own_branches(plan, step) >= PROMISING_BRANCHES);
}

static double least_gain(const Selector *selector, const Step *step)
{
    /* What was opened must be read, even if no sample gets far yet. */
    g_autoptr(GPtrArray) alternatives = plan_alternatives(selector->plan);
    if (alternatives->len == 1 && step->is_alternative && step->is_shown && !step->guesses_value &&
        !selector->is_inherited)
        return LEAST_GAIN;
    if (!selector->is_inherited && is_promising(selector->plan, step))
        return 2 * LEAST_GAIN;
    double least = MAX(LEAST_GAIN, LEAST_SHARE * selector->covered);
    least *= (step->role == STEP_SETTER ? 1 : USE_FACTOR) * (step->is_shown && !step->guesses_value ? 1 : DOUBT_FACTOR);
    return MAX(least, selector->is_inherited ? KEPT_LEAST_SHARE * selector->covered : 0);
}

static void keep(Selector *selector, const Step *step)
{
    plain_trial_run(selector->trial, step, true, &selector->reply);
    selector->covered += selector->reply.gain;
    line_count(selector->plan, &selector->lines);
    g_autoptr(GPtrArray) alternatives = plan_alternatives(selector->plan);
    if (!step_alternative(step) || step_alternative(step) == alternatives->pdata[0]) {
        selector->edges = selector->reply.edges;
        selector->microseconds = selector->reply.microseconds;
    }
}

/* The input chooses the numbers that were guessed if that adds clearly more. Leaves the reply of the chosen variant. */
static bool choose_free_call(Selector *selector, Step *step)
{
    guint8 *chosen = &step->chosen[VARIANT_CALL], best = *chosen;
    guint most = selector->reply.gain;
    each_of (const char, call, step->variants[VARIANT_CALL]) {
        *chosen = call_index;
        if (list_has(step->free_calls, call) && passes(selector, step) && selector->reply.gain > most + LEAST_GAIN) {
            best = call_index;
            most = selector->reply.gain;
        }
    }
    *chosen = best;
    return step->free_calls->len == 0 || passes(selector, step);
}

/* The edges that the step adds for each line that it costs; 0 if it is not worth having. It stays on if that is at
 * least `enough`. */
static double weigh(Selector *selector, Step *step, double enough)
{
    PlainPlan *plan = selector->plan;
    Step *highest = highest_off(step);
    bool was_settled = list_has(selector->settled, step);
    double value = 0;
    if (try_step(selector, step) && (was_settled ? passes(selector, step) : choose_free_call(selector, step)) &&
        selector->reply.gain >= least_gain(selector, step) && !does_harm(selector, step)) {
        g_autoptr(GPtrArray) alternatives = plan_alternatives(plan);
        guint own = 0, lines = line_count(plan, &own), cost = 2 + MAX(own, selector->lines) - selector->lines;
        /* A plain file takes the first alternative, which should do the whole job at whatever length. */
        if (alternatives->len == 1 && step_alternative(step) == highest)
            cost = 2;
        value = lines <= selector->most_lines && alternatives->len <= MOST_ALTERNATIVES
                    ? (double)selector->reply.gain / cost
                    : 0;
        /* Where it fails on every sample, it only adds its handling of errors. */
        if (selector->reply.succeeded == 0 && (step_alternative(step) != highest || alternatives->len > 1))
            value = 0;
        value *= step->is_shown && !step->guesses_value ? 1 : 0.7;
    }
    log_debug("the step %s adds %u edges to %u", step->key, selector->reply.gain, selector->covered);
    if (value > 0 && value >= enough)
        keep(selector, step);
    else
        step_turn_off(highest);
    return value;
}

/* Greedy set cover. A step's value can only fall as others come on, so the best needs to be weighed again, and not all.
 */
static void add_best(Selector *selector, const GPtrArray *steps, double share_of_time)
{
    double now = seconds_now(), deadline = now + share_of_time * (selector->selection->deadline - now);
    g_autofree double *values = g_new0(double, steps->len + 1);
    each_of (Step, step, steps)
        if (!step->rank && (step_index == 0 || seconds_now() < deadline))
            values[step_index] = weigh(selector, step, G_MAXDOUBLE);
    for (;;) {
        guint best = steps->len;
        double second = 0;
        each_of (Step, step, steps) {
            double value = step->rank ? 0 : values[step_index];
            second = MAX(second, MIN(value, values[best]));
            best = value > values[best] ? step_index : best;
        }
        if (best == steps->len)
            return;
        values[best] = weigh(selector, steps->pdata[best], second * 0.9);
    }
}

static void add_optional(Selector *selector)
{
    g_autoptr(GPtrArray) alternatives = g_ptr_array_new(), setters = g_ptr_array_new(), others = g_ptr_array_new();
    g_autoptr(GPtrArray) below = g_ptr_array_new(), itemwise = g_ptr_array_new();
    each_of (Step, step, selector->plan->steps) {
        const Step *above = step->parent;
        while (above && above->role != STEP_USE)
            above = above->parent;
        /* A context is only worth what is done with it. */
        if (step->role == STEP_USE && step->function->made && words_have(step->function->words, "context ctxt ctx"))
            continue;
        if (step->role == STEP_SETTER)
            g_ptr_array_add(setters, step);
        else if (step->role == STEP_USE && !step_alternative(step) && above && above->loop && !above->repeats)
            g_ptr_array_add(itemwise, step);
        else if (step->role == STEP_USE)
            g_ptr_array_add(!step_alternative(step) ? others : above ? below : alternatives, step);
    }
    /* A call on each item that the input has finds more later than one on the items that the samples have. */
    selector->most_lines = PLAIN_MOST_LINES - RESERVED_LINES;
    add_best(selector, itemwise, 0.15);
    add_best(selector, alternatives, 0.45);
    selector->most_lines = PLAIN_MOST_LINES;
    add_best(selector, below, 0.35);
    add_best(selector, setters, 0.6);
    add_best(selector, others, 1);
}

/* A round trip tests the writer against the reader, whether or not it covers more. */
static void add_round_trips(Selector *selector)
{
    guint added = 0;
    each_of (Step, step, selector->plan->steps)
        added += step->role == STEP_ROUND_TRIP && step->function && step->rank;
    each_of (Step, step, selector->plan->steps) {
        if (step->role != STEP_ROUND_TRIP || step->rank || (step->function && added >= MOST_ROUND_TRIPS))
            continue;
        Step *highest = highest_off(step);
        if ((highest != step && (highest->role != STEP_SUPPORT || highest->is_alternative || !step->function)))
            continue;
        /* A lossy codec fails the comparison, and that is no finding. */
        if (!step->function)
            step_turn_on(selector->plan, step);
        bool works =
            step->function ? try_step(selector, step) && selector->reply.succeeded > 0 : passes(selector, step);
        if (works && line_count(selector->plan, NULL) <= PLAIN_MOST_LINES) {
            keep(selector, step);
            added += step->function != NULL;
        } else {
            step_turn_off(highest);
        }
    }
}

static void choose_constructor(Selector *selector, Step *step)
{
    guint8 best = step->chosen[VARIANT_CALL];
    double most = 0;
    for (guint i = 0; i < step->variants[VARIANT_CALL]->len && step->variants[VARIANT_CALL]->len > 1; i++) {
        step->chosen[VARIANT_CALL] = i;
        if (passes(selector, step) && selector->reply.edges > most) {
            best = i;
            most = selector->reply.edges * (1 + 4 * LEAST_SHARE);
        }
    }
    step->chosen[VARIANT_CALL] = best;
}

static bool settle_core(Selector *selector)
{
    step_turn_off(selector->plan->root);
    g_ptr_array_set_size(selector->settled, 0);
    step_turn_on(selector->plan, selector->plan->root);
    each_of (Step, step, selector->plan->steps)
        if (step->role == STEP_CORE && !try_step(selector, step))
            return false;
    return true;
}

static int deepest_first(const void *first, const void *second, void *data)
{
    const PlainReply *reply = data;
    guint a = *(const guint *)first, b = *(const guint *)second;
    return (int)reply->samples[b].edges - (int)reply->samples[a].edges;
}

/* Experiments must be short. They get the samples that go deepest, and those that each add something. Unless
 * it `narrows` them to these, the others come last. */
static bool rank_samples(Selector *selector, Step *watched, bool narrows)
{
    PlainTrial *trial = selector->trial;
    PlainReply *reply = &selector->reply;
    trial->rounds = 1;
    trial->milliseconds = SURVEY_MILLISECONDS;
    for (int survey = 0; !passes(selector, watched); survey++) {
        SampleFailure failure = last_failure(selector, watched);
        if (survey == MOST_SURVEYS)
            return false;
        selector->selection->on_failure(&failure, true, selector->selection->data);
        trial->uses[reply->sample] = false;
    }
    trial->rounds = narrows ? PLAIN_ROUNDS : 1;
    trial->milliseconds = narrows ? EXPERIMENT_MILLISECONDS : 3 * EXPERIMENT_MILLISECONDS;
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(guint));
    for (guint i = G_N_ELEMENTS(fillers); i < trial->samples->len; i++)
        if (trial->uses[i])
            g_array_append_val(order, i);
    g_array_sort_with_data(order, deepest_first, reply);
    guint used = 0, microseconds = 0;
    for (guint i = 0; i < order->len; i++) {
        guint sample = g_array_index(order, guint, i), cost = reply->samples[sample].microseconds;
        bool is_used = used < MOST_USED && (used < DEEPEST_USED || reply->samples[sample].gain > 0) &&
                       (used < DEEPEST_USED / 2 || microseconds + cost <= USED_MICROSECONDS);
        trial->uses[sample] = is_used ? 1 + (used >= FIRST_USED) : narrows ? 0 : PLAIN_PRIORITIES;
        used += is_used;
        microseconds += is_used ? cost : 0;
    }
    return true;
}

/* The reader may only open the input. Which samples go deep then shows in the call that does most of the work. */
static Step *find_main_use(Selector *selector)
{
    Step *best = selector->plan->root;
    guint most = passes(selector, best) ? 2 * selector->reply.edges : 0, tried = 0;
    each_of (Step, step, selector->plan->steps) {
        if (step->role != STEP_USE || !step_alternative(step) || step->parent->role == STEP_USE ||
            step->guesses_value || highest_off(step) != step_alternative(step) || tried++ >= MOST_MAIN_USES)
            continue;
        if (try_step(selector, step) && selector->reply.edges > most) {
            best = step;
            most = selector->reply.edges;
        }
        step_turn_off(step_alternative(step));
    }
    return best;
}

static int shortest_first(const void *first, const void *second)
{
    size_t a = g_bytes_get_size(*(GBytes *const *)first), b = g_bytes_get_size(*(GBytes *const *)second);
    return (a > b) - (a < b);
}

/* The fillers, and then the others from the shortest on. Takes those. */
static bool set_samples(Selector *selector, GPtrArray *others, guint most, GError **error)
{
    GPtrArray *samples = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_ptr_array_set_size(others, (int)MIN(others->len, most));
    g_ptr_array_sort(others, shortest_first);
    for (size_t i = 0; i < G_N_ELEMENTS(fillers); i++)
        g_ptr_array_add(samples, g_bytes_new_static(fillers[i], strlen(fillers[i])));
    each_of (GBytes, sample, others)
        if (!g_ptr_array_find_with_equal_func(samples, sample, g_bytes_equal, NULL))
            g_ptr_array_add(samples, g_bytes_ref(sample));
    g_ptr_array_unref(others);
    return plain_trial_set_samples(selector->trial, samples, error);
}

/* Without seeds that get past the reader, nothing after it could be judged. */
static bool add_fuzzed_samples(Selector *selector, GError **error)
{
    PlainTrial *trial = selector->trial;
    GPtrArray *found = plain_trial_fuzz(trial, FUZZING_SECONDS);
    each_of (GBytes, sample, trial->samples)
        if (trial->uses[sample_index])
            g_ptr_array_insert(found, 0, g_bytes_ref(sample));
    return set_samples(selector, found, PLAIN_MOST_SAMPLES - G_N_ELEMENTS(fillers), error);
}

static int by_rank(const void *first, const void *second)
{
    return (*(Step *const *)first)->rank - (*(Step *const *)second)->rank;
}

const char *steps_select(Selection *selection, GPtrArray *seeds, GError **error)
{
    static const char misuse[] = "the calls that its job needs crash or leak in every way that was tried";
    PlainPlan *plan = selection->trial->plan;
    g_autoptr(GPtrArray) settled = g_ptr_array_new(), earlier = g_ptr_array_new();
    g_autofree Selector *selector = g_new(Selector, 1);
    each_of (Step, step, plan->steps)
        if (step->rank)
            g_ptr_array_add(earlier, step);
    g_ptr_array_sort(earlier, by_rank);
    *selector = (Selector){.selection = selection,
                           .trial = selection->trial,
                           .plan = plan,
                           .settled = settled,
                           .is_inherited = earlier->len > 0};
    Step *main_use = NULL;
    for (int pass = 0; pass < 2; pass++) {
        if (!(pass == 0 ? set_samples(selector, seeds, MOST_SEEDS, error) : add_fuzzed_samples(selector, error)))
            return NULL;
        selector->trial->rounds = 1;
        selector->trial->milliseconds = SURVEY_MILLISECONDS;
        if (!settle_core(selector) || !rank_samples(selector, plan->root, false))
            return misuse;
        main_use = main_use ? main_use : find_main_use(selector);
        if (!rank_samples(selector, try_step(selector, main_use) ? main_use : plan->root, true) ||
            !settle_core(selector))
            return misuse;
        each_of (Step, step, earlier->len > 0 ? NULL : plan->steps)
            if (step->role == STEP_CORE)
                choose_constructor(selector, step);
        if (pass == 0)
            try_step(selector, main_use);
    }
    selection->deadline = MIN(selection->deadline, seconds_now() + SELECTION_SECONDS);
    keep(selector, plan->root);
    each_of (Step, step, earlier)
        if (!step->rank && try_step(selector, step))
            keep(selector, step);
    each_of (Step, step, selector->is_inherited ? NULL : plan->steps)
        if (step->is_essential && try_step(selector, step))
            keep(selector, step);
    add_round_trips(selector);
    add_optional(selector);
    add_round_trips(selector);
    return NULL;
}

#include "engine/blockers/survey.h"

#include "engine/blockers/condition_tags.h"
#include "engine/expr/checksum_shape.h"
#include "engine/expr/expr_print.h"
#include "engine/expr/expr_slice.h"
#include "engine/expr/literal.h"
#include "engine/expr/offsets.h"

enum { MAX_BREADTH = 48, MAX_DESCRIBED_NODES = 4096, LAST_CHECK_REACH = 64, SHORT_READ_REACH = 1024, LOOP_BUCKET = 4 };
enum { FLAG_REACH = 16, MAX_LOGIC_DEPTH = 6 };

static void surveyed_blocker_free(gpointer data)
{
    SurveyedBlocker *blocker = data;
    g_free(blocker->condition);
    g_free(blocker->bytes);
    g_free(blocker->witness);
    g_free(blocker);
}

Survey *survey_new(Modules *modules)
{
    Survey *survey = g_new0(Survey, 1);
    survey->modules = modules;
    survey->covered = g_hash_table_new(NULL, NULL);
    survey->edges = g_hash_table_new_full(side_hash, side_equal, g_free, NULL);
    survey->taken = g_hash_table_new_full(side_hash, side_equal, g_free, NULL);
    survey->entries = g_hash_table_new_full(side_hash, side_equal, g_free, NULL);
    survey->blockers = g_hash_table_new_full(side_hash, side_equal, NULL, surveyed_blocker_free);
    survey->inputs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return survey;
}

void survey_free(Survey *survey)
{
    if (!survey)
        return;
    g_hash_table_unref(survey->covered);
    g_hash_table_unref(survey->edges);
    g_hash_table_unref(survey->taken);
    g_hash_table_unref(survey->entries);
    g_hash_table_unref(survey->blockers);
    g_hash_table_unref(survey->inputs);
    g_free(survey);
}

static uint64_t passes_taken(const Survey *survey, Side side)
{
    side.bucket = 0;
    return GPOINTER_TO_SIZE(g_hash_table_lookup(survey->taken, &side));
}

bool survey_has_taken(const Survey *survey, const Side *side)
{
    if (side->bucket >= SIDE_ENTRIES)
        return g_hash_table_contains(survey->entries, side);
    uint64_t passes = passes_taken(survey, *side);
    return side->bucket < SIDE_BUCKETS ? passes >> side->bucket & 1
                                       : passes >> SIDE_BUCKETS >= side->bucket - SIDE_BUCKETS;
}

bool survey_has_edge(const Survey *survey, Place place, Place destination)
{
    return g_hash_table_contains(survey->edges, &(Side){.place = place, .destination = destination});
}

static void add_edge(Survey *survey, Place place, Place destination)
{
    if (destination && !survey_has_edge(survey, place, destination))
        g_hash_table_add(survey->edges, g_memdup2(&(Side){.place = place, .destination = destination}, sizeof(Side)));
}

bool survey_find_new_edge(const Survey *survey, const Trace *trace, Side *edge)
{
    for (unsigned i = 0; i < trace->visits->len; i++) {
        const Visit *visit = &g_array_index(trace->visits, Visit, i);
        for (unsigned side = 0; side < 2; side++) {
            *edge = (Side){.place = visit->place, .destination = visit->destinations[side]};
            if (edge->destination && !survey_has_edge(survey, edge->place, edge->destination) &&
                !module_is_runtime_at(modules_at(survey->modules, edge->place), place_address(edge->place)))
                return true;
        }
    }
    return false;
}

/* Whether the condition is the test, or joins it with others by logic alone. */
static bool includes_test(const Graph *graph, NodeId condition, NodeId test, unsigned depth)
{
    const Node *node = graph_node(graph, condition);
    bool is_logic = depth > 0 && node->width == 1 && (node->op == OP_NOT || node->op == OP_AND || node->op == OP_OR);
    return condition == test || (is_logic && (includes_test(graph, node->arg[0], test, depth - 1) ||
                                              includes_test(graph, node->arg[1], test, depth - 1)));
}

/* A select that only sets a flag for a branch is no blocker of its own. */
static bool is_tested_again(const Trace *trace, unsigned index)
{
    const Event *event = trace_event(trace, index);
    const Node *node = graph_node(trace->graph, event->condition);
    NodeId test = node->op == OP_NOT ? node->arg[0] : event->condition;
    for (unsigned i = index + 1; event->kind == EVENT_SELECT && i < MIN(trace->events->len, index + FLAG_REACH); i++) {
        if (event_may_be_blocker(trace_event(trace, i)) &&
            includes_test(trace->graph, trace_event(trace, i)->condition, test, MAX_LOGIC_DEPTH))
            return true;
    }
    return false;
}

bool survey_finds_new_choice(const Survey *survey, const Trace *trace)
{
    for (unsigned i = 0; i < trace->events->len; i++) {
        const Event *event = trace_event(trace, i);
        const Site *site = trace_site(trace, event);
        if (event->kind == EVENT_JUMP || !event_may_be_blocker(event) || event->pass > 1 || site->in_runtime)
            continue;
        Side other = side_of(trace, event, trace_other_side(trace, event));
        if (!survey_has_edge(survey, other.place, other.destination) &&
            !g_hash_table_contains(survey->blockers, &other) && !is_tested_again(trace, i))
            return true;
    }
    return false;
}

static void note_taken(Survey *survey, const Trace *trace, const Event *event)
{
    Side side = side_of(trace, event, trace_destination(trace, event));
    uint64_t before = passes_taken(survey, side), buckets = (before & width_mask(SIDE_BUCKETS)) | 1u << side.bucket;
    uint64_t after = MAX(before >> SIDE_BUCKETS, event->pass) << SIDE_BUCKETS | buckets;
    side.bucket = 0;
    if (after != before)
        g_hash_table_insert(survey->taken, g_memdup2(&side, sizeof side), GSIZE_TO_POINTER(after));
    if (event->kind == EVENT_JUMP)
        add_edge(survey, side.place, side.destination);
}

SurveyedBlocker *survey_blocker(Survey *survey, const Side *side)
{
    SurveyedBlocker *blocker = g_hash_table_lookup(survey->blockers, side);
    if (!blocker) {
        blocker = g_new0(SurveyedBlocker, 1);
        blocker->side = *side;
        g_hash_table_insert(survey->blockers, &blocker->side, blocker);
    }
    return blocker;
}

static Value wanted_condition(const BlockerHit *hit)
{
    const Trace *trace = hit->trace;
    return trace_condition_for(trace, trace_event(trace, hit->index), hit->blocker->side.destination);
}

unsigned hit_breadth(const BlockerHit *hit)
{
    const Node *node = graph_node(hit->trace->graph, trace_event(hit->trace, hit->index)->condition);
    return node_reads_bytes(node) ? MIN(node->last - node->first + 1, MAX_BREADTH) : 0;
}

void blocker_describe_hit(const BlockerHit *hit, const char *witness)
{
    SurveyedBlocker *blocker = hit->blocker;
    const Graph *graph = hit->trace->graph;
    Value condition = wanted_condition(hit);
    g_autoptr(GArray) offsets = offsets_read_by(graph, &condition.node, 1, MAX_DESCRIBED_NODES);
    g_free(blocker->condition);
    g_free(blocker->bytes);
    g_free(blocker->witness);
    blocker->condition = expr_text(graph, condition);
    blocker->bytes = offsets->len ? offsets_text(offsets) : g_strdup("length");
    blocker->witness = g_strdup(witness);
    blocker->bits = offsets->len ? literals_equated_bits(graph, condition) : 0;
    blocker->difficulty = literals_difficulty(graph, condition);
    blocker->tags = condition_tags_at(hit->trace, hit->index);
    blocker->breadth = hit_breadth(hit);
    blocker->in_runtime = trace_site(hit->trace, trace_event(hit->trace, hit->index))->in_runtime;
}

typedef struct {
    Survey *survey;
    const Trace *trace;
    GHashTable *reported; /* of SurveyedBlocker */
    BlockerHitFunc func;
    void *data;
} Scan;

static void report_side(const Scan *scan, unsigned index, const Side *side, bool last_check)
{
    if (!side->destination || survey_has_taken(scan->survey, side))
        return;
    BlockerHit hit = {survey_blocker(scan->survey, side), scan->trace, index, last_check};
    hit.blocker->last_check |= last_check;
    if (g_hash_table_add(scan->reported, hit.blocker))
        scan->func(&hit, scan->data);
}

static void report_event(const Scan *scan, unsigned index, bool last_check)
{
    const Event *event = trace_event(scan->trace, index);
    g_autoptr(GArray) alternatives = trace_alternatives(scan->trace, event);
    for (unsigned i = 0; i < alternatives->len; i++) {
        Side side = side_of(scan->trace, event, g_array_index(alternatives, Place, i));
        /* A run's last check counts even when earlier passes in its bucket went the other way. */
        if (last_check && survey_has_taken(scan->survey, &side))
            side.bucket = SIDE_BUCKETS + (uint64_t)event->pass;
        if (!event_needs_new_edge(event) ||
            !(survey_has_edge(scan->survey, side.place, side.destination) || is_tested_again(scan->trace, index)))
            report_side(scan, index, &side, last_check);
    }
}

/* Text, or a constant that is too large to be a loop's count. */
static bool equates_a_word(const Trace *trace, const Event *event, Place destination)
{
    g_autoptr(GArray) literals = literals_of(trace->graph, trace_condition_for(trace, event, destination));
    const Literal *first = literals->len ? &g_array_index(literals, Literal, 0) : NULL;
    return first && literal_is_equation(first) && !first->right.node && value_reads_bytes(trace->graph, first->left) &&
           (literals->len > 1 || (first->right.bits > LARGEST_COUNT &&
                                  (-first->right.bits & width_mask(first->right.width)) > LARGEST_COUNT));
}

/* A loop that seeks one word in a table hides as many paths as the table has entries, whatever the buckets say. */
static void report_entries(const Scan *scan)
{
    const Trace *trace = scan->trace;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) missed = g_array_new(false, false, sizeof(unsigned));
    for (unsigned i = 0; i < trace->events->len; i++) {
        const Event *event = trace_event(trace, i);
        if (event->entry < LOOP_BUCKET || event->entry == UINT8_MAX || event->kind != EVENT_BRANCH || event->sampled ||
            trace_site(trace, event)->in_runtime ||
            !g_hash_table_add(seen, GSIZE_TO_POINTER((gsize)event->site << 9 | event->entry * 2u | event->side)))
            continue;
        Side side = side_of_entry(trace, event, trace_destination(trace, event));
        if (equates_a_word(trace, event, side.destination))
            g_hash_table_add(scan->survey->entries, g_memdup2(&side, sizeof side));
        else if (equates_a_word(trace, event, 0))
            g_array_append_val(missed, i);
    }
    for (unsigned i = 0; i < missed->len; i++) {
        unsigned index = g_array_index(missed, unsigned, i);
        const Event *event = trace_event(trace, index);
        Side side = side_of_entry(trace, event, trace_other_side(trace, event));
        report_side(scan, index, &side, false);
    }
}

static bool fails_equation(const Trace *trace, const Event *event)
{
    return event->kind == EVENT_BRANCH &&
           value_reads_bytes(trace->graph, graph_value(trace->graph, event->condition)) &&
           literals_equated_bits(trace->graph, trace_condition_for(trace, event, 0)) > 0;
}

static bool fails_stored_value(const Trace *trace, const Event *event)
{
    Value wanted = trace_condition_for(trace, event, 0);
    return literals_difficulty(trace->graph, wanted) == DIFFICULTY_STORED &&
           (literals_equated_bits(trace->graph, wanted) > 8 || graph_node(trace->graph, wanted.node)->depth > 2);
}

static bool compares_stored_checksum(const Trace *trace, const Event *event)
{
    return condition_checksum_shape(trace->graph, trace_condition_for(trace, event, 0)) == SHAPE_STORED_CHECKSUM;
}

/* A status code is tested again by each caller that it returns to. Only the first of those tests can be negated. */
static unsigned first_test_of(const Trace *trace, unsigned index)
{
    unsigned first = index;
    for (unsigned i = index; i-- > 0 && index - i < LAST_CHECK_REACH;) {
        const Event *event = trace_event(trace, i);
        if (event->kind == EVENT_BRANCH && event->condition == trace_event(trace, index)->condition)
            first = i;
    }
    return first;
}

/*
 * The last decision of the user's code and the last equation that failed. Error handling makes decisions of its
 * own, so the last failed comparison with a stored value counts too. One with a constant may still be such a decision,
 * so a checksum that failed before it counts as well.
 */
static void report_last_checks(const Scan *scan)
{
    const Trace *trace = scan->trace;
    bool seen_own = false, seen_failed = false, seen_stored = false;
    for (unsigned i = trace->events->len, looked = 0; i-- > 0 && looked < LAST_CHECK_REACH;) {
        const Event *event = trace_event(trace, i);
        if (!event_steers(event))
            continue;
        bool own = !trace_site(trace, event)->in_runtime, failed = (own || !seen_own) && fails_equation(trace, event);
        bool stored = failed && fails_stored_value(trace, event);
        /* The end of a loop over the whole input is no check. */
        bool loop_end = !failed && bucket_of_pass(event->pass) > LOOP_BUCKET;
        bool is_checksum = stored && compares_stored_checksum(trace, event);
        if (seen_stored ? is_checksum : stored || (failed && !seen_failed) || (own && !seen_own && !loop_end))
            report_event(scan, stored ? first_test_of(trace, i) : i, true);
        if (is_checksum)
            return;
        seen_stored |= stored;
        seen_own |= own;
        seen_failed |= failed;
        looked += own;
    }
}

static bool turns_on_a_longer_input(const Trace *trace, const Event *event)
{
    g_autoptr(GArray) free = g_array_append_vals(offsets_new(), &(uint32_t){SLICE_LENGTH}, 1);
    g_autoptr(Slice) slice = slice_new(trace->graph, free);
    StepId holds = slice_add(slice, graph_value(trace->graph, event->condition));
    slice_values(slice)[0] = g_bytes_get_size(trace->input) + SHORT_READ_REACH;
    slice_evaluate(slice, slice->computed);
    return !slice_values(slice)[holds];
}

/* When fread() meets the end of the input, its caller sees only a constant; the branch to take is inside libc. */
static void report_short_read(const Scan *scan)
{
    const Trace *trace = scan->trace;
    unsigned start = trace->events->len;
    while (
        start > 0 && trace->events->len - start < LAST_CHECK_REACH &&
        (!event_steers(trace_event(trace, start - 1)) || trace_site(trace, trace_event(trace, start - 1))->in_runtime))
        start--;
    for (unsigned i = start; i < trace->events->len; i++) {
        const Event *event = trace_event(trace, i);
        if (event->kind == EVENT_BRANCH && trace_site(trace, event)->caller &&
            !value_reads_bytes(trace->graph, graph_value(trace->graph, event->condition)) &&
            turns_on_a_longer_input(trace, event)) {
            report_event(scan, i, bucket_of_pass(event->pass) <= LOOP_BUCKET);
            return;
        }
    }
}

void survey_add(Survey *survey, const Trace *trace, BlockerHitFunc func, void *data)
{
    for (unsigned i = 0; i < trace->visits->len; i++) {
        const Visit *visit = &g_array_index(trace->visits, Visit, i);
        g_hash_table_add(survey->covered, GSIZE_TO_POINTER(visit->place));
        add_edge(survey, visit->place, visit->destinations[0]);
        add_edge(survey, visit->place, visit->destinations[1]);
    }
    for (unsigned i = 0; i < trace->events->len; i++) {
        if (event_may_be_blocker(trace_event(trace, i)))
            note_taken(survey, trace, trace_event(trace, i));
    }
    g_autoptr(GHashTable) reported = g_hash_table_new(NULL, NULL);
    Scan scan = {survey, trace, reported, func, data};
    if (trace->ending == ENDING_EXITED) {
        report_last_checks(&scan);
        report_short_read(&scan);
    }
    report_entries(&scan);
    /* Elsewhere, the branches of the runtime are only conditions to keep. */
    for (unsigned i = 0; i < trace->events->len; i++) {
        const Event *event = trace_event(trace, i);
        if (event_may_be_blocker(event) && !trace_site(trace, event)->in_runtime && is_first_of_bucket(event) &&
            (event->kind != EVENT_SELECT || event->pass == 1))
            report_event(&scan, i, false);
    }
}

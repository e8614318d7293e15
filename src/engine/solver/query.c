#include "engine/solver/query.h"

#include "engine/expr/checksum_shape.h"

enum { RANDOM_SEED = 1, WORK_BETWEEN_CLOCK_READS = 1 << 18, EVALUATION_OVERHEAD = 8, WORK_TO_TIDY = 1 << 24 };
enum { FEW_BYTES = 2 };

static void add_check(Query *query, Value left, Value right)
{
    Slice *slice = query->slice;
    Check check = {slice_add(slice, left), slice_add(slice, right)};
    if (slice_step(slice, check.left)->op == OP_CONST)
        check = (Check){check.right, check.left};
    if (slice_step(slice, check.left)->op != OP_CONST)
        g_array_append_val(query->checks, check);
    else
        query->hopeless |= left.bits != right.bits;
}

static void add_path(Query *query, const Problem *problem, enum keeping keeping)
{
    const Graph *graph = problem->graph;
    for (unsigned i = 0; i < problem->path->len; i++) {
        const Literal *literal = &g_array_index(problem->path, Literal, i);
        Node bounds = literal_bounds(graph, literal);
        bool is_kept = keeping == KEEP_ALL || (keeping == KEEP_BUT_LONG_CHECKSUMS && is_short_computation(&bounds));
        if (offsets_touch(query->slice->free, &bounds) && (is_kept || !literal_is_checksum(graph, literal)))
            add_check(query, literal->left, literal->right);
    }
    /* An address that was concretised must keep its value. Adding one may bring up further ones. */
    g_autoptr(GHashTable) pinned = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; !problem->moves_bytes && i < query->slice->pins->len; i++) {
        Value address = graph_value(graph, g_array_index(query->slice->pins, NodeId, i));
        if (g_hash_table_add(pinned, GUINT_TO_POINTER(address.node)))
            add_check(query, address, constant(address.bits, address.width));
    }
}

Query *query_new(Problem *problem, const GArray *free_offsets, enum keeping keeping)
{
    const uint8_t *input = g_bytes_get_data(problem->trace->input, NULL);
    Query *query = g_new0(Query, 1);
    query->slice = slice_new(problem->graph, free_offsets);
    query->count = free_offsets->len;
    query->checks = g_array_new(false, false, sizeof(Check));
    query->random = g_rand_new_with_seed(RANDOM_SEED);
    query->budget = (Budget){EFFORT_FULL, G_MAXDOUBLE};
    query->domains = g_new(Domain, query->count);
    for (unsigned i = 0; i < query->count; i++) {
        if (keeping == KEEP_NONE)
            domain_fill(&query->domains[i], input[offsets_at(free_offsets, i)]);
        else
            query->domains[i] = *problem_domain(problem, offsets_at(free_offsets, i));
    }
    for (unsigned i = 0; i < problem->literals->len; i++)
        add_check(query, g_array_index(problem->literals, Literal, i).left,
                  g_array_index(problem->literals, Literal, i).right);
    query->goal_count = query->checks->len;
    query->hopeless |= query->goal_count == 0;
    if (keeping != KEEP_NONE && !query->hopeless)
        add_path(query, problem, keeping);
    query->values = slice_values(query->slice);
    query_reset(query);
    return query;
}

void query_free(Query *query)
{
    if (!query)
        return;
    slice_free(query->slice);
    g_array_unref(query->checks);
    g_rand_free(query->random);
    g_free(query->domains);
    g_free(query);
}

void query_evaluate(Query *query, const GArray *steps)
{
    int64_t before = query->work;
    slice_evaluate(query->slice, steps);
    query->work -= steps->len + EVALUATION_OVERHEAD;
    if (before / WORK_BETWEEN_CLOCK_READS != query->work / WORK_BETWEEN_CLOCK_READS && budget_is_spent(query->budget))
        query->work = 0;
}

bool query_holds(Query *query)
{
    query_evaluate(query, query->slice->computed);
    for (unsigned i = 0; i < query->checks->len; i++) {
        if (query->values[query_check(query, i)->left] != query->values[query_check(query, i)->right])
            return false;
    }
    for (unsigned i = 0; i < query->count; i++) {
        if (!query->domains[i].allows[query->values[i]])
            return false;
    }
    return !query->slice->outside_table;
}

GArray *query_steps_for(const Query *query, const GArray *checks)
{
    return slice_steps_for(query->slice, (const StepId *)(void *)checks->data, 2 * (size_t)checks->len);
}

void query_reset(Query *query)
{
    for (unsigned i = 0; i < query->count; i++)
        query->values[i] = query->domains[i].members[0];
}

void query_randomise(Query *query)
{
    for (unsigned i = 0; i < query->count; i++)
        query->values[i] = query->domains[i].members[g_rand_int(query->random) % query->domains[i].count];
}

static void restore_bits(Query *query, unsigned index, uint8_t original, unsigned mask)
{
    uint64_t found = query->values[index];
    query->values[index] ^= (found ^ original) & mask;
    if (query->values[index] != found && !(query_has_work(query) && query_holds(query)))
        query->values[index] = found;
}

GBytes *query_answer(Query *query, GBytes *input)
{
    size_t size;
    const uint8_t *original = g_bytes_get_data(input, &size);
    uint8_t *bytes = g_memdup2(original, size);
    query->work = MIN(WORK_TO_TIDY, 4 * (int64_t)budget_limits(query->budget)->work);
    for (unsigned i = 0; i < query->count; i++) {
        uint32_t offset = offsets_at(query->slice->free, i);
        restore_bits(query, i, original[offset], UINT8_MAX);
        /* The other bits of a byte may be other fields. */
        for (unsigned bit = 0; query->count <= FEW_BYTES && bit < 8; bit++)
            restore_bits(query, i, original[offset], 1u << bit);
        bytes[offset] = (uint8_t)query->values[i];
    }
    return g_bytes_new_take(bytes, size);
}

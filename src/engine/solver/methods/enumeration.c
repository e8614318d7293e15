/* Backtracking with backjumping: tries the values of each byte, and tests a check as soon as its last byte is set. */
#include "engine/solver/methods/methods.h"

typedef struct {
    Query *query;
    GPtrArray *steps, *checks; /* for each byte, those that read no later one */
} Enumeration;

static GPtrArray *lists_new(unsigned count, unsigned element_size)
{
    GPtrArray *lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    while (count--)
        g_ptr_array_add(lists, g_array_new(false, false, element_size));
    return lists;
}

static Step check_bounds(const Query *query, const Check *check)
{
    const Step *left = slice_step(query->slice, check->left), *right = slice_step(query->slice, check->right);
    return (Step){.first = MIN(left->first, right->first), .last = MAX(left->last, right->last)};
}

/* The first byte that a failing check reads; the count of bytes if none fails. */
static unsigned first_to_blame(const Enumeration *e, unsigned byte)
{
    const Query *query = e->query;
    const GArray *checks = e->checks->pdata[byte];
    query_evaluate(e->query, e->steps->pdata[byte]);
    for (unsigned i = 0; i < checks->len; i++) {
        const Check *check = &g_array_index(checks, Check, i);
        if (query->values[check->left] != query->values[check->right])
            return check_bounds(query, check).first;
    }
    return query->slice->outside_table ? 0 : query->count;
}

/* On failure, no change of the bytes before *blamed can help. */
static enum verdict enumerate_from(const Enumeration *e, unsigned byte, unsigned *blamed)
{
    Query *query = e->query;
    if (byte == query->count)
        return VERDICT_FOUND;
    const Domain *domain = &query->domains[byte];
    *blamed = byte;
    for (unsigned m = 0; m < domain->count; m++) {
        if (!query_has_work(query))
            return VERDICT_UNKNOWN;
        query->values[byte] = domain->members[m];
        unsigned first = first_to_blame(e, byte);
        enum verdict verdict = first == query->count ? enumerate_from(e, byte + 1, &first) : VERDICT_IMPOSSIBLE;
        if (verdict != VERDICT_IMPOSSIBLE)
            return verdict;
        if (first > byte) {
            *blamed = first;
            break;
        }
        *blamed = MIN(*blamed, first);
    }
    return VERDICT_IMPOSSIBLE;
}

enum verdict solve_by_enumeration(Query *query)
{
    g_autoptr(GPtrArray) steps = lists_new(query->count, sizeof(StepId)),
                         checks = lists_new(query->count, sizeof(Check));
    for (unsigned i = 0; i < query->slice->computed->len; i++) {
        StepId id = g_array_index(query->slice->computed, StepId, i);
        g_array_append_val(steps->pdata[slice_step(query->slice, id)->last], id);
    }
    for (unsigned i = 0; i < query->checks->len; i++)
        g_array_append_vals(checks->pdata[check_bounds(query, query_check(query, i)).last], query_check(query, i), 1);
    unsigned blamed;
    return enumerate_from(&(Enumeration){query, steps, checks}, 0, &blamed);
}

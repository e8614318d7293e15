/* Gaussian elimination for equations that are affine over GF(2), such as CRCs, however the program computes them. */
#include <string.h>

#include "engine/solver/methods/gf2_basis.h"
#include "engine/solver/methods/methods.h"

enum { AFFINITY_TRIALS = 6, MAX_EQUATIONS = 512, ANSWERS_TRIED = 256 };

typedef struct {
    Query *query;
    GArray *checks, *steps;
    uint8_t *masks; /* the bits of each byte that may flip, in any combination */
} System;

static uint8_t flippable_bits(const Domain *domain)
{
    uint8_t mask = 0;
    for (unsigned bit = 1; bit < 256; bit <<= 1) {
        bool closed = true;
        for (unsigned flips = 0; flips <= mask && closed; flips++)
            closed = (flips & ~mask) || domain->allows[domain->members[0] ^ flips ^ bit];
        mask |= closed ? bit : 0;
    }
    return mask;
}

/* XORs into `row` how far each equation is from holding once these bits are flipped. */
static void add_residuals(const System *system, const uint8_t *flips, uint64_t *row)
{
    Query *query = system->query;
    for (unsigned i = 0; i < query->count; i++)
        query->values[i] = query->domains[i].members[0] ^ flips[i];
    query_evaluate(query, system->steps);
    for (unsigned i = 0; i < system->checks->len; i++) {
        const Check *check = &g_array_index(system->checks, Check, i);
        row[i] ^= query->values[check->left] ^ query->values[check->right];
    }
}

/* Keeps the checks for which f(0) ^ f(x) ^ f(y) ^ f(x ^ y) is 0. Returns whether any of the goal's are among them. */
static bool keep_affine(System *system)
{
    Query *query = system->query;
    size_t count = query->count;
    g_autofree uint64_t *sums = g_new0(uint64_t, system->checks->len);
    g_autofree bool *nonlinear = g_new0(bool, system->checks->len);
    g_autofree uint8_t *flips = g_malloc0(4 * count);
    for (unsigned trial = 0; trial < AFFINITY_TRIALS; trial++) {
        for (size_t i = 0; i < count; i++) {
            flips[count + i] = (uint8_t)(g_rand_int(query->random) & system->masks[i]);
            flips[2 * count + i] = (uint8_t)(g_rand_int(query->random) & system->masks[i]);
            flips[3 * count + i] = flips[count + i] ^ flips[2 * count + i];
        }
        for (size_t corner = 0; corner < 4; corner++)
            add_residuals(system, flips + corner * count, sums);
        for (unsigned i = 0; i < system->checks->len; i++)
            nonlinear[i] |= sums[i] != 0;
    }
    bool any_goal = false;
    g_array_set_size(system->checks, 0);
    for (unsigned i = 0; i < query->checks->len && system->checks->len < MAX_EQUATIONS; i++) {
        if (!nonlinear[i])
            g_array_append_vals(system->checks, query_check(query, i), 1);
        else if (i < query->goal_count && check_is_equation(query, query_check(query, i)))
            return false;
        any_goal |= !nonlinear[i] && i < query->goal_count;
    }
    return any_goal;
}

static bool try_flips(Query *query, const uint64_t *tag)
{
    for (unsigned i = 0; i < query->count; i++)
        query->values[i] = query->domains[i].members[0] ^ (uint8_t)(tag[i / 8] >> 8 * (i % 8));
    return query_holds(query);
}

static enum verdict eliminate(const System *system)
{
    Query *query = system->query;
    size_t words = system->checks->len, tag_words = (query->count + 7) / 8, length = words + tag_words;
    g_autoptr(Basis) basis = basis_new((unsigned)words, (unsigned)tag_words);
    g_autoptr(GArray) neutral = g_array_new(false, false, sizeof(uint64_t)); /* tags of flips that change nothing */
    g_autofree uint64_t *answer = g_new0(uint64_t, length), *row = g_new(uint64_t, length);
    g_autofree uint8_t *flips = g_malloc0(query->count);
    add_residuals(system, flips, answer);
    /* From the last byte, so that the answer changes the end, where check words lie. */
    for (unsigned bit = 8 * query->count; bit-- > 0 && query_has_work(query);) {
        flips[bit / 8] = (uint8_t)(1u << bit % 8 & system->masks[bit / 8]);
        if (!flips[bit / 8])
            continue;
        memcpy(row, answer, length * sizeof *row);
        add_residuals(system, flips, row);
        flips[bit / 8] = 0;
        row[words + bit / 64] = UINT64_C(1) << bit % 64;
        if (!basis_add(basis, row))
            g_array_append_vals(neutral, row + words, (unsigned)tag_words);
    }
    if (!basis_reduce(basis, answer))
        return VERDICT_UNKNOWN;
    /* The other checks may hold for some other solution of the system. */
    for (unsigned trial = 0; trial < ANSWERS_TRIED; trial++) {
        if (try_flips(query, answer + words))
            return VERDICT_FOUND;
        if (neutral->len == 0 || !query_has_work(query))
            break;
        size_t pick = g_rand_int(query->random) % (neutral->len / tag_words);
        for (size_t word = 0; word < tag_words; word++)
            answer[words + word] ^= g_array_index(neutral, uint64_t, (pick * tag_words) + word);
    }
    return VERDICT_UNKNOWN;
}

static enum verdict solve_within(Query *query, uint8_t *masks)
{
    g_autoptr(GArray) checks = g_array_copy(query->checks);
    System system = {query, checks, query->slice->computed, masks};
    if (!keep_affine(&system))
        return VERDICT_UNKNOWN;
    g_autoptr(GArray) steps = query_steps_for(query, checks);
    system.steps = steps;
    return eliminate(&system);
}

enum verdict solve_by_elimination(Query *query)
{
    g_autofree uint8_t *masks = g_malloc(query->count);
    bool restricted = false;
    for (unsigned i = 0; i < query->count; i++) {
        masks[i] = flippable_bits(&query->domains[i]);
        restricted |= masks[i] != UINT8_MAX && query->domains[i].count > 1;
    }
    enum verdict verdict = solve_within(query, masks);
    if (verdict == VERDICT_FOUND || !restricted)
        return verdict;
    for (unsigned i = 0; i < query->count; i++)
        masks[i] = query->domains[i].count > 1 ? UINT8_MAX : 0;
    return solve_within(query, masks);
}

/*
 * Equations modulo a power of two. In sums and products, no bit depends on a higher one, so an answer can be built
 * from the lowest bit up (Hensel lifting). Which input bits decide which level is found by evaluation.
 */
#include "engine/solver/methods/methods.h"

enum { LEVELS = 64, SAMPLES = 8, MAX_BITS_ON_A_LEVEL = 24, TRIES_ON_A_LEVEL = 64, MAX_BYTES = 64, FIRST_RUN = 2000 };

typedef struct {
    Query *query;
    GArray *equations, *steps;
    uint8_t masks[LEVELS + 1][MAX_BYTES]; /* of each byte, the bits that first matter at each level */
    uint8_t decided[LEVELS + 1][MAX_BYTES];
    unsigned counts[LEVELS + 1];
    unsigned tries; /* left before starting over */
    bool from_present;
} Lifting;

static uint64_t residual(const Lifting *lifting, unsigned index)
{
    const Check *check = &g_array_index(lifting->equations, Check, index);
    const Query *query = lifting->query;
    return (query->values[check->left] - query->values[check->right]) &
           width_mask(slice_step(query->slice, check->left)->width);
}

static uint64_t wrong_bits(const Lifting *lifting)
{
    uint64_t wrong = 0;
    query_evaluate(lifting->query, lifting->steps);
    for (unsigned i = 0; i < lifting->equations->len; i++)
        wrong |= residual(lifting, i);
    return wrong;
}

/* For each input bit, the bits of the residuals that flipping it was seen to change. */
static void sample_influence(const Lifting *lifting, uint64_t *influence)
{
    Query *query = lifting->query;
    g_autofree uint64_t *before = g_new(uint64_t, lifting->equations->len);
    query_randomise(query);
    query_evaluate(query, lifting->steps);
    for (unsigned i = 0; i < lifting->equations->len; i++)
        before[i] = residual(lifting, i);
    for (unsigned bit = 0; bit < 8 * query->count && query_has_work(query); bit++) {
        if (query->domains[bit / 8].count == 1)
            continue;
        query->values[bit / 8] ^= 1u << bit % 8;
        query_evaluate(query, lifting->steps);
        query->values[bit / 8] ^= 1u << bit % 8;
        for (unsigned i = 0; i < lifting->equations->len; i++)
            influence[bit] |= before[i] ^ residual(lifting, i);
    }
}

/* False if the lowest bits depend on too much, as in a hash. */
static bool find_levels(Lifting *lifting)
{
    Query *query = lifting->query;
    uint64_t influence[8 * MAX_BYTES] = {0};
    for (unsigned sample = 0; sample < SAMPLES; sample++)
        sample_influence(lifting, influence);
    unsigned bits = 0, levels = 0;
    for (unsigned bit = 0; bit < 8 * query->count; bit++) {
        unsigned level = influence[bit] ? (unsigned)__builtin_ctzll(influence[bit]) : LEVELS;
        lifting->masks[level][bit / 8] |= (uint8_t)(1u << bit % 8);
        for (unsigned above = level + 1; above <= LEVELS; above++)
            lifting->decided[above][bit / 8] |= (uint8_t)(1u << bit % 8);
        levels += lifting->counts[level]++ == 0 && level < LEVELS;
        bits += level < LEVELS;
    }
    return levels > 0 && (bits <= levels * (MAX_BITS_ON_A_LEVEL / 4) || levels >= MAX_BITS_ON_A_LEVEL / 2);
}

/* Gives the byte an allowed value that agrees with it on these bits. */
static bool complete(Query *query, unsigned index, uint8_t fixed)
{
    const Domain *domain = &query->domains[index];
    uint64_t *byte = &query->values[index];
    for (unsigned i = 0; !domain->allows[*byte] && i < domain->count; i++) {
        if (((domain->members[i] ^ *byte) & fixed) == 0)
            *byte = domain->members[i];
    }
    return domain->allows[*byte];
}

/* Deals the choice's bits out to the level's, as flips of the present input. */
static bool choose(const Lifting *lifting, unsigned level, uint64_t choice)
{
    Query *query = lifting->query;
    for (unsigned i = 0; i < query->count; i++) {
        uint8_t mask = lifting->masks[level][i];
        if (!mask)
            continue;
        query->values[i] = (query->values[i] & ~(uint64_t)mask) | (query->domains[i].members[0] & mask);
        for (unsigned bits = mask; bits; bits &= bits - 1, choice >>= 1)
            query->values[i] ^= choice & 1 ? bits & (0 - bits) : 0;
        if (!complete(query, i, mask | lifting->decided[level][i]))
            return false;
    }
    return true;
}

static bool lift_from(Lifting *lifting, unsigned level)
{
    Query *query = lifting->query;
    if (level == LEVELS)
        return query_holds(query);
    unsigned next = level + 1;
    while (next < LEVELS && lifting->counts[next] == 0)
        next++;
    bool few = lifting->counts[level] <= 6;
    unsigned tries = few ? 1u << lifting->counts[level] : TRIES_ON_A_LEVEL;
    uint64_t start = lifting->from_present ? 0 : g_rand_int(query->random);
    for (unsigned i = 0; i < tries && lifting->tries > 0; i++) {
        lifting->tries--;
        uint64_t choice = few || i == 0 ? start ^ i : g_rand_int(query->random);
        if (choose(lifting, level, choice) && (wrong_bits(lifting) & width_mask(next)) == 0 && lift_from(lifting, next))
            return true;
    }
    return false;
}

enum verdict solve_by_lifting(Query *query)
{
    g_autoptr(GArray) equations = g_array_new(false, false, sizeof(Check));
    for (unsigned i = 0; i < query->checks->len; i++) {
        if (check_is_equation(query, query_check(query, i)))
            g_array_append_vals(equations, query_check(query, i), 1);
        else if (i + 1 == query->goal_count && equations->len == 0)
            return VERDICT_UNKNOWN;
    }
    g_autoptr(GArray) steps = query_steps_for(query, equations);
    g_autofree Lifting *lifting = g_new0(Lifting, 1);
    *lifting = (Lifting){.query = query, .equations = equations, .steps = steps, .from_present = true};
    if (query->count > MAX_BYTES || !find_levels(lifting))
        return VERDICT_UNKNOWN;
    for (unsigned run = 1; query_has_work(query); run++) {
        /* Restarts as in SAT solvers: an early choice can doom a run, so most runs are short and a few are long. */
        lifting->tries = FIRST_RUN * (run & (0 - run));
        query->work -= FIRST_RUN;
        query_reset(query);
        if (lift_from(lifting, 0))
            return VERDICT_FOUND;
        if (lifting->tries > 0 && run >= 8)
            break; /* searched to the end, again and again */
        lifting->from_present = false;
    }
    return VERDICT_UNKNOWN;
}

/*
 * Mutates just the bytes that a branch reads (as in FairFuzz and Angora). The solver gives the nearest value that takes
 * the branch, but the code behind it may want a far one, and a branch may depend on those bytes in ways that no
 * expression shows.
 */
#include "engine/search/loop/input_resizing.h"
#include "engine/search/tactics/tactics.h"

#define METHOD "focused mutation"
enum { MAX_STEP = 16, MUTANTS_FOR_NEW_EDGE = 4 };

static uint8_t mutated_byte(GRand *random, uint8_t byte)
{
    static const uint8_t boundaries[] = {0, 1, 2, 3, 4, 8, 16, 32, 64, 0x7F, 0x80, 0xFF};
    switch (g_rand_int_range(random, 0, 4)) {
    case 0:
        return boundaries[g_rand_int_range(random, 0, G_N_ELEMENTS(boundaries))];
    case 1:
        return (uint8_t)(byte + g_rand_int_range(random, -MAX_STEP, MAX_STEP + 1));
    case 2:
        return byte ^ (uint8_t)(1u << g_rand_int_range(random, 0, 8));
    default:
        return (uint8_t)g_rand_int(random);
    }
}

static GBytes *mutated(GRand *random, GBytes *input, const GArray *offsets)
{
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(input, &size);
    uint32_t offset = offsets_at(offsets, (unsigned)g_rand_int_range(random, 0, (int)offsets->len));
    size_t length = (size_t)g_rand_int_range(random, 1, 2 << g_rand_int_range(random, 0, 5));
    size_t from = (size_t)g_rand_int_range(random, 0, (int)size);
    switch (g_rand_int_range(random, 0, 8)) {
    case 0:
        return resize_replacing(input, offset, MIN(length, size - offset), "", 0);
    case 1:
        return resize_replacing(input, offset, 0, bytes + from, MIN(length, size - from));
    default:
        break;
    }
    uint8_t *changed = g_memdup2(bytes, size);
    for (int changes = g_rand_int_range(random, 0, 2); changes >= 0; changes--) {
        changed[offset] = mutated_byte(random, changed[offset]);
        offset = offsets_at(offsets, (unsigned)g_rand_int_range(random, 0, (int)offsets->len));
    }
    return g_bytes_new_take(changed, size);
}

bool tactic_mutate_bytes(TacticInput *input)
{
    const Negation *negation = &input->attempt.negation;
    const Trace *trace = negation->trace;
    g_autoptr(GArray) offsets =
        offsets_read_soon(trace->graph, &trace_event(trace, negation->index)->condition, 1, PATH_INDEX_MAX_NODES);
    bool stopped = false;
    for (int left = input->is_new ? MUTANTS_FOR_NEW_EDGE : 1; offsets && offsets->len && left > 0 && !stopped; left--) {
        g_autoptr(GBytes) candidate = mutated(input->random, trace->input, offsets);
        stopped = candidate && tactic_offer(input, candidate, METHOD);
    }
    return stopped;
}

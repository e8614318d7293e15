/* Joins two solutions, for a check that needs the state which another check sets. */
#include "engine/search/tactics/tactics.h"
#include "engine/trace/divergence.h"

/* The first input followed by the second; NULL if that is too large. */
static GBytes *joined(GBytes *first, GBytes *second)
{
    size_t first_size, second_size;
    const uint8_t *a = g_bytes_get_data(first, &first_size), *b = g_bytes_get_data(second, &second_size);
    if (first_size + second_size > TARGET_MAX_INPUT_BYTES)
        return NULL;
    GByteArray *both = g_byte_array_append(g_byte_array_new(), a, (unsigned)first_size);
    return g_byte_array_free_to_bytes(g_byte_array_append(both, b, (unsigned)second_size));
}

/* The first input with the changes that made the second from its parent; NULL if they do not fit. */
static GBytes *overlaid(GBytes *first, const SpliceInput *second)
{
    size_t first_size, second_size;
    const uint8_t *a = g_bytes_get_data(first, &first_size), *b = g_bytes_get_data(second->input, &second_size);
    if (!second->parent || g_bytes_get_size(second->parent) != second_size || second_size > first_size)
        return NULL;
    g_autoptr(GArray) changed = offsets_changed(second->parent, second->input);
    uint8_t *bytes = g_memdup2(a, first_size);
    for (unsigned i = 0; i < changed->len; i++)
        bytes[offsets_at(changed, i)] = b[offsets_at(changed, i)];
    return g_bytes_new_take(bytes, first_size);
}

bool tactic_splice(TacticInput *input)
{
    g_autoptr(GBytes) sequence = joined(input->pair[0]->input, input->pair[1]->input);
    g_autoptr(GBytes) overlay = overlaid(input->pair[0]->input, input->pair[1]);
    return (sequence && tactic_offer(input, sequence, "splice")) || (overlay && tactic_offer(input, overlay, "splice"));
}

#include "engine/search/splice.h"

#include "engine/expr/offsets.h"
#include "engine/trace/divergence.h"

GPtrArray *splice_pieces(const SpliceInput *first, const SpliceInput *second)
{
    GPtrArray *splices = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    size_t first_size, second_size;
    const uint8_t *a = g_bytes_get_data(first->input, &first_size), *b = g_bytes_get_data(second->input, &second_size);
    if (first_size + second_size <= TARGET_MAX_INPUT_BYTES) {
        GByteArray *joined = g_byte_array_append(g_byte_array_new(), a, (unsigned)first_size);
        g_ptr_array_add(splices, g_byte_array_free_to_bytes(g_byte_array_append(joined, b, (unsigned)second_size)));
    }
    if (second->parent && g_bytes_get_size(second->parent) == second_size && second_size <= first_size) {
        g_autoptr(GArray) changed = offsets_changed(second->parent, second->input);
        uint8_t *overlaid = g_memdup2(a, first_size);
        for (unsigned i = 0; i < changed->len; i++)
            overlaid[offsets_at(changed, i)] = b[offsets_at(changed, i)];
        g_ptr_array_add(splices, g_bytes_new_take(overlaid, first_size));
    }
    return splices;
}

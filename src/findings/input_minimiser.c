#include "findings/input_minimiser.h"

#include <stdbool.h>
#include <stdint.h>

#include "common/base/duration.h"
#include "findings/pending_runs.h"

#define MOST_FIELDS_TRIED 3
#define FIELD_SEARCH_BYTES 4096
#define MOST_TRAILER_BYTES 32 /* that follow what a length counts, such as a digest */

typedef struct {
    size_t offset, width;
    bool is_big_endian;
} LengthField;

typedef struct {
    GBytes *best;
    double deadline;
    StillFailsFunc still_fails;
    void *data;
    GHashTable *tried;  /* the digests of all candidates */
    LengthField proven; /* the last field whose lowering kept the failure; its width is 0 if there is none */
} Minimiser;

static size_t byte_of(LengthField field, size_t significance)
{
    return field.offset + (field.is_big_endian ? field.width - 1 - significance : significance);
}

static uint64_t read_field(const uint8_t *bytes, LengthField field)
{
    uint64_t value = 0;
    for (size_t i = 0; i < field.width; i++)
        value |= (uint64_t)bytes[byte_of(field, i)] << (8 * i);
    return value;
}

static bool try_cut(Minimiser *minimiser, size_t start, size_t end, const LengthField *field)
{
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(minimiser->best, &size);
    GByteArray *rest = g_byte_array_sized_new((guint)size);
    g_byte_array_append(g_byte_array_append(rest, bytes, (guint)start), bytes + end, (guint)(size - end));
    for (size_t i = 0; field && i < field->width; i++)
        rest->data[byte_of(*field, i)] = (uint8_t)((read_field(bytes, *field) - (end - start)) >> (8 * i));
    g_autoptr(GBytes) candidate = g_byte_array_free_to_bytes(rest);
    g_autoptr(GBytes) failing =
        seconds_now() < minimiser->deadline && g_hash_table_add(minimiser->tried, input_digest(candidate))
            ? minimiser->still_fails(candidate, minimiser->data)
            : NULL;
    if (!failing || g_bytes_get_size(failing) >= size)
        return false;
    g_bytes_unref(minimiser->best);
    minimiser->best = g_steal_pointer(&failing);
    if (field)
        minimiser->proven = *field;
    else if (start < minimiser->proven.offset + minimiser->proven.width)
        minimiser->proven.width = 0;
    return true;
}

/* A single byte is too often such a number by chance, unless what it counts ends near the end of the input. */
static bool may_count(const uint8_t *bytes, size_t size, LengthField field, size_t start, size_t end)
{
    uint64_t value = read_field(bytes, field), reach = field.offset + field.width + value;
    return value >= end - start && value <= size && reach + MOST_TRAILER_BYTES >= (field.width == 1 ? size : end);
}

static bool try_cut_with_lengths(Minimiser *minimiser, size_t start, size_t end)
{
    static const LengthField shapes[] = {{0, 4, false}, {0, 4, true}, {0, 2, false}, {0, 2, true}, {0, 1, false}};
    size_t size, tried = 0;
    const uint8_t *bytes = g_bytes_get_data(minimiser->best, &size);
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        LengthField field = shapes[i];
        for (size_t back = field.width; back <= MIN(start, FIELD_SEARCH_BYTES) && tried < MOST_FIELDS_TRIED; back++) {
            field.offset = start - back;
            if (!may_count(bytes, size, field, start, end))
                continue;
            tried++;
            if (try_cut(minimiser, start, end, &field))
                return true;
        }
    }
    return false;
}

static void try_all_ways(Minimiser *minimiser, size_t start, size_t end)
{
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(minimiser->best, &size);
    LengthField field = minimiser->proven;
    bool is_counted = field.width && field.offset + field.width <= start && may_count(bytes, size, field, start, end);
    if (is_counted && try_cut(minimiser, start, end, &field))
        return;
    if (!try_cut(minimiser, start, end, NULL) && !is_counted)
        try_cut_with_lengths(minimiser, start, end);
}

static void cut_chunks(Minimiser *minimiser, size_t chunk)
{
    for (size_t end = g_bytes_get_size(minimiser->best); end > 0 && seconds_now() < minimiser->deadline;) {
        size_t start = end - MIN(chunk, end);
        /* AFL++ takes no empty input. */
        if (end - start < g_bytes_get_size(minimiser->best))
            try_all_ways(minimiser, start, end);
        end = MIN(start, g_bytes_get_size(minimiser->best));
    }
}

GBytes *input_minimise(GBytes *input, double deadline, StillFailsFunc still_fails, void *data)
{
    g_autoptr(GHashTable) tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Minimiser minimiser = {g_bytes_ref(input), deadline, still_fails, data, .tried = tried};
    for (size_t before = SIZE_MAX; g_bytes_get_size(minimiser.best) < before && seconds_now() < deadline;) {
        before = g_bytes_get_size(minimiser.best);
        for (size_t chunk = before > 1 ? (size_t)1 << (g_bit_storage(before - 1) - 1) : 0; chunk > 0; chunk /= 2)
            cut_chunks(&minimiser, chunk);
    }
    return minimiser.best;
}

#include "engine/search/loop/input_layout.h"

#include "engine/search/loop/input_resizing.h"

enum { MAX_GROWTH = 1 << 16 };

/* What lay from `start` to `end` becomes longer or shorter at its end. */
typedef struct {
    uint32_t start, end;
    int64_t growth;
    const LengthField *cause; /* NULL for a replacement */
} Edit;

void layout_clear(Layout *layout)
{
    g_clear_pointer(&layout->fields, g_array_unref);
}

/* Of two fields that measure the same bytes, the later is the inner. */
static int by_span(gconstpointer a, gconstpointer b)
{
    const LengthField *x = a, *y = b;
    int64_t order = ((int64_t)x->end - x->start) - ((int64_t)y->end - y->start);
    order = order ? order : (int64_t)y->offsets[0] - x->offsets[0];
    return (order > 0) - (order < 0);
}

const GArray *layout_fields(Layout *layout)
{
    if (!layout->fields) {
        layout->fields = find_length_fields(layout->trace);
        g_array_sort(layout->fields, by_span);
    }
    return layout->fields;
}

bool length_field_holds(const LengthField *outer, const LengthField *inner)
{
    return outer != inner && !length_field_is_offset(outer) && outer->start <= inner->offsets[0] &&
           inner->offsets[0] < outer->end && inner->size < outer->size;
}

static bool is_stretched_by(const LengthField *field, const Edit *edit)
{
    if (field->start < edit->end && edit->end < field->end)
        return true;
    /* The end is taken one too early where the last byte is looked at. Text that starts at a target does not move it.
     */
    if (!edit->cause)
        return field->start <= edit->start &&
               (edit->start < field->end || (edit->end == field->end && !length_field_is_offset(field)));
    return field->start <= edit->start && edit->end == field->end && by_span(edit->cause, field) < 0;
}

static int64_t growth_within(const LengthField *field, const Edit *edits, unsigned count)
{
    int64_t growth = 0;
    for (const Edit *edit = edits; edit < edits + count; edit++)
        growth += is_stretched_by(field, edit) ? edit->growth : 0;
    return growth;
}

/* Adds with carry, in whatever base the weights show. A field that cannot hold the sum is left alone. */
static void add_to_field(const LengthField *field, uint8_t *bytes, int64_t growth)
{
    uint8_t sums[LENGTH_FIELD_BYTES];
    int64_t carry = growth / field->weights[0], base = field->is_text ? 10 : UINT8_MAX + 1;
    for (unsigned i = 0; i < field->count; i++) {
        base = i + 1 < field->count ? CLAMP(field->weights[i + 1] / field->weights[i], 2, UINT8_MAX + 1) : base;
        int64_t byte = bytes[field->offsets[i]], digit = field->is_text ? byte - '0' : byte % base;
        int64_t next = ((digit + carry) % base + base) % base;
        sums[i] = (uint8_t)(byte - digit + next);
        carry = (digit + carry - next) / base;
    }
    for (unsigned i = 0; carry == 0 && growth % field->weights[0] == 0 && i < field->count; i++)
        bytes[field->offsets[i]] = sums[i];
}

static bool is_changed(const LengthField *field, const uint8_t *original, const uint8_t *bytes)
{
    for (unsigned i = 0; i < field->count; i++) {
        if (original[field->offsets[i]] != bytes[field->offsets[i]])
            return true;
    }
    return false;
}

/* Takes the bytes, which have the size of the trace's input, and gives the fields that no one has set the edits'
 * growth. */
static GBytes *with_fields_adjusted(Layout *layout, uint8_t *bytes, const Edit *edits, unsigned count)
{
    size_t size;
    const uint8_t *original = g_bytes_get_data(layout->trace->input, &size);
    const GArray *fields = layout_fields(layout);
    for (unsigned i = 0; i < fields->len; i++) {
        const LengthField *field = &g_array_index(fields, LengthField, i);
        if (!field->counts_records && !is_changed(field, original, bytes))
            add_to_field(field, bytes, growth_within(field, edits, count));
    }
    return g_bytes_new_take(bytes, size);
}

/* Takes the input. A decimal length before the edit may need more digits, or fewer. */
static GBytes *with_digits_for(Layout *layout, GBytes *taken, const Edit *edit)
{
    const char *original = g_bytes_get_data(layout->trace->input, NULL);
    const GArray *fields = layout_fields(layout);
    for (unsigned i = 0; i < fields->len; i++) {
        const LengthField *field = &g_array_index(fields, LengthField, i);
        uint32_t first = field->offsets[field->count - 1];
        if (!field->is_text || field->weights[0] != 1 || field->offsets[0] >= edit->start || original[first] == '0' ||
            first > field->offsets[0] || (field->count > 1 && field->weights[1] != 10) || !is_stretched_by(field, edit))
            continue;
        g_autofree char *digits = g_strdup_printf("%" G_GINT64_FORMAT, field->size + edit->growth);
        g_autoptr(GBytes) input = taken;
        return resize_replacing(input, first, field->count, digits, strlen(digits));
    }
    return taken;
}

GBytes *layout_replace(Layout *layout, size_t at, size_t count, const void *others, size_t other_count)
{
    GBytes *input = layout->trace->input;
    Edit edit = {(uint32_t)at, (uint32_t)(at + count), (int64_t)other_count - (int64_t)count, NULL};
    g_autoptr(GBytes) adjusted =
        edit.growth
            ? with_fields_adjusted(layout, g_memdup2(g_bytes_get_data(input, NULL), g_bytes_get_size(input)), &edit, 1)
            : g_bytes_ref(input);
    GBytes *replaced = resize_replacing(adjusted, at, count, others, other_count);
    return replaced && edit.growth ? with_digits_for(layout, replaced, &edit) : replaced;
}

static bool holds_records(Layout *layout, const LengthField *field)
{
    const GArray *fields = layout_fields(layout);
    for (unsigned i = 0; i < fields->len; i++) {
        if (length_field_holds(field, &g_array_index(fields, LengthField, i)))
            return true;
    }
    return false;
}

/* Takes the input. The edits after this one in the input have been made. */
static GBytes *with_edit(Layout *layout, GBytes *taken, const Edit *edit)
{
    g_autoptr(GBytes) input = taken;
    if (edit->growth < 0)
        return resize_replacing(input, (size_t)(edit->end + edit->growth), (size_t)-edit->growth, "", 0);
    const uint8_t *original = g_bytes_get_data(layout->trace->input, NULL);
    const LengthField *field = edit->cause;
    size_t present = MIN(field->size, field->end - field->start);
    size_t period = !field->counts_records && holds_records(layout, field) ? present : (size_t)field->weights[0];
    g_autofree uint8_t *filler = g_malloc0((size_t)edit->growth);
    for (size_t i = 0; period <= field->end - field->start && period > 0 && i < (size_t)edit->growth; i++)
        filler[i] = original[field->end - period + i % period];
    return resize_replacing(input, edit->end, 0, filler, (size_t)edit->growth);
}

static int by_end(gconstpointer a, gconstpointer b)
{
    const Edit *x = a, *y = b;
    return (x->end > y->end) - (x->end < y->end);
}

GBytes *layout_follow(Layout *layout, GBytes *changed)
{
    size_t size;
    const uint8_t *original = g_bytes_get_data(layout->trace->input, &size), *bytes = g_bytes_get_data(changed, NULL);
    const GArray *fields = layout_fields(layout);
    g_autoptr(GArray) edits = g_array_new(false, false, sizeof(Edit));
    for (unsigned i = 0; i < fields->len && g_bytes_get_size(changed) == size; i++) {
        const LengthField *field = &g_array_index(fields, LengthField, i);
        if (!is_changed(field, original, bytes))
            continue;
        int64_t growth = length_field_shift(layout->trace, field, bytes) -
                         growth_within(field, (Edit *)(void *)edits->data, edits->len);
        if (growth > MAX_GROWTH || -growth > field->end - field->start)
            return NULL;
        if (growth)
            g_array_append_vals(edits, &(Edit){field->start, field->end, growth, field}, 1);
    }
    if (edits->len == 0)
        return NULL;
    GBytes *input = with_fields_adjusted(layout, g_memdup2(bytes, size), (Edit *)(void *)edits->data, edits->len);
    /* The sort is stable, so an inner record's bytes come before those that its container gains. */
    g_array_sort(edits, by_end);
    for (unsigned i = edits->len; input && i-- > 0;) {
        const Edit *edit = &g_array_index(edits, Edit, i);
        if (edit->end > g_bytes_get_size(input))
            g_clear_pointer(&input, g_bytes_unref);
        else
            input = with_edit(layout, input, edit);
    }
    return input;
}

GBytes *layout_repeat_records(Layout *layout, const LengthField *field)
{
    size_t size = MIN(field->size, field->end - field->start);
    if (field->counts_records || !holds_records(layout, field))
        return NULL;
    GBytes *input = layout->trace->input;
    uint8_t *bytes = g_memdup2(g_bytes_get_data(input, NULL), g_bytes_get_size(input));
    add_to_field(field, bytes, (int64_t)size);
    g_autoptr(GBytes) changed = g_bytes_new_take(bytes, g_bytes_get_size(input));
    return layout_follow(layout, changed);
}

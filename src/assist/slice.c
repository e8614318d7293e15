/* The backward slice of a branch. */
#include <inttypes.h>

#include "assist/amd64.h"
#include "assist/listing.h"
#include "target/source.h"

#define AS_KEY GSIZE_TO_POINTER

typedef struct {
    const Recording *recording;
    SliceLimits room;
    GArray *blocks;     /* of Place, the latest first */
    GHashTable *chosen; /* the same, as a set */
    GHashTable *marked; /* the Places that take part */
    GArray *places;
} Selection;

static const GArray *places_of(const Recording *recording, Place block)
{
    return g_hash_table_lookup(recording->blocks, AS_KEY(block));
}

static bool choose(Selection *selection, Place block)
{
    if (g_hash_table_contains(selection->chosen, AS_KEY(block)))
        return true;
    if (selection->room.blocks == 0 || selection->room.instructions == 0)
        return false;
    selection->room.blocks--;
    selection->room.instructions -= MIN(places_of(selection->recording, block)->len, selection->room.instructions);
    g_array_append_val(selection->blocks, block);
    return g_hash_table_add(selection->chosen, AS_KEY(block));
}

static void mark(Selection *selection, Place place)
{
    if (g_hash_table_add(selection->marked, AS_KEY(place)))
        g_array_append_val(selection->places, place);
}

/* A node's arguments come before it, so one pass backwards finds all that the condition needs. */
static void follow_data(Selection *selection, NodeId condition)
{
    const Recording *recording = selection->recording;
    const Graph *graph = recording->trace->graph;
    const Maker *makers = (const Maker *)recording->makers->data;
    g_autofree bool *needed = g_new0(bool, condition + 1);
    needed[condition] = true;
    unsigned maker = recording->makers->len;
    for (NodeId id = condition; id > 0 && maker > 0; id--) {
        const Node *node = graph_node(graph, id);
        if (!needed[id] || op_arity(node->op) == 0)
            continue;
        for (unsigned i = 0; i < op_arity(node->op); i++)
            needed[node->arg[i]] = true;
        while (maker > 1 && makers[maker - 2].end > id)
            maker--;
        if (choose(selection, makers[maker - 1].block))
            mark(selection, makers[maker - 1].place);
    }
}

static void append_block(GString *text, const Selection *selection, const Modules *modules, Place block, unsigned *room)
{
    const GArray *places = places_of(selection->recording, block);
    Module *module = modules_at(modules, block);
    g_autoptr(GString) lines = g_string_new(NULL);
    g_autofree char *function = source_function(module, place_address(block));
    g_autofree char *file = g_path_get_basename(module->path);
    g_string_printf(lines, "; in %s\n", function ? function : file);
    /* What does not fit is cut from the start, away from the branch. */
    for (unsigned i = places->len - MIN(places->len, *room); i < places->len; i++, --*room) {
        Place place = g_array_index(places, Place, i);
        size_t size = 0;
        const uint8_t *code = module_code(module, place_address(place), &size);
        g_autofree char *instruction = code ? shown_instruction(code, size, place_address(place)) : NULL;
        bool is_branch = place == g_array_index(selection->places, Place, 0);
        g_string_append_printf(
            lines, "%c %" PRIx64 ": %s%s\n", g_hash_table_contains(selection->marked, AS_KEY(place)) ? '*' : ' ',
            place_address(place), instruction ? instruction : "?", is_branch ? "   <-- the branch" : "");
    }
    g_string_prepend(text, lines->str);
}

char *listing_of_slice(const Recording *recording, const Modules *modules, SliceLimits limits, GArray *places)
{
    const Event *event = trace_event(recording->trace, (unsigned)recording->index);
    g_autoptr(GArray) blocks = g_array_new(false, false, sizeof(Place));
    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL), marked = g_hash_table_new(NULL, NULL);
    Selection selection = {recording, limits, blocks, chosen, marked, places};
    const Site *site = trace_site(recording->trace, event);
    const GArray *recent = recording->recent;
    mark(&selection, site->place);
    if (recent->len)
        choose(&selection, g_array_index(recent, Place, recent->len - 1));
    follow_data(&selection, event->condition);
    unsigned by_data = blocks->len;
    /* Input also steers through branches alone, so the room that is left goes to the way here. */
    for (unsigned i = recent->len; i-- > 0 && choose(&selection, g_array_index(recent, Place, i));)
        continue;
    if (site->caller)
        g_array_append_val(places, site->caller);

    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < blocks->len; i++) {
        if (i == by_data)
            g_string_prepend(text, "\n; the slice\n");
        append_block(text, &selection, modules, g_array_index(blocks, Place, i), &limits.instructions);
    }
    if (by_data < blocks->len)
        g_string_prepend(text, "; other code that ran shortly before\n");
    return g_string_free(text, false);
}

#include "engine/describe/backward_slice.h"

#include <inttypes.h>

#include "engine/elf/source_lines.h"

#define AS_KEY GSIZE_TO_POINTER

typedef struct {
    const RecordedTrace *recorded;
    SliceLimits room;
    GHashTable *blocks; /* those chosen */
    GHashTable *shown;  /* the Places in them; blocks may overlap */
    GHashTable *marked; /* the Places that take part */
    GArray *places;     /* the same, in the order found */
} Selection;

/* What does not fit is cut from the block's start, away from the branch. */
static bool choose(Selection *selection, Place block)
{
    if (g_hash_table_contains(selection->blocks, AS_KEY(block)))
        return true;
    if (selection->room.blocks == 0 || selection->room.instructions == 0)
        return false;
    const GArray *places = g_hash_table_lookup(selection->recorded->blocks, AS_KEY(block));
    unsigned before = selection->room.instructions;
    for (unsigned i = places->len; i-- > 0 && selection->room.instructions > 0;)
        selection->room.instructions -= g_hash_table_add(selection->shown, AS_KEY(g_array_index(places, Place, i)));
    selection->room.blocks -= selection->room.instructions < before;
    return g_hash_table_add(selection->blocks, AS_KEY(block));
}

static void mark(Selection *selection, Place place)
{
    if (g_hash_table_add(selection->marked, AS_KEY(place)))
        g_array_append_val(selection->places, place);
}

/* A node's arguments come before it, so one pass backwards finds all that the condition needs. */
static void follow_data(Selection *selection, NodeId condition)
{
    const RecordedTrace *recorded = selection->recorded;
    const Graph *graph = recorded->trace->graph;
    const NodeOrigin *origins = (const NodeOrigin *)recorded->origins->data;
    g_autofree bool *needed = g_new0(bool, condition + 1);
    needed[condition] = true;
    unsigned origin = recorded->origins->len;
    for (NodeId id = condition; id > 0 && origin > 0; id--) {
        const Node *node = graph_node(graph, id);
        if (!needed[id] || op_arity(node->op) == 0)
            continue;
        for (unsigned i = 0; i < op_arity(node->op); i++)
            needed[node->arg[i]] = true;
        while (origin > 1 && origins[origin - 2].end > id)
            origin--;
        /* A widened byte is shared with whatever code first read it. */
        if ((node->op != OP_ZEXT || graph_node(graph, node->arg[0])->op != OP_INPUT) &&
            choose(selection, origins[origin - 1].block))
            mark(selection, origins[origin - 1].place);
    }
}

static int by_place(gconstpointer a, gconstpointer b)
{
    return (a > b) - (a < b);
}

static char *disassemble(const Selection *selection, const Modules *modules, Place branch)
{
    GString *text = g_string_new(NULL);
    g_autoptr(GList) places = g_list_sort(g_hash_table_get_keys(selection->shown), by_place);
    Place next = 0;
    for (const GList *item = places; item; item = item->next) {
        Place place = GPOINTER_TO_SIZE(item->data);
        Module *module = modules_at(modules, place);
        uint64_t address = place_address(place);
        if (place != next) {
            g_autofree char *function = source_function(module, address), *file = g_path_get_basename(module->path);
            g_string_append_printf(text, "; in %s\n", function ? function : file);
        }
        size_t size = 0;
        unsigned length = 0;
        const uint8_t *code = module_code(module, address, &size);
        g_autofree char *instruction = code ? arch_disassemble(module->arch, code, size, address, &length) : NULL;
        g_string_append_printf(text, "%c %" PRIx64 ": %s%s\n",
                               g_hash_table_contains(selection->marked, item->data) ? '*' : ' ',
                               module_shown_address(module, address), instruction ? instruction : "?",
                               place == branch ? "   <-- the branch" : "");
        next = place + length;
    }
    return g_string_free(text, false);
}

char *listing_of_slice(const RecordedTrace *recorded, const Modules *modules, SliceLimits limits, GArray *places)
{
    const Event *event = trace_event(recorded->trace, (unsigned)recorded->index);
    g_autoptr(GHashTable) blocks = g_hash_table_new(NULL, NULL), shown = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) marked = g_hash_table_new(NULL, NULL);
    Selection selection = {recorded, limits, blocks, shown, marked, places};
    const Site *site = trace_site(recorded->trace, event);
    const GArray *recent = recorded->recent;
    mark(&selection, site->place);
    if (recent->len)
        choose(&selection, g_array_index(recent, Place, recent->len - 1));
    follow_data(&selection, event->condition);
    /* Input also steers through branches alone, so the room that is left goes to the way here. */
    for (unsigned i = recent->len; i-- > 0 && choose(&selection, g_array_index(recent, Place, i));)
        continue;
    if (site->caller)
        g_array_append_val(places, site->caller);
    return disassemble(&selection, modules, site->place);
}

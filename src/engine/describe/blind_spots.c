#include "engine/describe/blind_spots.h"

#include "engine/describe/event_text.h"

enum { MAX_SPOTS = 4096, MAX_RECORDS = 200 };

static const struct {
    const char *name, *remedy;
} kinds[] = {
    [BLIND_DESCRIPTOR] = {"descriptor", "pass the input through a pipe, socket or file that the target itself reads"},
    [BLIND_PROGRAM] = {"program", "make that program the target, or link its code into this one"},
    [BLIND_THREAD] = {"thread", "parse the input in the thread that reads it, or use an x86-64 build"},
    [BLIND_INSTRUCTION] =
        {"instruction", "build the target's portable code in its place, or add seeds that pass the checks behind it"},
    [BLIND_CALL] = {"call", "add a seed that takes the other side of the branch on its result"},
    [BLIND_LIMIT] = {"limit", "use smaller seeds, or a harness that does less with each"},
    [BLIND_LOOP] = {"loop", "use smaller seeds if what the loop computes is checked later"},
};

static guint hash_spot(gconstpointer data)
{
    const BlindSpot *spot = data;
    return (guint)(spot->place * 31 + spot->destination + spot->kind);
}

static gboolean spots_equal(gconstpointer a, gconstpointer b)
{
    const BlindSpot *x = a, *y = b;
    return x->kind == y->kind && x->place == y->place && x->destination == y->destination;
}

GHashTable *blind_spots_new(void)
{
    return g_hash_table_new_full(hash_spot, spots_equal, g_free, NULL);
}

void blind_spots_add(GHashTable *spots, const Trace *trace)
{
    for (unsigned i = 0; i < trace->blind_spots->len && g_hash_table_size(spots) < MAX_SPOTS; i++) {
        const BlindSpot *spot = &g_array_index(trace->blind_spots, BlindSpot, i);
        if (!g_hash_table_contains(spots, spot))
            g_hash_table_add(spots, g_memdup2(spot, sizeof *spot));
    }
}

static json_object *record_of(const BlindSpot *spot, const Modules *modules)
{
    json_object *record = json_object_new_object();
    g_autofree char *location = place_text(modules, spot->place);
    g_autofree char *key = side_key(&(Side){.place = spot->place, .destination = spot->destination}, modules);
    g_autofree char *bytes = spot->first < spot->last    ? g_strdup_printf("%u-%u", spot->first, spot->last)
                             : spot->first == spot->last ? g_strdup_printf("%u", spot->first)
                                                         : NULL;
    json_set_text(record, "kind", kinds[spot->kind].name);
    json_set_text(record, "location", location);
    json_set_text(record, "what", spot->what);
    json_set_text(record, "bytes", bytes);
    json_set_text(record, "remedy", kinds[spot->kind].remedy);
    json_set_text(record, "key", key);
    return record;
}

static size_t rank_of(const json_object *record)
{
    size_t rank = 0;
    while (rank < G_N_ELEMENTS(kinds) && g_strcmp0(kinds[rank].name, json_text(record, "kind")) != 0)
        rank++;
    return rank;
}

static int gravest_first(const void *first, const void *second)
{
    const json_object *a = *(json_object *const *)first, *b = *(json_object *const *)second;
    return rank_of(a) != rank_of(b) ? (int)rank_of(a) - (int)rank_of(b)
                                    : g_strcmp0(json_text(a, "location"), json_text(b, "location"));
}

static bool still_matters(const json_object *record, const Survey *survey)
{
    Side side;
    return json_text(record, "key") && side_from_key(json_text(record, "key"), survey->modules, &side) &&
           !(side.destination && survey_has_edge(survey, side.place, side.destination));
}

json_object *blind_spots_to_json(GHashTable *spots, json_object *earlier, const Survey *survey)
{
    g_autoptr(json_object) all = json_object_new_array();
    json_each (record, earlier)
        if (still_matters(record, survey))
            json_object_array_add(all, json_object_get(record));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, spots);
    for (const BlindSpot *spot; g_hash_table_iter_next(&iterator, (gpointer *)&spot, NULL);) {
        if (!spot->destination || (g_hash_table_contains(survey->covered, GSIZE_TO_POINTER(spot->place)) &&
                                   !survey_has_edge(survey, spot->place, spot->destination)))
            json_object_array_add(all, record_of(spot, survey->modules));
    }
    json_object_array_sort(all, gravest_first);
    /* One line of source can be many instructions. */
    json_object *records = json_object_new_array(), *last = NULL;
    json_each (record, all) {
        if (json_count(records) < MAX_RECORDS && (!last || gravest_first(&last, &record) != 0))
            json_object_array_add(records, json_object_get(last = record));
    }
    return records;
}

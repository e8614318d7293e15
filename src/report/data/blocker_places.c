#include "report/data/blocker_places.h"

#include "common/base/lists.h"
#include "common/records/blocker.h"

static int hiding_most_first(const void *first, const void *second)
{
    const Blocker *a = *(Blocker *const *)first, *b = *(Blocker *const *)second;
    return (a->hidden_lines < b->hidden_lines) - (a->hidden_lines > b->hidden_lines);
}

static char *place_key(const Blocker *blocker)
{
    return blocker->source ? g_strjoin(" ", blocker->source, blocker->function, NULL)
                           : g_strdup_printf("%s+%" G_GINT64_MODIFIER "x", blocker->module, blocker->address);
}

json_object *blocker_places(const GPtrArray *blockers)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    each_of (Blocker, blocker, blockers)
        g_ptr_array_add(sorted, blocker);
    g_ptr_array_sort(sorted, hiding_most_first);
    json_object *places = json_object_new_array();
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                          told = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    each_of (const Blocker, blocker, sorted) {
        g_autofree char *key = place_key(blocker);
        bool hides_other = blocker->hides && g_hash_table_add(told, g_strjoin("\n", key, blocker->hides, NULL));
        json_object *place = g_hash_table_lookup(by_key, key);
        if (!place) {
            g_autofree char *location = blocker_location(blocker);
            json_object_array_add(places, place = blocker_to_json(blocker));
            json_set_text(place, "location", location);
            json_list(place, "other_conditions");
            g_hash_table_insert(by_key, g_steal_pointer(&key), place);
        } else if (hides_other && blocker->condition &&
                   g_strcmp0(blocker->condition, json_text(place, "condition")) != 0) {
            json_include_text(json_member(place, "other_conditions"), blocker->condition);
        }
        json_set_integer(place, "blockers", json_integer(place, "blockers") + 1);
    }
    return places;
}

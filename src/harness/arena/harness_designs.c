#include "harness/arena/harness_designs.h"

#include "common/base/files.h"
#include "common/base/text.h"
#include "harness/arena/run_directory.h"
#include "harness/codegen/harness_design.h"

bool harness_design_save(const Run *run, const Harness *harness, GError **error)
{
    g_autoptr(json_object) record = harness_to_json(harness), design = json_object_new_object();
    json_share(design, record, "configuration", "target_id", "named", NULL);
    if (harness->is_plain) {
        json_share(design, record, "plain", "steps", NULL);
    } else {
        json_share(design, record, "opening", "table", NULL);
        each_of (Function, function, run_config(run, harness->configuration)->api->functions)
            if (!json_has_text(harness->table, function->id))
                json_append_text(json_list(design, "not_called"), function->id);
    }
    g_autofree char *directory = harness_directory(harness, json_text(run->spec, "run_directory"));
    g_autofree char *path = path_join(directory, DESIGN_FILE);
    return json_save(design, path, error);
}

/* A design is in `folder`/NAME`ending`. */
static void read_designs(const char *folder, const char *ending, const BuildConfig *config, json_object *designs)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (const char *entry; entries && (entry = g_dir_read_name(entries));) {
        char *name = text_capture(entry, "\\A(\\w+_fuzzer)(?:\\.json)?\\z");
        if (name)
            g_ptr_array_add(names, name);
    }
    g_ptr_array_sort(names, text_compare_pointed);
    each_of (const char, name, names) {
        g_autofree char *path = g_strconcat(folder, "/", name, ending, NULL);
        g_autoptr(json_object) design = json_load(path, NULL);
        const Function *target = api_function(config->api, json_text(design, "target_id"));
        if (target && !target->unusable && g_strcmp0(json_text(design, "configuration"), config->name) == 0)
            json_object_object_add(designs, name, g_steal_pointer(&design));
    }
}

json_object *harness_designs_of_earlier_run(const Run *run, const BuildConfig *config)
{
    json_object *designs = json_object_new_object();
    g_autoptr(GPtrArray) runs = earlier_runs(run->spec);
    each_of (const char, earlier, runs) {
        g_autofree char *harnesses = path_join(earlier, "harnesses");
        if (json_object_object_length(designs) == 0)
            read_designs(harnesses, "/" DESIGN_FILE, config, designs);
    }
    g_autofree char *bundled = path_join(json_text(run->spec, "out"), "bundle", DESIGNS_FOLDER);
    if (json_object_object_length(designs) == 0)
        read_designs(bundled, ".json", config, designs);
    return designs;
}

static bool is_callable(const Api *api, json_object *id)
{
    const Function *function = api_function(api, json_object_get_string(id));
    return function && !function->unusable;
}

/* A script chooses a call by its place. So a new function takes the place of one that is gone, and only then goes to
 * the end; a place that is left over calls the target. */
void harness_design_inherit(Harness *harness, const Api *api, json_object *design)
{
    json_object *table = json_member(design, "table");
    g_autoptr(GPtrArray) added = g_ptr_array_new();
    each_of (Function, function, api->functions)
        if (!function->unusable && !json_has_text(table, function->id) &&
            !json_has_text(json_member(design, "not_called"), function->id))
            g_ptr_array_add(added, (char *)function->id);
    record_new_list(&harness->opening);
    json_each (id, json_member(design, "opening"))
        if (is_callable(api, id))
            json_include_text(harness->opening, json_object_get_string(id));
    json_include_text(harness->opening, harness->target_id);
    record_new_list(&harness->table);
    json_each (id, json_count(table) <= DESIGN_MOST_CALLS ? table : NULL)
        json_append_text(harness->table, is_callable(api, id) ? json_object_get_string(id)
                                         : added->len > 0     ? g_ptr_array_steal_index(added, 0)
                                                              : harness->target_id);
    json_include_text(harness->table, harness->target_id);
    each_of (const char, id, added)
        if (json_count(harness->table) < DESIGN_MOST_CALLS)
            json_append_text(harness->table, id);
}

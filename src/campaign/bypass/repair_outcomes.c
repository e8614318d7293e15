#include "campaign/bypass/repair_outcomes.h"

#include <string.h>

#include "campaign/afl/afl_crashes.h"
#include "campaign/afl/afl_findings.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "db/tables/store_solutions.h"

RepairOutcomes outcomes_new(const CampaignContext *context, BypassedGuards *guards, const Credits *credits)
{
    return (RepairOutcomes){context, guards, credits,
                            .by_guard = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
}

void outcomes_clear(RepairOutcomes *outcomes)
{
    g_hash_table_unref(outcomes->by_guard);
}

static GuardCounts *counts_of(RepairOutcomes *outcomes, const char *key)
{
    if (!g_hash_table_contains(outcomes->by_guard, key))
        g_hash_table_insert(outcomes->by_guard, g_strdup(key), g_new0(GuardCounts, 1));
    return g_hash_table_lookup(outcomes->by_guard, key);
}

static bool save_crash(RepairOutcomes *outcomes, GBytes *content, int signal, const char *guard, GError **error)
{
    g_autofree char *instance = plan_instance(outcomes->context->plan, 0), *path = NULL;
    if (!afl_crash_add(instance, content, signal, AFL_REPAIRED_FIELD, &path, error))
        return false;
    if (!path)
        return true;
    outcomes->counts.crashes_confirmed++;
    credits_note_crash(outcomes->credits, guard);
    json_object *fields = json_object_new_object();
    json_set_text(fields, "event", "crash");
    json_set_text(fields, "path", path);
    log_fields(LEVEL_INFO, fields, "a crash behind a guard was repaired and confirmed on the real target: %s", path);
    return true;
}

static GBytes *read_input(const char *path, GError **error)
{
    GBytes *content = read_bytes(path, TARGET_MAX_INPUT_BYTES);
    if (!content)
        fail(error, "cannot read %s", path);
    return content;
}

/*
 * `guard` is the key of the guard to credit. It is NULL if the input needed no repair, since the main campaign could
 * then have made it.
 */
static bool submit(RepairOutcomes *outcomes, const RepairInput *input, const json_object *result, const char *guard,
                   GError **error)
{
    const CampaignContext *context = outcomes->context;
    g_autoptr(GBytes) content = read_input(json_text(result, "path"), error);
    if (!content)
        return false;
    if (json_flag(result, "crashed"))
        return save_crash(outcomes, content, (int)json_integer(result, "signal"), guard, error);
    /* The unrepaired input is delivered first, and takes the new edges that owe nothing to the repair. */
    bool may_gain_as_it_was = guard && input->priority == REPAIR_PRIORITY_NEW_EDGES && !input->imported;
    g_autoptr(GBytes) unrepaired = may_gain_as_it_was ? read_input(json_text(result, "input"), error) : NULL;
    if (may_gain_as_it_was && (!unrepaired || !store_repair_add(context->store, context->id, NULL, unrepaired, error)))
        return false;
    return store_repair_add(context->store, context->id, guard, content, error);
}

bool outcomes_take(RepairOutcomes *outcomes, const RepairInput *input, const json_object *result, GError **error)
{
    g_auto(GStrv) repaired_keys = json_texts(result, "mended");
    bool crashed = json_flag(result, "crashed");
    const char *guard = repaired_keys[0] ? json_text(result, "guard") : NULL;
    bypass_note_repair(outcomes->guards, guard, repaired_keys);
    if (json_text(result, "path") && (guard || !input->imported) && !submit(outcomes, input, result, guard, error))
        return false;
    outcomes->counts.repaired += repaired_keys[0] != NULL;
    if (json_text(result, "refused"))
        counts_of(outcomes, json_text(result, "refused"))->refused++;
    else if (repaired_keys[0] && json_flag(result, "crashed_when_forced") && !crashed)
        counts_of(outcomes, json_text(result, "guard"))->false_crashes++;
    for (char **key = repaired_keys; *key; key++)
        counts_of(outcomes, *key)->repaired++;
    return true;
}

bool outcomes_record(RepairOutcomes *outcomes, GError **error)
{
    const RepairCounts none = {0};
    if (memcmp(&outcomes->counts, &none, sizeof none) != 0 &&
        !store_repairs_count(outcomes->context->store, outcomes->context->id, &outcomes->counts, error))
        return false;
    outcomes->counts = none;
    GHashTableIter guards;
    gpointer key, counts;
    g_hash_table_iter_init(&guards, outcomes->by_guard);
    while (g_hash_table_iter_next(&guards, &key, &counts)) {
        if (!bypass_count_repairs(outcomes->guards, key, *(GuardCounts *)counts, error))
            return false;
        g_hash_table_iter_remove(&guards);
    }
    return true;
}

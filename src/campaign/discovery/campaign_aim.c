#include "campaign/discovery/campaign_aim.h"

#include <unistd.h>

#include "campaign/afl/afl_peer.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/records/aim_report.h"

#define REPORT_FILE "aim.json"
/* Getting nearer is what the user asked for, so it earns cores as this many edges would. */
#define EDGES_FOR_PROGRESS 8

json_object *campaign_aim_load(const Plan *plan)
{
    g_autofree char *path = plan_state_path(plan, REPORT_FILE);
    g_autoptr(json_object) report = json_load(path, NULL);
    return json_object_is_type(report, json_type_object) ? g_steal_pointer(&report) : json_object_new_object();
}

void campaign_aim_forget(const Plan *plan)
{
    g_autofree char *path = plan_state_path(plan, REPORT_FILE);
    unlink(path);
}

/* afl-fuzz trims and renames its queue entries, so the report names a copy. */
static bool save_input(const Plan *plan, json_object *goal, GError **error)
{
    const char *digest = json_text(goal, "digest");
    if (!text_matches(digest, "\\A[0-9a-f]+\\z"))
        return true;
    g_autofree char *folder = path_join(plan->output, AFL_PEER_NAME, "reached"), *path = path_join(folder, digest);
    g_autoptr(GBytes) content = json_member(goal, "content") ? json_to_bytes(json_member(goal, "content")) : NULL;
    json_object_object_del(goal, "content");
    json_set_text(goal, "input", path);
    return !content || (make_directory(folder, 0700, error) && write_bytes(path, content, error));
}

void campaign_aim_note(const CampaignContext *context, json_object *news)
{
    if (!json_object_is_type(news, json_type_object) || json_object_object_length(news) == 0)
        return;
    g_autoptr(GError) error = NULL;
    for (struct lh_entry *entry = lh_table_head(json_object_get_object(news)); entry; entry = lh_entry_next(entry))
        save_input(context->plan, lh_entry_v(entry), error ? NULL : &error);
    g_autoptr(json_object) report = campaign_aim_load(context->plan);
    if (aim_report_merge(report, news))
        shares_credit(context->shares, SOURCE_QUICK_PASS, EDGES_FOR_PROGRESS, 0);
    g_autofree char *path = plan_state_path(context->plan, REPORT_FILE);
    if (error || !json_save(report, path, &error))
        log_warning("%s", error->message);
}

#include "campaign/target_builds.h"

#include "common/base/duration.h"
#include "common/base/log.h"

TargetBuilds target_builds_new(const CampaignContext *context)
{
    TargetBuilds builds = {context, .target = build_watch_new(), .cmplog = build_watch_new()};
    build_watch_add(builds.target, context->plan->target->program);
    build_watch_add(builds.cmplog, plan_separate_cmplog(context->plan));
    return builds;
}

void target_builds_clear(TargetBuilds *builds)
{
    build_watch_free(builds->target);
    build_watch_free(builds->cmplog);
}

bool target_builds_poll(TargetBuilds *builds, enum rebuilt *rebuilt, GError **error)
{
    enum build_state target = build_watch_poll(builds->target, seconds_now());
    enum build_state cmplog = build_watch_poll(builds->cmplog, seconds_now());
    *rebuilt = REBUILT_NOTHING;
    builds->under_way = target == BUILD_UNDER_WAY || cmplog == BUILD_UNDER_WAY;
    if (builds->under_way || (target == BUILD_SAME && cmplog == BUILD_SAME))
        return true;
    bool differs = false;
    if (!store_campaign_check_build(builds->context->store, builds->context->id, NULL, &differs, error))
        return false;
    build_watch_accept(builds->target);
    build_watch_accept(builds->cmplog);
    if (differs)
        *rebuilt = REBUILT_TARGET;
    else if (cmplog == BUILD_REPLACED)
        *rebuilt = REBUILT_CMPLOG;
    return true;
}

bool target_builds_check_modules(TargetBuilds *builds, json_object *modules, enum rebuilt *rebuilt)
{
    *rebuilt = REBUILT_NOTHING;
    if (build_watch_poll(builds->target, seconds_now()) != BUILD_SAME)
        return false;
    json_each (module, modules)
        build_watch_add(builds->target, json_text(module, "path"));
    bool differs = false;
    g_autoptr(GError) error = NULL;
    if (!store_campaign_check_build(builds->context->store, builds->context->id, modules, &differs, &error))
        log_debug("%s", error->message); /* the campaign's next step reports a database that stays away */
    if (differs)
        *rebuilt = REBUILT_TARGET;
    return !error && !differs;
}

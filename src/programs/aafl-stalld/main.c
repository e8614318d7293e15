/*
 * aafl-stalld: finds the blockers of one campaign, and injects their solutions.
 *
 * The command that starts it reads its standard output, a JSON object on each line: {"campaign": ID} once it is at
 * work, and {"error": MESSAGE, "usage": BOOL} if it has to give up.
 */
#include <unistd.h>

#include "campaign/campaign.h"
#include "campaign/setup/campaign_lock.h"
#include "campaign/setup/project_plan.h"
#include "campaign/setup/remaining_duration.h"
#include "campaign/setup/target_probe.h"
#include "common/base/duration.h"
#include "common/base/log.h"
#include "common/service/daemon_main.h"
#include "common/service/systemd_service.h"
#include "db/store_secrets.h"
#include "llm/client/llm_choice.h"

#define LOCK_PATIENCE_SECONDS 15 /* the daemon of a killed command may still be stopping its fuzzers */

static void tell_command(int64_t id, G_GNUC_UNUSED void *data)
{
    g_autoptr(json_object) news = json_object_new_object();
    json_set_integer(news, "campaign", id);
    daemon_tell(news);
}

static void tell_systemd(G_GNUC_UNUSED int64_t id, G_GNUC_UNUSED void *data)
{
    notify_ready();
}

static void on_stop(void *campaign)
{
    notify_stopping();
    campaign_wind_down(*(Campaign **)campaign);
}

static void on_spent(void *campaign)
{
    log_info("the campaign's duration is spent");
    on_stop(campaign);
}

/* `seconds` counts only in a service. */
static bool work(const Plan *plan, const Settings *settings, bool is_service, double seconds, GError **error)
{
    g_auto(MainLoop) main_loop = {0};
    Campaign *campaign = NULL;
    if (!campaign_lock(plan, "stalld.lock", LOCK_PATIENCE_SECONDS, error) ||
        !main_loop_open(&main_loop, on_stop, &campaign, error))
        return false;
    CampaignEvents events = {is_service ? tell_systemd : tell_command, main_loop_end, &main_loop};
    g_autoptr(Campaign) owned = campaign_start(main_loop.loop, plan, settings, events, error);
    if (!(campaign = owned))
        return false;
    g_autoptr(RemainingDuration) remaining =
        is_service ? remaining_duration_start(main_loop.loop, plan, seconds, on_spent, &campaign) : NULL;
    main_loop_run(&main_loop);
    return main_loop_result(&main_loop, error);
}

static bool serve(GError **error)
{
    g_autoptr(Settings) settings = settings_load(NULL, NULL, error);
    if (!settings || !settings_start_log(settings, error))
        return false;
    secrets_hide(settings);
    g_autoptr(json_object) request = json_object_from_fd(STDIN_FILENO);
    g_autoptr(Plan) plan = plan_from_json(request, error);
    return plan && work(plan, settings, false, 0, error);
}

static bool serve_project(const char *project, bool attach, GError **error)
{
    g_autoptr(SystemdService) service =
        systemd_service_begin(project, attach ? ROLE_ATTACH : ROLE_FUZZ, llm_check, error);
    g_autoptr(Plan) plan = service ? project_plan(service->project, service->role, service->settings, error) : NULL;
    if (!plan || !campaign_lock(plan, "command.lock", 0, error))
        return false;
    const char *duration = project_campaign(service->project, service->role)->duration;
    double seconds = 0;
    if (duration && !duration_parse(duration, "duration", &seconds, error))
        return false;
    if (seconds > 0 && remaining_duration_spent(plan) >= seconds) {
        log_info("the campaign's duration of %s is spent; raise it to go on", duration);
        notify_ready();
        return true;
    }
    secrets_hide(service->settings);
    bool interrupted = false;
    return probe_target(plan, &interrupted, error) &&
           (interrupted || work(plan, service->settings, true, seconds, error));
}

int main(int argc, char **argv)
{
    const Daemon daemon = {.name = "aafl-stalld",
                           .help =
                               "Finds the blockers of one campaign and injects their solutions.\n"
                               "aafl@NAME.service starts it for a project's fuzz: section, or its attach: section.\n"
                               "aafl fuzz and aafl attach start it too, and hand it the campaign on standard input.",
                           .hint = "no campaign was given; start one with aafl fuzz or aafl attach",
                           .serve = serve,
                           .serve_project = serve_project,
                           .attaches = true};
    return daemon_main(&daemon, argc, argv);
}

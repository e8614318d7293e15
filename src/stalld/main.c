/*
 * aafl-stalld: sits beside one campaign.
 *
 * The command that starts it reads its standard output, a JSON object on each line: {"campaign": ID} once it is at
 * work, and {"error": MESSAGE, "usage": BOOL} if it has to give up.
 */
#include <unistd.h>

#include "base/daemon.h"
#include "campaign/campaign.h"
#include "campaign/lock.h"

#define LOCK_PATIENCE_SECONDS 15 /* the daemon of a killed command may still be stopping its fuzzers */

static void on_ready(int64_t id, G_GNUC_UNUSED void *data)
{
    g_autoptr(json_object) news = json_object_new_object();
    json_set_integer(news, "campaign", id);
    daemon_tell(news);
    notify_ready();
}

static void on_stop(void *campaign)
{
    notify_stopping();
    campaign_wind_down(*(Campaign **)campaign);
}

static bool serve(GError **error)
{
    g_autoptr(Settings) settings = settings_load(NULL, NULL, error);
    if (!settings || !settings_start_log(settings, error))
        return false;
    g_autoptr(json_object) request = json_object_from_fd(STDIN_FILENO);
    g_autoptr(Plan) plan = plan_from_json(request, error);
    if (!plan || !campaign_lock(plan, "stalld.lock", LOCK_PATIENCE_SECONDS, error))
        return false;

    g_auto(MainLoop) main_loop = {0};
    g_autoptr(Campaign) campaign = NULL;
    if (!main_loop_open(&main_loop, on_stop, &campaign, error))
        return false;
    campaign =
        campaign_start(main_loop.loop, plan, settings, (CampaignEvents){on_ready, main_loop_end, &main_loop}, error);
    if (!campaign)
        return false;
    main_loop_run(&main_loop);
    return main_loop_result(&main_loop, error);
}

int main(int argc, char **argv)
{
    const Daemon daemon = {.name = "aafl-stalld",
                           .help = "Finds the blockers of one campaign and injects their solutions.\n"
                                   "aafl fuzz and aafl attach start it, and hand it the campaign on standard input.",
                           .hint = "no campaign was given; start one with aafl fuzz or aafl attach",
                           .serve = serve};
    return daemon_main(&daemon, argc, argv);
}

#include "project/campaign.h"

#include <pwd.h>
#include <unistd.h>

#include "base/error.h"
#include "campaign/planner.h"

static bool check_owner(const Project *project, const Settings *settings, GError **error)
{
    g_autofree char *output = project_output(settings);
    uid_t owner = 0;
    if (!project_is_foreign(output, &owner) || owner == geteuid())
        return true;
    const struct passwd *account = getpwuid(owner);
    return fail_usage(error, "%s belongs to %s, and AFL++ lets nobody else read its files; as root, run: aafl grant %s",
                      output, account ? account->pw_name : "another user", project->name);
}

Plan *project_plan(const Project *project, enum project_role role, const Settings *settings, GError **error)
{
    ArenaCampaign request = *project_campaign(project, role);
    request.name = request.name ? request.name : project->name;
    if (role == ROLE_FUZZ)
        return plan_fuzz(&request, settings, error);
    return check_owner(project, settings, error) ? plan_attach(&request, settings, error) : NULL;
}

#include "campaign/setup/project_plan.h"

#include <unistd.h>

#include "campaign/setup/plan_builder.h"
#include "common/base/error.h"
#include "common/service/unit_grant.h"

Plan *project_plan(const Project *project, enum project_role role, const Settings *settings, GError **error)
{
    ArenaCampaign request = *project_campaign(project, role);
    request.name = request.name ? request.name : project->name;
    if (role == ROLE_FUZZ)
        return plan_fuzz(&request, settings, error);
    g_autofree char *output = project_output(settings);
    g_autoptr(Plan) plan =
        grant_check(project->name, output, geteuid(), error) ? plan_attach(&request, settings, error) : NULL;
    if (plan && plan->corpus) {
        fail_usage(error, "a service joins only AFL++; run aafl attach on %s yourself", plan->corpus);
        return NULL;
    }
    return g_steal_pointer(&plan);
}

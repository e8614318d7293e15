/* aafl grant: lets a project's service join another user's campaign. */
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/lists.h"
#include "common/base/text.h"
#include "common/service/systemd_units.h"
#include "common/service/unit_grant.h"
#include "programs/aafl/command_options.h"
#include "programs/aafl/commands.h"

bool command_grant(char **argv, GError **error)
{
    g_auto(Options) options = {0};
    const Usage usage = {.synopsis = "PROJECT",
                         .summary = "Makes the units that join a project's campaign run as the user who owns it.",
                         .takes_operand = true};
    if (!options_parse(&options, &usage, argv, error))
        return false;
    if (!options.operand)
        return fail_usage(error, "no project was given; name one whose arena file has an attach: section");
    g_autofree char *name = project_named_by(options.operand);
    g_autoptr(Project) project = project_load(name ? name : options.operand, error);
    if (project && !project_has(project, ROLE_ATTACH))
        return fail_usage(error, "%s has no attach: section, so there is nothing to grant", project->file);
    g_autoptr(Settings) settings = project ? project_settings(project, ROLE_ATTACH, error) : NULL;
    if (!settings)
        return false;
    if (geteuid() != 0)
        return fail_usage(error, "only root can change a unit; run: sudo aafl grant %s", project->name);
    umask(022);
    g_autofree char *output = project_output(settings), *user = grant_write(project->name, settings, error);
    if (!user || (sd_booted() > 0 && !units_tell("daemon-reload", WORDS(NULL), error)))
        return false;
    print_line("From its next start, aafl@%s joins %s as the user %s.", project->name, output, user);
    return true;
}

#include "programs/aafl/check_host.h"

#include <pwd.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "campaign/afl/afl_programs.h"
#include "common/service/host_project.h"
#include "common/spawn/isolation.h"
#include "common/spawn/sandbox.h"
#include "common/spawn/sysctl.h"
#include "db/server/postgres_paths.h"
#include "db/store.h"
#include "db/store_secrets.h"
#include "harness/library/toolchain.h"

#define OLDEST_AFL_VERSION 404
#define YAMA_ADMINS_ONLY 2

static bool can_trace_a_child(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0);
    int status = -1;
    return child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0;
}

static void check_ptrace(Verdicts *verdicts, const HostNeeds *needs)
{
    g_autofree char *text = sysctl_value("kernel.yama.ptrace_scope");
    gint64 scope = g_ascii_strtoll(text, NULL, 10);
    if (scope >= YAMA_ADMINS_ONLY)
        verdict_lack(verdicts, needs->campaigns, "ptrace",
                     "kernel.yama.ptrace_scope is %s, so no target can be traced; put kernel.yama.ptrace_scope=1 in "
                     "/etc/sysctl.d/60-aafl.conf and %s",
                     text, scope == YAMA_ADMINS_ONLY ? "run sysctl --system" : "reboot");
    else if (!can_trace_a_child())
        verdict_lack(verdicts, needs->campaigns, "ptrace",
                     "a child cannot be traced; in a container, allow the system call ptrace or add CAP_SYS_PTRACE");
    else
        verdict_ok("ptrace", "a child can be traced");
}

static void check_core_pattern(Verdicts *verdicts)
{
    g_autofree char *pattern = sysctl_value("kernel.core_pattern");
    if (*pattern == '|' || *pattern == '@')
        verdict_lack(verdicts, false, "core pattern",
                     "crashes go to a program, which can make them look like hangs; put kernel.core_pattern=core in "
                     "/etc/sysctl.d/60-aafl.conf and run sysctl --system");
    else
        verdict_ok("core pattern", "crashes go to no program");
}

static void check_afl(Verdicts *verdicts, const HostNeeds *needs)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) env = g_get_environ();
    g_autofree char *program = afl_find_program("afl-fuzz", env, NULL, &error);
    int version = program ? afl_program_version(program) : 0;
    if (!program)
        verdict_lack(verdicts, needs->campaigns, "AFL++", "%s", error->message);
    else if (version == 0)
        verdict_lack(verdicts, needs->campaigns, "AFL++", "%s is not that of AFL++; install AFL++ 4.04c or later",
                     program);
    else if (version < OLDEST_AFL_VERSION)
        verdict_lack(verdicts, needs->campaigns, "AFL++", "%s is version %d.%02d; install AFL++ 4.04c or later",
                     program, version / 100, version % 100);
    else
        verdict_ok("AFL++", "%s is version %d.%02d", program, version / 100, version % 100);
}

/* Root needs no user namespace, so this is for the user who will do the work. */
static void check_sandbox(Verdicts *verdicts, const void *data)
{
    const HostNeeds *needs = data;
    bool wanted = settings_switch(needs->settings, SETTING_AAFL_SANDBOX);
    bool is_guarded = needs->services || secrets_to_protect(needs->settings);
    sandbox_configure(wanted, NULL);
    g_autoptr(GError) error = NULL;
    if (!wanted) {
        verdict_lack(verdicts, false, "user namespaces",
                     "AAFL_SANDBOX is off, so targets and builds can reach the keys; turn it on unless you trust them");
    } else if (!sandbox_check(&error)) {
        verdict_lack(verdicts, needs->libraries || (is_guarded && !isolation_check_host(NULL)), "user namespaces", "%s",
                     error->message);
        return;
    } else if (!isolation_check_host(&error)) { /* a host may allow them to bubblewrap alone */
        verdict_lack(verdicts, is_guarded && needs->campaigns, "user namespaces", "%s", error->message);
        g_clear_error(&error);
    } else {
        verdict_ok("user namespaces", "the sandbox starts");
    }
    if (toolchain_check(&error))
        verdict_ok("clang", "libraries can be built and measured");
    else
        verdict_lack(verdicts, needs->libraries, "clang", "%s", error->message);
}

void check_database(Verdicts *verdicts, const char *subject, const char *dsn)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Store) store = dsn ? store_open(dsn, NULL, &error) : NULL;
    g_autofree char *programs = dsn ? NULL : postgres_find_programs(NULL, &error);
    if (error)
        verdict_lack(verdicts, true, subject, "%s", error->message);
    else if (dsn)
        verdict_ok(subject, "that of POSTGRES_DSN answers");
    else
        verdict_ok(subject, "a private one can be started from %s", programs);
}

static void check_services(Verdicts *verdicts)
{
    if (sd_booted() <= 0)
        verdict_lack(verdicts, false, "systemd", "it does not run here; use aafl fuzz, attach or arena with -a");
    else if (!getpwnam(PROJECT_USER))
        verdict_lack(verdicts, true, "systemd",
                     "there is no user " PROJECT_USER "; run systemd-sysusers, then systemd-tmpfiles --create");
    else
        verdict_ok("systemd", "it runs, and there is a user " PROJECT_USER);
}

void check_host(Verdicts *verdicts, const HostNeeds *needs)
{
    check_ptrace(verdicts, needs);
    check_core_pattern(verdicts);
    check_afl(verdicts, needs);
    verdicts_as(verdicts, needs->services ? PROJECT_USER : NULL, check_sandbox, needs);
    g_autofree char *credential = needs->services ? project_read_dsn() : NULL;
    const char *dsn = credential ? credential : settings_text(needs->settings, SETTING_POSTGRES_DSN);
    g_autofree char *of_host = needs->services && !dsn ? project_host_database() : NULL;
    g_autoptr(GError) error = NULL;
    if (of_host && !postgres_can_read(of_host, &error))
        verdict_lack(verdicts, true, "database", "%s", error->message);
    else
        check_database(verdicts, "database", dsn);
    if (needs->services)
        check_services(verdicts);
}

#include "common/spawn/sysctl.h"

#include <sched.h>

#include "common/base/installed_paths.h"

#define APPARMOR_RESTRICTION "kernel.apparmor_restrict_unprivileged_userns"

char *sysctl_value(const char *name)
{
    g_autofree char *path = g_strdelimit(g_strconcat("/proc/sys/", name, NULL), ".", '/');
    char *value = NULL;
    return g_file_get_contents(path, &value, NULL, NULL) ? g_strstrip(value) : g_strdup("");
}

/* NULL unless AppArmor restricts user namespaces, and this process runs without the profile that lifts that. */
static char *apparmor_remedy(void)
{
    g_autofree char *restricts = sysctl_value(APPARMOR_RESTRICTION), *label = NULL;
    g_file_get_contents("/proc/self/attr/apparmor/current", &label, NULL, NULL);
    if (!g_str_equal(restricts, "1") || (label && g_str_has_prefix(label, "aafl (")))
        return NULL;
    g_autofree char *profile = path_of_apparmor_profile(NULL);
    g_autofree char *quoted = g_shell_quote(profile ? profile : "PREFIX/share/aafl/apparmor/aafl");
    return g_strdup_printf("AppArmor restricts user namespaces (" APPARMOR_RESTRICTION " is 1), so load aafl's "
                           "profile: sudo install -m 644 %s /etc/apparmor.d/aafl && sudo apparmor_parser -r "
                           "/etc/apparmor.d/aafl",
                           quoted);
}

char *sysctl_namespace_remedy(void)
{
    static const char *const switches[][2] = {{"kernel.unprivileged_userns_clone", "1"},
                                              {"user.max_user_namespaces", "10000"}};
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++) {
        g_autofree char *value = sysctl_value(switches[i][0]);
        if (g_str_equal(value, "0"))
            return g_strdup_printf("%s is 0, so put %s=%s in /etc/sysctl.d/60-aafl.conf and run sysctl --system",
                                   switches[i][0], switches[i][0], switches[i][1]);
    }
    char *remedy = apparmor_remedy();
    return remedy ? remedy : g_strdup("allow user namespaces");
}

int usable_cores(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : (int)g_get_num_processors();
}

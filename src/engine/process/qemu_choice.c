#include "engine/process/qemu_choice.h"

#include "common/base/error.h"

char *target_emulator(const Target *target, GError **error)
{
    const Architecture *architecture = architecture_of_program(target->program, error);
    if (!architecture || architecture == architecture_native())
        return NULL;
    if (architecture == &architectures[ARCHITECTURE_X86_64]) {
        fail_usage(error, "%s is for X86_64, which aafl traces only on an x86-64 host", target->program);
        return NULL;
    }
    /* The static build starts sooner. */
    g_autofree char *static_name = g_strconcat(architecture->emulator, "-static", NULL);
    char *path = g_find_program_in_path(static_name);
    if (!path && !(path = g_find_program_in_path(architecture->emulator)))
        fail_usage(error, "%s is for %s, and %s is not in PATH; install qemu-user", target->program, architecture->name,
                   architecture->emulator);
    return path;
}

bool target_check_architecture(const Target *target, const char *stated, GError **error)
{
    const Architecture *actual = architecture_of_program(target->program, NULL);
    g_autofree char *name = stated ? g_strstrip(g_strdup(stated)) : NULL;
    const Architecture *named = name ? architecture_named(name, "TARGET_ARCHITECTURE", NULL) : NULL;
    if (name && actual && (!named || !g_str_equal(named->name, actual->name)))
        return fail_usage(error, "TARGET_ARCHITECTURE is %s, but %s is for %s; correct the setting or remove it", name,
                          target->program, actual->name);
    GError *cause = NULL;
    g_free(target_emulator(target, &cause));
    if (cause)
        g_propagate_error(error, cause);
    return !cause;
}

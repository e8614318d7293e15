#include "engine/process/qemu_command.h"

#include <glob.h>
#include <inttypes.h>
#include <string.h>

#include "common/base/error.h"

/* The socket lies in the input's directory, whose path may be too long for one; qemu gets it as this descriptor. */
#define QEMU_DIRECTORY_FD 190
#define GUEST_BASE (UINT64_C(1) << 36)
#define WIDE_GUEST_BYTES (UINT64_C(1) << 38)
#define SYSROOT_VARIABLE "QEMU_LD_PREFIX"

static bool has_loader(const Launcher *launcher, const char *sysroot, const char *loader)
{
    g_autofree char *absolute = g_canonicalize_filename(sysroot, launcher->target->directory);
    g_autofree char *path = g_build_filename(absolute, loader, NULL);
    return architecture_of_program(path, NULL) == launcher->arch->architecture;
}

/* A cross compiler's sysroot, or else the host's own root; NULL if none has the loader. */
static char *installed_sysroot(const Launcher *launcher, const char *loader)
{
    glob_t found = {0};
    char *sysroot = NULL;
    glob("/usr/*-linux-*", GLOB_ONLYDIR, NULL, &found);
    for (size_t i = 0; !sysroot && i < found.gl_pathc; i++)
        sysroot = has_loader(launcher, found.gl_pathv[i], loader) ? g_strdup(found.gl_pathv[i]) : NULL;
    globfree(&found);
    return sysroot || !has_loader(launcher, "/", loader) ? sysroot : g_strdup("/");
}

static bool choose_sysroot(Launcher *launcher, const char *loader, GError **error)
{
    const char *given = g_environ_getenv(launcher->env, SYSROOT_VARIABLE), *program = launcher->target->program;
    g_autofree char *sysroot = given && *given ? g_strdup(given) : installed_sysroot(launcher, loader);
    if (!sysroot || !(has_loader(launcher, sysroot, loader) || has_loader(launcher, "/", loader)))
        return fail_usage(error, "%s needs %s for %s, which is not in %s; set " SYSROOT_VARIABLE " to its sysroot",
                          program, loader, launcher->arch->architecture->name,
                          sysroot ? sysroot : "/ or /usr/*-linux-*");
    launcher->env = g_environ_setenv(launcher->env, SYSROOT_VARIABLE, sysroot, true);
    /* Without this, the host's ld.so.cache may lead the sysroot's loader to another build of libc. */
    const char *old = g_environ_getenv(launcher->env, "LD_LIBRARY_PATH");
    g_autofree char *directories = old && *old ? g_strconcat(old, ":/lib", NULL) : g_strdup("/lib");
    if (launcher->arch == &arch_x86)
        launcher->env = g_environ_setenv(launcher->env, "LD_LIBRARY_PATH", directories, true);
    return true;
}

/* Passes the LD_ variables to the target through qemu's -E, so that the host's loader does not apply them to qemu. */
static void hand_on_loader_settings(Launcher *launcher, GStrvBuilder *words)
{
    g_auto(GStrv) all = g_strdupv(launcher->env);
    for (char **entry = all; *entry; entry++) {
        if (!g_str_has_prefix(*entry, "LD_") || !strchr(*entry, '='))
            continue;
        g_autofree char *name = g_strndup(*entry, strcspn(*entry, "="));
        g_strv_builder_addv(words, (const char *[]){"-E", *entry, NULL});
        launcher->env = g_environ_unsetenv(launcher->env, name);
    }
}

bool qemu_wrap_command(Launcher *launcher, const Module *program, GError **error)
{
    const Arch *arch = launcher->arch;
    const char *loader = module_interpreter(program);
    if (loader && !choose_sysroot(launcher, loader, error))
        return false;
    bool wide = arch->architecture->word_bytes == 8;
    launcher->executable = launcher->emulator;
    launcher->directory_descriptor = QEMU_DIRECTORY_FD;
    launcher->guest_base = GUEST_BASE;
    launcher->guest_bytes = wide ? WIDE_GUEST_BYTES : UINT64_C(1) << 32;
    g_autofree char *base = g_strdup_printf("%" PRIu64, launcher->guest_base);
    g_autofree char *bytes = g_strdup_printf("%" PRIu64, launcher->guest_bytes);
    const char *socket = "/proc/self/fd/" G_STRINGIFY(QEMU_DIRECTORY_FD) "/" QEMU_SOCKET_NAME;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_addv(words,
                        (const char *[]){launcher->emulator, "-g", socket, "-B", base, "-0", launcher->argv[0], NULL});
    if (wide)
        g_strv_builder_addv(words, (const char *[]){"-R", bytes, NULL});
    if (arch->stub.cpu)
        g_strv_builder_addv(words, (const char *[]){"-cpu", arch->stub.cpu, NULL});
    hand_on_loader_settings(launcher, words);
    g_strv_builder_add(words, launcher->target->program);
    g_strv_builder_addv(words, (const char **)launcher->argv + 1);
    g_strfreev(launcher->argv);
    launcher->argv = g_strv_builder_end(words);
    return true;
}

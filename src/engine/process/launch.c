#include "engine/process/launch.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "engine/process/qemu_choice.h"
#include "engine/process/routes/route_table.h"

/* LeakSanitizer cannot work under ptrace, and a report that nobody reads need not be symbolised. */
static const char sanitizer_options[] = "detect_leaks=0:symbolize=0:allocator_may_return_null=1:abort_on_error=1";

static void append_setting(char ***env, const char *name, const char *value)
{
    const char *old = g_environ_getenv(*env, name);
    g_autofree char *joined = old && *old ? g_strconcat(old, ":", value, NULL) : g_strdup(value);
    *env = g_environ_setenv(*env, name, joined, true);
}

static char **tracing_environment(const Target *target, const Arch *arch)
{
    char **env = g_strdupv(target->env);
    for (char **entry = target->env; *entry; entry++) {
        g_autofree char *name = g_strndup(*entry, strcspn(*entry, "="));
        if (g_str_has_prefix(name, "__AFL_"))
            env = g_environ_unsetenv(env, name);
    }
    const char *preload = g_environ_getenv(target->env, "AFL_PRELOAD");
    if (preload)
        append_setting(&env, "LD_PRELOAD", preload);
    if (arch->libc_tunables)
        append_setting(&env, "GLIBC_TUNABLES", arch->libc_tunables);
    append_setting(&env, "ASAN_OPTIONS", sanitizer_options);
    append_setting(&env, "MSAN_OPTIONS", "symbolize=0:abort_on_error=1");
    /* As under afl-fuzz, undefined behaviour is a crash unless the user says otherwise. */
    env = g_environ_setenv(env, "UBSAN_OPTIONS", "halt_on_error=1", false);
    append_setting(&env, "UBSAN_OPTIONS", "symbolize=0:abort_on_error=1");
    append_setting(&env, "LSAN_OPTIONS", "detect_leaks=0");
    env = g_environ_setenv(env, "LLVM_PROFILE_FILE", "/dev/null", true);
    /* afl-fuzz binds symbols at start too. It also fills the slots by which the tracer finds libc's functions. */
    return g_environ_getenv(env, "LD_BIND_LAZY") ? env : g_environ_setenv(env, "LD_BIND_NOW", "1", true);
}

static void place_input(Launcher *launcher)
{
    const Target *target = launcher->target;
    InputPlan plan = routes_plan(target->program, target->argv, target->input_file, launcher->input_path);
    launcher->argv = plan.argv;
    launcher->has_driver = plan.has_driver;
    launcher->redirected_path = plan.redirected_path;
    launcher->input_on_stdin = plan.on_stdin;
}

Launcher *launcher_new(const Target *target, const char *scratch, GError **error)
{
    g_autoptr(Launcher) launcher = g_new0(Launcher, 1);
    launcher->target = target;
    launcher->modules = modules_new();
    launcher->size_is_input = true;
    char *real_path = realpath(target->program, NULL);
    const Module *program = real_path ? modules_open(launcher->modules, real_path) : NULL; /* NULL for a script */
    free(real_path);
    if (!target_check_architecture(target, NULL, error))
        return NULL;
    launcher->arch = program ? program->arch : arch_for(architecture_native());
    if (!launcher->arch) {
        fail_usage(error, "%s is not an ELF program; on this host, name the binary itself", target->program);
        return NULL;
    }
    g_autofree char *absolute = g_canonicalize_filename(scratch, NULL);
    launcher->input_directory = g_build_filename(absolute, "run", NULL);
    /* The input file's name may tell the target its format. */
    g_autofree char *usual = g_strjoin(".", "input", target->extension, NULL);
    g_autofree char *name = g_path_get_basename(target->input_file ? target->input_file : usual);
    launcher->input_path = g_build_filename(launcher->input_directory, name, NULL);
    launcher->env = tracing_environment(target, launcher->arch);
    place_input(launcher);
    launcher->emulator = target_emulator(target, NULL);
    launcher->operations = launcher->emulator ? &qemu_operations : &native_operations;
    return launcher->operations->prepare(launcher, program, error) ? g_steal_pointer(&launcher) : NULL;
}

void launcher_free(Launcher *launcher)
{
    if (!launcher)
        return;
    if (launcher->input_directory)
        remove_tree(launcher->input_directory);
    modules_free(launcher->modules);
    g_free(launcher->emulator);
    g_strfreev(launcher->argv);
    g_strfreev(launcher->env);
    g_free(launcher->input_directory);
    g_free(launcher->input_path);
    g_free(launcher->output_path);
    g_free(launcher);
}

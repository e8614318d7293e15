#include "engine/process/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "engine/process/input_habits.h"
#include "engine/process/qemu_choice.h"
#include "engine/process/qemu_command.h"

enum { START_STACK_BYTES = 64 << 10 };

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
    /* As afl-fuzz does. It also puts libc's functions where the tracer can name them. */
    return g_environ_getenv(env, "LD_BIND_LAZY") ? env : g_environ_setenv(env, "LD_BIND_NOW", "1", true);
}

static void place_input(Launcher *launcher)
{
    const Target *target = launcher->target;
    LoneCommand command = lone_command(target->program, target->argv, target->input_file != NULL, launcher->input_path);
    launcher->argv = command.argv;
    launcher->has_driver = command.has_driver;
    launcher->redirected_path = command.is_named ? NULL : target->input_file;
    launcher->input_on_stdin = command.on_stdin;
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
    /* The name may tell the target the format. */
    g_autofree char *usual = g_strjoin(".", "input", target->extension, NULL);
    g_autofree char *name = g_path_get_basename(target->input_file ? target->input_file : usual);
    launcher->input_path = g_build_filename(launcher->input_directory, name, NULL);
    launcher->env = tracing_environment(target, launcher->arch);
    place_input(launcher);
    launcher->emulator = target_emulator(target, NULL);
    if (launcher->emulator && !qemu_wrap_command(launcher, program, error))
        return NULL;
    return g_steal_pointer(&launcher);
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

static bool redirect(int fd, const char *path, int flags)
{
    int opened = open(path, flags, 0600);
    return opened >= 0 && dup2(opened, fd) == fd;
}

typedef struct {
    const Launcher *launcher;
    pid_t parent;
    bool tracing; /* whether that is what failed, or else starting */
    int failure;  /* an errno */
} Start;

/* Until it calls execve(), this runs in the memory of its parent, which waits. */
static int become_target(void *data)
{
    Start *start = data;
    const Launcher *launcher = start->launcher;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    (void)signal(SIGPIPE, SIG_DFL);
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != start->parent) /* it died before the line above */
        _exit(127);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){LAUNCH_MAX_FILE_BYTES, LAUNCH_MAX_FILE_BYTES});
    /* The same addresses in every run keep lifted code valid. Where this is forbidden, tracing is only slower. */
    personality(ADDR_NO_RANDOMIZE);
    start->tracing = ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0;
    if (!start->tracing && chdir(launcher->target->directory) == 0 &&
        redirect(STDIN_FILENO, launcher->input_on_stdin ? launcher->input_path : "/dev/null", O_RDONLY) &&
        redirect(STDOUT_FILENO, launcher->output_path ? launcher->output_path : "/dev/null", O_WRONLY | O_CREAT) &&
        dup2(STDOUT_FILENO, STDERR_FILENO) >= 0) {
        close_range(STDERR_FILENO + 1, UINT_MAX, CLOSE_RANGE_CLOEXEC);
        if (!launcher->emulator)
            execve(launcher->target->program, launcher->argv, launcher->env);
        else if (redirect(QEMU_DIRECTORY_FD, launcher->input_directory, O_PATH | O_CLOEXEC))
            execve(launcher->emulator, launcher->argv, launcher->env);
    }
    start->failure = errno;
    _exit(127);
}

/* A fresh directory each time, since targets delete their input or write beside it. */
static bool write_input(const Launcher *launcher, GBytes *input, GError **error)
{
    size_t size;
    const char *bytes = g_bytes_get_data(input, &size);
    remove_tree(launcher->input_directory);
    return make_directory(launcher->input_directory, 0700, error) &&
           g_file_set_contents_full(launcher->input_path, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, error);
}

pid_t launcher_start(Launcher *launcher, GBytes *input, GError **error)
{
    if (!write_input(launcher, input, error))
        return -1;
    /* fork() would copy the page tables of every expression so far, and take longer than most traces. */
    static alignas(max_align_t) char stack[START_STACK_BYTES];
    Start start = {.launcher = launcher, .parent = getpid()};
    pid_t child = clone(become_target, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, &start);
    if (child < 0)
        start.failure = errno;
    if (!start.failure)
        return child;
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    if (start.tracing)
        fail_usage(error, "cannot trace %s: %s; allow ptrace (kernel.yama.ptrace_scope, or the container's profile)",
                   launcher->target->program, g_strerror(start.failure));
    else
        fail_usage(error, "cannot start %s in %s: %s; check that it runs by hand", launcher->target->program,
                   launcher->target->directory, g_strerror(start.failure));
    return -1;
}

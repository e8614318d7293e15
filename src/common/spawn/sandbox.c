#include "common/spawn/sandbox.h"

#include <signal.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/lists.h"
#include "common/spawn/sysctl.h"

#define MOST_FILE_BYTES (UINT64_C(8) << 30)
#define TEMPORARY_BYTES "4294967296"
/* Bubblewrap leaves its inner process behind if it is killed while it mounts, so our death ends the whole group. */
#define GROUP_LEADER "trap 'kill -KILL 0' TERM; exec 3<&0; \"$@\" <&3 3<&- & wait $!"

static const char *const system_paths[] = {"/usr",
                                           "/bin",
                                           "/sbin",
                                           "/lib",
                                           "/lib32",
                                           "/lib64",
                                           "/etc/alternatives",
                                           "/etc/ld.so.cache",
                                           "/etc/ld.so.conf",
                                           "/etc/ld.so.conf.d",
                                           "/etc/os-release",
                                           "/etc/debian_version",
                                           "/etc/clang",
                                           NULL};

static bool disabled, has_worked;
static char **user_paths;

void sandbox_configure(bool enabled, char *const *readable)
{
    disabled = !enabled;
    has_worked = false;
    g_strfreev(user_paths);
    user_paths = g_strdupv((char **)readable);
}

static void add_mounts(GStrvBuilder *words, const char *option, char *const *paths)
{
    for (; paths && *paths; paths++)
        add_words(words, option, *paths, *paths);
}

/* Compilers find their headers by way of /lib/.., so a link at the top must stay one. */
static void add_system(GStrvBuilder *words)
{
    for (const char *const *path = system_paths; *path; path++) {
        g_autofree char *link = strchr(*path + 1, '/') ? NULL : g_file_read_link(*path, NULL);
        add_words(words, link ? "--symlink" : "--ro-bind-try", link ? link : *path, *path);
    }
}

static char **command_of(const Sandbox *sandbox, char *const *argv)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    add_words(words, "/bin/sh", "-c", GROUP_LEADER, "sh");
    if (!disabled) {
        g_autofree char *bwrap = g_find_program_in_path("bwrap");
        add_words(words, bwrap ? bwrap : "bwrap", "--unshare-user-try", "--unshare-pid", "--unshare-net",
                  "--unshare-ipc", "--die-with-parent", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev",
                  "--size", TEMPORARY_BYTES, "--tmpfs", "/tmp");
        add_system(words);
        /* These come first, since the other paths may lie below them. */
        for (char *const *pair = sandbox->aliases; pair && *pair; pair += 2)
            add_words(words, "--bind", pair[0], pair[1]);
        add_mounts(words, "--ro-bind", user_paths);
        add_mounts(words, "--ro-bind", sandbox->readable);
        add_mounts(words, "--bind", sandbox->writable);
        add_words(words, "--remount-ro", "/", "--chdir", sandbox->writable ? sandbox->writable[0] : "/tmp", "--");
    }
    g_strv_builder_addv(words, (const char **)argv);
    return g_strv_builder_end(words);
}

static char **environment_of(const Sandbox *sandbox)
{
    g_autoptr(GString) path = g_string_new("PATH=");
    for (char **directory = user_paths; directory && *directory; directory++)
        g_string_append_printf(path, "%s/bin:", *directory);
    g_string_append(path, "/usr/local/bin:/usr/bin:/bin");
    g_autoptr(GStrvBuilder) env = g_strv_builder_new();
    add_words(env, path->str, "HOME=/tmp", "LC_ALL=C");
    if (sandbox->env)
        g_strv_builder_addv(env, (const char **)sandbox->env);
    return g_strv_builder_end(env);
}

static ChildOptions confined(const Sandbox *sandbox, ChildOptions options, char **argv, char **env)
{
    options.argv = argv;
    options.env = env;
    options.directory = sandbox->writable ? sandbox->writable[0] : "/";
    options.death_signal = SIGTERM;
    options.file_bytes = MOST_FILE_BYTES;
    return options;
}

Child *sandbox_spawn(const Sandbox *sandbox, const ChildOptions *options, GError **error)
{
    g_auto(GStrv) argv = command_of(sandbox, options->argv), env = environment_of(sandbox);
    ChildOptions inside = confined(sandbox, *options, argv, env);
    return child_spawn(&inside, error);
}

bool sandbox_run(const Sandbox *sandbox, const ChildOptions *options, double seconds, char **output, GError **error)
{
    g_auto(GStrv) argv = command_of(sandbox, options->argv), env = environment_of(sandbox);
    ChildOptions inside = confined(sandbox, *options, argv, env);
    g_autoptr(GError) cause = NULL;
    if (child_run(&inside, seconds, output, &cause))
        return true;
    size_t wrapper = g_str_has_prefix(cause->message, argv[0]) ? strlen(argv[0]) : 0;
    return fail(error, "%s%s", wrapper ? options->argv[0] : "", cause->message + wrapper);
}

bool sandbox_try(GError **error)
{
    g_autoptr(GError) cause = NULL;
    has_worked = has_worked || sandbox_run(&(Sandbox){0}, &(ChildOptions){.argv = WORDS("true")}, 30, NULL, &cause);
    if (has_worked)
        return true;
    g_autofree char *bwrap = g_find_program_in_path("bwrap");
    g_autofree char *remedy = bwrap ? sysctl_namespace_remedy() : g_strdup("install bubblewrap");
    return fail_usage(error, "the sandbox cannot start (%s); %s", cause->message, remedy);
}

bool sandbox_check(GError **error)
{
    for (char **path = user_paths; path && *path; path++)
        if (!g_file_test(*path, G_FILE_TEST_EXISTS))
            return fail_usage(error, "read_only names %s, which does not exist", *path);
    g_autoptr(GError) cause = NULL;
    return sandbox_try(&cause) ||
           fail_usage(error, "%s; or give --no-sandbox to run the library's code with your own rights", cause->message);
}

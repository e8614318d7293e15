#include "campaign/afl/afl_setup.h"

#include <string.h>

#include "campaign/afl/afl_file.h"
#include "campaign/afl/afl_instance.h"
#include "campaign/afl/afl_programs.h"

#define COMMAND_HEADING "# command line:\n"

/* The part of afl-fuzz's defaults that decides how a run ends. */
#define DEFAULT_ASAN_OPTIONS "abort_on_error=1:detect_leaks=0:symbolize=0:allocator_may_return_null=1"

char **afl_environment_merge(char **env, char *const *changes)
{
    for (; changes && *changes; changes++) {
        const char *equals = strchr(*changes, '=');
        if (!equals || equals == *changes)
            continue;
        g_autofree char *key = g_strndup(*changes, equals - *changes);
        env = g_environ_setenv(env, key, equals + 1, true);
    }
    return env;
}

char **afl_target_environment(char *const *env, const AflArguments *arguments)
{
    char **result = g_strdupv((char **)env);
    const char *preload = g_environ_getenv((char **)env, "AFL_PRELOAD");
    if (preload && !afl_arguments_have_any(arguments, "Q"))
        result = g_environ_setenv(result, "LD_PRELOAD", preload, true);
    const char *extra = g_environ_getenv((char **)env, "AFL_TARGET_ENV");
    g_auto(GStrv) assignments = NULL;
    if (extra && g_shell_parse_argv(extra, NULL, &assignments, NULL))
        result = afl_environment_merge(result, assignments);
    return g_environ_setenv(result, "ASAN_OPTIONS", DEFAULT_ASAN_OPTIONS, false);
}

char **afl_cmdline_parse(const char *text)
{
    g_autofree char *lines = g_strndup(text, strlen(text) - g_str_has_suffix(text, "\n"));
    return g_strsplit(lines, "\n", -1);
}

AflSetup *afl_setup_parse(const char *text)
{
    const char *heading = strstr(text, COMMAND_HEADING);
    g_auto(GStrv) words = NULL;
    if (!heading || !g_str_has_suffix(text, "\n") ||
        !g_shell_parse_argv(heading + strlen(COMMAND_HEADING), NULL, &words, NULL))
        return NULL;
    AflArguments *arguments = afl_arguments_parse(words + 1, NULL);
    if (!arguments)
        return NULL;
    g_autofree char *variables = g_strndup(text, heading - text);
    g_auto(GStrv) lines = g_strsplit(variables, "\n", -1);
    AflSetup *setup = g_new0(AflSetup, 1);
    setup->arguments = arguments;
    setup->program = g_strdup(words[0]);
    setup->env = afl_environment_merge(g_new0(char *, 1), lines);
    return setup;
}

void afl_setup_free(AflSetup *setup)
{
    if (!setup)
        return;
    afl_arguments_free(setup->arguments);
    g_strfreev(setup->env);
    g_free(setup->directory);
    g_free(setup->program);
    g_free(setup);
}

char **process_words(pid_t pid, const char *file)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", (int)pid, file);
    g_autofree char *block = NULL;
    size_t size;
    if (!pid || !g_file_get_contents(path, &block, &size, NULL))
        return NULL;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (const char *word = block; word < block + size; word += strlen(word) + 1)
        g_strv_builder_add(words, word);
    return g_strv_builder_end(words);
}

char *process_directory(pid_t pid)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/cwd", (int)pid);
    g_autofree char *directory = pid ? g_file_read_link(link, NULL) : NULL;
    return directory && g_file_test(directory, G_FILE_TEST_IS_DIR) ? g_steal_pointer(&directory) : NULL;
}

/* A relative -o gives the working directory away: it is the ancestor from which that path leads to the output. */
static char *deduce_directory(const char *instance, const char *given_output)
{
    if (!given_output || g_path_is_absolute(given_output))
        return NULL;
    g_autofree char *output = g_path_get_dirname(instance);
    g_autofree char *ancestor = g_strdup(output);
    for (;;) {
        g_autofree char *reached = g_canonicalize_filename(given_output, ancestor);
        if (strcmp(reached, output) == 0)
            return g_steal_pointer(&ancestor);
        g_autofree char *below = g_steal_pointer(&ancestor);
        ancestor = g_path_get_dirname(below);
        if (strcmp(ancestor, below) == 0)
            return NULL;
    }
}

static AflSetup *read_files(const char *instance)
{
    g_autofree char *text = afl_file_read(instance, "fuzzer_setup", AFL_MAX_TEXT_BYTES, NULL);
    AflSetup *setup = text ? afl_setup_parse(text) : NULL;
    if (!setup) {
        setup = g_new0(AflSetup, 1);
        setup->arguments = afl_arguments_parse((char *[]){NULL}, NULL);
    }
    /* cmdline is the second choice, as it cannot hold an argument with a newline. */
    g_autofree char *cmdline = afl_file_read(instance, "cmdline", AFL_MAX_TEXT_BYTES, NULL);
    if (!setup->arguments->target[0] && cmdline) {
        g_strfreev(setup->arguments->target);
        setup->arguments->target = afl_cmdline_parse(cmdline);
    }
    return setup;
}

/* Finds afl-fuzz: the file that runs, or else the path that was typed, or else the one in its environment's PATH. */
static char *find_program(const AflSetup *setup, pid_t pid)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", (int)pid);
    g_autofree char *running = pid ? g_file_read_link(link, NULL) : NULL;
    bool is_path = setup->program && strchr(setup->program, '/');
    g_autofree char *typed = is_path ? g_canonicalize_filename(setup->program, setup->directory) : NULL;
    char *path = running ? g_find_program_in_path(running) : NULL;
    if (!path && typed)
        path = g_find_program_in_path(typed);
    return path ? path : afl_find_program("afl-fuzz", setup->env, setup->directory, NULL);
}

AflSetup *afl_setup_read(const char *instance)
{
    AflSetup *setup = read_files(instance);
    pid_t pid = afl_instance_process(instance);

    g_auto(GStrv) recorded = g_steal_pointer(&setup->env);
    setup->env = process_words(pid, "environ");
    if (!setup->env)
        setup->env = afl_environment_merge(g_get_environ(), recorded);

    setup->directory = process_directory(pid);
    if (!setup->directory)
        setup->directory = deduce_directory(instance, afl_arguments_value(setup->arguments, 'o'));
    if (!setup->directory)
        setup->directory = g_get_current_dir();

    char *program = find_program(setup, pid);
    g_free(setup->program);
    setup->program = program;
    return setup;
}

bool afl_was_started_as_main(const char *instance)
{
    g_autoptr(AflSetup) setup = read_files(instance);
    return afl_arguments_have_any(setup->arguments, "M");
}

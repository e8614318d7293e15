#include "campaign/afl/afl_showmap.h"

#include <string.h>

#include "campaign/afl/afl_file.h"
#include "campaign/afl/afl_programs.h"
#include "common/base/error.h"

#define DEFAULT_TIMEOUT_MS "1000" /* afl-fuzz's own upper limit */
#define FIRST_MAP_BYTES "8388608" /* what afl-fuzz offers a target until it has told its size */

char **afl_showmap_command(const AflShowmapRun *run, GError **error)
{
    g_autofree char *showmap = afl_find_companion("afl-showmap", run->afl_fuzz, run->env, error);
    if (!showmap)
        return NULL;
    const char *given = afl_arguments_value(run->options, 't'), *extension = afl_arguments_value(run->options, 'e');
    g_autofree char *timeout = given ? g_strndup(given, strcspn(given, "+")) : g_strdup(DEFAULT_TIMEOUT_MS);
    const char *fixed = afl_arguments_value(run->options, 'f');
    if (afl_file_extension(fixed))
        extension = afl_file_extension(fixed);
    g_autofree char *current = g_strjoin(".", run->current_input, extension, NULL);

    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_addv(words, (const char *[]){showmap, "-q", "-e", "-t", timeout, "-H", current, "-i", run->inputs,
                                                "-o", run->maps, NULL});
    afl_arguments_write(run->options, "mAOQUW", "", words);
    g_strv_builder_addv(words, (const char *[]){"--", run->program, NULL});
    bool named = false;
    for (char *const *argument = run->arguments; *argument; argument++) {
        const char *word = g_strcmp0(*argument, fixed) == 0 ? "@@" : *argument;
        named |= strstr(word, "@@") != NULL;
        g_strv_builder_add(words, word);
    }
    if (fixed && !named) {
        fail(error, "the target opens %s by itself, and afl-fuzz is writing that file", fixed);
        return NULL;
    }
    return g_strv_builder_end(words);
}

char **afl_showmap_environment(const AflShowmapRun *run, char *const *target_env)
{
    /* A queue holds what post_process made already. afl-showmap applies AFL_PRELOAD to the target by itself. */
    char **env = g_environ_unsetenv(g_strdupv((char **)target_env), "AFL_CUSTOM_MUTATOR_LIBRARY");
    env = g_environ_unsetenv(env, "AFL_PYTHON_MODULE");
    /*
     * afl-showmap would offer a map of 64 KiB, and a larger target would refuse to start. An emulator takes the size as
     * its own.
     */
    if (!afl_arguments_have_any(run->options, AFL_BINARY_ONLY_MODES))
        env = g_environ_setenv(env, "AFL_MAP_SIZE", FIRST_MAP_BYTES, false);
    return g_environ_getenv(env, "AFL_PRELOAD") ? g_environ_unsetenv(env, "LD_PRELOAD") : env;
}

unsigned afl_showmap_add_edges(const char *map, GHashTable *edges)
{
    unsigned added = 0;
    for (const char *line = map; g_ascii_isdigit(*line);) {
        added += g_hash_table_add(edges, GUINT_TO_POINTER((unsigned)g_ascii_strtoull(line, NULL, 10)));
        line += strcspn(line, "\n");
        line += *line == '\n';
    }
    return added;
}

#include "campaign/setup/fuzzer_command.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "campaign/afl/afl_dictionary.h"
#include "campaign/afl/afl_peer.h"
#include "campaign/afl/afl_receipts.h"
#include "campaign/mutator/mutator_protocol.h"
#include "campaign/setup/fuzzer_seeds.h"
#include "common/base/error.h"
#include "common/base/installed_paths.h"
#include "common/base/scratch.h"
#include "common/config/architectures.h"
#include "common/spawn/harness_program.h"

/*
 * Between these two releases, afl-fuzz exchanges its buffers after post_process, and has no hook in which to see that.
 */
#define FIRST_VERSION_EXCHANGING_BUFFERS 406
#define FIRST_VERSION_WITH_POST_RUN 409
#define FIRST_VERSION_WITH_FAST_RESUME 430
#define LIST_SEPARATORS " :;,"

static char *links; /* a directory, made if module_path() needs it */

static void remove_links(void)
{
    scratch_free(links);
}

char *fuzzer_pause_file(const char *instance)
{
    return g_build_filename(instance, ".aafl_rest", NULL);
}

/* A path to one of our modules that survives in a list, wherever aafl is installed. */
static char *module_path(enum part part, GError **error)
{
    g_autofree char *path = path_of_part(part, error);
    if (!path || !strpbrk(path, LIST_SEPARATORS))
        return g_steal_pointer(&path);
    if (!links) {
        if (!(links = scratch_make(error)))
            return NULL;
        atexit(remove_links);
    }
    g_autofree char *name = g_path_get_basename(path), *link = g_build_filename(links, name, NULL);
    if (strpbrk(link, LIST_SEPARATORS))
        fail_usage(error, "afl-fuzz cannot load %s; set TMPDIR to a path without spaces, colons or commas", path);
    else if (symlink(path, link) < 0 && errno != EEXIST)
        fail_errno(error, "cannot make %s", link);
    else
        return g_steal_pointer(&link);
    return NULL;
}

static void set_variable(FuzzerCommand *command, const char *name, const char *value)
{
    command->env = g_environ_setenv(command->env, name, value, true);
}

static void set_defaults(FuzzerCommand *command, const Plan *plan, int index)
{
    static const char *const in_containers[] = {"AFL_SKIP_CPUFREQ", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES",
                                                "AFL_NO_UI", "AFL_SYNC_TIME"};
    static const char *const in_our_way[] = {"AFL_FORCE_UI", "AFL_AUTORESUME", "AFL_NO_SYNC"};
    for (size_t i = 0; i < G_N_ELEMENTS(in_containers); i++)
        command->env = g_environ_setenv(command->env, in_containers[i], "1", false);
    for (size_t i = 0; i < G_N_ELEMENTS(in_our_way); i++)
        command->env = g_environ_unsetenv(command->env, in_our_way[i]);
    if (!afl_arguments_have_any(plan->options, "bXY") && !g_environ_getenv(plan->env, "AFL_TRY_AFFINITY"))
        set_variable(command, "AFL_NO_AFFINITY", "1");
    /* Fast resume would reload the old map after a library was rebuilt or patched, since it checks one binary only. */
    if (plan_afl_version(plan) >= FIRST_VERSION_WITH_FAST_RESUME)
        set_variable(command, "AFL_NO_FASTRESUME", "1");
    if (index > 0) /* two fuzzers cannot share its one input file */
        command->env = g_environ_unsetenv(command->env, "AFL_TMPDIR");
}

/* Our module comes last, so that no post_process of the user's can alter a solution. */
static bool add_mutator(FuzzerCommand *command, const Plan *plan, const char *instance, GError **error)
{
    g_autofree char *module = module_path(PART_MUTATOR, error);
    if (!module)
        return false;
    const char *theirs = g_environ_getenv(plan->env, "AFL_CUSTOM_MUTATOR_LIBRARY");
    g_autoptr(GString) list = g_string_new(NULL);
    g_auto(GStrv) libraries = g_strsplit_set(theirs ? theirs : "", ";:,", -1);
    for (char **library = libraries; *library; library++)
        if (**library) /* afl-fuzz never gets past an empty name */
            g_string_append_printf(list, "%s;", *library);
    set_variable(command, "AFL_CUSTOM_MUTATOR_LIBRARY", g_string_append(list, module)->str);

    const char *output = plan->parent_output ? plan->parent_output : plan->output;
    g_autofree char *queue = afl_peer_queue(output), *dictionary = afl_dictionary_path(output),
                    *receipts = afl_receipts_path(instance);
    g_autofree char *first = g_strdup_printf("%" G_GINT64_FORMAT, afl_receipts_next_number(instance));
    g_autofree char *pause_file = fuzzer_pause_file(instance);
    set_variable(command, MUTATOR_ENV_PAUSE, pause_file);
    set_variable(command, MUTATOR_ENV_QUEUE, queue);
    set_variable(command, MUTATOR_ENV_RECEIPTS, receipts);
    set_variable(command, MUTATOR_ENV_FIRST, first);
    if (!g_environ_getenv(plan->env, "AFL_CUSTOM_MUTATOR_ONLY"))
        set_variable(command, MUTATOR_ENV_DICTIONARY, dictionary);
    int version = plan_afl_version(plan);
    if (version >= FIRST_VERSION_EXCHANGING_BUFFERS && version < FIRST_VERSION_WITH_POST_RUN)
        set_variable(command, MUTATOR_ENV_HAVOC_ONLY, "1");
    return true;
}

/* The module is preloaded through env(1), since aafl-reaper would otherwise be the one to load it. */
static bool add_cmplog_module(FuzzerCommand *command, const Plan *plan, GStrvBuilder *words, GError **error)
{
    g_autofree char *module = module_path(PART_CMPLOG, error);
    if (!module)
        return false;
    g_autofree char *list = g_strjoin(":", module, g_environ_getenv(plan->env, "LD_PRELOAD"), NULL);
    g_autofree char *assignment = g_strconcat("LD_PRELOAD=", list, NULL);
    g_strv_builder_addv(words, (const char *[]){"/usr/bin/env", assignment, NULL});
    set_variable(command, CMPLOG_ENV_BINARY, plan->cmplog);
    return true;
}

/* Extends a variable for the target alone: afl-fuzz must not load the user's libraries. */
static void append_for_target(FuzzerCommand *command, const Plan *plan, const char *name, const char *value)
{
    const char *given = g_environ_getenv(command->env, "AFL_TARGET_ENV"),
               *old = g_environ_getenv(plan->target->env, name);
    g_autofree char *list = old && *old ? g_strjoin(":", old, value, NULL) : g_strdup(value);
    g_autofree char *assignments = g_strdup_printf("%s %s=\"%s\"", given ? given : "", name, list);
    set_variable(command, "AFL_TARGET_ENV", g_strchug(assignments));
}

/* A foreign loader cannot take our audit module, but finds the patched libraries under the originals' names. */
static void add_emulated_libraries(FuzzerCommand *command, const Plan *plan)
{
    const char *given = g_environ_getenv(plan->env, "QEMU_SET_ENV");
    const char *directories[] = {plan->patched_libraries, plan->library_path,
                                 g_environ_getenv(plan->target->env, "LD_LIBRARY_PATH")};
    g_autoptr(GString) settings = g_string_new(given);
    g_string_append(settings, settings->len ? ",LD_LIBRARY_PATH" : "LD_LIBRARY_PATH");
    for (size_t i = 0, count = 0; i < G_N_ELEMENTS(directories); i++) {
        if (directories[i])
            g_string_append_printf(settings, "%c%s", count++ ? ':' : '=', directories[i]);
    }
    if (plan->patched_libraries || plan->library_path)
        set_variable(command, "QEMU_SET_ENV", settings->str);
}

static bool add_patched_libraries(FuzzerCommand *command, const Plan *plan, GError **error)
{
    const Architecture *architecture = architecture_of_program(plan->target->program, NULL);
    if (architecture && architecture != architecture_native() && afl_arguments_have_any(plan->options, "Q")) {
        add_emulated_libraries(command, plan);
        return true;
    }
    if (plan->library_path)
        append_for_target(command, plan, "LD_LIBRARY_PATH", plan->library_path);
    if (!plan->patched_libraries)
        return true;
    g_autofree char *module = module_path(PART_AUDIT, error);
    if (!module)
        return false;
    append_for_target(command, plan, "LD_AUDIT", module);
    set_variable(command, AUDIT_ENV_LIBRARIES, plan->patched_libraries);
    return true;
}

static void append_setting(FuzzerCommand *command, const char *name, const char *value)
{
    const char *old = g_environ_getenv(command->env, name);
    g_autofree char *list = old && *old ? g_strjoin(":", old, value, NULL) : g_strdup(value);
    set_variable(command, name, list);
}

/* afl-fuzz refuses a sanitizer's options that were set for libFuzzer, unless they have these. */
static bool add_fork_server(FuzzerCommand *command, GError **error)
{
    static const char *const needed[][2] = {{"ASAN_OPTIONS", "abort_on_error=1:symbolize=0:detect_leaks=0"},
                                            {"MSAN_OPTIONS", "exit_code=86:abort_on_error=1:symbolize=0"},
                                            {"LSAN_OPTIONS", "symbolize=0"}};
    g_autofree char *module = module_path(PART_FORK_SERVER, error);
    if (!module)
        return false;
    append_setting(command, "AFL_PRELOAD", module);
    set_variable(command, "AFL_SKIP_BIN_CHECK", "1");
    for (size_t i = 0; i < G_N_ELEMENTS(needed); i++) {
        if (g_environ_getenv(command->env, needed[i][0]))
            append_setting(command, needed[i][0], needed[i][1]);
    }
    return true;
}

/* afl-fuzz refuses -M with any other schedule. Without a main instance, a secondary takes that role by itself. */
static bool has_schedule_for_main(const Plan *plan)
{
    const char *schedule = afl_arguments_value(plan->options, 'p');
    return !schedule || g_ascii_strcasecmp(schedule, "fast") == 0 || g_ascii_strcasecmp(schedule, "explore") == 0;
}

static void add_role(const Plan *plan, int index, const char *instance, GStrvBuilder *words)
{
    g_autofree char *name = g_path_get_basename(instance);
    bool wants_main = (plan->fuzzers > 1 && has_schedule_for_main(plan)) || afl_arguments_have_any(plan->options, "F");
    /* Without coverage, afl-fuzz makes no directory for the instance. */
    g_strv_builder_addv(
        words, (const char *[]){"-o", afl_arguments_have_any(plan->options, "n") ? instance : plan->output, NULL});
    if (index > 0)
        g_strv_builder_addv(words, (const char *[]){"-S", name, NULL});
    else if (wants_main && !afl_arguments_have_any(plan->options, "MS"))
        g_strv_builder_addv(words, (const char *[]){"-M", name, NULL});
    else
        afl_arguments_write(plan->options, "MS", "", words);
}

bool fuzzer_command_build(FuzzerCommand *command, const Plan *plan, int index, GError **error)
{
    g_autofree char *instance = plan_instance(plan, index);
    g_autofree char *seeds = seeds_for_instance(plan, instance, error);
    if (!seeds)
        return false;
    command->env = g_strdupv(plan->env);
    set_defaults(command, plan, index);
    if ((!plan_mutator_obstacle(plan) && !add_mutator(command, plan, instance, error)) ||
        !add_patched_libraries(command, plan, error) || (plan->adds_fork_server && !add_fork_server(command, error)))
        return false;

    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    bool separate_cmplog = plan_separate_cmplog(plan) && !afl_arguments_have_any(plan->options, AFL_BINARY_ONLY_MODES);
    if (separate_cmplog && !add_cmplog_module(command, plan, words, error))
        return false;
    g_strv_builder_addv(words, (const char *[]){plan->afl_fuzz, "-i", seeds, NULL});
    add_role(plan, index, instance, words);
    afl_arguments_write(plan->options, NULL, index > 0 ? "MScF" : "MSc", words);
    const char *cmplog = plan->cmplog ? plan->cmplog : afl_arguments_value(plan->options, 'c');
    /* On patched binaries, where time is short, further fuzzers would only repeat the first one's CmpLog stages. */
    if (cmplog && !(plan->parent_output && index > 0))
        g_strv_builder_addv(words, (const char *[]){"-c", cmplog, NULL});
    g_strv_builder_addv(words, (const char *[]){"--", plan->target->program, NULL});
    if (plan->adds_fork_server)
        g_strv_builder_add(words, HARNESS_IDLE_ARGUMENT);
    for (char **argument = plan->target->argv + 1; *argument; argument++) {
        if (!plan->adds_fork_server || !strstr(*argument, "@@")) /* that server reads standard input */
            g_strv_builder_add(words, *argument);
    }
    command->argv = g_strv_builder_end(words);
    return true;
}

void fuzzer_command_clear(FuzzerCommand *command)
{
    g_strfreev(command->argv);
    g_strfreev(command->env);
}

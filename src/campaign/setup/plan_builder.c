#include "campaign/setup/plan_builder.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "campaign/afl/afl_file.h"
#include "campaign/afl/afl_instance.h"
#include "campaign/afl/afl_peer.h"
#include "campaign/afl/afl_programs.h"
#include "campaign/afl/afl_resume.h"
#include "campaign/afl/afl_setup.h"
#include "campaign/afl/afl_sync.h"
#include "campaign/setup/corpus_fuzzer.h"
#include "common/base/corpus.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/log.h"
#include "common/config/patch_file.h"
#include "common/spawn/harness_program.h"
#include "common/spawn/sysctl.h"
#include "common/spawn/target_environment.h"
#include "engine/process/qemu_choice.h"

#define MUTATOR_VARIABLE "AFL_CUSTOM_MUTATOR_LIBRARY"
#define CORPUS_INSTANCE "corpus"
#define DEFAULT_JOBS 2
#define INSTANCE_PATIENCE_SECONDS 3 /* for `afl-fuzz ... & aafl attach` */
#define INSTANCE_TRIES_PER_SECOND 10

static Plan *plan_new(const ArenaCampaign *request, const Settings *settings)
{
    Plan *plan = g_new0(Plan, 1);
    plan->output = g_strdup(settings_text(settings, SETTING_AFL_OUTPUT_DIR));
    plan->sync_directory = g_strdup(settings_text(settings, SETTING_AFL_SYNC_DIR));
    plan->name = g_strdup(request->name);
    plan->address = g_strdup(request->address);
    plan->accept_marker = g_strdup(request->accept_marker);
    plan->cores = request->jobs ? request->jobs : MIN(usable_cores(), DEFAULT_JOBS);
    return plan;
}

static bool is_same_file(const char *one, const char *other)
{
    struct stat a, b;
    return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static void add_names(GStrvBuilder *names, char *const *assignments)
{
    for (; assignments && *assignments; assignments++) {
        g_autofree char *name = g_strndup(*assignments, strcspn(*assignments, "="));
        g_strv_builder_add(names, name);
    }
}

/* `inherited` is NULL for this process's environment. */
static void inherit_environment(Plan *plan, char *const *inherited, const ArenaCampaign *request,
                                const Settings *settings)
{
    g_auto(GStrv) listed = settings_named_variables(settings), for_target = NULL;
    plan->env = afl_environment_merge(environment_for_target_with(inherited, listed), request->env);
    const char *assignments = g_environ_getenv(plan->env, "AFL_TARGET_ENV");
    if (assignments)
        g_shell_parse_argv(assignments, NULL, &for_target, NULL);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_strv_builder_addv(names, (const char **)listed);
    add_names(names, request->env);
    add_names(names, for_target);
    plan->named_variables = g_strv_builder_end(names);
}

static bool choose_target(Plan *plan, char *const *argv, const char *directory, GError **error)
{
    g_auto(GStrv) env = afl_target_environment(plan->env, plan->options);
    plan->target = target_new(argv, env, directory, afl_arguments_value(plan->options, 'f'), error);
    if (plan->target)
        plan->target->extension = g_strdup(afl_arguments_value(plan->options, 'e'));
    return plan->target != NULL;
}

static bool check_architecture(const Plan *plan, const Settings *settings, GError **error)
{
    return target_check_architecture(plan->target, settings_text(settings, SETTING_TARGET_ARCHITECTURE), error);
}

static bool check_instance_name(const Plan *plan, char letter, GError **error)
{
    const char *name = afl_arguments_value(plan->options, letter);
    if (name &&
        (!g_regex_match_simple("^[\\w-]+(:\\d+/\\d+)?$", name, G_REGEX_RAW, 0) || g_str_equal(name, AFL_PEER_NAME)))
        return fail_usage(error, "-%c %s cannot name a fuzzer; use letters and digits, and not \"" AFL_PEER_NAME "\"",
                          letter, name);
    return true;
}

static bool take_options(Plan *plan, const ArenaCampaign *request, GError **error)
{
    plan->options = afl_arguments_parse(request->afl_args ? request->afl_args : (char *[]){NULL}, error);
    if (!plan->options)
        return false;
    if (plan->options->target[0])
        return fail_usage(error, "--afl-args has \"%s\", which follows no option of afl-fuzz; remove it",
                          plan->options->target[0]);
    if (afl_arguments_have_any(plan->options, "io"))
        return fail_usage(error, "--afl-args has -i or -o; give those to aafl itself");
    if (request->cmplog && afl_arguments_have_any(plan->options, "c"))
        return fail_usage(error, "-c is given both to aafl and in --afl-args; give it once");
    if (request->cmplog)
        g_array_append_vals(plan->options->options, &(AflOption){'c', g_strdup(request->cmplog)}, 1);
    return check_instance_name(plan, 'M', error) && check_instance_name(plan, 'S', error);
}

static bool take_mutator(Plan *plan, const ArenaCampaign *request, GError **error)
{
    if (!request->custom_mutator)
        return true;
    g_autofree char *library = g_canonicalize_filename(request->custom_mutator, NULL);
    if (!g_file_test(library, G_FILE_TEST_IS_REGULAR))
        return fail_usage(error, "custom mutator %s is not a file; name its shared library", library);
    if (strpbrk(library, ";:,"))
        return fail_usage(error, "afl-fuzz would split the path %s at its punctuation; move the mutator", library);
    const char *others = g_environ_getenv(plan->env, MUTATOR_VARIABLE);
    g_autofree char *list = g_strjoin(";", library, others && *others ? others : NULL, NULL);
    plan->env = g_environ_setenv(plan->env, MUTATOR_VARIABLE, list, true);
    return true;
}

static bool check_binaries(Plan *plan, GError **error)
{
    bool instrumented = !afl_arguments_have_any(plan->options, AFL_BINARY_ONLY_MODES) &&
                        !g_environ_getenv(plan->env, "AFL_SKIP_BIN_CHECK");
    if (instrumented && !afl_check_instrumented(plan->target->program, "target", error))
        return false;
    const char *cmplog = afl_arguments_value(plan->options, 'c');
    if (!cmplog || g_str_equal(cmplog, "0") || g_str_equal(cmplog, "-")) /* afl-fuzz's words for "no other binary" */
        return true;
    g_autofree char *path = g_canonicalize_filename(cmplog, NULL);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || access(path, X_OK) < 0)
        return fail_usage(error, "CmpLog binary %s is not an executable file; build it with AFL_LLVM_CMPLOG=1", path);
    plan->cmplog = g_steal_pointer(&path);
    return !instrumented || afl_check_instrumented(plan->cmplog, "CmpLog binary", error);
}

/* There is a fuzzer for each core, though they pause while other work has their cores. */
static void count_fuzzers(Plan *plan, bool asked_for)
{
    plan->fuzzers = plan->cores;
    if (plan->fuzzers > 1 && afl_arguments_have_any(plan->options, "fnbXY")) {
        log_fields(asked_for ? LEVEL_WARNING : LEVEL_DEBUG, NULL,
                   "running one fuzzer, as several cannot share afl-fuzz's -f, -n, -b or Nyx mode");
        plan->fuzzers = 1;
    } else if (plan->fuzzers > 1 && plan_mutator_obstacle(plan)) {
        plan->fuzzers--; /* they cannot pause, so one core is left for other work */
    }
}

static bool take_seeds(Plan *plan, const char *seeds, GError **error)
{
    if (afl_is_instance(plan->output)) {
        g_autofree char *parent = g_path_get_dirname(plan->output);
        return fail_usage(error, "%s is one fuzzer's directory; give -o %s", plan->output, parent);
    }
    plan_adopt_instance(plan);
    if (!seeds || g_str_equal(seeds, "-")) {
        g_auto(GStrv) others = afl_instances(plan->output);
        g_autofree char *instance = plan_instance(plan, 0);
        for (char **other = others; *other && !afl_can_resume(instance); other++)
            if (afl_instance_process(*other))
                return afl_refuse_busy(*other, error);
        return afl_can_resume(instance) ||
               fail_usage(error, "there are no seeds, and nothing to resume in %s; add -i SEEDS", plan->output);
    }
    plan->seeds = g_canonicalize_filename(seeds, NULL);
    if (is_same_file(plan->seeds, plan->output))
        return fail_usage(error, "-i and -o are both %s; give the output a directory of its own", plan->output);
    g_auto(GStrv) files = corpus_list(plan->seeds, error);
    return files != NULL;
}

Plan *plan_fuzz(const ArenaCampaign *request, const Settings *settings, GError **error)
{
    g_autoptr(Plan) plan = plan_new(request, settings);
    inherit_environment(plan, NULL, request, settings);
    if (!patch_read_if_named(plan->address, &plan->changed_lines, error) || !take_options(plan, request, error) ||
        !take_mutator(plan, request, error) || !choose_target(plan, request->target, NULL, error) ||
        !check_architecture(plan, settings, error) || !take_seeds(plan, request->seeds, error) ||
        !check_binaries(plan, error) || !(plan->afl_fuzz = afl_find_program("afl-fuzz", plan->env, NULL, error)))
        return NULL;
    count_fuzzers(plan, request->jobs > 0);
    return g_steal_pointer(&plan);
}

/* The instance whose target counts: a running one before one that has ended, then the main one. */
static char *best_instance(const char *output)
{
    if (afl_is_instance(output))
        return g_strdup(output);
    g_auto(GStrv) instances = afl_instances(output);
    const char *best = NULL;
    int best_rank = -1;
    for (char **instance = instances; *instance; instance++) {
        int rank = 2 * (afl_instance_process(*instance) != 0) + afl_file_exists(*instance, AFL_MAIN_MARKER);
        if (rank > best_rank) {
            best = *instance;
            best_rank = rank;
        }
    }
    return g_strdup(best);
}

/* Finds an instance of afl-fuzz, or else a fuzzer that works on the directory as its corpus, or neither. */
static bool await_fuzzer(const char *output, char **instance, CorpusFuzzer **fuzzer, GError **error)
{
    for (int tries = INSTANCE_PATIENCE_SECONDS * INSTANCE_TRIES_PER_SECOND; tries > 0; tries--) {
        if (g_file_test(output, G_FILE_TEST_IS_DIR) && access(output, R_OK | W_OK | X_OK) < 0)
            return fail_usage(error, "%s belongs to another user; run aafl as the user who runs afl-fuzz", output);
        g_autofree char *best = best_instance(output);
        /* With links resolved, its parent is the directory that afl-fuzz syncs with. */
        if (best ? (*instance = realpath(best, NULL)) != NULL : (*fuzzer = corpus_fuzzer_find(output)) != NULL)
            break;
        g_usleep(G_USEC_PER_SEC / INSTANCE_TRIES_PER_SECOND);
    }
    return true;
}

static bool is_harness(const char *program)
{
    return program_is_libfuzzer(program) || program_is_for_honggfuzz(program);
}

/* `running` is NULL if no fuzzer is at work; the target must then show that the directory is a corpus. */
static bool join_corpus(Plan *plan, const CorpusFuzzer *running, const ArenaCampaign *request, const Settings *settings,
                        GError **error)
{
    g_autofree char *here = g_get_current_dir();
    g_autoptr(CorpusFuzzer) given = request->target ? corpus_fuzzer_parse(request->target, here) : NULL;
    if (given && given->target[0] && strchr(given->target[0], '/')) {
        g_autofree char *program = given->target[0];
        given->target[0] = g_canonicalize_filename(program, here);
    }
    if (!running &&
        !(given && given->target[0] && g_file_test(plan->output, G_FILE_TEST_IS_DIR) && is_harness(given->target[0])))
        return fail_usage(error,
                          "%s holds no AFL++ campaign; give -o the directory that afl-fuzz was given, or the corpus of "
                          "libFuzzer or honggfuzz with the harness after --",
                          plan->output);
    const CorpusFuzzer *fuzzer = running ? running : given;
    plan->corpus = real_path(plan->output);
    g_free(plan->output);
    plan->output = corpus_output_directory(plan->corpus);
    g_autofree char *parent = g_path_get_dirname(plan->output);
    if (access(plan->output, F_OK) < 0 && access(parent, W_OK) < 0)
        return fail_usage(error, "aafl keeps its files beside the corpus, and cannot make %s; make it for this user",
                          plan->output);
    plan->joined = path_join(plan->output, CORPUS_INSTANCE);
    plan->artifacts = g_strdup(fuzzer->artifacts);
    plan->options = afl_arguments_parse(WORDS(fuzzer->dictionary ? "-x" : NULL, fuzzer->dictionary), NULL);
    inherit_environment(plan, fuzzer->env, request, settings);
    plan->afl_fuzz = afl_find_program("afl-fuzz", plan->env, NULL, NULL);
    if (!choose_target(plan, given ? given->target : fuzzer->target, fuzzer->directory, error))
        return false;
    plan->has_coverage = program_takes_fork_server(plan->target->program) ||
                         afl_check_instrumented(plan->target->program, "target", NULL);
    return check_architecture(plan, settings, error);
}

static bool is_watched(const Plan *plan, const char *directory)
{
    for (unsigned i = 0; i < plan->options->options->len; i++) {
        const AflOption *option = &g_array_index(plan->options->options, AflOption, i);
        g_autofree char *path = option->letter == 'F' ? g_canonicalize_filename(option->value, directory) : NULL;
        if (path && is_same_file(path, plan->sync_directory))
            return true;
    }
    return false;
}

/* Keeps what it takes to start fuzzers like the joined one on patched binaries. */
static void copy_setup(Plan *plan, const char *instance, const AflSetup *setup)
{
    plan->joined = g_strdup(instance);
    plan->afl_fuzz = g_strdup(setup->program);
    const char *cmplog = afl_arguments_value(plan->options, 'c');
    g_autofree char *path = cmplog ? g_canonicalize_filename(cmplog, setup->directory) : NULL;
    if (path && g_file_test(path, G_FILE_TEST_IS_REGULAR))
        plan->cmplog = g_steal_pointer(&path);
}

Plan *plan_attach(const ArenaCampaign *request, const Settings *settings, GError **error)
{
    g_autoptr(Plan) plan = plan_new(request, settings);
    if (!patch_read_if_named(plan->address, &plan->changed_lines, error))
        return NULL;
    g_autofree char *instance = NULL;
    g_autoptr(CorpusFuzzer) fuzzer = NULL;
    if (!await_fuzzer(plan->output, &instance, &fuzzer, error))
        return NULL;
    if (!instance)
        return join_corpus(plan, fuzzer, request, settings, error) ? g_steal_pointer(&plan) : NULL;
    if (afl_is_instance(plan->output)) {
        g_free(plan->output);
        plan->output = g_path_get_dirname(instance);
    }
    g_autoptr(AflSetup) setup = afl_setup_read(instance);
    plan->options = g_steal_pointer(&setup->arguments);
    inherit_environment(plan, setup->env, request, settings);

    /* A target on our command line is found from our directory, and still runs in the campaign's. */
    g_auto(GStrv) argv = g_strdupv(request->target ? request->target : plan->options->target);
    if (request->target && strchr(argv[0], '/')) {
        g_autofree char *given = argv[0];
        argv[0] = g_canonicalize_filename(given, NULL);
    }
    g_autoptr(GError) cause = NULL;
    if (!choose_target(plan, argv, setup->directory, &cause)) {
        fail_usage(error, "%s%s", cause->message, request->target || !argv[0] ? "" : ", or name it after --");
        return NULL;
    }
    if (!check_architecture(plan, settings, error))
        return NULL;
    copy_setup(plan, instance, setup);
    if (plan->sync_directory && !is_watched(plan, setup->directory))
        log_warning("%s was not started with -F %s, so it will import from the peer directory only", instance,
                    plan->sync_directory);
    return g_steal_pointer(&plan);
}

/* aafl signals no fuzzer that it did not start, so it cannot hasten a sync. */
void plan_attach_announce_syncing(const Plan *plan)
{
    if (!plan->afl_fuzz || !afl_instance_process(plan->joined))
        return;
    AflSyncing syncing = afl_syncing(plan->options, plan->env, plan_afl_version(plan));
    g_autofree char *text = afl_syncing_describe(&syncing);
    if (text)
        log_fields(afl_syncing_is_slow(&syncing) ? LEVEL_WARNING : LEVEL_INFO, NULL, "%s", text);
}

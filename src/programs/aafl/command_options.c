#include "programs/aafl/command_options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/corpus.h"
#include "common/base/error.h"
#include "common/base/text.h"
#include "common/config/key_files.h"
#include "common/config/library_keys.h"
#include "db/store_secrets.h"

#define MAX_OPTIONS 48
#define FIRST_LONG_CODE 256 /* getopt's codes for long options follow the letters */
#define OPERAND_CODE 1

/* A command's options, in the forms that getopt_long() and the messages need. */
typedef struct {
    const char *command;
    size_t count;
    GOptionEntry entries[MAX_OPTIONS];
    bool given[MAX_OPTIONS];
    const char *names[MAX_OPTIONS + 1];
    struct option longs[MAX_OPTIONS + 1];
    char letters[2 * MAX_OPTIONS + 3];
} Parser;

static void add_entries(Parser *parser, const GOptionEntry *entry)
{
    for (; entry && entry->long_name; entry++) {
        size_t index = parser->count++;
        g_assert(index < MAX_OPTIONS);
        bool has_value = entry->arg != G_OPTION_ARG_NONE;
        parser->entries[index] = *entry;
        parser->names[index] = entry->long_name;
        parser->longs[index] = (struct option){entry->long_name, has_value, NULL, FIRST_LONG_CODE + (int)index};
        if (entry->short_name)
            g_strlcat(parser->letters, (char[]){entry->short_name, has_value ? ':' : '\0', '\0'},
                      sizeof parser->letters);
    }
}

static void print_help(const Parser *parser, const Usage *usage)
{
    printf("Usage: aafl %s [OPTION...] %s\n%s\n\n", parser->command, usage->synopsis, usage->summary);
    for (size_t i = 0; i < parser->count; i++) {
        const GOptionEntry *entry = &parser->entries[i];
        g_autofree char *letter = entry->short_name ? g_strdup_printf("-%c,", entry->short_name) : g_strdup("");
        g_autofree char *name = g_strjoin(" ", entry->long_name, entry->arg_description, NULL);
        printf("  %-3s --%-20s %s\n", letter, name, entry->description);
    }
    printf("\nSee aafl(1), and aafl.conf(5) for the settings.\n");
}

static size_t index_of_code(const Parser *parser, int code)
{
    if (code >= FIRST_LONG_CODE)
        return code - FIRST_LONG_CODE;
    size_t index = 0;
    while (parser->entries[index].short_name != code)
        index++;
    return index;
}

static bool store(Parser *parser, int code, const char *value, GError **error)
{
    size_t index = index_of_code(parser, code);
    const GOptionEntry *entry = &parser->entries[index];
    if (entry->flags & G_OPTION_FLAG_NO_ARG) {
        g_free(*(char **)entry->arg_data);
        *(char **)entry->arg_data = g_strdup("yes");
        return true;
    }
    if (entry->arg == G_OPTION_ARG_NONE) {
        *(gboolean *)entry->arg_data = TRUE;
        return true;
    }
    if (!*value)
        return fail_usage(error, "--%s is empty; give it %s", entry->long_name, entry->arg_description);
    if (entry->arg == G_OPTION_ARG_FILENAME_ARRAY) {
        char ***list = entry->arg_data;
        guint length = *list ? g_strv_length(*list) : 0;
        *list = g_renew(char *, *list, length + 2);
        (*list)[length] = g_strdup(value);
        (*list)[length + 1] = NULL;
        return true;
    }
    g_assert(entry->arg == G_OPTION_ARG_FILENAME);
    if (parser->given[index])
        return fail_usage(error, "--%s is given twice; give it once", entry->long_name);
    parser->given[index] = true;
    *(char **)entry->arg_data = g_strdup(value);
    return true;
}

static bool fail_option(const Parser *parser, int code, const char *word, GError **error)
{
    if (code == ':')
        return fail_usage(error, "%s needs a value; follow it with %s", word,
                          parser->entries[index_of_code(parser, optopt)].arg_description);
    if (optopt >= FIRST_LONG_CODE)
        return fail_usage(error, "--%s takes no value; give it alone", parser->names[index_of_code(parser, optopt)]);
    if (optopt)
        return fail_usage(error, "there is no option -%c; see aafl %s --help", optopt, parser->command);
    g_autofree char *name = g_strndup(word + 2, strcspn(word + 2, "="));
    return fail_usage(error, "there is no option --%s; the nearest is --%s (see aafl %s --help)", name,
                      text_nearest(name, parser->names), parser->command);
}

static bool take_operand(Options *options, const Usage *usage, const char *command, const char *word, GError **error)
{
    if (usage->takes_operand && !options->operand) {
        options->operand = g_strdup(word);
        return true;
    }
    if (usage->takes_target)
        return fail_usage(error, "unexpected \"%s\"; put the options first, then --, then the target", word);
    return fail_usage(error, "unexpected \"%s\"; see aafl %s --help", word, command);
}

static bool read_words(Options *options, const Usage *usage, Parser *parser, char **argv, GError **error)
{
    int argc = (int)g_strv_length(argv);
    optind = 0;
    for (int code; (code = getopt_long(argc, argv, parser->letters, parser->longs, NULL)) != -1;) {
        if (code == '?' || code == ':')
            return fail_option(parser, code, argv[optind - 1], error);
        if (!(code == OPERAND_CODE ? take_operand(options, usage, argv[0], optarg, error)
                                   : store(parser, code, optarg, error)))
            return false;
    }
    if (usage->takes_target) {
        options->target = argv[optind] ? g_strdupv(argv + optind) : NULL;
        return true;
    }
    for (char **word = argv + optind; *word; word++)
        if (!take_operand(options, usage, argv[0], *word, error))
            return false;
    return true;
}

static bool take_assignments(Options *options, char **assignments, GError **error)
{
    for (; assignments && *assignments; assignments++) {
        g_auto(GStrv) pair = g_strsplit(*assignments, "=", 2);
        enum setting key = 0;
        if (!setting_find(pair[0], "--set", &key, error))
            return false;
        if (!pair[1])
            return fail_usage(error, "--set %s has no value; write --set %s=VALUE", pair[0], pair[0]);
        if (setting_value_is_secret(key, pair[1]))
            return fail_usage(error,
                              "--set %s would show a secret to every user and target on this host; put it in the "
                              "environment, or in a file for --env-file",
                              setting_name(key));
        g_free(options->flags[key]);
        options->flags[key] = g_strdup(pair[1]);
    }
    return true;
}

static bool load_arena(Options *options, const char *path, const char *section, GError **error)
{
    static const ArenaCampaign none;
    options->campaign = &none;
    if (!path)
        return true;
    options->arena_path = g_strdup(path);
    g_autoptr(json_object) source = NULL;
    if ((options->oss_fuzz_project || options->repo_url) &&
        !(source = library_source_given(options->oss_fuzz_project, options->repo_url, error)))
        return false;
    Arena *arena = options->arena = arena_load_for(path, source, error);
    if (!arena)
        return false;
    bool has_campaign = arena->fuzz || arena->attach;
    if (g_strcmp0(section, "library") == 0 || (!section && !has_campaign))
        return arena->library || fail_usage(error, "%s names no library; add source:, strategies: and budget:", path);
    if (!has_campaign)
        return fail_usage(error, "%s has no %s: section; add one, or use aafl arena", path, section);
    bool fuzz = section ? g_str_equal(section, "fuzz") : arena->fuzz != NULL;
    const ArenaCampaign *campaign = fuzz ? arena->fuzz : arena->attach;
    if (!campaign)
        return fail_usage(error, "%s has no %s: section; add one, or use aafl %s", path, fuzz ? "fuzz" : "attach",
                          fuzz ? "attach" : "fuzz");
    options->campaign = campaign;
    if (!options->target)
        options->target = g_strdupv(campaign->target);
    return true;
}

/* A campaign that was joined through a corpus folder goes by that folder's name in the other commands too. */
static void follow_corpus(char **output)
{
    g_autofree char *beside = *output && **output ? corpus_output_directory(*output) : NULL;
    if (!beside || !g_file_test(beside, G_FILE_TEST_IS_DIR))
        return;
    g_free(*output);
    *output = g_steal_pointer(&beside);
}

bool options_parse(Options *options, const Usage *usage, char **argv, GError **error)
{
    g_autofree char *arena = NULL;
    g_auto(GStrv) assignments = NULL;
    gboolean help = FALSE;
    const GOptionEntry common[] = {
        OPTION_TEXT("arena", 'a', &arena, "FILE", "take options and settings from an arena file"),
        OPTION_LIST("set", 0, &assignments, "KEY=VALUE", "give any setting of aafl.conf"),
        OPTION_TEXT("env-file", 0, &options->flags[SETTING_AAFL_ENV_FILE], "FILE",
                    "trust this file of settings, in place of ./.env"),
        OPTION_TEXT("log-level", 0, &options->flags[SETTING_LOG_LEVEL], "LEVEL",
                    "DEBUG, INFO, WARNING, ERROR or CRITICAL"),
        OPTION_TEXT("log-dir", 0, &options->flags[SETTING_LOG_DIR], "DIR", "also log there, as JSON lines"),
        OPTION_SWITCH("help", 'h', &help, "show this help"),
        G_OPTION_ENTRY_NULL,
    };
    Parser parser = {.command = argv[0], .letters = "-:"}; /* keep the order of words; print no errors */
    add_entries(&parser, usage->entries);
    add_entries(&parser, common);
    bool understood = read_words(options, usage, &parser, argv, error);
    if (help) {
        print_help(&parser, usage);
        exit(EXIT_SUCCESS);
    }
    if (understood && arena && usage->arena_is_operand) {
        understood = take_operand(options, usage, argv[0], arena, error);
        g_clear_pointer(&arena, g_free);
    }
    if (!understood || !take_assignments(options, assignments, error) ||
        !load_arena(options, arena, usage->section, error))
        return false;
    if (!usage->section)
        follow_corpus(&options->flags[SETTING_AFL_OUTPUT_DIR]);
    const GPtrArray *shared = options->arena ? options->arena->settings : NULL;
    options->settings =
        settings_load(options->flags, options->campaign->settings ? options->campaign->settings : shared, error);
    if (!options->settings || !settings_start_log(options->settings, error))
        return false;
    settings_log_dotenv(options->settings);
    if (arena)
        secrets_hide_arena(arena);
    secrets_hide(options->settings);
    return !usage->takes_target || usage->seldom_runs_target || secrets_check_isolation(options->settings, error);
}

const char *options_take_action(char ***argv)
{
    char **words = *argv;
    const char *action = words[1] && words[1][0] != '-' ? words[1] : NULL;
    if (action) {
        words[1] = words[0];
        ++*argv;
    }
    return action;
}

void options_clear(Options *options)
{
    for (enum setting key = 0; key < SETTING_COUNT; key++)
        g_free(options->flags[key]);
    g_free(options->operand);
    g_strfreev(options->target);
    g_free(options->oss_fuzz_project);
    g_free(options->repo_url);
    g_free(options->arena_path);
    arena_free(options->arena);
    settings_free(options->settings);
}

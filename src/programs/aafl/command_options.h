/* What the commands' options have in common. */
#pragma once

#include "common/config/arena_file.h"
#include "common/config/settings.h"

typedef struct {
    const char *synopsis; /* follows "aafl COMMAND [OPTION...]" in --help */
    const char *summary;
    const GOptionEntry *entries;
    bool takes_target;       /* after "--" */
    bool seldom_runs_target; /* so the command itself checks that targets can be isolated */
    bool takes_operand;      /* at most one, such as PROJECT */
    const char *section;     /* of an arena file: "fuzz", "attach", "library", or NULL for whichever it has */
    bool arena_is_operand;   /* -a only gives the operand, and no arena is loaded */
} Usage;

/* Declare as `g_auto(Options) options = {0}`. */
typedef struct {
    char *flags[SETTING_COUNT]; /* aim an OPTION_TEXT() here to make it the flag of that setting */
    char *operand;              /* or NULL */
    char **target;              /* from the command line, else the arena; NULL if neither has one */
    char *oss_fuzz_project;     /* aim an OPTION_TEXT() at these two to replace the arena's source */
    char *repo_url;
    char *arena_path;              /* NULL without -a */
    Arena *arena;                  /* NULL without -a */
    const ArenaCampaign *campaign; /* the arena's section; never NULL, but all empty without -a */
    Settings *settings;
} Options;

/* The only kinds of entry for Usage, which end with G_OPTION_ENTRY_NULL. Text is taken as bytes, whatever the locale;
 * free it. */
#define OPTION_TEXT(name, letter, where, placeholder, help)                                                            \
    ((GOptionEntry){name, letter, 0, G_OPTION_ARG_FILENAME, where, help, placeholder})
#define OPTION_LIST(name, letter, strv_where, placeholder, help)                                                       \
    ((GOptionEntry){name, letter, 0, G_OPTION_ARG_FILENAME_ARRAY, strv_where, help, placeholder})
#define OPTION_SWITCH(name, letter, gboolean_where, help)                                                              \
    ((GOptionEntry){name, letter, 0, G_OPTION_ARG_NONE, gboolean_where, help, NULL})
/* A switch that turns a setting on; aim it at Options.flags. */
#define OPTION_SETTING(name, where, help)                                                                              \
    ((GOptionEntry){name, 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_NONE, where, help, NULL})

#define OPTION_FAIL_ON_FINDING(gboolean_where)                                                                         \
    OPTION_SWITCH("fail-on-finding", 0, gboolean_where, "exit with status 3 if there is a crash at the end")

/* `argv` starts with the command's name. Adds --help, -a, --set, --env-file, --log-level and --log-dir, loads the
 * settings and starts the log. */
bool options_parse(Options *options, const Usage *usage, char **argv, GError **error);
/* Takes an action that comes first out of `argv`, which leaves the one operand for it. NULL if there is none. */
const char *options_take_action(char ***argv);
void options_clear(Options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

#include <stdio.h>

#include "common/base/error.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "programs/aafl/commands.h"

static const struct command {
    const char *name;
    bool (*run)(char **argv, GError **error);
    const char *summary;
} commands[] = {
    {"fuzz", command_fuzz, "run AFL++, and solve the checks that it stalls on"},
    {"attach", command_attach, "do the same beside an AFL++ campaign that is already running"},
    {"solve", command_solve, "write inputs that pass a target's checks, with no fuzzer"},
    {"explain", command_explain, "rank the branches that block a corpus"},
    {"dictionary", command_dictionary, "print the keywords and magic numbers that a target looks for"},
    {"arena", command_arena, "write, vet and fuzz libFuzzer harnesses for a library"},
    {"build", command_build, "only fetch and build that library"},
    {"analyze", command_analyze, "show the targets that the strategies would choose"},
    {"bootstrap", command_bootstrap, "build it, find its configurations, and analyze it"},
    {"seeds", command_seeds, "collect its seeds and dictionary"},
    {"clean", command_clean, "free the disk of a workspace, and keep its findings, corpora and results"},
    {"status", command_status, "show a campaign or an arena, once or live, or list them all"},
    {"report", command_report, "write a page on what one has gained, and what still blocks it"},
    {"findings", command_findings, "list, show or replay the crashes and hangs, one for each bug"},
    {"templates", command_templates, "list, show, export or import the remembered ways to solve a check"},
    {"check", command_check, "check the settings, an arena and the host"},
    {"grant", command_grant, "let a project's service join another user's campaign"},
};

static void print_help(void)
{
    printf("Usage: aafl COMMAND [OPTION...]\nGets AFL++ past the branches that it is stuck on, and writes harnesses "
           "for libraries.\n\n");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        printf("  %-10s %s\n", commands[i].name, commands[i].summary);
    printf("\nSee aafl COMMAND --help, or aafl(1). aafl --version shows the version.\n");
}

static bool run_command(char **argv, GError **error)
{
    const char *names[G_N_ELEMENTS(commands) + 1] = {NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        names[i] = commands[i].name;
        if (g_str_equal(argv[0], names[i]))
            return commands[i].run(argv, error);
    }
    if (argv[0][0] == '-')
        return fail_usage(error, "%s comes before any command; name the command first (see aafl --help)", argv[0]);
    return fail_usage(error, "there is no command \"%s\"; the nearest is %s (see aafl --help)", argv[0],
                      text_nearest(argv[0], names));
}

static bool run(char **argv, GError **error)
{
    if (!argv[0])
        return fail_usage(error, "no command was given; see aafl --help");
    bool help = g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[0]);
    if (help && argv[1])
        return run_command((char *[]){argv[1], "--help", NULL}, error);
    if (help)
        print_help();
    else if (g_str_equal(argv[0], "--version"))
        puts(PACKAGE_STRING);
    else
        return run_command(argv, error);
    return true;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    if (run(argv + 1, &error) && (fflush(stdout) != 0 || ferror(stdout)))
        fail(&error, "cannot write to standard output");
    return error ? log_exit(error) : 0;
}

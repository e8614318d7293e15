#include "programs/aafl/library_options.h"

#include "common/base/error.h"
#include "common/base/lists.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/config/library_keys.h"
#include "harness/records/arena_spec.h"

#define MOST_ENTRIES 24
#define SECONDS_WITHOUT_A_FILE 300

/* With a source on the command line, the other two keys that a library needs have defaults. */
static json_object *library_of(const Options *options, GError **error)
{
    if (options->arena)
        return json_object_get(options->arena->library);
    if (!options->oss_fuzz_project && !options->repo_url) {
        fail_usage(error, "no arena was given; add -a FILE, as aafl-arena(5) describes it");
        return NULL;
    }
    g_autoptr(json_object) library = library_source_given(options->oss_fuzz_project, options->repo_url, error);
    g_autofree char *here = g_get_current_dir();
    if (!library)
        return NULL;
    json_set_texts(library, "strategies", WORDS("high-value", "api-sequencing"));
    json_set_number(library, "budget.wall_clock_seconds", SECONDS_WITHOUT_A_FILE);
    json_set_text(library, "directory", here);
    return library_complete("the command line", library, error) ? g_steal_pointer(&library) : NULL;
}

json_object *library_options_parse(Options *options, const char *summary, const GOptionEntry *entries, char **argv,
                                   GError **error)
{
    g_autofree char *run = NULL;
    gboolean unconfined = false, force = false, verbose = false, quiet = false, no_seeds = false, no_judge = false;
    GOptionEntry all[MOST_ENTRIES] = {
        OPTION_TEXT("workspace", 'w', &options->flags[SETTING_AAFL_WORKSPACE], "DIR",
                    "where builds and runs are kept (~/.aafl)"),
        OPTION_TEXT("run", 0, &run, "NAME", "the run's name, instead of the arena's"),
        OPTION_SWITCH("force", 0, &force, "build again, even if nothing has changed"),
        OPTION_SWITCH("no-sandbox", 0, &unconfined, "run the library's build and code with your own rights"),
        OPTION_SWITCH("verbose", 'v', &verbose, "the same as --log-level DEBUG"),
        OPTION_SWITCH("no-stream", 0, &quiet, "the same as --log-level WARNING"),
        OPTION_TEXT("repo-url", 0, &options->repo_url, "URL", "the source, instead of the arena's"),
        OPTION_TEXT("oss-fuzz-project", 0, &options->oss_fuzz_project, "NAME", "likewise, a project of OSS-Fuzz"),
        OPTION_TEXT("model", 0, &options->flags[SETTING_LLM_MODEL_NAME], "NAME", "the language model, or off"),
        OPTION_TEXT("effort", 0, &options->flags[SETTING_LLM_EFFORT], "LEVEL", "low, medium, high, xhigh or max"),
        OPTION_SWITCH("no-seeds", 0, &no_seeds, "give the harnesses no seeds"),
        OPTION_SWITCH("no-judge", 0, &no_judge, "let no model review findings and harnesses"),
    };
    GOptionEntry *next = all;
    while (next->long_name)
        next++;
    while (entries && entries->long_name)
        *next++ = *entries++;
    const Usage usage = {.synopsis = "-a FILE", .summary = summary, .entries = all, .section = "library"};
    if (!options_parse(options, &usage, argv, error))
        return NULL;
    g_autoptr(json_object) library = library_of(options, error);
    if (!library)
        return NULL;
    if (run && !text_matches(run, "\\A\\w[\\w.+-]{0,99}\\z")) {
        fail_usage(error, "--run is \"%.80s\"; give a name of letters, digits, dots and dashes", run);
        return NULL;
    }
    if (verbose || (quiet && !options->flags[SETTING_LOG_LEVEL])) {
        g_free(options->flags[SETTING_LOG_LEVEL]);
        options->flags[SETTING_LOG_LEVEL] = g_strdup(verbose ? "DEBUG" : "WARNING");
        settings_free(options->settings);
        options->settings = settings_load(options->flags, options->arena ? options->arena->settings : NULL, error);
        if (!options->settings || !settings_start_log(options->settings, error))
            return NULL;
    }
    json_object *spec = arena_spec_new(library, options->settings);
    if (run)
        json_set_text(spec, "run", run);
    json_set_flag(spec, "force", force);
    json_set_flag(spec, "no_seeds", no_seeds);
    json_set_flag(spec, "judge", json_flag(spec, "judge") && !no_judge);
    json_set_flag(spec, "sandbox", json_flag(spec, "sandbox") && !unconfined);
    if (!json_flag(spec, "sandbox"))
        log_warning("the sandbox is off: the library's build and code run with your rights");
    return spec;
}

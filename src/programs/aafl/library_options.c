#include "programs/aafl/library_options.h"

#include "common/base/error.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "harness/vet/arena_spec.h"

#define MOST_ENTRIES 16

json_object *library_options_parse(Options *options, const char *summary, const GOptionEntry *entries, char **argv,
                                   GError **error)
{
    g_autofree char *run = NULL;
    gboolean unconfined = false, force = false, verbose = false;
    GOptionEntry all[MOST_ENTRIES] = {
        OPTION_TEXT("workspace", 'w', &options->flags[SETTING_AAFL_WORKSPACE], "DIR",
                    "where builds and runs are kept (~/.aafl)"),
        OPTION_TEXT("run", 0, &run, "NAME", "the run's name, instead of the arena's"),
        OPTION_SWITCH("force", 0, &force, "build again, even if nothing has changed"),
        OPTION_SWITCH("no-sandbox", 0, &unconfined, "run the library's build and code with your own rights"),
        OPTION_SWITCH("verbose", 'v', &verbose, "the same as --log-level DEBUG"),
    };
    for (size_t count = 5; entries && entries->long_name; entries++)
        all[count++] = *entries;
    const Usage usage = {.synopsis = "-a FILE", .summary = summary, .entries = all, .section = "library"};
    if (!options_parse(options, &usage, argv, error))
        return NULL;
    if (!options->arena) {
        fail_usage(error, "no arena was given; add -a FILE, as aafl-arena(5) describes it");
        return NULL;
    }
    if (run && !text_matches(run, "\\A\\w[\\w.+-]{0,99}\\z")) {
        fail_usage(error, "--run is \"%.80s\"; give a name of letters, digits, dots and dashes", run);
        return NULL;
    }
    if (verbose) {
        g_free(options->flags[SETTING_LOG_LEVEL]);
        options->flags[SETTING_LOG_LEVEL] = g_strdup("DEBUG");
        settings_free(options->settings);
        options->settings = settings_load(options->flags, options->arena->settings, error);
        if (!options->settings || !settings_start_log(options->settings, error))
            return NULL;
    }
    json_object *spec = arena_spec_new(options->arena->library, options->settings);
    if (run)
        json_set_text(spec, "run", run);
    json_set_flag(spec, "force", force);
    json_set_flag(spec, "sandbox", json_flag(spec, "sandbox") && !unconfined);
    if (!json_flag(spec, "sandbox"))
        log_warning("the sandbox is off: the library's build and code run with your rights");
    return spec;
}

#include "campaign/triage/triage_target.h"

#include <string.h>

#include "common/base/files.h"
#include "common/base/text.h"
#include "findings/pending_runs.h"

#define RECORD_NAME "target.json"
#define DEFAULT_HANG_SECONDS 1.0 /* as in afl-fuzz */

json_object *triage_target_record(const Target *target, const char *sample)
{
    json_object *record = json_object_new_object(), *variables = json_list(record, "loader_environment");
    json_set_text(record, "program", target->program);
    json_set_texts(record, "target", target->argv);
    json_set_text(record, "working_directory", target->directory);
    json_set_text(record, "input_file", target->input_file);
    json_set_text(record, "extension", target->extension);
    json_set_text(record, "sample", sample);
    json_set_number(record, "hang_seconds", DEFAULT_HANG_SECONDS);
    for (char **variable = target->env; *variable; variable++)
        if (text_matches(*variable, "\\A(?:LD_LIBRARY_PATH|LD_PRELOAD|AFL_PRELOAD|AFL_CRASH_EXITCODE|QEMU_LD_PREFIX|"
                                    "[A-Z]{1,3}SAN_OPTIONS)=."))
            json_append_text(variables, *variable);
    return record;
}

/* afl-fuzz counts megabytes unless a letter follows. "none" is no limit. */
static int64_t memory_limit(const char *option)
{
    char *unit = NULL;
    uint64_t amount = option ? g_ascii_strtoull(option, &unit, 10) : 0;
    const char *units = "kMGT", *found = amount && *unit ? strchr(units, *unit) : NULL;
    return (int64_t)(amount << (found ? 10 * (found - units + 1) : 20));
}

json_object *triage_target_of_plan(const Plan *plan)
{
    json_object *record = triage_target_record(plan->target, NULL);
    const char *milliseconds[] = {afl_arguments_value(plan->options, 't'),
                                  g_environ_getenv(plan->env, "AFL_HANG_TMOUT")};
    for (size_t i = 0; i < G_N_ELEMENTS(milliseconds); i++)
        if (milliseconds[i])
            json_set_number(record, "hang_seconds",
                            MAX(json_number(record, "hang_seconds"), g_ascii_strtod(milliseconds[i], NULL) / 1000));
    json_set_integer(record, "memory_bytes", memory_limit(afl_arguments_value(plan->options, 'm')));
    return record;
}

bool triage_target_save(json_object *record, const char *folder, GError **error)
{
    g_autofree char *path = path_join(folder, RECORD_NAME);
    g_autoptr(GBytes) line = g_bytes_new(json_line(record), strlen(json_line(record)));
    return write_private_bytes(path, line, error);
}

json_object *triage_target_load(const char *folder)
{
    g_autofree char *path = path_join(folder, RECORD_NAME);
    g_autoptr(json_object) record = json_load(path, NULL);
    bool is_whole = json_text(record, "program") && json_text(record, "working_directory") &&
                    json_count(json_member(record, "target")) > 0;
    return is_whole ? g_steal_pointer(&record) : NULL;
}

Target *triage_target_open(const json_object *record, char *const *command, char *const *env, GError **error)
{
    g_auto(GStrv) argv = json_texts(record, "target"), variables = g_strdupv((char **)env);
    json_each (variable, json_member(record, "loader_environment")) {
        g_auto(GStrv) pair = g_strsplit(json_object_get_string(variable), "=", 2);
        if (pair[0] && pair[1])
            variables = g_environ_setenv(variables, pair[0], pair[1], true);
    }
    g_free(argv[0]);
    argv[0] = g_strdup(json_text(record, "program"));
    Target *target =
        target_new(command ? command : argv, variables, command ? NULL : json_text(record, "working_directory"),
                   json_text(record, "input_file"), error);
    if (target)
        target->extension = g_strdup(json_text(record, "extension"));
    return target;
}

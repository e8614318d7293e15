#include "report/data/invocation.h"

#include <string.h>

#include "common/base/corpus.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/text.h"
#include "common/config/assignments.h"
#include "common/config/setting_table.h"
#include "report/data/status_scope.h"
#include "report/data/wording.h"

#define FILE_NAME "invocation.json"

void invocation_save(const char *folder, const char *arena_file)
{
    g_autofree char *line = NULL, *directory = g_get_current_dir(), *path = path_join(folder, FILE_NAME);
    g_autofree char *real = real_path(folder), *file = arena_file ? g_canonicalize_filename(arena_file, NULL) : NULL;
    size_t size = 0;
    if (!g_file_get_contents("/proc/self/cmdline", &line, &size, NULL))
        return;
    g_autoptr(json_object) record = json_object_new_object();
    json_set_text(record, "folder", real);
    json_set_text(record, "directory", directory);
    json_set_text(record, "arena_file", file);
    for (const char *word = line + strlen(line) + 1; word < line + size; word += strlen(word) + 1) {
        /* Reports are shared, and an arena's --repo-url may hold a password or a token. */
        g_autofree char *safe =
            g_regex_replace(text_regex("(?i)(https?://)[^/]*@"), word, -1, 0, "\\1CREDENTIALS@", 0, NULL);
        json_append_text(json_list(record, "words"), safe);
    }
    json_save(record, path, NULL);
}

json_object *invocation_load(const char *folder)
{
    g_autofree char *path = path_join(folder, FILE_NAME), *real = real_path(folder);
    g_autoptr(json_object) record = json_load(path, NULL);
    if (g_strcmp0(json_text(record, "folder"), real) != 0 || !json_count(json_member(record, "words")))
        return NULL;
    json_object_object_del(record, "folder");
    return g_steal_pointer(&record);
}

static void append_words(GString *command, char *const *words)
{
    for (; words && *words; words++)
        shell_append_word(command, *words);
}

static GString *begin_in(const char *directory)
{
    GString *command = g_string_new(NULL);
    if (directory) {
        append_words(command, WORDS("cd", directory));
        g_string_append(command, " &&");
    }
    return command;
}

static const char *output_of(const json_object *report)
{
    const char *output = json_text(report, project_is_arena(report) ? "directory" : "output");
    return output ? output : "OUT";
}

static const char *arena_file_of(const json_object *report)
{
    const char *file = json_text(json_member(report, "invocation"), "arena_file");
    return file ? file : "ARENA.yaml";
}

/* A run lies in WORKSPACE/projects/PROJECT/runs/RUN. */
static void append_workspace(GString *command, const json_object *report)
{
    const char *run = project_is_arena(report) ? json_text(report, "directory") : NULL;
    if (!run)
        return;
    g_autofree char *workspace = g_canonicalize_filename("../../../..", run);
    g_autofree char *in_home = config_resolve_path(setting_table[SETTING_AAFL_WORKSPACE].fallback, NULL);
    g_autofree char *usual = real_path(in_home);
    if (!g_str_equal(workspace, usual))
        append_words(command, WORDS("-w", workspace));
}

static const char *program_of(const json_object *report)
{
    return json_text(report, "program") ? json_text(report, "program") : "TARGET";
}

static void append_target(GString *command, const json_object *report)
{
    g_auto(GStrv) target = json_texts(report, "target");
    append_words(command, WORDS("--", program_of(report)));
    append_words(command, *target ? target + 1 : NULL);
}

/* The words that stand in for a command that was not noted, as that of a service is not. */
static char **plain_words(const json_object *report)
{
    if (project_is_arena(report))
        return g_strdupv(WORDS("arena", "-a", arena_file_of(report)));
    g_auto(GStrv) target = json_texts(report, "target");
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    add_words(words, "fuzz", "-o", output_of(report), "--", program_of(report));
    if (*target)
        g_strv_builder_addv(words, (const char **)target + 1);
    return g_strv_builder_end(words);
}

static bool has_joined_corpus(const json_object *report)
{
    g_autofree char *known = corpus_or_output(output_of(report));
    return !project_is_arena(report) && !g_str_equal(known, output_of(report));
}

const char *resuming_note(const json_object *report)
{
    g_auto(GStrv) words = json_texts(json_member(report, "invocation"), "words");
    return g_strcmp0(*words, "attach") == 0 ? "Start the fuzzer if it has ended. This joins it again."
                                            : "This resumes it.";
}

char *command_to_resume(const json_object *report, const char *option, const char *value)
{
    const json_object *noted = json_member(report, "invocation");
    g_auto(GStrv) words = noted ? json_texts(noted, "words") : plain_words(report);
    GString *command = begin_in(noted ? json_text(noted, "directory") : json_text(report, "working_directory"));
    shell_append_word(command, "aafl");
    bool sets_jobs = g_strcmp0(option, "-j") == 0, resumes = !project_is_arena(report), has_workspace = false;
    char **word = words;
    for (; *word && !g_str_equal(*word, "--"); word++) {
        resumes |= g_str_has_prefix(*word, "--resume");
        has_workspace |= text_matches(*word, "\\A(-w|--workspace)(=|\\z)");
        if (sets_jobs && text_matches(*word, "\\A(-j|--jobs)\\z") && word[1])
            word++;
        else if (!(sets_jobs && text_matches(*word, "\\A(-j|--jobs=)\\d")))
            shell_append_word(command, *word);
    }
    if (!has_workspace)
        append_workspace(command, report);
    append_words(command, resumes ? NULL : WORDS("--resume"));
    append_words(command, WORDS(option, value));
    append_words(command, word);
    /* Once libFuzzer has ended, nothing else tells its harness. */
    if (!*word && has_joined_corpus(report))
        append_target(command, report);
    return g_string_free(command, false);
}

char *command_on_output(const json_object *report, const char *command, char *const *words)
{
    GString *line = begin_in(NULL);
    g_autofree char *output = corpus_or_output(output_of(report));
    append_words(line, WORDS("aafl", command, "-o", output));
    append_words(line, words);
    return g_string_free(line, false);
}

char *command_on_arena_file(const json_object *report, const char *command)
{
    GString *line = begin_in(NULL);
    append_words(line, WORDS("aafl", command, "-a", arena_file_of(report)));
    append_workspace(line, report);
    return g_string_free(line, false);
}

char *command_to_sync_often(const json_object *report)
{
    GString *line = begin_in(json_text(report, "working_directory"));
    append_words(line, WORDS("AFL_SYNC_TIME=1", "afl-fuzz", "-i", "-", "-o", output_of(report)));
    append_target(line, report);
    return g_string_free(line, false);
}

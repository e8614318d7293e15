#include "harness/library/toolchain.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/text.h"
#include "harness/library/embedded_files.h"
#include "harness/library/source_tree.h"

#define TOOL_SECONDS 900
#define ERRORS_SHOWN 3
#define COMPILER_BYTES (UINT64_C(4) << 30) /* a harness may come from an LLM */

bool toolchain_check(GError **error)
{
    static const char *const needs[][2] = {{"clang", "clang"},
                                           {"llvm-cov", "llvm"},
                                           {"llvm-profdata", "llvm"},
                                           {"llvm-symbolizer", "llvm"},
                                           {"nm", "binutils"}};
    for (size_t i = 0; i < G_N_ELEMENTS(needs); i++)
        if (!sandbox_run(&(Sandbox){0}, &(ChildOptions){.argv = WORDS("sh", "-c", "command -v \"$0\"", needs[i][0])},
                         30, NULL, NULL))
            return fail_usage(error, "%s is not in /usr/bin or /usr/local/bin; install the package %s", needs[i][0],
                              needs[i][1]);
    return true;
}

char *toolchain_sanitizer_flags(const json_object *build)
{
    const json_object *chosen = json_member(build, "sanitizers");
    return g_strconcat(!chosen || json_has_text(chosen, "address") ? "" : " -fno-sanitize=address",
                       json_has_text(chosen, "memory") ? " -fsanitize=memory" : "",
                       json_has_text(chosen, "undefined") ? " " TOOLCHAIN_UNDEFINED_FLAG : "", NULL);
}

bool toolchain_run(const json_object *build, const char *directory, char *const *argv, char **output, GError **error)
{
    return sandbox_run(&(Sandbox){.writable = WORDS(directory), .readable = WORDS(json_text(build, "work"))},
                       &(ChildOptions){.argv = argv}, TOOL_SECONDS, output, error);
}

char *toolchain_capture(const json_object *build, const char *directory, char *const *argv, GError **error)
{
    g_autofree char *log = NULL;
    int fd = g_file_open_tmp("aafl-output-XXXXXX", &log, error);
    if (fd < 0)
        return NULL;
    /* Without a name, it cannot be left behind. */
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd), *text = NULL;
    remove(log);
    g_autoptr(Child) child = sandbox_spawn(&(Sandbox){.readable = WORDS(json_text(build, "work"), directory)},
                                           &(ChildOptions){.argv = argv, .log_file = path}, error);
    bool ended = child && child_wait(child, TOOL_SECONDS);
    if (child && g_file_get_contents(path, &text, NULL, error) && !(ended && child_succeeded(child))) {
        fail(error, "%s failed: %.300s", argv[0], g_strstrip(text));
        g_clear_pointer(&text, g_free);
    }
    close(fd);
    return g_steal_pointer(&text);
}

json_object *toolchain_symbols(const json_object *build, const char *path)
{
    json_object *symbols = json_object_new_object();
    g_autofree char *text = toolchain_capture(build, path, WORDS("nm", "-gP", path), NULL);
    text_each_match (match, text, "^(?!__(?:prof|covrec|llvm|asan|odr|sancov))(\\S+) ([TDBRWVU])\\b") {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        json_append_text(json_list(symbols, *parts[2] == 'U'          ? "undefined"
                                            : strchr("WV", *parts[2]) ? "weak"
                                                                      : "strong"),
                         parts[1]);
    }
    return symbols;
}

static bool is_guarded(const char *symbol)
{
    g_autofree char *option = g_strconcat("=", symbol, ",", NULL);
    return strstr(NETWORK_GUARD_OPTION ",", option) != NULL;
}

bool toolchain_guard_network(json_object *build, GError **error)
{
    bool is_needed = false;
    json_each (archive, json_member(build, "archives")) {
        g_autoptr(json_object) symbols = is_needed ? NULL : toolchain_symbols(build, json_object_get_string(archive));
        json_each (symbol, json_member(symbols, "undefined"))
            is_needed |= is_guarded(json_object_get_string(symbol));
    }
    g_autofree char *path = path_join(json_text(build, "work"), NETWORK_GUARD_FILE);
    json_set_flag(build, "uses_network", is_needed);
    return !is_needed || write_text(path, harness_network_guard, error);
}

static void add_member(GStrvBuilder *words, const json_object *build, const char *key)
{
    g_auto(GStrv) texts = json_texts(build, key);
    g_strv_builder_addv(words, (const char **)texts);
}

static bool run_words(const json_object *build, GStrvBuilder *words, const char *product, const char *source,
                      char **output, GError **error)
{
    add_words(words, "-o", product);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    g_autofree char *directory = g_path_get_dirname(product);
    /* One that the user keeps elsewhere may have headers beside it. */
    g_autofree char *folder = source ? g_path_get_dirname(source) : NULL;
    const char *beside = g_strcmp0(folder, g_get_home_dir()) == 0 ? source : folder;
    return sandbox_run(&(Sandbox){.writable = WORDS(directory), .readable = WORDS(json_text(build, "work"), beside)},
                       &(ChildOptions){.argv = argv, .memory_bytes = source ? COMPILER_BYTES : 0}, TOOL_SECONDS, output,
                       error);
}

bool toolchain_compile(const json_object *build, const char *source, const char *object, char *const *flags,
                       char **output, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_auto(GStrv) usual = g_strsplit(TOOLCHAIN_FLAGS, " ", -1);
    add_words(words, "clang", "-c", source, "-ferror-limit=200", "-fno-caret-diagnostics", TOOLCHAIN_LENIENT,
              tree_is_cxx(source) && json_text(build, "dialect") ? json_text(build, "dialect") : NULL);
    g_strv_builder_addv(words, (const char **)usual);
    add_member(words, build, "flags");
    /* MemorySanitizer needs all code instrumented. Of the other checks, a harness needs only the run-time library. */
    if (json_has_text(json_member(build, "sanitizer_flags"), "-fsanitize=memory"))
        add_words(words, "-fno-sanitize=address", "-fsanitize=memory");
    if (flags)
        g_strv_builder_addv(words, (const char **)flags);
    return run_words(build, words, object, source, output, error);
}

bool toolchain_link(const json_object *build, char *const *inputs, const char *program, char **output, GError **error)
{
    /* The library goes first: of an inline function, the copy with coverage must win. */
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autofree char *network_guard = path_join(json_text(build, "work"), NETWORK_GUARD_FILE);
    add_words(words, "clang++", "-fsanitize=address", "-fprofile-instr-generate", "-Wl,--allow-multiple-definition",
              "-Wl,--whole-archive");
    add_member(words, build, "archives");
    add_words(words, "-Wl,--no-whole-archive");
    g_strv_builder_addv(words, (const char **)inputs);
    if (json_flag(build, "uses_network"))
        add_words(words, network_guard, NETWORK_GUARD_OPTION);
    add_member(words, build, "libs");
    add_member(words, build, "sanitizer_flags");
    return run_words(build, words, program, NULL, output, error);
}

char *toolchain_errors(const json_object *build, const char *output)
{
    GString *errors = g_string_new(NULL);
    int count = 0;
    text_each_match (
        match, output,
        "^(?:.*(?:\\berror\\b:|undefined reference|cannot find -l|command not found|: not found|No rule to make|"
        "ERROR:|No such file).*|CMake Error.*(?:\n +\\S.*)*)") {
        g_autofree char *line = g_match_info_fetch(match, 0);
        g_autofree char *tight = g_regex_replace_literal(text_regex("\\s+"), line, -1, 0, " ", 0, NULL);
        if (count++ < ERRORS_SHOWN)
            g_string_append_printf(errors, "%s%.600s", errors->len ? " | " : "", tight);
    }
    if (errors->len == 0) {
        g_autofree char *last = text_capture(output, "(\\S.{0,300})\\s*\\z");
        g_string_assign(errors, last ? last : "it printed nothing");
    }
    g_autofree char *top = g_strconcat(json_text(build, "tree"), "/", NULL);
    g_string_replace(errors, top, "", 0);
    return g_string_free(errors, FALSE);
}

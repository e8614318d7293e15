#include "llm/blockers/ghidra.h"

#include <glob.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/installed_paths.h"
#include "common/base/lists.h"
#include "common/base/log.h"
#include "common/spawn/sandbox.h"

#define MAX_SECONDS 900.0
#define MAX_TEXT_BYTES (1 << 20)

/* Java, wherever the user or the distribution keeps it and its settings. */
static void add_java(GStrvBuilder *readable, GStrvBuilder *env)
{
    glob_t found = {0};
    if (glob("/etc/{java*,crypto-policies}", GLOB_BRACE, NULL, &found) == 0)
        g_strv_builder_addv(readable, (const char **)found.gl_pathv);
    globfree(&found);
    const char *home = g_getenv("JAVA_HOME");
    if (!home || !g_path_is_absolute(home) || !g_file_test(home, G_FILE_TEST_IS_DIR))
        return;
    g_autofree char *variable = g_strconcat("JAVA_HOME=", home, NULL);
    g_strv_builder_add(readable, home);
    g_strv_builder_add(env, variable);
}

static bool analyse(const json_object *context, const char *module, const char *install, const char *cache,
                    const char *name, const char *operations, double seconds, GError **error)
{
    g_autofree char *script = path_of_shipped("ghidra/describe.sh", error);
    if (!script)
        return false;
    g_autofree char *real_script = real_path(script), *scripts = g_path_get_dirname(real_script);
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new(), variables = g_strv_builder_new();
    add_words(paths, install, scripts, module);
    add_java(paths, variables);
    g_auto(GStrv) readable = g_strv_builder_end(paths), env = g_strv_builder_end(variables);
    ChildOptions options = {
        .argv = WORDS("bash", real_script, install, module, json_text(context, "address"), operations, name)};
    return sandbox_run(&(Sandbox){.writable = WORDS(cache), .readable = readable, .env = env}, &options, seconds, NULL,
                       error);
}

static bool take_results(json_object *context, const char *cache, const char *name)
{
    g_autofree char *c_path = g_strdup_printf("%s/%s.c", cache, name),
                    *pcode_path = g_strdup_printf("%s/%s.pcode", cache, name);
    g_autofree char *c = read_text(c_path, MAX_TEXT_BYTES), *pcode = read_text(pcode_path, MAX_TEXT_BYTES);
    json_set_text(context, "decompiled", c);
    json_set_text(context, "pcode", pcode);
    return c && pcode;
}

void ghidra_add(json_object *context, const char *binary, const Settings *settings, double most_seconds)
{
    const char *install = settings_text(settings, SETTING_GHIDRA_INSTALL_DIR);
    g_autofree char *program = path_join(install, "support", "analyzeHeadless");
    if (!g_file_test(program, G_FILE_TEST_IS_EXECUTABLE))
        return;
    g_autofree char *usual = path_join(g_get_user_cache_dir(), "aafl", "ghidra");
    const char *projects = settings_text(settings, SETTING_GHIDRA_PROJECT_DIR);
    g_autofree char *cache = path_join(projects ? projects : usual, json_text(context, "module_hash"));
    g_autofree char *lock_path = g_strconcat(cache, ".lock", NULL);
    g_autofree char *operations = g_strdup_printf("%.0f", settings_number(settings, SETTING_MAX_PCODE_INSTRUCTIONS));
    g_autofree char *name = g_strdup_printf("%s-%s", json_text(context, "address"), operations);
    double seconds = MIN(most_seconds, MAX_SECONDS) / 2;

    g_autoptr(GError) error = NULL;
    int lock = make_directory(cache, 0700, &error) ? lock_file(lock_path, seconds, &error) : -1;
    if (lock >= 0 && !take_results(context, cache, name) &&
        analyse(context, binary, install, cache, name, operations, seconds, &error) &&
        !take_results(context, cache, name))
        fail(&error, "it wrote no result");
    if (lock >= 0)
        close(lock);
    if (error)
        log_warning("the model goes without Ghidra's view: %s", error->message);
}

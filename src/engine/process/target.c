#include "engine/process/target.h"

#include <string.h>

#include "common/base/error.h"

static bool is_program(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) && g_file_test(path, G_FILE_TEST_IS_EXECUTABLE);
}

/* GLib searches only this process's PATH; the campaign's may differ. */
static char *search_path(const char *name, char *const *env, const char *directory)
{
    const char *path = g_environ_getenv((char **)env, "PATH");
    g_auto(GStrv) folders = g_strsplit(path ? path : "/usr/bin:/bin", ":", -1);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *base = g_canonicalize_filename(*folder, directory);
        g_autofree char *program = g_build_filename(base, name, NULL);
        if (is_program(program))
            return g_steal_pointer(&program);
    }
    return NULL;
}

static char *find_program(const char *name, char *const *env, const char *directory, GError **error)
{
    if (!strchr(name, '/')) {
        char *found = search_path(name, env, directory);
        if (!found)
            fail_usage(error, "target %s is not in PATH; give its path, such as ./%s", name, name);
        return found;
    }
    g_autofree char *program = g_canonicalize_filename(name, directory);
    if (is_program(program))
        return g_steal_pointer(&program);
    if (g_file_test(program, G_FILE_TEST_EXISTS))
        fail_usage(error, "target %s is not an executable file; name the program, or chmod +x it", program);
    else
        fail_usage(error, "target %s does not exist; check the path, or build it first", program);
    return NULL;
}

Target *target_new(char *const *argv, char *const *env, const char *directory, const char *input_file, GError **error)
{
    if (!argv || !argv[0]) {
        fail_usage(error, "no target was given; end the command with -- TARGET [ARG|@@]...");
        return NULL;
    }
    g_autofree char *absolute = g_canonicalize_filename(directory ? directory : ".", NULL);
    char *program = find_program(argv[0], env, absolute, error);
    if (!program)
        return NULL;
    Target *target = g_new0(Target, 1);
    target->program = program;
    target->argv = g_strdupv((char **)argv);
    target->env = env ? g_strdupv((char **)env) : g_new0(char *, 1);
    target->input_file = input_file ? g_canonicalize_filename(input_file, absolute) : NULL;
    target->directory = g_steal_pointer(&absolute);
    return target;
}

void target_free(Target *target)
{
    if (!target)
        return;
    g_free(target->program);
    g_strfreev(target->argv);
    g_strfreev(target->env);
    g_free(target->directory);
    g_free(target->input_file);
    g_free(target->extension);
    g_free(target);
}

json_object *target_to_json(const Target *target)
{
    json_object *object = json_object_new_object();
    json_set_texts(object, "argv", target->argv);
    json_set_texts(object, "env", target->env);
    json_set_text(object, "directory", target->directory);
    json_set_text(object, "input_file", target->input_file);
    json_set_text(object, "extension", target->extension);
    return object;
}

Target *target_from_json(const json_object *object, GError **error)
{
    g_auto(GStrv) argv = json_texts(object, "argv");
    g_auto(GStrv) env = json_texts(object, "env");
    Target *target = target_new(argv, env, json_text(object, "directory"), json_text(object, "input_file"), error);
    if (target)
        target->extension = g_strdup(json_text(object, "extension"));
    return target;
}

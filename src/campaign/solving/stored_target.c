#include "campaign/solving/stored_target.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/spawn/target_environment.h"

#define SYSTEM_PATH "/usr/local/bin:/usr/bin:/bin"

/* Returns the descriptor, or -1. */
static int keep_in_memory(char *const *env, const char *id, GError **error)
{
    g_autoptr(json_object) whole = json_object_new_object();
    json_set_texts(whole, "env", env);
    int memory = memfd_create(id, MFD_CLOEXEC);
    if (memory >= 0 && json_object_to_fd(memory, whole, JSON_C_TO_STRING_PLAIN) == 0)
        return memory;
    fail_errno(error, "cannot keep the target's environment in memory");
    if (memory >= 0)
        close(memory);
    return -1;
}

StoredTarget *stored_target_new(const Plan *plan, GError **error)
{
    g_autofree char *id = g_uuid_string_random();
    int memory = keep_in_memory(plan->target->env, id, error);
    if (memory < 0)
        return NULL;
    json_object *json = target_to_json(plan->target);
    g_auto(GStrv) env = environment_to_store(plan->target->env, plan->named_variables);
    json_set_texts(json, "env", env);
    json_object *place = json_map(json, "whole_env");
    json_set_text(place, "id", id);
    json_set_integer(place, "pid", getpid());
    json_set_integer(place, "fd", memory);
    return g_memdup2(&(StoredTarget){json, memory}, sizeof(StoredTarget));
}

void stored_target_free(StoredTarget *stored)
{
    if (!stored)
        return;
    json_object_put(stored->json);
    close(stored->memory);
    g_free(stored);
}

const char *stored_target_environment_id(const json_object *target)
{
    return json_text(json_member(target, "whole_env"), "id");
}

json_object *stored_target_read_environment(const json_object *target)
{
    const json_object *place = json_member(target, "whole_env");
    g_autofree char *path =
        g_strdup_printf("/proc/%d/fd/%d", (int)json_integer(place, "pid"), (int)json_integer(place, "fd"));
    /* On another host, or after the daemon has ended, those numbers may lead to any file. */
    g_autofree char *name = g_file_read_link(path, NULL);
    g_autofree char *id = text_capture(name, "\\A/memfd:([\\da-f-]{36})\\b");
    g_autoptr(json_object) whole = id && g_strcmp0(id, json_text(place, "id")) == 0 ? json_load(path, NULL) : NULL;
    return json_object_get(json_member(whole, "env"));
}

void stored_target_add_path(json_object *target, const char *program)
{
    g_auto(GStrv) argv = json_texts(target, "argv");
    bool is_sought = argv[0] && !strchr(argv[0], '/');
    g_autofree char *directory = g_path_get_dirname(program);
    g_autofree char *path = is_sought ? g_strconcat(directory, ":" SYSTEM_PATH, NULL) : g_strdup(SYSTEM_PATH);
    g_auto(GStrv) env = g_environ_setenv(json_texts(target, "env"), "PATH", path, false);
    json_set_texts(target, "env", env);
}

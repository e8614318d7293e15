#include "solverd/host.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/log.h"

typedef struct {
    struct stat status; /* when it was hashed */
    char *hash;
} KnownFile;

struct Host {
    GHashTable *files;     /* path to KnownFile */
    GHashTable *obstacles; /* campaign's id, as text, to what the log last said */
};

static void known_file_free(void *data)
{
    KnownFile *file = data;
    g_free(file->hash);
    g_free(file);
}

Host *host_new(void)
{
    Host *host = g_new(Host, 1);
    host->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, known_file_free);
    host->obstacles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return host;
}

void host_free(Host *host)
{
    g_hash_table_unref(host->files);
    g_hash_table_unref(host->obstacles);
    g_free(host);
}

static bool is_unchanged(const struct stat *then, const struct stat *now)
{
    return then->st_dev == now->st_dev && then->st_ino == now->st_ino && then->st_size == now->st_size &&
           then->st_ctim.tv_sec == now->st_ctim.tv_sec && then->st_ctim.tv_nsec == now->st_ctim.tv_nsec;
}

/* NULL if the file is here with that hash. */
static char *file_obstacle(Host *host, const char *path, const char *hash)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return g_strdup_printf("%s is not on this host", path);
    KnownFile *file = g_hash_table_lookup(host->files, path);
    if (!file || !file->hash || !is_unchanged(&file->status, &status)) {
        file = g_new(KnownFile, 1);
        *file = (KnownFile){status, sha256_of_file(path, NULL)};
        g_hash_table_insert(host->files, g_strdup(path), file);
    }
    if (!file->hash)
        return g_strdup_printf("%s cannot be read", path);
    return g_strcmp0(file->hash, hash) ? g_strdup_printf("%s is not the build that is being fuzzed", path) : NULL;
}

static char *find_obstacle(Host *host, const json_object *campaign)
{
    const char *directory = json_text(json_object_object_get(campaign, "target"), "directory");
    if (access(directory, X_OK) < 0)
        return g_strdup_printf("its working directory %s cannot be entered", directory);
    char *obstacle = file_obstacle(host, json_text(campaign, "program"), json_text(campaign, "program_hash"));
    const json_object *modules = json_object_object_get(campaign, "modules");
    for (size_t i = 0; !obstacle && i < json_object_array_length(modules); i++) {
        const json_object *module = json_object_array_get_idx(modules, i);
        if (json_text(module, "path") && json_text(module, "hash"))
            obstacle = file_obstacle(host, json_text(module, "path"), json_text(module, "hash"));
    }
    return obstacle;
}

bool host_can_run(Host *host, const json_object *campaign)
{
    const char *id = json_text(campaign, "id");
    char *obstacle = find_obstacle(host, campaign);
    if (!obstacle) {
        g_hash_table_remove(host->obstacles, id);
        return true;
    }
    if (g_strcmp0(obstacle, g_hash_table_lookup(host->obstacles, id)) != 0)
        log_warning("not solving for %s: %s", json_text(campaign, "name"), obstacle);
    g_hash_table_insert(host->obstacles, g_strdup(id), obstacle);
    return false;
}

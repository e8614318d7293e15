#include "campaign/solving/local_files.h"

#include <sys/stat.h>
#include <unistd.h>

#include "common/base/files.h"
#include "engine/process/qemu_choice.h"

typedef struct {
    struct stat status; /* when it was hashed */
    char *hash;
} KnownFile;

static void known_file_free(void *data)
{
    KnownFile *file = data;
    g_free(file->hash);
    g_free(file);
}

LocalFiles *local_files_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, known_file_free);
}

static bool is_unchanged(const struct stat *then, const struct stat *now)
{
    return then->st_dev == now->st_dev && then->st_ino == now->st_ino && then->st_size == now->st_size &&
           then->st_ctim.tv_sec == now->st_ctim.tv_sec && then->st_ctim.tv_nsec == now->st_ctim.tv_nsec;
}

/* NULL if the file is here with that hash. */
static char *file_obstacle(LocalFiles *files, const char *path, const char *hash)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return g_strdup_printf("%s is not on this host", path);
    KnownFile *file = g_hash_table_lookup(files, path);
    if (!file || !file->hash || !is_unchanged(&file->status, &status)) {
        file = g_new(KnownFile, 1);
        *file = (KnownFile){status, sha256_of_file(path, NULL)};
        g_hash_table_insert(files, g_strdup(path), file);
    }
    if (!file->hash)
        return g_strdup_printf("%s cannot be read", path);
    return g_strcmp0(file->hash, hash) ? g_strdup_printf("%s is not the build that is being fuzzed", path) : NULL;
}

static char *emulator_obstacle(const json_object *description)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Target) target = target_from_json(description, &error);
    g_autofree char *emulator = target ? target_emulator(target, &error) : NULL;
    return error ? g_strdup(error->message) : NULL;
}

char *local_files_obstacle(LocalFiles *files, const json_object *campaign, const json_object *manifest)
{
    const char *directory = json_text(json_member(campaign, "target"), "directory");
    if (access(directory, X_OK) < 0)
        return g_strdup_printf("its working directory %s cannot be entered", directory);
    char *obstacle = file_obstacle(files, json_text(campaign, "program"), json_text(campaign, "program_hash"));
    json_each (module, json_member(campaign, "modules"))
        if (!obstacle && json_text(module, "path") && json_text(module, "hash"))
            obstacle = file_obstacle(files, json_text(module, "path"), json_text(module, "hash"));
    json_each (file, json_member(manifest, "files"))
        if (!obstacle && json_flag(file, "data"))
            obstacle = file_obstacle(files, json_text(file, "path"), json_text(file, "hash"));
    return obstacle ? obstacle : emulator_obstacle(json_member(campaign, "target"));
}

#include "campaign/solving/target_upload.h"

#include <fcntl.h>
#include <unistd.h>

#include "campaign/observe/build_watch.h"
#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/log.h"
#include "db/tables/store_manifests.h"
#include "engine/process/target_manifest.h"

#define RETRY_SECONDS 5.0
#define REFUSED_RETRY_SECONDS 60.0
#define WATCH_SECONDS 5.0
/* A manifest is pruned no sooner than a day after its campaign was last heard from. */
#define ANNOUNCE_SECONDS 3600.0

struct TargetUpload {
    const CampaignContext *context;
    char **data;
    Timer *timer; /* NULL with a private database */
    json_object *modules;
    json_object *manifest; /* NULL if it must be made */
    BuildWatch *watch;     /* of its files */
    char **missing;        /* the hashes that the database lacks; NULL if the manifest must be announced */
    double announced;
    unsigned file;       /* the index in `missing` of the file that is being stored */
    int64_t chunk;       /* likewise */
    GChecksum *checksum; /* of the earlier chunks */
    char *failure;       /* what the log last said */
};

static bool make_manifest(TargetUpload *upload, GError **error)
{
    g_clear_pointer(&upload->missing, g_strfreev);
    upload->manifest = manifest_make(upload->context->plan->target, upload->modules, upload->data, error);
    build_watch_free(upload->watch);
    upload->watch = build_watch_new();
    json_each (file, json_member(upload->manifest, "files"))
        build_watch_add(upload->watch, json_text(file, "path"));
    /* A directory of data is watched for files that are added. The directories above it would change all the time. */
    for (char **path = upload->data; *path; path++)
        build_watch_add(upload->watch, *path);
    return upload->manifest != NULL;
}

static bool announce(TargetUpload *upload, GError **error)
{
    const CampaignContext *context = upload->context;
    upload->file = 0;
    upload->chunk = 0;
    upload->announced = seconds_now();
    upload->missing = store_manifest_announce(context->store, context->id, upload->manifest, error);
    return upload->missing && (*upload->missing || store_manifest_complete(context->store, context->id, error));
}

/* Short at the end of the file, and empty if it cannot be read. */
static GBytes *read_chunk(const TargetUpload *upload, const char *hash)
{
    const char *path = NULL;
    json_each (file, json_member(upload->manifest, "files"))
        if (g_str_equal(json_text(file, "hash"), hash))
            path = json_text(file, "path");
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (fd < 0)
        return g_bytes_new(NULL, 0);
    char *bytes = g_malloc(STORE_CHUNK_BYTES);
    ssize_t size = pread(fd, bytes, STORE_CHUNK_BYTES, upload->chunk * STORE_CHUNK_BYTES);
    close(fd);
    return g_bytes_new_take(bytes, MAX(size, 0));
}

static bool store_next_chunk(TargetUpload *upload, GError **error)
{
    const CampaignContext *context = upload->context;
    const char *hash = upload->missing[upload->file];
    g_autoptr(GBytes) chunk = read_chunk(upload, hash);
    size_t size = g_bytes_get_size(chunk);
    if (upload->chunk == 0)
        g_checksum_reset(upload->checksum);
    if (size > 0 && !store_chunk_add(context->store, hash, upload->chunk++, chunk, error))
        return false;
    g_checksum_update(upload->checksum, g_bytes_get_data(chunk, NULL), (gssize)size);
    if (size == STORE_CHUNK_BYTES)
        return true;
    bool intact = g_str_equal(g_checksum_get_string(upload->checksum), hash);
    if (!store_file_end(context->store, hash, intact, error))
        return false;
    if (!intact) {
        g_clear_pointer(&upload->manifest, json_object_put);
        return fail(error, "one of them changed while it was read");
    }
    upload->chunk = 0;
    return upload->missing[++upload->file] || store_manifest_complete(context->store, context->id, error);
}

static bool is_storing(const TargetUpload *upload)
{
    return upload->missing && upload->missing[upload->file];
}

static bool advance(TargetUpload *upload, GError **error)
{
    if (upload->manifest && is_storing(upload))
        return store_next_chunk(upload, error);
    if (upload->manifest && build_watch_poll(upload->watch, seconds_now()) == BUILD_REPLACED)
        g_clear_pointer(&upload->manifest, json_object_put);
    if (seconds_now() > upload->announced + ANNOUNCE_SECONDS)
        g_clear_pointer(&upload->missing, g_strfreev);
    return (upload->manifest || make_manifest(upload, error)) && (upload->missing || announce(upload, error));
}

static void on_timer(void *data)
{
    TargetUpload *upload = data;
    g_autoptr(GError) error = NULL;
    if (advance(upload, &error)) {
        g_clear_pointer(&upload->failure, g_free);
        timer_once(upload->timer, is_storing(upload) ? 0 : WATCH_SECONDS);
        return;
    }
    if (g_strcmp0(upload->failure, error->message) != 0)
        log_warning("cannot store the target's files for other hosts: %s", error->message);
    g_free(upload->failure);
    upload->failure = g_strdup(error->message);
    g_clear_pointer(&upload->missing, g_strfreev);
    timer_once(upload->timer,
               error->code == AAFL_ERROR_USAGE && !upload->manifest ? REFUSED_RETRY_SECONDS : RETRY_SECONDS);
}

void target_upload_update(TargetUpload *upload, json_object *modules)
{
    if (!upload->timer || json_count(modules) == 0 || json_object_equal(modules, upload->modules))
        return;
    json_object_put(upload->modules);
    upload->modules = json_object_get(modules);
    g_clear_pointer(&upload->manifest, json_object_put);
    on_timer(upload);
}

TargetUpload *target_upload_new(const CampaignContext *context, GError **error)
{
    char **data =
        manifest_parse_data(settings_text(context->settings, SETTING_TARGET_DATA_FILES), context->plan->target, error);
    if (!data)
        return NULL;
    TargetUpload *upload = g_new(TargetUpload, 1);
    *upload = (TargetUpload){context, data, .checksum = g_checksum_new(G_CHECKSUM_SHA256)};
    if (settings_text(context->settings, SETTING_POSTGRES_DSN))
        upload->timer = timer_new(context->loop, on_timer, upload);
    return upload;
}

void target_upload_free(TargetUpload *upload)
{
    if (!upload)
        return;
    timer_free(upload->timer);
    g_strfreev(upload->data);
    json_object_put(upload->modules);
    json_object_put(upload->manifest);
    build_watch_free(upload->watch);
    g_strfreev(upload->missing);
    g_checksum_free(upload->checksum);
    g_free(upload->failure);
    g_free(upload);
}

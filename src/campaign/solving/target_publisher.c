#include "campaign/solving/target_publisher.h"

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

struct Publisher {
    const CampaignContext *context;
    char **data;
    Timer *timer; /* NULL with a private database */
    json_object *modules;
    json_object *manifest; /* NULL if it must be made */
    BuildWatch *watch;     /* of its files */
    char **missing;        /* hashes; NULL if it must be announced */
    double announced;
    unsigned file;       /* of those, the one that is being stored */
    int64_t chunk;       /* likewise */
    GChecksum *checksum; /* of the earlier chunks */
    char *failure;       /* what the log last said */
};

static bool make_manifest(Publisher *publisher, GError **error)
{
    g_clear_pointer(&publisher->missing, g_strfreev);
    publisher->manifest = manifest_make(publisher->context->plan->target, publisher->modules, publisher->data, error);
    build_watch_free(publisher->watch);
    publisher->watch = build_watch_new();
    json_each (file, json_member(publisher->manifest, "files"))
        build_watch_add(publisher->watch, json_text(file, "path"));
    /* For files that are added. The directories above would change all the time. */
    for (char **path = publisher->data; *path; path++)
        build_watch_add(publisher->watch, *path);
    return publisher->manifest != NULL;
}

static bool announce(Publisher *publisher, GError **error)
{
    const CampaignContext *context = publisher->context;
    publisher->file = 0;
    publisher->chunk = 0;
    publisher->announced = seconds_now();
    publisher->missing = store_manifest_announce(context->store, context->id, publisher->manifest, error);
    return publisher->missing && (*publisher->missing || store_manifest_complete(context->store, context->id, error));
}

/* Short at the end of the file, and empty if it cannot be read. */
static GBytes *read_chunk(const Publisher *publisher, const char *hash)
{
    const char *path = NULL;
    json_each (file, json_member(publisher->manifest, "files"))
        if (g_str_equal(json_text(file, "hash"), hash))
            path = json_text(file, "path");
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (fd < 0)
        return g_bytes_new(NULL, 0);
    char *bytes = g_malloc(STORE_CHUNK_BYTES);
    ssize_t size = pread(fd, bytes, STORE_CHUNK_BYTES, publisher->chunk * STORE_CHUNK_BYTES);
    close(fd);
    return g_bytes_new_take(bytes, MAX(size, 0));
}

static bool store_next_chunk(Publisher *publisher, GError **error)
{
    const CampaignContext *context = publisher->context;
    const char *hash = publisher->missing[publisher->file];
    g_autoptr(GBytes) chunk = read_chunk(publisher, hash);
    size_t size = g_bytes_get_size(chunk);
    if (publisher->chunk == 0)
        g_checksum_reset(publisher->checksum);
    if (size > 0 && !store_chunk_add(context->store, hash, publisher->chunk++, chunk, error))
        return false;
    g_checksum_update(publisher->checksum, g_bytes_get_data(chunk, NULL), (gssize)size);
    if (size == STORE_CHUNK_BYTES)
        return true;
    bool intact = g_str_equal(g_checksum_get_string(publisher->checksum), hash);
    if (!store_file_end(context->store, hash, intact, error))
        return false;
    if (!intact) {
        g_clear_pointer(&publisher->manifest, json_object_put);
        return fail(error, "one of them changed while it was read");
    }
    publisher->chunk = 0;
    return publisher->missing[++publisher->file] || store_manifest_complete(context->store, context->id, error);
}

static bool is_storing(const Publisher *publisher)
{
    return publisher->missing && publisher->missing[publisher->file];
}

static bool advance(Publisher *publisher, GError **error)
{
    if (publisher->manifest && is_storing(publisher))
        return store_next_chunk(publisher, error);
    if (publisher->manifest && build_watch_poll(publisher->watch, seconds_now()) == BUILD_REPLACED)
        g_clear_pointer(&publisher->manifest, json_object_put);
    if (seconds_now() > publisher->announced + ANNOUNCE_SECONDS)
        g_clear_pointer(&publisher->missing, g_strfreev);
    return (publisher->manifest || make_manifest(publisher, error)) &&
           (publisher->missing || announce(publisher, error));
}

static void on_timer(void *data)
{
    Publisher *publisher = data;
    g_autoptr(GError) error = NULL;
    if (advance(publisher, &error)) {
        g_clear_pointer(&publisher->failure, g_free);
        timer_once(publisher->timer, is_storing(publisher) ? 0 : WATCH_SECONDS);
        return;
    }
    if (g_strcmp0(publisher->failure, error->message) != 0)
        log_warning("cannot store the target's files for other hosts: %s", error->message);
    g_free(publisher->failure);
    publisher->failure = g_strdup(error->message);
    g_clear_pointer(&publisher->missing, g_strfreev);
    timer_once(publisher->timer,
               error->code == AAFL_ERROR_USAGE && !publisher->manifest ? REFUSED_RETRY_SECONDS : RETRY_SECONDS);
}

void publisher_update(Publisher *publisher, json_object *modules)
{
    if (!publisher->timer || json_count(modules) == 0 || json_object_equal(modules, publisher->modules))
        return;
    json_object_put(publisher->modules);
    publisher->modules = json_object_get(modules);
    g_clear_pointer(&publisher->manifest, json_object_put);
    on_timer(publisher);
}

Publisher *publisher_new(const CampaignContext *context, GError **error)
{
    char **data =
        manifest_parse_data(settings_text(context->settings, SETTING_TARGET_DATA_FILES), context->plan->target, error);
    if (!data)
        return NULL;
    Publisher *publisher = g_new(Publisher, 1);
    *publisher = (Publisher){context, data, .checksum = g_checksum_new(G_CHECKSUM_SHA256)};
    if (settings_text(context->settings, SETTING_POSTGRES_DSN))
        publisher->timer = timer_new(context->loop, on_timer, publisher);
    return publisher;
}

void publisher_free(Publisher *publisher)
{
    if (!publisher)
        return;
    timer_free(publisher->timer);
    g_strfreev(publisher->data);
    json_object_put(publisher->modules);
    json_object_put(publisher->manifest);
    build_watch_free(publisher->watch);
    g_strfreev(publisher->missing);
    g_checksum_free(publisher->checksum);
    g_free(publisher->failure);
    g_free(publisher);
}

#include "db/store_watch.h"

#include "common/base/error.h"
#include "common/base/log.h"
#include "common/spawn/event_loop.h"
#include "db/sql_query.h"
#include "db/store_connection.h"

#define RECONNECT_SECONDS 1.0

/* The watch has a connection of its own, since a statement on a shared one would swallow the wake-up. */
struct StoreWatch {
    Store *store;
    sd_event *loop;
    enum store_news news;
    int64_t campaign;
    StoreWatchFunc *callback;
    void *data;
    PGconn *connection;
    sd_event_source *readable;
    Timer *reconnect;
};

static void hang_up(StoreWatch *watch)
{
    g_clear_pointer(&watch->readable, sd_event_source_disable_unref);
    g_clear_pointer(&watch->connection, PQfinish);
}

/* Whether any of the notifications that have arrived is about our campaign. */
static bool take_news(StoreWatch *watch)
{
    bool ours = false;
    for (PGnotify *notification; (notification = PQnotifies(watch->connection)); PQfreemem(notification))
        ours |= !watch->campaign || g_ascii_strtoll(notification->extra, NULL, 10) == watch->campaign;
    return ours;
}

static int on_readable(G_GNUC_UNUSED sd_event_source *source, G_GNUC_UNUSED int fd, G_GNUC_UNUSED uint32_t events,
                       void *data)
{
    StoreWatch *watch = data;
    if (!PQconsumeInput(watch->connection)) {
        log_warning("lost the connection to the database; reconnecting");
        hang_up(watch);
        timer_once(watch->reconnect, RECONNECT_SECONDS);
    } else if (take_news(watch)) {
        watch->callback(watch->data);
    }
    return 0;
}

static bool start_listening(StoreWatch *watch, GError **error)
{
    g_autoptr(PGconn) connection = store_connect(watch->store, error);
    if (!connection)
        return false;
    g_autoptr(PGresult) result =
        PQexec(connection, watch->news == STORE_NEWS_WORK ? "LISTEN " CHANNEL_WORK : "LISTEN " CHANNEL_SOLUTIONS);
    if (PQresultStatus(result) != PGRES_COMMAND_OK)
        return fail_database(error, connection, "cannot listen to the database");
    int status = sd_event_add_io(watch->loop, &watch->readable, PQsocket(connection), EPOLLIN, on_readable, watch);
    if (status < 0)
        return fail(error, "cannot watch the database: %s", g_strerror(-status));
    watch->connection = g_steal_pointer(&connection);
    return true;
}

static void on_reconnect(void *data)
{
    StoreWatch *watch = data;
    g_autoptr(GError) error = NULL;
    if (!start_listening(watch, &error)) {
        log_debug("%s", error->message);
        timer_once(watch->reconnect, RECONNECT_SECONDS);
        return;
    }
    log_info("the database is back");
    watch->callback(watch->data);
}

StoreWatch *store_watch_new(Store *store, sd_event *loop, enum store_news news, int64_t campaign,
                            StoreWatchFunc *callback, void *data, GError **error)
{
    g_autoptr(StoreWatch) watch = g_new(StoreWatch, 1);
    *watch = (StoreWatch){
        .store = store, .loop = loop, .news = news, .campaign = campaign, .callback = callback, .data = data};
    watch->reconnect = timer_new(loop, on_reconnect, watch);
    return start_listening(watch, error) ? g_steal_pointer(&watch) : NULL;
}

void store_watch_free(StoreWatch *watch)
{
    if (!watch)
        return;
    hang_up(watch);
    timer_free(watch->reconnect);
    g_free(watch);
}

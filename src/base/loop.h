/* The sd-event loop of a daemon or foreground command: signals, timers, children and the service manager. */
#pragma once

#include <systemd/sd-event.h>

#include "base/child.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sd_event, sd_event_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sd_event_source, sd_event_source_disable_unref)

typedef void (*LoopFunc)(void *data);

/* Also ignores SIGPIPE and feeds systemd's watchdog. End it with sd_event_exit(loop, 0). */
sd_event *loop_new(GError **error);
bool loop_run(sd_event *loop, GError **error);

/* For as long as the loop lives, calls `func` at each SIGINT, SIGTERM or (unless under nohup) SIGHUP. */
bool loop_on_stop(sd_event *loop, LoopFunc func, void *data, GError **error);

/* Calls `func` once, after the child was reaped and the rest of its group killed; `func` may free the child and the
 * source. Free the source, with sd_event_source_disable_unref(), before the child. */
sd_event_source *loop_watch_child(sd_event *loop, Child *child, LoopFunc func, void *data, GError **error);

/* A timer is idle until started. Its function may start, stop or free it. */
typedef struct Timer Timer;
Timer *timer_new(sd_event *loop, LoopFunc func, void *data);
void timer_once(Timer *timer, double seconds);
void timer_every(Timer *timer, double seconds);
void timer_stop(Timer *timer);
void timer_free(Timer *timer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timer, timer_free)

/* These do nothing outside a systemd service. */
void notify_ready(void);
void notify_stopping(void);
void notify_status(const char *format, ...) G_GNUC_PRINTF(1, 2);

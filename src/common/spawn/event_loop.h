/* The sd-event loop of a daemon or foreground command: signals, timers, children and the service manager. */
#pragma once

#include <systemd/sd-event.h>

#include "common/spawn/child.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sd_event, sd_event_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sd_event_source, sd_event_source_disable_unref)

typedef void (*LoopFunc)(void *data);

/* Also ignores SIGPIPE and feeds systemd's watchdog. End it with sd_event_exit(loop, 0). */
sd_event *loop_new(GError **error);
bool loop_run(sd_event *loop, GError **error);

/* For as long as the loop lives, calls `func` at each SIGINT, SIGTERM or (unless under nohup) SIGHUP. */
bool loop_on_stop(sd_event *loop, LoopFunc func, void *data, GError **error);

/* From now on those signals wait for the next such loop, so that one between two loops is not fatal. */
void loop_defer_stop(void);
/* From now on SIGHUP stops nothing: in each loop with loop_on_stop() it calls `func`, and waits while there is none. */
void loop_set_reload(LoopFunc func, void *data);

/* The loop that a program lives in, with the first error that ended it. Declare as `g_auto(MainLoop) m = {0}`. */
typedef struct {
    sd_event *loop;
    GError *error;
} MainLoop;

/* A signal to stop calls `on_stop`; if that is NULL, it ends the loop. */
bool main_loop_open(MainLoop *main_loop, LoopFunc on_stop, void *data, GError **error);
/* Leaves the loop, and keeps a copy of `error` (or NULL) unless it has one. It may be called after the loop has ended.
 * These two take a MainLoop, in a form that suits callbacks. */
void main_loop_end(const GError *error, void *main_loop);
void main_loop_stop(void *main_loop);
void main_loop_run(MainLoop *main_loop);
/* Hands over the first error, if there was one. */
bool main_loop_result(MainLoop *main_loop, GError **error);
void main_loop_clear(MainLoop *main_loop);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MainLoop, main_loop_clear)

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

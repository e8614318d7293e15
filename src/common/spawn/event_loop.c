#include "common/spawn/event_loop.h"

#include <signal.h>
#include <systemd/sd-daemon.h>

#include "common/base/error.h"
#include "common/base/text.h"

#define TIMER_ACCURACY_USEC 1000

typedef struct {
    LoopFunc func;
    void *data;
    Child *child;
} Handler;

struct Timer {
    sd_event_source *source;
    LoopFunc func;
    void *data;
    double interval; /* 0: once */
};

static bool check(int result, const char *what, GError **error)
{
    return result >= 0 || fail(error, "cannot %s: %s", what, g_strerror(-result));
}

sd_event *loop_new(GError **error)
{
    signal(SIGPIPE, SIG_IGN);
    g_autoptr(sd_event) loop = NULL;
    if (!check(sd_event_new(&loop), "make an event loop", error) ||
        !check(sd_event_set_watchdog(loop, true), "feed the watchdog", error))
        return NULL;
    return g_steal_pointer(&loop);
}

bool loop_run(sd_event *loop, GError **error)
{
    return check(sd_event_loop(loop), "run the event loop", error);
}

static void give_handler(sd_event_source *source, Handler handler)
{
    sd_event_source_set_userdata(source, g_memdup2(&handler, sizeof handler));
    sd_event_source_set_destroy_callback(source, g_free);
}

static int on_signal(G_GNUC_UNUSED sd_event_source *source, G_GNUC_UNUSED const struct signalfd_siginfo *info,
                     void *data)
{
    const Handler *handler = data;
    handler->func(handler->data);
    return 0;
}

static void block_signal(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    sigprocmask(SIG_BLOCK, &set, NULL);
}

static bool watch_signal(sd_event *loop, int number, Handler handler, GError **error)
{
    block_signal(number);
    sd_event_source *source = NULL;
    if (!check(sd_event_add_signal(loop, &source, number, on_signal, NULL), "watch for signals", error))
        return false;
    give_handler(source, handler);
    sd_event_source_set_priority(source, SD_EVENT_PRIORITY_IMPORTANT);
    sd_event_source_set_floating(source, true);
    sd_event_source_unref(source);
    return true;
}

static Handler reload;

void loop_set_reload(LoopFunc func, void *data)
{
    reload = (Handler){.func = func, .data = data};
    block_signal(SIGHUP);
}

void loop_defer_stop(void)
{
    block_signal(SIGINT);
    block_signal(SIGTERM);
    block_signal(SIGHUP);
}

bool loop_on_stop(sd_event *loop, LoopFunc func, void *data, GError **error)
{
    Handler handler = {.func = func, .data = data};
    struct sigaction hangup;
    bool nohup = sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN;
    return watch_signal(loop, SIGINT, handler, error) && watch_signal(loop, SIGTERM, handler, error) &&
           ((nohup && !reload.func) || watch_signal(loop, SIGHUP, reload.func ? reload : handler, error));
}

bool main_loop_open(MainLoop *main_loop, LoopFunc on_stop, void *data, GError **error)
{
    main_loop->loop = loop_new(error);
    return main_loop->loop &&
           loop_on_stop(main_loop->loop, on_stop ? on_stop : main_loop_stop, on_stop ? data : main_loop, error);
}

void main_loop_end(const GError *error, void *main_loop)
{
    MainLoop *own = main_loop;
    if (error && !own->error)
        own->error = g_error_copy(error);
    sd_event_exit(own->loop, 0);
}

void main_loop_stop(void *main_loop)
{
    main_loop_end(NULL, main_loop);
}

void main_loop_run(MainLoop *main_loop)
{
    g_autoptr(GError) error = NULL;
    if (!loop_run(main_loop->loop, &error))
        main_loop_end(error, main_loop);
}

bool main_loop_result(MainLoop *main_loop, GError **error)
{
    if (!main_loop->error)
        return true;
    g_propagate_error(error, g_steal_pointer(&main_loop->error));
    return false;
}

void main_loop_clear(MainLoop *main_loop)
{
    g_clear_pointer(&main_loop->loop, sd_event_unref);
    g_clear_error(&main_loop->error);
}

static int on_child_end(sd_event_source *source, G_GNUC_UNUSED int fd, G_GNUC_UNUSED uint32_t events, void *data)
{
    const Handler *handler = data;
    sd_event_source_set_enabled(source, SD_EVENT_OFF);
    child_wait(handler->child, 0);
    handler->func(handler->data);
    return 0;
}

sd_event_source *loop_watch_child(sd_event *loop, Child *child, LoopFunc func, void *data, GError **error)
{
    sd_event_source *source = NULL;
    if (!check(sd_event_add_io(loop, &source, child->pidfd, EPOLLIN, on_child_end, NULL), "watch a child", error))
        return NULL;
    give_handler(source, (Handler){func, data, child});
    return source;
}

static void arm(Timer *timer, double seconds)
{
    sd_event_source_set_time(timer->source, g_get_monotonic_time() + (gint64)(MAX(seconds, 0) * G_USEC_PER_SEC));
    sd_event_source_set_enabled(timer->source, SD_EVENT_ONESHOT);
}

static int on_time(G_GNUC_UNUSED sd_event_source *source, G_GNUC_UNUSED uint64_t usec, void *data)
{
    Timer *timer = data;
    if (timer->interval > 0)
        arm(timer, timer->interval);
    timer->func(timer->data);
    return 0;
}

Timer *timer_new(sd_event *loop, LoopFunc func, void *data)
{
    Timer *timer = g_new0(Timer, 1);
    timer->func = func;
    timer->data = data;
    int result =
        sd_event_add_time(loop, &timer->source, CLOCK_MONOTONIC, UINT64_MAX, TIMER_ACCURACY_USEC, on_time, timer);
    if (result < 0)
        g_error("cannot make a timer: %s", g_strerror(-result));
    return timer;
}

void timer_once(Timer *timer, double seconds)
{
    timer->interval = 0;
    arm(timer, seconds);
}

void timer_every(Timer *timer, double seconds)
{
    timer->interval = seconds;
    arm(timer, seconds);
}

void timer_stop(Timer *timer)
{
    sd_event_source_set_enabled(timer->source, SD_EVENT_OFF);
}

void timer_free(Timer *timer)
{
    if (!timer)
        return;
    sd_event_source_disable_unref(timer->source);
    g_free(timer);
}

void notify_ready(void)
{
    sd_notify(false, "READY=1");
}

void notify_stopping(void)
{
    sd_notify(false, "STOPPING=1");
}

void notify_status(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *status = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *line = text_printable(status);
    sd_notifyf(false, "STATUS=%s", line);
}

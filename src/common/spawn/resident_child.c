#include "common/spawn/resident_child.h"

#include <signal.h>

typedef struct {
    GThreadFunc start;
    void *data, *result;
} Request;

static GAsyncQueue *requests, *replies;

G_NORETURN static void *serve(void *unused G_GNUC_UNUSED)
{
    for (;;) {
        Request *request = g_async_queue_pop(requests);
        request->result = request->start(request->data);
        g_async_queue_push(replies, request);
    }
}

void *resident_child_start(GThreadFunc start, void *data)
{
    if (!requests) {
        requests = g_async_queue_new();
        replies = g_async_queue_new();
        /* The tracer's timer signal must interrupt the tracer's own thread. */
        sigset_t all, before;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &before);
        g_thread_unref(g_thread_new("children", serve, NULL));
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
    Request request = {start, data, NULL};
    g_async_queue_push(requests, &request);
    g_async_queue_pop(replies);
    return request.result;
}

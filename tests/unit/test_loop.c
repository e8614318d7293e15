#include <glib-unix.h>
#include <unistd.h>

#include "common/spawn/line_reader.h"

typedef struct {
    sd_event *loop;
    Timer *timer;
    Child *child;
    sd_event_source *watch;
    int count;
} State;

static void stop_loop(void *data)
{
    State *state = data;
    state->count++;
    sd_event_exit(state->loop, 0);
}

static void count_to_three(void *data)
{
    State *state = data;
    if (++state->count < 3)
        return;
    timer_free(state->timer);
    sd_event_exit(state->loop, 0);
}

static void test_timers(void)
{
    g_autoptr(sd_event) loop = loop_new(NULL);
    State state = {.loop = loop};
    State unwanted = {.loop = loop};
    g_autoptr(Timer) idle = timer_new(loop, stop_loop, &unwanted);
    g_autoptr(Timer) stopped = timer_new(loop, stop_loop, &unwanted);
    timer_once(stopped, 0);
    timer_stop(stopped);
    state.timer = timer_new(loop, count_to_three, &state);
    gint64 started = g_get_monotonic_time();
    timer_every(state.timer, 0.01);
    g_assert_true(loop_run(loop, NULL));
    g_assert_cmpint(g_get_monotonic_time() - started, >=, 30000);
    g_assert_cmpint(state.count, ==, 3);
    g_assert_cmpint(unwanted.count, ==, 0);
}

static void test_signal_becomes_an_event(void)
{
    g_autoptr(sd_event) loop = loop_new(NULL);
    State state = {.loop = loop};
    g_assert_true(loop_on_stop(loop, stop_loop, &state, NULL));
    raise(SIGTERM);
    g_assert_true(loop_run(loop, NULL));
    g_assert_cmpint(state.count, ==, 1);
}

static void free_child(void *data)
{
    State *state = data;
    g_assert_true(child_succeeded(state->child));
    sd_event_source_disable_unref(state->watch);
    child_free(state->child);
    stop_loop(state);
}

static void test_child_end(void)
{
    g_autoptr(sd_event) loop = loop_new(NULL);
    State state = {.loop = loop, .child = child_spawn(&(ChildOptions){.argv = (char *[]){"true", NULL}}, NULL)};
    state.watch = loop_watch_child(loop, state.child, free_child, &state, NULL);
    g_assert_true(loop_run(loop, NULL));
    g_assert_cmpint(state.count, ==, 1);
}

static void test_first_error_stands(void)
{
    g_auto(MainLoop) main_loop = {0};
    g_assert_true(main_loop_open(&main_loop, NULL, NULL, NULL));
    raise(SIGTERM);
    main_loop_run(&main_loop);
    g_assert_true(main_loop_result(&main_loop, NULL));

    g_autoptr(GError) first = g_error_new_literal(G_FILE_ERROR, 1, "first");
    g_autoptr(GError) second = g_error_new_literal(G_FILE_ERROR, 2, "second");
    g_autoptr(GError) result = NULL;
    main_loop_end(first, &main_loop);
    main_loop_end(second, &main_loop);
    main_loop_stop(&main_loop);
    g_assert_false(main_loop_result(&main_loop, &result));
    g_assert_cmpstr(result->message, ==, "first");
}

static void count_then_stop(void *count)
{
    ++*(int *)count;
    raise(SIGTERM);
}

static void test_reload_waits_for_a_loop(void)
{
    int reloads = 0;
    loop_set_reload(count_then_stop, &reloads);
    raise(SIGHUP);
    g_auto(MainLoop) main_loop = {0};
    g_assert_true(main_loop_open(&main_loop, NULL, NULL, NULL));
    main_loop_run(&main_loop);
    g_assert_cmpint(reloads, ==, 1);
    loop_set_reload(NULL, NULL);
}

static void note_line(const char *line, bool cut, void *seen)
{
    g_string_append_printf(seen, "<%s%s>", line, cut ? "..." : "");
}

static void test_lines_however_they_arrive(void)
{
    static const char text[] = "one\n\nfive5\nmuch too long\nsix666\nlast";
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(sd_event) loop = loop_new(NULL);
    for (int round = 0; round < 200; round++) {
        int ends[2];
        g_assert_true(g_unix_open_pipe(ends, FD_CLOEXEC, NULL) && g_unix_set_fd_nonblocking(ends[0], TRUE, NULL));
        g_autoptr(GString) seen = g_string_new(NULL);
        LineReader *reader = line_reader_new(loop, ends[0], 5, note_line, seen, NULL);
        for (int sent = 0, size = sizeof text - 1; sent < size;) {
            sent += (int)write(ends[1], text + sent, g_rand_int_range(random, 1, size - sent + 1));
            if (g_rand_boolean(random))
                sd_event_run(loop, 0);
        }
        line_reader_drain(reader);
        g_assert_cmpstr(seen->str, ==, "<one><><five5><much ...><six66...><last>");
        line_reader_free(reader);
        close(ends[0]);
        close(ends[1]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/loop/timers", test_timers);
    g_test_add_func("/loop/signal", test_signal_becomes_an_event);
    g_test_add_func("/loop/child", test_child_end);
    g_test_add_func("/loop/first-error", test_first_error_stands);
    g_test_add_func("/loop/reload", test_reload_waits_for_a_loop);
    g_test_add_func("/loop/lines", test_lines_however_they_arrive);
    return g_test_run();
}

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>

#include "common/base/lists.h"
#include "common/spawn/child.h"
#include "common/spawn/sandbox.h"
#include "scratch.h"

#define PATIENCE_SECONDS 30
#define SHELL(script) ((char *[]){"sh", "-c", script, NULL})

/* What comes next from a pipe: 0 once every writer is gone. */
static ssize_t read_next(int fd)
{
    char text[64];
    g_assert_cmpint(poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, PATIENCE_SECONDS * 1000), ==, 1);
    return read(fd, text, sizeof text);
}

static char *output_of(const ChildOptions *options)
{
    char *output = NULL;
    g_autoptr(GError) error = NULL;
    child_run(options, PATIENCE_SECONDS, &output, &error);
    g_assert_no_error(error);
    return g_strstrip(output);
}

static void test_input_environment_and_directory(void)
{
    g_autofree char *input = g_strnfill(1 << 20, 'x');
    g_autofree char *output = output_of(&(ChildOptions){.argv = SHELL("echo $(wc -c) $WORD $(pwd) >&2"),
                                                        .env = (char *[]){"WORD=hello", NULL},
                                                        .directory = "/",
                                                        .input = input});
    g_assert_cmpstr(output, ==, "1048576 hello /");
}

static void test_limits(void)
{
    g_autofree char *output = output_of(&(ChildOptions){
        .argv = SHELL("echo $(ulimit -v) $(ulimit -c)"), .memory_bytes = 1ULL << 46, .file_bytes = 1 << 20});
    g_assert_cmpstr(output, ==, "68719476736 0");
}

static void test_inherits_nothing(void)
{
    g_assert_cmpint(dup2(STDIN_FILENO, 77), ==, 77);
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGTERM);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    signal(SIGPIPE, SIG_IGN);
    g_autofree char *status = output_of(&(ChildOptions){.argv = (char *[]){"cat", "/proc/self/status", NULL}});
    g_autofree char *fds = output_of(&(ChildOptions){.argv = (char *[]){"ls", "/proc/self/fd", NULL}});
    assert_contains(status, "SigBlk:\t0000000000000000");
    guint64 ignored = g_ascii_strtoull(strstr(status, "SigIgn:") + strlen("SigIgn:"), NULL, 16);
    g_assert_cmphex(ignored & (1 << (SIGPIPE - 1)), ==, 0);
    g_assert_null(strstr(fds, "77"));
    sigprocmask(SIG_UNBLOCK, &blocked, NULL);
    close(77);
}

static void test_failures_are_told(void)
{
    GError *error = NULL;
    g_assert_false(child_run(&(ChildOptions){.argv = SHELL("seq 100000; echo why; exit 3")}, 30, NULL, &error));
    g_assert_cmpstr(error->message, ==, "sh exited with status 3: why");
    g_clear_error(&error);
    g_assert_false(child_run(&(ChildOptions){.argv = (char *[]){"yes", NULL}}, 0.1, NULL, &error));
    assert_contains(error->message, "did not end within");
    g_clear_error(&error);
    g_assert_null(child_spawn(&(ChildOptions){.argv = (char *[]){"/no/such/program", NULL}}, &error));
    assert_contains(error->message, "/no/such/program");
    g_clear_error(&error);
}

static void test_log_file(void)
{
    scratch_enter();
    scratch_write("log", "old\n");
    g_autoptr(Child) child = child_spawn(&(ChildOptions){.argv = SHELL("echo a; echo b >&2"), .log_file = "log"}, NULL);
    g_assert_true(child_wait(child, PATIENCE_SECONDS) && child_succeeded(child));
    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents("log", &text, NULL, NULL));
    g_assert_cmpstr(text, ==, "old\na\nb\n");
}

static void test_stop_ends_a_stubborn_group(void)
{
    g_autoptr(Child) child =
        child_spawn(&(ChildOptions){.argv = SHELL("trap '' TERM; sleep 300 & echo; wait"), .out = CHILD_PIPE}, NULL);
    g_assert_cmpint(read_next(child->out), ==, 1);
    g_assert_cmpint(getsid(child->pid), ==, child->pid);
    child_stop(child, SIGTERM, 0.05);
    g_autofree char *end = child_describe_end(child);
    assert_contains(end, "killed by signal 9");
    g_assert_cmpint(read_next(child->out), ==, 0);
}

static void test_dies_with_its_parent(void)
{
    int ends[2];
    g_assert_cmpint(pipe(ends), ==, 0);
    pid_t parent = fork();
    if (parent == 0) {
        dup2(ends[1], STDOUT_FILENO);
        _exit(!child_spawn(&(ChildOptions){.argv = (char *[]){"sleep", "300", NULL}, .out = CHILD_INHERIT}, NULL));
    }
    close(ends[1]);
    int status = -1;
    waitpid(parent, &status, 0);
    g_assert_cmpint(status, ==, 0);
    g_assert_cmpint(read_next(ends[0]), ==, 0);
    close(ends[0]);
}

static void test_other_user(void)
{
    if (geteuid() != 0) {
        g_test_skip("only root can change user");
        return;
    }
    g_autofree char *output = output_of(&(ChildOptions){.argv = SHELL("echo $(id -u) $(id -G)"), .uid = 2, .gid = 3});
    g_assert_cmpstr(output, ==, "2 3");
}

/* Bubblewrap ties what it runs to its own life only once the mounts are made. */
static void test_sandbox_dies_with_its_owner_at_any_moment(void)
{
    if (!sandbox_check(NULL)) {
        g_test_skip("bubblewrap cannot run here");
        return;
    }
    for (gulong microseconds = 0; microseconds < 12000; microseconds += 400) {
        int ends[2];
        g_assert_cmpint(pipe(ends), ==, 0);
        pid_t owner = fork();
        if (owner == 0) {
            dup2(ends[1], STDOUT_FILENO);
            sandbox_spawn(&(Sandbox){0}, &(ChildOptions){.argv = WORDS("sleep", "20"), .out = CHILD_INHERIT}, NULL);
            g_usleep(microseconds);
            raise(SIGKILL);
        }
        close(ends[1]);
        waitpid(owner, NULL, 0);
        g_assert_cmpint(poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, 10000), ==, 1);
        close(ends[0]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/child/input-environment-directory", test_input_environment_and_directory);
    g_test_add_func("/child/limits", test_limits);
    g_test_add_func("/child/inherits-nothing", test_inherits_nothing);
    g_test_add_func("/child/failures", test_failures_are_told);
    g_test_add_func("/child/stubborn-group", test_stop_ends_a_stubborn_group);
    g_test_add_func("/child/dies-with-parent", test_dies_with_its_parent);
    g_test_add_func("/child/other-user", test_other_user);
    g_test_add_func("/child/log-file", test_log_file);
    g_test_add_func("/sandbox/dies-with-owner", test_sandbox_dies_with_its_owner_at_any_moment);
    return g_test_run();
}

#include "engine/search/quick/fork_server.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <sys/shm.h>
#include <sys/wait.h>

#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/installed_paths.h"
#include "common/spawn/child.h"
#include "common/spawn/harness_program.h"
#include "common/spawn/resident_child.h"
#include "engine/process/routes/route_table.h"

/* The protocol is that of AFL++'s afl-compiler-rt.o.c. Releases before 4.20 speak the old one. */
#define CONTROL_DESCRIPTOR 198
#define STATUS_DESCRIPTOR 199
#define NEW_HELLO 0x41464c01u
#define NEW_HAS_MAP_SIZE 0x1u
#define NEW_WANTS_SHARED_INPUT 0x2u
#define NEW_HAS_DICTIONARY 0x800u
#define OLD_HAS_OPTIONS 0x80000001u
#define OLD_ERROR 0xf800008fu
#define OLD_HAS_MAP_SIZE 0x40000000u
#define OLD_HAS_DICTIONARY 0x10000000u
#define OLD_WANTS_SHARED_INPUT 0x01000000u
#define OLD_MAP_BYTES (1u << 16)

#define START_SECONDS 5.0
#define REPLY_SECONDS 5.0
#define MAX_WAITING_SECONDS 1.0
enum { MAX_UNKNOWN_WORDS = 16, MAX_DICTIONARY_BYTES = 1 << 24, MAX_RESTARTS_IN_A_ROW = 3 };

typedef struct {
    int id;
    uint8_t *bytes;
} SharedMemory;

struct ForkServer {
    const Launcher *launcher;
    char **argv, **env;
    char *directory, *input_path;
    int standard_input; /* the input's file, if the target reads it there; else -1 */
    SharedMemory map, shared_input;
    size_t map_bytes;
    bool takes_shared_input;
    bool is_added; /* by aafl-forkserver.so */

    Child *child;
    int control, status;
    uint32_t was_killed;
    unsigned restarts;
};

/* Linux lets a segment be attached after its removal, so none is left behind by a worker that is killed. */
static bool share_memory(SharedMemory *memory, size_t size, GError **error)
{
    memory->id = shmget(IPC_PRIVATE, size, IPC_CREAT | 0600);
    void *bytes = memory->id >= 0 ? shmat(memory->id, NULL, 0) : NULL;
    bool attached = bytes && (intptr_t)bytes != -1;
    if (!attached)
        fail_errno(error, "cannot share memory with it");
    shmctl(memory->id, IPC_RMID, NULL);
    memory->bytes = attached ? bytes : NULL;
    return attached;
}

static bool receive(const ForkServer *server, void *bytes, size_t size, double deadline)
{
    for (size_t done = 0; done < size;) {
        struct pollfd ready = {.fd = server->status, .events = POLLIN};
        double left = MAX(deadline - seconds_now(), 0);
        struct timespec wait = {(time_t)left, (long)((left - (double)(time_t)left) * 1e9)};
        int count = ppoll(&ready, 1, &wait, NULL);
        if (count < 0 && errno == EINTR)
            continue;
        ssize_t got = count > 0 ? read(server->status, (uint8_t *)bytes + done, size - done) : 0;
        if (got <= 0)
            return false;
        done += (size_t)got;
    }
    return true;
}

static bool send_word(const ForkServer *server, uint32_t word)
{
    return write(server->control, &word, sizeof word) == sizeof word;
}

static bool skip_dictionary(const ForkServer *server, double deadline)
{
    uint32_t size = 0;
    if (!receive(server, &size, sizeof size, deadline) || size > MAX_DICTIONARY_BYTES)
        return false;
    g_autofree uint8_t *words = g_malloc(size + 1);
    return receive(server, words, size, deadline);
}

static bool shake_hands_anew(ForkServer *server, uint32_t *map_bytes, double deadline)
{
    uint32_t options = 0, word = 0;
    if (!send_word(server, ~NEW_HELLO) || !receive(server, &options, sizeof options, deadline) ||
        (options & NEW_HAS_MAP_SIZE && !receive(server, map_bytes, sizeof *map_bytes, deadline)) ||
        (options & NEW_HAS_DICTIONARY && !skip_dictionary(server, deadline)))
        return false;
    server->takes_shared_input = options & NEW_WANTS_SHARED_INPUT;
    /* The greeting is repeated after the last option, known or not. */
    for (unsigned i = 0; i < MAX_UNKNOWN_WORDS && word != NEW_HELLO; i++) {
        if (!receive(server, &word, sizeof word, deadline))
            return false;
    }
    return word == NEW_HELLO;
}

static bool shake_hands_as_of_old(ForkServer *server, uint32_t hello, uint32_t *map_bytes)
{
    if ((hello & OLD_HAS_OPTIONS) != OLD_HAS_OPTIONS)
        return hello == 0;
    if (hello & OLD_HAS_MAP_SIZE)
        *map_bytes = ((hello & 0x00fffffe) >> 1) + 1;
    server->takes_shared_input = hello & OLD_WANTS_SHARED_INPUT;
    /* The target waits for an answer to either offer, and sends no dictionary unless the answer asks for it. */
    return (hello & OLD_ERROR) != OLD_ERROR && (!(hello & (OLD_WANTS_SHARED_INPUT | OLD_HAS_DICTIONARY)) ||
                                                send_word(server, OLD_HAS_OPTIONS | (hello & OLD_WANTS_SHARED_INPUT)));
}

static bool shake_hands(ForkServer *server)
{
    double deadline = seconds_now() + START_SECONDS;
    uint32_t hello = 0, map_bytes = OLD_MAP_BYTES;
    if (!receive(server, &hello, sizeof hello, deadline) ||
        !(hello == NEW_HELLO ? shake_hands_anew(server, &map_bytes, deadline)
                             : shake_hands_as_of_old(server, hello, &map_bytes)))
        return false;
    if (!server->map_bytes)
        server->map_bytes = (map_bytes + 7) & ~(size_t)7;
    return map_bytes > 0 && map_bytes <= FORK_SERVER_MAX_MAP_BYTES;
}

static void stop(ForkServer *server)
{
    if (!server->child)
        return;
    close(server->control);
    close(server->status);
    /* aafl-reaper then ends what the server has left behind, such as a stopped child. */
    child_stop(server->child, SIGTERM, REPLY_SECONDS);
    g_clear_pointer(&server->child, child_free);
}

static void *spawn(void *options)
{
    return child_spawn(options, NULL);
}

static bool start(ForkServer *server, GError **error)
{
    int control[2], status[2];
    if (!g_unix_open_pipe(control, FD_CLOEXEC, error))
        return false;
    if (g_unix_open_pipe(status, FD_CLOEXEC, NULL)) {
        const int descriptors[] = {
            control[0], CONTROL_DESCRIPTOR, status[1], STATUS_DESCRIPTOR, server->standard_input, STDIN_FILENO, -1};
        server->child = resident_child_start(spawn, &(ChildOptions){.argv = server->argv,
                                                                    .env = server->env,
                                                                    .directory = server->launcher->target->directory,
                                                                    .death_signal = SIGTERM,
                                                                    .file_bytes = PROCESS_MAX_FILE_BYTES,
                                                                    .descriptors = descriptors});
        close(status[1]);
        if (!server->child)
            close(status[0]);
    }
    close(control[0]);
    if (!server->child) {
        close(control[1]);
        return fail(error, "cannot start its fork server");
    }
    server->control = control[1];
    server->status = status[0];
    server->was_killed = false;
    if (shake_hands(server))
        return true;
    stop(server);
    return fail(error, "its fork server does not answer");
}

/* A fuzzer driver that is given no file runs its persistent loop, as it does under afl-fuzz. */
static char **server_command(const ForkServer *server, const char *reaper, bool *on_stdin)
{
    const Target *target = server->launcher->target;
    InputPlan plan = routes_plan(target->program, target->argv, NULL, server->input_path);
    g_auto(GStrv) planned = plan.argv;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_addv(
        words, (const char *[]){reaper, target->program, server->is_added ? HARNESS_IDLE_ARGUMENT : NULL, NULL});
    for (char **word = planned + 1; *word; word++) {
        if (!plan.has_driver || !g_str_equal(*word, server->input_path))
            g_strv_builder_add(words, *word);
    }
    *on_stdin = plan.on_stdin || plan.has_driver || server->is_added;
    return g_strv_builder_end(words);
}

static char **server_environment(const ForkServer *server, GMappedFile *program)
{
    g_autofree char *map = g_strdup_printf("%d", server->map.id),
                    *input = g_strdup_printf("%d", server->shared_input.id);
    g_autofree char *map_bytes = g_strdup_printf("%d", FORK_SERVER_MAX_MAP_BYTES);
    char **env = g_environ_setenv(g_strdupv(server->launcher->env), "__AFL_SHM_ID", map, true);
    env = g_environ_setenv(env, "__AFL_SHM_FUZZ_ID", input, true);
    env = g_environ_setenv(env, "AFL_MAP_SIZE", map_bytes, true);
    if (mapped_file_contains(program, "##SIG_AFL_PERSISTENT##"))
        env = g_environ_setenv(env, "__AFL_PERSISTENT", "1", true);
    if (mapped_file_contains(program, "##SIG_AFL_DEFER_FORKSRV##"))
        env = g_environ_setenv(env, "__AFL_DEFER_FORKSRV", "1", true);
    return env;
}

static bool preload_module(ForkServer *server, GError **error)
{
    g_autofree char *module = path_of_part(PART_FORK_SERVER, error), *link = path_join(server->directory, ".module.so");
    if (!module)
        return false;
    /* The loader would split the installed path at a space. */
    if (symlink(module, link) < 0)
        return fail_errno(error, "cannot make %s", link);
    const char *others = g_environ_getenv(server->env, "LD_PRELOAD");
    g_autofree char *list = others ? g_strjoin(":", others, link, NULL) : g_strdup(link);
    server->env = g_environ_setenv(server->env, "LD_PRELOAD", list, true);
    return true;
}

static bool prepare(ForkServer *server, GError **error)
{
    const Launcher *launcher = server->launcher;
    g_autoptr(GMappedFile) program = g_mapped_file_new(launcher->target->program, false, NULL);
    server->is_added = program_takes_fork_server(launcher->target->program);
    if (launcher->emulator || !(server->is_added || mapped_file_contains(program, "__AFL_SHM_ID")))
        return fail(error, "it was not built for AFL++, libFuzzer or honggfuzz on this host, or is stripped");
    if (launcher->redirected_path)
        return fail(error, "it opens %s by itself, which afl-fuzz may be writing", launcher->redirected_path);
    g_autofree char *name = g_path_get_basename(launcher->input_path), *reaper = path_of_part(PART_REAPER, error);
    server->directory = g_strconcat(launcher->input_directory, "-forked", NULL);
    server->input_path = path_join(server->directory, name);
    if (!reaper || !make_directory(server->directory, 0700, error) ||
        !share_memory(&server->map, FORK_SERVER_MAX_MAP_BYTES, error) ||
        !share_memory(&server->shared_input, sizeof(uint32_t) + TARGET_MAX_INPUT_BYTES, error))
        return false;
    bool on_stdin = false;
    server->argv = server_command(server, reaper, &on_stdin);
    server->env = server_environment(server, program);
    if (server->is_added && !preload_module(server, error))
        return false;
    if (on_stdin && (server->standard_input = open(server->input_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600)) < 0)
        return fail_errno(error, "cannot write %s", server->input_path);
    return true;
}

ForkServer *fork_server_new(const Launcher *launcher, GError **error)
{
    ForkServer *server = g_new(ForkServer, 1);
    *server = (ForkServer){launcher, .standard_input = -1};
    (void)signal(SIGPIPE, SIG_IGN); /* a server may die at any moment */
    if (prepare(server, error) && start(server, error))
        return server;
    fork_server_free(server);
    return NULL;
}

void fork_server_free(ForkServer *server)
{
    if (!server)
        return;
    stop(server);
    shmdt(server->map.bytes);
    shmdt(server->shared_input.bytes);
    if (server->standard_input >= 0)
        close(server->standard_input);
    if (server->directory)
        remove_tree(server->directory);
    g_strfreev(server->argv);
    g_strfreev(server->env);
    g_free(server->directory);
    g_free(server->input_path);
    g_free(server);
}

static bool place_input(const ForkServer *server, GBytes *input)
{
    size_t size;
    const char *bytes = g_bytes_get_data(input, &size);
    if (server->takes_shared_input) {
        memcpy(server->shared_input.bytes, &(uint32_t){(uint32_t)size}, sizeof(uint32_t));
        memcpy(server->shared_input.bytes + sizeof(uint32_t), size ? bytes : "", size);
        return true;
    }
    /* A target may delete or replace a file that it was given by name. */
    if (server->standard_input < 0)
        unlink(server->input_path);
    int file = server->standard_input >= 0 ? server->standard_input
                                           : open(server->input_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool placed = pwrite(file, bytes, size, 0) == (ssize_t)size && ftruncate(file, (off_t)size) == 0 &&
                  lseek(file, 0, SEEK_SET) == 0;
    if (server->standard_input < 0 && file >= 0)
        close(file);
    return placed;
}

/* Negative if the process is gone. */
static double processor_seconds(pid_t process)
{
    clockid_t clock;
    struct timespec used;
    bool is_known = clock_getcpuclockid(process, &clock) == 0 && clock_gettime(clock, &used) == 0;
    return is_known ? (double)used.tv_sec + (double)used.tv_nsec / 1e9 : -1;
}

static bool is_sleeping(pid_t process)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", process), *text = NULL;
    const char *name_end = g_file_get_contents(path, &text, NULL, NULL) ? strrchr(text, ')') : NULL;
    return name_end && g_str_has_prefix(name_end, ") S");
}

static bool has_hung_up(const ForkServer *server)
{
    return poll(&(struct pollfd){.fd = server->status}, 1, 0) > 0;
}

/* On a busy host a run may spend its limit waiting for a processor or a disk. That is no hang, so it is made up for. */
static bool await_status(const ForkServer *server, pid_t child, double seconds, int *status)
{
    double before = processor_seconds(child), last_deadline = seconds_now() + seconds + MAX_WAITING_SECONDS;
    for (double left = seconds; !receive(server, status, sizeof *status, seconds_now() + left);) {
        double now = processor_seconds(child);
        left = now < 0 ? seconds : seconds - (now - before);
        if (left < seconds / 2 || seconds_now() + left > last_deadline || is_sleeping(child) || has_hung_up(server))
            return false;
    }
    return true;
}

static bool run_once(ForkServer *server, GBytes *input, double seconds, Replay *replay)
{
    pid_t child = 0;
    int status = 0;
    memset(server->map.bytes, 0, server->map_bytes);
    if (!place_input(server, input) || !send_word(server, server->was_killed) ||
        !receive(server, &child, sizeof child, seconds_now() + REPLY_SECONDS))
        return false;
    server->was_killed = !await_status(server, child, seconds, &status);
    if (!server->was_killed) {
        *replay = WIFSIGNALED(status) ? (Replay){ENDING_CRASHED, WTERMSIG(status)}
                  : WIFEXITED(status) ? replay_of_exit(server->launcher, WEXITSTATUS(status))
                                      : (Replay){ENDING_EXITED, 0};
        return true;
    }
    *replay = (Replay){ENDING_TIMED_OUT, 0};
    /* The number comes from the target, so it is believed only of a process in the server's own session. */
    return child > 0 && getsid(child) == server->child->pid && kill(child, SIGKILL) == 0 &&
           receive(server, &status, sizeof status, seconds_now() + REPLY_SECONDS);
}

Replay fork_server_run(ForkServer *server, GBytes *input, double seconds)
{
    Replay replay = {ENDING_NONE, 0};
    if (!server->child && server->restarts <= MAX_RESTARTS_IN_A_ROW)
        start(server, NULL);
    if (server->child && run_once(server, input, seconds, &replay)) {
        server->restarts = 0;
        return replay;
    }
    stop(server);
    /* An input that takes the server with it counts as too slow, so that the search goes on with the next. */
    return (Replay){++server->restarts <= MAX_RESTARTS_IN_A_ROW ? ENDING_TIMED_OUT : ENDING_NONE, 0};
}

const uint8_t *fork_server_map(const ForkServer *server, size_t *size)
{
    *size = server->map_bytes;
    return server->map.bytes;
}

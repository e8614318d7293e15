/*
 * Preloaded into a program that was built for libFuzzer or honggfuzz, this takes the place of its main() and serves
 * LLVMFuzzerTestOneInput() as AFL++'s runtime would: a fork server, in persistent mode, with the input on standard
 * input. Any other program runs as it is.
 */
#include <dlfcn.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "programs/aafl-forkserver/loaded_elf.h"
#include "programs/aafl-forkserver/sanitizer_coverage.h"

/* This is the protocol from before AFL++ 4.20, which later releases still take. */
#define CONTROL_DESCRIPTOR 198
#define STATUS_DESCRIPTOR 199
#define HELLO_WITH_MAP_SIZE 0xC0000001u
#define MAX_MAP_BYTES (8 << 20)
#define RUNS_PER_CHILD 1000

typedef int (*MainFunc)(int argc, char **argv, char **env);
typedef int (*StartFunc)(MainFunc main, int argc, char **argv, void *init, void *fini, void *loader_fini, void *stack);
typedef int (*TestFunc)(const uint8_t *data, size_t size);
typedef int (*InitializeFunc)(int *argc, char ***argv);

static MainFunc program_main;

static void send_word(uint32_t word)
{
    if (write(STATUS_DESCRIPTOR, &word, sizeof word) != sizeof word)
        _exit(EXIT_FAILURE);
}

/* A copy of the exact size lets a sanitizer see reads past its end. */
static void run_once(TestFunc test)
{
    struct stat file;
    uint8_t *data = fstat(STDIN_FILENO, &file) == 0 ? malloc(file.st_size) : NULL;
    ssize_t size = data ? pread(STDIN_FILENO, data, file.st_size, 0) : -1;
    if (size < 0)
        _exit(EXIT_FAILURE);
    coverage_begin_run();
    test(data, size);
    coverage_publish();
    free(data);
}

static _Noreturn void run_child(TestFunc test)
{
    close(CONTROL_DESCRIPTOR);
    close(STATUS_DESCRIPTOR);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    coverage_guard_against_endings();
    for (int runs = 1;; runs++) {
        run_once(test);
        if (runs == RUNS_PER_CHILD)
            _exit(EXIT_SUCCESS);
        (void)raise(SIGSTOP);
    }
}

static _Noreturn void serve(TestFunc test)
{
    pid_t child = 0;
    int status = 0;
    for (uint32_t was_killed; read(CONTROL_DESCRIPTOR, &was_killed, sizeof was_killed) == sizeof was_killed;) {
        /* The fuzzer may have killed a child just as it had finished. */
        if (WIFSTOPPED(status) && was_killed)
            waitpid(child, &status, 0);
        if (WIFSTOPPED(status))
            kill(child, SIGCONT);
        else if ((child = fork()) == 0)
            run_child(test);
        if (child < 0)
            break;
        send_word(child);
        if (waitpid(child, &status, WUNTRACED) < 0)
            break;
        send_word(status);
    }
    _exit(EXIT_SUCCESS);
}

static size_t attach_map(const char *id)
{
    struct shmid_ds segment;
    int number = (int)strtol(id, NULL, 10);
    void *map = shmat(number, NULL, 0);
    if ((intptr_t)map == -1 || shmctl(number, IPC_STAT, &segment) < 0)
        return 0;
    return coverage_attach(map, segment.shm_segsz < MAX_MAP_BYTES ? segment.shm_segsz : MAX_MAP_BYTES);
}

static int serve_or_run(int argc, char **argv, char **env)
{
    const char *id = getenv("__AFL_SHM_ID");
    TestFunc test = id ? (TestFunc)loaded_function("LLVMFuzzerTestOneInput").start : NULL;
    if (!test)
        return program_main(argc, argv, env);
    InitializeFunc initialize = (InitializeFunc)loaded_function("LLVMFuzzerInitialize").start;
    if (initialize)
        initialize(&argc, &argv);
    size_t map_bytes = attach_map(id);
    if (!map_bytes) {
        (void)fputs("aafl-forkserver: the program has no coverage that aafl can read\n", stderr);
        _exit(EXIT_FAILURE);
    }
    send_word(HELLO_WITH_MAP_SIZE | (uint32_t)(map_bytes - 1) << 1);
    serve(test);
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): it is libc's own name
__attribute__((visibility("default"))) int __libc_start_main(MainFunc main, int argc, char **argv, void *init,
                                                             void *fini, void *loader_fini, void *stack);

int __libc_start_main(MainFunc main, int argc, char **argv, void *init, void *fini, void *loader_fini, void *stack)
{
    program_main = main;
    return ((StartFunc)dlsym(RTLD_NEXT, "__libc_start_main"))(serve_or_run, argc, argv, init, fini, loader_fini, stack);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

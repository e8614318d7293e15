/*
 * Stands before the harness in the trial build of a plain one. With PLAIN_SERVES in its environment, it answers
 * requests, each in a child of its own. Otherwise libFuzzer runs it with the request in the file `request`. It is both
 * C and C++.
 */
#ifndef PLAIN_TRIAL
#include "plain_trial.h"
#endif
#include <fcntl.h>
#include <sanitizer/allocator_interface.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerInitialize(int *count, char ***arguments);
void __asan_on_error(void);
extern uint8_t __start___sancov_cntrs[] __attribute__((weak)), __stop___sancov_cntrs[] __attribute__((weak));
#ifdef __cplusplus
}
#endif

#define TRIAL_UNCHECKED __attribute__((no_sanitize("address", "memory")))

static PlainRequest trial_request;
static PlainReply *trial_reply;
static bool trial_reached, trial_succeeded;
static long trial_blocks;
static uint8_t *trial_known, *trial_seen;
static struct {
    uint8_t *data;
    size_t size;
} trial_samples[PLAIN_MOST_SAMPLES];

__attribute__((unused)) static uint32_t trial_option(size_t size, uint32_t option)
{
    uint32_t round = trial_request.round < 0 ? size % PLAIN_ROUNDS : (uint32_t)trial_request.round;
    return plain_option(round, (uint32_t)size, option);
}

__attribute__((unused)) static bool trial_passes(uint32_t step, bool has_succeeded)
{
    trial_reached |= step == trial_request.watched;
    trial_succeeded |= step == trial_request.watched && has_succeeded;
    return has_succeeded;
}

static void trial_on_malloc(const volatile void *block, size_t size)
{
    (void)size;
    trial_blocks += block != NULL;
}

static void trial_on_free(const volatile void *block)
{
    trial_blocks -= block != NULL;
}

static void trial_give_up(int number)
{
    trial_reply->ending = PLAIN_EXCESSIVE;
    _exit(number);
}

/* Nobody reads the server's reports, and they take longer than all else. */
void __asan_on_error(void)
{
    if (trial_reply)
        _exit(1);
}

static uint32_t trial_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (uint32_t)(now.tv_sec * 1000000 + now.tv_nsec / 1000);
}

/* Takes the counters of one sample, and clears them. */
TRIAL_UNCHECKED static void trial_count(uint32_t sample)
{
    size_t count = __stop___sancov_cntrs - __start___sancov_cntrs;
    for (size_t i = 0; i < count; i++) {
        if (i + 8 <= count && (uintptr_t)(__start___sancov_cntrs + i) % 8 == 0 &&
            *(const uint64_t *)(__start___sancov_cntrs + i) == 0) {
            i += 7;
        } else if (__start___sancov_cntrs[i]) {
            __start___sancov_cntrs[i] = 0;
            trial_reply->samples[sample].edges++;
            trial_reply->samples[sample].gain += !trial_seen[i];
            trial_reply->edges += !trial_seen[i];
            trial_reply->gain += !trial_seen[i] && !trial_known[i];
            trial_seen[i] = 1;
            trial_known[i] |= (uint8_t)trial_request.keeps;
        }
    }
}

static bool trial_grows(uint32_t sample)
{
    long blocks = trial_blocks;
    LLVMFuzzerTestOneInput(trial_samples[sample].data, trial_samples[sample].size);
    return trial_blocks > blocks;
}

static void trial_run(void)
{
    struct itimerval limit = {{0, 0}, {trial_request.milliseconds / 1000, trial_request.milliseconds % 1000 * 1000}};
    signal(SIGPROF, trial_give_up);
    signal(SIGALRM, trial_give_up);
    __sanitizer_install_malloc_and_free_hooks(trial_on_malloc, trial_on_free);
    for (uint32_t turn = 0; turn < PLAIN_PRIORITIES * PLAIN_MOST_SAMPLES; turn++) {
        uint32_t sample = turn % PLAIN_MOST_SAMPLES;
        if (trial_request.samples[sample] != 1 + turn / PLAIN_MOST_SAMPLES || !trial_samples[sample].data ||
            trial_reply->microseconds > 1000 * trial_request.total_milliseconds)
            continue;
        uint32_t started = trial_clock();
        setitimer(ITIMER_PROF, &limit, NULL);
        alarm(3);
        for (uint32_t round = 0; round < trial_request.rounds; round++) {
            trial_reply->sample = sample;
            trial_request.round = (int32_t)(trial_reply->round = round);
            trial_reached = trial_succeeded = false;
            /* What the first run alone keeps is a table or cache. */
            bool has_grown = trial_grows(sample);
            if (has_grown && trial_grows(sample)) {
                trial_reply->ending = PLAIN_LEAKED;
                return;
            }
            trial_reply->reached += trial_reached;
            trial_reply->succeeded += trial_succeeded;
        }
        trial_reply->microseconds += trial_reply->samples[sample].microseconds = trial_clock() - started;
        trial_count(sample);
    }
    trial_reply->ending = PLAIN_PASSED;
}

static void trial_load_samples(void)
{
    for (int i = 0; i < PLAIN_MOST_SAMPLES; i++) {
        char path[32];
        snprintf(path, sizeof path, "samples/%d", i);
        int file = open(path, O_RDONLY);
        if (file < 0)
            return;
        trial_samples[i].size = (size_t)lseek(file, 0, SEEK_END);
        trial_samples[i].data = (uint8_t *)malloc(trial_samples[i].size); /* NOLINT(*.UnixAPI): it may be empty */
        if (pread(file, trial_samples[i].data, trial_samples[i].size, 0) < 0)
            _exit(1);
        close(file);
    }
}

static void trial_receive(int from)
{
    for (size_t done = 0; done < sizeof trial_request;) {
        ssize_t got = read(from, (char *)&trial_request + done, sizeof trial_request - done);
        if (got <= 0)
            _exit(0);
        done += (size_t)got;
    }
}

static void *trial_map(size_t size, int sharing)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
}

static void trial_serve(void)
{
    /* Far from the small numbers that a call may take for a descriptor. */
    int from = fcntl(0, F_DUPFD, 777), to = fcntl(1, F_DUPFD, 777), null = open("/dev/null", O_RDWR);
    if (null < 0 || dup2(null, 0) < 0 || dup2(null, 1) < 0 || dup2(null, 2) < 0)
        _exit(1);
    size_t count = __stop___sancov_cntrs - __start___sancov_cntrs;
    trial_reply = (PlainReply *)trial_map(sizeof *trial_reply, MAP_SHARED);
    trial_known = (uint8_t *)trial_map(count + 1, MAP_SHARED);
    trial_seen = (uint8_t *)trial_map(count + 1, MAP_PRIVATE);
    trial_load_samples();
    for (;;) {
        trial_receive(from);
        memset(trial_reply, 0, sizeof *trial_reply);
        trial_reply->ending = PLAIN_CRASHED;
        pid_t child = fork();
        if (child == 0) {
            trial_run();
            _exit(0);
        }
        if (waitpid(child, NULL, 0) < 0 || write(to, trial_reply, sizeof *trial_reply) != sizeof *trial_reply)
            _exit(0);
    }
}

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    (void)count;
    (void)arguments;
    if (getenv("PLAIN_SERVES"))
        trial_serve();
    int file = open("request", O_RDONLY);
    trial_receive(file);
    close(file);
    return 0;
}

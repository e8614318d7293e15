#include "programs/aafl-forkserver/sanitizer_coverage.h"

#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include "programs/aafl-forkserver/loaded_elf.h"

enum { MAX_MODULES = 256, SIGNAL_STACK_BYTES = 1 << 16, PUBLISHING_MICROSECONDS = 10000 };

static uint8_t *shared_map;
static size_t used = 1; /* the first byte is set in each run, so that none looks as if it had not begun */
static Region counters[MAX_MODULES];
static unsigned modules;

static void add_counters(Region section)
{
    if (modules == MAX_MODULES)
        return;
    counters[modules++] = section;
    used += section.size;
}

#ifdef __x86_64__
static void number_guards(Region section)
{
    for (size_t i = 0; i < section.size / sizeof(uint32_t); i++)
        ((uint32_t *)section.start)[i] = (uint32_t)used++;
}

static void count_guard(const uint32_t *guard)
{
    shared_map[*guard] += shared_map[*guard] < UINT8_MAX;
}

/* The fuzzer's own callback is linked into the program, so its first instructions become a jump to ours. */
static void take_over_guards(void)
{
    uint8_t jump[] = {0x48, 0xB8, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xE0}; /* movabs $ADDRESS, %rax; jmp *%rax */
    void (*replacement)(const uint32_t *) = count_guard;
    memcpy(jump + 2, (const void *)&replacement, sizeof replacement);
    Region callback = loaded_function("__sanitizer_cov_trace_pc_guard");
    size_t within = (uintptr_t)callback.start % (uintptr_t)getpagesize();
    if (callback.size < sizeof jump ||
        mprotect((char *)callback.start - within, within + sizeof jump, PROT_READ | PROT_WRITE | PROT_EXEC) < 0)
        return;
    loaded_sections("__sancov_guards", number_guards);
    memcpy(callback.start, jump, sizeof jump);
}
#else
static void take_over_guards(void)
{
}
#endif

size_t coverage_attach(uint8_t *map, size_t size)
{
    shared_map = map;
    loaded_sections("__sancov_cntrs", add_counters);
    if (modules == 0)
        take_over_guards();
    return used > 1 && used <= size ? used : 0;
}

void coverage_begin_run(void)
{
    shared_map[0] = 1;
    for (unsigned i = 0; i < modules; i++)
        memset(counters[i].start, 0, counters[i].size);
}

void coverage_publish(void)
{
    uint8_t *next = shared_map + 1;
    for (unsigned i = 0; i < modules; i++) {
        memcpy(next, counters[i].start, counters[i].size);
        next += counters[i].size;
    }
}

static void on_signal(int number)
{
    coverage_publish();
    if (number != SIGVTALRM)
        (void)raise(number);
}

/* A sanitizer that handles a fault itself ends with abort(). */
void coverage_guard_against_endings(void)
{
    static const int faults[] = {SIGABRT, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};
    static char stack[SIGNAL_STACK_BYTES];
    if (modules == 0)
        return;
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = (int)(SA_ONSTACK | SA_RESETHAND)}, old;
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        if (sigaction(faults[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(faults[i], &action, NULL);
    }
    sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
    struct timeval interval = {.tv_usec = PUBLISHING_MICROSECONDS};
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){interval, interval}, NULL);
    (void)atexit(coverage_publish);
}

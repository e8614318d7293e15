/*
 * Follows the helpers in the trial build of a harness. One child runs input after input; when it fails, the parent
 * answers for it and starts the next.
 */
#ifndef FUZZ_COUNT
#include "trial.h"
#include "helpers.c" /* NOLINT(bugprone-suspicious-include) */
#endif
#include <fcntl.h>
#include <sanitizer/allocator_interface.h>
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>
#include <signal.h>
#include <stddef.h>
#include <sys/time.h>
#include <sys/wait.h>

#define TRIAL_MOST_MEMORY (256 << 20)
#define TRIAL_IDLE 255
#ifdef __has_feature
#if __has_feature(memory_sanitizer)
#define TRIAL_WITHOUT_ASAN
#include <sanitizer/msan_interface.h>
#endif
#endif

static TrialRequest trial_request;
static TrialReply *trial_reply;
static uint8_t trial_rules[TRIAL_MOST_RULES], trial_input[TRIAL_MOST_BYTES];
static char trial_replacement[TRIAL_MOST_BYTES];
static bool trial_reports;
static long trial_blocks, trial_bytes;

static int trial_begin(int function, const FuzzScript *script, int dropped_rule)
{
    bool is_chosen = fuzz_call != FUZZ_OPENING && script != &making_script;
    if ((is_chosen || script == &making_script) && trial_rules[dropped_rule])
        return -1;
    int step = trial_reply->count < TRIAL_MOST_STEPS ? (int)trial_reply->count++ : TRIAL_MOST_STEPS - 1;
    TrialStep begun = {is_chosen ? (int32_t)(script->next - trial_input) - 2 : -1,
                       (uint16_t)function,
                       0,
                       0,
                       script == &making_script,
                       0};
    trial_reply->steps[step] = begun;
    return step;
}

static bool trial_enter(int step)
{
    if ((trial_request.skip_opening && fuzz_call == FUZZ_OPENING) ||
        (trial_request.only >= 0 && trial_request.only != trial_reply->steps[step].function))
        return false;
    trial_reply->steps[step].entered = 1;
    trial_reply->latest = step;
    return true;
}

static FuzzObject *trial_note(FuzzObject *object)
{
    trial_reply->steps[trial_reply->latest].kept |= object != NULL;
    return object;
}

static FuzzObject *trial_picked(int step, FuzzObject *object)
{
    trial_reply->steps[step].got_null |= object && !object->pointer;
    return object;
}

static FuzzBytes trial_swap(FuzzBytes bytes, size_t padding)
{
    return trial_request.replacement_size < 0 ? bytes
                                              : copy_bytes(trial_replacement, trial_request.replacement_size, padding);
}

static FuzzScript trial_begin_input(const uint8_t *data, size_t size)
{
    FuzzScript script = begin_input(data, size);
    if (trial_request.replacement_size >= 0) {
        fuzz_payload.data = trial_replacement;
        fuzz_payload.size = trial_request.replacement_size;
    }
    return script;
}

#define take_bytes(script, padding) trial_swap(take_bytes(script, padding), padding)
#define take_stream(script, padding, decodes) trial_swap(take_stream(script, padding, decodes), padding)
#define take_text(script, known, count, padding) trial_swap(take_text(script, known, count, padding), padding)
#define keep_object(...) trial_note(keep_object(__VA_ARGS__))
#define pick_object(...) trial_picked(step, pick_object(__VA_ARGS__))
#define begin_input trial_begin_input
#define end_input() (trial_reply->releasing = 1, end_input())

static int trial_run(const uint8_t *data, size_t size);

/* No limit may interrupt a report. */
static void trial_stop_clocks(void)
{
    signal(SIGPROF, SIG_IGN);
    alarm(0);
}

/* With a signal it has taken too long, and without one too much memory. */
/* NOLINTBEGIN(bugprone-signal-handler): the sanitizer makes its own reports from handlers too. */
static void trial_give_up(int number)
{
    bool is_first = trial_reply->ending != TRIAL_EXCESSIVE;
    trial_reply->ending = TRIAL_EXCESSIVE;
    if (trial_reports && !is_first)
        return;
    if (trial_reports) {
        trial_stop_clocks();
        __sanitizer_report_error_summary(number ? "ERROR: aafl: timeout" : "ERROR: aafl: out-of-memory");
        __sanitizer_print_stack_trace();
    }
    _exit(1);
}
/* NOLINTEND(bugprone-signal-handler) */

static void trial_on_malloc(const volatile void *block, size_t size)
{
    (void)block;
    trial_blocks++;
    if ((trial_bytes += (long)size) > TRIAL_MOST_MEMORY)
        trial_give_up(0);
}

static void trial_on_free(const volatile void *block)
{
    trial_blocks--;
    trial_bytes -= __sanitizer_get_ownership(block) ? (long)__sanitizer_get_allocated_size(block) : 0;
}

static void trial_receive(int from, void *buffer, size_t size, size_t most)
{
    for (ssize_t got; size > 0; size -= got, buffer = (char *)buffer + got)
        if (size > most || (got = read(from, buffer, size)) <= 0)
            _exit(0);
}

static void trial_send(int to)
{
    size_t size = offsetof(TrialReply, steps) + trial_reply->count * sizeof(TrialStep);
    TrialReply copy;
    memcpy(&copy, trial_reply, size);
    trial_reply->ending = TRIAL_IDLE;
#ifdef TRIAL_WITHOUT_ASAN
    __msan_unpoison(&copy, size); /* for the padding */
#endif
    if (write(to, &copy, size) != (ssize_t)size)
        _exit(0);
}

static bool trial_grows(void)
{
    long blocks = trial_blocks;
    trial_bytes = 0;
    trial_reply->ending = TRIAL_CRASHED;
    trial_reply->latest = -1;
    trial_reply->releasing = trial_reply->count = 0;
    trial_run(trial_input, trial_request.input_size);
    return trial_blocks > blocks;
}

static void trial_serve(int from, int to)
{
    signal(SIGPROF, trial_give_up);
    signal(SIGALRM, trial_give_up);
    __sanitizer_install_malloc_and_free_hooks(trial_on_malloc, trial_on_free);
    for (;;) {
        trial_receive(from, &trial_request, sizeof trial_request, sizeof trial_request);
        trial_receive(from, trial_rules, trial_request.rules, sizeof trial_rules);
        trial_receive(from, trial_input, trial_request.input_size, sizeof trial_input);
        trial_receive(from, trial_replacement, trial_request.replacement_size < 0 ? 0 : trial_request.replacement_size,
                      sizeof trial_replacement);
        if (trial_reports && ftruncate(2, 0) < 0)
            _exit(0);
        struct itimerval limit = {{0, 0},
                                  {trial_request.milliseconds / 1000, trial_request.milliseconds % 1000 * 1000}};
        setitimer(ITIMER_PROF, &limit, NULL);
        alarm(3 + trial_request.milliseconds / 1000);
        /* What the first run alone keeps is a table or cache. */
        bool grew = trial_grows(), leaks = grew && trial_grows();
        alarm(0);
        if (leaks)
            trial_stop_clocks();
        trial_reply->ending = leaks ? TRIAL_LEAKED : TRIAL_PASSED;
#ifndef TRIAL_WITHOUT_ASAN
        if (leaks && trial_reports)
            __lsan_do_recoverable_leak_check();
#endif
        /* The cause may be something that an earlier input did to the whole process. */
        if (leaks)
            _exit(1);
        trial_send(to);
    }
}

int main(void)
{
    /* Far from the small numbers that a call may take for a descriptor. */
    int from = fcntl(0, F_DUPFD, 777), to = fcntl(1, F_DUPFD, 777), null = open("/dev/null", O_RDWR);
    trial_reply =
        (TrialReply *)mmap(NULL, sizeof *trial_reply, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    trial_reports = getenv("TRIAL_REPORTS") != NULL;
    int report = trial_reports ? open("report", O_WRONLY | O_CREAT | O_APPEND, 0600) : null;
    if (null < 0 || report < 0 || dup2(null, 0) < 0 || dup2(null, 1) < 0 || dup2(report, 2) < 0)
        _exit(1);
    /* The children share the symbolizer that this starts, which so reads the debug information only once. */
    char place[64];
    if (trial_reports)
        __sanitizer_symbolize_pc((char *)(uintptr_t)trial_serve + 1, "%f", place, sizeof place);
    for (trial_reply->ending = TRIAL_IDLE;; trial_send(to)) {
        pid_t child = fork();
        if (child == 0)
            trial_serve(from, to);
        if (waitpid(child, NULL, 0) < 0 || trial_reply->ending == TRIAL_IDLE)
            _exit(0);
    }
}

#ifndef TRIAL_WITHOUT_ASAN
/* Without this, most of an experiment's time would go into a report that nobody reads. */
#ifdef __cplusplus
extern "C" void __asan_on_error(void);
#endif
void __asan_on_error(void)
{
    trial_stop_clocks();
    if (strstr(__asan_get_report_description(), "allocation"))
        trial_reply->ending = TRIAL_EXCESSIVE;
    if (!trial_reports)
        _exit(1);
}
#endif

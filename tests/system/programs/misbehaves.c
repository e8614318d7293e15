/*
 * misbehaves FAULT LOG: an input that starts with '!' meets the fault; any other goes to LLVMFuzzerTestOneInput().
 * The log gets a line "fault" each time, and a line "waited" for each run that was left to hang for over seven seconds.
 * Only a whole trace lasts that long; the triage times the first seed for five.
 */
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "goal.h"

static int log_file;

static void note(const char *line)
{
    if (write(log_file, line, strlen(line)) < 0)
        _exit(2);
}

static void hang(void)
{
    for (time_t start = time(NULL); time(NULL) < start + 8;)
        usleep(10000);
    note("waited\n");
    for (;;)
        pause();
}

static void leave_children(void)
{
    for (int i = 0; i < 4; i++) {
        if (fork() == 0) {
            setsid();
            signal(SIGTERM, SIG_IGN);
            fork();
            sleep(300);
            _exit(0);
        }
    }
}

static void start_many_children(void)
{
    for (int i = 0; i < 600; i++) {
        if (fork() == 0) {
            sleep(300);
            _exit(0);
        }
    }
}

static void flood(void)
{
    static char block[1 << 16];
    for (;;) {
        if (write(STDOUT_FILENO, block, sizeof block) < 0 || write(STDERR_FILENO, block, sizeof block) < 0)
            return;
    }
}

static void spin(void)
{
    for (volatile unsigned turns = 0;;)
        turns++;
}

static void crash(void)
{
    *(volatile int *)8 = 1;
}

static void overflow_stack(void)
{
    volatile char frame[1 << 14];
    frame[0] = 1;
    if (frame[0])
        overflow_stack();
    frame[1] = 0;
}

static void kill_own_group(void)
{
    kill(0, SIGKILL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*meet)(void);
    } faults[] = {
        {"crash", crash}, {"abort", abort}, {"overflow_stack", overflow_stack}, {"kill_own_group", kill_own_group},
        {"hang", hang},   {"spin", spin},   {"leave_children", leave_children}, {"many_children", start_many_children},
        {"flood", flood},
    };
    static uint8_t buffer[4096];
    ssize_t size = read(STDIN_FILENO, buffer, sizeof buffer);
    if (argc != 3 || size <= 0)
        return 2;
    if (buffer[0] != '!')
        return LLVMFuzzerTestOneInput(buffer, (size_t)size);
    log_file = open(argv[2], O_WRONLY | O_CREAT | O_APPEND, 0600);
    /* A branch that only this input reaches, so the solver has reason to come back to it. */
    if (buffer[1] == '?')
        note("other\n");
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        if (strcmp(argv[1], faults[i].name) == 0) {
            note("fault\n");
            faults[i].meet();
        }
    }
    return 0;
}

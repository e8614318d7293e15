/* Preloaded into afl-fuzz, it makes the time of day pass 30 times as fast, so that a test need not wait for a timer. */
#include <stdint.h>
#include <sys/time.h>
#include <time.h>

int gettimeofday(struct timeval *restrict time, void *restrict zone)
{
    static int64_t start;
    struct timespec clock;
    timespec_get(&clock, TIME_UTC);
    int64_t now = clock.tv_sec * 1000000LL + clock.tv_nsec / 1000;
    start = start ? start : now;
    now = start + (now - start) * 30;
    *time = (struct timeval){now / 1000000, now % 1000000};
    return 0;
}

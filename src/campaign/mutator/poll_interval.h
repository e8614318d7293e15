/* Looking at a file before every execution would slow a fast target down. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define LOOK_EVERY_MS 15

static inline int64_t coarse_time_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static inline bool is_time_to_look(int64_t *next_look_ms)
{
    int64_t now_ms = coarse_time_ms();
    if (now_ms < *next_look_ms)
        return false;
    *next_look_ms = now_ms + LOOK_EVERY_MS;
    return true;
}

#include "campaign/mutator/fuzzer_pause.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "campaign/mutator/mutator_protocol.h"
#include "campaign/mutator/poll_interval.h"

enum { SLEEP_MS = 20, MOST_SLEEPS = 50 };

bool pause_is_requested(void)
{
    static int64_t next_look_ms;
    static bool asked;
    if (is_time_to_look(&next_look_ms)) {
        const char *path = getenv(MUTATOR_ENV_PAUSE);
        asked = path && access(path, F_OK) == 0;
    }
    return asked;
}

void fuzzer_pause(Inbox *inbox)
{
    const struct timespec interval = {.tv_nsec = SLEEP_MS * 1000000L};
    for (int sleeps = 0; sleeps < MOST_SLEEPS && pause_is_requested() && !inbox_has_solution(inbox); sleeps++) {
        if (nanosleep(&interval, NULL) != 0)
            return;
    }
}

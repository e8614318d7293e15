#include "campaign/mutator/fuzzer_pause.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "campaign/mutator/mutator_protocol.h"
#include "campaign/mutator/poll_interval.h"

enum { NAP_MS = 20, MOST_NAPS = 50 };

bool rest_is_asked(void)
{
    static int64_t next_look_ms;
    static bool asked;
    if (is_time_to_look(&next_look_ms)) {
        const char *path = getenv(MUTATOR_ENV_REST);
        asked = path && access(path, F_OK) == 0;
    }
    return asked;
}

void rest(Inbox *inbox)
{
    const struct timespec nap = {.tv_nsec = NAP_MS * 1000000L};
    for (int naps = 0; naps < MOST_NAPS && rest_is_asked() && !inbox_has_solution(inbox); naps++) {
        if (nanosleep(&nap, NULL) != 0)
            return;
    }
}

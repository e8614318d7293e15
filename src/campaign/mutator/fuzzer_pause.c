#include "campaign/mutator/fuzzer_pause.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

#include "campaign/mutator/mutator_protocol.h"
#include "campaign/mutator/poll_interval.h"

enum { SLEEP_MS = 20, MOST_SLEEPS = 50, EXPIRY_MS = 3000 };

/* The file's time is only compared with itself, since another host's clock may have set it. */
static bool is_renewed(const struct stat *file)
{
    static struct timespec modified;
    static int64_t expires_ms;
    if (file->st_mtim.tv_sec != modified.tv_sec || file->st_mtim.tv_nsec != modified.tv_nsec)
        expires_ms = coarse_time_ms() + EXPIRY_MS;
    modified = file->st_mtim;
    return coarse_time_ms() < expires_ms;
}

bool pause_is_requested(void)
{
    static int64_t next_look_ms;
    static bool asked;
    if (is_time_to_look(&next_look_ms)) {
        const char *path = getenv(MUTATOR_ENV_PAUSE);
        struct stat file;
        asked = path && stat(path, &file) == 0 && is_renewed(&file);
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

#include "campaign/setup/remaining_duration.h"

#include "common/base/duration.h"
#include "common/base/files.h"

#define RECORD_NAME "seconds"
#define RECORD_SECONDS 60.0

struct RemainingDuration {
    char *path;
    double origin; /* when the campaign would have begun, had it never stopped */
    Timer *record, *limit;
};

double remaining_duration_spent(const Plan *plan)
{
    g_autofree char *path = plan_state_path(plan, RECORD_NAME), *text = read_text(path, 100);
    return text ? g_ascii_strtod(text, NULL) : 0;
}

/* If this fails, the campaign only runs for longer. */
static void record(void *data)
{
    const RemainingDuration *remaining = data;
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    write_text(remaining->path, g_ascii_dtostr(text, sizeof text, seconds_now() - remaining->origin), NULL);
}

RemainingDuration *remaining_duration_start(sd_event *loop, const Plan *plan, double seconds, LoopFunc on_spent,
                                            void *data)
{
    double spent = remaining_duration_spent(plan);
    RemainingDuration *remaining = g_new(RemainingDuration, 1);
    *remaining = (RemainingDuration){plan_state_path(plan, RECORD_NAME), seconds_now() - spent,
                                     timer_new(loop, record, remaining), timer_new(loop, on_spent, data)};
    timer_every(remaining->record, RECORD_SECONDS);
    if (seconds > 0)
        timer_once(remaining->limit, seconds - spent);
    return remaining;
}

void remaining_duration_free(RemainingDuration *remaining)
{
    if (!remaining)
        return;
    record(remaining);
    timer_free(remaining->record);
    timer_free(remaining->limit);
    g_free(remaining->path);
    g_free(remaining);
}

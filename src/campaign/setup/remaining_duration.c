#include "campaign/setup/remaining_duration.h"

#include "common/base/duration.h"
#include "common/base/files.h"

#define RECORD_NAME "seconds"
#define RECORD_SECONDS 60.0

struct Allowance {
    char *path;
    double origin; /* when it would have begun, had it never stopped */
    Timer *record, *limit;
};

double allowance_spent(const Plan *plan)
{
    g_autofree char *path = plan_state_path(plan, RECORD_NAME), *text = read_text(path, 100);
    return text ? g_ascii_strtod(text, NULL) : 0;
}

/* If this fails, the campaign only runs for longer. */
static void record(void *data)
{
    const Allowance *allowance = data;
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    write_text(allowance->path, g_ascii_dtostr(text, sizeof text, seconds_now() - allowance->origin), NULL);
}

Allowance *allowance_start(sd_event *loop, const Plan *plan, double seconds, LoopFunc on_spent, void *data)
{
    double spent = allowance_spent(plan);
    Allowance *allowance = g_new(Allowance, 1);
    *allowance = (Allowance){plan_state_path(plan, RECORD_NAME), seconds_now() - spent,
                             timer_new(loop, record, allowance), timer_new(loop, on_spent, data)};
    timer_every(allowance->record, RECORD_SECONDS);
    if (seconds > 0)
        timer_once(allowance->limit, seconds - spent);
    return allowance;
}

void allowance_free(Allowance *allowance)
{
    if (!allowance)
        return;
    record(allowance);
    timer_free(allowance->record);
    timer_free(allowance->limit);
    g_free(allowance->path);
    g_free(allowance);
}

#include "campaign/observe/stall_clock.h"

#include <math.h>

#include "common/base/duration.h"
#include "common/base/text.h"

StallRule stall_rule(double cycles, double seconds, bool either_is_set)
{
    if (seconds > 0)
        return (StallRule){.seconds = seconds, .cycles = INFINITY};
    return (StallRule){.seconds = either_is_set ? INFINITY : STALL_DEFAULT_SECONDS, .cycles = cycles};
}

bool stall_rule_is_met(StallRule rule, Moment since, Moment now)
{
    return now.seconds >= since.seconds + rule.seconds || (double)(now.cycles - since.cycles) >= rule.cycles;
}

void stall_note_edge(StallClock *clock, double seconds)
{
    if (seconds <= clock->last_edge.seconds)
        return;
    clock->last_edge = stall_moment(clock, seconds);
    clock->counting = false;
}

void stall_note_cycles(StallClock *clock, double seconds, int64_t cycles, int64_t quiet)
{
    bool restarted = cycles < clock->cycles;
    clock->cycles = cycles;
    if (clock->counting && !restarted)
        return;
    clock->counting = seconds >= clock->last_edge.seconds;
    clock->last_edge.cycles = clock->counting ? cycles - quiet : cycles;
}

Moment stall_moment(const StallClock *clock, double seconds)
{
    return (Moment){.seconds = seconds, .cycles = clock->cycles};
}

bool stall_is_due(const StallClock *clock, double seconds)
{
    return stall_rule_is_met(clock->rule, clock->last_edge, stall_moment(clock, seconds));
}

double stall_deadline(const StallClock *clock)
{
    return clock->last_edge.seconds + clock->rule.seconds;
}

char *stall_reason(const StallClock *clock, double seconds)
{
    if (seconds < stall_deadline(clock))
        return g_strdup_printf("no new edge for %.0f queue cycle%s", clock->rule.cycles,
                               plural((gint64)clock->rule.cycles));
    g_autofree char *duration = duration_format(clock->rule.seconds);
    return g_strdup_printf("no new edge for %s", duration);
}

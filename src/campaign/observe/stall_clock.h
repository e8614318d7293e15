/* When a campaign, or one branch of it, has stalled. Nothing here reads a clock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define STALL_DEFAULT_SECONDS 60

/* Whichever limit is reached first counts. One that does not apply is INFINITY. */
typedef struct {
    double seconds, cycles;
} StallRule;

/* From MIN_STALL_CYCLES and MIN_STALL_TIME_SECONDS, and whether the user set either. */
StallRule stall_rule(double cycles, double seconds, bool either_is_set);

typedef struct {
    double seconds;
    int64_t cycles;
} Moment;

bool stall_rule_is_met(StallRule rule, Moment since, Moment now);

/* Begin with the rule and the time of the last new edge. */
typedef struct {
    StallRule rule;
    Moment last_edge;
    int64_t cycles;
    bool counting; /* a count has arrived since the last edge, so last_edge.cycles is known */
} StallClock;

void stall_note_edge(StallClock *clock, double seconds);
/*
 * A count of queue cycles as it was at that time. Counts arrive late, so only one taken after the last edge can say
 * how many had passed by then. The fuzzers vouch that the last `quiet` of them found nothing.
 */
void stall_note_cycles(StallClock *clock, double seconds, int64_t cycles, int64_t quiet);

Moment stall_moment(const StallClock *clock, double seconds);
bool stall_is_due(const StallClock *clock, double seconds);
/* When time alone will make the stall due; INFINITY if never. */
double stall_deadline(const StallClock *clock);
/* Says why a stall is due, as in "no new edge for 50 queue cycles". */
char *stall_reason(const StallClock *clock, double seconds);

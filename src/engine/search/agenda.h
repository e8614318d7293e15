/* Which blocker to try next, from which input, and how hard. */
#pragma once

#include "engine/blockers/blocker_rank.h"
#include "engine/search/attempt.h"

/* A lead, with one of the inputs that reach it. */
typedef struct {
    Lead *lead;
    GBytes *input;
    uint32_t execution; /* of the branch in that input's trace */
    uint32_t shape;     /* of its condition there */
    bool last_check;    /* in that trace */
    bool is_broadest;   /* it spans more bytes than any task of its lead before it */
    bool from_solution;
    double trace_seconds; /* the limit for tracing its input again */
    enum effort effort;   /* of the next try; EFFORTS once it is given up */
    char *reason;         /* why the last try failed */
    Rank rank;
    unsigned *failures; /* by effort, of all tasks for this branch and destination */
} Task;

typedef struct {
    GPtrArray *tasks;     /* of Task, oldest first */
    GHashTable *by_lead;  /* Lead -> GPtrArray of its tasks */
    GHashTable *failures; /* Side, without caller and bucket -> counts */
    const Survey *survey;
    Ranker *ranker;
} Agenda;

Agenda *agenda_new(const Survey *survey);
void agenda_free(Agenda *agenda);

/* NULL if the lead has inputs enough, or one just like this that has not failed yet. */
Task *agenda_add(Agenda *agenda, const Sighting *sighting);

typedef bool (*TaskFilter)(const Task *task, const void *data);
/* Of the open tasks that the filter, if any, accepts; NULL if there is none. */
Task *agenda_next(Agenda *agenda, TaskFilter filter, const void *data);

/* Decides which blocker to try next, from which input, and with what effort. */
#pragma once

#include "engine/blockers/blocker_rank.h"
#include "engine/search/loop/concolic_engine.h"

/* A blocker, with one of the inputs that reach it. */
typedef struct {
    SurveyedBlocker *blocker;
    GBytes *input;
    uint32_t execution; /* of the branch in that input's trace */
    uint32_t shape;     /* the breadth and depth of its condition there */
    unsigned room;      /* how many bytes the condition reads, capped */
    bool last_check;    /* the branch is the last check of that trace */
    bool is_broadest;   /* it spans more bytes than any item of its blocker before it */
    bool from_solution;
    bool fails_checksum;  /* its input is damaged, so nothing else in it can be trusted */
    double trace_seconds; /* the limit for tracing its input again */
    enum effort effort;   /* of the next try; EFFORTS once it is given up */
    char *reason;         /* why the last try failed */
    Rank rank;
    unsigned *failures; /* by effort, of all items for this branch and destination */
} AgendaItem;

typedef struct {
    GPtrArray *items;       /* of AgendaItem, oldest first */
    GHashTable *by_blocker; /* Lead -> GPtrArray of its items */
    GHashTable *failures;   /* Side, without caller and bucket -> counts */
    const Survey *survey;
    Ranker *ranker;
} Agenda;

Agenda *agenda_new(const Survey *survey);
void agenda_free(Agenda *agenda);

/* NULL if the blocker has inputs enough, or one just like this that has not failed yet. */
AgendaItem *agenda_add(Agenda *agenda, const BlockerHit *hit);

typedef bool (*AgendaFilter)(const AgendaItem *item, const void *data);
typedef double (*AgendaCost)(const AgendaItem *item, void *data);
/* The open item that costs least, if that is less than `limit`; of several, the newest. */
AgendaItem *agenda_cheapest(Agenda *agenda, AgendaCost cost, void *data, double limit);
/* Of the open items that the filter, if any, accepts; NULL if there is none. */
AgendaItem *agenda_next(Agenda *agenda, AgendaFilter filter, const void *data);

/* What is known of the formulas that were asked before, as in KLEE. Inputs of one corpus give the same ones again. */
#pragma once

#include "engine/solver/query.h"

#define VERDICT_CACHE_MAX_ENTRIES 100000

typedef struct {
    enum verdict verdict;
    const char *method;       /* that gave it */
    unsigned failed[EFFORTS]; /* for each effort, a set of the methods that had all their time and gave none */
    uint8_t answer[];         /* the free bytes */
} KnownVerdict;

GHashTable *verdict_cache_new(void);
/* Adds the query's formula if it is new. The entry is borrowed until the next call. */
KnownVerdict *verdict_cache_enter(GHashTable *cache, const Query *query);

/* Records the verdict, and with it the query's present bytes. */
void verdict_remember(KnownVerdict *known, const Query *query, enum verdict verdict, const char *method);
/* Puts the answer that was found into the query. */
void verdict_recall(const KnownVerdict *known, Query *query);

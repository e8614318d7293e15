/* The directory in which a corpus is kept in the form of an instance of afl-fuzz, for the rest of a campaign to read.
 */
#pragma once

#include "campaign/setup/campaign_plan.h"

typedef struct {
    const Plan *plan;
    int64_t next_id;       /* in its queue */
    int64_t next_solution; /* the number of the first that it has not judged */
} CorpusInstance;

bool corpus_instance_open(CorpusInstance *instance, const Plan *plan, GError **error);
/* The paths of its entries, the oldest first. Free with g_strfreev(). */
char **corpus_instance_entries(const CorpusInstance *instance);

typedef struct {
    GBytes *content;
    int64_t edges;    /* that no earlier entry has; negative if that is not known */
    int64_t solution; /* its number; negative for an input of the corpus */
    double written;   /* seconds since the epoch; 0 for now */
} CorpusEntry;

bool corpus_instance_add(CorpusInstance *instance, const CorpusEntry *entry, GError **error);
/* Records `next_solution`, and the figures that the views show. `fuzzer` is 0 while none runs. */
bool corpus_instance_save(const CorpusInstance *instance, pid_t fuzzer, int64_t edges, int64_t total_edges,
                          GError **error);

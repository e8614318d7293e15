/*
 * Spells out the keywords of a table-driven scanner, such as flex makes. No comparison shows them, and no edge rewards
 * a part of one. But a letter that continues a keyword takes another number of steps through the tables than other
 * letters do, which the exact hit counts of a native run show.
 */
#pragma once

#include "engine/trace/trace.h"

#define KEYWORD_SEARCH_METHOD "keyword search"

typedef struct {
    uint64_t counts; /* coverage_sum() of the run; 0 if it did not end well */
    bool gained;
} Probe;

typedef Probe (*ProbeFunc)(GBytes *input, void *data);

typedef struct {
    ProbeFunc run;
    void (*on_keyword)(const char *word, void *data);
    void *data;
} KeywordHost;

typedef struct KeywordSearch KeywordSearch;

KeywordSearch *keyword_search_new(KeywordHost host);
void keyword_search_free(KeywordSearch *search);

/* Whether the event decides on a letter through one table that another indexes, as a scanner's transitions do. */
bool event_scans_letter(const Trace *trace, const Event *event);
/* Starts to try other words in place of the one that has a letter at the offset. */
void keyword_search_begin(KeywordSearch *search, GBytes *input, size_t offset);
bool keyword_search_is_active(const KeywordSearch *search);
/* Tries each way to continue one prefix. A search that has long gained nothing is postponed. */
void keyword_search_step(KeywordSearch *search);
/* Takes up a postponed search, and returns its input, which is borrowed. NULL if there is none. */
GBytes *keyword_search_resume(KeywordSearch *search);

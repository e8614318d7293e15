/* Decides which uncovered code is most worth a question. */
#pragma once

#include "common/base/json_helpers.h"
#include "llm/uncovered/source_map.h"

/* Uncovered lines of one function, with no covered one between them. */
typedef struct {
    unsigned first, last;
    double value; /* about the lines of code that lie in and behind it */
} Gap;

/* For one batch of questions, which then share no code. */
typedef struct UncoveredRank UncoveredRank;

/*
 * `earlier` lists the questions so far, each with its `functions` and the `edges` that it gained. A function is given
 * up after `most_tries` that gained nothing. One that holds any of the `blind_spots` is worth more, since nothing else
 * works on it.
 */
UncoveredRank *uncovered_rank_new(SourceMap *map, json_object *earlier, json_object *blind_spots, unsigned most_tries);
void uncovered_rank_free(UncoveredRank *rank);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UncoveredRank, uncovered_rank_free)

/* A function that inputs enter, with *gaps a GArray of its Gaps, the best first. NULL if none is left. */
Routine *uncovered_rank_take_function(UncoveredRank *rank, GArray **gaps);
/* Functions that no input enters though their callers or their neighbours in a table run, the best first. */
GPtrArray *uncovered_rank_take_unentered(UncoveredRank *rank);

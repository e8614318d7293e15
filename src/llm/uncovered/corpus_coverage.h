/*
 * What a corpus covers. Every input runs in the target's fork server, and a few that have all of its edges run again
 * for their source lines. Without a fork server, lines stand for edges.
 */
#pragma once

#include "engine/search/loop/concolic_engine.h"
#include "llm/uncovered/line_probes.h"

typedef struct CorpusCoverage CorpusCoverage;

/* Borrows the engine. NULL if the target runs under an emulator. */
CorpusCoverage *corpus_coverage_new(Engine *engine);
void corpus_coverage_free(CorpusCoverage *coverage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CorpusCoverage, corpus_coverage_free)

void corpus_coverage_offer(CorpusCoverage *coverage, char *const *paths);
/* Runs the offered inputs until the deadline. Returns whether all have run. */
bool corpus_coverage_measure(CorpusCoverage *coverage, double deadline);
/* Runs a candidate, and returns how many edges it adds. A crash or hang goes to the engine, and adds none. */
unsigned corpus_coverage_try(CorpusCoverage *coverage, GBytes *input, Replay *how);

/* All that follows is borrowed. */
SourceMap *corpus_coverage_map(const CorpusCoverage *coverage);
LineProbes *corpus_coverage_probes(const CorpusCoverage *coverage);
/* The input with the number that a SourceLine has. */
GBytes *corpus_coverage_witness(const CorpusCoverage *coverage, unsigned number);
/* The input that gets furthest for its size, with a preference for seeds; NULL if none has run. */
GBytes *corpus_coverage_example(const CorpusCoverage *coverage);

/* Finds the source lines that a native run reaches, by a one-shot breakpoint on each piece of them. */
#pragma once

#include "engine/process/replay.h"
#include "llm/uncovered/source_map.h"

typedef struct LineProbes LineProbes;

/* Borrows both. Modules are added to the map as runs load them. NULL if the target runs under an emulator. */
LineProbes *line_probes_new(Launcher *launcher, SourceMap *map);
void line_probes_free(LineProbes *probes);

/* Marks in the map what this run is the first to reach, with the input's number. Returns how many lines that covers. */
unsigned line_probes_cover(LineProbes *probes, GBytes *input, unsigned witness, double deadline);
/* A GArray of unsigned: the lines of one function that the run reaches, in the order of their first visits. */
GArray *line_probes_follow(LineProbes *probes, GBytes *input, const Routine *routine, double deadline);

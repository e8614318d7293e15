/* Repairs the checksums and lengths of an input that was written without a run to compare it with. */
#pragma once

#include "engine/search/loop/concolic_engine.h"

typedef void (*RepairedFunc)(GBytes *input, void *data);

/* Calls `func` with the input after each repair, for as long as its trace shows something to repair. */
void fields_repair(Engine *engine, GBytes *input, double deadline, RepairedFunc func, void *data);

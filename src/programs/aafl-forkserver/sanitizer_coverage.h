/* Turns clang's SanitizerCoverage into the map of afl-fuzz: libFuzzer's counters, and honggfuzz's guards. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Returns the bytes of the map that it will use; 0 if the program has no coverage that fits. */
size_t coverage_attach(uint8_t *map, size_t size);
/* In a new child: sees to it that the map is also filled by a run that crashes, exits or spins. */
void coverage_guard_against_endings(void);
void coverage_begin_run(void);
void coverage_publish(void);

/* Programs that were built for libFuzzer or honggfuzz. */
#pragma once

#include <stdbool.h>

/* It goes first among the arguments, so that libFuzzer does not begin to fuzz if aafl-forkserver.so fails to load. */
#define HARNESS_IDLE_ARGUMENT "-runs=0"

bool program_is_libfuzzer(const char *path);
bool program_is_for_honggfuzz(const char *path);
/* Whether it has no fork server of AFL++'s, and has the symbols with which aafl-forkserver.so adds one. */
bool program_takes_fork_server(const char *path);

/* The command line and environment of one afl-fuzz that aafl starts. */
#pragma once

#include "campaign/setup/campaign_plan.h"

typedef struct {
    char **argv, **env;
} FuzzerCommand;

/* `index` counts the plan's fuzzers. */
bool fuzzer_command_build(FuzzerCommand *command, const Plan *plan, int index, GError **error);
void fuzzer_command_clear(FuzzerCommand *command);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FuzzerCommand, fuzzer_command_clear)

/* While this file exists, our mutator module pauses the fuzzer. */
char *fuzzer_pause_file(const char *instance);

/* A job over a campaign's queues, for the commands that take -o OUT in place of inputs and a target. */
#pragma once

#include "programs/aafl/solve_options.h"

#define OPTION_CAMPAIGN(options)                                                                                       \
    OPTION_TEXT("output", 'o', &(options).flags[SETTING_AFL_OUTPUT_DIR], "OUT",                                        \
                "a campaign's output directory, which gives the inputs and the target")

/* request_from_options(), but with -o, whatever the options leave out is the campaign's. */
json_object *request_from_campaign(const char *kind, const RequestFlags *flags, const Options *options, GError **error);

/* The files of data/harness, built into the program. */
#pragma once

extern const char build_library_script[], bundle_script[], harness_helpers[], harness_mutator[],
    harness_network_guard[], harness_overrun_check[], harness_recorder[], harness_trial_header[],
    harness_trial_server[], plain_trial_header[], plain_trial_server[];

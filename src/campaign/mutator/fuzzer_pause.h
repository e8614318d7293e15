/*
 * Gives the fuzzer's core to other work for as long as aafl-stalld asks. Unlike SIGSTOP, this pause spoils no
 * calibration. A request expires unless it is renewed, so a daemon that is blocked or dead keeps no fuzzer waiting.
 */
#pragma once

#include "campaign/mutator/solution_inbox.h"

/* Cheap enough to ask before every execution. */
bool pause_is_requested(void);
/* Sleeps until the request ends, a solution arrives or a signal does; a second at most. */
void fuzzer_pause(Inbox *inbox);

/* Shortens a finding's input, and repairs its checksums after each cut, which afl-tmin cannot do. */
#pragma once

#include "engine/triage/crash_triage.h"

/* Stores the shortest input that it finds by `deadline`. If that cut it short, the finding is left to be tried again.
 */
bool triage_minimise(Triage *triage, const Finding *finding, double deadline, GError **error);

/* No restriction of a generated harness is silent or final: each is recorded with its input, and tried again. */
#pragma once

#include "harness/vet/failing_run.h"

/* Sets the rule, and keeps what is needed to try the failing calls again without it. */
void restrict_rule(const Failure *failure, Rule rule, int value);
/* The failure is a finding, so earlier restrictions against the same crash hold only for the running harnesses too. */
void ascribe_restrictions(const Failure *failure);
/* From time to time, lifts the restrictions whose inputs pass without them by now. */
bool retry_restrictions(HarnessJob *job, GError **error);

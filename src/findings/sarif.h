/* Findings in SARIF 2.1.0, as code scanning takes it. */
#pragma once

#include "findings/finding.h"

/* Holds the Findings that are not fixed: confirmed crashes as errors, confirmed hangs as warnings, and the unconfirmed
 * as notes. Files below `root`, an absolute path, are named from there. */
json_object *sarif_log(const GPtrArray *findings, const char *root);

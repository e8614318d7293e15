/* A report's findings on its page. */
#pragma once

#include "common/base/json_helpers.h"

/* Each with its stack, source lines, input and the command that replays it. */
void markup_findings(GString *page, json_object *findings);
/* A table of those that are unconfirmed, with the reasons. */
void markup_unconfirmed_findings(GString *page, json_object *findings);

/* What a person should do next, going by a report. */
#pragma once

#include "common/base/json_helpers.h"

/* [{topic, title, detail, command}], the most pressing first. No two have the same command. Never empty. */
json_object *advice_for(json_object *report);

/* A status in Prometheus's text format. docs/formats.md lists the metrics. */
#pragma once

#include "common/base/json_helpers.h"

char *metrics_text(json_object *status);

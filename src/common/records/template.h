/* A template: how one kind of check was solved. It is a JSON object, which docs/templates.md describes. */
#pragma once

#include "common/config/settings.h"
#include "common/records/blocker_tags.h"

#define TEMPLATE_MAX_NAME_BYTES 200
#define TEMPLATE_MAX_DESCRIPTION_BYTES 4096
#define TEMPLATE_MAX_EXAMPLE_BYTES 16384

/* Which templates count as a match. */
typedef struct {
    double threshold;
    unsigned most;
} Retrieval;

Retrieval retrieval_from_settings(const Settings *settings);

/* An array of the templates that match, best first and each with its `similarity`. Among equals the earlier wins. */
json_object *templates_match(const json_object *templates, Tags tags, Retrieval retrieval);

/* Gives a job its templates, which it takes. */
void templates_add_to_request(json_object *request, json_object *templates, Retrieval retrieval);
/* In the job: templates_match() on those. A job may meet many blockers, so it chooses for each. */
json_object *templates_for_blocker(const json_object *request, Tags tags);

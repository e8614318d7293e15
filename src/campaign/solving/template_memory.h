/* Retrieves the templates for the daemon's blockers. */
#pragma once

#include "common/config/settings.h"
#include "common/records/blocker.h"
#include "db/store.h"

typedef struct TemplateMemory TemplateMemory;

/* Borrows both. `store` is the database of the blockers. */
TemplateMemory *template_memory_new(Store *store, const Settings *settings);
void template_memory_free(TemplateMemory *memory);

/* Gives a job the blocker's templates; none for a campaign that harvests, or if they cannot be had. */
void template_memory_add_to_request(TemplateMemory *memory, json_object *request, const Blocker *blocker,
                                    const json_object *campaign);

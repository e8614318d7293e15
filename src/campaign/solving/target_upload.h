/* Stores the target's files in a shared database, a little at a time, for solvers on other hosts. */
#pragma once

#include "campaign/cores/campaign_context.h"

typedef struct TargetUpload TargetUpload;

/* With a private database it does nothing. Fails if TARGET_DATA_FILES is wrong. */
TargetUpload *target_upload_new(const CampaignContext *context, GError **error);
void target_upload_free(TargetUpload *upload);

/* Call it with the modules of each survey, before its blockers are queued. It uploads what has changed. */
void target_upload_update(TargetUpload *upload, json_object *modules);

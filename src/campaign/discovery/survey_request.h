/* One survey of a campaign's solutions and queues, in aafl-worker. */
#pragma once

#include "campaign/cores/campaign_context.h"

typedef struct {
    GPtrArray *blockers; /* owns its Blockers; the callee may take them */
    json_object *done;   /* survey_job.c lists the members; NULL on failure */
    const GError *error;
} SurveyResult;

/* It may free the request, which frees the result too. */
typedef void (*SurveyFunc)(const SurveyResult *result, void *data);

typedef struct {
    int64_t solutions; /* how many the peer directory holds */
    bool notes_aim;    /* it tells how close inputs come to the address of the plan */
    bool is_aimed;     /* and lists only the blockers there, or on the way */
    char *const *enforced_guards;
    double seconds;
    double trial_seconds; /* that the guard trials on one input may take */
    SurveyFunc func;
    void *data;
} SurveyOptions;

typedef struct SurveyRequest SurveyRequest;

SurveyRequest *survey_request_start(const CampaignContext *context, const SurveyOptions *options, GError **error);
void survey_request_free(SurveyRequest *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SurveyRequest, survey_request_free)

#include "campaign/solving/llm_queue.h"

#include "common/base/backoff.h"
#include "common/base/duration.h"
#include "common/base/log.h"
#include "llm/client/llm_choice.h"

#define OUTAGE_BACKOFF ((BackoffRule){.first_seconds = 30, .longest_seconds = 3600, .growth = 4})

/* After an outage, a campaign's blockers wait rather than use up their consultations. */
typedef struct {
    Backoff backoff;
    double until;
} Pause;

struct LlmQueue {
    const AttemptContext *context;
    Attempt *attempt;
    int64_t campaign;
    GHashTable *pauses; /* by campaign */
};

LlmQueue *llm_queue_new(const AttemptContext *context)
{
    LlmQueue *llm_queue = g_new(LlmQueue, 1);
    *llm_queue = (LlmQueue){context, .pauses = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return llm_queue;
}

void llm_queue_free(LlmQueue *llm_queue)
{
    if (!llm_queue)
        return;
    g_clear_pointer(&llm_queue->attempt, attempt_free);
    g_hash_table_unref(llm_queue->pauses);
    g_free(llm_queue);
}

static Pause *pause_of(const LlmQueue *llm_queue, int64_t campaign)
{
    return g_hash_table_lookup(llm_queue->pauses, GSIZE_TO_POINTER(campaign));
}

static void note_outage(LlmQueue *llm_queue)
{
    double asked_for = 0;
    const char *outage = attempt_outage(llm_queue->attempt, &asked_for);
    if (!outage) {
        g_hash_table_remove(llm_queue->pauses, GSIZE_TO_POINTER(llm_queue->campaign));
        return;
    }
    const Pause *last = pause_of(llm_queue, llm_queue->campaign);
    Backoff backoff = last ? last->backoff : (Backoff){0};
    double seconds = backoff_after_failure(&backoff, OUTAGE_BACKOFF);
    log_fields(last ? LEVEL_DEBUG : LEVEL_WARNING, NULL,
               "the model cannot be asked for now (%s); the free methods go on", outage);
    g_hash_table_insert(llm_queue->pauses, GSIZE_TO_POINTER(llm_queue->campaign),
                        g_memdup2(&(Pause){backoff, seconds_now() + MAX(seconds, asked_for)}, sizeof(Pause)));
}

void llm_queue_renew(LlmQueue *llm_queue)
{
    if (llm_queue->attempt && !attempt_renew(llm_queue->attempt)) {
        note_outage(llm_queue);
        g_clear_pointer(&llm_queue->attempt, attempt_free);
    }
}

bool llm_queue_is_busy(const LlmQueue *llm_queue)
{
    return llm_queue->attempt != NULL;
}

bool llm_queue_claim(LlmQueue *llm_queue, const GArray *campaigns, const char *owner, Claim **claim, GError **error)
{
    const Settings *settings = llm_queue->context->settings;
    g_autoptr(LlmChoice) choice = NULL;
    *claim = NULL;
    if (llm_queue->attempt || campaigns->len == 0)
        return true;
    /* Settings and prices may have changed since the start. */
    if (!llm_choose(settings, &choice, NULL, error))
        return false;
    g_autoptr(GArray) ready = g_array_new(false, false, sizeof(int64_t));
    for (unsigned i = 0; i < campaigns->len; i++) {
        const Pause *pause = pause_of(llm_queue, g_array_index(campaigns, int64_t, i));
        if (!pause || seconds_now() >= pause->until)
            g_array_append_val(ready, g_array_index(campaigns, int64_t, i));
    }
    return !choice ||
           store_claim_for_llm(llm_queue->context->store, ready, owner, choice->recipient,
                               (unsigned)settings_number(settings, SETTING_LLM_MAX_CONSULTATIONS), claim, error);
}

void llm_queue_start(LlmQueue *llm_queue, Claim *claim, const json_object *campaign)
{
    llm_queue->campaign = claim->campaign;
    llm_queue->attempt = attempt_start(llm_queue->context, claim, campaign);
}

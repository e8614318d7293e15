#include "campaign/solving/llm_queue.h"

#include <unistd.h>

#include "campaign/solving/question_attempt.h"
#include "common/base/backoff.h"
#include "common/base/duration.h"
#include "common/base/log.h"
#include "db/llm/store_questions.h"
#include "llm/client/llm_choice.h"
#include "llm/client/question_yield.h"

#define OUTAGE_BACKOFF ((BackoffRule){.first_seconds = 30, .longest_seconds = 3600, .growth = 4})
/* Settings and prices may change, and a yield may rise when an answer has been tried. */
#define FRESH_SECONDS 5.0

/* After an outage, a campaign's blockers and questions wait rather than use up their tries. */
typedef struct {
    Backoff backoff;
    double until;
} Pause;

/* Blockers and questions each have one. */
typedef struct {
    int64_t campaign;   /* the latest to be served */
    GHashTable *pauses; /* by campaign */
} Lane;

struct LlmQueue {
    const AttemptContext *context;
    char *owner; /* without the mark of a solver that holds a campaign's core */
    Attempt *attempt;
    QuestionAttempt *questions;
    Lane blocker_lane, question_lane;
    char *recipient; /* NULL without an LLM */
    double chosen_until;
};

LlmQueue *llm_queue_new(const AttemptContext *context)
{
    LlmQueue *llm_queue = g_new(LlmQueue, 1);
    *llm_queue = (LlmQueue){context, g_strdup_printf("%s:%d", g_get_host_name(), (int)getpid()),
                            .blocker_lane.pauses = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                            .question_lane.pauses = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return llm_queue;
}

void llm_queue_free(LlmQueue *llm_queue)
{
    if (!llm_queue)
        return;
    g_clear_pointer(&llm_queue->attempt, attempt_free);
    g_clear_pointer(&llm_queue->questions, question_attempt_free);
    g_hash_table_unref(llm_queue->blocker_lane.pauses);
    g_hash_table_unref(llm_queue->question_lane.pauses);
    g_free(llm_queue->recipient);
    g_free(llm_queue->owner);
    g_free(llm_queue);
}

static Pause *pause_of(const Lane *lane, int64_t campaign)
{
    if (!g_hash_table_contains(lane->pauses, GSIZE_TO_POINTER(campaign)))
        g_hash_table_insert(lane->pauses, GSIZE_TO_POINTER(campaign), g_new0(Pause, 1));
    return g_hash_table_lookup(lane->pauses, GSIZE_TO_POINTER(campaign));
}

/* `outage` is NULL if the LLM was to be had. */
static void note_end(const Lane *lane, const char *outage, double wait_seconds)
{
    Pause *pause = pause_of(lane, lane->campaign);
    if (outage)
        log_fields(pause->backoff.failures ? LEVEL_DEBUG : LEVEL_WARNING, NULL,
                   "the model cannot be asked for now (%s); the free methods go on", outage);
    else
        pause->backoff = (Backoff){0};
    double seconds = outage ? backoff_after_failure(&pause->backoff, OUTAGE_BACKOFF) : 0;
    pause->until = seconds_now() + MAX(seconds, wait_seconds);
}

void llm_queue_renew(LlmQueue *llm_queue)
{
    double wait_seconds = 0;
    if (llm_queue->attempt && !attempt_renew(llm_queue->attempt)) {
        const char *outage = attempt_outage(llm_queue->attempt, &wait_seconds);
        note_end(&llm_queue->blocker_lane, outage, wait_seconds);
        g_clear_pointer(&llm_queue->attempt, attempt_free);
    }
    if (llm_queue->questions && !question_attempt_renew(llm_queue->questions)) {
        const char *outage = question_attempt_outage(llm_queue->questions, &wait_seconds);
        note_end(&llm_queue->question_lane, outage, wait_seconds);
        g_clear_pointer(&llm_queue->questions, question_attempt_free);
    }
}

bool llm_queue_is_busy(const LlmQueue *llm_queue)
{
    return llm_queue->attempt || llm_queue->questions;
}

static bool choose_recipient(LlmQueue *llm_queue, GError **error)
{
    g_autoptr(LlmChoice) choice = NULL;
    if (seconds_now() < llm_queue->chosen_until)
        return true;
    if (!llm_choose(llm_queue->context->settings, &choice, NULL, error))
        return false;
    g_free(llm_queue->recipient);
    llm_queue->recipient = choice ? g_strdup(choice->recipient) : NULL;
    llm_queue->chosen_until = seconds_now() + FRESH_SECONDS;
    return true;
}

/* The campaigns take turns. */
static bool ask_questions(LlmQueue *llm_queue, const GArray *campaigns, GError **error)
{
    Lane *lane = &llm_queue->question_lane;
    unsigned first = 0;
    while (first < campaigns->len && g_array_index(campaigns, int64_t, first) <= lane->campaign)
        first++;
    for (unsigned i = 0; i < campaigns->len && !llm_queue->questions; i++) {
        int64_t campaign = g_array_index(campaigns, int64_t, (first + i) % campaigns->len);
        json_object *claim = NULL;
        if (seconds_now() >= pause_of(lane, campaign)->until &&
            !store_questions_claim(llm_queue->context->store, campaign, llm_queue->recipient, &claim, error))
            return false;
        if (claim)
            llm_queue->questions = question_attempt_start(llm_queue->context, lane->campaign = campaign, claim);
    }
    return true;
}

static bool add_if_ready(const LlmQueue *llm_queue, int64_t campaign, GArray *ready, GError **error)
{
    Pause *pause = pause_of(&llm_queue->blocker_lane, campaign);
    if (seconds_now() < pause->until)
        return true;
    g_autoptr(json_object) kinds = store_question_yields(llm_queue->context->store, campaign, error);
    Yields yields = yields_from_json(kinds);
    double wait = yields_wait(&yields, QUESTION_BRANCH);
    pause->until = seconds_now() + MIN(wait, FRESH_SECONDS);
    if (wait == 0)
        g_array_append_val(ready, campaign);
    return kinds != NULL;
}

bool llm_queue_claim(LlmQueue *llm_queue, const GArray *campaigns, Claim **claim, GError **error)
{
    *claim = NULL;
    if (campaigns->len > 0 && !choose_recipient(llm_queue, error))
        return false;
    if (!llm_queue->recipient)
        return true;
    if (!ask_questions(llm_queue, campaigns, error))
        return false;
    g_autoptr(GArray) ready = g_array_new(false, false, sizeof(int64_t));
    for (unsigned i = 0; i < campaigns->len && !llm_queue->attempt; i++)
        if (!add_if_ready(llm_queue, g_array_index(campaigns, int64_t, i), ready, error))
            return false;
    unsigned most = (unsigned)settings_number(llm_queue->context->settings, SETTING_LLM_MAX_CONSULTATIONS);
    return ready->len == 0 || store_claim_for_llm(llm_queue->context->store, ready, llm_queue->owner,
                                                  llm_queue->recipient, most, claim, error);
}

void llm_queue_start(LlmQueue *llm_queue, Claim *claim, const json_object *campaign)
{
    llm_queue->blocker_lane.campaign = claim->campaign;
    llm_queue->attempt = attempt_start(llm_queue->context, claim, campaign);
}

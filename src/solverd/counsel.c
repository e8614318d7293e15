#include "solverd/counsel.h"

#include "base/duration.h"
#include "base/log.h"
#include "model/choice.h"

#define FIRST_PAUSE_SECONDS 30.0
#define LONGEST_PAUSE_SECONDS 3600.0

/* After an outage, a campaign's blockers wait rather than use up their consultations. */
typedef struct {
    double seconds, until;
} Pause;

struct Counsel {
    const AttemptContext *context;
    Attempt *attempt;
    int64_t campaign;
    GHashTable *pauses; /* by campaign */
};

Counsel *counsel_new(const AttemptContext *context)
{
    Counsel *counsel = g_new(Counsel, 1);
    *counsel = (Counsel){context, .pauses = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return counsel;
}

void counsel_free(Counsel *counsel)
{
    if (!counsel)
        return;
    g_clear_pointer(&counsel->attempt, attempt_free);
    g_hash_table_unref(counsel->pauses);
    g_free(counsel);
}

static Pause *pause_of(const Counsel *counsel, int64_t campaign)
{
    return g_hash_table_lookup(counsel->pauses, GSIZE_TO_POINTER(campaign));
}

static void note_outage(Counsel *counsel)
{
    double asked_for = 0;
    const char *outage = attempt_outage(counsel->attempt, &asked_for);
    if (!outage) {
        g_hash_table_remove(counsel->pauses, GSIZE_TO_POINTER(counsel->campaign));
        return;
    }
    const Pause *last = pause_of(counsel, counsel->campaign);
    double seconds = last ? MIN(4 * last->seconds, LONGEST_PAUSE_SECONDS) : FIRST_PAUSE_SECONDS;
    log_fields(last ? LEVEL_DEBUG : LEVEL_WARNING, NULL,
               "the model cannot be asked for now (%s); the free methods go on", outage);
    g_hash_table_insert(counsel->pauses, GSIZE_TO_POINTER(counsel->campaign),
                        g_memdup2(&(Pause){seconds, seconds_now() + MAX(seconds, asked_for)}, sizeof(Pause)));
}

void counsel_tend(Counsel *counsel)
{
    if (counsel->attempt && !attempt_tend(counsel->attempt)) {
        note_outage(counsel);
        g_clear_pointer(&counsel->attempt, attempt_free);
    }
}

bool counsel_is_busy(const Counsel *counsel)
{
    return counsel->attempt != NULL;
}

bool counsel_claim(Counsel *counsel, const GArray *campaigns, const char *owner, Claim **claim, GError **error)
{
    const Settings *settings = counsel->context->settings;
    g_autoptr(ModelChoice) choice = NULL;
    *claim = NULL;
    if (counsel->attempt || campaigns->len == 0)
        return true;
    /* Settings and prices may have changed since the start. */
    if (!model_choose(settings, &choice, NULL, error))
        return false;
    g_autoptr(GArray) ready = g_array_new(false, false, sizeof(int64_t));
    for (unsigned i = 0; i < campaigns->len; i++) {
        const Pause *pause = pause_of(counsel, g_array_index(campaigns, int64_t, i));
        if (!pause || seconds_now() >= pause->until)
            g_array_append_val(ready, g_array_index(campaigns, int64_t, i));
    }
    return !choice ||
           store_claim_for_model(counsel->context->store, ready, owner,
                                 (unsigned)settings_number(settings, SETTING_LLM_MAX_CONSULTATIONS), claim, error);
}

void counsel_start(Counsel *counsel, Claim *claim, const json_object *campaign)
{
    counsel->campaign = claim->campaign;
    counsel->attempt = attempt_start(counsel->context, claim, campaign);
}

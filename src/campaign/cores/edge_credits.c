#include "campaign/cores/edge_credits.h"

#include "common/base/duration.h"
#include "common/base/lists.h"

static void credit(const Credits *credits, enum source source, double edges, double written)
{
    /* The fuzzers of a joined campaign compete for none of our cores. */
    if (written > credits->started && (source != SOURCE_FUZZING || !credits->context->plan->joined))
        shares_credit(credits->context->shares, source, edges, MAX(seconds_since_epoch() - written, 0));
}

void credits_note_entry(const Credits *credits, const Instance *instance, const AflEntry *entry)
{
    if (entry->new_edges && observer_is_authoritative(credits->context->observer, instance))
        credit(credits, SOURCE_FUZZING, 1, entry->written);
}

void credits_note_measure(const Credits *credits, const Instance *instance, const AflEntry *entry, int edges)
{
    if (entry->new_edges && observer_is_authoritative(credits->context->observer, instance))
        credit(credits, SOURCE_FUZZING, edges - 1, entry->written);
}

void credits_note_import(const Credits *credits, enum source source, const char *guard, int edges, double written)
{
    int counted = edges < 0 ? 1 : edges;
    if (counted == 0 || written == 0)
        return;
    credit(credits, SOURCE_FUZZING, -counted, written);
    /*
     * An input that needed no repair earns nothing, since the campaign's own fuzzers could have found it in that time.
     */
    if (source != SOURCE_BEHIND_GUARDS || guard)
        credit(credits, source, counted, written);
    if (guard)
        credits->on_guard_gain(guard, credits->data);
    credits->context->wake(credits->context->wake_data);
}

void credits_note_crash(const Credits *credits, const char *guard)
{
    if (!guard)
        return;
    /* afl-fuzz saves a crash only if it takes a new path, so it is worth an edge. */
    shares_credit(credits->context->shares, SOURCE_BEHIND_GUARDS, 1, 0);
    credits->on_guard_gain(guard, credits->data);
}

void credits_catch_up(const Credits *credits)
{
    const CampaignContext *context = credits->context;
    if (context->plan->joined)
        return;
    /* Measuring takes time from the fuzzers, and changes nothing while they are ahead. */
    if (shares_fuzzers_lead(context->shares))
        return;
    each_of (const Instance, instance, context->observer->instances)
        if (observer_is_authoritative(credits->context->observer, instance))
            gains_catch_up(context->gains, instance);
}

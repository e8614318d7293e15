#include "campaign/inject/solution_injector.h"

#include "campaign/afl/afl_peer.h"
#include "common/base/log.h"

struct Injector {
    const CampaignContext *context;
    ImportTracker *tracker;
    int64_t next; /* the number of the solution to write next; negative until recover() has found it */
    int64_t count, solved;
};

Injector *injector_new(const CampaignContext *context, ImportTracker *tracker)
{
    Injector *injector = g_new(Injector, 1);
    *injector = (Injector){context, tracker, .next = -1};
    return injector;
}

void injector_free(Injector *injector)
{
    g_free(injector);
}

static bool deliver_one(Injector *injector, const Solution *solution, GError **error)
{
    const CampaignContext *context = injector->context;
    const Plan *plan = context->plan;
    g_autofree char *file = afl_peer_file(plan->output, solution->number);
    if (!g_file_test(file, G_FILE_TEST_EXISTS) &&
        !afl_peer_write(plan->output, solution->number, solution->content, error))
        return false;
    injector->count = MAX(injector->count, solution->number + 1);
    if (solution->state != SOLUTION_PENDING)
        return true;
    g_autofree char *name = g_strdup_printf("aafl-%06" G_GINT64_FORMAT "-%.16s", solution->number, solution->hash);
    g_autoptr(GError) cause = NULL;
    if (plan->sync_directory && !afl_foreign_write(plan->sync_directory, name, solution->content, &cause))
        log_warning("a solution is in the peer directory only: %s", cause->message);
    import_tracker_add(injector->tracker, solution);
    injector->solved += !solution->behind_guards && !solution->quick;
    if (!store_solution_mark_delivered(context->store, context->id, solution->number, error))
        return false;
    log_fields(LEVEL_DEBUG, solution_log_fields(solution->number, "delivered"), "delivered %s", file);
    return true;
}

/* Takes up where an earlier run stopped: the solutions that it did not write, and those whose import it did not see. */
static bool recover(Injector *injector, GError **error)
{
    const CampaignContext *context = injector->context;
    AflPeerNumbers numbers;
    if (!afl_peer_prepare(context->plan->output, &numbers, error))
        return false;
    for (int64_t first = 0, count = 1; count > 0;) {
        g_autoptr(GPtrArray) batch =
            store_solutions_in_state(context->store, context->id, SOLUTION_DELIVERED, first, error);
        if (!batch)
            return false;
        count = batch->len;
        for (unsigned i = 0; i < batch->len; i++) {
            import_tracker_add(injector->tracker, batch->pdata[i]);
            first = ((const Solution *)batch->pdata[i])->number + 1;
        }
    }
    g_autoptr(GPtrArray) pending = store_solutions_in_state(context->store, context->id, SOLUTION_PENDING, 0, error);
    if (!pending)
        return false;
    injector->count = injector->next = numbers.first_missing;
    if (pending->len > 0)
        injector->next = MIN(injector->next, ((const Solution *)pending->pdata[0])->number);
    return true;
}

bool injector_deliver(Injector *injector, GError **error)
{
    const CampaignContext *context = injector->context;
    if (!store_solutions_number(context->store, context->id, error) ||
        (injector->next < 0 && !recover(injector, error)))
        return false;
    for (unsigned count = STORE_SOLUTIONS_BATCH; count == STORE_SOLUTIONS_BATCH;) {
        g_autoptr(GPtrArray) batch = store_solutions_from(context->store, context->id, injector->next, error);
        if (!batch)
            return false;
        count = batch->len;
        for (unsigned i = 0; i < count; i++) {
            const Solution *solution = batch->pdata[i];
            injector->next = deliver_one(injector, solution, error) ? solution->number + 1 : -1;
            if (injector->next < 0)
                return false;
        }
    }
    return true;
}

int64_t injector_count(const Injector *injector)
{
    return injector->count;
}

int64_t injector_solved(const Injector *injector)
{
    return injector->solved;
}

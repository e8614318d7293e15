#include "campaign/bypass/repair_backlog.h"

void repair_input_free(RepairInput *input)
{
    if (!input)
        return;
    g_free(input->path);
    g_free(input);
}

unsigned backlog_count(const Backlog *backlog, enum repair_priority least)
{
    unsigned count = 0;
    for (unsigned priority = 0; priority <= least; priority++)
        count += backlog->inputs[priority].length;
    return count;
}

void backlog_add(Backlog *backlog, RepairInput *input)
{
    g_queue_push_head(&backlog->inputs[input->priority], input);
    for (int priority = REPAIR_PRIORITIES - 1;
         priority >= 0 && backlog_count(backlog, REPAIR_PRIORITIES - 1) > BACKLOG_MAX_INPUTS; priority--) {
        backlog->dropped += backlog->inputs[priority].length > 0;
        repair_input_free(g_queue_pop_tail(&backlog->inputs[priority]));
    }
}

RepairInput *backlog_take(Backlog *backlog)
{
    RepairInput *input = NULL;
    for (int priority = 0; priority < REPAIR_PRIORITIES && !input; priority++)
        input = g_queue_pop_head(&backlog->inputs[priority]);
    return input;
}

void backlog_clear(Backlog *backlog)
{
    for (int priority = 0; priority < REPAIR_PRIORITIES; priority++)
        g_queue_clear_full(&backlog->inputs[priority], (GDestroyNotify)repair_input_free);
}

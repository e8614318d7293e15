#include "campaign/bypass/repair_backlog.h"

void find_free(Find *find)
{
    if (!find)
        return;
    g_free(find->path);
    g_free(find);
}

unsigned backlog_count(const Backlog *backlog, enum promise least)
{
    unsigned count = 0;
    for (unsigned promise = 0; promise <= least; promise++)
        count += backlog->finds[promise].length;
    return count;
}

void backlog_add(Backlog *backlog, Find *find)
{
    g_queue_push_head(&backlog->finds[find->promise], find);
    for (int promise = PROMISES - 1; promise >= 0 && backlog_count(backlog, PROMISES - 1) > BACKLOG_MAX_FINDS;
         promise--) {
        backlog->dropped += backlog->finds[promise].length > 0;
        find_free(g_queue_pop_tail(&backlog->finds[promise]));
    }
}

Find *backlog_take(Backlog *backlog)
{
    Find *find = NULL;
    for (int promise = 0; promise < PROMISES && !find; promise++)
        find = g_queue_pop_head(&backlog->finds[promise]);
    return find;
}

void backlog_clear(Backlog *backlog)
{
    for (int promise = 0; promise < PROMISES; promise++)
        g_queue_clear_full(&backlog->finds[promise], (GDestroyNotify)find_free);
}

#include "common/records/aim_report.h"

#include "common/base/lists.h"
#include "common/base/log.h"
#include "common/base/text.h"

enum { MOST_LISTED = 20, NO_WAY = 1 << 30 };

#define each_goal(entry, report)                                                                                       \
    for (struct lh_entry *entry = (report) ? lh_table_head(json_object_get_object(report)) : NULL; entry;              \
         entry = lh_entry_next(entry))

static int64_t distance_of(const json_object *goal)
{
    return json_flag(goal, "reached") ? -1 : json_text(goal, "nearest") ? json_integer(goal, "distance") : NO_WAY;
}

static char *describe(const struct lh_entry *entry)
{
    const char *name = lh_entry_k(entry);
    const json_object *goal = lh_entry_v(entry);
    int64_t distance = distance_of(goal);
    if (json_flag(goal, "crashed") && json_text(goal, "input"))
        return g_strdup_printf("reached %s with %s, which crashes the target", name, json_text(goal, "input"));
    if (json_flag(goal, "crashed"))
        return g_strdup_printf("reached %s with an input that crashes the target", name);
    if (distance < 0)
        return g_strconcat("reached ", name, json_text(goal, "input") ? " with " : NULL, json_text(goal, "input"),
                           NULL);
    if (distance == NO_WAY)
        return g_strdup_printf("%s is not reached, and no call or pointer leads to it from the code that inputs run",
                               name);
    if (distance == 0)
        return g_strdup_printf("%s is not reached; inputs end just before it, in %s", name, json_text(goal, "nearest"));
    return g_strdup_printf("%s is not reached; inputs come within %d branch%s of it, in %s", name, (int)distance,
                           distance == 1 ? "" : "es", json_text(goal, "nearest"));
}

static void log_goal(const struct lh_entry *entry)
{
    g_autofree char *text = describe(entry);
    json_object *fields = json_object_new_object();
    json_set_text(fields, "event", distance_of(lh_entry_v(entry)) < 0 ? "reached" : "closer");
    json_set_text(fields, "goal", lh_entry_k(entry));
    json_share(fields, lh_entry_v(entry), "distance", "input", NULL);
    log_fields(LEVEL_INFO, fields, "%s", text);
}

/* One step brings many lines of a patch closer, and only the nearest of them is logged. */
bool aim_report_merge(json_object *report, const json_object *news)
{
    const struct lh_entry *nearest = NULL;
    unsigned reached = 0;
    each_goal(entry, news)
    {
        json_object *goal = lh_entry_v(entry), *known = json_member(report, lh_entry_k(entry));
        int64_t distance = distance_of(goal);
        bool is_better = !known || distance < distance_of(known);
        if (is_better || (json_text(goal, "input") && !json_text(known, "input")))
            json_object_object_add(report, lh_entry_k(entry), json_object_get(goal));
        if (is_better && distance < 0 && reached++ < MOST_LISTED)
            log_goal(entry);
        else if (is_better && distance >= 0 && (!nearest || distance < distance_of(lh_entry_v(nearest))))
            nearest = entry;
    }
    if (nearest)
        log_goal(nearest);
    return reached > 0 || nearest;
}

static unsigned count_reached(const json_object *report)
{
    unsigned count = 0;
    each_goal(entry, report) count += json_flag(lh_entry_v(entry), "reached");
    return count;
}

bool aim_report_is_complete(const json_object *report)
{
    return count_reached(report) > 0 && (int)count_reached(report) == json_object_object_length(report);
}

/* The goals that are missed come first, the nearest at their head. */
static int by_interest(gconstpointer a, gconstpointer b)
{
    uint64_t x = (uint64_t)distance_of(lh_entry_v(*(struct lh_entry *const *)a));
    uint64_t y = (uint64_t)distance_of(lh_entry_v(*(struct lh_entry *const *)b));
    return (x > y) - (x < y);
}

char **aim_report_lines(const json_object *report, const char *address)
{
    g_autoptr(GPtrArray) goals = g_ptr_array_new();
    each_goal(entry, report) g_ptr_array_add(goals, entry);
    g_ptr_array_sort(goals, by_interest);
    GPtrArray *lines = g_ptr_array_new();
    if (goals->len > 1)
        g_ptr_array_add(lines, g_strdup_printf("reached %u of the %u lines of code that %s changes",
                                               count_reached(report), goals->len, address));
    for (unsigned i = 0; i < MIN(goals->len, MOST_LISTED); i++)
        g_ptr_array_add(lines, describe(goals->pdata[i]));
    if (goals->len > MOST_LISTED)
        g_ptr_array_add(lines, g_strdup_printf("and %u more", goals->len - MOST_LISTED));
    g_ptr_array_add(lines, NULL);
    return (char **)g_ptr_array_free(lines, false);
}

void aim_report_print(const json_object *report, const char *address)
{
    g_auto(GStrv) lines = aim_report_lines(report, address);
    for (char **line = lines; *line; line++)
        print_line("  %s", *line);
}

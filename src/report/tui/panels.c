#include "report/tui/panels.h"

#include <string.h>

#include "common/base/lists.h"
#include "common/base/text.h"
#include "common/records/guard.h"
#include "report/data/status_scope.h"
#include "report/data/wording.h"
#include "report/text/overview_text.h"

enum style style_of(const char *word)
{
    static const struct {
        const char *word;
        enum style style;
    } styles[] = {
        {"critical", STYLE_BAD},  {"lost", STYLE_BAD},        {"rejected", STYLE_BAD},     {"high", STYLE_GAIN},
        {"medium", STYLE_PLAIN},  {"stalled", STYLE_WARNING}, {"enforced", STYLE_WARNING}, {"running", STYLE_GOOD},
        {"bypassed", STYLE_GOOD}, {"admitted", STYLE_GOOD},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(styles); i++)
        if (g_strcmp0(word, styles[i].word) == 0)
            return styles[i].style;
    return STYLE_FAINT;
}

static void item_free(void *data)
{
    Item *item = data;
    g_free(item->badge);
    g_free(item->head);
    g_free(item->detail);
    g_free(item);
}

static void panel_free(void *data)
{
    Panel *panel = data;
    g_ptr_array_unref(panel->items);
    g_free(panel->summary);
    g_free(panel);
}

/* Takes the summary, which may be NULL. */
static Panel *add_panel(GPtrArray *panels, const char *title, int weight, char *summary)
{
    Panel *panel = g_new(Panel, 1);
    *panel = (Panel){title, summary, g_ptr_array_new_with_free_func(item_free), 0, weight};
    g_ptr_array_add(panels, panel);
    return panel;
}

static void add_item(Panel *panel, const char *badge, enum style style, const char *head, const char *detail, ...)
    G_GNUC_PRINTF(5, 6);
static void add_item(Panel *panel, const char *badge, enum style style, const char *head, const char *detail, ...)
{
    va_list arguments;
    va_start(arguments, detail);
    Item item = {g_strdup(badge), style, g_strdup(head), g_strdup_vprintf(detail, arguments)};
    va_end(arguments);
    g_ptr_array_add(panel->items, g_memdup2(&item, sizeof item));
    panel->total = MAX(panel->total, panel->items->len);
}

static void add_lines(GPtrArray *panels, const char *title, GPtrArray *lines)
{
    Panel *panel = add_panel(panels, title, 2, NULL);
    each_of (const char, line, lines)
        add_item(panel, line_index ? "" : line, STYLE_FAINT, line_index ? line : "", "%s", "");
    g_ptr_array_unref(lines);
}

static void add_blockers(GPtrArray *panels, json_object *campaign)
{
    g_autofree char *counts = describe_open_blockers(campaign);
    Panel *panel = add_panel(
        panels, "Blockers", 3,
        json_integer(campaign, "stalls_detected")
            ? g_strdup_printf("%s; %s solved", *counts ? counts : "none open", COUNT_OF(campaign, "stalls_solved"))
            : g_strdup("none found so far"));
    panel->total = json_integer(campaign, "blocking_places");
    json_each (blocker, json_member(campaign, "blocking")) {
        const char *severity = json_text(blocker, "severity");
        int64_t count = json_integer(blocker, "blockers");
        g_autofree char *hidden = describe_hidden(blocker);
        g_autofree char *place =
            g_strjoin(" ×", json_text(blocker, "location"), count > 1 ? short_count(count).text : NULL, NULL);
        g_autofree char *head = g_strjoin(", hides ", place, hidden, NULL);
        add_item(panel, severity, style_of(severity), head, "%s: %s",
                 state_is(blocker, "active") ? "solving" : json_text(blocker, "state"), json_text(blocker, "reason"));
    }
}

static void add_guards(GPtrArray *panels, json_object *status, json_object *campaign)
{
    g_autoptr(GPtrArray) guards = status_rows_of(status, "guards", campaign);
    Panel *panel = guards->len ? add_panel(panels, "Guards", 1, NULL) : NULL;
    each_of (json_object, guard, guards) {
        const char *state = guard_state_word(guard), *place = json_text(guard, "location");
        if (state_is(guard, "open"))
            add_item(panel, state, style_of(state), place, "%s repaired, +%s edge%s",
                     COUNT_OF(guard, "inputs_repaired"), COUNT_OF(guard, "edges_gained"),
                     plural(json_integer(guard, "edges_gained")));
        else
            add_item(panel, state, style_of(state), place, "%s", json_text(guard, "reason"));
    }
}

static void add_markers(GPtrArray *panels, json_object *campaign)
{
    json_object *markers = json_member(campaign, "landings");
    if (!json_integer(campaign, "payloads_injected"))
        return;
    g_autofree char *time = describe_time_taken(campaign);
    Panel *panel =
        add_panel(panels, "Solutions", 1,
                  g_strdup_printf("%s of %s kept%s%s", COUNT_OF(campaign, "payloads_imported"),
                                  COUNT_OF(campaign, "payloads_injected"), time ? ", for " : "", time ? time : ""));
    for (size_t i = json_count(markers); i-- > 0;) {
        const json_object *marker = json_object_array_get_idx(markers, i);
        g_autofree char *gain = g_strconcat("▲ +", COUNT_OF(marker, "gained"), NULL);
        add_item(panel, gain, STYLE_GAIN, json_text(marker, "location"), "%s, at %s", json_text(marker, "method"),
                 short_duration(json_number(marker, "seconds")).text);
    }
}

static void add_findings(GPtrArray *panels, json_object *findings)
{
    Panel *panel = json_count(findings) ? add_panel(panels, "Findings", 2, NULL) : NULL;
    json_each (finding, findings) {
        g_autofree char *place = describe_finding_place(finding);
        add_item(panel, "finding", STYLE_BAD, place, "%s", json_text(finding, "kind"));
    }
}

static void add_harnesses(GPtrArray *panels, json_object *arena)
{
    json_object *counts = json_member(arena, "harness_counts");
    Panel *panel = add_panel(panels, "Harnesses", 3,
                             g_strdup_printf("%s admitted, %s queued, %s pruned, %s rejected",
                                             COUNT_OF(counts, "admitted"), COUNT_OF(counts, "queued"),
                                             COUNT_OF(counts, "pruned"), COUNT_OF(counts, "rejected")));
    json_each (harness, json_member(arena, "harnesses")) {
        const char *state = json_text(harness, "state"), *reason = json_text(harness, "reason");
        bool is_own = g_str_equal(json_text(harness, "origin"), "library");
        if (state_is(harness, "admitted"))
            add_item(panel, state, style_of(state), json_text(harness, "name"), "%s branches%s",
                     COUNT_OF(harness, "branches"), is_own ? ", the library's own" : "");
        else
            add_item(panel, state, style_of(state), json_text(harness, "name"), "%s", reason ? reason : "");
    }
}

static void add_log(GPtrArray *panels, const GQueue *log)
{
    Panel *panel = log && log->length ? add_panel(panels, "Log", 1, NULL) : NULL;
    for (const GList *link = log ? log->tail : NULL; link; link = link->prev) {
        g_autofree char *time = text_capture(link->data, "\\A(\\d\\d:\\d\\d:\\d\\d) \\S+: ");
        const char *message = time ? strstr(link->data, ": ") + 2 : link->data;
        add_item(panel, time ? time : "",
                 text_matches(message, "\\A(warning|error|critical): ") ? STYLE_BAD : STYLE_FAINT, "", "%s", message);
    }
}

GPtrArray *panels_of(json_object *status, json_object *campaign, json_object *arena, const GQueue *log)
{
    GPtrArray *panels = g_ptr_array_new_with_free_func(panel_free);
    if (status_count_projects(status) > (size_t)(campaign != NULL) + (arena != NULL))
        add_lines(panels, "Projects", overview_projects(status));
    if (campaign) {
        add_findings(panels, json_member(campaign, "findings"));
        add_blockers(panels, campaign);
        add_guards(panels, status, campaign);
        add_markers(panels, campaign);
    }
    if (arena) {
        add_findings(panels, json_member(arena, "findings"));
        add_harnesses(panels, arena);
    }
    if (json_count(json_member(status, "hosts")) > (size_t)(campaign || arena))
        add_lines(panels, "Hosts", overview_hosts(status));
    add_log(panels, log);
    return panels;
}

#include "findings/findings_summary.h"

#include <inttypes.h>

#include "common/base/lists.h"
#include "common/base/text.h"

#define MOST_LISTED 10

char *findings_count_text(const GPtrArray *findings)
{
    unsigned open = 0, fixed = 0;
    each_of (const Finding, finding, findings) {
        open += finding_is_open(finding);
        fixed += finding->state == FINDING_FIXED;
    }
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%u confirmed, %u unconfirmed", open, findings->len - open - fixed);
    if (fixed > 0)
        g_string_append_printf(text, ", %u fixed", fixed);
    return g_string_free(text, false);
}

char *finding_line(const Finding *finding)
{
    g_autofree char *title = finding_title(finding);
    bool is_doubted = finding->reason && finding->state != FINDING_FIXED;
    return g_strdup_printf("%s  %-14s  %s (%" PRId64 " input%s)%s%s", finding->id,
                           is_doubted ? "unconfirmed" : finding_state_name(finding->state), title, finding->count,
                           plural(finding->count), is_doubted ? ": " : "", is_doubted ? finding->reason : "");
}

unsigned findings_count_failures(const GPtrArray *findings)
{
    unsigned count = 0;
    each_of (const Finding, finding, findings)
        count += finding_fails_the_run(finding);
    return count;
}

unsigned findings_print_summary(const char *folder, unsigned unjudged, const char *output)
{
    g_autoptr(FindingFolder) opened = finding_folder_open(folder);
    g_autoptr(GPtrArray) findings = finding_folder_list(opened);
    if (findings->len == 0 && unjudged == 0)
        return 0;
    g_autofree char *counts = findings_count_text(findings);
    g_autofree char *word = text_matches(output, "\\A[\\w/.,:=+-]+\\z") ? g_strdup(output) : g_shell_quote(output);
    print_line("Findings: %s. For the crashes and hangs, see aafl findings -o %s", counts, word);
    unsigned listed = 0;
    each_of (const Finding, finding, findings) {
        g_autofree char *line = finding_line(finding);
        if ((finding_is_open(finding) || finding->is_flaky) && listed++ < MOST_LISTED)
            print_line("  %s", line);
    }
    if (listed > MOST_LISTED)
        print_line("  ... and %u more", listed - MOST_LISTED);
    if (unjudged > 0)
        print_line("  %u crashing input%s yet to be grouped; aafl findings replay does that", unjudged,
                   unjudged == 1 ? " has" : "s have");
    return findings_count_failures(findings) + unjudged;
}

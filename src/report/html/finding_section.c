#include "report/html/finding_section.h"

#include "common/base/text.h"
#include "report/data/wording.h"
#include "report/html/markup.h"

#define UNFOLDED_FINDINGS 3

static void add_joined(GString *page, const char *term, json_object *finding, const char *key, const char *separator)
{
    g_auto(GStrv) texts = json_texts(finding, key);
    g_autofree char *joined = g_strjoinv(separator, texts);
    markup_term(page, term, *joined ? joined : NULL, true);
}

static void add_heading(GString *page, json_object *finding, bool is_unfolded)
{
    markup(page, "<details class=\"branch\" %s><summary><h3><span class=\"badge bad\">%s</span>%s",
           is_unfolded ? "open" : "", shown(finding, "kind"), shown(finding, "function"));
    if (json_text(finding, "file"))
        markup(page, " at %s:%s", shown(finding, "file"), shown(finding, "line"));
    markup(page, "</h3> <span class=\"note\">%s", shown(finding, "id"));
    if (json_integer(finding, "count"))
        markup(page, ", %s input%s", COUNT_OF(finding, "count"), plural(json_integer(finding, "count")));
    markup(page, "</span></summary>\n");
}

void markup_findings(GString *page, json_object *findings)
{
    json_each (finding, findings) {
        add_heading(page, finding, finding_index < UNFOLDED_FINDINGS);
        markup(page, "<dl>\n");
        add_joined(page, "Stack", finding, "stack", " ← ");
        if (json_text(finding, "harness"))
            markup_term(page, "Found by", json_text(finding, "harness"), true);
        else
            add_joined(page, "Found by", finding, "origins", ", ");
        markup_term(page, "Report", json_text(finding, "report"), true);
        markup(page, "</dl>\n<pre class=\"command\">%s</pre>\n", shown(finding, "replay"));
        markup_evidence(page, finding, "The smallest input found");
        markup(page, "</details>\n");
    }
}

void markup_unconfirmed_findings(GString *page, json_object *findings)
{
    markup_table(page, findings,
                 COLUMNS({"Unconfirmed finding", "id", COLUMN_CODE}, {"Kind", "kind", COLUMN_TEXT},
                         {"In", "function", COLUMN_CODE}, {"Inputs", "count", COLUMN_COUNT},
                         {"Why", "reason", COLUMN_TEXT}));
}

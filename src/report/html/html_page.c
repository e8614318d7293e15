#include "report/html/html_page.h"

#include "report/data/status_scope.h"
#include "report/data/wording.h"
#include "report/html/arena_page.h"
#include "report/html/campaign_page.h"
#include "report/html/markup.h"

static const char style[] =
#include "page-style.inc"
    ;

static void add_header(GString *page, json_object *report)
{
    markup(page, "<header>\n<h1>%s</h1><span class=\"badge\" data-is=\"%s\">%s</span>\n<p>", shown(report, "name"),
           shown(report, "state"), shown(report, "state"));
    g_auto(GStrv) argv = json_texts(report, "target");
    g_autofree char *command = g_strjoinv(" ", argv);
    if (project_is_arena(report))
        markup(page, "Harnesses of the run <code>%s</code>", shown(report, "run"));
    else
        markup(page, "Campaign on <code>%s</code>", command);
    markup(page, " · %s on %s</p>\n", short_duration(json_number(report, "seconds")).text, shown(report, "host"));
    markup(page, "<nav><a href=\"#advice\">Next steps</a><a href=\"#gains\">Gains</a>"
                 "<a href=\"#blocking\">Still blocking</a>");
    if (!project_is_arena(report))
        markup(page, "<a href=\"#source\">Source</a>");
    markup(page, "<a href=\"#functions\">Uncovered functions</a><a href=\"#crashes\">Crashes</a></nav>\n</header>\n");
}

static void add_spend(GString *page, json_object *llm_usage)
{
    g_autofree char *calls = g_strdup_printf("%s model calls", COUNT_OF(llm_usage, "llm_calls_total"));
    if (json_integer(llm_usage, "llm_calls_total") > 0)
        markup_tile(page, "", "Spend", short_cost(json_number(llm_usage, "cost_usd")).text, calls);
}

static void add_advice(GString *page, json_object *advice)
{
    markup_section(page, "advice", "What to do next", NULL);
    markup(page, "<ol class=\"advice\">\n");
    json_each (step, advice) {
        markup(page, "<li><h3>%s</h3><p>%s</p>", shown(step, "title"), shown(step, "detail"));
        markup(page, "<pre class=\"command\">%s</pre></li>\n", shown(step, "command"));
    }
    markup(page, "</ol>\n");
}

char *page_html(json_object *report, const char *plot, const char *lcov)
{
    bool is_arena = project_is_arena(report);
    GString *page = g_string_new(NULL);
    markup(page,
           "<!DOCTYPE html><!-- " MARKUP_GENERATOR " -->\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
           "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
           "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>%s · aafl</title>\n",
           shown(report, "name"));
    g_string_append_printf(page, "<style>\n%s</style>\n", style);
    add_header(page, report);
    markup(page, "<main>\n<section class=\"tiles\">\n");
    (is_arena ? arena_page_tiles : campaign_page_tiles)(page, report);
    add_spend(page, json_member(report, "model"));
    g_string_append_printf(page, "</section>\n<section id=\"coverage\">\n<div class=\"table\">%s</div>\n", plot);
    add_advice(page, json_member(report, "advice"));
    if (is_arena)
        arena_page_sections(page, report);
    else
        campaign_page_sections(page, report, lcov);
    markup(page, "</section>\n</main>\n<footer>Written by %s at %s, about <code>%s</code>.</footer>\n</html>\n",
           shown(report, "generator"), shown(report, "written_at"), shown(report, is_arena ? "directory" : "output"));
    return g_string_free(page, false);
}

#include "programs/aafl/check_llm.h"

#include "common/job/job.h"
#include "llm/client/llm_choice.h"

static void ask_once(Verdicts *verdicts, const char *subject, const Settings *settings, const LlmChoice *choice)
{
    g_autoptr(json_object) request = json_object_new_object(), done = NULL;
    json_set_text(request, "job", "check");
    g_autoptr(GError) error = NULL;
    job_run_adviser(request, settings, NULL, NULL, &done, &error);
    const json_object *totals = json_member(done, "model");
    const char *trouble = error ? error->message : done ? json_text(totals, "outage") : "interrupted";
    if (trouble)
        verdict_lack(verdicts, true, subject, "%s at %s: %s", choice->name, choice->address, trouble);
    else
        verdict_ok(subject, "%s at %s: %s, for $%.4f", choice->name, choice->address, json_text(done, "outcome"),
                   json_number(totals, "cost_usd"));
}

void check_llm_settings(Verdicts *verdicts, const char *subject, const Settings *settings, bool ask)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(LlmChoice) choice = NULL;
    g_autofree char *why_not = NULL;
    if (!llm_check(settings, &error) || !llm_choose(settings, &choice, &why_not, &error))
        verdict_lack(verdicts, true, subject, "%s", error->message);
    else if (!choice && ask)
        verdict_lack(verdicts, true, subject, "there is no model to ask: %s", why_not);
    else if (!choice)
        verdict_ok(subject, "no model is used: %s", why_not);
    else if (ask)
        ask_once(verdicts, subject, settings, choice);
    else
        verdict_ok(subject, "%s at %s; --model asks it a question", choice->name, choice->address);
}

#include "report/data/wording.h"

#include <string.h>

#include "common/base/duration.h"
#include "common/base/lists.h"
#include "common/base/text.h"
#include "common/records/blocker.h"
#include "report/data/status_scope.h"

Short short_count(int64_t count)
{
    char digits[24];
    int length = g_snprintf(digits, sizeof digits, "%" G_GINT64_FORMAT, count);
    Short grouped = {{0}};
    char *end = grouped.text;
    for (int i = 0; i < length; i++) {
        if (i > (count < 0) && (length - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    return grouped;
}

Short short_amount(double amount)
{
    const char *unit = " kMGTP";
    for (; amount >= 999.5 && unit[1]; unit++)
        amount /= 1000;
    Short made;
    g_snprintf(made.text, sizeof made.text, "%.*f%c", *unit != ' ' && amount < 99.95, amount, *unit);
    g_strchomp(made.text);
    return made;
}

Short short_duration(double seconds)
{
    g_autofree char *text = duration_format(seconds);
    Short made;
    g_strlcpy(made.text, text, sizeof made.text);
    return made;
}

Short short_cost(double dollars)
{
    Short made;
    g_snprintf(made.text, sizeof made.text, "$%.*f", dollars > 0 && dollars < 0.01 ? 4 : 2, dollars);
    return made;
}

static bool is_plain_ascii(const char *text)
{
    while (*text >= ' ' && *text <= '~')
        text++;
    return !*text;
}

static int copy_printable(json_object *from, json_object *parent, const char *key, size_t index, json_object **to)
{
    if (!json_object_is_type(from, json_type_string))
        return json_c_shallow_copy_default(from, parent, key, index, to);
    if (is_plain_ascii(json_object_get_string(from))) {
        *to = json_object_new_string(json_object_get_string(from));
        return 1;
    }
    g_autofree char *printable = text_printable(json_object_get_string(from));
    g_autoptr(GString) text = g_string_new(printable);
    /* The two characters that are harmless on a terminal, and forbidden in XML. */
    g_string_replace(text, "\xef\xbf\xbe", "\\xef\\xbf\\xbe", 0);
    g_string_replace(text, "\xef\xbf\xbf", "\\xef\\xbf\\xbf", 0);
    *to = json_object_new_string(text->str);
    return 1;
}

json_object *json_printable(json_object *value)
{
    json_object *copy = NULL;
    json_object_deep_copy(value, &copy, copy_printable);
    return copy;
}

static GString *separate(GString *list)
{
    return g_string_append(list, list->len ? ", " : "");
}

char *describe_activity(json_object *project)
{
    static const struct {
        const char *key, *words;
    } stages[] = {
        {"prepare", "building"},
        {"gate", "validating"},
        {"fuzz", "fuzzing"},
        {"break", "solving for"},
        {"explore", "fuzzing behind guards"},
        {"quick", "in the quick pass"},
        {"survey", "looking for blockers"},
        {"solve", "solving"},
        {"repair", "repairing inputs"},
        {"marker", "looking for the marker"},
        {"triage", "grouping crashes"},
        {"model", "preparing for the model"},
        {"census", "measuring coverage"},
    };
    GString *text = g_string_new(NULL);
    json_object *activity = json_member(project, "activity");
    json_each (job, project_is_arena(project) ? activity : NULL) {
        const char *words = json_text(job, "job");
        for (size_t i = 0; i < G_N_ELEMENTS(stages); i++)
            words = g_strcmp0(stages[i].key, json_text(job, "job")) == 0 ? stages[i].words : words;
        g_string_append_printf(separate(text), "%s %s", words, json_text(job, "subject"));
    }
    for (size_t i = 0; !project_is_arena(project) && i < G_N_ELEMENTS(stages); i++) {
        int cores = (int)json_integer(activity, stages[i].key);
        if (cores > 0)
            g_string_append(separate(text), stages[i].words);
        if (cores > 1)
            g_string_append_printf(text, " (%d cores)", cores);
    }
    return g_string_free(text, false);
}

char *describe_coverage(const json_object *project)
{
    if (project_is_arena(project))
        return g_strdup_printf("%s/%s branches", COUNT_OF(project, "covered"), COUNT_OF(project, "branches"));
    return g_strdup_printf("%s edge%s", COUNT_OF(project, "edges"), plural(json_integer(project, "edges")));
}

char *describe_open_blockers(const json_object *campaign)
{
    GString *text = g_string_new(NULL);
    for (enum severity severity = SEVERITY_CRITICAL; severity <= SEVERITY_LOW; severity++) {
        int64_t count = campaign_count_open(campaign, severity_name(severity));
        if (count > 0)
            g_string_append_printf(separate(text), "%s %s", short_count(count).text, severity_name(severity));
    }
    return g_string_free(text, false);
}

char *describe_hidden(const json_object *blocker)
{
    int64_t lines = json_integer(blocker, "hidden_lines");
    if (json_text(blocker, "hides"))
        return text_capture(json_text(blocker, "hides"), "\\A([^,;]+)");
    return lines > 0 ? g_strdup_printf("about %s line%s", short_count(lines).text, plural(lines)) : NULL;
}

char *describe_finding_place(const json_object *finding)
{
    const char *function = json_text(finding, "function"), *file = json_text(finding, "file");
    g_autofree char *name = file ? g_path_get_basename(file) : NULL;
    return file ? g_strdup_printf("%s at %s:%s", function ? function : "code", name, json_text(finding, "line"))
                : g_strdup(function ? function : "an unknown place");
}

char *describe_time_taken(const json_object *campaign)
{
    double taken = json_number(campaign, "taken_seconds"), fuzzed = json_number(campaign, "fuzzer_seconds");
    double spent = json_number(campaign, "aafl_seconds");
    if (fuzzed + taken > 0)
        return g_strdup_printf("%s (%.0f%%) of the fuzzer's time", short_duration(taken).text,
                               100 * taken / (fuzzed + taken));
    return spent > 0 ? g_strdup_printf("%s of a core", short_duration(spent).text) : NULL;
}

const char *guard_state_word(const json_object *guard)
{
    return state_is(guard, "open") ? "bypassed" : state_is(guard, "closed") ? "enforced" : json_text(guard, "state");
}

void shell_append_word(GString *command, const char *word)
{
    g_autofree char *quoted = text_matches(word, "\\A[\\w/.,:=+@-]+\\z") ? g_strdup(word) : g_shell_quote(word);
    g_string_append_printf(command, "%s%s", command->len ? " " : "", quoted);
}

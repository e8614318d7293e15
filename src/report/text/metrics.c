#include "report/text/metrics.h"

#include <string.h>

#include "common/base/lists.h"
#include "common/records/blocker.h"
#include "report/data/status_scope.h"
#include "report/data/wording.h"

enum { CAMPAIGNS = 1, ARENAS = 2, BOTH = CAMPAIGNS | ARENAS };

/* A name that ends in _total is a counter. */
static const struct metric {
    const char *name;
    unsigned of;
    const char *key, *within, *help;
} metrics[] = {
    {"run_seconds_total", BOTH, "seconds", NULL, "Time for which it has run, over all resumptions."},
    {"edges", CAMPAIGNS, "edges", NULL, "Edges that the fuzzer has found."},
    {"executions_total", CAMPAIGNS, "execs", NULL, "Executions by the campaign's fuzzers."},
    {"corpus_inputs", CAMPAIGNS, "corpus", NULL, "Inputs in the longest queue."},
    {"crashes", CAMPAIGNS, "crashes", NULL, "Crashing inputs that were saved."},
    {"hangs", CAMPAIGNS, "hangs", NULL, "Hanging inputs that were saved."},
    {"stalls_detected_total", CAMPAIGNS, "stalls_detected", NULL, "Blockers queued."},
    {"stalls_processed", CAMPAIGNS, "stalls_processed", NULL, "Blockers finished, solved or not."},
    {"queue_size", CAMPAIGNS, "queue_size", NULL, "Blockers waiting."},
    {"active_stalls", CAMPAIGNS, "active_stalls", NULL, "Blockers being worked."},
    {"payloads_injected_total", CAMPAIGNS, "payloads_injected", NULL, "Inputs handed to the fuzzer."},
    {"payloads_imported_total", CAMPAIGNS, "payloads_imported", NULL, "Inputs that the fuzzer kept."},
    {"edges_gained_total", CAMPAIGNS, "edges_gained", NULL, "Edges that those inputs added."},
    {"fuzzer_seconds_total", CAMPAIGNS, "fuzzer_seconds", NULL, "Core time of the fuzzers that aafl started."},
    {"work_seconds_total", CAMPAIGNS, "aafl_seconds", NULL, "Core time of aafl's own work."},
    {"taken_seconds_total", CAMPAIGNS, "taken_seconds", NULL, "The part of that for which a fuzzer was paused."},
    {"inputs_repaired_total", CAMPAIGNS, "inputs_repaired", NULL, "Inputs from behind guards that were repaired."},
    {"harvest_verified", CAMPAIGNS, "harvest_verified", NULL, "Solves after which the edges rose."},
    {"harvest_committed", CAMPAIGNS, "harvest_committed", NULL, "Solves that were kept as templates."},
    {"branches", ARENAS, "branches", NULL, "Branches of the library."},
    {"branches_covered", ARENAS, "covered", NULL, "Branches that generated harnesses cover."},
    {"findings", ARENAS, "finding_count", NULL, "Distinct crashes in the library."},
    {"llm_calls_total", BOTH, "llm_calls_total", "model", "Calls to a model."},
    {"react_turns_total", BOTH, "react_turns_total", "model", "Turns of asking a model and trying its answers."},
    {"llm_input_tokens_total", BOTH, "input_tokens", "model", "Tokens sent to a model."},
    {"llm_output_tokens_total", BOTH, "output_tokens", "model", "Tokens that a model wrote."},
    {"llm_cost_usd", BOTH, "cost_usd", "model", "Dollars spent, or set aside for calls in flight."},
};

typedef struct {
    GString *text;
    const char *name, *help; /* of the family being written; `help` is NULL once its heading is */
} Writer;

static void append_label(GString *text, const char *name, const char *value)
{
    g_autoptr(GString) quoted = g_string_new(value);
    g_string_replace(quoted, "\\", "\\\\", 0);
    g_string_replace(quoted, "\"", "\\\"", 0);
    g_string_append_printf(text, "%s%s=\"%s\"", text->str[text->len - 1] == '{' ? "" : ",", name, quoted->str);
}

/* `labels` alternates names and values. */
static void add_sample(Writer *writer, const json_object *project, char **labels, double value)
{
    GString *text = writer->text;
    if (writer->help)
        g_string_append_printf(text, "# HELP aafl_%s %s\n# TYPE aafl_%s %s\n", writer->name, writer->help, writer->name,
                               g_str_has_suffix(writer->name, "_total") ? "counter" : "gauge");
    writer->help = NULL;
    g_string_append_printf(text, "aafl_%s{", writer->name);
    if (project) {
        append_label(text, "project", json_text(project, "name"));
        append_label(text, "host", json_text(project, "host"));
        /* Names may repeat, and so may ids among private databases. */
        append_label(text, "kind", project_is_arena(project) ? "arena" : "campaign");
        g_autofree char *id = g_strndup(json_text(project, "uuid"), strcspn(json_text(project, "uuid"), "-"));
        append_label(text, "id", id);
    }
    for (; labels && *labels; labels += 2)
        append_label(text, labels[0], labels[1]);
    g_string_append_printf(text, "} %.15g\n", value);
}

static void add_states(GString *text, const GPtrArray *projects)
{
    Writer writer = {text, "state", "1 for the state that it is in."};
    each_of (json_object, project, projects)
        for (char **state = WORDS("running", "stalled", "stopped", "lost"); *state; state++)
            add_sample(&writer, project, WORDS("state", *state), state_is(project, *state));
    writer = (Writer){text, "heartbeat_timestamp_seconds", "When its daemon was last heard from."};
    each_of (json_object, project, projects) {
        g_autoptr(GDateTime) heard = g_date_time_new_from_iso8601(json_text(project, "heartbeat_at"), NULL);
        add_sample(&writer, project, NULL, heard ? (double)g_date_time_to_unix(heard) : 0);
    }
}

static int64_t count_blockers(const json_object *campaign, const char *severity, const char *state)
{
    json_each (kind, json_member(campaign, "blocker_counts"))
        if (state_is(kind, state) && g_str_equal(json_text(kind, "severity"), severity))
            return json_integer(kind, "count");
    return 0;
}

static void add_breakdowns(GString *text, json_object *status)
{
    Writer writer = {text, "blockers", "Blockers, by severity and state."};
    json_each (campaign, json_member(status, "campaigns"))
        for (enum severity severity = SEVERITY_CRITICAL; severity <= SEVERITY_LOW; severity++)
            for (char **state = WORDS("waiting", "active", "failed", "solved", "taken", "obsolete"); *state; state++)
                add_sample(&writer, campaign, WORDS("severity", severity_name(severity), "state", *state),
                           (double)count_blockers(campaign, severity_name(severity), *state));
    writer = (Writer){text, "harnesses", "Harnesses, by fate."};
    json_each (arena, json_member(status, "arenas"))
        for (char **state = WORDS("queued", "admitted", "rejected", "pruned", "skipped"); *state; state++)
            add_sample(&writer, arena, WORDS("state", *state),
                       json_number(json_member(arena, "harness_counts"), *state));
    writer = (Writer){text, "solvers", "Solver daemons that are at work on a host."};
    json_each (host, json_member(status, "hosts"))
        if (json_member(host, "solvers"))
            add_sample(&writer, NULL, WORDS("host", json_text(host, "name")), json_number(host, "solvers"));
}

char *metrics_text(json_object *raw_status)
{
    g_autoptr(json_object) status = json_printable(raw_status);
    g_autoptr(GPtrArray) projects = status_projects(status);
    GString *text = g_string_new(NULL);
    add_states(text, projects);
    for (const struct metric *metric = metrics; metric < metrics + G_N_ELEMENTS(metrics); metric++) {
        Writer writer = {text, metric->name, metric->help};
        each_of (json_object, project, projects)
            if (metric->of & (project_is_arena(project) ? ARENAS : CAMPAIGNS))
                add_sample(&writer, project, NULL,
                           json_number(metric->within ? json_member(project, metric->within) : project, metric->key));
    }
    add_breakdowns(text, status);
    return g_string_free(text, false);
}

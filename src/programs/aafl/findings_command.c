/* aafl findings: lists, shows and replays the findings of a campaign, of aafl solve or of an arena. */
#include <stdio.h>

#include "campaign/triage/triage_backlog.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/text.h"
#include "findings/findings_summary.h"
#include "findings/sarif.h"
#include "programs/aafl/commands.h"
#include "programs/aafl/findings_place.h"
#include "report/text/status_text.h"

#define MOST_REPORT_BYTES (16 << 20)

typedef struct {
    gboolean json, fail_on_finding;
    char *sarif, *source_root;
} FindingsFlags;

static void findings_flags_clear(FindingsFlags *flags)
{
    g_free(flags->sarif);
    g_free(flags->source_root);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FindingsFlags, findings_flags_clear)

/* All findings, or with `id` the one whose id starts so. */
static GPtrArray *choose(const FindingsPlace *place, const char *id, GError **error)
{
    g_autoptr(FindingFolder) folder = finding_folder_open(place->folder);
    g_autoptr(GPtrArray) findings = finding_folder_list(folder);
    for (guint i = findings->len; id && i-- > 0;)
        if (!g_str_has_prefix(((const Finding *)findings->pdata[i])->id, id))
            g_ptr_array_remove_index(findings, i);
    if (!id || findings->len == 1)
        return g_steal_pointer(&findings);
    fail_usage(error, "%s finding in %s has an id that starts with \"%s\"; aafl findings lists them",
               findings->len ? "more than one" : "no", place->folder, id);
    return NULL;
}

static json_object *describe(const FindingsPlace *place, const Finding *finding)
{
    json_object *json = finding_to_json(finding);
    g_autofree char *command = findings_place_command(place, finding);
    json_set_text(json, "replay", command);
    return json;
}

static void print_json(json_object *taken)
{
    g_autoptr(json_object) json = taken;
    g_autofree char *text = report_status_json(json);
    fputs(text, stdout);
}

static void list(const FindingsPlace *place, const GPtrArray *findings, unsigned unjudged, bool as_json)
{
    if (as_json) {
        json_object *json = json_object_new_object(), *listed = json_list(json, "findings");
        each_of (const Finding, finding, findings)
            json_object_array_add(listed, describe(place, finding));
        json_set_integer(json, "ungrouped", unjudged);
        print_json(json);
        return;
    }
    each_of (const Finding, finding, findings) {
        g_autofree char *line = finding_line(finding);
        print_line("%s", line);
    }
    g_autofree char *counts = findings_count_text(findings);
    print_line("%s", findings->len ? counts : "There are no findings.");
    if (unjudged > 0)
        print_line("%u crashing input%s yet to be grouped; aafl findings replay does that.", unjudged,
                   unjudged == 1 ? " has" : "s have");
}

static void print_term(const char *term, const char *text)
{
    if (text && *text)
        print_line("  %-10s %s", term, text);
}

static void show(const FindingsPlace *place, const Finding *finding, bool as_json)
{
    g_autoptr(json_object) json = describe(place, finding);
    if (as_json) {
        print_json(g_steal_pointer(&json));
        return;
    }
    g_auto(GStrv) origins = json_texts(json, "origins");
    g_autofree char *line = finding_line(finding), *finders = g_strjoinv(", ", origins);
    g_autofree char *input =
        g_strdup_printf("%s (%" G_GINT64_FORMAT " byte%s%s)", json_text(json, "input"), finding->input_bytes,
                        plural(finding->input_bytes), finding->is_minimised ? ", minimised" : "");
    print_line("%s", line);
    print_term("found by", finders);
    print_term("harness", json_text(json, "harness"));
    print_term("found at", finding->found_at);
    print_term("found in", finding->source);
    print_term("input", input);
    print_term("replay", json_text(json, "replay"));
    if (!finding->file && finding->stack->len > 0)
        print_term("source", "unknown; build the target with -g, and do not strip it");
    g_autofree char *report = read_text(json_text(json, "report"), MOST_REPORT_BYTES);
    g_auto(GStrv) lines = g_strsplit(report ? g_strchomp(report) : "", "\n", -1);
    for (char **next = lines; *next; next++) {
        if (next == lines)
            putchar('\n');
        print_line("%s", g_strdelimit(*next, "\t", ' '));
    }
}

static bool write_sarif(const FindingsFlags *flags, const GPtrArray *findings, GError **error)
{
    g_autofree char *root = g_canonicalize_filename(flags->source_root ? flags->source_root : ".", NULL);
    g_autoptr(json_object) log = sarif_log(findings, root);
    g_autofree char *text = report_status_json(log);
    return write_text(flags->sarif, text, error);
}

static bool run_action(const char *action, const char *id, const FindingsFlags *flags, const Options *options,
                       GError **error)
{
    bool shows = g_str_equal(action, "show"), replays = g_str_equal(action, "replay");
    if (!shows && !replays && !g_str_equal(action, "list"))
        return fail_usage(error, "there is no action \"%s\"; write aafl findings list, show ID or replay", action);
    if (shows && !id)
        return fail_usage(error, "no ID was given; write aafl findings show ID");
    if (options->target && !options->arena && !replays)
        return fail_usage(error, "only replay runs a target; leave out what follows --");
    g_auto(FindingsPlace) place = {0};
    g_autoptr(GPtrArray) before = findings_place_open(&place, options, error) ? choose(&place, id, error) : NULL;
    const char *whole_id = before && id ? ((const Finding *)before->pdata[0])->id : NULL;
    if (!before || (replays && !findings_place_replay(&place, whole_id, options, error)))
        return false;
    g_autoptr(GPtrArray) findings = choose(&place, whole_id, error);
    if (!findings || (flags->sarif && !write_sarif(flags, findings, error)))
        return false;
    unsigned unjudged = id ? 0 : triage_count_unjudged(place.folder, place.output);
    if (shows)
        show(&place, findings->pdata[0], flags->json);
    else
        list(&place, findings, unjudged, flags->json);
    return !flags->fail_on_finding ||
           fail_if_found(findings_place_count_failures(&place, findings) + unjudged, place.folder, error);
}

bool command_findings(char **argv, GError **error)
{
    g_auto(Options) options = {0};
    g_auto(FindingsFlags) flags = {0};
    const GOptionEntry entries[] = {
        OPTION_TEXT("output", 'o', &options.flags[SETTING_AFL_OUTPUT_DIR], "OUT",
                    "the output directory of a campaign, of aafl solve or of an arena"),
        OPTION_SWITCH("json", 0, &flags.json, "print JSON"),
        OPTION_TEXT("sarif", 0, &flags.sarif, "FILE", "also write SARIF 2.1.0 there, for code scanning"),
        OPTION_TEXT("source-root", 0, &flags.source_root, "DIR", "SARIF names files from there (default: here)"),
        OPTION_FAIL_ON_FINDING(&flags.fail_on_finding),
        G_OPTION_ENTRY_NULL,
    };
    const Usage usage = {.synopsis = "[list | show ID | replay [ID]] -o OUT [-- TARGET [ARG|@@]...]",
                         .summary = "Lists the crashes and hangs by bug, shows one, or runs them on the current build.",
                         .entries = entries,
                         .takes_target = true,
                         .seldom_runs_target = true,
                         .takes_operand = true};
    const char *action = options_take_action(&argv);
    if (!options_parse(&options, &usage, argv, error))
        return false;
    const char *id = action ? options.operand : NULL;
    return run_action(action ? action : options.operand ? options.operand : "list", id, &flags, &options, error);
}

/* aafl explain and aafl dictionary: what a survey of a corpus or of a campaign's queues shows. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "campaign/afl/afl_dictionary.h"
#include "campaign/afl/afl_instance.h"
#include "common/base/corpus.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/job/job.h"
#include "common/records/aim_report.h"
#include "common/records/blind_spot.h"
#include "common/records/guard.h"
#include "db/store_secrets.h"
#include "programs/aafl/commands.h"
#include "programs/aafl/findings_place.h"
#include "programs/aafl/solve_options.h"
#include "report/data/blocker_places.h"
#include "report/data/source_excerpt.h"
#include "report/data/wording.h"

#define DEFAULT_PLACES 20
#define MOST_OTHER_CONDITIONS 3

#define OPTION_CAMPAIGN(options)                                                                                       \
    OPTION_TEXT("output", 'o', &(options).flags[SETTING_AFL_OUTPUT_DIR], "OUT",                                        \
                "a campaign's output directory, which gives the inputs and the target")

static char **list_queues(const char *output, GError **error)
{
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    g_auto(GStrv) instances = afl_instances(output);
    for (char **instance = instances; *instance; instance++) {
        g_autofree char *queue = path_join(*instance, "queue");
        g_auto(GStrv) entries = corpus_list(queue, NULL);
        if (entries)
            g_strv_builder_addv(all, (const char **)entries);
    }
    g_auto(GStrv) inputs = g_strv_builder_end(all);
    return *inputs || fail_usage(error, "the queues in %s are empty; name inputs with -i", output)
               ? g_steal_pointer(&inputs)
               : NULL;
}

/* request_from_options(), but with -o, whatever the options leave out is the campaign's. */
static json_object *request_from_campaign(const char *kind, const RequestFlags *flags, const Options *options,
                                          GError **error)
{
    const char *output = options->flags[SETTING_AFL_OUTPUT_DIR];
    if (!output)
        return request_from_options(kind, flags, options, error);
    g_auto(FindingsPlace) place = {0};
    if (access(output, R_OK | X_OK) < 0) {
        fail_usage(error, "cannot read %s: %s; give -o the output directory of a campaign", output, g_strerror(errno));
        return NULL;
    }
    if (!findings_place_open(&place, options, NULL) || !place.output) {
        fail_usage(error, "%s is not the output directory of a campaign; for a folder of inputs, use -i", output);
        return NULL;
    }
    g_autoptr(Target) target = findings_place_target(&place, options, error);
    g_auto(GStrv) inputs = !target         ? NULL
                           : flags->inputs ? corpus_list(flags->inputs, error)
                                           : list_queues(place.output, error);
    return inputs ? request_on_inputs(kind, flags, options, target, inputs, error) : NULL;
}

static void on_result(const char *kind, json_object *value, void *blockers)
{
    Blocker *blocker = g_str_equal(kind, "blocker") ? blocker_from_json(value) : NULL;
    if (blocker)
        g_ptr_array_add(blockers, blocker);
    else if (g_str_equal(kind, "failed_run") && json_text(value, "source"))
        log_warning("%s %s the target; aafl solve keeps and groups such inputs", json_text(value, "source"),
                    json_flag(value, "hang") ? "may hang" : "crashes");
}

static void print_json(const GPtrArray *blockers, json_object *places, const json_object *done)
{
    g_autoptr(json_object) report = json_object_new_object();
    json_object *list = json_object_new_array();
    for (guint i = 0; i < blockers->len; i++)
        json_object_array_add(list, blocker_to_json(blockers->pdata[i]));
    json_object_object_add(report, "places", json_object_get(places));
    json_object_object_add(report, "blockers", list);
    json_object_object_add(report, "guards", json_object_get(json_object_object_get(done, "guards")));
    json_share(report, done, "blind_spots", NULL);
    json_set_integer(report, "inputs_replayed", json_integer(done, "replayed"));
    json_set_integer(report, "inputs_traced", json_integer(done, "traced"));
    json_set_integer(report, "inputs_remaining", json_integer(done, "remaining"));
    /* File names and symbols are bytes; JSON is not. */
    g_autofree char *text = g_utf8_make_valid(json_line(report), -1);
    puts(text);
}

static void print_field(const char *label, const char *value)
{
    if (value && *value)
        print_line("   %-12s %s", label, value);
}

static void print_source(const json_object *place)
{
    g_autoptr(json_object) excerpt = excerpt_place(json_text(place, "source"), json_text(place, "module"));
    if (!excerpt || json_flag(excerpt, "changed"))
        return;
    size_t index = (size_t)(json_integer(excerpt, "line") - json_integer(excerpt, "first"));
    g_autofree char *line =
        g_strdup(json_object_get_string(json_object_array_get_idx(json_member(excerpt, "lines"), index)));
    print_field("source:", g_strstrip(line));
}

static void print_place(size_t rank, const json_object *place)
{
    g_autofree char *module = g_path_get_basename(json_text(place, "module"));
    g_autofree char *address = g_strjoin("+", module, json_text(place, "address"), NULL);
    g_autofree char *tags = tags_text(tags_from_json(json_member(place, "tags")));
    g_autofree char *severity = g_strjoin(": ", json_text(place, "severity"), json_text(place, "reason"), NULL);
    g_autofree char *count = g_strdup_printf(" (%s blockers)", COUNT_OF(place, "blockers"));
    print_line("%zu. %s%s", rank, json_text(place, "location"), json_integer(place, "blockers") > 1 ? count : "");
    print_source(place);
    print_field("condition:", json_text(place, "condition"));
    print_field("hides:", json_text(place, "hides"));
    json_object *others = json_member(place, "other_conditions");
    json_each (other, others)
        if (other_index < MOST_OTHER_CONDITIONS)
            print_field(other_index ? "" : "also never:", json_object_get_string(other));
    if (json_count(others) > MOST_OTHER_CONDITIONS)
        print_line("   %-12s and %zu more", "", json_count(others) - MOST_OTHER_CONDITIONS);
    print_field("input bytes:", json_text(place, "bytes"));
    print_field("reached by:", json_text(place, "input"));
    print_field("severity:", severity);
    print_field("tags:", tags);
    print_field("address:", address);
    putchar('\n');
}

static void print_guards(const json_object *records)
{
    for (size_t i = 0; records && i < json_object_array_length(records); i++) {
        g_autoptr(Guard) guard = guard_from_json(json_object_array_get_idx(records, i));
        g_autofree char *location = blocker_location(guard->branch),
                        *bytes = guard_describe_bytes(guard->branch->bytes, guard->stored);
        print_line("Guard in %s: %s", location, bytes);
    }
}

static void print_text(const GPtrArray *blockers, json_object *places, size_t total, const json_object *done)
{
    json_each (place, places)
        print_place(place_index + 1, place);
    print_guards(json_object_object_get(done, "guards"));
    blind_spots_print(json_member(done, "blind_spots"));
    int64_t traced = json_integer(done, "traced");
    int64_t remaining = json_integer(done, "remaining");
    print_line("%u blocker%s at %zu place%s, from %" PRId64 " input%s", blockers->len, plural(blockers->len), total,
               plural((int64_t)total), traced, plural(traced));
    if (total > json_count(places))
        print_line("These are the %zu places that hide most code; --top 0 shows all", json_count(places));
    if (remaining > 0 && json_integer(done, "replayed") >= traced + remaining)
        print_line("Time ran out with %" PRId64
                   " input%s left to trace, though the code that %s counts; raise --duration",
                   remaining, plural(remaining), remaining == 1 ? "it runs" : "they run");
    else if (remaining > 0)
        print_line("Time ran out with %" PRId64 " input%s left, which may take some of these; raise --duration",
                   remaining, plural(remaining));
}

bool command_explain(char **argv, GError **error)
{
    g_auto(Options) options = {0};
    g_auto(RequestFlags) flags = {0};
    gboolean json = FALSE;
    g_autofree char *top = NULL;
    const GOptionEntry entries[] = {
        REQUEST_OPTIONS(flags),
        OPTION_CAMPAIGN(options),
        OPTION_TEXT("top", 0, &top, "N", "show this many places (20; 0 for all)"),
        OPTION_SWITCH("json", 0, &json, "print one JSON object"),
        G_OPTION_ENTRY_NULL,
    };
    const Usage usage = {
        .synopsis = "-o OUT | -i INPUTS -- TARGET [ARG|@@]...",
        .summary =
            "Ranks the branches that inputs reach and never take by the code that they hide, with their conditions.",
        .entries = entries,
        .takes_target = true,
    };
    if (!options_parse(&options, &usage, argv, error))
        return false;
    guint64 most = DEFAULT_PLACES;
    if (top && !g_ascii_string_to_unsigned(top, 10, 0, G_MAXINT, &most, NULL))
        return fail_usage(error, "--top must count places; give a whole number, or 0 for all");
    g_autoptr(json_object) request = request_from_campaign("survey", &flags, &options, error);
    g_autoptr(GPtrArray) blockers = g_ptr_array_new_with_free_func((GDestroyNotify)blocker_free);
    g_autoptr(json_object) done = NULL;
    if (!request || !job_request_set_solver(request, NULL, options.settings, error))
        return false;
    json_set_flag(request, "find_guards", true);
    json_set_flag(request, "replay", true);
    if (!job_run(request, on_result, blockers, &done, error))
        return false;
    if (!done)
        return fail(error, "interrupted before the blockers were ranked");
    g_auto(GStrv) closeness = aim_report_lines(json_member(done, "aim"), json_text(request, "address"));
    for (char **line = closeness; *line && !aim_report_is_complete(json_member(done, "aim")); line++)
        log_info("%s", *line);
    /* An input that was not traced may well reach one. */
    if (blockers->len == 0 && json_text(request, "address") && json_integer(done, "remaining") == 0)
        log_info("these inputs reach no blocker at %s; leave out --address to see where they do",
                 json_text(request, "address"));
    g_autoptr(json_object) places = blocker_places(blockers);
    size_t total = json_count(places);
    if (most > 0 && total > most)
        json_object_array_del_idx(places, most, total - most);
    if (json)
        print_json(blockers, places, done);
    else
        print_text(blockers, places, total, done);
    return true;
}

static bool add_traced(AflDictionary *dictionary, const RequestFlags *flags, const Options *options, GError **error)
{
    g_autoptr(json_object) request = request_from_campaign("survey", flags, options, error), done = NULL;
    if (!request || !secrets_check_isolation(options->settings, error) ||
        !job_request_set_solver(request, NULL, options->settings, error))
        return false;
    json_set_flag(request, "replay", true);
    json_set_flag(request, "tokens", true);
    json_set_integer(request, "limit", 1);
    if (!job_run(request, NULL, NULL, &done, error))
        return false;
    json_each (text, json_member(done, "tokens")) {
        g_autoptr(GBytes) token = json_to_bytes(text);
        afl_dictionary_add(dictionary, g_bytes_get_data(token, NULL), g_bytes_get_size(token));
    }
    return done || fail(error, "interrupted before the inputs were traced");
}

bool command_dictionary(char **argv, GError **error)
{
    g_auto(Options) options = {0};
    g_auto(RequestFlags) flags = {0};
    const GOptionEntry entries[] = {
        OPTION_CAMPAIGN(options),
        OPTION_TEXT("input", 'i', &flags.inputs, "INPUTS", "trace this input, or a directory of them"),
        OPTION_TEXT("duration", 0, &flags.duration, "TIME", "stop tracing after this long (60s; 0 for no limit)"),
        G_OPTION_ENTRY_NULL,
    };
    const Usage usage = {
        .synopsis = "-o OUT | -i INPUTS -- TARGET [ARG|@@]...",
        .summary = "Prints the keywords and magic numbers that the target looks for, as a dictionary for afl-fuzz -x.",
        .entries = entries,
        .takes_target = true,
        .seldom_runs_target = true,
    };
    if (!options_parse(&options, &usage, argv, error))
        return false;
    g_autoptr(AflDictionary) dictionary = afl_dictionary_open(options.flags[SETTING_AFL_OUTPUT_DIR]);
    bool traces = !*afl_dictionary_text(dictionary) || flags.inputs || flags.duration;
    if (traces && !add_traced(dictionary, &flags, &options, error))
        return false;
    if (!*afl_dictionary_text(dictionary))
        log_warning("on these inputs, the target compares with no keyword or magic number");
    fputs(afl_dictionary_text(dictionary), stdout);
    return true;
}

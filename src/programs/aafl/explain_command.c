/* aafl explain: the blockers of a corpus, from the highest rank down. */
#include <inttypes.h>
#include <stdio.h>

#include "common/base/error.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/job/job.h"
#include "common/records/blind_spot.h"
#include "common/records/guard.h"
#include "programs/aafl/commands.h"
#include "programs/aafl/solve_options.h"

static void on_result(const char *kind, json_object *value, void *blockers)
{
    Blocker *blocker = g_str_equal(kind, "blocker") ? blocker_from_json(value) : NULL;
    if (blocker)
        g_ptr_array_add(blockers, blocker);
    else if (g_str_equal(kind, "failed_run") && json_text(value, "source"))
        log_warning("%s %s the target; aafl solve keeps and groups such inputs", json_text(value, "source"),
                    json_flag(value, "hang") ? "may hang" : "crashes");
}

static void print_json(const GPtrArray *blockers, const json_object *done)
{
    g_autoptr(json_object) report = json_object_new_object();
    json_object *list = json_object_new_array();
    for (guint i = 0; i < blockers->len; i++)
        json_object_array_add(list, blocker_to_json(blockers->pdata[i]));
    json_object_object_add(report, "blockers", list);
    json_object_object_add(report, "guards", json_object_get(json_object_object_get(done, "guards")));
    json_share(report, done, "blind_spots", NULL);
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

static void print_blocker(guint rank, const Blocker *blocker)
{
    g_autofree char *location = blocker_location(blocker);
    g_autofree char *module = g_path_get_basename(blocker->module);
    g_autofree char *address = g_strdup_printf("%s+0x%" PRIx64, module, blocker->address);
    g_autofree char *tags = tags_text(blocker->tags);
    print_line("%u. [%s] %s", rank, severity_name(blocker->severity), location);
    print_field("address:", address);
    print_field("condition:", blocker->condition);
    print_field("input bytes:", blocker->bytes);
    print_field("tags:", tags);
    print_field("reached by:", blocker->input);
    print_field("reason:", blocker->reason);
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

static void print_text(const GPtrArray *blockers, const json_object *done)
{
    for (guint i = 0; i < blockers->len; i++)
        print_blocker(i + 1, blockers->pdata[i]);
    print_guards(json_object_object_get(done, "guards"));
    blind_spots_print(json_member(done, "blind_spots"));
    int64_t traced = json_integer(done, "traced");
    int64_t remaining = json_integer(done, "remaining");
    print_line("%u blocker%s from %" PRId64 " input%s", blockers->len, plural(blockers->len), traced, plural(traced));
    if (remaining > 0)
        print_line("Time ran out with %" PRId64 " input%s left; raise --duration", remaining, plural(remaining));
}

bool command_explain(char **argv, GError **error)
{
    g_auto(Options) options = {0};
    g_auto(RequestFlags) flags = {0};
    gboolean json = FALSE;
    const GOptionEntry entries[] = {
        REQUEST_OPTIONS(flags),
        OPTION_SWITCH("json", 0, &json, "print one JSON object"),
        G_OPTION_ENTRY_NULL,
    };
    const Usage usage = {
        .synopsis = "-i INPUTS -- TARGET [ARG|@@]...",
        .summary = "Ranks the branches which INPUTS reach and never take, and says what each asks of the input.",
        .entries = entries,
        .takes_target = true,
    };
    if (!options_parse(&options, &usage, argv, error))
        return false;
    g_autoptr(json_object) request = request_from_options("survey", &flags, &options, error);
    g_autoptr(GPtrArray) blockers = g_ptr_array_new_with_free_func((GDestroyNotify)blocker_free);
    g_autoptr(json_object) done = NULL;
    if (!request || !job_request_set_solver(request, NULL, options.settings, error))
        return false;
    json_set_flag(request, "find_guards", true);
    if (!job_run(request, on_result, blockers, &done, error))
        return false;
    if (!done)
        return fail(error, "interrupted before the blockers were ranked");
    if (blockers->len == 0 && json_text(request, "address"))
        log_info("these inputs reach no blocker at %s; leave out --address to see where they do",
                 json_text(request, "address"));
    (json ? print_json : print_text)(blockers, done);
    return true;
}

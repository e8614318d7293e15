#include "harness/arena/run_findings.h"

#include <glib/gstdio.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "db/tables/store_arenas.h"
#include "findings/finding_folder.h"
#include "harness/library/source_tree.h"

static FindingFolder *folder_of(const Run *run)
{
    g_autofree char *path = path_join(json_text(run->spec, "run_directory"), FINDINGS_FOLDER);
    return finding_folder_open(path);
}

static GError **unsaved_of(Run *run)
{
    return run->unsaved ? NULL : &run->unsaved;
}

static ArenaFinding *copy_of(const Run *run, const char *id)
{
    each_of (ArenaFinding, finding, run->findings)
        if (g_str_equal(finding->id, id))
            return finding;
    return NULL;
}

/* Returns whether to go on storing: a database that is away is tried again at the next reading. */
static bool update_copy(Run *run, const Finding *finding, bool stores)
{
    ArenaFinding *copy = copy_of(run, finding->id);
    if (!copy)
        g_ptr_array_add(run->findings, copy = arena_finding_from_json(NULL));
    g_autoptr(json_object) record = finding_to_record(finding), before = arena_finding_to_json(copy);
    json_object_object_del(record, "signatures");
    json_set_integer(record, "count", finding->count);
    record_update(&arena_finding_type, copy, record);
    g_autoptr(json_object) after = arena_finding_to_json(copy);
    copy->is_stored &= json_object_equal(before, after);
    g_autoptr(GError) error = NULL;
    if (stores && !copy->is_stored && !(copy->is_stored = store_finding_save(run->store, run->id, after, &error)))
        log_warning("%s", error->message);
    return stores && !error;
}

void run_findings_read(Run *run, bool stores)
{
    g_autoptr(FindingFolder) folder = folder_of(run);
    g_autoptr(GPtrArray) findings = finding_folder_list(folder);
    each_of (Finding, finding, findings)
        stores = update_copy(run, finding, stores);
}

static void set_review(Finding *finding, void *data)
{
    const ArenaFinding *copy = data;
    if (copy->confirmed_by)
        json_set_text(finding->details, "confirmed_by", copy->confirmed_by);
    bool is_dismissed =
        copy->review && copy->review->verdict == REVIEW_REJECT && !json_text(finding->details, "confirmed_by");
    json_object_object_add(finding->details, "review", record_to_json(&review_type, copy->review));
    json_set_flag(finding->details, "dismissed", is_dismissed);
    if (is_dismissed) {
        g_free(finding->reason);
        finding->reason = g_strconcat("the judge dismisses it: ", copy->review->reason, NULL);
    }
}

void run_findings_open(Run *run)
{
    g_autoptr(FindingFolder) folder = folder_of(run);
    each_of (ArenaFinding, finding, run->findings) {
        const char *run_directory = json_text(run->spec, "run_directory");
        g_autofree char *program = arena_finding_path(finding, run_directory, "harness"),
                        *record = arena_finding_path(finding, run_directory, FINDING_RECORD);
        /* A copy of the workspace may have lost the mode of the program that replays it. */
        if (!g_file_test(program, G_FILE_TEST_IS_EXECUTABLE))
            g_chmod(program, 0755);
        if (!finding->state && g_file_test(record, G_FILE_TEST_EXISTS))
            finding_folder_change(folder, finding->id, set_review, finding, unsaved_of(run));
    }
    run_findings_read(run, true);
}

static void announce(Run *run, const ArenaFinding *finding)
{
    if (!run->announcer || !arena_finding_is_open(finding))
        return;
    g_autofree char *path = arena_finding_path(finding, json_text(run->spec, "run_directory"), FINDING_INPUT);
    g_autofree char *message = finding->file ? g_strdup_printf("%s in %s at %s:%d", finding->kind, finding->function,
                                                               finding->file, (int)finding->line)
                                             : g_strdup_printf("%s in %s", finding->kind, finding->function);
    json_object *news = arena_finding_to_json(finding);
    json_set_text(news, "path", path);
    announcer_tell(run->announcer, news, message);
}

void run_announce(Run *run, const Settings *settings)
{
    const char *project = json_text(run->spec, "host_project");
    run->announcer = announcer_new(json_text(run->spec, "run_directory"),
                                   project ? project : json_text(run->spec, "project"), settings);
    each_of (ArenaFinding, finding, run->findings)
        announce(run, finding);
}

void run_findings_take(Run *run, const char *kind, json_object *value)
{
    if (g_str_equal(kind, "unsaved"))
        fail(unsaved_of(run), "%s", json_object_get_string(value));
    if (!g_str_equal(kind, "finding"))
        return;
    run_findings_read(run, true);
    const ArenaFinding *finding = copy_of(run, json_text(value, "id"));
    if (finding)
        announce(run, finding);
}

void run_findings_review(Run *run, const ArenaFinding *finding, const json_object *answer)
{
    g_autoptr(FindingFolder) folder = folder_of(run);
    g_autoptr(ArenaFinding) reviewed = arena_finding_from_json(NULL);
    review_replace(&reviewed->review, answer);
    finding_folder_change(folder, finding->id, set_review, reviewed, unsaved_of(run));
    run_findings_read(run, true);
}

/* They stay pending too, so that the harness's next job judges them. */
static void keep_pending(Run *run, FindingFolder *folder, const Harness *harness)
{
    g_autofree char *directory = harness_directory(harness, json_text(run->spec, "run_directory"));
    g_autofree char *reason = g_strdup_printf("%s: the run ended before this was looked into", harness->name);
    g_autoptr(GPtrArray) digests = pending_list(directory);
    g_autoptr(json_object) details = arena_finding_details(harness, run_config(run, harness->configuration)->build);
    json_set_flag(details, "has_program", false);
    /* A generated harness has no source until its random scripts have run. */
    g_autofree char *source = path_join(directory, "failed-harness");
    const char *kept = harness->source && g_file_test(harness->source, G_FILE_TEST_EXISTS) ? harness->source : source;
    Judgement judgement = {.reason = reason,
                           .is_unreproduced = true,
                           .details = details,
                           .attachments = g_file_test(kept, G_FILE_TEST_EXISTS)
                                              ? WORDS(tree_is_cxx(harness->source) ? "harness.cc" : "harness.c", kept)
                                              : NULL};
    each_of (const char, digest, digests) {
        g_autoptr(FailedRun) failed = pending_load(directory, digest);
        if (failed)
            finding_free(finding_folder_add(folder, failed, &judgement, NULL, unsaved_of(run)));
    }
}

void run_findings_close(Run *run)
{
    g_autoptr(FindingFolder) folder = folder_of(run);
    each_of (Harness, harness, run->harnesses)
        keep_pending(run, folder, harness);
    run_findings_read(run, true);
    each_of (ArenaFinding, finding, run->findings)
        announce(run, finding);
}

size_t run_count_findings(const Run *run)
{
    size_t count = 0;
    each_of (ArenaFinding, finding, run->findings)
        count += arena_finding_is_open(finding);
    return count;
}

json_object *run_findings_to_replay(const Run *run, const BuildConfig *config)
{
    json_object *ids = json_object_new_array();
    each_of (ArenaFinding, finding, run->findings) {
        g_autofree char *input = arena_finding_path(finding, json_text(run->spec, "run_directory"), FINDING_INPUT);
        /* A fix may have been taken back, so the fixed ones are replayed too. */
        if (!finding->reason && g_strcmp0(finding->configuration, config->name) == 0 &&
            g_strcmp0(finding->build, json_text(config->build, "fingerprint")) != 0 &&
            g_file_test(input, G_FILE_TEST_EXISTS))
            json_append_text(ids, finding->id);
    }
    return ids;
}

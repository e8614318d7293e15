#include "findings/finding_replay.h"

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "findings/fault_signature.h"

typedef struct {
    bool still_fails;
    const char *build;
} ReplayOutcome;

bool finding_is_same_bug(FindingFolder *folder, const Finding *finding, const FaultReport *report, const char *build)
{
    g_autoptr(Finding) match = finding_folder_match(folder, report, build);
    if (match)
        return g_str_equal(match->id, finding->id);
    g_autofree char *key = fault_key(report);
    const StackFrame *place = fault_place(report);
    return g_strcmp0(key, finding->key) == 0 || (place && place->function && g_str_equal(report->kind, finding->kind) &&
                                                 g_strcmp0(place->function, finding->function) == 0);
}

static void note_outcome(Finding *finding, void *data)
{
    const ReplayOutcome *outcome = data;
    bool is_same_build = outcome->build && g_strcmp0(outcome->build, finding->build) == 0;
    g_free(finding->build);
    finding->build = g_strdup(outcome->build);
    finding->is_flaky &= is_same_build && !outcome->still_fails;
    if (outcome->still_fails) {
        if (finding->is_unreproduced)
            g_clear_pointer(&finding->reason, g_free);
        finding->is_unreproduced = false;
        finding->state = FINDING_STILL_CRASHING;
    } else if (is_same_build && finding_is_open(finding)) {
        finding->reason = g_strdup("it no longer fails, though the build has not changed");
        finding->is_unreproduced = finding->is_flaky = true;
    } else if (!finding->is_unreproduced) {
        finding->state = FINDING_FIXED;
    }
}

bool finding_replay(FindingFolder *folder, const Finding *finding, const Replayer *replayer, GError **error)
{
    ReplayOutcome outcome = {.build = replayer->build};
    g_autoptr(GPtrArray) paths = finding_inputs(finding);
    for (guint i = 0; i < paths->len && !outcome.still_fails; i++) {
        g_autoptr(GBytes) input = read_bytes(paths->pdata[i], G_MAXINT);
        g_autoptr(FaultReport) report = NULL;
        if (!input)
            return fail(error, "cannot read %s, an input of the finding %s", (char *)paths->pdata[i], finding->id);
        if (!replayer->run(finding, input, &report, replayer->data, error))
            return false;
        if (!report)
            continue;
        Judgement judgement = {.report = report, .build = replayer->build, .root = replayer->root};
        outcome.still_fails = finding_is_same_bug(folder, finding, report, replayer->build);
        if (outcome.still_fails) {
            if (!finding_folder_set_input(folder, finding->id, input, &judgement, finding->is_minimised && i == 0,
                                          error))
                return false;
            continue;
        }
        /* What cast doubt on this input, such as its harness, does so on the new fault too. */
        judgement.reason = finding->is_unreproduced ? NULL : finding->reason;
        judgement.details = finding->details;
        g_autoptr(Finding) other =
            finding_folder_add(folder, &(FailedRun){.input = input, .origin = "replay"}, &judgement, NULL, error);
        if (!other)
            return false;
    }
    return finding_folder_change(folder, finding->id, note_outcome, &outcome, error);
}

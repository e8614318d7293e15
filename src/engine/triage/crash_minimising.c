#include "engine/triage/crash_minimising.h"

#include "common/base/duration.h"
#include "common/base/files.h"
#include "engine/checksum/checksum.h"
#include "findings/input_minimiser.h"

#define CRASH_SECONDS 8.0
#define HANG_SECONDS 4.0
#define TRACE_SECONDS 2.0
#define ENDLESS_TRACE_SECONDS 0.4
#define INSPECTED_PASSES 2
#define LEAST_RUN_SECONDS 0.03
#define SECOND_LOOK_SECONDS 0.3
#define STILL_SHRINKING 0.9 /* of its size, in one turn */

typedef struct {
    Triage *triage;
    const Finding *finding;
    GHashTable *guards; /* that the input passes */
    double run_seconds, repair_seconds;
    bool fails_by_exit; /* only its report tells it from a run that passes */
    GError *error;
} Minimising;

static FaultReport *run(Minimising *minimising, GBytes *input, double seconds)
{
    CrashReplayer *replayer = &minimising->triage->replayer;
    FaultReport *report = NULL;
    if (g_str_has_suffix(minimising->finding->kind, "leak"))
        return crash_replay_untraced(replayer, input, triage_crash_seconds(minimising->triage));
    if (!minimising->error)
        crash_replay(replayer, input, seconds, NULL, &report, &minimising->error);
    return report;
}

/* A cut may bring out another bug, which is then a finding of its own. */
static bool shows_the_fault(Minimising *minimising, GBytes *input, const FaultReport *report)
{
    Triage *triage = minimising->triage;
    g_autoptr(Finding) match = report ? finding_folder_match(triage->folder, report, triage->replayer.build) : NULL;
    if (match && g_str_equal(match->id, minimising->finding->id))
        return g_str_equal(report->kind, minimising->finding->kind);
    if (!report || (match && finding_is_open(match)) || minimising->error)
        return false;
    FailedRun other = {.input = input, .origin = "minimiser", .is_hang = report->fault == FAULT_TIMEOUT};
    if (other.is_hang) /* It was given too little time to be sure. */
        pending_save(finding_folder_path(triage->folder), &other, &minimising->error);
    else
        finding_free(triage_confirm(triage, &other, report, &minimising->error));
    return false;
}

static bool still_fails_as_it_is(Minimising *minimising, GBytes *input)
{
    g_autoptr(FaultReport) report = run(minimising, input, minimising->run_seconds);
    if (shows_the_fault(minimising, input, report))
        return true;
    if (!report || report->fault != FAULT_TIMEOUT || !minimising->finding->is_hang)
        return false;
    /* On a busy host, the short run may have ended before the target got to its loop. */
    g_autoptr(FaultReport) later = run(minimising, input, SECOND_LOOK_SECONDS);
    return shows_the_fault(minimising, input, later);
}

static GBytes *still_fails(GBytes *candidate, void *data)
{
    Minimising *minimising = data;
    if (g_hash_table_size(minimising->guards) == 0)
        return still_fails_as_it_is(minimising, candidate) ? g_bytes_ref(candidate) : NULL;
    g_autoptr(Repair) repair =
        triage_repair(minimising->triage, minimising->guards, candidate, minimising->repair_seconds);
    bool has_passed = repair->replay.ending == ENDING_EXITED && !minimising->fails_by_exit;
    return !has_passed && still_fails_as_it_is(minimising, repair->input) ? g_bytes_ref(repair->input) : NULL;
}

/* The side on which the event's checksum matches; 0 if it compares none, or the input fails it. */
static Place matched_side(const Trace *trace, unsigned index)
{
    g_autoptr(Checksum) checksum = checksum_at(trace, index);
    return checksum && checksum->kind != CHECKSUM_DERIVED && checksum->condition.bits ? checksum->destination : 0;
}

/* The input's own trace shows its checksums. None needs proof, since a cut stays only if the real program fails. */
static void find_guards(Minimising *minimising, GBytes *input, bool is_endless)
{
    const Triage *triage = minimising->triage;
    Engine engine = *triage->engine;
    engine.on_failed_run = NULL;
    g_autoptr(Trace) trace = engine_trace(&engine, input, is_endless ? ENDLESS_TRACE_SECONDS : TRACE_SECONDS, 0, NULL);
    if (!trace)
        return;
    minimising->repair_seconds = minimising->finding->is_hang ? 0.1 + 4 * trace->seconds : 0.5 + 8 * trace->seconds;
    for (unsigned i = 0; i < trace->events->len; i++) {
        const Event *event = trace_event(trace, i);
        gpointer place = GSIZE_TO_POINTER(trace_site(trace, event)->place);
        if (!event_has_two_sides(event) || event->pass > INSPECTED_PASSES)
            continue;
        gpointer side = g_hash_table_lookup(triage->guards, place);
        side = side ? side : GSIZE_TO_POINTER(matched_side(trace, i));
        if (side)
            g_hash_table_insert(minimising->guards, place, side);
    }
}

static void give_up(Finding *finding, G_GNUC_UNUSED void *data)
{
    json_set_flag(finding->details, FINDING_UNSTABLE, true);
}

bool triage_minimise(Triage *triage, const Finding *finding, double deadline, GError **error)
{
    double started = seconds_now(),
           full_seconds = finding->is_hang ? triage->hang_seconds : triage_crash_seconds(triage);
    double allowed = finding->is_hang ? HANG_SECONDS : CRASH_SECONDS;
    bool has_full_time = deadline >= started + allowed;
    deadline = MIN(deadline, started + allowed);
    g_autofree char *path = finding_path(finding, FINDING_INPUT);
    g_autoptr(GBytes) input = read_bytes(path, G_MAXINT), shortest = NULL;
    g_autoptr(GHashTable) guards = g_hash_table_new(NULL, NULL);
    g_autoptr(FaultReport) report = NULL;
    Minimising minimising = {triage, finding, guards,
                             .run_seconds = finding->is_hang ? LEAST_RUN_SECONDS : full_seconds};
    if (input && still_fails_as_it_is(&minimising, input)) {
        if (!finding->is_hang)
            minimising.run_seconds = MIN(10 * (LEAST_RUN_SECONDS + triage->replayer.seconds), full_seconds);
        minimising.fails_by_exit = !finding->is_hang && triage->replayer.signal == 0;
        find_guards(&minimising, input, finding->is_hang || g_str_equal(finding->kind, "stack-overflow"));
        shortest = input_minimise(input, deadline, still_fails, &minimising);
        report = run(&minimising, shortest, full_seconds);
    }
    /* On a slow or busy host the time runs out early, so an input that is still shrinking gets another turn. */
    bool still_shrinks =
        shortest && (double)g_bytes_get_size(shortest) <= STILL_SHRINKING * (double)g_bytes_get_size(input);
    bool is_done = seconds_now() < deadline || (has_full_time && !still_shrinks);
    bool holds = shortest && shows_the_fault(&minimising, shortest, report);
    if (minimising.error) {
        g_propagate_error(error, minimising.error);
        return false;
    }
    if (!holds)
        return finding_folder_change(triage->folder, finding->id, give_up, NULL, error);
    Judgement judgement = {.report = report, .build = triage->replayer.build};
    return finding_folder_set_input(triage->folder, finding->id, shortest, &judgement, is_done, error);
}

#include "campaign/triage/crash_watch.h"

#include "campaign/afl/afl_findings.h"
#include "common/base/files.h"
#include "findings/finding_announcer.h"

#define LOOK_SECONDS 1.0
#define MOST_INPUT_BYTES (100 << 20) /* the most that AFL++ can be built for */
#define ID_LENGTH 16

struct CrashWatch {
    const Plan *plan;
    Announcer *announcer;
    AflFindings *crashes;
    Timer *timer;
};

/* Its content names a crash, so one that two instances have saved counts once. */
static bool announce(const AflFinding *crash, void *data)
{
    const CrashWatch *watch = data;
    g_autoptr(GBytes) content = read_bytes(crash->path, MOST_INPUT_BYTES);
    if (!content || g_bytes_get_size(content) == 0) /* afl-fuzz has yet to write it */
        return false;
    g_autofree char *id = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, content), *signal = afl_finding_signal(crash);
    const char *kind = signal ? signal : "crash";
    id[ID_LENGTH] = '\0';
    json_object *finding = json_object_new_object();
    json_set_text(finding, "id", id);
    json_set_text(finding, "kind", kind);
    json_set_text(finding, "path", crash->path);
    json_set_text(finding, "target", watch->plan->target->program);
    g_autofree char *message = g_strdup_printf("%s on %s", kind, crash->path);
    announcer_tell(watch->announcer, finding, message);
    return true;
}

static void look(void *data)
{
    CrashWatch *watch = data;
    afl_findings_refresh(watch->crashes, announce, watch);
}

CrashWatch *crash_watch_new(sd_event *loop, const Plan *plan, const Settings *settings)
{
    g_autofree char *state = plan_state_path(plan, NULL), *folder = g_path_get_basename(plan->output);
    CrashWatch *watch = g_new(CrashWatch, 1);
    *watch = (CrashWatch){.plan = plan,
                          .announcer = announcer_new(state, plan->name ? plan->name : folder, settings),
                          .crashes = afl_findings_in_output(plan->output, AFL_CRASHES),
                          .timer = timer_new(loop, look, watch)};
    look(watch);
    announcer_start(watch->announcer, loop);
    timer_every(watch->timer, LOOK_SECONDS);
    return watch;
}

void crash_watch_free(CrashWatch *watch)
{
    if (!watch)
        return;
    look(watch);
    timer_free(watch->timer);
    announcer_free(watch->announcer);
    afl_findings_free(watch->crashes);
    g_free(watch);
}

#include "campaign/fuzzers/fuzzer_group.h"

#include <signal.h>
#include <unistd.h>

#include "campaign/afl/afl_console.h"
#include "campaign/afl/afl_process.h"
#include "campaign/afl/afl_programs.h"
#include "campaign/afl/afl_resume.h"
#include "campaign/fuzzers/orphaned_fuzzers.h"
#include "campaign/setup/fuzzer_command.h"
#include "common/base/backoff.h"
#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/log.h"

#define STARTING_POLL_SECONDS 0.05

typedef struct {
    Fleet *fleet;
    int index;
    char *instance, *name, *log;
    Tool *process; /* NULL between a death and the restart */
    double started;
    bool fuzzing, resting;
    AflConsole console;
    int64_t earlier_cycles;
    Backoff backoff;
    Timer *timer; /* restarts it, or looks whether it has begun */
} Fuzzer;

struct Fleet {
    sd_event *loop;
    const Plan *plan;
    FleetEvents events;
    int version;
    const char *obstacle; /* to the mutator module; else NULL */
    bool resumed, began, adopted;
    Fuzzer *fuzzers;
};

static int64_t cycles_finished(const Fuzzer *fuzzer)
{
    return fuzzer->earlier_cycles + MAX(fuzzer->console.cycles_begun - 1, 0);
}

static void set_resting(Fuzzer *fuzzer, bool resting)
{
    g_autofree char *path = invocation_rest_file(fuzzer->instance);
    fuzzer->resting = resting && g_file_set_contents_full(path, "", 0, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
    if (!resting)
        unlink(path);
}

static void clean_up_after(Fuzzer *fuzzer)
{
    if (!fuzzer->process)
        return;
    g_clear_pointer(&fuzzer->process, tool_free);
    timer_stop(fuzzer->timer);
    afl_resume_finish(fuzzer->instance);
    afl_console_read(&fuzzer->console, fuzzer->log);
}

static void restart_later(Fuzzer *fuzzer, const char *cause)
{
    double delay = backoff_after_death(&fuzzer->backoff, seconds_now() - fuzzer->started);
    g_autofree char *wait = duration_format(delay);
    log_warning("afl-fuzz (%s) %s; resuming it in %s", fuzzer->name, cause, wait);
    timer_once(fuzzer->timer, delay);
}

static void on_end(void *data)
{
    Fuzzer *fuzzer = data;
    const Fleet *fleet = fuzzer->fleet;
    g_autofree char *end = tool_describe_end(fuzzer->process);
    clean_up_after(fuzzer);
    g_autofree char *cause = fuzzer->console.fatal ? g_strdup_printf("says \"%s\"", fuzzer->console.fatal) : NULL;
    if (fuzzer->console.finished) {
        log_info("afl-fuzz (%s) has reached its own limit", fuzzer->name);
        fleet->events.ended(NULL, fleet->events.data);
    } else if (fleet->began || fuzzer->console.cycles_begun > 0) {
        restart_later(fuzzer, cause ? cause : end);
    } else {
        g_autoptr(GError) error = NULL;
        fail_usage(&error, "afl-fuzz cannot start, and %s; check the seeds, the target and --afl-args",
                   cause ? cause : end);
        fleet->events.ended(error, fleet->events.data);
    }
}

/* Those behind guards end with this process, as their forced copies do. */
static char **reaper_arguments(const Fuzzer *fuzzer, char **command)
{
    const Plan *plan = fuzzer->fleet->plan;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_auto(GStrv) options = plan->parent_output ? NULL : orphans_options(plan, fuzzer->index);
    if (options)
        g_strv_builder_addv(words, (const char **)options);
    g_strv_builder_addv(words, (const char **)command);
    return g_strv_builder_end(words);
}

static bool start_fuzzer(Fuzzer *fuzzer, GError **error)
{
    const Fleet *fleet = fuzzer->fleet;
    fuzzer->started = seconds_now();
    fuzzer->fuzzing = false;
    fuzzer->earlier_cycles = cycles_finished(fuzzer);
    afl_console_clear(&fuzzer->console);
    unlink(fuzzer->log);
    set_resting(fuzzer, false);
    if (!afl_resume_prepare(fuzzer->instance, error))
        return false;
    g_auto(Invocation) invocation = {0};
    if (invocation_build(&invocation, fleet->plan, fuzzer->index, fleet->version, error)) {
        g_autofree char *command = g_strjoinv(" ", invocation.argv);
        log_debug("starting %s", command);
        g_auto(GStrv) argv = reaper_arguments(fuzzer, invocation.argv);
        fuzzer->process = tool_start(fleet->loop, argv, invocation.env, fleet->plan->target->directory, fuzzer->log,
                                     on_end, fuzzer, error);
    }
    if (fuzzer->process)
        timer_every(fuzzer->timer, STARTING_POLL_SECONDS);
    else
        afl_resume_finish(fuzzer->instance);
    return fuzzer->process != NULL;
}

static void resume_fuzzer(Fuzzer *fuzzer)
{
    g_autoptr(GError) error = NULL;
    if (start_fuzzer(fuzzer, &error))
        return;
    g_autofree char *cause = g_strdup_printf("cannot start (%s)", error->message);
    restart_later(fuzzer, cause);
}

static void note_beginning(Fuzzer *fuzzer)
{
    Fleet *fleet = fuzzer->fleet;
    fuzzer->fuzzing = true;
    timer_stop(fuzzer->timer);
    afl_resume_finish(fuzzer->instance);
    for (int i = 0; i < fleet->plan->fuzzers; i++)
        if (fleet->began || !fleet->fuzzers[i].fuzzing)
            return;
    fleet->began = true;
    if (fleet->resumed && !fleet->adopted && !fleet->plan->parent_output)
        log_info("resuming from the queue in %s%s", fleet->fuzzers[0].instance,
                 fleet->plan->seeds ? ", so the seeds are not read again" : "");
    if (fleet->obstacle)
        log_warning("solutions will wait for afl-fuzz's next sync, because %s", fleet->obstacle);
    fleet->events.began(fleet->events.data);
}

static void on_timer(void *data)
{
    Fuzzer *fuzzer = data;
    if (!fuzzer->process) {
        resume_fuzzer(fuzzer);
        return;
    }
    afl_console_read(&fuzzer->console, fuzzer->log);
    /* The log of one that was adopted may have been emptied since its last cycle began. */
    if (fuzzer->console.cycles_begun > 0 || !fuzzer->process->reaper)
        note_beginning(fuzzer);
}

static bool adopt_fuzzer(Fuzzer *fuzzer, int pidfd, GError **error)
{
    log_info("afl-fuzz (%s) is still running; taking it over", fuzzer->name);
    fuzzer->fleet->adopted = true;
    fuzzer->started = seconds_now();
    set_resting(fuzzer, false);
    timer_once(fuzzer->timer, 0);
    fuzzer->process = tool_adopt(fuzzer->fleet->loop, pidfd, on_end, fuzzer, error);
    return fuzzer->process != NULL;
}

Fleet *fleet_start(sd_event *loop, const Plan *plan, FleetEvents events, GError **error)
{
    g_autofree char *first = plan_instance(plan, 0);
    g_autofree int *orphans = orphans_find(plan);
    if (orphans[0] < 0 && !afl_wait_until_free(first, error))
        return NULL;
    Fleet *fleet = g_new(Fleet, 1);
    *fleet = (Fleet){.loop = loop, .plan = plan, .events = events, .fuzzers = g_new0(Fuzzer, plan->fuzzers)};
    fleet->version = afl_program_version(plan->afl_fuzz);
    fleet->obstacle = invocation_mutator_obstacle(plan);
    int count = 0;
    for (; count < plan->fuzzers; count++) {
        Fuzzer *fuzzer = &fleet->fuzzers[count];
        *fuzzer = (Fuzzer){.fleet = fleet, .index = count, .instance = plan_instance(plan, count)};
        g_autofree char *name = g_path_get_basename(fuzzer->instance);
        fuzzer->name = g_strconcat(name, plan->parent_output ? ", behind guards" : "", NULL);
        g_autofree char *log_name = g_strconcat(name, ".log", NULL);
        fuzzer->log = plan_state_path(plan, log_name);
        fuzzer->timer = timer_new(loop, on_timer, fuzzer);
    }
    fleet->resumed = afl_can_resume(fleet->fuzzers[0].instance);
    /* The first goes last: others may copy its queue, which it moves when it resumes. */
    while (count-- > 0) {
        Fuzzer *fuzzer = &fleet->fuzzers[count];
        if (!(orphans[count] < 0 ? start_fuzzer(fuzzer, error) : adopt_fuzzer(fuzzer, orphans[count], error))) {
            fleet_free(fleet);
            return NULL;
        }
    }
    return fleet;
}

bool fleet_was_adopted(const Fleet *fleet)
{
    return fleet && fleet->adopted;
}

static void stop_all(Fleet *fleet)
{
    for (int i = 0; i < fleet->plan->fuzzers; i++) {
        if (fleet->fuzzers[i].process)
            tool_signal(fleet->fuzzers[i].process, SIGTERM);
        if (fleet->fuzzers[i].resting)
            set_resting(&fleet->fuzzers[i], false);
    }
    for (int i = 0; i < fleet->plan->fuzzers; i++)
        clean_up_after(&fleet->fuzzers[i]);
}

void fleet_restart(Fleet *fleet)
{
    stop_all(fleet);
    for (int i = fleet->plan->fuzzers - 1; i >= 0; i--)
        resume_fuzzer(&fleet->fuzzers[i]);
}

void fleet_free(Fleet *fleet)
{
    if (!fleet)
        return;
    stop_all(fleet);
    for (Fuzzer *fuzzer = fleet->fuzzers; fuzzer < fleet->fuzzers + fleet->plan->fuzzers; fuzzer++) {
        timer_free(fuzzer->timer);
        afl_console_clear(&fuzzer->console);
        g_free(fuzzer->instance);
        g_free(fuzzer->name);
        g_free(fuzzer->log);
    }
    g_free(fleet->fuzzers);
    g_free(fleet);
}

static bool is_unable_to_rest(const Fuzzer *fuzzer)
{
    return fuzzer->process && (!fuzzer->fuzzing || fuzzer->fleet->obstacle);
}

Demand fleet_demand(void *data)
{
    const Fleet *fleet = data;
    Demand demand = {0};
    for (int i = 0; i < fleet->plan->fuzzers; i++) {
        demand.wanted += fleet->fuzzers[i].process != NULL;
        demand.held += is_unable_to_rest(&fleet->fuzzers[i]);
    }
    return demand;
}

void fleet_grant(void *data, int seats)
{
    Fleet *fleet = data;
    seats -= fleet_demand(fleet).held;
    for (Fuzzer *fuzzer = fleet->fuzzers; fuzzer < fleet->fuzzers + fleet->plan->fuzzers; fuzzer++) {
        bool resting = fuzzer->process && !is_unable_to_rest(fuzzer) && seats-- <= 0;
        if (resting != fuzzer->resting)
            set_resting(fuzzer, resting);
    }
}

int64_t fleet_cycles(Fleet *fleet)
{
    int64_t most = 0;
    for (Fuzzer *fuzzer = fleet->fuzzers; fuzzer < fleet->fuzzers + fleet->plan->fuzzers; fuzzer++) {
        afl_console_read(&fuzzer->console, fuzzer->log);
        most = MAX(most, cycles_finished(fuzzer));
    }
    return most;
}

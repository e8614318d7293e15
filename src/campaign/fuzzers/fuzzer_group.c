#include "campaign/fuzzers/fuzzer_group.h"

#include <signal.h>
#include <unistd.h>

#include "campaign/afl/afl_console.h"
#include "campaign/afl/afl_process.h"
#include "campaign/afl/afl_resume.h"
#include "campaign/fuzzers/orphaned_fuzzers.h"
#include "campaign/setup/fuzzer_command.h"
#include "common/base/backoff.h"
#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/log.h"

#define STARTING_POLL_SECONDS 0.05

typedef struct {
    FuzzerGroup *group;
    int index;
    char *instance, *name, *log;
    AflProcess *process; /* NULL between a death and the restart */
    double started;
    bool fuzzing, paused;
    AflConsole console;
    int64_t earlier_cycles;
    Backoff backoff;
    Timer *timer; /* restarts the fuzzer, or looks whether it has begun */
} Fuzzer;

struct FuzzerGroup {
    sd_event *loop;
    const Plan *plan;
    FuzzerGroupEvents events;
    bool resumed, began, adopted;
    Fuzzer *fuzzers;
};

static int64_t cycles_finished(const Fuzzer *fuzzer)
{
    return fuzzer->earlier_cycles + MAX(fuzzer->console.cycles_begun - 1, 0);
}

static void set_paused(Fuzzer *fuzzer, bool paused)
{
    g_autofree char *path = fuzzer_pause_file(fuzzer->instance);
    fuzzer->paused = paused && g_file_set_contents_full(path, "", 0, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
    if (!paused)
        unlink(path);
}

static void clean_up_after(Fuzzer *fuzzer)
{
    if (!fuzzer->process)
        return;
    g_clear_pointer(&fuzzer->process, afl_process_free);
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
    const FuzzerGroup *group = fuzzer->group;
    g_autofree char *end = afl_process_describe_end(fuzzer->process);
    clean_up_after(fuzzer);
    g_autofree char *cause = fuzzer->console.fatal ? g_strdup_printf("says \"%s\"", fuzzer->console.fatal) : NULL;
    if (fuzzer->console.finished) {
        log_info("afl-fuzz (%s) has reached its own limit", fuzzer->name);
        group->events.ended(NULL, group->events.data);
    } else if (group->began || fuzzer->console.cycles_begun > 0) {
        restart_later(fuzzer, cause ? cause : end);
    } else {
        g_autoptr(GError) error = NULL;
        fail_usage(&error, "afl-fuzz cannot start, and %s; check the seeds, the target and --afl-args",
                   cause ? cause : end);
        group->events.ended(error, group->events.data);
    }
}

/* The patched fuzzers cannot be adopted: they end with this process, which removes their binaries. */
static char **reaper_arguments(const Fuzzer *fuzzer, char **argv)
{
    const Plan *plan = fuzzer->group->plan;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_auto(GStrv) options = plan->parent_output ? NULL : orphans_options(plan, fuzzer->index);
    if (options)
        g_strv_builder_addv(words, (const char **)options);
    g_strv_builder_addv(words, (const char **)argv);
    return g_strv_builder_end(words);
}

static bool start_fuzzer(Fuzzer *fuzzer, GError **error)
{
    const FuzzerGroup *group = fuzzer->group;
    fuzzer->started = seconds_now();
    fuzzer->fuzzing = false;
    fuzzer->earlier_cycles = cycles_finished(fuzzer);
    afl_console_clear(&fuzzer->console);
    unlink(fuzzer->log);
    set_paused(fuzzer, false);
    if (!afl_resume_prepare(fuzzer->instance, error))
        return false;
    g_auto(FuzzerCommand) command = {0};
    if (fuzzer_command_build(&command, group->plan, fuzzer->index, error)) {
        g_autofree char *line = g_strjoinv(" ", command.argv);
        log_debug("starting %s", line);
        g_auto(GStrv) argv = reaper_arguments(fuzzer, command.argv);
        fuzzer->process = afl_process_start(group->loop, argv, command.env, group->plan->target->directory, fuzzer->log,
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
    FuzzerGroup *group = fuzzer->group;
    fuzzer->fuzzing = true;
    timer_stop(fuzzer->timer);
    afl_resume_finish(fuzzer->instance);
    for (int i = 0; i < group->plan->fuzzers; i++)
        if (group->began || !group->fuzzers[i].fuzzing)
            return;
    group->began = true;
    if (group->resumed && !group->adopted && !group->plan->parent_output)
        log_info("resuming from the queue in %s%s", group->fuzzers[0].instance,
                 group->plan->seeds ? ", so the seeds are not read again" : "");
    const char *obstacle = plan_mutator_obstacle(group->plan);
    if (obstacle)
        log_warning("solutions will wait for afl-fuzz's next sync, because %s", obstacle);
    group->events.began(group->events.data);
}

static void on_timer(void *data)
{
    Fuzzer *fuzzer = data;
    if (!fuzzer->process) {
        resume_fuzzer(fuzzer);
        return;
    }
    afl_console_read(&fuzzer->console, fuzzer->log);
    /* The log of an adopted fuzzer may have been emptied since its last cycle began. */
    if (fuzzer->console.cycles_begun > 0 || !fuzzer->process->reaper)
        note_beginning(fuzzer);
}

static bool adopt_fuzzer(Fuzzer *fuzzer, int pidfd, GError **error)
{
    log_info("afl-fuzz (%s) is still running; taking it over", fuzzer->name);
    fuzzer->group->adopted = true;
    fuzzer->started = seconds_now();
    set_paused(fuzzer, false);
    timer_once(fuzzer->timer, 0);
    fuzzer->process = afl_process_adopt(fuzzer->group->loop, pidfd, on_end, fuzzer, error);
    return fuzzer->process != NULL;
}

FuzzerGroup *fuzzer_group_start(sd_event *loop, const Plan *plan, FuzzerGroupEvents events, GError **error)
{
    g_autofree char *first = plan_instance(plan, 0);
    g_autofree int *orphans = orphans_find(plan);
    if (orphans[0] < 0 && !afl_wait_until_free(first, error))
        return NULL;
    FuzzerGroup *group = g_new(FuzzerGroup, 1);
    *group = (FuzzerGroup){.loop = loop, .plan = plan, .events = events, .fuzzers = g_new0(Fuzzer, plan->fuzzers)};
    int count = 0;
    for (; count < plan->fuzzers; count++) {
        Fuzzer *fuzzer = &group->fuzzers[count];
        *fuzzer = (Fuzzer){.group = group, .index = count, .instance = plan_instance(plan, count)};
        g_autofree char *name = g_path_get_basename(fuzzer->instance);
        fuzzer->name = g_strconcat(name, plan->parent_output ? ", behind guards" : "", NULL);
        g_autofree char *log_name = g_strconcat(name, ".log", NULL);
        fuzzer->log = plan_state_path(plan, log_name);
        fuzzer->timer = timer_new(loop, on_timer, fuzzer);
    }
    group->resumed = afl_can_resume(group->fuzzers[0].instance);
    /* The first fuzzer starts last: the others may copy its queue, which it moves when it resumes. */
    while (count-- > 0) {
        Fuzzer *fuzzer = &group->fuzzers[count];
        if (!(orphans[count] < 0 ? start_fuzzer(fuzzer, error) : adopt_fuzzer(fuzzer, orphans[count], error))) {
            fuzzer_group_free(group);
            return NULL;
        }
    }
    return group;
}

bool fuzzer_group_has_begun(const FuzzerGroup *group)
{
    return group && group->began;
}

bool fuzzer_group_was_adopted(const FuzzerGroup *group)
{
    return group && group->adopted;
}

static void stop_all(FuzzerGroup *group)
{
    for (int i = 0; i < group->plan->fuzzers; i++) {
        if (group->fuzzers[i].process)
            afl_process_signal(group->fuzzers[i].process, SIGTERM);
        if (group->fuzzers[i].paused)
            set_paused(&group->fuzzers[i], false);
    }
    for (int i = 0; i < group->plan->fuzzers; i++)
        clean_up_after(&group->fuzzers[i]);
}

void fuzzer_group_restart(FuzzerGroup *group)
{
    stop_all(group);
    for (int i = group->plan->fuzzers - 1; i >= 0; i--)
        resume_fuzzer(&group->fuzzers[i]);
}

void fuzzer_group_free(FuzzerGroup *group)
{
    if (!group)
        return;
    stop_all(group);
    for (Fuzzer *fuzzer = group->fuzzers; fuzzer < group->fuzzers + group->plan->fuzzers; fuzzer++) {
        timer_free(fuzzer->timer);
        afl_console_clear(&fuzzer->console);
        g_free(fuzzer->instance);
        g_free(fuzzer->name);
        g_free(fuzzer->log);
    }
    g_free(group->fuzzers);
    g_free(group);
}

static bool is_unable_to_pause(const Fuzzer *fuzzer)
{
    return fuzzer->process && (!fuzzer->fuzzing || plan_mutator_obstacle(fuzzer->group->plan));
}

Demand fuzzer_group_demand(void *data)
{
    const FuzzerGroup *group = data;
    Demand demand = {0};
    for (int i = 0; i < group->plan->fuzzers; i++) {
        demand.wanted += group->fuzzers[i].process != NULL;
        demand.held += is_unable_to_pause(&group->fuzzers[i]);
    }
    return demand;
}

void fuzzer_group_grant(void *data, int cores)
{
    FuzzerGroup *group = data;
    cores -= fuzzer_group_demand(group).held;
    for (Fuzzer *fuzzer = group->fuzzers; fuzzer < group->fuzzers + group->plan->fuzzers; fuzzer++) {
        bool paused = fuzzer->process && !is_unable_to_pause(fuzzer) && cores-- <= 0;
        if (paused || fuzzer->paused)
            set_paused(fuzzer, paused);
    }
}

int64_t fuzzer_group_cycles(FuzzerGroup *group)
{
    int64_t most = 0;
    for (Fuzzer *fuzzer = group->fuzzers; fuzzer < group->fuzzers + group->plan->fuzzers; fuzzer++) {
        afl_console_read(&fuzzer->console, fuzzer->log);
        most = MAX(most, cycles_finished(fuzzer));
    }
    return most;
}

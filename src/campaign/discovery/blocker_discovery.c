/*
 * A "survey" traces the solutions, the queues (`+cov` and newest first) and the seeds as you gave them. It ranks the
 * blockers and looks for guards. It remembers what it has traced, and no survey runs while nothing has changed.
 *
 * When it runs, and what it then queues:
 * - when the campaign stalls, in slices of 2 to 32 s, as the cores allow, until every input is traced: every blocker,
 *   up to the 5,000 highest ranked
 * - as soon as a solution arrives, and for the queue entries of the next 10 s: the blockers that are new, so a chain of
 *   checks does not wait for more stalls
 * - while the queue grows, on at most a tenth of a core: those that have stayed one-sided for as long as a stall
 * - at the start, with `--address`: the blockers there, even if solved or failed before; until it is reached, the eight
 *   nearest on the way
 */
#include "campaign/discovery/blocker_discovery.h"

#include <malloc.h>
#include <math.h>

#include "campaign/discovery/blocker_ages.h"
#include "campaign/discovery/campaign_aim.h"
#include "campaign/discovery/survey_request.h"
#include "common/base/backoff.h"
#include "common/base/duration.h"
#include "common/base/lists.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/records/aim_report.h"
#include "db/tables/store_blind_spots.h"
#include "db/tables/store_blockers.h"

/* Which blockers rank best changes as the queue grows, so those of earlier surveys would pile up. */
#define MOST_UNLISTED_BLOCKERS 500
#define FIRST_SLICE_SECONDS 2.0
#define LONGEST_SLICE_SECONDS 32.0
/* Loading, saving and ranking take longer as a campaign grows, and should stay a small part of a survey. */
#define SLICE_PER_OVERHEAD 3
#define PAUSE_PER_SECOND_SURVEYED 9 /* so routine surveys take a tenth of a core at most */
#define SURVEYS_PER_STALL 4
/*
 * The fuzzer's first queue entries after a solution lie behind that solution too, so surveys come more often for a
 * while.
 */
#define FOLLOW_UP_SECONDS 10.0
#define FOLLOW_UP_PAUSE_SECONDS 0.5
/* What the guard trials on one input may take grows from this with the campaign's age. In a stall it has no limit. */
#define FIRST_TRIAL_SECONDS 4.0
#define FIRST_RETRY_SECONDS 2.0
#define RETRY_BACKOFF ((BackoffRule){.first_seconds = FIRST_RETRY_SECONDS, .longest_seconds = 600, .growth = 2})

/* The campaign as a survey saw it. */
typedef struct {
    DiscoveryView view;
    uint64_t changes;
} Snapshot;

struct Discovery {
    const CampaignContext *context;
    BypassedGuards *guards;
    DiscoveryEvents events;
    StallRule rule;
    double least_pause;
    BlockerAges *ages;

    DiscoveryView view;    /* of the last step */
    bool due;              /* a survey waits for a core */
    SurveyRequest *survey; /* the running survey */
    Snapshot begun;        /* the campaign when that survey began */
    double began;          /* on the clock of the shares */
    bool for_address;      /* that survey is for --address */

    Snapshot last;   /* of the last ordinary survey that succeeded */
    bool unfinished; /* there was no such survey, or it left inputs untraced */
    bool stale;      /* as of the last step: a survey would learn something */
    double slice, pause_until;
    double last_trial_seconds; /* that the last survey could afford */
    double postponed_seconds;  /* of the cheapest guard trials that wait; 0 if none do */
    double last_seconds;       /* the whole duration of the last survey */
    double follow_up_until;    /* the end of the frequent surveys after a solution */

    bool address_pending; /* some goal of --address has not been reached yet */
    bool address_due;     /* and some traces have not been searched for it */
    GHashTable *forced;   /* the keys of the blockers that were queued for it */
    char *failure;        /* of the last survey; else NULL */
    Backoff backoff;
    double retry_at;
};

void discovery_forget(Discovery *discovery)
{
    g_clear_pointer(&discovery->survey, survey_request_free);
    blocker_ages_free(discovery->ages);
    discovery->ages = blocker_ages_new(discovery->rule);
    discovery->due = false;
    discovery->unfinished = true;
    discovery->last.changes = 0; /* the first survey of each build is urgent */
    discovery->slice = FIRST_SLICE_SECONDS;
    discovery->last_seconds = discovery->postponed_seconds = 0;
    discovery->pause_until = discovery->follow_up_until = discovery->retry_at = -INFINITY;
    discovery->address_pending = discovery->address_due = discovery->context->plan->address != NULL;
    g_hash_table_remove_all(discovery->forced);
    campaign_aim_forget(discovery->context->plan);
}

void discovery_set_rule(Discovery *discovery, StallRule rule)
{
    discovery->rule = rule;
    blocker_ages_set_rule(discovery->ages, rule);
    discovery->least_pause = isfinite(rule.seconds)
                                 ? rule.seconds / SURVEYS_PER_STALL
                                 : settings_number(discovery->context->settings, SETTING_STALL_POLL_INTERVAL);
}

Discovery *discovery_new(const CampaignContext *context, BypassedGuards *guards, StallRule rule, DiscoveryEvents events)
{
    Discovery *discovery = g_new(Discovery, 1);
    *discovery = (Discovery){.context = context, .guards = guards, .events = events, .last.view.solved = INT64_MAX};
    discovery->forced = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    discovery_forget(discovery);
    discovery_set_rule(discovery, rule);
    return discovery;
}

void discovery_free(Discovery *discovery)
{
    if (!discovery)
        return;
    survey_request_free(discovery->survey);
    blocker_ages_free(discovery->ages);
    g_hash_table_unref(discovery->forced);
    g_free(discovery->failure);
    g_free(discovery);
}

static double survey_seconds(const Discovery *discovery)
{
    return shares_seconds_since(discovery->context->shares, discovery->began, seconds_now());
}

static bool offer(const Discovery *discovery, const GPtrArray *blockers, bool force, const char *why, GError **error)
{
    unsigned added = 0;
    if (!store_blockers_offer(discovery->context->store, discovery->context->id, blockers, force, &added, error))
        return false;
    unsigned count = force ? blockers->len : added;
    if (count > 0) {
        json_object *fields = json_object_new_object();
        json_set_text(fields, "event", "queued");
        json_set_integer(fields, "blockers", count);
        log_fields(LEVEL_INFO, fields, "queued %u blocker%s %s", count, plural(count), why);
    }
    return true;
}

static bool queue_due(Discovery *discovery, Moment when, bool stalled, bool after_solution, GError **error)
{
    g_autoptr(GPtrArray) due = blocker_ages_due(discovery->ages, when, stalled);
    const char *why = after_solution ? "behind a solution" : stalled ? "for the stall" : "that stayed one-sided";
    if (due->len > 0 && !offer(discovery, due, false, why, error))
        return false;
    blocker_ages_mark_queued(discovery->ages, due);
    return true;
}

/* Each blocker is forced once in a run. Inputs that reach the place may show a blocker there only later. */
static bool take_at_address(Discovery *discovery, const SurveyResult *result, GError **error)
{
    bool is_reached = aim_report_is_complete(json_member(result->done, "aim"));
    g_autoptr(GPtrArray) fresh = g_ptr_array_new();
    each_of (Blocker, blocker, result->blockers)
        if (!g_hash_table_contains(discovery->forced, blocker->key))
            g_ptr_array_add(fresh, blocker);
    g_autofree char *why = g_strconcat(is_reached ? "at " : "on the way to ", discovery->context->plan->address, NULL);
    if (fresh->len > 0 && !offer(discovery, fresh, true, why, error))
        return false;
    each_of (const Blocker, blocker, fresh)
        g_hash_table_add(discovery->forced, g_strdup(blocker->key));
    discovery->address_pending = !is_reached || result->blockers->len == 0;
    discovery->address_due = result->blockers->len == 0 && json_integer(result->done, "remaining") > 0;
    return true;
}

static bool take_ordinary(Discovery *discovery, const SurveyResult *result, GError **error)
{
    const DiscoveryView *view = &discovery->begun.view;
    g_auto(GStrv) taken = json_texts(result->done, "taken");
    if (taken[0] && !store_blockers_mark_taken(discovery->context->store, discovery->context->id, taken, error))
        return false;
    if (!store_blockers_drop_unlisted(discovery->context->store, discovery->context->id, result->blockers,
                                      MOST_UNLISTED_BLOCKERS, error))
        return false;
    if (!store_blind_spots_set(discovery->context->store, discovery->context->id,
                               json_member(result->done, "blind_spots"), error))
        return false;
    if (view->solved > discovery->last.view.solved)
        discovery->follow_up_until = view->now.seconds + MIN(FOLLOW_UP_SECONDS, discovery->rule.seconds);
    bool after_solution = view->now.seconds < discovery->follow_up_until;
    blocker_ages_update(discovery->ages, result->blockers, view->now, after_solution);
    discovery->last = discovery->begun;
    discovery->unfinished = json_integer(result->done, "remaining") > 0;
    discovery->postponed_seconds = json_number(result->done, "postponed_seconds");
    discovery->address_due = discovery->address_pending;
    double least_pause = after_solution ? MIN(discovery->least_pause, FOLLOW_UP_PAUSE_SECONDS) : discovery->least_pause;
    discovery->pause_until = seconds_now() + MAX(least_pause, PAUSE_PER_SECOND_SURVEYED * survey_seconds(discovery));
    return queue_due(discovery, view->now, view->stalled, after_solution, error);
}

/* The same failure is reported once, and tried again less and less often. */
static void note_failure(Discovery *discovery, const GError *error)
{
    bool repeated = g_strcmp0(discovery->failure, error->message) == 0;
    log_fields(repeated ? LEVEL_DEBUG : LEVEL_WARNING, NULL,
               "cannot look for blockers, so the fuzzer goes on alone: %s", error->message);
    if (!discovery->failure)
        discovery->backoff.failures = 0;
    discovery->retry_at = seconds_now() + backoff_after_failure(&discovery->backoff, RETRY_BACKOFF);
    g_free(discovery->failure);
    discovery->failure = g_strdup(error->message);
}

static void log_survey(const Discovery *discovery, const SurveyResult *result)
{
    json_object *fields = json_object_new_object();
    json_set_text(fields, "event", "survey");
    json_set_number(fields, "seconds", survey_seconds(discovery));
    log_fields(LEVEL_DEBUG, fields, "survey: %u blockers; traced %d inputs, %d remain", result->blockers->len,
               (int)json_integer(result->done, "traced"), (int)json_integer(result->done, "remaining"));
}

static void on_survey_end(const SurveyResult *result, void *data)
{
    Discovery *discovery = data;
    SurveyRequest *survey = g_steal_pointer(&discovery->survey);
    g_autoptr(GError) error = result->error ? g_error_copy(result->error) : NULL;
    if (!error) {
        log_survey(discovery, result);
        campaign_aim_note(discovery->context, json_member(result->done, "aim"));
        if (!discovery->events.check_modules(json_object_object_get(result->done, "modules"), discovery->events.data))
            discovery->retry_at = seconds_now() + FIRST_RETRY_SECONDS;
        else if (bypass_offer(discovery->guards, json_object_object_get(result->done, "guards"), &error) &&
                 (discovery->for_address ? take_at_address(discovery, result, &error)
                                         : take_ordinary(discovery, result, &error)))
            g_clear_pointer(&discovery->failure, g_free);
    }
    if (error)
        note_failure(discovery, error);
    discovery->last_seconds = survey_seconds(discovery);
    double overhead = discovery->last_seconds - json_number(result->done, "tracing_seconds");
    discovery->slice =
        CLAMP(error ? 2 * discovery->slice : SLICE_PER_OVERHEAD * overhead, FIRST_SLICE_SECONDS, LONGEST_SLICE_SECONDS);
    survey_request_free(survey);
    malloc_trim(0); /* the list of a large queue is most of our memory */
    discovery->events.survey_ended(discovery->events.data);
}

static bool is_urgent(const Discovery *discovery, const DiscoveryView *view)
{
    bool solution_arrived = view->solved > discovery->last.view.solved;
    return solution_arrived || (view->stalled && (discovery->unfinished || !discovery->last.view.stalled));
}

static double affordable_trial_seconds(const Discovery *discovery)
{
    double age = discovery->view.now.seconds - discovery->context->shares->started;
    return discovery->view.stalled ? G_MAXFLOAT : FIRST_TRIAL_SECONDS + SHARES_UNPROVEN * age;
}

bool discovery_step(Discovery *discovery, const DiscoveryView *view, GError **error)
{
    const Observer *observer = discovery->context->observer;
    discovery->view = *view;
    discovery->due = false;
    if (discovery->survey || observer->changes == 0)
        return true;
    bool trials_are_due = discovery->postponed_seconds > 0 &&
                          discovery->postponed_seconds <= affordable_trial_seconds(discovery) &&
                          discovery->postponed_seconds > discovery->last_trial_seconds;
    discovery->stale = discovery->unfinished || trials_are_due || observer->changes != discovery->last.changes ||
                       view->solutions != discovery->last.view.solutions;
    if (!discovery->stale) {
        /* The last survey still holds. */
        discovery->last.view.stalled = view->stalled;
        if (!queue_due(discovery, view->now, view->stalled, false, error))
            return false;
    }
    bool wanted = discovery->address_due ||
                  (discovery->stale && (is_urgent(discovery, view) || view->now.seconds >= discovery->pause_until));
    discovery->due = wanted && view->now.seconds >= discovery->retry_at;
    return true;
}

static Demand demand(void *data)
{
    const Discovery *discovery = data;
    bool first = discovery->last.changes == 0;
    return (Demand){discovery->due || discovery->survey, discovery->survey != NULL,
                    first || discovery->address_due || is_urgent(discovery, &discovery->view), discovery->last_seconds};
}

static void grant(void *data, int cores)
{
    Discovery *discovery = data;
    if (cores == 0 || !discovery->due)
        return;
    discovery->due = false;
    discovery->for_address = discovery->address_due;
    discovery->begun = (Snapshot){discovery->view, discovery->context->observer->changes};
    discovery->begun.view.now.seconds = seconds_now();
    discovery->began = discovery->context->shares->clock;
    g_auto(GStrv) enforced = bypass_enforced_keys(discovery->guards);
    discovery->last_trial_seconds = affordable_trial_seconds(discovery);
    SurveyOptions options = {.enforced_guards = enforced,
                             .solutions = discovery->view.solutions,
                             .notes_aim = discovery->address_pending,
                             .is_aimed = discovery->for_address,
                             .seconds = discovery->slice,
                             .trial_seconds = discovery->last_trial_seconds,
                             .func = on_survey_end,
                             .data = discovery};
    g_autoptr(GError) error = NULL;
    if (!(discovery->survey = survey_request_start(discovery->context, &options, &error)))
        note_failure(discovery, error);
}

CoreConsumer discovery_core_consumer(Discovery *discovery)
{
    return (CoreConsumer){demand, grant, .data = discovery};
}

double discovery_deadline(const Discovery *discovery)
{
    if (discovery->survey || discovery->due)
        return INFINITY;
    double now = seconds_now();
    if (discovery->retry_at > now)
        return discovery->retry_at;
    if (discovery->stale)
        return discovery->pause_until;
    double deadline = blocker_ages_deadline(discovery->ages);
    return now < discovery->follow_up_until ? MIN(deadline, now + FOLLOW_UP_PAUSE_SECONDS) : deadline;
}

#include "campaign/discovery/blocker_discovery.h"

#include <malloc.h>
#include <math.h>

#include "campaign/discovery/blocker_ages.h"
#include "campaign/discovery/survey_request.h"
#include "common/base/duration.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "db/tables/store_blockers.h"

#define FIRST_SLICE_SECONDS 2.0
#define LONGEST_SLICE_SECONDS 32.0
/* Loading, saving and ranking take longer as a campaign grows, and should stay a small part of a survey. */
#define SLICE_PER_OVERHEAD 3
#define REST_PER_SECOND_SURVEYED 9 /* so routine surveys take a tenth of a core at most */
#define SURVEYS_PER_STALL 4
/* The fuzzer's first finds after a solution lie behind that solution too, and are looked for more often. */
#define WAKE_SECONDS 10.0
#define WAKE_REST_SECONDS 0.5
#define FIRST_RETRY_SECONDS 2.0
#define LONGEST_RETRY_SECONDS 600.0

/* The campaign as a survey saw it. */
typedef struct {
    ScoutView view;
    uint64_t changes;
} Snapshot;

struct Scout {
    const CampaignContext *context;
    Guards *guards;
    ScoutEvents events;
    StallRule rule;
    double least_rest;
    Suspects *suspects;

    ScoutView view;        /* of the last step */
    bool due;              /* a survey waits for a core */
    SurveyRequest *survey; /* the running one */
    Snapshot begun;        /* of that one */
    bool forcing;          /* it is for --address */

    Snapshot last;   /* of the last ordinary survey that succeeded */
    bool unfinished; /* there was none, or it left inputs untraced */
    bool stale;      /* as of the last step: a survey would learn something */
    double slice, rest_until;
    double last_seconds; /* that the last survey took in all */
    double wake_until;   /* of the last solution */

    bool must_force; /* --address has not been found yet */
    bool may_force;  /* and there are traces in which it was not looked for */
    bool warned_force;
    char *failure; /* of the last survey; else NULL */
    double retry_delay, retry_at;
};

void scout_forget(Scout *scout)
{
    g_clear_pointer(&scout->survey, survey_request_free);
    suspects_free(scout->suspects);
    scout->suspects = suspects_new(scout->rule);
    scout->due = false;
    scout->unfinished = true;
    scout->slice = FIRST_SLICE_SECONDS;
    scout->last_seconds = 0;
    scout->rest_until = scout->wake_until = scout->retry_at = -INFINITY;
    scout->must_force = scout->may_force = scout->context->plan->address != NULL;
}

void scout_set_rule(Scout *scout, StallRule rule)
{
    scout->rule = rule;
    suspects_set_rule(scout->suspects, rule);
    scout->least_rest = isfinite(rule.seconds) ? rule.seconds / SURVEYS_PER_STALL
                                               : settings_number(scout->context->settings, SETTING_STALL_POLL_INTERVAL);
}

Scout *scout_new(const CampaignContext *context, Guards *guards, StallRule rule, ScoutEvents events)
{
    Scout *scout = g_new(Scout, 1);
    *scout = (Scout){.context = context, .guards = guards, .events = events, .last.view.solved = INT64_MAX};
    scout_forget(scout);
    scout_set_rule(scout, rule);
    return scout;
}

void scout_free(Scout *scout)
{
    if (!scout)
        return;
    survey_request_free(scout->survey);
    suspects_free(scout->suspects);
    g_free(scout->failure);
    g_free(scout);
}

static bool offer(const Scout *scout, const GPtrArray *blockers, bool force, const char *why, GError **error)
{
    unsigned added = 0;
    if (!store_blockers_offer(scout->context->store, scout->context->id, blockers, force, &added, error))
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

static bool queue_due(Scout *scout, Moment when, bool stalled, bool after_solution, GError **error)
{
    g_autoptr(GPtrArray) due = suspects_due(scout->suspects, when, stalled);
    const char *why = after_solution ? "behind a solution" : stalled ? "for the stall" : "that stayed one-sided";
    if (due->len > 0 && !offer(scout, due, false, why, error))
        return false;
    suspects_mark_queued(scout->suspects, due);
    return true;
}

static bool take_forced(Scout *scout, const SurveyResult *result, GError **error)
{
    const char *address = scout->context->plan->address;
    bool found = result->blockers->len > 0;
    scout->may_force = !found && json_integer(result->done, "remaining") > 0;
    if (!found && !scout->may_force && !scout->warned_force) {
        log_warning("no input is blocked at %s yet; it will be forced as soon as one is", address);
        scout->warned_force = true;
    }
    g_autofree char *why = g_strdup_printf("at %s", address);
    if (found && !offer(scout, result->blockers, true, why, error))
        return false;
    scout->must_force = !found;
    return true;
}

static bool take_ordinary(Scout *scout, const SurveyResult *result, GError **error)
{
    const ScoutView *view = &scout->begun.view;
    g_auto(GStrv) taken = json_texts(result->done, "taken");
    if (taken[0] && !store_blockers_mark_taken(scout->context->store, scout->context->id, taken, error))
        return false;
    if (view->solved > scout->last.view.solved)
        scout->wake_until = view->now.seconds + MIN(WAKE_SECONDS, scout->rule.seconds);
    bool after_solution = view->now.seconds < scout->wake_until;
    suspects_update(scout->suspects, result->blockers, view->now, after_solution);
    scout->last = scout->begun;
    scout->unfinished = json_integer(result->done, "remaining") > 0;
    scout->may_force = scout->must_force;
    double now = seconds_now();
    double least_rest = after_solution ? MIN(scout->least_rest, WAKE_REST_SECONDS) : scout->least_rest;
    scout->rest_until = now + MAX(least_rest, REST_PER_SECOND_SURVEYED * (now - view->now.seconds));
    return queue_due(scout, view->now, view->stalled, after_solution, error);
}

/* The same failure is reported once, and tried again less and less often. */
static void note_failure(Scout *scout, const GError *error)
{
    bool repeated = g_strcmp0(scout->failure, error->message) == 0;
    log_fields(repeated ? LEVEL_DEBUG : LEVEL_WARNING, NULL, "cannot look for blockers, so afl-fuzz goes on alone: %s",
               error->message);
    scout->retry_delay = scout->failure ? MIN(2 * scout->retry_delay, LONGEST_RETRY_SECONDS) : FIRST_RETRY_SECONDS;
    scout->retry_at = seconds_now() + scout->retry_delay;
    g_free(scout->failure);
    scout->failure = g_strdup(error->message);
}

static void log_survey(const Scout *scout, const SurveyResult *result)
{
    json_object *fields = json_object_new_object();
    json_set_text(fields, "event", "survey");
    json_set_number(fields, "seconds", seconds_now() - scout->begun.view.now.seconds);
    log_fields(LEVEL_DEBUG, fields, "survey: %u blockers; traced %d inputs, %d remain", result->blockers->len,
               (int)json_integer(result->done, "traced"), (int)json_integer(result->done, "remaining"));
}

static void on_survey_end(const SurveyResult *result, void *data)
{
    Scout *scout = data;
    SurveyRequest *survey = g_steal_pointer(&scout->survey);
    g_autoptr(GError) error = result->error ? g_error_copy(result->error) : NULL;
    if (!error) {
        log_survey(scout, result);
        if (!scout->events.check_modules(json_object_object_get(result->done, "modules"), scout->events.data))
            scout->retry_at = seconds_now() + FIRST_RETRY_SECONDS;
        else if (guards_offer(scout->guards, json_object_object_get(result->done, "guards"), &error) &&
                 (scout->forcing ? take_forced(scout, result, &error) : take_ordinary(scout, result, &error)))
            g_clear_pointer(&scout->failure, g_free);
    }
    if (error)
        note_failure(scout, error);
    scout->last_seconds = seconds_now() - scout->begun.view.now.seconds;
    double overhead = scout->last_seconds - json_number(result->done, "tracing_seconds");
    scout->slice =
        CLAMP(error ? 2 * scout->slice : SLICE_PER_OVERHEAD * overhead, FIRST_SLICE_SECONDS, LONGEST_SLICE_SECONDS);
    survey_request_free(survey);
    malloc_trim(0); /* the list of a large queue is most of our memory */
    scout->events.survey_ended(scout->events.data);
}

static bool is_urgent(const Scout *scout, const ScoutView *view)
{
    bool solution_arrived = view->solved > scout->last.view.solved;
    return solution_arrived || (view->stalled && (scout->unfinished || !scout->last.view.stalled));
}

bool scout_step(Scout *scout, const ScoutView *view, GError **error)
{
    const Observer *observer = scout->context->observer;
    scout->view = *view;
    scout->due = false;
    if (scout->survey || observer->changes == 0)
        return true;
    scout->stale =
        scout->unfinished || observer->changes != scout->last.changes || view->solutions != scout->last.view.solutions;
    if (!scout->stale) {
        /* The last survey still holds. */
        scout->last.view.stalled = view->stalled;
        if (!queue_due(scout, view->now, view->stalled, false, error))
            return false;
    }
    bool wanted =
        scout->may_force || (scout->stale && (is_urgent(scout, view) || view->now.seconds >= scout->rest_until));
    scout->due = wanted && view->now.seconds >= scout->retry_at;
    return true;
}

static Demand demand(void *data)
{
    const Scout *scout = data;
    bool first = scout->last.changes == 0;
    return (Demand){scout->due || scout->survey, scout->survey != NULL,
                    first || scout->may_force || is_urgent(scout, &scout->view), scout->last_seconds};
}

static void grant(void *data, int seats)
{
    Scout *scout = data;
    if (seats == 0 || !scout->due)
        return;
    scout->due = false;
    scout->forcing = scout->may_force;
    scout->begun = (Snapshot){scout->view, scout->context->observer->changes};
    scout->begun.view.now.seconds = seconds_now();
    g_auto(GStrv) closed = guards_closed_keys(scout->guards);
    SurveyOrder order = {.closed_guards = closed,
                         .solutions = scout->view.solutions,
                         .address = scout->forcing ? scout->context->plan->address : NULL,
                         .seconds = scout->slice,
                         .func = on_survey_end,
                         .data = scout};
    g_autoptr(GError) error = NULL;
    if (!(scout->survey = survey_request_start(scout->context, &order, &error)))
        note_failure(scout, error);
}

Contender scout_contender(Scout *scout)
{
    return (Contender){demand, grant, .data = scout};
}

double scout_deadline(const Scout *scout)
{
    if (scout->survey || scout->due)
        return INFINITY;
    double now = seconds_now();
    if (scout->retry_at > now)
        return scout->retry_at;
    if (scout->stale)
        return scout->rest_until;
    double deadline = suspects_deadline(scout->suspects);
    return now < scout->wake_until ? MIN(deadline, now + WAKE_REST_SECONDS) : deadline;
}

#include "campaign/setup/target_probe.h"

#include <sys/stat.h>

#include "campaign/afl/afl_instance.h"
#include "common/base/corpus.h"
#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/log.h"
#include "common/job/job.h"

#define PROBE_SECONDS 1
#define OUT_OF_TIME_SECONDS 4 /* a refusal that takes longer is for want of time */

static char **list_inputs(const Plan *plan)
{
    if (plan->seeds || plan->corpus)
        return corpus_list(plan->seeds ? plan->seeds : plan->corpus, NULL);
    g_auto(GStrv) instances = afl_instances(plan->output);
    g_autofree char *queue = instances[0] ? g_build_filename(instances[0], "queue", NULL) : NULL;
    return queue ? corpus_list(queue, NULL) : NULL;
}

static char *smallest_input(const Plan *plan)
{
    g_auto(GStrv) inputs = list_inputs(plan);
    const char *smallest = NULL;
    off_t least = 0;
    for (char **input = inputs; input && *input; input++) {
        struct stat status;
        if (stat(*input, &status) == 0 && (!smallest || status.st_size < least)) {
            smallest = *input;
            least = status.st_size;
        }
    }
    return g_strdup(smallest);
}

bool probe_target(const Plan *plan, bool *interrupted, GError **error)
{
    g_autofree char *input = smallest_input(plan);
    if (!input)
        return true;
    g_autoptr(json_object) request =
        job_request_new("survey", target_to_json(plan->target), (char *[]){input, NULL}, PROBE_SECONDS);
    json_set_integer(request, "limit", 1);
    plan_add_aim(plan, request);
    g_autoptr(json_object) done = NULL;
    g_autoptr(GError) cause = NULL;
    double started = seconds_now();
    if (job_run(request, NULL, NULL, &done, &cause)) {
        *interrupted = !done;
        if (json_member(done, "aim") && json_object_object_length(json_member(done, "aim")) == 0)
            log_warning("%s is in no library that the target has loaded so far; aafl keeps looking", plan->address);
        return true;
    }
    /* A target that ran out of time may only be slow to start. If it hangs, afl-fuzz will refuse it. Looking
     * for an address in a large program takes its own time. */
    bool refused = g_error_matches(cause, AAFL_ERROR, AAFL_ERROR_USAGE) &&
                   (seconds_now() < started + OUT_OF_TIME_SECONDS || plan->address);
    return !refused || fail_usage(error, "%s", cause->message);
}

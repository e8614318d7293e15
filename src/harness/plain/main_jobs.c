#include "harness/plain/main_jobs.h"

#include <math.h>

#include "harness/api/name_words.h"
#include "harness/plain/call_purposes.h"
#include "harness/plain/example_usage.h"
#include "harness/plain/job_steps.h"

#define MOST_JOBS 6
#define MOST_STREAMS 3 /* further jobs, which take little time to validate */
#define LEAST_BRANCHES 12
#define LEAST_SHARE 0.03     /* of the largest job */
#define LEAST_OWN_SHARE 0.15 /* of what a job reaches, that no other may */
#define LATER_WEIGHT 0.6     /* of code that only the calls after the reader reach, unless those do the reading */
#define PARTIAL_WEIGHT 0.3
#define SECOND_WEIGHT 0.2 /* of code that another job reaches through another part of the interface */

typedef struct {
    const Function *reader;
    const Kind *kind; /* of its stream, or of the object that the caller declares for it; else NULL */
    double *weights;  /* for each node of the call graph; 0 for those that it does not reach */
    double preference, branches;
    bool is_in_memory, is_round_trip, is_partial;
} Job;

static void job_free(void *job)
{
    g_free(((Job *)job)->weights);
    g_free(job);
}

static void add_reach(Job *job, const Function *function, double weight)
{
    for (guint i = 0; i < function->reached->len; i++) {
        double *known = &job->weights[g_array_index(function->reached, int, i)];
        *known = MAX(*known, weight);
    }
}

/* The caller of such a reader does half of the job, in callbacks or in further calls. */
static bool is_partial(const Function *reader, const Arg *input)
{
    bool has_no_result = reader->result.base == BASE_VOID && reader->result.depth == 0;
    return (words_have(reader->words, "continue update") && !purpose_continues(reader)) ||
           (purpose_writes(reader) && input->partner && input->partner->type.depth > 0) ||
           (has_no_result && reader->subject && !purpose_attaches_input(reader));
}

/* Among the ways into the same code, the best takes memory, is the one that the library's own code takes, and is short.
 */
static double preference_for(const Api *api, const Function *reader, const Arg *input)
{
    double form = input->role == ROLE_OBJECT                    ? 1.3
                  : input->role == ROLE_BYTES && input->partner ? 1
                  : input->role <= ROLE_CONTAINER               ? 0.85
                  : input->role == ROLE_FILE                    ? 0.75
                  : input->role == ROLE_CALLBACK                ? 0.8
                                                                : 0.65;
    double use = reader->is_helper ? 0.7 : 1 + 0.03 * MIN(log2(1 + usage_count(api, reader)), 5);
    return form * use * (function_has_role(reader, ROLE_FLAGS) ? 1.05 : 1) * pow(0.99, reader->args->len);
}

static Job *job_new(const Api *api, const GPtrArray *twins, const Function *reader, const Arg *input)
{
    g_autoptr(GPtrArray) inverses = purpose_inverses(api, reader);
    Job *job = g_new(Job, 1);
    *job = (Job){.reader = reader,
                 .weights = g_new0(double, json_count(api->nodes) + 1),
                 .preference = preference_for(api, reader, input),
                 .is_in_memory = input->role <= ROLE_CONTAINER || input->role == ROLE_OBJECT,
                 .is_partial = is_partial(reader, input),
                 .is_round_trip = inverses->len > 0 && input->role == ROLE_BYTES && !reader->subject};
    job->is_in_memory &= input->role != ROLE_PATH;
    job->kind = reader->subject && (purpose_continues(reader) || kind_is_declared(reader->subject->kind))
                    ? reader->subject->kind
                    : NULL;
    add_reach(job, reader, 1);
    const Kind *kind = function_product(reader) ? function_product(reader)
                       : reader->subject        ? reader->subject->kind
                                                : NULL;
    each_of (Function, function, kind && !purpose_writes(reader) && input->role != ROLE_OBJECT ? api->functions : NULL)
        if (function->subject && g_str_equal(function->subject->kind->key, kind->key) &&
            !function_has_role(function, ROLE_BYTES) && !function_has_role(function, ROLE_PATH) &&
            purpose_uses(function) && !purposes_differ(twins, reader, function) && !purpose_writes(function))
            add_reach(job, function, words_have(function->words, "read* parse* decode*") ? 1 : LATER_WEIGHT);
    return job;
}

static bool is_same_interface(const Job *first, const Job *second)
{
    return g_str_equal(first->reader->header, second->reader->header) &&
           first->is_round_trip == second->is_round_trip && first->kind == second->kind;
}

static double new_branches(const Job *job, const double *branches, size_t count, const GPtrArray *chosen)
{
    double sum = 0;
    for (size_t node = 0; node < count; node++) {
        double weight = job->weights[node];
        each_of (Job, other, weight > 0 ? chosen : NULL)
            if (other->weights[node] > 0)
                weight = MIN(weight, job->is_in_memory && !job->reader->is_helper && !is_same_interface(job, other)
                                         ? SECOND_WEIGHT
                                         : 0);
        sum += weight * branches[node];
    }
    return sum;
}

/* A file may be opened for writing without the name saying so, as the functions on its side of the library show. */
static bool opens_for_writing(const Api *api, const GPtrArray *twins, const Function *opener)
{
    const Kind *kind = opener->made;
    int balance = 0;
    each_of (Function, function, kind ? api->functions : NULL)
        if (function->subject && g_str_equal(function->subject->kind->key, kind->key) && purpose_writes(function))
            balance +=
                purposes_differ(twins, opener, function) ? -1 : words_shared(opener->words, function->words, "") > 1;
    bool has_twin = false;
    each_of (Function, function, balance > 0 ? api->functions : NULL)
        has_twin |=
            function->made && g_str_equal(function->made->key, kind->key) && purposes_differ(twins, opener, function);
    return has_twin;
}

static GPtrArray *possible_jobs(const Api *api)
{
    GPtrArray *jobs = g_ptr_array_new_with_free_func(job_free);
    g_autoptr(GPtrArray) twins = purpose_twin_words(api);
    each_of (Function, function, api->functions) {
        const Arg *input = purpose_input(function);
        if (input && !opens_for_writing(api, twins, function))
            g_ptr_array_add(jobs, job_new(api, twins, function, input));
    }
    return jobs;
}

static guint other_than_streams(const GPtrArray *jobs)
{
    guint count = 0;
    each_of (Job, job, jobs)
        count += !purpose_continues(job->reader);
    return count;
}

json_object *main_jobs_choose(const Api *api, const GPtrArray *known)
{
    json_object *targets = json_object_new_array();
    size_t count = json_count(api->nodes);
    g_autofree double *branches = g_new0(double, count + 1);
    json_each (node, api->nodes)
        branches[node_index] = (double)json_integer(node, "branches");
    g_autoptr(GPtrArray) jobs = possible_jobs(api), chosen = g_ptr_array_new(), tried = g_ptr_array_new();
    double least = LEAST_BRANCHES;
    each_of (Job, job, jobs) {
        job->branches = new_branches(job, branches, count, NULL);
        if (list_has(known, job->reader)) {
            least = MAX(least, LEAST_SHARE * job->branches);
            g_ptr_array_add(chosen, job);
        }
    }
    while (other_than_streams(chosen) < MOST_JOBS && chosen->len < MOST_JOBS + MOST_STREAMS) {
        Job *best = NULL;
        double best_value = 0, best_branches = 0;
        each_of (Job, job, jobs) {
            double gain = list_has(tried, job) ? 0 : new_branches(job, branches, count, chosen);
            /* The first job is the usual way in. */
            double value = gain * job->preference *
                           (chosen->len == 0 ? job->is_partial || job->kind ? PARTIAL_WEIGHT : 1 : !job->is_partial);
            if (gain >= MAX(least, LEAST_OWN_SHARE * job->branches) && value > best_value) {
                best = job;
                best_branches = gain;
                best_value = value;
            }
        }
        if (!best)
            break;
        g_ptr_array_add(tried, best);
        g_autoptr(PlainPlan) plan = job_plan(api, NULL, best->reader, true);
        if (!plan)
            continue;
        least = MAX(least, LEAST_SHARE * best_branches);
        g_ptr_array_add(chosen, best);
        json_object *target = json_append_map(targets);
        g_autofree char *why = g_strdup_printf("it starts a main job, with %.0f branches within reach", best_branches);
        json_set_text(target, "target_id", best->reader->id);
        json_set_text(target, "why", why);
    }
    return targets;
}

#include "solverd/trial.h"

#include "base/files.h"
#include "base/lists.h"
#include "base/scratch.h"
#include "blocker/job.h"
#include "store/claims.h"

#define TRIAL_SECONDS 10

struct Trial {
    GPtrArray *samples;
    char *directory;
    Job *job;
    GPtrArray *reached; /* of the samples */
    TrialFunc on_end;
    void *data;
};

static void on_result(const char *kind, json_object *value, void *data)
{
    Trial *trial = data;
    g_autoptr(Blocker) met = g_str_equal(kind, "blocker") ? blocker_from_json(value) : NULL;
    each_of (const Claim, sample, met ? trial->samples : NULL)
        if (sample->blocker && met->address == sample->blocker->address &&
            g_strcmp0(met->module_hash, sample->blocker->module_hash) == 0)
            list_include(trial->reached, sample);
}

/* One that has failed before may be out of reach on any host, and must not keep this one away for ever. */
static bool has_passed(const Trial *trial, const json_object *done)
{
    bool any = false;
    each_of (const Claim, sample, trial->samples) {
        bool reached = list_has(trial->reached, sample) ||
                       (sample->blocker && json_has_text(json_member(done, "taken"), sample->blocker->key));
        if (!reached && !sample->retry && json_integer(done, "remaining") == 0)
            return false;
        any |= reached;
    }
    return any;
}

static void on_end(json_object *done, const GError *error, void *data)
{
    const Trial *trial = data;
    g_autofree char *obstacle =
        g_strdup_printf("it does not run here as on its own host (%s). Name the files that it reads in the campaign's "
                        "TARGET_DATA_FILES, and check that this processor has the instructions that it uses",
                        error ? error->message : "its inputs do not reach their blockers");
    trial->on_end(has_passed(trial, done) ? NULL : obstacle, trial->data);
}

Trial *trial_start(sd_event *loop, json_object *target, GPtrArray *samples, TrialFunc func, void *data, GError **error)
{
    g_autoptr(Trial) trial = g_new(Trial, 1);
    *trial = (Trial){samples, scratch_make(error), .reached = g_ptr_array_new(), .on_end = func, .data = data};
    if (!trial->directory)
        return NULL;
    g_autoptr(json_object) request =
        job_request_new("survey", json_object_get(target), (char *[]){NULL}, TRIAL_SECONDS);
    each_of (const Claim, sample, samples) {
        g_autofree char *path = g_strdup_printf("%s/input-%u", trial->directory, sample_index);
        if (!write_bytes(path, sample->input, error))
            return NULL;
        json_append_text(json_list(request, "inputs"), path);
        if (sample->blocker)
            json_append_text(json_list(request, "known"), sample->blocker->key);
    }
    trial->job = job_start(loop, request, on_result, on_end, trial, error);
    return trial->job ? g_steal_pointer(&trial) : NULL;
}

void trial_free(Trial *trial)
{
    if (!trial)
        return;
    job_free(trial->job);
    scratch_free(trial->directory);
    g_ptr_array_unref(trial->samples);
    g_ptr_array_unref(trial->reached);
    g_free(trial);
}

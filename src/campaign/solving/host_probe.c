#include "campaign/solving/host_probe.h"

#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/scratch.h"
#include "common/job/job.h"
#include "db/tables/store_claims.h"

#define PROBE_SECONDS 10

struct HostProbe {
    GPtrArray *samples;
    char *directory;
    Job *job;
    GPtrArray *reached; /* of the samples */
    HostProbeFunc on_end;
    void *data;
};

static void on_result(const char *kind, json_object *value, void *data)
{
    HostProbe *probe = data;
    g_autoptr(Blocker) met = g_str_equal(kind, "blocker") ? blocker_from_json(value) : NULL;
    each_of (const Claim, sample, met ? probe->samples : NULL)
        if (sample->blocker && met->address == sample->blocker->address &&
            g_strcmp0(met->module_hash, sample->blocker->module_hash) == 0)
            list_include(probe->reached, sample);
}

/* A blocker that has failed before may be out of reach on any host, and must not keep this host away for ever. */
static bool has_passed(const HostProbe *probe, const json_object *done)
{
    bool any = false;
    each_of (const Claim, sample, probe->samples) {
        bool reached = list_has(probe->reached, sample) ||
                       (sample->blocker && json_has_text(json_member(done, "taken"), sample->blocker->key));
        if (!reached && !sample->retry && json_integer(done, "remaining") == 0)
            return false;
        any |= reached;
    }
    return any;
}

static void on_end(json_object *done, const GError *error, void *data)
{
    const HostProbe *probe = data;
    g_autofree char *obstacle =
        g_strdup_printf("it does not run here as on its own host (%s). Name the files that it reads in the campaign's "
                        "TARGET_DATA_FILES and its variables in TARGET_ENV_NAMES, and check that this processor has "
                        "the instructions that it uses",
                        error ? error->message : "its inputs do not reach their blockers");
    probe->on_end(has_passed(probe, done) ? NULL : obstacle, probe->data);
}

HostProbe *host_probe_start(sd_event *loop, json_object *target, GPtrArray *samples, HostProbeFunc func, void *data,
                            GError **error)
{
    g_autoptr(HostProbe) probe = g_new(HostProbe, 1);
    *probe = (HostProbe){samples, scratch_make(error), .reached = g_ptr_array_new(), .on_end = func, .data = data};
    if (!probe->directory)
        return NULL;
    g_autoptr(json_object) request =
        job_request_new("survey", json_object_get(target), (char *[]){NULL}, PROBE_SECONDS);
    each_of (const Claim, sample, samples) {
        g_autofree char *path = g_strdup_printf("%s/input-%u", probe->directory, sample_index);
        if (!write_bytes(path, sample->input, error))
            return NULL;
        json_append_text(json_list(request, "inputs"), path);
        if (sample->blocker)
            json_append_text(json_list(request, "known"), sample->blocker->key);
    }
    probe->job = job_start(loop, request, on_result, on_end, probe, error);
    return probe->job ? g_steal_pointer(&probe) : NULL;
}

void host_probe_free(HostProbe *probe)
{
    if (!probe)
        return;
    job_free(probe->job);
    scratch_free(probe->directory);
    g_ptr_array_unref(probe->samples);
    g_ptr_array_unref(probe->reached);
    g_free(probe);
}

#include "harness/plain/step_trial.h"

#include <stdio.h>
#include <string.h>

#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/spawn/sandbox.h"
#include "harness/library/library_seeds.h"
#include "harness/library/toolchain.h"
#include "harness/plain/plain_source.h"
#include "harness/records/harness_record.h"

#define MOST_ATTEMPTS 5
#define SAMPLE_MILLISECONDS 400
#define SILENCE_SECONDS 30
#define REPORT_SECONDS 20
#define MOST_SAMPLE_BYTES (1 << 20)

G_STATIC_ASSERT(sizeof(((PlainRequest *)NULL)->variants[0]) == VARIANT_KINDS);

static bool mark_unfit(const PlainSource *source, const char *output)
{
    g_autoptr(GPtrArray) failed = g_ptr_array_new();
    text_each_match (match, output, "trial\\.cc?:(\\d+):(?:\\d+: error| undefined)") {
        g_autofree char *line = g_match_info_fetch(match, 1);
        g_ptr_array_extend_and_steal(failed, plain_source_steps_needing(source, (int)g_ascii_strtoll(line, NULL, 10)));
    }
    bool has_marked = false;
    each_of (Step, step, failed) {
        if (step->is_unfit)
            continue;
        log_debug("the step %s does not compile", step->key);
        /* The first constructor may do without the others. */
        if (step->variants[VARIANT_CALL]->len > 1)
            g_ptr_array_set_size(step->variants[VARIANT_CALL], 1);
        else if (step->role == STEP_CORE)
            continue;
        else
            step->is_unfit = true;
        has_marked = true;
    }
    return has_marked;
}

static bool compile(PlainTrial *trial, char **output, GError **error)
{
    g_autofree char *object = g_strconcat(trial->program, ".o", NULL);
    for (int attempt = 1;; attempt++) {
        g_autoptr(PlainSource) source = plain_source_new(trial->plan, true);
        g_autofree char *compiled = NULL, *linked = NULL;
        if (!write_text(trial->source, source->text, error))
            return false;
        bool is_built =
            toolchain_compile(trial->build, trial->source, object,
                              WORDS(TOOLCHAIN_STRICT, "-O0", "-fno-sanitize=fuzzer-no-link"), &compiled, NULL) &&
            toolchain_link(trial->build, WORDS(object, "-fsanitize=fuzzer"), trial->program, &linked, NULL);
        remove(object);
        if (is_built)
            return true;
        if (attempt == MOST_ATTEMPTS || !mark_unfit(source, linked ? linked : compiled)) {
            *output = g_strdup(linked ? linked : compiled);
            return false;
        }
    }
}

PlainTrial *plain_trial_new(PlainPlan *plan, json_object *build, const char *directory, const char *scratch,
                            char **output, GError **error)
{
    g_autoptr(PlainTrial) trial = g_new(PlainTrial, 1);
    *trial = (PlainTrial){.plan = plan,
                          .build = build,
                          .source = path_join(directory, plan->api->cxx ? "trial.cc" : "trial.c"),
                          .program = path_join(directory, "trial"),
                          .scratch = scratch,
                          .samples = g_ptr_array_new(),
                          .rounds = PLAIN_ROUNDS};
    return compile(trial, output, error) ? g_steal_pointer(&trial) : NULL;
}

void plain_trial_free(PlainTrial *trial)
{
    if (!trial)
        return;
    child_free(trial->server);
    remove(trial->program);
    g_ptr_array_unref(trial->samples);
    g_free(trial->program);
    g_free(trial->source);
    g_free(trial);
}

bool plain_trial_set_samples(PlainTrial *trial, GPtrArray *samples, GError **error)
{
    g_clear_pointer(&trial->server, child_free);
    g_ptr_array_unref(trial->samples);
    trial->samples = samples;
    g_ptr_array_set_size(samples, (int)MIN(samples->len, PLAIN_MOST_SAMPLES));
    memset(trial->uses, 0, sizeof trial->uses);
    memset(trial->uses, 1, samples->len);
    g_autofree char *directory = path_join(trial->scratch, "samples");
    if (!seeds_make_folder(directory, error))
        return false;
    each_of (GBytes, sample, samples) {
        g_autofree char *path = g_strdup_printf("%s/%u", directory, sample_index);
        gsize size;
        const char *data = g_bytes_get_data(sample, &size);
        if (!g_file_set_contents_full(path, data ? data : "", (gssize)size, G_FILE_SET_CONTENTS_NONE, 0644, error))
            return false;
    }
    return true;
}

static PlainRequest request_for(const PlainTrial *trial, const Step *watched)
{
    PlainRequest request = {.rounds = trial->rounds,
                            .watched = watched->index,
                            .milliseconds = SAMPLE_MILLISECONDS,
                            .total_milliseconds = trial->milliseconds};
    g_autoptr(GPtrArray) alternatives = plan_alternatives(trial->plan);
    const Step *taken = step_alternative(watched);
    taken = taken || alternatives->len == 0 ? taken : alternatives->pdata[0];
    each_of (Step, step, trial->plan->steps) {
        request.on[step_index] = step->rank && (!step->is_alternative || step == taken);
        memcpy(request.variants[step_index], step->chosen, sizeof step->chosen);
    }
    memcpy(request.samples, trial->uses, sizeof request.samples);
    return request;
}

static Child *spawn(const PlainTrial *trial, char *const *env, const ChildOptions *options)
{
    Sandbox sandbox = {.writable = WORDS(trial->scratch),
                       .readable =
                           WORDS(json_text(trial->build, "work"), json_text(trial->build, "directory"), trial->program),
                       .env = env};
    return sandbox_spawn(&sandbox, options, NULL);
}

#define QUIET                                                                                                          \
    "LLVM_PROFILE_FILE=/dev/null",                                                                                     \
        "ASAN_OPTIONS=symbolize=0:malloc_context_size=0:quarantine_size_mb=4:detect_leaks=0",                          \
        "MSAN_OPTIONS=symbolize=0", HARNESS_UBSAN_IS_BRIEF ":symbolize=0"

bool plain_trial_run(PlainTrial *trial, const Step *watched, bool keeps, PlainReply *reply)
{
    PlainRequest request = request_for(trial, watched);
    request.keeps = keeps;
    if (!trial->server)
        trial->server = spawn(trial, WORDS(QUIET, "PLAIN_SERVES=1"),
                              &(ChildOptions){.argv = WORDS(trial->program), .in = CHILD_PIPE, .out = CHILD_PIPE});
    /* The library may have written over anything in its process. */
    if (!trial->server || !child_send(trial->server, &request, sizeof request, SILENCE_SECONDS) ||
        !child_receive(trial->server, reply, sizeof *reply, SILENCE_SECONDS) || reply->ending > PLAIN_EXCESSIVE ||
        reply->sample >= trial->samples->len) {
        g_clear_pointer(&trial->server, child_free);
        *reply = (PlainReply){.ending = PLAIN_CRASHED};
    }
    return reply->ending == PLAIN_PASSED;
}

static bool save_request(const PlainTrial *trial, const Step *watched, int round)
{
    PlainRequest request = request_for(trial, watched);
    request.round = round;
    g_autofree char *path = path_join(trial->scratch, "request");
    g_autoptr(GBytes) bytes = g_bytes_new(&request, sizeof request);
    return write_bytes(path, bytes, NULL);
}

GPtrArray *plain_trial_fuzz(PlainTrial *trial, double seconds)
{
    g_autofree char *found = path_join(trial->scratch, "found"), *start = path_join(trial->scratch, "start");
    g_autofree char *dictionary = g_strdup_printf("-dict=%s/dictionary", json_text(trial->build, "directory"));
    bool is_ready =
        seeds_make_folder(found, NULL) && seeds_make_folder(start, NULL) && save_request(trial, trial->plan->root, -1);
    each_of (GBytes, sample, trial->samples)
        is_ready = is_ready && (!trial->uses[sample_index] || seeds_add(start, sample, NULL));
    char **argv = WORDS(trial->program, "-timeout=2", "-detect_leaks=0", "-artifact_prefix=found/", "-max_len=4096",
                        "found", "start", json_integer(trial->build, "words") > 0 ? dictionary : NULL);
    Child *child = is_ready ? spawn(trial, WORDS(QUIET), &(ChildOptions){.argv = argv}) : NULL;
    if (child)
        child_wait(child, seconds);
    child_free(child);
    GPtrArray *inputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(GPtrArray) files = files_below(found);
    g_ptr_array_sort(files, files_newest_first);
    each_of (const char, path, files) {
        GBytes *input = read_bytes(path, MOST_SAMPLE_BYTES);
        if (input)
            g_ptr_array_add(inputs, input);
    }
    remove_tree(found);
    remove_tree(start);
    return inputs;
}

void plain_trial_report(PlainTrial *trial, const Step *watched, GBytes *sample, guint round, const char *log)
{
    g_autofree char *path = path_join(trial->scratch, "sample");
    remove(log);
    g_autoptr(Child) child =
        save_request(trial, watched, (int)round) && write_bytes(path, sample, NULL)
            ? spawn(trial, WORDS("LLVM_PROFILE_FILE=/dev/null", HARNESS_UBSAN_IS_BRIEF),
                    &(ChildOptions){.argv = WORDS(trial->program, "-timeout=2", "-close_fd_mask=1", path),
                                    .log_file = log})
            : NULL;
    if (child)
        child_wait(child, REPORT_SECONDS);
}

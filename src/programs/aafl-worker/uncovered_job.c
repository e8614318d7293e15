/*
 * The `uncovered` job: prepares questions for an LLM about the code that a corpus leaves out, and tries the answers.
 *
 * With `resident` it works in turns as `quick` does, and otherwise the job is its one turn. A turn first runs its
 * `inputs`; if its time ends before that, it says `measuring` and does nothing else. Under qemu the job ends at once.
 *
 * - `answered`: questions, each with the `answer` of a `propose` job: `{"gain": {"kind", "subject", "edges"}}` for each
 *   input with new edges, with its `path` in `output` or else its `content`; `judged`, with each question's `edges` and
 *   `outcome`
 * - `ask`: kinds of question; `earlier`: what was `judged`; `blind_spots`; `most_tries`: `questions`, each with `kind`,
 *   `subject`, `functions` and the `material` for its prompt; `exhausted`, the kinds with nothing left to ask
 */
#include <fcntl.h>
#include <malloc.h>

#include "common/base/duration.h"
#include "llm/uncovered/answer_trial.h"
#include "llm/uncovered/question_material.h"
#include "programs/aafl-worker/worker_job.h"

typedef struct {
    WorkerJob *job;
    json_object *question;
    GError *error;
} Judging;

/* The input goes to a file if the job has a place for it. */
static void on_gain(GBytes *input, unsigned edges, void *data)
{
    Judging *judging = data;
    g_autoptr(json_object) gain = json_object_new_object();
    json_share(gain, judging->question, "kind", "subject", NULL);
    json_set_integer(gain, "edges", edges);
    if (json_text(judging->job->request, "output")) {
        g_autofree char *path = judging->error ? NULL : job_save_input(judging->job, "solved", input, &judging->error);
        if (!path)
            return;
        json_set_text(gain, "path", path);
    } else {
        json_object_object_add(gain, "content", json_from_bytes(input));
    }
    job_report("gain", g_steal_pointer(&gain));
}

static void prepare_questions(CorpusCoverage *coverage, json_object *turn, json_object *earlier, json_object *result)
{
    g_autoptr(UncoveredRank) rank =
        uncovered_rank_new(corpus_coverage_map(coverage), earlier, json_member(turn, "blind_spots"),
                           (unsigned)json_integer(turn, "most_tries"));
    json_each (name, json_member(turn, "ask")) {
        json_object *question =
            question_prepare(coverage, rank, question_kind_named(json_object_get_string(name)), earlier);
        if (!question) {
            json_include_text(json_list(result, "exhausted"), json_object_get_string(name));
            continue;
        }
        json_object_array_add(json_list(result, "questions"), question);
        json_object_array_add(earlier, json_object_get(question));
    }
}

/* Nothing else is done until the whole corpus has run, or old code would pass for new. */
static json_object *take_turn(WorkerJob *job, CorpusCoverage *coverage, json_object *turn, double deadline,
                              GError **error)
{
    g_autoptr(json_object) result = json_object_new_object();
    g_auto(GStrv) inputs = json_texts(turn, "inputs");
    corpus_coverage_offer(coverage, inputs);
    if (!corpus_coverage_measure(coverage, deadline)) {
        json_set_flag(result, "measuring", true);
        return g_steal_pointer(&result);
    }
    json_each (question, json_member(turn, "answered")) {
        Judging judging = {job, question, NULL};
        json_object *verdict = answer_try(coverage, &job->engine, question, on_gain, &judging);
        json_share(verdict, question, "id", "kind", "subject", "functions", NULL);
        json_object_array_add(json_list(result, "judged"), verdict);
        if (judging.error) {
            g_propagate_error(error, judging.error);
            return NULL;
        }
    }
    g_autoptr(json_object) earlier = json_object_new_array();
    json_each (question, json_member(turn, "earlier"))
        json_object_array_add(earlier, json_object_get(question));
    if (json_count(json_member(turn, "ask")))
        prepare_questions(coverage, turn, earlier, result);
    malloc_trim(0);
    return g_steal_pointer(&result);
}

json_object *run_uncovered(WorkerJob *job, GError **error)
{
    fcntl(JOB_TURN_DESCRIPTOR, F_SETFD, FD_CLOEXEC);
    g_autoptr(CorpusCoverage) coverage = corpus_coverage_new(&job->engine);
    if (coverage && !json_flag(job->request, "resident"))
        return take_turn(job, coverage, job->request, job->engine.deadline, error);
    while (coverage && !job->unsaved) {
        g_autoptr(json_object) turn = job_await_turn(job->request);
        if (!turn)
            break;
        json_object *result = take_turn(job, coverage, turn, seconds_now() + json_number(turn, "seconds"), error);
        if (!result)
            return NULL;
        job_report("turn", result);
    }
    return json_object_new_object();
}

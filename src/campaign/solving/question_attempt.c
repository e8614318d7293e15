#include "campaign/solving/question_attempt.h"

#include "common/base/log.h"
#include "common/job/job.h"
#include "db/llm/store_accounts.h"
#include "db/llm/store_questions.h"

struct QuestionAttempt {
    const AttemptContext *context;
    int64_t campaign, lease;
    size_t unanswered;
    Job *job;             /* NULL once it has ended */
    json_object *unsaved; /* the answers that the database has yet to take */
    char *outage;
    double wait_seconds;
};

static bool save(QuestionAttempt *attempt, GError **error)
{
    for (; json_count(attempt->unsaved) > 0; json_object_array_del_idx(attempt->unsaved, 0, 1))
        if (!store_question_answer(attempt->context->store, attempt->lease,
                                   json_object_array_get_idx(attempt->unsaved, 0), error))
            return false;
    return true;
}

static void on_result(const char *kind, json_object *value, void *data)
{
    QuestionAttempt *attempt = data;
    if (!g_str_equal(kind, "answer"))
        return;
    attempt->unanswered--;
    json_object_array_add(attempt->unsaved, json_object_get(value));
    save(attempt, NULL);
}

/* Whatever left a question without an answer would do so again at once. */
static void on_end(json_object *done, const GError *error, void *data)
{
    QuestionAttempt *attempt = data;
    const json_object *llm = json_member(done, "model");
    const char *outage = error ? error->message : json_text(llm, "outage");
    attempt->outage = g_strdup(outage || attempt->unanswered == 0 ? outage : "it left a question unanswered");
    attempt->wait_seconds = json_number(llm, "wait_seconds");
    g_clear_pointer(&attempt->job, job_free);
    attempt->context->on_end(attempt->context->data);
}

QuestionAttempt *question_attempt_start(const AttemptContext *context, int64_t campaign, json_object *claim)
{
    g_autoptr(json_object) request = claim;
    QuestionAttempt *attempt = g_new(QuestionAttempt, 1);
    *attempt = (QuestionAttempt){context, campaign, json_integer(claim, "lease"),
                                 json_count(json_member(claim, "questions")), .unsaved = json_object_new_array()};
    json_each (question, json_member(claim, "questions"))
        log_info("asking the model about %s", json_text(question, "subject"));
    json_set_text(request, "job", "propose");
    json_set_flag(request, "debug", log_enabled(LEVEL_DEBUG));
    store_account_add_to_request(context->store, json_integer(claim, "account"), request);
    g_autoptr(GError) error = NULL;
    if (!(attempt->job =
              job_start_adviser(context->loop, request, context->settings, on_result, on_end, attempt, &error)))
        on_end(NULL, error, attempt);
    return attempt;
}

bool question_attempt_renew(QuestionAttempt *attempt)
{
    g_autoptr(GError) error = NULL;
    if (!save(attempt, &error) || (attempt->job && !store_questions_renew(attempt->context->store, attempt->campaign,
                                                                          attempt->lease, STORE_LEASE_SECONDS, &error)))
        log_debug("%s", error->message);
    return attempt->job || json_count(attempt->unsaved) > 0;
}

const char *question_attempt_outage(const QuestionAttempt *attempt, double *wait_seconds)
{
    *wait_seconds = attempt->wait_seconds;
    return attempt->outage;
}

void question_attempt_free(QuestionAttempt *attempt)
{
    job_free(attempt->job);
    g_autoptr(GError) error = NULL;
    if (!save(attempt, &error) ||
        !store_questions_renew(attempt->context->store, attempt->campaign, attempt->lease, 0, &error))
        log_warning("%s; the model will be asked again when the lease has run out", error->message);
    json_object_put(attempt->unsaved);
    g_free(attempt->outage);
    g_free(attempt);
}

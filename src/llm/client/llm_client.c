/*
 * Each request is a row of `aafl.model_calls`, with one of these outcomes:
 * - `answered`
 * - `truncated`, `empty`, `oversized`: the candidate is lost, or goes back for repair
 * - `too_long`: the next turn asks a shorter question
 * - `refused`: a turn of only refusals ends the consultation
 * - `rate_limited`, `server_error`, `unreachable`, `malformed`: tried four times, after the wait that the service asks
 *   for (up to 120 s), or else a back-off of 0.5, 1 and 2 s
 * - `timed_out`: tried twice
 * - `rejected`: tried again only without a temperature or effort that the model refuses, or with room for a shorter
 *   answer
 * - `quota_exhausted`, `ceiling_reached`: not tried again
 * - `abandoned`: another candidate had won 20 s before, or the time was up
 * - `unsettled`: in flight, or its process was killed
 *
 * When the service stays away, solving goes on without it. A campaign asks again after 30 s, then ever more rarely, up
 * to an hour, and never sooner than the service asked. A consultation that got no answer and cost nothing does not
 * count, and other blockers then go first. A question may have 190,000 bytes, and a reply 4 MiB.
 */
#include "llm/client/llm_client.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "common/base/backoff.h"
#include "common/base/duration.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "llm/client/llm_reply.h"
#include "llm/client/transport.h"

#define RETRY_BACKOFF ((BackoffRule){.first_seconds = 0.5, .longest_seconds = LLM_MAX_WAIT_SECONDS, .growth = 2})
#define LONGEST_WAIT_SECONDS 86400.0
#define WIND_DOWN_SECONDS 20
#define FEWEST_OUTPUT_TOKENS 1024
#define FRAMING_TOKENS 64 /* what a service may add to each message */

struct Llm {
    const LlmChoice *choice;
    Ledger *ledger;
    double deadline;
    CURLM *multi;
    bool no_temperature, no_effort; /* the LLM has refused that option */
    int64_t most_output_tokens;     /* falls when the LLM says that it has no room for so many */
    double quiet_until;             /* the service asked us to wait */
    unsigned kept;
    LlmTotals totals;
};

/* One question, through all its tries. */
typedef struct {
    const LlmQuestion *question;
    LlmRequest request;
    Transfer *transfer; /* while it is in flight */
    int64_t ticket;
    double reserve_usd, not_before;
    unsigned tries;
    bool awaits_funds;
    bool done;
    LlmAnswer *answer; /* when done, until it is delivered */
} Call;

Llm *llm_new(const LlmChoice *choice, Ledger *ledger, double deadline)
{
    Llm *llm = g_new(Llm, 1);
    *llm = (Llm){choice, ledger, deadline, .multi = curl_multi_init(), .most_output_tokens = choice->max_output_tokens};
    return llm;
}

void llm_free(Llm *llm)
{
    if (!llm)
        return;
    curl_multi_cleanup(llm->multi);
    g_free(llm->totals.outage);
    g_free(llm);
}

const LlmTotals *llm_totals(const Llm *llm)
{
    return &llm->totals;
}

void llm_keep(Llm *llm, const char *kind, const char *text)
{
    const char *directory = llm->choice->transcripts;
    if (!directory)
        return;
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%Y%m%dT%H%M%S");
    g_autofree char *path = g_strdup_printf("%s/%s-%d-%03u-%s", directory, time, getpid(), ++llm->kept, kind);
    g_autoptr(GError) error = NULL;
    if (!make_directory(directory, 0700, &error) || !write_text(path, text, &error))
        log_warning("DEBUG_MODE: %s", error->message);
}

static void keep_exchange(Llm *llm, const LlmQuestion *question, const LlmAnswer *answer)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *outcome = llm_answer_describe(answer), *kind = g_strconcat(question->purpose, ".md", NULL);
    g_string_printf(text, "# system\n\n%s\n\n", question->system);
    json_each (message, question->conversation)
        g_string_append_printf(text, "# %s\n\n%s\n\n", json_text(message, "role"), json_text(message, "content"));
    g_string_append_printf(text, "# %s\n\n%s\n", outcome, answer->text);
    llm_keep(llm, kind, text->str);
}

static void give_up(Call *call, enum llm_outcome outcome, const char *detail)
{
    call->done = true;
    call->answer = g_new(LlmAnswer, 1);
    *call->answer = (LlmAnswer){outcome, g_strdup(""), .detail = g_strdup(detail)};
}

/* No token is shorter than a byte. */
static int64_t most_input_tokens(const LlmQuestion *question)
{
    size_t tokens = strlen(question->system) + FRAMING_TOKENS;
    json_each (message, question->conversation)
        tokens += strlen(json_text(message, "content")) + FRAMING_TOKENS;
    return (int64_t)tokens;
}

static bool reserve(Llm *llm, Call *call, int64_t output_tokens, double *left_usd, GError **error)
{
    call->request.max_output_tokens = output_tokens;
    call->reserve_usd = price_of(llm->choice->price, most_input_tokens(call->question), output_tokens);
    return llm->ledger->reserve(llm->ledger, llm->choice, call->question, call->reserve_usd, &call->ticket, left_usd,
                                error);
}

/* The last of the money buys a shorter answer. */
static bool reserve_what_fits(Llm *llm, Call *call, bool alone, GError **error)
{
    const LlmChoice *choice = llm->choice;
    double left = 0;
    if (!reserve(llm, call, llm->most_output_tokens, &left, error))
        return false;
    left -= price_of(choice->price, most_input_tokens(call->question), 1);
    double affordable = choice->price.output > 0 ? MIN(left / choice->price.output * 1e6, llm->most_output_tokens) : 0;
    return call->ticket || !alone || affordable < FEWEST_OUTPUT_TOKENS ||
           reserve(llm, call, (int64_t)affordable, &left, error);
}

/* `alone`: no other request is in flight, whose reserve might come free. */
static void send_call(Llm *llm, Call *call, bool alone)
{
    const LlmChoice *choice = llm->choice;
    g_autoptr(GError) error = NULL;
    call->request = (LlmRequest){.model = choice->name,
                                 .effort = llm->no_effort ? NULL : choice->effort,
                                 .temperature = llm->no_temperature ? -1 : choice->temperature,
                                 .system = call->question->system,
                                 .conversation = call->question->conversation};
    if (most_input_tokens(call->question) > LLM_MAX_QUESTION_BYTES) {
        give_up(call, LLM_TOO_LONG, "the question has more than " G_STRINGIFY(LLM_MAX_QUESTION_BYTES) " bytes");
    } else if (!reserve_what_fits(llm, call, alone, &error)) {
        give_up(call, LLM_UNREACHABLE, error->message);
    } else if (call->ticket) {
        call->tries++;
        llm->totals.calls++;
        call->transfer = transport_start(llm->multi, choice, &call->request,
                                         isinf(choice->ceiling_usd) ? INFINITY : call->reserve_usd);
    } else if (alone) {
        give_up(call, LLM_CEILING_REACHED,
                choice->priced ? "what is left would not pay for another call"
                               : "a ceiling cannot be kept with a model that prices.yaml gives no price");
    } else {
        call->awaits_funds = true;
    }
}

/* Providers do not publish which LLMs take these options, so an option is dropped when a reply refuses it. */
static bool drop_refused_option(Llm *llm, const Call *call, const LlmAnswer *answer)
{
    int64_t asked = call->request.max_output_tokens;
    if ((answer->outcome == LLM_REJECTED || answer->outcome == LLM_TOO_LONG) && asked > FEWEST_OUTPUT_TOKENS &&
        text_matches(answer->detail, "(?i)max_(completion_)?tokens|you requested")) {
        llm->most_output_tokens = MIN(llm->most_output_tokens, MAX(asked / 4, FEWEST_OUTPUT_TOKENS));
        return true;
    }
    if (answer->outcome != LLM_REJECTED)
        return false;
    if (call->request.temperature >= 0 && text_matches(answer->detail, "(?i)temperature"))
        return llm->no_temperature = true;
    if (call->request.effort && text_matches(answer->detail, "(?i)effort|thinking|output_config"))
        return llm->no_effort = true;
    return false;
}

static bool plan_retry(Llm *llm, Call *call, const Transfer *transfer, const LlmAnswer *answer)
{
    bool transient = answer->outcome >= LLM_RATE_LIMITED && answer->outcome <= LLM_MALFORMED;
    bool wanted =
        transfer->should_retry < 0 || answer->outcome != transfer->outcome ? transient : transfer->should_retry;
    /* A request that timed out is repeated only once, since each try costs the whole time limit. */
    unsigned most_tries = answer->outcome == LLM_TIMED_OUT ? 2 : LLM_MAX_TRIES;
    if (!wanted || call->tries >= most_tries || transfer->retry_seconds > LLM_MAX_WAIT_SECONDS) {
        llm->totals.wait_seconds = CLAMP(transfer->retry_seconds, llm->totals.wait_seconds, LONGEST_WAIT_SECONDS);
        return false;
    }
    if (transfer->retry_seconds >= 0)
        llm->quiet_until = MAX(llm->quiet_until, seconds_now() + transfer->retry_seconds);
    else
        call->not_before =
            seconds_now() + backoff_delay(RETRY_BACKOFF, call->tries - 1) * g_random_double_range(0.75, 1);
    return true;
}

static void finish_try(Llm *llm, Call *call)
{
    Transfer *transfer = g_steal_pointer(&call->transfer);
    g_autoptr(LlmAnswer) answer = reply_read(llm->choice, transfer, call->reserve_usd);
    g_autoptr(GError) error = NULL;
    if (!llm->ledger->settle(llm->ledger, call->ticket, answer, &error))
        log_warning("%s; a model's call stays counted at the most that it could cost", error->message);
    llm->totals.heard += !llm_outcome_is_outage(answer->outcome);
    llm->totals.input_tokens += answer->input_tokens;
    llm->totals.output_tokens += answer->output_tokens;
    llm->totals.cost_usd += answer->cost_usd;
    keep_exchange(llm, call->question, answer);
    call->done = !drop_refused_option(llm, call, answer) && !plan_retry(llm, call, transfer, answer);
    if (call->done)
        call->answer = g_steal_pointer(&answer);
    transfer_free(transfer);
}

static GPtrArray *in_flight(const Call *calls, unsigned count)
{
    GPtrArray *transfers = g_ptr_array_new();
    for (unsigned i = 0; i < count; i++)
        if (calls[i].transfer)
            g_ptr_array_add(transfers, calls[i].transfer);
    return transfers;
}

/* Sends what is due, and returns the time until more is. */
static double send_due(Llm *llm, Call *calls, unsigned count)
{
    double pause = 1;
    for (unsigned i = 0; i < count; i++) {
        g_autoptr(GPtrArray) transfers = in_flight(calls, count);
        double wait = MAX(calls[i].not_before, llm->quiet_until) - seconds_now();
        if (calls[i].done || calls[i].transfer || (calls[i].awaits_funds && transfers->len))
            continue;
        calls[i].awaits_funds = false;
        if (seconds_now() + MAX(wait, 0) >= llm->deadline)
            give_up(&calls[i], LLM_ABANDONED, "the time is up");
        else if (wait <= 0)
            send_call(llm, &calls[i], transfers->len == 0);
        pause = MIN(pause, calls[i].done ? 0 : wait);
    }
    return pause;
}

/* A transient failure is no outage while the service answers other questions. */
static void note_outage(Llm *llm, const LlmAnswer *answer, bool others_heard)
{
    bool is_outage = others_heard ? answer->outcome >= LLM_REJECTED : llm_outcome_is_outage(answer->outcome);
    g_free(llm->totals.outage);
    llm->totals.outage = is_outage ? llm_answer_describe(answer) : NULL;
    llm->totals.outage_outcome = answer->outcome;
}

void llm_ask_all(Llm *llm, const LlmQuestion *questions, unsigned count, AnswerFunc func, void *data)
{
    g_autofree Call *calls = g_new0(Call, count);
    for (unsigned i = 0; i < count; i++)
        calls[i].question = &questions[i];
    double wind_down_end = INFINITY;
    unsigned heard_before = llm->totals.heard;
    for (unsigned open = count; open > 0;) {
        double pause = isinf(wind_down_end) ? send_due(llm, calls, count) : wind_down_end - seconds_now();
        g_autoptr(GPtrArray) transfers = in_flight(calls, count);
        transport_poll(llm->multi, transfers, pause);
        open = 0;
        for (Call *call = calls; call < calls + count; call++) {
            if (call->transfer && seconds_now() >= MIN(wind_down_end, llm->deadline))
                transfer_end(call->transfer, LLM_ABANDONED, false, NULL);
            if (call->transfer && call->transfer->ended)
                finish_try(llm, call);
            g_autoptr(LlmAnswer) answer = g_steal_pointer(&call->answer);
            if (answer && isinf(wind_down_end)) {
                note_outage(llm, answer, llm->totals.heard > heard_before);
                if (!func((unsigned)(call - calls), answer, data))
                    wind_down_end = seconds_now() + WIND_DOWN_SECONDS;
            }
            open += isinf(wind_down_end) ? !call->done : call->transfer != NULL;
        }
    }
}

static bool copy_answer(G_GNUC_UNUSED unsigned index, const LlmAnswer *answer, void *data)
{
    LlmAnswer *copy = data;
    *copy = *answer;
    copy->text = g_strdup(answer->text);
    copy->detail = g_strdup(answer->detail);
    return true;
}

LlmAnswer *llm_ask(Llm *llm, const LlmQuestion *question)
{
    LlmAnswer *answer = g_new0(LlmAnswer, 1);
    llm_ask_all(llm, question, 1, copy_answer, answer);
    return answer;
}

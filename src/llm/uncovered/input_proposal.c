#include "llm/uncovered/input_proposal.h"

#include <string.h>

#include "common/base/corpus.h"
#include "common/base/lists.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/job/job_answer.h"
#include "llm/blockers/answer_input.h"
#include "llm/client/prompt.h"
#include "llm/uncovered/input_generator.h"

enum {
    MOST_INPUTS = 100,
    MOST_ANSWER_BYTES = 4 << 20,
    MOST_TOKENS = 200,
    MOST_GENERATORS = 2,
    MOST_SECTION_BYTES = 32000,
    LEAST_SECTION_BYTES = 500,
    MOST_ECHOED_BYTES = 24000,
};

/* One question, through its repairs. */
typedef struct {
    json_object *question;
    char *subject;
    json_object *conversation; /* to be sent next; NULL once it is over */
    json_object *answer;       /* NULL until the LLM was heard */
    size_t section_bytes, answer_bytes;
    unsigned repairs;
} Exchange;

typedef struct {
    Llm *llm;
    unsigned most_repairs;
    GPtrArray *asked; /* the Exchanges of this round */
    GError *error;
} Proposing;

static void exchange_free(void *data)
{
    Exchange *exchange = data;
    g_free(exchange->subject);
    json_object_put(exchange->conversation);
    json_object_put(exchange->answer);
    g_free(exchange);
}

static json_object *first_message(const Exchange *exchange, GError **error)
{
    g_autoptr(json_object) values = json_object_new_object();
    json_object_object_foreach (json_map(exchange->question, "material"), key, value) {
        const char *whole = json_object_get_string(value);
        g_autofree char *text = prompt_clip(whole ? whole : "", exchange->section_bytes, false);
        json_set_text(values, key, text);
    }
    bool is_format = g_strcmp0(json_text(exchange->question, "kind"), "format") == 0;
    g_autofree char *text = prompt_render_sections(is_format ? "inputs-format" : "inputs-function", values, error);
    json_object *conversation = text ? json_object_new_array() : NULL;
    if (text)
        conversation_add(conversation, false, text);
    return conversation;
}

static void add_input(Exchange *exchange, GBytes *input)
{
    json_object *inputs = json_list(exchange->answer, "inputs");
    if (json_count(inputs) == MOST_INPUTS || exchange->answer_bytes + g_bytes_get_size(input) > MOST_ANSWER_BYTES)
        return;
    exchange->answer_bytes += g_bytes_get_size(input);
    json_object_array_add(inputs, json_from_bytes(input));
}

/* Returns whether a generator has failed. */
static bool run_generators(Exchange *exchange, Llm *llm, const GPtrArray *blocks, GString *problems)
{
    unsigned count = 0;
    bool has_failed = false;
    each_of (const AnswerBlock, block, blocks) {
        if (!g_str_equal(block->language, "c") || !text_matches(block->content, "\\bemit\\s*\\(") ||
            count++ >= MOST_GENERATORS)
            continue;
        llm_keep(llm, "generator.c", block->content);
        g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
        g_autofree char *problem = generator_run(block->content, inputs, MOST_INPUTS);
        each_of (GBytes, input, inputs)
            add_input(exchange, input);
        if (problem)
            g_string_append_printf(problems, "%s\n", problem);
        has_failed |= problem != NULL;
    }
    return has_failed;
}

/* Returns whether so much is lost that the answer should go back. One with no block says that it sees no way. */
static bool read_answer(Exchange *exchange, Llm *llm, const LlmAnswer *answer, GString *problems)
{
    g_autoptr(GBytes) present = json_to_bytes(json_member(json_member(exchange->question, "material"), "present"));
    g_autoptr(GPtrArray) blocks = answer_blocks(answer->text);
    each_of (const AnswerBlock, block, blocks) {
        g_autoptr(LlmCandidate) candidate = llm_candidate_of_block(block, present);
        if (candidate && candidate->input)
            add_input(exchange, candidate->input);
        else if (candidate && candidate->problem)
            g_string_append_printf(problems, "block %u: %s\n", block_index + 1, candidate->problem);
        g_autoptr(GPtrArray) tokens = llm_tokens_of_block(block);
        each_of (GBytes, token, tokens)
            if (json_count(json_list(exchange->answer, "tokens")) < MOST_TOKENS)
                json_object_array_add(json_list(exchange->answer, "tokens"), json_from_bytes(token));
    }
    bool has_failed = run_generators(exchange, llm, blocks, problems);
    if (answer->outcome == LLM_TRUNCATED)
        g_string_append(problems, "it was cut off at the limit of its length; reason less\n");
    return has_failed || (problems->len > 0 && exchange->answer_bytes == 0);
}

static json_object *repair_request(json_object *asked, const char *answer, const char *problems, GError **error)
{
    g_autoptr(json_object) values = json_object_new_object();
    json_set_text(values, "problem", problems);
    g_autofree char *question = prompt_render("solve-repair", values, error);
    return question ? conversation_for_repair(asked, answer, MOST_ECHOED_BYTES, question) : NULL;
}

static bool on_answer(unsigned index, const LlmAnswer *answer, void *data)
{
    Proposing *proposing = data;
    Exchange *exchange = proposing->asked->pdata[index];
    g_autoptr(json_object) asked = g_steal_pointer(&exchange->conversation);
    if (!exchange->answer && !llm_outcome_is_outage(answer->outcome))
        exchange->answer = json_object_new_object();
    if (exchange->answer) {
        json_set_integer(exchange->answer, "calls", json_integer(exchange->answer, "calls") + 1);
        json_set_number(exchange->answer, "cost_usd", json_number(exchange->answer, "cost_usd") + answer->cost_usd);
    }
    if (answer->outcome == LLM_TOO_LONG && (exchange->section_bytes /= 4) >= LEAST_SECTION_BYTES) {
        exchange->conversation = first_message(exchange, &proposing->error);
    } else if (answer->outcome == LLM_ANSWERED || answer->outcome == LLM_TRUNCATED) {
        g_autoptr(GString) problems = g_string_new(NULL);
        bool is_lost = read_answer(exchange, proposing->llm, answer, problems);
        g_autofree char *valid = g_utf8_make_valid(problems->str, -1);
        json_set_text(exchange->answer, "problems", valid);
        if (is_lost && exchange->repairs++ < proposing->most_repairs)
            exchange->conversation = repair_request(asked, answer->text, valid, &proposing->error);
    }
    if (exchange->answer && !exchange->conversation) {
        json_share(exchange->answer, exchange->question, "id", NULL);
        job_report("answer", json_object_get(exchange->answer));
    }
    return !proposing->error;
}

static void ask_round(Proposing *proposing, const char *system)
{
    g_autofree LlmQuestion *questions = g_new(LlmQuestion, proposing->asked->len);
    g_autoptr(json_object) conversations = json_object_new_array(); /* the client borrows them to the round's end */
    each_of (const Exchange, exchange, proposing->asked) {
        json_object_array_add(conversations, json_object_get(exchange->conversation));
        questions[exchange_index] =
            (LlmQuestion){json_text(exchange->question, "kind"), exchange->subject, system, exchange->conversation};
    }
    llm_ask_all(proposing->llm, questions, proposing->asked->len, on_answer, proposing);
}

static char *system_prompt(const Settings *settings, GError **error)
{
    g_autoptr(json_object) limits = json_object_new_object();
    json_set_integer(limits, "most_inputs", MOST_INPUTS);
    json_set_integer(limits, "most_input_bytes", TARGET_MAX_INPUT_BYTES);
    json_set_integer(limits, "most_total_bytes", MOST_ANSWER_BYTES);
    json_set_integer(limits, "most_programs", MOST_GENERATORS);
    json_set_integer(limits, "most_keywords", MOST_TOKENS);
    json_set_integer(limits, "most_reply_tokens", (int64_t)settings_number(settings, SETTING_LLM_MAX_OUTPUT_TOKENS));
    return prompt_render("inputs-system", limits, error);
}

json_object *llm_propose_inputs(json_object *request, Llm *llm, const Settings *settings, GError **error)
{
    g_autofree char *system = system_prompt(settings, error);
    if (!system)
        return NULL;
    g_autoptr(GPtrArray) exchanges = g_ptr_array_new_with_free_func(exchange_free), asked = g_ptr_array_new();
    json_each (question, json_member(request, "questions")) {
        Exchange *exchange = g_new(Exchange, 1);
        *exchange = (Exchange){question,
                               g_strdup_printf("%s, question %d", json_text(question, "subject"),
                                               (int)json_integer(json_member(question, "material"), "number")),
                               .section_bytes = MOST_SECTION_BYTES};
        g_ptr_array_add(exchanges, exchange);
        if (!(exchange->conversation = first_message(exchange, error)))
            return NULL;
    }
    Proposing proposing = {llm, (unsigned)settings_number(settings, SETTING_MAX_REPAIR_ATTEMPTS), asked, NULL};
    do {
        g_ptr_array_set_size(asked, 0);
        each_of (Exchange, exchange, exchanges)
            if (exchange->conversation)
                g_ptr_array_add(asked, exchange);
        if (asked->len)
            ask_round(&proposing, system);
    } while (asked->len && !proposing.error);
    /* Even after an error, the caller must learn what was spent. */
    if (proposing.error)
        log_warning("%s", proposing.error->message);
    g_clear_error(&proposing.error);
    return json_object_new_object();
}

#include "llm/harnesses/harness_dialogue.h"

#include <stdio.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/result_folder.h"
#include "common/base/text.h"
#include "harness/library/branch_coverage.h"
#include "harness/records/harness_record.h"
#include "llm/client/prompt.h"
#include "llm/harnesses/harness_prompt.h"
#include "llm/harnesses/source_lookup.h"

#define MOST_DRAFT_BYTES 65536
#define MOST_HISTORY_BYTES 100000
#define MOST_LCOV_BYTES (256 << 20)
#define PROSE_BYTES 600 /* of an answer without a draft, when it is repeated to the LLM */

typedef struct {
    json_object *request;
    const Harness *harness;
    json_object *saved, *turns, *values, *done;
    const ReadableFiles *readable;
    const Function *target;
    const char *directory, *source;
} Dialogue;

/* The last fenced block that is a harness, whatever language it is marked as: others show how to compile it. */
static char *draft_in(const json_object *turn)
{
    char *draft = NULL;
    g_auto(GStrv) parts = g_regex_split(text_regex("^[ \\t]*```.*\\n?"), json_text(turn, "answer"), 0);
    for (char **part = parts; part[0] && part[1] && part[2]; part += 2) {
        if (text_matches(part[1], "\\bLLVMFuzzerTestOneInput\\s*\\(") && strlen(part[1]) <= MOST_DRAFT_BYTES) {
            g_free(draft);
            draft = g_strdup(part[1]);
        }
    }
    return draft;
}

static bool set_reply(const Dialogue *dialogue, json_object *turn, const char *prompt, GError **error)
{
    json_set_integer(dialogue->values, "turns_left",
                     json_integer(dialogue->request, "budget.model_turns") - (int64_t)json_count(dialogue->turns));
    g_autofree char *reply = prompt_render(prompt, dialogue->values, error);
    json_set_text(turn, "reply", reply);
    return reply != NULL;
}

static bool reply_with_rejection(const Dialogue *dialogue, json_object *turn, const char *draft, GError **error)
{
    const DraftRejection *rejection = dialogue->harness->rejection;
    const char *details = rejection->details, *covered = json_text(dialogue->request, "covered");
    /* The reason repeats the compiler's first errors. */
    g_autofree char *gist = details ? text_capture(rejection->reason, "\\A(it does not compile:)") : NULL;
    g_autofree char *whole = g_strjoin("\n", gist ? gist : rejection->reason, details, NULL);
    g_autofree char *said = prompt_diagnostics(dialogue->readable, whole, dialogue->source, draft);
    g_autofree char *path = path_join(dialogue->directory, COVERAGE_LCOV_FILE);
    g_autofree char *lcov = rejection->hits ? read_text(path, MOST_LCOV_BYTES) : NULL;
    json_set_text(dialogue->values, "verdict", said);
    if (!lcov)
        return set_reply(dialogue, turn, "harness-rejected", error);
    g_autofree char *both = g_strdup(rejection->hits);
    json_set_integer(dialogue->values, "branches", (int64_t)coverage_count(both));
    json_set_integer(dialogue->values, "new_branches", (int64_t)coverage_beyond(both, covered));
    coverage_unite(&both, covered);
    g_autofree char *still = prompt_uncovered(dialogue->readable, dialogue->target, both),
                    *points = prompt_untaken_branches(dialogue->readable, lcov, both);
    json_set_text(dialogue->values, "still_uncovered", g_strchomp(still));
    json_set_text(dialogue->values, "turning_points", *points ? g_strchomp(points) : "(none)");
    return set_reply(dialogue, turn, "harness-coverage", error);
}

/* What an earlier draft left would be taken for this one's. Its corpus may have taken hours, and gets another name. */
static bool submit_draft(const Dialogue *dialogue, const char *draft, GError **error)
{
    g_autofree char *lcov = path_join(dialogue->directory, COVERAGE_LCOV_FILE),
                    *corpus = path_join(dialogue->directory, "corpus"),
                    *kept = g_strdup_printf("%s-before-turn-%zu", corpus, json_count(dialogue->turns));
    remove(lcov);
    /* If that name is taken, then this draft was submitted before, and the corpus is its own. */
    if (g_file_test(corpus, G_FILE_TEST_EXISTS) && !g_file_test(kept, G_FILE_TEST_EXISTS) && rename(corpus, kept) < 0)
        return fail_errno(error, "cannot move %s to %s", corpus, kept);
    g_autofree char *text =
        g_strconcat(draft, "\n/* A language model wrote this harness. Read it before you run it. */\n", NULL);
    json_set_flag(dialogue->done, "draft", true);
    return result_file_write(dialogue->source, text, error);
}

static bool was_tried(const Dialogue *dialogue, const json_object *turn, const char *draft)
{
    json_each (earlier, dialogue->turns) {
        g_autofree char *other = earlier == turn ? NULL : draft_in(earlier);
        if (g_strcmp0(other, draft) == 0)
            return true;
    }
    return false;
}

static bool give_up(const Dialogue *dialogue, const char *why, const char *words)
{
    g_autofree char *start = g_utf8_substring(words, 0, MIN(g_utf8_strlen(words, -1), 200));
    g_autofree char *reason = g_strconcat(why, start, NULL);
    json_set_text(dialogue->done, "reason", reason);
    return true;
}

/* Gives the turn its reply, or else says in `done` why the job ends. */
static bool respond(const Dialogue *dialogue, json_object *turn, GError **error)
{
    const char *answer = json_text(turn, "answer");
    g_autofree char *draft = draft_in(turn);
    const DraftRejection *rejection = dialogue->harness->rejection;
    if (draft && rejection && rejection->turn == (int64_t)json_count(dialogue->turns))
        return reply_with_rejection(dialogue, turn, draft, error);
    if (draft)
        return was_tried(dialogue, turn, draft) ? set_reply(dialogue, turn, "harness-repeated", error)
                                                : submit_draft(dialogue, draft, error);
    if (g_str_equal(json_text(turn, "outcome"), llm_outcome_name(LLM_REFUSED)))
        return give_up(dialogue, "the model refused", "");
    g_autofree char *found = lookup_answer(dialogue->readable, answer);
    g_autofree char *why_not = found ? NULL : text_capture(answer, "^[*`# ]*GIVE UP[*`]*:[*` ]*([^\\r\\n]*)");
    if (why_not)
        return give_up(dialogue, "the model gave up: ", why_not);
    json_set_text(dialogue->values, "found", found);
    json_share(dialogue->values, turn, "outcome", NULL);
    return set_reply(dialogue, turn, found ? "harness-found" : "harness-unusable", error);
}

static void add_turn(json_object *conversation, const json_object *turn)
{
    g_autofree char *draft = draft_in(turn);
    g_autoptr(GString) said = g_string_new(NULL);
    if (draft)
        g_string_printf(said, "```\n%s```", draft);
    else
        append_clipped(said, json_text(turn, "answer"), PROSE_BYTES);
    conversation_add(conversation, true, *g_strstrip(said->str) ? said->str : "(nothing)");
    conversation_add(conversation, false, json_text(turn, "reply"));
}

/* The task, and as many of the latest turns as fit. */
static json_object *conversation_of(const Dialogue *dialogue, const char *task, size_t shown)
{
    for (;; shown--) {
        json_object *conversation = json_object_new_array();
        conversation_add(conversation, false, task);
        json_each (turn, dialogue->turns)
            if (turn_index + shown >= json_count(dialogue->turns))
                add_turn(conversation, turn);
        if (shown <= 1 || strlen(json_line(conversation)) <= MOST_HISTORY_BYTES)
            return conversation;
        json_object_put(conversation);
    }
}

/* Only the LLM's own complaint tells how long its context is. */
static LlmAnswer *ask(const Dialogue *dialogue, Llm *llm, GError **error)
{
    g_autofree char *system = prompt_render("harness-system", dialogue->values, error);
    if (json_flag(dialogue->saved, "short"))
        prompt_task_shorten(dialogue->values);
    g_autofree char *task = system ? prompt_render("harness-task", dialogue->values, error) : NULL;
    for (size_t shown = json_count(dialogue->turns); task; shown = MAX(shown / 2, 1)) {
        if (json_member(dialogue->saved, "shown"))
            shown = MIN(shown, (size_t)json_integer(dialogue->saved, "shown"));
        g_autoptr(json_object) conversation = conversation_of(dialogue, task, shown);
        LlmAnswer *answer = llm_ask(llm, &(LlmQuestion){"write", dialogue->harness->name, system, conversation});
        if (answer->outcome != LLM_TOO_LONG || shown <= 1)
            return answer;
        json_set_integer(dialogue->saved, "shown", (int64_t)shown / 2);
        llm_answer_free(answer);
    }
    return NULL;
}

static bool talk(const Dialogue *dialogue, Llm *llm, const char *path, GError **error)
{
    for (;;) {
        size_t count = json_count(dialogue->turns);
        json_object *last = count ? json_object_array_get_idx(dialogue->turns, count - 1) : NULL;
        json_set_integer(dialogue->done, "turns", (int64_t)count);
        if (last && !json_text(last, "reply") && !respond(dialogue, last, error))
            return false;
        if (last && !json_text(last, "reply"))
            return true;
        if ((int64_t)count >= json_integer(dialogue->request, "budget.model_turns"))
            return give_up(dialogue, "the model's turns are used up", "");
        g_autoptr(LlmAnswer) answer = ask(dialogue, llm, error);
        if (!answer || llm_outcome_is_outage(answer->outcome))
            return answer != NULL;
        if (answer->outcome == LLM_TOO_LONG && !json_flag(dialogue->saved, "short")) {
            json_set_flag(dialogue->saved, "short", true);
            continue;
        }
        if (answer->outcome == LLM_TOO_LONG)
            return give_up(dialogue, "the task is too long for the model's context", "");
        json_object *turn = json_append_map(dialogue->turns);
        json_set_text(turn, "answer", answer->text);
        json_set_text(turn, "outcome", llm_outcome_name(answer->outcome));
        if (!json_save(dialogue->saved, path, error))
            return false;
    }
}

json_object *llm_write_harness(json_object *request, Llm *llm, G_GNUC_UNUSED const Settings *settings, GError **error)
{
    g_autoptr(Harness) harness = harness_from_json(json_member(request, "record"));
    g_autoptr(ReadableFiles) readable = readable_files_open(json_text(request, "build_directory"), error);
    const Function *target = readable ? api_function(readable->api, harness->target_id) : NULL;
    if (readable && !target)
        fail(error, "its target is no longer in the library");
    g_autofree char *directory = harness_directory(harness, json_text(request, "run_directory"));
    if (!target || !make_directory(directory, 0755, error))
        return NULL;
    g_autofree char *path = path_join(directory, "dialogue.json"),
                    *source = path_join(directory, readable->api->cxx ? "harness.cc" : "harness.c");
    g_autoptr(json_object) saved =
        g_file_test(path, G_FILE_TEST_EXISTS) ? json_load(path, error) : json_object_new_object();
    if (!saved)
        return NULL;
    g_autoptr(json_object) values = prompt_task(readable, target, json_text(request, "covered"));
    g_autoptr(json_object) done = json_object_new_object();
    json_share(values, request, "project", NULL);
    json_set_text(values, "obstacle", harness->obstacle);
    Dialogue dialogue = {request, harness,   saved, json_list(saved, "turns"), values, done, readable,
                         target,  directory, source};
    return talk(&dialogue, llm, path, error) ? g_steal_pointer(&done) : NULL;
}

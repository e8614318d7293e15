/*
 * The model sees the source, the condition, the input and earlier checks on the same bytes. Without source, or after a
 * failure, it also sees the backward slice as disassembly, registers and memory at the branch, and matching templates.
 *
 * A consultation is a ReAct loop of turns. A turn asks for `K_VOTE_COUNT` answers at once, each with up to four of
 * these blocks:
 * - `smt2`: SMT-LIB over the bytes `b0`, `b1`, ... and `length`; up to 256 KiB and 4,096 bytes named
 * - `patch`: lines of `OFFSET: BYTES` to write into the present input
 * - `hex`, `text`: a whole input
 *
 * SMT-LIB can write files, so Z3 reads it in the sandbox, with 2 GiB and `Z3_TIMEOUT_SECONDS`; without bubblewrap,
 * scripts are not run at all. Each input is replayed, a checksum that it broke is repaired, and the first to take the
 * branch on the unmodified target wins. One that misses it is still kept if it gains an edge. An answer with a syntax
 * error goes back for up to `MAX_REPAIR_ATTEMPTS` repairs. Unsat, a timeout, or where the replay left the path and with
 * what values, goes into the next of `MAX_REACT_TURNS` turns.
 */
#include "llm/blockers/consultation.h"

#include <math.h>
#include <string.h>

#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/job/job.h"
#include "common/job/job_answer.h"
#include "engine/process/target.h"
#include "llm/blockers/blocker_prompt.h"
#include "llm/blockers/ghidra.h"
#include "llm/blockers/smtlib_answer.h"
#include "llm/client/prompt.h"

#define WORKER_SECONDS 40.0
#define MAX_EXAMPLE_BYTES 8000
#define MAX_ECHOED_BYTES 12000 /* of an answer that goes back for repair */
#define MAX_BLOCKS 4           /* of one answer */
#define MAX_MISSED_BYTES (2 << 20)
#define UNSHARED_SECONDS 1.0 /* of work, before `work_share` applies */

typedef struct {
    json_object *request;
    Llm *llm;
    const Settings *settings;
    const char *key;
    double deadline;
    double started, worked; /* the seconds of that time that were not spent waiting */
    GBytes *present;
    json_object *context; /* until Ghidra has added to it */
    size_t missed_bytes;
    BlockerPrompt *blocker_prompt;
    GHashTable *tried; /* an input -> why it failed */
    const LlmCandidate *on_trial;
    bool solved;
    char *last_problem;
    GError *error;

    /* Of one round of questions. */
    const LlmQuestion *questions;
    json_object *to_repair; /* an array of conversations; NULL in the last round */
    unsigned usable;        /* answers of this turn */
    bool heard, too_long;
} Consultation;

static void consultation_clear(Consultation *consultation)
{
    g_bytes_unref(consultation->present);
    json_object_put(consultation->context);
    blocker_prompt_free(consultation->blocker_prompt);
    g_hash_table_unref(consultation->tried);
    g_free(consultation->last_problem);
    g_clear_error(&consultation->error);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Consultation, consultation_clear)

static unsigned setting_of(const Consultation *consultation, enum setting key)
{
    return (unsigned)settings_number(consultation->settings, key);
}

static void note_problem(Consultation *consultation, char *problem)
{
    g_free(consultation->last_problem);
    consultation->last_problem = problem;
    log_debug("a candidate failed: %s", problem);
}

/* The worker's job is this one's with another name, so it has the target, the blocker and where to write. */
static json_object *worker_request(const Consultation *consultation, const char *job)
{
    json_object *request = NULL;
    json_object_deep_copy(consultation->request, &request, NULL);
    json_set_text(request, "job", job);
    json_set_flag(request, "quiet", true);
    json_object_object_del(request, "account");
    json_object_object_del(request, "state_directory");
    json_set_number(request, "seconds", CLAMP(consultation->deadline - seconds_now(), 1, WORKER_SECONDS));
    return request;
}

static json_object *run_worker(json_object *request, JobResultFunc on_result, void *data, GError **error)
{
    json_object *done = NULL;
    if (job_run(request, on_result, data, &done, error) && !done)
        fail(error, "the consultation was interrupted");
    return done;
}

/* Crashes and solutions are passed on at once. Solutions after the first solve the blockers behind it. */
static void pass_solution_on(const char *kind, json_object *value, void *data)
{
    Consultation *consultation = data;
    if (g_str_equal(kind, "failed_run"))
        job_report(kind, json_object_get(value));
    if (!g_str_equal(kind, "solution"))
        return;
    const LlmCandidate *candidate = consultation->on_trial;
    g_autofree char *example = candidate->form == FORM_SCRIPT && strlen(candidate->block) <= MAX_EXAMPLE_BYTES
                                   ? g_strdup(candidate->block)
                                   : llm_candidate_quote(candidate, MAX_EXAMPLE_BYTES);
    if (!consultation->solved)
        json_set_text(value, "example", example);
    consultation->solved = true;
    job_report(kind, json_object_get(value));
}

static void replay(Consultation *consultation, LlmCandidate *candidate)
{
    const char *known = g_hash_table_lookup(consultation->tried, candidate->input);
    if (known) {
        llm_candidate_fail(candidate, false, "%s", known);
        return;
    }
    g_autofree char *path = path_join(json_text(consultation->request, "scratch"), "proposal");
    g_autoptr(json_object) request = worker_request(consultation, "solve");
    json_set_text(request, "proposal", path);
    consultation->on_trial = candidate;
    g_autoptr(GError) error = NULL;
    g_autoptr(json_object) done = write_bytes(path, candidate->input, &error)
                                      ? run_worker(request, pass_solution_on, consultation, &error)
                                      : NULL;
    if (consultation->solved)
        return;
    const char *reason = error ? error->message : json_text(done, "reason");
    llm_candidate_fail(candidate, false, "%s", reason ? reason : "the present input takes the branch already");
    g_hash_table_insert(consultation->tried, g_bytes_ref(candidate->input), g_strdup(candidate->problem));
    /* It may have reached other code. */
    if ((consultation->missed_bytes += g_bytes_get_size(candidate->input)) <= MAX_MISSED_BYTES)
        job_report("missed", json_from_bytes(candidate->input));
}

static void try_candidate(Consultation *consultation, LlmCandidate *candidate)
{
    if (!candidate->problem && candidate->form == FORM_SCRIPT) {
        llm_keep(consultation->llm, "script.smt2", candidate->block);
        script_solve(candidate, consultation->present,
                     settings_number(consultation->settings, SETTING_Z3_TIMEOUT_SECONDS));
    }
    if (!candidate->problem)
        replay(consultation, candidate);
}

/* Returns the answer's last block, which speaks for it. */
static LlmCandidate *try_answer(Consultation *consultation, const LlmAnswer *answer)
{
    double started = seconds_now();
    g_autoptr(GPtrArray) candidates = llm_candidates_read(answer->text, consultation->present, MAX_BLOCKS);
    each_of (LlmCandidate, candidate, candidates)
        if (!consultation->solved && (candidate_index == 0 || seconds_now() < consultation->deadline))
            try_candidate(consultation, candidate);
    consultation->worked += seconds_now() - started;
    LlmCandidate *last = g_ptr_array_steal_index(candidates, 0);
    if (answer->outcome == LLM_TRUNCATED && !last->block) {
        g_free(last->problem);
        llm_candidate_fail(last, true, "it was cut off at the limit of its length; reason less");
    }
    return last;
}

static void ask_for_repair(Consultation *consultation, json_object *asked, const char *answer, const char *problem)
{
    g_autoptr(json_object) values = json_object_new_object();
    json_set_text(values, "problem", problem);
    g_autofree char *question = prompt_render("solve-repair", values, &consultation->error);
    if (question)
        json_object_array_add(consultation->to_repair,
                              conversation_for_repair(asked, answer, MAX_ECHOED_BYTES, question));
}

static bool on_answer(unsigned index, const LlmAnswer *answer, void *data)
{
    Consultation *consultation = data;
    if (!consultation->heard && !llm_outcome_is_outage(answer->outcome)) {
        consultation->heard = true;
        job_report("turn", json_object_new_object());
    }
    consultation->too_long |= answer->outcome == LLM_TOO_LONG;
    consultation->usable += answer->outcome != LLM_REFUSED && !llm_outcome_is_outage(answer->outcome);
    if (answer->outcome != LLM_ANSWERED && answer->outcome != LLM_TRUNCATED) {
        note_problem(consultation, llm_answer_describe(answer));
        return true;
    }
    g_autoptr(LlmCandidate) candidate = try_answer(consultation, answer);
    if (consultation->solved)
        return false;
    note_problem(consultation, g_strdup(candidate->problem));
    if (candidate->repairable && consultation->to_repair)
        ask_for_repair(consultation, consultation->questions[index].conversation, answer->text, candidate->problem);
    else
        blocker_prompt_add_failure(consultation->blocker_prompt, candidate);
    return !consultation->error;
}

static bool may_go_on(const Consultation *consultation)
{
    return !consultation->solved && !consultation->error && !llm_totals(consultation->llm)->outage &&
           seconds_now() < consultation->deadline;
}

/* Returns the conversations that go on to a repair. */
static json_object *ask_round(Consultation *consultation, const char *system, json_object *conversations,
                              unsigned round)
{
    g_autofree LlmQuestion *questions = g_new(LlmQuestion, (unsigned)json_count(conversations));
    json_each (conversation, conversations)
        questions[conversation_index] =
            (LlmQuestion){round ? "repair" : "solve", consultation->key, system, conversation};
    json_object *next = json_object_new_array();
    consultation->questions = questions;
    consultation->to_repair = round < setting_of(consultation, SETTING_MAX_REPAIR_ATTEMPTS) ? next : NULL;
    llm_ask_all(consultation->llm, questions, (unsigned)json_count(conversations), on_answer, consultation);
    return next;
}

/* Beside a fuzzer, trying the answers may take only a share of the time. This says how long to wait for that. */
static double pause_for(const Consultation *consultation, double worked)
{
    double share = json_number(consultation->request, "work_share");
    return share > 0 ? MAX(consultation->started + worked / share - seconds_now(), 0) : 0;
}

/* It takes minutes, so it waits until its output is to be shown. */
static void add_ghidra(Consultation *consultation)
{
    g_autoptr(json_object) context = g_steal_pointer(&consultation->context);
    const char *copies = json_text(json_member(json_member(consultation->request, "target"), "stage"), "cache");
    g_autofree char *copy = copies ? path_join(copies, json_text(context, "module_hash")) : NULL;
    ghidra_add(context, copy ? copy : json_text(context, "module"), consultation->settings,
               consultation->deadline - seconds_now());
}

/* Whether another turn could help. */
static bool take_turn(Consultation *consultation, const char *system)
{
    unsigned count = setting_of(consultation, SETTING_K_VOTE_COUNT);
    if (consultation->context && blocker_prompt_has_details(consultation->blocker_prompt))
        add_ghidra(consultation);
    if (consultation->last_problem)
        g_usleep((gulong)(G_USEC_PER_SEC * pause_for(consultation, consultation->worked - UNSHARED_SECONDS)));
    g_autoptr(json_object) conversations = json_object_new_array();
    for (unsigned i = 0; i < count; i++) {
        g_autofree char *question = blocker_prompt_render(consultation->blocker_prompt, i, count, &consultation->error);
        if (!question)
            return false;
        json_object *conversation = json_object_new_array();
        conversation_add(conversation, false, question);
        json_object_array_add(conversations, conversation);
    }
    job_report("asking", json_object_new_object());
    consultation->heard = false;
    consultation->usable = 0;
    consultation->too_long = false;
    for (unsigned round = 0; json_count(conversations) > 0 && may_go_on(consultation); round++) {
        g_autoptr(json_object) asked = conversations;
        conversations = ask_round(consultation, system, asked, round);
    }
    return consultation->usable > 0 &&
           (!consultation->too_long || blocker_prompt_shorten(consultation->blocker_prompt));
}

static bool prepare(Consultation *consultation, GError **error)
{
    g_auto(GStrv) inputs = json_texts(consultation->request, "inputs");
    g_autofree char *first = inputs[0] ? real_path(inputs[0]) : NULL;
    if (!consultation->key || !first || !(consultation->present = read_bytes(first, TARGET_MAX_INPUT_BYTES)))
        return fail(error, "the job has no blocker, or no input that reaches it");
    g_hash_table_insert(consultation->tried, g_bytes_ref(consultation->present), g_strdup("it is the present input"));
    g_autoptr(json_object) request = worker_request(consultation, "describe");
    json_set_integer(request, "slice_blocks", setting_of(consultation, SETTING_MAX_SLICE_DEPTH));
    json_set_integer(request, "slice_instructions", setting_of(consultation, SETTING_MAX_PCODE_INSTRUCTIONS));
    json_object *context = consultation->context = run_worker(request, NULL, NULL, error);
    consultation->worked = seconds_now() - consultation->started;
    if (!context)
        return false;
    g_autofree char *recipient = llm_recipient(consultation->settings);
    consultation->blocker_prompt = blocker_prompt_new(context, consultation->request, recipient);
    return true;
}

json_object *consult(json_object *request, Llm *llm, const Settings *settings, GError **error)
{
    double seconds = json_number(request, "seconds");
    g_auto(Consultation) consultation = {
        .request = request,
        .llm = llm,
        .settings = settings,
        .key = json_text(json_member(request, "blocker"), "key"),
        .deadline = seconds > 0 ? seconds_now() + seconds : INFINITY,
        .started = seconds_now(),
        .tried = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free),
    };
    g_autofree char *system = prompt_render("solve-system", NULL, error);
    if (!system || !prepare(&consultation, error))
        return NULL;
    unsigned turns = 0;
    for (bool hopeful = true;
         hopeful && turns < setting_of(&consultation, SETTING_MAX_REACT_TURNS) && may_go_on(&consultation); turns++)
        hopeful = take_turn(&consultation, system);

    /* Even after an error, the caller must learn what was spent. */
    const char *problem = consultation.error ? consultation.error->message : consultation.last_problem;
    g_autofree char *reason = g_strdup_printf("the model found no input in %u turn%s (last: %.400s)", turns,
                                              plural(turns), problem ? problem : "the time was up");
    json_object *done = json_object_new_object();
    json_set_flag(done, "reached", consultation.solved);
    json_set_number(done, "pause_seconds", consultation.solved ? 0 : pause_for(&consultation, consultation.worked));
    json_set_text(done, "reason", consultation.solved ? NULL : g_strdelimit(reason, "\n", ' '));
    return done;
}

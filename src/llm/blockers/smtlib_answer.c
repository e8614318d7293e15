#include "llm/blockers/smtlib_answer.h"

#include <string.h>

#include "common/base/installed_paths.h"
#include "common/base/json_helpers.h"
#include "common/base/lists.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/spawn/sandbox.h"
#include "engine/process/target.h"

#define MEMORY_BYTES (UINT64_C(2) << 30)
#define START_SECONDS 3

/* The worker's last line, or NULL. */
static json_object *run_in_sandbox(const char *script, double seconds, GError **error)
{
    g_autofree char *worker = path_of_part(PART_WORKER, error);
    if (!worker)
        return NULL;
    g_autoptr(json_object) request = json_object_new_object();
    json_set_text(request, "job", "script");
    json_set_text(request, "script", script);
    json_set_number(request, "z3_seconds", seconds);
    g_autofree char *output = NULL;
    sandbox_run(&(Sandbox){.readable = WORDS(worker)},
                &(ChildOptions){.argv = WORDS(worker), .input = json_line(request), .memory_bytes = MEMORY_BYTES},
                seconds + START_SECONDS, &output, error);
    g_autofree char *line = output ? text_capture(output, "(\\{\"(?:done|error)\":.*)\\n\\z") : NULL;
    return line ? json_tokener_parse(line) : NULL;
}

static void apply(LlmCandidate *candidate, const json_object *done, GBytes *present)
{
    GByteArray *bytes = input_copy(present);
    json_object *pairs = json_member(done, "bytes");
    for (size_t i = 0; i + 1 < json_count(pairs); i += 2) {
        size_t offset = (size_t)json_object_get_int(json_object_array_get_idx(pairs, i)) % TARGET_MAX_INPUT_BYTES;
        input_resize(bytes, MAX(bytes->len, offset + 1));
        bytes->data[offset] = (uint8_t)json_object_get_int(json_object_array_get_idx(pairs, i + 1));
    }
    int64_t length = json_member(done, "length") ? json_integer(done, "length") : bytes->len;
    if (length < 1 || length > TARGET_MAX_INPUT_BYTES)
        llm_candidate_fail(candidate, true, "Z3 chose the length %" G_GINT64_FORMAT "; hold it from 1 to %d", length,
                           TARGET_MAX_INPUT_BYTES);
    else
        input_resize(bytes, (size_t)length);
    llm_candidate_take(candidate, bytes);
}

static bool has_sandbox(void)
{
    static enum { UNKNOWN, WORKS, BROKEN } state;
    g_autoptr(GError) error = NULL;
    if (state == UNKNOWN)
        state = sandbox_try(&error) ? WORKS : BROKEN;
    if (error)
        log_warning("a model's scripts are not run, since %s", error->message);
    return state == WORKS;
}

void script_solve(LlmCandidate *candidate, GBytes *present, double seconds)
{
    if (strlen(candidate->block) > SCRIPT_MAX_BYTES) {
        llm_candidate_fail(candidate, true, "the script is longer than %d bytes", SCRIPT_MAX_BYTES);
        return;
    }
    if (!has_sandbox()) {
        llm_candidate_fail(candidate, true, "scripts cannot be run on this host; give the input as hex, patch or text");
        return;
    }
    g_autoptr(json_object) result = run_in_sandbox(candidate->block, seconds, NULL);
    const json_object *done = json_member(result, "done");
    const char *message = json_text(json_member(result, "error"), "message"), *verdict = json_text(done, "verdict");
    if (message)
        llm_candidate_fail(candidate, true, "Z3 could not read the script: %.1500s", message);
    else if (g_strcmp0(verdict, "sat") == 0)
        apply(candidate, done, present);
    else if (g_strcmp0(verdict, "unsat") == 0)
        llm_candidate_fail(candidate, false, "the script is unsatisfiable");
    else
        llm_candidate_fail(candidate, false,
                           "Z3 timed out after %g s or ran out of memory; leave fewer bytes free, or invert "
                           "the computation yourself",
                           seconds);
}

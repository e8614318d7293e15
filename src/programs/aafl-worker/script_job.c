/*
 * The `script` job: SMT-LIB from an LLM. It can name files, so the caller runs this job in the sandbox.
 *
 * It has no target, and runs in the sandbox. It takes `script` and `z3_seconds`. `done` has `verdict` and, for `sat`,
 * `bytes` (offsets and values by turns) and perhaps `length`.
 */
#include <z3.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "llm/blockers/smtlib_answer.h"
#include "programs/aafl-worker/worker_job.h"

#define BYTE_NAME "(?<![\\w#.!-])b(0|[1-9]\\d{0,8})(?![\\w.!-])"
/* What LLMs add out of habit: commands that only print, and declarations of what is declared already. */
#define NEEDLESS                                                                                                       \
    "\\(\\s*(?:check-sat|get-model|get-value|eval|exit|set-logic|set-info|set-option)(?![\\w-])"                       \
    "((?:[^()]++|\\((?1)\\))*+)\\)"                                                                                    \
    "|\\(\\s*declare-(?:const|fun)\\s+(?:b\\d+(?:\\s*\\(\\s*\\))?\\s*\\(\\s*_\\s+BitVec\\s+8"                          \
    "|length(?:\\s*\\(\\s*\\))?\\s*\\(\\s*_\\s+BitVec\\s+32)\\s*\\)\\s*\\)"

/* Lines and columns stay, for Z3's messages. */
static void blank_matches(char *script, const char *pattern)
{
    g_autofree char *original = g_strdup(script);
    text_each_match (match, original, pattern) {
        int start = 0, end = 0;
        g_match_info_fetch_pos(match, 0, &start, &end);
        for (char *at = script + start; at < script + end; at++)
            *at = *at == '\n' ? '\n' : ' ';
    }
}

typedef struct {
    GPtrArray *names, *constants; /* `length` is first */
    GArray *offsets;
} Unknowns;

static void declare(Z3_context z, Unknowns *unknowns, const char *name, unsigned width, uint32_t offset)
{
    Z3_symbol symbol = Z3_mk_string_symbol(z, name);
    g_ptr_array_add(unknowns->names, symbol);
    g_ptr_array_add(unknowns->constants, Z3_mk_func_decl(z, symbol, 0, NULL, Z3_mk_bv_sort(z, width)));
    g_array_append_val(unknowns->offsets, offset);
}

static bool declare_all(Z3_context z, const char *script, Unknowns *unknowns, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    declare(z, unknowns, "length", 32, 0);
    text_each_match (match, script, BYTE_NAME) {
        g_autofree char *name = g_match_info_fetch(match, 0);
        uint32_t offset = (uint32_t)g_ascii_strtoull(name + 1, NULL, 10);
        if (offset >= TARGET_MAX_INPUT_BYTES)
            return fail(error, "%s lies beyond the largest input, of %d bytes", name, TARGET_MAX_INPUT_BYTES);
        if (g_hash_table_add(seen, GUINT_TO_POINTER(offset)))
            declare(z, unknowns, name, 8, offset);
        if (g_hash_table_size(seen) > SCRIPT_MAX_UNKNOWNS)
            return fail(error, "the script names more than %d bytes", SCRIPT_MAX_UNKNOWNS);
    }
    return true;
}

/* What the script leaves open is left out, and so keeps its value. */
static void read_model(Z3_context z, Z3_model model, const Unknowns *unknowns, json_object *done)
{
    json_object *bytes = json_list(done, "bytes");
    for (unsigned i = 0; i < unknowns->constants->len; i++) {
        Z3_ast value = Z3_model_get_const_interp(z, model, unknowns->constants->pdata[i]);
        unsigned number = 0;
        if (!value || !Z3_get_numeral_uint(z, value, &number))
            continue;
        if (i == 0) {
            json_set_integer(done, "length", number);
            continue;
        }
        json_object_array_add(bytes, json_object_new_int64(g_array_index(unknowns->offsets, uint32_t, i)));
        json_object_array_add(bytes, json_object_new_int64(number));
    }
}

json_object *run_script(json_object *request, GError **error)
{
    g_autofree char *script = g_strdup(json_text(request, "script") ? json_text(request, "script") : "");
    blank_matches(script, ";.*");
    blank_matches(script, NEEDLESS);
    Z3_config config = Z3_mk_config();
    g_autofree char *milliseconds =
        g_strdup_printf("%.0f", CLAMP(json_number(request, "z3_seconds") * 1000, 1, G_MAXINT));
    Z3_set_param_value(config, "timeout", milliseconds);
    Z3_context z = Z3_mk_context(config);
    Z3_del_config(config);
    Z3_set_error_handler(z, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new(), constants = g_ptr_array_new();
    g_autoptr(GArray) offsets = g_array_new(false, false, sizeof(uint32_t));
    Unknowns unknowns = {names, constants, offsets};
    if (!declare_all(z, script, &unknowns, error))
        return NULL;
    Z3_ast_vector assertions = Z3_parse_smtlib2_string(z, script, 0, NULL, NULL, names->len, (Z3_symbol *)names->pdata,
                                                       (Z3_func_decl *)constants->pdata);
    if (Z3_get_error_code(z) != Z3_OK) {
        fail(error, "%.1500s", Z3_get_error_msg(z, Z3_get_error_code(z)));
        return NULL;
    }
    Z3_ast_vector_inc_ref(z, assertions);
    if (Z3_ast_vector_size(z, assertions) == 0) {
        fail(error, "it asserts nothing");
        return NULL;
    }
    Z3_solver solver = Z3_mk_solver(z);
    Z3_solver_inc_ref(z, solver);
    for (unsigned i = 0; i < Z3_ast_vector_size(z, assertions); i++)
        Z3_solver_assert(z, solver, Z3_ast_vector_get(z, assertions, i));
    Z3_lbool verdict = Z3_solver_check(z, solver);
    json_object *done = json_object_new_object();
    json_set_text(done, "verdict", verdict == Z3_L_TRUE ? "sat" : verdict == Z3_L_FALSE ? "unsat" : "unknown");
    if (verdict == Z3_L_TRUE) {
        Z3_model model = Z3_solver_get_model(z, solver);
        Z3_model_inc_ref(z, model);
        read_model(z, model, &unknowns, done);
    }
    return done;
}

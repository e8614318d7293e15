#include "engine/solver/methods/z3_solver.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/solver/methods/z3_encoding.h"

static bool fits(const Query *query)
{
    size_t size = query->slice->steps->len;
    for (StepId id = 0; id < query->slice->steps->len; id++) {
        const Table *table = slice_step(query->slice, id)->table;
        if (table && table->count > SOLVER_Z3_MAX_TABLE_ENTRIES)
            return false;
        size += table ? table->count / 2 : 0;
    }
    return size <= SOLVER_Z3_MAX_STEPS;
}

/* The limit on address space comes on top of what the worker had mapped. */
static void limit_child(double seconds)
{
    g_autofree char *sizes = NULL;
    g_file_get_contents("/proc/self/statm", &sizes, NULL, NULL);
    rlim_t mapped = sizes ? g_ascii_strtoull(sizes, NULL, 10) * (rlim_t)getpagesize() : 0;
    rlim_t memory = mapped + SOLVER_Z3_MAX_MEMORY_BYTES, cpu_seconds = (rlim_t)ceil(seconds) + 1;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_AS, &(struct rlimit){memory, memory});
    setrlimit(RLIMIT_CPU, &(struct rlimit){cpu_seconds, cpu_seconds});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

static Z3_solver make_solver(Z3_context z, const Query *query, enum encoding encoding)
{
    static const char *const straight_to_sat[] = {"simplify", "bit-blast", "sat"};
    Z3_tactic strategy = NULL;
    bool straight = encoding == ENCODING_NAMED && !query->slice->has_floats;
    for (size_t i = 0; i < (straight ? G_N_ELEMENTS(straight_to_sat) : 1); i++) {
        Z3_tactic next = Z3_mk_tactic(z, straight ? straight_to_sat[i] : query->slice->has_floats ? "qffpbv" : "qfbv");
        Z3_tactic_inc_ref(z, next);
        strategy = strategy ? Z3_tactic_and_then(z, strategy, next) : next;
        Z3_tactic_inc_ref(z, strategy);
    }
    Z3_solver solver = Z3_mk_solver_from_tactic(z, strategy);
    Z3_solver_inc_ref(z, solver);
    return solver;
}

static void keep_script(Z3_context z, Z3_solver solver)
{
    g_autofree char *name = g_strdup_printf("query-%" G_GINT64_FORMAT "-%d.smt2", g_get_real_time(), getpid());
    g_autofree char *script = g_strconcat(Z3_solver_to_string(z, solver), "(check-sat)\n(get-model)\n", NULL);
    g_file_set_contents_full(name, script, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
}

static void on_z3_error(Z3_context z G_GNUC_UNUSED, Z3_error_code code G_GNUC_UNUSED)
{
    _exit(1);
}

/* Making a context takes longer than most queries, so each child inherits an unused one. */
static Z3_context fresh_context(void)
{
    static Z3_context context;
    if (!context) {
        Z3_config config = Z3_mk_config();
        context = Z3_mk_context(config);
        Z3_del_config(config);
        Z3_set_error_handler(context, on_z3_error);
    }
    return context;
}

/* Writes the verdict, then the free bytes. */
G_NORETURN static void answer(Z3_context z, const Query *query, enum encoding encoding, const Z3Options *options,
                              int out)
{
    bool in_directory = options->directory && chdir(options->directory) == 0;
    Z3_solver solver = make_solver(z, query, encoding);
    Z3_ast *terms = z3_encode(z, solver, query, encoding);
    if (options->keep_scripts && in_directory)
        keep_script(z, solver);
    Z3_lbool result = Z3_solver_check(z, solver);
    uint8_t *reply = g_malloc0(query->count + 1);
    reply[0] = result == Z3_L_TRUE ? VERDICT_FOUND : result == Z3_L_FALSE ? VERDICT_IMPOSSIBLE : VERDICT_UNKNOWN;
    if (result == Z3_L_TRUE) {
        Z3_model model = Z3_solver_get_model(z, solver);
        Z3_model_inc_ref(z, model);
        for (unsigned i = 0; i < query->count; i++) {
            Z3_ast value;
            unsigned byte = 0;
            if (Z3_model_eval(z, model, terms[i], true, &value))
                Z3_get_numeral_uint(z, value, &byte);
            reply[i + 1] = (uint8_t)byte;
        }
    }
    _exit(write(out, reply, query->count + 1) > 0 ? 0 : 1);
}

enum verdict solve_by_z3(Query *query, enum encoding encoding, double seconds, const Z3Options *options)
{
    int channel[2];
    if (seconds <= 0 || !fits(query) || pipe2(channel, O_CLOEXEC) != 0)
        return VERDICT_UNKNOWN;
    Z3_context z = fresh_context();
    pid_t child = fork();
    if (child == 0) {
        limit_child(seconds);
        answer(z, query, encoding, options, channel[1]);
    }
    close(channel[1]);
    g_autofree uint8_t *reply = g_malloc0(query->count + 1);
    struct pollfd ready = {.fd = channel[0], .events = POLLIN};
    bool answered = child > 0 && TEMP_FAILURE_RETRY(poll(&ready, 1, (int)MIN(seconds * 1000, G_MAXINT))) > 0 &&
                    read(channel[0], reply, query->count + 1) == (ssize_t)query->count + 1;
    close(channel[0]);
    if (child > 0) {
        kill(child, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    }
    for (unsigned i = 0; answered && i < query->count; i++)
        query->values[i] = reply[i + 1];
    /* Z3 leaves NaNs and conversions out of range open, so its answer is checked like any other. */
    return !answered || (reply[0] == VERDICT_FOUND && !query_holds(query)) ? VERDICT_UNKNOWN : reply[0];
}

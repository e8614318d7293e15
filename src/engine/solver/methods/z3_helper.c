#include "engine/solver/methods/z3_helper.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/solver/methods/z3_encoding.h"

/* A context keeps every term that it has made, so a process that has gathered this much makes way for a new one. */
#define RETIRING_BYTES (64u << 20)
enum { EXIT_RETIRED = 10, EXIT_Z3_FAILED };

static Z3_solver make_solver(Z3_context z, const PackedFormula *formula, enum encoding encoding)
{
    static const char *const straight_to_sat[] = {"simplify", "bit-blast", "sat"};
    Z3_tactic strategy = NULL;
    bool straight = encoding == ENCODING_NAMED && !formula->has_floats;
    for (size_t i = 0; i < (straight ? G_N_ELEMENTS(straight_to_sat) : 1); i++) {
        Z3_tactic next = Z3_mk_tactic(z, straight ? straight_to_sat[i] : formula->has_floats ? "qffpbv" : "qfbv");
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

/* Fills in the reply, and returns its size. */
static size_t answer(Z3_context z, const Z3Request *request, const PackedFormula *formula, uint8_t *reply)
{
    bool in_directory = chdir(request->directory) == 0;
    Z3_solver solver = make_solver(z, formula, request->encoding);
    g_autofree Z3_ast *terms = z3_encode(z, solver, formula, request->encoding);
    if (request->keeps_script && in_directory)
        keep_script(z, solver);
    Z3_lbool result = Z3_solver_check(z, solver);
    reply[0] = result == Z3_L_TRUE ? VERDICT_FOUND : result == Z3_L_FALSE ? VERDICT_IMPOSSIBLE : VERDICT_UNKNOWN;
    if (result == Z3_L_TRUE) {
        Z3_model model = Z3_solver_get_model(z, solver);
        Z3_model_inc_ref(z, model);
        for (unsigned i = 0; i < formula->variables; i++) {
            Z3_ast value;
            unsigned byte = 0;
            if (Z3_model_eval(z, model, terms[i], true, &value))
                Z3_get_numeral_uint(z, value, &byte);
            reply[i + 1] = (uint8_t)byte;
        }
        Z3_model_dec_ref(z, model);
    }
    Z3_solver_dec_ref(z, solver);
    return result == Z3_L_TRUE ? 1 + formula->variables : 1;
}

static void set_alarm(double seconds)
{
    int64_t microseconds = (int64_t)(MIN(seconds, G_MAXINT) * G_USEC_PER_SEC);
    struct itimerval timer = {.it_value = {microseconds / G_USEC_PER_SEC, microseconds % G_USEC_PER_SEC}};
    setitimer(ITIMER_REAL, &timer, NULL);
}

static void receive(int socket, void *bytes, size_t size)
{
    for (ssize_t got; size > 0; size -= (size_t)got, bytes = (char *)bytes + got)
        if ((got = recv(socket, bytes, size, MSG_WAITALL)) <= 0)
            _exit(EXIT_SUCCESS);
}

G_NORETURN static void answer_queries(Z3_context z, int socket)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (uint64_t before = Z3_get_estimated_alloc_size(); Z3_get_estimated_alloc_size() < before + RETIRING_BYTES;) {
        Z3Request request;
        receive(socket, &request, sizeof request);
        g_autofree PackedFormula *formula = g_malloc(request.formula_bytes);
        receive(socket, formula, request.formula_bytes);
        g_autofree uint8_t *reply = g_malloc0(1 + formula->variables);
        set_alarm(request.seconds + 1.0 / G_USEC_PER_SEC);
        size_t size = answer(z, &request, formula, reply);
        set_alarm(0);
        send(socket, reply, size, MSG_NOSIGNAL);
    }
    _exit(EXIT_RETIRED);
}

/* The limit on address space comes on top of what the worker had mapped. */
static void confine(int socket)
{
    g_autofree char *sizes = NULL;
    g_file_get_contents("/proc/self/statm", &sizes, NULL, NULL);
    rlim_t mapped = sizes ? g_ascii_strtoull(sizes, NULL, 10) * (rlim_t)getpagesize() : 0;
    rlim_t memory = mapped + SOLVER_Z3_MAX_MEMORY_BYTES;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_AS, &(struct rlimit){memory, memory});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    close_range(0, (unsigned)socket - 1, 0);
    close_range((unsigned)socket + 1, UINT_MAX, 0);
    sigset_t blocked;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGALRM);
    signal(SIGALRM, SIG_DFL);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
}

static void on_z3_error(Z3_context z G_GNUC_UNUSED, Z3_error_code code G_GNUC_UNUSED)
{
    _exit(EXIT_Z3_FAILED);
}

void z3_helper_serve(int socket)
{
    confine(socket);
    /* Making a context takes longer than most queries, and many jobs ask none. */
    poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, -1);
    Z3_config config = Z3_mk_config();
    Z3_context z = Z3_mk_context(config);
    Z3_set_error_handler(z, on_z3_error);
    for (;;) {
        pid_t child = fork();
        if (child == 0)
            answer_queries(z, socket);
        int status = 0;
        if (child < 0 || waitpid(child, &status, 0) < 0)
            _exit(EXIT_FAILURE);
        /* After any other end, it is not known whether a reply is owed. The closed socket says so. */
        if (WIFSIGNALED(status) ? WTERMSIG(status) == SIGALRM : WEXITSTATUS(status) == EXIT_Z3_FAILED)
            send(socket, &(uint8_t){VERDICT_UNKNOWN}, 1, MSG_NOSIGNAL);
        else if (WIFSIGNALED(status) || WEXITSTATUS(status) != EXIT_RETIRED)
            _exit(EXIT_SUCCESS);
    }
}

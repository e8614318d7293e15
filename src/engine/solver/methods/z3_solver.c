#include "engine/solver/methods/z3_solver.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/spawn/resident_child.h"
#include "engine/solver/methods/z3_helper.h"
#include "engine/solver/packed_formula.h"

/* The helper keeps its own time. This is for one that was stopped from outside. */
#define SILENCE_SECONDS 10

static struct {
    pid_t pid; /* 0 while there is none */
    int socket;
} helper;

static bool fits(const Query *query)
{
    size_t size = query->slice->steps->len;
    for (StepId id = 0; id < query->slice->steps->len; id++) {
        const Table *table = slice_step(query->slice, id)->table;
        if ((table && table->count > SOLVER_Z3_MAX_TABLE_ENTRIES) || slice_step(query->slice, id)->op == OP_FCALL)
            return false;
        size += table ? table->count / 2 : 0;
    }
    return size <= SOLVER_Z3_MAX_STEPS;
}

static void *fork_helper(void *unused G_GNUC_UNUSED)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return NULL;
    pid_t pid = fork();
    if (pid == 0)
        z3_helper_serve(ends[1]);
    close(ends[1]);
    helper.pid = MAX(pid, 0);
    helper.socket = ends[0];
    if (pid < 0)
        close(ends[0]);
    return NULL;
}

void z3_start_helper(void)
{
    if (!helper.pid)
        resident_child_start(fork_helper, NULL);
}

static void end_helper(void)
{
    close(helper.socket);
    kill(helper.pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(helper.pid, NULL, 0));
    helper.pid = 0;
}

static bool send_whole(const void *bytes, size_t size)
{
    for (ssize_t sent; size > 0; size -= (size_t)sent, bytes = (const char *)bytes + sent)
        if ((sent = TEMP_FAILURE_RETRY(send(helper.socket, bytes, size, MSG_NOSIGNAL))) <= 0)
            return false;
    return true;
}

/* `reply` has room for the verdict and the free bytes, which come in one piece. */
static bool exchange(const Z3Request *request, const PackedFormula *formula, uint8_t *reply)
{
    struct pollfd ready = {.fd = helper.socket, .events = POLLIN};
    int milliseconds = (int)MIN((request->seconds + SILENCE_SECONDS) * 1000, G_MAXINT);
    if (!send_whole(request, sizeof *request) || !send_whole(formula, formula->size) ||
        TEMP_FAILURE_RETRY(poll(&ready, 1, milliseconds)) <= 0)
        return false;
    ssize_t size = read(helper.socket, reply, 1 + formula->variables);
    return size == (reply[0] == VERDICT_FOUND ? 1 + formula->variables : 1);
}

enum verdict solve_by_z3(Query *query, enum encoding encoding, double seconds, const Z3Options *options)
{
    if (seconds <= 0 || !fits(query))
        return VERDICT_UNKNOWN;
    z3_start_helper();
    if (!helper.pid)
        return VERDICT_UNKNOWN;
    g_autofree PackedFormula *formula = formula_pack(query);
    Z3Request request = {formula->size, seconds, encoding, options->keep_scripts, ""};
    g_strlcpy(request.directory, options->directory ? options->directory : "", sizeof request.directory);
    g_autofree uint8_t *reply = g_malloc0(1 + query->count);
    if (!exchange(&request, formula, reply)) {
        end_helper();
        return VERDICT_UNKNOWN;
    }
    if (reply[0] != VERDICT_FOUND)
        return reply[0];
    for (unsigned i = 0; i < query->count; i++)
        query->values[i] = reply[i + 1];
    /* Z3 leaves NaNs and conversions out of range open, so its answer is checked like any other. */
    return query_holds(query) ? VERDICT_FOUND : VERDICT_UNKNOWN;
}

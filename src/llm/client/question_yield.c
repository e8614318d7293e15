/*
 * After three questions without a gain, a kind waits 30 s, and twice as long after each further one, up to an hour.
 */
#include "llm/client/question_yield.h"

#include "common/base/backoff.h"
#include "common/base/text.h"

#define FRUITLESS_BACKOFF ((BackoffRule){.first_seconds = 30, .longest_seconds = 3600, .growth = 2})
#define FREE_TRIES 3
/* A kind that has not been tried is taken to gain this much with a call of the usual cost. */
#define EDGES_IN_DOUBT 10.0
#define USUAL_CALL_USD 0.05
/* A kind waits while another one is gaining this many times as much for the money. */
#define OUTDONE_FACTOR 8.0
#define GAINING_SECONDS 300.0

const char *const question_kind_names[QUESTION_KINDS] = {"branch", "function", "format"};

enum question_kind question_kind_named(const char *name)
{
    enum question_kind kind = QUESTION_FORMAT;
    while (kind > QUESTION_BRANCH && g_strcmp0(question_kind_names[kind], name) != 0)
        kind--;
    return kind;
}

Yields yields_from_json(const json_object *kinds)
{
    Yields yields;
    for (int kind = 0; kind < QUESTION_KINDS; kind++) {
        const json_object *row = json_member(kinds, question_kind_names[kind]);
        yields.of[kind] =
            (Yield){json_number(row, "calls"), json_number(row, "cost_usd"), json_number(row, "edges_gained"),
                    (unsigned)json_integer(row, "fruitless"), json_number(row, "idle_seconds")};
    }
    return yields;
}

/* Edges for a usual call's money, or for a call where they are free. Old gains fade with each fruitless question. */
static double promise_of(const Yield *yield)
{
    double spent = yield->cost_usd > 0 ? yield->cost_usd / USUAL_CALL_USD : yield->calls;
    return (yield->edges + EDGES_IN_DOUBT) / (spent + 1) / (yield->fruitless + 1);
}

double yields_wait(const Yields *yields, enum question_kind kind)
{
    const Yield *own = &yields->of[kind];
    double wait = own->fruitless < FREE_TRIES ? 0 : backoff_delay(FRUITLESS_BACKOFF, own->fruitless - FREE_TRIES);
    for (const Yield *other = yields->of; other < yields->of + QUESTION_KINDS; other++)
        if (own->calls > 0 && other->edges > 0 && other->fruitless == 0 && other->idle_seconds < GAINING_SECONDS &&
            promise_of(other) > OUTDONE_FACTOR * promise_of(own))
            wait = MAX(wait, GAINING_SECONDS);
    return MAX(wait - own->idle_seconds, 0);
}

json_object *yields_plan(Yields yields, unsigned count, unsigned excluded)
{
    json_object *plan = json_object_new_array();
    for (int kind = QUESTION_FUNCTION; kind < QUESTION_KINDS; kind++)
        excluded |= yields_wait(&yields, kind) > 0 ? 1u << kind : 0;
    while (json_count(plan) < count) {
        int best = -1;
        for (int kind = QUESTION_FUNCTION; kind < QUESTION_KINDS; kind++)
            if (!(excluded & 1u << kind) && (best < 0 || promise_of(&yields.of[kind]) > promise_of(&yields.of[best])))
                best = kind;
        if (best < 0)
            break;
        json_append_text(plan, question_kind_names[best]);
        /* Each question is counted as if it had failed, so a batch asks no more than the back-off would allow. */
        if (++yields.of[best].fruitless >= FREE_TRIES)
            excluded |= 1u << best;
    }
    return plan;
}

char *yield_describe(const Yields *yields, enum question_kind kind)
{
    const Yield *yield = &yields->of[kind];
    g_autofree char *by_dollar =
        yield->cost_usd > 0 ? g_strdup_printf(", %.0f a dollar", yield->edges / yield->cost_usd) : g_strdup("");
    return g_strdup_printf("%s questions: %.0f call%s, $%.4f, %.0f edge%s (%.1f a call%s)", question_kind_names[kind],
                           yield->calls, plural((gint64)yield->calls), yield->cost_usd, yield->edges,
                           plural((gint64)yield->edges), yield->edges / MAX(yield->calls, 1), by_dollar);
}

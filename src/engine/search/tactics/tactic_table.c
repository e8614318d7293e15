#include "engine/search/tactics/tactic_table.h"

#include "common/base/duration.h"
#include "engine/solver/counters.h"

typedef struct {
    const char *name; /* of its counters */
    enum occasion occasion;
    bool (*applies)(const TacticInput *input); /* NULL: always */
    bool (*run)(TacticInput *input);
} Tactic;

static bool tactic_negate(TacticInput *input)
{
    Attempt *attempt = &input->attempt;
    negation_solve(&attempt->negation);
    input->is_impossible = !attempt->negation.undecided;
    return attempt->solved;
}

static bool is_quick(const TacticInput *input)
{
    return input->attempt.negation.budget.effort == EFFORT_QUICK;
}

static bool is_beyond_quick(const TacticInput *input)
{
    return input->attempt.negation.budget.effort > EFFORT_QUICK;
}

static bool needs_another_path(const TacticInput *input)
{
    return input->is_impossible && input->is_new && input->attempt.negation.budget.effort == EFFORT_STEADY;
}

static bool is_new(const TacticInput *input)
{
    return input->is_new;
}

static bool tactic_negate_cheaply(TacticInput *input)
{
    return negation_solve(&input->attempt.negation);
}

static const Tactic tactics[] = {
    {"whole word", AT_BRANCH, NULL, tactic_whole_word},
    {"quick frame", AT_BRANCH, is_new, tactic_resize_frame},
    {"quick negation", AT_BRANCH, NULL, tactic_negate_cheaply},
    {"focused mutation", AT_BRANCH, NULL, tactic_mutate_bytes},
    {"compared word", AT_BLOCKER, is_quick, tactic_compared_word},
    {"frame", AT_BLOCKER, is_quick, tactic_resize_frame},
    {"negation", AT_BLOCKER, NULL, tactic_negate},
    {"minus sign", AT_BLOCKER, is_beyond_quick, tactic_add_sign},
    {"field size", AT_BLOCKER, NULL, tactic_resize_field},
    {"detour", AT_BLOCKER, needs_another_path, tactic_detour},
    {"loop matches", AT_SOLUTION, is_new, tactic_match_loop},
    {"longer word", AT_SOLUTION, NULL, tactic_longer_word},
    {"more records", AT_SOLUTION, NULL, tactic_more_records},
    {"other lengths", AT_SOLUTION, NULL, tactic_other_lengths},
    {"boundary values", AT_SOLUTION, NULL, tactic_boundary_values},
    {"other solutions", AT_SOLUTION, NULL, tactic_other_solutions},
    {"splice", AT_PAIR, NULL, tactic_splice},
};

bool tactics_run(enum occasion occasion, TacticInput *input)
{
    Engine *engine = input->attempt.negation.engine;
    bool stopped = false;
    for (const Tactic *tactic = tactics; tactic < tactics + G_N_ELEMENTS(tactics) && !stopped; tactic++) {
        if (tactic->occasion != occasion || (tactic->applies && !tactic->applies(input)))
            continue;
        Counter *counter = counter_of(engine->tactics, engine->tactic = tactic->name);
        double started = seconds_now();
        int64_t edges = counter->edges;
        /* What one tactic's candidates have used up is there again for the next. */
        input->attempt.may_solve_again = occasion == AT_BLOCKER;
        stopped = tactic->run(input);
        counter_add_try(counter, counter->edges > edges || input->attempt.solved, started);
    }
    return stopped;
}

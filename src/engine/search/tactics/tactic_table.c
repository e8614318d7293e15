#include "engine/search/tactics/tactic_table.h"

typedef struct {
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

static const Tactic tactics[] = {
    {AT_BLOCKER, NULL, tactic_negate},           {AT_BLOCKER, is_beyond_quick, tactic_add_sign},
    {AT_BLOCKER, NULL, tactic_resize_field},     {AT_BLOCKER, needs_another_path, tactic_detour},
    {AT_SOLUTION, is_new, tactic_match_loop},    {AT_SOLUTION, NULL, tactic_longer_word},
    {AT_SOLUTION, NULL, tactic_other_lengths},   {AT_SOLUTION, NULL, tactic_boundary_values},
    {AT_SOLUTION, NULL, tactic_other_solutions}, {AT_PAIR, NULL, tactic_splice},
};

bool tactics_run(enum occasion occasion, TacticInput *input)
{
    for (const Tactic *tactic = tactics; tactic < tactics + G_N_ELEMENTS(tactics); tactic++) {
        if (tactic->occasion == occasion && (!tactic->applies || tactic->applies(input)) && tactic->run(input))
            return true;
    }
    return false;
}

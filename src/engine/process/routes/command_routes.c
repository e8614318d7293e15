/* The three ways in which afl-fuzz offers an input to an ordinary program. */
#include "engine/process/routes/routes.h"

static void plan_argument(const RouteRequest *request, InputPlan *plan)
{
    for (char **argument = plan->argv; *argument; argument++) {
        GString *text = g_string_new(*argument);
        plan->is_placed |= g_string_replace(text, "@@", request->input_path, 0) > 0;
        g_free(*argument);
        *argument = g_string_free(text, false);
    }
}

static void plan_fixed_path(const RouteRequest *request, InputPlan *plan)
{
    if (plan->is_placed || !request->fixed_path)
        return;
    plan->redirected_path = request->fixed_path;
    plan->is_placed = true;
}

static void plan_standard_input(const RouteRequest *request G_GNUC_UNUSED, InputPlan *plan)
{
    plan->on_stdin |= !plan->is_placed;
}

const InputRoute route_argument = {.plan = plan_argument};
const InputRoute route_fixed_path = {.plan = plan_fixed_path};
const InputRoute route_standard_input = {.plan = plan_standard_input};

/* Targets that take their input from shared memory under afl-fuzz, and in another way when they run without it. */
#include "common/base/files.h"
#include "engine/process/routes/routes.h"

/* These arguments tell a driver how often to loop, or to read standard input. */
static bool is_for_fuzzing(const char *argument)
{
    return g_str_equal(argument, "-") || g_ascii_string_to_signed(argument, 10, G_MININT, G_MAXINT, NULL, NULL);
}

/* Given no file, the drivers of AFL++ and libFuzzer fuzz or run a dummy input. */
static void plan_fuzzer_driver(const RouteRequest *request, InputPlan *plan)
{
    plan->has_driver = mapped_file_contains(request->program, "To fuzz with afl-fuzz execute") ||
                       mapped_file_contains(request->program, "ignore_remaining_args");
    if (!plan->has_driver)
        return;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (char **argument = plan->argv; *argument; argument++) {
        if (argument == plan->argv || !is_for_fuzzing(*argument))
            g_strv_builder_add(words, *argument);
    }
    if (!plan->is_placed)
        g_strv_builder_add(words, request->input_path);
    plan->is_placed = true;
    g_strfreev(plan->argv);
    plan->argv = g_strv_builder_end(words);
}

/* Outside afl-fuzz, a shared-memory loop reads standard input whatever its arguments say. */
static void plan_persistent_loop(const RouteRequest *request, InputPlan *plan)
{
    plan->on_stdin |= mapped_file_contains(request->program, "##SIG_AFL_PERSISTENT##");
}

const InputRoute route_fuzzer_driver = {.plan = plan_fuzzer_driver};
const InputRoute route_persistent_loop = {.plan = plan_persistent_loop};

#include "engine/process/routes/route_table.h"

/* Each route sees the plan as the routes above it have left it. */
static const InputRoute *const routes[] = {
    &route_argument,        /* "@@" stands for the input's path */
    &route_fixed_path,      /* afl-fuzz -f */
    &route_standard_input,  /* if neither of those applies */
    &route_fuzzer_driver,   /* LLVMFuzzerTestOneInput() */
    &route_persistent_loop, /* __AFL_LOOP() */
    &route_open_file,       /* every route above ends in a descriptor of the input file */
};

InputPlan routes_plan(const char *program, char *const *argv, const char *fixed_path, const char *input_path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(program, false, NULL);
    RouteRequest request = {file, fixed_path, input_path};
    InputPlan plan = {.argv = g_strdupv((char **)argv)};
    for (size_t i = 0; i < G_N_ELEMENTS(routes); i++) {
        if (routes[i]->plan)
            routes[i]->plan(&request, &plan);
    }
    return plan;
}

const InputRoute *routes_find(const InputFile *input, pid_t thread, int descriptor)
{
    for (size_t i = 0; descriptor >= 0 && i < G_N_ELEMENTS(routes); i++) {
        if (routes[i]->carries && routes[i]->carries(input, thread, descriptor))
            return routes[i];
    }
    return NULL;
}

bool routes_state_length(const InputFile *input, uint64_t inode, uint64_t size)
{
    for (size_t i = 0; i < G_N_ELEMENTS(routes); i++) {
        if (routes[i]->states_length && routes[i]->states_length(input, inode, size))
            return true;
    }
    return false;
}

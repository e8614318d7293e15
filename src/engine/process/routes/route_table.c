#include "engine/process/routes/route_table.h"

#include <string.h>

/* Each route sees the plan as the routes above it have left it. The first that knows a descriptor carries it. */
static const InputRoute *const routes[] = {
    &route_argument,        /* "@@" stands for the input's path */
    &route_fixed_path,      /* afl-fuzz -f */
    &route_standard_input,  /* if neither of those applies */
    &route_fuzzer_driver,   /* LLVMFuzzerTestOneInput() */
    &route_persistent_loop, /* __AFL_LOOP() */
    &route_input_file,      /* every route above ends in a descriptor of the input file */
    &route_other_file,      /* a temporary file or memfd */
    &route_pipe,            /* with a name or without */
    &route_socket,          /* a socketpair, or any kind of socket that the target both writes and reads */
    &route_terminal,        /* a pseudoterminal, which stands for a serial line */
    &route_null,            /* /dev/null and its kin */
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

Endpoint routes_find(const InputFile *input, pid_t thread, int descriptor)
{
    char path[64];
    struct stat file;
    g_snprintf(path, sizeof path, "/proc/%d/fd/%d", thread, descriptor);
    if (descriptor < 0 || stat(path, &file) != 0)
        return (Endpoint){0};
    for (size_t i = 0; i < G_N_ELEMENTS(routes); i++) {
        if (routes[i]->carries && routes[i]->carries(input, &file))
            return (Endpoint){routes[i], file.st_ino};
    }
    return (Endpoint){NULL, file.st_ino};
}

int64_t routes_position(pid_t thread, int descriptor)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fdinfo/%d", thread, descriptor), *text = NULL;
    bool is_known = g_file_get_contents(path, &text, NULL, NULL) && g_str_has_prefix(text, "pos:");
    return is_known ? g_ascii_strtoll(text + strlen("pos:"), NULL, 10) : -1;
}

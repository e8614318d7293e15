/* What an input route is given, and the functions of each. route_table.c puts them in order. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* What the routes know of a target that is to run outside afl-fuzz. */
typedef struct {
    GMappedFile *program;   /* NULL if it cannot be read */
    const char *fixed_path; /* from afl-fuzz -f; else NULL */
    const char *input_path;
} RouteRequest;

/* How to start the target so that it finds the input. */
typedef struct {
    char **argv;
    bool is_placed; /* the arguments or a fixed path already lead to the input */
    bool on_stdin;
    bool has_driver;             /* the main() of libFuzzer or of AFL++'s libAFLDriver */
    const char *redirected_path; /* borrowed: the fixed path whose opening must reach the input instead; or NULL */
} InputPlan;

/* The file that holds the input of one run. */
typedef struct {
    dev_t device;
    ino_t inode;
    uint64_t size;
} InputFile;

/* A route plans how the input is offered, or recognises the descriptors that deliver it, or both. The rest is NULL. */
typedef struct {
    /* Changes the plan if the route applies to the target. */
    void (*plan)(const RouteRequest *request, InputPlan *plan);

    /* Whether what the thread reads from the descriptor is input. */
    bool (*carries)(const InputFile *input, pid_t thread, int descriptor);
    /* For such a descriptor: the offset in the input of the next byte that it gives; -1 if unknown. */
    int64_t (*position)(pid_t thread, int descriptor);
    /* Whether a struct stat with this inode and size states the input's length. */
    bool (*states_length)(const InputFile *input, uint64_t inode, uint64_t size);
} InputRoute;

/* command_routes.c */
extern const InputRoute route_argument, route_fixed_path, route_standard_input;
/* driver_routes.c */
extern const InputRoute route_fuzzer_driver, route_persistent_loop;
/* file_route.c */
extern const InputRoute route_open_file;

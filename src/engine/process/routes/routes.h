/* What an input route is given, and the functions of each. route_table.c puts them in order. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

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

/* Who gets the bytes that are written to a descriptor. */
enum delivery {
    DELIVERY_NONE,
    DELIVERY_INPUT,  /* it is the input file itself */
    DELIVERY_STORED, /* whoever reads that offset of the same inode */
    DELIVERY_QUEUED, /* whoever reads next from the same inode */
    DELIVERY_PEER,   /* whoever reads next from the other end, which has another inode */
};

/* A route plans how the input is offered, or recognises the descriptors that can carry it. The rest is 0. */
typedef struct {
    /* Changes the plan if the route applies to the target. */
    void (*plan)(const RouteRequest *request, InputPlan *plan);

    bool (*carries)(const InputFile *input, const struct stat *file);
    enum delivery delivery;
    const char *name; /* such as "a pipe" */
    bool may_alter;   /* the bytes may arrive changed */
} InputRoute;

/* What an open descriptor leads to. */
typedef struct {
    const InputRoute *route; /* NULL if aafl cannot follow it */
    ino_t inode;
} Endpoint;

static inline bool endpoint_delivers(Endpoint endpoint, enum delivery delivery)
{
    return endpoint.route && endpoint.route->delivery == delivery;
}

/* command_routes.c */
extern const InputRoute route_argument, route_fixed_path, route_standard_input;
/* driver_routes.c */
extern const InputRoute route_fuzzer_driver, route_persistent_loop;
/* descriptor_routes.c */
extern const InputRoute route_input_file, route_other_file, route_pipe, route_socket, route_terminal, route_null;

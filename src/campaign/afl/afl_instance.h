/* The instances of afl-fuzz that share an output directory. Each is named by the path of its own directory. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

#define AFL_LONE_INSTANCE "default"
#define AFL_MAIN_MARKER "is_main_node"

bool afl_is_instance(const char *path);
/* Sorted by name. Free with g_strfreev(). */
char **afl_instances(const char *output);

/* The afl-fuzz that holds the instance's lock; 0 if there is none that we can see. It takes no lock itself. */
pid_t afl_instance_process(const char *instance);

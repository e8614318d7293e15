/* An instance's figures. afl-fuzz writes fuzzer_stats once a minute, and after its first minute a row of plot_data
 * every five seconds. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    double written;  /* seconds since the epoch; 0 if nothing was read yet */
    int64_t started; /* likewise */
    int64_t pid;
    int64_t timeout_ms; /* of one execution */
    int64_t cycles;
    int64_t quiet_cycles; /* in a row without a new queue entry, as of the last fuzzer_stats */
    int64_t execs, edges, total_edges;
    double seconds; /* that those executions took, over all the instance's runs; 0 if unknown */
    int version;    /* afl_version_parse() */
} AflStats;

/* Each changes `stats` only on success. A fuzzer_stats that is still being written fails. */
bool afl_stats_parse(const char *fuzzer_stats, AflStats *stats);
/* Takes the last whole row. */
bool afl_stats_parse_plot(const char *plot_data, AflStats *stats);

/* Reads whichever of the two files is newer than `stats`. */
void afl_stats_refresh(const char *instance, AflStats *stats);

/* 404 for a text with "++4.04c" in it; 0 if it has no version. */
int afl_version_parse(const char *text);

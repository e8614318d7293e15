#include "campaign/afl/afl_stats.h"

#include <math.h>
#include <string.h>

#include "campaign/afl/afl_file.h"

#define PLOT_TAIL_BYTES 1024
#define LARGEST_COUNT ((int64_t)1 << 52) /* sums over instances cannot overflow */

enum plot_column { PLOT_SECONDS, PLOT_CYCLES, PLOT_EXECS = 11, PLOT_EDGES = 12 };

static int64_t parse_count(const char *text)
{
    int64_t count = text ? g_ascii_strtoll(text, NULL, 10) : 0;
    return CLAMP(count, 0, LARGEST_COUNT);
}

/* The mean rate tells the time more exactly than `run_time` does. afl-fuzz writes "inf" when it has run for no time. */
static double seconds_at_rate(int64_t execs, const char *text)
{
    double rate = text ? g_ascii_strtod(text, NULL) : 0;
    return isfinite(rate) && rate > 0 ? (double)execs / rate : 0;
}

int afl_version_parse(const char *text)
{
    const char *mark = text ? strstr(text, "++") : NULL;
    if (!mark)
        return 0;
    char *dot;
    uint64_t major = g_ascii_strtoull(mark + 2, &dot, 10);
    uint64_t minor = *dot == '.' ? g_ascii_strtoull(dot + 1, NULL, 10) : UINT64_MAX;
    return major < 100 && minor < 100 ? (int)(major * 100 + minor) : 0;
}

bool afl_stats_parse(const char *fuzzer_stats, AflStats *stats)
{
    g_auto(GStrv) lines = g_strsplit(fuzzer_stats, "\n", -1);
    g_autoptr(GHashTable) values = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **line = lines; line[0] && line[1]; line++) {
        char *colon = strchr(*line, ':');
        if (!colon)
            continue;
        *colon = '\0';
        g_hash_table_insert(values, g_strstrip(*line), colon + 1);
    }
    if (!g_hash_table_contains(values, "command_line"))
        return false;
    stats->started = parse_count(g_hash_table_lookup(values, "start_time"));
    stats->timeout_ms = parse_count(g_hash_table_lookup(values, "exec_timeout"));
    stats->pid = parse_count(g_hash_table_lookup(values, "fuzzer_pid"));
    stats->cycles = parse_count(g_hash_table_lookup(values, "cycles_done"));
    stats->quiet_cycles = parse_count(g_hash_table_lookup(values, "cycles_wo_finds"));
    stats->execs = parse_count(g_hash_table_lookup(values, "execs_done"));
    stats->edges = parse_count(g_hash_table_lookup(values, "edges_found"));
    stats->total_edges = parse_count(g_hash_table_lookup(values, "total_edges"));
    stats->seconds = seconds_at_rate(stats->execs, g_hash_table_lookup(values, "execs_per_sec"));
    stats->version = afl_version_parse(g_hash_table_lookup(values, "afl_version"));
    return true;
}

bool afl_stats_parse_plot(const char *plot_data, AflStats *stats)
{
    g_auto(GStrv) rows = g_strsplit(plot_data, "\n", -1);
    unsigned count = g_strv_length(rows);
    if (count < 2 || !g_ascii_isdigit(rows[count - 2][0]))
        return false;
    g_auto(GStrv) columns = g_strsplit(rows[count - 2], ",", -1);
    if (g_strv_length(columns) <= PLOT_EDGES)
        return false;
    stats->cycles = parse_count(columns[PLOT_CYCLES]);
    /* A row's time is rounded down, and its rate is only that of the last moments. */
    stats->seconds = MAX(stats->seconds, (double)parse_count(columns[PLOT_SECONDS]));
    stats->execs = parse_count(columns[PLOT_EXECS]);
    stats->edges = parse_count(columns[PLOT_EDGES]);
    return true;
}

void afl_stats_refresh(const char *instance, AflStats *stats)
{
    double written = afl_file_modified(instance, "fuzzer_stats");
    if (written > stats->written) {
        g_autofree char *text = afl_file_read(instance, "fuzzer_stats", AFL_MAX_TEXT_BYTES, NULL);
        if (!text || !afl_stats_parse(text, stats))
            return;
        stats->written = written;
    }
    written = afl_file_modified(instance, "plot_data");
    if (written > stats->written) {
        g_autofree char *text = afl_file_read(instance, "plot_data", PLOT_TAIL_BYTES, NULL);
        if (text && afl_stats_parse_plot(text, stats))
            stats->written = written;
    }
}

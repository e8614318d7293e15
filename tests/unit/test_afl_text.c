/* The formats that afl-fuzz writes. */
#include "campaign/afl/afl_console.h"
#include "campaign/afl/afl_queue.h"
#include "campaign/afl/afl_setup.h"
#include "campaign/afl/afl_showmap.h"
#include "campaign/afl/afl_stats.h"
#include "campaign/afl/afl_sync.h"
#include "scratch.h"

static const char stats_text[] = "start_time        : 1700000000\n"
                                 "fuzzer_pid        : 4242\n"
                                 "cycles_done       : 12\n"
                                 "cycles_wo_finds   : 3\n"
                                 "execs_done        : 5000000000\n"
                                 "execs_per_sec     : 1234.50\n"
                                 "edges_found       : 77\n"
                                 "total_edges       : 900\n"
                                 "afl_banner        : ./a:b\n"
                                 "afl_version       : ++4.04c\n"
                                 "command_line      : afl-fuzz -i in -o out -- ./a:b\n";
static const char plot_text[] = "# relative_time, cycles_done, cur_item\n"
                                "61, 4, 0, 9, 0, 0, 1.50%, 0, 0, 2, 800.25, 48000, 80\n"
                                "66, 5, 0, 9, 0, 0, 1.50%, 0, 0, 2, 900.00, 52000, 81, 0, 7\n"
                                "71, 6, 0, 9, 0, 0, 1.50%, 0, 0, 2, 900.00, 56000, 8";
static const char setup_text[] = "# environment variables:\n"
                                 "AFL_PRELOAD=/lib/a.so\n"
                                 "AFL_TARGET_ENV=A=1 B='x y'\n"
                                 "# command line:\n"
                                 "'afl-fuzz' '-Mmain' '-F' 'a b' '-Dt' '50+' '--' './it'\"'\"'s' '-x' '' 'l\n2'\n";

static void assert_words(char **words, const char *joined)
{
    g_autofree char *text = g_strjoinv("|", words);
    g_assert_cmpstr(text, ==, joined);
}

static void test_stats(void)
{
    AflStats stats = {0};
    g_assert_true(afl_stats_parse(stats_text, &stats));
    g_assert_cmpint(stats.pid, ==, 4242);
    g_assert_cmpint(stats.cycles, ==, 12);
    g_assert_cmpint(stats.quiet_cycles, ==, 3);
    g_assert_cmpint(stats.execs, ==, 5000000000);
    g_assert_cmpfloat(stats.seconds, ==, 5000000000 / 1234.5);
    g_assert_cmpint(stats.version, ==, 404);

    g_assert_true(afl_stats_parse_plot(plot_text, &stats)); /* the last row is unfinished */
    g_assert_cmpint(stats.cycles, ==, 5);
    g_assert_cmpint(stats.edges, ==, 81);
    g_assert_cmpint(stats.total_edges, ==, 900);
    g_assert_false(afl_stats_parse_plot("# relative_time, cycles_done\n", &stats));
}

static void test_time_of_the_executions(void)
{
    AflStats stats = {0};
    g_assert_true(afl_stats_parse("execs_done : 10\nexecs_per_sec : inf\ncommand_line : -\n", &stats));
    g_assert_cmpfloat(stats.seconds, ==, 0);
    g_assert_true(afl_stats_parse_plot(plot_text, &stats));
    g_assert_cmpfloat(stats.seconds, ==, 66);

    /* When afl-fuzz stops, it writes both files. */
    g_assert_true(afl_stats_parse("execs_done : 53200\nexecs_per_sec : 800\ncommand_line : -\n", &stats));
    g_assert_true(afl_stats_parse_plot(plot_text, &stats));
    g_assert_cmpfloat(stats.seconds, ==, 66.5);
}

static void test_stats_that_are_being_written(void)
{
    for (size_t length = 0; length < strlen(stats_text); length++) {
        g_autofree char *start = g_strndup(stats_text, length);
        AflStats stats = {.cycles = -1};
        g_assert_false(afl_stats_parse(start, &stats));
        g_assert_cmpint(stats.cycles, ==, -1);
    }
}

static void test_entry_names(void)
{
    static const struct {
        const char *name, *sync_peer;
        int id, source;
        bool seed, new_edges;
    } cases[] = {
        {"id:000000,time:0,execs:0,orig:a,sync:x,+cov", NULL, 0, -1, true, false},
        {"id:000007,src:000002,time:5,execs:9,op:havoc,rep:4,+cov", NULL, 7, -1, false, true},
        {"id:000008,src:000002+000003,time:5,execs:9,op:splice,rep:4", NULL, 8, -1, false, false},
        {"id:1000002,sync:aafl,src:000019,+cov", "aafl", 1000002, 19, false, true},
        {"id:000003,src:000002,time:5,execs:9,op:havoc,rep:4,+cov.tar.gz", NULL, 3, -1, false, true},
        {"id:000004,sync:aafl,src:000019.dat", "aafl", 4, 19, false, false},
        {"id:000005,src:000000,time:0,execs:9,op:(null),pos:0,+cov", NULL, 5, -1, false, true},
        {"da39a3ee5e6b4b0d3255bfef95601890afd80709", NULL, -1, -1, false, true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(AflEntry) entry = afl_entry_parse(cases[i].name);
        g_assert_cmpstr(entry->sync_peer, ==, cases[i].sync_peer);
        g_assert_cmpint(entry->id, ==, cases[i].id);
        g_assert_cmpint(entry->source, ==, cases[i].source);
        g_assert_cmpint(entry->seed, ==, cases[i].seed);
        g_assert_cmpint(entry->new_edges, ==, cases[i].new_edges);
    }
}

static void test_setup(void)
{
    g_autoptr(AflSetup) setup = afl_setup_parse(setup_text);
    assert_words(setup->arguments->target, "./it's|-x||l\n2");
    g_assert_cmpstr(afl_arguments_value(setup->arguments, 'M'), ==, "main");
    g_assert_cmpstr(afl_arguments_value(setup->arguments, 'F'), ==, "a b");
    g_assert_cmpstr(afl_arguments_value(setup->arguments, 't'), ==, "50+");
    g_assert_true(afl_arguments_have_any(setup->arguments, "D"));
    g_assert_false(afl_arguments_have_any(setup->arguments, "x" AFL_BINARY_ONLY_MODES));

    g_auto(GStrv) env = afl_target_environment(setup->env, setup->arguments);
    g_assert_cmpstr(g_environ_getenv(env, "LD_PRELOAD"), ==, "/lib/a.so");
    g_assert_cmpstr(g_environ_getenv(env, "B"), ==, "x y");
    assert_contains(g_environ_getenv(env, "ASAN_OPTIONS"), "detect_leaks=0");

    g_auto(GStrv) cmdline = afl_cmdline_parse("./a b\n\n@@\n");
    assert_words(cmdline, "./a b||@@");
}

static void test_bad_arguments(void)
{
    GError *error = NULL;
    g_assert_null(afl_arguments_parse((char *[]){"-Q", "-t", NULL}, &error));
    assert_usage_error(&error, "-t lacks its value");
    g_assert_null(afl_arguments_parse((char *[]){"--timeout=5", NULL}, &error));
    assert_usage_error(&error, "not an option");
}

static char **written(const AflArguments *arguments)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    afl_arguments_write(arguments, NULL, "", words);
    return g_strv_builder_end(words);
}

static void test_optional_numbers(void)
{
    g_autoptr(AflArguments) arguments =
        afl_arguments_parse((char *[]){"-L", "-1", "-L", "-x", "1", "-r", "30", "-r", "-uL5", "-L", "./t", NULL}, NULL);
    g_auto(GStrv) words = written(arguments);
    assert_words(words, "-L-1|-L|-x|1|-r30|-r|-u|-L5|-L");
    assert_words(arguments->target, "./t");
}

static void test_syncing(void)
{
    static const struct {
        int version;
        bool slow;
        char *option, *variable;
        const char *phrase;
    } cases[] = {
        {404, true, NULL, NULL, "queue cycle or else every 30"},
        {404, false, "-D", NULL, NULL},
        {421, true, "-D", "AFL_SYNC_TIME=x", "queue cycle or else every 20"},
        {421, true, "-Mmain", NULL, "queue cycle or else every 10"},
        {421, true, NULL, "AFL_NO_SYNC=1", "no solution"},
        {502, true, NULL, NULL, "does every 10"},
        {502, false, NULL, "AFL_SYNC_TIME=1", "does every 30"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(AflArguments) options = afl_arguments_parse((char *[]){cases[i].option, NULL}, NULL);
        AflSyncing syncing = afl_syncing(options, (char *[]){cases[i].variable, NULL}, cases[i].version);
        g_autofree char *text = afl_syncing_describe(&syncing);
        g_assert_cmpint(afl_syncing_is_slow(&syncing), ==, cases[i].slow);
        if (cases[i].phrase)
            assert_contains(text, cases[i].phrase);
        else
            g_assert_null(text);
    }
}

static void test_arguments_survive_writing(void)
{
    static char *vocabulary[] = {"-Q",  "-DQ", "-t",   "-t5", "-Dx", "--", "-", "",
                                 "a b", "-m",  "none", "-c0", "-L",  "-r", "-1"};
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    unsigned options = 0;
    for (int run = 0; run < 3000; run++) {
        char *words[7] = {0};
        for (int i = g_rand_int_range(random, 0, 6); i >= 0; i--)
            words[i] = vocabulary[g_rand_int_range(random, 0, G_N_ELEMENTS(vocabulary))];
        g_autoptr(AflArguments) first = afl_arguments_parse(words, NULL);
        if (!first)
            continue;
        g_auto(GStrv) once = written(first);
        g_autoptr(AflArguments) second = afl_arguments_parse(once, NULL);
        g_auto(GStrv) twice = written(second);
        g_assert_cmpstrv(once, twice);
        g_assert_cmpuint(second->options->len, ==, first->options->len);
        options += first->options->len;
    }
    g_assert_cmpuint(options, >, 1000);
}

static void test_console(void)
{
    g_auto(AflConsole) console = {0};
    afl_console_note(&console, "\x1b[1;94m[*] \x1b[0mEntering queue cycle 1.\x1b[0m\n");
    afl_console_note(&console, "+++ Testing aborted by user +++\n");
    g_assert_cmpint(console.cycles_begun, ==, 1);
    g_assert_false(console.finished);
    g_assert_null(console.fatal);
    afl_console_note(&console, "\x1b[1;93m[!] \x1b[0mExecution limit was reached\n");
    g_assert_true(console.finished);
    afl_console_note(&console, "[-]  SYSTEM ERROR : \x1b[0mUnable to open 'x\xff'\x1b[1;91m\n");
    afl_console_note(&console, "\x1b[1;91m       OS message : \x1b[0mNo such file\n");
    g_assert_cmpstr(console.fatal, ==, "Unable to open 'x\xff': No such file");
}

static void test_maps(void)
{
    g_autoptr(GHashTable) edges = g_hash_table_new(NULL, NULL);
    g_assert_cmpuint(afl_showmap_add_edges("000000:1\n000010:1\n", edges), ==, 2);
    g_assert_cmpuint(afl_showmap_add_edges("000008:1\n000010:1", edges), ==, 1);
    g_assert_cmpuint(afl_showmap_add_edges("", edges), ==, 0);
}

static void test_damaged_text(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    const char *texts[] = {stats_text, plot_text, setup_text, "id:000002,sync:aafl,src:000000,+cov"};
    for (int run = 0; run < 8000; run++) {
        g_autofree char *text = scramble(random, texts[run % G_N_ELEMENTS(texts)], "\n:,'\"-+=9e \xff");
        AflStats stats = {0};
        afl_stats_parse(text, &stats);
        afl_stats_parse_plot(text, &stats);
        g_assert_true(stats.cycles >= 0 && stats.execs >= 0 && stats.seconds >= 0 && stats.version >= 0);
        g_autoptr(AflEntry) entry = afl_entry_parse(text);
        g_assert_true(entry->id >= -1 && (entry->sync_peer || entry->source == -1));
        g_autoptr(AflSetup) setup = afl_setup_parse(text);
        g_auto(GStrv) env = setup ? afl_target_environment(setup->env, setup->arguments) : NULL;
        g_assert_true(!setup || g_environ_getenv(env, "ASAN_OPTIONS"));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/stats/whole", test_stats);
    g_test_add_func("/stats/time", test_time_of_the_executions);
    g_test_add_func("/stats/being-written", test_stats_that_are_being_written);
    g_test_add_func("/queue/names", test_entry_names);
    g_test_add_func("/setup/parse", test_setup);
    g_test_add_func("/arguments/bad", test_bad_arguments);
    g_test_add_func("/arguments/round-trip", test_arguments_survive_writing);
    g_test_add_func("/arguments/optional-numbers", test_optional_numbers);
    g_test_add_func("/sync/waits", test_syncing);
    g_test_add_func("/console/lines", test_console);
    g_test_add_func("/showmap/maps", test_maps);
    g_test_add_func("/all/damaged", test_damaged_text);
    return g_test_run();
}

#include <math.h>

#include "campaign/discovery/blocker_ages.h"
#include "campaign/observe/build_watch.h"
#include "common/base/backoff.h"
#include "scratch.h"

static bool is_due_after(StallRule rule, double seconds, int64_t cycles)
{
    StallClock clock = {.rule = rule, .last_edge.seconds = 1000};
    stall_note_cycles(&clock, 1000, 7, 0);
    stall_note_cycles(&clock, 1000 + seconds, 7 + cycles, 0);
    return stall_is_due(&clock, 1000 + seconds);
}

static void test_by_default_either_limit_counts(void)
{
    StallRule rule = stall_rule(50, 0, false);
    g_assert_false(is_due_after(rule, 59.9, 49));
    g_assert_true(is_due_after(rule, 60, 0));
    g_assert_true(is_due_after(rule, 1, 50));
}

static void test_a_time_replaces_cycles(void)
{
    StallRule rule = stall_rule(5, 300, true);
    g_assert_false(is_due_after(rule, 299, 100000));
    g_assert_true(is_due_after(rule, 300, 0));
}

static void test_cycles_only(void)
{
    StallRule rule = stall_rule(5, 0, true);
    g_assert_false(is_due_after(rule, 1e6, 4));
    g_assert_true(is_due_after(rule, 0.1, 5));
    g_assert_true(isinf(stall_deadline(&(StallClock){.rule = rule})));
}

static void test_late_counts(void)
{
    StallClock clock = {.rule = stall_rule(10, 0, true)};
    stall_note_cycles(&clock, 0, 0, 0);
    stall_note_edge(&clock, 55);
    stall_note_cycles(&clock, 50, 100, 100); /* written before the edge */
    g_assert_false(stall_is_due(&clock, 56));
    stall_note_cycles(&clock, 60, 120, 0);
    g_assert_false(stall_is_due(&clock, 60));
    stall_note_cycles(&clock, 65, 130, 0);
    g_assert_true(stall_is_due(&clock, 65));
    g_autofree char *reason = stall_reason(&clock, 65);
    g_assert_cmpstr(reason, ==, "no new edge for 10 queue cycles");

    stall_note_edge(&clock, 40); /* an old entry, seen late */
    g_assert_true(stall_is_due(&clock, 66));
    stall_note_cycles(&clock, 70, 0, 0); /* the fuzzer was started afresh */
    g_assert_false(stall_is_due(&clock, 70));
}

static void test_quiet_cycles_count_at_once(void)
{
    StallClock clock = {.rule = stall_rule(50, 0, true)};
    stall_note_cycles(&clock, 10, 400, 50);
    g_assert_true(stall_is_due(&clock, 10));
}

/* A fuzzer whose counts arrive late is never called stalled too soon, and at most two reports too late. */
static void test_against_a_simulated_fuzzer(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned stalls = 0;
    for (int run = 0; run < 300; run++) {
        int limit = g_rand_int_range(random, 1, 30), period = g_rand_int_range(random, 1, 8);
        StallClock clock = {.rule = stall_rule(limit, 0, true)};
        int64_t cycles = 0, cycles_at_edge = 0, reported = 0;
        for (int now = 0, reported_at = 0; now < 300; now++) {
            cycles += now > 0 && g_rand_boolean(random);
            if (now % period == 0)
                reported = cycles, reported_at = now;
            if (g_rand_int_range(random, 0, 40) == 0) {
                cycles_at_edge = cycles;
                stall_note_edge(&clock, now);
            }
            stall_note_cycles(&clock, reported_at, reported, 0);
            if (stall_is_due(&clock, now)) {
                stalls++;
                g_assert_cmpint(cycles - cycles_at_edge, >=, limit);
            } else {
                g_assert_cmpint(cycles - cycles_at_edge, <, limit + 2 * period);
            }
        }
    }
    g_assert_cmpuint(stalls, >, 1000);
}

/* Each word is a blocker's key, a letter, followed by its input. */
static void survey(BlockerAges *ages, const char *words, double seconds, bool after_solution)
{
    g_autoptr(GPtrArray) blockers = g_ptr_array_new_with_free_func((GDestroyNotify)blocker_free);
    g_auto(GStrv) list = g_strsplit(words, " ", -1);
    for (char **word = list; *word; word++) {
        Blocker *blocker = g_new0(Blocker, 1);
        blocker->key = g_strndup(*word, 1);
        blocker->input = g_strdup(*word + 1);
        g_ptr_array_add(blockers, blocker);
    }
    blocker_ages_update(ages, blockers, (Moment){.seconds = seconds}, after_solution);
}

static void assert_queues(BlockerAges *ages, double seconds, bool stalled, const char *keys)
{
    g_autoptr(GPtrArray) due = blocker_ages_due(ages, (Moment){.seconds = seconds}, stalled);
    g_assert_cmpuint(due->len, ==, strlen(keys));
    for (unsigned i = 0; i < due->len; i++)
        assert_contains(keys, ((const Blocker *)due->pdata[i])->key);
    blocker_ages_mark_queued(ages, due);
}

static void test_branches_age_one_by_one(void)
{
    g_autoptr(BlockerAges) ages = blocker_ages_new(stall_rule(50, 10, true));
    survey(ages, "a1 b1", 100, false);
    survey(ages, "a2 c1", 105, false);
    g_assert_cmpfloat(blocker_ages_deadline(ages), ==, 110);
    assert_queues(ages, 109.9, false, "");
    assert_queues(ages, 110, false, "a");
    g_assert_cmpfloat(blocker_ages_deadline(ages), ==, 115);
    survey(ages, "a2 b1 c1", 111, false); /* b starts again */
    assert_queues(ages, 116, false, "c");
    assert_queues(ages, 116, true, "b");
    g_assert_true(isinf(blocker_ages_deadline(ages)));
}

static void test_new_inputs_and_blockers_behind_solutions_do_not_wait(void)
{
    g_autoptr(BlockerAges) ages = blocker_ages_new(stall_rule(50, 10, true));
    survey(ages, "a1", 0, false);
    assert_queues(ages, 0, true, "a");
    survey(ages, "a2 b1", 1, false);
    assert_queues(ages, 1, false, "a");
    survey(ages, "a2 b1 c1", 2, true);
    assert_queues(ages, 2, false, "c");
}

static void test_backoff(void)
{
    Backoff backoff = {0};
    double first = backoff_after_death(&backoff, 1), last = first;
    g_assert_cmpfloat(backoff_after_death(&backoff, 1), ==, 2 * first);
    for (int i = 0; i < 100; i++)
        last = backoff_after_death(&backoff, 1);
    g_assert_cmpfloat(last, ==, 16);
    g_assert_cmpfloat(backoff_after_death(&backoff, 3600), ==, first);

    const BackoffRule rule = {.first_seconds = 30, .longest_seconds = 3600, .growth = 4};
    g_assert_cmpfloat(backoff_delay(rule, 0), ==, 30);
    g_assert_cmpfloat(backoff_delay(rule, 3), ==, 1920);
    g_assert_cmpfloat(backoff_delay(rule, G_MAXUINT), ==, 3600);
}

static void test_a_build_counts_once_it_is_quiet(void)
{
    scratch_enter();
    scratch_write("target", "old");
    g_autoptr(BuildWatch) watch = build_watch_new();
    build_watch_add(watch, "target");
    g_assert_cmpint(build_watch_poll(watch, 100), ==, BUILD_SAME);
    unlink("target");
    g_assert_cmpint(build_watch_poll(watch, 101), ==, BUILD_UNDER_WAY);
    g_assert_cmpint(build_watch_poll(watch, 110), ==, BUILD_UNDER_WAY);
    scratch_write("target", "newer");
    g_assert_cmpint(build_watch_poll(watch, 111), ==, BUILD_UNDER_WAY);
    g_assert_cmpint(build_watch_poll(watch, 113), ==, BUILD_REPLACED);
    build_watch_accept(watch);
    g_assert_cmpint(build_watch_poll(watch, 114), ==, BUILD_SAME);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/stall/default", test_by_default_either_limit_counts);
    g_test_add_func("/stall/time", test_a_time_replaces_cycles);
    g_test_add_func("/stall/cycles", test_cycles_only);
    g_test_add_func("/stall/late-counts", test_late_counts);
    g_test_add_func("/stall/quiet-cycles", test_quiet_cycles_count_at_once);
    g_test_add_func("/stall/simulation", test_against_a_simulated_fuzzer);
    g_test_add_func("/blocker-ages/age", test_branches_age_one_by_one);
    g_test_add_func("/blocker-ages/at-once", test_new_inputs_and_blockers_behind_solutions_do_not_wait);
    g_test_add_func("/backoff/doubles-and-resets", test_backoff);
    g_test_add_func("/builds/quiet", test_a_build_counts_once_it_is_quiet);
    return g_test_run();
}

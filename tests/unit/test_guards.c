/* The rules by which a campaign shares its cores, bounds its backlog, closes guards and saves crashes. */
#include "afl/crashes.h"
#include "afl/file.h"
#include "campaign/backlog.h"
#include "campaign/guards.h"
#include "campaign/shares.h"
#include "scratch.h"

/* Runs for a minute with these finds for each second of a core, and gives the cores that each had in its second half.
 */
static void simulate(int cores, const Demand demands[ACTIVITIES], const double yields[ACTIVITIES],
                     double used[ACTIVITIES])
{
    enum { SLICES = 240 };
    Shares shares = {.cores = cores};
    for (int slice = 0; slice < SLICES; slice++) {
        shares_divide(&shares, demands, slice * SHARES_SLICE_SECONDS);
        shares_credit(&shares, SOURCE_FUZZING,
                      shares.seats[ACTIVITY_FUZZ] * yields[ACTIVITY_FUZZ] * SHARES_SLICE_SECONDS);
        shares_credit(&shares, SOURCE_BEHIND_GUARDS,
                      shares.seats[ACTIVITY_EXPLORE] * yields[ACTIVITY_EXPLORE] * SHARES_SLICE_SECONDS);
        shares_credit(&shares, SOURCE_SOLVING,
                      shares.seats[ACTIVITY_SOLVE] * yields[ACTIVITY_SOLVE] * SHARES_SLICE_SECONDS);
        for (int i = 0; i < ACTIVITIES && slice >= SLICES / 2; i++)
            used[i] += shares.seats[i] * 2.0 / SLICES;
    }
}

static void test_cores_follow_gains(void)
{
    const enum activity rivals[] = {ACTIVITY_FUZZ, ACTIVITY_EXPLORE, ACTIVITY_SOLVE};
    const Demand demands[ACTIVITIES] = {
        [ACTIVITY_FUZZ] = {.wanted = 2}, [ACTIVITY_EXPLORE] = {.wanted = 2}, [ACTIVITY_SOLVE] = {.wanted = 2}};
    for (size_t winner = 0; winner < G_N_ELEMENTS(rivals); winner++) {
        double yields[ACTIVITIES] = {0}, used[ACTIVITIES] = {0};
        yields[rivals[winner]] = 10;
        simulate(2, demands, yields, used);
        for (size_t i = 0; i < G_N_ELEMENTS(rivals); i++)
            g_assert_cmpfloat(used[rivals[i]], >, i == winner ? 1.4 : 0.1);
    }
}

static void test_idle_cores_go_to_the_fuzzers(void)
{
    double used[ACTIVITIES] = {0};
    simulate(4, (Demand[ACTIVITIES]){[ACTIVITY_FUZZ] = {.wanted = 4}, [ACTIVITY_SOLVE] = {.wanted = 1}},
             (double[ACTIVITIES]){[ACTIVITY_SOLVE] = 50}, used);
    g_assert_cmpfloat_with_epsilon(used[ACTIVITY_SOLVE], 1, 0.01);
    g_assert_cmpfloat_with_epsilon(used[ACTIVITY_FUZZ], 3, 0.01);
}

static void test_a_long_attempt_yields_and_urgent_work_returns(void)
{
    Shares shares = {.cores = 1};
    Demand demands[ACTIVITIES] = {[ACTIVITY_FUZZ] = {.wanted = 1}, [ACTIVITY_SOLVE] = {.wanted = 1, .held = 1}};
    shares_divide(&shares, demands, 0);
    double now = 60;
    shares_divide(&shares, demands, now);
    g_assert_cmpint(shares.seats[ACTIVITY_SOLVE], ==, 1);
    g_assert_cmpint(shares.earned[ACTIVITY_SOLVE], ==, 0);
    demands[ACTIVITY_SOLVE].held = 0;
    shares_divide(&shares, demands, now += SHARES_SLICE_SECONDS);
    g_assert_cmpint(shares.seats[ACTIVITY_FUZZ], ==, 1);
    demands[ACTIVITY_SOLVE].urgent = true;
    for (int slice = 0; slice < 4 && shares.seats[ACTIVITY_SOLVE] == 0; slice++)
        shares_divide(&shares, demands, now += SHARES_SLICE_SECONDS);
    g_assert_cmpint(shares.seats[ACTIVITY_SOLVE], ==, 1);
}

static void test_seats_fit_cores_and_demands(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int cores = 1; cores <= 8; cores++) {
        Shares shares = {.cores = cores};
        for (int round = 0; round < 2000; round++) {
            Demand demands[ACTIVITIES];
            int wanted = 0, held = 0, seats = 0;
            for (int i = 0; i < ACTIVITIES; i++) {
                demands[i] = (Demand){g_rand_int_range(random, 0, 4), .urgent = g_rand_boolean(random)};
                demands[i].held = g_rand_int_range(random, 0, 5) == 0 ? demands[i].wanted / 2 : 0;
                wanted += demands[i].wanted;
                held += demands[i].held;
            }
            shares_credit(&shares, g_rand_int_range(random, 0, SOURCES), g_rand_int_range(random, -3, 9));
            shares_divide(&shares, demands, shares.now + g_rand_double_range(random, 0, 3));
            for (int i = 0; i < ACTIVITIES; i++) {
                g_assert_cmpint(shares.seats[i], >=, demands[i].held);
                g_assert_cmpint(shares.seats[i], <=, demands[i].wanted);
                seats += shares.seats[i];
            }
            g_assert_cmpint(seats, ==, MAX(held, MIN(wanted, cores)));
        }
    }
}

static void add_numbered(Backlog *backlog, int number, enum promise promise)
{
    backlog_add(backlog, g_memdup2(&(Find){g_strdup_printf("%d", number), promise, false}, sizeof(Find)));
}

static void test_backlog_keeps_the_most_promising(void)
{
    enum { FLOOD = 5 * BACKLOG_MAX_FINDS };
    Backlog backlog = {0};
    add_numbered(&backlog, -1, PROMISE_CRASH);
    for (int i = 0; i < FLOOD; i++) {
        add_numbered(&backlog, i, i % 100 == 0 ? PROMISE_NEW_EDGES : PROMISE_HIT_COUNTS);
        g_assert_cmpuint(backlog_count(&backlog, PROMISE_HIT_COUNTS), <=, BACKLOG_MAX_FINDS);
    }
    g_assert_cmpint(backlog.dropped, ==, FLOOD + 1 - BACKLOG_MAX_FINDS);
    g_assert_cmpuint(backlog_count(&backlog, PROMISE_NEW_EDGES), ==, 1 + (FLOOD + 99) / 100);
    g_autoptr(Find) first = backlog_take(&backlog);
    g_autoptr(Find) second = backlog_take(&backlog);
    g_assert_cmpstr(first->path, ==, "-1");
    g_assert_cmpstr(second->path, ==, "20400");
    backlog_clear(&backlog);
    g_assert_null(backlog_take(&backlog));
}

static void test_objections(void)
{
    static const struct {
        GuardCounts totals;
        const char *phrase;
    } cases[] = {
        {{0, 3, 0}, NULL},        {{500, 40, 10}, NULL},           {{2, 0, 2}, NULL},
        {{3, 0, 3}, "3 crashes"}, {{5, 15, 0}, "15 of 20 inputs"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *objection = guard_objection(&cases[i].totals);
        g_assert_cmpint(objection != NULL, ==, cases[i].phrase != NULL);
        if (objection && cases[i].phrase)
            g_assert_nonnull(strstr(objection, cases[i].phrase));
    }
}

static void test_crashes_are_added_once(void)
{
    static const char *const contents[] = {"one", "two", "one"};
    static const char *const names[] = {"id:900000,sig:11,", "id:900001,sig:11,", NULL};
    const char *instance = scratch_enter();
    for (size_t i = 0; i < G_N_ELEMENTS(contents); i++) {
        g_autoptr(GBytes) content = g_bytes_new_static(contents[i], 3);
        g_autofree char *path = NULL;
        g_assert_true(afl_crash_add(instance, content, 11, &path, NULL));
        g_assert_true(names[i] ? path && strstr(path, names[i]) : !path);
    }
    g_assert_cmpuint(afl_file_count_inputs(instance, "crashes"), ==, 2);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/shares/follow-gains", test_cores_follow_gains);
    g_test_add_func("/shares/idle-cores", test_idle_cores_go_to_the_fuzzers);
    g_test_add_func("/shares/urgent", test_a_long_attempt_yields_and_urgent_work_returns);
    g_test_add_func("/shares/fit", test_seats_fit_cores_and_demands);
    g_test_add_func("/backlog/bounded", test_backlog_keeps_the_most_promising);
    g_test_add_func("/guards/objections", test_objections);
    g_test_add_func("/crashes/once", test_crashes_are_added_once);
    return g_test_run();
}

/* The rules by which a campaign shares its cores. */
#include <glib.h>

#include "campaign/cores/core_shares.h"

/* One kind of work in a simulated campaign. */
typedef struct {
    Demand demand; /* a job with `seconds` holds its core for that long */
    double yield;  /* edges for each second of a core */
    double busy_until, used;
} Rival;

static const enum source sources[ACTIVITIES] = {
    [ACTIVITY_REPAIR] = SOURCE_BEHIND_GUARDS,  [ACTIVITY_SURVEY] = SOURCE_SOLVING,
    [ACTIVITY_SOLVE] = SOURCE_SOLVING,         [ACTIVITY_FUZZ_PATCHED] = SOURCE_BEHIND_GUARDS,
    [ACTIVITY_QUICK_PASS] = SOURCE_QUICK_PASS, [ACTIVITY_CENSUS] = SOURCE_REPORTING,
    [ACTIVITY_FUZZ] = SOURCE_FUZZING};

/* Goes on for this long, and sets `used` to the share of all cores that each had meanwhile. */
static void simulate(Shares *shares, Rival rivals[ACTIVITIES], double seconds)
{
    for (int i = 0; i < ACTIVITIES; i++)
        rivals[i].used = 0;
    for (int slice = 0; slice < seconds / SHARES_SLICE_SECONDS; slice++) {
        double now = shares->now + SHARES_SLICE_SECONDS;
        Demand demands[ACTIVITIES];
        for (int i = 0; i < ACTIVITIES; i++) {
            demands[i] = rivals[i].demand;
            demands[i].held = now < rivals[i].busy_until;
        }
        shares_divide(shares, demands, now);
        for (int i = 0; i < ACTIVITIES; i++) {
            if (shares->granted[i] > 0 && !demands[i].held)
                rivals[i].busy_until = now + demands[i].seconds;
            rivals[i].used += shares->granted[i] * SHARES_SLICE_SECONDS / seconds / shares->cores;
            shares_credit(shares, sources[i], shares->granted[i] * SHARES_SLICE_SECONDS * rivals[i].yield, 0);
        }
    }
}

static void test_fuzzers_keep_nine_tenths_until_they_are_outdone(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 200; round++) {
        Shares shares = {.cores = g_rand_int_range(random, 1, 9)};
        Rival rivals[ACTIVITIES] = {0};
        double yield = g_rand_boolean(random) ? 0 : g_rand_double_range(random, 0.1, 20);
        for (int i = 0; i < ACTIVITIES; i++) {
            if (i != ACTIVITY_MARKER && i != ACTIVITY_TRIAGE)
                rivals[i] = (Rival){{1, .urgent = g_rand_boolean(random), .seconds = g_rand_int_range(random, 0, 5)},
                                    .yield = i == ACTIVITY_CENSUS ? 0 : yield * g_rand_double_range(random, 0, 0.5)};
        }
        rivals[ACTIVITY_FUZZ] = (Rival){{.wanted = shares.cores}, .yield = yield};
        /* The fuzzers have begun before any other work exists. */
        simulate(&shares, (Rival[ACTIVITIES]){[ACTIVITY_FUZZ] = rivals[ACTIVITY_FUZZ]}, 1);
        simulate(&shares, rivals, 90);
        g_assert_cmpfloat(rivals[ACTIVITY_FUZZ].used, >=, 0.9);
    }
}

static void test_triage_takes_a_quarter(void)
{
    Shares shares = {.cores = 1};
    Rival rivals[ACTIVITIES] = {
        [ACTIVITY_FUZZ] = {.demand = {.wanted = 1}}, [ACTIVITY_TRIAGE] = {.demand = {.wanted = 1}}};
    simulate(&shares, rivals, 120);
    g_assert_cmpfloat_with_epsilon(rivals[ACTIVITY_TRIAGE].used, 0.25, 0.02);
}

static void test_no_unproven_work_starves(void)
{
    Shares shares = {.cores = 1};
    Rival rivals[ACTIVITIES] = {[ACTIVITY_FUZZ] = {.demand = {.wanted = 1}},
                                [ACTIVITY_SOLVE] = {.demand = {1, .urgent = true, .seconds = 1}},
                                [ACTIVITY_SURVEY] = {.demand = {1, .seconds = 60}},
                                [ACTIVITY_FUZZ_PATCHED] = {.demand = {.wanted = 1}}};
    simulate(&shares, rivals, 3600);
    g_assert_cmpfloat(rivals[ACTIVITY_FUZZ].used, >=, 0.9);
    g_assert_cmpfloat(rivals[ACTIVITY_SURVEY].used, >, 0.005);
    g_assert_cmpfloat(rivals[ACTIVITY_FUZZ_PATCHED].used, >, 0.005);
    g_assert_cmpfloat(rivals[ACTIVITY_SOLVE].used, >, rivals[ACTIVITY_FUZZ_PATCHED].used);
}

static void test_a_stall_raises_the_unproven_share(void)
{
    Shares shares = {.cores = 1, .stalled = true};
    Rival rivals[ACTIVITIES] = {
        [ACTIVITY_FUZZ] = {.demand = {.wanted = 1}}, [ACTIVITY_QUICK_PASS] = {.demand = {.wanted = 1}}};
    simulate(&shares, rivals, 600);
    g_assert_cmpfloat_with_epsilon(rivals[ACTIVITY_QUICK_PASS].used, 0.25, 0.01);
    shares.stalled = false;
    simulate(&shares, rivals, 600);
    g_assert_cmpfloat_with_epsilon(rivals[ACTIVITY_QUICK_PASS].used, 0.07, 0.01);
}

static void test_cores_follow_gains(void)
{
    const enum activity contenders[] = {ACTIVITY_FUZZ_PATCHED, ACTIVITY_SOLVE};
    const double left_to_fuzzers[] = {0.08, 0.3};
    for (size_t winner = 0; winner < G_N_ELEMENTS(contenders); winner++) {
        Shares shares = {.cores = 2};
        Rival rivals[ACTIVITIES] = {[ACTIVITY_FUZZ] = {.demand = {.wanted = 2}, .yield = 3},
                                    [ACTIVITY_FUZZ_PATCHED] = {.demand = {.wanted = 2}},
                                    [ACTIVITY_SOLVE] = {.demand = {.wanted = 2}}};
        rivals[contenders[winner]].yield = 10;
        simulate(&shares, rivals, 30);
        simulate(&shares, rivals, 30);
        g_assert_cmpfloat(rivals[contenders[winner]].used, >, 0.88 - left_to_fuzzers[winner]);
        g_assert_cmpfloat(rivals[contenders[!winner]].used, >, 0.03);
        g_assert_cmpfloat(rivals[ACTIVITY_FUZZ].used, >, left_to_fuzzers[winner]);

        rivals[contenders[winner]].yield = 0;
        simulate(&shares, rivals, 90);
        simulate(&shares, rivals, 60);
        g_assert_cmpfloat(rivals[ACTIVITY_FUZZ].used, >=, 0.9);
    }
}

static void test_old_edges_count_for_less(void)
{
    Shares shares = {.cores = 1};
    simulate(&shares, (Rival[ACTIVITIES]){[ACTIVITY_FUZZ] = {.demand = {.wanted = 1}}}, 36000);
    shares_credit(&shares, SOURCE_SOLVING, 1, 0);
    shares_credit(&shares, SOURCE_FUZZING, 1e5, 35000);
    g_assert_false(shares_fuzzers_lead(&shares));
    shares_credit(&shares, SOURCE_FUZZING, 1e5, 0);
    g_assert_true(shares_fuzzers_lead(&shares));
}

static void test_idle_cores_go_to_the_fuzzers(void)
{
    Shares shares = {.cores = 4};
    Rival rivals[ACTIVITIES] = {
        [ACTIVITY_FUZZ] = {.demand = {.wanted = 4}}, [ACTIVITY_SOLVE] = {.demand = {.wanted = 1}, .yield = 50}};
    simulate(&shares, rivals, 30);
    simulate(&shares, rivals, 30);
    g_assert_cmpfloat_with_epsilon(rivals[ACTIVITY_SOLVE].used, 0.25, 0.01);
    g_assert_cmpfloat_with_epsilon(rivals[ACTIVITY_FUZZ].used, 0.75, 0.01);
}

static void test_cores_that_no_fuzzer_wants_cost_nothing(void)
{
    Shares shares = {.cores = 2};
    Rival rivals[ACTIVITIES] = {
        [ACTIVITY_FUZZ] = {.demand = {.wanted = 1}}, [ACTIVITY_SOLVE] = {.demand = {1, .seconds = 15}}};
    simulate(&shares, rivals, 60);
    g_assert_cmpfloat_with_epsilon(rivals[ACTIVITY_SOLVE].used, 0.5, 0.01);
    g_assert_cmpfloat(shares.tokens, >, 0);
}

static void test_urgent_work_starts_at_once_and_pays_later(void)
{
    Shares shares = {.cores = 1};
    Demand demands[ACTIVITIES] = {[ACTIVITY_FUZZ] = {.wanted = 1}, [ACTIVITY_SOLVE] = {1, .seconds = 1}};
    shares_divide(&shares, demands, 0);
    g_assert_cmpint(shares.granted[ACTIVITY_SOLVE], ==, 0);
    demands[ACTIVITY_SOLVE].urgent = true;
    shares_divide(&shares, demands, 0);
    g_assert_cmpint(shares.granted[ACTIVITY_SOLVE], ==, 1);

    demands[ACTIVITY_SOLVE].held = 1;
    for (int second = 1; second <= 4; second++)
        shares_divide(&shares, demands, second);
    g_assert_cmpint(shares.granted[ACTIVITY_SOLVE], ==, 1);
    g_assert_cmpint(shares.earned[ACTIVITY_SOLVE], ==, 0);
    demands[ACTIVITY_SOLVE].held = 0;
    shares_divide(&shares, demands, 4);
    g_assert_cmpint(shares.granted[ACTIVITY_FUZZ], ==, 1);

    /* Work that gains needs no tokens. */
    shares_credit(&shares, SOURCE_SOLVING, 20, 0);
    shares_divide(&shares, demands, 4);
    g_assert_cmpint(shares.granted[ACTIVITY_SOLVE], ==, 1);
}

/* The seconds from the end of a survey to the start of the next, if the daemon is held up for so long in the first. */
static double wait_after_survey(int slices, double held_up)
{
    Shares shares = {.cores = 1, .stalled = true};
    Demand demands[ACTIVITIES] = {[ACTIVITY_FUZZ] = {.wanted = 1}, [ACTIVITY_SURVEY] = {1, .urgent = true}};
    shares_divide(&shares, demands, 0);
    g_assert_cmpint(shares.granted[ACTIVITY_SURVEY], ==, 1);
    double began = shares.clock;
    demands[ACTIVITY_SURVEY].held = 1;
    for (int slice = 1; slice < slices; slice++)
        shares_divide(&shares, demands, slice * SHARES_SLICE_SECONDS);

    double ended = slices * SHARES_SLICE_SECONDS + held_up;
    demands[ACTIVITY_SURVEY] = (Demand){1, .urgent = true, .seconds = shares_seconds_since(&shares, began, ended)};
    shares_divide(&shares, demands, ended);
    g_assert_cmpfloat(shares_seconds_since(&shares, began, ended), ==, demands[ACTIVITY_SURVEY].seconds);
    g_assert_cmpfloat(shares.used.taken, ==, ended);
    while (!shares.granted[ACTIVITY_SURVEY])
        shares_divide(&shares, demands, shares.now + SHARES_SLICE_SECONDS);
    return shares.now - ended;
}

static void test_no_work_pays_for_a_daemon_that_was_held_up(void)
{
    const double outages[] = {3, 8, 60, 3600};
    for (size_t i = 0; i < G_N_ELEMENTS(outages); i++) {
        g_assert_cmpfloat(wait_after_survey(2, outages[i]), ==, 0);
        g_assert_cmpfloat(wait_after_survey(32, outages[i]), ==, wait_after_survey(32, 0));
    }
    /* A survey that really takes 8 s repays 6 s, and saves 6 s more, at a quarter of a core. */
    g_assert_cmpfloat(wait_after_survey(32, 0), ==, 48);
}

static void test_only_fuzzers_work_on_while_the_daemon_is_held_up(void)
{
    Shares shares = {.cores = 2};
    Demand demands[ACTIVITIES] = {[ACTIVITY_FUZZ] = {.wanted = 1}, [ACTIVITY_QUICK_PASS] = {1, .held = 1}};
    shares_divide(&shares, demands, 0);
    shares_divide(&shares, demands, 8);
    shares_credit(&shares, SOURCE_FUZZING, 8, 0);
    shares_credit(&shares, SOURCE_QUICK_PASS, 4, 0);
    g_assert_false(shares_fuzzers_lead(&shares));
}

static void test_savings_grow_while_nothing_is_divided(void)
{
    Shares shares = {.cores = 1};
    Demand demands[ACTIVITIES] = {[ACTIVITY_FUZZ] = {.wanted = 1}};
    shares_divide(&shares, demands, 0);
    shares_divide(&shares, demands, 5);
    g_assert_cmpfloat_with_epsilon(shares.tokens, 5 * SHARES_UNPROVEN, 1e-9);
}

static void test_grants_fit_cores_and_demands(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int cores = 1; cores <= 8; cores++) {
        Shares shares = {.cores = cores};
        for (int round = 0; round < 2000; round++) {
            Demand demands[ACTIVITIES];
            int wanted = 0, held = 0, granted = 0;
            for (int i = 0; i < ACTIVITIES; i++) {
                demands[i] = (Demand){g_rand_int_range(random, 0, 4), .urgent = g_rand_boolean(random),
                                      .seconds = g_rand_double_range(random, 0, 9)};
                demands[i].held = g_rand_int_range(random, 0, 5) == 0 ? demands[i].wanted / 2 : 0;
                wanted += demands[i].wanted;
                held += demands[i].held;
            }
            shares_credit(&shares, g_rand_int_range(random, 0, SOURCES), g_rand_int_range(random, -3, 9), 0);
            shares_divide(&shares, demands, shares.now + g_rand_double_range(random, 0, 3));
            for (int i = 0; i < ACTIVITIES; i++) {
                g_assert_cmpint(shares.granted[i], >=, demands[i].held);
                g_assert_cmpint(shares.granted[i], <=, demands[i].wanted);
                granted += shares.granted[i];
            }
            g_assert_cmpint(granted, ==, MAX(held, MIN(wanted, cores)));
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/shares/nine-tenths", test_fuzzers_keep_nine_tenths_until_they_are_outdone);
    g_test_add_func("/shares/no-starving", test_no_unproven_work_starves);
    g_test_add_func("/shares/stall", test_a_stall_raises_the_unproven_share);
    g_test_add_func("/shares/follow-gains", test_cores_follow_gains);
    g_test_add_func("/shares/old-edges", test_old_edges_count_for_less);
    g_test_add_func("/shares/idle-cores", test_idle_cores_go_to_the_fuzzers);
    g_test_add_func("/shares/spare-cores", test_cores_that_no_fuzzer_wants_cost_nothing);
    g_test_add_func("/shares/urgent", test_urgent_work_starts_at_once_and_pays_later);
    g_test_add_func("/shares/held-up", test_no_work_pays_for_a_daemon_that_was_held_up);
    g_test_add_func("/shares/held-up-rates", test_only_fuzzers_work_on_while_the_daemon_is_held_up);
    g_test_add_func("/shares/uncontended", test_savings_grow_while_nothing_is_divided);
    g_test_add_func("/shares/fit", test_grants_fit_cores_and_demands);
    g_test_add_func("/shares/triage-takes-a-quarter", test_triage_takes_a_quarter);
    return g_test_run();
}

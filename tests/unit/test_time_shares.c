#include "common/base/lists.h"
#include "harness/arena/time_shares.h"

#define SLICE 10.0
#define ROUNDS 200

static Harness *admit(GPtrArray *harnesses, enum harness_origin origin)
{
    Harness *harness = harness_from_json(NULL);
    harness->origin = origin;
    harness_set_state(harness, HARNESS_ADMITTED, NULL);
    g_ptr_array_add(harnesses, harness);
    return harness;
}

static GPtrArray *harness_list(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)harness_free);
}

/* Each harness gains the same in every slice. Counts its slices anew. */
static void fuzz(TimeShares *shares, GPtrArray *harnesses, const size_t *gains)
{
    each_of (Harness, harness, harnesses)
        harness->slices = 0;
    for (int round = 0; round < ROUNDS; round++) {
        Harness *chosen = time_shares_choose(shares, harnesses);
        guint index = 0;
        g_assert_true(g_ptr_array_find(harnesses, chosen, &index));
        chosen->slices++;
        time_shares_note_slice(shares, chosen, SLICE, gains[index], gains[index]);
    }
}

static void test_slices_follow_gains(void)
{
    g_autoptr(GPtrArray) harnesses = harness_list();
    Harness *first = admit(harnesses, BY_GENERATOR), *second = admit(harnesses, BY_GENERATOR),
            *third = admit(harnesses, BY_GENERATOR);
    g_autoptr(TimeShares) shares = time_shares_new(harnesses, SLICE);
    fuzz(shares, harnesses, (size_t[]){400, 100, 0});
    g_assert_cmpfloat_with_epsilon((double)first->slices / (double)second->slices, 2, 0.2);
    g_assert_cmpfloat_with_epsilon((double)first->slices / (double)third->slices, 8, 1);
    g_assert_true(time_shares_expects(shares, 400) && !time_shares_expects(shares, 401));
    fuzz(shares, harnesses, (size_t[]){0, 0, 50});
    g_assert_cmpint(third->slices, >, 3 * (first->slices + second->slices));
    fuzz(shares, harnesses, (size_t[]){0, 0, 0});
    g_assert_false(time_shares_expects(shares, 0));

    /* A newcomer goes first, but has no earlier time to make up for. */
    Harness *late = admit(harnesses, BY_GENERATOR);
    g_assert_true(time_shares_expects(shares, 1000) && time_shares_choose(shares, harnesses) == late);
    fuzz(shares, harnesses, (size_t[]){0, 0, 0, 0});
    g_assert_cmpfloat_with_epsilon((double)late->slices, ROUNDS / 4.0, 2);
}

static void test_own_count_as_one(void)
{
    g_autoptr(GPtrArray) harnesses = harness_list();
    for (int i = 0; i < 4; i++)
        admit(harnesses, BY_LIBRARY);
    Harness *generated = admit(harnesses, BY_GENERATOR);
    g_autoptr(TimeShares) shares = time_shares_new(harnesses, SLICE);
    g_assert_true(time_shares_choose(shares, harnesses) == generated);
    fuzz(shares, harnesses, (size_t[]){9, 9, 9, 9, 9});
    g_assert_cmpfloat_with_epsilon((double)generated->slices, ROUNDS / 2.0, 2);
}

static void test_validation_leaves_time_for_fuzzing(void)
{
    g_autoptr(GPtrArray) harnesses = harness_list();
    admit(harnesses, BY_GENERATOR);
    g_autoptr(TimeShares) shares = time_shares_new(harnesses, SLICE);
    time_shares_note_validation(shares, 40);
    g_assert_true(time_shares_allows_validation(shares, true, 60));
    g_assert_false(time_shares_allows_validation(shares, true, 30) || time_shares_allows_validation(shares, false, 60));
    time_shares_note_slice(shares, time_shares_choose(shares, harnesses), 45, 0, 0);
    g_assert_true(time_shares_allows_validation(shares, false, 60));
    g_assert_true(time_shares_fits_validation(shares, 41) && !time_shares_fits_validation(shares, 39));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/time-shares/slices-follow-gains", test_slices_follow_gains);
    g_test_add_func("/time-shares/own-count-as-one", test_own_count_as_one);
    g_test_add_func("/time-shares/validation-leaves-time", test_validation_leaves_time_for_fuzzing);
    return g_test_run();
}

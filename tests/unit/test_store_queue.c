/* The order of work, leases and retries, on a real PostgreSQL. */
#include <math.h>
#include <unistd.h>

#include "store_fixture.h"

#define BACKOFF_SQL                                                                                                    \
    "SELECT extract(epoch FROM retry_at - finished_at)::float8 FROM aafl.blockers WHERE campaign_id = $1"

static bool is_held(const Fixture *fixture, const Claim *claim)
{
    bool held = false;
    assert_ok(store_claim_renew(fixture->store, claim, &held, &error));
    return held;
}

TEST(test_order)
{
    fixture_queue(fixture, "failed", SEVERITY_CRITICAL, 99);
    fixture_fail_next(fixture, "failed");
    fixture_queue(fixture, "failed-high", SEVERITY_HIGH, 99);
    fixture_fail_next(fixture, "failed-high");
    fixture_pass_time(fixture, 3600);
    fixture_queue(fixture, "low", SEVERITY_LOW, 1000);
    fixture_queue(fixture, "high-1", SEVERITY_HIGH, 1);
    fixture_queue(fixture, "critical", SEVERITY_CRITICAL, NAN);
    fixture_queue(fixture, "medium", SEVERITY_MEDIUM, 5);
    fixture_queue(fixture, "high-2", SEVERITY_HIGH, 2);
    const char *order[] = {"critical", "high-2", "high-1", "failed", "medium", "low", "failed-high", NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++)
        claim_free(fixture_claim(fixture, order[i]));
}

TEST(test_order_across_campaigns)
{
    fixture_queue(fixture, "first-low", SEVERITY_LOW, 0);
    fixture_queue(fixture, "first-critical", SEVERITY_CRITICAL, 0);
    fixture->campaign = fixture_start(fixture, fixture->directory, NULL);
    fixture_queue(fixture, "second-high", SEVERITY_HIGH, 0);
    fixture_queue(fixture, "second-medium", SEVERITY_MEDIUM, 0);
    g_array_append_val(fixture->only, fixture->campaign);
    claim_free(fixture_claim(fixture, "first-critical"));
    claim_free(fixture_claim(fixture, "second-high"));
    g_array_remove_index(fixture->only, 1);
    claim_free(fixture_claim(fixture, "first-low"));
    fixture_claim(fixture, NULL);
}

TEST(test_only_live_campaigns)
{
    fixture_queue(fixture, "a", SEVERITY_HIGH, 0);
    assert_ok(
        execute(fixture->store, &error, "UPDATE aafl.campaigns SET heartbeat_at = now() - interval '31 s'", P_NONE));
    fixture_claim(fixture, NULL);
    assert_ok(store_campaign_heartbeat(fixture->store, fixture->campaign, NULL, &error));
    g_autoptr(Claim) claim = fixture_claim(fixture, "a");
    fixture_queue(fixture, "b", SEVERITY_HIGH, 0);
    assert_ok(store_campaign_end(fixture->store, fixture->campaign, &error));
    fixture_claim(fixture, NULL);
    g_assert_false(is_held(fixture, claim));
}

static void *drain(void *data)
{
    const Fixture *fixture = data;
    g_autoptr(Store) store = fixture_connect();
    for (unsigned count = 0;; count++) {
        g_autoptr(Claim) claim = NULL;
        assert_ok(store_claim_next(store, fixture->only, "racer", &claim, &error));
        if (!claim)
            return GUINT_TO_POINTER(count);
    }
}

TEST(test_claims_are_exclusive)
{
    enum { BLOCKERS = 2100, SOLVERS = 8 }; /* more than one batch */
    g_autoptr(GPtrArray) blockers = g_ptr_array_new_with_free_func((GDestroyNotify)blocker_free);
    for (int i = 0; i <= BLOCKERS; i++) {
        g_autofree char *key = g_strdup_printf("key-%d", i % BLOCKERS); /* one comes twice */
        g_ptr_array_add(blockers, fixture_blocker(fixture, key, (enum severity)(i % 4), i, "seed"));
    }
    unsigned added = 0, claimed = 0;
    assert_ok(store_blockers_offer(fixture->store, fixture->campaign, blockers, false, &added, &error));
    g_assert_cmpuint(added, ==, BLOCKERS);

    GThread *solvers[SOLVERS];
    for (int i = 0; i < SOLVERS; i++)
        solvers[i] = g_thread_new("solver", drain, fixture);
    for (int i = 0; i < SOLVERS; i++)
        claimed += GPOINTER_TO_UINT(g_thread_join(solvers[i]));
    g_assert_cmpuint(claimed, ==, BLOCKERS);
    fixture_assert_sql(fixture, "SELECT count(*) FROM aafl.blockers WHERE campaign_id = $1 AND attempts <> 1", "0");
}

TEST(test_inputs_travel_with_their_blockers)
{
    g_autoptr(GPtrArray) blockers = g_ptr_array_new_with_free_func((GDestroyNotify)blocker_free);
    g_autofree char *large = g_strnfill(TARGET_MAX_INPUT_BYTES, 'x');
    const char *const inputs[] = {"one", "", large, "\xff'); --", "gone"};
    for (size_t i = 0; i < G_N_ELEMENTS(inputs); i++)
        g_ptr_array_add(blockers, fixture_blocker(fixture, (char[]){(char)('a' + i), 0}, SEVERITY_LOW, 0, inputs[i]));
    unlink(((Blocker *)blockers->pdata[4])->input);
    assert_ok(store_blockers_offer(fixture->store, fixture->campaign, blockers, false, NULL, &error));
    for (size_t i = 0; i < 4; i++) {
        g_autoptr(Claim) claim = fixture_claim(fixture, (char[]){(char)('a' + i), 0});
        g_autoptr(GBytes) expected = g_bytes_new(inputs[i], strlen(inputs[i]));
        g_assert_true(g_bytes_equal(claim->input, expected));
    }
    fixture_claim(fixture, NULL);
}

TEST(test_lease_expiry_fences)
{
    fixture_queue(fixture, "a", SEVERITY_HIGH, 0);
    g_autoptr(Claim) first = fixture_claim(fixture, "a");
    fixture_pass_time(fixture, STORE_LEASE_SECONDS + 1);
    g_assert_true(is_held(fixture, first));
    assert_ok(store_claims_expire(fixture->store, &error));
    fixture_assert_states(fixture, "a=active");

    fixture_pass_time(fixture, STORE_LEASE_SECONDS + 1);
    assert_ok(store_claims_expire(fixture->store, &error));
    g_autoptr(Claim) second = fixture_claim(fixture, "a");
    g_assert_false(is_held(fixture, first));
    assert_ok(store_claim_fail(fixture->store, first, "late", &error));
    assert_ok(store_claim_release(fixture->store, first, &error));
    g_assert_true(is_held(fixture, second));

    fixture_pass_time(fixture, STORE_LEASE_SECONDS + 1);
    assert_ok(store_claims_expire(fixture->store, &error));
    fixture_assert_sql(fixture, "SELECT state || ': ' || reason FROM aafl.blockers WHERE campaign_id = $1",
                       "failed: solver tester stopped responding");
}

TEST(test_release_does_not_count)
{
    fixture_queue(fixture, "a", SEVERITY_HIGH, 0);
    g_autoptr(Claim) first = fixture_claim(fixture, "a");
    assert_ok(store_claim_release(fixture->store, first, &error));
    fixture_assert_states(fixture, "a=waiting");
    fixture_fail_next(fixture, "a");
    fixture_pass_time(fixture, 3);
    g_autoptr(Claim) retry = fixture_claim(fixture, "a");
    g_assert_cmpuint(retry->attempt, ==, 2);
    assert_ok(store_claim_release(fixture->store, retry, &error));
    fixture_assert_sql(fixture,
                       "SELECT concat_ws(' ', state, attempts, reason) FROM aafl.blockers WHERE campaign_id = $1",
                       "failed 1 too hard");
}

TEST(test_backoff)
{
    fixture_queue(fixture, "a", SEVERITY_HIGH, 0);
    const char *waits[] = {"2", "8", "32", "128", "512", "2048", "3600", "3600", "3600"};
    for (size_t i = 0; i < G_N_ELEMENTS(waits); i++) {
        fixture_pass_time(fixture, 3600);
        fixture_fail_next(fixture, "a");
        fixture_assert_sql(fixture, BACKOFF_SQL, waits[i]);
    }
    fixture_claim(fixture, NULL);
    ClaimOutlook outlook;
    assert_ok(store_claims_outlook(fixture->store, fixture->only, &outlook, &error));
    g_assert_false(outlook.waiting);
    g_assert_cmpfloat_with_epsilon(outlook.seconds_to_due, 3600, 60);
}

TEST(test_new_inputs_hasten_a_retry_only_so_far)
{
    fixture_queue(fixture, "a", SEVERITY_HIGH, 0);
    for (int i = 0; i < 5; i++) {
        fixture_pass_time(fixture, 3600);
        fixture_fail_next(fixture, "a");
    }
    fixture_queue(fixture, "a", SEVERITY_CRITICAL, 7);
    fixture_assert_sql(fixture, BACKOFF_SQL, "512");
    for (const char *const *input = (const char *const[]){"new", "newer", "newest", NULL}; *input; input++) {
        g_assert_false(fixture_offer(fixture, fixture_blocker(fixture, "a", SEVERITY_HIGH, 0, *input), false));
        fixture_assert_sql(fixture, BACKOFF_SQL, "128");
    }
    fixture_pass_time(fixture, 128);
    g_autoptr(Claim) claim = fixture_claim(fixture, "a");
    g_assert_cmpmem(g_bytes_get_data(claim->input, NULL), g_bytes_get_size(claim->input), "newest", 6);

    fixture_offer(fixture, fixture_blocker(fixture, "a", SEVERITY_HIGH, 0, "during the attempt"), false);
    assert_ok(store_claim_fail(fixture->store, claim, "too hard", &error));
    fixture_assert_sql(fixture, BACKOFF_SQL, "512");
}

TEST(test_solved_stays_solved_unless_forced)
{
    fixture_queue(fixture, "a", SEVERITY_LOW, 0);
    g_autoptr(Claim) claim = fixture_claim(fixture, "a");
    fixture_solve(fixture, "a", "answer", claim->lease);
    g_assert_true(is_held(fixture, claim));
    assert_ok(store_claim_fail(fixture->store, claim, "the chain ended", &error));
    g_assert_cmpint(fixture_start(fixture, fixture->output, NULL), ==, fixture->campaign);
    fixture_offer(fixture, fixture_blocker(fixture, "a", SEVERITY_CRITICAL, 0, "another input"), false);
    fixture_pass_time(fixture, 86400);
    assert_ok(store_claims_expire(fixture->store, &error));
    fixture_claim(fixture, NULL);

    fixture_queue(fixture, "b", SEVERITY_CRITICAL, 0);
    fixture_offer(fixture, fixture_blocker(fixture, "a", SEVERITY_LOW, 0, "seed"), true);
    fixture_fail_next(fixture, "a");
    fixture_offer(fixture, fixture_blocker(fixture, "a", SEVERITY_LOW, 0, "seed"), true);
    fixture_fail_next(fixture, "a");
}

TEST(test_closed_by_others)
{
    fixture_queue(fixture, "a", SEVERITY_CRITICAL, 0);
    fixture_queue(fixture, "b", SEVERITY_HIGH, 0);
    fixture_queue(fixture, "c", SEVERITY_LOW, 0);
    g_autoptr(Claim) a = fixture_claim(fixture, "a");
    g_autoptr(Claim) b = fixture_claim(fixture, "b");
    fixture_solve(fixture, "b", "from a's chain", a->lease);
    g_assert_false(is_held(fixture, b));
    assert_ok(store_blockers_mark_taken(fixture->store, fixture->campaign, (char *[]){"a", "b", NULL}, &error));
    g_assert_false(is_held(fixture, a));
    fixture_assert_states(fixture, "a=taken b=solved c=waiting");

    g_auto(GStrv) open = NULL;
    assert_ok(open = store_blockers_open_keys(fixture->store, fixture->campaign, &error));
    g_assert_cmpstrv(open, ((char *[]){"c", NULL}));
    fixture_queue(fixture, "a", SEVERITY_CRITICAL, 0);
    fixture_assert_states(fixture, "a=waiting b=solved c=waiting");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    fixture_add_test("/queue/order", test_order);
    fixture_add_test("/queue/order-across-campaigns", test_order_across_campaigns);
    fixture_add_test("/queue/only-live-campaigns", test_only_live_campaigns);
    fixture_add_test("/queue/claims-are-exclusive", test_claims_are_exclusive);
    fixture_add_test("/queue/inputs-travel", test_inputs_travel_with_their_blockers);
    fixture_add_test("/queue/lease-expiry-fences", test_lease_expiry_fences);
    fixture_add_test("/queue/release-does-not-count", test_release_does_not_count);
    fixture_add_test("/queue/backoff", test_backoff);
    fixture_add_test("/queue/new-inputs", test_new_inputs_hasten_a_retry_only_so_far);
    fixture_add_test("/queue/solved-stays-solved", test_solved_stays_solved_unless_forced);
    fixture_add_test("/queue/closed-by-others", test_closed_by_others);
    return fixture_run_tests();
}

/* Stored files, pruning, and many solvers on one queue. tests/bench/claims runs /fleet/drain at full size. */
#include "common/base/duration.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "db/tables/store_manifests.h"
#include "db/tables/store_retention.h"
#include "store_fixture.h"

#define DAY_SECONDS 86400.0
#define SOLVERS 32

static void run_sql(const Fixture *fixture, const char *sql)
{
    assert_ok(execute(fixture->store, &error, sql, P_INTEGER(fixture->campaign)));
}

static void prune(const Fixture *fixture, double seconds)
{
    for (int64_t removed = 1; removed > 0;)
        assert_ok(store_prune(fixture->store, fixture->campaign, seconds, &removed, &error));
}

/* A manifest with one file, whose hash is also its content. Returns whether it had to be stored. */
static bool publish(const Fixture *fixture, const char *hash)
{
    g_autoptr(json_object) manifest = json_object_new_object();
    json_set_text(json_append_map(json_list(manifest, "files")), "hash", hash);
    g_auto(GStrv) missing = NULL;
    assert_ok(missing = store_manifest_announce(fixture->store, fixture->campaign, manifest, &error));
    if (!*missing)
        return false;
    fixture_assert_sql(fixture, "SELECT complete FROM aafl.manifests WHERE campaign_id = $1", "f");
    g_autoptr(GBytes) content = g_bytes_new(hash, strlen(hash));
    assert_ok(store_chunk_add(fixture->store, hash, 0, content, &error));
    assert_ok(store_file_end(fixture->store, hash, true, &error));
    assert_ok(store_manifest_complete(fixture->store, fixture->campaign, &error));
    return true;
}

TEST(test_a_campaign_keeps_its_own_retention)
{
    static const char kept[] = "SELECT count(input_hash) FROM aafl.blockers WHERE campaign_id = $1";
    fixture_queue(fixture, "old", SEVERITY_HIGH, 1);
    run_sql(fixture,
            "UPDATE aafl.blockers SET state = 'taken', finished_at = now() - interval '9 days' WHERE campaign_id = $1");
    run_sql(fixture, "UPDATE aafl.campaigns SET heartbeat_at = now() - interval '9 days' WHERE id = $1");
    Fixture other = {.store = fixture->store};
    static const int own_days[] = {0, 10, 8};
    for (size_t i = 0; i < G_N_ELEMENTS(own_days); i++) {
        assert_ok(store_retention_set(fixture->store, fixture->campaign, own_days[i] * DAY_SECONDS, &error));
        prune(&other, DAY_SECONDS);
        fixture_assert_sql(fixture, kept, own_days[i] == 8 ? "0" : "1");
    }
    prune(fixture, 0); /* the tests share the table of inputs */
}

TEST(test_files_are_stored_once_and_pruned_when_unused)
{
    static const char stored[] =
        "SELECT string_agg(hash, ' ' ORDER BY hash) FROM aafl.file_chunks WHERE $1::bigint > 0";
    g_assert_true(publish(fixture, "first"));
    g_assert_true(publish(fixture, "second"));
    g_assert_false(publish(fixture, "first"));
    prune(fixture, DAY_SECONDS);
    fixture_assert_sql(fixture, stored, "first second");

    run_sql(fixture, "UPDATE aafl.files SET used_at = now() - interval '2 days' WHERE $1::bigint > 0");
    prune(fixture, DAY_SECONDS);
    fixture_assert_sql(fixture, stored, "first");

    run_sql(fixture, "UPDATE aafl.campaigns SET ended_at = now() - interval '2 days' WHERE id = $1");
    prune(fixture, DAY_SECONDS);
    fixture_assert_sql(fixture, stored, NULL);
    g_assert_true(publish(fixture, "first"));
}

TEST(test_untried_blockers_that_no_survey_lists_are_dropped)
{
    fixture_solve(fixture, "solved", "solution", 0);
    for (char **key = WORDS("listed", "stale", "staler", "tried"); *key; key++)
        fixture_queue(fixture, *key, SEVERITY_HIGH, 1);
    fixture_offer(fixture, fixture_blocker(fixture, "forced", SEVERITY_LOW, 0, "forced"), true);
    run_sql(fixture, "UPDATE aafl.blockers SET attempts = 1 WHERE campaign_id = $1 AND key = 'tried'");
    g_autoptr(GPtrArray) listed = g_ptr_array_new_with_free_func((GDestroyNotify)blocker_free);
    g_ptr_array_add(listed, fixture_blocker(fixture, "listed", SEVERITY_HIGH, 1, "listed"));
    static const char keys[] = "SELECT string_agg(key, ' ' ORDER BY key) FROM aafl.blockers WHERE campaign_id = $1";
    assert_ok(store_blockers_drop_unlisted(fixture->store, fixture->campaign, listed, 2, &error));
    fixture_assert_sql(fixture, keys, "forced listed solved stale staler tried");
    assert_ok(store_blockers_drop_unlisted(fixture->store, fixture->campaign, listed, 1, &error));
    fixture_assert_sql(fixture, keys, "forced listed solved tried");
}

TEST(test_only_inputs_that_nothing_needs_are_pruned)
{
    static const char stored[] = "SELECT string_agg(text, ' ' ORDER BY text) FROM aafl.inputs,"
                                 " convert_from(content, 'UTF8') text WHERE $1::bigint > 0";
    fixture_offer(fixture, fixture_blocker(fixture, "open", SEVERITY_HIGH, 0, "replaced"), false);
    fixture_offer(fixture, fixture_blocker(fixture, "open", SEVERITY_HIGH, 0, "current"), false);
    fixture_offer(fixture, fixture_blocker(fixture, "passed", SEVERITY_LOW, 0, "passed"), false);
    assert_ok(store_blockers_mark_taken(fixture->store, fixture->campaign, (char *[]){"passed", NULL}, &error));
    fixture_solve(fixture, "solved", "solution", 0);
    prune(fixture, DAY_SECONDS);
    fixture_assert_sql(fixture, stored, "current passed replaced solution");

    fixture_pass_time(fixture, 2 * DAY_SECONDS);
    run_sql(fixture, "UPDATE aafl.inputs SET created_at = now() - interval '2 days' WHERE $1::bigint > 0");
    prune(fixture, DAY_SECONDS);
    fixture_assert_sql(fixture, stored, "current solution");
    fixture_assert_states(fixture, "open=waiting passed=taken solved=solved");

    fixture_offer(fixture, fixture_blocker(fixture, "passed", SEVERITY_CRITICAL, 0, "passed"), false);
    g_autoptr(Claim) claim = fixture_claim(fixture, "passed");
    g_assert_cmpmem(g_bytes_get_data(claim->input, NULL), g_bytes_get_size(claim->input), "passed", strlen("passed"));
}

typedef struct {
    const Fixture *fixture;
    Store *store;
    bool solves; /* else each attempt fails */
    int *claims; /* how often each blocker was claimed, by its key */
} Drain;

static void *drain_queue(void *data)
{
    const Drain *drain = data;
    Store *store = drain->store;
    for (;;) {
        g_autoptr(Claim) claim = NULL;
        assert_ok(store_claim_next(store, drain->fixture->only, "tester", &claim, &error));
        if (!claim)
            return NULL;
        const char *key = claim->blocker->key;
        g_atomic_int_inc(&drain->claims[g_ascii_strtoll(key, NULL, 10)]);
        g_autoptr(GBytes) solution = g_bytes_new(key, strlen(key));
        assert_ok(drain->solves ? store_solution_add(store, claim->campaign, claim->blocker, "z3", NULL, solution,
                                                     claim->lease, &error)
                                : store_claim_fail(store, claim, "too hard", &error));
    }
}

static void queue_many(const Fixture *fixture, unsigned count)
{
    g_autoptr(GPtrArray) blockers = g_ptr_array_new_with_free_func((GDestroyNotify)blocker_free);
    g_autoptr(Blocker) model = fixture_blocker(fixture, "0", SEVERITY_LOW, 0, "seed");
    g_autoptr(json_object) record = blocker_to_json(model);
    for (unsigned i = 0; i < count; i++) {
        Blocker *blocker = blocker_from_json(record);
        g_free(blocker->key);
        blocker->key = g_strdup_printf("%u", i);
        blocker->severity = (enum severity)g_test_rand_int_range(SEVERITY_CRITICAL, SEVERITY_LOW + 1);
        blocker->score = g_test_rand_double_range(0, 50);
        g_ptr_array_add(blockers, blocker);
    }
    assert_ok(store_blockers_offer(fixture->store, fixture->campaign, blockers, false, NULL, &error));
    /* No retry may fall due meanwhile, and no heartbeat comes. */
    run_sql(fixture, "UPDATE aafl.blockers SET attempts = 8 WHERE campaign_id = $1");
    run_sql(fixture, "UPDATE aafl.campaigns SET heartbeat_at = now() + '1 day' WHERE id = $1");
}

static void drain_with(const Fixture *fixture, bool solves)
{
    const char *wanted = g_getenv("DRAIN_BLOCKERS");
    unsigned count = wanted ? (unsigned)g_ascii_strtoull(wanted, NULL, 10) : 300;
    queue_many(fixture, count);
    g_autofree int *claims = g_new0(int, count);
    Drain drains[SOLVERS];
    for (int i = 0; i < SOLVERS; i++)
        drains[i] = (Drain){fixture, fixture_connect(), solves, claims};
    GThread *solvers[SOLVERS];
    double started = seconds_now();
    for (int i = 0; i < SOLVERS; i++)
        solvers[i] = g_thread_new("solver", drain_queue, &drains[i]);
    for (int i = 0; i < SOLVERS; i++)
        g_thread_join(solvers[i]);
    double seconds = seconds_now() - started;
    for (int i = 0; i < SOLVERS; i++)
        store_close(drains[i].store);
    for (unsigned i = 0; i < count; i++)
        g_assert_cmpint(claims[i], ==, 1);
    fixture_assert_sql(fixture,
                       "SELECT string_agg(DISTINCT state::text, ' ') FROM aafl.blockers WHERE campaign_id = $1",
                       solves ? "solved" : "failed");
    g_test_message("%u blockers %s in %.1f s, each claimed once: %.0f claims a second", count,
                   solves ? "solved" : "failed", seconds, count / seconds);
}

TEST(test_drain_failing)
{
    drain_with(fixture, false);
}

TEST(test_drain_solving)
{
    drain_with(fixture, true);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    fixture_add_test("/fleet/own-retention", test_a_campaign_keeps_its_own_retention);
    fixture_add_test("/fleet/files", test_files_are_stored_once_and_pruned_when_unused);
    fixture_add_test("/fleet/inputs", test_only_inputs_that_nothing_needs_are_pruned);
    fixture_add_test("/fleet/unlisted", test_untried_blockers_that_no_survey_lists_are_dropped);
    fixture_add_test("/fleet/drain/failing", test_drain_failing);
    fixture_add_test("/fleet/drain/solving", test_drain_solving);
    return fixture_run_tests();
}

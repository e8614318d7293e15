#include "store_fixture.h"

#include <string.h>
#include <sys/stat.h>

#include "common/base/files.h"

static char *root;

Store *fixture_connect(void)
{
    Store *store = NULL;
    assert_ok(store = store_open(NULL, root, &error));
    return store;
}

char *fixture_write(const Fixture *fixture, const char *name, const char *content)
{
    char *path = g_build_filename(fixture->directory, name, NULL);
    assert_ok(g_file_set_contents_full(path, content, -1, G_FILE_SET_CONTENTS_NONE, 0700, &error));
    return path;
}

int64_t fixture_start(const Fixture *fixture, const char *output, bool *rebuilt)
{
    g_autoptr(json_object) target = target_to_json(fixture->target);
    CampaignStart start = {.output = output, .program = fixture->target->program, .target = target};
    int64_t campaign = 0;
    assert_ok(campaign = store_campaign_start(fixture->store, &start, rebuilt, &error));
    return campaign;
}

static void set_up(Fixture *fixture, G_GNUC_UNUSED const void *unused)
{
    fixture->store = fixture_connect();
    fixture->directory = g_mkdtemp(g_build_filename(root, "test-XXXXXX", NULL));
    fixture->output = g_build_filename(fixture->directory, "out", NULL);
    g_assert_cmpint(mkdir(fixture->output, 0700), ==, 0);
    g_autofree char *program = fixture_write(fixture, "program", "first build");
    assert_ok(fixture->target = target_new((char *[]){program, "@@", NULL}, (char *[]){"NAME=caf\xe9", NULL},
                                           fixture->directory, NULL, &error));
    fixture->campaign = fixture_start(fixture, fixture->output, NULL);
    fixture->only = g_array_new(false, false, sizeof(int64_t));
    g_array_append_val(fixture->only, fixture->campaign);
}

static void tear_down(Fixture *fixture, G_GNUC_UNUSED const void *unused)
{
    assert_ok(execute(fixture->store, &error, "DELETE FROM aafl.campaigns", P_NONE));
    store_close(fixture->store);
    target_free(fixture->target);
    g_array_unref(fixture->only);
    g_free(fixture->output);
    g_free(fixture->directory);
}

void fixture_add_test(const char *path, FixtureTest *test)
{
    g_test_add(path, Fixture, NULL, set_up, test, tear_down);
}

int fixture_run_tests(void)
{
    assert_ok(root = g_dir_make_tmp("aafl-store-XXXXXX", &error));
    Store *keeps_it_running = fixture_connect();
    int status = g_test_run();
    store_close(keeps_it_running);
    remove_tree(root);
    g_free(root);
    return status;
}

Blocker *fixture_blocker(const Fixture *fixture, const char *key, enum severity severity, double score,
                         const char *input)
{
    g_autofree char *name = sha256_of_bytes(input, strlen(input));
    Blocker *blocker = g_new(Blocker, 1);
    *blocker = (Blocker){.key = g_strdup(key),
                         .module = g_strdup(fixture->target->program),
                         .module_hash = sha256_of_file(fixture->target->program, NULL),
                         .address = 0x1234,
                         .severity = severity,
                         .score = score,
                         .input = fixture_write(fixture, name, input)};
    return blocker;
}

bool fixture_offer(const Fixture *fixture, Blocker *blocker, bool force)
{
    g_autoptr(GPtrArray) blockers = g_ptr_array_new_with_free_func((GDestroyNotify)blocker_free);
    g_ptr_array_add(blockers, blocker);
    unsigned added = 0;
    assert_ok(store_blockers_offer(fixture->store, fixture->campaign, blockers, force, &added, &error));
    return added > 0;
}

void fixture_queue(const Fixture *fixture, const char *key, enum severity severity, double score)
{
    fixture_offer(fixture, fixture_blocker(fixture, key, severity, score, "seed"), false);
}

Claim *fixture_claim(const Fixture *fixture, const char *key)
{
    Claim *claim = NULL;
    assert_ok(store_claim_next(fixture->store, fixture->only, "tester", &claim, &error));
    g_assert_cmpstr(claim ? claim->blocker->key : NULL, ==, key);
    return claim;
}

void fixture_fail_next(const Fixture *fixture, const char *key)
{
    g_autoptr(Claim) claim = fixture_claim(fixture, key);
    assert_ok(store_claim_fail(fixture->store, claim, "too hard", &error));
}

void fixture_solve(const Fixture *fixture, const char *key, const char *content, int64_t lease)
{
    g_autoptr(Blocker) blocker = fixture_blocker(fixture, key, SEVERITY_LOW, 0, "seed");
    g_autoptr(GBytes) bytes = g_bytes_new(content, strlen(content));
    assert_ok(store_solution_add(fixture->store, fixture->campaign, blocker, "z3", NULL, bytes, lease, &error));
    assert_ok(store_solutions_number(fixture->store, fixture->campaign, &error));
}

void fixture_pass_time(const Fixture *fixture, double seconds)
{
    assert_ok(execute(fixture->store, &error,
                      "UPDATE aafl.blockers SET retry_at = retry_at - span, finished_at = finished_at - span,"
                      " lease_until = lease_until - span FROM make_interval(secs => $2) span WHERE campaign_id = $1",
                      P_INTEGER(fixture->campaign), P_NUMBER(seconds)));
}

void fixture_assert_sql(const Fixture *fixture, const char *sql, const char *expected)
{
    g_autoptr(PGresult) result = NULL;
    assert_ok(result = query(fixture->store, &error, sql, P_INTEGER(fixture->campaign)));
    g_autofree char *found = cell_text(result, 0, 0);
    g_assert_cmpstr(found, ==, expected);
}

void fixture_assert_states(const Fixture *fixture, const char *expected)
{
    fixture_assert_sql(
        fixture, "SELECT string_agg(key || '=' || state, ' ' ORDER BY key) FROM aafl.blockers WHERE campaign_id = $1",
        expected);
}

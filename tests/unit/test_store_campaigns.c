/* Campaigns, solutions, rebuilds, the schema and the status, on a real PostgreSQL. */
#include <stdio.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/spawn/event_loop.h"
#include "db/schema.h"
#include "db/store_connection.h"
#include "db/store_watch.h"
#include "db/tables/store_guards.h"
#include "db/tables/store_status.h"
#include "db/text_escape.h"
#include "report/data/report_content.h"
#include "report/data/status_scope.h"
#include "report/text/status_text.h"
#include "store_fixture.h"

static void assert_solutions(const Fixture *fixture, const char *expected)
{
    assert_ok(store_solutions_number(fixture->store, fixture->campaign, &error));
    fixture_assert_sql(
        fixture,
        "SELECT string_agg(concat_ws(':', number, encode(content, 'escape'), state), ' ' ORDER BY number)"
        " FROM aafl.solutions JOIN aafl.inputs ON hash = input_hash WHERE campaign_id = $1",
        expected);
}

static json_object *status_of(const Fixture *fixture)
{
    json_object *status = NULL;
    assert_ok(status = store_status(fixture->store, &(StatusQuery){.campaign = fixture->campaign, .rows = 9}, &error));
    return status;
}

static json_object *first_of(const json_object *status, const char *list)
{
    return json_object_array_get_idx(json_object_object_get(status, list), 0);
}

static void test_any_bytes_survive_escaping(void)
{
    const char *const pieces[] = {"a",       "\xff", "\xc3", "\xa9", "\xee\xbe\x80", "\xed\xa0\x80", "\xf0\x9f\x98\x80",
                                  "\xc0\x80"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 5000; round++) {
        g_autoptr(GString) bytes = g_string_new(NULL);
        for (int i = g_rand_int_range(random, 0, 8); i > 0; i--) {
            g_string_append(bytes, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
            if (g_rand_boolean(random))
                g_string_append_c(bytes, (char)g_rand_int_range(random, 1, 256));
        }
        g_autofree char *escaped = escape_for_database(bytes->str);
        g_autofree char *back = unescape_from_database(escaped);
        g_assert_true(g_utf8_validate(escaped, -1, NULL));
        g_assert_cmpstr(back, ==, bytes->str);
    }
}

TEST(test_hostile_text)
{
    const char *name = "f\xff'\"\\\x1b[2J\xc2\x9b\n); DROP TABLE x";
    Blocker *blocker = fixture_blocker(fixture, "a", SEVERITY_HIGH, 0, "seed");
    blocker->function = g_strdup(name);
    fixture_offer(fixture, blocker, false);
    g_autoptr(Claim) claim = fixture_claim(fixture, "a");
    g_assert_cmpstr(claim->blocker->function, ==, name);
    assert_ok(store_claim_fail(fixture->store, claim, name, &error));

    g_autoptr(json_object) live = NULL;
    assert_ok(live = store_campaigns_live(fixture->store, &error));
    g_auto(GStrv) env = json_texts(json_object_object_get(json_object_array_get_idx(live, 0), "target"), "env");
    g_assert_cmpstrv(env, fixture->target->env);

    g_autoptr(json_object) status = status_of(fixture);
    assert_ok(campaign_add_places(fixture->store, status_foremost(status, "campaigns"), 1, &error));
    char *views[] = {report_status_text(status), report_status_json(status),
                     report_summary(fixture->store, fixture->campaign, NULL)};
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++) {
        g_assert_nonnull(strstr(views[i], "DROP TABLE x"));
        g_assert_true(g_utf8_validate(views[i], -1, NULL));
        g_assert_false(strchr(views[i], '\x1b') || strstr(views[i], "\xc2\x9b") || strstr(views[i], "\n);"));
        g_free(views[i]);
    }
}

TEST(test_life_of_a_solution)
{
    fixture_solve(fixture, "not queued", "one", 0);
    fixture_solve(fixture, "same answer", "one", 0);
    fixture_solve(fixture, "b", "two", 0);
    fixture_solve(fixture, "b", "three", 0);
    fixture_assert_states(fixture, "b=solved not queued=solved same answer=solved");
    assert_solutions(fixture, "0:one:pending 1:two:pending 2:three:pending");

    assert_ok(store_solution_mark_rejected(fixture->store, fixture->campaign, 0, &error));
    assert_ok(store_solution_mark_imported(fixture->store, fixture->campaign, 0, 5, &error));
    assert_ok(store_solution_mark_imported(fixture->store, fixture->campaign, 0, -1, &error));
    assert_ok(store_solution_mark_rejected(fixture->store, fixture->campaign, 0, &error));
    assert_ok(store_solution_mark_delivered(fixture->store, fixture->campaign, 0, &error));
    assert_ok(store_solution_mark_delivered(fixture->store, fixture->campaign, 1, &error));
    assert_solutions(fixture, "0:one:imported 1:two:delivered 2:three:pending");
    fixture_assert_sql(fixture, "SELECT sum(edges_gained) FROM aafl.solutions WHERE campaign_id = $1", "5");

    g_autoptr(GPtrArray) pending =
        store_solutions_in_state(fixture->store, fixture->campaign, SOLUTION_PENDING, 0, NULL);
    g_assert_cmpuint(pending->len, ==, 1);
    const Solution *solution = pending->pdata[0];
    g_assert_cmpint(solution->number, ==, 2);
    g_assert_cmpstr(solution->blocker->key, ==, "b");
    g_assert_cmpmem(g_bytes_get_data(solution->content, NULL), g_bytes_get_size(solution->content), "three", 5);
    g_autoptr(GPtrArray) refill = store_solutions_from(fixture->store, fixture->campaign, 1, NULL);
    g_assert_cmpuint(refill->len, ==, 2);
    g_assert_cmpint(((Solution *)refill->pdata[0])->state, ==, SOLUTION_DELIVERED);
}

static void *add_the_same_solutions(void *data)
{
    Fixture own = *(Fixture *)data;
    g_autoptr(Store) store = fixture_connect();
    own.store = store;
    for (int i = 0; i < 100; i++) {
        g_autofree char *content = g_strdup_printf("answer %d", i);
        g_autofree char *key = g_strdup_printf("key %d", i % 7);
        fixture_solve(&own, key, content, 0);
    }
    return NULL;
}

TEST(test_a_run_begins_before_its_database_does)
{
    /* This run and all runs, in tens of minutes. */
    static const char times_sql[] = "SELECT concat_ws(' ', round(extract(epoch FROM now() - started_at) / 600),"
                                    "     round((SELECT seconds FROM aafl.seconds_run(id, created_at, now())) / 600))"
                                    " FROM aafl.campaigns WHERE id = $1";
    g_autoptr(json_object) target = target_to_json(fixture->target);
    Fixture own = *fixture;
    CampaignStart start = {
        .output = fixture->directory, .program = fixture->target->program, .target = target, .age = 6000};
    assert_ok(own.campaign = store_campaign_start(fixture->store, &start, NULL, &error));
    fixture_assert_sql(&own, times_sql, "10 10");

    fixture_assert_sql(&own, "UPDATE aafl.campaigns SET ended_at = now() - interval '3000 s' WHERE id = $1 RETURNING 1",
                       "1");
    start.age = 1200;
    assert_ok(store_campaign_start(fixture->store, &start, NULL, &error));
    fixture_assert_sql(&own, times_sql, "2 7");
}

TEST(test_numbers_have_no_gaps_under_a_race)
{
    g_autoptr(json_object) target = target_to_json(fixture->target);
    CampaignStart start = {
        .output = fixture->output, .program = fixture->target->program, .target = target, .next_number = 3};
    assert_ok(store_campaign_start(fixture->store, &start, NULL, &error));
    GThread *solvers[4];
    for (size_t i = 0; i < G_N_ELEMENTS(solvers); i++)
        solvers[i] = g_thread_new("solver", add_the_same_solutions, fixture);
    for (size_t i = 0; i < G_N_ELEMENTS(solvers); i++)
        g_thread_join(solvers[i]);
    fixture_solve(fixture, "last", "last", 0);
    fixture_assert_sql(
        fixture, "SELECT concat_ws(' ', count(*), min(number), max(number)) FROM aafl.solutions WHERE campaign_id = $1",
        "101 3 103");
}

static bool survey_library(const Fixture *fixture, const char *library)
{
    g_autofree char *hash = sha256_of_file(library, NULL);
    g_autoptr(json_object) modules = json_tokener_parse("[{}]");
    json_set_text(json_object_array_get_idx(modules, 0), "path", library);
    json_set_text(json_object_array_get_idx(modules, 0), "hash", hash);
    bool rebuilt = false;
    assert_ok(store_campaign_check_build(fixture->store, fixture->campaign, modules, &rebuilt, &error));
    return rebuilt;
}

TEST(test_rebuild)
{
    g_autofree char *library = fixture_write(fixture, "library.so", "library");
    g_assert_false(survey_library(fixture, library));
    Blocker *in_library = fixture_blocker(fixture, "library", SEVERITY_CRITICAL, 0, "seed");
    g_free(in_library->module_hash);
    in_library->module_hash = sha256_of_file(library, NULL);
    fixture_offer(fixture, in_library, false);
    fixture_queue(fixture, "program", SEVERITY_HIGH, 0);
    fixture_fail_next(fixture, "library");
    fixture_fail_next(fixture, "program");
    fixture_solve(fixture, "solved", "one", 0);
    assert_ok(store_solution_mark_rejected(fixture->store, fixture->campaign, 0, &error));

    bool rebuilt = true;
    fixture_start(fixture, fixture->output, &rebuilt);
    g_assert_false(rebuilt);
    g_free(fixture_write(fixture, "program", "second build"));
    fixture_start(fixture, fixture->output, &rebuilt);
    g_assert_true(rebuilt);
    fixture_assert_states(fixture, "library=waiting program=obsolete solved=solved");
    fixture_solve(fixture, "solved again", "one", 0);
    fixture_solve(fixture, "solved again", "two", 0);
    assert_solutions(fixture, "0:one:rejected 1:one:pending 2:two:pending");

    g_assert_false(survey_library(fixture, library));
    g_free(fixture_write(fixture, "library.so", "another library"));
    g_assert_true(survey_library(fixture, library));
    fixture_assert_states(fixture, "library=obsolete program=obsolete solved=solved solved again=solved");
    assert_solutions(fixture, "0:one:rejected 1:one:pending 2:two:pending 3:one:pending 4:two:pending");
}

TEST(test_moved_and_copied_output)
{
    g_autofree char *moved = g_strconcat(fixture->output, "-moved", NULL);
    g_assert_cmpint(rename(fixture->output, moved), ==, 0);
    g_assert_cmpint(fixture_start(fixture, moved, NULL), ==, fixture->campaign);

    char *copy[] = {"cp", "-r", moved, fixture->output, NULL};
    assert_ok(child_run(&(ChildOptions){.argv = copy}, 30, NULL, &error));
    int64_t other = fixture_start(fixture, fixture->output, NULL), found = 0;
    g_assert_cmpint(other, !=, fixture->campaign);
    assert_ok(store_campaign_find(fixture->store, fixture->output, &found, &error));
    g_assert_cmpint(found, ==, other);
    assert_ok(store_campaign_find(fixture->store, moved, &found, &error));
    g_assert_cmpint(found, ==, fixture->campaign);
    assert_ok(store_campaign_find(fixture->store, fixture->directory, &found, &error));
    g_assert_cmpint(found, ==, 0);
}

static void assert_counters(const Fixture *fixture, const char *expected)
{
    g_autoptr(json_object) status = status_of(fixture);
    g_autofree char *found = g_strjoin(" ", json_text(status, "stalls_detected"), json_text(status, "stalls_processed"),
                                       json_text(status, "payloads_injected"), json_text(status, "queue_size"),
                                       json_text(status, "active_stalls"), NULL);
    g_assert_cmpstr(found, ==, expected);
}

TEST(test_counters)
{
    assert_counters(fixture, "0 0 0 0 0");
    for (const char *key = "abcdefg"; *key; key++)
        fixture_queue(fixture, (char[]){*key, 0}, SEVERITY_HIGH, 0);
    fixture_fail_next(fixture, "a");
    claim_free(fixture_claim(fixture, "b"));
    fixture_solve(fixture, "c", "one", 0);
    fixture_solve(fixture, "c", "a variant", 0);
    fixture_solve(fixture, "c", "not delivered", 0);
    assert_ok(store_solution_mark_imported(fixture->store, fixture->campaign, 0, 4, &error));
    assert_ok(store_solution_mark_rejected(fixture->store, fixture->campaign, 1, &error));
    assert_ok(store_blockers_mark_taken(fixture->store, fixture->campaign, (char *[]){"d", NULL}, &error));
    assert_counters(fixture, "7 3 2 3 1");

    g_autoptr(json_object) status = status_of(fixture);
    g_assert_cmpstr(json_text(first_of(status, "blockers"), "location"), ==, "program+0x1234");
    g_assert_cmpstr(json_text(first_of(status, "blockers"), "state"), ==, "active");
    g_assert_true(json_flag(first_of(status, "solutions"), "imported"));
    g_assert_cmpint(json_integer(first_of(status, "solutions"), "edges_gained"), ==, 4);

    fixture_pass_time(fixture, STORE_LEASE_SECONDS + 1);
    assert_counters(fixture, "7 3 2 4 0");
}

TEST(test_timeline_thins_with_age)
{
    CampaignFigures figures = {.stall_reason = "no new edge", .edges = 12, .execs = 1LL << 40};
    assert_ok(
        execute(fixture->store, &error, "UPDATE aafl.campaigns SET created_at = now() - interval '100 h'", P_NONE));
    for (int quarter_hour = 0; quarter_hour < 9; quarter_hour++) {
        assert_ok(store_campaign_heartbeat(fixture->store, fixture->campaign, &figures, &error));
        assert_ok(
            execute(fixture->store, &error, "UPDATE aafl.samples SET taken_at = taken_at - interval '16 min'", P_NONE));
    }
    g_autoptr(json_object) status = status_of(fixture);
    const json_object *campaign = first_of(status, "campaigns");
    g_assert_cmpuint(json_object_array_length(json_object_object_get(campaign, "timeline")), ==, 3);
    g_assert_cmpstr(json_text(campaign, "state"), ==, "stalled");
    g_assert_cmpint(json_integer(campaign, "execs"), ==, figures.execs);
}

static void count_call(void *calls)
{
    ++*(int *)calls;
}

static void await_calls(sd_event *loop, const int *calls, int wanted)
{
    while (*calls < wanted)
        g_assert_cmpint(sd_event_run(loop, 30 * G_USEC_PER_SEC), >, 0);
    g_assert_cmpint(*calls, ==, wanted);
}

TEST(test_news_and_reconnection)
{
    g_autoptr(sd_event) loop = loop_new(NULL);
    int work = 0, solutions = 0, elsewhere = 0;
    Store *store = fixture->store;
    g_autoptr(StoreWatch) a = store_watch_new(store, loop, STORE_NEWS_WORK, 0, count_call, &work, NULL);
    g_autoptr(StoreWatch) b =
        store_watch_new(store, loop, STORE_NEWS_SOLUTIONS, fixture->campaign, count_call, &solutions, NULL);
    g_autoptr(StoreWatch) c =
        store_watch_new(store, loop, STORE_NEWS_WORK, fixture->campaign + 1, count_call, &elsewhere, NULL);
    g_assert_true(a && b && c);
    fixture_queue(fixture, "a", SEVERITY_HIGH, 0);
    await_calls(loop, &work, 1);
    fixture_solve(fixture, "a", "one", 0);
    await_calls(loop, &solutions, 1);
    assert_ok(execute(store, &error, "UPDATE aafl.campaigns SET heartbeat_at = now() - interval '1 h'", P_NONE));
    assert_ok(store_campaign_heartbeat(store, fixture->campaign, NULL, &error));
    await_calls(loop, &work, 2);
    g_assert_cmpint(elsewhere, ==, 0);

    g_autoptr(Store) intruder = fixture_connect();
    assert_ok(execute(intruder, &error,
                      "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                      " WHERE application_name = 'aafl' AND pid <> pg_backend_pid()",
                      P_NONE));
    await_calls(loop, &solutions, 2);
    fixture_solve(fixture, "a", "two", 0);
    await_calls(loop, &solutions, 3);
}

static void *connect_and_close(G_GNUC_UNUSED void *unused)
{
    store_close(fixture_connect());
    return NULL;
}

static bool offer_guard(const Fixture *fixture, const char *key)
{
    Guard guard = {fixture_blocker(fixture, key, SEVERITY_LOW, 0, "passes"), "stored", "0-3"};
    bool open = false;
    assert_ok(store_guard_offer(fixture->store, fixture->campaign, &guard, &open, &error));
    blocker_free(guard.branch);
    return open;
}

TEST(test_guards_outlive_a_rebuild_only_if_closed)
{
    static const char states[] =
        "SELECT string_agg(key || '=' || state, ' ' ORDER BY key) FROM aafl.guards WHERE campaign_id = $1";
    g_assert_true(offer_guard(fixture, "real"));
    g_assert_true(offer_guard(fixture, "wrong"));
    assert_ok(store_guard_end_bypass(fixture->store, fixture->campaign, "wrong", "it crashes", true, &error));
    assert_ok(store_guard_end_bypass(fixture->store, fixture->campaign, "real", "the disk is full", false, &error));
    g_assert_true(offer_guard(fixture, "real"));
    g_autoptr(GBytes) find = g_bytes_new_static("find", 4);
    assert_ok(store_repair_add(fixture->store, fixture->campaign, "real", find, &error));
    assert_ok(store_repair_add(fixture->store, fixture->campaign, NULL, find, &error));

    g_free(fixture_write(fixture, "program", "another build"));
    assert_ok(store_campaign_check_build(fixture->store, fixture->campaign, NULL, NULL, &error));
    fixture_assert_sql(fixture, states, "real=obsolete wrong=closed");
    fixture_assert_sql(fixture,
                       "SELECT string_agg(concat(guard_key, ':', replay), ' ' ORDER BY number) FROM aafl.solutions "
                       "WHERE campaign_id = $1",
                       "real:f real:t");
    g_assert_true(offer_guard(fixture, "real"));
    g_assert_false(offer_guard(fixture, "wrong"));
}

TEST(test_the_first_schema_is_upgraded_whole)
{
    assert_ok(execute(fixture->store, &error, "DROP SCHEMA aafl CASCADE", P_NONE));
    PGconn *connection = fixture->store->connection;
    assert_ok(schema_migrate(connection, (const char *[]){schema_steps[0], NULL}, &error));
    assert_ok(execute(fixture->store, &error,
                      "INSERT INTO aafl.campaigns (id, uuid, name, host, output, target, program, program_hash)"
                      " OVERRIDING SYSTEM VALUE VALUES ($1, '', 'old', '', '', '{}', '', '')",
                      P_INTEGER(fixture->campaign)));
    assert_ok(execute(fixture->store, &error,
                      "WITH input AS (INSERT INTO aafl.inputs VALUES ('hash', 'answer')), blocker AS ("
                      "    INSERT INTO aafl.blockers (campaign_id, key, record, severity, score, input_hash, state,"
                      "                               reason)"
                      "    VALUES ($1, 'gate', '{\"key\": \"gate\"}', 'high', 0, 'hash', 'solved', ''))"
                      " INSERT INTO aafl.solutions (campaign_id, number, build, input_hash, blocker_key, method)"
                      " VALUES ($1, 0, 1, 'hash', 'gate', 'Z3')",
                      P_INTEGER(fixture->campaign)));
    assert_ok(schema_migrate(connection, schema_steps, &error));
    g_autoptr(GPtrArray) kept = store_solutions_from(fixture->store, fixture->campaign, 0, NULL);
    g_assert_cmpuint(kept->len, ==, 1);
    const Solution *solution = kept->pdata[0];
    g_assert_cmpstr(solution->blocker->key, ==, "gate");
    g_assert_false(solution->behind_guards);
}

/* The three steps of version 0.1.0, with a campaign that was resumed after a day, and an arena. */
TEST(test_the_released_schema_is_upgraded_whole)
{
    static const char rows[] =
        "INSERT INTO aafl.campaigns (id, uuid, name, host, output, target, program, program_hash, edges, created_at,"
        "    started_at, heartbeat_at, ended_at) OVERRIDING SYSTEM VALUE VALUES (1, 'c', 'old', 'h', '/o',"
        "    '{\"argv\": [\"t\"]}', '/t', '', 9, '2026-01-01 0:00', '2026-01-02 0:00', '2026-01-02 0:01', '2026-01-02 "
        "0:01');"
        "INSERT INTO aafl.samples VALUES (1, '2026-01-01 0:02', 7, 0, 0, 0), (1, '2026-01-02 0:01', 9, 0, 0, 0);"
        "INSERT INTO aafl.inputs VALUES ('hash', 'answer');"
        "INSERT INTO aafl.blockers (campaign_id, key, record, severity, score, input_hash, state, reason)"
        "    VALUES (1, 'gate', '{\"key\": \"gate\", \"module\": \"/t\"}', 'high', 0, 'hash', 'failed', 'too hard');"
        "INSERT INTO aafl.guards (campaign_id, key, record, reason) VALUES (1, 'sum', '{\"key\": \"sum\", \"module\": "
        "\"/t\"}', '');"
        "INSERT INTO aafl.solutions (campaign_id, number, build, input_hash, guard_key, method)"
        "    VALUES (1, 0, 1, 'hash', 'sum', 'repair');"
        "INSERT INTO aafl.arenas (id, uuid, project, run, host, directory, ended_at) OVERRIDING SYSTEM VALUE"
        "    VALUES (1, 'a', 'old', 'r', 'h', '/r', now());"
        "INSERT INTO aafl.harnesses (arena_id, name, record) VALUES (1, 'x', '{\"state\": \"admitted\", \"hits\": "
        "\"101\"}');"
        "INSERT INTO aafl.findings VALUES (1, 'memory f', '{\"id\": \"f\"}')";
    assert_ok(execute(fixture->store, &error, "DROP SCHEMA aafl CASCADE", P_NONE));
    PGconn *connection = fixture->store->connection;
    assert_ok(
        schema_migrate(connection, (const char *[]){schema_steps[0], schema_steps[1], schema_steps[2], NULL}, &error));
    PGresult *filled = PQexec(connection, rows);
    g_assert_cmpstr(PQresultErrorMessage(filled), ==, "");
    PQclear(filled);
    assert_ok(schema_migrate(connection, schema_steps, &error));

    g_autoptr(json_object) report = report_of_campaign(fixture->store, 1, NULL, NULL);
    g_assert_cmpfloat(json_number(report, "seconds"), ==, 180);
    for (char **list = WORDS("blocking", "guards", "solutions"); *list; list++)
        g_assert_cmpuint(json_count(json_member(report, *list)), ==, 1);
    g_assert_cmpuint(json_count(json_member(report, "timeline")), ==, 2);
    g_autoptr(json_object) status = scope_status(&(StatusScope){.stores = {fixture->store}, .project = "old"}, 1, NULL);
    const json_object *arena = status_foremost(status, "arenas");
    g_assert_cmpint(json_integer(json_member(arena, "harness_counts"), "admitted"), ==, 1);
    g_assert_cmpint(json_integer(arena, "finding_count"), ==, 1);
}

/* The expected status is what the program of schema 7 gave for these rows. */
TEST(test_the_status_views_keep_the_status_of_schema_7)
{
    static const char rows[] =
        "INSERT INTO aafl.campaigns (id, uuid, name, host, output, target, program, program_hash, edges, created_at,"
        "    started_at, heartbeat_at) OVERRIDING SYSTEM VALUE"
        "    SELECT n, n, 'c' || n, 'h', '/o', '{\"argv\": [\"t\"]}', '/t', '', 9, '2020-01-01 0:00',"
        "        '2020-01-02 0:00', '2020-01-02 0:01' FROM generate_series(1, 2) n;"
        "INSERT INTO aafl.pauses VALUES (1, '2020-01-01 0:02', '2020-01-02 0:00');"
        "INSERT INTO aafl.samples VALUES (1, '2020-01-01 0:02', 7, 1, 2, 3), (1, '2020-01-02 0:01', 9, 4, 5, 6);"
        "INSERT INTO aafl.model_accounts (campaign_id, forbidden, committed_usd, react_turns) VALUES (1, false, 0.5, "
        "2);"
        "INSERT INTO aafl.inputs VALUES ('a', 'a'), ('b', 'b'), ('c', 'c');"
        "INSERT INTO aafl.blockers (campaign_id, key, record, severity, score, input_hash, state, reason, retry_at,"
        "    queued_at) SELECT campaign, key, jsonb_build_object('key', key, 'module', '/t'), 'high', score, 'a',"
        "    state::aafl.blocker_state, 'why', '2020-01-03', '2020-01-01' FROM (VALUES (1, 'a', 1, 'active'),"
        "    (1, 'f1', 1, 'failed'), (1, 'f2', 3, 'failed'), (1, 'f3', 2, 'failed'), (1, 's', 1, 'solved'),"
        "    (2, 'other', 1, 'waiting')) b (campaign, key, score, state);"
        "INSERT INTO aafl.guards (campaign_id, key, record, reason, repaired, found_at)"
        "    VALUES (1, 'sum', '{\"key\": \"sum\", \"module\": \"/t\"}', '', 4, '2020-01-01');"
        "INSERT INTO aafl.solutions (campaign_id, number, build, input_hash, blocker_key, guard_key, method, state,"
        "    edges_gained, found_at) VALUES (1, 0, 1, 'a', 's', NULL, 'Z3', 'pending', NULL, '2020-01-01'),"
        "    (1, 1, 1, 'b', 's', NULL, 'Z3', 'imported', 2, '2020-01-01'),"
        "    (1, 2, 1, 'c', NULL, 'sum', 'repair', 'imported', 3, '2020-01-01')";
    const char *first_steps[7 + 1] = {NULL};
    memcpy(first_steps, schema_steps, 7 * sizeof *first_steps);
    assert_ok(execute(fixture->store, &error, "DROP SCHEMA aafl CASCADE", P_NONE));
    PGconn *connection = fixture->store->connection;
    assert_ok(schema_migrate(connection, first_steps, &error));
    g_autoptr(PGresult) filled = PQexec(connection, rows);
    g_assert_cmpstr(PQresultErrorMessage(filled), ==, "");

    g_autoptr(Store) reopened = fixture_connect();
    g_autoptr(json_object) status = NULL;
    assert_ok(status = store_status(reopened, &(StatusQuery){.name = "c1", .rows = 2}, &error));
    g_autoptr(json_object) wanted = NULL;
    assert_ok(wanted = json_load(g_test_get_filename(G_TEST_DIST, "tests/unit/status_of_schema_7.json", NULL), &error));
    json_object *campaign = json_object_array_get_idx(json_member(status, "campaigns"), 0);
    for (char **added = (char *[]){"methods", "tactics", NULL}; *added; added++) {
        g_assert_cmpstr(json_line(json_member(campaign, *added)), ==, "{}");
        json_object_object_del(campaign, *added);
    }
    for (char **added = WORDS("blind_spots", "fuzzer_seconds", "aafl_seconds", "taken_seconds", "last_edge_seconds");
         *added; added++)
        json_object_object_del(campaign, *added);
    json_each (blocker, json_member(status, "blockers")) {
        json_object_object_del(blocker, "hides");
        json_object_object_del(blocker, "hidden_lines");
    }
    json_object_object_del(json_member(campaign, "model"), "kinds");
    g_assert_cmpstr(json_line(status), ==, json_line(wanted));
}

static char *file_that_holds(const char *directory, const char *text)
{
    g_autoptr(GPtrArray) paths = files_below(directory);
    each_of (const char, path, paths) {
        g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
        if (mapped_file_contains(file, text))
            return g_strdup(path);
    }
    return NULL;
}

TEST(test_the_environments_of_schema_7_are_erased)
{
    static const char *const statements[] = {
        "INSERT INTO aafl.campaigns (uuid, name, host, output, target, program, program_hash)"
        "    SELECT n, 'c', 'h', '/o', jsonb_build_object('argv', ARRAY['t'], 'env', ARRAY['LD_PRELOAD=a',"
        "        'GITHUB_PAT=private-5f0c1d' || n, 'AFL_MAP_SIZE=9', 'LD_SDK_KEY=x']), '/t', '' FROM "
        "generate_series(1, 3) n",
        "ANALYZE aafl.campaigns",
        "SELECT pg_switch_wal()",
        "UPDATE aafl.campaigns SET target = target || '{\"directory\": \"/\"}'",
        "CHECKPOINT",
    };
    const char *first_steps[7 + 1] = {NULL};
    memcpy(first_steps, schema_steps, 7 * sizeof *first_steps);
    assert_ok(execute(fixture->store, &error, "DROP SCHEMA aafl CASCADE", P_NONE));
    assert_ok(schema_migrate(fixture->store->connection, first_steps, &error));
    for (size_t i = 0; i < G_N_ELEMENTS(statements); i++)
        assert_ok(execute(fixture->store, &error, statements[i], P_NONE));
    g_autofree char *before = file_that_holds(fixture->store->state_directory, "private-5f0c1d");
    g_assert_nonnull(before);

    store_close(fixture_connect());
    fixture_assert_sql(fixture, "SELECT DISTINCT target::text FROM aafl.campaigns WHERE $1 > 0",
                       "{\"env\": [\"LD_PRELOAD=a\", \"AFL_MAP_SIZE=9\"], \"argv\": [\"t\"], \"directory\": \"/\"}");
    g_autofree char *after = file_that_holds(fixture->store->state_directory, "private-5f0c1d");
    g_assert_cmpstr(after, ==, NULL);
    fixture_assert_sql(fixture, "SELECT to_regclass('aafl.pending_erasure') IS NULL WHERE $1 > 0", "t");
}

TEST(test_migrations)
{
    assert_ok(execute(fixture->store, &error, "DROP SCHEMA aafl CASCADE", P_NONE));
    PGconn *connection = fixture->store->connection;
    const char *steps[] = {"CREATE TABLE aafl.t (n integer); INSERT INTO aafl.t VALUES (1)", NULL, NULL, NULL};
    const char *state = "SELECT concat_ws(' ', n, (SELECT max(version) FROM aafl.migrations)) FROM aafl.t WHERE $1 > 0";
    assert_ok(schema_migrate(connection, steps, &error));
    steps[1] = "UPDATE aafl.t SET n = n + 10";
    steps[2] = "SELECT 1 / 0";
    g_assert_false(schema_migrate(connection, steps, NULL));
    fixture_assert_sql(fixture, state, "1 1");
    steps[2] = NULL;
    assert_ok(schema_migrate(connection, steps, &error));
    assert_ok(schema_migrate(connection, steps, &error));
    fixture_assert_sql(fixture, state, "11 2");

    steps[1] = NULL;
    g_autoptr(GError) refusal = NULL;
    g_assert_false(schema_migrate(connection, steps, &refusal));
    g_assert_error(refusal, AAFL_ERROR, AAFL_ERROR_USAGE);
    fixture_assert_sql(fixture, state, "11 2");

    assert_ok(execute(fixture->store, &error, "DROP SCHEMA aafl CASCADE", P_NONE));
    GThread *racers[4];
    for (size_t i = 0; i < G_N_ELEMENTS(racers); i++)
        racers[i] = g_thread_new("racer", connect_and_close, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(racers); i++)
        g_thread_join(racers[i]);
    g_autofree char *known = g_strdup_printf("%u", g_strv_length((char **)schema_steps));
    fixture_assert_sql(fixture, "SELECT count(*) FROM aafl.migrations WHERE $1 > 0", known);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/store/escaping", test_any_bytes_survive_escaping);
    fixture_add_test("/store/hostile-text", test_hostile_text);
    fixture_add_test("/store/life-of-a-solution", test_life_of_a_solution);
    fixture_add_test("/store/numbers-have-no-gaps", test_numbers_have_no_gaps_under_a_race);
    fixture_add_test("/store/rebuild", test_rebuild);
    fixture_add_test("/store/moved-and-copied-output", test_moved_and_copied_output);
    fixture_add_test("/store/counters", test_counters);
    fixture_add_test("/store/timeline", test_timeline_thins_with_age);
    fixture_add_test("/store/news-and-reconnection", test_news_and_reconnection);
    fixture_add_test("/store/guards", test_guards_outlive_a_rebuild_only_if_closed);
    fixture_add_test("/store/age", test_a_run_begins_before_its_database_does);
    fixture_add_test("/store/upgrade", test_the_first_schema_is_upgraded_whole);
    fixture_add_test("/store/upgrade-release", test_the_released_schema_is_upgraded_whole);
    fixture_add_test("/store/upgrade-status", test_the_status_views_keep_the_status_of_schema_7);
    fixture_add_test("/store/upgrade-environments", test_the_environments_of_schema_7_are_erased);
    fixture_add_test("/store/migrations", test_migrations);
    return fixture_run_tests();
}

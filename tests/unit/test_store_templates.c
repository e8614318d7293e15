/* The template memory and the harvest, in a real database. */
#include "campaign/solving/template_harvest.h"
#include "common/records/template_file.h"
#include "db/tables/store_harvest.h"
#include "db/tables/store_status.h"
#include "db/tables/store_templates.h"
#include "store_fixture.h"

static void add_template(json_object *templates, const char *name, Tags tags, const char *origin, int edges)
{
    json_object *template = json_append_map(templates);
    json_set_text(template, "name", name);
    json_object_object_add(template, "tags", tags_to_json(tags));
    json_set_text(template, "method", "Z3");
    json_set_text(template, "origin", origin);
    json_set_integer(template, "edges_gained", edges);
}

static void start_with(const Fixture *fixture, json_object *templates)
{
    int64_t changed;
    assert_ok(execute(fixture->store, &error, "DELETE FROM aafl.templates", P_NONE));
    assert_ok(store_templates_put(fixture->store, templates, &changed, &error));
    g_assert_cmpint(changed, ==, json_count(templates));
}

static void assert_templates(const Fixture *fixture, const char *expected)
{
    fixture_assert_sql(fixture,
                       "SELECT string_agg(name || '=' || edges_gained, ' ' ORDER BY name) FROM aafl.templates"
                       " WHERE $1::bigint > 0",
                       expected);
}

TEST(test_jaccard)
{
    static const struct {
        const char *a, *b;
        double similarity;
    } cases[] = {
        {"[\"a\", \"b\", \"c\"]", "[\"b\", \"c\", \"d\"]", 0.5},
        {"[\"a\", \"a\", \"b\"]", "[\"b\", \"a\"]", 1},
        {"{\"tags\": [\"a\"]}", "[\"a\", \"b\", \"c\", \"d\"]", 0.25},
        {"{\"key\": \"of a blocker from before there were tags\"}", "[\"a\"]", 0},
        {"[]", "[]", 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(PGresult) row =
            query(fixture->store, NULL, "SELECT jaccard_similarity($1, $2)", P_TEXT(cases[i].a), P_TEXT(cases[i].b));
        g_assert_cmpfloat(g_ascii_strtod(PQgetvalue(row, 0, 0), NULL), ==, cases[i].similarity);
    }
}

static Tags random_tags(GRand *random)
{
    Tags tags = 0;
    for (int count = g_rand_int_range(random, 1, 12); count > 0; count--)
        tags |= 1u << g_rand_int_range(random, 0, TAG_COUNT);
    return tags;
}

/* More than one batch; then some go, and leave their sets of tags behind. */
TEST(test_retrieval_agrees_with_a_full_scan)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    g_autoptr(json_object) templates = json_object_new_array();
    for (int i = 0; i < STORE_TEMPLATES_BATCH + 100; i++) {
        g_autofree char *name = g_strdup_printf("t%04d", i);
        add_template(templates, name, random_tags(random), "imported", 0);
    }
    start_with(fixture, templates);
    assert_ok(execute(fixture->store, &error, "DELETE FROM aafl.templates WHERE name >= 't0300'", P_NONE));
    json_object_array_del_idx(templates, 300, json_count(templates) - 300);
    for (int round = 0; round < 150; round++) {
        Tags tags = random_tags(random);
        Retrieval retrieval = {g_rand_int_range(random, 0, 11) / 10.0, (unsigned)g_rand_int_range(random, 0, 9)};
        g_autoptr(json_object) found = store_templates_match(fixture->store, tags, retrieval, NULL);
        g_autoptr(json_object) expected = templates_match(templates, tags, retrieval);
        g_assert_nonnull(found);
        g_assert_cmpuint(json_count(found), ==, json_count(expected));
        json_each (match, found) {
            double similarity = json_number(json_object_array_get_idx(expected, match_index), "similarity");
            g_assert_cmpfloat(json_number(match, "similarity"), ==, similarity);
            g_assert_cmpfloat(tags_similarity(tags, tags_from_json(json_member(match, "tags"))), ==, similarity);
        }
    }
}

TEST(test_threshold_and_ties)
{
    g_autoptr(json_object) templates = json_object_new_array();
    add_template(templates, "at-the-threshold", 0x3ff, "imported", 99);
    add_template(templates, "below-it", 0x7ff, "imported", 99);
    add_template(templates, "gained-less", 0x7, "imported", 1);
    add_template(templates, "gained-more", 0x7, "imported", 2);
    start_with(fixture, templates);
    g_autoptr(json_object) found = store_templates_match(fixture->store, 0x7, (Retrieval){0.3, 5}, NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    json_each (match, found)
        g_string_append_printf(names, " %s", json_text(match, "name"));
    g_assert_cmpstr(names->str, ==, " gained-more gained-less at-the-threshold");
}

TEST(test_starters_follow_the_release)
{
    g_autoptr(json_object) stored = json_object_new_array(), starters = json_object_new_array();
    add_template(stored, "dropped", TAG_RANGE, "starter", 1);
    add_template(stored, "revised", TAG_RANGE, "starter", 1);
    add_template(stored, "taken", TAG_RANGE, "imported", 1);
    start_with(fixture, stored);
    add_template(starters, "new", TAG_RANGE, "starter", 2);
    add_template(starters, "revised", TAG_RANGE, "starter", 2);
    add_template(starters, "taken", TAG_RANGE, "starter", 2);
    assert_ok(store_templates_set_starters(fixture->store, starters, &error));
    assert_templates(fixture, "new=2 revised=2 taken=1");
}

static void solve(const Fixture *fixture, const char *key, const char *method, const char *example, int edges)
{
    g_autoptr(Blocker) blocker = fixture_blocker(fixture, key, SEVERITY_HIGH, 1, key);
    blocker->tags = TAG_MODULAR;
    g_free(blocker->function);
    blocker->function = g_strdup("secret\xff");
    g_autoptr(GBytes) content = g_bytes_new(key, strlen(key));
    assert_ok(store_solution_add(fixture->store, fixture->campaign, blocker, method, example, content, 0, &error));
    assert_ok(store_solutions_number(fixture->store, fixture->campaign, &error));
    g_autoptr(GPtrArray) newest = store_solutions_recent(fixture->store, fixture->campaign, 1, NULL);
    assert_ok(store_solution_mark_imported(fixture->store, fixture->campaign, ((Solution *)newest->pdata[0])->number,
                                           edges, &error));
}

static void assert_metrics(const Fixture *fixture, int verified, int committed)
{
    g_autoptr(json_object) status = store_status(fixture->store, &(StatusQuery){.campaign = fixture->campaign}, NULL);
    g_assert_cmpint(json_integer(status, "harvest_verified"), ==, verified);
    g_assert_cmpint(json_integer(status, "harvest_committed"), ==, committed);
}

TEST(test_only_solves_that_gained_are_harvested)
{
    solve(fixture, "gained nothing", "Z3", NULL, 0);
    solve(fixture, "was not measured", "Z3", NULL, -1);
    solve(fixture, "was luck", "splice", NULL, 4);
    solve(fixture, "gained", "model", "(assert (= b0 #x27)) ; it's \"text\"", 3);
    assert_metrics(fixture, 1, 0);

    g_autoptr(json_object) pending = store_harvest_pending(fixture->store, fixture->campaign, NULL);
    g_assert_cmpuint(json_count(pending), ==, 1);
    const json_object *solved = json_object_array_get_idx(pending, 0);
    g_autoptr(json_object) template = harvested_template(solved, false), discreet = harvested_template(solved, true);
    g_assert_nonnull(strstr(json_text(template, "description"), "secret\\xff"));
    g_assert_null(strstr(json_line(discreet), "secret"));
    g_assert_cmpstr(json_text(discreet, "example"), ==, "");

    for (int twice = 0; twice < 2; twice++)
        assert_ok(store_harvest_commit(fixture->store, template, &error));
    assert_ok(store_harvest_mark(fixture->store, fixture->campaign, json_integer(solved, "number"), "name", &error));
    assert_metrics(fixture, 1, 1);
    g_autoptr(json_object) left = store_harvest_pending(fixture->store, fixture->campaign, NULL);
    g_assert_cmpstr(json_line(left), ==, "[]");

    g_autoptr(json_object) found = store_templates_match(fixture->store, TAG_MODULAR, (Retrieval){1, 5}, NULL);
    g_assert_cmpuint(json_count(found), ==, 1);
    const json_object *match = json_object_array_get_idx(found, 0);
    g_assert_cmpstr(json_text(match, "method"), ==, "model");
    g_assert_cmpstr(json_text(match, "example"), ==, "(assert (= b0 #x27)) ; it's \"text\"");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    fixture_add_test("/templates/jaccard", test_jaccard);
    fixture_add_test("/templates/retrieval", test_retrieval_agrees_with_a_full_scan);
    fixture_add_test("/templates/threshold-and-ties", test_threshold_and_ties);
    fixture_add_test("/templates/starters", test_starters_follow_the_release);
    fixture_add_test("/templates/harvest", test_only_solves_that_gained_are_harvested);
    return fixture_run_tests();
}

#include "harness/arena/build_config.h"
#include "harness/records/arena_finding.h"

#define SEED 13
#define ROUNDS 500

static json_object *random_record(GRand *random, const RecordType *type);

/* Never a zero, which may be left out. */
static json_object *random_value(GRand *random, const Field *field)
{
    g_autofree char *text = g_strdup_printf("\"\\\n\xC3\xA9 %u", g_rand_int(random));
    const char *name = NULL;
    switch (field->type) {
    case FIELD_TEXT:
        return json_object_new_string(text);
    case FIELD_INTEGER:
        return json_object_new_int64(((int64_t)g_rand_int(random) << 20) + 1);
    case FIELD_NUMBER:
        return json_object_new_double(g_rand_double_range(random, 0.001, 1e6));
    case FIELD_FLAG:
        return json_object_new_boolean(true);
    case FIELD_JSON:
        return json_tokener_parse(g_rand_boolean(random) ? "[]" : "{\"a\": [1, null]}");
    case FIELD_RECORD:
        return random_record(random, field->record);
    case FIELD_ENUM:
        while (!name)
            name = field->names[g_rand_int_range(random, 0, field->name_count)];
    }
    return json_object_new_string(name);
}

static json_object *random_record(GRand *random, const RecordType *type)
{
    json_object *json = json_object_new_object();
    for (const Field *field = type->fields; field < type->fields + type->field_count; field++)
        if (field->always || g_rand_boolean(random))
            json_object_object_add(json, field->key, random_value(random, field));
    if (g_rand_boolean(random))
        json_object_object_add(json, "of a later version", json_tokener_parse("{\"kept\": [0, false]}"));
    return json;
}

static void test_round_trip(const void *data)
{
    const RecordType *type = data;
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(json_object) before = random_record(random, type);
        void *record = record_from_json(type, before);
        g_autoptr(json_object) written = record_to_json(type, record);
        record_free(type, record);
        g_autoptr(json_object) after = json_tokener_parse(json_line(written));
        if (!json_object_equal(before, after))
            g_error("%s became %s", json_line(before), json_line(after));
    }
}

static Harness *parse(const char *text)
{
    g_autoptr(json_object) json = json_tokener_parse(text);
    return harness_from_json(json);
}

static void test_stored_keys(void)
{
    g_autoptr(Harness) harness = parse(
        "{\"name\": \"a\", \"state\": \"rejected\", \"state_on_resume\": \"admitted\", \"tier\": \"model\", "
        "\"barren\": 2, \"barren_breaks\": 1, \"debt\": 4.0, \"target_id\": null, \"lessons\": {}, \"set_aside\": {}, "
        "\"verdict\": {\"turn\": 3, \"hits\": null}, \"review\": {\"verdict\": \"reject\", \"reason\": \"no\"}}");
    g_assert_true(harness_is(harness, HARNESS_REJECTED) && harness_is_by_llm(harness));
    g_assert_cmpint(harness->state_on_resume, ==, HARNESS_ADMITTED);
    g_assert_true(harness->slices_without_gain == 2 && harness->breaks_without_gain == 1 && harness->virtual_time == 4);
    g_assert_true(!harness->target_id && harness->learnt && harness->left_out && harness->rejection->turn == 3);
    g_assert_cmpint(harness->review->verdict, ==, REVIEW_REJECT);
    g_assert_cmpint(json_object_object_length(harness->unknown), ==, 0);

    g_autoptr(Harness) own = parse("{\"own\": {\"path\": \"f.c\", \"flags\": null}, \"tier\": \"later\"}");
    g_assert_true(harness_is_own(own) && harness_is(own, HARNESS_QUEUED));
    g_autoptr(json_object) json = harness_to_json(own);
    g_assert_cmpstr(json_text(json, "tier"), ==, "later");
}

static void test_update(void)
{
    g_autoptr(Harness) harness =
        parse("{\"name\": \"a\", \"state\": \"admitted\", \"cost_usd\": 1.5, \"hits\": \"01\"}");
    g_autoptr(json_object) result =
        json_tokener_parse("{\"state\": \"rejected\", \"reason\": \"leaks\", \"hits\": \"11\"}");
    harness_update(harness, result);
    g_assert_true(harness_is(harness, HARNESS_REJECTED) && harness->cost_usd == 1.5);
    g_assert_cmpstr(harness->reason, ==, "leaks");
    g_assert_cmpstr(harness->hits, ==, "11");
}

static void test_forbidden_move(void)
{
    g_autoptr(Harness) harness = parse("{\"name\": \"a\", \"state\": \"skipped\", \"reason\": \"covered\"}");
    g_assert_false(harness_set_state(harness, HARNESS_ADMITTED, NULL));
    g_autoptr(json_object) result = json_tokener_parse("{\"state\": \"admitted\"}");
    harness_update(harness, result);
    g_assert_true(harness_is(harness, HARNESS_SKIPPED));
    g_assert_cmpstr(harness->reason, ==, "covered");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/records/round-trip/harness", &harness_type, test_round_trip);
    g_test_add_data_func("/records/round-trip/finding", &arena_finding_type, test_round_trip);
    g_test_add_data_func("/records/round-trip/configuration", &build_config_type, test_round_trip);
    g_test_add_func("/records/stored-keys", test_stored_keys);
    g_test_add_func("/records/update", test_update);
    g_test_add_func("/records/forbidden-move", test_forbidden_move);
    return g_test_run();
}

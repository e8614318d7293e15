#include "harness/arena/arena_run.h"
#include "harness/arena/target_queue.h"
#include "store_fixture.h"

static Harness *admit(Run *run, const char *name, const char *hits)
{
    Harness *harness = harness_from_json(NULL);
    g_ptr_array_add(run->harnesses, harness);
    record_set_text(&harness->name, name);
    record_set_text(&harness->configuration, DEFAULT_CONFIGURATION);
    harness_set_state(harness, HARNESS_ADMITTED, NULL);
    record_set_text(&harness->hits, hits);
    return harness;
}

static Run *open_run(const Fixture *fixture, json_object *spec)
{
    g_autofree char *uuid = g_uuid_string_random();
    json_set_text(spec, "uuid", uuid);
    for (char **key = WORDS("project", "run", "run_directory"); *key; key++)
        json_set_text(spec, *key, "any");
    Run *run = run_open(spec, fixture->store, NULL);
    g_assert_nonnull(run);
    return run;
}

TEST(test_pruned_only_while_covered)
{
    g_autoptr(json_object) spec = json_object_new_object();
    g_autoptr(Run) run = open_run(fixture, spec);
    Harness *small = admit(run, "small", "0110"), *large = admit(run, "large", "1110"),
            *other = admit(run, "other", "0101");
    targets_prune(run, NULL, 0, 3);
    g_assert_true(harness_is(small, HARNESS_ADMITTED));
    targets_prune(run, NULL, 0, 0);
    g_assert_true(harness_is(small, HARNESS_PRUNED) && harness_is(large, HARNESS_ADMITTED) &&
                  harness_is(other, HARNESS_ADMITTED));
    harness_set_state(large, HARNESS_REJECTED, NULL);
    targets_prune(run, NULL, 0, 0);
    g_assert_true(harness_is(small, HARNESS_ADMITTED));
}

TEST(test_plain_harness_stays_for_a_job_of_its_own)
{
    g_autoptr(json_object) spec = json_object_new_object();
    g_autoptr(Run) run = open_run(fixture, spec);
    Harness *explorer = admit(run, "explorer", "11111"), *reader = admit(run, "reader", "11100"),
            *twin = admit(run, "twin", "01100"), *writer = admit(run, "writer", "00010");
    reader->is_plain = twin->is_plain = writer->is_plain = true;
    targets_prune(run, NULL, 0, 0);
    g_assert_true(harness_is(twin, HARNESS_PRUNED) && harness_is(reader, HARNESS_ADMITTED) &&
                  harness_is(writer, HARNESS_ADMITTED) && harness_is(explorer, HARNESS_ADMITTED));
    harness_set_state(reader, HARNESS_REJECTED, NULL);
    targets_prune(run, NULL, 0, 0);
    g_assert_true(harness_is(twin, HARNESS_ADMITTED));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    fixture_add_test("/pruning/only-while-covered", test_pruned_only_while_covered);
    fixture_add_test("/pruning/plain", test_plain_harness_stays_for_a_job_of_its_own);
    return fixture_run_tests();
}

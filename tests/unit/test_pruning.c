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

TEST(test_pruned_only_while_covered)
{
    g_autoptr(json_object) spec = json_object_new_object();
    g_autofree char *uuid = g_uuid_string_random();
    json_set_text(spec, "uuid", uuid);
    for (char **key = WORDS("project", "run", "run_directory"); *key; key++)
        json_set_text(spec, *key, "any");
    g_autoptr(Run) run = run_open(spec, fixture->store, NULL);
    g_assert_nonnull(run);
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

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    fixture_add_test("/pruning/only-while-covered", test_pruned_only_while_covered);
    return fixture_run_tests();
}

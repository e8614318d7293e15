#include "harness/arena/arena_run.h"
#include "store_fixture.h"

static json_object *admit(Run *run, const char *name, const char *hits)
{
    json_object *record = json_append_map(run->harnesses);
    json_set_text(record, "name", name);
    json_set_text(record, "configuration", DEFAULT_CONFIGURATION);
    json_set_text(record, "state", "admitted");
    json_set_text(record, "hits", hits);
    return record;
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
    json_object *small = admit(run, "small", "0110"), *large = admit(run, "large", "1110"),
                *other = admit(run, "other", "0101");
    targets_prune(run, NULL, 0, 3);
    g_assert_true(harness_is(small, "admitted"));
    targets_prune(run, NULL, 0, 0);
    g_assert_true(harness_is(small, "pruned") && harness_is(large, "admitted") && harness_is(other, "admitted"));
    json_set_text(large, "state", "rejected");
    targets_prune(run, NULL, 0, 0);
    g_assert_true(harness_is(small, "admitted"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    fixture_add_test("/pruning/only-while-covered", test_pruned_only_while_covered);
    return fixture_run_tests();
}

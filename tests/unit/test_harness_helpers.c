/* The helpers that go into every generated harness. A fault in them would look like a finding. */
#include <glib.h>

#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-variable"
#include "../../data/harness/helpers.c" /* NOLINT(bugprone-suspicious-include) */

static GRand *random_source;
static int live_objects;

static void fill(uint8_t *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        data[i] = (uint8_t)g_rand_int(random_source);
}

static size_t mutate_to_the_brim(uint8_t *data, G_GNUC_UNUSED size_t size, size_t most)
{
    memset(data, 'm', most);
    return most;
}

static void test_a_mutation_changes_one_part_within_its_room(void)
{
    for (int round = 0; round < 5000; round++) {
        size_t payload = g_rand_int_range(random_source, 0, 40), script = g_rand_int_range(random_source, 0, 40);
        size_t size = payload + sizeof fuzz_separator + script, most = size + g_rand_int_range(random_source, 2, 40);
        g_autofree uint8_t *data = memset(g_malloc(most), 's', most);
        memcpy((uint8_t *)memset(data, 'p', payload) + payload, fuzz_separator, sizeof fuzz_separator);
        size_t now = mutate_input(data, size, most, g_rand_int(random_source), mutate_to_the_brim);
        g_assert_cmpuint(now, <=, most);
        size_t end = find_separator(data, now);
        g_assert_cmpuint(end, <, now);
        g_assert_true((end == payload && !memchr(data, 'm', end)) ||
                      (now - end == size - payload && !memchr(data + end, 'm', now - end)));
    }
}

static void release(void *object)
{
    live_objects--;
    g_free(object);
}

static void make(G_GNUC_UNUSED int attempt)
{
    live_objects++;
    keep_object(g_new0(int, 1), 0, release, NULL);
}

static bool take_everything(FuzzScript *script)
{
    FuzzBytes text = take_stream(script, 1), room = take_room(script, 0);
    g_assert_true(text.data[text.size] == '\0');
    record_output(room, take_byte(script));
    int64_t number = take_number(script, 1, -16, 255);
    g_assert_true(number >= -16 && number <= 255);
    return true;
}

static bool hand_over(FuzzScript *script)
{
    FuzzObject *parent = pick_object(script, 0, make, PICK_WRITABLE, NULL, NULL);
    FuzzObject *child = pick_object(script, 0, make, PICK_OWNED, parent, NULL);
    g_assert_true(is_usable(parent) && is_usable(child) && parent != child);
    release(child->pointer);
    give_away(child);
    return true;
}

static void test_any_script_keeps_its_bounds_and_releases_once(void)
{
    for (int round = 0; round < 500; round++) {
        size_t size = g_rand_int_range(random_source, 8, 200);
        g_autofree uint8_t *data = g_malloc(size);
        fill(data, size);
        memcpy(data + g_rand_int_range(random_source, 0, 6), fuzz_separator, sizeof fuzz_separator);
        FuzzScript script = begin_input(data, size);
        follow_script(&script, (FuzzCall[]){take_everything, hand_over, NULL}, 3);
        end_input();
        g_assert_cmpint(live_objects, ==, 0);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autoptr(GRand) seeded = random_source = g_rand_new_with_seed(1);
    g_test_add_func("/harness-helpers/mutation", test_a_mutation_changes_one_part_within_its_room);
    g_test_add_func("/harness-helpers/scripts", test_any_script_keeps_its_bounds_and_releases_once);
    return g_test_run();
}

/* The helpers that go into every generated harness. A fault in them would look like a finding. */
#include <glib.h>

#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-variable"
#include "../../data/harness/mutator.c" /* NOLINT(bugprone-suspicious-include) */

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

static const FuzzText texts[] = {{"[1, 2]", 6}, {"x", 1}}, orders[] = {{"\4\2\7", 3}, {NULL, 0}};
static const FuzzMutator mutator = {mutate_to_the_brim, 9, texts, FUZZ_COUNT(texts), orders, FUZZ_COUNT(orders)};

static void test_a_mutation_stays_within_its_room(void)
{
    enum { GUARD = 64 };
    for (int round = 0; round < 20000; round++) {
        size_t most = g_rand_int_range(random_source, 4, 200), size = g_rand_int_range(random_source, 3, (int)most + 1);
        g_autofree uint8_t *data = memset(g_malloc(most + GUARD), 'g', most + GUARD);
        fill(data, size);
        memcpy(data + g_rand_int_range(random_source, 0, (int)size - 2), fuzz_separator, sizeof fuzz_separator);
        fuzz_output.size = g_rand_int_range(random_source, 0, 300);
        fuzz_output.latest = fuzz_output.size / 2;
        size = mutate_input(&mutator, data, size, most, g_rand_int(random_source));
        g_assert_true(size > 0 && size <= most);
        for (size_t i = most; i < most + GUARD; i++)
            g_assert_cmpint(data[i], ==, 'g');
    }
}

static void test_mutations_give_texts_orders_and_output_from_nothing(void)
{
    static const FuzzText wanted[] = {{"[1, 2]", 6}, {"\4\0\2\0\7\0", 6}, {"written", 7}};
    fuzz_output.latest = 0;
    fuzz_output.size = strlen(strcpy(fuzz_output.data, "written"));
    for (size_t i = 0; i < FUZZ_COUNT(wanted); i++) {
        uint8_t data[256];
        for (int left = 1000000; left > 0; left--) {
            size_t size = mutate_input(&mutator, data, 0, sizeof data, g_rand_int(random_source));
            if (memmem(data, size, wanted[i].data, wanted[i].size))
                break;
            g_assert_cmpint(left, >, 1);
        }
    }
}

static GString *made_calls;

static bool note_call(FuzzScript *script)
{
    int first = take_byte(script), second = take_byte(script);
    g_string_append_printf(made_calls, "%c%d%d%s ", fuzz_call == FUZZ_OPENING ? 'T' : 'a' + fuzz_call, first, second,
                           script->failing ? "!" : "");
    return true;
}

static void test_each_step_has_its_own_arguments(void)
{
    static const struct {
        FuzzText script;
        const char *calls;
    } cases[] = {
        {{"", 0}, "T00 "},
        {{"\0\1\5\1\3\1\2\3\0\1\7", 11}, "T50 b12 a70 "},
        {{"\1\0\0\x09\4", 5}, "a40 T00 "},
        {{"\2\0\1\0", 4}, "b00 "},
        {{"\0\0\2\1\1\1\0", 7}, "T00 b00 b00 "},
        {{"\x80\0\0\0\1\0", 6}, "T00 a00 b00! "},
        {{"\x81\0\0\0", 4}, "a00 T00! "},
    };
    for (size_t i = 0; i < FUZZ_COUNT(cases); i++) {
        g_autoptr(GString) calls = made_calls = g_string_new(NULL);
        FuzzScript script = {(const uint8_t *)cases[i].script.data, cases[i].script.size, 0, 0};
        follow_script(&script, note_call, (FuzzCall[]){note_call, note_call}, 2);
        g_assert_cmpstr(calls->str, ==, cases[i].calls);
    }
}

static void test_a_flow_passes_all_through_small_buffers(void)
{
    char input[] = "0123456789abcdefghij", room[3];
    for (int choice = 0; choice < 256; choice++) {
        begin_input((const uint8_t *)"", 0);
        FuzzScript script = {&(uint8_t){choice}, 1, 0, 0};
        FuzzFlow flow = take_flow(&script, (FuzzBytes){input, strlen(input)}, (FuzzBytes){room, sizeof room});
        size_t offered, copied;
        do {
            offered = offer_input(&flow);
            copied = MIN(offered, sizeof room);
            memcpy(room, flow.input.data + flow.read, copied);
        } while (flow_goes_on(&flow, offered - copied, sizeof room - copied));
        g_assert_cmpmem(fuzz_output.data, fuzz_output.size, input, strlen(input));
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
    FuzzBytes text = take_stream(script, 1, true), piece = take_stream(script, 0, false), room = take_room(script, 0);
    g_assert_true(text.data[text.size] == '\0');
    memset(room.data, 1, room.size);
    leave_unread(piece, take_byte(script));
    record_coded(room, take_byte(script));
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
        follow_script(&script, take_everything, (FuzzCall[]){take_everything, hand_over, NULL}, 3);
        end_input();
        g_assert_cmpint(live_objects, ==, 0);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autoptr(GRand) seeded = random_source = g_rand_new_with_seed(1);
    g_test_add_func("/harness-helpers/mutation", test_a_mutation_stays_within_its_room);
    g_test_add_func("/harness-helpers/from-nothing", test_mutations_give_texts_orders_and_output_from_nothing);
    g_test_add_func("/harness-helpers/steps", test_each_step_has_its_own_arguments);
    g_test_add_func("/harness-helpers/flow", test_a_flow_passes_all_through_small_buffers);
    g_test_add_func("/harness-helpers/scripts", test_any_script_keeps_its_bounds_and_releases_once);
    return g_test_run();
}

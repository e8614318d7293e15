/* The rules by which a campaign bounds its backlog, closes guards and saves crashes. */
#include "campaign/afl/afl_crashes.h"
#include "campaign/afl/afl_file.h"
#include "campaign/bypass/bypassed_guards.h"
#include "campaign/bypass/guard_probation.h"
#include "campaign/bypass/repair_backlog.h"
#include "scratch.h"

static void add_numbered(Backlog *backlog, int number, enum promise promise)
{
    backlog_add(backlog, g_memdup2(&(Find){g_strdup_printf("%d", number), promise, false}, sizeof(Find)));
}

static void test_backlog_keeps_the_most_promising(void)
{
    enum { FLOOD = 5 * BACKLOG_MAX_FINDS };
    Backlog backlog = {0};
    add_numbered(&backlog, -1, PROMISE_CRASH);
    for (int i = 0; i < FLOOD; i++) {
        add_numbered(&backlog, i, i % 100 == 0 ? PROMISE_NEW_EDGES : PROMISE_HIT_COUNTS);
        g_assert_cmpuint(backlog_count(&backlog, PROMISE_HIT_COUNTS), <=, BACKLOG_MAX_FINDS);
    }
    g_assert_cmpint(backlog.dropped, ==, FLOOD + 1 - BACKLOG_MAX_FINDS);
    g_assert_cmpuint(backlog_count(&backlog, PROMISE_NEW_EDGES), ==, 1 + (FLOOD + 99) / 100);
    g_autoptr(Find) first = backlog_take(&backlog);
    g_autoptr(Find) second = backlog_take(&backlog);
    g_assert_cmpstr(first->path, ==, "-1");
    g_assert_cmpstr(second->path, ==, "20400");
    backlog_clear(&backlog);
    g_assert_null(backlog_take(&backlog));
}

static void test_objections(void)
{
    static const struct {
        GuardCounts totals;
        const char *phrase;
    } cases[] = {
        {{0, 3, 0}, NULL},        {{500, 40, 10}, NULL},           {{2, 0, 2}, NULL},
        {{3, 0, 3}, "3 crashes"}, {{5, 15, 0}, "15 of 20 inputs"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *objection = guard_objection(&cases[i].totals);
        g_assert_cmpint(objection != NULL, ==, cases[i].phrase != NULL);
        if (objection && cases[i].phrase)
            g_assert_nonnull(strstr(objection, cases[i].phrase));
    }
}

static void test_a_guard_must_keep_earning(void)
{
    Probation probation = {0};
    probation_begin(&probation, 100);
    g_assert_true(probation_is_new(&probation, 101));
    g_assert_false(probation_is_over(&probation, 129));
    g_assert_true(probation_is_over(&probation, 130));
    probation_note_gain(&probation, 120);
    g_assert_false(probation_is_over(&probation, 239));
    g_assert_true(probation_is_over(&probation, 240));
    probation_note_gain(&probation, 1100);
    g_assert_false(probation_is_over(&probation, 3099));
    g_assert_true(probation_is_over(&probation, 3100));
}

static void test_a_barren_guard_is_tried_ever_more_rarely(void)
{
    Probation probation = {0};
    probation_begin(&probation, 0);
    g_assert_cmpfloat(probation_end(&probation), ==, 600);
    probation_begin(&probation, 30);
    g_assert_false(probation_is_new(&probation, 30));
    g_assert_false(probation_is_over(&probation, 89));
    g_assert_true(probation_is_over(&probation, 90));
    g_assert_cmpfloat(probation_end(&probation), ==, 1200);
    probation_begin(&probation, 90);
    probation_note_gain(&probation, 100);
    g_assert_cmpfloat(probation_end(&probation), ==, 600);
}

static void test_crashes_are_added_once(void)
{
    static const char *const contents[] = {"one", "two", "one"};
    static const char *const names[] = {"id:900000,sig:11,", "id:900001,sig:11,", NULL};
    const char *instance = scratch_enter();
    for (size_t i = 0; i < G_N_ELEMENTS(contents); i++) {
        g_autoptr(GBytes) content = g_bytes_new_static(contents[i], 3);
        g_autofree char *path = NULL;
        g_assert_true(afl_crash_add(instance, content, 11, &path, NULL));
        g_assert_true(names[i] ? path && strstr(path, names[i]) : !path);
    }
    g_assert_cmpuint(afl_file_count_inputs(instance, "crashes"), ==, 2);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/backlog/bounded", test_backlog_keeps_the_most_promising);
    g_test_add_func("/guards/objections", test_objections);
    g_test_add_func("/guards/keep-earning", test_a_guard_must_keep_earning);
    g_test_add_func("/guards/tried-again", test_a_barren_guard_is_tried_ever_more_rarely);
    g_test_add_func("/crashes/once", test_crashes_are_added_once);
    return g_test_run();
}

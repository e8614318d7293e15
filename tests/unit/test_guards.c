/* The rules by which a campaign bounds its backlog, enforces guards again and saves crashes. */
#include "campaign/afl/afl_crashes.h"
#include "campaign/afl/afl_file.h"
#include "campaign/afl/afl_findings.h"
#include "campaign/bypass/bypass_budget.h"
#include "campaign/bypass/bypassed_guards.h"
#include "campaign/bypass/repair_backlog.h"
#include "scratch.h"

static void add_numbered(Backlog *backlog, int number, enum repair_priority priority)
{
    backlog_add(backlog,
                g_memdup2(&(RepairInput){g_strdup_printf("%d", number), priority, false}, sizeof(RepairInput)));
}

static void test_backlog_keeps_the_highest_priorities(void)
{
    enum { FLOOD = 5 * BACKLOG_MAX_INPUTS };
    Backlog backlog = {0};
    add_numbered(&backlog, -1, REPAIR_PRIORITY_CRASH);
    for (int i = 0; i < FLOOD; i++) {
        add_numbered(&backlog, i, i % 100 == 0 ? REPAIR_PRIORITY_NEW_EDGES : REPAIR_PRIORITY_HIT_COUNTS);
        g_assert_cmpuint(backlog_count(&backlog, REPAIR_PRIORITY_HIT_COUNTS), <=, BACKLOG_MAX_INPUTS);
    }
    g_assert_cmpint(backlog.dropped, ==, FLOOD + 1 - BACKLOG_MAX_INPUTS);
    g_assert_cmpuint(backlog_count(&backlog, REPAIR_PRIORITY_NEW_EDGES), ==, 1 + (FLOOD + 99) / 100);
    g_autoptr(RepairInput) first = backlog_take(&backlog);
    g_autoptr(RepairInput) second = backlog_take(&backlog);
    g_assert_cmpstr(first->path, ==, "-1");
    g_assert_cmpstr(second->path, ==, "20400");
    backlog_clear(&backlog);
    g_assert_null(backlog_take(&backlog));
}

static void test_rejection_reasons(void)
{
    static const struct {
        GuardCounts totals;
        const char *phrase;
    } cases[] = {
        {{0, 3, 0}, NULL},        {{500, 40, 10}, NULL},           {{2, 0, 2}, NULL},
        {{3, 0, 3}, "3 crashes"}, {{5, 15, 0}, "15 of 20 inputs"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *rejection = guard_rejection_reason(&cases[i].totals);
        g_assert_cmpint(rejection != NULL, ==, cases[i].phrase != NULL);
        if (rejection && cases[i].phrase)
            g_assert_nonnull(strstr(rejection, cases[i].phrase));
    }
}

static void test_a_guard_must_keep_earning(void)
{
    BypassBudget budget = {0};
    bypass_budget_begin(&budget, 100);
    g_assert_true(bypass_budget_is_new(&budget, 101));
    g_assert_false(bypass_budget_is_spent(&budget, 129));
    g_assert_true(bypass_budget_is_spent(&budget, 130));
    bypass_budget_note_gain(&budget, 120);
    g_assert_false(bypass_budget_is_spent(&budget, 239));
    g_assert_true(bypass_budget_is_spent(&budget, 240));
    bypass_budget_note_gain(&budget, 1100);
    g_assert_false(bypass_budget_is_spent(&budget, 3099));
    g_assert_true(bypass_budget_is_spent(&budget, 3100));
}

static void test_an_unproductive_guard_is_tried_ever_more_rarely(void)
{
    BypassBudget budget = {0};
    bypass_budget_begin(&budget, 0);
    g_assert_cmpfloat(bypass_budget_end(&budget), ==, 600);
    bypass_budget_begin(&budget, 30);
    g_assert_false(bypass_budget_is_new(&budget, 30));
    g_assert_false(bypass_budget_is_spent(&budget, 89));
    g_assert_true(bypass_budget_is_spent(&budget, 90));
    g_assert_cmpfloat(bypass_budget_end(&budget), ==, 1200);
    bypass_budget_begin(&budget, 90);
    bypass_budget_note_gain(&budget, 100);
    g_assert_cmpfloat(bypass_budget_end(&budget), ==, 600);
}

static void test_crashes_are_added_once(void)
{
    static const char *const contents[] = {"one", "two", "one"};
    static const char *const names[] = {"id:900000,sig:11,", "id:900001,sig:11,", NULL};
    const char *instance = scratch_enter();
    for (size_t i = 0; i < G_N_ELEMENTS(contents); i++) {
        g_autoptr(GBytes) content = g_bytes_new_static(contents[i], 3);
        g_autofree char *path = NULL;
        g_assert_true(afl_crash_add(instance, content, 11, AFL_REPAIRED_FIELD, &path, NULL));
        g_assert_true(names[i] ? path && strstr(path, names[i]) : !path);
    }
    g_assert_cmpuint(afl_file_count_inputs(instance, "crashes"), ==, 2);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/backlog/bounded", test_backlog_keeps_the_highest_priorities);
    g_test_add_func("/guards/objections", test_rejection_reasons);
    g_test_add_func("/guards/keep-earning", test_a_guard_must_keep_earning);
    g_test_add_func("/guards/tried-again", test_an_unproductive_guard_is_tried_ever_more_rarely);
    g_test_add_func("/crashes/once", test_crashes_are_added_once);
    return g_test_run();
}

#include "common/service/journal.h"

static bool has(char **entry, const char *field)
{
    return g_strv_contains((const char *const *)entry, field);
}

static void test_fields(void)
{
    g_autoptr(json_object) fields = json_tokener_parse("{\"event\": \"finding\", \"project\": \"a campaign\", "
                                                       "\"line\": 12, \"harness\": \"two\\nlines\", \"file\": null}");
    journal_adopt("demo");
    g_auto(GStrv) entry = journal_entry(LEVEL_WARNING, fields, "a crash");
    g_assert_true(has(entry, "MESSAGE=a crash") && has(entry, "PRIORITY=4"));
    g_assert_true(has(entry, "MESSAGE_ID=" JOURNAL_FINDING_ID));
    g_assert_true(has(entry, "AAFL_LINE=12") && has(entry, "AAFL_HARNESS=two\nlines"));
    g_assert_true(has(entry, "AAFL_PROJECT=demo") && !has(entry, "AAFL_PROJECT=a campaign"));

    journal_adopt(NULL);
    g_auto(GStrv) of_host = journal_entry(LEVEL_INFO, fields, "solved"), plain = journal_entry(LEVEL_DEBUG, NULL, "");
    g_assert_true(has(of_host, "AAFL_PROJECT=a campaign"));
    g_assert_true(has(plain, "PRIORITY=7") && !has(plain, "MESSAGE_ID=" JOURNAL_FINDING_ID));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/journal/fields", test_fields);
    return g_test_run();
}

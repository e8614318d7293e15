#include <grp.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/base/lists.h"
#include "common/base/log.h"
#include "common/config/arena_file.h"
#include "common/config/settings.h"
#include "scratch.h"

static void start(void)
{
    scratch_enter();
    clearenv();
    g_setenv("AAFL_CONFIG_DIR", "etc", TRUE);
}

static Settings *load(char *const *flags, const GPtrArray *arena)
{
    g_autoptr(GError) error = NULL;
    Settings *settings = settings_load(flags, arena, &error);
    g_assert_no_error(error);
    return settings;
}

static void assert_refused(const char *path, const char *text, const char *phrase)
{
    scratch_write(path, text);
    GError *error = NULL;
    g_assert_null(settings_load(NULL, NULL, &error));
    assert_usage_error(&error, phrase);
    unlink(path);
}

static void test_defaults(void)
{
    start();
    g_assert_cmpint(g_mkdir_with_parents(".env", 0700), ==, 0);
    g_autoptr(Settings) settings = load(NULL, NULL);
    assert_path(settings_text(settings, SETTING_AFL_OUTPUT_DIR), "afl_output");
    g_assert_cmpfloat(settings_number(settings, SETTING_MIN_STALL_CYCLES), ==, 50);
    g_assert_cmpfloat(settings_number(settings, SETTING_STALL_POLL_INTERVAL), ==, 5);
    g_assert_cmpfloat(settings_number(settings, SETTING_Z3_TIMEOUT_SECONDS), ==, 5);
    g_assert_cmpfloat(settings_number(settings, SETTING_LOG_LEVEL), ==, LEVEL_INFO);
    g_assert_false(settings_switch(settings, SETTING_DEBUG_MODE));
    g_assert_null(settings_text(settings, SETTING_POSTGRES_DSN));
    for (enum setting key = 0; key < SETTING_COUNT; key++)
        g_assert_false(settings_is_set(settings, key));
}

static void assert_stall_time(char *const *flags, const GPtrArray *arena, double seconds)
{
    g_autoptr(Settings) settings = load(flags, arena);
    g_assert_cmpfloat(settings_number(settings, SETTING_MIN_STALL_TIME_SECONDS), ==, seconds);
    g_assert_true(settings_is_set(settings, SETTING_MIN_STALL_TIME_SECONDS));
}

static void test_each_layer_beats_the_next(void)
{
    start();
    g_autoptr(GPtrArray) arena = assignments_new();
    scratch_write("etc/aafl.conf", "MIN_STALL_TIME_SECONDS=9\nMIN_STALL_TIME_SECONDS=0\n");
    assert_stall_time(NULL, arena, 0);
    assignments_add(arena, "MIN_STALL_TIME_SECONDS", "2", "arena.yaml:1", NULL);
    assert_stall_time(NULL, arena, 2);
    scratch_write(".env", "MIN_STALL_TIME_SECONDS=\n");
    assert_stall_time(NULL, arena, 2);
    scratch_write(".env", "MIN_STALL_TIME_SECONDS=3\n");
    assert_stall_time(NULL, arena, 3);
    g_setenv("MIN_STALL_TIME_SECONDS", "4", TRUE);
    assert_stall_time(NULL, arena, 4);
    char *flags[SETTING_COUNT] = {[SETTING_MIN_STALL_TIME_SECONDS] = "5m"};
    assert_stall_time(flags, arena, 300);
    flags[SETTING_MIN_STALL_TIME_SECONDS] = "";
    g_autoptr(Settings) reset = load(flags, arena);
    g_assert_false(settings_is_set(reset, SETTING_MIN_STALL_TIME_SECONDS));
}

static void test_files_as_people_write_them(void)
{
    static const char *const cases[][2] = {
        {"POSTGRES_DSN=host=a dbname=b", "host=a dbname=b"},
        {"\xef\xbb\xbfPOSTGRES_DSN=a\r\n\r\n", "a"},
        {"# note\rPOSTGRES_DSN=a\r", "a"},
        {"\t export  postgres_dsn = a \t# note\n", "a"},
        {"POSTGRES_DSN\u00a0=\u00a0host=a\u00a0port=5", "host=a port=5"},
        {"POSTGRES_DSN=a#b", "a#b"},
        {"POSTGRES_DSN=\"a # \\\"b\\\" \\$WHO\" # note", "a # \"b\" $WHO"},
        {"POSTGRES_DSN='${WHO} \\'", "${WHO} \\"},
        {"HOST=h\nPOSTGRES_DSN=\"$WHO:pa$word@${HOST}:${PORT:-5}\"", "me:pa$word@h:5"},
        {"POSTGRES_DSN=a\nPEM=\"first\nPOSTGRES_DSN=b\nlast\"\n", "a"},
        {"OTHER=\"unclosed\nPOSTGRES_DSN=\"a\"\n", "a"},
        {"[section]\nif [ -f x ]; then\nOTHER=${UNSET}\nA: b\n=\nPOSTGRES_DSN=a", "a"},
    };
    start();
    g_setenv("WHO", "me", TRUE);
    g_setenv("AAFL_ENV_FILE", ".env", TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        scratch_write(".env", cases[i][0]);
        g_autoptr(Settings) settings = load(NULL, NULL);
        g_assert_cmpstr(settings_text(settings, SETTING_POSTGRES_DSN), ==, cases[i][1]);
    }
}

static void test_mistakes_are_placed(void)
{
    start();
    assert_refused("etc/aafl.conf", "\n# note\nZ3_TIMEOUT=3\n",
                   "etc/aafl.conf:3: there is no setting \"Z3_TIMEOUT\"; the nearest is Z3_TIMEOUT_SECONDS");
    assert_refused("etc/aafl.conf", "[main]\n", "aafl.conf:1: expected KEY=value");
    assert_refused(".env", "A='\n\n'\nLOG_LEVEL: INFO\n", ".env:4: expected KEY=value");
    assert_refused(".env", "LOG_LEVEL=\"INFO\n", "quotes");
    assert_refused(".env", "LOG_LEVEL=“INFO”\n", "typographic");
    assert_refused(".env", "LOG_LEVEL=${UNSET}\n", "not set");
    assert_refused(".env", "LOG_LEVEL=trace\n", ".env:1: LOG_LEVEL is \"trace\"; give DEBUG");
    assert_refused(".env", "MIN_STALL_CYCLES=0\n", "whole number from 1");
    assert_refused(".env", "MIN_STALL_CYCLES=1,000\n", "whole number");
    assert_refused(".env", "STALL_POLL_INTERVAL=0\n", "at least");
    assert_refused("etc/aafl.conf", "TARGET_ENV_NAMES=A=b\n", "no list of names");
    assert_refused("etc/aafl.conf", "AAFL_ENV_FILE=lost\n", "etc/lost, which is no regular file");
    assert_refused("etc/aafl.conf", "DEBUG_MODE=maybe\n", "true or yes");
    g_autofree char *large = g_strnfill(CONFIG_MAX_FILE_BYTES + 1, '#');
    assert_refused(".env", large, "larger than");
}

static void test_another_programs_value_can_be_overridden(void)
{
    start();
    scratch_write(".env", "LOG_LEVEL=trace\nK_VOTE_COUNT=2\n");
    g_autoptr(Settings) settings = load((char *[SETTING_COUNT]){[SETTING_LOG_LEVEL] = "warning"}, NULL);
    g_assert_cmpfloat(settings_number(settings, SETTING_LOG_LEVEL), ==, LEVEL_WARNING);
    g_assert_cmpfloat(settings_number(settings, SETTING_K_VOTE_COUNT), ==, 2);
}

static void assert_dotenv(enum setting key, const char *text, bool is_taken)
{
    g_autofree char *line = g_strconcat(setting_name(key), "=", text, NULL);
    scratch_write(".env", line);
    g_autoptr(Settings) settings = load(NULL, NULL);
    if ((g_strcmp0(settings_text(settings, key), text) == 0 && settings_is_set(settings, key)) != is_taken)
        g_error("%s was %s", line, is_taken ? "ignored" : "taken");
}

static void test_an_unnamed_dotenv_only_tunes(void)
{
    start();
    scratch_write(".env", "");
    g_autoptr(Settings) defaults = load(NULL, NULL);
    /* No setting takes a path, a command or an address. Those that refuse one as a mistake are numbers. */
    for (enum setting key = 0; key < SETTING_COUNT; key++) {
        g_autofree char *line = g_strconcat(setting_name(key), "=/bin/true", NULL);
        scratch_write(".env", line);
        g_autoptr(Settings) settings = settings_load(NULL, NULL, NULL);
        if (settings && key != SETTING_LLM_EFFORT)
            g_assert_cmpstr(settings_text(settings, key), ==, settings_text(defaults, key));
    }
    assert_dotenv(SETTING_Z3_TIMEOUT_SECONDS, "9", true);
    assert_dotenv(SETTING_DEBUG_MODE, "yes", false);
    assert_dotenv(SETTING_CARM_HARVEST, "yes", false);
    assert_dotenv(SETTING_AAFL_SANDBOX, "no", false);
    assert_dotenv(SETTING_LOG_LEVEL, "DEBUG", true);
    assert_dotenv(SETTING_LOG_LEVEL, "ERROR", false);
    assert_dotenv(SETTING_LLM_MODEL_NAME, "sonnet", false);
    assert_dotenv(SETTING_LLM_CEILING_USD, "1", true);
    assert_dotenv(SETTING_LLM_CEILING_USD, "6", false);
    assert_dotenv(SETTING_LLM_CEILING_USD, "none", false);
    assert_dotenv(SETTING_RETENTION_TIME, "1s", false);
    assert_dotenv(SETTING_RETENTION_TIME, "0", true);

    scratch_write("etc/aafl.conf", "AAFL_SANDBOX=no\nLLM_MODEL_NAME=opus\nLLM_CEILING_USD=none\nRETENTION_TIME=0");
    assert_dotenv(SETTING_AAFL_SANDBOX, "yes", true);
    assert_dotenv(SETTING_LLM_MODEL_NAME, "off", true);
    assert_dotenv(SETTING_LLM_CEILING_USD, "6", true);
    assert_dotenv(SETTING_RETENTION_TIME, "90d", false);

    g_setenv("TOKEN", "hush", TRUE);
    assert_dotenv(SETTING_LLM_EFFORT, "$TOKEN", false);
    assert_refused(".env", "A=$TOKEN\nLOG_LEVEL=$A", "LOG_LEVEL is not valid with its variables expanded");
}

static void test_a_named_file_replaces_dotenv(void)
{
    start();
    scratch_write(".env", "K_VOTE_COUNT=9");
    scratch_write("etc/mine", "OTHER=1\nAAFL_SANDBOX=no\nLOG_DIR=logs\nLLM_CEILING_USD=None");
    scratch_write("etc/aafl.conf", "AAFL_SANDBOX=yes\nAAFL_ENV_FILE=mine");
    g_autoptr(Settings) settings = load(NULL, NULL);
    g_assert_false(settings_switch(settings, SETTING_AAFL_SANDBOX));
    assert_path(settings_text(settings, SETTING_LOG_DIR), "etc/logs");
    g_assert_true(isinf(settings_llm_ceiling(settings)));
    g_assert_false(settings_is_set(settings, SETTING_K_VOTE_COUNT));
}

static bool loads_with_mode(const char *path, const char *text, mode_t mode)
{
    scratch_write(path, text);
    g_assert_cmpint(chmod(path, mode), ==, 0);
    GError *error = NULL;
    g_autoptr(Arena) arena = g_str_has_suffix(path, ".yaml") ? arena_load(path, &error) : NULL;
    g_autoptr(Settings) settings = error ? NULL : settings_load(NULL, NULL, &error);
    if (!settings) {
        g_assert_null(strstr(error->message, "hush"));
        assert_usage_error(&error, "chmod 600");
    }
    scratch_write(path, "");
    return settings != NULL;
}

static void test_a_readable_key_is_refused(void)
{
    start();
    g_setenv("OUTER", "hush", TRUE);
    g_setenv("GEMINI_API_KEY", "this overrides the file's", TRUE);
    for (char **line = WORDS("LLM_API_KEY=hush", "gemini_api_key='hush'", "A=hush\nLLM_API_KEY=$A",
                             "POSTGRES_DSN=host=a password = 'hush'", "POSTGRES_DSN=postgres://$OUTER:hush@a/b",
                             "POSTGRES_DSN=postgres://a/b?password=hush");
         *line; line++) {
        g_setenv("AAFL_ENV_FILE", "named", TRUE);
        g_assert_false(loads_with_mode("named", *line, 0644));
        g_assert_true(loads_with_mode("named", *line, 0600));
        g_unsetenv("AAFL_ENV_FILE");
        g_assert_true(loads_with_mode(".env", *line, 0644)); /* its keys are ignored */
    }
    for (char **line = WORDS("LLM_API_KEY=", "LLM_API_KEY=${OUTER}", "POSTGRES_DSN=host=a passfile=/b",
                             "POSTGRES_DSN=postgres://me@a:5432/b", "POSTGRES_DSN=postgres://me:${OUTER}@a/b");
         *line; line++)
        g_assert_true(loads_with_mode("etc/aafl.conf", *line, 0644));
    g_assert_false(loads_with_mode("etc/aafl.conf", "LLM_API_KEY=hush", 0604));
    g_assert_false(loads_with_mode("a.yaml", "fuzz: {jobs: 1}\nsettings: {LLM_API_KEY: hush}", 0644));
}

static void test_only_the_group_of_one_user_may_read_a_key(void)
{
    start();
    const struct group *group = getgrnam("users");
    scratch_write("etc/aafl.conf", "LLM_API_KEY=hush");
    if (!group || chown("etc/aafl.conf", 0, group->gr_gid) < 0) {
        g_test_skip("it needs root and the group users");
        return;
    }
    g_assert_cmpint(chmod("etc/aafl.conf", 0640), ==, 0);
    g_assert_null(settings_load(NULL, NULL, NULL));
    g_assert_cmpint(chown("etc/aafl.conf", 0, 0), ==, 0);
    settings_free(load(NULL, NULL));
}

static void test_a_daemon_gets_the_same_settings(void)
{
    start();
    scratch_write("etc/aafl.conf", "LOG_DIR=logs\nMIN_STALL_CYCLES=50\nPOSTGRES_DSN=host=a\n");
    scratch_write("elsewhere/.env", "Z3_TIMEOUT_SECONDS=99\n");
    g_autoptr(Settings) parent = load(NULL, NULL);
    assert_path(settings_text(parent, SETTING_LOG_DIR), "etc/logs");
    g_auto(GStrv) env = settings_environment(parent);
    for (char **variable = env; *variable; variable++) {
        g_auto(GStrv) pair = g_strsplit(*variable, "=", 2);
        g_setenv(pair[0], pair[1], TRUE);
    }
    g_assert_cmpint(chdir("elsewhere"), ==, 0);
    g_autoptr(Settings) child = load(NULL, NULL);
    for (enum setting key = 0; key < SETTING_COUNT; key++) {
        g_assert_cmpstr(settings_text(child, key), ==, settings_text(parent, key));
        g_assert_cmpint(settings_is_set(child, key), ==, settings_is_set(parent, key));
    }
}

static void test_any_text_gives_values_or_problems(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 20000; round++) {
        g_autofree char *text =
            scramble(random, "export A='x'\nB=\"${A:-y}\\\"\" #c\nC=$A ${B}", "\"'\\${}#=\n :-\xff");
        g_autoptr(GPtrArray) assignments = assignments_parse(text, "/f");
        for (guint i = 0; i < assignments->len; i++) {
            const Assignment *assignment = assignments->pdata[i];
            g_assert_true(assignment->key && !assignment->value != !assignment->problem);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/settings/defaults", test_defaults);
    g_test_add_func("/settings/layers", test_each_layer_beats_the_next);
    g_test_add_func("/settings/file-forms", test_files_as_people_write_them);
    g_test_add_func("/settings/mistakes", test_mistakes_are_placed);
    g_test_add_func("/settings/override", test_another_programs_value_can_be_overridden);
    g_test_add_func("/settings/dotenv", test_an_unnamed_dotenv_only_tunes);
    g_test_add_func("/settings/env-file", test_a_named_file_replaces_dotenv);
    g_test_add_func("/settings/readable-key", test_a_readable_key_is_refused);
    g_test_add_func("/settings/key-for-a-group", test_only_the_group_of_one_user_may_read_a_key);
    g_test_add_func("/settings/daemon", test_a_daemon_gets_the_same_settings);
    g_test_add_func("/settings/any-text", test_any_text_gives_values_or_problems);
    return g_test_run();
}

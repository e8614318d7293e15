#include "common/base/lists.h"
#include "common/base/result_folder.h"
#include "scratch.h"

/* `files` alternates names and texts. */
static void write_results(const char *owner, char **files)
{
    g_autoptr(ResultFolder) folder = result_folder_open("out", owner);
    for (; *files; files += 2)
        g_assert_true(result_folder_put_text(folder, files[0], files[1], NULL));
    g_assert_true(result_folder_withdraw_stale(folder, "h/", NULL) && result_folder_save(folder, NULL));
}

/* The texts of the files below a folder, in the order of their paths. */
static void assert_texts(const char *directory, const char *expected)
{
    g_autoptr(GPtrArray) paths = files_below(directory);
    g_autoptr(GString) texts = g_string_new(NULL);
    each_of (const char, path, paths) {
        g_autofree char *text = strstr(path, "/.aafl-") ? NULL : read_text(path, 100);
        if (text)
            g_string_append_printf(texts, "%s%s", texts->len ? " " : "", text);
    }
    g_assert_cmpstr(texts->str, ==, expected);
}

static void test_an_owner_replaces_only_its_own(void)
{
    scratch_enter();
    write_results("first", WORDS("h/a", "a1", "h/b", "b1", "h/c", "c1"));
    write_results("first", WORDS("h/a", "a2", "h/c", "c1"));
    assert_texts("out", "a2 c1");
    write_results("second", WORDS("h/a", "a3", "h/c", "c1"));
    assert_texts("out/" RESULT_EARLIER_FOLDER, "a2");
    write_results("second", WORDS("h/a", "a4"));
    assert_texts("out/h", "a4");
    g_autoptr(GPtrArray) kept = files_below("out/" RESULT_EARLIER_FOLDER);
    g_assert_cmpuint(kept->len, ==, 4); /* a2 and c1, each with its folder's mark */
}

static void test_the_users_files_are_kept(void)
{
    scratch_enter();
    write_results("run", WORDS("h/a", "a1", "h/b", "b1"));
    scratch_write("out/h/a", "edited-a");
    scratch_write("out/h/b", "edited-b");
    scratch_write("out/h/c", "added-c");
    scratch_write("out/h/d", "added-d");
    write_results("run", WORDS("h/a", "a1", "h/d", "d1"));
    assert_texts("out/h", "a1 edited-b added-c d1");
    assert_texts("out/" RESULT_EARLIER_FOLDER, "edited-a added-d");
}

static void test_any_manifest_is_harmless(void)
{
    g_autofree char *hash = sha256_of_bytes("mine", 4);
    g_autofree char *outside = g_strdup_printf("{\"h/../../mine\": {\"sha256\": \"%s\"}}", hash);
    scratch_enter();
    scratch_write("mine", "mine");
    for (char **text = WORDS("", "[1]", "{\"h/a\": 3}", outside); *text; text++) {
        scratch_write("out/.aafl-results", *text);
        write_results("run", WORDS("h/a", "a1"));
    }
    g_assert_true(g_file_test("mine", G_FILE_TEST_EXISTS));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/results/owners", test_an_owner_replaces_only_its_own);
    g_test_add_func("/results/edits", test_the_users_files_are_kept);
    g_test_add_func("/results/manifest", test_any_manifest_is_harmless);
    return g_test_run();
}

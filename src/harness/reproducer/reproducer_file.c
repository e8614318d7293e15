#include "harness/reproducer/reproducer_file.h"

#include <string.h>

#include "common/base/files.h"
#include "common/base/text.h"
#include "findings/pending_runs.h"

#define BYTES_IN_A_LINE 16

static bool is_cxx(const char *finding_directory)
{
    g_autofree char *path = path_join(finding_directory, "harness.cc");
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

char *reproducer_path(const char *finding_directory)
{
    return path_join(finding_directory, is_cxx(finding_directory) ? "reproducer.cc" : "reproducer.c");
}

static GBytes *input_of(const Finding *finding)
{
    g_autofree char *path = finding_path(finding, FINDING_INPUT);
    return read_bytes(path, G_MAXINT);
}

char *reproducer_heading(const Finding *finding, GBytes *input)
{
    g_autofree char *title = finding_title(finding), *digest = input_digest(input);
    /* The title has words of the target's, which must not end the comment. */
    g_strcanon(title, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS " _-.:/<>", ' ');
    return g_strdup_printf("/*\n * %s\n * This program repeats what the input %s did. Build it and the library with "
                           "the same sanitizers.\n */\n",
                           title, digest);
}

bool reproducer_is_current(const Finding *finding)
{
    g_autofree char *path = reproducer_path(finding->directory), *text = read_text(path, G_MAXINT);
    g_autoptr(GBytes) input = input_of(finding);
    g_autofree char *digest = input ? input_digest(input) : NULL;
    return text && digest && strstr(text, digest);
}

char *reproducer_of_harness(const Finding *finding)
{
    g_autofree char *path = finding_path(finding, is_cxx(finding->directory) ? "harness.cc" : "harness.c");
    g_autofree char *harness = read_text(path, G_MAXINT);
    g_autoptr(GBytes) input = input_of(finding);
    if (!harness || !*harness || !input)
        return NULL;
    g_autofree char *heading = reproducer_heading(finding, input);
    GString *text = g_string_new(heading);
    size_t size;
    const guint8 *bytes = g_bytes_get_data(input, &size);
    g_string_append_printf(
        text, "%s\n#include <stdlib.h>\n#include <string.h>\n\nstatic const unsigned char failing_input[] = {",
        harness);
    for (size_t i = 0; i < MAX(size, 1); i++)
        g_string_append_printf(text, "%s0x%02x,", i % BYTES_IN_A_LINE ? " " : "\n    ", size ? bytes[i] : 0);
    bool initialises = text_matches(harness, "\\bLLVMFuzzerInitialize\\s*\\(");
    g_string_append_printf(
        text,
        "\n};\n\nint main(%s)\n{\n%s"
        "    /* In a block of its own, so that the sanitizer sees any access past its end. */\n"
        "    unsigned char *data = (unsigned char *)malloc(%zu);\n    memcpy(data, failing_input, %zu);\n"
        "    LLVMFuzzerTestOneInput(data, %zu);\n    free(data);\n    return 0;\n}\n",
        initialises ? "int argc, char **argv" : "void", initialises ? "    LLVMFuzzerInitialize(&argc, &argv);\n" : "",
        size, size, size);
    return g_string_free(text, FALSE);
}

bool reproducer_ensure(const char *finding_directory, GError **error)
{
    g_autoptr(Finding) finding = finding_load(finding_directory, NULL);
    g_autofree char *text = finding && !reproducer_is_current(finding) ? reproducer_of_harness(finding) : NULL;
    g_autofree char *path = reproducer_path(finding_directory);
    return !text || write_text(path, text, error);
}

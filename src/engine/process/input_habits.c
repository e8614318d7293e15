#include "engine/process/input_habits.h"

#include <string.h>

#include "common/base/files.h"

static bool is_loop_count(const char *argument)
{
    return g_ascii_string_to_signed(argument, 10, G_MININT, G_MAXINT, NULL, NULL);
}

LoneCommand lone_command(const char *program, char *const *argv, bool has_input_file, const char *input)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(program, false, NULL);
    /* Given no file, these drivers fuzz or run a dummy input. */
    LoneCommand command = {.has_driver = mapped_file_contains(file, "To fuzz with afl-fuzz execute") ||
                                         mapped_file_contains(file, "ignore_remaining_args")};
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (char *const *argument = argv; *argument; argument++) {
        g_autoptr(GString) text = g_string_new(*argument);
        command.is_named |= g_string_replace(text, "@@", input, 0) > 0;
        if (!command.has_driver || argument == argv || !(is_loop_count(*argument) || strcmp(*argument, "-") == 0))
            g_strv_builder_add(words, text->str);
    }
    bool is_unplaced = !command.is_named && !has_input_file;
    if (command.has_driver && is_unplaced)
        g_strv_builder_add(words, input);
    command.argv = g_strv_builder_end(words);
    /* Outside afl-fuzz, a shared-memory binary reads stdin whatever its arguments say. */
    command.on_stdin = is_unplaced || mapped_file_contains(file, "##SIG_AFL_PERSISTENT##");
    return command;
}

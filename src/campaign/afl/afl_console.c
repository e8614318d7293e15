#include "campaign/afl/afl_console.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define LARGEST_LOG_BYTES (1 << 20)
#define LONGEST_LINE_BYTES 8192

/* What follows the mark, without colours; NULL if the line lacks it. */
static char *text_after(const char *line, const char *mark)
{
    const char *start = strstr(line, mark);
    if (!start)
        return NULL;
    g_autoptr(GRegex) escapes = g_regex_new("\\x1b(\\[[0-9;?]*[a-zA-Z]|[()].)", G_REGEX_RAW, 0, NULL);
    return g_strstrip(g_regex_replace_literal(escapes, start + strlen(mark), -1, 0, "", 0, NULL));
}

void afl_console_note(AflConsole *console, const char *line)
{
    if (strstr(line, "Entering queue cycle"))
        console->cycles_begun++;
    else if (strstr(line, " aborted programmatically +++") || strstr(line, " limit was reached"))
        console->finished = true;

    g_autofree char *cause = console->fatal ? text_after(line, "OS message :") : NULL;
    if (cause) {
        g_autofree char *failure = console->fatal;
        console->fatal = g_strdup_printf("%s: %s", failure, cause);
    }
    static const char *const marks[] = {"PROGRAM ABORT :", "SYSTEM ERROR :", "afl-fuzz: "};
    for (size_t i = 0; i < G_N_ELEMENTS(marks) && !console->fatal; i++)
        console->fatal = text_after(line, marks[i]);
}

void afl_console_read(AflConsole *console, const char *path)
{
    FILE *file = fopen(path, "r+e");
    if (!file)
        return;
    /* A target that shares the log (AFL_DEBUG_CHILD) may write faster than we read. */
    long end = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : 0;
    console->offset = CLAMP(console->offset, end - 16L * LARGEST_LOG_BYTES, end);
    char line[LONGEST_LINE_BYTES];
    for (bool more = fseek(file, console->offset, SEEK_SET) == 0; more && console->offset < end;) {
        more = fgets(line, sizeof line, file) && !feof(file);
        if (more) {
            console->offset = ftell(file);
            afl_console_note(console, line);
        }
    }
    if (console->offset > LARGEST_LOG_BYTES && !console->fatal && ftruncate(fileno(file), 0) == 0)
        console->offset = 0;
    fclose(file);
}

void afl_console_clear(AflConsole *console)
{
    g_free(console->fatal);
    *console = (AflConsole){0};
}

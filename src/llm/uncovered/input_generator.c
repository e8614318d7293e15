#include "llm/uncovered/input_generator.h"

#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "common/base/duration.h"
#include "common/base/installed_paths.h"
#include "common/base/lists.h"
#include "common/spawn/sandbox.h"
#include "engine/process/target.h"

#define SECONDS 20.0
#define MEMORY_BYTES (UINT64_C(2) << 30)
#define MOST_OUTPUT_BYTES (8 << 20)
#define MOST_MESSAGE_BYTES 1500
#define MARK "@input "

/* It has no directory of ours to write to, so inputs come back as lines of hex among its messages. */
#define PRELUDE                                                                                                        \
    "#include <stdint.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n"                              \
    "void emit(const void *bytes, size_t size) {\n"                                                                    \
    "    fputs(\"\\n" MARK "\", stdout);\n"                                                                            \
    "    for (size_t i = 0; i < size; i++) printf(\"%02x\", ((const unsigned char *)bytes)[i]);\n"                     \
    "    puts(\".\"); fflush(stdout);\n"                                                                               \
    "}\n#line 1 \"generator.c\"\n"
/* $0 is aafl-worker, which keeps the generator to one process. */
#define COMMAND                                                                                                        \
    "exec 2>&1; ulimit -f 65536; compiler=$(command -v cc || command -v clang) || echo there is no C compiler;"        \
    " \"$compiler\" -w -x c - -o /tmp/generator -lm && ulimit -t 3 && exec \"$0\" <<END\n"                             \
    "{\"job\": \"generator\", \"program\": \"/tmp/generator\"}\nEND\n"

/* Returns whether the output came to its end within the limits. */
static bool read_output(const Child *child, GString *output)
{
    char piece[1 << 16];
    for (double deadline = seconds_now() + SECONDS; output->len < MOST_OUTPUT_BYTES && seconds_now() < deadline;) {
        if (poll(&(struct pollfd){.fd = child->out, .events = POLLIN}, 1, 200) <= 0)
            continue;
        ssize_t size = read(child->out, piece, sizeof piece);
        if (size <= 0)
            return true;
        for (ssize_t i = 0; i < size; i++)
            g_string_append_c(output, piece[i] ? piece[i] : ' ');
    }
    return false;
}

/* NULL for a line that was cut off. */
static GBytes *input_of(const char *hex)
{
    size_t size = strspn(hex, "0123456789abcdef") / 2;
    if (hex[2 * size] != '.' || size == 0 || size > TARGET_MAX_INPUT_BYTES)
        return NULL;
    uint8_t *bytes = g_malloc(size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(g_ascii_xdigit_value(hex[2 * i]) << 4 | g_ascii_xdigit_value(hex[2 * i + 1]));
    return g_bytes_new_take(bytes, size);
}

char *generator_run(const char *source, GPtrArray *inputs, unsigned most)
{
    if (strlen(source) > GENERATOR_MAX_SOURCE_BYTES)
        return g_strdup_printf("the generator is longer than %d bytes", GENERATOR_MAX_SOURCE_BYTES);
    g_autofree char *whole = g_strconcat(PRELUDE, source, NULL);
    g_autoptr(GError) error = NULL;
    g_autofree char *worker = path_of_part(PART_WORKER, &error);
    ChildOptions options = {
        .argv = WORDS("sh", "-c", COMMAND, worker), .input = whole, .out = CHILD_PIPE, .memory_bytes = MEMORY_BYTES};
    g_autoptr(Child) child =
        worker && sandbox_try(&error) ? sandbox_spawn(&(Sandbox){.readable = WORDS(worker)}, &options, &error) : NULL;
    if (!child)
        return g_strdup("generators cannot be run on this host; give the inputs as hex or text");
    g_autoptr(GString) output = g_string_new(NULL), messages = g_string_new(NULL);
    bool has_ended = read_output(child, output) && child_wait(child, 1);
    unsigned before = inputs->len;
    for (char *line, *rest = output->str; (line = strsep(&rest, "\n"));) {
        GBytes *input =
            g_str_has_prefix(line, MARK) && inputs->len - before < most ? input_of(line + strlen(MARK)) : NULL;
        if (input)
            g_ptr_array_add(inputs, input);
        else if (*line && !g_str_has_prefix(line, MARK) && messages->len < MOST_MESSAGE_BYTES)
            g_string_append_printf(messages, "\n%.300s", line);
    }
    if (inputs->len > before && (!has_ended || child_succeeded(child)))
        return NULL;
    g_autofree char *end = has_ended ? child_describe_end(child) : g_strdup("ran for too long");
    return g_strdup_printf("the generator, or its compiler, %s after %u inputs%s", end, inputs->len - before,
                           messages->str);
}

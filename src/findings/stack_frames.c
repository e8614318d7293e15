#include "findings/stack_frames.h"

#include <inttypes.h>
#include <string.h>

#include "common/base/text.h"

#define MOST_FRAMES 512
#define LONGEST_LINE 8192

static bool is_runtime(const StackFrame *frame)
{
    static const char functions[] =
        "^(?:_+(?:[almt]san|hwasan|ubsan|sanitizer|interceptor|interception|libc|GI|IO|afl|cxa|cxxabiv1|gnu_cxx|"
        "pthread|assert|fortify|stack_chk|chk_fail|restore_rt|kernel|Unwind|dl)(?:_|::|$)|"
        "(?:\\S+ )?std::|fuzzer::|operator (?:new|delete)|\\w+InterceptorCommon$|(?:printf|scanf)_common$|"
        "(?:_start|start_thread|clone3?|raise|gsignal|abort|_?exit|pthread_kill|malloc_printerr|_int_(?:free|malloc)|"
        "malloc|calloc|realloc|reallocarray|c?free|posix_memalign|aligned_alloc|ExecuteFilesOnyByOne|"
        "LLVMFuzzerRunDriver|f(?:read|write|gets|puts)|v?(?:f|s|sn|as)?(?:printf|scanf)|atoi|atol|puts|bcmp)$|"
        "(?:__)?(?:mem(?:cpy|move|set|cmp|r?chr|mem)|str(?:n?(?:len|cpy|cat|cmp|casecmp|dup)|r?chr|str|c?spn|to[ld]))"
        "(?:_(?:chk|sse|ssse|avx|evex|erms)\\w*)?$)";
    static const char files[] = "(?:^|/)(?:compiler-rt|libsanitizer|sysdeps|include/c\\+\\+)/|/bits/\\w+\\.h$|"
                                "aflpp_driver\\.c$|afl-compiler-rt|^(\\w[\\w-]*)/\\./\\1/|"
                                "^\\./(?:nptl|libio|stdio-common|malloc|csu|assert|stdlib|debug)/";
    static const char modules[] = "(?:^|/)(?:lib(?:c|m|dl|rt|pthread|gcc_s|stdc\\+\\+|c\\+\\+|c\\+\\+abi|[almt]san|"
                                  "ubsan)(?:\\.so|-[\\d.]+so)|libclang_rt\\.|ld(?:64)?[-.][\\w.-]*so|\\[vdso)";
    return (!frame->function && !frame->file && !frame->module) || text_matches(frame->function, functions) ||
           text_matches(frame->file, files) || text_matches(frame->module, modules);
}

static const char *interned_group(const GMatchInfo *match, int group)
{
    g_autofree char *text = g_match_info_fetch(match, group);
    return text && *text && !g_str_equal(text, "<null>") ? g_intern_string(text) : NULL;
}

static uint64_t number_in_group(const GMatchInfo *match, int group, unsigned base)
{
    g_autofree char *digits = g_match_info_fetch(match, group);
    return digits ? g_ascii_strtoull(digits, NULL, base) : 0;
}

/* If `pattern` matches the end of the text, cuts that off and returns the match. */
static GMatchInfo *cut_end(char *text, const char *copy, const char *pattern)
{
    g_autoptr(GMatchInfo) match = text_first_match(copy, pattern);
    int start;
    if (!g_match_info_matches(match) || !g_match_info_fetch_pos(match, 0, &start, NULL))
        return NULL;
    text[start] = '\0';
    return g_steal_pointer(&match);
}

static void cut_module(char *text, StackFrame *frame)
{
    g_autofree char *copy = g_strdup(text);
    g_autoptr(GMatchInfo) match =
        cut_end(text, copy,
                "(?:^| )(?|\\((/.*|[^ ()]+)\\+0x([[:xdigit:]]+)\\)(?: \\(BuildId: \\w+\\))?|from (/.*)|"
                "\\(<unknown module>\\))$");
    if (!match)
        return;
    frame->module = interned_group(match, 1);
    frame->offset = number_in_group(match, 2, 16);
}

static void cut_source(char *text, StackFrame *frame)
{
    /* Only an absolute path is known to go on after a space. */
    static const char *const forms[] = {"(?<=\\)) at (.+):(\\d{1,9})$", " (/.+?)(?::(\\d{1,9}))?(?::(\\d{1,9}))?$",
                                        " (\\S+?):(\\d{1,9})(?::(\\d{1,9}))?$", " (<null>|[\\w./+-]+\\.\\w+)$"};
    g_autofree char *copy = g_strdup(text);
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autoptr(GMatchInfo) match = cut_end(text, copy, forms[i]);
        if (!match)
            continue;
        frame->file = interned_group(match, 1);
        frame->line = (int)number_in_group(match, 2, 10);
        frame->column = (int)number_in_group(match, 3, 10);
        return;
    }
}

bool frame_parse(const char *line, StackFrame *frame)
{
    g_autofree char *rest = text_capture(line, "\\A *#\\d+ +(?:0x[[:xdigit:]]+ *)?(?:in )?(.*?)\\r?$");
    if (!rest)
        return false;
    *frame = (StackFrame){0};
    cut_module(rest, frame);
    cut_source(rest, frame);
    /* A compiler names its copies of a function NAME.part.0 and the like. */
    g_autofree char *function = text_capture(rest, "^((?:\\(anonymous namespace\\)|operator\\(\\)|[^(.])+)");
    if (function && *g_strstrip(function) && !text_matches(function, "^(?:\\?\\?|<null>|<signal handler called>)$"))
        frame->function = g_intern_string(function);
    frame->is_runtime = is_runtime(frame);
    return true;
}

char *frame_describe(const StackFrame *frame)
{
    const char *function = frame->function ? frame->function : "?";
    if (frame->file && frame->line)
        return g_strdup_printf("%s %s:%d", function, frame->file, frame->line);
    if (!frame->module)
        return g_strdup(function);
    g_autofree char *module = g_path_get_basename(frame->module);
    return frame->function ? g_strdup_printf("%s (%s+0x%" PRIx64 ")", function, module, frame->offset)
                           : g_strdup_printf("%s+0x%" PRIx64, module, frame->offset);
}

/* Many reports share their frames, and a recursion repeats its own, so each line is parsed once. */
static const StackFrame *parsed_line(const char *start, const char *end)
{
    enum { MOST_REMEMBERED = 1 << 16 };
    static GHashTable *frames;
    if (!frames)
        frames = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (start[strspn(start, " ")] != '#')
        return NULL;
    g_autofree char *line = g_strndup(start, MIN(end - start, LONGEST_LINE));
    StackFrame *known = g_hash_table_lookup(frames, line), frame;
    if (known || !frame_parse(line, &frame))
        return known;
    if (g_hash_table_size(frames) >= MOST_REMEMBERED)
        g_hash_table_remove_all(frames);
    known = g_memdup2(&frame, sizeof frame);
    g_hash_table_insert(frames, g_steal_pointer(&line), known);
    return known;
}

GArray *stack_parse(const char *text)
{
    GArray *stack = g_array_new(false, false, sizeof(StackFrame));
    while (text && *text && stack->len < MOST_FRAMES) {
        const char *end = strchrnul(text, '\n');
        const StackFrame *frame = parsed_line(text, end);
        if (frame)
            g_array_append_vals(stack, frame, 1);
        else if (stack->len > 0)
            break;
        text = end + (*end != '\0');
    }
    return stack;
}

/*
 * Follows the helpers in an explorer that is to write down its calls. Each function of the library is wrapped in one
 * that hands its arguments to these, and they write statements that repeat the call to the file `calls`.
 */
#ifndef FUZZ_COUNT
#include "helpers.c" /* NOLINT(bugprone-suspicious-include) */
#endif
#include <fcntl.h>
#include <sanitizer/asan_interface.h>
#include <stdarg.h>

#define RECORD_MOST 2048
#define RECORD_MOST_BYTES (1 << 20)
#define RECORD_UNCHECKED __attribute__((no_sanitize("address")))

/* Memory of the harness's. A block on the stack is a new one in each call. */
typedef struct {
    char *start, *seen; /* `seen` is its content after the last call */
    size_t size;
    bool is_gone, is_on_stack;
} RecordBlock;

static RecordBlock record_blocks[RECORD_MOST];
static const void *record_objects[RECORD_MOST];
static int record_block_count, record_object_count;
static char record_memory[64 * RECORD_MOST_BYTES];
static size_t record_memory_used;

__attribute__((format(printf, 1, 2))) static void record_print(const char *format, ...)
{
    static int file = -1;
    file = file >= 0 ? file : fcntl(open("calls", O_WRONLY | O_CREAT | O_TRUNC, 0600), F_DUPFD, 777);
    va_list arguments;
    va_start(arguments, format);
    vdprintf(file, format, arguments);
    va_end(arguments);
}

static char *record_allocate(size_t size)
{
    if (size > sizeof record_memory - record_memory_used || record_block_count == RECORD_MOST ||
        record_object_count == RECORD_MOST)
        _exit(1);
    record_memory_used += size;
    return record_memory + record_memory_used - size;
}

__attribute__((format(printf, 1, 2))) static const char *record_text(const char *format, ...)
{
    char *text = record_allocate(80);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, 80, format, arguments);
    va_end(arguments);
    return text;
}

RECORD_UNCHECKED static void record_bytes(const char *bytes, size_t size)
{
    record_print("\"");
    for (size_t i = 0; i < size; i++) {
        bool is_plain = bytes[i] >= ' ' && bytes[i] < 127 && !strchr("\"\\?", bytes[i]);
        record_print(is_plain ? "%s%c" : "%s\\%03o", i > 0 && i % 32 == 0 ? "\"\n        \"" : "", (uint8_t)bytes[i]);
    }
    record_print("\", %zu", size);
}

/* Whether the address lies in memory that the harness has made for an argument. */
static bool record_locate(const void *pointer, RecordBlock *block)
{
    char name[64];
    void *start = NULL;
    const char *kind = __asan_locate_address((void *)pointer, name, sizeof name, &start, &block->size);
    block->start = (char *)start;
    block->is_on_stack = strcmp(kind, "stack") == 0;
    for (size_t i = 0; start && i < fuzz_cleanup_count; i++)
        if (fuzz_cleanups[i].what == start && fuzz_cleanups[i].run == free)
            return true;
    return start && block->is_on_stack;
}

static const char *record_pointer(const void *pointer);

/* Writes what the harness has changed in a block since the last call. */
RECORD_UNCHECKED static void record_changes(int number)
{
    RecordBlock *block = &record_blocks[number];
    for (size_t at = 0; at + sizeof(void *) <= block->size; at += sizeof(void *)) {
        void **word = (void **)(block->start + at), **seen = (void **)(block->seen + at);
        void *value = *word;
        if (value == *seen || !value)
            continue;
        void *before = *seen;
        *seen = value;
        const char *expression = record_pointer(value);
        if (expression)
            record_print("    ((void **)block%d)[%zu] = (void *)%s;\n", number + 1, at / sizeof(void *), expression);
        else
            *seen = before;
    }
    for (size_t at = 0, end; at < block->size; at = end + 1) {
        for (end = at; end < block->size && block->start[end] != block->seen[end]; end++)
            block->seen[end] = block->start[end];
        if (end == at)
            continue;
        record_print(at ? "    memcpy((char *)block%d + %zu, " : "    memcpy(block%d, ", number + 1, at);
        record_bytes(block->start + at, end - at);
        record_print(");\n");
    }
}

/* The harness passes some texts as the library's examples spell them. NULL if it is no such text. */
static const char *record_literal(const char *text)
{
    extern const char record_image_start[] __asm__("__executable_start"), record_image_end[] __asm__("_edata");
    if (text < record_image_start || text >= record_image_end)
        return NULL;
    size_t length = 0;
    while (length < 64 && text[length] >= ' ' && text[length] < 127 && !strchr("\"\\?", text[length]))
        length++;
    return text[length] ? NULL : record_text("(void *)\"%s\"", text);
}

/* An expression for the pointer; NULL if it is not known. */
static const char *record_pointer(const void *pointer)
{
    RecordBlock found = {0};
    if (!pointer)
        return "NULL";
    if (!record_locate(pointer, &found)) {
        for (int i = record_object_count; i > 0; i--)
            if (record_objects[i - 1] == pointer)
                return record_text("object%d", i);
        return record_literal((const char *)pointer);
    }
    int number = 0;
    while (number < record_block_count && (record_blocks[number].is_gone || record_blocks[number].start != found.start))
        number++;
    if (number == record_block_count) {
        found.seen = record_allocate((found.size + 15) / 16 * 16);
        record_blocks[record_block_count++] = found;
        record_print("    void *block%d = allocate(%zu);\n", number + 1, found.size);
    }
    record_changes(number);
    size_t offset = (size_t)((const char *)pointer - found.start);
    return offset ? record_text("(void *)((char *)block%d + %zu)", number + 1, offset)
                  : record_text("block%d", number + 1);
}

__attribute__((unused)) static const char *record_file(const char *maker, int descriptor)
{
    static int count;
    char *content = record_allocate(RECORD_MOST_BYTES);
    ssize_t size = pread(descriptor, content, RECORD_MOST_BYTES, 0);
    record_print("    int file%d = file_with(", ++count);
    record_bytes(content, size > 0 ? (size_t)size : 0);
    record_print(");\n");
    return record_text(maker, count);
}

/* The number of a variable that is about to be declared. */
__attribute__((unused)) static int record_next_object(void)
{
    record_allocate(0);
    return ++record_object_count;
}

/* The call has stored a pointer where its argument points to. */
__attribute__((unused)) static void record_output_pointer(const char *argument, void *const *pointer)
{
    int number = pointer && *pointer ? record_next_object() : 0;
    if (!number)
        return;
    record_objects[number - 1] = *pointer;
    record_print("    void *object%d = *(void **)%s;\n", number, argument);
}

__attribute__((unused)) RECORD_UNCHECKED static void record_return(void)
{
    for (RecordBlock *block = record_blocks; block < record_blocks + record_block_count; block++) {
        block->is_gone |= block->is_on_stack;
        for (size_t i = 0; !block->is_gone && i < block->size; i++)
            block->seen[i] = block->start[i];
    }
}

__attribute__((unused)) static void record_free(void *pointer)
{
    const char *expression = pointer ? record_pointer(pointer) : NULL;
    if (expression)
        record_print("    free((void *)%s);\n", expression);
    free(pointer);
}
#define free(pointer) record_free(pointer)

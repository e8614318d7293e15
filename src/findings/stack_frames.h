/* The stacks in a sanitizer's report or a backtrace. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Texts are interned, and NULL where the report does not have them. */
typedef struct {
    const char *function; /* without its parameters */
    const char *file;
    int line, column;
    const char *module; /* the path of the program or library */
    uint64_t offset;    /* the address in that file */
    bool is_runtime;    /* of libc, the C++ library, a sanitizer or a fuzzer; or at an address of no module */
    bool is_harness;    /* never set here: for a caller that knows what was built */
} StackFrame;

#define frame_at(stack, index) (&g_array_index(stack, StackFrame, index))

/* One line such as "#1 0x4f2 in parse /src/a.c:12:3", in a sanitizer's form or in gdb's. */
bool frame_parse(const char *line, StackFrame *frame);
/* "parse /src/a.c:12", or with less known "parse (prog+0x4f2)" and "prog+0x4f2". */
char *frame_describe(const StackFrame *frame);

/* The StackFrames of the first stack in the text, the innermost first. Empty for NULL. */
GArray *stack_parse(const char *text);

/* A report on a harness, with each frame known as the library's or the harness's by what was built. */
#pragma once

#include "common/base/json_helpers.h"
#include "findings/fault_report.h"

enum party { PARTY_NOBODY, PARTY_LIBRARY, PARTY_HARNESS };

typedef struct {
    FaultReport *report;   /* a frame of neither party counts as the runtime's */
    GArray *stack, *freed; /* the StackFrames of the two parties, the innermost first */
    enum party owner;      /* of the memory that was touched */
    bool is_single;        /* that memory is one value or structure, which a generated call made for an argument */
    bool is_underflow;     /* the access was before that memory */
    bool is_terminated;    /* that memory ends in a zero; known only where data/harness/overrun.c is linked */
} Crash;

/* NULL if the text holds no report. Files of the build are the library's, unless they are among `harness_files`. */
Crash *crash_parse(const char *text, const json_object *build, char *const *harness_files);
void crash_free(Crash *crash);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Crash, crash_free)

/* The innermost frame of that party, or NULL. */
const StackFrame *stack_innermost(const GArray *stack, enum party party);
/* The function of the library that the harness called, or NULL. */
const StackFrame *stack_entry(const GArray *stack);

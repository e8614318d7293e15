/* What a sanitizer, libFuzzer or a backtrace says of a crash or hang. */
#pragma once

#include "findings/stack_frames.h"

/* Starts the report that aafl writes itself, which goes on with "SIGSEGV on address 0x0", "hang" or the like. */
#define BACKTRACE_HEADING "ERROR: aafl: "

enum fault {
    FAULT_BOUNDS,
    FAULT_LIFETIME, /* use after free, or a bad free */
    FAULT_NULL,
    FAULT_WILD,
    FAULT_ABORT,
    FAULT_ARITHMETIC,
    FAULT_RECURSION,
    FAULT_LEAK,
    FAULT_TIMEOUT,
    FAULT_MEMORY, /* too much was asked for */
    FAULT_EXIT,
    FAULT_UNDEFINED,
    FAULT_UNINITIALISED,
    FAULT_RACE,
};

typedef struct {
    char *text;
    size_t start; /* the offset in the text at which the program's own output ends */
    char *kind;   /* as the sanitizer names it, such as "heap-buffer-overflow"; else such as "SIGSEGV" or "hang" */
    enum fault fault;
    bool is_assertion, is_read;
    bool is_global; /* the memory that was touched is a global variable */
    /* StackFrames, the innermost first; each may be empty. `allocated` is where that memory came from: its
     * allocation, or the function that has it on the stack. */
    GArray *stack, *freed, *allocated;
} FaultReport;

/* Reads what ASan, HWASan, UBSan, MSan, LSan, TSan, libFuzzer, gdb and aafl write, with the program's own output
 * around it. NULL if the text holds no report. */
FaultReport *fault_report_parse(const char *text);
void fault_report_free(FaultReport *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FaultReport, fault_report_free)

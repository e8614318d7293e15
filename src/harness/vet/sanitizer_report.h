/* A report of AddressSanitizer or libFuzzer. */
#pragma once

#include "common/base/json_helpers.h"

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
    FAULT_MEMORY,
    FAULT_EXIT,
};

enum party { PARTY_NOBODY, PARTY_LIBRARY, PARTY_HARNESS };

typedef struct {
    const char *function, *file; /* interned */
    int line, column;
    enum party party;
} Frame;

typedef struct {
    char *report;
    char *kind; /* as the sanitizer names it */
    enum fault fault;
    bool is_assertion, is_read;
    GArray *stack, *freed; /* Frames of the library and the harness, the innermost first */
    enum party owner;      /* of the memory that was touched */
    bool is_single;        /* that memory is one value or structure, which a generated call made for an argument */
} Crash;

/* NULL if the text holds no report. Files of the build are the library's, unless they are among `harness_files`. */
Crash *crash_parse(const char *report, const json_object *build, char *const *harness_files);
void crash_free(Crash *crash);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Crash, crash_free)

/* The innermost frame of that party, or NULL. */
const Frame *stack_innermost(const GArray *stack, enum party party);
/* The function of the library that the harness called, or NULL. */
const Frame *stack_entry(const GArray *stack);
/* The same for one defect, however it is reached: the class of fault, the function, and its caller unless either is
 * public. */
char *crash_key(const Crash *crash, GHashTable *public_names);

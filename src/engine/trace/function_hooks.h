/* Functions of libc, the sanitizers and the fuzzers that the tracer treats specially: by a function summary, or by
 * concretising arguments. Each still runs in full. */
#pragma once

#include "engine/trace/function_summaries.h"

/* A function summary: what the call returned, as a function of the input. `result` is the concrete register. */
typedef Value (*Summary)(Machine *machine, const Value *arguments, Value result);

struct Hook {
    const char *name; /* a final * matches any ending */
    /* A concrete call builds no expressions, so its inner branches are neither path constraints nor blockers. */
    bool is_concrete;
    bool is_users; /* it was known by its behaviour, and is not bound to the calling convention */
    bool searches; /* its result is a position */
    bool gives_float;
    bool gives_pair;               /* 64 bits, even where that takes two registers */
    uint8_t division, division_op; /* an enum division in place of a summary, and an enum op */
    uint8_t math, math_bits;       /* likewise an enum math_function, and the width of its floats */
    uint8_t concrete_arguments;    /* a bit for each argument that is concretised on entry */
    uint8_t size_argument;         /* index plus one of a size that is assumed to stay */
    uint8_t stream_argument;       /* index plus one of a FILE; the call is concrete only for stdout and stderr */
    Comparison comparison;         /* in place of a summary */
    Summary summary;
    /* For a call that is traced like other code: looks at the arguments on entry. */
    void (*note)(Machine *machine, const Value *arguments);
    /* Likewise: labels what it stored, once it has returned. */
    void (*label)(Machine *machine, const HookedCall *call);
};

/* NULL if no hook matches the symbol. */
const Hook *hook_named(const char *name);

void hook_enter(Machine *machine, const Hook *hook);
void hook_leave(Machine *machine);
void hook_leave_traced(Machine *machine);

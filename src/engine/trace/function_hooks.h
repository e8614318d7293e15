/* Functions of libc, the sanitizers and the fuzzers that the tracer knows by name. All still run in full. */
#pragma once

#include "engine/trace/machine.h"

/* What the call returned, as a function of the input. `result` is the concrete register. */
typedef Value (*Summary)(Machine *machine, const Value *arguments, Value result);

struct Hook {
    const char *name; /* a final * matches any ending */
    /* A muted call runs on concrete values, so that its inner branches are neither kept nor blamed. */
    bool muted;
    bool searches; /* its result is a position */
    bool gives_float;
    bool gives_pair;               /* 64 bits, even where that takes two registers */
    uint8_t division, division_op; /* an enum division in place of a summary, and an enum op */
    uint8_t concrete_arguments;    /* a bit for each that loses its expression on entry */
    uint8_t size_argument;         /* plus one: the trace assumes that it keeps its value */
    Summary summary;
    /* Of a call that is not muted: labels what it stored, once it has returned. */
    void (*label)(Machine *machine, const Value *arguments);
};

/* NULL if no hook matches the symbol. */
const Hook *hook_named(const char *name);

void hook_enter(Machine *machine, const Hook *hook);
void hook_leave(Machine *machine);
void hook_leave_watched(Machine *machine);

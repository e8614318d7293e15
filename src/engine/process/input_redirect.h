/* With afl-fuzz -f, the target opens a fixed path that the fuzzer keeps rewriting. Our runs get our file instead. */
#pragma once

#include "engine/process/process.h"

typedef struct {
    unsigned argument; /* the changed argument's index plus one; 0 for none */
    uint64_t original;
} Redirection;

/* Call the first at the entry to a system call, and the second at its exit. */
Redirection redirect_begin(const Launcher *launcher, pid_t thread, const Syscall *call, uint64_t stack_pointer);
void redirect_end(pid_t thread, Redirection *redirection);

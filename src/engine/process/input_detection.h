/* Tells whether a system call of the target concerns the input. */
#pragma once

#include "engine/process/process.h"

/* Whether a finished call of the host has read, mapped or sized the input. */
bool input_is_touched_by(const Process *process, const Syscall *call);
/* What a descriptor of the present thread leads to. */
Endpoint input_endpoint(const Process *process, int descriptor);

/* A file's size, as a call of stat() or its kin has stored it. */
typedef struct {
    uint64_t address; /* 0 if the call has stored none */
    uint64_t inode, size;
} StatedSize;

/* For a finished call of the target. */
StatedSize input_stated_size(const Process *process, const Syscall *call);
bool input_has_size(const Process *process, StatedSize stated);

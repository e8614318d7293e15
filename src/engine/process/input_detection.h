/* Tells whether a system call of the target concerns the input. */
#pragma once

#include "engine/process/process.h"

/* Whether a finished call of the host has read, mapped or sized the input. */
bool input_is_touched_by(const Process *process, const Syscall *call);
/* The route by which the call's descriptor delivers input; NULL if it delivers none. */
const InputRoute *input_route_of(const Process *process, const Syscall *call);
/* The address at which a finished call of the target has stored the input's length; 0 if it has not. */
uint64_t input_length_address(const Process *process, const Syscall *call);

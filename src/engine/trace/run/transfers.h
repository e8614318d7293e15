/* Carries labels through the calls that read, write and copy, and through shared mappings. */
#pragma once

#include "engine/trace/machine.h"

/* The input's length, as an expression. */
Value transfer_input_length(const Machine *machine);
/* Gives the call's result an expression, if that has the value which the call returned. */
void transfer_label_result(Machine *machine, const Syscall *call, Value result);
/* Labels memory that shows a file from that offset on. */
void transfer_label_from_file(Machine *machine, Endpoint file, uint64_t offset, uint64_t address, uint64_t size);

/* For the pending call. A reader may get the first bytes of a long write before that has ended. */
void transfer_begin_write(Machine *machine);
/* For calls that have ended. */
void transfer_note_write(Machine *machine, const Syscall *call);
void transfer_note_read(Machine *machine, const Syscall *call);
void transfer_note_copy(Machine *machine, const Syscall *call);

/* These move the labels of shared mappings to their files, and back. */
void transfer_publish_mappings(Machine *machine);
void transfer_refresh_mappings(Machine *machine);

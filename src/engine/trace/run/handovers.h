/* The blind spots at which the target hands input bytes to something outside itself. */
#pragma once

#include "engine/trace/machine.h"

/* For a call that the present thread is about to make. */
void handover_check_call(Machine *machine, const Syscall *call);
/* As Process.on_foreign_call; its data is the Machine. */
void handover_note_foreign_call(pid_t thread, const Syscall *call, bool has_ended, void *data);
/* At the end of a trace: notes the pipes and sockets whose other end the target has never read. */
void handover_note_unread(Machine *machine);

/* The command that starts a foreign target under qemu-user, stopped for a debugger. */
#pragma once

#include "engine/process/launch.h"

/* The socket lies in the input's directory, whose path may be too long for one; qemu gets it as this descriptor. */
#define QEMU_DIRECTORY_FD 190
#define QEMU_SOCKET_NAME ".aafl-stub"

/* Turns the launcher's arguments and environment into the emulator's. A usage error if there is no sysroot. */
bool qemu_wrap_command(Launcher *launcher, const Module *program, GError **error);

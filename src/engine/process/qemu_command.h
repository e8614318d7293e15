/* The command that starts a foreign target under qemu-user, stopped for a debugger. */
#pragma once

#include "engine/process/launcher.h"

#define QEMU_SOCKET_NAME ".aafl-stub"

/* Turns the launcher's arguments and environment into the emulator's. A usage error if there is no sysroot. */
bool qemu_wrap_command(Launcher *launcher, const Module *program, GError **error);

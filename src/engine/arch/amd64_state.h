/* The registers of x86-64 and x86, which are libVEX's own guest state. */
#pragma once

#include <libvex_guest_amd64.h>
#include <stddef.h>

#define AMD64(name) ((unsigned)offsetof(VexGuestAMD64State, guest_##name))
